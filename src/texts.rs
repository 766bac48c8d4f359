//! The files that were read together, and places in them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use line_index::{LineCol, LineIndex, WideEncoding};
use surely_lang::{Language, Links, Reading, Request, Source, Supply, without_lone_returns};
use surely_model::{Diagnostic, FileId, Model, Span};
use surely_project::{Neighbours, Setting};

pub(crate) struct Texts {
    pub sources: Vec<Source>,
    /// To those of the sources that a reader asked for.
    pub links: Links,
    /// Of the sources, if `load` made these.
    paths: Vec<PathBuf>,
    /// These and the files that their first reading loaded.
    extended: OnceLock<Arc<Self>>,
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
        let open =
            |file: &PathBuf| open(file, language).map_err(|error| format!("cannot read {}: {error}", file.display()));
        let sources = files.iter().map(open).collect::<Result<_, _>>()?;
        Ok(Self { paths: files.to_vec(), ..Self::new(sources, Links::default()) })
    }

    pub(crate) fn new(sources: Vec<Source>, links: Links) -> Self {
        let lines = vec![OnceLock::new(); sources.len()];
        Self { sources, links, paths: Vec::new(), extended: OnceLock::new(), lines }
    }

    /// Takes further files from the disk. Also gives the texts that the reading's spans refer to, which all readings
    /// share that met the same files.
    pub(crate) fn read(self: &Arc<Self>, constants: &Setting) -> (Reading, Arc<Self>) {
        let paths = self.paths.iter().cloned().map(Some);
        let mut neighbours = Neighbours::new(paths, |file: &Path| open(file, self.sources[0].language));
        let request = Request { sources: &self.sources, constants, full_index: false };
        let reading = surely_lang::read_with(request, Supply::Loader(&mut neighbours));
        if reading.links.is_empty() {
            return (reading, self.clone());
        }
        let own = Arc::new(Self::new([&self.sources[..], &reading.loaded].concat(), reading.links.clone()));
        let first = self.extended.get_or_init(|| own.clone());
        (reading, if (&first.sources, &first.links) == (&own.sources, &own.links) { first.clone() } else { own })
    }

    /// Reads these texts and no others, as a reading has left them.
    pub(crate) fn reread(&self, constants: &[(String, String)]) -> Result<Model, Vec<Diagnostic>> {
        let request = Request { sources: &self.sources, constants, full_index: false };
        let reading = surely_lang::read_with(request, Supply::Handed(&self.links));
        reading.model.ok_or(reading.diagnostics)
    }

    pub(crate) fn source(&self, file: FileId) -> &Source {
        &self.sources[file.0 as usize]
    }

    pub(crate) fn text(&self, span: Span) -> Cow<'_, str> {
        surely_lang::spelling(&self.source(span.file).text, span.range())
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

fn open(file: &Path, language: Language) -> Result<Source, String> {
    let text = surely_project::load(file).map_err(|error| error.to_string())?;
    Ok(Source { name: file.display().to_string(), language, text: without_lone_returns(&text).into() })
}
