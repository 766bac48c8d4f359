//! Input past a limit is refused, and long input within the limits is read.

use crate::{MODEL, errors, read};

#[track_caller]
fn assert_refused(addition: &str) {
    let reading = read(&format!("{MODEL}{addition}"));
    let codes: Vec<_> = errors(&reading).iter().map(|error| error.code.clone()).collect();
    assert!(!codes.is_empty() && codes.iter().all(|code| code == "limit"), "{codes:?} for {addition:.60}");
}

fn definitions(count: usize, next: impl Fn(usize) -> String) -> String {
    (1..=count).fold("formula f0 = x;".to_owned(), |text, n| text + &format!("formula f{n} = {};", next(n - 1)))
}

#[test]
fn deep_nesting() {
    for opener in ["(", "!", "-", "min(1,", "b?1:", "b=>", "2^", "1/"] {
        assert_refused(&format!("formula f = {}1;", opener.repeat(20_000)));
    }
    assert_refused(&format!("P>0 [{} b]", "X ".repeat(20_000)));
    assert_refused(&format!("{} b", "P>0 [F ".repeat(20_000)));
    assert_refused(&format!("system {} m endsystem", "(".repeat(20_000)));
    assert_refused(&definitions(3_000, |before| format!("f{before} + 1")));
}

#[test]
fn explosive_expansion() {
    assert_refused(&definitions(60, |before| format!("f{before} * f{before}")));
    assert_refused("system \"loop\" \"loop\" || m endsystem");
}

#[test]
fn huge_literals() {
    assert_refused("const double d = 1e999999999;");
    assert_refused(&format!("const double d = 0.{};", "3".repeat(100_000)));
}

#[test]
fn long_flat_expressions_are_within_the_limits() {
    for (operand, operator) in [("x=1", " | "), ("x", " + "), ("x", " - ")] {
        let reading = read(&format!("{MODEL}formula f = {};", vec![operand; 5_000].join(operator)));
        assert!(reading.model.is_some(), "{:?}", reading.diagnostics);
    }
}
