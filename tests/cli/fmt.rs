use std::fs;

use crate::support::Folder;

const UNTIDY: &str = "model   dtmc;\nconst N=3; // é\n";
const TIDY: &str = "model dtmc;\nconst N = 3; // é\n";

#[test]
fn check_reports_and_fmt_mends() {
    let folder = Folder::with(&[("m.sure", UNTIDY)]);
    assert_eq!((folder.run("fmt --check m.sure").status, folder.read("m.sure")), (1, UNTIDY.into()));
    assert_eq!((folder.run("fmt m.sure").status, folder.read("m.sure")), (0, TIDY.into()));
    assert_eq!(folder.run("fmt --check m.sure").status, 0);
}

#[test]
fn the_encoding_is_kept() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let folder = Folder::with(&[("bom.sure", &format!("\u{feff}{UNTIDY}"))]);
    folder.write("wide.sure", utf16(UNTIDY));
    assert_eq!(folder.run("fmt bom.sure wide.sure").status, 0);
    assert_eq!(folder.read("bom.sure"), format!("\u{feff}{TIDY}"));
    assert_eq!(fs::read(folder.path("wide.sure")).unwrap(), utf16(TIDY));
}

#[test]
fn a_file_that_would_lose_something_is_left_alone() {
    let latin = b"model   dtmc; // \xe9\n";
    let folder = Folder::with(&[("broken.sure", "model   dtmc; const"), ("m.prism", "dtmc"), ("m.sure", UNTIDY)]);
    folder.write("latin.sure", latin);
    let run = folder.run("fmt latin.sure broken.sure m.prism m.sure");
    assert!(run.status == 2 && run.stderr.contains("not UTF-8") && run.stderr.contains("only .sure"), "{}", run.stderr);
    assert_eq!(fs::read(folder.path("latin.sure")).unwrap(), latin);
    assert_eq!((folder.read("broken.sure"), folder.read("m.sure")), ("model   dtmc; const".into(), TIDY.into()));
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(&[("m.sure", UNTIDY)]);
    fs::set_permissions(folder.path("m.sure"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("m.sure", folder.path("link.sure")).unwrap();
    assert_eq!((folder.run("fmt link.sure").status, folder.read("m.sure")), (0, TIDY.into()));
    assert!(folder.path("link.sure").is_symlink());
    assert_eq!(fs::metadata(folder.path("m.sure")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_changes_nothing() {
    let long = format!("{UNTIDY}{}", "// a comment\n".repeat(1_000));
    let folder = Folder::with(&[("m.sure", &long)]);
    let script = "trap '' XFSZ; ulimit -f 4; exec \"$0\" fmt m.sure";
    let mut shell = std::process::Command::new("sh");
    let run = shell.args(["-c", script, env!("CARGO_BIN_EXE_surely")]).current_dir(folder.path("")).output().unwrap();
    let run = crate::support::Run::from(run);
    assert!(run.status == 2 && run.stderr.contains("cannot write m.sure"), "{}", run.stderr);
    assert_eq!((folder.read("m.sure"), fs::read_dir(folder.path("")).unwrap().count()), (long, 1));
}
