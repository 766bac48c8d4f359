use surely_lang::Language;
use surely_model::Span;

use crate::{Sample, read_with};

pub(crate) const SAMPLE: Sample = Sample {
    language: Language::SpaceEx,
    files: &[
        r#"<?xml version="1.0" encoding="iso-8859-1"?>
<sspaceex xmlns="http://www-verimag.imag.fr/xml-namespaces/sspaceex" version="0.2">
  <component id="tank">
    <note>Température</note>
    <param name="level" type="real" d1="1" local="false" dynamics="any"/>
    <param name="timer" type="real" local="true"/>
    <param name="top" type="real" dynamics="const"/>
    <param name="open" type="label"/>
    <location id="1" name="rising" x="10" y="20">
      <invariant>0 &lt;= level &lt;= top</invariant>
      <flow>level' == 1 &amp;
        timer' == 1</flow>
    </location>
    <location id="2" name="full"><flow>false</flow></location>
    <transition source="1" target="2">
      <label>open</label>
      <guard>level &gt;= 8</guard>
      <assignment>timer := 0</assignment>
      <labelposition x="1" y="2"/>
    </transition>
  </component>
  <component id="plant">
    <param name="depth" type="real"/>
    <param name="other" type="real"/>
    <param name="go" type="label"/>
    <bind component="tank" as="left"><map key="level">depth</map><map key="top">10</map><map key="open">go</map></bind>
    <bind component="tank" as="right"><map key="level">other</map><map key="top">9</map><map key="open">go</map></bind>
  </component>
</sspaceex>
"#,
        "# The question\nsystem = plant\ninitially = \"loc(left) == rising &\n depth == 0\"\n\
         forbidden = left.timer > 12 # too long\nscenario = phaver\niter-max = -1\n",
    ],
};

const GUARD: &str = "level &gt;= 8";
const BAD: &str = "left.timer > 12";

#[test]
fn the_sample_is_clean_however_its_lines_end() {
    for ending in ["\n", "\r\n"] {
        let reading = SAMPLE.read(&SAMPLE.files.iter().map(|text| text.replace('\n', ending)).collect::<Vec<_>>());
        assert_eq!(reading.diagnostics, []);
        assert_eq!(reading.model.map(|model| model.networks[0].automata.len()), Some(2));
    }
}

#[test]
fn places_are_right_after_entities_and_sections() {
    SAMPLE.expect(&[
        [GUARD, "1 &lt; 2 &amp;&amp; «levle» &gt;= 8", "unknown-name: did you mean `level`?"],
        [GUARD, "1 &#60; 2 &#x26;\r\n «levle» &gt;= 8", "unknown-name: did you mean `level`?"],
        [GUARD, "<![CDATA[1 < 2 & «levle» >= 8]]>", "unknown-name: did you mean `level`?"],
        [GUARD, "1 &lt; 2 <!-- é --> &amp; «levle» &gt;= 8", "unknown-name: did you mean `level`?"],
        [GUARD, "level <«» 8", "syntax: write `&lt;` for `<`"],
        [GUARD, "true «»& true", "syntax: `&amp;` for `&`"],
        [GUARD, "«»&secret;", "syntax: not well-formed XML"],
        ["</sspaceex>\n", "«»", "syntax: not well-formed XML"],
    ]);
}

#[test]
fn mistakes_in_components() {
    SAMPLE.expect(&[
        [GUARD, "«open» &gt;= 8", "type: is a label"],
        [GUARD, "«level»' &gt;= 8", "misplaced-prime: only in a flow or an assignment"],
        [GUARD, "level * «timer» &gt;= 8", "nonlinear: product"],
        [GUARD, "level &gt;= 8 «9»", "syntax: expected an operator"],
        ["<flow>false", "<flow>«level' == 1 | level' == 2»", "not-convex: a flow"],
        ["timer := 0", "«timer == 0»", "ambiguous: sets nothing"],
        ["<label>open", "<label>«opne»", "unknown-name: did you mean `open`?"],
        ["</label>", "</label><label>«open»</label>", "syntax: one label"],
        ["<guard>", "<guard>«level == 1»</guard><guard>", "replaced-formula: only the last `<guard>`"],
        ["target=\"2\"", "target=\"«7»\"", "unknown-name: no location has the id `7`"],
        ["<transition source=\"1\"", "<«transition»", "syntax: needs the attribute `source`"],
        ["name=\"full\"", "name=\"«rising»\"", "duplicate-name: location `rising`"],
        ["name=\"timer\" type=\"real\"", "name=\"«timer»\" type=\"int\"", "int-as-real: read as a real"],
    ]);
}

#[test]
fn mistakes_in_networks() {
    SAMPLE.expect(&[
        ["component=\"tank\"", "component=\"«tnak»\"", "unknown-name: did you mean `tank`?"],
        ["component=\"tank\"", "component=\"«plant»\"", "cycle: contains itself"],
        ["as=\"right\"", "as=\"«left»\"", "duplicate-name: instance"],
        ["key=\"top\"", "key=\"«tpo»\"", "unknown-name: did you mean `top`?"],
        ["<map key=\"top\">10</map>", "", "missing-map: no `<map>` for `top`"],
        ["<map key=\"open\">go</map>", "", "unmapped-label: that label is local"],
        [">10<", ">«other»<", "mapped-dynamics: takes the dynamics of `other`"],
        [">10<", ">«go»<", "type: is not a label"],
        [">10</map>", ">10</map><map key=\"timer\">«other»</map>", "type: is local"],
        [">10<", ">«2 * other»<", "unsupported: not a formula"],
        ["id=\"plant\">", "id=\"«plant»\"><location id=\"1\" name=\"l\"/>", "syntax: both binds and locations"],
    ]);
}

/// A drain empties the level that `left` controls.
#[test]
fn an_assignment_that_another_instance_overrules_gets_a_warning() {
    let drain = |control: &str, label: &str| {
        format!(
            r#"<component id="drain"><param name="level" type="real" controlled="{control}"/>
            <param name="open" type="label"/><location id="1" name="l"/>
            <transition source="1" target="1"><label>{label}</label><assignment>level := 0</assignment></transition>
            </component><component id="plant">
            <bind component="drain" as="d"><map key="level">depth</map><map key="open">go</map></bind>"#
        )
    };
    let cases = [("true", "", None), ("true", "open", Some("does not assign")), ("false", "", Some("takes no part"))];
    for (control, label, expected) in cases {
        let found = SAMPLE.read(&SAMPLE.edited("<component id=\"plant\">", &drain(control, label))).diagnostics;
        match (found.as_slice(), expected) {
            ([], None) => {}
            ([only], Some(words)) if only.code == "shared-control" && only.labels[0].message.contains(words) => {}
            _ => panic!("{control} {label}: {found:?}"),
        }
    }
}

/// The name of each check, and the text where its verdict stands.
fn checks_with(lines: &str) -> Vec<String> {
    let files = SAMPLE.edited("forbidden = left.timer > 12", lines);
    let reading = SAMPLE.read(&files);
    assert_eq!(reading.diagnostics, []);
    let place = |span: Span| format!("{}:{}", span.file.0, &files[span.file.0 as usize][span.range()]);
    reading.model.iter().flat_map(|model| &model.checks).map(|it| format!("{} {}", it.name, place(it.span))).collect()
}

#[test]
fn with_nothing_forbidden_each_output_variable_gets_its_range() {
    let named = ["range(other) 1:other", "range(left.timer) 1:left.timer"];
    assert_eq!(checks_with("output-variables = other,left.timer"), named);
    assert_eq!(
        checks_with("forbidden = \" \"\noutput-variables = \"other[0, 5], SPACETIME_TIME,\r\n left.timer\""),
        named
    );
    assert_eq!(checks_with("output-variables = other\noutput-variables = left.timer, other"), named);
    let all =
        ["range(depth) 0:depth", "range(other) 0:other", "range(left.timer) 0:timer", "range(right.timer) 0:timer"];
    assert_eq!(checks_with(""), all);
    assert_eq!(checks_with("output-variables = \"\""), all);
    assert_eq!(checks_with("forbidden = depth > 1\noutput-variables = gone"), ["forbidden 1:forbidden = depth > 1"]);

    let bare = "<sspaceex><component id=\"c\"><location id=\"1\" name=\"l\"/></component></sspaceex>";
    let reading = read_with(Language::SpaceEx, &[bare, "system = c\ninitially = true"], &[]);
    assert!(reading.diagnostics[0].code == "nothing-forbidden" && reading.model.is_some_and(|it| it.checks.is_empty()));
}

#[test]
fn mistakes_in_configurations() {
    SAMPLE.expect(&[
        ["system = plant", "system = «plnat»", "unknown-name: did you mean `plant`?"],
        ["system = plant", "", "missing-key: no `system`"],
        ["scenario = phaver", "«system» = plant", "duplicate-name: given twice"],
        ["scenario = phaver", "«scenario» phaver", "syntax: `key = value`"],
        ["scenario = phaver", "scenario = «\"»phaver", "syntax: never closed"],
        ["iter-max = -1", "«iter-max» = 20", "ignored-option: does not cut the search"],
        ["forbidden = left.timer > 12", "output-variables = depth, «ohter»", "unknown-name: did you mean `other`?"],
        ["forbidden = left.timer > 12", "output-variables = \"«timer»\"", "ambiguous: `left.timer` or `right.timer`"],
        [BAD, "«timer» > 12", "ambiguous: `left.timer` or `right.timer`"],
        [BAD, "«dpeth» > 12", "unknown-name: did you mean `depth`?"],
        ["loc(left)", "loc(«lfet»)", "unknown-name: did you mean `left`?"],
        ["== rising", "== «risign»", "unknown-location: did you mean `rising`?"],
    ]);
    for key in ["«forbiden»", "«FORBIDDEN»", "«forbidden-states»", "«frobidden»"] {
        SAMPLE.expect(&[["forbidden", key, "unknown-name: did you mean `forbidden`?"]]);
    }
    for alone in [SAMPLE.files[1], "<html/>", "<sspaceex><component id=\"empty\"/></sspaceex>"] {
        assert_eq!(read_with(Language::SpaceEx, &[alone], &[]).diagnostics[0].code, "no-model");
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    SAMPLE.expect(&[
        ["d1=\"1\"", "d1=\"«3»\"", "unsupported: `d1=\"3\"`"],
        ["dynamics=\"any\"", "dynamics=\"«explicit»\"", "unsupported: `dynamics=\"explicit\"`"],
        ["target=\"2\"", "target=\"2\" timedriven=\"«true»\"", "unsupported: `timedriven=\"true\"`"],
        ["target=\"2\"", "target=\"2\" priority=\"«1»\"", "unsupported: `priority`"],
        ["<labelposition", "<«gaurd»/><labelposition", "unsupported: did you mean `guard`?"],
        [GUARD, "«sin»(level) &gt;= 8", "unsupported: the function `sin`"],
        [GUARD, "level«^»2 &gt;= 8", "unsupported: the power"],
    ]);
}

#[test]
fn limits() {
    let attributes: String = (0..600).map(|number| format!(" a{number}=\"\"")).collect();
    SAMPLE.expect(&[
        ["<sspaceex", "«<»!DOCTYPE sspaceex [<!ENTITY a \"b\">]><sspaceex", "limit: declared XML entities"],
        ["Température", &format!("{}{}", "<a>".repeat(600), "</a>".repeat(600)), "limit: 500 levels"],
        ["<note", &format!("«<»note{attributes}"), "limit: 500 attributes"],
    ]);
    let doubling = (1..40).map(|level| {
        let bind = |name| format!("<bind component=\"c{}\" as=\"{name}\"/>", level - 1);
        format!("<component id=\"c{level}\">{}{}</component>", bind("a"), bind("b"))
    });
    let leaf =
        format!("<component id=\"c0\"><location id=\"1\" name=\"l\"/><note>{}</note></component>", " ".repeat(100_000));
    let text = format!("<sspaceex>{leaf}{}</sspaceex>", doubling.collect::<String>());
    assert_eq!(read_with(Language::SpaceEx, &[&text], &[]).diagnostics[0].code, "limit");
}
