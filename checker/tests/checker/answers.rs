//! The forms of an answer, and the guarantee behind each.

use surely_checker::{Outcome, Verdict};
use surely_engine::{Answer, Coverage, Estimate, Finding, Guarantee, Trace, Workload};

use crate::{claim, first_outcome, sure};

const COIN: &str =
    "model dtmc; var n: 0..40 = 0; automaton A { when n < 40 choose { 0.3: do n := n + 1; 0.7: do n := 0; } }";

#[test]
fn each_answer_names_its_guarantee() {
    let cases = [
        ("model hybrid; clock t; automaton A { } check range(t);".into(), Some(Guarantee::Exact)),
        ("model hybrid; clock t; automaton A { } check never t > 1;".into(), Some(Guarantee::Exact)),
        (format!("{COIN} check probability(eventually n == 1 within 1);"), Some(Guarantee::Exact)),
        (
            format!("{COIN} check probability(eventually n == 1 within 1) with {{ engine: sample }};"),
            Some(Guarantee::Confidence),
        ),
        (format!("{COIN} check longrun(n == 1) with {{ engine: sample }};"), None),
        (
            "model ctmc; var up: bool = true; automaton A { when up rate 1 do up := false; } \
             check probability(eventually not up within 1);"
                .into(),
            Some(Guarantee::Bounds),
        ),
    ];
    for (text, guarantee) in cases {
        assert_eq!(first_outcome(&sure(&text)).guarantee(), guarantee, "{text}");
    }
}

#[test]
fn an_asymptotic_interval_gives_a_value_and_settles_no_threshold() {
    let model = sure(&format!("{COIN} check probability(eventually n == 1 within 1) > 0.1;"));
    let coverage = Coverage::Asymptotic(0.95);
    let estimate = Some(Estimate { value: 0.3, low: 0.25, high: 0.35, complement: None, coverage, exact: None });
    let [number, threshold] = [Finding::Number, Finding::Holds].map(|finding| {
        let answer = Answer { estimate: estimate.clone(), ..Answer::new(finding) };
        Outcome::confirmed(answer, None, &Workload::whole(&model), &model.checks[0])
    });
    assert!(number.summary().ends_with("(95% asymptotic confidence)"), "{}", number.summary());
    assert_eq!((number.guarantee(), threshold.verdict()), (Some(Guarantee::Asymptotic), Verdict::Unknown));
}

#[test]
fn a_lasso_stands_only_if_its_loop_closes_and_takes_time() {
    let lamp = |kind: &str| {
        let text = format!(
            "model {kind}; var lit: bool = false; automaton A {{ when true do lit := not lit; }} check never lit;"
        );
        let model = sure(&text);
        let mut trace = first_outcome(&model).trace.unwrap();
        let (on, mut off) = (trace.steps[0].clone(), trace.steps[0].clone());
        off.state = trace.initial.clone();
        trace.steps.extend([off, on]);
        move |loops_to| claim(&model, Finding::Violated, Some(Trace { loops_to, ..trace.clone() }))
    };
    let in_steps = lamp("mdp");
    let lasso = in_steps(Some(1));
    assert_eq!(lasso.summary(), "violated by a loop from step 1 to step 3");
    assert_eq!(lasso.steps.last().unwrap().event, "repeats for ever from step 1");
    for (stem, flaw) in [(0, "does not close"), (2, "does not close"), (3, "has no step")] {
        assert!(in_steps(Some(stem)).reason().unwrap().contains(flaw), "{stem}");
    }
    let in_no_time = lamp("hybrid");
    assert_eq!(in_no_time(None).verdict(), Verdict::Violated);
    assert!(in_no_time(Some(1)).reason().unwrap().contains("no time passes"));
}

#[test]
fn a_region_is_data_as_well_as_text() {
    let model = sure(
        "model hybrid; param p in [0, 10]; clock t; automaton A { } check synthesize never (p > 2 and p <= 7.5 and t > 1);",
    );
    let outcome = first_outcome(&model);
    let safe = &outcome.region().unwrap().safe;
    assert_eq!(safe.spans("p"), Some(vec![(0.0, 2.0), (7.5, 10.0)]), "{safe}");
    assert_eq!(safe.spans("q"), None);
    assert_eq!(outcome.exact(), Some(safe.to_string()));
}
