//! Completion in `surely.toml`, from its schema and from the constants of its models.

use serde_json::Value;
use surely_ide::Document;
use surely_project::{CONFIG_SCHEMA, constants_of_entry};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{
    CompletionItem, CompletionItemKind, CompletionResponse, Position, TextDocumentPositionParams, TextEdit,
};

use crate::server::{Server, blocking};
use crate::workspace::Key;

const ENTRY: &str = "[[model]]";

/// What is offered, what it writes, and what it is for.
type Offer = (String, String, Option<String>);

impl Server {
    pub(crate) async fn complete_config(
        &self,
        place: TextDocumentPositionParams,
    ) -> Result<Option<CompletionResponse>> {
        let key = Key::new(&place.text_document.uri);
        let document = self.workspace().configs.get(&key).map(|config| config.document.clone());
        blocking(move || Some(completions(&*document?, place.position)?.into())).await
    }
}

/// The line of the cursor is half typed, so its place is judged by its own text and by the heading above it.
fn completions(document: &Document, position: Position) -> Option<Vec<CompletionItem>> {
    let (line, cursor) = (document.line(position.line)?, document.offset(position));
    let (above, typed) = (document.slice(0..line.start), document.slice(line.start..cursor));
    let schema: Value = serde_json::from_str(CONFIG_SCHEMA).ok()?;
    let heading = above.lines().map(str::trim).rfind(|line| line.starts_with('[')).unwrap_or_default();
    let names = heading.trim_start_matches('[').split(']').next()?.split('.');
    let mut path: Vec<&str> = names.map(str::trim).filter(|name| !name.is_empty()).collect();
    let (outer, inner) = typed.rsplit_once('{').unwrap_or(("", typed));
    path.extend(outer.split_once('=').map(|(name, _)| name.trim()));
    let item = inner.rsplit(',').next()?.trim_start();
    if typed.contains(['#', '}']) {
        return None;
    }

    let (replaced, offers): (&str, Vec<Offer>) = match item.split_once('=') {
        Some((name, value)) => (value.trim_start(), values(part(&schema, &[&path[..], &[name.trim()]].concat())?)),
        None if item.starts_with('[') && outer.is_empty() => (item, headings(&schema)),
        None if matches!(path[..], ["model", "constants" | "sweep"]) => {
            let entry = above.lines().filter(|line| line.trim_start().starts_with(ENTRY)).count().checked_sub(1)?;
            let rest = [above, document.slice(line.end..document.text().len())].concat();
            let names = constants_of_entry(&rest, &Key::new(&document.uri).path()?, entry);
            (item, names.into_iter().map(|name| (name.clone(), format!("{name} = "), None)).collect())
        }
        None if outer.is_empty() && !typed.contains('=') => (item, [keys(&schema, &path)?, headings(&schema)].concat()),
        None if outer.is_empty() => return None,
        None => (item, keys(&schema, &path)?),
    };
    // An editor closes the brackets and quotes that the user opens.
    let after = document.slice(cursor..line.end);
    let closed = after.len() - after.trim_start_matches([']', '"']).len();
    let range = document.range(cursor - replaced.len()..cursor + closed);
    let item = |(label, text, detail): Offer| CompletionItem {
        label,
        detail,
        kind: Some(CompletionItemKind::PROPERTY),
        text_edit: Some(TextEdit::new(range, text).into()),
        ..CompletionItem::default()
    };
    Some(offers.into_iter().map(item).collect())
}

/// The schema of the table or the value at this path.
fn part<'a>(schema: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(schema, |table, name| {
        let part = table["properties"].get(name)?;
        match part["$ref"].as_str() {
            Some(reference) => schema.pointer(reference.trim_start_matches('#')),
            None => Some(part.get("items").unwrap_or(part)),
        }
    })
}

fn description(part: &Value) -> Option<String> {
    part["description"].as_str().map(str::to_owned)
}

fn headings(schema: &Value) -> Vec<Offer> {
    let offer =
        |(name, text): (&str, &str)| (text.to_owned(), text.to_owned(), description(&schema["properties"][name]));
    [("options", "[options]"), ("model", ENTRY)].map(offer).into()
}

fn keys(schema: &Value, path: &[&str]) -> Option<Vec<Offer>> {
    let all = part(schema, path)?["properties"].as_object()?.iter();
    let plain = all.filter(|(name, _)| !path.is_empty() || !matches!(name.as_str(), "options" | "model"));
    Some(plain.map(|(name, part)| (name.clone(), format!("{name} = "), description(part))).collect())
}

fn values(part: &Value) -> Vec<Offer> {
    let truths = (part["type"] == "boolean").then(|| vec![true.into(), false.into()]);
    let all = part["enum"].as_array().cloned().or(truths).unwrap_or_default();
    all.iter().map(|value| (value.to_string(), value.to_string(), None)).collect()
}
