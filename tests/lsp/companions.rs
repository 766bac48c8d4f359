//! Nothing is lost where files are closed, shared, or several.

use serde_json::{Value, json};

use crate::editor::{Editor, has, list, strings};
use crate::views::{assert_shows, draw, editor_with, words};
use crate::writing::rename;
use crate::{COIN, COIN_PROPERTIES};

const CHAIN: &str = "dtmc module m s : [0..1]; [] s=0 -> (s'=1); endmodule\n";
const REACHES: &str = "P>=0.25 [ F s=1 ]\n";

/// Applies a rename to the files on disk, as an editor does that saves them all.
#[track_caller]
fn rename_on_disk(editor: &mut Editor, file: &str, place: &str, name: &str) {
    let response = rename(editor, file, place, name);
    assert!(response.get("error").is_none(), "{response}");
    for change in list(&response["result"]["documentChanges"]) {
        let name = change["textDocument"]["uri"].as_str().unwrap().rsplit('/').next().unwrap();
        let mut text = editor.read(name);
        for edit in list(&change["edits"]).iter().rev() {
            text.replace_range(crate::editor::bytes(&text, &edit["range"]), edit["newText"].as_str().unwrap());
        }
        editor.write(name, &text);
    }
}

/// Changes a file without a word to the server, and without a change of its time.
fn write_unnoticed(editor: &Editor, name: &str, text: &str) {
    let then = editor.path(name).metadata().unwrap().modified().unwrap();
    editor.write(name, text);
    std::fs::File::options().write(true).open(editor.path(name)).unwrap().set_modified(then).unwrap();
}

fn with_closed(closed: &[(&str, &str)], open: &[(&str, &str)]) -> Editor {
    let editor = editor_with(&[]);
    closed.iter().for_each(|(name, text)| editor.write(name, text));
    editor.opening(open)
}

#[test]
fn rename_takes_closed_companions_as_the_disk_has_them() {
    // The second has the size of the text before it.
    for changed in ["P>=0.255 [ F s=1 ]\n", "P>=0.2 [ F s=1 ] \n"] {
        let mut editor = with_closed(&[("m.props", REACHES), ("m-gone.props", REACHES)], &[("m.pm", CHAIN)]);
        editor.hints("m.pm");
        write_unnoticed(&editor, "m.props", changed);
        editor.write("m-new.props", REACHES);
        std::fs::remove_file(editor.path("m-gone.props")).unwrap();
        rename_on_disk(&mut editor, "m.pm", "m ^s :", "state");
        assert_eq!(editor.read("m.props"), changed.replace("s=", "state="));
        assert_eq!(editor.read("m-new.props"), "P>=0.25 [ F state=1 ]\n");
    }
}

#[test]
fn a_save_checks_a_closed_companion_as_the_disk_has_it() {
    let mut editor = with_closed(&[("m.props", "\"p\": P>0 [ F s=1 ]")], &[("m.pm", CHAIN)]);
    editor.save("m.pm");
    editor.check("p", "holds");
    write_unnoticed(&editor, "m.props", "\"p\": P<1 [ F s=1 ]");
    editor.save("m.pm");
    editor.check("p", "violated");
}

#[test]
fn a_quick_fix_edits_a_closed_model_as_the_disk_has_it() {
    let mut editor =
        with_closed(&[("coin.prism", &COIN.replace("= 0.5", "= 0.1"))], &[("coin.props", COIN_PROPERTIES)]);
    editor.save("coin.props");
    editor.check("likely", "violated");
    editor.wire.refused.push("window/showMessageRequest");
    editor.act("coin.props", "\"^likely", "values of `HEADS`");
    editor.wire.next_sent("window/showMessage");
    let line = |editor: &mut Editor| {
        let action = editor.action("coin.props", "\"^likely", "which mends");
        action["edit"]["documentChanges"][0]["edits"][0]["range"]["start"]["line"].as_u64().unwrap()
    };
    let before = line(&mut editor);
    editor.write("coin.prism", &format!("// One line more.\n{}", editor.read("coin.prism")));
    assert_eq!(line(&mut editor), before + 1);
}

const SHARING: &str = "[[model]]\nfiles = ['a.pm', 'both.props']\n[[model]]\nfiles = ['b.pm', 'both.props']
[[model]]\nfiles = ['b.pm', 'own.props']\n";

#[test]
fn rename_goes_through_a_shared_property_file_to_the_other_model() {
    let files = [("a.pm", CHAIN), ("b.pm", CHAIN), ("both.props", REACHES), ("own.props", REACHES)];
    for (start, place) in [(0, "m ^s :"), (2, "F ^s"), (3, "F ^s")] {
        let mut editor = with_closed(&[&files[..], &[("surely.toml", SHARING)]].concat(), &[files[start]]);
        assert_eq!(list(&editor.ask_at("references", files[start].0, place)).len(), 8);
        rename_on_disk(&mut editor, files[start].0, place, "n");
        for (name, text) in files {
            assert_eq!(editor.read(name), text.replace(" s", " n").replace("(s", "(n"), "from {}", files[start].0);
        }
    }

    let mut editor = with_closed(&[("m.sm", CHAIN), ("m.props", REACHES)], &[("m.pm", CHAIN)]);
    rename_on_disk(&mut editor, "m.pm", "m ^s :", "n");
    assert!(editor.read("m.sm").contains("n=0"), "two models that differ in their extension share by name");
}

#[test]
fn rename_refuses_what_the_other_model_cannot_follow() {
    for (other, cause) in [(format!("{CHAIN}const int n = 1;"), "`n`"), ("dtmc modul".to_owned(), "b.pm")] {
        let closed = [("surely.toml", SHARING), ("b.pm", &other), ("both.props", REACHES), ("own.props", "")];
        let mut editor = with_closed(&closed, &[("a.pm", CHAIN)]);
        let response = rename(&mut editor, "a.pm", "m ^s :", "n");
        assert!(has(&response["error"]["message"], cause), "{response}");
    }
}

#[test]
fn the_watchers_have_no_braces_within_braces() {
    let mut editor = Editor::new();
    let registration = editor.wire.next_sent("client/registerCapability");
    let mut patterns = Vec::new();
    for pattern in strings(&registration["registrations"][0]["registerOptions"]["watchers"], "globPattern") {
        let (start, choices) = pattern.trim_end_matches('}').split_once('{').unwrap_or((&pattern, ""));
        assert!(!choices.contains(['{', '}']), "{pattern}");
        patterns.extend(choices.split(',').map(|choice| format!("{start}{choice}")));
    }
    for wanted in ["**/surely.toml", "**/*.props", "**/*.PCTL", "**/*.dtmc", "**/*.ctmc", "**/*.mdp", "**/*.cfg"] {
        assert!(patterns.iter().any(|pattern| pattern == wanted), "{wanted}");
    }
}

const TWO: [(&str, &str); 2] =
    [("m-a.props", "\"fine\": P>0 [ F s=1 ]; \"p\": A [ G s<2 ];"), ("m-b.props", "\n\"p\": A [ G s=0 ];")];

fn report(editor: &mut Editor, name: &str) -> Value {
    json!({ "body": editor.wire.request("surely/report", json!({ "uri": editor.uri(name) }))["text"] })
}

#[test]
fn the_report_and_the_results_hold_every_property_file() {
    let mut editor = with_closed(&TWO, &[("m.dtmc", CHAIN), TWO[0]]);
    for name in ["m.dtmc", "m-a.props"] {
        let page = report(&mut editor, name);
        ["fine holds", "p holds", "p violated", "m.dtmc, m-b.props"].iter().for_each(|it| assert_shows(&page, it));
        let results = draw(&mut editor, "results", name, json!({}), "");
        for wanted in ["fine holds", "m-a.props: p holds", "m-b.props: p violated", "A [ G s=0 ]"] {
            assert_shows(&results, wanted);
        }
        assert!(results["files"][2] == editor.uri("m-b.props") && has(&results["body"], "data-at=\"[[2, 1, 0,"));
    }
    let open = draw(&mut editor, "results", "m.dtmc", json!({}), "trace:m.dtmc, m-b.props: p")["open"].clone();
    let trace = draw(&mut editor, "trace", open["uri"].as_str().unwrap(), open["fields"].clone(), "");
    assert_shows(&trace, "p violated");
    assert_shows(&draw(&mut editor, "trace", "m.dtmc", json!({}), ""), "p violated");
}

#[test]
fn a_property_file_with_errors_is_not_left_out_in_silence() {
    let broken = [("m-a.props", "const int K;\nmodule m endmodule"), ("m-c.props", "\"q\": P>0 [ F t=1 ]"), TWO[1]];
    let mut editor = with_closed(&broken, &[("m.pm", CHAIN)]);
    let page = report(&mut editor, "m.pm");
    assert_shows(&page, "p violated");
    assert_shows(&page, "m-a.props, line 2:");
    let results = draw(&mut editor, "results", "m.pm", json!({}), "");
    assert!(words(&results).contains("p violated") && has(&results["warning"], "m-a.props"), "{results}");
    assert_shows(&results, "q error");
}

#[test]
fn a_report_or_a_table_is_not_saved_over_a_model() {
    let mut editor = with_closed(&[("other.sure", ""), ("notes.txt", REACHES)], &[("m.pm", CHAIN)]);
    editor.write("open.txt", "");
    editor.open_as("open.txt", "sure", "");
    let page = report(&mut editor, "m.pm");
    editor.write("m.html", page["body"].as_str().unwrap());
    let refused = ["m.pm", "other.sure", "surely.toml", "notes.txt", "open.txt", "elsewhere:/m.pm"];
    for name in refused.iter().chain(&["m.html", "new.csv", "elsewhere:/m.csv"]) {
        let id = editor.wire.ask("surely/vetExport", json!({ "uri": editor.uri(name) }));
        assert_eq!(editor.wire.response(id).get("error").is_some(), refused.contains(name), "{name}");
    }
}
