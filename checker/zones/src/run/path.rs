//! The constraints along a way through zones.

use surely_dbm::{Constraint, Zone};
use surely_engine::Firing;
use surely_model::ActionId;

use super::names::Names;
use crate::semantics::effects::{Kind, Reset};
use crate::semantics::frame::{Frame, Piece};
use crate::semantics::step::{Stepper, Via};
use crate::semantics::survey::{Entry, Rules};
use crate::semantics::time::Flow;
use crate::unfit::{Fit, NO_RUN};

/// One transition, and the delay after it.
#[derive(Clone)]
pub(crate) struct Leg {
    pub kind: Kind,
    pub action: Option<ActionId>,
    pub firings: Vec<Firing>,
    pub guard: Piece,
    pub resets: Vec<Reset>,
    /// The location that it leads to.
    pub values: Vec<i32>,
    /// What holds before the delay, and after it.
    pub entry: Piece,
    pub exit: Piece,
    pub elapses: bool,
    pub paused: Vec<u16>,
}

#[derive(Clone, Default)]
pub(crate) struct Path {
    /// The first is the start.
    pub legs: Vec<Leg>,
    /// What holds at the end.
    pub goal: Piece,
    /// A bound that ends time in the last location, if the goal has states on one.
    wall: Option<Constraint>,
}

impl Path {
    /// If the last via is a failure, the path ends where that can fire.
    pub(crate) fn along(rules: &Rules, vias: &[Via], goal: &[Constraint]) -> Fit<Self> {
        let (mut stepper, mut names) = (Stepper::new(rules), Names::new(rules));
        let mut path = Self { goal: goal.to_vec(), ..Self::default() };
        stepper.load_start()?;
        for (number, via) in (1..).zip(vias) {
            if via.transition as usize >= stepper.transitions().all.len() || !stepper.fire(via.transition as usize) {
                return Err(NO_RUN);
            }
            let (all, fired) = (stepper.transitions(), stepper.fired());
            let (kind, action, guard) = (fired.kind, fired.action, all.guard(fired).to_vec());
            if kind == Kind::Failure {
                path.goal = guard;
                break;
            }
            let (firings, resets, values) =
                (all.firings(rules.timed, fired), all.resets(fired).to_vec(), stepper.target.clone());
            let shape = stepper.survey()?.clone();
            let (time, count) = (shape.time(), stepper.arrive(&shape)?);
            let arrival = (usize::from(via.arrival) < count).then(|| stepper.arrival(via.arrival.into()).clone());
            let arrival = arrival.ok_or(NO_RUN)?;
            let (mut entry, exit, elapses) = match (kind, &time.flow) {
                _ if shape.entry == Entry::Fails => Default::default(),
                (Kind::Passage(at), Flow::Piecewise(passages)) => {
                    (Piece::new(), passages[at as usize].to.clone(), true)
                }
                (_, flow) => {
                    (time.region[arrival.piece].clone(), time.region[arrival.piece].clone(), *flow == Flow::Convex)
                }
            };
            // Later guards leave out what the zone cannot meet, so the run must stay on its side of each split.
            let frame = Frame::of(&shape.clocks);
            let side = |split: &Constraint| {
                if frame.part(&arrival.zone, &[*split]).is_some() { *split } else { split.negated() }
            };
            entry.extend(shape.details.iter().flat_map(|details| &details.diagonals).map(side));
            let paused = shape.details.as_ref().map(|details| details.paused.clone()).unwrap_or_default();
            let leg = Leg { kind, action, firings, guard, resets, values, entry, exit, elapses, paused };
            if number < vias.len() {
                stepper.load(&stepper.key.clone(), &shape, &arrival.zone)?;
            } else {
                path.wall = wall(&frame, &arrival.zone, goal, &leg);
            }
            let leg = names.restore(leg, &stepper.renaming, path.legs.last())?;
            path.legs.push(leg);
        }
        names.rename(&mut path.goal);
        names.rename(path.wall.as_mut_slice());
        Ok(path)
    }

    /// The same, up to the instant at which time ends.
    pub(crate) fn up_to_the_wall(mut self) -> Self {
        self.goal.extend(self.wall);
        self
    }
}

fn wall(frame: &Frame, zone: &Zone, goal: &[Constraint], leg: &Leg) -> Option<Constraint> {
    let ceilings = leg.exit.iter().filter(|bound| bound.minus == 0 && !leg.paused.contains(&bound.plus));
    let mut walls = ceilings.map(|ceiling| Constraint::at_least(ceiling.plus, ceiling.bound.constant()));
    walls.find(|wall| frame.part(zone, &[goal, &[*wall]].concat()).is_some())
}
