//! The structure function of a condition: its truth for each combination of classes, and from that its probability.
//!
//! Two classes of a level differ in some node, and each node lies below a root. A probability is a sum of products of
//! the classes' probabilities, and so is its complement, so neither loses digits to a subtraction.

use rustc_hash::{FxHashMap, FxHashSet};
use surely_engine::arithmetic::Number;
use surely_engine::meter;
use surely_model::{Expr, Value};
use surely_numbers::{Interval, ROUNDING, TINY};

use super::diagram::{Diagram, FALSE, Node, TRUE};
use super::group::Group;
use super::partition::Partition;
use super::translate::{Classes, Translator};

/// The most that the diagrams of one expression take. It is a few seconds' work to fill.
const MOST_BYTES: usize = 256 << 20;
/// What they may take for each state of the plain build, so that they cost less than it does.
const BYTES_PER_PLAIN_STATE: f64 = 16.0;
const LEAST_BYTES: usize = 1 << 20;

pub(super) struct Structure {
    pub levels: Vec<Level>,
    pub diagram: Diagram,
    /// For a condition there is one. For a number, each value has its own.
    pub roots: Vec<(Value, Node)>,
}

pub(super) struct Level {
    pub group: usize,
    /// For each state. That of the initial one is 0.
    pub classes: Vec<u32>,
    pub class_count: usize,
    /// A class in which the group is made to stay.
    pub absorbing: Option<u32>,
    /// The first level that has the same chain and the same classes. It may be this one.
    pub like: usize,
}

/// For each level, the probability of each class.
pub(super) type Marginals = Vec<Vec<Interval>>;

impl Level {
    #[inline]
    pub(super) fn absorbs(&self, state: usize) -> bool {
        self.absorbing == Some(self.classes[state])
    }
}

/// How many states the groups have together.
pub(super) fn combinations(groups: &[Group]) -> f64 {
    groups.iter().map(|group| group.space.len() as f64).product()
}

/// Rounded to nearest, and so off by one rounding or by less than `TINY`, but never 0 by underflow.
#[inline]
fn times_nearest(one: Interval, other: Interval) -> Interval {
    let least = if one.high > 0.0 && other.high > 0.0 { TINY } else { 0.0 };
    Interval::new(one.low * other.low, (one.high * other.high).max(least))
}

impl Structure {
    pub(super) fn of_condition(partition: &Partition, groups: &[Group], expr: &Expr, bytes: usize) -> Option<Self> {
        let mut translator = Translator::new(partition, groups, expr, Self::allowance(groups, bytes))?;
        let roots = vec![(Value::Int(1), translator.truth(expr)?)];
        Self::reduced(translator, roots, groups, bytes)
    }

    pub(super) fn of_number(partition: &Partition, groups: &[Group], expr: &Expr, bytes: usize) -> Option<Self> {
        let mut translator = Translator::new(partition, groups, expr, Self::allowance(groups, bytes))?;
        let roots = translator.cases(expr)?.list.iter().filter(|(value, _)| value.is_true()).cloned().collect();
        Self::reduced(translator, roots, groups, bytes)
    }

    fn allowance(groups: &[Group], bytes: usize) -> usize {
        ((combinations(groups) * BYTES_PER_PLAIN_STATE) as usize).clamp(LEAST_BYTES, MOST_BYTES).min(bytes / 2)
    }

    /// Drops the nodes that were only steps on the way, merges the classes that no node tells apart, and drops the
    /// levels that have one left.
    fn reduced(translator: Translator, mut roots: Vec<(Value, Node)>, groups: &[Group], bytes: usize) -> Option<Self> {
        let Translator { diagram: old, levels: old_levels, .. } = translator;
        let nodes = old.below(roots.iter().map(|root| root.1));
        let mut by_level = vec![Vec::new(); old_levels.len()];
        nodes.iter().for_each(|&node| by_level[old.level(node)].push(node));
        // For each old level, the new one and an old class for each of its classes.
        let (mut levels, mut kept) = (Vec::new(), Vec::new());
        for (Classes { group, of_states, count }, nodes) in old_levels.into_iter().zip(by_level) {
            let (mut numbers, mut representatives) = (FxHashMap::default(), Vec::new());
            let merged = |class: usize| {
                let children: Vec<Node> = nodes.iter().map(|&node| old.children(node)[class]).collect();
                *numbers.entry(children).or_insert_with(|| {
                    representatives.push(class);
                    representatives.len() as u32 - 1
                })
            };
            let merged: Vec<u32> = (0..count).map(merged).collect();
            let (like, class_count) = (levels.len(), representatives.len());
            kept.push((like, representatives));
            if class_count > 1 {
                let classes = of_states.into_iter().map(|class| merged[class as usize]).collect();
                levels.push(Level { group, classes, class_count, absorbing: None, like });
            }
        }
        let (mut diagram, mut numbers) =
            (Diagram::new(bytes / 2), FxHashMap::from_iter([(FALSE, FALSE), (TRUE, TRUE)]));
        for node in nodes {
            let (level, classes) = &kept[old.level(node)];
            let children = classes.iter().map(|&class| numbers[&old.children(node)[class]]).collect();
            numbers.insert(node, diagram.node(*level, children)?);
        }
        roots.iter_mut().for_each(|root| root.1 = numbers[&root.1]);
        let mut structure = Self { levels, diagram, roots };
        structure.find_likes(groups);
        Some(structure)
    }

    fn find_likes(&mut self, groups: &[Group]) {
        let mut firsts = FxHashMap::default();
        for (position, Level { group, classes, absorbing, like, .. }) in self.levels.iter_mut().enumerate() {
            let (matrix, exit_rates) = (&groups[*group].space.rows.matrix, &groups[*group].space.rows.exit_rates);
            let numbers = matrix.weights.iter().chain(exit_rates).chain([&matrix.error]);
            let bits: Vec<u64> = numbers.map(|number| number.to_bits()).collect();
            let key = (&matrix.first_entry, &matrix.targets, bits, &*classes, *absorbing);
            *like = *firsts.entry(key).or_insert(position);
        }
    }

    pub(super) fn root(&self) -> Node {
        self.roots[0].1
    }

    /// Makes a condition stay true once it is, and leaves the time at which it first is as it was. Else gives the
    /// groups whose moves stand in the way.
    ///
    /// A group is stopped in the class in which the condition holds whatever the others do. No other move of a group
    /// may make it false, in any combination of the others' classes.
    pub(super) fn make_stable(&mut self, groups: &[Group]) -> Result<(), Vec<usize>> {
        let (count, mut by_level) = (self.levels.len(), vec![Vec::new(); self.levels.len()]);
        // Each node but `TRUE` leads to `FALSE`. For each level, the furthest that such a way gets from it in one step.
        let mut furthest = vec![0; count];
        for node in self.diagram.inner_nodes() {
            let level = self.diagram.level(node);
            by_level[level].push(node);
            let open = self.diagram.children(node).iter().filter(|&&child| child != TRUE);
            furthest[level] = open.map(|&child| self.diagram.level(child)).fold(furthest[level], usize::max);
        }
        let (mut skipped_until, mut shown, mut unstable) = (0, FxHashSet::default(), Vec::new());
        for (position, (level, nodes)) in self.levels.iter_mut().zip(by_level).enumerate() {
            let decides = |class: &u32| nodes.iter().all(|&node| self.diagram.children(node)[*class as usize] == TRUE);
            level.absorbing = (0..level.class_count as u32).find(decides).filter(|_| skipped_until <= position);
            skipped_until = skipped_until.max(furthest[position]);
            let (matrix, mut seen) = (&groups[level.group].space.rows.matrix, FxHashSet::default());
            let from = |state: usize| {
                let classes = &level.classes;
                matrix.successors(state).iter().map(move |&to| [classes[state], classes[to as usize]])
            };
            let moves = (0..level.classes.len()).filter(|&state| !level.absorbs(state)).flat_map(from);
            let keeps = moves.filter(|classes| classes[0] != classes[1] && seen.insert(*classes)).all(|classes| {
                nodes.iter().all(|&node| {
                    let pair = classes.map(|class| self.diagram.children(node)[class as usize]);
                    self.diagram.show_implication(pair, &mut shown).is_some()
                })
            });
            unstable.extend((!keeps).then_some(level.group));
        }
        self.find_likes(groups);
        if unstable.is_empty() { Ok(()) } else { Err(unstable) }
    }

    /// For each node, the probability that it has this truth.
    pub(super) fn chances(&self, marginals: &Marginals, truth: bool) -> Vec<Interval> {
        let mut chances = Vec::with_capacity(self.diagram.inner_nodes().end as usize);
        chances.extend(if truth { [Interval::ZERO, Interval::ONE] } else { [Interval::ONE, Interval::ZERO] });
        let mut entries = 0;
        for node in self.diagram.inner_nodes() {
            let (children, classes) = (self.diagram.children(node), &marginals[self.diagram.level(node)]);
            let terms = children.iter().zip(classes).map(|(&child, &it)| times_nearest(it, chances[child as usize]));
            let sum = terms.fold(Interval::ZERO, Interval::add_nearest);
            chances.push(sum.widened((2 * children.len() + 4) as f64 * ROUNDING).capped(1.0));
            entries += children.len();
        }
        meter::spend_words(2 * entries, 0);
        chances
    }

    /// That a condition has this truth.
    pub(super) fn probability(&self, marginals: &Marginals, truth: bool) -> Number {
        let [it, opposite] = [truth, !truth].map(|truth| self.chances(marginals, truth)[self.root() as usize]);
        let (it, opposite) = (it.meet(opposite.complement()), opposite.meet(it.complement()));
        if it.low >= 0.5 && opposite != Interval::ZERO { Number::near_one(it, opposite) } else { it.into() }
    }

    /// Of a number.
    pub(super) fn mean(&self, marginals: &Marginals) -> Number {
        let chances = self.chances(marginals, true);
        let terms = self.roots.iter().filter(|root| chances[root.1 as usize] != Interval::ZERO);
        let terms = terms.map(|(value, node)| Number::from(value.to_rational()).times(&chances[*node as usize].into()));
        terms.fold(0.0.into(), |sum: Number, term| sum.plus(&term))
    }
}
