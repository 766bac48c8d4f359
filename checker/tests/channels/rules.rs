//! Each rule of UPPAAL's documented semantics, with answers that are worked out by hand.

use surely_model::EngineChoice;

use crate::{expect, expect_of};

#[test]
fn a_binary_channel_joins_one_sender_and_one_other_process() {
    expect(
        "chan c, own;
        process S
          A -> B | | c!
          A -> C | | own!
          A -> D | | own?
        process R(const int[0,1] id)
          A -> B | | c?
        system S, R;
        E<> S.B && R(0).B => true
        E<> S.B && R(1).B => true
        E<> R(0).B && R(1).B => false
        A[] S.B == (R(0).B or R(1).B) => true
        E<> S.C or S.D => false",
    );
}

#[test]
fn guards_read_the_old_state_and_the_sender_updates_first() {
    expect(
        "chan c; int v = 1, w;
        process R
          A -> B | v == 1 | c? | v = v * 10, w = v
          A -> C | v == 3 | c?
        process S
          A -> B | | c! | v += 2
        system R, S;
        A[] R.B imply v == 30 && w == 30 => true
        E<> R.B => true
        E<> R.C => false",
    );
}

#[test]
fn a_broadcast_takes_each_ready_listener_in_the_order_of_the_system_line() {
    expect(
        "broadcast chan b; int v;
        process L(const int[1,3] id)
          A -> B | id != 2 | b? | v = 10 * v + id
        process First
          A -> B | | b? | v = 10 * v + 7
          A -> C | | b? | v = 10 * v + 8
        process S
          A -> B | | b! | v = 5
          A -> C | | b?
          B -> D | | b!
        system First, S, L;
        A[] S.B imply v == 5713 or v == 5813 => true
        E<> v == 5713 => true
        E<> v == 5813 => true
        E<> L(2).B or S.C => false
        E<> S.D => true",
    );
}

#[test]
fn a_broadcast_goes_by_a_listener_just_where_its_clock_guard_is_false() {
    expect(
        "broadcast chan b; clock x;
        process S
          A -> B | | b!
          at B urgent
        process L
          A -> B | x >= 2 && x < 4 | b?
        system S, L;
        inf{L.B}: x => >= 2
        sup{L.B}: x => < 4
        sup{S.B && L.A && x <= 3}: x => < 2
        inf{S.B && L.A && x >= 3}: x => >= 4",
    );
}

#[test]
fn a_listener_whose_target_invariant_fails_blocks_the_broadcast() {
    expect(
        "broadcast chan b; clock x;
        process S
          A -> B | x >= 3 | b!
        process L
          A -> B | | b?
          at B | x <= 2
        system S, L;
        E<> S.B => false",
    );
}

#[test]
fn an_invariant_is_read_after_all_updates() {
    expect(
        "chan c; int v;
        process S
          A -> B | | c! | v = 5
          A -> C | | | v = 5
        process R
          A -> B | | c? | v -= 4
        process Watch
          at A | v <= 1
        system S, R, Watch;
        E<> S.B && v == 1 => true
        E<> S.C => false",
    );
}

#[test]
fn an_urgent_channel_stops_time_once_both_sides_are_ready() {
    expect(
        "urgent chan u; clock x; bool open;
        process S
          A -> B | open | u!
        process R
          at A | x <= 3
          A -> Ready | x >= 2
          Ready -> B | | u?
        process Opener
          at A | x <= 5
          A -> B | x == 5 | | open = true
        system S, R, Opener;
        sup{R.Ready}: x => <= 5
        inf{R.B}: x => >= 5
        sup{R.B}: x => inf",
    );
}

#[test]
fn an_urgent_channel_needs_a_partner_unless_it_is_a_broadcast() {
    let lonely = |declaration, latest| {
        expect(&format!(
            "{declaration} u; clock x;
            process S
              A -> B | | u!
              A -> C | | u?
            system S;
            sup{{S.A}}: x => {latest}"
        ));
    };
    lonely("urgent chan", "inf");
    lonely("urgent broadcast chan", "<= 0");
}

#[test]
fn an_urgent_channel_stops_time_by_its_guards_even_if_it_cannot_fire() {
    expect(
        "urgent chan u; clock x; int v;
        process S
          A -> B | | u!
          at B | v == 1
        process R
          A -> B | | u?
        system S, R;
        E<> S.B => false
        sup: x => <= 0",
    );
}

#[test]
fn an_urgent_location_stops_time_and_a_committed_one_the_others_too() {
    let between = |kind, is_seen| {
        expect(&format!(
            "clock x; int v;
            process P
              A -> B | | | v = 1, x = 0
              at B {kind}
              B -> C | | | v = 0
            process Spy
              A -> B | v == 1
            system P, Spy;
            sup{{P.B}}: x => <= 0
            E<> Spy.B => {is_seen}"
        ));
    };
    between("urgent", true);
    between("committed", false);
}

#[test]
fn any_committed_party_lets_a_synchronisation_fire() {
    expect(
        "chan c, d, e; broadcast chan b, unheard;
        process P
          at A committed
          A -> Received | | c?
          A -> Sent | | d!
          A -> Heard | | b?
          A -> Deaf | false | unheard?
        process Q
          A -> B | | c!
          A -> B | | d?
          A -> B | | b!
          A -> Early | | unheard!
          A -> Early | | e!
        process R
          A -> B | | e?
        system P, Q, R;
        E<> P.Received => true
        E<> P.Sent => true
        E<> P.Heard => true
        E<> Q.Early => false",
    );
}

#[test]
fn two_committed_processes_interleave() {
    expect(
        "int v;
        process P(const int[1,2] id)
          at A committed
          A -> B | | | v = 10 * v + id
        system P;
        E<> v == 12 => true
        E<> v == 21 => true",
    );
}

#[test]
fn a_guard_may_have_no_value_while_another_process_is_committed() {
    let reading = |kind, answer| {
        expect(&format!(
            "int a[2], i;
            process P
              A -> B | | | i = 2
              at B {kind}
              B -> C | | | i = 0
            process Q
              A -> B | a[i] == 1
            system P, Q;
            E<> Q.B => {answer}"
        ));
    };
    reading("committed", "false");
    reading("urgent", "index-out-of-bounds");
}

#[test]
fn a_channel_of_higher_priority_blocks_only_where_it_is_enabled() {
    expect(
        "chan low, high; chan priority low < default < high; clock x;
        process S
          A -> Low | | low!
          A -> Alone | x >= 1 && x <= 6
          A -> High | x > 2 | high!
          at Low urgent
          at Alone urgent
          at High | x <= 4
        process R
          A -> B | | low?
          A -> B | | high?
        system S, R;
        sup{S.Low && x <= 6}: x => < 1
        inf{S.Low && x >= 1}: x => > 6
        sup{S.Alone && x <= 4}: x => <= 2
        inf{S.Alone && x > 2}: x => > 4
        sup{S.A}: x => inf",
    );
}

#[test]
fn a_synchronisation_has_the_priority_of_its_highest_process() {
    expect(
        "chan c; int first;
        process Low
          A -> B | first == 0 | c! | first = 1
        process Middle
          A -> B | first == 0 | | first = 2
        process High
          A -> B | | c?
        system Low < Middle < High;
        E<> first == 1 => true
        E<> first == 2 => false",
    );
}

#[test]
fn only_a_listener_that_hears_raises_a_broadcast() {
    expect(
        "broadcast chan b; clock x;
        process Low
          A -> B | | b!
          at B urgent
        process Middle
          A -> A
        process High
          A -> B | x >= 3 | b?
        system Low < Middle < High;
        inf{Low.B}: x => >= 3",
    );
}

#[test]
fn channels_are_compared_before_processes_and_commitment_before_both() {
    expect(
        "broadcast chan b; chan priority default < b; int first;
        process Atomic
          at A committed
          A -> B
        process Low
          A -> B | first == 0 | b! | first = 1
        process High
          A -> B | first == 0 | | first = 2
        system Atomic < Low < High;
        E<> first == 1 => true
        E<> first == 2 => false",
    );
}

#[test]
fn a_select_and_an_index_pick_the_channel() {
    expect(
        "chan c[3]; int[0,2] i = 2, got;
        process S
          A -> B | | c[i]! | i = 1
          B -> C | | c[i]!
        process R
          A -> A | | c[e]? | got = e | e: int[0,2]
        system S, R;
        A[] (S.B imply got == 2) && (S.C imply got == 1) => true
        E<> S.C => true",
    );
}

#[test]
fn functions_read_and_set_variables_and_clocks() {
    expect(
        "clock x, y; int a[4] = {3, 1, 4, 2};
        int largest() { int most = 0; for (i : int[0,3]) if (a[i] > most) most = a[i]; return most; }
        void drop(clock &c) { for (i : int[0,3]) if (a[i] == largest()) { a[i] = 0; c = i; return; } }
        process P
          at A | x <= largest()
          A -> B | x == largest() | | drop(x)
          at B | x <= largest()
        system P;
        sup{P.B}: y => <= 5
        inf{P.B}: x => >= 2
        A[] P.B imply y - x == 2 && largest() == 3 => true",
    );
}

#[test]
fn an_error_in_a_function_is_reported_with_the_run_to_it() {
    for (body, code) in [
        ("a[n] = 1;", "index-out-of-bounds"),
        ("for (i : int[0,1]) small += n;", "out-of-range"),
        ("int[0,1] local = n;", "out-of-range"),
        ("for (i : int[0,0]) small = 1 / (2 - n);", "division-by-zero"),
        ("for (i : int[0,0]) small = n * 30000 * 40000 > 0;", "overflow"),
        ("x = 1 - n;", "out-of-range"),
    ] {
        expect(&format!(
            "int a[2]; int[0,2] n; int[0,3] small; clock x;
            void f() {{ {body} }}
            process P
              A -> A | n < 2 && x >= 1 | | n++, f()
            system P;
            A[] n <= 2 => {code}"
        ));
    }
    expect(
        "int a[2]; int[0,2] n;
        bool f() { for (i : int[0,2]) if (i == n && a[i] == 0) return true; return false; }
        process P
          A -> A | f() | | n++
        system P;
        A[] n <= 2 => index-out-of-bounds",
    );
}

#[test]
fn an_update_that_cannot_run_makes_no_error() {
    let failing = |system, guard, answer| {
        expect(&format!(
            "int[0,1] v = 1; clock x;
            void f() {{ while (v > 0) v++; }}
            process Bad
              at A | x <= 2
              A -> B | {guard} | | f()
            process Other
              A -> A
            system {system};
            E<> Bad.B => {answer}"
        ));
    };
    failing("Bad, Other", "x >= 2", "out-of-range");
    failing("Bad, Other", "x > 2", "false");
    failing("Bad < Other", "x >= 2", "false");
}

/// The low task needs 4 and is put off twice for 1, unless it is done by then.
#[test]
fn a_stopwatch_counts_only_while_it_runs() {
    expect_of(
        &[EngineChoice::Auto, EngineChoice::Polyhedra],
        "clock work, now; bool runs = true;
        process Task
          at A | work <= 4 && work' == runs
          A -> Done | work == 4
          at Done urgent
        process Interrupt
          clock x; int[0,2] n;
          Idle -> Busy | n < 2 && x >= 2 | | runs = false, x = 0, n++
          at Busy | x <= 1
          Busy -> Idle | x == 1 | | runs = true, x = 0
        system Task, Interrupt;
        inf{Task.Done}: now => >= 4
        sup{Task.Done}: now => <= 6
        A[] Task.A imply now - work <= Interrupt.n => true
        E<> Task.Done && Interrupt.n == 2 && now < 5 => false",
    );
}

#[test]
fn an_extremum_may_be_infinite_or_have_no_state() {
    expect(
        "clock x, y; int[0,9] n = 4;
        process P
          at A | x <= 1
          A -> A | x == 1 | | x = 0, n = (n + 3) % 9
          A -> B | false
        system P;
        sup: n => <= 7
        inf: n => >= 1
        sup: x => <= 1
        sup: y => inf
        inf{n == 1}: y => >= 2
        sup{P.B}: n => empty",
    );
}

#[test]
fn idling_makes_no_clock_grow_if_the_way_on_closes() {
    expect(
        "clock x, y;
        process P
          A -> B | x == 2 | | x = 0
          at B | x < 3
          A -> Any | x >= 2 | | x = 0
          at Any | x < 3
        system P;
        sup{P.B}: y => < 5
        sup{P.Any}: y => inf",
    );
}

#[test]
fn a_run_keeps_off_the_differences_that_would_bring_in_a_listener() {
    expect(
        "broadcast chan b; clock x, y;
        process S
          A -> B | | | x = 0
          B -> C | | b!
          at C urgent
        process L
          A -> B | y - x <= 1 | b?
        system S, L;
        E<> S.C && L.A => true
        inf{S.C && L.A}: y => > 1",
    );
}
