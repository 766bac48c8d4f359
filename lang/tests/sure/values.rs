//! Mistakes that show once constants are known.

crate::cases! {
    not_constant: "model dtmc; var n: 0..3 = 0;
        const K = «n + 1»; //~ not-constant: depends on `n`
        check a: never exists(i in 0..«n»: i > 0); //~ not-constant: declared here
        check b: never exists(i in 0..1 where «i < n»: i > 0); //~ not-constant: `n`
        check c: probability(eventually true within «n»); //~ not-constant: `n`";
    arithmetic: "model dtmc;
        const A = 1 / «(2 - 2)»; //~ arithmetic: division by zero
        const B = «pow(4, 0.5)»; //~ arithmetic: not a whole number
        const C = «mod(4, 0)»; //~ arithmetic: division by zero
        const D = A + B + C;";
    fractions: "model dtmc;
        var n: 0..«3 / 2» = 0; //~ not-whole: this is 3/2
        var m: 0..3 = «0.5»; //~ not-whole: `floor`
        automaton A { do m := «1 / 3»; } //~ not-whole: 1/3
        check c: probability(eventually true within «1.5»); //~ not-whole: counts steps";
    out_of_range: "model dtmc;
        var n: 0..3 = «4»; //~ out-of-range: 4 is outside the range 0..3 of `n`
        var m: 0..«1e30» = 0; //~ out-of-range: 64 bits
        automaton A { do n := «-1»; } //~ out-of-range: -1";
    percent_for_probability: "model dtmc; check c: probability(next true) > «99»; //~ out-of-range: between 0 and 1";
    empty_ranges: "model hybrid;
        var n: «3..0» = 0; //~ empty-range: 3..0 is empty
        real x in [«1, 0»]; //~ empty-range: [1, 0] is empty
        var m: 0..1 = 0; automaton A { do m := uniform in «1..0»; } //~ empty-range: nothing to draw";
    out_of_bounds: "model dtmc; var a[i in 1..3]: bool = true; action go[1..3];
        automaton A[i in 1..3] {
          when a[«i + 1»] skip; //~ out-of-bounds: index 4 is outside `a`, whose indices are 1..3 (with i = 3)
          on go[«i - 1»] skip; //~ out-of-bounds: (with i = 1)
        }";
    only_what_is_needed_is_evaluated: "model dtmc; var a[i in 1..3]: 0..1 = 0; action go[1..2];
        automaton A[i in 1..3] {
          when i > 1 and a[i - 1] > 0 skip;
          when i == 1 or a[i - 1] > 0 skip;
          when i > 1 implies a[i - 1] > 0 skip;
          do a[i] := if i > 1 then a[i - 1] else 0;
          when i > 1 do a[i - 1] := 1 / (i - 1) * (i - 1);
          on go[i] when i < 3 skip;
          on go[i - 1] when i > 1 skip;
          choose { min(i - 1, 1): do a[i - 1] := 0; 1 - min(i - 1, 1): skip; }
        }";
    what_only_a_run_reaches_is_left_to_the_run: "model dtmc; var a[i in 1..3]: 0..1 = 0;
        automaton A[i in 1..3] { when a[i] > 0 do a[i + 1] := i; }
        check c: never a[1] > 0 and (a[4] > 0 or 1 / 0 > 0);";
    a_guarded_mistake_outside_a_family_is_a_warning: "model dtmc; var n: 0..1 = 0;
        automaton A { when n > 0 do n := «2»; } //~ out-of-range: a run that gets here";
    distribution: "model dtmc; automaton A {
        «choose» { 0.5: skip; 0.4: skip; } //~ bad-distribution: sum to 9/10
        «choose» { for i in 1..3 { 0.333: skip; } } //~ bad-distribution: `1/3`
        choose { «-1»: skip; 2: skip; } //~ negative: a probability
        }";
    negative_rate: "model ctmc; automaton A { rate «1 - 2» skip; } //~ negative: a rate
        check c: probability(eventually true within «-1»); //~ negative: a bound";
    double_write: "model dtmc; var n: 0..3 = 0; automaton A {
        do n := 1, «n := 2»; //~ double-write: also assigned here
        do «for i in 1..2: n := i»; //~ double-write: `n`
        }";
    options: "model dtmc;
        check a: never false with { «epsilom»: 0.1 }; //~ bad-option: did you mean `epsilon`?
        check b: never false with { epsilon: «2» }; //~ bad-option: between 0 and 1
        check c: never false with { engine: «sampel» }; //~ bad-option: did you mean `sample`?
        check d: never false with { seed: «-1» }; //~ bad-option: a whole number
        check e: never false with { depth: 1, «depth»: 2 }; //~ duplicate: set twice
        check f: never false with { relative: «1» }; //~ type: a bool";
}
