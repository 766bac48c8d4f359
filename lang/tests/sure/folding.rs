//! Folding changes neither the value of an expression nor whether it ends in an error. Random expressions are
//! evaluated as they are made, and again from the model.

use proptest::prelude::*;
use surely_model::{Expr, ExprKind, Function, Property, Rational, Value};

use crate::{errors, read, seeded};

const DECLARATIONS: &str = "model dtmc; var n: 0..2 = 0; var s: {a, b, c} = a; var t: {c, d, a} = a;
    const T = [2, 0, 1]; const M = [d, a, b]; def pick(test, yes, no) = if test then yes else no;";
const STATES: usize = 27;

/// A text, with its value in each state, or none for an error. A member is the number of its letter.
#[derive(Clone, Debug)]
struct Sample {
    text: String,
    values: Vec<Option<Rational>>,
}

fn state(number: usize) -> [usize; 3] {
    [number % 3, number / 3 % 3, number / 9]
}

fn whole(number: usize) -> Option<Rational> {
    Some(Rational::from_integer(number.into()))
}

fn leaf(text: &str, value: impl Fn([usize; 3]) -> usize) -> Sample {
    Sample { text: text.into(), values: (0..STATES).map(|number| whole(value(state(number)))).collect() }
}

/// Puts the parts in place of each `@`.
fn combine(shape: &str, parts: &[Sample], value: impl Fn(&[Option<Rational>]) -> Option<Rational>) -> Sample {
    let text = parts.iter().fold(shape.to_owned(), |text, part| text.replacen('@', &part.text, 1));
    let values =
        (0..STATES).map(|number| value(&parts.iter().map(|part| part.values[number].clone()).collect::<Vec<_>>()));
    Sample { text, values: values.collect() }
}

fn holds(value: &Option<Rational>) -> Option<bool> {
    value.as_ref().map(|value| Some(value) != whole(0).as_ref())
}

fn item(table: [usize; 3], index: &Option<Rational>) -> Option<Rational> {
    (0..3).find(|position| whole(*position) == *index).and_then(|position| whole(table[position]))
}

fn conditional(test: BoxedStrategy<Sample>, branch: BoxedStrategy<Sample>) -> BoxedStrategy<Sample> {
    let shape = prop::sample::select(&["(if @ then @ else @)", "pick(@, @, @)"][..]);
    let choose = |parts: &[Option<Rational>]| parts[if holds(&parts[0])? { 1 } else { 2 }].clone();
    (shape, test, branch.clone(), branch)
        .prop_map(move |(shape, test, yes, no)| combine(shape, &[test, yes, no], choose))
        .boxed()
}

fn number(depth: u32) -> BoxedStrategy<Sample> {
    let leaves = prop_oneof![(0..4_usize).prop_map(|k| leaf(&k.to_string(), |_| k)), Just(leaf("n", |state| state[0]))];
    if depth == 0 {
        return leaves.boxed();
    }
    let inner = number(depth - 1);
    let arithmetic = (0..5, [inner.clone(), inner.clone(), inner.clone()]).prop_map(|(shape, parts)| {
        combine(
            ["(@ - @ + @)", "(@ * @ * @)", "(@ / @ * @)", "(-@ / @ / @)", "max(@, @, @)"][shape as usize],
            &parts,
            |parts| {
                let [a, b, c] = [parts[0].clone()?, parts[1].clone()?, parts[2].clone()?];
                match shape {
                    0 => Some(a - b + c),
                    1 => Some(a * b * c),
                    2 => holds(&parts[1])?.then(|| a / b * c),
                    3 => (holds(&parts[1])? && holds(&parts[2])?).then(|| -a / b / c),
                    _ => Some(a.max(b).max(c)),
                }
            },
        )
    });
    let lookup = inner.clone().prop_map(|index| combine("T[@]", &[index], |parts| item([2, 0, 1], &parts[0])));
    prop_oneof![leaves, arithmetic, lookup, conditional(condition(depth - 1), inner)].boxed()
}

fn member(depth: u32) -> BoxedStrategy<Sample> {
    let variables = [leaf("s", |state| state[1]), leaf("t", |state| [2, 3, 0][state[2]]), leaf("a", |_| 0)];
    let lookup = number(depth).prop_map(|index| combine("M[@]", &[index], |parts| item([3, 0, 1], &parts[0])));
    let plain = prop_oneof![3 => prop::sample::select(variables.to_vec()), 1 => lookup].boxed();
    if depth == 0 { plain } else { prop_oneof![plain.clone(), conditional(condition(depth - 1), plain)].boxed() }
}

fn condition(depth: u32) -> BoxedStrategy<Sample> {
    let test = |shape, accepts: fn(&Rational, &Rational) -> bool| {
        move |parts: [Sample; 2]| {
            combine(shape, &parts, |parts| whole(accepts(parts[0].as_ref()?, parts[1].as_ref()?).into()))
        }
    };
    let (numbers, members) = (number(depth), member(depth));
    let less = [numbers.clone(), numbers].prop_map(test("(@ < @)", Rational::lt));
    let tests = prop_oneof![2 => less, 1 => [members.clone(), members].prop_map(test("(@ == @)", Rational::eq))];
    if depth == 0 {
        return tests.boxed();
    }
    let inner = condition(depth - 1);
    let shapes =
        prop::sample::select(&[("(@ and @)", false, 0), ("(@ or @)", true, 1), ("(@ implies @)", false, 1)][..]);
    let junction = (shapes, [inner.clone(), inner]).prop_map(|((shape, settling, outcome), parts)| {
        combine(shape, &parts, |parts| if holds(&parts[0])? == settling { whole(outcome) } else { parts[1].clone() })
    });
    prop_oneof![tests, junction].boxed()
}

fn evaluate(expr: &Expr, state: [usize; 3]) -> Option<Value> {
    let value = |expr| evaluate(expr, state);
    let settles = |operands: &[Expr], settling: bool| {
        let first = operands.iter().map(|operand| evaluate(operand, state).map(|value| value.is_true()));
        first.into_iter().find(|truth| *truth != Some(!settling)).unwrap_or(Some(!settling)).map(Value::Bool)
    };
    Some(match &*expr.kind {
        ExprKind::Const(constant) => constant.clone(),
        ExprKind::Var(variable) => Value::Int(state[variable.index()] as i64),
        ExprKind::Not(operand) => Value::Bool(!value(operand)?.is_true()),
        ExprKind::And(operands) => settles(operands, false)?,
        ExprKind::Or(operands) => settles(operands, true)?,
        ExprKind::If(test, yes, no) => value(if value(test)?.is_true() { yes } else { no })?,
        ExprKind::Compare(comparison, left, right) => {
            Value::Bool(comparison.accepts(value(left)?.compare(&value(right)?)))
        }
        ExprKind::Neg(operand) => value(operand)?.negated(),
        ExprKind::Sum(terms) => terms.iter().try_fold(Value::Int(0), |sum, term| Some(sum.plus(&value(term)?)))?,
        ExprKind::Product(factors) => {
            factors.iter().try_fold(Value::Int(1), |all, one| Some(all.times(&value(one)?)))?
        }
        ExprKind::Divide(above, below) => value(above)?.over(&value(below)?).ok()?,
        ExprKind::Call(_, arguments) => {
            Value::call(Function::Max, &arguments.iter().map(value).collect::<Option<Vec<_>>>()?).ok()?
        }
        ExprKind::Select { index, first, items } => {
            value(items.get(usize::try_from(value(index)?.to_int()? - first).ok()?)?)?
        }
        other => panic!("{other:?}"),
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_model_agrees_with_the_text(sample in number(3)) {
        let reading = read(&format!("{DECLARATIONS} check range({});", sample.text));
        let Some(model) = &reading.model else {
            prop_assert!(sample.values.iter().all(Option::is_none), "{:?}", errors(&reading));
            return Ok(());
        };
        let Property::Range { value, .. } = &model.checks[0].property else { panic!("not a range") };
        for (number, expected) in sample.values.iter().enumerate() {
            prop_assert_eq!(&evaluate(value, state(number)).map(|value| value.to_rational()), expected);
        }
    }
}
