//! The code action that finds the values of a constant that mend a violated check.

use crate::editor::{Editor, has, strings};
use crate::{COIN, COIN_PROPERTIES, GATE, slow_gate};

/// Asks for the values at a place, takes the first offer, and sees the check hold.
#[track_caller]
fn mend(files: &[(&str, &str)], check: &str, (place, constant): (&str, &str), told: &str, mended: &str) {
    let (mut editor, model) = (Editor::with(files), files[0].0);
    editor.save(model);
    editor.check(check, "violated");
    editor.act(model, place, &format!("values of `{constant}` that mend `{check}`"));
    let question = editor.wire.next_sent("window/showMessageRequest");
    assert!(has(&question["message"], told), "{question}");
    let edit = editor.wire.next_sent("workspace/applyEdit")["edit"].clone();
    assert_eq!(editor.action(model, place, "which mends")["edit"], edit);
    editor.apply_workspace_edit(&edit);
    assert!(editor.text(model).contains(mended), "{edit}");
    editor.save(model);
    editor.check(check, "holds");
}

#[test]
fn a_constant_that_can_be_a_parameter_gets_all_its_safe_values() {
    let files = [("gate.sure", &*slow_gate())];
    mend(&files, "safe", ("const ^LOWERING", "LOWERING"), "LOWERING < 5", "LOWERING = 4;");
    mend(&files, "safe", ("check ^safe", "APPROACH"), "APPROACH > 6", "APPROACH = 7;");
}

#[test]
fn a_rate_gets_a_value_by_trial() {
    let text = "model hybrid; const SPEED = 2.5;
        automaton Car { clock t; real x = 0; flow x' == SPEED; invariant t <= 4; }
        check stops: always Car.x < 7;";
    mend(&[("car.sure", text)], "stops", ("const ^SPEED", "SPEED"), "by trial", "SPEED = 1.7;");
}

/// Heads come with probability 1 - 0.9^TRIES, or 1 - (1 - HEADS)^3, which is to be 0.8 or more.
#[test]
fn a_constant_of_a_prism_model_mends_a_property_in_its_companion() {
    let model = COIN.replace("HEADS = 0.5", "HEADS = 0.1").replace("[0..5]", "[0..30]").replace("= 5 ->", "= 30 ->");
    let files = [("coin.prism", &*model), ("coin.props", COIN_PROPERTIES)];
    mend(&files, "likely", ("int ^TRIES", "TRIES"), "by trial", "TRIES = 16;");
    mend(&files, "likely", ("double ^HEADS", "HEADS"), "by trial", "HEADS = 0.5;");
}

#[test]
fn a_constant_that_cannot_help_is_said_to_be_so() {
    let text = slow_gate().replace("t <= 10", "t <= 10 + END") + "const END = 10;";
    let mut editor = Editor::with(&[("gate.sure", &text)]);
    editor.save("gate.sure");
    editor.check("safe", "violated");
    editor.act("gate.sure", "const ^END", "values of `END`");
    assert_eq!(editor.wire.next_sent("window/showMessage")["message"], "No value of `END` in [0, 100] mends `safe`.");
}

#[test]
fn a_client_that_refuses_questions_is_told_the_result() {
    let mut editor = Editor::with(&[("gate.sure", &slow_gate())]);
    editor.wire.refused.push("window/showMessageRequest");
    editor.save("gate.sure");
    editor.check("safe", "violated");
    editor.act("gate.sure", "const ^LOWERING", "values of `LOWERING`");
    assert!(has(&editor.wire.next_sent("window/showMessage")["message"], "code action"));
    editor.act("gate.sure", "const ^LOWERING", "Set `LOWERING` to 4");
    assert_eq!(editor.text("gate.sure"), GATE);
}

/// The message for the constant `K` and the violated check `c`, and the titles of the offers that come with it.
#[track_caller]
fn proposal(text: &str, has_offers: bool) -> (String, Vec<String>) {
    let mut editor = Editor::with(&[("m.sure", text)]);
    editor.save("m.sure");
    editor.check("c", "violated");
    editor.act("m.sure", "const ^K", "values of `K` that mend `c`");
    let told = editor.wire.next_sent(if has_offers { "window/showMessageRequest" } else { "window/showMessage" });
    let titles = if has_offers { strings(&told["actions"], "title") } else { Vec::new() };
    (told["message"].as_str().unwrap().to_owned(), titles)
}

/// `x` rises to `K`, and starts again.
const SAW: &str = "model hybrid; const K = 8;
    automaton A { clock x; invariant x <= K; when x >= K do x := 0; }
    check c: always A.x <= 6;";

#[test]
fn a_value_that_breaks_nothing_comes_first() {
    let nearest = "Set `K` to 6, which mends `c` but breaks `other`";
    for (other, harmless) in [
        ("always K == 8 or 2.4 <= K <= 2.6", "2.6"),
        ("reachable K == 8 or K < 4", "3"),
        ("reachable K == 8 or 5 < K < 6", "5.9"),
    ] {
        let text = format!("{SAW} check other: {other}; check wrong: never A.x > 0; check top: range(A.x);");
        let (message, titles) = proposal(&text, true);
        assert_eq!(titles, [&format!("Set `K` to {harmless}, which mends `c`"), nearest], "{other}");
        assert!(message.ends_with(" `K = 6` breaks `other`."), "{message}");
    }
}

#[test]
fn an_offer_names_what_it_breaks() {
    let text =
        format!("{SAW} check high: reachable A.x > 7; check higher: reachable A.x == 8; check low: always A.x < 9;");
    let (message, titles) = proposal(&text, true);
    assert_eq!(titles, ["Set `K` to 6, which mends `c` but breaks `high` and `higher`"]);
    let region = "`c` holds where `K > 0 and K <= 6` (searched: `K in [0, 80]`). Values that stop time do not count.";
    assert_eq!(message, format!("{region} `K = 6` breaks `high` and `higher`."));
}

#[test]
fn an_offer_names_a_check_that_took_too_long() {
    let text = "model dtmc; const K = 0.3;
        automaton Coin { initial mode air { choose { K: goto heads; 1 - K: goto tails; } } mode heads { skip; } mode tails { skip; } }
        check c: probability(eventually Coin in heads) >= 0.5;
        check endless: probability(eventually Coin in heads) > 0.3 with { engine: sample, epsilon: 0.000002, timeout: 0.2 };";
    let (message, titles) = proposal(text, true);
    assert_eq!(titles, ["Set `K` to 0.5, which mends `c` (`endless` could not be answered in time)"]);
    assert!(message.ends_with("With `K = 0.5`, `endless` could not be answered in time."), "{message}");
}

#[test]
fn no_value_mends_by_stopping_time() {
    let stuck = "automaton A { clock x; initial mode on { invariant x <= K; when x >= 7 goto off; } mode off {} }
        check c: never A in off";
    let zeno = "automaton A { real left = 1; clock x;
            initial mode on { invariant x <= left; when x >= left and K < 7 do left := left / 2, x := 0; when K >= 7 goto off; }
            mode off {} }
        check c: never A in off";
    for model in [
        format!("{stuck};"),
        format!("{stuck} with {{ allow_timelock: true }};"),
        format!("{zeno} with {{ allow_timelock: true }};"),
        "automaton A { clock x; invariant x <= K; } check c: always A.x < 7;".into(),
        "param p in [1, 2]; automaton A { clock x; invariant x <= K * p; } check c: always A.x < 7;".into(),
        "param p in [20, 30]; automaton A { clock x; invariant x <= K and x <= p; } check c: always A.x < 7;".into(),
        "automaton A { clock x; initial mode on { invariant x <= 1; when K >= 7 goto off; } mode off {} }
        check c: reachable A.x >= 1 and K < 7;"
            .into(),
    ] {
        let (message, _) = proposal(&format!("model hybrid; const K = 8; {model}"), false);
        assert!(message.ends_with(" mends `c`. Values that stop time do not count."), "{model}: {message}");
    }
}

#[test]
fn a_value_with_no_start_is_not_in_the_region() {
    let (message, titles) = proposal(&format!("{SAW} real y in [1000 / 3001, K];"), true);
    let region = "`c` holds where `K >= 0.3333 and K <= 6` (rounded inwards; searched: `K in [0, 80]`).";
    assert_eq!((message.as_str(), titles.len()), (region, 1));
    let (message, _) = proposal(&format!("{SAW} real y in [7, K];"), false);
    assert_eq!(message, "No value of `K` in [0, 80] mends `c`.");
}

#[test]
fn an_offer_says_where_time_ends_on_purpose() {
    let text = "model hybrid; const K = 8; check c: always A.x <= 5;
        automaton A { clock x; initial mode run { invariant x <= K; when x >= K goto end; } urgent mode end {} }";
    assert!(proposal(text, true).0.contains("Time ends in `A.end`"));
}

#[test]
fn a_constant_in_a_list_is_mended_alone() {
    for list in ["K = max(8, 1), TOP = 6", "TOP = 6, K = 8", "LOW = 0, K = 8, TOP = 6 + LOW"] {
        let mut editor = Editor::with(&[("m.sure", &SAW.replace("K = 8", list).replace("<= 6", "<= TOP"))]);
        editor.save("m.sure");
        editor.check("c", "violated");
        editor.act("m.sure", "^K = ", "values of `K` that mend `c`");
        let told = editor.wire.next_sent("window/showMessageRequest");
        assert!(has(&told["message"], "holds where `K > 0 and K <= 6`"), "{told}");
    }
}
