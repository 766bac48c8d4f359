//! Compares the results of `surely check` with answers as a person writes them.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::{BINARY, Outcome, read};

pub(crate) struct Report {
    pub(crate) diagnostics: Vec<Value>,
    pub(crate) results: Vec<Value>,
}

pub(crate) fn check(model: &Path, flags: &[&str]) -> Result<Report, String> {
    let mut command = Command::new(BINARY);
    command.arg("check").arg(model).args(["--format", "json"]).args(flags);
    let output = command.output().map_err(|error| error.to_string())?;
    let report: Value = serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("{}, and no report: {}", output.status, String::from_utf8_lossy(&output.stderr)))?;
    let list = |name: &str| report[name].as_array().cloned().unwrap_or_default();
    Ok(Report { diagnostics: list("diagnostics"), results: list("results") })
}

/// The answer is a verdict, `inf`, a decimal or a fraction that the bounds must contain, or the exact text of a range or
/// a region. `error: words` is an error with a trace, and with those words in its reason.
pub(crate) fn agrees(result: &Value, answer: &str) -> Outcome {
    let is_right = if let Some(words) = answer.strip_prefix("error: ") {
        let has_words = result["reason"].as_str().is_some_and(|reason| reason.contains(words));
        result["verdict"] == "error" && has_words && result["trace"].is_array()
    } else if let Some(number) = number(answer) {
        let bound = |end: usize| result["bounds"][end].as_f64().unwrap_or(f64::NAN);
        let (slack, width) = (1e-12 * number.abs(), 0.03 * number.abs().max(1.0));
        result["verdict"] == "value"
            && (bound(0) - slack..=bound(1) + slack).contains(&number)
            && bound(1) - bound(0) <= width
    } else {
        ["verdict", "exact", "value"].iter().any(|field| result[field] == answer)
    };
    let found = ["verdict", "exact", "bounds", "reason"].map(|field| &result[field]).map(Value::to_string);
    is_right
        .then_some(())
        .ok_or_else(|| format!("{} should give {answer}, but gives {}", result["name"], found.join(" ")))
}

fn number(text: &str) -> Option<f64> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?).filter(|number| number.is_finite())
}

/// Holds a model to the `// => ANSWER` comments in it. A check with none must still be answered.
pub(crate) fn are_as_noted(model: &Path) -> Outcome {
    let Report { diagnostics, results } = check(model, &[])?;
    // Where there are results, an error is one that a check has met, and is judged with that check.
    let errors = diagnostics.iter().filter(|diagnostic| results.is_empty() && diagnostic["severity"] == "error");
    let mut problems: Vec<_> = errors.map(Value::to_string).collect();
    for (line, text) in (1..).zip(read(model).lines()) {
        let result = results.iter().find(|result| result["line"] == line);
        problems.extend(match (result, text.split_once("// => ")) {
            (Some(result), Some((_, answer))) => agrees(result, answer).err(),
            (Some(result), None) => is_answered(result).err(),
            (None, Some(_)) if problems.is_empty() => Some(format!("line {line} of the model has no result")),
            (None, _) => None,
        });
    }
    problems.is_empty().then_some(()).ok_or_else(|| problems.join("\n"))
}

pub(crate) fn is_answered(result: &Value) -> Outcome {
    match result["verdict"].as_str() {
        Some("holds" | "violated" | "value") => Ok(()),
        _ => Err(format!("{} has no answer: {}", result["name"], result["reason"])),
    }
}
