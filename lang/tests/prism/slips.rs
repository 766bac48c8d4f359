//! Habits from other languages. Each gives one error, and its first fix gives the text that was meant.

use crate::{errors, read};

const MODEL: &str = "KIND\nconst int N = 3;\nmodule m\nx : [0..9]; y : [0..9]; b : bool;\nMEMBER\nendmodule\nLAST\n";

/// `frame` is a place in `MODEL` and its text, with `@` for the first of each row.
#[track_caller]
fn mended(frame: &str, rows: &[(&str, &str)]) {
    let (place, statement) = frame.split_once(' ').unwrap();
    let frame = MODEL.replace(place, statement).replace("KIND", "dtmc").replace("MEMBER", "").replace("LAST", "");
    let failure = |(slip, meant): &(&str, &str)| {
        let (mut text, meant) = (frame.replace('@', slip), frame.replace('@', meant));
        assert_eq!(errors(&read(&meant)).len(), 0, "{meant}");
        let reading = read(&text);
        let ([error], 0 | 1) =
            (&errors(&reading)[..], reading.diagnostics.iter().filter(|it| it.code != "unused").count())
        else {
            return Some(format!("{slip:?}: not one error: {:?}", reading.diagnostics));
        };
        let Some(fix) = error.fixes.first() else { return Some(format!("{slip:?}: no fix: {}", error.message)) };
        fix.edits.iter().rev().for_each(|(span, new)| text.replace_range(span.range(), new));
        (text != meant).then(|| format!("{slip:?}: gives {text:?}"))
    };
    let failures: Vec<_> = rows.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn conditions() {
    let rows = [
        ("x => 5", "x >= 5"),
        ("b & x+1=>N", "b & x+1>=N"),
        ("x => y | b", "x >= y | b"),
        ("!x => 5", "!x >= 5"),
        ("b => x => 5", "b => x >= 5"),
        ("x =< 5", "x <= 5"),
        ("x == 5", "x = 5"),
        ("x <> 5", "x != 5"),
        ("b && x=1", "b & x=1"),
        ("b || x=1", "b | x=1"),
        ("b and x=1", "b & x=1"),
        ("b or x=1", "b | x=1"),
        ("not b", "! b"),
        ("b = True", "b = true"),
        ("x**2 > 3", "x^2 > 3"),
        ("2*x % N = 0", "mod(2*x, N) = 0"),
        ("0 <= x <= 5", "0 <= x & x <= 5"),
    ];
    mended("MEMBER [] @ -> (x'=1);", &rows);
    mended("LAST label \"l\" = @;", &rows);
    mended("LAST P=? [ F @ ]", &rows);
}

#[test]
fn commands() {
    let rows = [
        ("=> (x'=1)", "-> (x'=1)"),
        ("=> x=1 => 0.5:(x'=1) + 0.5:true", "=> x=1 -> 0.5:(x'=1) + 0.5:true"),
        ("-> (x:=1)", "-> (x'=1)"),
        ("-> (x=1)", "-> (x'=1)"),
        ("-> (x'==1)", "-> (x'=1)"),
        ("-> x'=x+1", "-> (x'=x+1)"),
        ("-> x := 1", "-> (x'=1)"),
        ("-> x = 1", "-> (x'=1)"),
        ("-> x'=1 & (y'=2)", "-> (x'=1) & (y'=2)"),
        ("-> x++", "-> (x'=x+1)"),
        ("-> (x--)", "-> (x'=x-1)"),
        ("-> (x += 2)", "-> (x'=x+2)"),
        ("-> x -= y-1", "-> (x'=x-(y-1))"),
        ("-> (x'=1 & y'=2)", "-> (x'=1) & (y'=2)"),
        ("-> (x'=1, y'=2)", "-> (x'=1) & (y'=2)"),
        ("-> (x'=1), (y'=2)", "-> (x'=1)& (y'=2)"),
        ("-> (x'=1) && (y'=2)", "-> (x'=1) & (y'=2)"),
    ];
    mended("MEMBER [] b @;", &rows);
}

#[test]
fn declarations_and_properties() {
    mended("KIND @", &[("model dtmc;", "dtmc"), ("dtmc # a chain", "dtmc // a chain")]);
    mended("MEMBER z : @;", &[("0..N init 1", "[0..N] init 1"), ("[0,N]", "[0..N]"), ("[0..N] = 1", "[0..N] init 1")]);
    let rows = [
        ("const int K := 1;", "const int K = 1;"),
        ("const float K = 1;", "const double K = 1;"),
        ("formula f = b -> x>1;", "formula f = b => x>1;"),
        ("P=>0.9 [ F b ]", "P>=0.9 [ F b ]"),
        ("P=<0.9 [ F b ]", "P<=0.9 [ F b ]"),
        ("P=? [ F=<5 b ]", "P=? [ F<=5 b ]"),
        ("P=? [ G b -> x>1 ]", "P=? [ G b => x>1 ]"),
    ];
    mended("LAST @", &rows);
}
