//! What SpaceEx models mean, with answers worked out by hand.

use std::time::Duration;

use surely_engine::Settings;
use surely_lang::Language;

use crate::scripts::read;
use crate::{answers, summary};

/// Whether each formula is reached.
#[track_caller]
fn expect(model: &str, start: &str, cases: &[(&str, bool)]) {
    for (forbidden, is_reached) in cases {
        let model = read(Language::SpaceEx, &[model, &format!("{start}\nforbidden = \"{forbidden}\"")]);
        let verdict = summary(&answers(&model, &Settings::default(), Duration::from_secs(60))[0]);
        assert_eq!(verdict, if *is_reached { "violated" } else { "holds" }, "{forbidden}");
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
        ("", false),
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
