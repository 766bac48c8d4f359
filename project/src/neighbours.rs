//! The files that a reader asks for, found beside the file that asks.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use surely_lang::{Found, Loader, Source};
use surely_model::FileId;

use crate::config::identity;

pub struct Neighbours<Open> {
    /// By `FileId`. A text that was never saved has none.
    paths: Vec<Option<PathBuf>>,
    /// Filled at the first request.
    by_identity: HashMap<PathBuf, FileId>,
    open: Open,
}

impl<Open: FnMut(&Path) -> Result<Source, String>> Neighbours<Open> {
    /// `paths` are those of the request's sources. `open` gives each further file once, in the order of their ids.
    pub fn new(paths: impl IntoIterator<Item = Option<PathBuf>>, open: Open) -> Self {
        Self { paths: paths.into_iter().collect(), by_identity: HashMap::new(), open }
    }
}

impl<Open: FnMut(&Path) -> Result<Source, String>> Loader for Neighbours<Open> {
    fn load(&mut self, asking: FileId, path: &str) -> Result<Found, String> {
        if self.by_identity.is_empty() {
            let given =
                self.paths.iter().zip(0..).filter_map(|(path, id)| Some((identity(path.as_ref()?), FileId(id))));
            self.by_identity.extend(given);
        }
        let asking = self.paths[asking.0 as usize].as_ref().ok_or("this text is in no folder yet; save it first")?;
        let path = beside(asking, path);
        let identity = identity(&path);
        if let Some(known) = self.by_identity.get(&identity) {
            return Ok(Found::Known(*known));
        }
        // Reading a pipe or a device may never end.
        if path.exists() && !path.is_file() {
            return Err("it is not a plain file".into());
        }
        let source = (self.open)(&path)?;
        self.by_identity.insert(identity, FileId(self.paths.len() as u32));
        self.paths.push(Some(path));
        Ok(Found::New(source))
    }
}

/// With `..` resolved by name, as an editor spells it. Beside a relative path it stays relative, for messages.
pub(crate) fn beside(file: &Path, path: &str) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in file.with_file_name("").join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => drop(resolved.pop()),
            _ => resolved.push(component),
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use std::fs;

    use surely_lang::Language;

    use super::*;

    #[test]
    fn a_file_is_found_beside_the_one_that_asks_and_opened_once() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("parts")).unwrap();
        for name in ["main.sure", "parts/coin.sure", "parts/die.sure"] {
            fs::write(folder.path().join(name), name).unwrap();
        }
        let mut neighbours = Neighbours::new([Some(folder.path().join("main.sure")), None], |path: &Path| {
            let text = crate::load(path).map_err(|error| error.to_string())?;
            Ok(Source { name: String::new(), language: Language::Sure, text })
        });
        for (asking, path, expected) in [
            (0, "parts/coin.sure", "new parts/coin.sure"),
            (0, "die.sure", "refused"),
            (2, "die.sure", "new parts/die.sure"),
            (3, "./coin.sure", "known 2"),
            (0, "parts/../parts/die.sure", "known 3"),
            (2, "../main.sure", "known 0"),
            (1, "main.sure", "refused"),
        ] {
            let found = match neighbours.load(FileId(asking), path) {
                Ok(Found::New(source)) => format!("new {}", source.text),
                Ok(Found::Known(file)) => format!("known {}", file.0),
                Err(_) => "refused".into(),
            };
            assert_eq!(found, expected, "{path} from file {asking}");
        }
    }

    #[test]
    fn a_relative_path_stays_relative() {
        assert_eq!(beside(Path::new("main.sure"), "../../a.sure"), Path::new("../../a.sure"));
        assert_eq!(beside(Path::new("./models/main.sure"), "../a.sure"), Path::new("a.sure"));
    }
}
