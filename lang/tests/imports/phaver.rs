use surely_lang::Language;

use crate::{Sample, read_with};

pub(crate) const SAMPLE: Sample = Sample {
    language: Language::Phaver,
    files: &[
        "top := 10;
automaton tank
  contr_var: level, timer;
  synclabs: open;
  // The valve is shut.
  loc rising: while level <= top wait { level' == 1 & timer' == 1 };
    when level >= 8 sync open do { level' == level & timer' == 0 } goto falling;
  loc falling: while level >= 0 wait { level' == -2 & timer' == 1 };
    when level >= 8 sync TAU goto rising;
  initially: rising & level == 0 & timer == 0;
end
automaton valve
  input_var: level;
  parameter: gain;
  synclabs: open;
  loc ready: while gain >= 1 wait { true };
    when true sync open goto ready;
  initially: ready & true;
end
",
        "plant = tank & valve;
bad = plant.{ falling~$ & timer > 5 };
reach = plant.reachable;
reach.intersection_assign(bad);
reach.is_empty;
",
    ],
};

const GUARD: &str = "level >= 8";
const QUERY: &str = "reach.is_empty;";

#[test]
fn the_sample_is_clean_however_its_lines_end() {
    for ending in ["\n", "\r\n"] {
        let files: Vec<_> = SAMPLE.files.iter().map(|text| text.replace('\n', ending).replace("  ", "\t")).collect();
        let reading = SAMPLE.read(&files);
        assert_eq!(reading.diagnostics, []);
        assert_eq!(reading.model.map(|model| model.checks[0].name.clone()).as_deref(), Some("reach.is_empty"));
    }
}

#[test]
fn mistakes_in_formulas() {
    SAMPLE.expect(&[
        [GUARD, "«levle» >= 8", "unknown-name: did you mean `level`?"],
        [GUARD, "«rising» >= 8", "unknown-name: is a location"],
        [GUARD, "«open» >= 8", "unknown-name: is a label"],
        ["gain >= 1", "«timer» >= 1", "unknown-name: `valve` does not declare"],
        [QUERY, "k := «level»;", "unknown-name: is a variable, not a constant"],
        [GUARD, "level * «timer» >= 8", "nonlinear: product of two variables"],
        [GUARD, "1 / «level» >= 8", "nonlinear: division by a variable"],
        [GUARD, "level >= 8 / «0»", "division-by-zero: zero"],
        [GUARD, "«level'» >= 8", "misplaced-prime: only in `wait` and `do`"],
        ["timer' == 0", "timer' == «top'»", "misplaced-prime: the constant `top`"],
        [GUARD, "level «=» 8", "foreign-operator: writes `==`"],
        [GUARD, "level «!=» 8", "foreign-operator: no `!=`"],
        [GUARD, "level >= 8 «&&» true", "foreign-operator: writes `&`"],
        [GUARD, "level >= 8 «and» true", "syntax: writes `&`"],
        [GUARD, "(level >= 8 «or» true)", "syntax: writes `|`"],
        [GUARD, "«not» level >= 8", "foreign-operator: writes `!`"],
        [GUARD, "level «≥» 8", "pasted-character: read as `>=`"],
        [GUARD, "«9 >= level >= 8»", "syntax: a chain has three terms"],
        [GUARD, "level >= «.5»", "syntax: starts with a digit"],
        [GUARD, "level >= «+»5", "syntax: no leading `+`"],
        [GUARD, "«2level» >= 8", "syntax: needs `*`"],
        [GUARD, "level >= 8 «#»", "syntax: unexpected character"],
        [GUARD, "(«level > 1») + 1 >= 8", "type: expected a number"],
        ["level >= 8 sync", "level «sync»", "syntax: expected a comparison"],
        ["level >= 8 sync", "(level >= 8 «sync»", "syntax: expected `)`"],
        ["{ true }", "{ «level' == 1 | level' == 2» }", "not-convex: `wait` takes only"],
        ["timer' == 0", "«!(timer' == 0)» & timer' >= 0", "not-convex: `do` takes only"],
    ]);
}

#[test]
fn mistakes_in_automata() {
    SAMPLE.expect(&[
        ["level' == level & timer' == 0", "«timer' == 0»", "partial-do: leaves out the controlled variable `level`"],
        ["sync open do", "sync «opne» do", "unknown-name: did you mean `open`?"],
        ["sync TAU goto", "«goto»", "syntax: needs `sync`"],
        ["goto falling;", "goto falling«»", "syntax: expected `;`"],
        ["loc ready:", "loc ready«»", "syntax: expected `:`"],
        ["ready: while", "ready: «whlie»", "syntax: did you mean `while`?"],
        ["input_var", "«inptu_var»", "syntax: did you mean `input_var`?"],
        ["parameter: gain;", "parameter: gain; «when» true sync TAU goto ready;", "syntax: needs a `loc` before it"],
        ["timer == 0;\nend", "timer == 0;«»", "syntax: expected `end`"],
        ["parameter: gain", "parameter: gain, «level»", "duplicate-name: two roles"],
        ["initially: ready & true;", "", "missing-initial: `valve` has no `initially`"],
        ["initially: rising", "initially: «risign»", "unknown-location: did you mean `rising`?"],
        ["ready & true;", "ready«;»", "syntax: `&` and a formula"],
        ["ready & true;", "gain «==» 1;", "syntax: begin with a location"],
    ]);
}

#[test]
fn mistakes_in_scripts() {
    SAMPLE.expect(&[
        [QUERY, "«raech».is_empty;", "unknown-name: did you mean `reach`?"],
        [QUERY, "reach.«is_emtpy»;", "unknown-command: did you mean `is_empty`?"],
        [QUERY, "plant.«is_empty»;", "unknown-command: is an automaton"],
        [QUERY, "reach.«cast_to_box»;", "unknown-command: no command `cast_to_box`"],
        [QUERY, "reach.contains(«plant»);", "type: not a set"],
        [QUERY, "both = plant & «reach»;", "type: not an automaton"],
        [QUERY, "copy = reach.«print»;", "type: gives no set"],
        [QUERY, "reach.project_to(«levle»);", "unknown-name: this set has no variable"],
        [QUERY, "reach.rename(level, «timer»);", "duplicate-name: already has"],
        [QUERY, "reach.print(\"out\", «3»);", "syntax: the format 0"],
        [QUERY, "«REACH_USE_CONVEX_HUL» = true;", "unknown-name: did you mean `REACH_USE_CONVEX_HULL`?"],
        [QUERY, "PARSER_FIX_DPOST = «2»;", "syntax: `true` or `false`"],
        ["top := 10", "«top» = 10", "unknown-name: defined with `:=`"],
        [QUERY, "echo «\"open;»", "syntax: no closing `\"`"],
        [QUERY, "«/*» open", "syntax: no closing `*/`"],
    ]);
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    SAMPLE.expect(&[
        [GUARD, "level«^»2 >= 8", "unsupported: the power `^`"],
        [GUARD, "«sin»(level) >= 8", "unsupported: the function `sin`"],
        [QUERY, "twice = plant & «tank»;", "unsupported: composing `tank` with itself"],
        [QUERY, "plant.«save_fp_surface_inv»(\"out\");", "unsupported: `save_fp_surface_inv`"],
        [QUERY, "r = plant.«reachable_forward_iter»(3);", "unsupported: `reachable_forward_iter`"],
        [
            QUERY,
            "automaton u loc l: while true wait {}; when true ASAP sync TAU goto l; initially: l & true; end u.«reverse»;",
            "unsupported: `ASAP`",
        ],
    ]);
}

#[test]
fn warnings() {
    SAMPLE.expect(&[
        ["goto rising", "goto «risen»", "undeclared-location: no `loc` declares `risen`"],
        ["initially: ready", "loc «ready»: while true wait {}; initially: ready", "duplicate-location: declared again"],
        ["falling: while level >= 0 wait { level' == -2 &", "«falling»: while true wait {", "missing-flow: `level'`"],
        ["when true sync open goto ready;", "", "never-synchronises: `open` can never fire"],
        ["parameter: gain", "parameter: gain, «top»", "hidden-variable: the constant `top`"],
        ["top := 10;", "top := 10; «spare» := 1;", "unused: `spare`"],
        ["falling~$", "«fallign»~$", "unknown-location: did you mean `falling`?"],
        ["falling~$", "«falling»", "unknown-location: a location is named `tank~valve`"],
        [QUERY, "«REACH_MAX_ITER» = 5;", "ignored-option: does not cut the search"],
    ]);
}

#[test]
fn hints_for_another_search_are_accepted() {
    let hints =
        "POLY_KIND = F_Poly; USE_CONVEX_HULL = true; REFINE_MAX_CHECKS = 2 * top; PARTITION_DERIV_MINANGLE = 0.5;
        whole = reach.merge_splitted; whole.is_empty; plant.add_label(tau); plant.set_partition_constraints((level, 0.5), (timer, 0.1, 1), tau);";
    let reading = SAMPLE.read(&SAMPLE.edited(QUERY, hints));
    assert_eq!(reading.diagnostics, []);
}

#[test]
fn limits() {
    let nested = format!("{}level{} >= 8", "(".repeat(600), ")".repeat(600));
    let alternating = format!("true{}", " & level > 1 | level < 0".repeat(300));
    let squares = format!("k := 1e4000; {}", "k := k * k;".repeat(3));
    let steps = "reach.difference_assign(bad);".repeat(2_000);
    let cases = vec!["(level < 0 | timer < 0)"; 13].join(" & ");
    let reversed = format!(
        "automaton u contr_var: level, timer; loc l: while true wait {{}}; when {cases} sync TAU goto l;
         initially: l & true; end u.«reverse»;"
    );
    let names: Vec<_> = (0..501).map(|number| format!("a{number}")).collect();
    let automata =
        names.iter().map(|name| format!("automaton {name} loc l: while true wait {{}}; initially: l & true; end "));
    let crowd = format!("{} all = {};", automata.collect::<String>(), names.join(" & "));
    SAMPLE.expect(&[
        [GUARD, &nested, "limit: 500 levels"],
        [GUARD, &alternating, "limit: 500 levels"],
        [GUARD, "level >= «1e999999999»", "limit: digits"],
        [QUERY, &squares, "limit: bits"],
        [QUERY, &steps, "limit: 2000 steps"],
        [QUERY, &reversed, "limit: 4096 cases"],
        [QUERY, &crowd, "limit: 500 automata"],
    ]);
    let flood = SAMPLE.read(&SAMPLE.edited(QUERY, &"reach.nothing;\n".repeat(1_000))).diagnostics;
    assert!(flood.len() <= 202 && flood.iter().any(|diagnostic| diagnostic.code == "limit"));
}

#[test]
fn the_caller_may_set_constants_and_parameters() {
    let read = |value| read_with(Language::Phaver, SAMPLE.files, &[("top", value), ("gain", "2")]);
    let reading = read("25/2");
    let top = reading.index.symbols.iter().find(|symbol| symbol.name == "top");
    assert_eq!(top.and_then(|symbol| symbol.value.as_deref()), Some("25/2"));
    assert!(reading.model.is_some());
    assert_eq!(read("many").diagnostics[0].code, "bad-override");
}
