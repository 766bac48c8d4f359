//! Runs the models and the commands that the manual shows.
//!
//! | Block | What is done with it |
//! | --- | --- |
//! | `sure` | It is checked, and must have no error. A check that ends in `// => ANSWER` must give that answer. |
//! | `sure,fragment` | Nothing. |
//! | any with a first line such as `// name.sure` or `# name.cfg` | It is saved under that name, for the commands after it. |
//! | `diff` | It is applied to the file that was saved last. |
//! | `console` | Each `$ surely …` line is run, and must print what is shown below it, if anything is. With `--timeout`, only as far as `unknown`. |
#![cfg(unix)]

mod answers;
mod console;
mod examples;
mod markdown;

use std::fs;
use std::path::{Path, PathBuf};

use markdown::Block;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const BINARY: &str = env!("CARGO_BIN_EXE_surely");

/// What is wrong, in words.
type Outcome = Result<(), String>;

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder)).expect("the folder is there");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("the folder can be listed").path()).collect();
    paths.sort();
    paths
}

fn pages() -> Vec<PathBuf> {
    let all = [".", "docs", "examples"].into_iter().flat_map(files_in);
    all.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

#[track_caller]
fn assert_none(problems: impl IntoIterator<Item = String>) {
    let problems: Vec<_> = problems.into_iter().collect();
    assert!(problems.is_empty(), "\n{}", problems.join("\n\n"));
}

/// A copy of what commands may read in the repository, so that what they write stays out of it.
struct Desk {
    folder: tempfile::TempDir,
    last_saved: Option<PathBuf>,
}

impl Desk {
    fn new() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let copy = std::process::Command::new("cp")
            .args(["-R", "examples", "tests"])
            .arg(folder.path())
            .current_dir(ROOT)
            .status();
        assert!(copy.is_ok_and(|status| status.success()));
        Self { folder, last_saved: None }
    }

    fn save(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, text).expect("the temporary folder can be written");
        path
    }

    fn follow(&mut self, block: &Block) -> Outcome {
        if let Some(name) = block.file_name() {
            self.last_saved = Some(self.save(name, &block.text));
        }
        match block.language.as_str() {
            "sure" => answers::are_as_noted(&self.save("block.sure", &block.text)),
            "console" => console::replay(&block.text, self.folder.path()),
            "diff" => {
                let path = self.last_saved.as_ref().ok_or("no file has been saved for this to change")?;
                fs::write(path, block.applied_to(&read(path))?).map_err(|error| error.to_string())
            }
            _ => Ok(()),
        }
    }
}

fn problems_on(page: &Path) -> Vec<String> {
    let mut desk = Desk::new();
    let blocks = markdown::blocks(&read(page)).into_iter();
    let problem = |block: Block| Some(format!("{}:{}: {}", page.display(), block.line, desk.follow(&block).err()?));
    blocks.filter_map(problem).collect()
}

#[test]
fn the_manual_shows_what_happens() {
    assert_none(pages().iter().flat_map(|page| problems_on(page)));
}

#[test]
fn each_rule_of_the_language_holds() {
    assert_none(problems_on(&Path::new(ROOT).join("tests/docs/rules.md")));
}

#[test]
fn links_lead_to_files() {
    assert_none(pages().iter().flat_map(|page| {
        let text = read(page);
        let broken = markdown::linked_files(&text).filter(|target| !page.with_file_name(target).exists());
        broken.map(|target| format!("{}: no file {target}", page.display())).collect::<Vec<_>>()
    }));
}
