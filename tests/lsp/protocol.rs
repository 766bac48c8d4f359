//! The protocol, to the letter.

use serde_json::{Value, json};

use crate::editor::{Editor, has, list, strings};
use crate::wire::{Wire, eventually};
use crate::{COIN, COIN_PROPERTIES, GATE, PUMP, PUMP_SCRIPT, RAMP, RAMP_CONFIGURATION, SLOW, slow_for, slow_gate};

#[test]
fn two_thousand_edits_apply_in_order() {
    let mut editor = Editor::with(&[("sum.sure", "model dtmc;\nconst SUM = 0;\n")]);
    for step in 1..=2_000 {
        editor.replace("sum.sure", &format!("= {};", step - 1), &format!("= {step};"));
    }
    assert!(editor.hover("sum.sure", "S^UM").contains("2000"));
    assert!(editor.errors("sum.sure").is_empty());
}

#[test]
fn positions_count_utf16_units_with_emoji_crlf_and_a_byte_order_mark() {
    let text = "\u{feff}model dtmc; const a = b;\r\n/* \u{1F3B2}\u{1F3B2} */ const gr\u{f6}\u{df}e = gr\u{f6}se;\r\n";
    let mut editor = Editor::with(&[("dice.sure", text)]);
    let errors = editor.errors("dice.sure");
    let starts: Vec<&Value> = errors.iter().map(|error| &error["range"]["start"]).collect();
    assert_eq!(starts, [&json!({ "line": 0, "character": 23 }), &json!({ "line": 1, "character": 25 })]);
    editor.replace("dice.sure", "gr\u{f6}se", "7");
    editor.replace("dice.sure", "= b", "= gr\u{f6}\u{df}e");
    assert!(editor.errors("dice.sure").is_empty());
    assert!(editor.hover("dice.sure", "const ^a").contains('7'));
}

#[test]
fn every_language_places_a_mistake_behind_an_emoji_in_crlf_text() {
    let crlf = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (coin, pump, ramp) = (crlf(COIN), crlf(PUMP), crlf(RAMP));
    let mut editor = Editor::with(&[
        ("coin.prism", &coin),
        ("pump.pha", &pump),
        ("ramp.xml", &ramp),
        ("ramp.cfg", RAMP_CONFIGURATION),
    ]);
    for (file, right, wrong) in [
        ("coin.prism", "\"heads\" = side", "\"heads\" = // \u{1F3B2}\r\n why"),
        ("pump.pha", "t <= delay", "t <= /* \u{1F3B2} */ why"),
        ("ramp.xml", "<invariant>x", "<!-- \u{1F3B2} --><invariant>why"),
    ] {
        editor.replace(file, right, wrong);
        let errors = editor.errors(file);
        assert_eq!(errors.iter().map(|it| editor.covered(file, &it["range"])).collect::<Vec<_>>(), ["why"]);
        editor.replace(file, wrong, right);
        assert!(editor.errors(file).is_empty(), "{file}");
    }
}

#[test]
fn a_file_is_known_however_its_uri_is_spelled() {
    let mut editor = Editor::new();
    editor.write("coin.prism", "not yet saved");
    editor.write("coin.props", COIN_PROPERTIES);
    let model = editor.uri("coin.prism").replace('+', "%2B").replace("%C3%A8", "%c3%a8");
    assert_ne!(model, editor.uri("coin.prism"));
    editor.open(&model, COIN);
    editor.open("coin.props", COIN_PROPERTIES);
    assert_eq!(editor.ask_at("definition", "coin.props", "F ^side")[0]["uri"], model);
    assert!(editor.errors(&model).is_empty());
}

#[test]
fn an_untitled_buffer_is_read_and_checked_in_its_language() {
    let mut editor = Editor::new();
    for (language, text, check, state) in [
        ("sure", GATE.to_owned(), "safe", "holds"),
        ("prism", format!("{COIN}{COIN_PROPERTIES}"), "likely", "holds"),
        ("phaver", format!("{PUMP}{PUMP_SCRIPT}"), "reached", "value"),
    ] {
        let uri = format!("untitled:Untitled-{language}");
        editor.open_as(&uri, language, &text);
        editor
            .wire
            .request("workspace/executeCommand", json!({ "command": "surely.run", "arguments": [{ "uri": uri }] }));
        assert_eq!(editor.check(check, state)["uri"], uri);
    }
}

#[test]
fn a_client_that_declares_nothing_gets_only_the_basics() {
    let mut editor = Editor::start(json!({}), json!({ "threads": 1 }));
    editor.open("slow.sure", &slow_for(0.5));
    editor.save("slow.sure");
    editor.open("gate.sure", &slow_gate());
    editor.save("gate.sure");
    assert!(has(&editor.diagnostic("slow.sure", "unknown")["message"], "time limit"));
    assert_eq!(editor.diagnostic("gate.sure", "value")["severity"], 3);
    assert_eq!(editor.diagnostic("slow.sure", "holds")["severity"], 3);
    assert!(has(&editor.diagnostic("gate.sure", "violated")["message"], "crossing"));

    assert_eq!(editor.offered["renameProvider"], true);
    assert_eq!(editor.ask_at("hover", "gate.sure", "LOW^ERING")["contents"]["kind"], "plaintext");
    assert!(editor.ask_about("documentSymbol", "gate.sure")[0]["location"].is_object());
    assert!(editor.ask_at("codeAction", "gate.sure", "check ^safe")[0]["command"].is_string());
    let mut rename = editor.at("gate.sure", "LOW^ERING");
    rename["newName"] = json!("CLOSING");
    assert!(editor.wire.request("textDocument/rename", rename)["changes"].is_object());
    assert!(strings(&editor.ask_at("completion", "gate.sure", "^action"), "label").contains(&"check".to_owned()));

    let unasked = editor.wire.received.iter().filter_map(|message| message["method"].as_str());
    assert!(unasked.into_iter().all(|method| method == "textDocument/publishDiagnostics"));
    // The first message has the version of the server.
    let all = Value::from(&editor.wire.received[1..]).to_string();
    for undeclared in ["relatedInformation", "\"tags\"", "\"version\"", "${1", "insertTextFormat", "markdown"] {
        assert!(!all.contains(undeclared), "{undeclared}");
    }
}

#[test]
fn a_request_can_be_cancelled() {
    let mut editor = Editor::with(&[("slow.sure", SLOW)]);
    let id = editor.wire.ask("surely/report", json!({ "uri": editor.uri("slow.sure") }));
    editor.check("endless", "running");
    editor.wire.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(editor.wire.response(id)["error"]["code"], -32800);
    assert!(editor.hover("slow.sure", "automaton ^Coin").contains("Coin"));
}

#[test]
fn a_bad_message_gets_its_error_and_the_session_goes_on() {
    let mut editor = Editor::with(&[("gate.sure", GATE)]);
    editor.wire.send_raw("{ not json");
    assert_eq!(editor.wire.response(Value::Null)["error"]["code"], -32700);
    editor.wire.send_raw(r#"{ "id": "odd", "method": 5 }"#);
    assert_eq!(editor.wire.response("odd")["error"]["code"], -32600);
    for (method, params, code) in [
        ("surely/nothing", json!({}), -32601),
        ("textDocument/hover", json!({}), -32602),
        ("workspace/executeCommand", json!({ "command": "surely.run", "arguments": [5] }), -32602),
    ] {
        let id = editor.wire.ask(method, params);
        assert_eq!(editor.wire.response(id)["error"]["code"], code, "{method}");
    }
    assert_eq!(editor.wire.request("textDocument/foldingRange", editor.about("closed.sure")), Value::Null);

    let document =
        json!({ "uri": "untitled:half", "languageId": "sure", "version": 1, "text": "model dtmc; /*HALF*/ ?" });
    let open = json!({ "jsonrpc": "2.0", "method": "textDocument/didOpen", "params": { "textDocument": document } });
    editor.wire.send_raw(&open.to_string().replace("HALF", r"\ud83d"));
    let published = editor.wire.until("diagnostics", |wire| {
        wire.sent("textDocument/publishDiagnostics").find(|params| params["uri"] == "untitled:half").cloned()
    });
    assert_eq!(list(&published["diagnostics"])[0]["range"]["start"]["character"], 18);
}

#[test]
fn a_setting_that_makes_no_sense_is_named() {
    let mut editor = Editor::start(json!({}), json!({ "timeout": -1 }));
    assert!(has(&editor.wire.next_sent("window/showMessage")["message"], "`timeout`"));
}

fn status(wire: &mut Wire) -> Option<i32> {
    eventually("the server to end", || wire.process.try_wait().unwrap()).code()
}

#[test]
fn the_exit_status_tells_whether_a_shutdown_came_first() {
    let mut orderly = Editor::with(&[("gate.sure", GATE)]);
    assert_eq!(orderly.wire.request("shutdown", Value::Null), Value::Null);
    let late = orderly.wire.ask("textDocument/foldingRange", orderly.about("gate.sure"));
    assert_eq!(orderly.wire.response(late)["error"]["code"], -32600);
    orderly.wire.notify("exit", Value::Null);
    assert_eq!(status(&mut orderly.wire), Some(0));

    let mut abrupt = Editor::new();
    abrupt.wire.notify("exit", Value::Null);
    assert_eq!(status(&mut abrupt.wire), Some(1));

    let mut deserted = Editor::new();
    drop(deserted.wire.process.stdin.take());
    assert_eq!(status(&mut deserted.wire), Some(1));
}
