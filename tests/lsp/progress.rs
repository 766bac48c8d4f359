//! `leadsto` and `delay`, on save.

use serde_json::json;

use crate::views::{assert_shows, draw, editor_with};

const SERVER: &str = "model hybrid;
action ask, tell;
automaton Server {
  clock t;
  initial mode idle { on ask do t := 0 goto busy; }
  mode busy { invariant t <= 3; on tell goto idle; }
}
check answers: ask leadsto tell;
check slowest: delay(ask leadsto tell);
";

#[test]
fn a_response_is_checked_on_save_and_again_when_its_effect_changes() {
    let mut editor = editor_with(&[("m.sure", SERVER)]);
    editor.save("m.sure");
    editor.check("answers", "holds");
    editor.check("slowest", "value");
    assert_eq!(editor.hints("m.sure"), ["holds", "3"]);
    editor.replace("m.sure", "answers: ask leadsto tell", "answers: ask leadsto ask");
    editor.save("m.sure");
    editor.check("answers", "violated");
    assert_shows(&draw(&mut editor, "trace", "m.sure", json!({}), ""), "The run waits for ever.");
}
