//! The zone graph as a decision process in which each move earns for the shortest or the longest delay that it can take.
//!
//! On the side that favours the scheduler, a move is there if some state of the zone can make it, with the best duration of
//! any. On the other, every state must be able to, and the duration is one that each can come near to. The two values meet
//! where no zone hides a difference, as when each jump resets the reals that the next delay depends on.

use num_traits::{Signed, Zero};
use surely_linear::{Constraint, Linear, Relation};
use surely_model::{Optimum, Rational};
use surely_polyhedra::Polyhedron;
use surely_system::Direction;

use super::Rewards;
use super::process::{GOAL, MISSED, Process, START};
use crate::probability::bounds::End;
use crate::probability::domain::{Domain, is_covered};
use crate::probability::linear::Hybrid;
use crate::probability::zones::{Exit, Kind, Step, ZoneId, Zones};

/// The bound that a process gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Low,
    High,
}

struct Builder<'z, 'a, 'm> {
    zones: &'z Zones<'a, Hybrid<'m>>,
    rewards: Rewards<'m>,
    optimum: Optimum,
    side: Side,
    process: Process,
}

/// The states after the zones are the branches of the firings.
pub(super) fn process<'m>(
    zones: &Zones<Hybrid<'m>>,
    rewards: Rewards<'m>,
    optimum: Optimum,
    side: Side,
) -> Result<Process, End> {
    let (mut builder, mut branches) = (Builder { zones, rewards, optimum, side, process: Process::new() }, Vec::new());
    for (id, zone) in zones.list.iter().enumerate() {
        match &zone.kind {
            Kind::Start | Kind::Entry(_) => builder.choose(id, 0)?,
            Kind::Unexplored if side == Side::High => builder.process.add_row(Process::SKIP, 1, [MISSED]),
            Kind::Goal | Kind::Unexplored => builder.process.add_row(Process::SKIP, 1, [GOAL]),
            Kind::Firing { location, transition, weights } => {
                let reward = rewards.per_firing(*location, *transition)?;
                let (action, first) =
                    (builder.process.action(Some(weights.clone()), reward, false), zones.list.len() + branches.len());
                builder.process.add_row(action, 1, START + first as u32..);
                branches.extend((0..weights.len()).map(|branch| (id, branch)));
            }
        }
        builder.process.end_state();
    }
    for (id, branch) in branches {
        builder.choose(id, branch)?;
        builder.process.end_state();
    }
    Ok(builder.process)
}

impl Builder<'_, '_, '_> {
    fn favours_scheduler(&self) -> bool {
        (self.optimum == Optimum::Max) == (self.side == Side::High)
    }

    fn choose(&mut self, id: ZoneId, branch: usize) -> Result<(), End> {
        let (zones, model) = (self.zones, self.zones.domain);
        let zone = &zones.list[id];
        if (self.optimum, self.side) == (Optimum::Max, Side::Low) {
            // Whatever comes after earns no less than nothing.
            self.process.add_row(Process::SKIP, 1, [GOAL]);
        }
        if let (Optimum::Max, Side::High, Kind::Entry((location, piece))) = (self.optimum, self.side, &zone.kind) {
            let terrain = model.terrain(*location, zones.view);
            let (later, ends) = (terrain.delay(*piece, &zone.set, Direction::Forward), model.ends_in(*location));
            if terrain.goal.is_empty() && later.iter().any(|set| ends.iter().any(|end| set.meet(end).is_some())) {
                self.process.add_row(Process::SKIP, 1, [MISSED]);
            }
        }
        for (number, &Exit { step, to, .. }) in zone.exits.iter().enumerate().filter(|(_, exit)| exit.branch == branch)
        {
            let Some(mut duration) = self.duration(id, number) else { continue };
            let mut reward = Rational::zero();
            if let Kind::Entry((location, _)) = zone.kind {
                let is_there = matches!(zones.list[to].kind, Kind::Goal) && self.optimum == Optimum::Max;
                let rate = self.rewards.per_time(location)?;
                // A scheduler that can wait as long as it likes may also wait for ever, unless it wants to end.
                if is_there || duration.is_none() && rate.is_zero() && !self.favours_scheduler() {
                    duration = Some(Rational::zero());
                }
                reward += rate * duration.clone().unwrap_or_default();
                if let Step::Jump { transition } = step {
                    reward += self.rewards.per_firing(location, transition)?;
                }
            }
            let action = self.process.action(None, reward, duration.as_ref().is_some_and(Signed::is_positive));
            self.process.add_row(action, 1, [if duration.is_some() { START + to as u32 } else { MISSED }]);
        }
        Ok(())
    }

    /// None if the move is not there. The duration is none if it has no bound.
    fn duration(&self, id: ZoneId, exit: usize) -> Option<Option<Rational>> {
        let (zones, model) = (self.zones, self.zones.domain);
        let (zone, time) = (&zones.list[id], Linear::variable(model.system.dimension() - 1));
        // Seen from the end of the move, the time is minus its duration.
        let end = model.at_time_zero(&model.at_any_time(&zones.list[zone.exits[exit].to].set))?;
        let own = model.at_any_time(&zone.set);
        let starts: Vec<_> =
            zones.before(id, exit, &end).iter().filter_map(|set| set.meet(&own.constraints())).collect();
        let covers =
            |sets: &[Polyhedron]| is_covered(&own, &sets.iter().map(|it| model.at_any_time(it)).collect::<Vec<_>>());
        if !matches!(zone.kind, Kind::Entry(_)) {
            let is_possible = matches!(zone.kind, Kind::Start) || self.favours_scheduler() || covers(&starts);
            return is_possible.then(|| Some(Rational::zero()));
        }
        let shortest = starts.iter().filter_map(|set| Some(-set.maximum(&time)?.value)).min()?;
        let longest = starts.iter().map(|set| Some(-set.minimum(&time)?.value)).collect::<Option<Vec<_>>>();
        let longest = longest.and_then(|all| all.into_iter().max());
        let (best, worst) =
            if self.optimum == Optimum::Min { (Some(shortest), longest) } else { (longest, Some(shortest)) };
        if self.favours_scheduler() {
            return Some(best);
        }
        // By convexity, a state can come as near as it likes to a duration that the closure gives it.
        let near_best = |set: &Polyhedron| match &best {
            Some(best) => {
                let is_best = Constraint::new(time.minus(&Linear::constant(-best)), Relation::Equal);
                let closure: Vec<_> = set.constraints().iter().map(Constraint::closure).chain([is_best]).collect();
                set.meet(&model.at_any_time(&model.universe().meet(&closure)?).constraints())
            }
            None => set.minimum(&time).is_none().then(|| set.clone()).filter(|set| {
                let mut longer = set.clone();
                longer.add_ray(model.system.dimension() - 1, false);
                set.contains(&longer)
            }),
        };
        let is_best_for_all = covers(&starts.iter().filter_map(near_best).collect::<Vec<_>>());
        covers(&starts).then_some(if is_best_for_all { best } else { worst })
    }
}
