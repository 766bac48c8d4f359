//! Shows that time is bounded from some reachable state, with one more clock and an over-approximation.

use surely_engine::Finding;
use surely_linear::{Constraint, Linear, Relation};
use surely_model::{Diagnostic, Rational, Span};
use surely_polyhedra::Polyhedron;
use surely_system::LocationId;

use super::bounce::{self, Bound};
use super::divergence::{Case, states_of};
use super::explain::blame;
use super::inquiry::{Inquiry, hulls};
use super::stops::Layouts;
use crate::affine;
use crate::polyhedral::{StateSet, States, System, with_clock};
use crate::reachability::Probe;
use crate::verdict::Evidence;

/// The most locations from which a bound is sought, once there is none from the start.
const MAX_LOCATIONS: usize = 4;
const MAX_AFFINE_COVERS: usize = 4;

#[derive(Clone)]
pub(crate) struct Zeno {
    pub warning: Diagnostic,
    pub gets_stuck: GetsStuck,
    /// Time is bounded on every run, and not only on some.
    pub is_universal: bool,
    /// States that runs approach, and certainly never reach.
    pub(super) limit: Option<Polyhedron>,
}

/// Whether some run also comes to a halt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GetsStuck {
    No,
    Perhaps,
    /// The delays do not shrink, so only the stuck states that are in sight can explain the bound.
    Evidently,
}

impl Inquiry<'_> {
    /// `suspects` are where time may be held up.
    pub(super) fn zeno(&self, layouts: &mut Layouts, cover: &StateSet, suspects: &[Case]) -> Option<Zeno> {
        let system = self.system;
        let mut by_location: Vec<&Case> = suspects.iter().filter(|case| case.stop.is_some()).collect();
        by_location.sort_by_key(|case| case.location);
        by_location.dedup_by_key(|case| case.location);
        if let Some(Bound { time, limit }) = self.bound(layouts, cover, &system.list(self.start), &by_location) {
            let warning = warning(layouts, &by_location, time.map(|time| format!(": it never passes {time}")))?;
            return Some(Zeno { warning, gets_stuck: GetsStuck::Perhaps, is_universal: true, limit });
        }
        by_location.iter().take(MAX_LOCATIONS).find_map(|case| {
            let start = self.reachable_near(cover, suspects, case.location)?;
            self.bound(layouts, cover, &start, &[case])?;
            let warning = warning(
                layouts,
                &[case],
                Some(format!(" on some of the runs that get to this invariant{}", system.with_modes(case.location))),
            )?;
            Some(Zeno { warning, gets_stuck: GetsStuck::Perhaps, is_universal: false, limit: None })
        })
    }

    /// States of the location, of which at least one is reachable.
    fn reachable_near(&self, cover: &StateSet, suspects: &[Case], id: LocationId) -> Option<StateSet> {
        let system = self.system;
        if system.is_affine {
            let all = StateSet::from([(id, cover.get(&id)?.clone())]);
            return matches!(self.probe(&StateSet::from([(id, vec![system.universe().clone()])])), Probe::Met(_))
                .then_some(all);
        }
        let Probe::Met(witness) = self.probe(&StateSet::from([states_of(suspects).remove_entry(&id)?])) else {
            return None;
        };
        let (_, point) = system.position(witness.answer(system, self.budget, Finding::Violated).trace?.last_state());
        Some(StateSet::from([(id, vec![Polyhedron::from_point(&point)])]))
    }

    fn bound(&self, layouts: &mut Layouts, cover: &StateSet, start: &StateSet, suspects: &[&Case]) -> Option<Bound> {
        let mut bounces = suspects.iter().filter(|_| self.system.is_affine);
        bounces.find_map(|case| bounce::bound(layouts, cover, start, case)).or_else(|| self.clock_bound(start))
    }

    fn clock_bound(&self, start: &StateSet) -> Option<Bound> {
        let (network, clock) = (with_clock(self.system.network(), Span::default()), self.system.dimension());
        let timed = System::new(&network, self.system.is_affine, true);
        let at_zero = [Constraint::new(Linear::variable(clock), Relation::Equal)];
        let lifted = |set: &Polyhedron| timed.universe().meet(&[&set.constraints(), &at_zero[..]].concat());
        let start: StateSet = start
            .iter()
            .map(|(id, sets)| (timed.locate(self.system.values(*id)), sets.iter().filter_map(lifted).collect()))
            .collect();
        let latest = |cover: StateSet| {
            let sets = cover.iter().flat_map(|(id, sets)| sets.iter().map(move |set| (*id, set)));
            sets.map(|(id, set)| {
                let closure: Vec<_> = set.constraints().iter().map(Constraint::closure).collect();
                let may_end = |end: &Vec<_>| timed.universe().meet(&[&closure[..], end].concat()).is_some();
                let is_unending = !self.ends.regions(&timed, id).iter().any(may_end);
                set.maximum(&Linear::variable(clock)).filter(|_| is_unending).map(|most| most.value)
            })
            .try_fold(Rational::default(), |latest, time| Some(latest.max(time?)))
        };
        let time = if timed.is_affine {
            affine::covers(&timed, States::Listed(&start)).take(MAX_AFFINE_COVERS).flatten().find_map(latest)
        } else {
            latest(hulls(&timed, States::Listed(&start), self.parameters, Some(clock)))
        };
        time.map(|time| Bound { time: Some(time), limit: None })
    }
}

fn warning(layouts: &mut Layouts, suspects: &[&Case], how: Option<String>) -> Option<Diagnostic> {
    let system = layouts.system;
    let mut spans = Vec::new();
    for case in suspects {
        let ((room, stop), layout) = (case.stop?, layouts.at(case.location));
        spans.extend(
            layout.rooms[room].stops[stop]
                .walls
                .iter()
                .flat_map(|wall| blame(system, case.location, wall))
                .map(|(_, span)| span),
        );
        let urgent = system.urgent_edges_in(case.location, &case.set).into_iter();
        spans.extend(urgent.map(|(owner, edge)| system.network().automaton(owner).edges[edge.index()].span));
    }
    spans.sort_unstable();
    spans.dedup();
    let first = spans.first().copied().or(system.network().automata.first().map(|automaton| automaton.span))?;
    let warning = Diagnostic::warning("zeno", first, format!("time is bounded{}", how.unwrap_or_default()))
        .with_help("a check says nothing of what would come later; if that is meant, accept it with `allow_timelock`");
    Some(spans.iter().skip(1).fold(warning, |warning, span| warning.with_label(*span, "this also forces a jump")))
}
