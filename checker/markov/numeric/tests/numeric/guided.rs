//! Answers from a part that grows along its bounds, against the oracle, the whole build and closed forms.

use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use surely_engine::{Answer, Budget, Finding, Settings};
use surely_lang::Language;
use surely_model::{ModelKind, Optimum};

use crate::dead_variables::{assert_is_a_run, demanding};
use crate::oracle::Oracle;
use crate::random::{assert_agrees, for_models, questions};
use crate::{answer_with, assert_encloses, read, solve, without};

/// The part goes first, however small the model is.
fn forced() -> Settings {
    demanding(&["parts"])
}

fn unexplored(answer: &Answer) -> Option<u64> {
    answer.stats.get("unexplored").copied()
}

#[test]
fn small_models_agree_with_the_oracle() {
    let kinds = [(ModelKind::Dtmc, "max"), (ModelKind::Ctmc, "max"), (ModelKind::Mdp, "max"), (ModelKind::Mdp, "min")];
    for (kind, direction) in kinds {
        for_models(kind, 1_000, 15, |model| {
            let oracle = Oracle::new(model, if direction == "max" { Optimum::Max } else { Optimum::Min });
            for (text, values) in questions(model, &oracle) {
                let is_least_cost = text == "R#=? [F b]" && direction == "min";
                if is_least_cost || ["P#=? [a U b]", "P#=? [a W b]", "P#=? [b R a]", "P#=? [G a]"].contains(&text) {
                    let answer = answer_with(&forced(), &model.text(), &text.replace('#', direction));
                    assert_agrees(&answer, &values[0], text);
                    assert!(unexplored(&answer).is_some(), "{text}: {answer:?}");
                }
            }
        });
    }
}

/// A robot moves between places, mostly onwards, and uses and changes what it finds there. So there are dead ends, and
/// variables that die.
fn errands(kind: &'static str) -> impl Strategy<Value = String> {
    const GUARDS: [&str; 10] =
        ["true", "true", "x=0", "y>0", "z", "!z|x=2", "x<y", "x+y+w<3", "(z?x=1:y!=1)", "!(w=1&y<2)"];
    const CHANGES: [&str; 10] = [
        "",
        "",
        "&(x'=1)",
        "&(x'=min(x+1,2))",
        "&(y'=x)",
        "&(z'=!z)",
        "&(y'=max(y-1,0))",
        "&(z'=x=y)",
        "&(x'=2-y)",
        "&(y'=mod(x+y,3))",
    ];
    let outcome = || (-1..4_i32, 0..CHANGES.len());
    let edge = (0..7_i32, 0..GUARDS.len(), 0..4_usize, 0..3_usize, outcome(), outcome());
    vec(edge, 10..24).prop_map(move |edges| {
        let mut text = format!("{kind} module robot at : [0..7]; x : [0..2]; y : [0..2] init 1; z : bool;\n");
        for (at, guard, action, odds, first, second) in edges {
            let [first, second] =
                [first, second].map(|(step, change)| format!("(at'={}){}", (at + step).clamp(0, 7), CHANGES[change]));
            let (guard, odds) = (GUARDS[guard], ["0.5", "0.9", "0.99999999"][odds]);
            let start = ["[]", "[]", "[go]", if kind == "ma" { "<>" } else { "[]" }][action];
            writeln!(text, "{start} at={at} & ({guard}) -> {odds}:{first} + 1-{odds}:{second};").unwrap();
        }
        text + "[go] false -> true; endmodule
            module door w : [0..2]; [go] w<2 -> 0.5:(w'=w+1) + 0.5:true; [] w=2 & at=3 -> (w'=0); endmodule
            rewards at<7 : 1+w; [go] true : 2; endrewards\n"
    })
}

#[test]
fn dead_ends_and_dead_variables_change_no_value() {
    let properties = "Pmax=? [F at=7]; Pmin=? [F at>4]; Pmax=? [x<2 U at>5 & y=1]; Pmin=? [G at<6 | z];
        Pmax=? [G at!=5]; Rmin=? [F at>3]; Pmax=? [F \"deadlock\" & at>2]; P<1 [F at>5];";
    let (cases, pruned) =
        (std::env::var("PROPTEST_CASES").map_or(12, |it| it.parse().unwrap()), std::cell::Cell::new(0));
    for kind in ["mdp", "dtmc", "ma"] {
        let config = Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() };
        let passed = TestRunner::new(config).run(&errands(kind), |text| {
            let model = read(Language::Prism, &(text + properties));
            let [parts, wholes] =
                [forced(), without(&["parts", "fractions"])].map(|it| solve(&model, &it, &Budget::default()));
            for ((part, whole), check) in parts.into_iter().zip(wholes).zip(&model.checks) {
                let (part, whole, name) = (part.unwrap(), whole.unwrap(), &check.name);
                assert_eq!(std::mem::discriminant(&part.finding), std::mem::discriminant(&whole.finding), "{name}");
                let (ours, theirs) = (part.estimate.as_ref().unwrap(), whole.estimate.as_ref().unwrap());
                assert!(ours.low <= theirs.high && theirs.low <= ours.high, "{name}: {ours:?} {theirs:?}");
                part.trace.iter().for_each(|trace| assert_is_a_run(&model, trace));
                pruned.set(pruned.get() + u32::from(unexplored(&part) > Some(0)));
            }
            Ok(())
        });
        passed.unwrap();
    }
    assert!(pruned.get() > 3 * cases, "{pruned:?}");
}

/// Forty switches that can be flipped at will while a guard holds.
fn with_clutter(module: &str, guard: &str) -> String {
    let switch = |at| format!("module c{at} on{at} : bool; [] {guard} -> (on{at}'=!on{at}); endmodule\n");
    format!("mdp {} {module}", (0..40).map(switch).collect::<String>())
}

/// The whole build gets little memory and no other help, so only a part can answer.
fn from_a_part(model: &str, property: &str) -> Answer {
    let model = read(Language::Prism, &format!("{model}\n{property}"));
    let settings = without(&["symmetry", "dead-variables", "independence", "symbolic"]);
    let answer = solve(&model, &settings, &Budget::new(Some(64 << 20))).remove(0).unwrap();
    assert!(unexplored(&answer) > Some(0), "{answer:?}");
    answer
}

#[test]
fn a_goal_that_can_be_reached_for_certain_has_the_value_one() {
    let walk = "module m n : [0..30]; [] n<30 -> 0.5:(n'=n+1) + 0.5:(n'=max(n-1,0)); endmodule";
    let answer = from_a_part(&with_clutter(walk, "true"), "Pmax=? [F n=30]");
    let estimate = answer.estimate.as_ref().unwrap();
    assert!(estimate.low == 1.0 && estimate.exact.is_some() && answer.stats["states"] < 20_000, "{answer:?}");
    assert!(answer.trace.unwrap().steps.len() >= 30);
}

#[test]
fn a_far_goal_on_wide_variables_is_found() {
    let robot = "mdp module m x : [0..5000] init 2000; y : [0..5000] init 2000;
        [] x>0 -> 0.8:(x'=x-1) + 0.2:true; [] y<5000 -> 0.8:(y'=y+1) + 0.2:true;
        [] x<5000 -> 0.8:(x'=x+1) + 0.2:true; [] y>0 -> 0.8:(y'=y-1) + 0.2:true; endmodule";
    let model = read(Language::Prism, &format!("{robot} Pmax=? [F x=3000 & 1000>=y]"));
    let answer = solve(&model, &forced(), &Budget::new(Some(64 << 20))).remove(0).unwrap();
    assert!(answer.estimate.as_ref().unwrap().low == 1.0 && answer.stats["states"] < 20_000, "{answer:?}");
}

#[test]
fn a_dead_end_is_not_explored() {
    let toss = "module m s : [0..2]; [] s=0 -> 0.3:(s'=1) + 0.7:(s'=2); endmodule";
    assert_encloses(&from_a_part(&with_clutter(toss, "s=2"), "Pmax=? [F s=1]"), 0.3);
}

#[test]
fn bounds_with_many_nines_wait_for_the_graph() {
    let model = "mdp module m n : [0..20000]; done : bool;
        [] !done & n<20000 -> 0.5:(done'=true) + 0.5:(n'=n+1); [] n=20000 -> (done'=true); endmodule";
    let estimate = answer_with(&forced(), model, "Pmin=? [F done]").estimate.unwrap();
    assert!(estimate.low == 1.0 && estimate.exact.is_some(), "{estimate:?}");
}

#[test]
fn what_is_left_behind_is_forgotten() {
    // Each stage has a spare, which may be used to try again.
    let mut model = "mdp module m at : [0..40]; stuck : bool;\n".to_string();
    (0..40).for_each(|at| writeln!(model, "used{at} : bool;").unwrap());
    (0..40)
        .for_each(|at| writeln!(model, "[] at={at} & stuck & !used{at} -> (stuck'=false)&(used{at}'=true);").unwrap());
    model += "[] at<40 & !stuck -> 0.5:(at'=at+1) + 0.5:(stuck'=true); endmodule";
    let answer = answer_with(&forced(), &model, "Pmax=? [F at=40]");
    assert_encloses(&answer, 0.75_f64.powi(40));
    assert_eq!(answer.trace.as_ref().unwrap().steps.len(), 40);
    assert!(answer.stats["states"] < 500, "{answer:?}");
}

#[test]
fn a_least_cost_needs_only_the_cheap_states() {
    let model = "mdp module m n : int; done : bool;
        [try] !done -> 0.25:(done'=true) + 0.75:true; [wander] !done -> 0.5:(n'=n+1) + 0.5:(n'=n-1); endmodule
        rewards [try] true : 2; [wander] true : 1; endrewards";
    assert_encloses(&from_a_part(model, "Rmin=? [F done]"), 8.0);
}

#[test]
fn rare_failures_need_few_states() {
    // A failure is noticed at once, and the rates differ, so that no two parts are alike.
    let (mut model, mut both_fail) = ("ma\n".to_string(), 0.0);
    for at in 0..14 {
        let rate = 1e-5 * f64::from(at + 1);
        both_fail += if at < 2 { (-(-rate).exp_m1()).ln() } else { 0.0 };
        writeln!(
            model,
            "module m{at} s{at} : [0..2]; <> s{at}=0 -> {rate}:(s{at}'=1); [] s{at}=1 -> (s{at}'=2); endmodule"
        )
        .unwrap();
    }
    let mut settings = forced();
    settings.options.epsilon = Some(0.01);
    let answer = answer_with(&settings, &model, "Pmax=? [F<=1 s0=2 & s1=2]");
    let (estimate, expected) = (answer.estimate.as_ref().unwrap(), f64::exp(both_fail));
    assert!(
        estimate.low <= expected && expected <= estimate.high && estimate.high < 1.011 * estimate.low,
        "{answer:?}"
    );
    assert!(unexplored(&answer) > Some(0) && answer.stats["states"] < 20_000, "{answer:?}");
}

#[test]
fn an_error_that_the_search_meets_has_its_trace() {
    let model = "mdp module m n : [0..9]; done : bool; [] true -> 0.9:(n'=n+1) + 0.1:(done'=true); endmodule";
    let answer = answer_with(&forced(), model, "Pmax=? [F done]");
    assert!(matches!(answer.finding, Finding::Fault(_)), "{answer:?}");
    assert_eq!(answer.trace.unwrap().steps.len(), 9);
}

#[test]
fn a_model_that_is_quick_to_build_has_its_error_reported() {
    // The best scheduler never wanders, and the error lies at the far end.
    let back: String = (1..=30).map(|by| format!("[] x>={by} -> (x'=x-{by}); ")).collect();
    let grid = format!("x : [0..200]; y : [0..200]; [] x<200 -> (x'=x+1); [] y<200 | x=200 -> (y'=y+1); {back}");
    let counter = "n : int; [] n<30000 -> (n'=n+1); [] n=30000 -> 0.5:true + n/100000:(n'=0);";
    for (wandering, property) in [(grid.as_str(), "Pmax=? [F done]"), (counter, "Rmin=? [F done]")] {
        let model = format!(
            "mdp module m done : bool; {wandering} [] true -> (done'=true); endmodule rewards true : 1; endrewards"
        );
        assert_encloses(&answer_with(&forced(), &model, property), 1.0);
        let answer = answer_with(&Settings::default(), &model, property);
        assert!(matches!(answer.finding, Finding::Fault(_)), "{answer:?}");
    }
}

#[test]
fn the_far_end_of_a_counter_is_no_error() {
    let retries = "dtmc module m tries : [0..100000]; done : bool;
        [] !done & tries<100000 -> 0.5:(done'=true) + 0.5:(tries'=tries+1); [] tries=100000 -> (tries'=tries+1); endmodule";
    let answer = answer_with(&Settings::default(), retries, "P=? [!done U done & tries>0]");
    assert_encloses(&answer, 0.5);
    assert!(unexplored(&answer) > Some(0), "{answer:?}");
}

#[test]
fn a_part_tells_that_time_can_stop() {
    let model = "ma module m s : [0..2]; [] s=0 -> true; [] s=0 -> (s'=1); <> s=1 -> 2:(s'=2); endmodule";
    let answer = answer_with(&forced(), model, "Pmin=? [F s=2]");
    assert!(unexplored(&answer).is_some() && answer.notes.iter().any(|it| it.contains("Time can stop")), "{answer:?}");
}
