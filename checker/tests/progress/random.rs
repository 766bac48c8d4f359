//! Seeded random timed automata get the answers of their region graph, from each engine.

use rand::{Rng, SeedableRng};
use surely_checker::{Outcome, Verdict};
use surely_model::{EngineChoice, Property, Runs};

use crate::automata::{Formula, Network, Occurrence, Random};
use crate::regions::Graph;
use crate::{outcomes, sure};

#[derive(Debug, PartialEq)]
enum Expected {
    Truth(bool),
    /// None is infinite.
    Delay(Option<u32>),
}

/// What the text cannot say.
#[derive(Clone, Copy, Debug)]
enum Twist {
    None,
    Maximal,
    /// `always P` stands for `E[] P`.
    Persists,
}

struct Question {
    text: String,
    twist: Twist,
    expected: Expected,
    has_cause: bool,
}

fn questions(network: &Network, random: &mut Random) -> Vec<Question> {
    let (graph, mut all) = (Graph::of(network), Vec::new());
    let mut ask = |text, twist, expected, has_cause| all.push(Question { text, twist, expected, has_cause });
    for word in ["never", "reachable"] {
        let formula = network.observation(random);
        ask(
            format!("{word} {formula}"),
            Twist::None,
            Expected::Truth(graph.reaches(&formula) == (word != "never")),
            true,
        );
    }
    for _ in 0..3 {
        let (cause, effect) = (network.occurrence(random, true), network.occurrence(random, false));
        let (waits, text) = (graph.waits(&cause, &effect), format!("{cause} leadsto {effect}"));
        let halves = (2 * waits.delay().unwrap_or(4)).saturating_sub(random.random_range(0..3));
        let is_in_time = waits.delay().is_some_and(|delay| 2 * delay <= halves);
        ask(text.clone(), Twist::None, Expected::Truth(waits.end(false)), waits.has_cause);
        ask(text.clone(), Twist::Maximal, Expected::Truth(waits.end(true)), waits.has_cause);
        ask(format!("{text} within {halves} / 2"), Twist::None, Expected::Truth(is_in_time), waits.has_cause);
        ask(format!("delay({text})"), Twist::None, Expected::Delay(waits.delay()), waits.has_cause);
    }
    let kept = network.predicate(random);
    let ends = graph.waits(&Occurrence::Start, &Occurrence::State(Formula::Not(kept.clone().into()))).end(true);
    ask(format!("always {kept}"), Twist::Persists, Expected::Truth(!ends), true);
    all
}

fn found(outcome: &Outcome) -> Option<Expected> {
    match outcome.verdict() {
        Verdict::Value if outcome.value()?.is_infinite() => Some(Expected::Delay(None)),
        Verdict::Value => Some(Expected::Delay(Some(outcome.exact()?.parse().ok()?))),
        _ => outcome.truth().map(Expected::Truth),
    }
}

/// `PROGRESS_SEEDS=1000..5000` tries others.
pub(crate) fn seeds() -> std::ops::Range<u64> {
    let given = std::env::var("PROGRESS_SEEDS").unwrap_or_else(|_| "0..50".into());
    let (first, end) = given.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

fn agrees_with_the_region_graph(engine: EngineChoice) {
    let (mut failures, mut summaries) = (Vec::new(), String::new());
    for seed in seeds() {
        let random = &mut Random::seed_from_u64(seed);
        let network = Network::random(random);
        let questions = questions(&network, random);
        let checks = questions.iter().enumerate().map(|(number, it)| format!("check c{number}: {};\n", it.text));
        let mut model = sure(&format!("{network}{}", checks.collect::<String>()));
        for (check, question) in model.checks.iter_mut().zip(&questions) {
            check.options.allow_timelock = Some(true);
            match (question.twist, &mut check.property) {
                (Twist::Maximal, Property::LeadsTo { response, .. }) => response.runs = Runs::Maximal,
                (Twist::Persists, Property::Always(kept)) => {
                    check.property = Property::Persists(kept.clone(), Runs::Maximal)
                }
                _ => {}
            }
        }
        for (outcome, Question { text, twist, expected, has_cause }) in outcomes(&model, engine).iter().zip(&questions)
        {
            let lacks_run = matches!(expected, Expected::Delay(delay) if *delay != Some(0)) && outcome.wait.is_none();
            let is_slandered =
                *has_cause && outcome.warnings.iter().any(|it| it.message.contains("cause never occurs"));
            if found(outcome).as_ref() != Some(expected) || lacks_run || is_slandered {
                let summary = outcome.summary();
                failures.push(format!(
                    "seed {seed}:\n{network}check {text};\n{twist:?}: expected {expected:?}, got {summary}\n"
                ));
            }
            summaries += &format!("{}\n", outcome.summary());
        }
    }
    failures.sort_by_key(String::len);
    assert!(failures.is_empty(), "{} disagree:\n{}", failures.len(), failures[..failures.len().min(6)].join("\n"));
    for kind in ["holds\n", "Zeno run", "waits for ever", "repeats for ever", "where time stops", "up to time", "\n3"] {
        assert!(summaries.contains(kind), "no answer has `{kind}`");
    }
}

#[test]
fn on_polyhedra() {
    agrees_with_the_region_graph(EngineChoice::Polyhedra);
}

#[test]
fn on_zones() {
    agrees_with_the_region_graph(EngineChoice::Zones);
}
