//! UPPAAL's networks of timed automata: a model in XML, with its own queries or those of a `.q` file.
//!
//! `document` takes the texts out of the XML, and `parse` makes a tree of them with its names resolved. `lower` goes
//! through a template once for each process, and makes typed `code` in which all that is constant is folded. That
//! becomes an expression or assignments of the model where they mean the same, and a program elsewhere.

mod code;
pub(crate) mod descriptor;
mod document;
mod lexer;
mod lower;
mod parse;
mod sketch;
mod syntax;
mod tokens;
mod types;
mod vocabulary;

use surely_model::{Diagnostic, FileId, Model, Script, Span};

use self::lower::Lowering;
use self::parse::Names;
use crate::xml::{Text, is_xml};
use crate::{Reading, Request};

fn read(request: Request<'_>) -> Reading {
    let refused = |diagnostics| Reading { diagnostics, ..Reading::default() };
    let files = (0..).map(FileId).zip(request.sources);
    let (models, companions): (Vec<_>, Vec<_>) = files.partition(|(_, source)| is_xml(&source.text));
    let [(file, source)] = models[..] else {
        let (span, message) = match models.get(1) {
            Some((second, _)) => (Span::new(*second, 0..0), "this is a second model, where queries should be"),
            None => (Span::default(), "there is no UPPAAL model here"),
        };
        let help = "name one model's XML file together with its `.q` file";
        return refused(vec![Diagnostic::error("no-model", span, message).with_help(help)]);
    };
    let document = match document::read(&source.text, file) {
        Ok(document) => document,
        Err(mistakes) => return refused(mistakes),
    };

    let mut names = Names::new(request.full_index);
    let syntax = parse::model(&document, &mut names);
    let mut queries = Vec::new();
    if companions.is_empty() {
        queries.extend(document.formulas.iter().filter_map(|formula| parse::formula(formula, &mut names)));
    }
    for (file, source) in companions {
        let text = Text::verbatim(&source.text, Span::new(file, 0..source.text.len()));
        queries.extend(parse::query_file(&text, &mut names));
    }

    let mut model = None;
    if !names.has_errors() {
        let mut lowering = Lowering::new(&syntax, &mut names, &source.name, request.constants);
        lowering.system();
        let checks = if lowering.has_errors() { Vec::new() } else { lowering.checks(&queries) };
        let networks = vec![lowering.finish()];
        model = (!names.has_errors()).then(|| Model { networks, checks, script: Script::default() });
    }
    let (index, diagnostics) = names.finish();
    Reading { model, diagnostics, index, ..Reading::default() }
}
