crate::cases! {
    unused: "model dtmc;
        const «N» = 1; //~ unused: `N` is never used
        const _SPARE = 1;
        var «x»: bool = true; //~ unused: `x`
        def «f» = 1; //~ unused: `f`
        action «go»; //~ unused: `go`
        reward «r» {} //~ unused: `r`
        automaton A { initial mode a {} mode «b» {} } //~ unused: `b`";
    action_with_one_user: "model dtmc; action «go»; //~ never-synchronises: only `A` uses `go`
        automaton A { on go skip; }";
    action_that_only_earns: "model dtmc; action go; automaton A { on go skip; } reward r { on go: 1; }";
    array_with_lonely_ends: "model dtmc; action pass[0..3]; automaton A[i in 1..3] { on pass[i - 1] skip; on pass[i] skip; }";
    broadcast_that_is_never_emitted: "model dtmc; broadcast action «go»; //~ never-synchronises: no edge emits
        automaton A[1..2] { on go skip; }";
    broadcast_that_is_never_heard: "model dtmc; broadcast action «go»; //~ never-synchronises: no edge listens
        automaton A[1..2] { emit go skip; }";
    broadcast_to_itself: "model dtmc; broadcast action «go»; //~ never-synchronises: its own broadcast
        automaton A { emit go skip; on go skip; }";
    missing_flow: "model hybrid; automaton A[1..2] { real x = 0; clock t;
          initial mode a { flow x' == 1 and t' == 2; }
          mode «b» {} //~ missing-flow: no flow mentions `x` in `b`
          urgent mode c {}
        }";
    check_that_the_constants_make_void: "model dtmc; const N = 1; var n: 0..1 = 0;
        check a: always «N > 1» implies n == 0; //~ vacuous: the premise is false
        check b: never «N > 1» and n == 1; //~ vacuous: whatever follows it
        check c: always «forall(i in 2..N: n != i)»; //~ vacuous: ranges over nothing
        check d: always forall(i in 1..2: i > N implies n != i);
        check e: always N == 1;";
    flow_from_another_automaton: "model hybrid; real x = 0;
        automaton A { initial mode a { flow x' <= 1; } mode b {} } automaton B { flow x' >= 0; }";
}

#[test]
fn the_examples_have_no_error_and_hardly_a_warning() {
    for (name, text) in crate::examples() {
        let reading = crate::read(&text);
        assert!(reading.model.is_some() && reading.diagnostics.len() <= 1, "{name}: {:#?}", reading.diagnostics);
    }
}
