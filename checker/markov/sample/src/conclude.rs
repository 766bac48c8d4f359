//! From bounds, or from an interruption, to an answer.

use surely_engine::{Answer, Estimate, Finding, Refusal, Trace};
use surely_markov::{Fragment, Halt};

use crate::estimate;
use crate::interruption::Interruption;
use crate::question::{Decision, Kind, Role, Threshold};
use crate::sample::Sample;
use crate::tally::Example;

impl Sample<'_> {
    /// `few_undecided` says that the undecided paths do not outweigh the error that was asked for.
    pub(crate) fn conclude(&mut self, estimate: Estimate, few_undecided: bool) -> Answer {
        let threshold = self.question.threshold;
        let mut answer = match threshold.map(|it| (it, it.decide((estimate.low, estimate.high)))) {
            Some((_, Decision::Holds)) => Answer::new(Finding::Holds),
            Some((threshold, Decision::Violated)) => self.violation(threshold, &estimate),
            _ if !few_undecided => Answer::unknown(Refusal::inconclusive(self.too_many_undecided())),
            Some((threshold, Decision::Open)) => Answer::unknown(Refusal::inconclusive(self.too_close(threshold))),
            None if let Some(reason) = self.too_near_an_end(&estimate) => {
                Answer::unknown(Refusal::inconclusive(reason))
            }
            None => Answer::new(Finding::Number),
        };
        answer.notes.extend(self.undecided_note().filter(|_| few_undecided));
        Answer { estimate: Some(estimate), ..answer }
    }

    /// Who did not ask for sampling expects digits, and would read an estimate of 0 or 1 as that value.
    fn too_near_an_end(&self, &Estimate { value, low, high, .. }: &Estimate) -> Option<String> {
        let is_probability = matches!(self.question.kind, Kind::Probability);
        let (end, gap) = if is_probability && value > 0.5 { (1.0, 1.0 - high) } else { (0.0, low.max(-high)) };
        let has_no_digit = is_probability && gap < high - low && (value - end).abs() <= self.question.epsilon;
        let advice = if is_probability && end == 0.0 { "`relative: true`" } else { "a smaller `epsilon`" };
        (self.question.role == Role::Fallback && low < high && (gap <= 0.0 || has_no_digit)).then(|| {
            format!("{} paths cannot tell the value from {end}; try {advice}, or `engine: numeric`", self.tally.paths())
        })
    }

    fn violation(&mut self, threshold: Threshold, estimate: &Estimate) -> Answer {
        let is_too_low = estimate.value < threshold.at;
        let (example, group) = match is_too_low {
            true => (self.tally.least, &self.tally.rejected),
            false => (self.tally.greatest, &self.tally.accepted),
        };
        let (exists, note) = match (self.question.kind, is_too_low) {
            (Kind::Reward { .. }, true) => (true, "The trace is the sampled path that earns least."),
            (Kind::Reward { .. }, false) => (true, "The trace is the sampled path that earns most."),
            (_, true) => (group.paths > 0, "The trace is the shortest sampled path on which the formula is false."),
            (_, false) => (group.paths > 0, "The trace is the shortest sampled path on which the formula is true."),
        };
        let example = example.filter(|_| exists);
        let trace = self.example(example);
        let note = example.map(|example| match trace {
            Some(_) => note.to_owned(),
            None => format!("A sample path has {} steps, which are too many to show.", example.steps),
        });
        Answer { trace, notes: note.into_iter().collect(), ..Answer::new(Finding::Violated) }
    }

    pub(crate) fn example(&mut self, example: Option<Example>) -> Option<Trace> {
        let Example { index, steps, .. } = example?;
        self.workers.walker().trace(self.question.path(index), steps)
    }

    fn too_close(&self, Threshold { at, .. }: Threshold) -> String {
        let paths = self.tally.paths();
        let advice = match self.question.kind {
            Kind::Probability if at == 0.0 || at == 1.0 => "no sample can rule out a rare path",
            Kind::Probability if self.question.relative => {
                "the estimate is within the relative error of it; try a smaller `epsilon`"
            }
            Kind::Probability if at < self.question.epsilon => "try `relative: true`",
            _ => "try a smaller `epsilon`",
        };
        format!("the threshold {at} lies within the bounds after {paths} paths: {advice}, or use `engine: numeric`")
    }

    fn undecided(&self) -> String {
        let undecided = &self.tally.undecided;
        format!("{} of {} paths are undecided after {} steps", undecided.paths, self.tally.paths(), undecided.longest)
    }

    pub(crate) fn undecided_note(&self) -> Option<String> {
        (self.tally.undecided.paths > 0).then(|| format!("{}, and widen the bounds.", self.undecided()))
    }

    fn too_many_undecided(&self) -> String {
        let cause = match self.question.experiment.fragment() {
            Fragment::Bounded => "".into(),
            Fragment::Positive => ", and only the lower bound is sure to approach the value with depth".into(),
            Fragment::Negative => ", and only the upper bound is sure to approach the value with depth".into(),
            Fragment::General { operator, .. } => {
                format!(", as no finite path need settle `{operator}` together with another unbounded operator")
            }
        };
        format!("{}{cause}; try a greater `depth`, or `engine: numeric`", self.undecided())
    }

    pub(crate) fn interrupted(&mut self, interruption: Interruption) -> Answer {
        let paths = self.tally.paths();
        let reason = match interruption {
            Interruption::Halted(index) => return self.halted(index),
            Interruption::Stopped(stop) => {
                Refusal::stopped(stop, format!("after {paths} paths; allow more, or a greater `epsilon`"))
            }
            Interruption::TooMany(needed) => Refusal::inconclusive(format!(
                "this needs {needed:.1e} paths, past the limit of 1e12; try a greater `epsilon`"
            )),
            Interruption::NoLowerBound if self.tally.undecided.paths > 0 => {
                Refusal::inconclusive(self.too_many_undecided())
            }
            Interruption::NoLowerBound => Refusal::inconclusive(format!(
                "none of {paths} paths satisfies the formula, so there is no lower bound for a relative error; compare \
                 the probability with a positive threshold, or leave out `relative`"
            )),
        };
        Answer { estimate: estimate::so_far(self.question, &self.tally), ..Answer::unknown(reason) }
    }

    /// Follows the path again, to learn why it halts.
    fn halted(&mut self, index: u64) -> Answer {
        let (path, walker) = (self.question.path(index), self.workers.walker());
        let walk = match self.budget.run(|| walker.walk(path, self.question.depth.unwrap_or(u64::MAX))) {
            Ok(walk) => walk,
            Err(stop) => return Answer::unknown(Refusal::stopped(stop, "on the way to an error in the model")),
        };
        match walk {
            Err(Halt::Fault(fault)) => {
                let trace = walker.trace(path, u64::MAX);
                let notes = trace.is_none().then(|| "The path to this state is too long to show.".into());
                Answer {
                    notes: notes.into_iter().collect(),
                    is_trace_too_long: trace.is_none(),
                    ..Answer::fault(*fault, trace)
                }
            }
            Err(Halt::Unsupported(reason)) => Answer::unknown(Refusal::unsupported(reason)),
            Ok(_) => Answer::unknown(Refusal::inconclusive("a shard met an error that its path does not have here")),
        }
    }
}
