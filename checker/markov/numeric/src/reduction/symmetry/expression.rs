//! The terms of expressions.
//!
//! Operands lose their order only where no order could give another value or another error. So a conjunct that may fail
//! keeps its place, as does each term of a sum of doubles, and of a sum that may overflow.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_markov::Chain;
use surely_model::{Arithmetic, Comparison, Expr, ExprKind, Function, Network, Type, Value, VarId};

use super::range::Range;
use super::scalarset::Scalarsets;
use super::term::{Label, Node, Point, Term, Terms};

/// Of all terms. A larger model is not looked at.
const MAX_SIZE: usize = 1 << 22;
/// Of all terms, each as often as it is written. Cases within cases write a few terms very often.
const MAX_WRITTEN: usize = 1 << 23;
/// Shared sums could double in length with each level.
const MAX_FLATTENED: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub range: Range,
    /// It has a value in each state.
    pub is_total: bool,
    pub is_double: bool,
}

pub(super) struct Writer<'a> {
    pub chain: &'a Chain<'a>,
    pub network: &'a Network,
    pub terms: Terms,
    /// As `Terms::size`, with what was known already.
    pub written: usize,
    /// For each term.
    facts: Vec<Facts>,
    constants: FxHashMap<Value, usize>,
    /// By `Expr::key`, which the expression keeps from being used again.
    shared: FxHashMap<(usize, Type), (Term, Expr)>,
    pub scalarsets: &'a Scalarsets,
    /// The scalarsets that are none, because they are used as numbers.
    pub misused: FxHashSet<VarId>,
    /// Something has no term.
    pub has_failed: bool,
}

impl<'a> Writer<'a> {
    pub(super) fn new(chain: &'a Chain<'a>, scalarsets: &'a Scalarsets) -> Self {
        let (terms, facts, constants, shared, misused) = Default::default();
        Self {
            chain,
            network: chain.network(),
            terms,
            written: 0,
            facts,
            constants,
            shared,
            scalarsets,
            misused,
            has_failed: false,
        }
    }

    pub(super) fn facts(&self, term: Term) -> Facts {
        self.facts[term as usize]
    }

    fn add_with(&mut self, node: Node, facts: Facts) -> Term {
        self.written += 1 + node.operands.len();
        let term = self.terms.add(node);
        self.facts.extend((term as usize == self.facts.len()).then_some(facts));
        self.has_failed |= self.terms.size > MAX_SIZE || self.written > MAX_WRITTEN;
        term
    }

    /// It `may_fail` also where its operands do not.
    pub(super) fn operation(&mut self, node: Node, range: Range, may_fail: bool) -> Term {
        let is_total = !may_fail && node.operands.iter().all(|&operand| self.facts(operand).is_total);
        self.add_with(node, Facts { range, is_total, is_double: false })
    }

    /// A node that fails only if an operand does.
    pub(super) fn add(&mut self, node: Node) -> Term {
        self.operation(node, Range::ALL, false)
    }

    pub(super) fn point(&mut self, point: Point) -> Term {
        let range = if let Point::Variable(id) = point { self.network.discrete_range(id) } else { None };
        let range = range.map_or(Range::ALL, |(low, high)| Range::between(low, high));
        self.operation(Node::ordered(Label::Point(point), []), range, false)
    }

    /// Where its value is a number like any other.
    pub(super) fn variable(&mut self, id: VarId) -> Term {
        self.misused.extend(self.scalarsets.members.get(&id));
        self.point(Point::Variable(id))
    }

    pub(super) fn constant(&mut self, value: &Value) -> Term {
        let next = self.constants.len();
        let number = *self.constants.entry(value.clone()).or_insert(next);
        let range = match value {
            &Value::Int(whole) => Range::between(whole, whole),
            Value::Ratio(_) if value.compare(&Value::Int(0)).is_gt() => Range::NOT_NEGATIVE,
            _ => Range::ALL,
        };
        self.operation(Node::ordered(Label::Constant(number), []), range, false)
    }

    /// A part that is left out, or an error.
    pub(super) fn absent(&mut self) -> Term {
        self.operation(Node::ordered(Label::Absent, []), Range::ALL, true)
    }

    pub(super) fn expression(&mut self, expr: &Expr) -> Term {
        let is_shared = Arc::strong_count(&expr.kind) > 1;
        if is_shared && let Some(&(term, _)) = self.shared.get(&(expr.key(), expr.ty)) {
            return term;
        }
        let mut term = self.outermost(expr);
        if self.is_double(expr) {
            let facts = Facts { range: self.facts(term).range.sign(), is_double: true, ..self.facts(term) };
            term = self.add_with(Node::ordered(Label::Double, [term]), facts);
        }
        if is_shared {
            self.shared.insert((expr.key(), expr.ty), (term, expr.clone()));
        }
        term
    }

    /// A weight or a reward, which stands for its exact value. Rounding decides only whether that is 0, and no order
    /// changes this in a sum of doubles that are not negative.
    pub(super) fn amount(&mut self, expr: &Expr) -> Term {
        let whole = self.expression(expr);
        let (mut summands, mut pending) = (Vec::new(), vec![whole]);
        while let Some(term) = pending.pop() {
            let node = self.terms.node(term);
            let inner = (node.label == Label::Double).then(|| self.terms.node(node.operands[0]));
            let is_plain = |&operand: &Term| self.facts(operand).range.low >= 0.0 && self.facts(operand).is_double;
            match inner.filter(|inner| inner.label == Label::Sum && inner.operands.iter().all(is_plain)) {
                Some(sum) if summands.len() < MAX_FLATTENED => pending.extend(&sum.operands),
                _ => summands.push(term),
            }
        }
        if summands.len() == 1 { whole } else { self.add(Node::unordered(Label::Amount, summands)) }
    }

    fn is_double(&self, expr: &Expr) -> bool {
        expr.ty == Type::Real && self.network.arithmetic == Arithmetic::Double
    }

    fn overflows(&self, magnitude: f64) -> bool {
        self.network.arithmetic == Arithmetic::Double && magnitude > f64::from(i32::MAX)
    }

    fn all(&mut self, exprs: &[Expr]) -> Vec<Term> {
        exprs.iter().map(|expr| self.expression(expr)).collect()
    }

    pub(super) fn hull(&self, terms: &[Term]) -> Range {
        terms.iter().map(|&term| self.facts(term).range).reduce(Range::hull).unwrap_or(Range::ALL)
    }

    fn outermost(&mut self, expr: &Expr) -> Term {
        match &*expr.kind {
            _ if self.has_failed => self.absent(),
            ExprKind::Const(value) => self.constant(value),
            ExprKind::Var(id) => self.variable(*id),
            ExprKind::Deadlock => self.operation(Node::ordered(Label::Deadlock, []), Range::ALL, true),
            ExprKind::Initial => self.expression(&self.network.initial_condition()),
            ExprKind::Not(operand) => {
                let operand = self.expression(operand);
                self.not(operand)
            }
            ExprKind::And(operands) => {
                let operands = self.all(operands);
                self.and(operands)
            }
            ExprKind::Or(operands) => {
                let negated = self.all(operands).into_iter().map(|operand| self.not(operand)).collect();
                let none = self.and(negated);
                self.not(none)
            }
            ExprKind::If(condition, then, otherwise) => {
                let operands = [condition, then, otherwise].map(|operand| self.expression(operand));
                self.operation(Node::ordered(Label::If, operands), self.hull(&operands[1..]), false)
            }
            ExprKind::Compare(comparison, left, right) => self.comparison(*comparison, left, right),
            ExprKind::Neg(operand) => {
                let operand = self.expression(operand);
                let Facts { range, is_double, .. } = self.facts(operand);
                let may_fail = !is_double && self.overflows(range.magnitude());
                self.operation(Node::ordered(Label::Neg, [operand]), range.negated(), may_fail)
            }
            ExprKind::Sum(operands) => self.fold(Label::Sum, operands),
            ExprKind::Product(operands) => self.fold(Label::Product, operands),
            ExprKind::Divide(above, below) => {
                let operands = [above, below].map(|operand| self.expression(operand));
                let may_be_zero = below.as_const().map_or(self.facts(operands[1]).range.has_zero(), |it| !it.is_true());
                let may_fail = may_be_zero && self.network.arithmetic == Arithmetic::Exact;
                self.operation(Node::ordered(Label::Divide, operands), self.hull(&operands).sign(), may_fail)
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments, self.is_double(expr)),
            ExprKind::Select { index, first, items } => {
                let items = self.all(items);
                self.select(index, *first, &items)
            }
            ExprKind::Derivative(_)
            | ExprKind::Next(_)
            | ExprKind::Timelock
            | ExprKind::Computed(_)
            | ExprKind::Operator(_) => {
                self.has_failed = true;
                self.absent()
            }
        }
    }

    fn comparison(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> Term {
        if let Some(term) = self.comparison_of_names(comparison, left, right) {
            return term;
        }
        let [left, right] = [left, right].map(|operand| self.expression(operand));
        let holds = self.add(match comparison {
            Comparison::Eq | Comparison::Ne => Node::unordered(Label::Equal, [left, right]),
            Comparison::Lt => Node::ordered(Label::Less, [left, right]),
            Comparison::Gt => Node::ordered(Label::Less, [right, left]),
            Comparison::Le => Node::ordered(Label::AtMost, [left, right]),
            Comparison::Ge => Node::ordered(Label::AtMost, [right, left]),
        });
        if comparison == Comparison::Ne { self.not(holds) } else { holds }
    }

    /// The operands, with those of each unordered node with the label in its place.
    fn flattened(&self, label: Label, operands: &[Term]) -> Vec<Term> {
        let mut flat = Vec::new();
        for &operand in operands {
            match self.terms.node(operand) {
                node if node.label == label && !node.is_ordered && node.operands.len() < MAX_FLATTENED => {
                    flat.extend(&node.operands);
                }
                _ => flat.push(operand),
            }
        }
        flat
    }

    /// A sum or a product.
    fn fold(&mut self, label: Label, operands: &[Expr]) -> Term {
        let operands = self.all(operands);
        let flat = self.flattened(label, &operands);
        let ranges = flat.iter().map(|&term| self.facts(term).range);
        let wholes = flat.iter().map(|&term| self.facts(term)).filter(|facts| !facts.is_double);
        let magnitudes = wholes.map(|facts| facts.range.magnitude());
        let (range, most) = match label {
            Label::Sum => (ranges.reduce(Range::plus), magnitudes.sum()),
            _ => (ranges.reduce(Range::times), magnitudes.map(|magnitude| magnitude.max(1.0)).product()),
        };
        let may_fail = self.overflows(most);
        let node = match may_fail || flat.iter().any(|&term| self.facts(term).is_double) {
            false => Node::unordered(label, flat),
            true if operands.len() == 2 => Node::unordered(label, operands),
            true => Node::ordered(label, operands),
        };
        self.operation(node, range.unwrap_or(Range::ALL), may_fail)
    }

    fn call(&mut self, function: Function, arguments: &[Expr], is_double: bool) -> Term {
        let (label, arguments) = (Label::Call(function), self.all(arguments));
        let is_exact = !is_double && !arguments.iter().any(|&term| self.facts(term).is_double);
        let (range, is_safe) = match function {
            Function::Min | Function::Max => {
                let range = self.hull(&arguments);
                if is_exact && !self.overflows(range.magnitude()) {
                    return self.operation(Node::unordered(label, self.flattened(label, &arguments)), range, false);
                }
                (range, false)
            }
            Function::Abs => {
                let range = self.hull(&arguments);
                (range.hull(range.negated()), !self.overflows(range.magnitude()))
            }
            Function::Mod if is_exact && self.hull(&arguments[1..]).low > 0.0 => {
                let range = self.hull(&arguments[1..]).hull(Range::between(0, 0));
                (range, !self.overflows(range.magnitude()))
            }
            Function::Floor | Function::Ceil | Function::Round => {
                (Range::ALL, self.network.arithmetic == Arithmetic::Exact)
            }
            _ => (Range::ALL, false),
        };
        // In doubles it is another function, which never fails.
        let label = if is_double { Label::CallOnDoubles(function) } else { label };
        self.operation(Node::ordered(label, arguments), range, !(is_double || is_exact && is_safe))
    }

    /// Of values, of targets or of whole assignments.
    pub(super) fn select(&mut self, index: &Expr, first: i64, items: &[Term]) -> Term {
        if self.is_name(index) {
            return self.split(index, &|_, at| items.get(usize::try_from(at.checked_sub(first)?).ok()?).copied());
        }
        let (at, allowed) =
            (self.expression(index), Range::between(first, first.saturating_add(items.len() as i64 - 1)));
        let indices = self.facts(at).range;
        let is_inside = allowed.high.is_finite() && allowed.low <= indices.low && indices.high <= allowed.high;
        let node = Node::ordered(Label::Select(first), items.iter().copied().chain([at]));
        self.operation(node, self.hull(items), !is_inside || index.ty != Type::Int)
    }
}
