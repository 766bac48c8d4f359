//! Solves a part with its open states at their best and at their worst.
//!
//! A value never falls when that of some state rises. So it lies between the one that it has if each open state is the
//! goal, and the one if no open state leads there. Both come from the solvers of the whole build, which see to end
//! components and take 0, 1 and infinity from the graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use surely_engine::arithmetic::Number;
use surely_engine::{Task, meter};
use surely_equations::Objective;
use surely_equations::graph::Predecessors;
use surely_markov::Chain;
use surely_model::{Optimum, Property};
use surely_numbers::Interval;

use super::{Search, Status};
use crate::build::Snapshot;
use crate::error::Result;
use crate::evaluate::Evaluator;
use crate::partial::best_paths::WORDS_PER_PUSH;
use crate::partial::enclose::{Enclosure, conclude};
use crate::partial::trend::HEADWAY;
use crate::plan::{Duration, Plan, Reward, Stage};
use crate::solve::{PlanSolver, environment};
use crate::tables::{Solution, Table};
use crate::zeno;

/// What the meter counts for an entry in a round, besides the sweeps.
const WORDS_PER_ENTRY: usize = 32;
/// A row that gives up some of what is assured counts as so many steps.
const DETOUR: u64 = 1 << 24;

/// A plan with its values.
struct Side {
    plan: Plan,
    bounds: Vec<Interval>,
}

impl Search<'_> {
    pub(in crate::partial) fn enclose(
        &mut self,
        chain: &Chain,
        task: Task,
        bytes: usize,
        snapshot: &Snapshot,
    ) -> Result<Enclosure> {
        let space = &snapshot.space;
        meter::spend_words(WORDS_PER_ENTRY * space.rows.matrix.targets.len(), 0);
        let mut evaluator = Evaluator::asked(chain, space, environment(task, bytes), task.settings);
        let asked = evaluator.solver.epsilon;
        evaluator.solver.epsilon = asked / 4.0;
        let (mut is_flipped, starts) = (self.is_flipped, space.initial_count);
        let mut sides = self.sides(&mut evaluator.solver, snapshot, is_flipped)?;
        // The solvers are precise near 0.
        if self.aim.cost.is_none() && sides.iter().all(|side| side.bounds[..starts].iter().all(|it| it.low > 0.5)) {
            is_flipped ^= true;
            sides = self.sides(&mut evaluator.solver, snapshot, is_flipped)?;
        }

        let hulls: Vec<Interval> = (0..starts).map(|at| sides[0].bounds[at].hull(sides[1].bounds[at])).collect();
        let numbers = hulls.iter().map(|&hull| self.number(hull, is_flipped)).collect();
        let threshold = self.aim.threshold.map(|threshold| evaluator.threshold(threshold)).transpose()?;
        evaluator.tables.insert(self.aim.expr, Table::Numbers(numbers, threshold.clone()));
        let has_edge = snapshot.visited < space.len() || self.known.iter().any(|known| known.is_link);
        let (mut answer, is_final) = conclude(&mut evaluator, task, snapshot, asked, has_edge)?;
        if is_final {
            let [_, Side { mut plan, mut bounds }] = sides;
            answer.notes.extend(zeno::note(&evaluator.solver, &plan, starts));
            if is_flipped != self.aim.negated {
                plan.negate();
                bounds.iter_mut().for_each(|bounds| *bounds = bounds.complement());
            }
            if matches!(&task.check.property, Property::Value(expr) if expr.key() == self.aim.expr.key()) {
                let solution = Solution { plan, bounds, complements: None, exact: None, threshold, wanted: starts };
                self.illustrate(&evaluator.solver, snapshot, &solution, &mut answer);
            }
            return Ok(Enclosure::Final(answer));
        }

        self.learn(snapshot, &sides, is_flipped);
        if space.kind.has_choices() {
            self.choose(&evaluator.solver, snapshot, &sides);
        }
        let (mut gap, mut needed) = (0.0_f64, 1.0_f64);
        for hull in hulls.into_iter().filter(|hull| !hull.is_point()) {
            // A value of 0 tells nothing about the size of the true one.
            let (own, size) = match self.aim.cost {
                Some(_) => (1.0 - hull.low / hull.high, 1.0),
                None => (hull.width(), if hull.low > 0.0 { hull.low } else { hull.high * asked }),
            };
            (gap, needed) = (gap.max(own), needed.min(asked * size));
        }
        self.makes_headway = gap < HEADWAY * std::mem::replace(&mut self.gap, gap);
        Ok(Enclosure::TooWide { answer, escape: gap, needed })
    }

    /// The hopeful one, and the assured one.
    fn sides(&self, solver: &mut PlanSolver, snapshot: &Snapshot, is_flipped: bool) -> Result<[Side; 2]> {
        let mut side = |is_hopeful| {
            let plan = self.plan(snapshot, is_hopeful, is_flipped);
            let bounds = solver.solve(&plan, 1, snapshot.space.len())?;
            // A solver may have caught a stop, and then its bounds are no guide.
            meter::checkpoint();
            Result::<Side>::Ok(Side { plan, bounds })
        };
        Ok([side(true)?, side(false)?])
    }

    fn plan(&self, snapshot: &Snapshot, is_hopeful: bool, is_flipped: bool) -> Plan {
        let cost = self.aim.cost;
        let terminal = |(place, &number): (usize, &u32)| match self.known[number as usize].status {
            Status::Unsettled if place < snapshot.visited => None,
            // Any other state has a loop, which never gets to the goal.
            status if cost.is_some() => self.reaches(status, is_hopeful).then_some(false),
            status => Some(self.reaches(status, is_hopeful)),
        };
        let optimum = if self.aim.seeks_goal && cost.is_none() { Optimum::Max } else { Optimum::Min };
        let mut plan = Plan::new(&snapshot.space, Some(optimum), cost.is_none());
        plan.stages.push(Stage {
            terminals: snapshot.numbers.iter().enumerate().map(terminal).collect(),
            earning: cost.map_or(Reward::Nothing, Reward::Structure),
            duration: Duration::Unbounded(
                cost.map_or(Objective::Probability(false), |_| Objective::ReachabilityReward),
            ),
        });
        if is_flipped {
            plan.negate();
        }
        plan
    }

    /// What was asked for, given bounds on what was solved for.
    fn number(&self, solved: Interval, is_flipped: bool) -> Number {
        if self.aim.cost.is_some() {
            return solved.into();
        }
        let (bounds, complement) =
            if is_flipped == self.aim.negated { (solved, solved.complement()) } else { (solved.complement(), solved) };
        if bounds.low >= 0.5 && !solved.is_point() { Number::near_one(bounds, complement) } else { bounds.into() }
    }

    /// Takes the inner ends of the bounds, so that a gap is never the solvers' own.
    fn learn(&mut self, snapshot: &Snapshot, [hopeful, assured]: &[Side; 2], is_flipped: bool) {
        self.is_flipped = is_flipped;
        let is_rising = self.sign() > 0.0;
        for ((&number, hope), assured) in snapshot.numbers.iter().zip(&hopeful.bounds).zip(&assured.bounds) {
            let known = &mut self.known[number as usize];
            (known.hope, known.assured) = if is_rising { (hope.low, assured.high) } else { (-hope.high, -assured.low) };
            known.choice = None;
        }
    }

    /// Among the rows that keep the hope, picks one on a shortest way to an open state and on to the goal. So the
    /// scheduler leaves each end component. It keeps what is assured where it can, and so improves one plan.
    fn choose(&mut self, solver: &PlanSolver, snapshot: &Snapshot, sides: &[Side; 2]) {
        let (matrix, numbers) = (&snapshot.space.rows.matrix, &snapshot.numbers);
        let [hopeful, assured] = sides.each_ref().map(|side| solver.problem(&side.plan, &side.plan.stages[0]));
        let (predecessors, mut steps) = (Predecessors::new(matrix), vec![u64::MAX; numbers.len()]);
        for (open, &number) in numbers.iter().enumerate().skip(snapshot.visited) {
            let known = &self.known[number as usize];
            steps[open] = if known.has_gap() { 2 * u64::from(self.remoteness(known)) } else { u64::MAX };
        }
        let ends = (snapshot.visited..numbers.len()).filter(|&open| steps[open] < u64::MAX);
        let mut heap: BinaryHeap<_> = ends.map(|open| Reverse((steps[open], open))).collect();
        while let Some(Reverse((so_far, target))) = heap.pop() {
            meter::spend_words(WORDS_PER_PUSH, 0);
            for (row, state) in predecessors.of(target) {
                let known = &mut self.known[numbers[state] as usize];
                if so_far + 1 >= steps[state] || !known.has_gap() || !hopeful.may_be_best(row, state, &sides[0].bounds)
                {
                    continue;
                }
                let own = so_far + if assured.may_be_best(row, state, &sides[1].bounds) { 1 } else { DETOUR };
                if own < steps[state] {
                    (steps[state], known.choice) = (own, Some((row - matrix.rows(state).start) as u32));
                    heap.push(Reverse((own, state)));
                }
            }
        }
    }
}
