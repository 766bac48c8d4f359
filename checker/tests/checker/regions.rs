//! Regions as a person reads them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use surely_checker::{Outcome, Readable, Verdict};
use surely_engine::{Finding, Region};

use crate::{first_outcome, seeded, sure};

fn synthesized(parameters: &str, safe: &str) -> Outcome {
    first_outcome(&sure(&format!("model hybrid; {parameters} check c: synthesize always {safe};")))
}

#[track_caller]
fn expect(cases: &[(&str, &str)]) {
    for (safe, summary) in cases {
        assert_eq!(synthesized("param a; param b;", safe).summary(), *summary);
    }
}

#[test]
fn short_numbers_stay_exact_and_unmarked() {
    expect(&[
        ("2 * a > 3 * b + 1", "a > 1.5 * b + 0.5"),
        ("3 * a > 2 * b", "b < 1.5 * a"),
        ("a + b < 10", "a < 10 - b"),
        ("a + 2 * b >= 0", "a >= -2 * b"),
        ("3 * a < 1 and b == -0.25", "a < 1/3 and b == -0.25"),
        ("a <= 123456789012", "a <= 123456789012"),
        ("true", "true"),
        ("false", "false"),
    ]);
}

#[test]
fn a_factor_is_rounded_by_the_range_of_its_parameter() {
    expect(&[
        ("3001 * a > 7001 * b and b >= 0", "a > 2.3329 * b and b >= 0 (rounded inwards)"),
        ("3001 * a > 7001 * b and b <= 0", "a > 2.3328 * b and b <= 0 (rounded inwards)"),
        (
            "3001 * a > 7001 * b and -10 <= b <= 10",
            "a > 2.3329 * b + 0.0001097 and b >= -10 and b <= 10 (rounded inwards)",
        ),
        ("3001 * a <= 7001 * b and b >= 0", "a <= 2.3328 * b and b >= 0 (rounded inwards)"),
        ("3001 * a > 7001 * b", "a > 7001/3001 * b"),
        (
            "19999 * a > 20001 * b + 400061 and 0 <= b <= 100",
            "a > 1.0001 * b + 20.0041 and b >= 0 and b <= 100 (rounded inwards)",
        ),
    ]);
}

#[test]
fn rounding_empties_no_piece_and_breaks_no_equality() {
    expect(&[
        ("1000 < 3001 * a < 1000.01", "a > 0.33322226 and a < 0.33322559 (rounded inwards)"),
        ("3001 * a == 1000 and 3001 * b < 1000", "a == 1000/3001 and b < 0.3332 (rounded inwards)"),
    ]);
    let sliver = synthesized("param a;", "1000 < 3001 * a < 1000 + pow(10, -20)");
    assert_eq!(Some(sliver.summary()), sliver.exact());
}

#[test]
fn a_long_region_is_cut_short_and_says_so() {
    let many = synthesized("param a;", "exists(i in 1..30: a == i)");
    assert!(many.summary().ends_with(" or a == 14 or … (cut short after 14 of 30 comparisons)"), "{}", many.summary());
    assert!(many.exact().unwrap().ends_with(" or a == 30"));
    let round = synthesized("param a; param b;", "forall(i in 1..60: a >= 2 * i * b - i * i)").summary();
    assert!(round.contains(" and … (cut short after ") && round.len() < 5 * Readable::LINE, "{round}");
    assert!(round.ends_with("a value must meet the others too)"), "{round}");
    let ranges = ["sensor_period", "network_delay", "actuator_delay", "watchdog_timeout"]
        .map(|it| format!("param {it} in [1, 500];"));
    let boxed = synthesized(&ranges.concat(), "watchdog_timeout < 30").summary();
    assert!(boxed.ends_with("watchdog_timeout < 30"), "{boxed}");
}

#[test]
fn a_region_that_is_not_complete_is_rounded_only_in_its_summary() {
    let mut outcome = synthesized("param a;", "3001 * a < 1000");
    let Finding::Region(Region { violating, undecided, .. }) = &mut outcome.finding else { panic!("{outcome:?}") };
    *undecided = Some(violating.clone());
    violating.alternatives.clear();
    let parts = "safe where a < 0.3332 (rounded inwards); not decided where a >= 0.3333 (rounded inwards)";
    assert_eq!(outcome.summary(), format!("unknown: the search was stopped; {parts}"));
    assert!(outcome.reason().unwrap().ends_with("safe where a < 1000/3001; not decided where a >= 1000/3001"));
}

fn predicates() -> impl Strategy<Value = String> {
    let factor = || prop_oneof![1 => -2..=2_i64, 3 => -9999..=9999_i64];
    let comparison = select(vec!["<", "<=", ">=", ">", "<", ">", "==", "~"]);
    let test =
        (factor(), factor(), comparison, -30_000..=30_000_i64).prop_map(
            |(a, b, comparison, constant)| match comparison {
                "~" => format!("abs({a} * a + {b} * b - {constant}) < 0.001"),
                _ => format!("{a} * a + {b} * b {comparison} {constant}"),
            },
        );
    vec(vec(test, 1..=3).prop_map(|tests| format!("({})", tests.join(" and "))), 1..=2).prop_map(|all| all.join(" or "))
}

proptest! {
    #![proptest_config(seeded(12, 4))]

    /// The text is read back, and compared with the exact one by polyhedra.
    #[test]
    fn what_is_shown_lies_within_the_exact_region(
        safe in predicates(), ranges in vec(select(vec!["", " in [0, 10]", " in [-1000, -1]", " in [-7, 50]"]), 2),
    ) {
        let outcome = synthesized(&format!("param a{}; param b{};", ranges[0], ranges[1]), &safe);
        let region = outcome.region().unwrap();
        let verdict = |bad: String| first_outcome(&sure(&format!("model hybrid; param a; param b; check c: never {bad};"))).verdict();
        for exact in [&region.safe, &region.violating] {
            let Readable { predicate, notice } = Readable::new(exact, usize::MAX);
            prop_assert_eq!(verdict(format!("({predicate}) and not ({exact})")), Verdict::Holds, "{} in {}", predicate, exact);
            prop_assert_eq!(verdict(predicate.clone()) == Verdict::Holds, exact.is_empty());
            let loses_nothing = verdict(format!("({exact}) and not ({predicate})")) == Verdict::Holds;
            prop_assert!(notice.is_some() || loses_nothing, "{} for {}", predicate, exact);
        }
    }
}
