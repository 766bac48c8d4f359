//! PRISM files whose answers hang on a fine point of PRISM's meaning. Each answer is worked out by hand.

use serde_json::{Value, json};

use crate::support::{Folder, column};

fn check(model: &str, properties: &str, flags: &str) -> Value {
    Folder::with(&[("m.prism", model), ("m.props", properties)]).check(&format!("m.prism m.props {flags}"))
}

fn values(model: &str, properties: &str) -> Value {
    column(&check(model, properties, ""), "value")
}

#[test]
fn multi_asks_whether_some_scheduler_meets_its_bound() {
    let model = "mdp module m s : [0..2]; [win] s=0 -> 0.75:(s'=1) + 0.25:(s'=2); [] s=0 -> (s'=2); endmodule
        rewards [win] true : 4; endrewards";
    let properties = "multi(P>=0.5 [F s=1]) multi(P<=0.5 [F s=1]) multi(P>=0.8 [F s=1]) P>=0.5 [F s=1]
        multi(R>=3 [C]) multi(R<=3 [C]) multi(R>=5 [C]) multi(Pmax=? [F s=1])";
    assert_eq!(values(model, properties), json!([true, true, false, false, true, true, false, 0.75]));
}

#[test]
fn a_system_block_groups_and_joins_as_in_prism() {
    let model = |system: &str| {
        format!(
            "mdp module a x : bool; [go] !x -> (x'=true); endmodule module b = a [x=y] endmodule
            module c = a [x=z] endmodule {system}"
        )
    };
    let properties = "E [F x & !y & !z] E [F y & !z] E [F z]";
    assert_eq!(values(&model("system a ||| b || c endsystem"), properties), json!([true, false, true]));
    let unshared = "system (a / {go} |[go]| b / {go}) || c endsystem";
    assert_eq!(values(&model(unshared), properties), json!([true, true, true]));
    let blocked = "system (a |[go]| b / {go}) || c endsystem";
    assert_eq!(values(&model(blocked), properties), json!([false, true, false]));
}

#[test]
fn round_takes_the_double_below_a_half_down_in_every_engine() {
    // The count is long enough for the code to be compiled.
    let model = "dtmc const double h = 0.49999999999999994;
        module m n : [0..500]; s : [0..1]; [] n<500 & s=0 -> (n'=n+1) & (s'=round(h + 0*n)); endmodule";
    assert_eq!(values(model, "P=? [F s=1] round(h)"), json!([0.0, 0.0]));
    let traced = check(model, "A [G n<500]", "");
    assert_eq!(traced["results"][0]["trace"].as_array().map(Vec::len), Some(501));
    assert_eq!(column(&check(model, "P>0.5 [F n=500]", "--engine sample"), "value"), json!([true]));
}

fn three_ways(p: &str, q: &str) -> String {
    format!(
        "dtmc const double p = {p}; const double q = {q};
        module m n : [0..3]; [] n=0 -> p:(n'=1) + q:(n'=2) + (1-p-q):(n'=3); endmodule
        rewards n=0 : 1-p-q; endrewards"
    )
}

#[test]
fn a_remainder_of_0_is_no_error_and_leads_nowhere() {
    for (p, q, chance) in [("0.9", "0.1", "1/10"), ("0.7", "0.3", "3/10")] {
        let report = check(&three_ways(p, q), "P=? [F n=2] E [F n=3] P>=1 [F n=1 | n=2] R>0 [C]", "");
        assert_eq!(column(&report, "verdict"), json!(["value", "violated", "holds", "violated"]));
        assert_eq!((&report["results"][0]["exact"], &report["diagnostics"]), (&json!(chance), &json!([])));
        let sampled = check(&three_ways(p, q), "P>0.5 [F n=1]", "--engine sample");
        assert_eq!(column(&sampled, "value"), json!([true]));
    }
}

#[test]
fn a_tiny_remainder_is_solved_and_its_trace_is_replayed() {
    let report = check(&three_ways("0.9", "0.09999999999999999999"), "P=? [F n=3] A [G n<3]", "");
    assert_eq!(report["results"][0]["value"], 1e-20);
    assert_eq!(report["results"][1]["verdict"], "violated");
    assert_eq!(report["results"][1]["trace"][1]["state"]["n"], 3);
}

#[test]
fn a_state_whose_only_rate_is_exactly_0_is_replayed_as_a_deadlock() {
    let model = "ctmc module m n : [0..4]; [] n<4 -> pow(0.1*n - 0.3, 2) : (n'=n+1); endmodule";
    let report = check(model, "A [G !\"deadlock\"] E [F n=4]", "");
    assert_eq!(column(&report, "verdict"), json!(["violated", "violated"]));
    assert_eq!(report["results"][0]["trace"][3]["state"]["n"], 3);
}

#[test]
fn a_bad_sum_is_told_also_where_no_check_goes() {
    let model = "dtmc module m s : [0..2]; [] s=0 -> (s'=1); [] s=1 -> 0.5:(s'=2) + 0.4:(s'=0); endmodule";
    let report = check(model, "P=? [F s=1]", "");
    assert_eq!(column(&report, "value"), json!([1.0]));
    assert_eq!(report["diagnostics"][0]["message"], "the probabilities sum to 0.9, not to 1");
}
