use surely_engine::{Answer, Budget, Finding};
use surely_lang::Language;

use super::is_apart;
use crate::dead_variables::{assert_is_a_run, demanding};
use crate::{answer_with, assert_encloses, read, solve, without};

/// With the default settings. Each must be found apart, and its trace must be a run.
fn answers(text: &str) -> Vec<Answer> {
    let model = read(Language::Sure, text);
    let answers: Vec<_> = solve(&model, &without(&[]), &Budget::default()).into_iter().map(Result::unwrap).collect();
    for answer in &answers {
        assert!(is_apart(answer), "{answer:?}");
        answer.trace.iter().for_each(|trace| assert_is_a_run(&model, trace));
    }
    answers
}

/// That more than `most` of some independent events happen.
fn more_than(most: usize, chances: impl Iterator<Item = f64>) -> f64 {
    let mut counts = vec![1.0];
    for chance in chances {
        counts.push(0.0);
        for count in (0..counts.len()).rev() {
            counts[count] = counts[count] * (1.0 - chance) + count.checked_sub(1).map_or(0.0, |it| counts[it] * chance);
        }
    }
    counts[most + 1..].iter().sum()
}

#[test]
fn unlike_servers_keep_their_digits_next_to_0_and_to_1() {
    let answers = answers(
        "model ctmc;
         automaton S[i in 1..40] { initial mode up { rate i * 1e-6 goto down; } mode down { rate 1 goto up; } }
         def lost = count(i in 1..40: S[i] in down) > 3;
         check longrun(lost);
         check longrun(not lost);
         check 1 - longrun(not lost);
         check probability(lost at 2);
         check longrun(count(i in 1..40: S[i] in down));
         check longrun(not lost) >= 1 - 1e-14;",
    );
    let down = |i: u32| f64::from(i) / (1e6 + f64::from(i));
    let lost = more_than(3, (1..=40).map(down));
    assert_encloses(&answers[0], lost);
    let (low, high) = answers[1].estimate.as_ref().unwrap().complement.unwrap();
    assert!(low <= lost && lost <= high && high - low <= 1e-6 * high, "{lost} {low} {high}");
    assert_encloses(&answers[2], lost);
    assert_encloses(&answers[3], more_than(3, (1..=40).map(|i| down(i) * -(-2.0 - 2e-6 * f64::from(i)).exp_m1())));
    assert_encloses(&answers[4], (1..=40).map(down).sum());
    assert!(lost > 1e-14 && matches!(answers[5].finding, Finding::Violated));
}

#[test]
fn parts_that_are_not_repaired_have_a_lifetime() {
    let answers = answers(
        "model ctmc;
         automaton Rack {
           var dead[1..30]: bool = false;
           for i in 1..30 { when not dead[i] rate 1 / 100 do dead[i] := true; }
         }
         def lost = count(i in 1..30: Rack.dead[i]) > 20;
         check probability(eventually lost within 10);
         check expected(time until lost);
         check probability(eventually lost) < 0.5;",
    );
    assert_encloses(&answers[0], more_than(20, (0..30).map(|_| -(-0.1_f64).exp_m1())));
    assert_encloses(&answers[1], (10..=30).map(|left| 100.0 / f64::from(left)).sum());
    assert_eq!(answers[2].trace.as_ref().unwrap().steps.len(), 21);
}

/// The mean time until one of `count` like pairs is down, from the chain that counts the pairs with one part down.
fn lifetime_of_pairs(count: u32, (failure, repair): (f64, f64)) -> f64 {
    // From one more pair hit: the mean time until there is one less or the end, and the chance of the end.
    let (mut time, mut ends) = (0.0, 0.0);
    for hit in (0..=count).rev() {
        let (up, hit) = (2.0 * failure * f64::from(count - hit), f64::from(hit));
        let ending = hit * failure + up * ends;
        (time, ends) = ((1.0 + up * time) / (ending + hit * repair), ending / (ending + hit * repair));
    }
    time
}

#[test]
fn a_series_of_pairs_with_repair_has_a_lifetime_however_stiff() {
    for failure in [1e-8, 1e-3, 0.3] {
        let answers = answers(&format!(
            "model ctmc;
             automaton Pair[j in 1..20] {{
               var down: 0..2 = 0;
               when down < 2 rate (2 - down) * {failure} do down := down + 1;
               when down > 0 rate 2 do down := down - 1;
             }}
             check expected(time until exists(j in 1..20: Pair[j].down == 2));"
        ));
        assert_encloses(&answers[0], lifetime_of_pairs(20, (failure, 2.0)));
    }
}

#[test]
fn blocks_of_parts_with_repair_are_joined() {
    let answers = answers(
        "model ctmc;
         automaton Part[j in 1..20, k in 1..2] {
           initial mode up { rate 1e-4 goto down; } mode down { rate 2 goto up; }
         }
         check expected(time until not forall(j in 1..20: Part[j, 1] in up or Part[j, 2] in up));",
    );
    assert_encloses(&answers[0], lifetime_of_pairs(20, (1e-4, 2.0)));
    assert_eq!(answers[0].stats["independent_groups"], 20);
}

#[test]
fn a_stiff_pair_in_series_with_parts_that_wear_out() {
    let text = "model ctmc;
        automaton Pair {
          var down: 0..2 = 0;
          when down < 2 rate (2 - down) * 0.01 do down := down + 1;
          when down > 0 rate 100 do down := down - 1;
        }
        automaton S[i in 1..30] { var dead: bool = false; when not dead rate 1e-6 do dead := true; }
        automaton Sum { var dead: 0..30 = 0; when dead < 30 rate (30 - dead) * 1e-6 do dead := dead + 1; }";
    let apart =
        answers(&format!("{text} check expected(time until Pair.down == 2 or count(i in 1..30: S[i].dead) > 9);"));
    let lumped = text.replace("1..30]", "1..1]") + "check expected(time until Pair.down == 2 or Sum.dead > 9);";
    let lumped = solve(&read(Language::Sure, &lumped), &without(&[]), &Budget::default()).remove(0).unwrap();
    assert_encloses(&apart[0], lumped.estimate.unwrap().exact.unwrap().to_f64());
}

#[test]
fn the_time_for_which_two_are_down_adds_up() {
    let answers = answers(
        "model ctmc;
         automaton S[i in 1..30] { initial mode up { rate 1e-6 goto down; } mode down { rate 1 - 1e-6 goto up; } }
         reward outage { when S[1] in down and S[2] in down: 1; }
         check expected(outage within 2);
         check expected(outage within 1e9);",
    );
    for (answer, time) in answers.iter().zip([2.0_f64, 1e9]) {
        assert_encloses(answer, 1e-12 * (time + 2.0 * (-time).exp_m1() - (-2.0 * time).exp_m1() / 2.0));
    }
}

#[test]
fn a_large_group_gets_its_own_quotient() {
    let farms = |automata: &str, down: &str| {
        format!(
            "model ctmc; {automata} def lost = exists(j in 1..2: {down} > 4);
             check probability(eventually lost within 10); check probability(eventually lost) < 1;"
        )
    };
    let apart = answers(&farms(
        "automaton S[j in 1..2, i in 1..30] {
           initial mode up { rate j / 100 goto down; } mode down { rate 1 goto up; }
         }",
        "count(i in 1..30: S[j, i] in down)",
    ));
    let counted = farms(
        "automaton F[j in 1..2] { var n: 0..30 = 0; rate (30 - n) * j / 100 do n := n + 1; rate n do n := n - 1; }",
        "F[j].n",
    );
    let counted = solve(&read(Language::Sure, &counted), &without(&[]), &Budget::default()).remove(0).unwrap();
    let (ours, theirs) = (apart[0].estimate.as_ref().unwrap(), counted.estimate.unwrap());
    assert!(ours.low <= theirs.high && theirs.low <= ours.high, "{ours:?} vs {theirs:?}");
    assert_eq!((apart[0].stats["states"], apart[1].trace.as_ref().unwrap().steps.len()), (12, 5));
}

#[test]
fn modules_of_a_prism_file_are_solved_apart() {
    let copies: String = (1..20).map(|at| format!("module m{at} = m0 [x0=x{at}] endmodule ")).collect();
    let sum = (0..20).map(|at| format!("x{at}")).collect::<Vec<_>>().join("+");
    let model = format!(
        "ctmc module m0 x0: [0..1]; [] x0=0 -> 0.1:(x0'=1); [] x0=1 -> 0.9:(x0'=0); endmodule {copies}
         rewards true: 0.5*({sum}); [] true: 1; {sum}>2: 0.25; endrewards"
    );
    let many = more_than(2, (0..20).map(|_| 0.1));
    for (property, expected) in [(format!("S=? [{sum}>2]"), many), ("R=? [S]".into(), 1.0 + 3.6 + many / 4.0)] {
        let answer = answer_with(&without(&[]), &model, &property);
        assert!(is_apart(&answer), "{answer:?}");
        assert_encloses(&answer, expected);
    }
}

#[test]
fn forty_automata_step_together() {
    let answers = answers(
        "model dtmc; action tick;
         automaton S[i in 1..40] {
           var dead: bool = false;
           on tick choose { i / 1000: do dead := true; 1 - i / 1000: skip; }
         }
         check probability(eventually count(i in 1..40: S[i].dead) > 5 within 3);",
    );
    assert_encloses(&answers[0], more_than(5, (1..=40).map(|i| 1.0 - (1.0 - f64::from(i) / 1000.0).powi(3))));
}

#[test]
fn a_width_that_rounding_prevents_still_gives_a_value() {
    let text = "model ctmc;
        automaton S[i in 1..40] { var dead: bool = false; when not dead rate i / 1000 do dead := true; }
        check probability((not exists(i in 1..40: S[i].dead)) at 1);";
    let mut settings = without(&[]);
    settings.options.epsilon = Some(1e-15);
    let answer = solve(&read(Language::Sure, text), &settings, &Budget::default()).remove(0).unwrap();
    assert_encloses(&answer, (-0.82_f64).exp());
    assert!(is_apart(&answer) && answer.notes.iter().any(|note| note.starts_with("Rounding")), "{answer:?}");
}

const SWITCHES: &str = "model ctmc;
    automaton S[i in 1..30] { var on_: bool = false; rate i do on_ := not on_; }
    check longrun(S[1].on_ and S[2].on_);";

#[test]
fn an_error_in_a_group_that_is_not_read_is_found() {
    let answers = answers(&format!("{SWITCHES} automaton Log {{ var n: 0..50 = 0; rate 1 do n := n + 1; }}"));
    assert!(matches!(&answers[0].finding, Finding::Fault(fault) if fault.code == "out-of-range"), "{answers:?}");
    assert_eq!(answers[0].trace.as_ref().unwrap().steps.len(), 50);
}

#[test]
fn a_group_with_no_end_is_left_out_with_a_note() {
    let answers = answers(&format!("{SWITCHES} automaton Log {{ var n: 0..1000000000 = 0; rate 1 do n := n + 1; }}"));
    assert_encloses(&answers[0], 0.25);
    assert!(answers[0].notes.iter().any(|note| note.contains("`Log.n`") && note.contains("unseen")), "{answers:?}");
}

/// With the default settings, it must come from a plain space with so many states.
fn plain_answer(text: &str, states: u64) -> Answer {
    let answer = solve(&read(Language::Sure, text), &without(&[]), &Budget::default()).remove(0).unwrap();
    assert!(!is_apart(&answer) && answer.stats["states"] == states, "{answer:?}");
    answer
}

#[test]
fn a_goal_that_keeps_the_plain_space_small_is_left_to_it() {
    let counters = "model ctmc; var a: 0..150 = 0, b: 0..150 = 0, c: 0..150 = 0, d: 0..150 = 0;
        automaton A { when a < 150 rate 1 do a := a + 1; when b < 150 rate 2 do b := b + 1; when a + b < 0 rate 1 skip; }
        automaton B { when c < 150 rate 3 do c := c + 1; when d < 150 rate 4 do d := d + 1; when c + d < 0 rate 1 skip; }
        def full = min(a + b, 16) + min(c + d, 16) >= 16;";
    for (check, expected) in [("expected(time until full)", 1.6), ("probability(eventually full)", 1.0)] {
        assert_encloses(&plain_answer(&format!("{counters} check {check};"), 4845), expected);
    }
}

#[test]
fn a_group_is_not_solved_for_more_classes_than_the_others_have_states() {
    let counters = "model ctmc; var a: 0..50 = 0, b: 0..50 = 0, down: bool = false;
        automaton A { when a < 50 rate 1 do a := a + 1; when b < 50 rate 2 do b := b + 1; when a + b < 0 rate 1 skip; }
        automaton B { rate 1 do down := not down; }
        reward waiting { when down: a; }
        check expected(waiting at 1);";
    assert_encloses(&plain_answer(counters, 2 * 51 * 51), (1.0 - (-2.0_f64).exp()) / 2.0);
}

#[test]
fn what_is_not_independent_is_left_to_the_plain_way() {
    let flips = |kind: &str, action: &str, y: &str| {
        format!(
            "{kind} module a x: bool; [{action}] true -> (x'=!x); endmodule
                    module b y: bool; [{action}] true -> (y'={y}); endmodule"
        )
    };
    let cases = [
        (flips("dtmc", "", "!y"), "P=? [F<=1 x]", 0.5),
        (flips("dtmc", "tick", "!y"), "S=? [x & y]", 0.5),
        (flips("ctmc", "tick", "!y"), "S=? [x & y]", 0.5),
        (flips("ctmc", "", "x"), "S=? [x & y]", 1.0 / 3.0),
        (flips("ctmc", "", "!y"), "R=? [F x & y]", 2.0),
        (flips("ctmc", "", "!y"), "P=? [F x & y]", 1.0),
        (flips("ctmc", "", "!y"), "P=? [X x]", 0.5),
    ];
    for (model, property, expected) in cases {
        let answer =
            answer_with(&demanding(&["independence"]), &format!("{model} rewards true: 1; endrewards"), property);
        assert!(!is_apart(&answer), "{model} {property}");
        assert_encloses(&answer, expected);
    }
    let at_the_threshold = answer_with(&demanding(&["independence"]), &flips("ctmc", "", "!y"), "S>=0.25 [x & y]");
    assert!(matches!(at_the_threshold.finding, Finding::Holds), "{at_the_threshold:?}");
}
