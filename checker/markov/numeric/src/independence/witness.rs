//! A run of a whole ctmc that shows why a probability with no bound breaks its threshold, or a mean time is infinite.

use surely_engine::Trace;
use surely_engine::arithmetic::Number;
use surely_equations::graph::Route;
use surely_model::Comparison;

use super::diagram::{FALSE, Node, TRUE};
use super::group::{Group, interleaved};
use super::marginals::Moment;
use super::method::Method;
use super::partition::Partition;
use super::structure::Structure;
use crate::build::trace_through;
use crate::plan::Duration;

/// The trace, and the note that says what it shows. The quantity has this value, and has broken the comparison if any.
pub(super) fn explain(
    partition: &Partition,
    groups: &[Group],
    (method, value): (&Method, &Number),
    broken: Option<Comparison>,
) -> Option<(Trace, &'static str)> {
    let (structure, truth, note) = match method {
        Method::Lifetime(structure) if value.is_infinite() => {
            let note =
                "The value is infinite: the target may be missed. From the end of the trace it can never be reached.";
            (structure, false, note)
        }
        Method::Probability(structure, Moment::After { before: None, during: Duration::Unbounded(_) }, truth) => {
            match matches!(broken?, Comparison::Ge | Comparison::Gt) || value.is_zero() {
                true => (structure, !truth, "The trace is one run that does not satisfy the path formula."),
                false => (structure, *truth, "The trace is one run that satisfies the path formula."),
            }
        }
        _ => return None,
    };
    let routes = routes(structure, groups, truth).filter(|_| partition.kind.has_rates())?;
    Some((trace_through(partition.chain, &interleaved(partition, groups, &routes)?)?, note))
}

/// Few moves of the groups, after which a stable condition has this truth for ever.
fn routes(structure: &Structure, groups: &[Group], truth: bool) -> Option<Vec<(usize, Route)>> {
    let Structure { levels, diagram, .. } = structure;
    let mut to_classes: Vec<Vec<Option<Route>>> = Vec::new();
    for level in levels {
        let (group, settled) = (&groups[level.group], level.settled(&groups[level.group]));
        let to =
            |class| group.route(|at| !level.absorbs(at), |at| level.classes[at] == class && (truth || settled[at]));
        to_classes.push((0..level.class_count as u32).map(to).collect());
    }
    // For each node, the least number of moves that it takes, and the class to go to first.
    let mut best: Vec<Option<(usize, usize)>> = vec![(!truth).then_some((0, 0)), truth.then_some((0, 0))];
    for node in diagram.inner_nodes() {
        let ways = diagram.children(node).iter().zip(&to_classes[diagram.level(node)]).enumerate();
        let moves = |(class, (&child, route)): (usize, (&Node, &Option<Route>))| {
            Some((best[child as usize]?.0 + route.as_ref()?.steps.len(), class))
        };
        best.push(ways.filter_map(moves).min());
    }
    let (mut node, mut routes) = (structure.root(), Vec::new());
    while let Some((_, class)) = best[node as usize].filter(|_| node != TRUE && node != FALSE) {
        routes.push((levels[diagram.level(node)].group, to_classes[diagram.level(node)][class].take()?));
        node = diagram.children(node)[class];
    }
    (node == Node::from(truth)).then_some(routes)
}
