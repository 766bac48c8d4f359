//! Checks that ask nothing, and parts of a model that do nothing. `«…»` marks the place of each warning.

use surely_checker::Session;
use surely_engine::{Budget, Settings};
use surely_lang::Language;
use surely_model::{Diagnostic, EngineChoice, Options};

use crate::read;

/// `busy` is never reached, and `n` stays below 2.
const IDLE: &str = "var n: 0..3 = 0, m: 0..1 = 0;
    automaton A[i in 1..2] { initial mode idle { when n > 2 goto busy; when n == 0 do n := 1; } mode busy {} }";

/// The places of all warnings with this code, from the checks and from the look at the model after them.
#[track_caller]
fn expect(language: Language, code: &str, marked: &str) -> Vec<Diagnostic> {
    let text = marked.replace(['«', '»'], "");
    let (model, budget) = (read(language, &text), Budget::default());
    let mut session = Session::new(&model);
    let outcomes = (0..model.checks.len()).map(|check| session.check(check, &Settings::default(), &budget));
    let mut warnings: Vec<_> = outcomes.flat_map(|outcome| outcome.warnings).collect();
    warnings.extend(session.dead_parts(&budget));
    warnings.retain(|warning| warning.code == code);
    let places: Vec<_> = warnings.iter().map(|warning| &text[warning.span.range()]).collect();
    let wanted: Vec<_> = marked.split('«').skip(1).filter_map(|rest| Some(rest.split_once('»')?.0)).collect();
    assert_eq!(places, wanted, "{marked}");
    warnings
}

#[test]
fn a_premise_that_is_never_met_is_found_however_it_is_spelt() {
    let properties = [
        "always «A[1] in busy» implies m == 0",
        "never «A[1] in busy» and m == 1",
        "always not («A[1] in busy» and m == 1)",
        "always not «A[1] in busy» or m == 0",
        "always forall(i in 1..2: «A[i] in busy» implies m < i)",
        "never exists(i in 1..2: «A[i] in busy» and m >= i)",
        "always «n < 2» or m == 0",
        "always if «n == 2» then m == 0 else true",
        "always n == 1 implies («A[2] in busy» implies m == 0)",
        "always (n == 1 implies m == 0) and («n == 3» implies m == 1)",
        "always count(i in 1..2: «A[i] in busy») <= 1",
        "range(m when «n == 2»)",
        // The premise is met, or there is none.
        "always n == 1 implies m == 0",
        "never n == 1 and m == 1",
        "always forall(i in 1..2: n == i implies m == 0)",
        "never A[1] in busy",
        "never n >= 2 and n <= 3",
        "never n == 1 and A[1] in idle",
    ];
    for kind in ["hybrid", "dtmc", "mdp"] {
        for property in properties {
            expect(Language::Sure, "vacuous", &format!("model {kind}; {IDLE} check c: {property};"));
        }
    }
}

#[test]
fn a_premise_on_reals_is_found_under_constant_and_affine_flows() {
    for flow in ["x' == 1", "x' == 1 - x"] {
        let model = format!(
            "model hybrid; real x = 0; clock t; automaton A {{ flow {flow}; invariant t <= 2; when t == 2 do t := 0, x := 0; }}
            check a: never «x > 3» and t > 1; check b: never x > 0.5 and t > 3;"
        );
        expect(Language::Sure, "vacuous", &model);
    }
}

#[test]
fn the_premises_of_prism_and_phaver_are_found() {
    let chain = "dtmc module m n : [0..3]; b : bool; [] n=0 -> (n'=1); endmodule
        A [G («n=2» => b)] P<=0 [F «n=3» & b] P>=1 [G (n=1 => !b)] filter(forall, «n>1» => b)";
    expect(Language::Prism, "vacuous", chain);
    for bad in ["«off» & x > 3", "off & true", "off & x > 3, on & x < 0"] {
        let program = format!(
            "automaton a contr_var: x; loc on: while true wait {{ x' == 1 }}; loc off: while true wait {{ x' == 0 }};
            initially: on & x == 0; end
            r = a.reachable; bad = a.{{ {bad} }}; r.intersection_assign(bad); r.is_empty;"
        );
        expect(Language::Phaver, "vacuous", &program);
    }
}

#[test]
fn a_mode_that_no_run_reaches_is_named_unless_a_check_asks_about_it() {
    for kind in ["hybrid", "mdp"] {
        let model = |failed: &str, repaired: &str, check: &str| {
            format!(
                "model {kind}; var n: 0..3 = 0;
                automaton A[i in 1..2] {{
                  initial mode idle {{ when i == 2 goto busy; when n > 0 goto failed; }}
                  mode busy {{}}
                  mode {failed} {{ goto repaired; }}
                  mode {repaired} {{}}
                }}
                check c: {check};"
            )
        };
        expect(Language::Sure, "unreachable", &model("«failed»", "«repaired»", "never n == 1"));
        expect(Language::Sure, "unreachable", &model("failed", "repaired", "never exists(i in 1..2: A[i] in failed)"));
        expect(
            Language::Sure,
            "unreachable",
            &model("failed", "repaired", "always count(i in 1..2: A[i] in failed) == 0"),
        );
        expect(Language::Sure, "unreachable", &model("«failed»", "repaired", "always not A[1] in repaired"));
    }
}

#[test]
fn an_edge_that_only_another_automatons_invariant_keeps_shut_is_named() {
    let tank = |rain: &str, limit: &str| {
        format!(
            "model hybrid; real level = 5;
            automaton Ctl {{
              initial mode fill {{ flow level' == 1; invariant level <= 10; when level >= 10 goto drain; }}
              mode drain {{ flow level' == -1; invariant 5 <= level <= 10; when level <= 5 goto fill; }}
            }}
            automaton Rain {{ initial mode dry {{ {rain} }} mode wet {{ {limit} }} }}
            check c: always level <= 12;"
        )
    };
    let found = expect(Language::Sure, "blocked-edge", &tank("«do level := level + 8 goto wet;»", ""));
    assert!(found[0].message.contains("an invariant of `Ctl`"), "{found:?}");
    expect(Language::Sure, "blocked-edge", &tank("do level := level + 2 goto wet;", ""));
    expect(Language::Sure, "blocked-edge", &tank("when level > 11 do level := level + 8 goto wet;", ""));
    expect(Language::Sure, "blocked-edge", &tank("do level := level + 8 goto wet;", "invariant level <= 11;"));
}

#[test]
fn an_engine_for_markov_models_is_not_silently_ignored_in_a_hybrid_one() {
    let model = crate::sure("model hybrid; clock t; automaton A {} check c: never t < 0;");
    for (engine, warnings) in [(EngineChoice::Auto, 0), (EngineChoice::Numeric, 1), (EngineChoice::Sample, 1)] {
        let settings =
            Settings { options: Options { engine: Some(engine), ..Options::default() }, ..Settings::default() };
        let outcome = Session::new(&model).check(0, &settings, &Budget::default());
        assert_eq!(outcome.warnings.iter().filter(|warning| warning.code == "ignored-engine").count(), warnings);
    }
}
