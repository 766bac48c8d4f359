//! A small editor: buffers in a fresh folder, with places named by the text around them.

use std::collections::HashMap;
use std::path::PathBuf;

use lsp_types::Url;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::wire::Wire;
use crate::{COIN, COIN_PROPERTIES, GATE, PUMP, PUMP_SCRIPT, RAMP, RAMP_CONFIGURATION};

/// Seconds that no test lasts, so that a busy machine changes no verdict.
pub(crate) const AMPLE_TIME: f64 = 1e6;

pub(crate) struct Editor {
    pub(crate) wire: Wire,
    pub(crate) offered: Value,
    folder: TempDir,
    capabilities: Value,
    buffers: HashMap<String, (i64, String)>,
}

pub(crate) fn everything() -> Value {
    json!({
        "workspace": {
            "applyEdit": true,
            "configuration": true,
            "workspaceEdit": { "documentChanges": true },
            "didChangeWatchedFiles": { "dynamicRegistration": true },
            "inlayHint": { "refreshSupport": true },
            "codeLens": { "refreshSupport": true },
        },
        "window": { "workDoneProgress": true, "showDocument": { "support": true } },
        "textDocument": {
            "completion": { "completionItem": { "snippetSupport": true } },
            "hover": { "contentFormat": ["markdown"] },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "rename": { "prepareSupport": true },
            "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix"] } } },
            "publishDiagnostics": { "relatedInformation": true, "versionSupport": true, "tagSupport": { "valueSet": [1] } },
        },
        "experimental": { "surelyChecks": true },
    })
}

impl Editor {
    pub(crate) fn new() -> Self {
        Self::start(everything(), json!({ "threads": 1 }))
    }

    pub(crate) fn start(capabilities: Value, settings: Value) -> Self {
        Self::start_in(tempfile::Builder::new().prefix("mod\u{e8}les a+b ").tempdir().unwrap(), capabilities, settings)
    }

    /// A new server for the same folder and cache, as after a reload of the window.
    pub(crate) fn reloaded(self) -> Self {
        let Self { wire, folder, capabilities, .. } = self;
        let settings = wire.settings.clone();
        drop(wire);
        Self::start_in(folder, capabilities, settings)
    }

    fn start_in(folder: TempDir, capabilities: Value, mut settings: Value) -> Self {
        settings.as_object_mut().unwrap().entry("timeout").or_insert(AMPLE_TIME.into());
        // Otherwise an answer could come between any two steps of a test.
        settings.as_object_mut().unwrap().entry("checkOnType").or_insert(false.into());
        let mut wire = Wire::start(folder.path());
        wire.settings = settings.clone();
        let root = Url::from_file_path(folder.path()).unwrap();
        let params = json!({ "rootUri": root, "capabilities": capabilities, "initializationOptions": settings });
        let offered = wire.request("initialize", params)["capabilities"].clone();
        wire.notify("initialized", json!({}));
        Self { wire, offered, folder, capabilities, buffers: HashMap::new() }
    }

    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        Self::new().opening(files)
    }

    pub(crate) fn opening(mut self, files: &[(&str, &str)]) -> Self {
        files.iter().for_each(|(name, text)| self.write(name, text));
        files.iter().for_each(|(name, text)| self.open(name, text));
        self
    }

    /// With a model of each language open, and its companion.
    pub(crate) fn with_all() -> Self {
        Self::with(&[
            ("gate.sure", GATE),
            ("coin.prism", COIN),
            ("coin.props", COIN_PROPERTIES),
            ("pump.pha", PUMP),
            ("pump.cfg", PUMP_SCRIPT),
            ("ramp.xml", RAMP),
            ("ramp.cfg", RAMP_CONFIGURATION),
        ])
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A name with a colon is a URI already.
    pub(crate) fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.to_owned() } else { Url::from_file_path(self.path(name)).unwrap().into() }
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        &self.buffers[name].1
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn open(&mut self, name: &str, text: &str) {
        self.open_as(name, "", text);
    }

    pub(crate) fn open_as(&mut self, name: &str, language: &str, text: &str) {
        self.buffers.insert(name.to_owned(), (1, text.to_owned()));
        let document = json!({ "uri": self.uri(name), "languageId": language, "version": 1, "text": text });
        self.wire.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub(crate) fn close(&mut self, name: &str) {
        self.wire.notify("textDocument/didClose", self.about(name));
        self.buffers.remove(name);
    }

    pub(crate) fn save(&mut self, name: &str) {
        if !name.contains(':') {
            self.write(name, self.text(name));
        }
        self.wire.notify("textDocument/didSave", self.about(name));
    }

    /// Replaces the first `old`, as one incremental change.
    #[track_caller]
    pub(crate) fn replace(&mut self, name: &str, old: &str, new: &str) {
        let start = self.text(name).find(old).unwrap_or_else(|| panic!("no `{old}` in {name}"));
        let range =
            json!({ "start": position(self.text(name), start), "end": position(self.text(name), start + old.len()) });
        self.apply(name, &[json!({ "range": range, "newText": new })]);
    }

    pub(crate) fn apply(&mut self, name: &str, edits: &[Value]) {
        let uri = self.uri(name);
        let (version, text) = self.buffers.get_mut(name).unwrap();
        let mut edits = edits.to_vec();
        edits.sort_by_key(|edit| std::cmp::Reverse(bytes(text, &edit["range"]).start));
        let changes = edits.iter().map(|edit| {
            text.replace_range(bytes(text, &edit["range"]), edit["newText"].as_str().unwrap());
            json!({ "range": edit["range"], "text": edit["newText"] })
        });
        let changes: Vec<Value> = changes.collect();
        *version += 1;
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": changes });
        self.wire.notify("textDocument/didChange", params);
    }

    pub(crate) fn apply_workspace_edit(&mut self, edit: &Value) {
        for change in list(&edit["documentChanges"]) {
            let name = self.name_of(&change["textDocument"]["uri"]);
            assert_eq!(change["textDocument"]["version"], self.buffers[&name].0);
            self.apply(&name, list(&change["edits"]));
        }
    }

    fn name_of(&self, uri: &Value) -> String {
        self.buffers.keys().find(|name| *uri == self.uri(name)).unwrap_or_else(|| panic!("{uri} is not open")).clone()
    }

    pub(crate) fn about(&self, name: &str) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) } })
    }

    /// `place` is some of the text, with `^` where the cursor is.
    #[track_caller]
    pub(crate) fn at(&self, name: &str, place: &str) -> Value {
        let (before, after) = place.split_once('^').unwrap_or(("", place));
        let start =
            self.text(name).find(&format!("{before}{after}")).unwrap_or_else(|| panic!("no `{place}` in {name}"));
        let cursor = position(self.text(name), start + before.len());
        let range = json!({ "start": cursor, "end": cursor });
        json!({ "textDocument": { "uri": self.uri(name) }, "position": cursor, "positions": [cursor], "range": range })
    }

    #[track_caller]
    pub(crate) fn ask_at(&mut self, feature: &str, name: &str, place: &str) -> Value {
        let mut params = self.at(name, place);
        params["context"] =
            json!({ "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false });
        self.wire.request(&format!("textDocument/{feature}"), params)
    }

    pub(crate) fn ask_about(&mut self, feature: &str, name: &str) -> Value {
        let mut params = self.about(name);
        params["range"] = json!({ "start": position("", 0), "end": position(self.text(name), self.text(name).len()) });
        params["options"] = json!({ "tabSize": 2, "insertSpaces": true });
        self.wire.request(&format!("textDocument/{feature}"), params)
    }

    #[track_caller]
    pub(crate) fn hover(&mut self, name: &str, place: &str) -> String {
        self.ask_at("hover", name, place)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    pub(crate) fn hints(&mut self, name: &str) -> Vec<String> {
        strings(&self.ask_about("inlayHint", name), "label")
    }

    /// The one code action at a place whose title has these words.
    #[track_caller]
    pub(crate) fn action(&mut self, name: &str, place: &str, words: &str) -> Value {
        let actions = self.ask_at("codeAction", name, place);
        let found = list(&actions).iter().find(|action| has(&action["title"], words));
        found.unwrap_or_else(|| panic!("no action `{words}` among {:?}", strings(&actions, "title"))).clone()
    }

    #[track_caller]
    pub(crate) fn act(&mut self, name: &str, place: &str, words: &str) {
        let action = self.action(name, place, words);
        self.apply_workspace_edit(&action["edit"]);
        if action["command"].is_object() {
            self.wire.request("workspace/executeCommand", action["command"].clone());
        }
    }

    pub(crate) fn execute(&mut self, command: &str, argument: Value) {
        self.wire.request("workspace/executeCommand", json!({ "command": command, "arguments": [argument] }));
    }

    pub(crate) fn lenses(&mut self, name: &str) -> Vec<String> {
        let commands: Value = list(&self.ask_about("codeLens", name)).iter().map(|it| it["command"].clone()).collect();
        strings(&commands, "title")
    }

    /// Waits until the server's last word on a model satisfies `wanted`.
    #[track_caller]
    pub(crate) fn model_when(&mut self, name: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let uri = self.uri(name);
        self.wire.until(name, |wire| {
            wire.sent("surely/checks").rfind(|model| model["uri"] == uri).filter(|model| wanted(model)).cloned()
        })
    }

    pub(crate) fn covered(&self, name: &str, range: &Value) -> &str {
        &self.text(name)[bytes(self.text(name), range)]
    }

    /// As in `gate.sure: const N = 3;`, with the whole line.
    pub(crate) fn line_at(&self, location: &Value) -> String {
        let name = self.name_of(&location["uri"]);
        let line = location["range"]["start"]["line"].as_u64().unwrap();
        format!("{name}: {}", self.text(&name).lines().nth(line as usize).unwrap().trim())
    }

    /// Waits for diagnostics of the buffer's present version that satisfy `wanted`.
    #[track_caller]
    pub(crate) fn diagnostics_when(&mut self, name: &str, wanted: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let (uri, version) = (self.uri(name), self.buffers.get(name).map(|(version, _)| *version));
        self.wire.until("diagnostics", |wire| {
            let latest = wire.sent("textDocument/publishDiagnostics").rfind(|params| params["uri"] == uri)?;
            let current = latest["version"].is_null() || latest["version"].as_i64() == version;
            Some(list(&latest["diagnostics"]).to_vec()).filter(|all| current && wanted(all))
        })
    }

    #[track_caller]
    pub(crate) fn diagnostic(&mut self, name: &str, code: &str) -> Value {
        let all = self.diagnostics_when(name, |all| all.iter().any(|it| it["code"] == code));
        all.into_iter().find(|it| it["code"] == code).unwrap()
    }

    #[track_caller]
    pub(crate) fn errors(&mut self, name: &str) -> Vec<Value> {
        self.diagnostics_when(name, |_| true).into_iter().filter(|it| it["severity"] == 1).collect()
    }

    /// Waits until all that the server has to say about the buffer's present text has come.
    pub(crate) fn settle(&mut self, name: &str) {
        // States follow diagnostics, so those of this version have come once the next version's diagnostics have.
        self.diagnostics_when(name, |_| true);
        self.apply(name, &[]);
        self.diagnostics_when(name, |_| true);
    }

    /// Waits until the check whose id starts so satisfies `wanted`.
    #[track_caller]
    pub(crate) fn check_when(&mut self, id: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.wire.until(&format!("the check `{id}`"), |wire| {
            let mut all = wire.sent("surely/checks").rev().flat_map(|params| list(&params["checks"]));
            all.find(|check| check["id"].as_str().unwrap().starts_with(id)).filter(|check| wanted(check)).cloned()
        })
    }

    /// Waits for a state that is not stale.
    #[track_caller]
    pub(crate) fn check(&mut self, id: &str, state: &str) -> Value {
        self.check_when(id, |check| check["state"] == state && check["stale"] == false)
    }
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn strings(items: &Value, field: &str) -> Vec<String> {
    list(items).iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

pub(crate) fn has(text: &Value, words: &str) -> bool {
    text.as_str().is_some_and(|text| text.contains(words))
}

pub(crate) fn position(text: &str, offset: usize) -> Value {
    let line_start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    json!({ "line": text[..offset].matches('\n').count(), "character": text[line_start..offset].encode_utf16().count() })
}

pub(crate) fn bytes(text: &str, range: &Value) -> std::ops::Range<usize> {
    let offset = |place: &Value| {
        let number = |field: &str| place[field].as_u64().unwrap() as usize;
        let line_start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
        let units: Vec<u16> = text[line_start..].encode_utf16().take(number("character")).collect();
        line_start + String::from_utf16(&units).unwrap().len()
    };
    offset(&range["start"])..offset(&range["end"])
}
