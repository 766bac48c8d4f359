//! The three methods for a probability.

use surely_engine::{Answer, Estimate};

use crate::Work;
use crate::bounds::{Hits, chernoff_paths, hoeffding_paths};
use crate::conclude::Interruption;
use crate::question::{Question, Role};
use crate::sample::{Sample, looks, within_limit};
use crate::tally::Tally;

/// The search for a lower bound gives up once it has followed this many paths and steps, with no path accepted.
const PATIENCE: (u64, u64) = if cfg!(test) { (1 << 17, 0) } else { (1 << 20, 1 << 27) };

pub(crate) fn hits(tally: &Tally) -> Hits {
    Hits { least: tally.accepted.paths, most: tally.accepted.paths + tally.undecided.paths, paths: tally.paths() }
}

/// The shares of the paths that surely satisfy the formula, and that may.
fn shares(tally: &Tally) -> (f64, f64) {
    let Hits { least, most, paths } = hits(tally);
    (least as f64 / paths as f64, most as f64 / paths as f64)
}

pub(crate) fn estimate(sample: &Sample, (low, high): (f64, f64)) -> Estimate {
    let (least, most) = shares(&sample.tally);
    sample.estimate(least.midpoint(most), (low.max(0.0), high.min(1.0)))
}

pub(crate) fn paths(question: &Question) -> Work<u64> {
    within_limit(hoeffding_paths(question.epsilon, question.delta))
}

/// A number of paths that is fixed in advance.
pub(crate) fn additive(sample: &mut Sample) -> Work<Answer> {
    let (paths, epsilon) = (paths(sample.question)?, sample.question.epsilon);
    sample.planned = Some(paths);
    looks(paths).try_for_each(|look| sample.grow_deep(look, |_| false))?;
    let (least, most) = shares(&sample.tally);
    let bounds = match sample.question.role {
        Role::Chosen => (least - epsilon, most + epsilon),
        // Near 0 and 1 these are much closer, and tell the value from those if anything can.
        Role::Fallback => hits(&sample.tally).at_a_fixed_size(sample.question.delta),
    };
    Ok(sample.conclude(estimate(sample, bounds), most - least <= epsilon))
}

/// Stops as soon as the threshold is settled. Half of `delta` is for all early looks, and half for the last one.
pub(crate) fn sequential(sample: &mut Sample) -> Work<Answer> {
    let question = sample.question;
    let (paths, delta) = (paths(question)?, question.delta / 2.0);
    sample.planned = Some(paths);
    let mut bounds = (0.0, 1.0);
    for look in looks(paths) {
        let interval = if look < paths { Hits::at_any_time } else { Hits::at_a_fixed_size };
        sample.grow_deep(look, |tally| question.is_settled_by(interval(hits(tally), delta)))?;
        bounds = interval(hits(&sample.tally), delta);
        if question.is_settled_by(bounds) {
            break;
        }
    }
    let (least, most) = shares(&sample.tally);
    Ok(sample.conclude(estimate(sample, bounds), most - least <= question.epsilon))
}

/// Finds a lower bound with half of `delta`, and sizes a fresh sample from it with the other half.
pub(crate) fn relative(sample: &mut Sample) -> Work<Answer> {
    let question = sample.question;
    let (epsilon, delta) = (question.epsilon, question.delta / 2.0);
    let bounds = search_lower_bound(sample, delta)?;
    if question.is_settled_by(bounds) {
        return Ok(sample.conclude(estimate(sample, bounds), true));
    }
    let paths = within_limit(chernoff_paths(epsilon, delta, bounds.0))?;
    let note = format!(
        "The first {} paths showed that the probability is at least {:.3e}, which sized a sample of {paths} more.",
        sample.tally.paths(),
        bounds.0
    );
    sample.restart_at(sample.tally.paths());
    sample.planned = Some(paths);
    let few = epsilon * bounds.0 * paths as f64 / 100.0;
    for look in looks(paths) {
        sample.grow(look)?;
        sample.deepen_until(|tally| tally.undecided.paths as f64 <= few)?;
    }
    // The upper bound is below a threshold b just if the share is below b(1 - epsilon).
    let (least, most) = shares(&sample.tally);
    let estimate = estimate(sample, (least / (1.0 + epsilon), most / (1.0 - epsilon)));
    let mut answer = sample.conclude(estimate, most - least <= epsilon * least);
    answer.notes.insert(0, note);
    Ok(answer)
}

/// Each look is a test of every candidate, among which a binary search finds the greatest that passes. Ends with a
/// lower bound that is near the estimate, or with bounds that settle the threshold.
fn search_lower_bound(sample: &mut Sample, delta: f64) -> Work<(f64, f64)> {
    let question = sample.question;
    // A closer bound costs paths here and saves them in the second step, which needs the more the smaller epsilon is.
    let near = (1.0 - 3.0 * question.epsilon).clamp(0.5, 0.9);
    let bounds = |tally: &Tally| hits(tally).at_any_time(delta);
    for look in looks(u64::MAX) {
        sample.grow(within_limit(look as f64)?)?;
        let are_few = |tally: &Tally| tally.undecided.paths <= tally.accepted.paths / 10;
        sample.deepen_until(|tally| are_few(tally) || question.is_settled_by(bounds(tally)))?;
        let (tally, bounds) = (&sample.tally, bounds(&sample.tally));
        if question.is_settled_by(bounds) || bounds.0 > near * shares(tally).0 {
            return Ok(bounds);
        }
        // Without undecided paths, the upper bound falls below a positive threshold in the end.
        let will_end = tally.undecided.paths == 0 && question.threshold.is_some_and(|threshold| threshold.at > 0.0);
        let has_enough_paths = look >= PATIENCE.0 || tally.undecided.paths > 0;
        if tally.accepted.paths == 0 && !will_end && has_enough_paths && tally.steps() + look >= PATIENCE.1 {
            break;
        }
    }
    Err(Interruption::NoLowerBound)
}
