//! One value with which a check holds, from plain checks alone. It may miss a narrow window.

use std::ops::RangeInclusive;

use super::{precisions, rounded, unit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Judgement {
    Mends,
    /// The check is not shown to hold.
    Fails,
    /// The check holds at too high a price, such as that time stops.
    Spoils,
    /// The model is in error, and is taken to be so farther out too.
    Invalid,
}

/// Looks short of the first values that spoil something, and then beyond them. `judge` may be asked twice about a value.
pub(super) fn nearest(present: f64, range: &RangeInclusive<f64>, judge: impl Fn(f64) -> Judgement) -> Option<f64> {
    [Judgement::Invalid, Judgement::Fails].into_iter().find_map(|instead| {
        outwards(present, range, |value| Some(judge(value)).filter(|it| *it != Judgement::Spoils).unwrap_or(instead))
    })
}

/// Goes outwards on both sides in steps that double, and then back towards `present` by halves.
fn outwards(present: f64, range: &RangeInclusive<f64>, judge: impl Fn(f64) -> Judgement) -> Option<f64> {
    let decimals = *precisions(present).start();
    // For each direction that is still open, the farthest value that does not mend.
    let mut sides = vec![(1.0, present), (-1.0, present)];
    let mut distance = unit(decimals).max(present.abs() / 1000.0);
    let mut found = None;
    while found.is_none() && !sides.is_empty() {
        sides.retain_mut(|(side, near)| {
            let far = rounded(present + *side * distance, decimals).clamp(*range.start(), *range.end());
            if found.is_some() || far == *near {
                return false;
            }
            let judgement = judge(far);
            let goes_on = !matches!(judgement, Judgement::Mends | Judgement::Invalid);
            if !goes_on {
                found = narrow(*near..=far, judgement, precisions(present), &judge);
            }
            *near = far;
            goes_on
        });
        distance *= 2.0;
    }
    found
}

/// The check does not hold at the start of `between`, and `judgement` is that at its end, which may be the lesser one.
/// Values that mend may lie just short of an error, as for a probability near 1.
fn narrow(
    between: RangeInclusive<f64>,
    judgement: Judgement,
    precisions: RangeInclusive<usize>,
    judge: impl Fn(f64) -> Judgement,
) -> Option<f64> {
    let (mut near, mut far) = between.into_inner();
    let mut best = (judgement == Judgement::Mends).then_some(far);
    for decimals in precisions {
        loop {
            let middle = rounded(near.midpoint(far), decimals);
            if middle <= near.min(far) || near.max(far) <= middle {
                break;
            }
            match judge(middle) {
                Judgement::Mends => (far, best) = (middle, Some(middle)),
                Judgement::Invalid => far = middle,
                _ => near = middle,
            }
        }
        // No one is helped by hearing that nothing fails at a rate of 0.
        if best.is_some_and(|value| value != 0.0) {
            break;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_value_is_the_nearest_that_has_few_digits() {
        for (present, holds, valid, expected) in [
            (3.0, 22.0..=30.0, 0.0..=30.0, Some(22.0)),
            (9.0, 0.0..=4.5, 1.0..=30.0, Some(4.0)),
            (0.5, 0.9871..=1.0, 0.0..=1.0, Some(1.0)),
            (0.5, 0.9871..=0.999, 0.0..=0.999, Some(0.99)),
            (0.1, 0.0..=0.00037, 0.0..=1.0, Some(0.0003)),
            (1.0 / 3.0, 0.7..=1.0, 0.0..=1.0, Some(0.7)),
            (0.0, 2.5..=30.0, 0.0..=30.0, Some(3.0)),
            (3.0, 31.0..=40.0, 0.0..=40.0, None),
        ] {
            let judge = |value| match (valid.contains(&value), holds.contains(&value)) {
                (false, _) => Judgement::Invalid,
                (true, true) => Judgement::Mends,
                (true, false) => Judgement::Fails,
            };
            assert_eq!(nearest(present, &(0.0..=30.0), judge), expected, "from {present}");
        }
    }

    #[test]
    fn a_value_is_found_on_either_side_of_those_that_spoil() {
        for (spoils, expected) in [(5.5..=30.0, Some(5.0)), (0.0..=17.5, Some(18.0)), (0.0..=30.0, None)] {
            let judge = |value: f64| match (value > 4.5, spoils.contains(&value)) {
                (false, _) => Judgement::Fails,
                (true, true) => Judgement::Spoils,
                (true, false) => Judgement::Mends,
            };
            assert_eq!(nearest(3.0, &(0.0..=30.0), judge), expected, "{spoils:?}");
        }
    }
}
