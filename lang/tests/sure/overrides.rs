//! Values that `--const` gives.

use crate::{errors, model_of, read_with, without_spans};

#[track_caller]
fn acts_as(text: &str, written: &str, constant: (&str, &str), meant: &str) {
    let reading = read_with(&text.replace('@', written), &[constant]);
    let model = reading.model.unwrap_or_else(|| panic!("{:#?}", reading.diagnostics));
    assert_eq!(without_spans(&model), without_spans(&model_of(&text.replace('@', meant))));
}

#[test]
fn a_given_value_acts_as_if_it_were_written() {
    let family = "model dtmc; const N = @; const M = N + 1; automaton A[i in 1..M] { var x: 0..N = 0; }";
    acts_as(family, "1", ("N", "3"), "3");
    acts_as(family, "1 / 0", ("N", "2"), "2");
    let number = "model hybrid; @; real x = K;";
    acts_as(number, "const K = 1", ("K", "-1/3"), "const K = -1/3");
    acts_as(number, "param K in [0, 5]", ("K", "2.5"), "const K = 2.5");
    acts_as("model dtmc; const B = @; var b: bool = B;", "true", ("B", "false"), "false");
    acts_as("model dtmc; const S = @; var s: {up, down} = S;", "up", ("S", "down"), "down");
    acts_as("model dtmc; automaton A { const K = @; var n: 0..9 = K; }", "1", ("K", "2"), "2");
    acts_as("model dtmc; const T = @; var n: 0..9 = T[2][0];", "[[1]]", ("T", "[[1], [2], [7]]"), "[[1], [2], [7]]");
    acts_as("model dtmc; const T[i in 1..2] = @; var n: 0..9 = T[2];", "0", ("T", "[3, 6]"), "3 * i");
}

#[test]
fn a_name_that_is_not_declared_is_passed_over() {
    acts_as("model dtmc; const N = @; var n: 0..N = 0;", "1", ("M", "2"), "1");
}

#[test]
fn a_value_that_does_not_fit_is_refused_at_the_declaration() {
    let text = "model hybrid; const N = 1; const T = [1]; const U[1..2] = 0; param p in [0, 1]; var v: 0..1 = 0;";
    let refusals = [
        ("N", "true", "must be a number"),
        ("N", "[1]", "must be a number"),
        ("N", "many", "is not a number"),
        ("N", "", "is not a number"),
        ("N", "1/0", "is not a number"),
        ("T", "2", "must be a table"),
        ("T", "[1, true]", "must be a table"),
        ("U", "[1]", "must have 2 items"),
        ("p", "2", "outside its range"),
        ("p", "false", "must be a number"),
        ("v", "1", "only a constant or a parameter"),
    ];
    for (name, value, words) in refusals {
        let reading = read_with(text, &[(name, value)]);
        let [error] = errors(&reading)[..] else { panic!("{name}={value}: {:#?}", reading.diagnostics) };
        assert_eq!((&*error.code, &text[error.span.range()]), ("bad-override", name));
        assert!(error.message.contains(words), "{}", error.message);
    }
}
