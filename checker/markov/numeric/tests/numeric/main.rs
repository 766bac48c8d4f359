//! The numerical engine, driven through PRISM text.
#![allow(clippy::unwrap_used)]

mod answers;
mod budgets;
mod closed_forms;
mod dead_variables;
mod endless;
mod explicit;
mod fairness;
mod formulas;
mod guided;
mod independence;
mod intervals;
mod limits;
mod long_horizons;
mod ltl;
mod markov_automata;
mod mixtures;
mod oracle;
mod policies;
mod random;
mod symbolic;
mod symmetry;
mod tableau;
mod tradeoff_traps;
mod tradeoffs;

use surely_engine::{Answer, Budget, Finding, Settings, Task};
use surely_lang::{Language, Request, Source};
use surely_model::{EngineChoice, Model, Options};
use surely_numeric::{Solver, TooLarge};

fn read(language: Language, text: &str) -> Model {
    let sources = [Source { name: "model".into(), language, text: text.into() }];
    let reading = surely_lang::read(Request { sources: &sources, constants: &[], full_index: false });
    reading.model.unwrap_or_else(|| panic!("{text}\n{:#?}", reading.diagnostics))
}

/// One thread, with some techniques off.
fn without(techniques: &[&str]) -> Settings {
    Settings {
        options: Options { engine: Some(EngineChoice::Numeric), ..Options::default() },
        threads: Some(1),
        techniques: techniques.iter().map(|name| (name.to_string(), false)).collect(),
        ..Settings::default()
    }
}

/// Answers all checks from one build.
fn solve(model: &Model, settings: &Settings, budget: &Budget) -> Vec<Result<Answer, TooLarge>> {
    let checks: Vec<_> = model.checks.iter().collect();
    let mut solver = Solver::new(&model.networks[0], &checks);
    checks.iter().map(|check| solver.check(Task::alone(check, settings, budget))).collect()
}

fn answer_with(settings: &Settings, model: &str, property: &str) -> Answer {
    solve(&read(Language::Prism, &format!("{model}\n{property}")), settings, &Budget::default()).remove(0).unwrap()
}

fn answer(model: &str, property: &str) -> Answer {
    answer_with(&without(&[]), model, property)
}

/// The bounds must be tight, and contain a value that is itself good to 14 digits.
#[track_caller]
fn assert_encloses(answer: &Answer, expected: f64) {
    assert!(matches!(answer.finding, Finding::Number), "{answer:?}");
    let estimate = answer.estimate.as_ref().unwrap();
    let slack = 1e-14 * expected;
    assert!(estimate.low - slack <= expected && expected <= estimate.high + slack, "{expected} is not in {estimate:?}");
    assert!(estimate.high - estimate.low <= 1e-6 * estimate.high, "{estimate:?} is wide");
}
