//! Small random networks of timed automata, as data and as text.

use std::fmt::{self, Write};

use rand::Rng;
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_model::Comparison;

pub(crate) type Random = Xoshiro256PlusPlus;

pub(crate) const CLOCKS: [&str; 2] = ["x", "y"];
/// No constant is greater.
pub(crate) const GREATEST: i32 = 3;
pub(crate) const ACTIONS: [&str; 3] = ["a", "b", "shout"];
pub(crate) const BROADCAST: usize = 2;

#[derive(Clone)]
pub(crate) enum Formula {
    True,
    Clock(usize, Comparison, i32),
    /// On `x - y`.
    Difference(Comparison, i32),
    InMode(usize, usize),
    Deadlock,
    Timelock,
    Not(Box<Formula>),
    And(Box<[Formula; 2]>),
    Or(Box<[Formula; 2]>),
}

pub(crate) enum Occurrence {
    Start,
    State(Formula),
    Firing(Vec<usize>),
}

pub(crate) struct Edge {
    pub action: Option<usize>,
    pub emits: bool,
    pub guard: Formula,
    pub urgent: bool,
    pub priority: u32,
    pub resets: Vec<usize>,
    pub target: usize,
}

pub(crate) struct Mode {
    pub urgent: bool,
    pub invariant: Formula,
    pub edges: Vec<Edge>,
}

pub(crate) struct Network {
    pub automata: Vec<Vec<Mode>>,
    /// A bound on `y`, which no edge then resets.
    pub horizon: Option<(Comparison, i32)>,
    has_differences: bool,
}

fn pick<T: Copy>(random: &mut Random, items: &[T]) -> T {
    items[random.random_range(0..items.len())]
}

impl Network {
    pub(crate) fn random(random: &mut Random) -> Self {
        use Comparison::{Le, Lt};
        let horizon = random.random_bool(0.12).then(|| (pick(random, &[Le, Le, Lt]), GREATEST));
        let mut this = Self { automata: Vec::new(), horizon, has_differences: random.random_bool(0.15) };
        let [has_urgency, has_priorities] = [0.35, 0.2].map(|share| random.random_bool(share));
        let count = pick(random, &[1, 1, 2]);
        for own in 0..count {
            let size = random.random_range(1..=if count == 1 { 4 } else { 3 });
            let edge = |random: &mut Random| {
                let action = random.random_bool(0.5).then(|| random.random_range(0..3 - usize::from(has_priorities)));
                // Two edges that fire together must not both write a clock.
                let may_reset =
                    |clock| (count == 1 || action.is_none() || clock == own) && (clock == 0 || horizon.is_none());
                Edge {
                    action,
                    emits: action == Some(BROADCAST) && random.random_bool(0.6),
                    guard: if random.random_bool(0.25) { Formula::True } else { this.on_clocks(random) },
                    urgent: has_urgency && random.random_bool(0.25),
                    priority: u32::from(has_priorities && random.random_bool(0.4)),
                    resets: (0..2).filter(|clock| may_reset(*clock) && random.random_bool(0.5)).collect(),
                    target: random.random_range(0..size),
                }
            };
            let mode = |number| Mode {
                urgent: has_urgency && random.random_bool(0.15),
                invariant: this.invariant(random, number == 0),
                edges: (0..pick(random, &[0, 1, 1, 1, 2, 2, 2, 3])).map(|_| edge(random)).collect(),
            };
            let modes = (0..size).map(mode).collect();
            this.automata.push(modes);
        }
        this
    }

    fn bound(&self, random: &mut Random) -> Formula {
        use Comparison::*;
        let comparison = pick(random, &[Lt, Le, Le, Eq, Ge, Ge, Ge, Gt, Gt]);
        match self.has_differences && random.random_bool(0.3) {
            true => Formula::Difference(comparison, random.random_range(-2..=2)),
            false => Formula::Clock(random.random_range(0..2), comparison, random.random_range(0..=GREATEST)),
        }
    }

    fn on_clocks(&self, random: &mut Random) -> Formula {
        let first = self.bound(random);
        match random.random_range(0..8) {
            0 => Formula::And([first, self.bound(random)].into()),
            1 => Formula::Or([first, self.bound(random)].into()),
            _ => first,
        }
    }

    fn invariant(&self, random: &mut Random, is_initial: bool) -> Formula {
        let comparison = pick(random, &[Comparison::Le, Comparison::Le, Comparison::Le, Comparison::Lt]);
        let upper = Formula::Clock(random.random_range(0..2), comparison, random.random_range(1..=GREATEST));
        match random.random_range(0..12) {
            0 | 1 => Formula::True,
            2 => Formula::Or([upper, self.bound(random)].into()),
            3 if !is_initial => Formula::And([upper, self.bound(random)].into()),
            _ => upper,
        }
    }

    pub(crate) fn predicate(&self, random: &mut Random) -> Formula {
        let automaton = random.random_range(0..self.automata.len());
        let mode = Formula::InMode(automaton, random.random_range(0..self.automata[automaton].len()));
        match random.random_range(0..8) {
            0 | 1 => Formula::And([mode, self.on_clocks(random)].into()),
            2 => Formula::Or([mode, self.on_clocks(random)].into()),
            3 => self.on_clocks(random),
            4 => Formula::Not(mode.into()),
            _ => mode,
        }
    }

    /// One that mentions `deadlock` or `timelock`.
    pub(crate) fn observation(&self, random: &mut Random) -> Formula {
        let stop = |random: &mut Random| {
            let stop = if random.random_bool(0.5) { Formula::Deadlock } else { Formula::Timelock };
            if random.random_bool(0.25) { Formula::Not(stop.into()) } else { stop }
        };
        match random.random_range(0..6) {
            0 | 1 => stop(random),
            2 => Formula::And([stop(random), stop(random)].into()),
            _ => Formula::And([stop(random), self.predicate(random)].into()),
        }
    }

    pub(crate) fn occurrence(&self, random: &mut Random, is_cause: bool) -> Occurrence {
        match random.random_range(0..10) {
            0 if is_cause => Occurrence::Start,
            1 | 2 => Occurrence::Firing(vec![random.random_range(0..3)]),
            3 => Occurrence::Firing(vec![0, random.random_range(1..3)]),
            _ => Occurrence::State(self.predicate(random)),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::True => write!(out, "true"),
            Self::Clock(clock, comparison, bound) => write!(out, "{} {} {bound}", CLOCKS[*clock], comparison.symbol()),
            Self::Difference(comparison, bound) => write!(out, "x - y {} {bound}", comparison.symbol()),
            Self::InMode(automaton, mode) => write!(out, "A{automaton} in m{mode}"),
            Self::Deadlock => write!(out, "deadlock"),
            Self::Timelock => write!(out, "timelock"),
            Self::Not(inner) => write!(out, "not ({inner})"),
            Self::And(parts) => write!(out, "({} and {})", parts[0], parts[1]),
            Self::Or(parts) => write!(out, "({} or {})", parts[0], parts[1]),
        }
    }
}

impl fmt::Display for Occurrence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => write!(out, "initial"),
            Self::State(formula) => write!(out, "{formula}"),
            Self::Firing(actions) => {
                write!(out, "{}", actions.iter().map(|it| ACTIONS[*it]).collect::<Vec<_>>().join(" or "))
            }
        }
    }
}

impl fmt::Display for Edge {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::from(if self.urgent { "urgent " } else { "" });
        if self.priority > 0 {
            write!(text, "priority {} ", self.priority)?;
        }
        if let Some(action) = self.action {
            write!(text, "{} {} ", if self.emits { "emit" } else { "on" }, ACTIONS[action])?;
        }
        let resets: Vec<_> = self.resets.iter().map(|clock| format!("{} := 0", CLOCKS[*clock])).collect();
        let resets = if resets.is_empty() { String::new() } else { format!(" do {}", resets.join(", ")) };
        write!(out, "{text}when {}{resets} goto m{};", self.guard, self.target)
    }
}

impl fmt::Display for Network {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "model hybrid; clock x, y; action a, b; broadcast action shout;")?;
        for (number, modes) in self.automata.iter().enumerate() {
            writeln!(out, "automaton A{number} {{")?;
            if let (0, Some((comparison, bound))) = (number, self.horizon) {
                writeln!(out, "  invariant y {} {bound};", comparison.symbol())?;
            }
            for (number, Mode { urgent, invariant, edges }) in modes.iter().enumerate() {
                let [initial, urgent] =
                    [(number == 0, "initial "), (*urgent, "urgent ")].map(|(is, word)| if is { word } else { "" });
                let edges: Vec<_> = edges.iter().map(Edge::to_string).collect();
                writeln!(out, "  {initial}{urgent}mode m{number} {{ invariant {invariant}; {} }}", edges.join(" "))?;
            }
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}
