//! The constants that each clock may still be compared with, and the bounds of a zone that they make needless
//! (Behrmann, Bouyer, Larsen and Pelánek, "Lower and Upper Bounds in Zone-Based Abstractions of Timed Automata").

use surely_budget::meter;
use surely_dbm::{Bound, Constraint, NO_LIMIT, Zone};

use super::Room;

/// Each location's own constants pass backwards along the branches that keep the clock.
pub(super) fn propagate(rooms: &mut [Option<Room>], dimension: usize) {
    let mut entering = vec![Vec::new(); rooms.len()];
    for (source, room) in rooms.iter_mut().enumerate().filter_map(|(at, room)| Some((at, room.as_mut()?))) {
        room.limits = own_limits(room, dimension);
        for edge in &room.edges {
            let branches = edge.targets.iter().enumerate();
            branches.for_each(|(branch, target)| entering[target.index()].push((source, edge.effect.clone(), branch)));
        }
    }
    let (mut waiting, mut is_waiting): (Vec<usize>, _) = ((0..rooms.len()).collect(), vec![true; rooms.len()]);
    while let Some(target) = waiting.pop() {
        meter::spend(1 + entering[target].len() as u64 / 16);
        is_waiting[target] = false;
        let Some(later) = rooms[target].as_ref().map(|room| room.limits.clone()) else { continue };
        for (source, effect, branch) in &entering[target] {
            let Some(room) = &mut rooms[*source] else { continue };
            for (clock, _) in effect.origins[*branch].iter().enumerate().filter(|(_, origin)| origin.clock != 0) {
                let raised = [0, 1].map(|side| room.limits[clock][side].max(later[clock][side]));
                let has_grown = std::mem::replace(&mut room.limits[clock], raised) != raised;
                if has_grown && !std::mem::replace(&mut is_waiting[*source], true) {
                    waiting.push(*source);
                }
            }
        }
    }
}

fn own_limits(room: &Room, dimension: usize) -> Vec<[i32; 2]> {
    let mut limits = vec![[NO_LIMIT; 2]; dimension];
    let mut raise = |clock: u16, side: usize, test: &Constraint| {
        let limit = &mut limits[usize::from(clock)][side];
        *limit = test.bound.constant().abs().max(*limit);
    };
    // A scheduler may also need one of these to be false.
    let either_way = room.whole().goal.iter().chain(&room.urgent).flatten();
    for test in room.tests().filter(|test| test.is_diagonal()).chain(either_way) {
        raise(test.minus, 1, test);
        raise(test.plus, 0, test);
    }
    for test in room.tests() {
        raise(test.minus, 0, test);
        raise(test.plus, 1, test);
    }
    limits[0] = [0; 2];
    limits
}

/// `limits` gives the greatest lower and upper bound of a clock.
pub(super) fn extrapolated(zone: Zone, universe: &Zone, limits: impl Fn(u16) -> [i32; 2]) -> Zone {
    let clocks = || 0..zone.dimension() as u16;
    let is_past = |clock, side: usize| -zone.bound(0, clock).constant() > limits(clock)[side];
    let (mut kept, mut is_same) = (Vec::with_capacity(zone.dimension().pow(2)), true);
    for (plus, minus) in clocks().flat_map(|plus| clocks().map(move |minus| (plus, minus))) {
        let bound = zone.bound(plus, minus);
        let wider = match plus {
            _ if plus == minus || !bound.is_finite() => continue,
            0 if is_past(minus, 1) => Bound::below(-limits(minus)[1]).min(Bound::AT_MOST_ZERO),
            0 => bound,
            _ if bound.constant() > limits(plus)[0] || is_past(plus, 0) || is_past(minus, 1) => Bound::NONE,
            _ => bound,
        };
        is_same &= wider == bound;
        kept.extend(wider.is_finite().then_some(Constraint { plus, minus, bound: wider }));
    }
    if is_same { zone } else { universe.with(kept).expect("it holds the zone") }
}
