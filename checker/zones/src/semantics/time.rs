//! How time passes in one location.

use surely_dbm::{Bound, Constraint, Federation, Zone};
use surely_engine::meter;

use super::frame::{Frame, MAX_PIECES, Piece};
use crate::unfit::{Fit, TOO_MANY_CASES};

/// A delay that lies within one convex piece, but perhaps for its two ends.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Passage {
    pub from: Piece,
    pub to: Piece,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Flow {
    Still,
    /// Through the whole region, which is one piece.
    Convex,
    /// One passage after another.
    Piecewise(Vec<Passage>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Time {
    /// The states that may be visited.
    pub region: Vec<Piece>,
    pub flow: Flow,
    /// Those from which time may pass for ever.
    pub idle: Vec<Piece>,
}

fn has_no_ceiling(piece: &Piece) -> bool {
    piece.iter().all(|constraint| constraint.minus != 0)
}

/// The states that lie in the piece just after now or, if not `is_ahead`, just before.
fn border(piece: &Piece, is_ahead: bool) -> impl Iterator<Item = Constraint> {
    piece.iter().map(move |constraint| match constraint.is_diagonal() {
        true => *constraint,
        false => Constraint {
            bound: Bound::new(constraint.bound.constant(), (constraint.minus == 0) == is_ahead),
            ..*constraint
        },
    })
}

impl Time {
    /// Time passes through `open`, which is a part of the region or, with none, all of it. A delay may end outside that.
    pub(crate) fn new(frame: &Frame, region: Vec<Piece>, open: Option<Vec<Piece>>) -> Fit<Self> {
        let is_convex = open.is_none() && region.len() == 1;
        let open = open.unwrap_or_else(|| region.clone());
        let idle = open.iter().filter(|piece| has_no_ceiling(piece)).cloned().collect();
        if is_convex || open.is_empty() {
            return Ok(Self { region, flow: if is_convex { Flow::Convex } else { Flow::Still }, idle });
        }
        let (universe, mut passages) = (frame.universe(), Vec::new());
        let feasible = |pieces: &[Piece], middle: &Piece, is_ahead| -> Vec<Piece> {
            let joined =
                pieces.iter().map(|end| end.iter().copied().chain(border(middle, is_ahead)).collect::<Piece>());
            joined.filter(|piece| frame.part(&universe, piece).is_some()).collect()
        };
        for middle in &open {
            let ends = feasible(&region, middle, false);
            for from in feasible(&open, middle, true) {
                passages.extend(ends.iter().map(|to| Passage { from: from.clone(), to: to.clone() }));
            }
            if passages.len() > MAX_PIECES {
                return Err(TOO_MANY_CASES);
            }
        }
        Ok(Self { region, flow: Flow::Piecewise(passages), idle })
    }

    /// The states of the region from which a delay, perhaps of 0, leads into the zone. The frame may lack its last clocks.
    pub(crate) fn before(&self, frame: &Frame, zone: &Zone) -> Federation {
        let rewound = |zone: &Zone, from: &Piece, to: &Piece| {
            let mut zone = frame.part(zone, to)?;
            zone.rewind();
            zone.constrain_all(frame.all(from)).then_some(zone)
        };
        let passages = match &self.flow {
            Flow::Convex => return self.region.iter().filter_map(|all| rewound(zone, all, all)).collect(),
            Flow::Still => &[][..],
            Flow::Piecewise(passages) => passages,
        };
        let mut pending: Vec<Zone> = self.region.iter().filter_map(|piece| frame.part(zone, piece)).collect();
        let mut found = Federation::default();
        while let Some(next) = pending.pop() {
            meter::spend_words(next.words() * found.zones().len(), 0);
            if !found.zones().iter().any(|known| known.includes(&next)) {
                pending.extend(passages.iter().filter_map(|passage| rewound(&next, &passage.from, &passage.to)));
                found.add(next);
            }
        }
        found
    }

    /// The states that are at one of the horizons, or come as near to it as one likes by one delay.
    pub(crate) fn at_horizons(&self, frame: &Frame, horizons: &[Constraint]) -> Vec<Piece> {
        let passages: Vec<(&Piece, &Piece)> = match &self.flow {
            Flow::Still => Vec::new(),
            Flow::Convex => self.region.iter().map(|all| (all, all)).collect(),
            Flow::Piecewise(passages) => passages.iter().map(|passage| (&passage.from, &passage.to)).collect(),
        };
        let states = |horizon: &Constraint| {
            let reached = Constraint::at_least(horizon.plus, horizon.bound.constant());
            let approaching = |(from, to): &(&Piece, &Piece)| {
                let mut zone = frame.part(&frame.universe(), &Piece::from_iter(border(to, false).chain([reached])))?;
                zone.rewind();
                frame.part(&zone, from)
            };
            let near = frame.pieces(&passages.iter().filter_map(approaching).collect());
            near.into_iter().chain([vec![reached]])
        };
        horizons.iter().flat_map(states).collect()
    }

    /// Takes from `states` all that a delay leads from into the pieces.
    pub(crate) fn remove_before(&self, frame: &Frame, pieces: &[Piece], states: &mut Federation) {
        for earlier in frame.federation(pieces).into_iter().flat_map(|zone| self.before(frame, &zone)) {
            states.remove(&earlier);
        }
    }
}
