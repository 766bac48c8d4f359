//! Edges, ready to fire.

use std::sync::Arc;

use surely_model::{
    self as model, AutomatonId, EdgeId, Expr, ExprKind, Network, NewValue, Program, Root, Statement, Trigger, Value,
    VarId,
};

use super::condition::{Compiler, Condition};
use super::term::{Term, TermId};
use crate::unfit::{Fit, Unfit, require};

/// The most values of the `any` and `uniform` of one edge, in all their combinations.
const MAX_VARIANTS: usize = 4_096;
/// In place of a clock's new value: it keeps the old one.
pub(crate) const KEPT: i64 = i64::MIN;

pub(crate) struct Edge {
    pub automaton: AutomatonId,
    pub id: EdgeId,
    pub trigger: Trigger,
    pub guard: Condition,
    /// Its guard or its priority may be an error.
    pub may_fail: bool,
    pub is_urgent: bool,
    pub priority: Option<TermId>,
    /// Chance picks one. There is one for each value of a `uniform`.
    pub branches: Vec<Branch>,
}

#[derive(Clone)]
pub(crate) struct Branch {
    pub number: u32,
    pub writes: Vec<Write>,
    pub program: Option<Arc<Program>>,
    /// The variable of the mode, and its new value.
    pub target: Option<(u32, i32)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Write {
    /// Gives the number of the variable.
    pub variable: TermId,
    /// For a clock, in the units of a zone.
    pub value: TermId,
}

impl Compiler {
    /// One for each choice of the scheduler among the values of `any`.
    pub(crate) fn edges(&mut self, network: &Network, automaton: AutomatonId, id: EdgeId) -> Fit<Vec<Edge>> {
        let owner = network.automaton(automaton);
        let edge = &owner.edges[id.index()];
        let weights = edge.branches.iter().map(|it| it.weight.as_ref().map_or(Some(&Value::Int(1)), Expr::as_const));
        let weights: Vec<&Value> = weights.collect::<Option<_>>().ok_or(Unfit("a probability is not constant"))?;
        let is_distribution = weights.iter().all(|weight| weight.compare(&Value::Int(0)).is_ge())
            && weights.iter().fold(Value::Int(0), |sum, weight| sum.plus(weight)) == Value::Int(1);
        require(is_distribution, "probabilities do not sum to 1")?;
        let mut variants = vec![Vec::new()];
        for ((number, branch), _) in (0..).zip(&edge.branches).zip(weights).filter(|(_, weight)| weight.is_true()) {
            require(branch.relation.is_none(), "a jump is a relation")?;
            let mut stored = branch.program.iter().flat_map(|program| &program.writes);
            let counts_time =
                |variable: &VarId| self.clocks.rates(self.clocks.number(*variable)) == self.clocks.rates(0);
            require(stored.all(counts_time), "a function sets a clock with a rate of its own")?;
            let target = branch.target.map(|mode| (owner.mode_variable.0, mode.0 as i32));
            let mut options =
                vec![vec![Branch { number, writes: Vec::new(), program: branch.program.clone(), target }]];
            for assignment in &branch.assignments {
                options = self.assign(options, assignment)?;
            }
            let pairs = variants.iter().flat_map(|earlier| options.iter().map(move |it| [&earlier[..], it].concat()));
            require(variants.len() * options.len() <= MAX_VARIANTS, "an edge has too many outcomes")?;
            variants = pairs.collect();
        }
        let guard = self.condition(&edge.guard, true)?;
        let priority = edge.priority.as_ref().map(|priority| self.priority(priority)).transpose()?;
        let (trigger, is_urgent) = (edge.trigger, edge.urgent);
        let may_fail = priority.is_some_and(|priority| self.terms.may_fail(priority))
            || guard.any_part(&|part| match part {
                Condition::Test(test) => self.terms.may_fail(*test),
                Condition::Site(site) => self.terms.may_fail(self.sites[*site as usize].constant),
                _ => false,
            });
        let variant =
            |branches| Edge { automaton, id, trigger, guard: guard.clone(), may_fail, is_urgent, priority, branches };
        Ok(variants.into_iter().map(variant).collect())
    }

    fn priority(&mut self, priority: &Expr) -> Fit<TermId> {
        let fraction = self.terms.fraction(priority)?;
        require(fraction.below == 1, "a priority is not whole").map(|()| fraction.above)
    }

    /// Extends each of the scheduler's options, which is a list of chance's.
    fn assign(&mut self, options: Vec<Vec<Branch>>, assignment: &model::Assignment) -> Fit<Vec<Vec<Branch>>> {
        let variable = self.target(&assignment.target)?;
        let clock = self.clock_among(&assignment.target.variables())?;
        let values = match &assignment.value {
            NewValue::Exactly(value) => {
                vec![self.new_value(&assignment.target, clock, value)?]
            }
            NewValue::Any(low, high) | NewValue::Uniform(low, high) => {
                let [low, high] = [low, high].map(|end| end.as_const().and_then(Value::to_int));
                let is_small = |(low, high): &(i64, i64)| low <= high && high.abs_diff(*low) < MAX_VARIANTS as u64;
                let ends = low.zip(high).filter(|ends| clock == 0 && is_small(ends));
                let (low, high) = ends.ok_or(Unfit("a value is picked from more than a few constants"))?;
                (low..=high).map(|value| self.terms.add(Term::Int(value))).collect::<Fit<_>>()?
            }
        };
        let outcomes = options.iter().map(Vec::len).sum::<usize>() * values.len();
        require(outcomes <= MAX_VARIANTS, "an edge has too many outcomes")?;
        let with = |branch: &Branch, value: &TermId| {
            let mut branch = branch.clone();
            branch.writes.push(Write { variable, value: *value });
            branch
        };
        let each = |option: &Vec<Branch>, value: &TermId| option.iter().map(|branch| with(branch, value)).collect();
        let picks = |option: &Vec<Branch>| -> Vec<Vec<Branch>> { values.iter().map(|it| each(option, it)).collect() };
        Ok(match assignment.value {
            NewValue::Any(..) => options.iter().flat_map(picks).collect(),
            NewValue::Exactly(_) | NewValue::Uniform(..) => options.iter().map(|it| picks(it).concat()).collect(),
        })
    }

    /// As in `x := if done then 0 else x`, a clock may be given its own value.
    fn new_value(&mut self, target: &model::Target, clock: u16, value: &Expr) -> Fit<TermId> {
        if !self.is_timed(value) {
            return if clock == 0 { self.terms.integer(value) } else { self.reset_value(clock, value) };
        }
        self.count(1)?;
        let term = match (&*value.kind, target) {
            (ExprKind::Var(read), model::Target::Var(written)) if read == written => Term::Int(KEPT),
            (ExprKind::If(test, then, otherwise), _) if !self.is_timed(test) => {
                let sides = (self.new_value(target, clock, then)?, self.new_value(target, clock, otherwise)?);
                Term::If([self.terms.integer(test)?, sides.0, sides.1])
            }
            _ => return Err(Unfit("a value is computed from a clock")),
        };
        self.terms.add(term)
    }

    /// One that runs as all of them do, or 0 if they are discrete.
    fn clock_among(&self, variables: &[VarId]) -> Fit<u16> {
        let clocks = || variables.iter().map(|variable| self.clocks.number(*variable));
        let first = clocks().next().unwrap_or_default();
        let are_alike = first == 0 || clocks().all(|clock| self.clocks.rates(clock) == self.clocks.rates(first));
        require(are_alike, "the clocks of an array run at different rates").map(|()| first)
    }

    pub(crate) fn reset_value(&mut self, clock: u16, value: &Expr) -> Fit<TermId> {
        let is_zero = value.as_const().is_some_and(|value| !value.is_true());
        require(is_zero || !self.clocks.drifts(clock), "a drifting clock is set to more than 0")?;
        self.time(&[(value.clone(), self.clocks.rates(clock).0.recip())])
    }

    fn target(&mut self, target: &model::Target) -> Fit<TermId> {
        let term = match target {
            model::Target::Var(variable) => Term::Int(variable.0.into()),
            model::Target::Select { index, first, items } => {
                require(!self.is_timed(index), "an index depends on a clock")?;
                let items = items.iter().map(|item| self.target(item)).collect::<Fit<_>>()?;
                Term::Select { index: self.terms.integer(index)?, first: *first, items }
            }
        };
        self.terms.add(term)
    }
}

/// The variables that the branch overwrites whenever it is taken.
pub(crate) fn surely_written(branch: &model::Branch) -> Vec<VarId> {
    let plain = |assignment: &model::Assignment| match assignment.target {
        model::Target::Var(id) if assignment.expressions().all(|it| !it.variables().contains(&id)) => Some(id),
        _ => None,
    };
    let mut written = branch.assignments.iter().filter_map(plain).collect();
    branch.program.iter().for_each(|program| stored_first(&program.routine.body, &mut written));
    written
}

/// By the statements before the first that may branch.
fn stored_first(statements: &[Statement], written: &mut Vec<VarId>) {
    fn by_term(term: &model::Term, written: &mut Vec<VarId>) {
        match term {
            model::Term::Store(place, value) => {
                if let (Root::Variable(first), []) = (&place.root, place.subscripts.as_slice()) {
                    written.push(VarId(first.0 + place.offset));
                }
                by_term(value, written);
            }
            model::Term::Sequence(terms) => terms.iter().for_each(|term| by_term(term, written)),
            model::Term::Call(routine, _) if written.len() < 64 => stored_first(&routine.body, written),
            _ => {}
        }
    }
    for statement in statements {
        let Statement::Do(term) = statement else { return };
        by_term(term, written);
    }
}
