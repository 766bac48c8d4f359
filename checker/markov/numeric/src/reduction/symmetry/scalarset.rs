//! Variables whose values are only names, such as a `turn` that holds the number of a process.
//!
//! Each value is a point of its own, so a symmetry may rename it along with the process. The word is Ip and Dill's.

use rustc_hash::{FxHashMap, FxHashSet};
use surely_model::{Comparison, Domain, Expr, ExprKind, Network, NewValue, Target, Type, Value, VarId};

use super::expression::Writer;
use super::term::{Label, Node, Point, Term};

const MAX_VALUES: u64 = 256;

/// The least and greatest value, if they are constants in the variable's range.
fn constant_ends(network: &Network, id: VarId, value: &NewValue) -> Option<(i64, i64)> {
    let ends = match value {
        NewValue::Exactly(value) => [value, value],
        NewValue::Any(low, high) | NewValue::Uniform(low, high) => [low, high],
    };
    let [Some(&Value::Int(low)), Some(&Value::Int(high))] = ends.map(Expr::as_const) else { return None };
    let (least, greatest) = network.discrete_range(id)?;
    (least <= low && low <= high && high <= greatest).then_some((low, high))
}

/// Those with few values that are set, and only to constants. How they are read remains to be seen.
pub(super) fn candidates(network: &Network) -> FxHashSet<VarId> {
    let mut is_set_to_constants = FxHashMap::default();
    for automaton in &network.automata {
        is_set_to_constants.entry(automaton.mode_variable).or_insert(true);
        for assignment in automaton.edges.iter().flat_map(|edge| &edge.branches).flat_map(|branch| &branch.assignments)
        {
            if let Target::Var(id) = assignment.target {
                *is_set_to_constants.entry(id).or_insert(true) &=
                    constant_ends(network, id, &assignment.value).is_some();
            }
        }
    }
    let is_small = |id| {
        network.variable(id).domain != Domain::Bool
            && network.discrete_range(id).is_some_and(|(low, high)| (1..MAX_VALUES).contains(&high.abs_diff(low)))
    };
    is_set_to_constants.into_iter().filter_map(|(id, is_so)| (is_so && is_small(id)).then_some(id)).collect()
}

impl Writer<'_> {
    pub(super) fn scalarset(&self, expr: &Expr) -> Option<VarId> {
        let ExprKind::Var(id) = *expr.kind else { return None };
        (expr.ty == Type::Int && self.scalarsets.contains(&id)).then_some(id)
    }

    fn values(&self, id: VarId) -> impl Iterator<Item = i64> + use<> {
        self.network.discrete_range(id).into_iter().flat_map(|(low, high)| low..=high)
    }

    fn points(&mut self, id: VarId, values: impl Iterator<Item = i64>) -> Vec<Term> {
        values.map(|value| self.point(Point::Value(id, value))).collect()
    }

    /// Compares a scalarset with a constant.
    pub(super) fn test(&mut self, id: VarId, comparison: Comparison, bound: i64) -> Term {
        if comparison == Comparison::Ne {
            let is_equal = self.test(id, Comparison::Eq, bound);
            return self.not(is_equal);
        }
        let mut operands = self.points(id, self.values(id).filter(|value| comparison.accepts(value.cmp(&bound))));
        operands.push(self.point(Point::Variable(id)));
        self.add(Node::unordered(Label::Among, operands))
    }

    /// Selects by a scalarset. A value with no item is left out.
    pub(super) fn cases(&mut self, id: VarId, first: i64, items: &[Term]) -> Node {
        let mut operands = vec![self.point(Point::Variable(id))];
        for value in self.values(id) {
            if let Some(&item) = value.checked_sub(first).and_then(|at| items.get(usize::try_from(at).ok()?)) {
                let value = self.point(Point::Value(id, value));
                operands.push(self.add(Node::ordered(Label::Group, [value, item])));
            }
        }
        Node::unordered(Label::Cases, operands)
    }

    /// With none, it is no assignment of constants to a scalarset.
    pub(super) fn naming(&mut self, target: &Target, value: &NewValue) -> Option<[Term; 2]> {
        let &Target::Var(id) = target else { return None };
        let (low, high) = constant_ends(self.network, *self.scalarsets.get(&id)?, value)?;
        let label = if matches!(value, NewValue::Any(..)) { Label::Any } else { Label::Uniform };
        let values = self.points(id, low..=high);
        Some([self.point(Point::Variable(id)), self.add(Node::unordered(label, values))])
    }
}
