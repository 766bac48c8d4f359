//! Sets of states, as far as single small variables tell them.

use rustc_hash::FxHashMap;
use surely_model::{Expr, ExprKind, VarId};

use crate::analysis::simple_test;
use crate::layout::Layout;

/// Bit `k` stands for the value `k` above a variable's least.
pub(super) type Values = u128;

/// The states in which each of these variables has one of its values. They are in increasing order.
#[derive(Clone, Debug, Default)]
pub(super) struct Place(Vec<(VarId, Values)>);

/// With none, the variable has too many values to tell places apart.
pub(super) fn values_where(layout: &Layout, variable: VarId, holds: impl Fn(i64) -> bool) -> Option<Values> {
    let field = layout.field(variable);
    let values = (0..Values::BITS).zip(field.low..=field.high).filter(|(_, value)| holds(*value));
    (field.bits <= Values::BITS.ilog2()).then(|| values.fold(0, |values, (bit, _)| values | 1 << bit))
}

impl Place {
    pub(super) fn with(layout: &Layout, variable: VarId, holds: impl Fn(i64) -> bool) -> Self {
        Self(values_where(layout, variable, holds).map(|values| (variable, values)).into_iter().collect())
    }

    pub(super) fn tested(&self) -> impl Iterator<Item = VarId> {
        self.0.iter().map(|(variable, _)| *variable)
    }

    pub(super) fn values(&self, variable: VarId) -> Option<Values> {
        self.0.binary_search_by_key(&variable, |test| test.0).ok().map(|at| self.0[at].1)
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        let mut tests = [&self.0[..], &other.0].concat();
        tests.sort_by_key(|test| test.0);
        tests.dedup_by(|later, earlier| {
            earlier.1 &= if later.0 == earlier.0 { later.1 } else { Values::MAX };
            later.0 == earlier.0
        });
        Self(tests)
    }

    /// It contains both.
    pub(super) fn or(&self, other: &Self) -> Self {
        Self(self.0.iter().filter_map(|&(id, values)| Some((id, values | other.values(id)?))).collect())
    }
}

pub(super) struct Places<'a> {
    layout: &'a Layout,
    known: FxHashMap<(usize, bool), Place>,
}

impl<'a> Places<'a> {
    pub(super) fn new(layout: &'a Layout) -> Self {
        Self { layout, known: FxHashMap::default() }
    }

    /// It contains the states in which a condition has this truth.
    pub(super) fn of(&mut self, condition: &Expr, truth: bool) -> Place {
        if let Some((id, comparison, bound)) = simple_test(condition) {
            return Place::with(self.layout, id, |value| comparison.accepts(value.cmp(&bound)) == truth);
        }
        if let Some(place) = self.known.get(&(condition.key(), truth)) {
            return place.clone();
        }
        let place = match &*condition.kind {
            ExprKind::Not(operand) => self.of(operand, !truth),
            ExprKind::And(operands) | ExprKind::Or(operands) => {
                let takes_all = matches!(*condition.kind, ExprKind::And(_)) == truth;
                let join = |all: Place, next| if takes_all { all.and(&next) } else { all.or(&next) };
                operands.iter().map(|operand| self.of(operand, truth)).reduce(join).unwrap_or_default()
            }
            _ => Place::default(),
        };
        self.known.insert((condition.key(), truth), place.clone());
        place
    }
}
