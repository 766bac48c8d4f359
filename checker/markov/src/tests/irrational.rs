//! Numbers with `exp`, `log` and `sqrt`: compiled code against the interpreter, and both against long enclosures.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_jit::Code;

use super::try_read;
use crate::{Chain, IRRATIONAL_ERROR};

fn number(random: &mut impl Rng, depth: u32) -> String {
    const LEAVES: [&str; 8] = ["x", "y", "(x / 7)", "(y + 1)", "0.3", "(1e-9 * x)", "sqrt(2)", "T[mod(x, 3)]"];
    if depth == 0 {
        return LEAVES[random.random_range(0..LEAVES.len())].into();
    }
    let [a, b] = [depth - 1, random.random_range(0..depth)].map(|depth| number(random, depth));
    match random.random_range(0..13) {
        0 => format!("exp({a} / 9)"),
        1 => format!("(1 - exp(-{a}))"),
        2 => format!("log({a})"),
        3 => format!("log(1 + abs({a}), 2 + abs({b}))"),
        4 | 5 => format!("sqrt({a})"),
        6 => format!("({a} + {b})"),
        7 => format!("({a} - {b})"),
        8 => format!("({a} * {b})"),
        9 => format!("({a} / {b})"),
        10 => format!("min({a}, max({b}, 1))"),
        11 => format!("pow({a}, 3)"),
        _ => format!("(if x > y then {a} else {b})"),
    }
}

#[test]
fn compiled_code_has_the_interpreters_bits_and_those_are_within_the_stated_error() {
    let (mut random, mut sound, mut answered, mut faulty) = (Xoshiro256PlusPlus::seed_from_u64(5), 0, 0, 0);
    for _ in 0..100 {
        let text = format!(
            "model dtmc; const T = [1, 0.5, 3]; var x: 0..40 = 0; var y: 0..5 = 0; automaton A {{ }}
             reward r {{ when true: sqrt(y + 2) * {}; }}",
            number(&mut random, 3)
        );
        // The reader finds some mistakes in constants by itself.
        let Ok(model) = try_read(&text) else { continue };
        let (network, expr) = (&model.networks[0], &model.networks[0].rewards[0].items[0].value);
        let chain = Chain::new(network);
        let code = crate::compile::formula(&chain.interpreter, expr).map(|program| Code::compile(program).unwrap());
        let ranges: Vec<_> = network.variable_ids().map(|id| network.discrete_range(id).unwrap()).collect();
        for _ in 0..8 {
            let (mut state, mut compiled) = (vec![0], [0]);
            for (id, &(low, high)) in network.variable_ids().zip(&ranges) {
                chain.layout().set(&mut state, id, random.random_range(low..=high));
            }
            let has_run = code.as_ref().is_some_and(|code| code.run(&state, &mut compiled) == Some(0));
            let (value, close) = (chain.evaluate(expr, &state, None), chain.interpreter.at(&state).closely(expr));
            let (Ok(value), Ok(close)) = (value.as_ref().map(|value| value.to_f64()), &close) else {
                assert!(value.is_err() && close.is_err() && !has_run, "{text}");
                faulty += 1;
                continue;
            };
            assert!(
                value == *close || (value - close).abs() <= IRRATIONAL_ERROR * close.abs(),
                "{text}: {value} {close}"
            );
            assert!(!has_run || f64::from_bits(compiled[0]) == value, "{text}");
            let bounds = chain.enclose(expr, &ranges);
            assert!(!(*close < bounds.low || *close > bounds.high), "{text}: {close} {bounds:?}");
            (sound, answered) = (sound + 1, answered + u32::from(has_run));
        }
    }
    assert!(sound > 500 && answered * 10 > sound * 8 && faulty > 20, "{answered} of {sound}, and {faulty} faulty");
}

#[test]
fn a_long_fraction_in_a_rate_is_compiled_and_keeps_its_exact_value() {
    for rate in ["0.7312345678 * x * y / (1234.56789 + x) * 0.00123456789", "pow(0.999, x) * y", "1e-30 * pow(x, 3)"] {
        let model = super::read(&format!(
            "model ctmc; var x: 1..600 = 500; var y: 1..600 = 7; automaton A {{ rate {rate} do x := 1; }}"
        ));
        let chain = Chain::new(&model.networks[0]);
        let (state, mut compiled) = (&super::starts(&chain)[0], [0]);
        let program = crate::compile::weights(&chain.interpreter, chain.plan.edges[0].edge, &[]).unwrap();
        assert_eq!(Code::compile(program).unwrap().run(state, &mut compiled), Some(0), "{rate}");
        let outcome = chain.transitions(state).unwrap().remove(0).outcomes.remove(0);
        let exact = surely_model::Value::from(outcome.exact_weight.unwrap()).to_f64();
        assert!(
            f64::from_bits(compiled[0]) == outcome.weight && (outcome.weight / exact - 1.0).abs() <= IRRATIONAL_ERROR
        );
    }
}
