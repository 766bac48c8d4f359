//! PRISM's probabilistic timed automata in the editor.

use serde_json::json;

use crate::views::{assert_shows, draw, editor_with, when_shown, words};

const SENDER: &str = r#"pta
module sender
  s : [0..2];
  x : clock;
  invariant (s=0 => x<=3) & (s=1 => x<=7) endinvariant
  [] s=0 & x>=2 -> 0.5 : (s'=1) & (x'=0) + 0.5 : (s'=2);
  [] s=1 & x>6 -> (s'=0) & (x'=0);
endmodule
"soon": Pmin=? [ F<=13 s=2 ];
"#;

#[test]
fn a_pta_gets_verdicts_and_a_timelock_its_trace() {
    let mut editor = editor_with(&[("m.nm", SENDER)]);
    editor.save("m.nm");
    editor.check("soon", "value");
    assert!(editor.hints("m.nm")[0].contains("0.75"), "{:?}", editor.hints("m.nm"));
    editor.replace("m.nm", "x>6", "x>7");
    editor.save("m.nm");
    editor.check("soon", "error");
    when_shown(&mut editor, "trace", "m.nm", &json!({}), "wait 7");
}

#[test]
fn each_box_has_its_own_invariant_which_the_simulator_keeps() {
    let mut editor = editor_with(&[("m.nm", SENDER)]);
    let diagram = words(&draw(&mut editor, "diagram", "m.nm", json!({}), ""));
    assert!(diagram.contains("s = 0 x ≤ 3") && diagram.contains("s = 1 x ≤ 7"), "{diagram}");
    assert!(!diagram.contains("x ≤ 3 x ≤ 7"), "{diagram}");
    assert_shows(&draw(&mut editor, "simulator", "m.nm", json!({}), ""), "any time in (0, 3]");
}
