//! UPPAAL's files in the editor.

use crate::editor::{Editor, list, strings};

const LAMP: &str = include_str!("models/lamp.xml");
const QUERIES: &str = include_str!("models/lamp.q");
const OWN: &str = "E<> Lamp(0).on && Lamp(1).on";
const GIVEN: &str = "A[] forall (i : id_t) Lamp(i).on imply Lamp(i).x <= 5";

#[test]
fn each_query_gets_its_verdict_which_a_new_layout_keeps() {
    let mut editor = Editor::with(&[("lamp.xml", LAMP), ("lamp.q", QUERIES)]);
    editor.save("lamp.xml");
    for (file, check) in [("lamp.xml", OWN), ("lamp.q", GIVEN)] {
        assert_eq!(editor.check(check, "holds")["uri"], editor.uri(file));
        assert!(editor.hints(file)[0].contains("holds"), "{:?}", editor.hints(file));
        assert_eq!(editor.lenses(file)[0], "Run");
    }
    editor.replace("lamp.xml", "x=\"170\"", "x=\"210\"");
    assert!(!editor.hints("lamp.q")[0].contains("stale"));
    editor.replace("lamp.xml", "HOLD = 5", "HOLD = 6");
    assert!(editor.hints("lamp.q")[0].contains("stale"));
    editor.save("lamp.xml");
    editor.check(GIVEN, "violated");
}

#[test]
fn the_values_of_a_list_keep_their_own_answers() {
    let queries = "sup: logs[0].presses, logs[1].presses\ninf: logs[0].presses, logs[1].presses\n";
    let mut editor = Editor::with(&[("lamp.xml", LAMP), ("lamp.q", queries)]);
    editor.save("lamp.q");
    for check in ["sup: logs[0].presses", "sup: logs[1].presses", "inf: logs[0].presses", "inf: logs[1].presses"] {
        editor.check(check, "value");
    }
    let digits = editor.hints("lamp.q").into_iter().map(|hint| hint.chars().find(char::is_ascii_digit).unwrap());
    assert_eq!(digits.collect::<String>(), "3300");
}

#[test]
fn names_in_labels_and_queries_are_known() {
    let mut editor = Editor::with(&[("lamp.xml", LAMP), ("lamp.q", QUERIES)]);
    assert!(editor.hover("lamp.xml", "x &lt;= HO^LD").contains("const int HOLD = 5"));
    let definition = editor.ask_at("definition", "lamp.q", "Lamp(i).o^n");
    assert!(editor.line_at(&list(&definition)[0]).contains(">on</name>"));
    assert_eq!(strings(&editor.ask_at("completion", "lamp.q", "Lamp(i).^on"), "label"), ["x", "off", "on"]);
    assert!(strings(&editor.ask_at("completion", "lamp.xml", "x = 0, ^count"), "label").contains(&"logs".to_owned()));
    assert!(list(&editor.ask_at("completion", "lamp.xml", "<init ^ref")).is_empty());

    editor.replace("lamp.xml", "&lt;= HOLD", "&lt;= HOLT");
    let unknown = editor.diagnostic("lamp.xml", "unknown-name");
    assert_eq!(editor.covered("lamp.xml", &unknown["range"]), "HOLT");
}
