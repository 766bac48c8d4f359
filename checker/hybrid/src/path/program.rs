//! A run along a path as the solution of one linear program, for models whose sets have too many vertices.

use rustc_hash::FxHashSet;
use surely_budget::meter;
use surely_linear::{Constraint, Relation, Simplex};
use surely_model::{Rational, Value};
use surely_system::{Atom, Form, Update};

use super::leg::Leg;
use crate::polyhedral::{Flow, Passage, System};

/// The tableau is dense, so a longer run is quicker to find leg by leg.
const MAX_UNKNOWNS: usize = 300;

/// Its unknowns are the first state, the length of each delay, and what each delay and jump may choose.
struct Program {
    unknowns: usize,
    /// The value of each real after the legs so far.
    state: Vec<Form>,
    constraints: Vec<Constraint>,
    seen: FxHashSet<Constraint>,
}

/// The state before each leg and after the last. Strict and unbounded rates are closed, so each delay must be checked.
///
/// The last state minus that before the leg `stem` satisfies `shifts`.
pub(crate) fn solve(system: &System, legs: &[Leg], stem: usize, shifts: &[Constraint]) -> Option<Vec<Vec<Rational>>> {
    let unknowns = system.dimension();
    let state = (0..unknowns).map(Form::variable).collect();
    let mut program = Program { unknowns, state, constraints: Vec::new(), seen: FxHashSet::default() };
    let mut states = vec![program.state.clone()];
    for leg in legs {
        program.follow(system, *leg);
        states.push((program.unknowns <= MAX_UNKNOWNS).then(|| program.state.clone())?);
    }
    program.state = program.state.iter().zip(&states[stem]).map(|(last, first)| last.clone().minus(first)).collect();
    program.restrict(shifts, &[]);
    let solution: Vec<Value> =
        Simplex::feasible(program.unknowns, &program.constraints)?.point()?.into_iter().map(Value::from).collect();
    let value = |form: &Form| {
        form.substituted(|unknown| Some(Form::constant(solution[unknown].clone()))).constant.to_rational()
    };
    Some(states.iter().map(|state| state.iter().map(value).collect()).collect())
}

impl Program {
    fn unknown(&mut self) -> Form {
        self.unknowns += 1;
        Form::variable(self.unknowns - 1)
    }

    fn require(&mut self, form: Form, relation: Relation) {
        meter::spend(1);
        let constraint = Atom { form, relation }.to_constraint();
        if self.seen.insert(constraint.clone()) {
            self.constraints.push(constraint);
        }
    }

    /// Past the reals, the variables of `constraints` are the `chosen` values.
    fn restrict(&mut self, constraints: &[Constraint], chosen: &[Form]) {
        for constraint in constraints {
            let value =
                |variable: usize| self.state.get(variable).or_else(|| chosen.get(variable - self.state.len())).cloned();
            self.require(Form::from(constraint.form()).substituted(value), constraint.relation());
        }
    }

    fn follow(&mut self, system: &System, leg: Leg) {
        match leg {
            Leg::Within(limit) => self.restrict(limit, &[]),
            Leg::Wait(flow, _) => self.wait(flow, Relation::AtLeast),
            Leg::Passage(flow, Passage { ends: [start, end], .. }) => {
                self.restrict(start, &[]);
                self.wait(flow, Relation::Above);
                self.restrict(end, &[]);
            }
            Leg::Jump(arrow) => {
                let jump = &system.transition(arrow.source, arrow.transition).jump;
                self.restrict(&jump.guard, &[]);
                let changes: Vec<(usize, Form)> = match &jump.branches[arrow.branch as usize].update {
                    Update::Assign(assignments) => {
                        let evaluated = |form| Form::from(form).substituted(|real| Some(self.state[real].clone()));
                        assignments.iter().map(|(real, form)| (*real, evaluated(form))).collect()
                    }
                    Update::Relate { written, relation } => {
                        let chosen: Vec<Form> = written.iter().map(|_| self.unknown()).collect();
                        self.restrict(relation, &chosen);
                        written.iter().copied().zip(chosen).collect()
                    }
                };
                changes.into_iter().for_each(|(real, form)| self.state[real] = form);
            }
        }
    }

    /// `length` compares the delay with zero.
    fn wait(&mut self, flow: &Flow, length: Relation) {
        let time = self.unknown();
        self.require(time.clone(), length);
        let mut moves = vec![None; self.state.len()];
        let forms: Vec<Form> = flow.constraints.iter().map(|constraint| constraint.form().into()).collect();
        for (form, constraint) in forms.iter().zip(&flow.constraints) {
            if let ([(real, factor)], Relation::Equal) = (form.terms.as_slice(), constraint.relation()) {
                moves[*real] = form.constant.negated().over(factor).ok().map(|rate| time.clone().scaled(&rate));
            }
        }
        let moves: Vec<Form> = moves.into_iter().map(|known| known.unwrap_or_else(|| self.unknown())).collect();
        for (form, constraint) in forms.iter().zip(&flow.constraints) {
            let change = Form { constant: Value::Int(0), ..form.clone() }.substituted(|real| Some(moves[real].clone()));
            let relation =
                if length == Relation::Above { constraint.relation() } else { constraint.closure().relation() };
            self.require(change.minus(&time.clone().scaled(&form.constant.negated())), relation);
        }
        for (value, step) in self.state.iter_mut().zip(moves) {
            *value = value.clone().minus(&step.negated());
        }
    }
}
