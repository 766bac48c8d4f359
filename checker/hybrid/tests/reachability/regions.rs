//! Timelocks of random timed automata, against a search of their region graph that shares no code with the checker.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;

use crate::seeded;
use crate::timelock::fate;

const MOST: u8 = 3;
const SIGNS: [&str; 5] = ["<", "<=", "==", ">=", ">"];
const MODES: usize = 3;
/// After the two of the model, a clock that is reset at each whole unit of time.
const TICKER: usize = 2;

#[derive(Clone, Copy, Debug)]
struct Test {
    clock: usize,
    sign: usize,
    bound: u8,
}

#[derive(Clone, Debug)]
struct Edge {
    urgent: bool,
    /// Its priority is 1.
    is_high: bool,
    is_joint: bool,
    guard: Option<Test>,
    resets: [bool; 2],
    target: usize,
}

#[derive(Clone, Debug)]
struct Mode {
    urgent: bool,
    invariant: Option<Test>,
    edges: Vec<Edge>,
}

type Automata = [Vec<Mode>; 2];
/// The edge of each automaton in a transition.
type Pair<'a> = [Option<&'a Edge>; 2];

fn test(signs: std::ops::Range<usize>, least: u8) -> impl Strategy<Value = Test> {
    (0..2_usize, signs, least..=MOST).prop_map(|(clock, sign, bound)| Test { clock, sign, bound })
}

/// `marked` is the share of edges that are urgent, and of those that have a priority.
fn automaton(marked: f64) -> impl Strategy<Value = Vec<Mode>> {
    let resets = [prop::bool::weighted(0.6), prop::bool::weighted(0.6)];
    let marks = [prop::bool::weighted(marked), prop::bool::weighted(marked)];
    let edge = (marks, prop::bool::weighted(0.15), prop::option::weighted(0.5, test(0..5, 0)), resets, 0..MODES)
        .prop_map(|([urgent, is_high], is_joint, guard, resets, target)| Edge {
            urgent,
            is_high,
            is_joint,
            guard,
            resets,
            target,
        });
    let invariant = prop::option::weighted(0.6, prop_oneof![1 => test(0..1, 1), 3 => test(1..2, 1)]);
    let mode = (prop::bool::weighted(0.1), invariant, prop::collection::vec(edge, 0..4))
        .prop_map(|(urgent, invariant, edges)| Mode { urgent, invariant, edges });
    prop::collection::vec(mode, MODES)
}

fn text(automata: &Automata) -> String {
    let test = |keyword: &str, test: Option<Test>| {
        test.map_or(String::new(), |it| format!("{keyword} c{} {} {}", it.clock, SIGNS[it.sign], it.bound))
    };
    let mut text = "clock c0, c1; action go;\n".to_owned();
    for (number, modes) in automata.iter().enumerate() {
        text += &format!("automaton A{number} {{\n");
        for (position, mode) in modes.iter().enumerate() {
            let marks =
                [(position == 0, "initial "), (mode.urgent, "urgent ")].map(|(is, mark)| if is { mark } else { "" });
            text += &format!("  {}mode m{position} {{ {};", marks.concat(), test("invariant", mode.invariant));
            for edge in &mode.edges {
                // Only the first automaton resets in a joint step, since both must not assign one clock.
                let resets = (0..2).filter(|clock| edge.resets[*clock] && !(edge.is_joint && number == 1));
                let resets = resets.map(|clock| format!("c{clock} := 0")).collect::<Vec<_>>().join(", ");
                let (action, effect) =
                    (if edge.is_joint { "on go" } else { "" }, if resets.is_empty() { "" } else { "do" });
                text += [["", " priority 1"], [" urgent", " urgent priority 1"]][edge.urgent as usize]
                    [edge.is_high as usize];
                text += &format!(" {action} {} {effect} {resets} goto m{};", test("when", edge.guard), edge.target);
            }
            text += " }\n";
        }
        text += "}\n";
    }
    text + "check c: never c0 < 0;"
}

/// For each clock its whole part, and the rank of its fraction, which is 0 if it has none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    modes: [usize; 2],
    clocks: [(u8, u8); 3],
}

impl State {
    fn passes(&self, test: Option<Test>) -> bool {
        test.is_none_or(|Test { clock, sign, bound }| {
            let order = (2 * self.clocks[clock].0 + self.clocks[clock].1.min(1)).cmp(&(2 * bound));
            [order.is_lt(), order.is_le(), order.is_eq(), order.is_ge(), order.is_gt()][sign]
        })
    }

    fn active<'a>(&self, automata: &'a Automata) -> [&'a Mode; 2] {
        [0, 1].map(|number| &automata[number][self.modes[number]])
    }

    fn is_whole(&self) -> bool {
        self.clocks.iter().any(|&(whole, rank)| whole <= MOST && rank == 0)
    }

    fn valid(mut self, automata: &Automata) -> Option<Self> {
        self.clocks = self.clocks.map(|clock| if clock > (MOST, 0) { (MOST + 1, 0) } else { clock });
        let ranks: HashSet<u8> = self.clocks.iter().map(|clock| clock.1).collect();
        self.clocks =
            self.clocks.map(|(whole, rank)| (whole, ranks.iter().filter(|it| (1..=rank).contains(it)).count() as u8));
        self.active(automata).iter().all(|mode| self.passes(mode.invariant)).then_some(self)
    }

    /// The next region in time, and whether a unit of time ends there.
    fn later(mut self, automata: &Automata) -> Option<(Self, bool)> {
        let was_urgent = self.is_urgent(automata);
        let (is_whole, top) = (self.is_whole(), self.clocks.iter().map(|clock| clock.1).max()?);
        self.clocks = self.clocks.map(|(whole, rank)| match is_whole {
            true => (whole, rank + 1),
            false if rank == top => (whole + 1, 0),
            false => (whole, rank),
        });
        let ticks = std::mem::take(&mut self.clocks[TICKER].0) == 1;
        // A region that lasts is not entered without some time passing in it.
        self.valid(automata)
            .filter(|next| !(was_urgent || is_whole && next.is_urgent(automata)))
            .map(|next| (next, ticks))
    }

    fn is_urgent(self, automata: &Automata) -> bool {
        self.active(automata).iter().any(|mode| mode.urgent)
            || self.enabled(automata).iter().any(|(edges, _)| edges.iter().flatten().any(|edge| edge.urgent))
    }

    fn jumps(self, automata: &Automata) -> Vec<Self> {
        let enabled = self.enabled(automata);
        let has_high = |number: usize| enabled.iter().any(|(edges, _)| edges[number].is_some_and(|edge| edge.is_high));
        let is_free =
            |edges: &Pair| (0..2).all(|number| edges[number].is_none_or(|it| it.is_high || !has_high(number)));
        enabled.iter().filter(|(edges, _)| is_free(edges)).map(|(_, next)| *next).collect()
    }

    fn enabled(self, automata: &Automata) -> Vec<(Pair<'_>, Self)> {
        let uses_action =
            |number: usize| automata[number].iter().flat_map(|mode| &mode.edges).any(|edge| edge.is_joint);
        let enabled =
            |number: usize| self.active(automata)[number].edges.iter().filter(move |edge| self.passes(edge.guard));
        let take = |mut state: Self, number: usize, edge: &Edge| {
            state.modes[number] = edge.target;
            let resets = (0..2).filter(|clock| edge.resets[*clock] && !(edge.is_joint && number == 1));
            resets.for_each(|clock| state.clocks[clock] = (0, 0));
            state
        };
        let mut next = Vec::new();
        for number in 0..2 {
            let alone = enabled(number).filter(|edge| !edge.is_joint || !uses_action(1 - number));
            next.extend(alone.map(|edge| ([0, 1].map(|it| (it == number).then_some(edge)), take(self, number, edge))));
        }
        for first in enabled(0).filter(|edge| edge.is_joint) {
            let both = |second| ([Some(first), Some(second)], take(take(self, 0, first), 1, second));
            next.extend(enabled(1).filter(|edge| edge.is_joint).map(both));
        }
        next.into_iter().filter_map(|(edges, state)| Some((edges, state.valid(automata)?))).collect()
    }

    fn has_ended(&self, automata: &Automata) -> bool {
        self.active(automata).iter().any(|mode| mode.urgent && mode.edges.is_empty())
    }
}

/// By jumps, and by time.
type Successors = (Vec<State>, Option<(State, bool)>);

fn by_regions(automata: &Automata) -> &'static str {
    let mut states = vec![State { modes: [0, 0], clocks: [(0, 0); 3] }];
    let mut graph: HashMap<State, Successors> = HashMap::new();
    while let Some(state) = states.pop() {
        graph.entry(state).or_insert_with(|| {
            let (jumps, later) = (state.jumps(automata), state.later(automata));
            states.extend(jumps.iter().copied().chain(later.map(|it| it.0)));
            (jumps, later)
        });
    }
    let all_reach = |is_goal: &dyn Fn(&State) -> bool, by_jumps: bool, by_time: bool| {
        let mut good: HashSet<State> =
            graph.keys().copied().filter(|it| is_goal(it) || it.has_ended(automata)).collect();
        loop {
            let leads_on = |(state, (jumps, later)): &(&State, &Successors)| {
                !good.contains(state)
                    && (by_jumps && jumps.iter().any(|next| good.contains(next))
                        || by_time && later.is_some_and(|next| good.contains(&next.0)))
            };
            let more: Vec<State> = graph.iter().filter(leads_on).map(|(state, _)| *state).collect();
            if more.is_empty() {
                return good.len() == graph.len();
            }
            good.extend(more);
        }
    };
    let is_urgent = |state: &State| state.is_urgent(automata);
    let waits = |state: &State| !is_urgent(state) && (!state.is_whole() || graph[state].1.is_some());
    let is_endless =
        |state: &State| !is_urgent(state) && state.active(automata).iter().all(|mode| mode.invariant.is_none());
    if !all_reach(&waits, true, false)
        || !all_reach(&|state| is_endless(state) || !graph[state].0.is_empty(), false, true)
    {
        return "stuck";
    }
    if all_reach(&|state| graph[state].1.is_some_and(|next| next.1), true, true) { "diverges" } else { "zeno" }
}

#[test]
fn timelocks_agree_with_the_region_graph() {
    compare_timelocks(0.0);
}

#[test]
fn timelocks_of_urgent_edges_and_priorities_agree_with_the_region_graph() {
    compare_timelocks(0.25);
}

fn compare_timelocks(marked: f64) {
    let counts = std::cell::RefCell::new(HashMap::<_, u32>::new());
    let mut runner = proptest::test_runner::TestRunner::new(seeded(12, 1, 2_000));
    let agrees = |automata: Automata| {
        let (found, truth) = (fate(&text(&automata)), by_regions(&automata));
        *counts.borrow_mut().entry((truth, found)).or_default() += 1;
        prop_assert!(
            found == truth || found == "unsettled" && truth != "stuck",
            "{found}, not {truth}:\n{}",
            text(&automata)
        );
        Ok(())
    };
    runner.run(&[automaton(marked), automaton(marked)], agrees).unwrap_or_else(|failure| panic!("{failure}"));
    let counts = counts.into_inner();
    let count = |truth, found| counts.get(&(truth, found)).copied().unwrap_or(0);
    assert!(count("stuck", "stuck") > 20 && count("diverges", "diverges") > 20, "{counts:?}");
    assert!(20 * count("diverges", "unsettled") < count("diverges", "diverges"), "{counts:?}");
}
