//! Paths that illustrate a number: why it is infinite, how the best scheduler gets it, or why it breaks a threshold.

use surely_model::{Comparison, Optimum};

use crate::bounds::Bounds;
use crate::evaluate::{Evaluator, Solution};
use crate::graph::{Predecessors, Route, closed, shortest_route};
use crate::plan::{Run, Stay};
use crate::solve::{Task, truth_value};

/// A scheduler that counts steps is shown only if the values for all its steps fit in this many.
const MAX_KEPT_VALUES: u64 = 1 << 21;

impl Evaluator<'_> {
    /// A path of the state space from `start`, and the note that says what it shows.
    pub(crate) fn explain(&self, solution: &Solution, start: usize, violated: bool) -> Option<(Route, &'static str)> {
        let Solution { plan, bounds, .. } = solution;
        let [stage] = plan.stages.as_slice() else { return None };
        let task = self.task(plan, stage);
        let too_low = violated && matches!(solution.threshold, Some((Comparison::Ge | Comparison::Gt, _)));
        let goal = truth_value(plan.is_probability && !too_low && bounds[start] != Bounds::ZERO);
        let note = match (task.matrix.has_choices(), plan.optimum) {
            (true, Optimum::Max) => {
                "The trace is one run under a scheduler that attains the maximum, within the bounds."
            }
            (true, Optimum::Min) => {
                "The trace is one run under a scheduler that attains the minimum, within the bounds."
            }
            (false, _) if goal == Bounds::ONE => "The trace is one run that satisfies the path formula.",
            (false, _) => "The trace is one run that does not satisfy the path formula.",
        };
        let route_to = |usable: &dyn Fn(usize, usize) -> bool, is_goal: &dyn Fn(usize) -> bool| {
            let usable = |row, state: usize| stage.pins[state].is_none() && usable(row, state);
            shortest_route(task.matrix, bounds.len(), [start].into_iter(), usable, is_goal)
        };
        let (route, note) = match stage.run {
            Run::Forever(Stay::Infinite) if bounds[start].is_infinite() => {
                let (lost, note) = never_arriving(&task);
                (route_to(&|_, _| true, &|state| lost[state])?, note)
            }
            _ if !(task.matrix.has_choices() || (violated && plan.is_probability)) => return None,
            Run::Forever(Stay::Gain) | Run::Time(_) => return None,
            Run::Forever(stay) => {
                let is_best = |row, state| task.may_be_best(row, state, bounds);
                let is_pinned = |state: usize| stage.pins[state].is_some() || stay == Stay::Total;
                let pinned = route_to(&is_best, &|state| is_pinned(state) && bounds[state] == goal);
                (pinned.or_else(|| route_to(&is_best, &|state| bounds[state] == goal))?, note)
            }
            Run::Steps(count)
                if count.saturating_mul(bounds.len() as u64 + 4)
                    <= MAX_KEPT_VALUES.min(self.means.bytes as u64 / 16) =>
            {
                let mut values = self.start_values(plan).ok()?;
                task.pin(&mut values);
                (counted_route(&task, values, count, start, !plan.is_probability || goal == Bounds::ONE)?, note)
            }
            Run::Steps(_) => return None,
        };
        let base = &self.space.rows.matrix;
        let mut route = plan.product.as_ref().map_or(route.clone(), |product| product.project(base, &route));
        // The loop of a state that was not expanded is no transition of the model.
        let froms = [route.start].into_iter().chain(route.steps.iter().map(|step| step.1));
        route.steps.truncate(froms.take_while(|&state| self.space.rows.expanded[state]).count());
        Some((route, note))
    }
}

fn never_arriving(task: &Task) -> (Vec<bool>, &'static str) {
    let matrix = task.matrix;
    if matrix.has_choices() && task.optimum == Optimum::Max {
        let rows =
            (0..matrix.state_count()).flat_map(|state| matrix.rows(state).map(move |_| task.pins[state].is_none()));
        let note = "The value is infinite: from the end of the trace, a scheduler can avoid the target for ever.";
        return (closed(matrix, &mut rows.collect::<Vec<_>>()), note);
    }
    let mut arriving: Vec<bool> = task.pins.iter().map(Option::is_some).collect();
    Predecessors::new(matrix).attract(&mut arriving, |_, _| true);
    let note = "The value is infinite: the target may be missed. From the end of the trace it can never be reached.";
    (arriving.into_iter().map(|arrives| !arrives).collect(), note)
}

/// Takes the best row for the steps that are left, and its outcome that adds most to the value or, unless `upwards`, to
/// its complement.
fn counted_route(task: &Task, last: Vec<Bounds>, count: u64, start: usize, upwards: bool) -> Option<Route> {
    let mut history = vec![last];
    for taken in 1..count as usize {
        let mut next = history[taken - 1].clone();
        task.budget.poll().ok()?;
        task.step(&history[taken - 1], &mut next, 0..task.pins.len());
        history.push(next);
    }
    let (mut route, mut state) = (Route { start, steps: Vec::new() }, start);
    for values in history[..count as usize].iter().rev().take(10_000) {
        if task.pins[state].is_some() {
            break;
        }
        let sign = if task.optimum == Optimum::Max { 1.0 } else { -1.0 };
        let worth = |row: &usize| sign * task.row_value(*row, values).high;
        let row = task.matrix.rows(state).max_by(|left, right| worth(left).total_cmp(&worth(right)))?;
        let share =
            |&(to, weight): &(usize, f64)| weight * if upwards { values[to].high } else { 1.0 - values[to].low };
        state = task.matrix.entries(row).max_by(|left, right| share(left).total_cmp(&share(right)))?.0;
        route.steps.push((row, state));
    }
    Some(route)
}
