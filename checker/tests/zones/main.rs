//! The engine for timed automata, through the session, so that every trace is replayed.
#![allow(clippy::unwrap_used)]

mod generate;
mod handover;
mod pitfalls;
mod random;
mod scale;

use surely_checker::{Outcome, Session, Verdict};
use surely_engine::{Budget, Settings, meter};
use surely_lang::{Language, Request, Source};
use surely_model::{EngineChoice, Model, Options};

fn sure(text: &str) -> Model {
    let sources = [Source { name: "test".into(), language: Language::Sure, text: text.into() }];
    let reading = surely_lang::read(Request { sources: &sources, constants: &[], full_index: false });
    reading.model.unwrap_or_else(|| panic!("{text}\n{:?}", reading.diagnostics))
}

fn settings(engine: EngineChoice, switches: &[(&str, bool)]) -> Settings {
    let techniques = switches.iter().map(|(name, is_on)| (name.to_string(), *is_on)).collect();
    let options = Options { engine: Some(engine), ..Options::default() };
    Settings { options, threads: Some(1), techniques, ..Settings::default() }
}

/// None for a check that needs more work.
fn within(work: u64, model: &Model, settings: &Settings) -> Vec<Option<Outcome>> {
    let mut session = Session::new(model);
    let outcome = |check: usize| {
        let settings = Settings { options: settings.options.or(&model.checks[check].options), ..settings.clone() };
        let (budget, before) = (Budget::default(), meter::spent());
        let outcome = budget.run(|| meter::limited(work, || session.check(check, &settings, &budget))).unwrap();
        outcome.filter(|_| meter::spent() - before < work)
    };
    (0..model.checks.len()).map(outcome).collect()
}

fn outcomes(text: &str, settings: &Settings) -> Vec<Outcome> {
    within(5_000_000, &sure(text), settings).into_iter().map(|outcome| outcome.expect("it ends")).collect()
}

fn brief(outcome: &Outcome) -> String {
    assert!(outcome.notes.iter().all(|note| !note.contains("bug")), "{:?}", outcome.notes);
    match (outcome.verdict(), outcome.range()) {
        (Verdict::Holds | Verdict::Violated, _) => outcome.truth().unwrap().to_string(),
        (Verdict::Error, _) => outcome.error().unwrap().code.to_string(),
        (Verdict::Value, Some(range)) => range.to_string(),
        (Verdict::Value, None) => {
            outcome.exact().or(outcome.value().map(|it| it.to_string())).unwrap_or("empty".into())
        }
        (Verdict::Unknown, _) => outcome.summary(),
    }
}

/// Each check is followed by `// ` and its answer.
#[track_caller]
fn expect(engine: EngineChoice, text: &str) -> Vec<Outcome> {
    let checks = text.lines().filter(|line| line.trim().starts_with("check"));
    let expected: Vec<&str> = checks.filter_map(|line| Some(line.split_once("// ")?.1)).collect();
    let found = outcomes(text, &settings(engine, &[]));
    assert_eq!(found.iter().map(brief).collect::<Vec<_>>(), expected);
    found
}
