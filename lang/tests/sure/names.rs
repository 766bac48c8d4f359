crate::cases! {
    misspelt: "model dtmc; const LIMIT = 3;
        check c: never «LIMT» > 0; //~ unknown-name: did you mean `LIMIT`?";
    misspelt_function: "model dtmc; const N = «flor»(1); //~ unknown-name: did you mean `floor`?";
    mode_as_value: "model dtmc; automaton A { initial mode busy {} }
        check a: never «busy»; //~ unknown-name: write `A in busy`
        check b: never A.«busy»; //~ unknown-name: is a mode, not a value";
    mode_compared: "model dtmc; automaton A { initial mode busy {} }
        check a: never «A» == busy; //~ type: `A in some_mode`";
    local_from_outside: "model dtmc; automaton A { var x: bool = true; }
        check c: never «x»; //~ unknown-name: write `A.x`";
    action_as_value: "model dtmc; action go; check c: never «go»; //~ unknown-name: is an action";
    unknown_mode: "model dtmc; automaton A { initial mode idle { goto «working»; } } //~ unknown-name: it can be `idle`";
    unknown_action: "model dtmc; action send; automaton A { on «sned» skip; } //~ unknown-name: did you mean `send`?";
    unknown_reward: "model dtmc; check c: expected(«step» until true); //~ unknown-name: did you mean `steps`?";
    unknown_automaton: "model dtmc; automaton Pump { var x: bool = true; }
        check c: never «Pmup».x; //~ unknown-name: did you mean `Pump`?";
    unknown_member: "model dtmc; automaton A { var level: 0..1 = 0; }
        check c: never A.«levl» > 0; //~ unknown-name: did you mean `level`?";
    one_error_for_a_whole_family: "model dtmc; automaton A[i in 1..9] { when «y» > i skip; } //~ unknown-name: `y`";
    in_an_empty_family: "model dtmc; automaton A[i in 1..0] { when «y» > i skip; } //~ unknown-name: `y`";
    in_an_unused_definition: "model dtmc; def f(a) = a + «b»; //~ unknown-name: `b`";
    index_out_of_scope: "model dtmc; check c: never exists(i in 1..2: i > 0) and «i» > 0; //~ unknown-name: `i`";
    duplicates: "model dtmc; const N = 1;
        var «N»: bool = true; //~ duplicate: first declared here
        var s: {a, «a»} = a; //~ duplicate: `a`
        def f(p, «p») = p; //~ duplicate: `p`
        automaton A { initial mode m {} mode «m» {} } //~ duplicate: `m`
        check c: never true; check «c»: never true; //~ duplicate: `c`";
    one_name_in_several_roles: "model dtmc; action go; var go: bool = true; reward go { on go: 1; }
        automaton A { initial mode go { on go when go goto go; } }
        check go: expected(go until A in go);";
    order_is_free: "model dtmc; check c: never A.x > M; automaton A { var x: 0..M = N; } const M = N + 1; const N = 1;";
    recursive_definition: "model dtmc; def f(n) = «f»(n - 1); //~ cycle: `f` depends on itself";
    circular_constants: "model dtmc; const A = B; const B = «A» + 1; //~ cycle: `A` depends on itself";
    range_that_needs_its_variable: "model dtmc; var n: 0..«n» = 0; //~ cycle: `n`";
    ambiguous_next: "model dtmc; def next(i) = i + 1;
        check c: probability((«next»(1) == 2) until true); //~ ambiguous: the path operator or the declared name";
    misplaced: "model dtmc;
        «goto a»; //~ misplaced: belongs in an automaton
        automaton A {
          «action go»; //~ misplaced: at the top level
          initial mode a {
            «var x: bool = true»; //~ misplaced: directly in an automaton
            on go when x skip;
            «mode b» {} //~ misplaced: a mode belongs directly
          }
          «check c: never true»; //~ misplaced: a check
        }";
    late_header: "const N = 1; «model dtmc»; //~ misplaced: comes first";
    no_initial_mode: "model dtmc; automaton «A» { mode a {} } //~ initial-mode: no mode of `A`";
    two_initial_modes: "model dtmc; automaton A { initial mode a {} «initial» mode b {} } //~ initial-mode: only one";
}
