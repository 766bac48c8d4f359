//! `deadlock`, `timelock`, `leadsto` and `delay`, through the session, so that every trace is replayed.
#![allow(clippy::unwrap_used)]

mod automata;
mod drift;
mod hybrid;
mod random;
mod regions;

use surely_checker::{Outcome, Session};
use surely_engine::{Budget, Refusal, Settings, meter};
use surely_lang::{Language, Request, Source};
use surely_model::{EngineChoice, Model, Options};

/// A search with no end fails its test, and does not hang it.
const WORK: u64 = 20_000_000;

fn sure(text: &str) -> Model {
    let sources = [Source { name: "test".into(), language: Language::Sure, text: text.into() }];
    let reading = surely_lang::read(Request { sources: &sources, constants: &[], full_index: false });
    reading.model.unwrap_or_else(|| panic!("{text}\n{:?}", reading.diagnostics))
}

fn outcomes(model: &Model, engine: EngineChoice) -> Vec<Outcome> {
    let mut session = Session::new(model);
    let outcome = |check: usize| {
        let options = Options { engine: Some(engine), ..model.checks[check].options.clone() };
        let (settings, budget) = (Settings { options, threads: Some(1), ..Settings::default() }, Budget::default());
        let outcome = meter::limited(WORK, || session.check(check, &settings, &budget));
        outcome.unwrap_or_else(|| Outcome::unknown(Refusal::inconclusive("it has used up its work")))
    };
    (0..model.checks.len()).map(outcome).collect()
}
