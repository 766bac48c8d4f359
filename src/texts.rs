//! The files that were read together, and places in them.

use std::path::PathBuf;
use std::sync::OnceLock;

use line_index::{LineCol, LineIndex, WideEncoding};
use surely_lang::{Language, Source, without_lone_returns};
use surely_model::{FileId, Span};

pub(crate) struct Texts {
    pub sources: Vec<Source>,
    lines: Vec<OnceLock<LineIndex>>,
}

/// Lines and columns count from 1, and columns count characters.
pub(crate) struct Place<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl Texts {
    pub(crate) fn load(files: &[PathBuf], language: Language) -> Result<Self, String> {
        let source = |file: &PathBuf| match surely_project::load(file) {
            Ok(text) => {
                Ok(Source { name: file.display().to_string(), language, text: without_lone_returns(&text).into() })
            }
            Err(error) => Err(format!("cannot read {}: {error}", file.display())),
        };
        files.iter().map(source).collect::<Result<_, _>>().map(Self::new)
    }

    pub(crate) fn new(sources: Vec<Source>) -> Self {
        Self { lines: vec![OnceLock::new(); sources.len()], sources }
    }

    pub(crate) fn source(&self, file: FileId) -> &Source {
        &self.sources[file.0 as usize]
    }

    pub(crate) fn text(&self, span: Span) -> &str {
        self.source(span.file).text.get(span.range()).unwrap_or_default()
    }

    pub(crate) fn start(&self, span: Span) -> Place<'_> {
        let source = self.source(span.file);
        let lines = self.lines[span.file.0 as usize].get_or_init(|| LineIndex::new(&source.text));
        let at = lines.try_line_col(span.start.into()).unwrap_or(LineCol { line: 0, col: 0 });
        let column = lines.to_wide(WideEncoding::Utf32, at).map_or(at.col, |wide| wide.col);
        Place { file: &source.name, line: at.line + 1, column: column + 1 }
    }

    pub(crate) fn end(&self, span: Span) -> Place<'_> {
        self.start(Span { start: span.end, ..span })
    }
}
