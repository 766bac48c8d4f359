//! A model and its companions as they were read, and the questions that all features ask of them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use lsp_types::{Location, Position, Range};
use surely_lang::{Editing, Language, Links, Reading, Request, Source, Supply, Symbol, SymbolId};
use surely_model::{Diagnostic, FileId, Model, Property, Span};

use crate::Document;

#[derive(Debug)]
pub struct Analysis {
    /// The model first, and last those that the reader asked for. A `FileId` is a position here.
    pub files: Vec<Arc<Document>>,
    pub constants: Vec<(String, String)>,
    pub reading: Reading,
    occurrences: OnceLock<Vec<Occurrence>>,
}

/// A name in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub span: Span,
    pub symbol: SymbolId,
    pub(crate) declares: bool,
    pub(crate) writes: bool,
}

impl Analysis {
    /// Takes at least one file, and reads no other. Needs a stack of `surely_model::STACK_BYTES`.
    pub fn new(files: Vec<Arc<Document>>, constants: Vec<(String, String)>) -> Self {
        Self::linked(files, constants, &Links::default())
    }

    /// `files` end with those that the reading with these links loaded.
    pub(crate) fn linked(files: Vec<Arc<Document>>, constants: Vec<(String, String)>, links: &Links) -> Self {
        let sources: Vec<Source> = files.iter().map(|file| file.source()).collect();
        let request = Request { sources: &sources, constants: &constants, full_index: true };
        let reading = surely_lang::read_with(request, Supply::Handed(links));
        Self::with_reading(files, constants, reading)
    }

    pub fn with_reading(files: Vec<Arc<Document>>, constants: Vec<(String, String)>, reading: Reading) -> Self {
        Self { files, constants, reading, occurrences: OnceLock::new() }
    }

    pub fn language(&self) -> Language {
        self.files[0].language
    }

    pub fn editing(&self) -> &'static Editing {
        &self.language().descriptor().editing
    }

    pub fn model(&self) -> Option<&Model> {
        self.reading.model.as_ref()
    }

    /// The reader's diagnostics, with the mistakes that concern one property alone.
    pub fn mistakes(&self) -> impl Iterator<Item = &Diagnostic> {
        let checks = self.model().into_iter().flat_map(|model| &model.checks);
        self.reading.diagnostics.iter().chain(checks.filter_map(|check| match &check.property {
            Property::Invalid(mistake) => Some(&**mistake),
            _ => None,
        }))
    }

    pub fn file(&self, id: FileId) -> &Document {
        self.files.get(id.0 as usize).unwrap_or(&self.files[0])
    }

    pub fn file_ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).slice(span.range())
    }

    /// As its author sees it, which in XML is with entities replaced.
    pub fn spelling(&self, span: Span) -> Cow<'_, str> {
        surely_lang::spelling(self.file(span.file).text(), span.range())
    }

    pub fn range(&self, span: Span) -> Range {
        self.file(span.file).range(span.range())
    }

    pub fn location(&self, span: Span) -> Location {
        Location::new(self.file(span.file).uri.clone(), self.range(span))
    }

    pub fn span(&self, file: FileId, range: Range) -> Span {
        Span::new(file, self.file(file).bytes(range))
    }

    /// The empty span at a position.
    pub fn point(&self, file: FileId, position: Position) -> Span {
        self.span(file, Range::new(position, position))
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.reading.index.symbols[id.0 as usize]
    }

    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        (0..).map(SymbolId).zip(&self.reading.index.symbols)
    }

    /// In the order of the text. One name may stand for several symbols, and then a declaration comes first.
    pub(crate) fn occurrences(&self) -> &[Occurrence] {
        self.occurrences.get_or_init(|| {
            let declarations = self
                .symbols()
                .filter(|(_, symbol)| self.text(symbol.span) == symbol.name)
                .map(|(symbol, &Symbol { span, .. })| Occurrence { span, symbol, declares: true, writes: false });
            let uses = self.reading.index.references.iter().map(|reference| Occurrence {
                span: reference.span,
                symbol: reference.symbol,
                declares: false,
                writes: reference.writes,
            });
            let mut all: Vec<_> = declarations.chain(uses).filter(|it| it.span.start < it.span.end).collect();
            all.sort_by_key(|occurrence| occurrence.span);
            all
        })
    }

    /// The name that covers a span, which may be the empty one just behind it.
    pub fn occurrence_at(&self, at: Span) -> Option<Occurrence> {
        let all = self.occurrences();
        let started = all.partition_point(|it| (it.span.file, it.span.start) <= (at.file, at.start));
        let span = all[..started].last().map(|it| it.span).filter(|span| span.covers(at))?;
        all.get(all.partition_point(|it| it.span < span)).copied()
    }
}
