//! With clocks that pause or drift, and with a parameter, there is no region graph. There the fixpoint behind `leadsto`
//! and the monitor behind its time limit check each other, and the replay checks their runs.

use rand::{Rng, SeedableRng};
use surely_checker::{Outcome, Session};
use surely_engine::{Budget, Settings, meter};
use surely_model::{EngineChoice, Options};

use crate::automata::{Network, Random};
use crate::random::seeds;
use crate::sure;

const WORK: u64 = 60_000;
const FLOWS: [&str; 6] = [
    "",
    "flow x' == 0;",
    "flow x' in [1, 2];",
    "flow y' in [0, 1];",
    "flow x' == -1;",
    "flow x' + y' == 3 and x' in [1, 2];",
];

/// The first automaton gets a flow in each mode, and some bounds become a parameter.
fn with_drift(network: &Network, random: &mut Random) -> String {
    let mut text = network.to_string();
    for mode in 0..network.automata[0].len() {
        let head = format!("mode m{mode} {{");
        text = text.replacen(&head, &format!("{head} {}", FLOWS[random.random_range(0..FLOWS.len())]), 1);
    }
    if random.random_bool(0.3) {
        text = text.replace("x >= 2", "x >= p").replace("x <= 2", "x <= p") + "param p in [1, 3];";
    }
    text
}

#[test]
fn the_fixpoint_and_the_monitor_agree() {
    let options = Options { engine: Some(EngineChoice::Polyhedra), allow_timelock: Some(true), ..Options::default() };
    let settings = Settings { options, threads: Some(1), ..Settings::default() };
    let (mut compared, mut failures) = ([0; 2], Vec::new());
    for seed in seeds() {
        let random = &mut Random::seed_from_u64(seed);
        let network = Network::random(random);
        let response = format!("{} leadsto {}", network.occurrence(random, true), network.occurrence(random, false));
        let text = format!("{}check a: {response}; check b: {response} within 25;", with_drift(&network, random));
        let model = sure(&text);
        let mut session = Session::new(&model);
        let found = [0, 1].map(|check| meter::limited(WORK, || session.check(check, &settings, &Budget::default())));
        let truths = found.each_ref().map(|outcome| outcome.as_ref().and_then(Outcome::truth));
        let summaries = found.each_ref().map(|outcome| outcome.as_ref().map(Outcome::summary).unwrap_or_default());
        let is_endless = found[1].as_ref().and_then(|it| it.wait.as_ref()).is_some_and(|wait| wait.is_endless());
        let is_sound = match truths {
            [Some(false), Some(true)] => network.horizon.is_some(),
            [Some(true), Some(false)] => !is_endless,
            _ => !summaries.iter().any(|summary| summary.contains("bug")),
        };
        failures.extend((!is_sound).then(|| format!("seed {seed}:\n{text}\n{summaries:?}")));
        if let [Some(first), Some(second)] = truths {
            compared[usize::from(first)] += usize::from(first == second);
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(compared.iter().all(|count| 5 * count > seeds().count()), "{compared:?}");
}
