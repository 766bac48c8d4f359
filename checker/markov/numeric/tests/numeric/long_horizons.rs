//! Horizons of up to 1e18 jumps, against matrix powers in 640 bits, against sweeps, and against closed forms.

use std::cell::Cell;

use num_bigint::BigInt;
use num_traits::{One, Zero};
use surely_engine::Budget;
use surely_lang::Language;
use surely_model::{ModelKind, Rational};

use crate::explicit::Explicit;
use crate::random::for_models;
use crate::{answer, answer_with, assert_encloses, read, solve, without};

const BITS: usize = 640;
/// A ctmc takes 2 to this power of Euler steps in a unit of time, each with an error of the square of its length.
const EULER: usize = 300;

/// In units of 2^-BITS.
type Vector = Vec<BigInt>;

fn unit() -> BigInt {
    BigInt::one() << BITS
}

/// One step of the model, with one more state whose column holds the rewards, if it `earns`.
fn one_step(model: &Explicit, earns: bool, is_pinned: impl Fn(usize) -> bool) -> Vec<Vector> {
    let last = model.states.len();
    let mut rows = vec![vec![BigInt::zero(); last + 1]; last + 1];
    for (s, state) in model.states.iter().enumerate().filter(|(s, _)| !is_pinned(*s)) {
        let is_timed = model.kind.has_rates();
        let length = if is_timed { unit() >> EULER } else { unit() };
        let mut earned = &length * state.reward;
        for choice in &state.choices {
            let total = if is_timed { 1 } else { u64::from(choice.total()) * state.choices.len() as u64 };
            for &(to, weight) in &choice.outcomes {
                rows[s][to] += &length * weight / total;
                earned += &length * weight * choice.reward / total;
            }
        }
        rows[s][last] = earned * u8::from(earns);
    }
    for (s, row) in rows.iter_mut().enumerate() {
        let staying = unit() - row[..last].iter().sum::<BigInt>();
        row[s] += staying;
    }
    rows
}

fn after(model: &Explicit, horizon: u64, mut step: Vec<Vector>, mut values: Vector) -> Vector {
    let dot = |row: &Vector, at: &dyn Fn(usize) -> BigInt| -> BigInt {
        row.iter().enumerate().filter(|term| !term.1.is_zero()).map(|(k, entry)| entry * at(k)).sum::<BigInt>() >> BITS
    };
    let count = BigInt::from(horizon) << if model.kind.has_rates() { EULER } else { 0 };
    values.push(unit());
    for bit in 0..count.bits() {
        if count.bit(bit) {
            values = step.iter().map(|row| dot(row, &|k| values[k].clone())).collect();
        }
        step = step.iter().map(|row| (0..row.len()).map(|to| dot(row, &|k| step[k][to].clone())).collect()).collect();
    }
    values.pop();
    values
}

fn properties(horizon: u64) -> [String; 5] {
    [
        format!("P=? [a U<={horizon} b]"),
        format!("P=? [G<={horizon} a]"),
        format!("P=? [F[{horizon},{}] b]", horizon + 2),
        format!("R=? [C<={horizon}]"),
        format!("R=? [I={horizon}]"),
    ]
}

/// The values of `properties` in the first state.
fn reference(model: &Explicit, horizon: u64) -> [BigInt; 5] {
    let (a, b) = (|s: usize| model.states[s].a, |s: usize| model.states[s].b);
    let each = |value: &dyn Fn(usize) -> u32| (0..model.states.len()).map(|s| unit() * value(s)).collect::<Vector>();
    let soon = after(model, 2, one_step(model, false, b), each(&|s| b(s).into()));
    [
        (one_step(model, false, |s| b(s) || !a(s)), each(&|s| b(s).into())),
        (one_step(model, false, |s| !a(s)), each(&|s| a(s).into())),
        (one_step(model, false, |_| false), soon),
        (one_step(model, true, |_| false), each(&|_| 0)),
        (one_step(model, false, |_| false), each(&|s| model.states[s].reward)),
    ]
    .map(|(step, values)| after(model, horizon, step, values).swap_remove(0))
}

#[track_caller]
fn assert_contains((low, high): (f64, f64), expected: &BigInt, width: f64, name: &str) {
    let (exact, slack) = (|end| Rational::from_float(end).unwrap(), Rational::from_float(1e-45).unwrap());
    let expected = Rational::new_raw(expected.clone(), unit());
    assert!(exact(low) - &slack <= expected && expected <= exact(high) + slack, "{name}: {low:e} to {high:e}");
    assert!(high - low <= width * high || high < 1e-170, "{name}: {low:e} to {high:e} is wide");
}

#[test]
fn stiff_chains_agree_with_long_arithmetic() {
    let cases = [
        (ModelKind::Dtmc, 500_000_000, 2_000_000_001, 1e-6),
        (ModelKind::Ctmc, 1_000_000_000, 1_000_000_001, 1e-2),
        (ModelKind::Ctmc, 1_000_000_000, 2, 1e-6),
        (ModelKind::Ctmc, 1_000_000, 300_000, 1e-5),
    ];
    for (kind, heavy, horizon, width) in cases {
        for_models(kind, heavy, 12, |model| {
            for (property, expected) in properties(horizon).iter().zip(reference(model, horizon)) {
                let estimate = answer_with(&without(&["fractions"]), &model.text(), property).estimate.unwrap();
                assert_contains((estimate.low, estimate.high), &expected, width, property);
                estimate.complement.inspect(|&bounds| assert_contains(bounds, &(unit() - expected), width, property));
            }
        });
    }
}

#[test]
fn squaring_agrees_with_sweeps() {
    let shortcuts = Cell::new(0);
    for (kind, horizon) in [(ModelKind::Dtmc, 4001), (ModelKind::Ctmc, 2)] {
        for_models(kind, 1_000, 25, |model| {
            let text = model.text() + &properties(horizon).join(";\n");
            let checks = read(Language::Prism, &text);
            let [squared, swept] = [without(&["fractions"]), without(&["fractions", "squaring"])]
                .map(|settings| solve(&checks, &settings, &Budget::default()).into_iter().map(Result::unwrap));
            for (squared, swept) in squared.zip(swept) {
                shortcuts.set(shortcuts.get() + u32::from(4 * squared.stats["iterations"] < swept.stats["iterations"]));
                let (squared, swept) = (squared.estimate.unwrap(), swept.estimate.unwrap());
                assert!(squared.low <= swept.high && swept.low <= squared.high, "{squared:?} vs {swept:?}");
                assert_eq!(squared.exact, swept.exact, "both find the same values of 0 and 1");
            }
        });
    }
    assert!(shortcuts.get() > 40, "only {} were squared", shortcuts.get());
}

#[test]
fn a_periodic_chain_is_in_step_after_any_number_of_steps() {
    let (ring, steps) = ("dtmc module m x : [0..6]; [] true -> (x'=mod(x+1,7)); endmodule", 2_000_000_000);
    for x in 0..7 {
        let estimate = answer(ring, &format!("P=? [F[{steps},{steps}] x={x}]")).estimate.unwrap();
        assert_eq!([estimate.low, estimate.high], [f64::from(steps % 7 == x); 2]);
    }
}

#[test]
fn steps_are_counted_past_32_bits() {
    let text = "model dtmc; var lost: bool = false, odd: bool = false;
        automaton A { choose { 1e-15: do lost := true; 1 - 1e-15: do odd := not odd; } }
        check probability(eventually lost within 1_000_000_000_000);";
    let solved = solve(&read(Language::Sure, text), &without(&["fractions"]), &Budget::default()).remove(0).unwrap();
    assert_encloses(&solved, -(1e12 * (-1e-15_f64).ln_1p()).exp_m1());
}

/// `size` stages of wear at a rate of 1e-3, beside a switch that flips at 1e5.
fn wear(size: u32) -> String {
    format!(
        "ctmc module m n : [0..{size}]; [] n<{size} -> 1e-3:(n'=n+1); endmodule
         module switch on : bool; [] true -> 1e5:(on'=!on); endmodule rewards true : n; endrewards"
    )
}

#[test]
fn a_tiny_probability_keeps_its_digits_across_several_tiles() {
    let exactly = |count: u32| (1..=count).fold((-10.0_f64).exp(), |chance, n| chance * 10.0 / f64::from(n));
    let solved = answer(&wear(130), "P=? [F<=1e4 n=130]");
    assert_encloses(&solved, (130..200).map(exactly).sum());
    assert!(solved.stats["iterations"] < 100_000, "{solved:?}");
}

/// Sweeps and squarings take each of the 4,000 states, but the mass stays in two dozen.
#[test]
fn a_long_queue_that_is_nearly_always_short_is_followed_forwards() {
    let queue = |size: u32| {
        let model = format!(
            "ctmc module m q : [0..{size}]; lost : [0..2]; [] lost<2 & q<{size} -> 1:(q'=q+1);
            [] lost<2 & q>0 -> 100:(q'=q-1); [] lost<2 & q=2 -> 1e-4:(lost'=lost+1); endmodule"
        );
        answer(&model, "P=? [F<=1000 lost=2]")
    };
    let (short, long) = (queue(12), queue(2_000));
    assert!(short.stats["iterations"] < 10_000 && long.stats["iterations"] > 100_000, "{short:?} and {long:?}");
    let (short, long) = (short.estimate.unwrap(), long.estimate.unwrap());
    assert!(short.low <= long.high && long.low <= short.high, "{short:?} and {long:?}");
}

#[test]
fn the_work_is_logarithmic_in_the_horizon() {
    let model = "ctmc module m x : [0..2]; [] x<2 -> 1:(x'=1-x) + 1e-20:(x'=2); endmodule";
    let [short, long] = [1e6, 1e12].map(|time: f64| {
        let solved = answer(model, &format!("P=? [F<={time:e} x=2]"));
        assert_encloses(&solved, -(-1e-20 * time).exp_m1());
        solved.stats["iterations"]
    });
    assert!(long <= 3 * short, "{short} and {long}");
}

#[test]
fn a_chain_that_has_mixed_is_precise_at_any_horizon() {
    let model = "ctmc module m up : bool; [] !up -> 3:(up'=true); [] up -> 1:(up'=false); endmodule
        rewards up : 2; endrewards";
    assert_encloses(&answer(model, "P=? [F[1e30,1e30] up]"), 0.75);
    assert_encloses(&answer(model, "R=? [C<=1e30]"), 1.5e30);
}

/// A round takes three steps and earns 3/2 or 1. A side track, which is never left, earns `aside` in each step.
fn rounds(aside: &str) -> String {
    format!(
        "mdp module m s:[0..4];
          [rich] s=0 -> 0.5:(s'=1) + 0.5:(s'=2); [poor] s=0 -> (s'=2); [] s=1|s=2 -> (s'=3); [] s=3 -> (s'=0);
          [] s=0 & {aside}>0 -> (s'=4); [] s=4 -> true;
        endmodule rewards s=1 : 2; s=2 : 1; s=4 : {aside}; endrewards"
    )
}

#[test]
fn a_reward_of_an_mdp_that_grows_evenly_is_extrapolated() {
    for (optimum, per_round) in [("max", 1.5), ("min", 1.0)] {
        // The reward of a round comes in its second step.
        for (steps, rounds_paid) in [(3_000_001, 1e6), (3_000_002, 1e6 + 1.0)] {
            let answer = answer(&rounds("0"), &format!("R{optimum}=? [C<={steps}]"));
            assert_encloses(&answer, per_round * rounds_paid);
            assert!(answer.stats["iterations"] < 10_000, "{answer:?}");
        }
    }
}

#[test]
fn rewards_that_grow_at_two_speeds_are_not_extrapolated() {
    assert_encloses(&answer(&rounds("0.25"), "Rmax=? [C<=12002]"), 1.5 * 4001.0);
    assert_encloses(&answer(&rounds("0.25"), "Rmin=? [C<=12002]"), 0.25 * 12001.0);
}
