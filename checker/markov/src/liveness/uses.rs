//! Where each variable is read to some effect, and where the small ones are written.

use rustc_hash::FxHashMap;
use surely_model::{
    ActionId, Automaton, Branch, Edge, Expr, ExprKind, NewValue, RewardId, Synchrony, Target, Trigger, VarId,
};

use super::places::{Place, Places, Values, values_where};
use super::safety::Safety;
use crate::Chain;
use crate::analysis::{Narrowing, narrowings};

/// Past so many visits to conditions, they are no longer split into their parts. Shared ones could take very long.
const MOST_SPLITS: usize = 1 << 18;

/// A branch that writes a small variable.
pub(super) struct Move {
    pub from: Values,
    pub to: Values,
    /// All that the branch is sure to write.
    pub overwritten: Vec<VarId>,
}

/// Each list is by variable.
pub(super) struct Uses {
    /// The reads in guards, weights and what is observed, and in assignments that may fail or whose target is read.
    pub reads: Vec<Vec<Place>>,
    pub moves: Vec<Vec<Move>>,
    /// How many edges test it.
    pub tests: Vec<usize>,
}

struct Finder<'a> {
    chain: &'a Chain<'a>,
    places: Places<'a>,
    safety: Safety<'a>,
    uses: Uses,
    /// By variable, the values that cannot fail, which count once it is read.
    assigned: Vec<Vec<(&'a Expr, Place)>>,
    /// Those that have just got their first read.
    fresh: Vec<VarId>,
    splits: usize,
}

impl Uses {
    pub(super) fn find<'a>(chain: &'a Chain<'a>, observed: &[Expr], rewards: &[RewardId]) -> Self {
        let network = chain.network();
        let count = network.variables.len();
        let moves = (0..count).map(|_| Vec::new()).collect();
        let mut finder = Finder {
            chain,
            places: Places::new(chain.layout()),
            safety: Safety::new(chain),
            uses: Self { reads: vec![Vec::new(); count], moves, tests: vec![0; count] },
            assigned: vec![Vec::new(); count],
            fresh: Vec::new(),
            splits: 0,
        };
        let everywhere = Place::default();
        observed.iter().for_each(|expr| finder.evaluate(expr, &everywhere, &everywhere));
        for item in rewards.iter().flat_map(|id| &network.rewards[id.index()].items) {
            finder.evaluate(&item.guard, &everywhere, &everywhere);
            let place = finder.places.of(&item.guard, true);
            finder.read_all(&item.value, &place);
        }
        let joint = finder.places_of_joint_actions();
        for automaton in &network.automata {
            automaton.edges.iter().for_each(|edge| finder.add_edge(automaton, edge, &joint));
        }
        while let Some(variable) = finder.fresh.pop() {
            for (value, place) in std::mem::take(&mut finder.assigned[variable.index()]) {
                finder.read_all(value, &place);
            }
        }
        finder.uses
    }
}

impl<'a> Finder<'a> {
    fn read(&mut self, variable: VarId, place: &Place) {
        let reads = &mut self.uses.reads[variable.index()];
        self.fresh.extend(reads.is_empty().then_some(variable));
        // After a read that may be anywhere, no other matters.
        if reads.last().is_none_or(|last| last.tested().next().is_some()) {
            reads.push(place.clone());
        }
    }

    fn read_all(&mut self, expr: &Expr, place: &Place) {
        expr.variables().into_iter().for_each(|variable| self.read(variable, place));
    }

    /// An expression that is `computed` in one place, and whose value `matters` in a part of it.
    fn evaluate(&mut self, expr: &Expr, computed: &Place, matters: &Place) {
        if self.safety.has_value(expr) { self.split(expr, matters) } else { self.read_all(expr, computed) }
    }

    /// An operand of a conjunction matters only where the others may hold.
    fn split(&mut self, expr: &Expr, place: &Place) {
        self.splits += 1;
        match &*expr.kind {
            _ if self.splits > MOST_SPLITS => self.read_all(expr, place),
            ExprKind::Not(operand) => self.split(operand, place),
            ExprKind::Or(operands) => operands.iter().for_each(|operand| self.split(operand, place)),
            ExprKind::And(operands) => {
                let place = place.and(&self.places.of(expr, true));
                operands.iter().for_each(|operand| self.split(operand, &place));
            }
            _ => self.read_all(expr, place),
        }
    }

    fn source(&self, automaton: &Automaton, edge: &Edge) -> Place {
        let in_mode = |mode: i64| Place::with(self.chain.layout(), automaton.mode_variable, |value| value == mode);
        edge.source.map(|mode| in_mode(mode.0.into())).unwrap_or_default()
    }

    fn enabling(&mut self, automaton: &Automaton, edge: &Edge) -> Place {
        self.source(automaton, edge).and(&self.places.of(&edge.guard, true))
    }

    /// Where each participant may have an edge for the action.
    fn places_of_joint_actions(&mut self) -> FxHashMap<ActionId, Place> {
        let (network, mut joint) = (self.chain.network(), FxHashMap::<ActionId, Place>::default());
        for automaton in &network.automata {
            let mut own = FxHashMap::<ActionId, Place>::default();
            for edge in &automaton.edges {
                if let Trigger::On(action) = edge.trigger
                    && network.actions[action.index()].synchrony == Synchrony::Joint
                {
                    let place = self.enabling(automaton, edge);
                    own.entry(action).and_modify(|so_far| *so_far = so_far.or(&place)).or_insert(place);
                }
            }
            for (action, place) in own {
                joint.entry(action).and_modify(|so_far| *so_far = so_far.and(&place)).or_insert(place);
            }
        }
        joint
    }

    fn add_edge(&mut self, automaton: &Automaton, edge: &'a Edge, joint: &FxHashMap<ActionId, Place>) {
        let (source, own) = (self.source(automaton, edge), self.enabling(automaton, edge));
        own.tested().for_each(|variable| self.uses.tests[variable.index()] += 1);
        let firing =
            edge.trigger.action().and_then(|action| joint.get(&action)).map_or(own.clone(), |all| all.and(&own));
        if edge.source.is_some() {
            self.read(automaton.mode_variable, &Place::default());
        }
        self.evaluate(&edge.guard, &source, &firing);
        let narrowings = narrowings(&edge.guard);
        // A priority is computed wherever its own guard holds, also with no partner ready.
        edge.priority.iter().for_each(|priority| self.read_all(priority, &own));
        if edge.priority.as_ref().is_some_and(|priority| !self.safety.has_value(priority)) {
            self.evaluate(&edge.guard, &source, &own);
        }
        edge.rate.iter().for_each(|rate| self.read_all(rate, &firing));
        for branch in &edge.branches {
            branch.weights().for_each(|weight| self.read_all(weight, &firing));
            self.add_branch(automaton, branch, &firing, &narrowings);
        }
    }

    fn add_branch(&mut self, automaton: &Automaton, branch: &'a Branch, firing: &Place, narrowings: &[Narrowing]) {
        let layout = self.chain.layout();
        let mut overwritten: Vec<VarId> = branch.target.iter().map(|_| automaton.mode_variable).collect();
        // Each variable that may be written, with the least and greatest value that it may get.
        let mut writes: Vec<(VarId, f64, f64)> =
            branch.target.iter().map(|mode| (automaton.mode_variable, mode.0.into(), mode.0.into())).collect();
        for assignment in &branch.assignments {
            if let Target::Var(variable) = assignment.target {
                overwritten.push(variable);
            }
            let values = match (&assignment.target, &assignment.value) {
                (&Target::Var(variable), NewValue::Exactly(value)) => {
                    let look = |safety: &Safety| (safety.fits(value, variable), safety.bounds(value));
                    let (fits, bounds) = self.safety.within(narrowings, look);
                    writes.push((variable, bounds.low, bounds.high));
                    if fits && self.uses.reads[variable.index()].is_empty() {
                        self.assigned[variable.index()].push((value, firing.clone()));
                    } else {
                        self.read_all(value, firing);
                    }
                    continue;
                }
                (_, NewValue::Exactly(value)) => vec![value],
                (_, NewValue::Any(low, high) | NewValue::Uniform(low, high)) => vec![low, high],
            };
            values.into_iter().for_each(|value| self.read_all(value, firing));
            self.add_target(&assignment.target, firing, &mut writes);
        }
        for (variable, low, high) in writes {
            let may_get = |value: i64| !((value as f64) < low || value as f64 > high);
            if let Some(to) = values_where(layout, variable, may_get) {
                let (from, overwritten) = (firing.values(variable).unwrap_or(Values::MAX), overwritten.clone());
                self.uses.moves[variable.index()].push(Move { from, to, overwritten });
            }
        }
    }

    fn add_target(&mut self, target: &Target, firing: &Place, writes: &mut Vec<(VarId, f64, f64)>) {
        match target {
            Target::Var(variable) => writes.push((*variable, f64::NEG_INFINITY, f64::INFINITY)),
            Target::Select { index, items, .. } => {
                self.read_all(index, firing);
                items.iter().for_each(|item| self.add_target(item, firing, writes));
            }
        }
    }
}
