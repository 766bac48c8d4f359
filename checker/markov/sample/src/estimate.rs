//! From a tally to an estimate with its bounds. An undecided path counts against each bound.

use surely_engine::{Coverage, Estimate};

use crate::bounds::{Hits, Moments};
use crate::question::{Kind, Question};
use crate::schedule::looks;
use crate::tally::{Group, Tally};

/// A ceiling is worked out in doubles, so a path may earn more by a few roundings.
const PAST_ROUNDING: f64 = 1.0 + 1e-12;

pub(crate) fn within(question: &Question, value: f64, (low, high): (f64, f64)) -> Estimate {
    let coverage = Coverage::Confidence(confidence(question.delta));
    Estimate { value: value.max(low).min(high), low, high, complement: None, coverage, exact: None }
}

/// Bounds that keep their confidence whenever the run is stopped.
pub(crate) fn so_far(question: &Question, tally: &Tally) -> Option<Estimate> {
    match question.kind {
        _ if tally.paths() == 0 => None,
        Kind::Probability => Some(probability(question, tally, hits(tally).at_any_time(question.delta / 2.0))),
        Kind::Reward { ceiling } => Some(reward(question, tally, ceiling)),
        Kind::Witness { .. } => None,
    }
}

pub(crate) fn probability(question: &Question, tally: &Tally, (low, high): (f64, f64)) -> Estimate {
    let (least, most) = shares(tally);
    within(question, least.midpoint(most), (low.max(0.0), high.min(1.0)))
}

pub(crate) fn hits(tally: &Tally) -> Hits {
    Hits { least: tally.accepted.paths, most: tally.accepted.paths + tally.undecided.paths, paths: tally.paths() }
}

/// The shares of the paths that surely satisfy the formula, and that may.
pub(crate) fn shares(tally: &Tally) -> (f64, f64) {
    let Hits { least, most, paths } = hits(tally);
    (least as f64 / paths as f64, most as f64 / paths as f64)
}

pub(crate) fn reward(question: &Question, tally: &Tally, ceiling: Option<f64>) -> Estimate {
    within(question, mean(question, tally, None), reward_bounds(question, tally, ceiling))
}

/// What the paths earn of the reward that was asked for, with the undecided ones as in `completed`.
pub(crate) fn mean(question: &Question, tally: &Tally, ceiling: Option<f64>) -> f64 {
    completed(tally, ceiling).mean() - question.experiment.reward_excess()
}

pub(crate) fn reward_bounds(question: &Question, tally: &Tally, ceiling: Option<f64>) -> (f64, f64) {
    let ((low, high), excess) = (earned_bounds(tally, ceiling, question.delta), question.experiment.reward_excess());
    (low - excess, high - excess)
}

fn moments(group: &Group) -> Moments {
    Moments { count: group.paths as f64, sum: group.rewards.to_f64(), squares: group.squares.to_f64() }
}

/// The rewards of all paths, with those of the undecided ones as they are so far or, if given, at the ceiling.
fn completed(tally: &Tally, ceiling: Option<f64>) -> Moments {
    let (decided, Moments { count, sum, squares }) = (moments(&tally.accepted), moments(&tally.undecided));
    let (sum, squares) = ceiling.map_or((sum, squares), |ceiling| (count * ceiling, count * ceiling * ceiling));
    Moments { count: decided.count + count, sum: decided.sum + sum, squares: decided.squares + squares }
}

/// Bounds that hold at all looks at once. With a ceiling they take half of `delta`, of which the look with number j
/// gets the share 1 / (j (j + 1)).
fn earned_bounds(tally: &Tally, ceiling: Option<f64>, delta: f64) -> (f64, f64) {
    let (least, most) = (completed(tally, None), completed(tally, ceiling));
    match ceiling {
        _ if tally.rejected.paths > 0 => (f64::INFINITY, f64::INFINITY),
        None => (least.lower_bound(delta), f64::INFINITY),
        Some(ceiling) => {
            let look = looks(tally.paths()).count() as f64;
            let radius = |moments: Moments| moments.bernstein_radius(ceiling, delta / (4.0 * look * (look + 1.0)));
            ((least.mean() - radius(least)).max(0.0), (most.mean() + radius(most)).min(ceiling * PAST_ROUNDING))
        }
    }
}

/// It stays below 1, however small `delta` is.
pub fn confidence(delta: f64) -> f64 {
    (1.0 - delta).min(1f64.next_down())
}
