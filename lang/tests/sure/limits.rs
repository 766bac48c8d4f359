//! Absurd texts get one refusal that names its limit, and large sensible ones are read.

use surely_model::{ExprKind, Property};

use crate::{errors, model_of, read};

#[track_caller]
fn refused(declarations: &str, words: &str) {
    let reading = read(&format!("model dtmc; var x: 0..1 = 0; {declarations}"));
    let [error] = errors(&reading)[..] else {
        panic!("{:#?}", &reading.diagnostics[..reading.diagnostics.len().min(3)])
    };
    assert!(error.code == "limit" && error.message.contains(words), "{error:?}");
}

/// `link(1)` to `link(count)`.
fn chain(count: usize, link: impl Fn(usize) -> String) -> String {
    (1..=count).map(link).collect()
}

#[test]
fn nesting() {
    for opening in ["(", "-", "not ", "if true then 1 else ", "true implies ", "x[", "abs("] {
        refused(&format!("const N = {}1;", opening.repeat(5_000)), "500 levels");
    }
    refused(&format!("automaton A {{ {}", "for i in 1..1 {".repeat(5_000)), "500 levels");
    refused(&format!("check never exists({}j in 1..1: true);", chain(600, |i| format!("i{i} in 1..1, "))), "500");
    model_of(&format!("model dtmc; var x: 0..1 = 0; check never {}x{} > 0;", "abs(".repeat(490), ")".repeat(490)));
}

#[test]
fn nesting_in_each_rule_that_holds_itself() {
    refused(&format!("check never x{};", " in m".repeat(5_000)), "500 levels");
    refused(&format!("check probability({}true);", "next (".repeat(5_000)), "500 levels");
    refused(&format!("const N = {}1;", "[".repeat(5_000)), "500 levels");
    let parentheses = |depth| format!("const N = {}1{};", "(".repeat(depth), ")".repeat(depth));
    model_of(&format!("model dtmc; {}", parentheses(500)));
    refused(&parentheses(501), "500 levels");
}

/// A parser that reads each level twice before it gives up would never finish these.
#[test]
fn a_mistake_deep_inside_is_found_in_one_reading() {
    let openings = [
        "true or true and (",
        "1 + 2 * (",
        "not x == (",
        "if true then 1 else 1 + (",
        "if true then true else true implies (",
        "if true then true else x in [0, ",
        "always - (",
    ];
    for opening in openings {
        let reading = read(&format!("model dtmc; var x: 0..1 = 0; check probability({} *);", opening.repeat(100)));
        let messages: Vec<_> = errors(&reading).iter().map(|error| &error.message).collect();
        assert_eq!(messages, ["expected an expression, found `*`"], "{opening}");
    }
}

#[test]
fn depth_through_names() {
    refused(
        &format!("def f0 = x; {} check never f2500 > 0;", chain(2_500, |i| format!("def f{i} = abs(f{});", i - 1))),
        "2000 levels",
    );
    refused(&format!("{} const c9001 = 1;", chain(9_000, |i| format!("const c{i} = c{};", i + 1))), "2000 levels");
}

#[test]
fn numbers() {
    refused(&format!("const N = {};", "9".repeat(6_000)), "5000 digits");
    refused("const N = 1e999999999999;", "5000 digits");
    refused("const N = pow(10, 1000000000);", "65536 bits");
    refused(&format!("const c0 = 3; {}", chain(60, |i| format!("const c{i} = c{0} * c{0};", i - 1))), "65536 bits");
}

#[test]
fn expansion() {
    refused("automaton A[i in 1..1000000000] {}", "10000000 parts");
    refused("var a[-9223372036854775808..9223372036854775807]: bool = true;", "10000000 parts");
    refused("automaton A { for i in 1..1000000000000 where false {} }", "10000000 parts");
    refused("check never sum(i in 1..100000000: x) > 0;", "10000000 parts");
    refused(
        &format!("def f0 = x; {} check never f99 > 0;", chain(99, |i| format!("def f{i} = f{0} + f{0};", i - 1))),
        "10000000 parts",
    );
}

#[test]
fn a_sum_of_100_000_terms_stays_flat() {
    let model = model_of(&format!("model dtmc; var x: 0..1 = 0; check range(x{});", " + x".repeat(99_999)));
    let Property::Range { value, .. } = &model.checks[0].property else { panic!("not a range") };
    assert!(matches!(&*value.kind, ExprKind::Sum(terms) if terms.len() == 100_000));
}

#[test]
fn brackets_left_open_in_many_statements_do_not_add_up() {
    let reading = read(&format!("model dtmc; {}", chain(150, |i| format!("const c{i} = ((((1;"))));
    assert_eq!(reading.diagnostics.iter().filter(|error| error.code == "unclosed").count(), 150);
}

#[test]
fn errors_and_warnings_are_cut_short() {
    for statement in ["const c# = d#;", "const c# = 1 +;", "def c# = true && true;", "const c# = 1;", "int c# = 1;"] {
        let reading = read(&format!("model dtmc; {}", chain(1_000, |i| statement.replace('#', &i.to_string()))));
        assert_eq!(reading.diagnostics.len(), 201, "{statement}");
        assert!(reading.diagnostics[200].message.contains("200"), "{:?}", reading.diagnostics[200]);
    }
}
