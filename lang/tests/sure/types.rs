crate::cases! {
    number_as_condition: "model dtmc; var n: 0..1 = 0; check c: never «n»; //~ type: expected a bool, found a number";
    bool_as_number: "model dtmc; var b: bool = true; check c: range(1 + «b»); //~ type: a bool is not 0 or 1";
    unlike_branches: "model dtmc; const N = if true then 1 else «false»; //~ type: unlike what comes before";
    unlike_items: "model dtmc; const T = [[1], «2»]; //~ type: unlike what comes before";
    wrong_member: "model dtmc; var s: {up, down} = up; var t: {hot, cold} = «up»; //~ type: expected `hot` or `cold`
        check c: never s == «hot»; //~ type: cannot compare `up` or `down` with `hot`";
    member_as_number: "model dtmc; var s: {up, down} = up; check c: never «s» < down; //~ type: expected a number";
    member_tested_with_in: "model dtmc; var s: {up, down} = up; check c: never «s» in up; //~ type: with `==`";
    automaton_as_value: "model dtmc; automaton A {} check c: never «A» > 0; //~ type: is an automaton";
    in_a_branch_that_is_never_taken: "model dtmc; const B = false and «1»; //~ type: expected a bool";
    in_an_empty_loop: "model dtmc; automaton A { for i in 1..0 { when «i» skip; } } //~ type: expected a bool";
    argument_of_the_wrong_type: "model dtmc;
        def twice(n) = 2 * «n»; //~ type: with the arguments given here
        check c: never twice(true) > twice(1);";
    definition_for_any_type: "model dtmc; var s: {up, down} = up; def same(a, b) = a == b;
        check c: never same(1, 2) or same(true, false) or same(s, down);";
    whole_table: "model dtmc; const T = [1, 2]; check c: never «T» > 0; //~ type: choose an item";
    path_as_number: "model dtmc; check c: probability(«(next true)» + 1 > 0); //~ type: a path formula";
    derivative_of_a_discrete_variable: "model hybrid; var n: 0..1 = 0;
        automaton A { flow «n»' == 1; } //~ type: only a real has a derivative";
    indices_and_arguments: "model dtmc; var a[i in 0..1]: bool = true; var n: 0..1 = 0; def f(x) = x;
        automaton P[i in 1..2] { initial mode m {} }
        check a: never «a»; //~ arity: takes 1 index, but has none
        check b: never «n»[0] > 0; //~ arity: takes no index
        check c: never «f»(1, 2); //~ arity: takes 1 argument, but has 2
        check d: never «a»(0); //~ arity: square brackets
        check e: never «P» in m; //~ arity: takes 1 index
        check f: never «pow(2)» > 0; //~ arity: takes 2 arguments";
    read_only: "model dtmc; const N = 1; automaton B { var y: 0..1 = 0; }
        automaton A[i in 0..1] { var x: 0..1 = 0;
          do «N» := 2; //~ read-only: is a constant
          do B.«y» := 1; //~ read-only: only by the automaton that declares it
          do A[1 - i].«x» := 1; //~ read-only: only by the automaton
          do A[i].x := 1;
        }";
    emit_without_broadcast: "model dtmc; action go; automaton A { emit «go» skip; } //~ not-broadcast: `go`";
    drawn_values: "model hybrid; real x = 0; var n: 0..3 = 0; var b: bool = true;
        automaton A {
          do «x := any in 0..1»; //~ type: write `any in [a, b]`
          do «n := any in [0, 1]»; //~ type: write `any in a..b`
          do «x := uniform in 0..1»; //~ type: cannot set a real
          do «b := any in 0..1»; //~ type: this variable is a bool
          do x := any in [0, x], n := any in 0..n;
        }";
}
