//! The terms of conditions, which are written with `not` and `and` alone.

use surely_model::Value;

use super::expression::Writer;
use super::term::{Label, Node, Term};

impl Writer<'_> {
    pub(super) fn truth(&mut self, truth: bool) -> Term {
        self.constant(&Value::Bool(truth))
    }

    pub(super) fn not(&mut self, operand: Term) -> Term {
        let truths = [false, true].map(|truth| self.truth(truth));
        match self.terms.node(operand) {
            node if node.label == Label::Not => node.operands[0],
            _ if truths.contains(&operand) => truths[usize::from(operand == truths[0])],
            _ => self.add(Node::ordered(Label::Not, [operand])),
        }
    }

    /// In order: each operand that may fail, and between them the sets of those that cannot.
    pub(super) fn and(&mut self, mut pending: Vec<Term>) -> Term {
        let [never, always] = [false, true].map(|truth| self.truth(truth));
        let (mut steps, mut total) = (Vec::new(), Vec::new());
        pending.reverse();
        while let Some(operand) = pending.pop() {
            match self.terms.node(operand) {
                node if node.label == Label::And => pending.extend(node.operands.iter().rev()),
                _ if operand == always => {}
                _ if operand == never => (total, pending) = (vec![never], Vec::new()),
                _ if self.facts(operand).is_total => total.push(operand),
                _ => {
                    steps.extend(self.in_any_order(std::mem::take(&mut total)));
                    steps.push(operand);
                }
            }
        }
        steps.extend(self.in_any_order(total));
        match steps[..] {
            [] => always,
            [only] => only,
            _ => self.add(Node::ordered(Label::And, steps)),
        }
    }

    /// Equalities that share an operand become one, so that `a = b & b = c` treats all three alike.
    fn in_any_order(&mut self, mut conjuncts: Vec<Term>) -> Option<Term> {
        let mut classes: Vec<Vec<Term>> = Vec::new();
        conjuncts.retain(|&conjunct| {
            let node = self.terms.node(conjunct);
            let is_joined =
                |&it: &Term| !self.facts(it).is_double && !matches!(self.terms.node(it).label, Label::Constant(_));
            let is_equality = node.label == Label::Equal && node.operands.iter().all(is_joined);
            if is_equality {
                let met =
                    classes.extract_if(.., |class| node.operands.iter().any(|it| class.binary_search(it).is_ok()));
                let mut class: Vec<_> = met.flatten().chain(node.operands.iter().copied()).collect();
                class.sort_unstable();
                class.dedup();
                classes.push(class);
            }
            !is_equality
        });
        conjuncts.extend(classes.into_iter().map(|class| self.add(Node::unordered(Label::Equal, class))));
        conjuncts.sort_unstable();
        conjuncts.dedup();
        if conjuncts.len() > 1 { Some(self.add(Node::unordered(Label::And, conjuncts))) } else { conjuncts.pop() }
    }
}
