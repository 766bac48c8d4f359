//! An expected reward.
//!
//! If no path earns more than a known ceiling, each look has the bounds of Maurer and Pontil ("Empirical Bernstein
//! Bounds and Sample Variance Penalization"), which close in quickly where the variance is small. All looks share half
//! of delta, so the sample may stop at any of them, and the last also has Hoeffding's bounds with the other half. With
//! no ceiling, a rare path may earn any amount, so no sample gives an upper bound and only a lower one is claimed.

use surely_engine::{Answer, Coverage, Estimate, Finding, Refusal};

use crate::bounds::hoeffding_paths;
use crate::estimate::{mean, reward, reward_bounds, within};
use crate::interruption::Interruption;
use crate::question::Question;
use crate::sample::Sample;
use crate::schedule::{looks, within_limit};
use crate::tally::Tally;

/// A reward may take this many times the paths of a probability, as its values lie further apart.
const MAX_FACTOR: f64 = 64.0;

pub(crate) fn paths(question: &Question, ceiling: Option<f64>) -> Result<u64, Interruption> {
    // Past this ceiling, even the most paths would seldom bring the bounds within epsilon.
    let highest = MAX_FACTOR.sqrt().max(question.epsilon.recip());
    let ceiling = ceiling.filter(|&ceiling| question.relative || ceiling <= highest);
    let factor = ceiling.map_or(1.0, |ceiling| if question.relative { MAX_FACTOR } else { ceiling * ceiling });
    within_limit(hoeffding_paths(question.epsilon, question.delta / 2.0) * factor.clamp(1.0, MAX_FACTOR))
}

/// Stops as soon as the bounds settle the threshold or, with none, are within `epsilon`.
pub(super) fn estimate(sample: &mut Sample, ceiling: Option<f64>) -> Result<Answer, Interruption> {
    let question = sample.question;
    let paths = paths(question, ceiling)?;
    sample.planned = Some(paths);
    let tolerance =
        |estimate: &Estimate| question.epsilon * if question.relative { estimate.low.max(-estimate.high) } else { 1.0 };
    let is_tight = |it: &Estimate| (it.high - it.value).max(it.value - it.low) <= tolerance(it);
    for look in looks(paths) {
        let is_settled = |tally: &Tally| question.is_settled_by(reward_bounds(question, tally, ceiling));
        sample.grow_deep(look, |tally| tally.rejected.paths > 0 || is_settled(tally))?;
        if sample.tally.rejected.paths > 0 {
            return Ok(infinite(sample));
        }
        let estimate = reward(question, &sample.tally, ceiling);
        if is_settled(&sample.tally) || question.threshold.is_none() && is_tight(&estimate) {
            return Ok(sample.conclude(estimate, true));
        }
    }
    let estimate = reward(question, &sample.tally, ceiling);
    let Some(ceiling) = ceiling else { return Ok(unbounded(sample, estimate)) };
    // Hoeffding's bound takes the other half of delta.
    let radius = ceiling * (hoeffding_paths(1.0, question.delta / 2.0) / paths as f64).sqrt();
    let most = mean(question, &sample.tally, Some(ceiling));
    let bounds = (estimate.low.max(estimate.value - radius), estimate.high.min(most + radius));
    let (value, are_few) = (estimate.value, most - estimate.value <= tolerance(&estimate));
    let estimate = within(question, value, bounds);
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
    let estimate =
        Estimate { value: inf, low: inf, high: inf, complement: None, coverage: Coverage::Certain, exact: None };
    let mut answer = sample.conclude(estimate, true);
    answer.trace = sample.example(sample.tally.greatest);
    answer.notes = vec!["The reward is infinite for certain: a sampled path never stops counting it.".into()];
    answer
}

fn unbounded(sample: &Sample, estimate: Estimate) -> Answer {
    let reason = format!(
        "the reward of a path is unbounded, so sampling gives a sound lower bound and no upper one: {} paths earned {:.6} \
         on average, but a rare path may earn any amount; try `engine: numeric`",
        sample.tally.paths(),
        estimate.value
    );
    let notes = sample.undecided_note().into_iter().collect();
    Answer { estimate: Some(estimate), notes, ..Answer::new(Finding::Unknown(Refusal::inconclusive(reason))) }
}
