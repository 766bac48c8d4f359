//! The search for a path to a state, which can show that one is reachable and never that none is.
//!
//! It follows as many paths as an estimate would, and stops at the first look that has one. That path is the proof, so
//! the answer is certain and spends no delta.

use surely_engine::{Answer, Finding, Refusal};

use crate::interruption::Interruption;
use crate::sample::Sample;
use crate::schedule::{additive_paths, looks};

pub(super) fn search(sample: &mut Sample, wanted: bool) -> Result<Answer, Interruption> {
    let paths = additive_paths(sample.question)?;
    sample.planned = Some(paths);
    for look in looks(paths) {
        sample.grow(look)?;
        if sample.tally.accepted.paths > 0 {
            let too_long = "a sampled path reaches such a state, but is too long to be replayed; try `engine: numeric`";
            let finding = if wanted { Finding::Holds } else { Finding::Violated };
            let found = |trace| Answer { trace: Some(trace), ..Answer::new(finding) };
            return Ok(sample
                .example(sample.tally.greatest)
                .map_or_else(|| Answer::unknown(Refusal::inconclusive(too_long)), found));
        }
    }
    Ok(Answer::unknown(Refusal::inconclusive(format!(
        "none of {paths} sampled paths of up to {} steps reaches such a state, and sampling cannot show that no path \
         does; try `engine: numeric`",
        sample.depth
    ))))
}
