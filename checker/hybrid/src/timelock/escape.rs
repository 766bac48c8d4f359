//! Looks for jumps, with no delay between them, that take some states of a set out of where time is held up.
//!
//! It is a search over polyhedra in which no time passes, ordered by how often a way has left the automata that hold up
//! time. Only a search that has run out of sets, and not out of its limit, shows that there is no way out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_linear::{Conjunction, Constraint};
use surely_model::AutomatonId;
use surely_polyhedra::Polyhedron;
use surely_system::{Direction, Jump, LocationId, Transition};

use super::stops::{Layout, Layouts, StopId};
use crate::graph::Arrow;
use crate::polyhedral::{Image, System};

const MAX_SETS: usize = 400;
/// So many jumps of the automata that hold up time count as one jump of another, lest a loop of theirs starve the rest.
const JUMPS_PER_DETOUR: usize = 32;

/// Each also counts the end of a run as reached.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// A room, outside this stop if there is one.
    Leave(Option<StopId>),
    /// A room, outside all its stops.
    LeaveAll,
    /// A state from which time is not known to be unable to pass.
    MayWait,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Images {
    Exact,
    /// A jump leaves any value in what it assigns. That ends a search along a counter, and proves only `Sealed`.
    Blurred,
}

pub(super) struct Escape {
    /// The states that can take it.
    pub source: Polyhedron,
    pub arrows: Vec<Arrow>,
    pub location: LocationId,
    /// With none, the run has ended.
    pub room: Option<usize>,
    pub image: Polyhedron,
}

pub(super) enum Way {
    Out(Box<Escape>),
    /// No state of the set can get to the goal.
    Sealed,
    TooLong,
}

struct Node {
    location: LocationId,
    set: Polyhedron,
    parent: Option<(usize, Arrow)>,
    depth: usize,
}

/// Tries the automata that hold up time first, and as far as they go.
pub(super) fn escape(layouts: &mut Layouts, location: LocationId, set: &Polyhedron, goal: Goal, images: Images) -> Way {
    let system = layouts.system;
    let mut nodes = vec![Node { location, set: set.clone(), parent: None, depth: 0 }];
    if let Some(way) = arrival(layouts, &nodes, goal) {
        return way;
    }
    let mut seen: FxHashMap<LocationId, Vec<usize>> = FxHashMap::from_iter([(location, vec![0])]);
    // The detours so far, the node, and whether its turn is for the jumps of the other automata.
    let mut waiting = BinaryHeap::from([(Reverse(0), 0, false)]);
    while let Some((Reverse(detours), parent, is_detour)) = waiting.pop() {
        let (source, set, depth) = (nodes[parent].location, nodes[parent].set.clone(), nodes[parent].depth + 1);
        let pressing = pressing(layouts, source, &set);
        let is_due = |found: &Transition| found.edges.iter().any(|(mover, _)| pressing.contains(mover)) != is_detour;
        waiting.extend((!is_detour).then_some((Reverse(detours + 1), parent, true)));
        let exits = system.exits_from(source, &set);
        if !exits.faults.is_empty() {
            return Way::TooLong;
        }
        for (transition, found) in exits.iter().filter(|(_, found)| is_due(found)) {
            meter::spend(1);
            for (branch, &location) in (0..).zip(&found.targets) {
                let Some(image) = image(&found.jump, branch as usize, &set, images) else { continue };
                for set in system.within_invariant(location, &image) {
                    let known = seen.entry(location).or_default();
                    meter::spend(3 + known.len() as u64 / 4);
                    if known.iter().any(|node| nodes[*node].set.contains(&set)) {
                        continue;
                    }
                    known.push(nodes.len());
                    waiting.push((Reverse(detours + usize::from(depth % JUMPS_PER_DETOUR == 0)), nodes.len(), false));
                    let parent = Some((parent, Arrow { source, transition, branch }));
                    nodes.push(Node { location, set, parent, depth });
                    if let Some(way) = arrival(layouts, &nodes, goal) {
                        return if images == Images::Exact { way } else { Way::TooLong };
                    }
                }
            }
        }
        if nodes.len() > MAX_SETS {
            return Way::TooLong;
        }
    }
    Way::Sealed
}

pub(super) fn jump_of<'a>(system: &'a System, arrow: Arrow) -> &'a Jump {
    &system.transition(arrow.source, arrow.transition).jump
}

fn image(jump: &Jump, branch: usize, set: &Polyhedron, images: Images) -> Option<Polyhedron> {
    if !jump.guard.iter().all(|test| set.admits(test)) {
        return None;
    }
    let mut image = jump.follow(branch, set, Direction::Forward)?;
    if images == Images::Blurred {
        let update = &jump.branches[branch].update;
        image.forget(&(0..set.dimension()).filter(|real| update.writes(*real)).collect::<Vec<_>>());
    }
    Some(image)
}

/// The automata in an urgent mode or with an urgent edge that some of the set enables, and those with a wall at which the whole set stands.
fn pressing(layouts: &mut Layouts, id: LocationId, set: &Polyhedron) -> Vec<AutomatonId> {
    let layout = layouts.at(id);
    let stops = layout.rooms.iter().flat_map(|room| &room.stops);
    let holding = stops.filter(|stop| layouts.region(stop.id).iter().all(|side| set.entails(side)));
    let urgent = layouts.system.active_modes(id).filter(|(_, mode)| mode.urgent).map(|(automaton, _)| automaton);
    let ready = layouts.system.urgent_synchronization(id).iter().copied();
    let hurried = layouts.system.urgent_edges_in(id, set).into_iter().chain(ready).map(|(automaton, _)| automaton);
    holding.flat_map(|stop| &stop.owners).copied().chain(urgent).chain(hurried).collect()
}

/// The way to the last node, if that meets the goal.
fn arrival(layouts: &mut Layouts, nodes: &[Node], goal: Goal) -> Option<Way> {
    let mut node = nodes.last()?;
    let (location, layout) = (node.location, layouts.at(node.location));
    let (image, room) = meet_goal(layouts, &layout, &node.set, goal)?;
    let (mut source, mut arrows) = (Some(image.clone()), Vec::new());
    while let Some((parent, arrow)) = node.parent {
        meter::spend(3);
        node = &nodes[parent];
        let jump = jump_of(layouts.system, arrow);
        source = source.and_then(|set| jump.follow(arrow.branch as usize, &set, Direction::Backward));
        source = source.and_then(|set| set.meet(&node.set.constraints()));
        arrows.push(arrow);
    }
    // Only blurred images can lead nowhere when they are followed back.
    Some(source.map_or(Way::TooLong, |source| Way::Out(Box::new(Escape { source, arrows, location, room, image }))))
}

/// A convex part of the set that meets the goal, and its room.
pub(super) fn meet_goal(
    layouts: &Layouts,
    layout: &Layout,
    set: &Polyhedron,
    goal: Goal,
) -> Option<(Polyhedron, Option<usize>)> {
    if let Some(ended) = layout.ends.iter().find_map(|end| set.meet(end)) {
        return Some((ended, None));
    }
    layout.rooms.iter().enumerate().find_map(|(position, room)| {
        let stops = room.stops.iter().map(|stop| stop.id);
        let (limits, holes): (_, Vec<&Conjunction>) = match goal {
            Goal::Leave(one) => {
                (&room.inside, stops.filter(|id| Some(*id) == one).map(|id| layouts.region(id)).collect())
            }
            Goal::LeaveAll => (&room.inside, stops.map(|id| layouts.region(id)).collect()),
            Goal::MayWait => {
                (&room.closure, room.blocks.iter().map(|block| &block.region).chain(&layout.urgent).collect())
            }
        };
        Some((outside(set.meet(limits)?, &holes)?, Some(position)))
    })
}

fn outside(set: Polyhedron, holes: &[&Conjunction]) -> Option<Polyhedron> {
    let Some((hole, others)) = holes.split_first() else { return Some(set) };
    meter::spend(1);
    if !hole.iter().all(|side| set.admits(side)) {
        return outside(set, others);
    }
    hole.iter().flat_map(Constraint::complement).find_map(|side| outside(set.meet(&[side])?, others))
}
