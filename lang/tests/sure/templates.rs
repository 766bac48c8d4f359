//! Templates and named types.

use crate::{cases, model_of, without_spans};

cases! {
    types_follow_the_arguments: "model dtmc; const T = [1, 2];
        template Holder(value) { def held = value; }
        automaton Truth = Holder(true); automaton Number = Holder(T[1]);
        check always Truth.held and Number.held == 2 and «Number.held»; //~ type: expected a bool";
    an_error_names_its_instance: "model dtmc;
        template Counter(start) { var n: 0..3 = «start»; } //~ type: in the instance `Bad`
        automaton Good = Counter(1); automaton Bad = Counter(true);";
    an_error_names_its_member_of_a_family: "model dtmc;
        template Counter(start) { var n: 0..3 = «start»; } //~ out-of-range: in the instance `C[4]`
        automaton C[i in 1..4] = Counter(i);";
    a_mistake_of_its_own_is_found_with_no_instance: "model dtmc;
        template T(p) { when «1» skip; } //~ type: expected a bool";
    one_for_another_kind_of_model_may_go_unused: "model dtmc; template _Timer { clock t; invariant t <= 1; }";
    one_for_another_kind_of_model_cannot_be_used: "model dtmc;
        template Timer { clock «t»; } //~ model-kind: in the instance `A`
        automaton A = Timer();";
    number_of_arguments: "model mdp; action go; template T(p, action a) { on a when p skip; }
        automaton A = «T»(go); //~ arity: takes 2 arguments, but has 1";
    unknown_template_is_one_error: "model mdp; template Coin { var heads: bool = false; }
        automaton A = «Coim»(); //~ unknown-name: did you mean `Coin`?
        check always A.heads and A in up;";
    broken_instance_is_one_error: "model mdp; template Coin(p) { var heads: bool = false; }
        automaton A = Coin(1 + «)»; //~ syntax: expected an expression
        check always A.heads;";
    arguments_of_the_wrong_sort: "model mdp; const N = 1; action go; template T(action a, var v) { on a do v := 1; }
        automaton O { var own: 0..1 = 0; }
        automaton A = T(«1», //~ type: expected an action
          «N»); //~ read-only: expected a variable
        automaton B = T(go, «O.own»); //~ read-only: at the top level";
    a_plain_parameter_is_read_only: "model mdp; var n: 0..1 = 0;
        template T(v) { do «v» := 1; } //~ read-only: not marked `var`
        automaton A = T(n);";
    only_a_broadcast_is_emitted: "model mdp; action go;
        template T(action a) { emit «a» skip; } //~ not-broadcast: in the instance `A`
        automaton A = T(go);";
    only_a_real_has_a_derivative: "model hybrid; real x = 0; var n: 0..1 = 0;
        template T(var v) { flow «v»' == 1; } //~ type: in the instance `B`
        automaton A = T(x); automaton B = T(n);";
    indices_of_an_action_that_is_passed: "model mdp; action go[1..2, 1..2];
        template T(action a) { on «a»[1] skip; } //~ arity: in the instance `B`
        automaton A = T(go[1]); automaton B = T(go);";
    an_argument_that_needs_itself: "model mdp;
        template T(p) { const C = «p»; } automaton A = T(A.C); //~ cycle: depends on itself";
    a_template_is_no_automaton: "model mdp; template Coin { var heads: bool = false; }
        check always «Coin».heads; //~ unknown-name: make an automaton of it";
    a_template_in_an_automaton: "model mdp;
        automaton A { «template T» { //~ misplaced: at the top level
          «automaton B = T()»; } } //~ misplaced: at the top level";
    a_type_that_is_no_range: "model mdp; type Link = {up, down};
        var a[i in «Link»]: Link = up; //~ type: not a range of numbers";
    unknown_type: "model mdp; type Id = 1..2; import «\"a.sure\"»; //~ unreadable: a.sure
        var a: Other = 1;";
    a_set_of_the_wrong_things: "model mdp; var n: 0..1 = 0; automaton A { initial mode a {} }
        check always n in {0, «true»}; //~ type: cannot compare
        check always A in {a, «b»}; //~ unknown-name: has no mode `b`";
    an_extreme_of_nothing: "model mdp; const C = «min(i in 1..0: i)»; //~ empty-range: ranges over nothing";
    an_import_needs_its_quotes: "model mdp; import «parts»; //~ syntax: a path in quotes";
}

#[track_caller]
fn assert_same(short: &str, long: &str) {
    let [short, long] = [short, long].map(|text| without_spans(&model_of(text)));
    assert_eq!(short, long);
}

#[test]
fn an_instance_is_its_template_written_out() {
    assert_same(
        "model hybrid; param d in [0, 1]; real x = 0; var seen[1..2]: bool = false; action go[1..2]; const T = [3, 4];
         template Part(id, limits, ready, action own, action all, var level, var flags) {
           clock t;
           initial mode a {
             flow level' == id; invariant t <= limits[id - 1] + d;
             on own when ready do flags[id] := true goto b;
           }
           mode b { flow level' == 0; }
           on all[3 - id] when Part in b and Part.t > 1 skip;
         }
         automaton P[i in 1..2] = Part(i, T, not seen[3 - i], go[i], go, x, seen);",
        "model hybrid; param d in [0, 1]; real x = 0; var seen[1..2]: bool = false; action go[1..2]; const T = [3, 4];
         automaton P[i in 1..2] {
           clock t;
           initial mode a {
             flow x' == i; invariant t <= T[i - 1] + d;
             on go[i] when not seen[3 - i] do seen[i] := true goto b;
           }
           mode b { flow x' == 0; }
           on go[3 - i] when P[i] in b and P[i].t > 1 skip;
         }",
    );
}

#[test]
fn instances_may_watch_each_other() {
    assert_same(
        "model mdp; template Peer(other) { var n: 0..1 = 0; def idle = n == 0; when other do n := 1; }
         automaton Peer = Peer(B.idle); automaton B = Peer(Peer.idle);",
        "model mdp; automaton Peer { var n: 0..1 = 0; when B.n == 0 do n := 1; }
         automaton B { var n: 0..1 = 0; when Peer.n == 0 do n := 1; }",
    );
}

#[test]
fn a_type_is_its_values_written_out() {
    assert_same(
        "model mdp; const N = 2; type Id = 1..N, Link = {up, down}, Flag = bool; action go[Id];
         var link[i in Id]: Link = up; var f: Flag = true;
         automaton A[i in Id] { type Own = 0..i; var n: Own = 0; for j in Id { on go[j] do n := any in Own; } }
         check c: always forall(i in Id: link[i] in {up, down}) or f;",
        "model mdp; action go[1..2]; var link[i in 1..2]: {up, down} = up; var f: bool = true;
         automaton A[i in 1..2] { var n: 0..i = 0; for j in 1..2 { on go[j] do n := any in 0..i; } }
         check c: always forall(i in 1..2: link[i] == up or link[i] == down) or f;",
    );
}

#[test]
fn an_action_that_the_state_picks_is_an_edge_for_each() {
    let with = |edges: &str| format!("model mdp; action go[1..3]; var k: 2..3 = 2; automaton A {{ {edges} }}");
    assert_same(&with("on go[k] do k := 3;"), &with("for j in 1..3 { on go[j] when k == j do k := 3; }"));
}

#[test]
fn no_new_word_is_reserved() {
    let words = "import template type priority expect at from along unless possibly necessarily least greatest states \
                 mean initial any holds inf exp";
    for word in words.split(' ') {
        let text = "model dtmc; var @: 0..1 = 0; action @; automaton A { initial mode @ { on @ when @ == 0 do @ := 1 goto @; } }
            check @: probability(@ == 0 until @ == 1 within 2); check always @ <= 1;";
        assert_eq!(model_of(&text.replace('@', word)).checks.len(), 2);
    }
    assert_same(
        "model dtmc; var n: 0..1 = 0; def expected(i) = i + 1;
         check a: always n < expected(1); check b: expected(steps until n == 1);",
        "model dtmc; var n: 0..1 = 0; check a: always n < 2; check b: expected(steps until n == 1);",
    );
}

#[test]
fn a_habit_of_reuse_is_one_error_with_a_fix() {
    let template = "template T(n, action a, var v) { on a when n > 0 do v := 1; }";
    let model = format!(
        "model mdp;\naction go;\nvar x: 0..1 = 0;\ntype Id = 0..1;\ntype Link = {{up, down}};\n{template}\nautomaton A = T(1, go, x);\n"
    );
    for (meant, written) in [
        ("type Id = 0..1", "typedef int[0, 1] Id"),
        ("type Link =", "enum Link"),
        ("automaton A", "A"),
        ("template T", "automaton T"),
        ("(n, action a, var v)", "(const int n, chan a, var v)"),
    ] {
        let mut text = model.replace(meant, written);
        let reading = crate::read(&text);
        let [error] = &crate::errors(&reading)[..] else { panic!("{written}: {:#?}", reading.diagnostics) };
        error.fixes[0].edits.iter().rev().for_each(|(span, new)| text.replace_range(span.range(), new));
        assert_eq!(text, model);
    }
    for written in ["include \"a b.sure\";", "import 'a b.sure';", "import a b.sure;"] {
        let reading = crate::read(&format!("model mdp;\n{written}\n"));
        assert_eq!(reading.diagnostics[0].fixes[0].title, "Change to `import \"a b.sure\";`");
    }
}
