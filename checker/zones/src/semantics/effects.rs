//! The transitions of a location, and what each writes.

use std::ops::Range;

use surely_dbm::{Bound, Constraint, Origin};
use surely_engine::{Firing, meter};
use surely_model::{ActionId, Memory, VarId};

use super::evaluate::{Evaluator, Halt};
use super::frame::Piece;
use crate::automata::Timed;
use crate::automata::condition::moderate;
use crate::automata::edge::{Branch, KEPT};
use crate::unfit::{Fit, Unfit, require};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Start,
    Jump,
    /// Its guard or its effect is an error.
    Failure,
    /// One of the location's ways to let time pass.
    Passage(u32),
    /// The observer picks this instant as the cause.
    Watch,
    /// A jump, at which the observer notes that a unit of time has passed.
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reset {
    pub clock: u16,
    pub value: i32,
}

/// The ranges are in the lists of its `Transitions`.
#[derive(Clone)]
pub(crate) struct Transition {
    pub kind: Kind,
    pub action: Option<ActionId>,
    pub guard: Range<usize>,
    pub movers: Range<usize>,
    pub writes: Range<usize>,
    pub resets: Range<usize>,
}

/// An edge, by its position among all, with the position of its branch.
#[derive(Clone, Copy)]
pub(crate) struct Mover {
    pub edge: u32,
    pub branch: u32,
    pub priority: i64,
}

#[derive(Default)]
pub(crate) struct Transitions {
    pub all: Vec<Transition>,
    pub constraints: Vec<Constraint>,
    pub movers: Vec<Mover>,
    /// Of several writes or resets of one variable, the last one counts.
    pub writes: Vec<(u32, i32)>,
    pub resets: Vec<Reset>,
}

pub(crate) fn append<T: Copy>(list: &mut Vec<T>, items: &[T]) -> Range<usize> {
    list.extend_from_slice(items);
    list.len() - items.len()..list.len()
}

impl Transitions {
    pub(crate) fn clear(&mut self) {
        self.all.clear();
        self.constraints.clear();
        self.movers.clear();
        self.writes.clear();
        self.resets.clear();
    }

    #[inline]
    pub(crate) fn guard(&self, transition: &Transition) -> &[Constraint] {
        &self.constraints[transition.guard.clone()]
    }

    #[inline]
    pub(crate) fn writes(&self, transition: &Transition) -> &[(u32, i32)] {
        &self.writes[transition.writes.clone()]
    }

    #[inline]
    pub(crate) fn resets(&self, transition: &Transition) -> &[Reset] {
        &self.resets[transition.resets.clone()]
    }

    pub(crate) fn movers(&self, transition: &Transition) -> &[Mover] {
        &self.movers[transition.movers.clone()]
    }

    pub(crate) fn firings(&self, timed: &Timed, transition: &Transition) -> Vec<Firing> {
        let firing = |mover: &Mover| {
            let edge = &timed.edges[mover.edge as usize];
            Firing { automaton: edge.automaton, edge: edge.id, branch: edge.branches[mover.branch as usize].number }
        };
        self.movers(transition).iter().map(firing).collect()
    }

    #[inline]
    pub(crate) fn write_to(&self, transition: &Transition, values: &mut [i32]) {
        self.writes(transition).iter().for_each(|(variable, value)| values[*variable as usize] = *value);
    }

    /// One in which no edge fires.
    pub(crate) fn add(&mut self, kind: Kind, guard: &[Constraint], writes: &[(u32, i32)], resets: &[Reset]) {
        let guard = append(&mut self.constraints, guard);
        let (writes, resets) = (append(&mut self.writes, writes), append(&mut self.resets, resets));
        self.all.push(Transition { kind, action: None, guard, movers: 0..0, writes, resets });
    }

    /// The same jump, with more to it.
    pub(crate) fn add_variant(
        &mut self,
        jump: &Transition,
        kind: Kind,
        guard: &[Constraint],
        writes: &[(u32, i32)],
        resets: &[Reset],
    ) {
        let all = (
            [self.guard(jump), guard].concat(),
            [self.writes(jump), writes].concat(),
            [self.resets(jump), resets].concat(),
        );
        self.add(kind, &all.0, &all.1, &all.2);
        self.all
            .last_mut()
            .into_iter()
            .for_each(|added| (added.action, added.movers) = (jump.action, jump.movers.clone()));
    }

    /// The jump of these movers, with no guard yet. It is not listed.
    #[inline]
    pub(crate) fn jump(
        &mut self,
        evaluator: &mut Evaluator,
        action: Option<ActionId>,
        movers: &[Mover],
        scratch: &mut Vec<i32>,
    ) -> Fit<Transition> {
        let (writes, resets) = (self.writes.len(), self.resets.len());
        let kind = match self.write(evaluator, movers, scratch) {
            Ok(()) => Kind::Jump,
            Err(Halt::Failed) => Kind::Failure,
            Err(Halt::Unfit(unfit)) => return Err(unfit),
        };
        let (writes, resets) = (writes..self.writes.len(), resets..self.resets.len());
        let largest = &mut evaluator.knowledge.largest_reset;
        *largest = self.resets[resets.clone()].iter().fold(*largest, |largest, reset| largest.max(reset.value));
        Ok(Transition { kind, action, guard: 0..0, movers: append(&mut self.movers, movers), writes, resets })
    }

    #[inline]
    fn write(&mut self, evaluator: &mut Evaluator, movers: &[Mover], scratch: &mut Vec<i32>) -> Result<(), Halt> {
        let (timed, first_write) = (evaluator.timed, self.writes.len());
        // It lists what has been assigned, since to do that twice is an error.
        scratch.clear();
        let branch = |mover: &Mover| -> &Branch { &timed.edges[mover.edge as usize].branches[mover.branch as usize] };
        for branch in movers.iter().map(branch) {
            for write in &branch.writes {
                let (variable, value) = (evaluator.value(write.variable)? as u32, evaluator.value(write.value)?);
                let (clock, (low, high)) = (timed.clocks.number(VarId(variable)), timed.ranges[variable as usize]);
                if scratch.contains(&(variable as i32)) {
                    return Err(Halt::Failed);
                }
                scratch.push(variable as i32);
                if clock != 0 && value != KEPT {
                    require(value >= 0, "a clock is set to less than 0")?;
                    self.resets.push(Reset { clock, value: moderate(value)? });
                } else if clock != 0 {
                    continue;
                } else if (low.into()..=high.into()).contains(&value) {
                    self.writes.push((variable, value as i32));
                } else {
                    return Err(Halt::Failed);
                }
            }
        }
        if movers.iter().any(|mover| branch(mover).program.is_some()) {
            evaluator.state.values().clone_into(scratch);
            self.writes[first_write..].iter().for_each(|(variable, value)| scratch[*variable as usize] = *value);
            let mut memory = Journal { timed, values: scratch, transitions: self, unfit: None };
            for program in movers.iter().filter_map(|mover| branch(mover).program.as_ref()) {
                meter::spend_words(60 + program.reads.len() + timed.ranges.len() / 8, 0);
                let result = program.run(&mut memory, &mut evaluator.state.locals);
                result.map_err(|_| memory.unfit.map_or(Halt::Failed, Halt::Unfit))?;
            }
        }
        self.writes.extend(movers.iter().filter_map(|mover| branch(mover).target));
        Ok(())
    }

    /// Where the invariants hold after the jump. `after` is only room.
    pub(crate) fn permits(&self, jump: &Transition, before: &[i32], after: &mut Evaluator) -> Fit<Vec<Piece>> {
        if jump.kind == Kind::Failure {
            return Ok(vec![Piece::new()]);
        }
        meter::spend_words(100 + 4 * before.len(), 0);
        after.state.set(before);
        self.write_to(jump, after.state.values_mut());
        match after.invariant() {
            Ok(pieces) => Ok(pieces.iter().filter_map(|piece| before_resets(piece, self.resets(jump))).collect()),
            Err(Halt::Failed) => Ok(vec![Piece::new()]),
            Err(Halt::Unfit(unfit)) => Err(unfit),
        }
    }
}

/// Where a clock takes its value from, in the numbering of all clocks.
#[inline]
pub(crate) fn origin(clock: u16, resets: &[Reset]) -> Origin {
    let reset = resets.iter().rfind(|reset| reset.clock == clock);
    reset.map_or(Origin { clock, offset: 0 }, |reset| Origin { clock: 0, offset: reset.value })
}

fn before_resets(piece: &[Constraint], resets: &[Reset]) -> Option<Piece> {
    let mut result = Piece::new();
    for constraint in piece {
        let (plus, minus) = (origin(constraint.plus, resets), origin(constraint.minus, resets));
        let bound = constraint.bound.plus(Bound::at_most(minus.offset - plus.offset));
        let constraint = Constraint { plus: plus.clock, minus: minus.clock, bound };
        match constraint.truth() {
            Some(false) => return None,
            Some(true) => {}
            None => result.push(constraint),
        }
    }
    Some(result)
}

/// The state as the programs of one jump change it.
struct Journal<'j> {
    timed: &'j Timed<'j>,
    values: &'j mut [i32],
    transitions: &'j mut Transitions,
    unfit: Option<Unfit>,
}

impl Memory for Journal<'_> {
    #[inline]
    fn load(&self, variable: VarId) -> i32 {
        self.values[variable.index()]
    }

    #[inline]
    fn store(&mut self, variable: VarId, value: i32) -> bool {
        let (clock, (low, high)) = (self.timed.clocks.number(variable), self.timed.ranges[variable.index()]);
        if clock != 0 {
            let time = moderate(i64::from(value).saturating_mul(self.timed.scale));
            self.unfit = time.err().filter(|_| value >= 0);
            self.transitions.resets.extend(time.map(|value| Reset { clock, value }));
            return value >= 0 && time.is_ok();
        }
        if std::mem::replace(&mut self.values[variable.index()], value) != value {
            self.transitions.writes.push((variable.0, value));
        }
        (low..=high).contains(&value)
    }
}
