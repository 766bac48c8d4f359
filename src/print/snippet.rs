//! Diagnostics on standard error, with the source that they point at.

use std::collections::HashMap;
use std::io::Write;

use ariadne::{Color, Config, IndexType, Label, Report, ReportKind};
use surely_model::{Diagnostic, Span};

use super::{printable, remark};
use crate::texts::{Place, Texts};

const MOST_SHOWN: usize = 50;
/// A generated file may repeat one oddity in every mode.
const MOST_WARNINGS_OF_A_KIND: usize = 3;
/// A generated file may have a line of megabytes, and a span of as many.
const LONGEST_EXCERPT: usize = 2_000;

pub(crate) fn diagnostics(texts: &Texts, diagnostics: &[Diagnostic]) {
    if diagnostics.is_empty() {
        return;
    }
    let mut counts = HashMap::new();
    let mut shown: Vec<&Diagnostic> = diagnostics.iter().collect();
    shown.retain(|diagnostic| {
        let count = counts.entry(diagnostic.code.to_string()).or_insert(0);
        *count += 1;
        diagnostic.is_error() || *count <= MOST_WARNINGS_OF_A_KIND
    });
    if shown.len() > MOST_SHOWN {
        shown.sort_by_key(|diagnostic| diagnostic.severity);
        shown.truncate(MOST_SHOWN);
    }
    let name = |span: Span| printable(&texts.source(span.file).name).into_owned();
    let all = texts.sources.iter().map(|source| (printable(&source.name).into_owned(), printable(&source.text)));
    let mut cache = ariadne::sources(all);
    for diagnostic in &shown {
        let Diagnostic { message, span, labels, help, .. } = diagnostic;
        let (heading, color) = (heading(diagnostic), if diagnostic.is_error() { Color::Red } else { Color::Yellow });
        let mut report = Report::build(ReportKind::Custom(&heading, color), (name(*span), span.range()))
            .with_config(Config::default().with_index_type(IndexType::Byte))
            .with_message(printable(message));
        let others = labels.iter().map(|label| (label.span, label.message.as_str(), Color::Blue));
        let mut marks: Vec<_> = [(*span, "here", color)].into_iter().chain(others).collect();
        marks.sort_by_key(|(span, ..)| *span);
        let mut notes = Vec::new();
        for (span, text, color) in marks {
            if let Some(shown) = excerpt(texts, span) {
                report
                    .add_label(Label::new((name(span), shown.range())).with_message(printable(text)).with_color(color));
            } else {
                let place = texts.start(span);
                notes.push(format!("  {}:{}:{}: {text}", place.file, place.line, place.column));
            }
        }
        let has_snippet = notes.len() <= labels.len();
        match help {
            Some(help) if has_snippet => report.set_help(printable(help)),
            _ => notes.extend(help.iter().map(|help| format!("  help: {help}"))),
        }
        let mut rendered = Vec::new();
        let _ = report.finish().write(&mut cache, &mut rendered);
        let _ = anstream::stderr().write_all(&rendered);
        notes.iter().for_each(|note| remark(note));
    }
    if shown.len() < diagnostics.len() {
        remark(&format!("and {} more, which --format json lists", diagnostics.len() - shown.len()));
    }
}

/// For diagnostics that come a few at a time, as those of properties do. Each drawing indexes the whole text anew.
#[derive(Default)]
pub(super) struct Rationed {
    drawings_by_file: HashMap<String, usize>,
}

impl Rationed {
    pub(super) fn diagnostics(&mut self, texts: &Texts, batch: &[Diagnostic]) {
        let Some(first) = batch.first() else { return };
        let drawings = self.drawings_by_file.entry(texts.source(first.span.file).name.clone()).or_default();
        *drawings += 1;
        if *drawings <= MOST_SHOWN {
            return diagnostics(texts, batch);
        }
        for diagnostic in batch {
            let Place { file, line, column } = texts.start(diagnostic.span);
            remark(&format!("{file}:{line}:{column}: {}: {}", heading(diagnostic), diagnostic.message));
        }
    }
}

fn heading(diagnostic: &Diagnostic) -> String {
    format!("{}[{}]", if diagnostic.is_error() { "error" } else { "warning" }, diagnostic.code)
}

/// The part of a span on its first line, unless that line is too long to show.
fn excerpt(texts: &Texts, span: Span) -> Option<Span> {
    let (before, after) = texts.source(span.file).text.split_at_checked(span.start as usize)?;
    let (before, after) = (before.rsplit('\n').next()?, after.split('\n').next()?);
    (before.len() + after.len() <= LONGEST_EXCERPT)
        .then(|| Span { end: span.end.min(span.start + after.len() as u32), ..span })
}
