//! Programs that are built by hand, against the same computation in Rust.
#![allow(clippy::unwrap_used)]

use std::sync::Arc;

use surely_model::Operation::{self, *};
use surely_model::Statement::{self, Break, Continue, Do, Return};
use surely_model::Term::{self, Address, Call, Int, Load};
use surely_model::{Comparison, Memory, Place, Program, Root, Routine, Span, Subscript, TrapKind, Update, VarId};

/// Each lies in -100..100.
struct Variables(Vec<i32>);

impl Memory for Variables {
    fn load(&self, variable: VarId) -> i32 {
        self.0[variable.index()]
    }

    fn store(&mut self, variable: VarId, value: i32) -> bool {
        self.0[variable.index()] = value;
        value.abs() <= 100
    }
}

fn routine(locals: u32, body: Vec<Statement>) -> Routine {
    Routine { name: String::new(), locals, body, span: Span::default() }
}

/// The result, and the variables afterwards.
fn run(locals: u32, body: Vec<Statement>, variables: &[i32]) -> Result<(i32, Vec<i32>), TrapKind> {
    let program = Program { routine: routine(locals, body), reads: Vec::new(), writes: Vec::new() };
    let mut memory = Variables(variables.to_vec());
    // What an earlier run has left in the room must not show.
    let result = program.run(&mut memory, &mut vec![77; 3]).map_err(|trap| trap.kind)?;
    Ok((result, memory.0))
}

fn place(root: Root) -> Place {
    Place { root, offset: 0, subscripts: Vec::new(), span: Span::default() }
}

fn global(id: u32) -> Place {
    place(Root::Variable(VarId(id)))
}

fn local(id: u32) -> Place {
    place(Root::Local(id))
}

fn indexed(mut place: Place, index: Term, first: i32, count: u32, stride: u32) -> Place {
    place.subscripts.push(Subscript { index, first, count, stride, span: Span::default() });
    place
}

fn get(id: u32) -> Term {
    Load(local(id))
}

fn set(place: Place, value: Term) -> Statement {
    Do(Term::Store(place, Box::new(value)))
}

fn binary(left: Term, operation: Operation, right: Term) -> Term {
    Term::Binary(operation, Box::new([left, right]), Span::default())
}

fn less(left: Term, right: Term) -> Term {
    binary(left, Compare(Comparison::Lt), right)
}

fn add_to(place: Place, operand: Term, gives_old_value: bool) -> Term {
    Term::Update(Box::new(Update { place, operation: Add, operand, range: (-1000, 1000), gives_old_value }))
}

fn repeat(test: Term, tests_first: bool, body: Vec<Statement>, step: Option<Term>) -> Statement {
    Statement::Loop { test, tests_first, body, step, span: Span::default() }
}

/// `for (; counter < end; counter++)`
fn count_up(counter: u32, end: Term, body: Vec<Statement>) -> Statement {
    repeat(less(get(counter), end), true, body, Some(add_to(local(counter), Int(1), true)))
}

fn when(test: Term, then: Vec<Statement>) -> Statement {
    Statement::If(test, then, Vec::new())
}

#[test]
fn operations_agree_with_wide_arithmetic() {
    let numbers = [i32::MIN, -46_341, -7, -1, 0, 1, 2, 7, 31, 32, 46_341, i32::MAX];
    for (left, right) in numbers.into_iter().flat_map(|left| numbers.map(|right| (left, right))) {
        let (a, b) = (i64::from(left), i64::from(right));
        let narrow = |wide: i64| i32::try_from(wide).map_err(|_| TrapKind::Overflow);
        assert_eq!(Add.apply(left, right), narrow(a + b));
        assert_eq!(Subtract.apply(left, right), narrow(a - b));
        assert_eq!(Multiply.apply(left, right), narrow(a * b));
        assert_eq!(Min.apply(left, right).unwrap(), if a < b { left } else { right });
        assert_eq!(Max.apply(left, right).unwrap(), if a < b { right } else { left });
        let [and, or, xor] = [BitAnd, BitOr, BitXor].map(|it| i64::from(it.apply(left, right).unwrap()));
        assert_eq!((and + or, or - and), (a + b, xor));
        if right == 0 {
            assert_eq!(
                [Quotient, Remainder].map(|it| it.apply(left, 0).unwrap_err()),
                [const { TrapKind::DivisionByZero }; 2]
            );
        } else {
            let quotient = a.abs() / b.abs() * a.signum() * b.signum();
            assert_eq!(Quotient.apply(left, right), narrow(quotient));
            assert_eq!(Remainder.apply(left, right), narrow(quotient).and(narrow(a - quotient * b)));
        }
        let power = (0..32).contains(&right).then(|| 2_i64.pow(right as u32));
        assert_eq!(ShiftLeft.apply(left, right).ok(), power.map(|power| (a * power) as i32));
        assert_eq!(ShiftRight.apply(left, right).ok(), power.map(|power| a.div_euclid(power) as i32));
    }
}

#[test]
fn euclid_finds_the_greatest_common_divisor() {
    let round = vec![set(local(2), binary(get(0), Remainder, get(1))), set(local(0), get(1)), set(local(1), get(2))];
    let gcd = Arc::new(routine(3, vec![repeat(get(1), true, round, None), Return(get(0))]));
    let call = |left, right| Call(gcd.clone(), vec![left, right]);
    for (a, b, c) in (1..20).flat_map(|a| (1..20).map(move |b| (a * 6, b * 4, a + b))) {
        let greatest = (1..=a).rfind(|divisor| [a, b, c].iter().all(|number| number % divisor == 0)).unwrap();
        // The inner call runs while an argument of the outer one is waiting.
        assert_eq!(run(0, vec![Return(call(Int(a), call(Int(b), Int(c))))], &[]).unwrap().0, greatest);
    }
}

#[test]
fn a_sort_through_references_orders_variables_and_locals() {
    let referred = |local| place(Root::Referred(local));
    let swap = vec![set(local(2), Load(referred(0))), set(referred(0), Load(referred(1))), set(referred(1), get(2))];
    let swap = Arc::new(routine(3, swap));
    let item = |counter| indexed(referred(0), get(counter), 0, 5, 1);
    let order =
        when(less(Load(item(1)), Load(item(2))), vec![Do(Call(swap, vec![Address(item(1)), Address(item(2))]))]);
    let pass = vec![set(local(2), Int(0)), count_up(2, get(1), vec![order])];
    let sort = Arc::new(routine(3, vec![count_up(1, Int(5), pass)]));
    let copy = |to, from| Do(Term::Copy { to, from, cells: 5 });
    for seed in 0..200 {
        let given: Vec<i32> = (1..8).map(|at| (seed * at * at + 31 * at) % 41 - 20).collect();
        let mut sorted = given.clone();
        sorted[1..6].sort_unstable();
        let sorting = |place| Do(Call(sort.clone(), vec![Address(place)]));
        assert_eq!(run(0, vec![sorting(global(1))], &given).unwrap().1, sorted);
        let by_a_copy = vec![copy(local(2), global(1)), sorting(local(2)), copy(global(1), local(2))];
        assert_eq!(run(7, by_a_copy, &given).unwrap().1, sorted);
    }
}

#[test]
fn a_loop_can_be_left_in_three_ways() {
    for (limit, end) in (0..30).flat_map(|limit| [(limit, 4), (limit, 20)]) {
        let body = vec![
            when(binary(get(0), BitAnd, Int(1)), vec![Continue]),
            when(less(Int(limit), get(1)), vec![Break]),
            when(less(Int(7), get(0)), vec![Return(Int(-1))]),
            Do(add_to(local(1), get(0), false)),
        ];
        let mut sum = 0;
        for even in (0..end).step_by(2) {
            if sum > limit || sum < 0 {
                break;
            }
            sum = if even > 7 { -1 } else { sum + even };
        }
        assert_eq!(run(2, vec![count_up(0, Int(end), body), Return(get(1))], &[]).unwrap().0, sum);
    }
    let once = |tests_first| run(0, vec![repeat(Int(0), tests_first, vec![set(global(0), Int(1))], None)], &[0]);
    assert_eq!([once(true), once(false)], [Ok((0, vec![0])), Ok((0, vec![1]))]);
}

#[test]
fn operands_go_from_the_left_and_a_place_is_found_once() {
    let next = |gives_old_value| add_to(global(0), Int(1), gives_old_value);
    let difference = binary(next(true), Subtract, binary(next(false), Multiply, Int(10)));
    assert_eq!(run(0, vec![Return(difference)], &[3]), Ok((3 - 50, vec![5])));
    let update = add_to(indexed(global(1), next(true), 0, 2, 1), Int(7), false);
    assert_eq!(run(0, vec![Return(update)], &[0, 10, 20]), Ok((17, vec![1, 17, 20])));
    let lazy = Term::If(Box::new([Int(0), binary(Int(1), Quotient, Int(0)), Term::Sequence(vec![next(true), Int(9)])]));
    assert_eq!(run(0, vec![Return(lazy)], &[0]), Ok((9, vec![1])));
}

#[test]
fn subscripts_find_a_field_in_a_table_of_records() {
    let records = [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]];
    let table: Arc<[i32]> = records.as_flattened().as_flattened().into();
    for (row, column) in (-2..2).flat_map(|row| (-1..4).map(move |column| (row, column))) {
        let second_field = Place { offset: 1, ..place(Root::Table(table.clone())) };
        let cell = indexed(indexed(second_field, Int(row), -1, 2, 6), Int(column), 0, 3, 2);
        let expected = match records.get((row + 1) as usize) {
            None => Err(TrapKind::Index { index: row, first: -1, count: 2 }),
            Some(row) => row.get(column as usize).ok_or(TrapKind::Index { index: column, first: 0, count: 3 }),
        };
        assert_eq!(run(0, vec![Return(Load(cell))], &[]).map(|it| it.0), expected.map(|record| record[1]));
    }
}

#[test]
fn a_value_out_of_range_and_an_endless_loop_are_traps() {
    let trap = |statement| run(1, vec![statement], &[0, 0]).unwrap_err();
    assert_eq!(trap(set(global(1), Int(101))), TrapKind::Variable { variable: VarId(1), value: 101 });
    assert_eq!(trap(Do(add_to(local(0), Int(1001), true))), TrapKind::Range { value: 1001, low: -1000, high: 1000 });
    let within = Term::Within { value: Box::new(Int(4)), low: 0, high: 3, span: Span::default() };
    assert_eq!(trap(Do(within)), TrapKind::Range { value: 4, low: 0, high: 3 });
    assert_eq!(trap(repeat(Int(1), true, Vec::new(), None)), TrapKind::Endless);
}
