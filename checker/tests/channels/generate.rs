//! Random networks of three processes, each part as text and as plain data for the oracle.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub(crate) const PROCESSES: usize = 3;
pub(crate) const LOCATIONS: usize = 3;
/// No clock or difference is compared with more.
pub(crate) const LARGEST_BOUND: i32 = 3;
/// No clock is set to more.
pub(crate) const LARGEST_RESET: i32 = 2;

const DECLARATIONS: &str = "typedef int[0,2] T; T v, w, q[2];
    chan a, b[2]; broadcast chan r; urgent chan u; urgent broadcast chan s;
    void swap(T &left, T &right) { T old = left; left = right; right = old; }
    void push(T item) { int i = 1; while (i > 0) { q[i] = q[i - 1]; i--; } q[0] = item; }
    void restart(clock &x) { x = 0; }
    bool waits(T item) { for (i : int[0,1]) if (q[i] == item) return true; return false; }";

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Data {
    pub v: i32,
    pub w: i32,
    pub q: [i32; 2],
}

/// It takes the number of the process.
pub(crate) type Test = (&'static str, fn(&Data, i32) -> bool);
pub(crate) type Change = (&'static str, fn(&mut Data, i32));

/// The first three treat all processes alike.
const TESTS: [Test; 6] = [
    ("v == id", |data, id| data.v == id),
    ("v != w", |data, _| data.v != data.w),
    ("waits(id)", |data, id| data.q.contains(&id)),
    ("w < 2", |data, _| data.w < 2),
    ("q[v % 2] == w", |data, _| data.q[data.v as usize % 2] == data.w),
    ("v + w != 1", |data, _| data.v + data.w != 1),
];
/// So do the first five of these. The last may leave the range.
const CHANGES: [Change; 10] = [
    ("v = id", |data, id| data.v = id),
    ("w = v", |data, _| data.w = data.v),
    ("swap(v, w)", |data, _| (data.v, data.w) = (data.w, data.v)),
    ("push(id)", |data, id| data.q = [id, data.q[0]]),
    ("v = q[1]", |data, _| data.v = data.q[1]),
    ("v = (v + 1) % 3", |data, _| data.v = (data.v + 1) % 3),
    ("v = (2 * v + w + id) % 3", |data, id| data.v = (2 * data.v + data.w + id) % 3),
    ("q[v % 2] = w", |data, _| data.q[data.v as usize % 2] = data.w),
    ("w = 1", |data, _| data.w = 1),
    ("w++", |data, _| data.w += 1),
];

/// An index or a bound.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Fixed(i32),
    Id,
    V,
    ParityOfW,
}

/// `c[clock] - c[minus]` against `bound`.
#[derive(Clone, Copy)]
pub(crate) struct Bound {
    pub clock: Number,
    pub minus: Option<Number>,
    pub sign: &'static str,
    pub bound: Number,
}

#[derive(Clone, Default)]
pub(crate) struct Condition {
    pub test: Option<Test>,
    pub bounds: Vec<Bound>,
}

#[derive(Clone, Copy)]
pub(crate) enum Update {
    Change(Change),
    Set(Number, Number),
    Restart(Number),
}

#[derive(Clone, Copy)]
pub(crate) struct Sync {
    /// One of `CHANNELS`.
    pub channel: usize,
    /// Only `b` has one.
    pub index: Number,
    pub sends: bool,
}

/// The name, and whether it is a broadcast and urgent.
pub(crate) const CHANNELS: [(&str, bool, bool); 5] =
    [("a", false, false), ("b", false, false), ("r", true, false), ("u", false, true), ("s", true, true)];

pub(crate) struct Edge {
    pub source: usize,
    pub target: usize,
    pub guard: Condition,
    pub sync: Option<Sync>,
    pub updates: Vec<Update>,
}

pub(crate) struct Template {
    pub ids: std::ops::Range<usize>,
    pub level: u32,
    /// `committed`, `urgent` or nothing, and the invariant.
    pub locations: Vec<(&'static str, Condition)>,
    pub edges: Vec<Edge>,
}

pub(crate) struct Network {
    pub clocks: usize,
    /// Those of `CHANNELS`, and last the default.
    pub levels: [u32; 6],
    pub templates: Vec<Template>,
}

/// Some processes in some locations, and a condition.
pub(crate) struct Predicate {
    pub locations: Vec<(usize, usize)>,
    /// With one, instead of naming a process it counts them: at least so many are in that location.
    pub crowd: Option<(usize, usize)>,
    pub condition: Condition,
    pub is_negated: bool,
}

pub(crate) struct Dice {
    random: Xoshiro256PlusPlus,
    clocks: usize,
    /// Whether it keeps to what treats all processes alike, but for a slip now and then.
    is_even: bool,
}

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        let is_even = seed.is_multiple_of(3);
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed), clocks: if is_even { PROCESSES } else { 2 }, is_even }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.random_range(0..100) < percent
    }

    pub(crate) fn below(&mut self, count: usize) -> usize {
        self.random.random_range(0..count)
    }

    fn pick<T: Copy>(&mut self, items: &[T], even: usize) -> T {
        let items = if self.is_even && self.chance(97) { &items[..even] } else { items };
        *items.choose(&mut self.random).unwrap()
    }

    fn clock(&mut self) -> Number {
        match self.is_even {
            true => self.pick(&[Number::Id, Number::Fixed(0), Number::V], 1),
            false => [Number::Fixed(0), Number::Fixed(1), Number::ParityOfW][self.below(7) / 3],
        }
    }

    fn bound(&mut self, signs: &[&'static str]) -> Bound {
        let (clock, sign) = (self.clock(), self.pick(signs, signs.len()));
        let bound = Number::Fixed(1 + self.below(LARGEST_BOUND as usize - usize::from(self.is_even)) as i32);
        match !self.is_even && signs.len() > 2 && self.chance(25) {
            true => {
                let first = self.below(2) as i32;
                let bound = Number::Fixed(self.below(4) as i32 - 1);
                Bound { clock: Number::Fixed(first), minus: Some(Number::Fixed(1 - first)), sign, bound }
            }
            false if !self.is_even && sign != "<" && self.chance(10) => {
                Bound { clock, minus: None, sign, bound: Number::V }
            }
            false => Bound { clock, minus: None, sign, bound },
        }
    }

    fn guard(&mut self, reads_clocks: bool) -> Condition {
        let count = if reads_clocks { [0, 0, 1, 1, 1, 2][self.below(6)] } else { 0 };
        let bounds = (0..count).map(|_| self.bound(&["<", "<=", "==", ">=", ">=", ">"])).collect();
        Condition { test: self.chance(25).then(|| self.pick(&TESTS, 3)), bounds }
    }

    fn update(&mut self, may_fail: bool) -> Update {
        match self.below(10) {
            0..5 => Update::Change(self.pick(&CHANGES[..CHANGES.len() - usize::from(!may_fail)], 5)),
            5..8 => Update::Set(self.clock(), Number::Fixed(0)),
            8 => Update::Set(self.clock(), self.pick(&[Number::Fixed(1), Number::V], 1)),
            _ => Update::Restart(self.clock()),
        }
    }

    fn edge(&mut self, source: usize, channels: &[usize], may_fail: bool) -> Edge {
        let sync = self.chance(60).then(|| Sync {
            channel: self.pick(channels, channels.len()),
            index: self.pick(&[Number::Fixed(0), Number::Fixed(1), Number::ParityOfW], 2),
            sends: self.chance(50),
        });
        let guard = self.guard(sync.is_none_or(|sync| !CHANNELS[sync.channel].2));
        let updates = (0..self.below(3)).map(|_| self.update(may_fail)).collect();
        Edge { source, target: self.below(LOCATIONS), guard, sync, updates }
    }

    fn location(&mut self, position: usize) -> (&'static str, Condition) {
        let kinds = ["", "", "", "", "", "", "urgent", "committed", "committed"];
        let kind = if position > 0 || self.chance(15) { self.pick(&kinds, kinds.len()) } else { "" };
        let test = (position > 0 && self.chance(10)).then(|| self.pick(&TESTS, 3));
        (kind, Condition { test, bounds: Vec::from_iter(self.chance(45).then(|| self.bound(&["<=", "<"]))) })
    }

    pub(crate) fn network(&mut self) -> Network {
        let channels = [self.below(CHANNELS.len()), self.below(3)];
        let (may_fail, ranks_channels, ranks_processes) = (self.chance(20), self.chance(30), self.chance(30));
        let cuts: &[usize] = if self.is_even { self.pick(&[&[0, 3][..], &[0, 1, 3]], 2) } else { &[0, 1, 2, 3] };
        let mut level = 0;
        let template = |ends: &[usize]| {
            level += u32::from(ranks_processes && self.chance(60));
            let locations = (0..LOCATIONS).map(|position| self.location(position)).collect();
            let edges = (0..5 + self.below(3)).map(|at| self.edge(at % LOCATIONS, &channels, may_fail)).collect();
            Template { ids: ends[0]..ends[1], level, locations, edges }
        };
        let templates = cuts.windows(2).map(template).collect();
        let levels = [(); 6].map(|()| if ranks_channels { self.below(3) as u32 } else { 0 });
        Network { clocks: self.clocks, levels, templates }
    }

    pub(crate) fn predicate(&mut self) -> Predicate {
        if self.is_even && self.chance(70) {
            let condition = Condition { test: self.chance(50).then_some(TESTS[1]), bounds: Vec::new() };
            return Predicate {
                locations: Vec::new(),
                crowd: Some((1 + self.below(3), self.below(LOCATIONS))),
                condition,
                is_negated: false,
            };
        }
        let first = self.below(PROCESSES);
        let locations = (0..1 + self.below(2)).map(|at| ((first + at) % PROCESSES, self.below(LOCATIONS))).collect();
        Predicate { locations, crowd: None, condition: self.guard(true), is_negated: false }
    }
}

impl Number {
    fn text(self) -> String {
        match self {
            Self::Fixed(number) => number.to_string(),
            Self::Id => "id".into(),
            Self::V => "v".into(),
            Self::ParityOfW => "w % 2".into(),
        }
    }
}

impl Condition {
    fn parts(&self) -> impl Iterator<Item = String> {
        let bound = |Bound { clock, minus, sign, bound }: &Bound| {
            let minus = minus.map(|other| format!(" - c[{}]", other.text())).unwrap_or_default();
            format!("c[{}]{minus} {sign} {}", clock.text(), bound.text())
        };
        self.test.iter().map(|test| test.0.into()).chain(self.bounds.iter().map(bound))
    }

    fn text(&self) -> String {
        self.parts().collect::<Vec<_>>().join(" && ")
    }
}

impl Edge {
    fn text(&self) -> String {
        let sync = self.sync.map(|Sync { channel, index, sends }| {
            let index = if channel == 1 { format!("[{}]", index.text()) } else { String::new() };
            format!("{}{index}{}", CHANNELS[channel].0, if sends { "!" } else { "?" })
        });
        let update = |update: &Update| match update {
            Update::Change(change) => change.0.into(),
            Update::Set(clock, value) => format!("c[{}] = {}", clock.text(), value.text()),
            Update::Restart(clock) => format!("restart(c[{}])", clock.text()),
        };
        let updates = self.updates.iter().map(update).collect::<Vec<_>>().join(", ");
        format!(
            "L{} -> L{} | {} | {} | {updates}\n",
            self.source,
            self.target,
            self.guard.text(),
            sync.unwrap_or_default()
        )
    }
}

impl Network {
    pub(crate) fn template(&self, process: usize) -> &Template {
        self.templates.iter().find(|template| template.ids.contains(&process)).unwrap()
    }

    pub(crate) fn text(&self) -> String {
        let mut text = format!("{DECLARATIONS}\nclock c[{}];\n", self.clocks);
        let names = || CHANNELS.iter().map(|channel| channel.0).chain(["default"]).zip(self.levels);
        let tier = |level| names().filter(|(_, own)| *own == level).map(|it| it.0).collect::<Vec<_>>().join(", ");
        let tiers: Vec<_> = (0..3).map(tier).filter(|tier| !tier.is_empty()).collect();
        if tiers.len() > 1 {
            text += &format!("chan priority {};\n", tiers.join(" < "));
        }
        let mut system = String::from("system");
        for (at, Template { ids, level, locations, edges }) in self.templates.iter().enumerate() {
            text += &format!("process P{}(const int[{},{}] id)\n", ids.start, ids.start, ids.end - 1);
            for (position, (kind, invariant)) in locations.iter().enumerate() {
                text += &format!("at L{position} {kind} | {}\n", invariant.text());
            }
            text.extend(edges.iter().map(Edge::text));
            let sign =
                at.checked_sub(1).map_or("", |last| if self.templates[last].level < *level { " <" } else { "," });
            system += &format!("{sign} P{}", ids.start);
        }
        format!("{text}{system};\n")
    }

    /// Its `id` is 0.
    pub(crate) fn predicate(&self, Predicate { locations, crowd, condition, is_negated }: &Predicate) -> String {
        let is_in = |process, location| format!("P{}({process}).L{location}", self.template(process).ids.start);
        let crowd = crowd.map(|(least, location)| {
            format!("{} >= {least}", (0..PROCESSES).map(|it| is_in(it, location)).collect::<Vec<_>>().join(" + "))
        });
        let parts = locations.iter().map(|(process, location)| is_in(*process, *location)).chain(crowd);
        let all = parts.chain(condition.parts().map(|part| part.replace("id", "0"))).collect::<Vec<_>>().join(" && ");
        if *is_negated { format!("not ({all})") } else { all }
    }
}
