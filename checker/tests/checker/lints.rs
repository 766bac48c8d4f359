use crate::sure;

fn warns(invariant: &str, guard: &str) -> bool {
    let text = format!(
        "model hybrid; automaton A[i in 1..2] {{ clock x; clock y; initial mode m {{ invariant {invariant}; when {guard} skip; }} }}"
    );
    let warnings = surely_checker::lints(&sure(&text));
    assert!(warnings.len() <= 1 && warnings.iter().all(|warning| text[warning.span.range()] == *guard), "{warnings:?}");
    !warnings.is_empty()
}

#[test]
fn a_guard_that_contradicts_its_invariant_is_reported() {
    assert!(warns("x <= 1", "x > 1"));
    assert!(warns("x < 1", "y > 0 and x == 1"));
    assert!(warns("x - y <= 1", "2 * y + 3 <= 2 * x"));
    assert!(warns("x <= 1 and y <= 1", "x + 2 * y > 3"));
    assert!(warns("x <= i", "x >= 3"));
}

#[test]
fn a_guard_that_can_hold_is_not() {
    assert!(!warns("x <= 1", "x >= 1"));
    assert!(!warns("x <= 1", "x > 1 or y > 1"));
    assert!(!warns("x <= 1 and y <= 1", "x + 2 * y >= 3"));
    assert!(!warns("x <= 1", "x + y > 3"));
    assert!(!warns("x <= i", "x >= 2"));
}
