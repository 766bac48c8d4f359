//! `deadlock`, `timelock`, `leadsto` and `delay`.

use surely_model::{Occurrence, Property};

use crate::read;

crate::cases! {
    all_forms: "model hybrid; param p in [1, 2]; const K = 1; action ask, tell[1..2]; var b: bool = false;
        automaton A { clock t; on ask do b := true; for i in 1..2 { on tell[i] when t > p skip; } }
        check never deadlock or timelock and b;
        check range(A.t when deadlock);
        check b leadsto not b;
        check initial leadsto b within 2 * p expect holds;
        check each[i in 1..2]: ask leadsto tell[i] within i + 1;
        check (tell[1] or ask) leadsto tell;
        check 2 * delay(ask leadsto A.t > 1) <= 3;
        check delay((b) leadsto (not b)) expect inf;
        check least(K in 1..9: ask leadsto b within K);
        check synthesize ask leadsto tell within p expect p >= 1;";
    the_words_are_also_names: "model hybrid; var leadsto: 0..1 = 0; var timelock: bool = false; def delay(n) = n + 1;
        check a: never delay(leadsto) > 1 + delay(1 + leadsto);
        check b: timelock leadsto leadsto == delay(0);";
    in_a_markov_model: "model dtmc; var b: bool = false;
        check a: «b leadsto not b»; //~ model-kind: `leadsto` needs a hybrid model, and this is a dtmc
        check b: «delay(b leadsto b)»; //~ model-kind: necessarily(eventually Q)
        check c: never «timelock»; //~ model-kind: needs a hybrid model
        check d: «synthesize b leadsto b within 1»; //~ model-kind: `synthesize`";
    in_a_guard: "model hybrid; automaton A { when «timelock» skip; } //~ misplaced: `timelock` belongs in a check";
    wrong_sides: "model hybrid; clock t; action go, pass[1..2], done; var done: bool = false;
        check a: «t» leadsto go; //~ type: expected a bool
        check b: go or «t > 1» leadsto go; //~ type: no action
        check c: go leadsto «pass»[1][1]; //~ arity: takes 1 index
        check d: go leadsto «done»; //~ ambiguous: an action and a value
        check e: go leadsto not «go»; //~ unknown-name: an action, not a value
        check f: go leadsto «initial»; //~ model-kind: alone before `leadsto`";
    wrong_limits: "model hybrid; clock t; action go;
        check a: go leadsto go within «-1»; //~ negative: cannot be negative
        check b: go leadsto go within «t»; //~ not-constant: not on `t`
        check c: «synthesize go leadsto go»; //~ type: needs a time limit
        check d: never «delay(go leadsto go)» > t; //~ model-kind: only at the start
        check e: go leadsto go «expect 3»; //~ bad-expectation: `holds` or `violated`";
    inside_a_quantifier: "model hybrid; var b[1..2]: bool = false;
        check forall(i in 1..2: b[i] «leadsto» not b[i]); //~ syntax: for each index";
}

#[test]
fn an_array_stands_for_all_its_actions() {
    let text = "model hybrid; action one, pass[1..2][1..3]; check pass[2] leadsto pass or one;";
    let model = read(text).model.expect("the text is sound");
    let Property::LeadsTo { response, .. } = &model.checks[0].property else { panic!("this is a response") };
    let names = |side: &Occurrence| match side {
        Occurrence::Firing(actions, _) => {
            actions.iter().map(|id| model.networks[0].actions[id.index()].name.clone()).collect()
        }
        Occurrence::State(_) => Vec::new(),
    };
    assert_eq!(names(&response.cause), ["pass[2, 1]", "pass[2, 2]", "pass[2, 3]"]);
    assert_eq!(names(&response.effect).len(), 7);
}
