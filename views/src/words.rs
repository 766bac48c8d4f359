//! Numbers and names, cut to fit.

use surely_model::Value;

/// At most `most` characters, the last an ellipsis if any were dropped.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        None => text.to_owned(),
        Some(_) => text.chars().take(most.saturating_sub(1)).chain(['…']).collect(),
    }
}

/// Up to `digits` significant digits, with an exponent only where plain digits would be long.
pub(crate) fn rounded(number: f64, digits: usize) -> String {
    let number = format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    match number.abs() {
        0.0 => "0".to_owned(),
        1e-4..1e7 => number.to_string(),
        _ => format!("{number:e}"),
    }
}

/// As in "1 mode" and "3 modes".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A fraction is written as a decimal if it has a short one.
pub(crate) fn exactly(value: &Value) -> String {
    let billionths = value.times(&Value::Int(1_000_000_000)).to_int();
    match value {
        Value::Ratio(_) if billionths.is_some_and(|count| count.unsigned_abs() < 10u64.pow(15)) => {
            value.to_f64().to_string()
        }
        _ => value.to_string(),
    }
}
