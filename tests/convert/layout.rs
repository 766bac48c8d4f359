//! What the new text looks like.

use crate::compared;

fn tidy(text: &str) -> String {
    let (new, warnings) = compared(text, "", "");
    assert_eq!(warnings, [""; 0], "{new}");
    assert!(new.lines().all(|line| line.chars().count() <= 120), "{new}");
    new
}

#[test]
fn modes_templates_and_comments() {
    insta::assert_snapshot!(tidy(include_str!("models/link.prism")));
}

#[test]
fn long_lines() {
    insta::assert_snapshot!(tidy(include_str!("models/wide.prism")));
}
