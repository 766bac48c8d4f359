//! Each mistake gives one error, and the rest of the file is still read.

crate::cases! {
    missing_semicolon: "model dtmc;
        const N = «3» //~ syntax: expected `;` after this
        const M = N + «K»; //~ unknown-name: `K`";
    missing_semicolon_before_a_brace: "model dtmc;
        automaton A { initial mode a { goto «a» } } //~ syntax: expected `;`";
    missing_semicolon_between_edges: "model dtmc;
        automaton A { var x: 0..1 = 0;
          when x == 0 do x := «1» //~ syntax: expected `;`
          when x == 1 do x := 0;
        }";
    missing_semicolon_between_branches: "model dtmc;
        automaton A { initial mode a { choose {
          0.5: goto «a» //~ syntax: expected `;`
          0.5: goto a;
        } } }";
    missing_operand: "model dtmc;
        automaton A { var x: 0..1 = 0;
          when x > «do» x := 1; //~ syntax: expected an expression, found `do`
          do x := «y»; //~ unknown-name: `y`
        }";
    half_typed_line_leaves_the_next_alone: "model dtmc;
        const A = 1 «+» //~ syntax: expected an expression after this
        const B = A;
        check c: never B > A;";
    keyword_as_an_operand_starts_no_statement: "model dtmc;
        const A =
          flow «3», B = 1; //~ syntax: found `3`
        check c: never B > A;";
    missing_semicolon_before_a_condition: "model hybrid;
        automaton A { real x = «0» //~ syntax: expected `;`
          invariant 0 <= «y»; //~ unknown-name: `y`
        }";
    broken_declaration_still_declares: "model dtmc;
        var s: {up, down} = «;» //~ syntax: expected an expression
        def f(a) = a «a»; //~ syntax: found `a`
        check c: never s == up and f(1) > 0;";
    broken_family_head_keeps_its_body: "model dtmc;
        automaton A[i in 1..«]» { //~ syntax: expected an expression
          var x: 0..1 = 0;
          when x < i do x := «j»; //~ unknown-name: `j`
        }
        check c: never A[1].x > 0;";
    unclosed_parenthesis: "model dtmc;
        const N = 2 * «(»1 + (2 - 3); //~ unclosed: this `(` is never closed";
    unclosed_mode: "model dtmc;
        automaton A {
          initial mode a «{» //~ unclosed: this block is never closed
            goto b;
          mode b { goto a; }
        }
        check c: never A in b;";
    unclosed_last_mode: "model dtmc;
        automaton A {
          initial mode a «{» //~ unclosed: it seems to end here
            goto a;
        }
        check c: never A in a;";
    unclosed_automaton: "model dtmc;
        automaton A «{» //~ unclosed: never closed
          initial mode a { goto a; }
        check c: never A in a;";
    unclosed_comment: "model dtmc; «/*» const N = 3; //~ unclosed: this comment";
    missing_opening_brace: "model dtmc;
        automaton A {
          initial mode «a» //~ syntax: expected `{`
            goto a;
          }
        }";
    stray_brace: "model dtmc;
        automaton A { skip; } «}» //~ syntax: closes no block";
    misspelt_keyword: "model dtmc;
        «automatn» A { //~ syntax: did you mean `automaton`?
          initial mode a { goto a; }
        }
        check c: never A in a;";
    misspelt_declaration: "model dtmc;
        «cosnt» N = 3; //~ syntax: did you mean `const`?
        «acton» go; //~ syntax: did you mean `action`?
        automaton A { on go when N > 0 skip; }";
    misspelt_property: "model dtmc;
        check c: «probabilty»(eventually true); //~ syntax: did you mean `probability`?";
    foreign_operators: "model dtmc; var x: 0..1 = 0;
        check a: never x > 0 «&&» true; //~ foreign-operator: write `and`
        check b: never x > 0 «|» true; //~ foreign-operator: write `or`
        check c: never «!»(x > 0); //~ foreign-operator: write `not`
        check d: never x «=» 0; //~ foreign-operator: write `==`
        check e: never x > 0 «=>» true; //~ foreign-operator: write `implies`
        check f: never x > 0 «∧» true; //~ foreign-operator: write `and`
        automaton A { do x «=» 1; } //~ foreign-operator: write `:=`
        const N «:=» 1; //~ foreign-operator: write `=`
        «#» a note //~ foreign-operator: starts with `//`";
    power_sign: "model dtmc; const N = 2 «^» 3; //~ syntax: `pow(a, b)`";
    conditional_sign: "model dtmc; const N = true «?» 1 : 2; //~ syntax: `if c then a else b`";
    implicit_product: "model dtmc; const K = 1; const N = 2«K»; //~ syntax: `2 * x`";
    typed_constant: "model dtmc; const «int» N = 3; //~ syntax: names no type
        check c: never N > 0;";
    no_initial_value: "model dtmc; var n: 0..3«;» //~ syntax: needs an initial value";
    no_value: "model dtmc; const N«;» //~ syntax: needs a value here";
    no_range: "model dtmc; var n «=» 3; //~ syntax: needs a range";
    reserved_word_as_name: "model dtmc; const «when» = 3; //~ syntax: reserved word";
    edge_out_of_order: "model dtmc; automaton A { initial mode a {
        goto a «when» true; //~ syntax: come in the order
        } }";
    invalid_character: "model dtmc; const N = «$»3; //~ syntax: U+0024";
    keywords_as_names: "model ctmc;
        const rate = 2, max = 3, count = 1, time = 4, range = 5;
        var mode: {on, off} = on;
        var flow: bool = false;
        def sum(action) = action + max(max, count);
        automaton model { initial mode initial { when mode == on rate rate do flow := true goto initial; } }
        check never: probability(eventually flow and count(i in 1..range: i > count) > sum(1) within time);
        check range: range(range when model in initial);";
    unicode_names: "model hybrid; const größe = 1; real θ = größe; automaton 炉 { flow θ' == 1; }";
}
