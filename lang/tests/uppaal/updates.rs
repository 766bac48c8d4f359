//! Random updates of a broadcast, against a naive interpreter of their text's tree. They are written with as few
//! brackets as UPPAAL's table of precedence allows.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use surely_model::{Expr, ExprKind, Memory, Network, NewValue, Target, Value, VarId};

use crate::{document, model, template};

/// Each with its range. The array `v` is the last three.
const VARIABLES: [(&str, i64, i64); 7] =
    [("a", -9, 9), ("n", 0, 3), ("w", -32768, 32767), ("f", 0, 1), ("v[0]", 0, 9), ("v[1]", 0, 9), ("v[2]", 0, 9)];
const FLAG: usize = 3;
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 11] = [
    &["||", "imply"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">="],
    &["<?", ">?"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Debug)]
enum Place {
    Plain(usize),
    Element(Box<Tree>),
}

#[derive(Clone, Debug)]
enum Tree {
    Number(i64),
    Load(Place),
    Not(Box<Tree>),
    Binary(&'static str, Box<Tree>, Box<Tree>),
    If(Box<[Tree; 3]>),
    Assign(Place, &'static str, Box<Tree>),
    Increment(Place),
}

fn place(index: impl Strategy<Value = Tree>) -> impl Strategy<Value = Place> {
    prop_oneof![4 => (0..VARIABLES.len()).prop_map(Place::Plain), 1 => index.prop_map(|it| Place::Element(it.into()))]
}

fn assignment(value: BoxedStrategy<Tree>) -> impl Strategy<Value = Tree> {
    let sign = select(&["", "", "", "+", "|", "%"][..]);
    (place(value.clone()), sign, value).prop_map(|(place, sign, value)| Tree::Assign(place, sign, value.into()))
}

fn tree() -> BoxedStrategy<Tree> {
    let leaf = prop_oneof![
        (0..4_i64).prop_map(Tree::Number),
        (0..VARIABLES.len()).prop_map(|it| Tree::Load(Place::Plain(it)))
    ];
    let grown = leaf.prop_recursive(3, 6, 2, |inner| {
        prop_oneof![
            20 => (select(OPERATORS.concat()), inner.clone(), inner.clone()).prop_map(|(sign, left, right)| Tree::Binary(sign, left.into(), right.into())),
            2 => place(inner.clone()).prop_map(Tree::Load),
            2 => inner.clone().prop_map(|it| Tree::Not(it.into())),
            2 => [inner.clone(), inner.clone(), inner.clone()].prop_map(|it| Tree::If(it.into())),
            1 => (0..FLAG).prop_map(|it| Tree::Increment(Place::Plain(it))),
            1 => assignment(inner),
        ]
    });
    grown.boxed()
}

impl Place {
    fn written(&self) -> String {
        match self {
            Self::Plain(variable) => VARIABLES[*variable].0.into(),
            Self::Element(index) => format!("v[{}]", index.written(0)),
        }
    }

    fn find(&self, state: &mut [i64]) -> Option<usize> {
        match self {
            Self::Plain(variable) => Some(*variable),
            Self::Element(index) => {
                index.value(state).filter(|it| (0..3).contains(it)).map(|it| FLAG + 1 + it as usize)
            }
        }
    }
}

fn apply(sign: &str, left: i64, right: i64) -> Option<i64> {
    let result = match sign {
        "" => right,
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        ">=" => (left >= right).into(),
        "<?" => left.min(right),
        ">?" => left.max(right),
        "<<" | ">>" if !(0..32).contains(&right) => return None,
        "<<" => ((left << right) as i32).into(),
        ">>" => left >> right,
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left.checked_div(right)?,
        _ => left.checked_rem(right)?,
    };
    i32::try_from(result).is_ok().then_some(result)
}

fn store(state: &mut [i64], variable: usize, value: i64) -> Option<i64> {
    state[variable] = if variable == FLAG { (value != 0).into() } else { value };
    Some(state[variable]).filter(|value| (VARIABLES[variable].1..=VARIABLES[variable].2).contains(value))
}

impl Tree {
    /// In brackets if it binds less tightly than `least`.
    fn written(&self, least: usize) -> String {
        let (level, text) = match self {
            Self::Number(number) => (20, number.to_string()),
            Self::Load(place) => (20, place.written()),
            Self::Increment(place) => (20, place.written() + "++"),
            Self::Not(operand) => (19, format!("!{}", operand.written(19))),
            Self::Binary(sign, left, right) => {
                let level = 2 + OPERATORS.iter().position(|group| group.contains(sign)).unwrap();
                (level, format!("{} {sign} {}", left.written(level), right.written(level + 1)))
            }
            Self::If(parts) => {
                (1, format!("{} ? {} : {}", parts[0].written(2), parts[1].written(1), parts[2].written(1)))
            }
            Self::Assign(place, sign, value) => (0, format!("{} {sign}= {}", place.written(), value.written(0))),
        };
        if level < least { format!("({text})") } else { text }
    }

    fn value(&self, state: &mut [i64]) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Load(place) => place.find(state).map(|variable| state[variable]),
            Self::Not(operand) => Some((operand.value(state)? == 0).into()),
            Self::Binary(sign @ ("&&" | "||" | "imply"), left, right) => match (*sign, left.value(state)? != 0) {
                ("&&", false) => Some(0),
                ("||", true) | ("imply", false) => Some(1),
                _ => Some((right.value(state)? != 0).into()),
            },
            Self::Binary(sign, left, right) => apply(sign, left.value(state)?, right.value(state)?),
            Self::If(parts) => parts[if parts[0].value(state)? == 0 { 2 } else { 1 }].value(state),
            Self::Assign(place, sign, value) => {
                let (variable, value) = (place.find(state)?, value.value(state)?);
                store(state, variable, apply(sign, state[variable], value)?)
            }
            Self::Increment(place) => {
                let variable = place.find(state)?;
                store(state, variable, state[variable] + 1).map(|new| new - 1)
            }
        }
    }
}

/// What the model's types say that they mean.
struct State(Vec<i64>);

impl Memory for State {
    fn load(&self, variable: VarId) -> i32 {
        self.0[variable.index()] as i32
    }

    fn store(&mut self, variable: VarId, value: i32) -> bool {
        self.0[variable.index()] = value.into();
        (VARIABLES[variable.index()].1..=VARIABLES[variable.index()].2).contains(&value.into())
    }
}

impl State {
    fn value(&self, expr: &Expr) -> Option<i64> {
        let all = |operands: &[Expr]| operands.iter().map(|it| self.value(it)).collect::<Option<Vec<_>>>();
        let until = |operands: &[Expr], settling: i64| {
            operands
                .iter()
                .map(|it| self.value(it))
                .find(|value| *value != Some(1 - settling))
                .unwrap_or(Some(1 - settling))
        };
        match &*expr.kind {
            ExprKind::Const(value) => value.to_int(),
            ExprKind::Var(variable) => Some(self.0[variable.index()]),
            ExprKind::Not(operand) => Some(1 - self.value(operand)?),
            ExprKind::Neg(operand) => Some(-self.value(operand)?),
            ExprKind::And(operands) => until(operands, 0),
            ExprKind::Or(operands) => until(operands, 1),
            ExprKind::If(test, then, otherwise) => self.value(if self.value(test)? == 1 { then } else { otherwise }),
            ExprKind::Compare(comparison, left, right) => {
                Some(comparison.accepts(self.value(left)?.cmp(&self.value(right)?)).into())
            }
            ExprKind::Sum(terms) => Some(all(terms)?.iter().sum()),
            ExprKind::Product(factors) => Some(all(factors)?.iter().product()),
            ExprKind::Call(function, arguments) => {
                Value::call(*function, &all(arguments)?.into_iter().map(Value::Int).collect::<Vec<_>>()).ok()?.to_int()
            }
            ExprKind::Select { index, first, items } => {
                self.value(items.get(usize::try_from(self.value(index)? - first).ok()?)?)
            }
            ExprKind::Computed(program) => {
                let reads: Vec<_> = program.reads.iter().flat_map(Expr::variables).collect();
                let mut memory = |variable| {
                    if reads.contains(&variable) { self.load(variable) } else { panic!("not among its reads") }
                };
                program.run(&mut memory, &mut Vec::new()).ok().map(i64::from)
            }
            other => panic!("{other:?}"),
        }
    }

    fn target(&self, target: &Target) -> Option<VarId> {
        match target {
            Target::Var(variable) => Some(*variable),
            Target::Select { index, first, items } => {
                self.target(items.get(usize::try_from(self.value(index)? - first).ok()?)?)
            }
        }
    }

    /// The sender is the first automaton.
    fn after(self, network: &Network) -> Option<Vec<i64>> {
        let branches = || network.automata.iter().map(|automaton| &automaton.edges[0].branches[0]);
        let (mut next, mut assigned) = (Self(self.0.clone()), Vec::new());
        for assignment in branches().flat_map(|branch| &branch.assignments) {
            let NewValue::Exactly(value) = &assignment.value else { panic!("an update chooses nothing") };
            let variable = self.target(&assignment.target)?;
            assert!(!assigned.contains(&variable));
            assigned.push(variable);
            next.store(variable, self.value(value)?.try_into().ok()?).then_some(())?;
        }
        for program in branches().filter_map(|branch| branch.program.as_ref()) {
            program.run(&mut next, &mut Vec::new()).ok()?;
        }
        Some(next.0)
    }
}

#[test]
fn updates_run_in_order_whatever_they_become() {
    let update = (prop::collection::vec(assignment(tree()), 0..3), 0..3);
    let start = VARIABLES.map(|(_, low, high)| low.max(-3)..=high.min(3));
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(16), cases: 3_000, failure_persistence: None, ..Default::default() };
    let ended = std::cell::Cell::new(0);
    let outcome = TestRunner::new(config).run(&(prop::collection::vec(update, 1..4), start), |(updates, start)| {
        let process = |(position, (steps, form)): (usize, &(Vec<Tree>, i32))| {
            let steps: Vec<_> = steps.iter().map(|step| step.written(0)).collect();
            // On the edge, in a function that can be written out there, and in one that cannot.
            let function = format!(
                "declaration: void run() {{ {} {}; }}",
                if *form == 2 { "int k;" } else { "" },
                steps.join("; ")
            );
            let update = format!("assignment: {}", if *form == 0 { steps.join(", ") } else { "run()".into() });
            template(
                &format!("P{position}"),
                &[&function, &update, if position == 0 { "synchronisation: c!" } else { "synchronisation: c?" }],
            )
        };
        let templates: Vec<_> = updates.iter().enumerate().map(process).collect();
        let system = format!("system {};", ["P0", "P1", "P2"][..templates.len()].join(", "));
        let xml = document(
            "int[-9, 9] a; int[0, 3] n; int w; bool f; int[0, 9] v[3]; broadcast chan c;",
            &templates,
            &system,
        );

        let mut state = start.to_vec();
        let wanted = updates.iter().flat_map(|(steps, _)| steps).try_for_each(|step| step.value(&mut state).map(drop));
        ended.set(ended.get() + usize::from(wanted.is_some()));
        prop_assert_eq!(State(start.to_vec()).after(&model(&[&xml]).networks[0]), wanted.map(|()| state), "{}", xml);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(ended.get() > 1_000, "most runs end in an error");
}
