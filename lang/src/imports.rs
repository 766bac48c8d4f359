//! The further files that a reader asks for. The caller supplies them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use surely_model::{Diagnostic, FileId, Span};

use crate::{Descriptor, Files, MAX_FILE_BYTES, Source};

const NOT_AT_HAND: &str = "it is not among the files at hand";

pub trait Loader {
    /// The file that `path` means where `asking` has it written, or why that cannot be read.
    fn load(&mut self, asking: FileId, path: &str) -> Result<Found, String>;
}

pub enum Found {
    /// One of the request's sources, or one that was loaded before, however its path was spelt.
    Known(FileId),
    /// It gets the next `FileId`.
    New(Source),
}

/// Where further files come from.
pub enum Supply<'a> {
    Loader(&'a mut dyn Loader),
    /// The request's sources end with those that an earlier reading loaded, and these are its links.
    Handed(&'a Links),
}

/// Which file each path led to. With these and the texts, a reading can be repeated anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Links {
    /// How many of the files were loaded.
    loaded: usize,
    /// By the number of the asking file, and then by the path as written.
    targets: BTreeMap<u32, BTreeMap<String, FileId>>,
}

impl Links {
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// The file that a path led to.
    pub fn target(&self, asking: FileId, path: &str) -> Option<FileId> {
        self.targets.get(&asking.0)?.get(path).copied()
    }
}

/// A reader's way to further files. Their texts live as long as it does, so a syntax tree may borrow them.
pub struct Imports<'a> {
    language: &'static str,
    files: Files,
    handed: &'a [Source],
    loader: Option<RefCell<&'a mut dyn Loader>>,
    loaded: boxcar::Vec<Source>,
    links: RefCell<Links>,
    /// Of all the texts.
    bytes: Cell<usize>,
}

impl<'a> Imports<'a> {
    pub(crate) fn new(descriptor: &Descriptor, handed: &'a [Source], supply: Supply<'a>) -> Self {
        let (loader, links) = match supply {
            Supply::Loader(loader) => (Some(RefCell::new(loader)), Links::default()),
            Supply::Handed(links) => (None, links.clone()),
        };
        let bytes = Cell::new(handed.iter().map(|source| source.text.len()).sum());
        let Descriptor { name: language, files, .. } = *descriptor;
        Self { language, files, handed, loader, loaded: boxcar::Vec::new(), links: RefCell::new(links), bytes }
    }

    /// The model and its companions.
    pub(crate) fn given(&self) -> &'a [Source] {
        &self.handed[..self.handed.len().saturating_sub(self.links.borrow().loaded)]
    }

    /// The file whose `path` is written at `span`. A file has one id however often it is asked for, by which a reader
    /// knows a repetition or a cycle.
    pub fn load(&self, path: &str, span: Span) -> Result<(FileId, &Source), Box<Diagnostic>> {
        let unreadable = |reason| Diagnostic::error("unreadable", span, format!("cannot read `{path}`: {reason}"));
        let within_limit = || {
            let message =
                || format!("with what they load, the files are past the limit of {} MB", MAX_FILE_BYTES >> 20);
            if self.bytes.get() > MAX_FILE_BYTES {
                Err(Box::new(Diagnostic::error("limit", span, message())))
            } else {
                Ok(())
            }
        };
        within_limit()?;
        let file = self.follow(span.file, path).map_err(unreadable)?;
        within_limit()?;
        let position = file.0 as usize;
        let source = self.handed.get(position).or_else(|| self.loaded.get(position - self.handed.len()));
        Ok((file, source.ok_or_else(|| unreadable(NOT_AT_HAND.into()))?))
    }

    fn follow(&self, asking: FileId, path: &str) -> Result<FileId, String> {
        if !self.files.includes(Path::new(path)) {
            return Err(format!("it is not a {} file", self.language));
        }
        let mut links = self.links.borrow_mut();
        if let Some(file) = links.targets.get(&asking.0).and_then(|targets| targets.get(path)) {
            return Ok(*file);
        }
        let file = match self.loader.as_ref().ok_or(NOT_AT_HAND)?.borrow_mut().load(asking, path)? {
            Found::Known(file) => file,
            Found::New(source) => {
                self.bytes.set(self.bytes.get() + source.text.len());
                links.loaded += 1;
                FileId((self.handed.len() + self.loaded.push(source)) as u32)
            }
        };
        links.targets.entry(asking.0).or_default().insert(path.to_owned(), file);
        Ok(file)
    }

    pub(crate) fn finish(self) -> (Vec<Source>, Links) {
        (self.loaded.into_iter().collect(), self.links.into_inner())
    }
}
