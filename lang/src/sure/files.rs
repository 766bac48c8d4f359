//! A model's own file and those that it imports.

use std::ops::Index;

use rustc_hash::FxHashMap;
use surely_model::{Diagnostic, FileId, Span};

use super::glossary::Glossary;
use super::syntax;
use super::syntax::token::{Kind, Lexed, Token, lex_file};
use super::syntax::tree::Item;
use crate::Imports;
use crate::limits::{MAX_IMPORTS, MAX_TOKENS};

/// The model's own.
pub(super) const MAIN: FileId = FileId(0);

pub(super) struct File<'t> {
    pub(super) id: FileId,
    pub(super) text: &'t str,
    pub(super) lexed: Lexed<'t>,
}

/// The texts, for looking up spans.
#[derive(Default)]
pub(super) struct Texts<'t> {
    by_file: FxHashMap<FileId, &'t str>,
}

impl<'t> Texts<'t> {
    pub(super) fn of(files: &[File<'t>]) -> Self {
        Self { by_file: files.iter().map(|file| (file.id, file.text)).collect() }
    }

    pub(super) fn file(&self, file: FileId) -> &'t str {
        self.by_file.get(&file).copied().unwrap_or_default()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (FileId, &'t str)> {
        self.by_file.iter().map(|(file, text)| (*file, *text))
    }
}

impl Index<Span> for Texts<'_> {
    type Output = str;

    fn index(&self, span: Span) -> &str {
        &self.file(span.file)[span.range()]
    }
}

impl<'t> File<'t> {
    pub(super) fn new(id: FileId, text: &'t str, room: usize) -> Self {
        Self { id, text, lexed: lex_file(id, text, room) }
    }

    /// With the mistakes of the lexer and the parser.
    pub(super) fn parse<'f>(&'f self, glossary: Glossary<'f>) -> (Vec<Item<'f>>, Vec<Diagnostic>) {
        let mut diagnostics = self.lexed.diagnostics.clone();
        (syntax::parse(self.text, &self.lexed.tokens, glossary, &mut diagnostics), diagnostics)
    }
}

/// Finds the imports among the tokens, so that a statement with a mistake loses none.
pub(super) struct Gathering<'t> {
    /// Each comes after those that it imports, so the model's own is last.
    pub(super) files: Vec<File<'t>>,
    /// Of the imports that failed.
    pub(super) errors: Vec<Diagnostic>,
    /// The files that are being read, each with the import that it has got to.
    open: Vec<(FileId, Span)>,
    /// The tokens left to the limit.
    room: usize,
}

impl<'t> Gathering<'t> {
    pub(super) fn of(text: &'t str, imports: &'t Imports<'_>) -> Self {
        let mut gathering = Self { files: Vec::new(), errors: Vec::new(), open: Vec::new(), room: MAX_TOKENS };
        gathering.add(MAIN, text, imports);
        gathering
    }

    fn add(&mut self, id: FileId, text: &'t str, imports: &'t Imports<'_>) {
        let file = File::new(id, text, self.room);
        self.room -= file.lexed.tokens.len() + file.lexed.comments.len();
        for path in file.lexed.tokens.iter().filter(|token| token.kind() == Kind::Path) {
            if self.errors.last().is_some_and(|error| error.code == "limit") {
                break;
            }
            self.open.push((id, path.span));
            let followed = self.follow(path, imports);
            self.errors.extend(followed.err().map(|error| *error));
            self.open.pop();
        }
        self.files.push(file);
    }

    fn follow(&mut self, path: &Token<'t>, imports: &'t Imports<'_>) -> Result<(), Box<Diagnostic>> {
        if self.files.len() + self.open.len() + self.errors.len() > MAX_IMPORTS {
            let message = format!("the imports are past the limit of {MAX_IMPORTS} files");
            return Err(Diagnostic::error("limit", path.span, message).into());
        }
        let name = path.text.trim_matches('"');
        let (id, source) = imports.load(name, path.span)?;
        if let Some(first) = self.open.iter().position(|(open, _)| *open == id) {
            let error = Diagnostic::error("cycle", path.span, format!("`{name}` imports itself"));
            let steps = self.open[first..].iter().filter(|(_, step)| *step != path.span);
            return Err(steps.fold(error, |error, (_, step)| error.with_label(*step, "by way of this import")).into());
        }
        if self.files.iter().all(|file| file.id != id) {
            self.add(id, &source.text, imports);
        }
        Ok(())
    }
}
