//! Numbers say what is known of them, and no more. Constants of 17 digits are from a matrix exponential in 80 digits.

use surely_checker::{Outcome, Session, Verdict};
use surely_engine::{Budget, Settings};
use surely_lang::Language;
use surely_model::{EngineChoice, Model, Options};

use crate::{first_outcome, read, sure};

const NINES: &str = include_str!("numbers/nines.sm");
/// Its chance of three failed disks within ten years.
const DATA_LOSS: f64 = 2.017_801_519_628_617e-9;

fn prism(model: &str, property: &str) -> Model {
    read(Language::Prism, &format!("{model}\n{property}"))
}

/// Without the fractions that a small model would get.
fn outcome_with(model: &Model, engine: EngineChoice, budget: &Budget) -> Outcome {
    let options = Options { engine: Some(engine), ..Options::default() };
    let techniques = ["fractions", "parts"].map(|name| (name.into(), false)).into();
    let settings = Settings { options, techniques, ..Settings::default() };
    Session::new(model).check(0, &settings, budget)
}

fn solved(model: &str, property: &str) -> Outcome {
    outcome_with(&prism(model, property), EngineChoice::Auto, &Budget::default())
}

#[track_caller]
fn assert_tight(bounds: Option<(f64, f64)>, expected: f64) {
    let ((low, high), slack) = (bounds.unwrap(), 1e-14 * expected);
    assert!(low - slack <= expected && expected <= high + slack, "{expected:e} is not in {low:e} to {high:e}");
    assert!(high - low <= 1e-6 * high, "{low:e} to {high:e} is wide");
}

#[track_caller]
fn assert_solved(outcome: &Outcome, expected: f64) {
    assert_eq!((outcome.verdict(), outcome.engine.as_deref()), (Verdict::Value, Some("numeric")), "{outcome:?}");
    assert_tight(outcome.bounds(), expected);
}

#[test]
fn stiff_chains_are_solved() {
    let avionics = include_str!("numbers/avionics.sm").replace("REC; ", "REC = 3600000; ").replace(" T;", " T = 0;");
    for (property, expected) in [
        ("P=? [F<=87600 dead]", 2.014_212_897_844_511e-7),
        ("P=? [F<=10 dead]", 1.762_216_117_357_333_4e-11),
        ("R{\"down\"}=? [C<=87600]", 8.821_727_990_127_096e-3),
        ("R{\"down\"}=? [I=87600]", 2.014_212_897_844_511e-7),
    ] {
        assert_solved(&solved(&avionics, property), expected);
    }
    let long_wait = solved(include_str!("numbers/long_wait.prism"), "");
    assert_solved(&long_wait, 0.999_664_537_311_714_2);
    assert_tight(long_wait.complement(), 3.354_626_882_857_9e-4);
}

#[test]
fn nines_are_counted() {
    let lasts = solved(NINES, "P=? [G<=87600 d<3]");
    assert_eq!(lasts.summary(), "0.9999999979822");
    assert_tight(lasts.complement(), DATA_LOSS);
    assert_solved(&solved(NINES, "1 - P=? [G<=87600 d<3]"), DATA_LOSS);
    assert_eq!(solved(NINES, "P>=0.999999999 [G<=87600 d<3]").summary(), "violated: 0.9999999979822");
    assert_eq!(solved(NINES, "P>=0.9999999979821 [G<=87600 d<3]").verdict(), Verdict::Holds);
}

#[test]
fn nines_past_the_digits_of_a_double_are_counted_too() {
    let (lasts, loss) = ("P=? [G<=0.01 d<3]", 1.198_875_575_057_571_5e-22);
    assert!(solved(NINES, lasts).summary().starts_with("1 - 1.19887"));
    assert_solved(&solved(NINES, &format!("1 - {lasts}")), loss);
    assert_solved(&solved(NINES, &format!("1 - {lasts} * {lasts}")), 2.0 * loss);
    assert_solved(&solved(NINES, &format!("100 - 100 * filter(max, {lasts})")), 100.0 * loss);
    for (digits, verdict) in [("87", Verdict::Holds), ("89", Verdict::Violated)] {
        let threshold = format!("0.{}{digits}", "9".repeat(21));
        assert_eq!(solved(NINES, &format!("P>={threshold} [G<=0.01 d<3]")).verdict(), verdict);
        assert_eq!(
            solved(NINES, &format!("P>0 [X P>={threshold} [G<=0.01 d<3]] | {lasts} >= {threshold}")).verdict(),
            verdict
        );
    }
}

#[test]
fn every_kind_of_probability_is_precise_next_to_1() {
    let model = |kind: &str, more: &str| {
        format!(
            "{kind} module m x : [0..3]; [] x=0 -> 0.5:(x'=1) + 0.5:(x'=2); {more}
             [] x=1 -> 1e-20:(x'=3) + 1-1e-20:(x'=0); endmodule"
        )
    };
    let (dtmc, ctmc, mdp) =
        (model("dtmc", ""), model("ctmc", ""), model("mdp", "[] x=0 -> 0.75:(x'=1) + 0.25:(x'=2);"));
    let repaired = "ctmc module m up : bool init true; [] up -> 1e-18:(up'=false); [] !up -> 4:(up'=true); endmodule";
    for (model, property, complement) in [
        (&*dtmc, "P=? [F x=2]", 1e-20),
        (&dtmc, "P=? [G x<3]", 1e-20),
        (&dtmc, "P=? [G<=2 x<3]", 0.5e-20),
        (&dtmc, "P=? [F<=2000000000 x=2]", 1e-20),
        (&dtmc, "P=? [F (x=2 & X x=2)]", 1e-20),
        (&dtmc, "P=? [X X x<3]", 0.5e-20),
        (&dtmc, "S=? [x=2]", 1e-20),
        (&ctmc, "P=? [F<=1000 x=2]", 1e-20),
        (&ctmc, "P=? [F>=5 x=2]", 1e-20),
        (&mdp, "Pmax=? [F x=2]", 1e-20),
        (&mdp, "Pmin=? [F x=2]", 3e-20),
        (&mdp, "Pmin=? [G<=2 x<3]", 0.75e-20),
        (&mdp, "filter(state, Pmin=? [F x=2], x=1)", 4e-20),
        (repaired, "S=? [up]", 0.25e-18),
    ] {
        let outcome = solved(model, property);
        assert!(outcome.summary().starts_with("1 - "), "{property}: {outcome:?}");
        assert_tight(outcome.complement(), complement);
    }
}

/// The mean time until a queue is full is 2^(size + 2) - 2 size - 4.
#[test]
fn values_reach_the_end_of_the_doubles() {
    let queue = |size: &str| first_outcome(&sure(&include_str!("numbers/huge_mttf.sure").replace("1000", size)));
    assert_solved(&queue("1000"), 2f64.powi(1002));
    assert_solved(&queue("1021"), 2f64.powi(1023));
    assert_eq!(queue("40").summary(), "4398046511020");
    assert_eq!(queue("400").summary(), "1.0329e121");
    let too_large = queue("1100");
    assert!(too_large.verdict() == Verdict::Unknown && too_large.bounds().unwrap().0.is_finite(), "{too_large:?}");

    let once = |rate: &str, reward: &str| {
        format!(
            "ctmc module m done : bool; [] !done -> {rate}:(done'=true); endmodule rewards !done : {reward}; endrewards"
        )
    };
    assert_solved(&solved(&once("1e-300", "1"), "R=? [F done]"), 1e300);
    assert_solved(&solved(&once("1", "1e308"), "R=? [F done]"), 1e308);
    assert_solved(&solved(&once("1", "1e308"), "R=? [I=1]"), 1e308 * (-1f64).exp());
    assert_solved(&solved(&once("1e-300", "1"), "R=? [C<=1e306]"), 1e300);
    assert_solved(&solved(&once("1e250", "1"), "P=? [F<=1e-250 done]"), -(-1f64).exp_m1());
}

#[test]
fn an_overflow_is_not_taken_for_infinity() {
    // With a chance of 1e-10, a path earns 2e308 or more.
    for rest in [
        "[] x=1 -> (x'=2); [] x=2 -> (x'=3);",
        "[] x=1 -> 0.5:true + 0.5:(x'=3);",
        "[] x=1 -> (x'=2); [] x=2 -> 0.5:(x'=1) + 0.5:(x'=3);",
    ] {
        for (kind, direction) in [("dtmc", ""), ("mdp", "min")] {
            let model = format!(
                "{kind} module m x : [0..3]; [] x=0 -> 1e-10:(x'=1) + 1-1e-10:(x'=3); {rest} endmodule
                 rewards x=1 | x=2 : 1e308; endrewards"
            );
            for horizon in ["F x=3", "C<=9"] {
                let question = prism(&model, &format!("R{direction}<1e300 [{horizon}]"));
                let outcome = outcome_with(&question, EngineChoice::Numeric, &Budget::default());
                let expected = if horizon == "C<=9" { Verdict::Unknown } else { Verdict::Holds };
                assert_eq!(outcome.verdict(), expected, "{rest} {horizon}: {outcome:?}");
            }
        }
    }
}

#[test]
fn a_sample_in_place_of_solving_does_not_pass_for_0_or_1() {
    // The counter makes the model too large for the memory.
    let sampled = |chance: &str, property: &str, engine| {
        let model = format!(
            "dtmc module m n : [0..999999]; lost : bool; step : [0..7];
             [] step=0 -> {chance}:(lost'=true)&(step'=1) + 1-{chance}:(step'=1);
             [] step=1 -> 0.999:(step'=7) + 0.001:(step'=2);
             [] step=2 & n<999999 -> 0.5:(n'=n+1) + 0.5:(step'=7); endmodule rewards lost : 1; endrewards"
        );
        let outcome = outcome_with(&prism(&model, property), engine, &Budget::new(Some(4 << 20)));
        assert_eq!(outcome.engine.as_deref(), Some("sample"), "{outcome:?}");
        outcome
    };
    for (property, value) in [("P=? [F lost]", 1e-9), ("P=? [G !lost]", 1.0 - 1e-9), ("R=? [I=1000000]", 1e-9)] {
        let outcome = sampled("1e-9", property, EngineChoice::Auto);
        let (low, high) = outcome.bounds().unwrap();
        assert_eq!((outcome.verdict(), outcome.value()), (Verdict::Unknown, None), "{outcome:?}");
        assert!(low <= value && value <= high && high - low <= 0.01, "{outcome:?}");
        assert_eq!(sampled("1e-9", property, EngineChoice::Sample).verdict(), Verdict::Value);
    }
    let small = sampled("0.008", "P=? [F lost]", EngineChoice::Auto);
    let (low, high) = small.bounds().unwrap();
    assert!(small.verdict() == Verdict::Value && 0.004 < low && low <= 0.008 && 0.008 <= high, "{small:?}");
    assert_eq!(sampled("1e-9", "P<0.1 [F lost]", EngineChoice::Auto).verdict(), Verdict::Holds);
}

/// A separate simulation of 200,000 runs gives 0.4215.
#[test]
fn too_many_successors_to_solve_are_sampled() {
    let model = sure(&include_str!("numbers/herman.sure").replace("N = 7", "N = 31"));
    let settings = Settings { options: Options { epsilon: Some(0.06), ..Options::default() }, ..Settings::default() };
    let outcome = Session::for_checks(&model, [1]).check(1, &settings, &Budget::default());
    let (low, high) = outcome.bounds().unwrap();
    assert!(outcome.verdict() == Verdict::Value && low < 0.4215 && 0.4215 < high, "{outcome:?}");
    assert!(outcome.notes[0].contains("successors"), "{outcome:?}");
}

#[test]
fn an_engine_that_cannot_apply_gets_a_warning() {
    let warnings = |property: &str, engine| -> Vec<String> {
        let outcome = outcome_with(&prism(NINES, property), engine, &Budget::default());
        outcome.warnings.iter().map(|warning| warning.code.to_string()).collect()
    };
    let nested = "P=? [F<=1 (d=1 & X d=2)]";
    assert_eq!(warnings("S=? [d=0]", EngineChoice::Sample), ["ignored-engine"]);
    assert_eq!(warnings(nested, EngineChoice::Numeric), ["ignored-engine"]);
    for (property, engine) in
        [("S=? [d=0]", EngineChoice::Numeric), ("P=? [F<=1 d=1]", EngineChoice::Sample), (nested, EngineChoice::Auto)]
    {
        assert!(warnings(property, engine).is_empty(), "{property}");
    }
}

#[test]
fn an_underflow_is_not_taken_for_0() {
    let model = |rate: &str| {
        format!(
            "ctmc module m x : [0..1]; [] x=0 -> 1e-150:(x'=1); [] x=1 -> {rate}:(x'=0); endmodule rewards x=1 : 1e-190; endrewards"
        )
    };
    for (rate, property) in [("1e250", "S>0 [x=1]"), ("1e250", "S<1 [x=0]"), ("1", "R>0 [S]"), ("1", "R>0 [C<=1e-150]")]
    {
        assert_eq!(solved(&model(rate), property).verdict(), Verdict::Holds, "{property}");
    }
}

#[test]
fn a_long_power_keeps_its_digits() {
    for (weight, chance) in [
        ("1-pow(1-1e-15,100000)", -(1e5 * (-1e-15_f64).ln_1p()).exp_m1()),
        ("1-pow(1-1e-18,1000000)", -(1e6 * (-1e-18_f64).ln_1p()).exp_m1()),
        ("1-pow(1-1e-6,100000)", -(1e5 * (-1e-6_f64).ln_1p()).exp_m1()),
        ("pow(1+1e-7,-10000000)", (-1e7 * 1e-7_f64.ln_1p()).exp()),
    ] {
        let model = format!("dtmc module m x : [0..2]; [] x=0 -> {weight}:(x'=1) + 1-({weight}):(x'=2); endmodule");
        assert_solved(&solved(&model, "P=? [F x=1]"), chance);
    }
}

#[test]
fn a_remainder_that_only_doubles_see_or_hide_is_no_error() {
    let guarded = "ctmc module m x : [0..2]; [] x=0 & 1-0.7-0.3>0 -> 1/(1-0.7-0.3):(x'=1); [] x=0 -> (x'=2); endmodule";
    assert_eq!(solved(guarded, "P>0.5 [F x=1]").verdict(), Verdict::Holds);
    let printed =
        "dtmc module m x : [0..1]; [] x=0 -> (x'=1); endmodule rewards x=0 : 1-0.30000000000000004-0.7; endrewards";
    assert_eq!(solved(printed, "R=? [C<=2]").summary(), "0");
}

/// The complement is exp(-1000).
#[test]
fn the_nines_of_a_near_certainty_cost_little_unless_they_are_asked_for() {
    let model = "ctmc module m n : [0..299]; done : bool;
        [] !done -> 0.001:(done'=true) + 0.999:(n'=mod(n+1,300)); endmodule";
    let sweeps = |property: &str| {
        let settings = Settings { techniques: [("squaring".into(), false)].into(), ..Settings::default() };
        let outcome = Session::new(&prism(model, property)).check(0, &settings, &Budget::default());
        assert!(matches!(outcome.verdict(), Verdict::Holds | Verdict::Value), "{outcome:?}");
        outcome.stats["iterations"]
    };
    let (threshold, value) = (sweeps("P>0.99 [F<=1000000 done]"), sweeps("P=? [F<=1000000 done]"));
    assert!(threshold < 50_000 && value < 5 * threshold, "{threshold} and {value}");
}
