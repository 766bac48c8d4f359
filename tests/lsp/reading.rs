//! Finding one's way in a model.

use serde_json::{Value, json};

use crate::editor::{Editor, list, strings};
use crate::{COIN, GATE};

#[test]
fn hover_shows_the_declaration_its_value_and_its_comment() {
    let mut editor = Editor::with_all();
    for (file, place, words) in [
        ("gate.sure", "y <= LOW^ERING", &["const LOWERING", "4", "The longest that the gate takes"][..]),
        ("gate.sure", "on appro^ach", &["approach", "`Train`, `Gate`"]),
        ("gate.sure", "nev^er", &["No reachable state"]),
        ("coin.prism", "1, TRI^ES", &["TRIES", "int", "3"]),
        ("coin.props", "F \"hea^ds\"", &["label", "heads"]),
        ("pump.pha", "<= del^ay", &["delay", "2"]),
        ("pump.cfg", "= ta^nk", &["automaton tank"]),
    ] {
        let hover = editor.hover(file, place);
        assert!(words.iter().all(|word| hover.contains(word)), "{place}: {hover}");
    }
}

#[test]
fn a_name_leads_to_its_definition() {
    let mut editor = Editor::with_all();
    for (file, place, line) in [
        ("gate.sure", "goto cross^ing", "gate.sure: mode crossing {"),
        ("gate.sure", "Train.t^ when", "gate.sure: clock t;"),
        ("coin.prism", "!^spent", "coin.prism: formula spent = tosses = TRIES;"),
        ("coin.props", "R{\"eff^ort", "coin.prism: rewards \"effort\""),
        ("pump.pha", "goto sti^ll", "pump.pha: loc still: while true wait { level' == 0 };"),
        ("pump.cfg", "& contr^oller", "pump.pha: automaton controller"),
    ] {
        let found = editor.ask_at("definition", file, place);
        assert_eq!(list(&found).iter().map(|it| editor.line_at(it)).collect::<Vec<_>>(), [line], "{place}");
    }
}

#[test]
fn references_and_highlights_find_an_actions_partners() {
    let mut editor = Editor::with_all();
    for (file, place, name, count) in [
        ("gate.sure", "on ^approach", "approach", 3),
        ("coin.prism", "[^toss]", "toss", 3),
        ("pump.pha", "sync ^full", "full", 4),
    ] {
        for feature in ["references", "documentHighlight"] {
            let found = editor.ask_at(feature, file, place);
            let texts: Vec<&str> = list(&found).iter().map(|it| editor.covered(file, &it["range"])).collect();
            assert_eq!(texts, vec![name; count], "{feature} at {place}");
        }
    }
}

#[test]
fn references_reach_into_companions() {
    let mut editor = Editor::with_all();
    for (file, place, companion) in [("coin.prism", "^side :", "coin.props"), ("pump.pha", "var: ^level", "pump.cfg")] {
        let found = editor.ask_at("references", file, place);
        assert!(list(&found).iter().any(|it| it["uri"] == editor.uri(companion)), "{place}: {found}");
    }
}

#[test]
fn highlights_tell_writes_from_reads() {
    let mut editor = Editor::with_all();
    for (file, place, writes) in [("gate.sure", "clock ^y", 1), ("coin.prism", "^side :", 2)] {
        let found = editor.ask_at("documentHighlight", file, place);
        assert_eq!(list(&found).iter().filter(|it| it["kind"] == 3).count(), writes, "{place}");
    }
}

#[test]
fn document_symbols_are_nested() {
    let mut editor = Editor::with_all();
    for (file, parent, child) in
        [("gate.sure", "Gate", "lowering"), ("coin.prism", "counter", "tosses"), ("pump.pha", "tank", "still")]
    {
        let symbols = editor.ask_about("documentSymbol", file);
        let parent = list(&symbols).iter().find(|symbol| symbol["name"] == parent).unwrap();
        assert!(strings(&parent["children"], "name").contains(&child.to_owned()), "{parent}");
    }
    assert_eq!(strings(&editor.ask_about("documentSymbol", "coin.props"), "name")[..2], ["likely", "first"]);
    assert_eq!(strings(&editor.ask_about("documentSymbol", "pump.cfg"), "name"), ["plant", "spilled", "reached"]);
}

#[test]
fn workspace_symbols_come_from_open_and_closed_files() {
    let mut editor = Editor::with(&[("gate.sure", GATE)]);
    editor.replace("gate.sure", "APPROACH = 5;", "APPROACH = 5; const UNSAVED = 1;");
    std::fs::create_dir(editor.path("deep")).unwrap();
    editor.write("deep/coin.prism", COIN);
    let mut search = |query| strings(&editor.wire.request("workspace/symbol", json!({ "query": query })), "name");
    assert_eq!(search("unsvd"), ["UNSAVED"]);
    assert_eq!(search("tosses"), ["tosses"]);
    assert_eq!(search("jammed"), ["jammed"]);
}

/// Each token's text and type.
fn semantic_tokens(editor: &mut Editor, feature: &str, file: &str) -> Vec<(String, String)> {
    let data = editor.ask_about(feature, file)["data"].clone();
    let numbers: Vec<u64> = list(&data).iter().map(|number| number.as_u64().unwrap()).collect();
    let (mut line, mut column) = (0, 0);
    let decode = |token: &[u64]| {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let range = json!({
            "start": { "line": line, "character": column },
            "end": { "line": line, "character": column + token[2] },
        });
        let kind = &editor.offered["semanticTokensProvider"]["legend"]["tokenTypes"][token[3] as usize];
        (editor.covered(file, &range).to_owned(), kind.as_str().unwrap().to_owned())
    };
    numbers.chunks(5).map(decode).collect()
}

#[test]
fn semantic_tokens_colour_names_by_meaning() {
    let mut editor = Editor::with_all();
    editor.replace("gate.sure", "action approach", "/* \u{1F682}\n */ action approach");
    for (file, expected) in [
        ("gate.sure", &[("Train", "class"), ("leave", "event"), ("never", "keyword"), ("/* \u{1F682}", "comment")][..]),
        ("coin.prism", &[("toss", "event"), ("0.5", "number"), ("min", "function"), ("module", "keyword")]),
        ("coin.props", &[("heads", "function"), ("side", "variable")]),
        ("pump.pha", &[("filling", "enumMember"), ("level", "variable"), ("goto", "keyword")]),
        ("pump.cfg", &[("tank", "class"), ("reached", "variable")]),
    ] {
        let tokens = semantic_tokens(&mut editor, "semanticTokens/full", file);
        for (text, kind) in expected {
            assert!(tokens.iter().any(|token| token.0 == *text && token.1 == *kind), "{text}: {tokens:?}");
        }
        assert_eq!(semantic_tokens(&mut editor, "semanticTokens/range", file), tokens);
    }
}

#[test]
fn blocks_and_comments_fold() {
    let mut editor = Editor::with_all();
    for (file, block) in [("gate.sure", (10, 22)), ("coin.prism", (9, 11)), ("pump.pha", (4, 11))] {
        let folds = editor.ask_about("foldingRange", file);
        let lines = |fold: &Value| (fold["startLine"].as_u64().unwrap(), fold["endLine"].as_u64().unwrap());
        assert!(list(&folds).iter().any(|fold| lines(fold) == block), "{file}: {folds}");
        assert!(lines(&folds[0]) == (0, 1) && folds[0]["kind"] == "comment", "{file}: {folds}");
    }
}

#[test]
fn a_selection_grows_from_the_name_to_the_file() {
    let mut editor = Editor::with_all();
    for (file, place, name, step) in [
        ("gate.sure", ">= APP^ROACH", "APPROACH", "t >= APPROACH"),
        ("coin.prism", "min(tos^ses", "tosses", "tosses + 1"),
        ("pump.pha", "<= del^ay", "delay", "t <= delay"),
    ] {
        let found = editor.ask_at("selectionRange", file, place);
        let chain = std::iter::successors(found.get(0), |step| step.get("parent"));
        let texts: Vec<&str> = chain.map(|step| editor.covered(file, &step["range"])).collect();
        assert!(texts[0] == name && texts.contains(&step), "{texts:?}");
        assert_eq!(texts.last(), Some(&editor.text(file)));
    }
}

#[test]
fn names_still_resolve_around_a_half_typed_line() {
    let mut editor = Editor::with_all();
    for (file, whole, half, place, line) in [
        ("gate.sure", "on leave goto far;", "when t >", "y <= LOW^ERING", "gate.sure: const LOWERING = 4;"),
        ("coin.prism", "(side' = 0);", "(side' =", "1, TRI^ES", "coin.prism: const int TRIES = 3;"),
        ("pump.pha", "{ level' == level } goto still;", "{ level' ==", "<= del^ay", "pump.pha: delay := 2;"),
    ] {
        editor.replace(file, whole, half);
        assert!(!editor.errors(file).is_empty());
        let found = editor.ask_at("definition", file, place);
        assert_eq!(editor.line_at(&found[0]), line);
    }
}
