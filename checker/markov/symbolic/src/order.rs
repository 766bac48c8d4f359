//! An order of the variables in which those that belong together are near each other.
//!
//! Variables are a *group* if one edge, or one small part of a condition, has them all. Those that meet far more others
//! than is usual come first, since they steer the rest. The rest are placed by FORCE (Aloul, Markov and Sakallah): each
//! moves to the mean of its groups' centres, again and again. The order changes the size of diagrams, and no result.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use surely_engine::meter;
use surely_model::{Expr, ExprKind, Network, NewValue, Target, VarId};

/// More variables than this say little about which belong together: in an edge, and in a condition.
const LARGEST_GROUP: usize = 10;
const LARGEST_ATOM: usize = 4;
/// A hub has more neighbours than this, and than so many times the median.
const HUB_NEIGHBOURS: usize = 12;
const HUB_FACTOR: usize = 3;
const ROUNDS: usize = 30;
/// The order of the text is kept unless another brings the groups' spans below this share.
const WORTHWHILE: f64 = 0.7;

type Group = BTreeSet<usize>;

/// The conditions that are `read` besides the model's own count too.
pub(crate) fn of(network: &Network, read: &[&Expr]) -> Vec<VarId> {
    let groups = groups(network, read);
    let mut neighbours = vec![Group::new(); network.variables.len()];
    for group in &groups {
        group.iter().for_each(|&variable| neighbours[variable].extend(group));
    }
    let mut counts: Vec<usize> = neighbours.iter().map(Group::len).filter(|count| *count > 0).collect();
    counts.sort_unstable();
    let most = HUB_NEIGHBOURS.max(HUB_FACTOR * counts.get(counts.len() / 2).unwrap_or(&0));
    let is_hub = |variable: &usize| neighbours[*variable].len() > most;
    let (hubs, rest): (Vec<usize>, Vec<usize>) = (0..neighbours.len()).partition(is_hub);
    let without_hubs = |group: Group| group.into_iter().filter(|variable| !is_hub(variable)).collect::<Group>();
    let groups: BTreeSet<Group> = groups.into_iter().map(without_hubs).filter(|group| group.len() > 1).collect();
    hubs.into_iter().chain(force(rest, &groups, neighbours.len())).map(|variable| VarId(variable as u32)).collect()
}

fn force(mut order: Vec<usize>, groups: &BTreeSet<Group>, variables: usize) -> Vec<usize> {
    let (mut best, mut to_beat) = (order.clone(), None);
    let mut places = vec![0; variables];
    for _ in 0..ROUNDS {
        meter::spend_words(20 * (variables + LARGEST_ATOM * groups.len()), 0);
        order.iter().enumerate().for_each(|(place, &variable)| places[variable] = place);
        let (mut pulls, mut spans) = (vec![(0.0, 0.0); variables], 0.0);
        for group in groups {
            let places = group.iter().map(|&variable| places[variable]);
            let centre = places.clone().sum::<usize>() as f64 / group.len() as f64;
            spans += places.clone().max().zip(places.min()).map_or(0, |(last, first)| last - first) as f64;
            group.iter().for_each(|&variable| pulls[variable] = (pulls[variable].0 + centre, pulls[variable].1 + 1.0));
        }
        if spans < *to_beat.get_or_insert(WORTHWHILE * spans) {
            (best, to_beat) = (order.clone(), Some(spans));
        }
        let aim = |variable: usize| match pulls[variable] {
            (_, 0.0) => places[variable] as f64,
            (sum, count) => sum / count,
        };
        order.sort_by(|left, right| aim(*left).total_cmp(&aim(*right)));
    }
    best
}

fn groups(network: &Network, read: &[&Expr]) -> BTreeSet<Group> {
    let mut finder = Finder { network, groups: BTreeSet::new(), known: FxHashMap::default() };
    read.iter().for_each(|expr| drop(finder.variables(expr)));
    for automaton in &network.automata {
        for edge in &automaton.edges {
            let mut changed = finder.varying(automaton.mode_variable);
            for branch in &edge.branches {
                edge.rate.iter().chain(&branch.weight).for_each(|weight| changed.extend(finder.variables(weight)));
                for assignment in &branch.assignments {
                    let mut own: Group =
                        assignment.target.variables().into_iter().flat_map(|id| finder.varying(id)).collect();
                    if let Target::Select { index, .. } = &assignment.target {
                        own.extend(finder.variables(index));
                    }
                    if let NewValue::Exactly(value) = &assignment.value {
                        own.extend(finder.variables(value));
                    }
                    changed.extend(&own);
                    finder.add(own);
                }
            }
            let all: Group = finder.variables(&edge.guard).union(&changed).copied().collect();
            // A guard that surveys many variables says nothing about any one of them.
            let is_local = all.len() <= LARGEST_GROUP.min(changed.len() + LARGEST_ATOM);
            finder.add(if is_local { all } else { changed });
        }
    }
    finder.groups
}

struct Finder<'a> {
    network: &'a Network,
    groups: BTreeSet<Group>,
    known: FxHashMap<usize, Group>,
}

impl Finder<'_> {
    fn add(&mut self, group: Group) {
        if (2..=LARGEST_GROUP).contains(&group.len()) {
            self.groups.insert(group);
        }
    }

    fn varying(&self, id: VarId) -> Group {
        self.network.discrete_range(id).filter(|(low, high)| low < high).map(|_| id.index()).into_iter().collect()
    }

    /// Those that it reads, or enough of them to be no group. Its small parts become groups.
    fn variables(&mut self, expr: &Expr) -> Group {
        meter::spend_words(100, 0);
        if let ExprKind::Var(id) = *expr.kind {
            return self.varying(id);
        }
        if let Some(known) = self.known.get(&expr.key()) {
            return known.clone();
        }
        let mut all = Group::new();
        expr.for_each_operand(|operand| all.extend(self.variables(operand)));
        if all.len() <= LARGEST_ATOM {
            self.add(all.clone());
        }
        let all: Group = all.into_iter().take(LARGEST_GROUP + 1).collect();
        self.known.insert(expr.key(), all.clone());
        all
    }
}
