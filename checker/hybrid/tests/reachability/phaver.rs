//! What PHAVer's automata and commands mean, with answers worked out by hand.

use surely_lang::{Language, Request, Source};

use crate::scripts::{RAMP, expect, expect_reach};
use crate::{PATIENCE, answers, summary, without};

#[test]
fn numbers_comments_and_connectives() {
    expect_reach(
        "k := 5 --3\n; k := k * 010 / 1e2; /* x /* y */
         automaton a contr_var: x; loc l: while true wait { x' == 0 }; initially: l & x == 1/2*k + 2.5e-1; end",
        &[
            ("l & x == 0.5", true),
            ("l & x == 0.5 | x == 1 & x == 2", false),
            ("l & x == 1 & x == 2 | x == 0.5", true),
            ("l & !x == 1 & x == 2", false),
            ("l & !(x == 1 & x == 2)", true),
            ("l & 0.5 < x <= 1", false),
        ],
    );
}

#[test]
fn soft_keywords_are_names_and_a_constant_hides_a_variable() {
    expect_reach(
        "y := 3;
         automaton a state_var: do, wait; input_var: y; synclabs: sync;
         loc goto: while wait <= y wait { wait' == 1 & do' == 0 }
           when wait >= y do { do' == wait & wait' == 0 } sync sync goto end;
         loc end: while true wait { false }
         initially goto & do == 0 & wait == 0; end",
        &[("end & do == 3", true), ("end & do < 3 | do > 3", false)],
    );
}

#[test]
fn a_jump_keeps_chooses_or_guards() {
    expect_reach(
        "PARSER_FIX_DPOST = true;
         automaton a contr_var: x, y; parameter: k;
         loc l: while true wait { false };
           when true sync TAU goto same;
           when true sync TAU do { x' == 9 } goto part;
           when true sync TAU do { x <= x' <= y & x >= 1 & y' == x } goto any;
           when true sync TAU do { k' == k + 1 } goto never;
           when true sync TAU goto narrow;
         loc same: while true wait { false }; loc part: while true wait { false }; loc any: while true wait { false };
         loc never: while true wait { false }; loc narrow: while x <= 1 | x >= 2 wait { false };
         initially: l & 0 <= x <= 2 & y == 5; end",
        &[
            ("same & !(x <= 2 & y == 5)", false),
            ("part & !(x == 9 & y == 5)", false),
            ("any & x == 4 & y == 1", true),
            ("any & y < 1", false),
            ("never & true", false),
            ("narrow & 1 < x < 2", false),
            ("narrow & x == 2 & k == -40", true),
        ],
    );
}

#[test]
fn an_undeclared_location_is_free_and_a_second_declaration_wins() {
    expect_reach(
        "automaton a contr_var: x;
         loc l: while x <= 1 wait { x' == 1 }; when x == -2 sync TAU goto nowhere;
         loc l: while x >= -2 wait { x' == -1 };
         initially: l & x == 0; end",
        &[("l & x > 0", false), ("l & x == -2", true), ("nowhere & x == 100", true)],
    );
}

#[test]
fn labels_synchronise_those_that_declare_them() {
    expect_reach(
        "automaton p synclabs: m{x, y}, tau;
         loc p0: while true wait {}; when true sync m{x, y} goto p1; when true sync tau goto p2; when true sync TAU goto p3;
         loc p1: while true wait {}; loc p2: while true wait {}; loc p3: while true wait {};
         initially: p0 & true; end
         automaton q synclabs: mx, tau;
         loc q0: while true wait {}; when true sync mx goto q1; when true sync TAU goto q2;
         loc q1: while true wait {}; loc q2: while true wait {};
         initially: q0 & true; end
         a = p & q;",
        &[
            ("p1~q1 & true", true),
            ("p1~q0 & true", true),
            ("p0~q1 & true", false),
            ("p2$ & true", false),
            ("p3?q0 & true", true),
            ("$3$1 & true", false),
        ],
    );
}

#[test]
fn only_a_joint_step_changes_what_two_control() {
    expect_reach(
        "automaton p contr_var: x; synclabs: both;
         loc p0: while true wait { x' == 0 };
           when true sync TAU do { x' == 1 } goto alone; when true sync both do { 1 <= x' <= 3 } goto joint;
         loc alone: while true wait { x' == 0 }; loc joint: while true wait { x' == 0 };
         initially: p0 & x == 0; end
         automaton q contr_var: x; synclabs: both;
         loc q0: while true wait { true }; when true sync both do { 2 <= x' <= 4 } goto q0;
         initially: q0 & true; end
         a = p & q;",
        &[("alone$ & true", false), ("joint$ & x == 2.5", true), ("joint$ & x < 2 | x > 3", false)],
    );
}

#[test]
fn urgency_needs_the_partner_and_the_target_invariant() {
    expect_reach(
        "automaton p contr_var: x; synclabs: go;
         loc p0: while true wait { x' == 1 }; when x >= 1 ASAP sync go goto p1; when x >= 3 sync TAU goto p2;
         loc p1: while x >= 3 wait { x' == 0 }; loc p2: while true wait { x' == 0 };
         initially: p0 & x == 0; end
         automaton q input_var: x; synclabs: go;
         loc q0: while true wait { true }; when x >= 2 sync go goto q0;
         initially: q0 & true; end
         a = p & q;",
        &[("p1$ & x == 3", true), ("p2$ & x == 3", true), ("$ & x > 3", false)],
    );
    expect_reach(
        "automaton a contr_var: x;
         loc l: while true wait { x' == 1 }; when x > 2 ASAP sync TAU goto m; loc m: while true wait { true };
         initially: l & x == 0; end",
        &[("l & x == 2", true), ("l & x > 2, m & true", false)],
    );
}

#[test]
fn an_option_takes_effect_where_it_stands() {
    expect(&format!(
        "{RAMP} later = a.{{ $ & x > 0 }};
         REACH_USE_TIME_ELAPSE = false; still = a.reachable; ELAPSE_TIME = true; moving = a.reachable;
         still.is_intersecting(later); // => false
         moving.is_intersecting(later); // => true"
    ));
}

#[test]
fn commands_on_sets() {
    expect(
        "automaton a contr_var: x, y; loc p: while true wait {}; loc q: while true wait {}; initially: p & true; end
         s = a.{ p & 0 <= x <= 2 & y == x, q & 1 <= x <= 3 & y == x };
         some = s.loc_union; line = a.{ $ & 0 <= x <= 3 & y == x }; some.contains(line); // => true
         each = s.loc_intersection; middle = a.{ $ & 1 <= x <= 2 & y == x }; middle.contains(each); // => true
         each.contains(middle); // => true
         t = s; t.project_to(y); strip = a.{ q & 1 <= y <= 3 }; t.contains(strip); // => true
         s.contains(strip); // => false
         t = s; t.remove(y); t.rename(x, y); t.contains(strip); // => true
         t = s; t.difference_assign(middle); t.is_intersecting(middle); // => false
         t.is_empty; // => false
         t.difference_assign(s); each = t.loc_intersection; each.contains(strip); // => true",
    );
}

#[test]
fn commands_on_automata() {
    expect(&format!(
        "{RAMP} far = a.{{ there & true }}; origin = a.{{ here & x == 0 }};
         s = a.initial_states; origin.contains(s); // => true
         wide = a.{{ here & x >= 0 }}; b = a; b.initial_states(wide); s = b.initial_states; s.contains(wide); // => false
         s = a.get_invariants; walls = a.{{ here & x <= 2, there & x <= 6 }}; s.contains(walls); // => true
         walls.contains(s); // => true
         b = a; low = a.{{ $ & x <= 4 }}; b.invariant_assign(low); r = b.reachable; r.is_intersecting(far); // => false
         r = a.is_reachable(far); r.is_intersecting(far); // => true
         r.intersection_assign(far); b = a; b.initial_states(r); s = b.reachable; far.contains(s); // => true
         automaton idle loc i: while true wait {{}}; initially: i & true; end
         free = a & idle; idle.add_label(go); held = a & idle; far = free.{{ there$ & true }};
         r = free.reachable; r.is_intersecting(far); // => true
         r = held.reachable; r.is_intersecting(far); // => false"
    ));
}

/// PHAVerLite 0.7 answers each of these the other way, or crashes.
mod where_phaverlite_errs {
    use super::*;

    #[test]
    fn strict_rates_stay_strict() {
        expect_reach(
            "automaton a contr_var: x, t; loc l: while true wait { 0 < x' < 1 & t' == 1 }; initially: l & x == 0 & t == 0; end",
            &[("l & x == t & t > 0", false), ("l & x == 0 & t > 0", false), ("l & 2*x == t & t > 0", true)],
        );
    }

    #[test]
    fn a_free_derivative_needs_time() {
        expect_reach(
            "automaton a contr_var: x, t; loc l: while true wait { t' == 1 }; initially: l & x == 0 & t == 0; end",
            &[("l & t == 0 & x > 0", false), ("l & t == 0.001 & x == 1000", true)],
        );
    }

    #[test]
    fn an_empty_flow_keeps_its_states_and_an_empty_invariant_takes_none() {
        expect_reach(
            "automaton a contr_var: x;
             loc l: while true wait { x' == 0 }; when true sync TAU goto still; when true sync TAU goto shut;
             loc still: while true wait { x' == 1 & x' == 2 };
             loc shut: while false wait { true }; when true sync TAU goto beyond;
             loc beyond: while true wait { true };
             initially: l & x == 0; end",
            &[("still & x == 0", true), ("still & x > 0", false), ("shut & true, beyond & true", false)],
        );
    }

    #[test]
    fn time_goes_on_past_an_urgent_guard() {
        expect_reach(
            "automaton a contr_var: x;
             loc l: while true wait { x' == 1 }; when x == 2 ASAP sync TAU goto m;
             loc m: while true wait { x' == 0 };
             initially: l & x == 0, l & x == 3; end",
            &[("l & x == 4", true), ("l & 2 < x < 3", false), ("m & x == 2", true)],
        );
    }

    #[test]
    fn an_input_with_no_owner_is_free_in_a_jump() {
        expect_reach(
            "automaton a contr_var: x; input_var: u;
             loc l: while true wait { false }; when true sync TAU do { x' == 1 } goto m;
             loc m: while true wait { false };
             initially: l & x == 0 & u == 0; end",
            &[("l & u == 7", false), ("m & u == 7", true)],
        );
    }

    #[test]
    fn a_negative_divisor_leaves_the_comparison_alone() {
        expect_reach(
            "automaton a contr_var: x; loc l: while x <= 4/(-2) wait { x' == 1 }; initially: l & x == -5; end",
            &[("l & x == -2", true), ("l & x > -2", false)],
        );
    }

    #[test]
    fn the_invariants_clip_a_start_that_is_given() {
        expect(&format!("{RAMP} outside = a.{{ here & x >= 3 }}; r = a.reachable(outside); r.is_empty; // => true"));
    }

    #[test]
    fn patterns_stand_for_locations() {
        expect(&format!(
            "{RAMP} h = a.{{ h$ & true }}; e = a.{{ $e & true }}; none = a.{{ z$ & true }};
             h.is_intersecting(e); // => true
             none.is_empty; // => true
             all = a.{{ $ & 0 <= x <= 1 }}; start = a.{{ here & 0 <= x <= 1, there & 0 <= x <= 1 }};
             r = a.reachable(start); r.contains(all); // => true"
        ));
    }

    #[test]
    fn sets_pair_their_variables_by_name() {
        expect(
            "automaton a contr_var: x; loc p: while true wait { x' == 0 }; initially: p & x == 1; end
             automaton b contr_var: y; loc q: while true wait { y' == 0 }; initially: q & y == 2; end
             ab = a & b; ba = b & a; r = ab.reachable; s = ba.reachable;
             r.contains(s); // => true
             r.is_intersecting(s); // => true
             swapped = ba.{ $ & x == 2 & y == 1 }; r.is_intersecting(swapped); // => false",
        );
    }

    #[test]
    fn reverse_after_a_search_turns_the_edges() {
        expect(&format!(
            "{RAMP} forward = a.reachable; forward.is_empty; // => false
             a.reverse; goal = a.{{ there & x == 6 }}; back = a.reachable(goal);
             origin = a.{{ here & x == 0 }}; back.contains(origin); // => true
             from = a.{{ here & x == 2 }}; back = a.reachable(from);
             far = a.{{ there & true }}; back.is_intersecting(far); // => false"
        ));
    }

    #[test]
    fn options_that_tune_change_no_answer() {
        for option in
            ["TIME_POST_ITER = 1;", "SEARCH_METHOD = 0;", "REACH_MAX_ITER = 1;", "REACH_USE_CONVEX_HULL = true;"]
        {
            expect_reach(
                &format!("{option} {RAMP}"),
                &[("here & x == 1", true), ("there & x == 6", true), ("$ & x == 3", false)],
            );
        }
    }
}

#[test]
fn a_parameter_that_the_caller_fixes_stays_fixed_from_another_start() {
    let text =
        "automaton a contr_var: x; parameter: k; loc l: while x <= k wait { x' == 1 }; initially: l & x == 0; end
        start = a.{ l & x == 1 }; top = a.{ l & x == 3 }; beyond = a.{ l & x > 3 };
        r = a.reachable(start); r.is_intersecting(top); r.is_intersecting(beyond);
        start.project_to(x); r = a.reachable(start); r.is_intersecting(top); r.is_intersecting(beyond);
        a.initial_states(start); r = a.reachable; r.is_intersecting(top); r.is_intersecting(beyond);";
    let sources = [Source { name: "test".into(), language: Language::Phaver, text: text.into() }];
    let request = Request { sources: &sources, constants: &[("k".into(), "3".into())], full_index: false };
    let model = surely_lang::read(request).model.expect("the program is sound");
    let found: Vec<_> = answers(&model, &without(&[]), PATIENCE).iter().map(summary).collect();
    assert_eq!(found, ["Truth(true)", "Truth(false)"].repeat(3));
}
