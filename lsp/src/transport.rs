//! Standard input and output, and the life of the process.

use std::io::{self, BufRead, Read};
use std::process::ExitCode;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use surely_model::STACK_BYTES;
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;
use tower_lsp::LspService;
use tower_lsp::jsonrpc::{self, Request, Response};
use tower_lsp::lsp_types::notification::{Notification, WorkDoneProgressCancel};

use crate::server::Server;

/// Stand in for a message that cannot be read, so that it gets its error and the session goes on.
const NOT_JSON: &str = "surely/notJson";
const NOT_A_MESSAGE: &str = "surely/notAMessage";

const PIPE_BYTES: usize = 1 << 16;
const HANDLERS_AT_ONCE: usize = 16;
/// How long answers that are under way may take once the input has ended.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

/// Speaks the Language Server Protocol on standard input and output.
pub fn serve() -> ExitCode {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let session = runtime.worker_threads(2).thread_stack_size(STACK_BYTES).enable_all().build().and_then(|runtime| {
        let orderly = runtime.block_on(runtime.spawn(session()));
        runtime.shutdown_background();
        orderly?
    });
    match session {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: the language server stopped: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Whether the client asked for a shutdown before it left.
async fn session() -> io::Result<bool> {
    let (service, socket) = LspService::build(Server::new)
        .custom_method(WorkDoneProgressCancel::METHOD, Server::cancel_progress)
        .custom_method("surely/focus", Server::focus)
        .custom_method("surely/page", Server::empty_page)
        .custom_method("surely/view", Server::draw_view)
        .custom_method("surely/closeView", Server::close_view)
        .custom_method("surely/report", Server::report)
        .custom_method("surely/vetExport", Server::vet_export)
        .custom_method(NOT_JSON, |_: &Server| async { Err::<(), _>(jsonrpc::Error::parse_error()) })
        .custom_method(NOT_A_MESSAGE, |_: &Server| async { Err::<(), _>(jsonrpc::Error::invalid_request()) })
        .finish();
    let (pipe, input) = tokio::io::duplex(PIPE_BYTES);
    let relay = tokio::task::spawn_blocking(|| relay(io::stdin().lock(), pipe));
    let server = tower_lsp::Server::new(input, tokio::io::stdout(), socket).concurrency_level(HANDLERS_AT_ONCE);
    let serving = tokio::spawn(server.serve(service));
    let orderly = relay.await?;
    let _ = tokio::time::timeout(LAST_ANSWERS, serving).await;
    orderly
}

/// Passes messages on until `exit` or the end of the input. The library would end the session at the first message
/// that it cannot read, and would not end it at `exit`.
fn relay(mut input: impl BufRead, mut pipe: DuplexStream) -> io::Result<bool> {
    let mut shut_down = false;
    while let Some(body) = read_frame(&mut input)? {
        let mut body = without_lone_surrogates(String::from_utf8_lossy(&body).into_owned());
        let stand_in = |id: Value, method: &str| json!({ "jsonrpc": "2.0", "id": id, "method": method }).to_string();
        match serde_json::from_str::<Request>(&body) {
            Ok(request) if request.method() == "exit" => break,
            Ok(request) if request.method() == "shutdown" => {
                shut_down = true;
                body = stand_in(json!(request.id()), "shutdown");
            }
            Ok(_) => {}
            Err(_) if serde_json::from_str::<Response>(&body).is_ok() => {}
            Err(_) if serde_json::from_str::<IgnoredAny>(&body).is_err() => body = stand_in(Value::Null, NOT_JSON),
            Err(_) => {
                let id = serde_json::from_str::<Identified>(&body).map_or(Value::Null, |message| json!(message.id));
                body = stand_in(id, NOT_A_MESSAGE);
            }
        }
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        Handle::current().block_on(pipe.write_all(frame.as_bytes()))?;
    }
    Ok(shut_down)
}

#[derive(Deserialize)]
struct Identified {
    id: jsonrpc::Id,
}

fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    for line in input.by_ref().lines() {
        match line?.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => length = value.trim().parse().ok(),
            Some(_) => {}
            None => {
                let length: u64 = length.ok_or_else(|| io::Error::other("a message has no Content-Length"))?;
                let mut body = Vec::new();
                input.take(length).read_to_end(&mut body)?;
                return Ok(Some(body).filter(|body| body.len() as u64 == length));
            }
        }
    }
    Ok(None)
}

/// An editor's buffer may hold half of a surrogate pair, which a Rust string cannot. U+FFFD is as wide in UTF-16.
fn without_lone_surrogates(mut json: String) -> String {
    let unit = |json: &str, at: usize| {
        json.get(at..at + 6)?.strip_prefix("\\u").and_then(|digits| u16::from_str_radix(digits, 16).ok())
    };
    let mut next = 0;
    while let Some(at) = json.get(next..).and_then(|rest| rest.find('\\')).map(|distance| next + distance) {
        next = at + 2;
        match (unit(&json, at), unit(&json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => next = at + 12,
            (Some(0xD800..=0xDFFF), _) => json.replace_range(at..at + 6, "\\uFFFD"),
            _ => {}
        }
    }
    json
}
