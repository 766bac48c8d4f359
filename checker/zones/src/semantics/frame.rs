//! Between constraints on all clocks, and zones of those that are alive in one location.

use surely_dbm::{Constraint, Federation, Zone};
use surely_engine::meter;

use crate::unfit::{Fit, TOO_MANY_CASES};

pub(crate) const MAX_PIECES: usize = 4_096;
const DEAD: u16 = u16::MAX;

/// A conjunction, in the numbering of all clocks.
pub(crate) type Piece = Vec<Constraint>;

#[derive(Default)]
pub(crate) struct Frame {
    clocks: Vec<u16>,
    /// By clock.
    positions: Vec<u16>,
}

impl Frame {
    pub(crate) fn of(clocks: &[u16]) -> Self {
        let mut frame = Self::default();
        frame.set(clocks);
        frame
    }

    #[inline]
    pub(crate) fn set(&mut self, clocks: &[u16]) {
        self.clocks.iter().for_each(|clock| self.positions[usize::from(*clock)] = DEAD);
        clocks.clone_into(&mut self.clocks);
        for (position, clock) in (0..).zip(clocks.iter().map(|clock| usize::from(*clock))) {
            if clock >= self.positions.len() {
                self.positions.resize(clock + 1, DEAD);
            }
            self.positions[clock] = position;
        }
    }

    #[inline]
    pub(crate) fn position(&self, clock: u16) -> Option<u16> {
        self.positions.get(usize::from(clock)).copied().filter(|position| *position != DEAD)
    }

    /// Its clocks are alive, since `needs` has seen each comparison.
    #[inline]
    pub(crate) fn local(&self, constraint: Constraint) -> Constraint {
        constraint.renamed(|clock| self.positions[usize::from(clock)])
    }

    #[inline]
    pub(crate) fn all<'p>(&'p self, piece: &'p [Constraint]) -> impl Iterator<Item = Constraint> + 'p {
        piece.iter().map(|constraint| self.local(*constraint))
    }

    pub(crate) fn universe(&self) -> Zone {
        Zone::universe(self.clocks.len())
    }

    pub(crate) fn part(&self, zone: &Zone, piece: &[Constraint]) -> Option<Zone> {
        meter::spend_words(100 + zone.words() * (1 + piece.len() / 2), 0);
        zone.with(self.all(piece))
    }

    pub(crate) fn federation(&self, pieces: &[Piece]) -> Federation {
        let universe = self.universe();
        pieces.iter().filter_map(|piece| self.part(&universe, piece)).collect()
    }

    pub(crate) fn pieces(&self, federation: &Federation) -> Vec<Piece> {
        let global = |constraint: Constraint| constraint.renamed(|position| self.clocks[usize::from(position)]);
        federation.zones().iter().map(|zone| zone.constraints().map(global).collect()).collect()
    }

    /// The negation of the holes, in pieces that share no point. Those that miss `zone` are left out.
    pub(crate) fn outside(&self, zone: Zone, holes: &[Piece]) -> Fit<Vec<Piece>> {
        let mut parts = vec![(Piece::new(), zone)];
        for hole in holes {
            for (mut piece, mut zone) in std::mem::take(&mut parts) {
                for side in hole {
                    if let Some(beyond) = self.part(&zone, &[side.negated()]) {
                        parts.push(([&piece[..], &[side.negated()]].concat(), beyond));
                    }
                    if !zone.constrain(self.local(*side)) {
                        break;
                    }
                    piece.push(*side);
                }
            }
            if parts.len() > MAX_PIECES {
                return Err(TOO_MANY_CASES);
            }
        }
        Ok(parts.into_iter().map(|(piece, _)| piece).collect())
    }
}

/// Leaves out the pairs that plainly contradict each other.
pub(crate) fn conjunction(left: &[Piece], right: &[Piece]) -> Fit<Vec<Piece>> {
    let clash = |own: &Constraint, other: &Constraint| {
        (own.plus, own.minus) == (other.minus, other.plus) && own.bound <= other.negated().bound
    };
    let mut pieces = Vec::new();
    for (left, right) in left.iter().flat_map(|left| right.iter().map(move |right| (left, right))) {
        meter::spend_words(40 + left.len() * right.len(), 0);
        if !left.iter().any(|own| right.iter().any(|other| clash(own, other))) {
            pieces.push([&left[..], right].concat());
        }
        if pieces.len() > MAX_PIECES {
            return Err(TOO_MANY_CASES);
        }
    }
    Ok(pieces)
}
