//! Conditions as constraints, in one location.

use surely_dbm::{Bound, Constraint};

use super::frame::{MAX_PIECES, Piece, conjunction};
use super::knowledge::Knowledge;
use crate::automata::Timed;
use crate::automata::condition::{Condition, Home, moderate};
use crate::automata::term::{Failed, TermId, Valuation};
use crate::unfit::{TOO_MANY_CASES, Unfit};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Halt {
    /// It seems to be an error of the model.
    Failed,
    Unfit(Unfit),
}

impl From<Failed> for Halt {
    fn from(_: Failed) -> Self {
        Self::Failed
    }
}

impl From<Unfit> for Halt {
    fn from(unfit: Unfit) -> Self {
        Self::Unfit(unfit)
    }
}

impl Halt {
    /// Where zones leave an error to the engine that can explain it.
    pub(crate) fn unfit(self) -> Unfit {
        if let Self::Unfit(unfit) = self { unfit } else { Unfit("a condition cannot be evaluated in some state") }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Empty,
    Convex,
    /// Ask for its `pieces`.
    Other,
}

/// The states of a location that are not, and that are, a deadlock or a timelock.
#[derive(Default)]
pub(crate) struct Ahead {
    pub deadlock: [Vec<Piece>; 2],
    pub timelock: [Vec<Piece>; 2],
}

pub(crate) struct Evaluator<'t> {
    pub timed: &'t Timed<'t>,
    pub state: Valuation,
    /// With the constants that it has met.
    pub knowledge: Knowledge,
}

impl<'t> Evaluator<'t> {
    pub(crate) fn new(timed: &'t Timed<'t>, knowledge: &Knowledge) -> Self {
        Self { timed, state: Valuation::default(), knowledge: knowledge.clone() }
    }

    #[inline(always)]
    pub(crate) fn value(&mut self, term: TermId) -> Result<i64, Failed> {
        self.timed.terms.value(term, &mut self.state)
    }

    /// Adds the constraints of a convex condition. After a failure, those up to it are there.
    #[inline(always)]
    pub(crate) fn conjoin(&mut self, condition: &Condition, piece: &mut Piece) -> Result<Extent, Halt> {
        match condition {
            Condition::Test(test) => Ok(if self.value(*test)? == 0 { Extent::Empty } else { Extent::Convex }),
            Condition::Fixed(constraint) => {
                piece.push(*constraint);
                Ok(Extent::Convex)
            }
            compound => self.conjoin_compound(compound, piece),
        }
    }

    fn conjoin_compound(&mut self, condition: &Condition, piece: &mut Piece) -> Result<Extent, Halt> {
        let (start, mut extent) = (piece.len(), Extent::Convex);
        match condition {
            Condition::Site(site) => return self.site(*site as usize, piece),
            Condition::All(parts) => {
                for part in parts {
                    match self.conjoin(part, piece)? {
                        Extent::Empty => return Ok(Extent::Empty),
                        Extent::Convex => {}
                        Extent::Other => extent = Extent::Other,
                    }
                }
            }
            Condition::Any(parts) => {
                extent = Extent::Empty;
                for part in parts {
                    let own = piece.len();
                    match self.conjoin(part, piece).inspect_err(|_| piece.truncate(start))? {
                        Extent::Empty => piece.truncate(own),
                        Extent::Convex if piece.len() == own => {
                            piece.truncate(start);
                            return Ok(Extent::Convex);
                        }
                        found => extent = if extent == Extent::Empty { found } else { Extent::Other },
                    }
                }
            }
            _ => extent = Extent::Other,
        }
        Ok(extent)
    }

    fn site(&mut self, number: usize, piece: &mut Piece) -> Result<Extent, Halt> {
        let site = &self.timed.sites[number];
        let constant = moderate(self.value(site.constant)?)?;
        let constraint = Constraint { plus: site.plus, minus: site.minus, bound: Bound::new(constant, site.is_strict) };
        if let Some(truth) = constraint.truth() {
            return Ok(if truth { Extent::Convex } else { Extent::Empty });
        }
        let known = &mut self.knowledge.constants[number];
        *known = constant.abs().max(*known);
        if constraint.is_diagonal() && !matches!(site.home, Home::Start) {
            self.knowledge.note_diagonal(constraint);
        }
        piece.push(constraint);
        Ok(Extent::Convex)
    }

    /// A union.
    pub(crate) fn pieces(&mut self, condition: &Condition, ahead: &Ahead) -> Result<Vec<Piece>, Halt> {
        let mut piece = Piece::new();
        match (self.conjoin(condition, &mut piece)?, condition) {
            (Extent::Empty, _) => Ok(Vec::new()),
            (Extent::Other, Condition::All(parts)) => parts.iter().try_fold(vec![Piece::new()], |all, part| {
                Ok(if all.is_empty() { all } else { conjunction(&all, &self.pieces(part, ahead)?)? })
            }),
            (Extent::Other, Condition::Any(parts)) => parts.iter().try_fold(Vec::new(), |mut all, part| {
                all.extend(self.pieces(part, ahead)?);
                if all.len() > MAX_PIECES { Err(TOO_MANY_CASES.into()) } else { Ok(all) }
            }),
            (_, Condition::Deadlock(truth)) => Ok(ahead.deadlock[usize::from(*truth)].clone()),
            (_, Condition::Timelock(truth)) => Ok(ahead.timelock[usize::from(*truth)].clone()),
            _ => Ok(vec![piece]),
        }
    }

    fn invariants(&self) -> impl Iterator<Item = &'t Condition> {
        let mode = |it: &'t crate::automata::Automaton| &it.modes[self.state.values()[it.variable] as usize];
        self.timed.automata.iter().filter_map(move |automaton| mode(automaton).invariant.as_ref())
    }

    /// A mode whose invariant is false decides, even if that of another fails.
    pub(crate) fn conjoin_invariants(&mut self, piece: &mut Piece) -> Result<Extent, Halt> {
        let mut result = Ok(Extent::Convex);
        for automaton in &self.timed.automata {
            let Some(invariant) = &automaton.modes[self.state.values()[automaton.variable] as usize].invariant else {
                continue;
            };
            match self.conjoin(invariant, piece) {
                Ok(Extent::Empty) => return Ok(Extent::Empty),
                Ok(Extent::Convex) => {}
                other => result = result.and(other),
            }
        }
        result
    }

    pub(crate) fn invariant(&mut self) -> Result<Vec<Piece>, Halt> {
        let mut piece = Piece::new();
        match self.conjoin_invariants(&mut piece)? {
            Extent::Empty => Ok(Vec::new()),
            Extent::Convex => Ok(vec![piece]),
            Extent::Other => Vec::from_iter(self.invariants()).into_iter().try_fold(vec![Piece::new()], |all, part| {
                Ok(conjunction(&all, &self.pieces(part, &Ahead::default())?)?)
            }),
        }
    }
}
