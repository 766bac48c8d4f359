//! Evaluates expressions with operators in them. Each operator is solved once, for all the states in which it is read.

use surely_engine::arithmetic::Number;
use surely_engine::{Settings, meter};
use surely_equations::Environment;
use surely_markov::Chain;
use surely_model::{Comparison, Expr, ExprKind, Measure, Operator, Optimum, Path, Type};

use crate::build::{Space, WORDS_PER_STATE, is_plain, reads_only_initial};
use crate::clauses;
use crate::complement::{Complements, Solved, solve_with_complement};
use crate::error::{Error, Result, in_state};
use crate::ltl::{self, fairness};
use crate::plan::{Plan, Planner};
use crate::product::Product;
use crate::quantile::Quantile;
use crate::solve::PlanSolver;
use crate::tables::{Solution, Table, Tables};
use crate::{exact, filter};

pub(crate) const DEFAULT_EPSILON: f64 = 1e-6;

pub(crate) type Threshold = (Comparison, Number);

#[derive(Clone, Copy)]
pub(crate) struct Question<'q> {
    pub measure: &'q Measure,
    pub optimum: Option<Optimum>,
    /// How many of the first states it is asked of.
    pub wanted: usize,
}

pub(crate) struct Evaluator<'a> {
    pub solver: PlanSolver<'a>,
    pub tables: Tables<'a>,
    /// What each operator may spend on an exact solution.
    pub exact_work: u64,
    /// Some operator was left with bounds that the most work allowed might turn into a fraction.
    pub may_be_exact: bool,
    pub complements: Complements,
    /// Only fair schedulers count.
    pub is_fair: bool,
    /// A policy is read off a plan, so methods that make none are passed over.
    pub wants_plans: bool,
    /// The user has chosen the width of the bounds.
    pub is_epsilon_given: bool,
    pub notes: Vec<String>,
}

impl<'a> Evaluator<'a> {
    pub(crate) fn new(solver: PlanSolver<'a>) -> Self {
        let (tables, complements) = (Tables::new(solver.chain, solver.space), Complements::AtStartOnly);
        Self {
            solver,
            tables,
            exact_work: 0,
            may_be_exact: false,
            complements,
            is_fair: false,
            wants_plans: false,
            is_epsilon_given: false,
            notes: Vec::new(),
        }
    }

    /// One that works as the settings say.
    pub(crate) fn asked(chain: &'a Chain, space: &'a Space, environment: Environment<'a>, settings: &Settings) -> Self {
        let epsilon = settings.options.epsilon.unwrap_or(DEFAULT_EPSILON);
        let (wants_plans, is_epsilon_given) = (settings.wants_policy, settings.options.epsilon.is_some());
        Self { wants_plans, is_epsilon_given, ..Self::new(PlanSolver::new(chain, space, environment, epsilon)) }
    }

    /// A predicate's truth in every state.
    pub(crate) fn truths(&mut self, predicate: &Expr) -> Result<Vec<bool>> {
        let PlanSolver { chain, space, .. } = self.solver;
        let states = 0..space.len();
        if let Some(value) = predicate.as_const() {
            return Ok(vec![value.is_true(); states.len()]);
        }
        let mut truths = Vec::with_capacity(states.len());
        let compiled = (!self.prepare(predicate, states.len())?).then(|| chain.formula(predicate));
        let mut expander = chain.expander();
        for state in states {
            if state % 4096 == 4095 {
                meter::spend_words(4096 * WORDS_PER_STATE, 0);
            }
            truths.push(match &compiled {
                Some(formula) => expander.truth(formula, space.state(state)).map_err(in_state(state))?,
                None => self.tables.value(predicate, state)?.is_true(),
            });
        }
        Ok(truths)
    }

    /// Solves the operators of an expression for the first `wanted` states, and tells whether it needs the tables.
    pub(crate) fn prepare(&mut self, expr: &Expr, wanted: usize) -> Result<bool> {
        if is_plain(self.solver.chain, expr) {
            return Ok(false);
        }
        let ExprKind::Operator(operator) = &*expr.kind else {
            let mut operands = Vec::new();
            expr.for_each_operand(|operand| operands.push(operand));
            operands.into_iter().try_for_each(|operand| self.prepare(operand, wanted).map(drop))?;
            self.tables.insert(expr, Table::Compound(expr.clone()));
            return Ok(true);
        };
        let table = match (self.tables.get(expr), operator) {
            (Some(Table::Measure(solution)), _) if solution.wanted >= wanted => return Ok(true),
            (Some(Table::Balance(balance)), _) if balance.wanted() >= wanted => return Ok(true),
            (Some(Table::Numbers(numbers, _)), _) if numbers.len() >= wanted => return Ok(true),
            (Some(Table::Conditional(numbers, ..)), _) if numbers.len() >= wanted => return Ok(true),
            (Some(Table::Truths(truths, _)), _) if truths.len() >= wanted => return Ok(true),
            (Some(Table::Constant(_) | Table::Range(..) | Table::Same(_)), _) => return Ok(true),
            (_, Operator::Measure { measure, optimum, threshold }) => {
                let threshold = threshold.as_ref().map(|threshold| self.threshold(threshold)).transpose()?;
                let question = Question { measure, optimum: *optimum, wanted };
                match measure {
                    _ if let Measure::Expected(source, horizon) = measure.without_nature()
                        && let Some(number) = self.solver.chain.number_of(*source) =>
                    {
                        self.measure_number(question, number, horizon, threshold, expr.span)?
                    }
                    Measure::Probability(path) if clauses::applies(self.solver.chain, path) => {
                        self.clauses(question, path, threshold)?
                    }
                    Measure::Conditional(measure, condition) => {
                        let numbers = self.conditional(Question { measure, ..question }, condition)?;
                        Table::Conditional(numbers, threshold, condition.span)
                    }
                    _ => Table::Measure(Box::new(self.measure(question, None, threshold)?)),
                }
            }
            (_, Operator::Extreme { .. }) => {
                return Err(Error::Unsupported("`least` and `greatest` cannot stand inside a condition".into()));
            }
            (_, &Operator::Quantile { ref level, strict, reward, ref kept, ref goal, optimum }) => {
                Table::Numbers(self.quantile(Quantile { level, strict, reward, kept, goal, optimum }, wanted)?, None)
            }
            (Some(Table::Tradeoff(_)), _) if wanted == 1 => return Ok(true),
            (_, Operator::Tradeoff(criteria)) => Table::Tradeoff(Box::new(self.tradeoff(criteria, wanted, expr.span)?)),
            (_, Operator::Delay(_)) => return Err(Error::Unsupported("`delay` is for hybrid models".into())),
            (_, Operator::Exists(path)) => self.some_path(path, true, wanted)?,
            (_, Operator::ForAll(path)) => self.some_path(path, false, wanted)?,
            (_, Operator::Derivative { of, constant, .. }) => self.derivative(of, constant, wanted)?,
            (_, Operator::Filter { reduction, value, states }) => {
                let initial_count = self.solver.space.initial_count;
                let chosen = if reads_only_initial(*reduction, states) {
                    self.prepare(value, initial_count)?;
                    (0..initial_count).collect()
                } else {
                    self.select(value, states)?
                };
                filter::reduce(&self.tables, *reduction, value, chosen, states.span, &mut self.notes)?
            }
        };
        self.tables.insert(expr, table);
        Ok(true)
    }

    /// Prepares `value`, and lists the states that satisfy `states`.
    pub(crate) fn select(&mut self, value: &Expr, states: &Expr) -> Result<Vec<usize>> {
        let truths = self.truths(states)?;
        let chosen: Vec<usize> = (0..truths.len()).filter(|&state| truths[state]).collect();
        self.prepare(value, truths.len())?;
        Ok(chosen)
    }

    pub(crate) fn threshold(&mut self, (comparison, bound): &(Comparison, Expr)) -> Result<Threshold> {
        self.prepare(bound, 1)?;
        Ok((*comparison, self.tables.value(bound, 0)?))
    }

    /// A `number`, with its value in each state, stands in for the measure's reward.
    pub(crate) fn measure(
        &mut self,
        Question { measure, optimum, wanted }: Question,
        number: Option<(Expr, Vec<f64>)>,
        threshold: Option<Threshold>,
    ) -> Result<Solution> {
        let PlanSolver { chain, space, environment, .. } = self.solver;
        let labelling = &mut |predicate: &Expr| self.truths(predicate);
        let mut planner = Planner { chain, space, bytes: environment.bytes, labelling };
        let plan = planner.plan(measure, optimum, number, wanted)?;
        self.solution(plan, wanted, threshold)
    }

    /// The probability of a path formula in each of the first `wanted` states.
    pub(crate) fn probabilities(&mut self, path: Path, optimum: Option<Optimum>, wanted: usize) -> Result<Vec<Number>> {
        let span = path.span;
        let operator = Operator::Measure { measure: Measure::Probability(path), optimum, threshold: None };
        let expr = Expr::new(ExprKind::Operator(operator), Type::Real, span);
        self.prepare(&expr, wanted)?;
        let numbers = (0..wanted).map(|state| self.tables.value(&expr, state)).collect();
        self.tables.take(&expr);
        numbers
    }

    pub(crate) fn solution(&mut self, mut plan: Plan, wanted: usize, threshold: Option<Threshold>) -> Result<Solution> {
        let PlanSolver { space, environment, .. } = self.solver;
        if self.is_fair {
            fairness::restrict(&mut plan, space)?;
        }
        let Solved { bounds, complements } =
            solve_with_complement(&mut self.solver, &mut self.complements, &mut plan, wanted, threshold.as_ref())?;
        fairness::refuse_stalling(&plan, &bounds[..wanted])?;
        let note = crate::zeno::note(&self.solver, &plan, wanted).filter(|note| !self.notes.contains(note));
        self.notes.extend(note);
        let note = plan.nature.as_ref().and_then(|nature| nature.note).map(String::from);
        self.notes.extend(note.filter(|note| !self.notes.contains(note)));
        let mut exact = None;
        if bounds[..wanted].iter().any(|bounds| !bounds.is_point()) {
            self.may_be_exact |= exact::is_feasible(&self.solver, &plan);
            // After a stop, the bounds so far are all that there will be.
            let solve = || {
                meter::checkpoint();
                exact::solve(&mut self.solver, &plan, &bounds, self.exact_work)
            };
            exact = environment.budget.run(solve).unwrap_or(Ok(None))?;
        }
        Ok(Solution { plan, bounds, complements, exact, threshold, wanted })
    }

    /// `verdict` in the states with a path on which the formula has that verdict, and the opposite in the others.
    fn some_path(&mut self, path: &Path, verdict: bool, wanted: usize) -> Result<Table> {
        let PlanSolver { chain, space, environment, .. } = self.solver;
        let product = Product::new(chain, space, path, wanted, environment.bytes, &mut |atom| self.truths(atom))?;
        if self.is_fair && product.by_default(0) != Some(!verdict) {
            return Err(fairness::refusal("a question about single endless runs; ask for a probability"));
        }
        let (possible, witness) = ltl::some_path(&product, verdict, space.initial_count.min(wanted));
        let truths = possible[..wanted].iter().map(|&is_possible| is_possible == verdict).collect();
        Ok(Table::Truths(truths, witness.map(|witness| witness.projected(&product, &space.rows.matrix))))
    }
}
