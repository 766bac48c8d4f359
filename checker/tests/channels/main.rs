//! The meaning of UPPAAL's networks, under each engine that takes them.
#![allow(clippy::unwrap_used)]

mod file;
mod generate;
mod oracle;
mod random;
mod replay;
mod rules;
mod services;
mod symmetry;
mod timelock;

use surely_checker::{Outcome, Session, Verdict};
use surely_engine::{Answer, Budget, Finding, Settings, Trace, Workload, meter};
use surely_lang::{Language, Request, Source};
use surely_model::{EngineChoice, Model, Options};

const ENGINES: [EngineChoice; 2] = [EngineChoice::Zones, EngineChoice::Polyhedra];
/// Polyhedra need not end on clocks that are never reset.
const MOST_WORK: u64 = 400_000;

/// In the notation of `file`.
fn read(text: &str) -> Model {
    let sources = [Source { name: "test".into(), language: Language::Uppaal, text: file::xml(text) }];
    let reading = surely_lang::read(Request { sources: &sources, constants: &[], full_index: false });
    reading.model.unwrap_or_else(|| panic!("{:?} in\n{text}", reading.diagnostics))
}

fn settings(engine: EngineChoice, symmetry: bool) -> Settings {
    let options = Options { engine: Some(engine), ..Options::default() };
    Settings { options, threads: Some(1), techniques: [("symmetry".into(), symmetry)].into(), ..Settings::default() }
}

/// None for a check that takes too long.
fn outcomes(model: &Model, settings: &Settings) -> Vec<Option<Outcome>> {
    let mut session = Session::new(model);
    let outcome = |check| {
        let (budget, before) = (Budget::default(), meter::spent());
        let outcome = budget.run(|| meter::limited(MOST_WORK, || session.check(check, settings, &budget))).unwrap();
        outcome.filter(|_| meter::spent() - before < MOST_WORK)
    };
    (0..model.checks.len()).map(outcome).collect()
}

/// `true`, `false`, the code of an error, or an extremum as UPPAAL writes a supremum: `<= 5`, `< 5` or `inf`.
fn brief(outcome: &Outcome) -> String {
    if let Some(confession) = outcome.notes.iter().find(|note| note.contains("bug")) {
        return confession.clone();
    }
    match (outcome.verdict(), outcome.is_attained()) {
        (Verdict::Holds | Verdict::Violated, _) => outcome.truth().unwrap().to_string(),
        (Verdict::Error, _) => outcome.error().unwrap().code.to_string(),
        (Verdict::Value, Some(is_attained)) => {
            let sign = if outcome.range().unwrap().high.is_some() { "<" } else { ">" };
            format!("{sign}{} {}", if is_attained { "=" } else { "" }, outcome.exact().unwrap())
        }
        (Verdict::Value, None) => outcome.exact().unwrap_or_else(|| outcome.value().unwrap().to_string()),
        (Verdict::Unknown, _) => outcome.summary(),
    }
}

/// Each query is followed by ` => ` and its answer.
#[track_caller]
fn expect(text: &str) {
    expect_of(&ENGINES, text);
}

#[track_caller]
fn expect_of(engines: &[EngineChoice], text: &str) {
    let expected: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once(" => ")?.1)).collect();
    let model = read(text);
    for &engine in engines {
        let found: Vec<_> = outcomes(&model, &settings(engine, true)).iter().flatten().map(brief).collect();
        assert_eq!(found, expected, "with {engine:?}");
    }
}

/// What becomes of an engine's claim about the first check.
fn claim(model: &Model, finding: Finding, trace: Trace) -> Outcome {
    let answer = Answer { trace: Some(trace), ..Answer::new(finding) };
    Outcome::confirmed(answer, None, &Workload::whole(model), &model.checks[0])
}
