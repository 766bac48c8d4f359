//! Exact numbers as a person writes them, and their neighbours with few digits.

use num_traits::{One, Signed, Zero};
use surely_model::Rational;

/// The digits that a rounded number has after its point, or after its leading zeros.
pub(crate) const USUAL_DIGITS: i32 = 4;
/// The most significant digits of a short decimal, and the most digits in all of a short fraction.
const SHORT_DECIMAL: usize = 7;
const SHORT_FRACTION: usize = 5;
/// With more, a fraction is shorter or nobody reads either.
const MAX_DECIMALS: i32 = 40;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Length {
    /// Or a whole number of any size.
    ShortDecimal,
    ShortFraction,
    Long,
}

fn power_of_ten(exponent: i32) -> Rational {
    Rational::from_integer(10.into()).pow(exponent)
}

/// The digits with no point and no sign, and how many come after the point.
fn digits(number: &Rational) -> Option<(String, usize)> {
    if !(power_of_ten(MAX_DECIMALS).numer() % number.denom()).is_zero() {
        return None;
    }
    let shifted = (0..=MAX_DECIMALS).map(|decimals| (number.abs() * power_of_ten(decimals), decimals as usize));
    shifted.into_iter().find(|(whole, _)| whole.is_integer()).map(|(whole, decimals)| (whole.to_string(), decimals))
}

pub(crate) fn length(number: &Rational) -> Length {
    match digits(number) {
        Some((digits, decimals)) if decimals == 0 || digits.len() <= SHORT_DECIMAL => Length::ShortDecimal,
        _ if number.abs().to_string().len() - "/".len() <= SHORT_FRACTION => Length::ShortFraction,
        _ => Length::Long,
    }
}

/// Exactly, as a decimal if it has one.
pub(crate) fn spelt(number: &Rational) -> String {
    let Some((digits, decimals @ 1..)) = digits(number) else { return number.to_string() };
    let digits = format!("{digits:0>0$}", decimals + 1);
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    format!("{}{whole}.{fraction}", if number.is_negative() { "-" } else { "" })
}

/// The nearest numbers below and above that have so many digits. Neither is 0, unless the number is.
pub(crate) fn neighbours(number: &Rational, digits: i32) -> [Rational; 2] {
    let size = number.abs();
    let leading_zeros = match size < Rational::one() && !size.is_zero() {
        true => (size.recip().ceil() - Rational::one()).to_string().len() as i32 - 1,
        false => 0,
    };
    let scale = power_of_ten(digits + leading_zeros);
    let scaled = number * &scale;
    [scaled.floor(), scaled.ceil()].map(|whole| whole / &scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_keep_their_digits_at_any_scale() {
        for (number, expected) in [
            ("200/3", ["66.6666", "66.6667"]),
            ("-1/3", ["-0.3334", "-0.3333"]),
            ("1/30000", ["0.00003333", "0.00003334"]),
            ("1/10", ["0.1", "0.1"]),
            ("0", ["0", "0"]),
        ] {
            let number = number.parse().expect("a fraction");
            assert_eq!(neighbours(&number, USUAL_DIGITS).each_ref().map(spelt), expected);
        }
    }
}
