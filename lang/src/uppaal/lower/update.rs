//! Updates. UPPAAL's run in order, and the model's assignments all read the old state, so an update becomes assignments
//! only where no order shows: within it, and between it and the other edges of a synchronisation.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_model::{ActionId, Assignment, AutomatonId, NewValue, Program, Target, Trigger, VarId};

use super::translate::MAX_SELECTED;
use super::{CELLS_PER_STEP, Lowered, Lowering};
use crate::uppaal::code::{Access, Base, Code, Footprint, Kind};
use crate::uppaal::types::Ty;

/// An update, with the edges that wait for it.
pub(super) struct Pending {
    automaton: AutomatonId,
    edges: Range<usize>,
    code: Code,
    locals: u32,
    footprint: Footprint,
    /// None if its own order matters.
    assignments: Option<Vec<Assignment>>,
}

/// For a variable in the edges of a channel, the automaton that touches it, or none if there are several.
#[derive(Default)]
struct Users(FxHashMap<(ActionId, VarId), Option<AutomatonId>>);

impl Users {
    fn add<'v>(&mut self, action: ActionId, variables: impl IntoIterator<Item = &'v VarId>, user: AutomatonId) {
        for variable in variables {
            let known = self.0.entry((action, *variable)).or_insert(Some(user));
            *known = known.filter(|known| *known == user);
        }
    }

    fn has_other<'v>(
        &self,
        action: ActionId,
        variables: impl IntoIterator<Item = &'v VarId>,
        own: AutomatonId,
    ) -> bool {
        variables.into_iter().any(|variable| self.0.get(&(action, *variable)).is_some_and(|user| *user != Some(own)))
    }
}

/// A step as plain stores, if it is nothing else.
fn stores(step: &Code) -> Option<Vec<(Access, Code)>> {
    let mut is_nested = false;
    step.kind.for_each_operand(|operand| is_nested |= operand.stores);
    let stores = match &step.kind {
        _ if is_nested => return None,
        Kind::Store(place, value) => vec![(Access::clone(place), value.clone())],
        Kind::Update { place, operation, operand, .. } if matches!(place.ty, Ty::Int(..)) => {
            let value = Code::binary(*operation, Code::load(Access::clone(place)), operand.clone(), step.span);
            vec![(Access::clone(place), value)]
        }
        Kind::Copy { to, from } if to.reach().max(from.reach()) * to.ty.cells() as usize <= MAX_SELECTED => {
            to.cells().zip(from.cells().map(Code::load)).collect()
        }
        _ => return None,
    };
    let is_plain = |(place, value): &(Access, Code)| {
        // Only a program refuses a negative clock.
        let is_checked = !matches!(place.ty, Ty::Clock) || value.bounds.0 >= 0;
        matches!(place.base, Base::Variables) && place.reach() <= MAX_SELECTED && is_checked
    };
    stores.iter().all(is_plain).then_some(stores)
}

impl Lowering<'_> {
    /// `code` is a sequence.
    pub(super) fn add_update(&mut self, automaton: AutomatonId, edges: Range<usize>, code: Code) -> Lowered<()> {
        if code.has_effect() && !edges.is_empty() {
            let (footprint, assignments) = (self.footprint(&code)?, self.assignments(&code)?);
            let touched = footprint.reads.variables.len() + footprint.writes.variables.len();
            self.charge(edges.len().saturating_mul(touched) / CELLS_PER_STEP, code.span)?;
            self.pending.push(Pending { automaton, edges, code, locals: self.frame.locals, footprint, assignments });
        }
        Ok(())
    }

    fn assignments(&mut self, code: &Code) -> Lowered<Option<Vec<Assignment>>> {
        let Kind::Sequence(steps) = &code.kind else { return Ok(None) };
        let (mut written, mut assignments) = (FxHashSet::default(), Vec::new());
        for step in steps {
            let Footprint { reads, writes, .. } = self.footprint(step)?;
            let is_apart = !reads.variables.iter().chain(&writes.variables).any(|variable| written.contains(variable));
            let Some(stores) = stores(step).filter(|_| is_apart) else { return Ok(None) };
            written.extend(writes.variables);
            for (place, value) in stores {
                let select = |index, first, items| Target::Select { index, first, items };
                let target = self.by_element(&place, |_, offset| Target::Var(VarId(offset)), select)?;
                let value = if matches!(place.ty, Ty::Bool) { self.translate(&value)? } else { self.number(&value)? };
                assignments.push(Assignment { target, value: NewValue::Exactly(value), span: step.span });
            }
        }
        Ok(Some(assignments))
    }

    /// All assignments of a transition come before its programs. That is the right order for a sender, and for a
    /// receiver that has nothing to do with what may come before it.
    pub(super) fn settle_updates(&mut self) {
        let (pending, mut readers, mut writers) =
            (std::mem::take(&mut self.pending), Users::default(), Users::default());
        for Pending { automaton, edges, footprint, assignments, .. } in &pending {
            for edge in &self.network.automaton(*automaton).edges[edges.clone()] {
                let (action, reads_late) = match edge.trigger {
                    Trigger::Emit(action) => (action, assignments.is_none()),
                    Trigger::On(action) if self.network.actions[action.index()].is_broadcast() => (action, true),
                    Trigger::On(_) | Trigger::Alone => continue,
                };
                writers.add(action, &footprint.writes.variables, *automaton);
                readers.add(action, footprint.reads.variables.iter().filter(|_| reads_late), *automaton);
            }
        }
        for Pending { automaton, edges, code, locals, footprint, assignments } in pending {
            let (reads, writes) = (&footprint.reads.variables, &footprint.writes.variables);
            let interferes = |action| {
                writers.has_other(action, reads.iter().chain(writes), automaton)
                    || readers.has_other(action, writes, automaton)
            };
            let mut program: Option<Arc<Program>> = None;
            for position in edges {
                let trigger = self.network.automaton(automaton).edges[position].trigger;
                let plain =
                    assignments.as_ref().filter(|_| !matches!(trigger, Trigger::On(action) if interferes(action)));
                let program = plain
                    .is_none()
                    .then(|| Arc::clone(program.get_or_insert_with(|| self.program(&code, locals, &footprint))));
                let branch = &mut self.network.automata[automaton.index()].edges[position].branches[0];
                (branch.assignments, branch.program) = (plain.cloned().unwrap_or_default(), program);
            }
        }
    }
}
