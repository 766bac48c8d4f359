//! Quantities, expectations, and what else a check or an edge may say.

use crate::{cases, model_of, without_spans};

cases! {
    a_quantity_in_the_model: "model dtmc; var n: 0..1 = 0; def p = probability(eventually n == 1);
        automaton A { when «p > 0.5» do n := 1; } //~ misplaced: belongs in a check";
    a_variable_outside_any_quantity: "model dtmc; var n: 0..1 = 0;
        check «n» == 1 implies probability(next n == 0) > 0.5; //~ no-property: start the check with `always`
        check longrun(n) - «n»; //~ no-property: `range(…)`";
    each_needs_its_optimum: "model mdp; var n: 0..1 = 0;
        check max longrun(n) - «longrun(n)»; //~ model-kind: ask for its `max` or `min`";
    nested_in_a_hybrid_model: "model hybrid; clock t;
        check always «max probability(eventually t > 1) > 0.5»; //~ model-kind: only at the start";
    a_search_in_a_state: "model dtmc; const C = 1; var n: 0..1 = 0;
        check always n < «least(C in 1..2: C > 1)»; //~ misplaced: no value in a state";
    a_search_needs_a_constant_and_a_verdict: "model dtmc; const C = 1, F = true; var n: 0..1 = 0;
        check least(«n» in 1..2: always F); //~ type: a constant that is a number
        check least(«F» in 1..2: always F); //~ type: a constant that is a number
        check least(C in 1..2: «longrun(n)»); //~ type: must hold or be violated
        check least(C in «2..1»: always F); //~ empty-range: is empty";
    a_reward_and_a_number_of_one_name: "model dtmc; var n: 0..1 = 0; def up = n == 1;
        reward n { when true: 2; } reward up { when up: 1; }
        check expected(n within 2); check longrun(up); check longrun((n));
        check longrun(«n»); //~ ambiguous: a reward as well as a number";
    a_reward_does_not_take_the_place_of_an_index_or_an_argument: "model dtmc; reward r { when true: 2; }
        def total(r) = expected(«r» within 2); //~ ambiguous: a reward as well as a number
        check total(1);
        check each[r in 1..2]: expected(«r»); //~ ambiguous: a reward as well as a number";
    time_at_an_instant: "model ctmc; check expected(«time» at 5); //~ type: no value at an instant";
    an_empty_window: "model ctmc; check probability(eventually true within [«2, 1»]); //~ empty-range: is empty";
    a_window_counts_steps: "model dtmc; check probability(true at «0.5»); //~ not-whole: counts steps";
    irrational_where_it_must_be_exact: "model ctmc; const R = sqrt(2); var n: 0..sqrt(4) = 0;
        automaton A {
          rate R * exp(n) do n := log(4, 2);
          when n < «R» rate 1 skip; //~ not-exact: must be exact
          rate floor(«R») skip; //~ not-exact: must be exact
          rate 1 do n := «R»; //~ not-exact: must be exact
        }
        check longrun(n) < R;
        check probability(true at «R»); //~ not-exact: must be exact";
    irrational_in_a_hybrid_model: "model hybrid;
        automaton A { choose { «exp(-1)»: skip; //~ not-exact: must be exact
          1: skip; } }";
    a_logarithm_that_does_not_exist: "model ctmc; const R = «log(0)»; //~ arithmetic: no such logarithm";
    a_real_is_rounded_only_in_an_assignment: "model hybrid; real x = 0; var n: 0..9 = 0;
        automaton A {
          do n := min(9, floor(2 * x)), x := ceil(x) / 2;
          when «floor(x)» == 1 skip; //~ nonlinear: outside an assignment
          do n := «x»; //~ not-discrete: round it
        }";
    urgency_and_priority: "model mdp; var n: 0..1 = 0;
        automaton A {
          priority n + 1 skip;
          «urgent» skip; //~ model-kind: an urgent edge
          when true «priority» 1 skip; //~ syntax: come first in an edge
        }";
    a_priority_is_discrete: "model hybrid; clock t; automaton A { priority «t» skip; } //~ not-discrete: a priority";
    any_start_is_for_markov_models: "model hybrid; var n: 0..1 = «any»; //~ model-kind: `any` value";
    an_expectation_has_the_form_of_the_answer: "model hybrid; param d in [0, 1]; clock t;
        check always t >= 0 «expect 1»; //~ bad-expectation: `holds` or `violated`
        check range(t) «expect holds»; //~ bad-expectation: a range such as
        check range(t) expect [«2, 1»]; //~ empty-range: no number lies between
        check max probability(eventually t > 1) «expect (0, 1]»; //~ bad-expectation: a closed interval
        check synthesize never t < d «expect t > 1»; //~ bad-expectation: a condition on the parameters
        check always t >= 0 expect holds within «1»%; //~ bad-expectation: only a number or a range
        check range(t) expect [0, inf) within «-1»; //~ negative: a tolerance";
    an_empty_family: "model dtmc; check c[t in «1..0»]: probability(true at t); //~ vacuous: asks nothing";
    a_family_past_the_limit: "model dtmc; «check c[t in 0..10000]: probability(true at t)»; //~ limit: 10000 checks";
}

#[test]
fn a_constant_on_either_side_is_a_threshold() {
    let with = |check: &str| {
        without_spans(&model_of(&format!(
            "model dtmc; var b: bool = true; def p = probability(next b); check c: {check};"
        )))
    };
    assert!(with("probability(next b) >= 0.5").contains("threshold: Some"));
    assert_eq!(with("0.5 <= p"), with("probability(next b) >= 0.5"));
}

#[test]
fn a_family_has_a_check_for_each_index_and_shares_its_rewards() {
    let model = model_of("model dtmc; var n[1..2]: 0..1 = 0; check c[t in 1..2, i in 1..2]: expected(n[i] + 1 at t);");
    let names: Vec<_> = model.checks.iter().map(|check| check.name.as_str()).collect();
    assert_eq!(names, ["c[1, 1]", "c[1, 2]", "c[2, 1]", "c[2, 2]"]);
    assert_eq!(model.networks[0].rewards.len(), 2);
}

#[test]
fn the_new_forms_have_a_standard_layout() {
    let tidy = "model mdp;\nimport \"a b.sure\";\ntype Link = {up, down};\ntemplate T(p, action a, var v) {\n  \
        urgent priority -1 on a when T in {x, y} and v in {1, -2} skip;\n}\nautomaton A[i in Id] = T(1/2, go[i], n);\n\
        check c[t in 1..2]: 1 - max probability(n == 1 at t) expect 0.5 within 1% with { seed: 1 };\n\
        check range(n) expect (0, 1];\ncheck max(states where initial: min longrun(n)) expect [0, 1];\n\
        check max probability(eventually n == 1 within [1, 2]);\n";
    let loose = ["{", "}", ",", ":", ";", "%", ")", "]"]
        .iter()
        .fold(tidy.to_owned(), |text, sign| text.replace(sign, &format!(" {sign} ")));
    assert_eq!(crate::on_big_stack(|| surely_lang::format(&loose)).unwrap(), tidy);
}
