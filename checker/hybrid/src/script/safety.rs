//! Recognises the sets that are the reachable part of a formula. Whether one is empty is a safety question.

use rustc_hash::FxHashMap;
use surely_model::{Expr, NetworkId, Script, SetId, SetKind, Span};

/// The network, and the sets that its reachable states are to lie in (true) or outside of (false).
pub(super) type Key = (NetworkId, Vec<(SetId, bool)>);

pub(super) struct Safety {
    pub key: Key,
    pub target: Expr,
}

impl Safety {
    pub(super) fn of(script: &Script, mut set: SetId) -> Option<Self> {
        let network = script.set(set).network;
        let mut formulas = Formulas { script, network, known: FxHashMap::default() };
        let (mut conditions, mut conjuncts) = (Vec::new(), Vec::new());
        loop {
            let (rest, condition, is_inside) = match &script.set(set).kind {
                SetKind::Reachable { from, within }
                    if from.is_empty() && within.is_empty() && script.set(set).network == network =>
                {
                    return Some(Self { key: (network, conditions), target: Expr::and(conjuncts, Span::default()) });
                }
                SetKind::Intersection(left, right) if formulas.of(*left).is_some() => (*right, *left, true),
                SetKind::Intersection(left, right) => (*left, *right, true),
                SetKind::Difference(left, right) => (*left, *right, false),
                _ => return None,
            };
            let formula = formulas.of(condition)?;
            conjuncts.push(if is_inside { formula } else { formula.negated() });
            conditions.push((condition, is_inside));
            set = rest;
        }
    }
}

/// The sets that need no search, as formulas on one network.
struct Formulas<'a> {
    script: &'a Script,
    network: NetworkId,
    known: FxHashMap<SetId, Option<Expr>>,
}

impl Formulas<'_> {
    fn of(&mut self, id: SetId) -> Option<Expr> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let set = self.script.set(id);
        let mut both = |left, right| self.of(left).zip(self.of(right));
        let formula = match &set.kind {
            SetKind::Formula(formula) => Some(formula.clone()),
            SetKind::Intersection(left, right) => {
                both(*left, *right).map(|(left, right)| Expr::and(vec![left, right], Span::default()))
            }
            SetKind::Difference(left, right) => {
                both(*left, *right).map(|(left, right)| Expr::and(vec![left, right.negated()], Span::default()))
            }
            _ => None,
        };
        self.known.entry(id).or_insert(formula.filter(|_| set.network == self.network)).clone()
    }
}
