//! What each kind of model allows, and linearity.

crate::cases! {
    no_header: "«const N = 1»; //~ model-kind: a file starts with";
    unknown_kind: "model «hybird»; //~ model-kind: did you mean `hybrid`?";
    hybrid_parts_elsewhere: "model mdp;
        real «x» = 0; //~ model-kind: a real needs a hybrid model, and this is an mdp
        clock «t»; //~ model-kind: a clock
        param «p»; //~ model-kind: a parameter
        automaton A {
          «invariant true»; //~ model-kind: an invariant
          «flow x' == 1»; //~ model-kind: a flow
          initial «urgent» mode a {} //~ model-kind: an urgent mode
        }
        check c: «synthesize never true»; //~ model-kind: `synthesize`";
    assumption_in_an_automaton: "model hybrid; automaton A { «assume true»; } //~ misplaced: belongs at the top level";
    false_assumption: "model hybrid; const N = 1; assume «N > 1»; //~ no-initial-state: this assumption is false";
    assume_is_also_a_name: "model hybrid; real assume in [0, 1]; assume assume > 0;";
    markov_parts_in_a_hybrid_model: "model hybrid;
        reward r {}
        automaton A { rate «1» skip; } //~ model-kind: a rate needs a ctmc
        check a: never «initial»; //~ model-kind: alone before `leadsto`
        check b: «longrun(true)»; //~ model-kind: `longrun`
        check c: «max expected(r within 1)»; //~ model-kind: `expected` with no `until`
        check d: «probability(eventually true)»; //~ model-kind: `max` or `min`";
    schedulers_of_a_hybrid_model: "model hybrid; var n: 0..1 = 0; reward r { when n == 0: 2; }
        check a: min probability(eventually n == 1 within 3);
        check b: max expected(r until n == 1) - min expected(time until n == 1);";
    any_in_a_dtmc: "model dtmc; var n: 0..1 = 0; automaton A { do «n := any in 0..1»; } //~ model-kind: `any` needs";
    optimum_in_a_dtmc: "model dtmc; check c: «max» probability(next true); //~ model-kind: has no scheduler";
    no_optimum_in_an_mdp: "model mdp; check c: «probability(next true)»; //~ model-kind: `max` or `min`";
    missing_rate: "model ctmc; action go;
        automaton A { «when true skip»; on go skip; } //~ missing-rate: needs a rate";
    deadlock_in_a_guard: "model dtmc; automaton A { when «deadlock» skip; } //~ misplaced: belongs in a check";
    derivative_in_a_guard: "model hybrid; real x = 0; def rising = «x'» > 0; //~ misplaced: it is used here
        automaton A { flow rising; when rising skip; }";
    nonlinear: "model hybrid; real x = 0; real y = 0; param p;
        check a: never x * «y» > 0; //~ nonlinear: the other factor
        check b: never p * 2 * «(x + 1)» > 0; //~ nonlinear: a product
        check c: never 1 / «x» > 0; //~ nonlinear: a division
        check d: never «floor(x)» > 0; //~ nonlinear: `floor`
        check e: never «mod(x, 2)» > 0; //~ nonlinear: `mod`
        check f: never «pow(x, 2)» > 0; //~ nonlinear: `pow`
        check g: never abs(x) * «y» > 0; //~ nonlinear: a product";
    linear_by_cases: "model hybrid; real x = 0; real y = 0; var n: 1..3 = 1;
        check c: never n * x / n + max(x, y) + (if x > 0 then 1 else 2) * y + count(i in 1..2: x != i) > abs(y);";
    not_discrete: "model hybrid; real x = 0; var n: 0..1 = 0; var a[0..1]: bool = true;
        automaton A {
          do n := «if x > 0 then x else 0»; //~ not-discrete: a discrete variable
          choose { «x»: skip; } //~ not-discrete: a probability
          when a[«count(i in 1..1: x > i)»] skip; //~ not-discrete: an index
        }";
    bad_flows: "model hybrid; real x = 0; param p; automaton A {
          flow x' == «p»; //~ bad-flow: cannot use a parameter
          flow «x <= 1»; //~ bad-flow: has no derivative
          flow «x' != 1»; //~ bad-flow: `!=`
          flow «x' == 1 or x' == 2»; //~ bad-flow: a choice of rates
          flow «abs(x')» <= 1; //~ bad-flow: `abs`
          flow x' == (if «x > 0» then 1 else 2); //~ bad-flow: need a mode each
          flow x * «x'» == 1; //~ nonlinear: a product
        }";
    good_flows: "model hybrid; real x = 0; real y[i in 0..1] = i; var n: 0..1 = 0; automaton A {
          flow x' == -0.1 * x + 2;
          flow n == 0 implies 0 < y[n]' - x' < 2 * n;
          flow if n > 0 then y[0]' == 1 else y[0]' in [0, max(n, 3)];
        }";
}
