//! The one style in which the numbers of a run are written for people.

use surely_engine::{End, Interval};
use surely_model::{Domain, Network, Rational, Value, VarId};

/// Significant digits, in a decimal that is exact and in one that is rounded.
const EXACT_DIGITS: usize = 10;
const ROUNDED_DIGITS: usize = 6;
const LONGEST_FRACTION: usize = 11;

/// A short decimal such as `0.5`, or else a short fraction such as `1/3`, or else rounded, as in `≈0.318182`.
pub fn readable(value: &Value) -> String {
    match value {
        Value::Ratio(_) => decimal(value)
            .or_else(|| Some(value.to_string()).filter(|fraction| fraction.len() <= LONGEST_FRACTION))
            .unwrap_or_else(|| format!("≈{}", rounded(value.to_f64(), ROUNDED_DIGITS))),
        _ => value.to_string(),
    }
}

/// Like `readable`, but a fraction stays one however long it is.
pub fn exactly(value: &Value) -> String {
    decimal(value).unwrap_or_else(|| value.to_string())
}

/// Like `readable`, for a number that was computed in floating point.
pub fn approximately(number: f64) -> String {
    /// The last digits of a double are noise.
    const TRUSTED_DIGITS: usize = 14;
    match rounded(number, EXACT_DIGITS) {
        short if short == rounded(number, TRUSTED_DIGITS) => short,
        _ => format!("≈{}", rounded(number, ROUNDED_DIGITS)),
    }
}

/// Up to `digits` significant digits, with an exponent only where plain digits would be long.
pub fn rounded(number: f64, digits: usize) -> String {
    let number = format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    match number.abs() {
        0.0 => "0".to_owned(),
        1e-4..1e7 => number.to_string(),
        _ => format!("{number:e}"),
    }
}

/// A mode or a member of an enumeration goes by its name.
pub fn value_of(network: &Network, variable: VarId, value: &Value) -> String {
    match network.variable(variable).domain {
        Domain::Mode(_) | Domain::Enum(_) => network.show(variable, value),
        _ => readable(value),
    }
}

/// As in `(0, 2.5]`.
pub fn interval(Interval { low, high }: &Interval) -> String {
    let at = |end: &End| readable(&end.at.clone().into());
    let low = low.as_ref().map_or("(-inf".to_owned(), |end| format!("{}{}", if end.open { '(' } else { '[' }, at(end)));
    let high =
        high.as_ref().map_or("inf)".to_owned(), |end| format!("{}{}", at(end), if end.open { ')' } else { ']' }));
    format!("{low}, {high}")
}

fn decimal(value: &Value) -> Option<String> {
    let (Value::Ratio(exact), nearest) = (value, value.to_f64()) else { return None };
    let magnitude = nearest.is_normal().then(|| nearest.abs().log10().floor() as i32)?;
    let shift = Rational::from_integer(10.into()).pow(EXACT_DIGITS as i32 - 1 - magnitude);
    (&**exact * shift).is_integer().then(|| rounded(nearest, EXACT_DIGITS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_exact_for_as_long_as_that_is_short() {
        for (above, below, written) in [
            (12_345_678_901_234, 1, "12345678901234"),
            (-25, 2, "-12.5"),
            (617, 5_000_000_000, "1.234e-7"),
            (28, 9, "28/9"),
            (1_000_003, 3_000_000, "≈0.333334"),
            (1_000_000_000_001, 1_000_000_000_000, "≈1"),
        ] {
            assert_eq!(readable(&Value::Int(above).over(&Value::Int(below)).unwrap()), written);
        }
        assert_eq!([0.1 + 0.2, 1.0 / 3.0].map(approximately), ["0.3", "≈0.333333"]);
    }
}
