//! Expressions as diagrams.
//!
//! The interpreter does each operation on the leaves, so it means what it means in a plain build. Where a model computes
//! in doubles, a real number stays a *term* with no variable in it until it is compared, rounded or used as an amount.

use rustc_hash::FxHashMap;
use surely_engine::meter;
use surely_markov::{Chain, Scalar};
use surely_model::{Arithmetic, Earned, Expr, ExprKind, Function, RewardItem, Type, Value};

use crate::diagram::{Diagram, Factory};
use crate::encoding::{Encoding, Moment};
use crate::leaves::{Leaf, Leaves};
use crate::table::Node;

/// Between these, a product of amounts in doubles is 0 only if a factor is.
const AMOUNTS: std::ops::RangeInclusive<f64> = 1e-100..=1e100;
const WORDS_PER_EVALUATION: usize = 200;

#[derive(Clone)]
pub(crate) struct Encoded<'d> {
    /// It means nothing in the states with a fault.
    pub value: Diagram<'d>,
    /// At least the states in which the interpreter finds an error.
    pub fault: Diagram<'d>,
}

impl<'d> Encoded<'d> {
    fn sound(value: Diagram<'d>) -> Self {
        Self { fault: value.factory.truth(false), value }
    }

    fn faulty(factory: Factory<'d>) -> Self {
        Self { value: factory.truth(false), fault: factory.truth(true) }
    }

    /// From values among which some are `Leaf::Fault`.
    fn of_results(results: &Diagram<'d>, inherited: &Diagram<'d>) -> Self {
        let fault = results.holds(|leaves, leaf| *leaves.get(leaf) == Leaf::Fault);
        Self { value: results.without(&fault), fault: fault.or(inherited) }
    }

    /// Adds what is read only in some states.
    fn add_case(&mut self, states: &Diagram<'d>, case: &Self) {
        self.value = self.value.plus(&case.value.times(states));
        self.fault = self.fault.or(&case.fault.times(states));
    }
}

pub(crate) struct Encoder<'a, 'd> {
    pub chain: &'a Chain<'a>,
    pub encoding: &'a Encoding,
    pub factory: Factory<'d>,
    /// It has no value until the moves are known.
    pub deadlock: Encoded<'d>,
    /// The expression keeps its key alive.
    known: FxHashMap<(usize, Type), (Expr, Encoded<'d>)>,
    terms: Vec<Expr>,
    /// For the interpreter, which reads nothing in it.
    any_state: Vec<u64>,
}

impl<'a, 'd> Encoder<'a, 'd> {
    pub(crate) fn new(chain: &'a Chain<'a>, encoding: &'a Encoding, factory: Factory<'d>) -> Self {
        let (deadlock, any_state) = (Encoded::faulty(factory), vec![0; chain.layout().words()]);
        Self { chain, encoding, factory, deadlock, known: FxHashMap::default(), terms: Vec::new(), any_state }
    }

    /// None if there is none, or if their condition may have an error.
    pub(crate) fn initial_states(&mut self) -> Option<Diagram<'d>> {
        let network = self.chain.network();
        let mut ranges = self.factory.truth(true);
        for id in network.variable_ids() {
            let start = network.variable(id).initial.as_ref();
            let admits = |value: i64| start.is_none_or(|start| start.to_int() == Some(value));
            let leaf = |_: &mut Leaves, value: Option<i64>| Node(value.is_some_and(admits).into());
            ranges = ranges.times(&self.encoding.tabulate(self.factory, (id, Moment::Now), leaf));
        }
        let Encoded { value, fault } = self.truth(&network.initial);
        Some(ranges.times(&value)).filter(|states| !states.is_zero() && ranges.times(&fault).is_zero())
    }

    /// That each predicate has its truth. All are read in all states.
    pub(crate) fn all_of(&mut self, predicates: &[(&Expr, bool)]) -> Encoded<'d> {
        predicates.iter().fold(Encoded::sound(self.factory.truth(true)), |all, &(predicate, truth)| {
            let Encoded { value, fault } = self.truth(predicate);
            let value = if truth { all.value.times(&value) } else { all.value.without(&value) };
            Encoded { value, fault: all.fault.or(&fault) }
        })
    }

    pub(crate) fn truth(&mut self, expr: &Expr) -> Encoded<'d> {
        if expr.ty == Type::Bool { self.encode(expr) } else { Encoded::faulty(self.factory) }
    }

    /// Anything but a whole number in the range is a fault.
    pub(crate) fn whole(&mut self, expr: &Expr, (low, high): (i64, i64)) -> Encoded<'d> {
        let Encoded { value, fault } = self.encode(expr);
        let misses = value.holds(|leaves, leaf| leaves.whole(leaf).is_none_or(|whole| whole < low || whole > high));
        Encoded { value, fault: fault.or(&misses) }
    }

    /// For each of so many items, the states in which the index picks it. And those in which it picks none.
    pub(crate) fn picks(&mut self, index: &Expr, first: i64, count: usize) -> (Vec<Diagram<'d>>, Diagram<'d>) {
        let last = first.saturating_add(count as i64 - 1);
        let Encoded { value, fault } = self.whole(index, (first, last));
        ((first..=last).map(|at| value.holds(|leaves, leaf| leaves.whole(leaf) == Some(at))).collect(), fault)
    }

    /// The exact value of a probability, a rate or a reward. It is a fault if its double does not have its sign.
    pub(crate) fn amount(&mut self, expr: &Expr) -> Encoded<'d> {
        let Encoded { value, fault } = self.encode(expr);
        let amounts = value.map(|leaves, leaf| {
            meter::spend_words(4 * WORDS_PER_EVALUATION, 0);
            let exact = self.operand(leaves, leaf, expr).and_then(|term| {
                let double = self.chain.evaluate(&term, &self.any_state, None).ok()?.to_f64();
                let exact = Value::from(self.chain.evaluate_exactly(&term, &self.any_state)?);
                let is_near = AMOUNTS.contains(&double) && (exact.to_f64() - double).abs() <= 1e-7 * double;
                (is_near || double == 0.0 && !exact.is_true()).then_some(exact)
            });
            leaves.insert(exact.map_or(Leaf::Fault, Leaf::Number))
        });
        Encoded::of_results(&amounts, &fault)
    }

    /// The sum of those items of a reward that are earned in one way.
    pub(crate) fn reward(&mut self, items: &[RewardItem], earned: Earned) -> Encoded<'d> {
        let mut sum = Encoded::sound(self.factory.truth(false));
        for item in items.iter().filter(|item| item.earned == earned) {
            let guard = self.truth(&item.guard);
            sum.add_case(&guard.value, &self.amount(&item.value));
            sum.fault = sum.fault.or(&guard.fault);
        }
        sum
    }

    fn encode(&mut self, expr: &Expr) -> Encoded<'d> {
        if let Some((_, known)) = self.known.get(&(expr.key(), expr.ty)) {
            return known.clone();
        }
        let factory = self.factory;
        let encoded = match &*expr.kind {
            ExprKind::Const(value) => return Encoded::sound(factory.constant(|leaves| leaves.number(value.clone()))),
            &ExprKind::Var(id) => {
                let high = self.encoding.range(id).1;
                let leaf = |leaves: &mut Leaves, value: Option<i64>| leaves.number(Value::Int(value.unwrap_or(high)));
                Encoded::sound(self.encoding.tabulate(factory, (id, Moment::Now), leaf))
            }
            ExprKind::Deadlock => return self.deadlock.clone(),
            ExprKind::Initial => self.truth(&self.chain.network().initial_condition()),
            ExprKind::Not(operand) => {
                let Encoded { value, fault } = self.truth(operand);
                Encoded { value: value.complement(), fault }
            }
            ExprKind::And(operands) => self.each_is(true, operands),
            ExprKind::Or(operands) => {
                let Encoded { value, fault } = self.each_is(false, operands);
                Encoded { value: value.complement(), fault }
            }
            ExprKind::If(condition, then, otherwise) => {
                let Encoded { value, fault } = self.truth(condition);
                self.cases([value.clone(), value.complement()].into_iter().zip([then, otherwise]), fault)
            }
            ExprKind::Select { index, first, items } => {
                let (picks, fault) = self.picks(index, *first, items.len());
                self.cases(picks.into_iter().zip(items), fault)
            }
            ExprKind::Compare(..)
            | ExprKind::Neg(_)
            | ExprKind::Sum(_)
            | ExprKind::Product(_)
            | ExprKind::Divide(..)
            | ExprKind::Call(..) => self.arithmetic(expr),
            _ => Encoded::faulty(factory),
        };
        self.known.insert((expr.key(), expr.ty), (expr.clone(), encoded.clone()));
        encoded
    }

    /// An operand is read only where all before it have the truth.
    fn each_is(&mut self, truth: bool, operands: &[Expr]) -> Encoded<'d> {
        operands.iter().fold(Encoded::sound(self.factory.truth(true)), |all, operand| {
            let Encoded { value, fault } = self.truth(operand);
            let value = if truth { all.value.times(&value) } else { all.value.without(&value) };
            Encoded { value, fault: all.fault.or(&fault.times(&all.value)) }
        })
    }

    fn cases<'e>(&mut self, cases: impl Iterator<Item = (Diagram<'d>, &'e Expr)>, fault: Diagram<'d>) -> Encoded<'d> {
        let mut all = Encoded { value: self.factory.truth(false), fault };
        for (states, case) in cases.filter(|(states, _)| !states.is_zero()) {
            all.add_case(&states, &self.encode(case));
        }
        all
    }

    fn is_double(&self, expr: &Expr) -> bool {
        expr.ty == Type::Real && self.chain.network().arithmetic == Arithmetic::Double
    }

    fn arithmetic(&mut self, expr: &Expr) -> Encoded<'d> {
        use ExprKind::{Call, Product, Sum};
        let mut operands = Vec::new();
        expr.for_each_operand(|operand| operands.push(operand));
        let is_chained = matches!(*expr.kind, Sum(_) | Product(_) | Call(Function::Min | Function::Max, _));
        let is_exact = !self.is_double(expr) && !operands.iter().any(|operand| self.is_double(operand));
        // Partial results keep the leaves few, where lists of all operands would not.
        let at_once = if is_chained && is_exact { operands.len().min(2) } else { operands.len() };
        let first: Vec<_> = operands[..at_once].iter().map(|&operand| (self.encode(operand), operand)).collect();
        operands[at_once..].iter().fold(self.operation(expr, &first), |so_far, &operand| {
            let next = self.encode(operand);
            self.operation(expr, &[(so_far, expr), (next, operand)])
        })
    }

    /// The outermost operation of `expr` on values, each with an expression of its type.
    fn operation(&mut self, expr: &Expr, operands: &[(Encoded<'d>, &Expr)]) -> Encoded<'d> {
        let Some(((last, _), earlier)) = operands.split_last() else { return Encoded::faulty(self.factory) };
        let with = |leaves: &Leaves, list: Node, next: Node| match leaves.get(list) {
            Leaf::Operands(list) => [&list[..], &[next]].concat(),
            _ => vec![next],
        };
        let (mut lists, mut fault) = (self.factory.truth(false), last.fault.clone());
        for (operand, _) in earlier {
            lists = lists
                .combine(&operand.value, |leaves, list, next| leaves.insert(Leaf::Operands(with(leaves, list, next))));
            fault = fault.or(&operand.fault);
        }
        let results = lists.combine(&last.value, |leaves, list, next| {
            meter::spend_words(WORDS_PER_EVALUATION, 0);
            let values = with(leaves, list, next).into_iter().zip(operands);
            let values: Option<Vec<Expr>> = values.map(|(leaf, (_, like))| self.operand(leaves, leaf, like)).collect();
            let Some(term) = values.and_then(|values| with_operands(expr, values)) else {
                return leaves.insert(Leaf::Fault);
            };
            match self.chain.evaluate(&term, &self.any_state, None) {
                Ok(_) if self.is_double(expr) => {
                    self.terms.push(term);
                    leaves.insert(Leaf::Term(self.terms.len() - 1))
                }
                Ok(Scalar::Exact(value)) => leaves.number(value),
                Ok(Scalar::Double(_)) | Err(_) => leaves.insert(Leaf::Fault),
            }
        });
        Encoded::of_results(&results, &fault)
    }

    /// A leaf as an expression, in the place of another.
    fn operand(&self, leaves: &Leaves, leaf: Node, like: &Expr) -> Option<Expr> {
        let value = match leaves.get(leaf) {
            Leaf::Term(position) => return Some(self.terms[*position].clone()),
            Leaf::Number(value) if like.ty == Type::Bool => Value::Bool(value.is_true()),
            Leaf::Number(value) => value.clone(),
            _ => return None,
        };
        Some(Expr::new(ExprKind::Const(value), like.ty, like.span))
    }
}

fn with_operands(expr: &Expr, operands: Vec<Expr>) -> Option<Expr> {
    let kind = match (&*expr.kind, &operands[..]) {
        (ExprKind::Compare(comparison, ..), [left, right]) => {
            ExprKind::Compare(*comparison, left.clone(), right.clone())
        }
        (ExprKind::Divide(..), [left, right]) => ExprKind::Divide(left.clone(), right.clone()),
        (ExprKind::Neg(_), [operand]) => ExprKind::Neg(operand.clone()),
        (ExprKind::Sum(_), _) => ExprKind::Sum(operands),
        (ExprKind::Product(_), _) => ExprKind::Product(operands),
        (ExprKind::Call(function, _), _) => ExprKind::Call(*function, operands),
        _ => return None,
    };
    Some(Expr::new(kind, expr.ty, expr.span))
}
