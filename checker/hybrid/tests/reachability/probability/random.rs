//! Random timed automata against value iteration on their regions, and on grids of delays.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use surely_budget::meter;
use surely_engine::{Answer, Finding};

use super::oracle::{Choice, Process};
use crate::{PATIENCE, answers, read, without};

/// The last is the goal, and the one before it has no edges.
const MODES: usize = 5;
const LARGEST_CONSTANT: u32 = 3;
/// The parts of a unit of time, enough to give each region of three clocks a point.
const PARTS: u32 = 8;
const BEYOND: u32 = (LARGEST_CONSTANT + 1) * PARTS;
const CLOSED: &[&str] = &["<=", ">=", ">=", "=="];
const ANY: &[&str] = &["<=", ">=", ">=", "==", "<", ">", ">"];

type Test = (usize, &'static str, u32);
/// A weight, the value to which each clock is set, if any, and the target.
type Branch = (u32, [Option<u32>; 2], usize);

#[derive(Clone, Debug)]
struct Edge {
    is_urgent: bool,
    guard: Vec<Test>,
    branches: Vec<Branch>,
}

#[derive(Clone, Debug, Default)]
struct Mode {
    ceiling: Option<Test>,
    rate: u32,
    edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
struct Timed {
    modes: Vec<Mode>,
    /// More of the goal: a mode, and a test.
    also: Option<(usize, Test)>,
}

/// A mode, both clocks and the time, in parts.
type Point = (usize, [u32; 3]);

/// With `is_live`, each mode must be left in time and has a way on, so that more rewards are finite.
fn timed_automata(comparisons: &'static [&'static str], is_live: bool) -> impl Strategy<Value = Timed> {
    let is_closed = comparisons == CLOSED;
    let test = move || (0..2usize, select(comparisons), 0..=LARGEST_CONSTANT);
    let reset = || select(vec![None, None, None, Some(0), Some(0), Some(1)]);
    let branches = vec((1..4u32, [reset(), reset()], 0..MODES), 1..=3);
    let edge = (prop::bool::weighted(if is_closed { 0.0 } else { 0.1 }), vec(test(), 1..=2), branches)
        .prop_map(|(is_urgent, guard, branches)| Edge { is_urgent, guard, branches });
    let ceiling = (0..2usize, select(if is_closed { &["<="][..] } else { &["<=", "<=", "<"] }), 1..=LARGEST_CONSTANT);
    let mode = (prop::option::weighted(0.9, ceiling), 0..3u32, vec(edge, 1..=3), 0..MODES);
    let also = prop::option::weighted(0.3, (0..MODES - 1, test()));
    (vec(mode, MODES - 2), also).prop_map(move |(drawn, also)| {
        let mut modes = Vec::new();
        for (ceiling, rate, mut edges, next) in drawn {
            if let Some((clock, _, bound)) = ceiling.filter(|_| is_live || next > 0) {
                let branches = vec![(2, [Some(0); 2], next), (1, [Some(0); 2], MODES - 1)];
                edges.push(Edge { is_urgent: false, guard: vec![(clock, ">=", bound - 1)], branches });
            }
            for Edge { branches, .. } in &mut edges {
                if is_live {
                    branches.iter_mut().filter(|branch| branch.2 == MODES - 2).for_each(|branch| branch.2 = MODES - 1);
                } else if branches.iter().any(|branch| branch.2 == MODES - 1) {
                    // Sure ways to the goal would make most answers 1.
                    branches.push((1, [None; 2], MODES - 2));
                }
            }
            modes.push(Mode { ceiling, rate, edges });
        }
        modes.resize(MODES, Mode::default());
        Timed { modes, also: also.filter(|_| !is_closed) }
    })
}

fn shown((clock, comparison, bound): &Test) -> String {
    format!("x{clock} {comparison} {bound}")
}

fn holds((clock, comparison, bound): &Test, clocks: [u32; 3]) -> bool {
    comparison.contains(["<", "=", ">"][(clocks[*clock].cmp(&(bound * PARTS)) as i8 + 1) as usize])
}

/// The one point of a region whose fractions are even and as small as can be.
fn representative(clocks: [u32; 3]) -> [u32; 3] {
    let clocks = [0, 1, 2].map(|it| if it < 2 && clocks[it] > LARGEST_CONSTANT * PARTS { BEYOND } else { clocks[it] });
    let smaller = |fraction| (1..=fraction).filter(|other| clocks.iter().any(|it| it % PARTS == *other)).count() as u32;
    clocks.map(|value| value - value % PARTS + 2 * smaller(value % PARTS))
}

impl Timed {
    fn text(&self, checks: &str) -> String {
        let mut text = String::from("clock x0; clock x1; automaton A { initial ");
        for (index, Mode { ceiling, edges, .. }) in self.modes.iter().enumerate() {
            let invariant = ceiling.iter().map(|test| format!("invariant {};", shown(test)));
            text += &format!("mode m{index} {{ {}\n", invariant.collect::<String>());
            for Edge { is_urgent, guard, branches } in edges {
                let total: u32 = branches.iter().map(|branch| branch.0).sum();
                let branches = branches.iter().map(|(weight, resets, target)| {
                    let [first, second] =
                        [0, 1].map(|it| resets[it].map_or(format!("x{it}"), |value| value.to_string()));
                    format!("{weight}/{total}: do x0 := {first}, x1 := {second} goto m{target}; ")
                });
                let (urgent, guard) =
                    (if *is_urgent { "urgent" } else { "" }, guard.iter().map(shown).collect::<Vec<_>>());
                text +=
                    &format!("  {urgent} when {} choose {{ {}}}\n", guard.join(" and "), branches.collect::<String>());
            }
            text += "}\n";
        }
        let rates = self.modes.iter().enumerate().map(|(index, mode)| format!("when A in m{index}: {}; ", mode.rate));
        let also = self.also.iter().map(|(mode, test)| format!(" or A in m{mode} and {}", shown(test)));
        let (rates, also): (String, String) = (rates.collect(), also.collect());
        text + &format!("}} reward cost {{ {rates} }} def goal = A in m{}{also};\n{checks}", MODES - 1)
    }

    /// With no strict test and no urgency, so with more schedulers.
    fn loosened(&self) -> Self {
        let close =
            |test: &mut Test| test.1 = CLOSED.iter().find(|closed| closed.starts_with(test.1)).unwrap_or(&test.1);
        let mut loose = self.clone();
        loose.also.iter_mut().for_each(|(_, test)| close(test));
        for Mode { ceiling, edges, .. } in &mut loose.modes {
            edges.iter_mut().for_each(|edge| edge.is_urgent = false);
            edges.iter_mut().flat_map(|edge| &mut edge.guard).chain(ceiling).for_each(close);
        }
        loose
    }

    fn is_goal(&self, (mode, clocks): Point) -> bool {
        mode == MODES - 1 || self.also.iter().any(|(own, test)| *own == mode && holds(test, clocks))
    }

    fn is_legal(&self, (mode, clocks): Point) -> bool {
        self.modes[mode].ceiling.iter().all(|test| holds(test, clocks))
    }

    /// Each with whether it is urgent.
    fn jumps(&self, (mode, clocks): Point) -> Vec<(bool, Vec<(f64, Point)>)> {
        let guarded = self.modes[mode].edges.iter().filter(|edge| edge.guard.iter().all(|test| holds(test, clocks)));
        let jumps = guarded.map(|Edge { is_urgent, branches, .. }| {
            let total: u32 = branches.iter().map(|branch| branch.0).sum();
            let outcome = |(weight, resets, target): &Branch| {
                let next = [0, 1, 2].map(|it| resets.get(it).copied().flatten().map_or(clocks[it], |to| to * PARTS));
                (f64::from(*weight) / f64::from(total), (*target, next))
            };
            (*is_urgent, branches.iter().map(outcome).collect::<Vec<_>>())
        });
        jumps.filter(|(_, outcomes)| outcomes.iter().all(|(_, point)| self.is_legal(*point))).collect()
    }

    fn is_urgent(&self, point: Point) -> bool {
        self.jumps(point).iter().any(|(is_urgent, _)| *is_urgent)
    }

    /// With no deadline, the time starts again at each whole number.
    fn regions(&self, deadline: Option<u32>) -> Process {
        let is_late = |(_, clocks): Point| deadline.is_some_and(|deadline| clocks[2] > deadline * PARTS);
        let choices = |point @ (mode, clocks): Point| {
            let jump = |(_, outcomes): (bool, Vec<(f64, Point)>)| {
                let outcomes = outcomes.into_iter().map(|(weight, (mode, it))| (weight, (mode, representative(it))));
                Choice { outcomes: outcomes.collect(), reward: 0.0, ticks: false }
            };
            let fractions = || (0..3).filter(|it| *it == 2 || clocks[*it] != BEYOND).map(|it| clocks[it] % PARTS);
            let is_thin = fractions().any(|fraction| fraction == 0);
            let step = if is_thin { 1 } else { PARTS - fractions().max().unwrap_or(0) };
            let mut later = representative(clocks.map(|value| value + step));
            let ticks = later[2].is_multiple_of(PARTS);
            later[2] %= if deadline.is_some() { u32::MAX } else { PARTS };
            let may_wait =
                self.is_legal((mode, later)) && !self.is_urgent(point) && !(is_thin && self.is_urgent((mode, later)));
            let delay = may_wait.then(|| Choice { outcomes: vec![(1.0, (mode, later))], reward: 0.0, ticks });
            self.jumps(point).into_iter().map(jump).chain(delay).filter(|_| !is_late(point)).collect()
        };
        Process::new((0, [0; 3]), |point| self.is_goal(point) && !is_late(point), choices)
    }

    /// The schedulers that wait for multiples of `step` parts. Each is one of the model.
    fn grid(&self, step: u32) -> Process {
        let choices = |point @ (mode, [first, second, _]): Point| {
            let after = |parts: u32| (mode, [(first + parts).min(BEYOND), (second + parts).min(BEYOND), 0]);
            let may_wait = self.is_legal(after(step)) && (0..step).all(|it| !self.is_urgent(after(it)));
            let reward = f64::from(self.modes[mode].rate * step) / f64::from(PARTS);
            // A run ends in the goal also if it only passes through.
            let end = (1..step).map(after).find(|point| self.is_goal(*point)).unwrap_or(after(step));
            let delay = may_wait.then(|| Choice { outcomes: vec![(1.0, end)], reward, ticks: true });
            let jumps =
                self.jumps(point).into_iter().map(|(_, outcomes)| Choice { outcomes, reward: 0.0, ticks: false });
            jumps.chain(delay).collect()
        };
        Process::new((0, [0; 3]), |point| self.is_goal(point), choices)
    }
}

const REWARDS: &str = "check min expected(cost until goal); check max expected(cost until goal);";

fn ask(text: &str, off: &[&str]) -> Vec<Answer> {
    answers(&read(text), &without(off), PATIENCE)
}

/// Polyhedra need not end, so an answer may be no more than bounds.
fn ask_polyhedra(text: &str) -> Vec<Answer> {
    meter::limited(30_000, || ask(text, &["clocks"])).unwrap_or_default()
}

fn bounds(answer: &Answer) -> [f64; 2] {
    answer.estimate.as_ref().map_or([0.0, f64::INFINITY], |it| [it.low - 1e-7, it.high + 1e-7])
}

fn encloses(answer: &Answer, value: f64) -> bool {
    let [low, high] = bounds(answer);
    (low..=high).contains(&value)
}

fn is_value(answer: &Answer, value: f64) -> bool {
    matches!(answer.finding, Finding::Number) && encloses(answer, value)
}

proptest! {
    #![proptest_config(crate::seeded(8, 8, 200))]

    #[test]
    fn probabilities_are_those_of_the_regions(automaton in timed_automata(ANY, false), deadline in prop::option::of(0..6u32)) {
        let within = deadline.map(|deadline| format!("within {deadline}")).unwrap_or_default();
        let checks = ["min", "max"].map(|optimum| format!("check {optimum} probability(eventually goal {within});"));
        let (text, regions) = (automaton.text(&checks.concat()), automaton.regions(deadline));
        let expected = [regions.min_probability(), regions.max_probability()];
        for (answer, expected) in ask(&text, &[]).iter().zip(expected) {
            prop_assert!(is_value(answer, expected), "{answer:?} for {expected} in\n{text}");
        }
        for (answer, expected) in ask_polyhedra(&text).iter().zip(expected) {
            prop_assert!(encloses(answer, expected), "{answer:?} for {expected} by polyhedra in\n{text}");
        }
    }

    /// Whole delays lose nothing there (Kwiatkowska, Norman, Parker and Sproston, 2006), but for a trap between them.
    #[test]
    fn rewards_of_closed_automata_are_those_of_whole_delays(automaton in timed_automata(CLOSED, true)) {
        let (text, whole) = (automaton.text(REWARDS), automaton.grid(PARTS));
        let may_miss = automaton.regions(None).min_probability() < 1.0;
        let expected = [whole.min_reward(), if may_miss { f64::INFINITY } else { whole.max_reward() }];
        // A strict guard that changes nothing has the checker take corner points, and a difference has it keep gaps.
        let others = ["x0 < 1", "x0 - x1 <= 1"].map(|test| format!("{text} automaton B {{ when {test} skip; }}"));
        for text in others.iter().chain([&text]) {
            for (answer, expected) in ask(text, &[]).iter().zip(expected) {
                prop_assert!(is_value(answer, expected), "{answer:?} for {expected} in\n{text}");
            }
        }
        for (answer, expected) in ask_polyhedra(&text).iter().zip(expected) {
            prop_assert!(encloses(answer, expected), "{answer:?} for {expected} by durations in\n{text}");
        }
    }

    #[test]
    fn rewards_of_strict_automata_lie_between_a_fine_grid_and_the_closure(automaton in timed_automata(ANY, true)) {
        let (text, regions, fine) = (automaton.text(REWARDS), automaton.regions(None), automaton.grid(2));
        let found = ask(&text, &[]);
        let [least, most] = [0, 1].map(|it| found[it].estimate.as_ref().map_or(f64::NAN, |it| it.value));
        prop_assert_eq!(least.is_finite(), regions.min_reward().is_finite(), "{}", text);
        prop_assert_eq!(most.is_finite(), regions.min_probability() == 1.0, "{}", text);
        let (loose, is_discrete) = (automaton.loosened().grid(PARTS), automaton.also.is_none());
        let [least_on_grid, most_on_grid] = [fine.min_reward(), fine.max_reward()];
        prop_assert!(least <= least_on_grid + 1e-6 && loose.min_reward() <= least + 1e-6, "{least} in\n{text}");
        if is_discrete && most.is_finite() {
            prop_assert!(most_on_grid <= most + 1e-6 || most_on_grid.is_infinite(), "{most} in\n{text}");
            prop_assert!(most <= loose.max_reward() + 1e-6, "{most} in\n{text}");
        }
        for (answer, value) in ask_polyhedra(&text).iter().zip([least, most]) {
            prop_assert!(encloses(answer, value), "{answer:?} for {value} by durations in\n{text}");
        }
    }
}
