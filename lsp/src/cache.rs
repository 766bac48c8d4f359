//! What the server keeps on disk from one session to the next. Any of it may be deleted at any time.
//!
//! Each value is a file whose name is a digest of what it is about and of this build of surely, so no build sees the
//! answers of another. The file starts with a digest of its name and content, so a damaged one is passed over.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};

const FOLDER_VARIABLE: &str = "SURELY_CACHE";
const EXTENSION: &str = "answer";
const MOST_BYTES: u64 = 256 << 20;
const MOST_BYTES_OF_A_VALUE: usize = 16 << 20;
/// What the smallest file takes on most disks.
const BLOCK_BYTES: u64 = 4096;
/// The oldest files are removed at the first write, and again each time that this much has been written.
const BYTES_BETWEEN_TRIMS: usize = 32 << 20;

pub(crate) type Digest = [u8; 32];

/// Of the parts and of where each ends.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let add = |hasher: Sha256, part: &[u8]| hasher.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
    parts.into_iter().fold(Sha256::new(), add).finalize().into()
}

pub(crate) struct Cache {
    /// With none, nothing is kept.
    folder: Option<PathBuf>,
    build: String,
    written_bytes: AtomicUsize,
}

impl Default for Cache {
    fn default() -> Self {
        let usual = || Some(etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("surely"));
        let folder = env::var_os(FOLDER_VARIABLE).map(PathBuf::from).or_else(usual);
        // Two builds may have one version number.
        let build = env::current_exe().and_then(|binary| {
            let file = binary.metadata()?;
            Ok(format!("{} {binary:?} {} {:?}", env!("CARGO_PKG_VERSION"), file.len(), file.modified()?))
        });
        let folder = folder.filter(|folder| build.is_ok() && !folder.as_os_str().is_empty());
        Self { folder, build: build.unwrap_or_default(), written_bytes: AtomicUsize::new(BYTES_BETWEEN_TRIMS) }
    }
}

impl Cache {
    /// It blocks.
    pub(crate) fn get<T: DeserializeOwned>(&self, subject: Digest) -> Option<T> {
        let content = fs::read(self.path(subject)?).ok()?;
        let (seal, value) = content.split_first_chunk()?;
        (*seal == self.seal(subject, value)).then(|| serde_json::from_slice(value).ok())?
    }

    /// It blocks. A value that cannot be kept only costs a run later.
    pub(crate) fn put(&self, subject: Digest, value: &impl Serialize) {
        let Some((folder, path)) = self.folder.as_ref().zip(self.path(subject)) else { return };
        let value = serde_json::to_vec(value).ok().filter(|value| value.len() <= MOST_BYTES_OF_A_VALUE);
        let write = |value: &Vec<u8>| {
            fs::create_dir_all(folder)?;
            let mut draft = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
            draft.write_all(&[&self.seal(subject, value), &value[..]].concat())?;
            draft.persist(&path)?;
            io::Result::Ok(value.len().max(BLOCK_BYTES as usize))
        };
        let Some(Ok(bytes)) = value.as_ref().map(write) else {
            // An older value must not pass for this one.
            return drop(fs::remove_file(&path));
        };
        if self.written_bytes.fetch_add(bytes, Ordering::Relaxed) >= BYTES_BETWEEN_TRIMS {
            self.written_bytes.store(0, Ordering::Relaxed);
            trim(folder, MOST_BYTES);
        }
    }

    fn path(&self, subject: Digest) -> Option<PathBuf> {
        let name: String = self.seal(subject, &[]).iter().map(|byte| format!("{byte:02x}")).collect();
        Some(self.folder.as_ref()?.join(name).with_extension(EXTENSION))
    }

    fn seal(&self, subject: Digest, value: &[u8]) -> Digest {
        digest([self.build.as_bytes(), &subject, value])
    }
}

/// Keeps the newest of our files, and all others.
fn trim(folder: &Path, most_bytes: u64) {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let ours = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    let described = ours.filter_map(|path| path.metadata().and_then(|it| Ok((it.modified()?, it.len(), path))).ok());
    let mut files: Vec<_> = described.collect();
    files.sort_unstable();
    let mut total = 0;
    for (_, bytes, path) in files.into_iter().rev() {
        total += bytes.max(BLOCK_BYTES);
        if total > most_bytes {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    fn cache(folder: &Path, build: &str) -> Cache {
        Cache { folder: Some(folder.to_owned()), build: build.into(), written_bytes: AtomicUsize::new(0) }
    }

    #[test]
    fn a_value_is_hidden_from_another_build_and_by_any_damage() {
        let folder = tempfile::tempdir().unwrap();
        let own = cache(folder.path(), "one");
        own.put([1; 32], &125);
        assert_eq!([own.get([1; 32]), own.get([2; 32])], [Some(125), None]);
        assert_eq!(cache(folder.path(), "two").get::<u32>([1; 32]), None);

        let path = own.path([1; 32]).unwrap();
        let whole = fs::read(&path).unwrap();
        for position in 0..whole.len() {
            let mut changed = whole.clone();
            changed[position] ^= 1;
            for damaged in [&changed[..], &whole[..position]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(own.get::<u32>([1; 32]), None);
            }
        }
    }

    #[test]
    fn the_oldest_values_go_first_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let own = cache(folder.path(), "one");
        fs::write(folder.path().join("notes.txt"), [0; 50_000]).unwrap();
        for age in 0..4 {
            own.put([age; 32], &age);
            let file = fs::File::options().write(true).open(own.path([age; 32]).unwrap()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(60 * u64::from(age))).unwrap();
        }
        trim(folder.path(), 2 * BLOCK_BYTES);
        assert_eq!([0, 1, 2, 3].map(|age| own.get::<u8>([age; 32])), [Some(0), Some(1), None, None]);
        assert!(folder.path().join("notes.txt").exists());
    }
}
