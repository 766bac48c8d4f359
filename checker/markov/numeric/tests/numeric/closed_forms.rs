//! Models that are too large or too stiff for the oracle, and whose values are known from theory.

use crate::{answer, answer_with, assert_encloses, without};

/// A walk on `0..=size` from the middle, with one command for each chance of going up.
fn walk(kind: &str, size: u32, chances: &[&str]) -> String {
    let command = |up| format!("[] x>0 & x<{size} -> {up}:(x'=x+1) + 1-{up}:(x'=x-1);");
    let commands: String = chances.iter().map(command).collect();
    format!("{kind} module m x : [0..{size}] init {}; {commands} endmodule rewards true : 1; endrewards", size / 2)
}

#[test]
fn gamblers_ruin() {
    let ruin = |up: f64, size: i32| 1.0 / (1.0 + ((1.0 - up) / up).powi(size / 2));
    assert_encloses(&answer(&walk("dtmc", 2000, &["0.5"]), "R=? [F x=0 | x=2000]"), 1e6);
    assert_encloses(&answer(&walk("dtmc", 400, &["0.25"]), "P=? [F x=400]"), ruin(0.25, 400));
    let iterated = without(&["fractions", "elimination"]);
    assert_encloses(&answer_with(&iterated, &walk("dtmc", 100, &["0.5"]), "R=? [F x=0 | x=100]"), 2500.0);
}

#[test]
fn long_walks_with_choices() {
    let model = walk("mdp", 600, &["0.5", "0.25"]);
    assert_encloses(&answer(&model, "Pmax=? [F x=600]"), 0.5);
    assert_encloses(&answer(&model, "Rmin=? [F x=0 | x=600]"), 600.0);
}

/// Haddad and Monmege's chain: iterates are close to each other long before they are close to the value.
#[test]
fn slow_convergence_fools_nothing() {
    for (kind, extra, property) in [("dtmc", "", "P"), ("mdp", "[] x=N -> 0.6:(x'=N-1) + 0.4:(x'=N+1);", "Pmax")] {
        let model = format!(
            "{kind} const N = 100; module m x : [0..2*N] init N;
             [] x=N -> 0.7:(x'=N-1) + 0.3:(x'=N+1); {extra}
             [] x>0 & x<N -> 0.5:(x'=x-1) + 0.5:(x'=N);
             [] x>N & x<2*N -> 0.5:(x'=x+1) + 0.5:(x'=N);
             endmodule"
        );
        assert_encloses(&answer_with(&without(&["fractions"]), &model, &format!("{property}=? [F x=0]")), 0.7);
    }
}

/// The chance of getting past 6 is far below the range of doubles.
#[test]
fn elimination_does_not_underflow() {
    let model = "dtmc module m s : [0..12];
        [] s=0 -> 0.4:(s'=1) + 0.4:(s'=2) + 0.2:(s'=3); [] s=1 | s=2 -> (s'=0);
        [] s=3 -> 1e-20:(s'=4) + 1e-80:(s'=6) + 1-1e-20-1e-80:(s'=0);
        [] s=4 -> (s'=5); [] s=5 -> 1e-20:(s'=0) + 1-1e-20:(s'=4);
        [] s>=6 & s<12 -> 1e-80:(s'=s+1) + 1-1e-80:(s'=0); [] s=12 -> (s'=4); endmodule";
    assert_encloses(&answer_with(&without(&["fractions"]), model, "S=? [s=0]"), 5.0 / 12.0);
}

#[test]
fn independent_queues_have_a_product_form() {
    let model = "ctmc module a x : [0..12]; [] x<12 -> 1:(x'=x+1); [] x>0 -> 2:(x'=x-1); endmodule
                 module b = a [x=y] endmodule module c = a [x=z] endmodule";
    let share = |jobs| 0.5_f64.powi(jobs) / (2.0 - 0.5_f64.powi(12));
    assert_encloses(&answer(model, "S=? [x=0 & y=3 & z=12]"), share(0) * share(3) * share(12));
}

#[test]
fn poisson_counts() {
    let model = "ctmc module m n : [0..400]; [] n<400 -> 10:(n'=n+1); endmodule rewards true : n; endrewards";
    let exactly = |count: u32, mean: f64| (1..=count).fold((-mean).exp(), |chance, n| chance * mean / f64::from(n));
    assert_encloses(&answer(model, "P=? [F[3,3] n=25]"), exactly(25, 30.0));
    assert_encloses(&answer(model, "P=? [F<=0.1 n=60]"), (60..100).map(|count| exactly(count, 1.0)).sum());
    assert_encloses(&answer(model, "R=? [I=5]"), 50.0);
    assert_encloses(&answer(model, "R=? [C<=4]"), 80.0);
}

#[test]
fn many_jumps_with_few_distinct_rates() {
    let copies: String = (1..11).map(|at| format!("module m{at} = m0 [u0=u{at}] endmodule ")).collect();
    let model = format!("ctmc module m0 u0 : bool; [] !u0 -> 3:(u0'=true); [] u0 -> 1:(u0'=false); endmodule {copies}");
    let up = -0.75 * (-4.4_f64).exp_m1();
    assert_encloses(&answer(&model, "filter(first, P=? [F=1.1 u0 & !u4 & u10])"), up * (1.0 - up) * up);
}

#[test]
fn many_jumps_with_a_rate_for_each_state() {
    let decay = "ctmc module m n : [0..40000] init 40000; [] n>0 -> n:(n'=n-1); endmodule rewards true : n; endrewards";
    assert_encloses(&answer(decay, "filter(max, R=? [I=0.001])"), 40000.0 * (-0.001_f64).exp());
}

#[test]
fn a_long_time_bound_ends_once_the_chain_has_mixed() {
    let model = "ctmc module m up : bool; [] !up -> 3:(up'=true); [] up -> 1:(up'=false); endmodule";
    let answer = answer(model, "P=? [F[1e7,1e7] up]");
    assert_encloses(&answer, 0.75);
    assert!(answer.stats["iterations"] < 10_000, "{answer:?}");
}

#[test]
fn a_subtraction_that_cancels_widens_the_bounds() {
    // In doubles, the chance of the first branch is off in its eighth digit.
    let model = "dtmc const double p = 0.999999999; module m x : [0..2]; [] x=0 -> 1-p:(x'=1) + p:(x'=2); endmodule";
    assert_encloses(&answer_with(&without(&["fractions"]), model, "P=? [F x=1]"), 1e-9);
}

/// Steering left keeps the walk from both ends for 1e40 steps and more. Steering right throughout is the gambler's ruin.
#[test]
fn a_scheduler_that_can_wander_for_ages_spoils_no_bound() {
    let model = "mdp module m x : [0..120] init 2;
        [] x>0 & x<120 -> 0.6:(x'=x+1) + 0.4:(x'=x-1);
        [] x>60 & x<120 -> 0.1:(x'=x+1) + 0.9:(x'=x-1);
        [] x>5 & x<60 -> 0.9:(x'=x+1) + 0.1:(x'=x-1); endmodule";
    // The odds of going down, multiplied up to each state, under the choices that go up the most.
    let odds = |x: i32| (1..=x).map(|at| if (6..60).contains(&at) { 1.0 / 9.0 } else { 2.0 / 3.0 }).product::<f64>();
    let won = (0..2).map(odds).sum::<f64>() / (0..120).map(odds).sum::<f64>();
    let settings = crate::without(&["fractions"]);
    for (property, expected) in [("Pmax=? [F x=120]", won), ("Pmin=? [F x=0]", 1.0 - won)] {
        let answer = crate::answer_with(&settings, model, property);
        assert_encloses(&answer, expected);
        assert!(answer.estimate.unwrap().exact.is_none(), "it took rationals");
    }
}

/// Only at `x=1500` does the difference cancel, which leaves its double a relative 1e-7 off.
#[test]
fn the_rounding_of_a_weight_in_one_of_many_states_widens_the_bounds() {
    let model = "dtmc formula stay = x=1500 ? 0.999999999 : 1.0;
        module m x : [0..2000]; lost : bool;
          [] x<2000 & !lost -> stay : (x'=x+1) + 1 - stay : (lost'=true);
        endmodule";
    let estimate = answer_with(&without(&["fractions"]), model, "P=? [F lost]").estimate.unwrap();
    assert!(estimate.low <= 1e-9 && 1e-9 <= estimate.high, "{estimate:?}");
}
