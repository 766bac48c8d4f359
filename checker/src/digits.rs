//! Numbers with only the digits that their bounds support.

const MOST_DIGITS: usize = 7;
/// With fewer digits in common, both bounds are shown.
const FEWEST_DIGITS: usize = 3;

fn round(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

fn plain(number: f64) -> String {
    if number == 0.0 || (1e-4..1e15).contains(&number.abs()) { number.to_string() } else { format!("{number:e}") }
}

/// The digits to which every number within the bounds rounds.
pub(crate) fn certain(low: f64, high: f64) -> String {
    if low == high && low.fract() == 0.0 {
        return plain(low);
    }
    // A probability that is known to be less than 1 must not read as 1.
    let hides_risk = |digits| high < 1.0 && round(high, digits) == 1.0;
    let agreed = |digits: &usize| round(low, *digits) == round(high, *digits) && !hides_risk(*digits);
    let digits = (FEWEST_DIGITS..=MOST_DIGITS).rev().chain(MOST_DIGITS + 1..=16).find(agreed);
    digits.map_or_else(|| between(low, high), |digits| plain(round(low, digits)))
}

/// Rounded outwards, to two digits of the gap.
pub fn between(low: f64, high: f64) -> String {
    let gap = if (high - low).is_finite() && low < high { high - low } else { low.abs().min(high.abs()) * 1e-4 };
    let place = last_place(gap);
    match (to_place(low, place, f64::floor), to_place(high, place, f64::ceil)) {
        (low, f64::INFINITY) if low.is_finite() => format!("at least {}", plain(low)),
        (f64::NEG_INFINITY, high) if high.is_finite() => format!("at most {}", plain(high)),
        (low, high) => format!("between {} and {}", plain(low), plain(high)),
    }
}

pub(crate) fn sampled(value: Option<f64>, low: f64, high: f64, confidence: f64) -> String {
    let centred =
        |value: &f64| (high - low).is_finite() && low < high && (value - low).min(high - value) > (high - low) / 3.0;
    let number = match value.filter(centred) {
        Some(value) => {
            let place = last_place((high - low) / 2.0);
            let centre = to_place(value, place, f64::round);
            let radius = to_place((centre - low).max(high - centre), place, f64::ceil);
            format!("{} ± {}", plain(centre), plain(radius))
        }
        None if low == high => certain(low, high),
        None => between(low, high),
    };
    format!("{number} ({}% confidence)", round(confidence * 100.0, 15))
}

/// The power of ten of a gap's second digit.
fn last_place(gap: f64) -> i32 {
    if gap > 0.0 && gap.is_finite() { (gap.log10().floor() as i32 - 1).max(-300) } else { -300 }
}

fn to_place(number: f64, place: i32, whole: fn(f64) -> f64) -> f64 {
    let units = whole(number / 10f64.powi(place));
    if units.abs() < 1e14 {
        format!("{units}e{place}").parse().map_or(number, |rounded: f64| rounded + 0.0)
    } else {
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn certain_bounds_give_their_common_digits() {
        assert_eq!(certain(0.16666659, 0.16666674), "0.166667");
        assert_eq!(certain(0.49999999, 0.50000001), "0.5");
        assert_eq!(certain(2.8685e-6, 2.86852e-6), "2.8685e-6");
        assert_eq!(certain(123456789.0, 123456789.0), "123456789");
        assert_eq!(certain(f64::INFINITY, f64::INFINITY), "inf");
        assert_eq!(certain(0.461, 0.539), "between 0.461 and 0.539");
    }

    #[test]
    fn a_small_risk_is_not_rounded_away() {
        assert_eq!(certain(0.99999999951, 0.99999999952), "0.9999999995");
    }

    #[test]
    fn sampled_bounds_are_covered_by_what_is_shown() {
        assert_eq!(sampled(Some(0.16742), 0.15742, 0.17743, 0.99), "0.167 ± 0.011 (99% confidence)");
        assert_eq!(sampled(Some(0.0), 0.0, 0.01, 0.999), "between 0 and 0.01 (99.9% confidence)");
        assert_eq!(sampled(Some(3.5), 3.412396, f64::INFINITY, 0.99), "at least 3.41239 (99% confidence)");
    }
}
