//! Makes a diagram of an expression that reads several groups.
//!
//! An *atom* is a greatest part of it that reads one group. The states of a group in which its atoms have the same
//! values are a *class*. The groups get their levels in the order in which the expression first reads them. Whatever
//! may be an error in some combination of classes gives none, and is left to the plain build.

use std::cmp::Ordering;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use surely_engine::meter;
use surely_markov::{Chain, Scalar};
use surely_model::{Arithmetic, Comparison, Expr, ExprKind, Function, Type, Value};

use super::diagram::{Children, Diagram, FALSE, LAST_LEVEL, Node, TRUE};
use super::group::Group;
use super::partition::{Partition, Scope};
use crate::build::WORDS_PER_STATE;

/// Each class costs a solve.
const MOST_CLASSES: usize = 1 << 11;

/// A group that is read, and the class of each of its states.
pub(super) struct Classes {
    pub group: usize,
    pub of_states: Vec<u32>,
    pub count: usize,
}

/// The values of an expression, each with the condition under which it has it. A bool is 0 or 1.
#[derive(Default)]
pub(super) struct Cases {
    pub list: Vec<(Value, Node)>,
    /// For an atom, its level and the position in the list for each class.
    by_class: Option<(usize, Vec<usize>)>,
}

pub(super) struct Translator<'a> {
    partition: &'a Partition<'a>,
    pub diagram: Diagram,
    pub levels: Vec<Classes>,
    /// By the key of a part of the expression. The atoms and the constants are there from the start.
    known: FxHashMap<usize, Rc<Cases>>,
}

/// A sum that is compared with 0.
struct Inequality {
    comparison: Comparison,
    terms: Vec<(Value, Rc<Cases>)>,
    /// The least and the greatest sum of the terms from each position on.
    ranges: Vec<[Value; 2]>,
    /// By the number of terms that have been added, and their sum.
    known: FxHashMap<(usize, Value), Node>,
}

/// The greatest size of a whole number and of the steps to it.
fn magnitude(chain: &Chain, expr: &Expr) -> f64 {
    let of = |operand| magnitude(chain, operand);
    match &*expr.kind {
        ExprKind::Const(value) => value.to_f64().abs(),
        ExprKind::Var(id) => {
            chain.network().discrete_range(*id).map_or(f64::INFINITY, |(low, high)| (-(low as f64)).max(high as f64))
        }
        ExprKind::Neg(operand) => of(operand),
        ExprKind::If(_, then, otherwise) => of(then).max(of(otherwise)),
        ExprKind::Sum(terms) => terms.iter().map(of).sum(),
        ExprKind::Product(factors) => factors.iter().map(|factor| of(factor).max(1.0)).product(),
        ExprKind::Call(Function::Min | Function::Max | Function::Abs, all) => all.iter().map(of).fold(0.0, f64::max),
        _ => f64::INFINITY,
    }
}

/// Whether it may pass the 32 bits of PRISM's whole numbers, which is an error.
pub(super) fn may_overflow(chain: &Chain, expr: &Expr) -> bool {
    chain.network().arithmetic == Arithmetic::Double && expr.ty == Type::Int && magnitude(chain, expr) > i32::MAX.into()
}

fn exact_value(chain: &Chain, expr: &Expr, state: &[u64]) -> Option<Value> {
    let Scalar::Exact(value) = chain.evaluate(expr, state, None).ok()? else { return None };
    Some(value.to_int().map_or(value, Value::Int))
}

impl<'a> Translator<'a> {
    /// It serves for the `whole` expression, which must outlive it.
    pub(super) fn new(partition: &'a Partition<'a>, groups: &[Group], whole: &Expr, bytes: usize) -> Option<Self> {
        let (chain, diagram) = (partition.chain, Diagram::new(bytes));
        let mut translator = Self { partition, diagram, levels: Vec::new(), known: FxHashMap::default() };
        let (mut atoms, mut levels) = (Vec::<(usize, Vec<&Expr>)>::new(), FxHashMap::default());
        for (scope, expr) in partition.parts(whole) {
            // Doubles would round.
            (expr.ty != Type::Real || chain.network().arithmetic == Arithmetic::Exact).then_some(())?;
            match scope {
                Scope::Constant => {
                    let list = vec![(exact_value(chain, expr, &partition.start)?, TRUE)];
                    translator.known.insert(expr.key(), Rc::new(Cases { list, by_class: None }));
                }
                Scope::Group(group) => {
                    let level = *levels.entry(group).or_insert(atoms.len());
                    atoms.resize_with(levels.len(), || (group, Vec::new()));
                    atoms[level].1.push(expr);
                }
                Scope::Several if may_overflow(chain, expr) => return None,
                Scope::Several => {}
            }
        }
        for (number, atoms) in atoms {
            translator.add_level(number, &groups[number], &atoms)?;
        }
        Some(translator)
    }

    fn add_level(&mut self, number: usize, Group { chain, space, .. }: &Group, atoms: &[&Expr]) -> Option<()> {
        let own: Vec<_> = atoms.iter().map(|atom| self.partition.localised(atom)).collect();
        let (mut classes, mut numbers, mut of_states) = (Vec::new(), FxHashMap::default(), Vec::new());
        for state in 0..space.len() {
            meter::spend_words(WORDS_PER_STATE * own.len(), 0);
            let values = own.iter().map(|atom| exact_value(chain, atom, space.state(state)));
            of_states.push(*numbers.entry(values.collect::<Option<Vec<_>>>()?).or_insert_with_key(|values| {
                classes.push(values.clone());
                classes.len() as u32 - 1
            }));
            (classes.len() <= MOST_CLASSES).then_some(())?;
        }
        let level = self.levels.len();
        for (position, atom) in atoms.iter().enumerate() {
            let mut values: Vec<&Value> = classes.iter().map(|class| &class[position]).collect();
            values.sort_by(|one, other| one.compare(other));
            values.dedup();
            let place = |class: &Vec<Value>| values.partition_point(|value| value.compare(&class[position]).is_lt());
            let places: Vec<usize> = classes.iter().map(place).collect();
            let case = |(at, value): (usize, &&Value)| {
                let children = places.iter().map(|&place| Node::from(place == at)).collect();
                Some(((*value).clone(), self.diagram.node(level, children)?))
            };
            let list = values.iter().enumerate().map(case).collect::<Option<_>>()?;
            self.known.insert(atom.key(), Rc::new(Cases { list, by_class: Some((level, places)) }));
        }
        self.levels.push(Classes { group: number, of_states, count: classes.len() });
        Some(())
    }

    pub(super) fn truth(&mut self, expr: &Expr) -> Option<Node> {
        let cases = self.cases(expr)?;
        Some(cases.list.iter().find(|(value, _)| value.is_true()).map_or(FALSE, |case| case.1))
    }

    pub(super) fn cases(&mut self, expr: &Expr) -> Option<Rc<Cases>> {
        if let Some(known) = self.known.get(&expr.key()) {
            return Some(Rc::clone(known));
        }
        let cases = match &*expr.kind {
            ExprKind::Not(operand) => self.mapped(operand, |value| Some(Value::Int((!value.is_true()).into())))?,
            ExprKind::And(operands) => self.junction(operands, TRUE, Diagram::and)?,
            ExprKind::Or(operands) => self.junction(operands, FALSE, Diagram::or)?,
            ExprKind::Compare(comparison, left, right) => self.comparison(*comparison, left, right)?,
            ExprKind::If(test, then, otherwise) => {
                self.picked(test, |value| Some(if value.is_true() { then } else { otherwise }))?
            }
            ExprKind::Select { index, first, items } => {
                self.picked(index, |value| items.get(usize::try_from(value.to_int()?.checked_sub(*first)?).ok()?))?
            }
            ExprKind::Neg(operand) => self.mapped(operand, |value| Some(value.negated()))?,
            ExprKind::Sum(terms) => self.folded(terms, |one, other| Some(one.plus(other)))?,
            ExprKind::Product(factors) => self.folded(factors, |one, other| Some(one.times(other)))?,
            ExprKind::Divide(above, below) => {
                self.folded(&[above.clone(), below.clone()], |above, below| above.over(below).ok())?
            }
            ExprKind::Call(function, arguments) if let [only] = &arguments[..] => {
                self.mapped(only, |value| Value::call(*function, std::slice::from_ref(value)).ok())?
            }
            ExprKind::Call(function, arguments) => {
                self.folded(arguments, |one, other| Value::call(*function, &[one.clone(), other.clone()]).ok())?
            }
            _ => return None,
        };
        Some(Rc::clone(self.known.entry(expr.key()).or_insert(Rc::new(cases))))
    }

    /// Joins the cases that have one value.
    fn gathered(&mut self, mut found: Vec<(Value, Node)>) -> Option<Cases> {
        found.retain(|case| case.1 != FALSE);
        found.sort_by(|one, other| one.0.compare(&other.0));
        let case = |same: &[(Value, Node)]| {
            Some((same[0].0.clone(), same.iter().try_fold(FALSE, |all, case| self.diagram.or(case.1, all))?))
        };
        let list = found.chunk_by(|one, other| one.0.compare(&other.0).is_eq()).map(case).collect::<Option<_>>()?;
        Some(Cases { list, by_class: None })
    }

    fn of_truth(&mut self, node: Node) -> Option<Cases> {
        let opposite = self.diagram.negation(node)?;
        self.gathered(vec![(Value::Int(0), opposite), (Value::Int(1), node)])
    }

    fn mapped(&mut self, operand: &Expr, map: impl Fn(&Value) -> Option<Value>) -> Option<Cases> {
        let cases = self.cases(operand)?;
        self.gathered(cases.list.iter().map(|(value, node)| Some((map(value)?, *node))).collect::<Option<_>>()?)
    }

    fn junction(
        &mut self,
        operands: &[Expr],
        neutral: Node,
        join: fn(&mut Diagram, Node, Node) -> Option<Node>,
    ) -> Option<Cases> {
        let mut nodes = operands.iter().map(|operand| self.truth(operand)).collect::<Option<Vec<_>>>()?;
        // From the last level up, each operand is copied only once.
        nodes.sort_by_key(|node| self.diagram.level(*node));
        let all = nodes.into_iter().rev().try_fold(neutral, |all, next| join(&mut self.diagram, next, all))?;
        self.of_truth(all)
    }

    fn picked<'e>(&mut self, index: &Expr, item: impl Fn(&Value) -> Option<&'e Expr>) -> Option<Cases> {
        let (indices, mut found) = (self.cases(index)?, Vec::new());
        for (at, when) in &indices.list {
            let cases = self.cases(item(at)?)?;
            for (value, node) in &cases.list {
                found.push((value.clone(), self.diagram.and(*when, *node)?));
            }
        }
        self.gathered(found)
    }

    /// From the right, so an operation with more than two operands must be associative.
    fn folded(&mut self, operands: &[Expr], join: impl Fn(&Value, &Value) -> Option<Value>) -> Option<Cases> {
        let (last, rest) = operands.split_last()?;
        let mut all = Cases { list: self.cases(last)?.list.clone(), by_class: None };
        for operand in rest.iter().rev() {
            let (cases, mut found) = (self.cases(operand)?, Vec::new());
            for ((one, its), (other, theirs)) in
                cases.list.iter().flat_map(|it| all.list.iter().map(move |to| (it, to)))
            {
                self.diagram.pay(0)?;
                match self.diagram.and(*its, *theirs)? {
                    FALSE => {}
                    both => found.push((join(one, other)?, both)),
                }
            }
            all = self.gathered(found)?;
        }
        Some(all)
    }

    fn add_terms(&mut self, expr: &Expr, factor: Value, terms: &mut Vec<(Value, Rc<Cases>)>) -> Option<()> {
        match expr.summands(&factor).filter(|_| !self.known.contains_key(&expr.key())) {
            Some((parts, factor)) => parts.iter().try_for_each(|part| self.add_terms(part, factor.clone(), terms)),
            None => self.cases(expr).map(|cases| terms.push((factor, cases))),
        }
    }

    /// The sum is never listed, so "more than `k` of `n`" takes `n * k` nodes.
    fn comparison(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> Option<Cases> {
        let mut terms = Vec::new();
        self.add_terms(left, Value::Int(1), &mut terms)?;
        self.add_terms(right, Value::Int(-1), &mut terms)?;
        let first_level = |cases: &Cases| cases.list.iter().map(|case| self.diagram.level(case.1)).min();
        terms.sort_by_cached_key(|(_, cases)| first_level(cases).unwrap_or(LAST_LEVEL));
        let mut ranges = vec![[Value::Int(0), Value::Int(0)]; terms.len() + 1];
        for (at, (factor, cases)) in terms.iter().enumerate().rev() {
            let values = cases.list.iter().map(|(value, _)| value.times(factor));
            let (least, greatest) = (values.clone().min_by(Value::compare)?, values.max_by(Value::compare)?);
            ranges[at] = [ranges[at + 1][0].plus(&least), ranges[at + 1][1].plus(&greatest)];
        }
        let mut inequality = Inequality { comparison, terms, ranges, known: FxHashMap::default() };
        let node = self.rest_of(&mut inequality, 0, Value::Int(0))?;
        self.of_truth(node)
    }

    /// When the comparison holds, if the terms before `at` have this sum.
    fn rest_of(&mut self, inequality: &mut Inequality, at: usize, sum: Value) -> Option<Node> {
        let [least, greatest] = inequality.ranges[at].each_ref().map(|rest| sum.plus(rest).compare(&Value::Int(0)));
        let accepts = |order| inequality.comparison.accepts(order);
        let mut orders = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
        if orders.all(|order| !(least..=greatest).contains(&order) || accepts(order) == accepts(least)) {
            return Some(accepts(least).into());
        }
        let key = (at, sum);
        if let Some(&known) = inequality.known.get(&key) {
            return Some(known);
        }
        let (factor, cases) = inequality.terms[at].clone();
        self.diagram.pay(cases.list.len())?;
        let rest = |(value, _): &(Value, Node)| self.rest_of(inequality, at + 1, key.1.plus(&value.times(&factor)));
        let rests = cases.list.iter().map(rest).collect::<Option<Children>>()?;
        let node = match &cases.by_class {
            Some((level, places)) if rests.iter().all(|&rest| self.diagram.level(rest) > *level) => {
                self.diagram.node(*level, places.iter().map(|&place| rests[place]).collect())?
            }
            _ => {
                let mut pairs = cases.list.iter().zip(rests);
                let first = pairs.next()?.1;
                pairs.try_fold(first, |others, (case, rest)| self.diagram.if_then_else(case.1, rest, others))?
            }
        };
        inequality.known.insert(key, node);
        Some(node)
    }
}
