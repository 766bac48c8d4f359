//! Monte-Carlo estimates with a guaranteed error.
//!
//! `question` says what is asked, `crew` follows paths and `sample` counts them. The methods in `probability`, `reward`
//! and `witness` decide how many paths they need, and turn the counts into bounds by the inequalities in `bounds`.

mod bounds;
mod conclude;
mod crew;
mod probability;
mod question;
mod reward;
mod sample;
mod shard;
mod sum;
mod tally;
#[cfg(test)]
mod tests;
mod witness;

use surely_engine::{Answer, Budget, Settings};
use surely_markov::Chain;
use surely_model::{Check, Network};

use conclude::Interruption;
use question::{Kind, Question, Role};
use sample::Sample;

pub use shard::{Part, Shard, merge, run_shard};

/// Answers a check of a dtmc or ctmc from random paths. In an mdp it only looks for a path to a given state.
pub fn check(network: &Network, check: &Check, settings: &Settings, budget: &Budget) -> Answer {
    check_as(Role::Chosen, network, check, settings, budget)
}

/// The same in place of solving. A number that the sample cannot tell from 0 or 1 is then unknown.
pub fn check_as_fallback(network: &Network, check: &Check, settings: &Settings, budget: &Budget) -> Answer {
    check_as(Role::Fallback, network, check, settings, budget)
}

fn check_as(role: Role, network: &Network, check: &Check, settings: &Settings, budget: &Budget) -> Answer {
    let chain = Chain::new(network);
    match Question::new(&chain, check, &settings.options, budget) {
        Ok(question) => answer(Sample::new(&Question { role, ..question }, settings.thread_count(), budget)),
        Err(refusal) => *refusal,
    }
}

fn answer(mut sample: Sample) -> Answer {
    let question = sample.question;
    let answer = match question.kind {
        Kind::Probability if question.relative => probability::relative(&mut sample),
        Kind::Probability if question.threshold.is_some() => probability::sequential(&mut sample),
        Kind::Probability => probability::additive(&mut sample),
        Kind::Reward { ceiling } => reward::expectation(&mut sample, ceiling),
        Kind::Witness { wanted } => witness::search(&mut sample, wanted),
    };
    let answer = answer.unwrap_or_else(|interruption| sample.interrupted(interruption));
    Answer { stats: sample.stats(), ..answer }
}

type Work<T> = Result<T, Interruption>;
