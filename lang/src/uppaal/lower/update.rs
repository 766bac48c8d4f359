//! Updates. UPPAAL's run in order, and the model's assignments all read the old state, so an update becomes assignments
//! only where no order shows: within it, and between it and the other edges of a synchronisation.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use surely_model::{ActionId, Assignment, AutomatonId, NewValue, Program, Target, Trigger, VarId};

use super::translate::MAX_SELECTED;
use super::{CELLS_PER_STEP, Lowered, Lowering};
use crate::uppaal::code::{Access, Base, Cells, Code, Footprint, Kind};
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
struct Users(BTreeMap<(ActionId, VarId), Option<AutomatonId>>);

impl Users {
    fn add(&mut self, action: ActionId, variables: &Cells, user: AutomatonId) {
        for variable in variables.iter() {
            let known = self.0.entry((action, variable)).or_insert(Some(user));
            *known = known.filter(|known| *known == user);
        }
    }

    fn has_other(&self, action: ActionId, variables: &Cells, own: AutomatonId) -> bool {
        let mut users =
            variables.runs().flat_map(|run| self.0.range((action, VarId(run.start))..(action, VarId(run.end))));
        users.any(|(_, user)| *user != Some(own))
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
            let parts = assignments.iter().flatten().count()
                + footprint.reads.variables.runs().count()
                + footprint.writes.variables.runs().count();
            self.charge(edges.len().saturating_mul(parts), code.span)?;
            self.pending.push(Pending { automaton, edges, code, locals: self.frame.locals, footprint, assignments });
        }
        Ok(())
    }

    fn assignments(&mut self, code: &Code) -> Lowered<Option<Vec<Assignment>>> {
        let Kind::Sequence(steps) = &code.kind else { return Ok(None) };
        let (mut written, mut assignments) = (Cells::default(), Vec::new());
        for step in steps {
            let Footprint { reads, writes, .. } = self.footprint(step)?;
            let is_apart = !reads.variables.meets(&written) && !writes.variables.meets(&written);
            let Some(stores) = stores(step).filter(|_| is_apart) else { return Ok(None) };
            written.add(&writes.variables);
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
    pub(super) fn settle_updates(&mut self) -> Lowered<()> {
        let pending = std::mem::take(&mut self.pending);
        let [readers, writers] = self.earlier_users(&pending)?;
        for Pending { automaton, edges, code, locals, footprint, assignments } in pending {
            let (reads, writes) = (&footprint.reads.variables, &footprint.writes.variables);
            let interferes = |action| {
                let clashes = [(&writers, reads), (&writers, writes), (&readers, writes)];
                clashes.into_iter().any(|(users, own)| users.has_other(action, own, automaton))
            };
            let mut shared: Option<Arc<Program>> = None;
            for position in edges {
                let trigger = self.network.automaton(automaton).edges[position].trigger;
                let plain =
                    assignments.as_ref().filter(|_| !matches!(trigger, Trigger::On(action) if interferes(action)));
                if plain.is_none() && shared.is_none() {
                    shared = Some(self.program(&code, locals, &footprint)?);
                }
                let branch = &mut self.network.automata[automaton.index()].edges[position].branches[0];
                match plain {
                    Some(assignments) => branch.assignments.clone_from(assignments),
                    None => branch.program.clone_from(&shared),
                }
            }
        }
        Ok(())
    }

    /// The readers and the writers among the edges that may come before a receiver. A sender's assignments read the old
    /// state in any case.
    fn earlier_users(&mut self, pending: &[Pending]) -> Lowered<[Users; 2]> {
        let [mut readers, mut writers] = [Users::default(), Users::default()];
        for Pending { automaton, edges, code, footprint, assignments, .. } in pending {
            let (reads, writes) = (&footprint.reads.variables, &footprint.writes.variables);
            for position in edges.clone() {
                let (action, reads_late) = match self.network.automaton(*automaton).edges[position].trigger {
                    Trigger::Emit(action) => (action, assignments.is_none()),
                    Trigger::On(action) if self.network.actions[action.index()].is_broadcast() => (action, true),
                    Trigger::On(_) | Trigger::Alone => continue,
                };
                self.charge((reads.len() + writes.len()) / CELLS_PER_STEP, code.span)?;
                writers.add(action, writes, *automaton);
                if reads_late {
                    readers.add(action, reads, *automaton);
                }
            }
        }
        Ok([readers, writers])
    }
}
