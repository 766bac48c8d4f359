//! Habits from PRISM, UPPAAL, C and Python. Each gives one error, and its first fix gives the model that was meant.

mod declarations;
mod edges;
mod expressions;
mod mixed;
mod properties;

use surely_model::{Diagnostic, Fix};

use crate::{read, without_spans};

/// A kind of model, and the place in `MODEL` that a table fills. A statement may follow the place, with `@` for the row.
struct Frame {
    kind: &'static str,
    place: &'static str,
}

const MODEL: &str = "model KIND;
const N = 3;
action go, pass[0..2];
broadcast action alarm;
var x: 0..9 = 0, y: 0..9 = 0, b: bool = false, c: bool = false, s: {up, down} = up;
var a[i in 0..2]: 0..9 = 0;
def twice(n) = 2 * n;
def full = x == N;
TOP
automaton Pump {
  var level: 0..5 = 0;
  OWN
  initial mode idle {
    MODE
  }
  mode off {}
}
automaton Node[i in 0..2] { var n: 0..1 = 0; initial mode ready {} }
LAST
";

impl Frame {
    const fn of(kind: &'static str, place: &'static str) -> Self {
        Self { kind, place }
    }

    /// The text with `@` where a snippet goes.
    fn text(&self) -> String {
        let (place, statement) = self.place.split_once(' ').unwrap_or((self.place, "@"));
        let extra = if self.kind == "hybrid" { "clock t; real u = 0, v = 0;" } else { "reward cost { on go: 1; }" };
        let text = MODEL.replace("KIND;", &format!("{};", self.kind)).replace("const N", &format!("{extra}\nconst N"));
        ["TOP", "OWN", "MODE", "LAST"]
            .iter()
            .fold(text, |text, it| text.replace(it, if *it == place { statement } else { "" }))
    }
}

fn applied(text: &str, fix: &Fix) -> String {
    let mut text = text.to_owned();
    fix.edits.iter().rev().for_each(|(span, new)| text.replace_range(span.range(), new));
    text
}

fn meaning(text: &str) -> Result<String, String> {
    let reading = read(text);
    let errors = || crate::errors(&reading).iter().map(|error| error.message.clone()).collect::<Vec<_>>().join(" | ");
    let mut model = reading.model.clone().ok_or_else(errors)?;
    // A check with no name is called by its text.
    model.checks.iter_mut().filter(|check| check.name.contains([' ', '('])).for_each(|check| check.name.clear());
    Ok(without_spans(&model))
}

/// The one diagnostic, which must be an error inside the slip.
fn only_error(frame: &str, slip: &str) -> Result<Diagnostic, String> {
    let start = frame.find('@').expect("the frame has a place");
    let diagnostics = read(&frame.replace('@', slip)).diagnostics;
    match &diagnostics[..] {
        [error]
            if error.is_error()
                && start <= error.span.range().start
                && error.span.range().end <= start + slip.len() + 1 =>
        {
            Ok(error.clone())
        }
        all => Err(format!("not one error at the slip: {:?}", all.iter().map(|it| &it.message).collect::<Vec<_>>())),
    }
}

fn is_mended(frame: &str, slip: &str, meant: &str) -> Result<(), String> {
    let wanted =
        meaning(&frame.replace('@', meant)).map_err(|errors| format!("`{meant}` is wrong itself: {errors}"))?;
    let error = only_error(frame, slip)?;
    let fix = error.fixes.first().ok_or_else(|| format!("no fix: {}", error.message))?;
    let found =
        meaning(&applied(&frame.replace('@', slip), fix)).map_err(|errors| format!("{}: {errors}", fix.title))?;
    if found == wanted { Ok(()) } else { Err(format!("{}: another meaning than `{meant}`", fix.title)) }
}

#[track_caller]
fn assert_none_fails<'t>(outcomes: impl Iterator<Item = (&'t str, Result<(), String>)>) {
    let failures: Vec<_> =
        outcomes.filter_map(|(slip, outcome)| Some(format!("{slip:?}: {}", outcome.err()?))).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Each row is a slip, and the same thing in correct text.
#[track_caller]
fn mended(frame: Frame, rows: &[(&str, &str)]) {
    mended_in(&frame.text(), rows);
}

#[track_caller]
fn mended_in(frame: &str, rows: &[(&str, &str)]) {
    assert_none_fails(rows.iter().map(|(slip, meant)| (*slip, is_mended(frame, slip, meant))));
}

/// Each row is a slip that nothing means the same as, and words of its error. A fix would be a wrong guess.
#[track_caller]
fn explained(frame: Frame, rows: &[(&str, &str)]) {
    let is_explained = |slip, words| {
        let error = only_error(&frame.text(), slip)?;
        let said = crate::all_words(&error);
        if said.contains(words) && error.fixes.is_empty() { Ok(()) } else { Err(format!("{said} {:?}", error.fixes)) }
    };
    assert_none_fails(rows.iter().map(|(slip, words)| (*slip, is_explained(slip, *words))));
}
