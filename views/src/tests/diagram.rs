use surely_lang::Language;

use super::{Case, assert_shows, form, pieces, texts};

fn case(kind: &str, body: &str) -> Case {
    Case::read(Language::Prism, &format!("{kind} module m {body} endmodule"), &[])
}

fn diagram(kind: &str, body: &str) -> String {
    case(kind, body).subject().diagram_view(&form(&[]))
}

fn boxes(diagram: &str) -> Vec<String> {
    texts(diagram, "<text class=\"name\"", "</text>")
}

/// The tooltip of each arrow that has a label.
fn arrows(diagram: &str) -> Vec<String> {
    texts(diagram, "<g class=\"edge\" role", "</title>").into_iter().filter(|label| !label.is_empty()).collect()
}

fn listed(diagram: &str) -> Vec<String> {
    texts(diagram, "<p class=\"edge loose", "</p>")
}

#[test]
fn a_variable_may_be_kept_counted_up_and_tested_for_several_values() {
    let drawn = diagram("mdp", "s : [0..9]; [a] s=0 | s=1 -> (s'=s+1); [b] s=2 -> (s'=0); [wait] !(s=1) -> (s'=s);");
    assert_eq!(boxes(&drawn), ["s = 0", "s = 1", "s = 2"]);
    assert_eq!(arrows(&drawn), ["a", "a", "b"]);
    assert_eq!(texts(&drawn, "<g class=\"edge inner", "</title>"), ["wait", "wait"]);
    assert!(listed(&drawn).is_empty());
}

#[test]
fn flags_that_take_turns_are_the_boxes_together() {
    let body = "a : bool init true; b : bool; c : bool;
        [] a -> (a'=false) & (b'=true); [] b & !c -> (c'=true); [] c -> (a'=true) & (b'=false) & (c'=false);";
    assert_eq!(boxes(&diagram("dtmc", body)), ["a", "b", "b, c"]);
}

#[test]
fn a_counter_is_listed_with_a_line_for_each_branch() {
    let body = "n : [0..30]; k : bool; [] n<30 -> 1/4 : (n'=n+1) & (k'=true) + 1-1/4 : (n'=0) & (k'=true);";
    let drawn = diagram("dtmc", body);
    assert!(boxes(&drawn).is_empty());
    assert_eq!(drawn.matches("<span class=\"branch").count(), 3);
    assert_eq!(listed(&drawn), ["n < 30 0.25: n := n + 1 0.75: n := 0 all: k := true"]);
}

#[test]
fn edges_that_differ_only_in_their_action_share_an_arrow() {
    let drawn = diagram("ctmc", "r : bool; [a] !r -> 2 : (r'=true); [b] !r -> 2 : (r'=true); [c] !r -> 3 : (r'=true);");
    assert_eq!(arrows(&drawn), ["a, b rate 2", "c rate 3"]);
}

#[test]
fn what_has_no_place_in_the_picture_is_listed() {
    let crowd: String = (0..6).map(|k| format!("[] s=0 & k={k} -> (s'=1);")).collect();
    let drawn = diagram("mdp", &format!("s : [0..1]; k : [0..5]; {crowd} [never] s>7 -> (s'=0);"));
    assert_eq!(arrows(&drawn), ["6 edges, listed below"]);
    let listed = listed(&drawn);
    assert_eq!((listed.len(), &*listed[5], &*listed[6]), (7, "s = 0: k = 5 goto s = 1", "never s > 7 s := 0"));
}

#[test]
fn a_value_from_elsewhere_leaves_no_box_out() {
    let drawn = diagram("mdp", "s : [0..3]; k : [0..3]; [] s=0 -> (s'=k); [] s>0 -> (s'=0);");
    assert_eq!(boxes(&drawn), ["s = 0", "s = 1", "s = 2", "s = 3"]);
    assert_shows(&drawn, "s := k");
}

#[test]
fn a_step_lights_an_edge_only_at_the_box_that_it_leaves() {
    let text = "model dtmc; automaton A { var s: 0..2 = 0; when s < 2 do s := s + 1; when s == 2 do s := 0; }
        check c: never A.s == 2;";
    let case = Case::sure(text);
    let (trace, diagram) = (case.subject().trace_view(&form(&[])), case.subject().diagram_view(&form(&[])));
    let lit: Vec<_> = pieces(&trace, "data-lit=", "\" ")[2].split(['"', ' ']).collect();
    let parts = pieces(&diagram, "data-part=", "\" ").into_iter().filter_map(|part| part.split('"').nth(1));
    assert_eq!(parts.filter(|part| lit.contains(part)).collect::<Vec<_>>(), ["e0.0@1", "m0@2"]);
}

#[test]
fn a_module_of_five_hundred_states_starts_from_any() {
    let commands: String = (0..500).map(|s| format!("[] s={s} -> (s'={});", (s + 1) % 500)).collect();
    let drawn =
        case("dtmc", &format!("s : [0..499]; {commands}")).subject().diagram_view(&form(&[("centre-0", "490")]));
    assert_shows(&drawn, "Showing 40 of 500");
    assert_eq!(boxes(&drawn)[9..11], ["s = 499", "s = 0"]);
}

fn drawn_from(text: &str) -> String {
    Case::sure(text).subject().diagram_view(&form(&[]))
}

#[test]
fn an_arrow_shows_urgency_priority_and_sets() {
    let drawn = drawn_from(
        "model hybrid; clock t; var n: 0..5 = 0;
        automaton B { initial mode x {} mode y {} mode z {} }
        automaton A {
          initial mode a { urgent priority n + 1 when t >= 1 and B in {x, z} do n := floor(t) goto b; }
          mode b { priority 2 when n in {1, 3} or n == 4 goto a; }
        }",
    );
    assert_eq!(arrows(&drawn)[0], "urgent priority n + 1 t ≥ 1 and B in {x, z} n := floor(t)");
    assert!(arrows(&drawn)[1].starts_with("priority 2 n "), "{:?}", arrows(&drawn));
}

#[test]
fn an_index_that_depends_on_the_state_keeps_its_one_arrow() {
    let drawn = drawn_from(
        "model mdp; var n: 1..12 = 1, m: 0..1 = 0; action go[1..12], pair[0..1, 0..1];
        automaton A {
          initial mode a { on go[n] when m == 0 goto b; }
          mode b { on go[13 - n] goto c; }
          mode c { on pair[m, 1 - m] goto d; }
          mode d { for k in 1..2 { on go[k] when n == k goto a; } }
        }",
    );
    assert_eq!(arrows(&drawn), ["go[n] m = 0", "go[-n + 13]", "pair[m, -m + 1]", "go[1] n = 1", "go[2] n = 2"]);
}

#[test]
fn each_instance_of_a_template_is_drawn_with_its_own_arguments() {
    let drawn = drawn_from(
        "model mdp; action left, right; var n: 0..9 = 0;
        template Step(size, action go, var total) {
          initial mode a { priority size on go when total < 5 do total := total + size goto b; } mode b {}
        }
        automaton One = Step(1, left, n); automaton Two = Step(2, right, n);",
    );
    assert_eq!(arrows(&drawn), ["left priority 1 n < 5 n := n + 1", "right priority 2 n < 5 n := n + 2"]);
}

const LAMP: &str = include_str!("../../../tests/lsp/models/lamp.xml");

fn sketched(text: &str) -> Vec<String> {
    let drawn = Case::read(Language::Uppaal, text, &[]).subject().diagram_view(&form(&[]));
    pieces(&drawn, "<figure", "</figure>").into_iter().map(str::to_owned).collect()
}

#[test]
fn a_file_with_a_layout_is_drawn_in_it() {
    let lamp = sketched(&LAMP.replace(">on</name>", ">on</name><committed/>")).remove(1);
    assert!(lamp.contains(r#"<text class="guard" x="51" y="63">x &gt;= 2 &amp;&amp; x &lt;= HOLD</text>"#), "{lamp}");
    assert!(lamp.contains(r#"<text class="mark" x="170" y="4">C</text>"#) && lamp.contains("Q85.0 51.0"), "{lamp}");
    assert_eq!(arrows(&lamp)[0], "press[id]? x = 0, count(logs[id])");
    assert!(lamp.contains(r#"data-part="e1.0@0""#) && lamp.contains(r#"data-part="m1@1""#), "{lamp}");
}

#[test]
fn a_template_with_no_layout_keeps_its_labels_and_is_not_crowded_out() {
    let crowd = LAMP.replace("int[0, 1] id_t", "int[0, 29] id_t");
    let figures = sketched(&crowd);
    let user = figures.last().unwrap();
    assert_eq!(texts(user, "<g class=\"edge inner\"", "</title>"), ["which : id_t press[which]!"]);
    assert!(figures.len() == 12 && user.contains("e30.29@0"), "{user}");
}
