//! Advice names an option as a `with` clause does, since an editor has no flags.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{first_outcome, sure};

const RARE: &str = "model dtmc; var n: 0..40 = 0;
    automaton A { when n < 40 choose { 0.3: do n := n + 1; 0.7: do n := 0; } when n == 40 skip; }";

#[test]
fn advice_can_be_followed_in_a_with_clause() {
    let outcome = |property: &str, options: &str| {
        first_outcome(&sure(&format!("{RARE} check c: {property} with {{ {options} }};")))
    };
    for (property, options, advice) in [
        ("longrun(n == 1)", "", "try `engine: numeric`"),
        ("probability(eventually n == 1 within 1) > 0.3", "epsilon: 0.1", "a smaller `epsilon`"),
        ("probability(eventually n == 9 within 9) > 0.001", "epsilon: 0.1", "try `relative: true`"),
        ("probability(eventually n == 40)", "epsilon: 0.1, depth: 5", "a greater `depth`, or `engine: numeric`"),
    ] {
        let summary = outcome(property, &format!("engine: sample, {options}")).summary();
        assert!(summary.starts_with("unknown") && summary.contains(advice), "{summary}");
    }
    assert_eq!(outcome("longrun(n == 1)", "engine: numeric").value(), Some(0.0));
}

fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| if path.is_dir() { sources_in(&path) } else { vec![path] };
    let sources = paths.filter(|path| !path.ends_with("tests")).flat_map(within);
    sources.filter(|path| path.extension().is_some_and(|end| end == "rs")).collect()
}

#[test]
fn only_the_messages_about_shards_name_a_flag() {
    let names_flag = |line: &str| line.split("--").skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
    let has_one = |path: &PathBuf| {
        let text = fs::read_to_string(path).unwrap();
        let product = text.lines().take_while(|line| *line != "mod tests {");
        product.filter(|line| !line.trim_start().starts_with("//")).any(names_flag)
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let found: Vec<_> = sources_in(root).into_iter().filter(has_one).collect();
    assert_eq!(found, [root.join("markov/sample/src/shard.rs")]);
}
