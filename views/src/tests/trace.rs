use super::{Case, assert_shows, form, pieces, texts};

fn trace(text: &str) -> String {
    Case::sure(text).subject().trace_view(&form(&[]))
}

fn bystanders(text: &str) -> Vec<String> {
    texts(&trace(text), "<th class=\"lifeline bystander", "</th>")
}

fn counter(steps: u32) -> Case {
    let automaton = "automaton A { initial mode a { do n := n + 1 goto b; } mode b { goto a; } }";
    Case::sure(&format!("model dtmc; var n: 0..10000 = 0; {automaton} check c: never n == {} and A in a;", steps / 2))
}

#[test]
fn a_line_joins_those_that_fire_together_and_passes_the_others() {
    let drawn = trace(
        "model mdp; broadcast action go;
        automaton A { initial mode a { on go goto heard; } mode heard { skip; } }
        automaton B { var idle: bool = true; when not idle skip; }
        automaton C { initial mode c { emit go goto sent; } mode sent { skip; } }
        check c: never A in heard;",
    );
    let expected = [
        r#"<td class="lifeline joins-right"><span class="fires hears-right">heard</span>"#,
        r#"<td class="lifeline joins-left joins-right bystander">"#,
        r#"<td class="lifeline joins-left"><span class="fires">sent</span>"#,
    ];
    assert_eq!(pieces(&drawn, "<td class=\"lifeline", "</td>")[3..], expected);
}

#[test]
fn a_short_run_keeps_its_folded_rows_and_a_long_one_leaves_them_out() {
    let short = counter(20).subject().trace_view(&form(&[]));
    assert_shows(&short, "steps 3 to 18 repeat steps 1 to 2, 8 times");
    assert_eq!((short.matches("data-step=").count(), short.matches("<tr class=\"repeat").count()), (21, 16));

    let long = counter(10_000);
    let folded = long.subject().trace_view(&form(&[]));
    assert_shows(&folded, "steps 3 to 9998 repeat steps 1 to 2, 4998 times");
    assert_eq!(folded.matches("data-step=").count(), 5);
    assert!(folded.len() < 100_000, "the timeline has {} bytes", folded.len());
    assert_shows(&long.subject().trace_view(&form(&[("fold", "off")])), "Showing steps 9751 to 10000 of 10000");
}

#[test]
fn a_part_is_traced_back_through_variables_and_actions() {
    let text = "model mdp; var x: 0..2 = 0; action hand; broadcast action tell;
        automaton Overwritten { initial mode a { do x := 2 goto b; } mode b {} }
        automaton Writer { initial mode a { on hand do x := 1 goto b; } mode b {} }
        automaton Partner { on hand skip; }
        automaton Reader { initial mode a { emit tell when x == 1 goto b; } mode b {} }
        automaton Listener { initial mode a { on tell goto b; } mode b {} }
        check c: never Reader in b;";
    assert_eq!(bystanders(text), ["Overwritten", "Listener"]);
    // Now the run needs `Overwritten` to go first, and its value is read.
    assert_eq!(bystanders(&text.replace("on hand do", "on hand when x == 2 do")), ["Listener"]);
}

#[test]
fn a_flow_and_standing_still_are_parts_too() {
    let text = "model hybrid; real level = 0;
        automaton Pump { flow level' == 1; }
        automaton Drain { initial mode shut { when level > 9 do level := 0 goto open; } mode open {} }
        automaton Clock { clock t; }
        check c: never level > 5 and Drain in shut;";
    assert_eq!(bystanders(text), ["Clock"]);
    assert_eq!(bystanders(&text.replace(" and Drain in shut", "")), ["Drain", "Clock"]);
}

#[test]
fn a_count_that_is_too_high_rests_on_those_it_counts() {
    let text = "model mdp; automaton P[i in 1..3] { initial mode out { when i != 2 goto inside; } mode inside {} }
        check c: never count(i in 1..3: P[i] in inside) > 1;";
    assert_eq!(bystanders(text), ["P[2]"]);
    assert!(bystanders(&text.replace("count(i in 1..3: P[i] in inside) > 1", "deadlock")).is_empty());
}

#[test]
fn the_part_that_fails_names_its_instance() {
    let family = "model hybrid; const TOP = 9;
        automaton Task[i in 1..3] { real x = 0; flow x' == i; initial mode busy { invariant x <= TOP; when x == TOP do x := 0; } }
        def done(k) = Task[k].x >= TOP;";
    for (claim, part) in [
        ("never exists(i in 1..3: Task[i] in busy and Task[i].x == TOP)", "Task[3] in busy and Task[3].x == 9"),
        ("never exists(i in 1..3: done(i))", "Task[3].x >= 9"),
        ("always forall(i in 1..3: Task[3].x < 9 + 3 - i)", "Task[3].x < 9"),
        ("always Task[1].x < TOP and Task[3].x < TOP", "Task[3].x < TOP"),
    ] {
        assert_shows(&trace(&format!("{family} check c: {claim};")), &format!("the check fails on {part} ."));
    }
}

#[test]
fn the_table_writes_numbers_as_the_steps_in_words_do() {
    let case = Case::sure(
        "model hybrid; clock t; real third = 0; real long = 0;
        automaton A { flow third' == 2 / 3 and long' == 2000006 / 3000001; } check c: never t == 1 / 2;",
    );
    assert_eq!(case.outcomes[0].steps[1].text(), "wait 0.5; t = 0.5, third = 1/3, long = ≈0.333334");
    assert_shows(&case.subject().trace_view(&form(&[])), "1 0.5 wait 0.5 0.5 1/3 ≈0.333334");
}

#[test]
fn a_wait_shows_its_cause_and_how_it_goes_on() {
    let waiting = |mode: &str| {
        let automaton = format!("automaton A {{ initial mode a {{ on ask do t := 0 goto b; }} mode b {{ {mode} }} }}");
        trace(&format!("model hybrid; clock t; action ask; {automaton} check ask leadsto A in a;"))
    };
    let looping = waiting("invariant t <= 1; when t == 1 do t := 0;");
    assert_shows(&looping, "ask : A → b cause");
    assert_shows(&looping, "The run repeats for ever from step 1.");
    assert_eq!((looping.matches("looping\"").count(), looping.matches("class=\"again").count()), (2, 1));
    assert_shows(&waiting(""), "The run waits for ever.");
    assert_shows(&waiting("invariant t <= 1;"), "The run stops here.");
}
