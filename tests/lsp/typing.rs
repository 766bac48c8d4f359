//! Answers while the user types.

use serde_json::json;

use crate::editor::{Editor, everything};
use crate::{COIN, COIN_PROPERTIES, SLOW};

/// Any check that ends counts as quick, however busy the machine is.
fn typist(files: &[(&str, &str)]) -> Editor {
    Editor::start(everything(), json!({ "threads": 1, "checkOnType": true, "quickCheckTime": 1_000_000 }))
        .opening(files)
}

#[test]
fn a_quick_check_runs_after_a_pause_and_says_what_the_edit_did() {
    let mut editor = typist(&[("coin.prism", COIN), ("coin.props", COIN_PROPERTIES)]);
    editor.execute("surely.runAll", json!(null));
    let first = |editor: &mut Editor| editor.hints("coin.props")[1].clone();
    assert_eq!(first(&mut editor), "0.5 (1/2)");

    for (old, new) in [("= 0.5", "= 0."), ("= 0.;", "= 0.2;"), ("= 0.2", "= 0.25")] {
        editor.replace("coin.prism", old, new);
    }
    editor.check_when("first", |check| check["summary"] == "0.25 (1/4)" && check["stale"] == false);
    assert_eq!(first(&mut editor), "0.25 (1/4) (was 0.5)");
    assert_eq!(editor.read("coin.prism"), COIN);

    // The first toss does not depend on the number of tries.
    editor.replace("coin.prism", "TRIES = 3", "TRIES = 4");
    editor.check_when("first", |check| check["stale"] == false && check["was"].is_null());
    assert_eq!(first(&mut editor), "0.25 (1/4)");
}

#[test]
fn typing_leaves_a_slow_run_alone_and_starts_no_check_that_has_never_run() {
    let mut editor = typist(&[("slow.sure", SLOW)]);
    editor.save("slow.sure");
    editor.check("quick", "holds");
    editor.replace("slow.sure", "check quick", "check fresh: reachable Coin in air;\ncheck quick");
    editor.replace("slow.sure", "goto tails", "goto heads");
    assert_eq!(editor.check("quick", "violated")["was"], "holds");
    editor.check("endless", "running");
    editor.check("fresh", "idle");
}

#[test]
fn a_setting_or_a_slow_last_run_keeps_a_check_stale() {
    for (is_on, milliseconds) in [(false, 1_000_000), (true, 0)] {
        let settings = json!({ "threads": 1, "checkOnType": is_on, "quickCheckTime": milliseconds });
        let model = SLOW.replace("check endless", "// check endless");
        let mut editor = Editor::start(everything(), settings).opening(&[("coin.sure", &model)]);
        editor.save("coin.sure");
        editor.check("quick", "holds");
        editor.replace("coin.sure", "goto tails", "goto heads");
        // Long enough for the pause and a run, so that the test can fail.
        std::thread::sleep(std::time::Duration::from_secs(1));
        assert_eq!(editor.hints("coin.sure"), ["stale: holds"]);
    }
}
