//! Predicates as reduced ordered decision diagrams, so that two with one meaning have one number.
//!
//! A diagram asks for the discrete variables, whether the state is a deadlock or a timelock, which no symmetry changes,
//! and then whether each of some constraints on the reals holds.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use surely_budget::meter;
use surely_linear::Constraint;
use surely_model::{Expr, ExprKind, Value};

use super::swap::Swap;
use crate::linearize::Linearizer;
use crate::space::{Slot, Space};
use crate::valuations::Ranges;

/// The questions whether the state is a deadlock and a timelock.
const LOCKS: usize = 2;

pub(super) type Id = u32;
type Children = SmallVec<[Id; 6]>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Leaf(Value),
    /// With one child for each answer.
    Ask(usize, Children),
}

pub(super) struct Diagrams<'a> {
    space: &'a Space<'a>,
    ranges: &'a Ranges,
    nodes: Vec<Node>,
    /// Also has the questions that were asked out of order, with the node that they came to.
    ids: FxHashMap<Node, Id>,
    constraints: Vec<Constraint>,
    built: FxHashMap<usize, Option<Id>>,
}

impl<'a> Diagrams<'a> {
    pub(super) fn new(space: &'a Space<'a>, ranges: &'a Ranges) -> Self {
        Self {
            space,
            ranges,
            nodes: Vec::new(),
            ids: FxHashMap::default(),
            constraints: Vec::new(),
            built: FxHashMap::default(),
        }
    }

    fn intern(&mut self, node: Node) -> Id {
        *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() as Id - 1
        })
    }

    fn leaf(&mut self, value: Value) -> Id {
        self.intern(Node::Leaf(value.to_int().map_or(value, Value::Int)))
    }

    /// The child of `id` for an answer, if `id` begins with that question.
    fn given(&self, id: Id, question: usize, answer: usize) -> Id {
        match &self.nodes[id as usize] {
            Node::Ask(own, children) if *own == question => children[answer],
            _ => id,
        }
    }

    /// The children may ask anything, also what comes before `question`.
    fn ask(&mut self, question: usize, children: Children) -> Id {
        if children.iter().all(|child| *child == children[0]) {
            return children[0];
        }
        let asked = children.iter().filter_map(|child| match &self.nodes[*child as usize] {
            Node::Ask(own, answers) if *own <= question => Some((*own, answers.len())),
            _ => None,
        });
        let Some((first, answers)) = asked.min() else { return self.intern(Node::Ask(question, children)) };
        let key = Node::Ask(question, children.clone());
        if let Some(known) = self.ids.get(&key) {
            return *known;
        }
        meter::spend(1);
        let ordered = (0..answers).map(|answer| match first == question {
            true => self.given(children[answer], first, answer),
            false => self.ask(question, children.iter().map(|child| self.given(*child, first, answer)).collect()),
        });
        let ordered = ordered.collect();
        let id = self.ask(first, ordered);
        *self.ids.entry(key).or_insert(id)
    }

    fn test(&mut self, constraint: Constraint, children: Children) -> Id {
        let position = self.constraints.iter().position(|known| *known == constraint).unwrap_or_else(|| {
            self.constraints.push(constraint);
            self.constraints.len() - 1
        });
        meter::spend(position as u64 / 64);
        self.ask(self.space.discretes.len() + LOCKS + position, children)
    }

    /// Rebuilds a diagram from its leaves upwards.
    fn fold(
        &mut self,
        id: Id,
        done: &mut FxHashMap<Id, Id>,
        rebuild: &mut dyn FnMut(&mut Self, Node) -> Option<Id>,
    ) -> Option<Id> {
        if let Some(known) = done.get(&id) {
            return Some(*known);
        }
        let mut node = self.nodes[id as usize].clone();
        if let Node::Ask(_, children) = &mut node {
            meter::spend(1);
            for child in children {
                *child = self.fold(*child, done, rebuild)?;
            }
        }
        let rebuilt = rebuild(self, node)?;
        Some(*done.entry(id).or_insert(rebuilt))
    }

    /// Puts a diagram in the place of each leaf.
    fn graft(&mut self, id: Id, mut scion: impl FnMut(&mut Self, Value) -> Option<Id>) -> Option<Id> {
        self.fold(id, &mut FxHashMap::default(), &mut |this, node| match node {
            Node::Leaf(value) => scion(this, value),
            Node::Ask(question, children) => Some(this.ask(question, children)),
        })
    }

    fn choose(&mut self, condition: Id, then: Id, otherwise: Id) -> Option<Id> {
        self.graft(condition, |_, value| Some(if value.is_true() { then } else { otherwise }))
    }

    fn combine(&mut self, left: Id, right: Id, operation: impl Fn(&Value, &Value) -> Value) -> Option<Id> {
        self.graft(left, |this, left| this.graft(right, |this, right| Some(this.leaf(operation(&left, &right)))))
    }

    /// None for an expression that might be an error, or that mixes reals and discrete variables in one comparison.
    pub(super) fn of(&mut self, expr: &Expr) -> Option<Id> {
        if let Some(known) = self.built.get(&expr.key()) {
            return *known;
        }
        let id = self.build(expr);
        *self.built.entry(expr.key()).or_insert(id)
    }

    fn build(&mut self, expr: &Expr) -> Option<Id> {
        let [no, yes] = [0, 1].map(|truth| self.leaf(Value::Int(truth)));
        let mut operands = |exprs: &[Expr]| exprs.iter().map(|operand| self.of(operand)).collect::<Option<Vec<Id>>>();
        match &*expr.kind {
            ExprKind::Const(value) => Some(self.leaf(value.clone())),
            ExprKind::Var(variable) => {
                let Slot::Discrete(slot) = self.space.slot(*variable) else { return None };
                let (low, high) = self.ranges.0[slot];
                let children = (low..=high).map(|value| self.leaf(Value::Int(value))).collect();
                Some(self.ask(slot, children))
            }
            ExprKind::Not(operand) => self.of(operand).and_then(|operand| self.choose(operand, no, yes)),
            ExprKind::And(exprs) => {
                operands(exprs)?.into_iter().try_rfold(yes, |rest, first| self.choose(first, rest, no))
            }
            ExprKind::Or(exprs) => {
                operands(exprs)?.into_iter().try_rfold(no, |rest, first| self.choose(first, yes, rest))
            }
            ExprKind::Sum(exprs) => {
                operands(exprs)?.into_iter().try_rfold(no, |rest, first| self.combine(first, rest, Value::plus))
            }
            ExprKind::Product(exprs) => {
                operands(exprs)?.into_iter().try_rfold(yes, |rest, first| self.combine(first, rest, Value::times))
            }
            ExprKind::Neg(operand) => self.of(operand).and_then(|operand| self.combine(no, operand, Value::minus)),
            ExprKind::If(condition, then, otherwise) => {
                let (condition, then, otherwise) = (self.of(condition)?, self.of(then)?, self.of(otherwise)?);
                self.choose(condition, then, otherwise)
            }
            ExprKind::Select { index, first, items } => {
                let index = self.of(index)?;
                self.graft(index, |this, value| {
                    this.of(items.get(usize::try_from(value.to_int()?.checked_sub(*first)?).ok()?)?)
                })
            }
            ExprKind::Compare(comparison, left, right) => match self.of(left).zip(self.of(right)) {
                Some((left, right)) => {
                    self.combine(left, right, |left, right| Value::Bool(comparison.accepts(left.compare(right))))
                }
                None => self.on_reals(expr, [no, yes]),
            },
            ExprKind::Deadlock => Some(self.ask(self.space.discretes.len(), smallvec::smallvec![no, yes])),
            ExprKind::Timelock => Some(self.ask(self.space.discretes.len() + 1, smallvec::smallvec![no, yes])),
            ExprKind::Computed(_) => self.tabulated(expr),
            _ => None,
        }
    }

    fn tabulated(&mut self, expr: &Expr) -> Option<Id> {
        let table = self.ranges.linearized(self.space, |linearizer| linearizer.constants(expr).pop())?;
        let nothing = self.leaf(Value::Int(0));
        table.into_iter().try_fold(nothing, |others, (value, path)| {
            let leaf = self.leaf(value?.1);
            Some(path.into_iter().rfold(leaf, |then, (slot, wanted)| {
                let (low, high) = self.ranges.0[slot];
                self.ask(slot, (low..=high).map(|value| if value == wanted { then } else { others }).collect())
            }))
        })
    }

    fn on_reals(&mut self, comparison: &Expr, [no, yes]: [Id; 2]) -> Option<Id> {
        let anywhere = vec![0; self.space.discretes.len()];
        let mut linearizer = Linearizer::new(self.space, &anywhere);
        let cases = linearizer.cases(comparison, true);
        (linearizer.slots_read.is_empty() && linearizer.failures.is_empty()).then(|| {
            cases.iter().fold(no, |otherwise, atoms| {
                atoms
                    .iter()
                    .fold(yes, |then, atom| self.test(atom.to_constraint(), smallvec::smallvec![otherwise, then]))
            })
        })
    }

    /// The predicate that holds of a state when `id` holds of the renamed one.
    pub(super) fn renamed(&mut self, id: Id, swap: &Swap) -> Option<Id> {
        self.fold(id, &mut FxHashMap::default(), &mut |this, node| {
            let Node::Ask(question, children) = node else { return Some(this.intern(node)) };
            if let Some(position) = question.checked_sub(this.space.discretes.len() + LOCKS) {
                return Some(this.test(this.constraints[position].renamed(|real| swap.reals[real]), children));
            }
            let Some(image) = swap.slots.iter().find(|image| image.slot == question) else {
                return Some(this.ask(question, children));
            };
            let (low, _) = this.ranges.0[question];
            Some(this.ask(image.partner, image.values.iter().map(|value| children[(value - low) as usize]).collect()))
        })
    }
}
