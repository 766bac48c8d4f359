//! Variables whose values are only names, such as a `turn` that holds the number of a process, or a queue of them.
//!
//! Each value is a point of its own, so a symmetry may rename it along with the process. That is right if each use of the
//! variable is written as cases, one for each value. Any other use is noted as a misuse. The word is Ip and Dill's.

use rustc_hash::{FxHashMap, FxHashSet};
use surely_markov::Scalar;
use surely_model::{Comparison, Domain, Expr, ExprKind, Function, Network, NewValue, Target, Type, Value, VarId};

use super::expression::Writer;
use super::term::{Label, Node, Point, Term};

/// Of one that is only set to constants, and of any other.
const MAX_VALUES: [u64; 2] = [256, 64];
/// Of an expression that picks a name, and of one that computes it.
const MAX_PARTS: [usize; 2] = [256, 24];

#[derive(Debug, Default)]
pub(super) struct Scalarsets {
    pub members: FxHashSet<VarId>,
    /// Some may yet turn out to be ordinary variables, so their term only suggests.
    pub are_tentative: bool,
}

/// Gives the term for the case that an expression has this value. With none, that is an error.
type Case<'c, 'a> = &'c dyn Fn(&mut Writer<'a>, i64) -> Option<Term>;

/// The one variable that a step round a ring reads, as in `mod(turn + 1, N)` or `if turn < N then turn + 1 else 1`.
fn stepped(expr: &Expr) -> Option<VarId> {
    let (mut read, mut adds, mut wraps, mut pending) = (None, false, false, vec![expr]);
    for _ in 0..MAX_PARTS[1] {
        let Some(part) = pending.pop() else { return read.filter(|_| adds && wraps) };
        match *part.kind {
            ExprKind::Var(id) if *read.get_or_insert(id) == id => {}
            ExprKind::Sum(_) => adds = true,
            ExprKind::If(..) | ExprKind::Call(Function::Mod, _) => wraps = true,
            ExprKind::Const(_) | ExprKind::Neg(_) | ExprKind::Compare(..) => {}
            _ => return None,
        }
        part.for_each_operand(|operand| pending.push(operand));
    }
    None
}

/// The variables that it takes its value from, if it only picks among constants, variables and steps.
fn sources(expr: &Expr) -> Option<Vec<VarId>> {
    let (mut found, mut pending) = (Vec::new(), vec![expr]);
    for _ in 0..MAX_PARTS[0] {
        let Some(part) = pending.pop() else { return Some(found) };
        match &*part.kind {
            _ if part.ty != Type::Int => return None,
            ExprKind::Const(Value::Int(_)) => {}
            ExprKind::Var(id) => found.push(*id),
            _ if let Some(id) = stepped(part) => found.push(id),
            ExprKind::If(_, then, otherwise) => pending.extend([then, otherwise]),
            ExprKind::Select { items, .. } => pending.extend(items),
            _ => return None,
        }
    }
    None
}

fn constant_ends(low: &Expr, high: &Expr) -> Option<(i64, i64)> {
    let [Some(&Value::Int(low)), Some(&Value::Int(high))] = [low, high].map(Expr::as_const) else { return None };
    Some((low, high))
}

impl Scalarsets {
    /// The variables with few values that are set, and only to names. How they are read remains to be seen.
    pub(super) fn tentative(network: &Network) -> Self {
        let mut limits: FxHashMap<_, _> = network.automata.iter().map(|it| (it.mode_variable, MAX_VALUES[0])).collect();
        let branches = network.automata.iter().flat_map(|automaton| &automaton.edges).flat_map(|edge| &edge.branches);
        for assignment in branches.flat_map(|branch| &branch.assignments) {
            let limit = match &assignment.value {
                NewValue::Exactly(value) => sources(value).map(|read| MAX_VALUES[usize::from(!read.is_empty())]),
                NewValue::Any(low, high) | NewValue::Uniform(low, high) => {
                    constant_ends(low, high).map(|_| MAX_VALUES[0])
                }
            };
            for id in assignment.target.variables() {
                let known = limits.entry(id).or_insert(u64::MAX);
                *known = limit.unwrap_or(0).min(*known);
            }
        }
        limits.retain(|&id, &mut limit| {
            network.variable(id).domain != Domain::Bool
                && network.discrete_range(id).is_some_and(|(low, high)| (1..limit).contains(&high.abs_diff(low)))
        });
        Self { members: limits.into_keys().collect(), are_tentative: true }
    }
}

impl<'a> Writer<'a> {
    fn scalarset(&self, expr: &Expr) -> Option<VarId> {
        let ExprKind::Var(id) = *expr.kind else { return None };
        (expr.ty == Type::Int && self.scalarsets.members.contains(&id)).then_some(id)
    }

    /// How many scalarsets it takes its value from, if it can be split.
    fn named(&self, expr: &Expr) -> Option<usize> {
        let members = Some(&self.scalarsets.members).filter(|members| !members.is_empty())?;
        sources(expr).filter(|read| read.iter().all(|id| members.contains(id))).map(|read| read.len())
    }

    pub(super) fn is_name(&self, expr: &Expr) -> bool {
        self.named(expr).is_some_and(|count| count > 0)
    }

    fn values(&self, id: VarId) -> impl Iterator<Item = i64> + use<> {
        self.network.discrete_range(id).into_iter().flat_map(|(low, high)| low..=high)
    }

    /// With none, it is out of the variable's range.
    fn value(&mut self, id: VarId, value: i64) -> Option<Term> {
        let (low, high) = self.network.discrete_range(id)?;
        (low..=high).contains(&value).then(|| self.point(Point::Value(id, value)))
    }

    /// The cases of an expression that is `named`.
    pub(super) fn split(&mut self, expr: &Expr, case: Case<'_, 'a>) -> Term {
        let chain = self.chain;
        let term = match &*expr.kind {
            _ if self.has_failed => None,
            ExprKind::Const(Value::Int(value)) => case(self, *value),
            ExprKind::Var(id) => Some(self.cases(*id, case)),
            _ if let Some(id) = stepped(expr) => Some(self.cases(id, &|writer, value| {
                let mut state = vec![0; chain.layout().words()];
                chain.layout().set(&mut state, id, value);
                let Ok(Scalar::Exact(next)) = chain.evaluate(expr, &state, None) else { return None };
                case(writer, next.to_int()?)
            })),
            ExprKind::If(condition, then, otherwise) => {
                let operands = [self.expression(condition), self.split(then, case), self.split(otherwise, case)];
                Some(self.operation(Node::ordered(Label::If, operands), self.hull(&operands[1..]), false))
            }
            ExprKind::Select { index, first, items } => {
                let items: Vec<_> = items.iter().map(|item| self.split(item, case)).collect();
                Some(self.select(index, *first, &items))
            }
            _ => {
                self.has_failed = true;
                None
            }
        };
        term.unwrap_or_else(|| self.absent())
    }

    fn cases(&mut self, id: VarId, case: Case<'_, 'a>) -> Term {
        let (mut operands, mut results) = (vec![self.point(Point::Variable(id))], Vec::new());
        for value in self.values(id) {
            let pair = [self.point(Point::Value(id, value)), case(self, value).unwrap_or_else(|| self.absent())];
            results.push(pair[1]);
            operands.push(self.add(Node::ordered(Label::Group, pair)));
        }
        self.operation(Node::unordered(Label::Cases, operands), self.hull(&results), false)
    }

    /// Compares a scalarset with a constant.
    fn test(&mut self, id: VarId, comparison: Comparison, bound: i64) -> Term {
        if comparison == Comparison::Ne {
            let is_equal = self.test(id, Comparison::Eq, bound);
            return self.not(is_equal);
        }
        let accepted = self.values(id).filter(|value| comparison.accepts(value.cmp(&bound)));
        let points = accepted.map(|value| Point::Value(id, value)).chain([Point::Variable(id)]);
        let operands: Vec<_> = points.map(|point| self.point(point)).collect();
        self.add(Node::unordered(Label::Among, operands))
    }

    /// With none, it compares no name with a constant, and asks for no equality of two scalarsets.
    pub(super) fn comparison_of_names(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> Option<Term> {
        for (comparison, left, right) in [(comparison, left, right), (comparison.mirrored(), right, left)] {
            let (Type::Int, Some(&Value::Int(bound))) = (right.ty, right.as_const()) else { continue };
            return match self.scalarset(left) {
                Some(id) => Some(self.test(id, comparison, bound)),
                None => self.is_name(left).then(|| {
                    self.split(left, &|writer, value| Some(writer.truth(comparison.accepts(value.cmp(&bound)))))
                }),
            };
        }
        matches!(comparison, Comparison::Eq | Comparison::Ne).then_some(())?;
        let (one, other) = (self.scalarset(left)?, self.scalarset(right)?);
        let is_equal = if self.scalarsets.are_tentative {
            // Cases would tell the two apart.
            let operands = [one, other].map(|id| self.point(Point::Variable(id)));
            self.add(Node::unordered(Label::Equal, operands))
        } else {
            self.cases(one.min(other), &|writer, value| Some(writer.test(one.max(other), Comparison::Eq, value)))
        };
        Some(if comparison == Comparison::Eq { is_equal } else { self.not(is_equal) })
    }

    /// The variable and its new value. With none, it is no assignment of names to a scalarset.
    pub(super) fn naming(&mut self, target: &Target, value: &NewValue) -> Option<[Term; 2]> {
        let &Target::Var(id) = target else { return None };
        self.scalarsets.members.get(&id)?;
        let named = match value {
            NewValue::Exactly(value) => {
                self.named(value)?;
                self.split(value, &|writer, value| writer.value(id, value))
            }
            NewValue::Any(low, high) | NewValue::Uniform(low, high) => {
                let (low, high) = constant_ends(low, high)?;
                let values: Vec<_> = (low..=high).map(|value| self.value(id, value)).collect::<Option<_>>()?;
                let label = if matches!(value, NewValue::Any(..)) { Label::Any } else { Label::Uniform };
                self.add(Node::unordered(label, values))
            }
        };
        Some([self.point(Point::Variable(id)), named])
    }
}
