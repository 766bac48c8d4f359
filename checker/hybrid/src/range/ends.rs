//! A run to each end of a range.
//!
//! The search notes the first set in which it meets the furthest value, so the way there is a shortest one. An end that a
//! cycle has pushed to infinity keeps the furthest value that the search saw, after some turns of that cycle.

use num_traits::{One, Signed, Zero};
use surely_budget::meter;
use surely_engine::{End, EndTrace, EndTraces, Interval, Side};
use surely_linear::{Conjunction, Constraint, Linear, Relation};
use surely_model::Rational;
use surely_search::NodeId;

use crate::job::Job;
use crate::search::{Goal, Hit, Search};

/// A quick trace may take this much work, beside as much as the search took.
const LEAST_WORK: u64 = 100_000;
/// A run comes this many times nearer to an open end than the range is wide, and goes as much further than the other end
/// towards an infinite one.
const CLOSENESS: i32 = 100;

/// Some states of a set of the search, with the value as it is there.
pub(super) struct Place {
    pub node: NodeId,
    pub region: Conjunction,
    pub form: Linear,
}

/// For each side, where the furthest value is, and that value unless it is infinite.
#[derive(Default)]
pub(super) struct Extremes([Option<(Place, Option<End>)>; 2]);

impl Extremes {
    /// `known` are the values so far, and `values` those of a new place.
    pub(super) fn include(&mut self, values: &Interval, known: Option<&Interval>, place: impl Fn() -> Place) {
        for (side, extreme) in Side::BOTH.into_iter().zip(&mut self.0) {
            let is_further = known.is_none_or(|known| match (values.end(side), known.end(side)) {
                (_, None) => false,
                (None, _) => true,
                (Some(new), Some(old)) if new.at == old.at => old.open && !new.open,
                (Some(new), Some(old)) => (new.at > old.at) == (side == Side::High),
            });
            if is_further {
                *extreme = Some((place(), values.end(side).cloned()));
            }
        }
    }

    pub(super) fn traces(
        self,
        job: Job,
        search: &Search,
        range: &Interval,
        sides: &[Side],
        own_work: u64,
    ) -> Vec<EndTrace> {
        let work = match job.settings.end_traces {
            EndTraces::Omitted => return Vec::new(),
            EndTraces::IfQuick => own_work.saturating_add(LEAST_WORK),
            EndTraces::Always => u64::MAX,
        };
        let trace = |(side, extreme): (Side, Option<(Place, Option<End>)>)| {
            let (Place { node, mut region, form }, end) = extreme?;
            let outwards = if side == Side::High { Rational::one() } else { -Rational::one() };
            let threshold = match end {
                Some(End { at, open: false }) => at,
                Some(End { at, open: true }) => at - outwards * nearness(range),
                None => outwards * farness(range),
            };
            let excess = form.minus(&Linear::constant(threshold));
            region.push(Constraint::new(if side == Side::High { excess } else { excess.negated() }, Relation::AtLeast));
            let path = search.path(&Hit { node, goal: Goal { region, fault: None } });
            let find = || meter::limited(work, || path.trace(job.system));
            let trace = job.budget.run(find).ok()???;
            let real = |real: usize| trace.last_state()[job.system.space.reals[real].index()].to_rational();
            let value = form.terms().fold(form.offset(), |sum, (variable, factor)| sum + factor * real(variable));
            Some(EndTrace { side, trace, value: Some(value.into()) })
        };
        Side::BOTH.into_iter().zip(self.0).filter(|(side, _)| sides.contains(side)).filter_map(trace).collect()
    }
}

/// The greatest power of ten that is at most `size`, which is positive.
fn power_of_ten_below(size: &Rational) -> Rational {
    let (ten, digits) =
        (Rational::from_integer(10.into()), |whole: &num_bigint::BigInt| whole.to_string().len() as i32);
    let power = ten.pow(digits(size.numer()) - digits(size.denom()));
    if power > *size { power / ten } else { power }
}

fn nearness(range: &Interval) -> Rational {
    let width = range.low.as_ref().zip(range.high.as_ref()).map(|(low, high)| &high.at - &low.at);
    let scale = width.filter(|width| !width.is_zero()).map_or_else(Rational::one, |width| power_of_ten_below(&width));
    scale / Rational::from_integer(CLOSENESS.into())
}

fn farness(range: &Interval) -> Rational {
    let size = range.low.iter().chain(&range.high).map(|end| end.at.abs()).fold(Rational::one(), Rational::max);
    power_of_ten_below(&size) * Rational::from_integer(CLOSENESS.into())
}
