//! Expected rewards.

use surely_engine::{Answer, Estimate, Finding};

use crate::Work;
use crate::bounds::{Moments, hoeffding_paths};
use crate::question::Question;
use crate::sample::{Sample, looks, within_limit};
use crate::tally::{Group, Tally};

/// A reward may take this many times the paths of a probability, as its values lie further apart.
const MAX_FACTOR: f64 = 64.0;
/// A ceiling is worked out in doubles, so a path may earn more by a few roundings.
const PAST_ROUNDING: f64 = 1.0 + 1e-12;

pub(crate) fn paths(question: &Question, ceiling: Option<f64>) -> Work<u64> {
    // Past this ceiling, even the most paths would seldom bring the bounds within epsilon.
    let highest = MAX_FACTOR.sqrt().max(question.epsilon.recip());
    let ceiling = ceiling.filter(|&ceiling| question.relative || ceiling <= highest);
    let factor = ceiling.map_or(1.0, |ceiling| if question.relative { MAX_FACTOR } else { ceiling * ceiling });
    within_limit(hoeffding_paths(question.epsilon, question.delta / 2.0) * factor.clamp(1.0, MAX_FACTOR))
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
fn bounds(tally: &Tally, ceiling: Option<f64>, delta: f64) -> (f64, f64) {
    let (least, most) = (completed(tally, None), completed(tally, ceiling));
    match ceiling {
        _ if tally.rejected.paths > 0 => (f64::INFINITY, f64::INFINITY),
        None => (least.floor(delta), f64::INFINITY),
        Some(ceiling) => {
            let look = looks(tally.paths()).count() as f64;
            let radius = |moments: Moments| moments.bernstein_radius(ceiling, delta / (4.0 * look * (look + 1.0)));
            ((least.mean() - radius(least)).max(0.0), (most.mean() + radius(most)).min(ceiling * PAST_ROUNDING))
        }
    }
}

pub(crate) fn so_far(sample: &Sample, ceiling: Option<f64>) -> Estimate {
    sample.estimate(completed(&sample.tally, None).mean(), bounds(&sample.tally, ceiling, sample.question.delta))
}

/// Stops as soon as the bounds settle the threshold or, with none, are within `epsilon`.
pub(crate) fn expectation(sample: &mut Sample, ceiling: Option<f64>) -> Work<Answer> {
    let question = sample.question;
    let paths = paths(question, ceiling)?;
    sample.planned = Some(paths);
    let tolerance = |estimate: &Estimate| question.epsilon * if question.relative { estimate.low } else { 1.0 };
    let is_tight = |it: &Estimate| (it.high - it.value).max(it.value - it.low) <= tolerance(it);
    for look in looks(paths) {
        let is_settled = |tally: &Tally| question.is_settled_by(bounds(tally, ceiling, question.delta));
        sample.grow_deep(look, |tally| tally.rejected.paths > 0 || is_settled(tally))?;
        if sample.tally.rejected.paths > 0 {
            return Ok(infinite(sample));
        }
        let estimate = so_far(sample, ceiling);
        if is_settled(&sample.tally) || question.threshold.is_none() && is_tight(&estimate) {
            return Ok(sample.conclude(estimate, true));
        }
    }
    let estimate = so_far(sample, ceiling);
    let Some(ceiling) = ceiling else { return Ok(unbounded(sample, estimate)) };
    // Hoeffding's bound takes the other half of delta.
    let radius = ceiling * (hoeffding_paths(1.0, question.delta / 2.0) / paths as f64).sqrt();
    let most = completed(&sample.tally, Some(ceiling)).mean();
    let bounds = (estimate.low.max(estimate.value - radius), estimate.high.min(most + radius));
    let (value, are_few) = (estimate.value, most - estimate.value <= tolerance(&estimate));
    let estimate = sample.estimate(value, bounds);
    let note = (!is_tight(&estimate)).then(|| {
        format!(
            "A path may earn up to {ceiling:.3e}, so the bounds are wider than epsilon; a smaller one narrows them."
        )
    });
    let mut answer = sample.conclude(estimate, are_few);
    answer.notes.extend(note);
    Ok(answer)
}

/// One path of positive probability that earns without end settles it for certain.
fn infinite(sample: &mut Sample) -> Answer {
    let inf = f64::INFINITY;
    let estimate = Estimate { value: inf, low: inf, high: inf, complement: None, confidence: None, exact: None };
    let mut answer = sample.conclude(estimate, true);
    answer.trace = sample.example(sample.tally.greatest);
    answer.notes = vec!["The reward is infinite for certain: a sampled path never stops counting it.".into()];
    answer
}

fn unbounded(sample: &Sample, estimate: Estimate) -> Answer {
    let reason = format!(
        "the reward of a path is unbounded, so sampling gives a sound lower bound and no upper one: {} paths earned {:.6} \
         on average, but a rare path may earn any amount; try `--engine numeric`",
        sample.tally.paths(),
        estimate.value
    );
    let notes = sample.undecided_note().into_iter().collect();
    Answer { estimate: Some(estimate), notes, ..Answer::new(Finding::Unknown(reason)) }
}
