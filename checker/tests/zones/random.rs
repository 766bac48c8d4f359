//! Zones against polyhedra, and against themselves with each reduction switched off.

use surely_checker::Verdict;
use surely_model::EngineChoice;

use crate::generate::{Flavour, model};
use crate::{brief, settings, sure, within};

/// Polyhedra need not end on clocks that are never reset.
const MOST_WORK: u64 = 30_000;
const SWITCHES: [&[(&str, bool)]; 4] = [
    &[("symmetry", true)],
    &[("symmetry", false), ("walks", false), ("promotion", false)],
    &[("clock-bounds", false), ("dead-variables", false)],
    &[("walks", true), ("symmetry", true)],
];

/// `ZONES_SEEDS=0..1000` asks for more.
fn seeds() -> std::ops::Range<u64> {
    let asked = std::env::var("ZONES_SEEDS").ok().and_then(|text| {
        let (first, end) = text.split_once("..")?;
        Some(first.parse().ok()?..end.parse().ok()?)
    });
    asked.unwrap_or(0..30)
}

/// Gives the share of the checks that both engines have answered.
fn agree(flavour: Flavour) -> f64 {
    let (mut asked, mut compared, mut answers) = (0, 0, std::collections::BTreeSet::new());
    for text in seeds().map(|seed| model(flavour, seed)) {
        let model = sure(&text);
        let reference = within(MOST_WORK, &model, &settings(EngineChoice::Polyhedra, &[("margin", false)]));
        let answer = |outcome: &Option<surely_checker::Outcome>| {
            let outcome = outcome.as_ref()?;
            let is_exact = matches!(flavour, Flavour::Steady | Flavour::Symmetric);
            let is_wrong_path =
                outcome.summary().contains("bug") || (is_exact && outcome.summary().contains("no run follows"));
            assert!(!is_wrong_path, "{} in\n{text}", outcome.summary());
            (outcome.verdict() != Verdict::Unknown).then(|| brief(outcome))
        };
        let mut known: Vec<Option<String>> = reference.iter().map(answer).collect();
        for (round, switches) in SWITCHES.into_iter().enumerate() {
            let found = within(
                10 * MOST_WORK,
                &model,
                &settings(EngineChoice::Zones, &[switches, &[("margin", false)]].concat()),
            );
            for (check, (known, found)) in known.iter_mut().zip(found.iter().map(answer)).enumerate() {
                asked += u32::from(round == 0);
                compared += u32::from(round == 0 && known.is_some() && found.is_some());
                let Some(found) = found else { continue };
                assert_eq!(known.get_or_insert(found.clone()), &found, "check {check} with {switches:?} in\n{text}");
                answers.insert(found);
            }
        }
    }
    assert!(answers.contains("true") && answers.contains("false"), "{answers:?}");
    f64::from(compared) / f64::from(asked)
}

#[test]
fn steady_clocks() {
    assert!(agree(Flavour::Steady) > 0.7);
}

#[test]
fn like_automata() {
    assert!(agree(Flavour::Symmetric) > 0.7);
}

#[test]
fn clocks_that_pause() {
    assert!(agree(Flavour::Pausing) > 0.5);
}

#[test]
fn clocks_that_drift() {
    assert!(agree(Flavour::Drifting) > 0.5);
}
