//! How time passes in a location.
//!
//! Under constant bounds on the derivatives, any run between two points of a convex invariant can be straightened into one
//! segment, so a delay is one sum with a cone (Alur, Henzinger and Ho, "Automatic Symbolic Verification of Embedded
//! Systems"). An invariant that is not convex, or has urgent states in it, is crossed piece by piece.

use std::sync::{Arc, OnceLock};

use surely_linear::{Conjunction, Constraint};
use surely_polyhedra::{Polyhedron, Rates};
use surely_system::{Direction, cached};

use super::union::subtract;

/// The derivatives that a location allows. Equal flows are shared.
pub(crate) struct Flow {
    pub constraints: Conjunction,
    /// Not empty.
    pub derivatives: Polyhedron,
    rates: [OnceLock<Rates>; 2],
}

impl Flow {
    /// None if no derivative satisfies the constraints.
    pub(super) fn new(universe: &Polyhedron, constraints: &Conjunction) -> Option<Self> {
        let derivatives = universe.meet(constraints)?;
        Some(Self { constraints: constraints.clone(), derivatives, rates: Default::default() })
    }

    pub(crate) fn rates(&self, direction: Direction) -> &Rates {
        cached(&self.rates[direction as usize], || match direction {
            Direction::Forward => Rates::new(&self.derivatives),
            Direction::Backward => self.rates(Direction::Forward).reversed(),
        })
    }
}

pub(crate) enum Time {
    /// In an urgent mode, or when the network has no time.
    Stands,
    /// The flows contradict each other.
    Contradictory,
    /// The invariant is convex and nothing is urgent, so any delay is one segment between two of its points.
    Convex(Arc<Flow>),
    /// A delay is a sequence of passages.
    Piecewise(Arc<Flow>, Vec<Passage>),
}

/// A segment of positive length from any point of one end to any point of the other is a legal delay.
pub(crate) struct Passage {
    /// The earlier end comes first.
    pub ends: [Conjunction; 2],
    /// The pieces of the invariant in which the ends lie.
    pub pieces: [usize; 2],
}

impl Passage {
    /// Where the passage leads from `set`.
    pub(crate) fn follow(&self, set: &Polyhedron, flow: &Flow, direction: Direction) -> Option<Polyhedron> {
        let near = direction as usize;
        set.meet(&self.ends[near])?.elapse_positive(flow.rates(direction)).meet(&self.ends[1 - near])
    }
}

impl Time {
    pub(crate) fn flow(&self) -> Option<&Arc<Flow>> {
        match self {
            Self::Stands | Self::Contradictory => None,
            Self::Convex(flow) | Self::Piecewise(flow, _) => Some(flow),
        }
    }
}

/// A segment whose inner points lie in one piece where time may pass starts in that piece or on its border, and
/// ends likewise. Cut in two, it has one end in the piece.
pub(crate) fn passages(universe: &Polyhedron, invariant: &[Conjunction], urgent: &[Polyhedron]) -> Vec<Passage> {
    let mut free = Vec::new();
    for (piece, constraints) in invariant.iter().enumerate() {
        let parts = subtract(universe.meet(constraints).into_iter().collect(), urgent);
        free.extend(parts.iter().map(|part| (piece, part.constraints())));
    }
    let mut passages = Vec::new();
    for (position, (piece, inside)) in free.iter().enumerate() {
        passages.push(Passage { ends: [inside.clone(), inside.clone()], pieces: [*piece; 2] });
        let closure: Conjunction = inside.iter().map(Constraint::closure).collect();
        if closure == *inside {
            continue;
        }
        let border = |other: &Conjunction| {
            let part = universe.meet(&closure)?.meet(other)?;
            (!inside.iter().all(|constraint| part.entails(constraint))).then(|| part.constraints())
        };
        for (_, (other_piece, other)) in free.iter().enumerate().filter(|(other, _)| *other != position) {
            let entry = |start| Passage { ends: [start, inside.clone()], pieces: [*other_piece, *piece] };
            passages.extend(border(other).map(entry));
        }
        for (other_piece, other) in invariant.iter().enumerate() {
            let exit = |end| Passage { ends: [inside.clone(), end], pieces: [*piece, other_piece] };
            passages.extend(border(other).map(exit));
        }
    }
    passages
}
