//! What the zone graph and its refinement need of sets of states. Polyhedra and difference-bound matrices both give it.

use std::rc::Rc;

use surely_budget::meter;
use surely_system::{Direction, LocationId};

use super::process::Weight;

/// A convex set that is not empty.
pub(super) trait Convex: Clone {
    /// A conjunction of constraints.
    type Condition: Clone;
    type Flow;
    /// The set, made ready for many tests of inclusion.
    type Key: Clone;

    /// What the meter counts for a few operations.
    const COST: u64;

    fn meet(&self, condition: &Self::Condition) -> Option<Self>;
    fn satisfies(&self, condition: &Self::Condition) -> bool;
    fn condition(&self) -> Self::Condition;
    /// What this set asks beyond `context`.
    fn condition_within(&self, context: &Self) -> Self::Condition;
    fn includes(&self, other: &Self) -> bool;
    /// In pieces that share no point.
    fn difference(&self, other: &Self) -> Vec<Self>;
    /// A convex set around both.
    fn around(self, other: Self) -> Self;
    /// With all that a delay leads to, or comes from.
    fn elapse(&self, flow: &Self::Flow, direction: Direction) -> impl Iterator<Item = Self>;
    fn elapse_positive(&self, flow: &Self::Flow, direction: Direction) -> Option<Self>;
    /// The `universe`, under those bounds of `old` that also hold of this set. With none, it keeps at most the signs.
    fn widened(&self, old: Option<&Self>, universe: &Self) -> Self;

    fn key(&self) -> Self::Key;
    fn covers(key: &Self::Key, other: &Self::Key) -> bool;
    /// None unless it is convex.
    fn union(key: &Self::Key, other: &Self::Key) -> Option<Self>;

    fn meets(&self, condition: &Self::Condition) -> bool {
        self.meet(condition).is_some()
    }
}

pub(super) type Condition<D> = <<D as Domain>::Set as Convex>::Condition;

/// A location, and a piece of it.
pub(super) type Place = (LocationId, usize);

/// Which of a location's two terrains is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    /// All states, with no regard to the deadline. The goal is where the path formula is settled either way.
    Whole,
    /// The states in which the scheduler has not lost. The goal is where it has won.
    Play,
}

/// What the scheduler wants of the last clock, which keeps the time since the start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    Indifferent,
    /// To be at the goal by the deadline.
    Hurry,
    /// To get past the deadline.
    Linger,
}

/// The bounds of a set that must stay when those that nothing will test are dropped.
#[derive(Clone, Copy)]
pub(super) struct Kept {
    /// Those on both sides of each real that is tested at all, so that no added state is stuck unless an old one is.
    pub is_two_sided: bool,
    pub earliest_time: bool,
    pub latest_time: bool,
}

/// The states of a location, and how time passes among them.
pub(super) struct Terrain<S: Convex> {
    pub pieces: Vec<S::Condition>,
    pub time: Passing<S>,
    pub goal: Vec<S::Condition>,
    /// Where the model or the question is an error.
    pub faults: Vec<S::Condition>,
}

pub(super) enum Passing<S: Convex> {
    Stands,
    /// Any delay stays in the only piece.
    Convex(S::Flow),
    Piecewise(S::Flow, Vec<Passage<S>>),
}

/// A delay of positive length from any point of one end to any point of the other is legal.
pub(super) struct Passage<S: Convex> {
    pub ends: [S::Condition; 2],
    pub pieces: [usize; 2],
}

/// The transitions that may fire from some sets.
pub(super) struct Offered {
    pub transitions: Vec<u32>,
    /// False if some are missing.
    pub is_whole: bool,
    pub touches_error: bool,
}

pub(super) trait Domain {
    type Set: Convex;
    type Moment: Ord + Clone;

    /// How many times the work for a graph that is not whole goes into making a whole one. With 0 there is only the first.
    const EAGERNESS: u64;

    fn universe(&self) -> &Self::Set;
    fn starts(&self) -> Vec<(LocationId, Self::Set)>;
    fn terrain(&self, location: LocationId, view: View) -> &Terrain<Self::Set>;
    fn offered(&self, location: LocationId, sets: &[Self::Set]) -> Offered;
    fn guard(&self, location: LocationId, transition: u32) -> &Condition<Self>;
    fn targets(&self, location: LocationId, transition: u32) -> &[LocationId];
    fn weights(&self, location: LocationId, transition: u32) -> Rc<[Weight]>;
    /// The image of a set within the guard, before the target's invariant is applied.
    fn image(&self, location: LocationId, transition: u32, branch: usize, set: &Self::Set) -> Self::Set;
    /// Within the guard.
    fn preimage(&self, location: LocationId, transition: u32, branch: usize, set: &Self::Set) -> Option<Self::Set>;
    /// A set around the given one, so that more zones are equal.
    fn relaxed(&self, location: LocationId, set: Self::Set, kept: Kept) -> Self::Set;

    /// A bit for each clock that a step needs to be below a constant, and for each that a branch may reset. With no
    /// transition, the step is a delay. A domain need tell of no clocks.
    fn bounded_and_reset(&self, _place: Place, _view: View, _transition: Option<u32>) -> [u32; 2] {
        [0; 2]
    }

    /// The deadline has not passed.
    fn in_time(&self) -> Option<&Condition<Self>>;
    /// The earliest and the latest time.
    fn moments(&self, set: &Self::Set) -> [Option<Self::Moment>; 2];
    /// The time is at least 0, 1, 3, 7 and so on, up to some limit.
    fn after(&self, doublings: u32) -> Condition<Self>;
    fn at_time_zero(&self, set: &Self::Set) -> Option<Self::Set>;
    fn at_any_time(&self, set: &Self::Set) -> Self::Set;
}

impl<S: Convex> Terrain<S> {
    /// Where a delay within one piece leads. Where that takes passages, this is the delay of no length.
    pub(super) fn delay(&self, piece: usize, set: &S, direction: Direction) -> Vec<S> {
        let limit = &self.pieces[piece];
        match (set.meet(limit), &self.time) {
            (Some(set), Passing::Convex(flow)) => set.elapse(flow, direction).filter_map(|it| it.meet(limit)).collect(),
            (set, _) => set.into_iter().collect(),
        }
    }

    pub(super) fn lets_time_pass(&self) -> bool {
        !matches!(self.time, Passing::Stands)
    }

    pub(super) fn passages(&self) -> &[Passage<S>] {
        if let Passing::Piecewise(_, passages) = &self.time { passages } else { &[] }
    }

    pub(super) fn pass(&self, passage: usize, set: &S, direction: Direction) -> Option<S> {
        let Passing::Piecewise(flow, passages) = &self.time else { return None };
        let (ends, near) = (&passages[passage].ends, direction as usize);
        set.meet(&ends[near])?.elapse_positive(flow, direction)?.meet(&ends[1 - near])
    }
}

/// The points of `sets` that are in none of the `holes`.
pub(super) fn subtract<S: Convex>(mut sets: Vec<S>, holes: &[S]) -> Vec<S> {
    for hole in holes {
        meter::spend(S::COST * sets.len() as u64 / 2);
        sets = sets.iter().flat_map(|set| set.difference(hole)).collect();
    }
    sets
}

pub(super) fn is_covered<S: Convex>(set: &S, union: &[S]) -> bool {
    meter::spend(1 + S::COST * union.len() as u64 / 8);
    union.iter().any(|known| known.includes(set)) || subtract(vec![set.clone()], union).is_empty()
}

/// Adds a set to a union. False if that had all of it.
pub(super) fn unite<S: Convex>(union: &mut Vec<S>, set: &S) -> bool {
    let is_new = !is_covered(set, union);
    if is_new {
        let mut set = set.clone();
        union.retain(|known| !set.includes(known));
        while let Some((at, joint)) =
            (0..).zip(&*union).find_map(|(at, it)| Some((at, S::union(&it.key(), &set.key())?)))
        {
            meter::spend(S::COST * union.len() as u64);
            union.swap_remove(at);
            set = joint;
        }
        union.push(set);
    }
    is_new
}
