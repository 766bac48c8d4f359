//! What SpaceEx models mean, with answers worked out by hand.

use surely_engine::Settings;
use surely_lang::Language;

use crate::scripts::read;
use crate::{PATIENCE, ROUTES, answers, summary, without};

/// Whether each formula is reached.
#[track_caller]
fn expect(model: &str, start: &str, cases: &[(&str, bool)]) {
    for (forbidden, is_reached) in cases {
        let model = read(Language::SpaceEx, &[model, &format!("{start}\nforbidden = \"{forbidden}\"")]);
        for off in ROUTES.iter().chain(&[&[][..]]) {
            let verdict = summary(&answers(&model, &without(off), PATIENCE)[0]);
            assert_eq!(verdict, if *is_reached { "violated" } else { "holds" }, "{forbidden} without {off:?}");
        }
    }
}

/// Two instances count to a limit on a shared label. `y` is an output of `x`, which decays from 1 for one time unit.
const NETWORK: &str = r#"<sspaceex version="0.2">
  <component id="counter">
    <param name="n" type="real" local="true"/><param name="kept" type="real" local="true"/>
    <param name="limit" type="real" dynamics="const"/><param name="tick" type="label"/>
    <location id="1" name="run"><flow>n' == 0 &amp; kept' == 0</flow></location>
    <transition source="1" target="1">
      <label>tick</label><guard>n &lt; limit</guard><assignment>n := n + 1</assignment>
    </transition>
  </component>
  <component id="pair">
    <param name="tick" type="label" local="true"/>
    <bind component="counter" as="a"><map key="limit">3</map><map key="tick">tick</map></bind>
    <bind component="counter" as="b"><map key="limit">2</map><map key="tick">tick</map></bind>
  </component>
  <component id="pairs"><bind component="pair" as="left"/><bind component="pair" as="right"/></component>
  <component id="decay">
    <param name="x" type="real"/><param name="y" type="real"/><param name="t" type="real"/>
    <location id="1" name="on"><invariant>y == 2 * x &amp; t &lt;= 1</invariant><flow>x' == -y &amp; t' == 1</flow></location>
  </component>
</sspaceex>"#;

#[test]
fn nested_instances_and_affine_flows() {
    let pair = "system = pair\ninitially = a.n == 0 & b.n == 0 & a.kept == 7";
    let decay = "system = decay\ninitially = x == 1 & t == 0";
    expect(
        NETWORK,
        pair,
        &[
            ("a.n == 2", true),
            ("a.n == 3 | a.n > b.n", false),
            ("a.kept > 7 | a.n == 1 & b.n == 0", false),
            ("loc(a) == run | a.n == 9 & a.n == 8", true),
        ],
    );
    let nested = "system = pairs\ninitially = left.a.n == 0 && left.b.n == 0 && right.a.n == 0 && right.b.n == 0";
    expect(NETWORK, nested, &[("left.a.n == 2 & right.b.n == 0", true), ("right.a.n > right.b.n", false)]);
    // y(1) is 2/e² = 0.2707.
    expect(NETWORK, decay, &[("y <= 0.271", true), ("y <= 0.25", false)]);
}

/// One component, where `k` is a constant, `u` an input and `tau` a label.
fn component(body: &str) -> String {
    format!(
        r#"<sspaceex><component id="c">{body}
        <param name="x" type="real"/><param name="y" type="real"/><param name="k" type="real" dynamics="const"/>
        <param name="u" type="real" controlled="false"/><param name="tau" type="label"/>
        </component></sspaceex>"#
    )
}

#[test]
fn assignments_are_simultaneous_and_keep_the_rest() {
    let cases = [
        ("x := y &amp; y := x", "x == 2 & y == 1"),
        ("x = x + y", "x == 3 & y == 2"),
        ("x = x &amp;&amp; y' == .5 * 1.0E+1", "x == 1 & y == 5"),
        ("00 &lt;= x' &lt;= y", "0 <= x <= 2 & y == 2"),
        (" ", "x == 1 & y == 2"),
    ];
    for (assignment, after) in cases {
        let model = component(&format!(
            r#"<transition source="1" target="2"><label/><guard> </guard><assignment>{assignment}</assignment></transition>
            <location id="2" name="x"><flow>false</flow></location><location id="1" name="2"><flow>false</flow></location>"#
        ));
        let (outside, inside) = (format!("loc() == x & !({after})"), format!("loc(c) == x & {after} & u == 9"));
        expect(
            &model,
            "system = c\ninitially = loc() == 2 & x == 1 & y == 2 & u == 0",
            &[(&outside, false), (&inside, true)],
        );
    }
}

#[test]
fn what_is_left_out_is_free_and_time_has_no_horizon() {
    let model = component(
        r#"<location id="1" name="a"><invariant>x &lt;= k</invariant><flow>x' == 1</flow></location>
        <location id="2" name="b"><invariant>x &gt;= 0</invariant></location>"#,
    );
    let start = "time-horizon = 1\nsystem = \"c\" # the only one\ninitially = \"x == 0 & y == 0 &\n 50 <= k <= 60\"";
    let cases = [
        ("loc() == a & x == 60 & y == -7", true),
        ("loc() == a & (x > 60 || x == 0 & y > 0)", false),
        ("loc() == b", true),
        ("k < 50", false),
    ];
    expect(&model, start, &cases);
}

#[test]
fn an_urgent_transition_stops_time() {
    let model = component(
        r#"<location id="1" name="a"><flow>x' == k</flow></location><location id="2" name="b"><flow>false</flow></location>
        <transition source="1" target="2" asap="true"><label>tau</label><guard>k * x &gt;= 4</guard></transition>"#,
    );
    expect(&model, "system = c\ninitially = loc() == a & x == 0 & k == 2", &[("x > 2", false), ("loc() == b", true)]);
}

/// Instances `i0`, `i1`, … of components with these bodies, which share `x`, `y` and the label `go` where they declare them.
fn network(bodies: &[&str]) -> String {
    let components = bodies.iter().enumerate().map(|(n, body)| format!(r#"<component id="c{n}">{body}</component>"#));
    let binds = bodies.iter().enumerate().map(|(n, body)| {
        let shared = ["x", "y", "go"].into_iter().filter(|name| body.contains(&format!("name=\"{name}\"")));
        let maps: String = shared.map(|name| format!(r#"<map key="{name}">{name}</map>"#)).collect();
        format!(r#"<bind component="c{n}" as="i{n}">{maps}</bind>"#)
    });
    format!(
        r#"<sspaceex>{}<component id="all"><param name="x" type="real"/><param name="y" type="real"/>
        <param name="go" type="label"/>{}</component></sspaceex>"#,
        components.collect::<String>(),
        binds.collect::<String>()
    )
}

/// It holds `x` still, and has one edge from `a` to `b`.
fn switch(controls: bool, label: &str, assignment: &str) -> String {
    let declaration = if label.is_empty() { String::new() } else { format!(r#"<param name="{label}" type="label"/>"#) };
    format!(
        r#"<param name="x" type="real" controlled="{controls}"/>{declaration}
        <location id="1" name="a"><flow>x' == 0</flow></location><location id="2" name="b"><flow>x' == 0</flow></location>
        <transition source="1" target="2"><label>{label}</label><assignment>{assignment}</assignment></transition>"#
    )
}

#[test]
fn only_the_controllers_that_move_have_a_say() {
    let start = "system = all\ninitially = x == 0 & loc(i0) == a & loc(i1) == a & loc(i2) == a";
    let (reader, bystander) = (switch(false, "", ""), switch(true, "", ""));
    let setter = switch(true, "go", "x := 1");
    let cases = [
        // Alone, or with a partner that agrees or only reads, it overrules the one that rests.
        (switch(true, "", "x := 1"), &bystander, true),
        (setter.clone(), &switch(true, "go", "0 &lt;= x' &lt;= 2"), true),
        (setter.clone(), &switch(false, "go", ""), true),
        (switch(false, "go", "x := 1"), &switch(true, "go", "x' &gt;= 0"), true),
        // A controller that moves along keeps what it does not assign, and an input is kept by those that rest.
        (setter.clone(), &switch(true, "go", ""), false),
        (setter, &switch(true, "go", "x := 2"), false),
        (switch(false, "", "x := 1"), &reader, false),
    ];
    for (first, second, changes) in cases {
        let verdicts = [("x == 1", changes), ("loc(i0) == b", changes), ("x != 0 & x != 1", false)];
        expect(&network(&[&first, second, &bystander]), start, &verdicts);
    }
    // The step is possible where the value that one keeps is the value that the other assigns.
    let model = network(&[&switch(true, "go", "x := 1"), &switch(true, "go", ""), &bystander]);
    expect(
        &model,
        &start.replace("x == 0", "0 <= x <= 2"),
        &[("loc(i0) == b", true), ("loc(i0) == b & x != 1", false)],
    );
}

#[test]
fn a_shared_variable_drives_an_affine_flow() {
    let heater = r#"<param name="x" type="real"/><param name="y" type="real"/>
        <location id="1" name="run"><flow>y' == x - y</flow></location>"#;
    let start = "system = all\ninitially = x == 0 & y == 0 & loc(i1) == a";
    expect(&network(&[heater, &switch(true, "", "x := 1")]), start, &[("y >= 0.5", true), ("y >= 1.5", false)]);
}

#[test]
fn a_mapped_param_has_the_dynamics_of_the_network() {
    let pump = r#"<param name="x" type="real"/><location id="1" name="fill"><flow>x' == 1</flow></location>"#;
    let alarm = r#"<param name="x" type="real" dynamics="const" controlled="false"/>
        <location id="1" name="quiet"/><location id="2" name="loud"/>
        <transition source="1" target="2"><guard>x &gt;= 5</guard></transition>"#;
    let (model, start) = (network(&[pump, alarm]), "system = all\ninitially = x == 0 & loc(i1) == quiet");
    expect(&model, start, &[("loc(i1) == loud", true), ("loc(i1) == loud & x < 5", false)]);
    let frozen = model.replace(r#""all"><param name="x""#, r#""all"><param dynamics="const" name="x""#);
    expect(&frozen, start, &[("x > 0", false)]);
}

#[test]
fn a_label_with_no_map_is_the_instances_own() {
    let body = switch(true, "go", "");
    let start = "system = all\ninitially = x == 0 & loc(i0) == a & loc(i1) == a";
    let (model, apart) = (network(&[&body, &body]), "loc(i0) == b & loc(i1) == a");
    expect(&model, start, &[(apart, false)]);
    expect(&model.replace(r#"<map key="go">go</map>"#, ""), start, &[(apart, true)]);
}

#[test]
fn a_flow_may_be_written_as_an_assignment() {
    let model = component(
        r#"<location id="1" name="a"><invariant>x &lt;= 1</invariant><flow>x = 1 &amp; y := 2 &amp; u' = 3</flow></location>"#,
    );
    let start = "system = c\ninitially = x == 0 & y == 0 & u == 0";
    expect(&model, start, &[("x == 1 & y == 2 & u == 3", true), ("y != 2 * x", false)]);
}

#[test]
fn of_two_formulas_in_one_place_the_last_counts() {
    let model = component(
        r#"<location id="1" name="a"><invariant>x &lt;= 1</invariant><invariant>x &lt;= 2</invariant><invariant/>
        <flow>x' == -1</flow><flow>x' == 1</flow></location>"#,
    );
    expect(&model, "system = c\ninitially = x == 0", &[("x == 2", true), ("x > 2 | x < 0", false)]);
}

fn ranges(model: &str, configuration: &str) -> Vec<String> {
    let model = read(Language::SpaceEx, &[model, configuration]);
    answers(&model, &Settings::default(), PATIENCE).iter().map(summary).collect()
}

#[test]
fn with_nothing_forbidden_the_answers_are_ranges() {
    let model = component(
        r#"<location id="1" name="a"><invariant>x &lt; 2 * k</invariant><flow>x' == 1 &amp; y' == -2</flow></location>"#,
    );
    let start = "system = c\ninitially = x == 0 & y == 1 & k == 3";
    assert_eq!(ranges(&model, start), ["[0, 6)", "(-11, 1]", "[3, 3]", "(-inf, inf)"]);
    assert_eq!(ranges(&model, &format!("{start}\noutput-variables = y")), ["(-11, 1]"]);
}

/// The sum ties the 60 sides of the initial box together, so no search could even list its corners.
#[test]
fn a_range_under_affine_flows_is_unknown_without_a_search() {
    let each = |part: fn(usize) -> String, joint| (0..60).map(part).collect::<Vec<_>>().join(joint);
    let model = format!(
        r#"<sspaceex><component id="c">{}<location id="1" name="a"><invariant>{} &lt;= 30</invariant>
        <flow>{}</flow></location></component></sspaceex>"#,
        each(|n| format!(r#"<param name="x{n}" type="real"/>"#), ""),
        each(|n| format!("x{n}"), " + "),
        each(|n| format!("x{n}' == -x{n}"), " &amp; "),
    );
    let found = ranges(&model, &format!("system = c\ninitially = {}", each(|n| format!("0 <= x{n} <= 1"), " & ")));
    assert!(found.len() == 60 && found.iter().all(|it| it.contains("a range needs the exact")), "{:?}", found[0]);
}
