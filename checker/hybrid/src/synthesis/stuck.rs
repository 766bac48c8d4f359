//! Takes the values with which time stops out of the safe ones, or tells of them where a goal is not reached.

use surely_budget::meter;
use surely_engine::{Answer, Finding, Timelock};

use super::parts::Parts;
use super::predicate::coalesce;
use crate::job::Job;
use crate::parameters::Parameters;
use crate::polyhedral::{States, subtract};
use crate::reachability::Witness;
use crate::scrutiny::{Effort, UNSETTLED, remark};
use crate::timelock::{Ends, Fate, fate};

/// So many searches for a timelock may use up their effort, before the values that are left count as undecided.
const MAX_EFFORTS: u64 = 8;

/// Gives an answer with nothing but the remarks on time.
pub(super) fn exclude(job: Job, parameters: &Parameters, parts: &mut Parts, own_work: u64) -> Answer {
    let mut remarks = Answer::new(Finding::Holds);
    let effort = job.effort_for_time();
    let (work, before) = (effort.work(job.system, own_work), meter::spent());
    let mut has_stuck = false;
    let outcome = job.budget.run(|| {
        let ends = Ends::of(job.system);
        while meter::spent() - before < MAX_EFFORTS.saturating_mul(work) {
            let start = parameters.start(&parts.safe);
            match (fate(job.system, States::Listed(&start), &ends, work, job.budget), effort) {
                (Fate::Stuck(Witness::Path(path)), Effort::Thorough) => {
                    has_stuck = true;
                    let stuck = parameters.following(&path);
                    let safe = coalesce(subtract(parts.safe.clone(), &stuck));
                    let lost = subtract(parts.safe.clone(), &safe);
                    parts.violating.extend(lost);
                    parts.safe = safe;
                }
                (fate, Effort::Thorough) if fate.is_evidently_stuck() => {
                    has_stuck = true;
                    break;
                }
                (fate, _) => return Some((fate, ends)),
            }
        }
        None
    });
    if has_stuck {
        remarks.notes.push("With some values time stops, so they count as unsafe.".into());
    }
    let at_best = if has_stuck { Timelock::OnlyWhereUnsafe } else { Timelock::Absent };
    remarks.timelock = Some(match &outcome {
        Ok(Some((fate, _))) => fate.timelock().max(at_best),
        _ => Timelock::Unsettled,
    });
    match outcome {
        Ok(Some((fate, ends))) => meter::overtime(|| remark(job.system, &ends, &fate, effort, &mut remarks)),
        _ if has_stuck => {
            parts.open.append(&mut parts.safe);
            remarks.notes.push("The search for all such values gave up; `allow_timelock` does without it.".into());
        }
        _ => remarks.notes.extend(effort.doubt(UNSETTLED)),
    }
    remarks
}

/// The same for `synthesize reachable`. A run to the goal stands whatever follows, and a value with none is outside the
/// region either way, so only the reason is in question.
pub(super) fn mention(job: Job, parameters: &Parameters, parts: &Parts, own_work: u64) -> Answer {
    let mut remarks = Answer::new(Finding::Holds);
    if parts.safe.is_empty() {
        return remarks;
    }
    let effort = job.effort_for_time();
    let found = job.budget.run(|| {
        let (ends, start) = (Ends::of(job.system), parameters.start(&parts.safe));
        (fate(job.system, States::Listed(&start), &ends, effort.work(job.system, own_work), job.budget), ends)
    });
    let Ok((fate, ends)) = found else { return unsettled() };
    remarks.timelock = Some(fate.timelock());
    match fate {
        Fate::Stuck(_) => remarks.notes.push("With some of the values that do not reach it, time stops.".into()),
        _ => meter::overtime(|| remark(job.system, &ends, &fate, effort, &mut remarks)),
    }
    remarks
}

/// The remarks when there was no time for any.
pub(super) fn unsettled() -> Answer {
    Answer { notes: vec![UNSETTLED.into()], timelock: Some(Timelock::Unsettled), ..Answer::new(Finding::Holds) }
}
