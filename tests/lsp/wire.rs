//! A server process and the messages that go to and from it.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Wire {
    pub(crate) process: Child,
    incoming: Receiver<Value>,
    /// All that the server has sent so far.
    pub(crate) received: Vec<Value>,
    /// The answer to `workspace/configuration`.
    pub(crate) settings: Value,
    /// The methods that get an error for an answer.
    pub(crate) refused: Vec<&'static str>,
    last_id: u64,
}

impl Wire {
    pub(crate) fn start(temporary: &std::path::Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_surely"));
        command.args(["lsp", "--stdio"]).env("TMPDIR", temporary).env("SURELY_CACHE", temporary.join(".cache"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let (sender, incoming) = channel();
        std::thread::spawn(move || std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it)));
        Self {
            process,
            incoming,
            received: Vec::new(),
            settings: json!({ "threads": 1 }),
            refused: Vec::new(),
            last_id: 0,
        }
    }

    pub(crate) fn send_raw(&mut self, body: &str) {
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.process.stdin.as_mut().unwrap().write_all(frame.as_bytes()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send_raw(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Sends a request and gives its id.
    pub(crate) fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_raw(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }).to_string());
        self.last_id
    }

    pub(crate) fn response(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        let answers = |message: &&Value| message.get("id") == Some(&id) && message.get("method").is_none();
        self.until("a response", |wire| wire.received.iter().rfind(answers).cloned())
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        let response = self.response(id);
        assert!(response.get("error").is_none(), "{method} failed: {response}");
        response["result"].clone()
    }

    /// The parameters of the server's messages with this method, oldest first.
    pub(crate) fn sent<'a>(&'a self, method: &'a str) -> impl DoubleEndedIterator<Item = &'a Value> {
        self.received.iter().filter(move |message| message["method"] == method).map(|message| &message["params"])
    }

    pub(crate) fn next_sent(&mut self, method: &str) -> Value {
        self.until(method, |wire| wire.sent(method).next().cloned())
    }

    /// Takes in messages until `found` gives something.
    #[track_caller]
    pub(crate) fn until<T>(&mut self, what: &str, mut found: impl FnMut(&Self) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(value) = found(self) {
                return value;
            }
            let Ok(message) = self.incoming.recv_timeout(deadline.saturating_duration_since(Instant::now())) else {
                let last: Vec<String> = self.received.iter().rev().take(4).map(Value::to_string).collect();
                panic!("waited in vain for {what}; the last messages, newest first:\n{}", last.join("\n"));
            };
            if let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) {
                let result = match method {
                    "workspace/configuration" => json!([self.settings]),
                    "workspace/applyEdit" => json!({ "applied": true }),
                    "window/showDocument" => json!({ "success": true }),
                    "window/showMessageRequest" => message["params"]["actions"][0].clone(),
                    _ => Value::Null,
                };
                let answer = if self.refused.contains(&method) {
                    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "not found" } })
                } else {
                    json!({ "jsonrpc": "2.0", "id": id, "result": result })
                };
                self.send_raw(&answer.to_string());
            }
            self.received.push(message);
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn read(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|count| *count > 0)?;
    }
    let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}

/// Polls for something that no message announces.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
