//! Single paths on which a formula has some truth, whatever their probability.
//!
//! If each transition is a choice of its own, the end components are the cycles of the graph. So the search for accepting
//! ones also finds the pairs from which some path satisfies a formula, and a lasso that does.

use surely_engine::Trace;
use surely_equations::Matrix;
use surely_equations::graph::{Predecessors, Route, shortest_route};
use surely_markov::{Chain, Marks};

use super::Accepting;
use crate::build::Space;
use crate::product::Product;

/// A path that shows something, by its end or by going round for ever.
#[derive(Clone, Debug)]
pub(crate) struct Witness {
    pub route: Route,
    /// As for a `Trace`.
    pub loops_to: Option<usize>,
}

impl From<Route> for Witness {
    fn from(route: Route) -> Self {
        Self { route, loops_to: None }
    }
}

impl Witness {
    pub(crate) fn trace(&self, chain: &Chain, space: &Space) -> Option<Trace> {
        space.trace(chain, &self.route, self.loops_to)
    }

    /// The same path in the space, whose matrix is `base`. With the memory gone, it may repeat itself sooner.
    pub(crate) fn projected(&self, product: &Product, base: &Matrix) -> Self {
        let mut route = product.project(base, &self.route);
        let Some(mut stem) = self.loops_to else { return route.into() };
        let cycle = &route.steps[stem..];
        let repeats =
            |&length: &usize| cycle.len().is_multiple_of(length) && cycle[length..] == cycle[..cycle.len() - length];
        let period = (1..cycle.len()).find(repeats).unwrap_or(cycle.len());
        while stem > 0 && route.steps[stem - 1] == route.steps[stem - 1 + period] {
            stem -= 1;
        }
        route.steps.truncate(stem + period);
        Self { route, loops_to: Some(stem) }
    }
}

/// For each pair, whether the only formula has this truth on some path from it. Also such a path from one of the first
/// `starts` pairs, which is finite if a prefix can settle it.
pub(crate) fn some_path(product: &Product, truth: bool, starts: usize) -> (Vec<bool>, Option<Witness>) {
    let (matrix, count) = (&product.matrix, product.pairs.len());
    let route_to = |goals: &[bool]| shortest_route(matrix, count, 0..starts, |_, _| true, |pair| goals[pair]);
    let mut possible: Vec<bool> = (0..count).map(|pair| product.verdict(pair) == Some(truth)).collect();
    let mut witness = route_to(&possible).map(Witness::from);
    if product.by_default(0) != Some(!truth) {
        let transitions = row_for_each_entry(matrix);
        let accepting = product.accepting_in(&transitions, &[(0, truth)], None);
        witness = witness.or_else(|| {
            let mut route = route_to(&accepting.recurring)?;
            let (stem, cycle) = (route.steps.len(), cycle(product, &transitions, &accepting, truth, end_of(&route))?);
            let row_of = |entry| matrix.first_entry.partition_point(|&first| first as usize <= entry) - 1;
            route.steps.extend(cycle.into_iter().map(|(entry, pair)| (row_of(entry), pair)));
            Some(Witness { route, loops_to: Some(stem) })
        });
        possible = accepting.pairs;
    }
    Predecessors::new(matrix).attract(&mut possible, |_, _| true);
    (possible, witness)
}

/// Goes on from a route into an end component that gives the only formula this truth, and round it.
pub(crate) fn continued(product: &Product, mut route: Route, truth: bool) -> Option<Witness> {
    let (matrix, accepting) = (&product.matrix, product.accepting(&[(0, truth)], None));
    let stays = |row, pair: usize| !accepting.pairs[pair] || accepting.rows[row];
    let from = [end_of(&route)].into_iter();
    route
        .steps
        .extend(shortest_route(matrix, product.pairs.len(), from, stays, |pair| accepting.recurring[pair])?.steps);
    let (stem, end) = (route.steps.len(), end_of(&route));
    if product.verdict(end).is_some() {
        return Some(route.into());
    }
    route.steps.extend(cycle(product, matrix, &accepting, truth, end)?);
    Some(Witness { route, loops_to: Some(stem) })
}

pub(crate) fn end_of(route: &Route) -> usize {
    route.steps.last().map_or(route.start, |step| step.1)
}

fn row_for_each_entry(matrix: &Matrix) -> Matrix {
    let first_entry_of = |state| matrix.first_entry[matrix.rows(state).start];
    let entries = matrix.targets.len() as u32;
    Matrix {
        first_row: (0..matrix.state_count()).map(first_entry_of).chain([entries]).collect(),
        first_entry: (0..=entries).collect(),
        targets: matrix.targets.clone(),
        weights: vec![1.0; matrix.targets.len()],
        longest_row: 1,
        error: 0.0,
    }
}

/// From a recurring pair back to it, by the nearest pairs with the marks that the condition cannot do without.
fn cycle(
    product: &Product,
    matrix: &Matrix,
    accepting: &Accepting,
    truth: bool,
    home: usize,
) -> Option<Vec<(usize, usize)>> {
    let count = product.pairs.len();
    let steps_from = |pair: usize| {
        let rows = matrix.rows(pair).filter(|&row| accepting.rows[row]);
        rows.flat_map(|row| matrix.row_targets(row).iter().map(move |&target| (row, target as usize)))
    };
    let (mut pending, mut is_inside, mut all) = (vec![home], vec![false; count], Marks::default());
    while let Some(pair) = pending.pop() {
        all = all.union(product.marks(pair));
        pending.extend(steps_from(pair).map(|step| step.1).filter(|&to| !std::mem::replace(&mut is_inside[to], true)));
    }
    let (condition, given) = (product.condition_for(&[(0, truth)], home), product.marks(home));
    let mut missing = all.without(given).iter().fold(all.without(given), |needed, mark| {
        let fewer = needed.without(Marks::from_iter([mark]));
        if condition.holds(fewer.union(given), all) { fewer } else { needed }
    });
    let (mut steps, mut at) = (Vec::new(), home);
    while at != home || steps.is_empty() {
        let is_goal = |pair| if missing.is_empty() { pair == home } else { product.marks(pair).meets(missing) };
        let leg =
            shortest_route(matrix, count, steps_from(at).map(|step| step.1), |row, _| accepting.rows[row], is_goal)?;
        steps.push(steps_from(at).find(|step| step.1 == leg.start)?);
        at = end_of(&leg);
        steps.extend(leg.steps);
        missing = missing.without(product.marks(at));
    }
    Some(steps)
}
