//! The cases of an edge that await a rounding, and what they become once it is known.

use surely_linear::{Relation, Simplex};
use surely_model::{Assignment, Edge, ExprKind, Span, Value};

use crate::edge::EdgeCase;
use crate::form::{Atom, constraints};
use crate::linearize::{Cases, Linearizer};
use crate::rounding::{Rounding, Samples};

/// An edge with no more cases than this is split into all of them at once, where its own text bounds what it rounds.
const MAX_CASES_AT_ONCE: usize = 64;
/// Each comparison of reals may double the cases, so more than this many in the assignments of an edge are awaited.
const MAX_COMPARISONS_AT_ONCE: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct Awaited {
    pub rounding: Rounding,
    pub span: Span,
    pub samples: Samples,
}

/// How to go on with a jump that awaits a rounding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sample {
    Floor(Value),
    /// Without the assignments that have no bearing on whether the jump is enabled.
    Blind,
}

impl Linearizer<'_> {
    pub(crate) fn no_samples(&self, edge: &Edge) -> Samples {
        let (assignments, mut comparisons) = (edge.branches.iter().flat_map(|branch| &branch.assignments), 0);
        for expr in assignments.flat_map(Assignment::expressions) {
            expr.walk(|part| {
                let counts = comparisons <= MAX_COMPARISONS_AT_ONCE && matches!(*part.kind, ExprKind::Compare(..));
                comparisons += usize::from(counts && self.space.network.reads_reals(part));
            });
        }
        Samples { awaits_signs: comparisons > MAX_COMPARISONS_AT_ONCE, ..Samples::default() }
    }

    pub(crate) fn resume(&mut self, case: &EdgeCase, sample: &Sample) -> Vec<EdgeCase> {
        let Some(Awaited { rounding, samples, .. }) = case.awaits.as_deref() else { return vec![case.clone()] };
        let (mut samples, mut guard) = (samples.clone(), case.guard.clone());
        match sample {
            Sample::Floor(floor) => {
                guard.extend(rounding.region(floor));
                samples.known.push((rounding.clone(), floor.clone()));
            }
            Sample::Blind => samples.are_blind = true,
        }
        self.firings(case, &[guard], samples)
    }

    /// The same cases with none that awaits a rounding. None if they are too many, or if none awaits one as it is.
    pub(crate) fn split_at_once(&mut self, cases: &[EdgeCase]) -> Option<Vec<EdgeCase>> {
        cases.iter().find(|case| case.awaits.is_some())?;
        let (mut done, mut pending) = (Vec::new(), Vec::from_iter(cases.iter().rev().cloned()));
        while let Some(case) = pending.pop() {
            let Some(mut region) = Simplex::feasible(self.space.dimension(), &constraints(&case.guard)) else {
                continue;
            };
            let Some(Awaited { rounding, .. }) = case.awaits.as_deref() else {
                done.push(case);
                continue;
            };
            let room = MAX_CASES_AT_ONCE.checked_sub(done.len() + pending.len())?;
            let form = rounding.form();
            let values = rounding.values(region.minimum(&form), region.maximum(&form), room as u64)?;
            let parts: Vec<EdgeCase> = values.flat_map(|floor| self.resume(&case, &Sample::Floor(floor))).collect();
            pending.extend(parts.into_iter().rev());
        }
        Some(done)
    }

    /// The part of `region` outside all `holes`. Two roundings in one place would otherwise be resumed in both orders.
    pub(crate) fn outside(&self, region: Vec<Atom>, holes: &[Vec<Atom>]) -> Cases {
        holes.iter().fold(smallvec::smallvec![region], |parts: Cases, hole| {
            let mut rest = Cases::new();
            for part in parts {
                for (position, atom) in hole.iter().enumerate() {
                    rest.extend(opposites(atom).map(|opposite| [&part, &hole[..position], &[opposite]].concat()));
                }
            }
            rest.retain(|part| self.is_feasible(part));
            rest
        })
    }
}

fn opposites(Atom { form, relation }: &Atom) -> impl Iterator<Item = Atom> {
    let above = (*relation == Relation::Equal).then(|| Atom { form: form.clone(), relation: Relation::Above });
    let relation = if *relation == Relation::Above { Relation::AtLeast } else { Relation::Above };
    [Atom { form: form.clone().negated(), relation }].into_iter().chain(above)
}
