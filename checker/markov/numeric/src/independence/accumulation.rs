//! What a number that reads several groups of a ctmc adds up to within a time, such as the time for which a system is
//! down.
//!
//! Once the groups have mixed, the probability of a class is nearly the same from each start. Later it is a mean of
//! those, so their hull holds for all the rest of the time. Up to there, `quadrature` encloses the integral.

use surely_numbers::{Interval, ROUNDING};

use super::marginals::{GroupSolver, Moment};
use super::quadrature::{Quadrature, within_reach};
use super::structure::Structure;
use crate::plan::Duration;

/// The mean is tried at these shares of the time, to guess how large an error may be.
const SAMPLES: [f64; 3] = [0.01, 0.3, 0.8];
const ROUGH: f64 = 0.01;
/// No group has mixed after fewer jumps.
const LEAST_JUMPS: f64 = 16.0;
/// Sums of such shares of the time are exact.
const LEAST_SHARE: f64 = f64::EPSILON;

/// The `time` has been rounded once.
pub(super) fn accumulated(solver: &mut GroupSolver, structure: &Structure, time: f64) -> Option<Interval> {
    if time == 0.0 || structure.roots.is_empty() {
        return Some(Interval::ZERO);
    }
    let (groups, epsilon, whole) = (solver.groups, solver.epsilon, Interval::point(time).widened(4.0 * ROUNDING));
    within_reach(groups, || {
        let mut sample = |share: f64| {
            let moment = Moment::After { before: None, during: Duration::Time(share * time) };
            Some(structure.mean(&solver.roughly(ROUGH, |solver| solver.marginals(structure, moment))?).bounds.size())
        };
        let usual = SAMPLES.into_iter().map(&mut sample).sum::<Option<f64>>()? / SAMPLES.len() as f64;
        let mut quadrature = Quadrature::new(structure, groups, true);
        let mut horizon = LEAST_JUMPS / quadrature.fastest_rate();
        while 2.0 * horizon < time {
            let later = structure.mean(&solver.marginals_from_anywhere(structure, horizon)?).bounds;
            if later.width() <= 2.0 * epsilon * usual {
                let head = integral(&mut quadrature, Interval::point(horizon), epsilon / 4.0 * usual * time / horizon)?;
                return Some(head + later * (whole + Interval::point(-horizon)));
            }
            horizon *= 2.0;
        }
        integral(&mut quadrature, whole, epsilon / 4.0 * usual)
    })
    .filter(|bounds| bounds.width().is_finite())
}

/// Over a time within these bounds, with about this `error` for each unit of it.
fn integral(quadrature: &mut Quadrature, time: Interval, error: f64) -> Option<Interval> {
    let (mut sum, mut left) = (Interval::ZERO, 1.0);
    while left > 0.0 {
        let (steepness, mut share) = (quadrature.steepness(1.0), 1.0);
        let longest = quadrature.longest_panel(steepness, error);
        while share > left || share * time.high > longest {
            share = Some(share / 2.0).filter(|share| *share >= LEAST_SHARE)?;
        }
        sum = sum + quadrature.panel(time * Interval::point(share), steepness);
        left -= share;
    }
    Some(sum)
}
