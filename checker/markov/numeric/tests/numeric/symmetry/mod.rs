//! Models with like parts, with one state for each orbit and as they are.

mod families;
mod lifting;
mod near_misses;
mod orbits;

use surely_engine::{Answer, Budget};
use surely_lang::Language;

use crate::dead_variables::{assert_same, demanding};
use crate::{read, solve, without};

/// The answers with symmetry and without, which must agree. With dead variables reset too, they must still do so.
fn compared(language: Language, text: &str) -> Vec<(Answer, Answer)> {
    let (model, budget) = (read(language, text), Budget::default());
    let [reduced, both, plain] = [
        demanding(&["symmetry"]),
        demanding(&["symmetry", "dead-variables"]),
        without(&["dead-variables", "symmetry"]),
    ]
    .map(|settings| solve(&model, &settings, &budget).into_iter().map(Result::unwrap).collect::<Vec<_>>());
    for (at, check) in model.checks.iter().enumerate() {
        let name = format!("{text}\n{}", check.name);
        [&reduced, &both].iter().for_each(|answers| assert_same(&model, &answers[at], &plain[at], &name));
    }
    reduced.into_iter().zip(plain).collect()
}

fn is_reduced(answer: &Answer) -> bool {
    answer.stats.contains_key("symmetry")
}
