//! What a text is lowered to. Most tests hold a short form against the long form that it stands for.

use surely_model::*;

use crate::{examples, model_of, without_spans};

#[track_caller]
fn same(text: &str, short: &str, long: &str) {
    let lowered = |part| without_spans(&model_of(&text.replace('@', part)));
    assert_eq!(lowered(short), lowered(long));
}

fn predicate(text: &str) -> Expr {
    match &model_of(text).checks[0].property {
        Property::Never(predicate) => predicate.clone(),
        other => panic!("{other:?}"),
    }
}

fn operands(expr: &Expr) -> Vec<&Expr> {
    let mut operands = Vec::new();
    expr.for_each_operand(|operand| operands.push(operand));
    operands
}

#[test]
fn constants_are_exact() {
    let truths = [
        "0.1 + 0.2 == 0.3",
        "1e-3 * 1_000 == 1 and .5 == 1/2",
        "1 / 3 * 3 == 1 and 12 / 2 / 3 == 2 and 7 - 2 - 1 == 4",
        "mod(-7, 3) == 2 and floor(-0.5) == -1 and ceil(0.5) == 1 and pow(2, -2) == 0.25",
        "9223372036854775807 + 1 == pow(2, 63)",
        "(false implies false implies false) and not (true implies false)",
        "not 1 > 2 and (true or false and false)",
        "sum(i in 1..4, j in 1..i where j != 2: j) == 14 and count(i in 3..2: true) == 0",
        "T[1][0] == 3 and T[1, 1] == 4 and ROW[1] == 2 and SQUARE[3] == 9",
    ];
    for truth in truths {
        let tables = "const T = [[1, 2], [3, 4]]; const ROW = T[0]; const SQUARE[i in 1..3] = i * i;";
        let found = predicate(&format!("model dtmc; {tables} check never {truth};"));
        assert_eq!(found.as_const(), Some(&Value::Bool(true)), "{truth}");
    }
}

#[test]
fn binders_chains_and_definitions_expand() {
    let text = "model dtmc; var a[i in 1..3]: 0..9 = i; def above(v, k) = v > k; check c: never @;";
    same(text, "forall(i in 1..3 where i != 2: a[i] > 0)", "a[1] > 0 and a[3] > 0");
    same(text, "exists(i in 1..2: above(a[i], i))", "a[1] > 1 or a[2] > 2");
    same(text, "0 <= a[1] < 5", "0 <= a[1] and a[1] < 5");
    same(text, "a[1] in [2, 3]", "a[1] >= 2 and a[1] <= 3");
    same(text, "count(i in 1..2: a[i] > 0) > 1", "(if a[1] > 0 then 1 else 0) + (if a[2] > 0 then 1 else 0) > 1");
    same(text, "a[1] > 0 and (a[2] > 0 and (a[3] > 0))", "a[1] > 0 and a[2] > 0 and a[3] > 0");
    same(text, "1 + a[1] + (a[2] + a[3]) + 2 > 0", "a[1] + a[2] + a[3] + 3 > 0");
}

#[test]
fn loops_expand() {
    let text = "model dtmc; var a[1..2]: 0..9 = 0; automaton A { @ }";
    same(text, "for i in 1..2 { do a[i] := i; }", "do a[1] := 1; do a[2] := 2;");
    same(text, "do for i in 1..2: a[i] := i;", "do a[1] := 1, a[2] := 2;");
    same(text, "choose { for i in 0..2 { i / 3: do a[1] := i; } }", "choose { 1/3: do a[1] := 1; 2/3: do a[1] := 2; }");
}

#[test]
fn a_statement_outside_the_modes_holds_in_each() {
    let text = "model hybrid; automaton A { real x = 0; @ }";
    let both = "invariant x < 1; flow x' == 2;";
    let long = format!("initial mode a {{ {both} }} mode b {{ {both} }}");
    let [short, long] = [format!("initial mode a {{}} {both} mode b {{}}"), long].map(|part| {
        let mut model = model_of(&text.replace('@', &part));
        // Only an invariant outside the modes can be a horizon.
        model.networks[0].strictness = Strictness::Lenient;
        without_spans(&model)
    });
    assert_eq!(short, long);
}

#[test]
fn instances_have_their_own_variables() {
    let model = model_of(
        "model hybrid; param p in [0, 1]; real g[i in 0..1, j in 0..i] = i + j;
         automaton P[i in 1..2] { const K = 2 * i; var n: 0..K = i; clock t; mode a {} initial mode b {} }",
    );
    let network = &model.networks[0];
    let shown =
        |variable: &Variable| format!("{}={}", variable.name, variable.initial.clone().unwrap_or(Value::Bool(false)));
    let variables: Vec<_> = network.variables.iter().map(shown).collect();
    let expected = "p=false g[0, 0]=0 g[1, 0]=1 g[1, 1]=2 P[1]=1 P[2]=1 P[1].n=1 P[1].t=0 P[2].n=2 P[2].t=0";
    assert_eq!(variables.join(" "), expected);
    assert_eq!(network.variables[8].domain, Domain::Int { low: 0, high: 4 });
    assert_eq!(operands(&network.initial).len(), 2);
}

#[test]
fn an_edge_that_never_fires_still_makes_its_automaton_a_partner() {
    let model = model_of("model ctmc; action go; automaton A[i in 0..2] { on go when i > 0 rate 2 - i skip; }");
    let network = &model.networks[0];
    assert_eq!(network.actions[0].participants, [0, 1, 2].map(AutomatonId));
    assert_eq!(network.automata.iter().map(|automaton| automaton.edges.len()).collect::<Vec<_>>(), [0, 1, 0]);
}

#[test]
fn uses_of_a_definition_share_one_expansion() {
    let found = predicate("model dtmc; var n: 0..9 = 0; def f(k) = n > k; check never f(1) or f(2) or f(0 + 1);");
    let [first, second, third] = operands(&found)[..] else { panic!("{found:?}") };
    assert!(first.key() == third.key() && first.key() != second.key());
}

#[test]
fn each_conjunct_keeps_its_place() {
    let text = "model dtmc; var n: 0..9 = 0; def ok = n != 3; check never 1 <= n < 5 and (ok) and not n == 2;";
    let found = predicate(text);
    let places: Vec<_> = operands(&found).iter().map(|conjunct| &text[conjunct.span.range()]).collect();
    assert_eq!(places, ["1 <= n", "n < 5", "ok", "not n == 2"]);
}

#[test]
fn paths_and_options() {
    let model = model_of(
        "model ctmc; var b: bool = true;
         check probability(not (b until (always b within 2) within 0.5))  >= 0.9 with { engine: sample, seed: 7, };",
    );
    let check = &model.checks[0];
    assert_eq!(check.options, Options { engine: Some(EngineChoice::Sample), seed: Some(7), ..Options::default() });
    assert_eq!(check.name, "probability(not (b until (always b within 2) within 0.5)) >= 0.9");
    let Property::Value(value) = &check.property else { panic!("{check:?}") };
    let ExprKind::Operator(Operator::Measure { measure: Measure::Probability(path), .. }) = &*value.kind else {
        panic!()
    };
    let PathKind::Not(until) = &*path.kind else { panic!("{path:?}") };
    let PathKind::Until(_, always, outer) = &*until.kind else { panic!("{until:?}") };
    let PathKind::Always(_, inner) = &*always.kind else { panic!("{always:?}") };
    let end = |window: &Window| window.to.as_ref().and_then(|end| end.at.as_const()).map(Value::to_string);
    assert_eq!((value.ty, end(outer), end(inner)), (Type::Bool, Some("1/2".into()), Some("2".into())));
}

#[test]
fn a_file_as_people_save_and_paste_it_means_the_same() {
    for (name, text) in examples() {
        let pasted = [("\n", "\r\n"), ("  ", "\t"), (" ", "\u{A0}"), ("<=", "≤"), (">=", "≥"), ("!=", "≠"), ("'", "’")];
        let variant =
            pasted.iter().fold(text.replace(" - ", " − "), |text, (plain, other)| text.replace(plain, other));
        assert_eq!(without_spans(&model_of(variant.trim_end())), without_spans(&model_of(&text)), "{name}");
    }
}
