//! Which reals can still matter in each mode, and in which direction.
//!
//! A real that is only compared with upper bounds until it is overwritten can be raised at will: the raised state can
//! do nothing that the original cannot. Likewise downwards, and a real that nothing reads can be forgotten. Adding
//! those states changes no verdict, and makes the sets simpler and fewer.
//!
//! The needs of each automaton pass backwards along its edges until nothing changes, as in an analysis of live
//! variables. For clocks these are the active clocks of Daws and Yovine, and the lower and upper bounds of Behrmann,
//! Bouyer, Larsen and Pelánek.

use std::rc::Rc;
use std::sync::Mutex;

use num_traits::Signed;
use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_linear::{Constraint, Relation};
use surely_model::{AutomatonId, Branch, EdgeId, Expr, ExprKind, Target, Value};

use crate::compose::Composer;
use crate::edge::{EdgeMeaning, Outcome, Write};
use crate::form::{Atom, Form};
use crate::program::surely_written;
use crate::space::{Slot, Space};
use crate::valuations::{Ranges, Reading};

const MAX_WORK: u64 = 500_000;

/// For each real, the bounds that may yet be put on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Needs(pub Vec<u8>);

impl Needs {
    pub const NONE: u8 = 0;
    pub const UPPER: u8 = 1;
    pub const LOWER: u8 = 2;
    pub const BOTH: u8 = 3;

    pub fn none(space: &Space) -> Self {
        Self(vec![Self::NONE; space.dimension()])
    }

    pub fn all(space: &Space) -> Self {
        Self(vec![Self::BOTH; space.dimension()])
    }

    /// A real is then kept or forgotten whole.
    pub fn two_sided(mut self) -> Self {
        self.0.iter_mut().filter(|need| **need != Self::NONE).for_each(|need| *need = Self::BOTH);
        self
    }

    /// True if that added any.
    fn include(&mut self, other: impl Iterator<Item = u8>) -> bool {
        self.0.iter_mut().zip(other).fold(false, |grew, (own, other)| {
            let before = std::mem::replace(own, *own | other);
            grew || before != *own
        })
    }

    fn bound(&mut self, real: usize, is_lower: bool, relation: Relation) {
        let side = if is_lower { Self::LOWER } else { Self::UPPER };
        self.0[real] |= if relation == Relation::Equal { Self::BOTH } else { side };
    }

    fn atoms(&mut self, atoms: &[Atom]) {
        for atom in atoms {
            for (real, coefficient) in &atom.form.terms {
                self.bound(*real, coefficient.compare(&Value::Int(0)).is_gt(), atom.relation);
            }
        }
    }

    fn constraints(&mut self, constraints: &[Constraint]) {
        for constraint in constraints {
            for (real, coefficient) in constraint.form().terms() {
                self.bound(real, coefficient.is_positive(), constraint.relation());
            }
        }
    }

    fn form(&mut self, form: &Form) {
        let dimension = self.0.len();
        form.terms.iter().for_each(|term| self.0[term.0 % dimension] = Self::BOTH);
    }

    pub fn expr(&mut self, space: &Space, expr: &Expr) {
        expr.walk(|part| {
            if let ExprKind::Var(variable) | ExprKind::Next(variable) = &*part.kind
                && let Slot::Real(real) = space.slot(*variable)
            {
                self.0[real] = Self::BOTH;
            }
        });
    }
}

/// The needs of each mode of each automaton.
pub(crate) struct Relevance(Vec<Vec<Needs>>);

/// Needs pass from `target` back to `source`, except on the reals that are overwritten.
struct Link {
    source: usize,
    target: usize,
    overwritten: Rc<[bool]>,
}

/// What an edge reads, and what each of its outcomes overwrites, with the outcome's branch.
struct Use {
    needs: Needs,
    overwrites: Vec<(usize, Rc<[bool]>)>,
    /// Whether it is the same in every mode.
    is_fixed: bool,
}

impl Relevance {
    /// None if that is too much work.
    pub(crate) fn of(space: &Space, composer: &Mutex<Composer>) -> Option<Self> {
        let ranges = Ranges::declared(space);
        let analyze = |automaton| meter::locked(composer, |composer| analyze(space, &ranges, composer, automaton));
        meter::limited(MAX_WORK, || Self(space.network.automaton_ids().map(analyze).collect()))
    }

    pub(crate) fn at(&self, space: &Space, values: &[i64], kept: &Needs) -> Needs {
        let mut needs = kept.clone();
        for (automaton, modes) in space.network.automaton_ids().zip(&self.0) {
            needs.include(modes[space.mode(automaton, values).index()].0.iter().copied());
        }
        needs
    }
}

fn analyze(space: &Space, ranges: &Ranges, composer: &mut Composer, id: AutomatonId) -> Vec<Needs> {
    let automaton = space.network.automaton(id);
    let mut needs = vec![Needs::none(space); automaton.modes.len()];
    for (mode, needs) in needs.iter_mut().enumerate() {
        let table = ranges.of_mode(space, composer, (id, mode), Reading::Products);
        for (meaning, _) in table.iter().flatten() {
            let faults = meaning.faults.iter().map(|fault| &fault.region);
            meaning.invariant.iter().chain(faults).for_each(|piece| needs.constraints(piece));
        }
        if table.is_none() {
            automaton.modes[mode].invariants.iter().for_each(|invariant| needs.expr(space, invariant));
        }
    }
    let (mut links, mut uses) = (Vec::new(), FxHashMap::<_, Use>::default());
    meter::spend(automaton.edges.len() as u64 / 16);
    for (edge, statement) in (0..).map(EdgeId).zip(&automaton.edges) {
        for source in statement.source.map_or(0..automaton.modes.len(), |mode| mode.index()..mode.index() + 1) {
            if needs[source].0.iter().all(|need| *need == Needs::BOTH) {
                continue;
            }
            let class = composer.class(space, id, edge);
            if !uses.get(&class).is_some_and(|known| known.is_fixed) {
                uses.insert(class, use_of(space, ranges, composer, (id, source), edge));
            }
            let found = &uses[&class];
            needs[source].include(found.needs.0.iter().copied());
            links.extend(found.overwrites.iter().map(|(branch, overwritten)| {
                let target = statement.branches[*branch].target.map_or(source, |mode| mode.index());
                Link { source, target, overwritten: overwritten.clone() }
            }));
        }
    }
    propagate(needs, &links)
}

fn use_of(
    space: &Space,
    ranges: &Ranges,
    composer: &mut Composer,
    (id, source): (AutomatonId, usize),
    edge: EdgeId,
) -> Use {
    let (mut needs, mut overwrites, mut is_fixed) = (Needs::none(space), Vec::new(), true);
    let (statement, mut awaits_rounding) = (&space.network.automaton(id).edges[edge.index()], false);
    // The text says all that matters of an edge that reads no real.
    let reads_reals = statement.branches.iter().any(|branch| branch.relation.is_some())
        || statement.expressions().any(|expr| space.network.reads_reals(expr));
    let table = reads_reals.then(|| ranges.of_edge(space, composer, (id, source), edge, Reading::Products)).flatten();
    for (meaning, valuation) in table.iter().flatten() {
        let EdgeMeaning { cases, abstentions, deferrals, guard_failures } = &**meaning;
        is_fixed &= valuation.is_empty();
        guard_failures.iter().for_each(|failure| needs.atoms(&failure.region));
        for case in cases.iter().chain(abstentions).chain(deferrals) {
            awaits_rounding |= case.awaits.is_some();
            needs.atoms(&case.guard);
            for outcome in &case.outcomes {
                overwrites.push((outcome.branch as usize, effect(space, id, edge, outcome, &mut needs).into()));
            }
        }
    }
    if table.is_none() || awaits_rounding {
        statement.expressions().for_each(|expr| needs.expr(space, expr));
        overwrites.extend(statement.branches.iter().map(|branch| always_overwritten(space, branch).into()).enumerate());
    }
    overwrites.sort_unstable();
    overwrites.dedup();
    Use { needs, overwrites, is_fixed }
}

fn propagate(mut needs: Vec<Needs>, links: &[Link]) -> Vec<Needs> {
    let mut entering = vec![Vec::new(); needs.len()];
    links.iter().for_each(|link| entering[link.target].push(link));
    let mut pending: Vec<usize> = (0..needs.len()).collect();
    while let Some(mode) = pending.pop() {
        let later = needs[mode].clone();
        for link in &entering[mode] {
            let passed =
                later.0.iter().zip(&*link.overwritten).map(|(need, gone)| if *gone { Needs::NONE } else { *need });
            if needs[link.source].include(passed) {
                pending.push(link.source);
            }
        }
    }
    needs
}

/// The reals that a branch overwrites by name.
fn always_overwritten(space: &Space, branch: &Branch) -> Vec<bool> {
    let assigned =
        branch.assignments.iter().filter_map(|it| if let Target::Var(id) = it.target { Some(id) } else { None });
    let mut overwritten = vec![false; space.dimension()];
    for variable in assigned.chain(branch.program.iter().flat_map(|program| surely_written(program))) {
        if let Slot::Real(real) = space.slot(variable) {
            overwritten[real] = true;
        }
    }
    overwritten
}

/// Adds what the outcome reads to `needs`, and tells which reals it overwrites whatever fires with it.
fn effect(space: &Space, automaton: AutomatonId, edge: EdgeId, outcome: &Outcome, needs: &mut Needs) -> Vec<bool> {
    let dimension = space.dimension();
    let branch = &space.network.automaton(automaton).edges[edge.index()].branches[outcome.branch as usize];
    let mut overwritten = always_overwritten(space, branch);
    for (variable, write, _) in &outcome.writes {
        match write {
            Write::Discrete(_) => {}
            Write::Real(form) => needs.form(form),
            Write::Between(low, high) => [low, high].into_iter().for_each(|form| needs.form(form)),
        }
        if let Slot::Real(real) = space.slot(*variable) {
            overwritten[real] = true;
        }
    }
    let releases = branch.relation.as_ref().map_or(&[][..], |relation| &relation.releases);
    // Under either rule of consent, a second controller may fire too and keep the old value, which then matters.
    let owns = |real: usize| {
        let variable = space.reals[real];
        space.network.variable(variable).domain.controllers() == [automaton] && releases.contains(&variable)
    };
    let mut mentions = vec![0; if outcome.relation.is_empty() { 0 } else { dimension }];
    let new_values = outcome.relation.iter().flat_map(|atom| &atom.form.terms).filter(|term| term.0 >= dimension);
    new_values.for_each(|term| mentions[term.0 - dimension] += 1);
    for atom in &outcome.relation {
        let (old, new) = atom.form.terms.split_at(atom.form.terms.partition_point(|term| term.0 < dimension));
        match new {
            [] => needs.atoms(std::slice::from_ref(atom)),
            [(next, factor)] if owns(next - dimension) => {
                let real = next - dimension;
                let is_identity = atom.relation == Relation::Equal
                    && !atom.form.constant.is_true()
                    && old == [(real, factor.negated())];
                if !is_identity || mentions[real] > 1 {
                    old.iter().for_each(|term| needs.0[term.0] = Needs::BOTH);
                    overwritten[real] = true;
                }
            }
            _ => needs.form(&atom.form),
        }
    }
    overwritten
}
