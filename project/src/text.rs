//! Files as text, read and written.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use surely_lang::MAX_FILE_BYTES;

fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is past the limit of {} MB", MAX_FILE_BYTES >> 20));
    let (file, limit) = (File::open(path)?, MAX_FILE_BYTES as u64);
    let length = file.metadata()?.len();
    if length > limit {
        return Err(too_large());
    }
    // A pipe or a device has no length.
    let mut bytes = Vec::with_capacity(length as usize + 1);
    if file.take(limit + 1).read_to_end(&mut bytes)? > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// UTF-8, or what a byte order mark names. Other bytes become U+FFFD, which does no harm in a comment.
pub fn load(path: &Path) -> io::Result<String> {
    Ok(UTF_8.decode(&bytes(path)?).0.into_owned())
}

/// The start of a file's text.
pub(crate) fn head(path: &Path, most_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(most_bytes).read_to_end(&mut bytes)?;
    Ok(UTF_8.decode(&bytes).0.into_owned())
}

/// Replaces a file's text, and keeps its encoding and its byte order mark.
pub fn rewrite(path: &Path, text: &str) -> io::Result<()> {
    let old = bytes(path)?;
    if UTF_8.decode(&old).2 {
        return Err(io::Error::other(
            "it is not UTF-8, so some of its characters would be lost; save it as UTF-8 first",
        ));
    }
    let (encoding, mark) = Encoding::for_bom(&old).unwrap_or((UTF_8, 0));
    let mut new = old[..mark].to_vec();
    match encoding {
        _ if encoding == UTF_16LE => new.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
        _ if encoding == UTF_16BE => new.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        _ => new.extend(text.bytes()),
    }
    write_whole(path, &new)
}

/// Writes all of `content` or leaves the file as it was. A link stays a link, and a file keeps its permissions.
pub(crate) fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe cannot be replaced.
        return fs::write(path, content);
    }
    if existing.as_ref().is_some_and(|existing| existing.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let path = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    let mut draft = tempfile::Builder::new().prefix(".surely").make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file_mut().write_all(content)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
