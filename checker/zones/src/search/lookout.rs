//! What a search tells the question that it serves.

use surely_dbm::Zone;

use crate::semantics::effects::Kind;
use crate::semantics::frame::{Frame, Piece};
use crate::semantics::step::Via;
use crate::semantics::survey::Shape;

pub(crate) type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sight {
    Goal,
    /// A run that waits for an effect ends here.
    End,
    /// It may wait here for ever.
    Idle,
    /// Something that the model must evaluate here is an error.
    Failure,
}

/// The states of a zone that lie in one piece of what is sought.
pub(crate) struct Sighting<'s> {
    pub sight: Sight,
    pub piece: &'s Piece,
    pub zone: Zone,
    pub frame: &'s Frame,
    pub values: &'s [i32],
}

/// A way from the start to some states.
#[derive(Clone)]
pub(crate) struct Hit {
    pub sight: Sight,
    pub vias: Vec<Via>,
    pub piece: Piece,
}

/// A step between two watched nodes or, with no via, from one to a larger one that takes its place.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub from: NodeId,
    pub to: NodeId,
    pub via: Option<(Via, Kind)>,
}

/// How zones that the observer watches are told apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Graph {
    /// As all others, and their links are not wanted.
    None,
    /// As all others. The links then have a cycle wherever there is an endless run, and may have more.
    Covering,
    /// Only a zone that can do just the same stands in for another. Then an endless run follows each cycle.
    Exact,
}

pub(crate) trait Lookout: Sync {
    /// True ends the search.
    fn sees(&self, _node: NodeId, _sighting: Sighting) -> bool {
        true
    }

    /// Whether any sighting will do, so that a walk can find it.
    fn takes_any(&self) -> bool {
        false
    }

    fn graph(&self) -> Graph {
        Graph::None
    }

    fn link(&self, _link: Link) {}

    /// Asked each time that the nodes have doubled, and at the end. True ends the search.
    fn has_enough(&self, _nodes: usize) -> bool {
        false
    }

    /// A new search begins, with new numbers for its nodes.
    fn forget(&self) {}
}

pub(crate) struct FirstSight;

impl Lookout for FirstSight {
    fn takes_any(&self) -> bool {
        true
    }
}

/// Gives the first sighting in the zone at which `stops`.
pub(crate) fn look(
    shape: &Shape,
    zone: &Zone,
    values: &[i32],
    mut stops: impl FnMut(Sighting) -> bool,
) -> Option<(Sight, Piece)> {
    let details = shape.details.as_deref()?;
    let sought = [(Sight::Idle, &details.idle), (Sight::Goal, &details.goal), (Sight::End, &details.ends)];
    let mut pieces = sought.into_iter().flat_map(|(sight, all)| all.iter().map(move |piece| (sight, piece))).peekable();
    let frame = pieces.peek().map(|_| Frame::of(&shape.clocks))?;
    let found = pieces.find(|&(sight, piece)| {
        frame.part(zone, piece).is_some_and(|zone| stops(Sighting { sight, piece, zone, frame: &frame, values }))
    });
    found.map(|(sight, piece)| (sight, piece.clone()))
}
