//! Tells which of the states that were found no escape are certainly stuck.

use surely_linear::{Conjunction, Constraint};
use surely_polyhedra::{Polyhedron, Rates};
use surely_system::LocationId;

use super::divergence::Case;
use super::escape::{Goal, Images, Way, escape};
use super::stops::Layouts;
use crate::lasso::kept_by_shift;
use crate::polyhedral::{Time, Unfolded, subtract};

#[derive(Default)]
pub(super) struct Stuck {
    pub states: Vec<Polyhedron>,
    /// Further states may be stuck too.
    pub is_partial: bool,
}

/// `whole` is the set that the case is from, and `around` holds all that delays lead to from there.
pub(super) fn stuck_states(
    layouts: &mut Layouts,
    case: &Case,
    whole: &Polyhedron,
    around: impl FnOnce() -> Option<Polyhedron>,
) -> Stuck {
    let frozen = frozen(layouts, case.location, &case.set);
    let (system, layout) = (layouts.system, layouts.at(case.location));
    let mut walls = case.stop.into_iter().flat_map(|(room, stop)| &layout.rooms[room].stops[stop].walls);
    // Against walls that are reached, a dead end leads on to a frozen state.
    if !frozen.states.is_empty() || walls.all(|wall| wall.is_reached) {
        return frozen;
    }
    let states = around().and_then(|around| dead_ends(layouts, case.location, whole, &around));
    let is_straight = !system.is_affine && matches!(system.time(case.location), Time::Convex(_));
    Stuck { is_partial: frozen.is_partial || states.is_none() || !is_straight, states: states.unwrap_or_default() }
}

/// The states from which no number of jumps leads to a positive delay.
fn frozen(layouts: &mut Layouts, id: LocationId, set: &Polyhedron) -> Stuck {
    let (mut pending, mut frozen) = (vec![set.clone()], Stuck::default());
    while let Some(set) = pending.pop() {
        let way = match escape(layouts, id, &set, Goal::MayWait, Images::Exact) {
            Way::TooLong => escape(layouts, id, &set, Goal::MayWait, Images::Blurred),
            way => way,
        };
        match way {
            Way::Out(escape) => pending.extend(subtract(vec![set], &[escape.source])),
            Way::Sealed => frozen.states.push(set),
            Way::TooLong => frozen.is_partial = true,
        }
    }
    frozen
}

/// The states from which time is bounded, and no edge can fire now or after any delay.
fn dead_ends(layouts: &mut Layouts, id: LocationId, set: &Polyhedron, around: &Polyhedron) -> Option<Vec<Polyhedron>> {
    let (system, layout) = (layouts.system, layouts.at(id));
    let derivatives = layout.motion.as_ref()?.within(around)?;
    let closed =
        |sides: &[Constraint]| system.universe().meet(&sides.iter().map(Constraint::closure).collect::<Vec<_>>());
    let pieces = system.within_invariant(id, around).filter_map(|piece| closed(&piece.constraints()));
    let space = Polyhedron::hull_of(pieces)?.constraints();
    // By Farkas's lemma, some form is then bounded on the invariant and falls at a rate that is bounded away from 0.
    let staying: Conjunction = space.iter().map(kept_by_shift).collect();
    if closed(&derivatives.constraints())?.meet(&staying).is_some() {
        return None;
    }
    let by_readings = system.offers(id).readings.iter().flat_map(|offer| {
        let Unfolded { mut found, beyond } = system.where_enabled(id, offer);
        found.extend(beyond.iter().filter_map(|fault| system.universe().meet(&fault.region)));
        system.allowed(id, offer, found)
    });
    let enabled = system.fixed_transitions(id).iter().flat_map(|fixed| system.enabled(fixed)).chain(by_readings);
    let exits = enabled.flat_map(|set| system.clip(id, &[set.constraints()]));
    let ends = layout.ends.iter().filter_map(|end| system.universe().meet(&[end.as_slice(), &space].concat()));
    let backwards = Rates::new(&derivatives).reversed();
    let before = |exit: Polyhedron| [exit.elapse_positive(&backwards), exit];
    Some(subtract(vec![set.clone()], &exits.chain(ends).flat_map(before).collect::<Vec<_>>()))
}
