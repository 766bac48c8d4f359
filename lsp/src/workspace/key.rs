//! What a file is known by.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tower_lsp::lsp_types::Url;

/// A file's URI in one spelling. Each editor escapes it in its own way.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(Url);

impl Key {
    pub(crate) fn new(uri: &Url) -> Self {
        let as_given = Self(uri.clone());
        as_given.path().and_then(|path| Self::of_path(&path)).unwrap_or(as_given)
    }

    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        Url::from_file_path(path).ok().map(Self)
    }

    pub(crate) fn uri(&self) -> &Url {
        &self.0
    }

    pub(crate) fn path(&self) -> Option<PathBuf> {
        self.0.to_file_path().ok().filter(|_| self.0.scheme() == "file")
    }

    /// The file's name without its folder.
    pub(crate) fn name(&self) -> String {
        let name = self.path().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        name.unwrap_or_else(|| self.0.path().to_owned())
    }

    /// Its time of change and its size, if it is on disk.
    pub(crate) fn stamp(&self) -> Option<(SystemTime, u64)> {
        self.path()?.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()
    }

    pub(crate) fn load(&self) -> Result<String, String> {
        let path = self.path().ok_or_else(|| format!("{} is not a file", self.0))?;
        surely_project::load(&path).map_err(|error| error.to_string())
    }
}
