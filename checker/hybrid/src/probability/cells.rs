//! Cuts the zones into cells until the best scheduler of the graph is one that the model has too.
//!
//! Two decision processes share their states, of which a cell has one, or one more for each branch of a firing. The
//! upper one has a move wherever *some* state of a cell can reach another cell, so it can do all that the model can.
//! The lower one has only moves that *every* state of a cell can make, so the model can do all that it can. A cell that
//! has been cut leaves the upper process. It stays in the lower one, where its parts may act as it does.

use surely_budget::meter;

use super::domain::{Condition, Convex, Domain};
use super::process::{Choice, Mdp, Move, Number, State, StateId};
use super::zones::{Kind, ZoneId, Zones};

const START: StateId = 0;

type CellId = usize;

struct Cell<S> {
    zone: ZoneId,
    /// None once it has been cut.
    set: Option<S>,
    state: StateId,
    entering: Vec<usize>,
}

/// An exit of a zone, taken into one cell. It labels the moves of the upper process.
struct Way<C> {
    zone: ZoneId,
    exit: usize,
    into: StateId,
    sources: Vec<C>,
    /// The cells that have had a move along it.
    users: Vec<CellId>,
}

pub(super) struct Cells<'a, D: Domain> {
    zones: Zones<'a, D>,
    /// Whether the upper process wins in an unexplored zone. If not, its value bounds nothing.
    is_hopeful: bool,
    cells: Vec<Cell<D::Set>>,
    /// For each state.
    owners: Vec<CellId>,
    ways: Vec<Way<Condition<D>>>,
    upper: Mdp,
    lower: Mdp,
}

/// The value of each state in the two processes.
pub(super) struct Values<N> {
    lows: Vec<N>,
    highs: Vec<N>,
}

impl<'a, D: Domain> Cells<'a, D> {
    pub(super) fn new(zones: Zones<'a, D>, is_hopeful: bool) -> Self {
        let (cells, owners, ways, upper, lower) = Default::default();
        let mut this = Self { zones, is_hopeful, cells, owners, ways, upper, lower };
        // Each zone starts as one cell with the same number.
        for zone in 0..this.zones.list.len() {
            this.add_cell(zone, this.zones.list[zone].set.clone());
        }
        for zone in 0..this.zones.list.len() {
            for exit in 0..this.zones.list[zone].exits.len() {
                let way = this.add_way(zone, exit, this.zones.list[zone].exits[exit].to);
                this.try_way(zone, way);
            }
        }
        this
    }

    pub(super) fn zones(&self) -> &Zones<'a, D> {
        &self.zones
    }

    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    /// The states of a cell in which the scheduler chooses, by branch.
    fn choices(&self, cell: CellId) -> std::ops::Range<StateId> {
        let Cell { zone, state, .. } = self.cells[cell];
        match &self.zones.list[zone].kind {
            Kind::Start | Kind::Entry(..) => state..state + 1,
            Kind::Firing { weights, .. } => state + 1..state + 1 + weights.len(),
            Kind::Goal | Kind::Unexplored => state..state,
        }
    }

    fn add_cell(&mut self, zone: ZoneId, set: D::Set) -> CellId {
        self.cells.push(Cell { zone, set: Some(set), state: self.owners.len(), entering: Vec::new() });
        let undecided = || State::Choice(Choice::default());
        for (mdp, is_hopeful) in [(&mut self.upper, self.is_hopeful), (&mut self.lower, false)] {
            match &self.zones.list[zone].kind {
                Kind::Goal => mdp.states.push(State::Won),
                Kind::Unexplored if is_hopeful => mdp.states.push(State::Won),
                Kind::Start | Kind::Entry(..) | Kind::Unexplored => mdp.states.push(undecided()),
                Kind::Firing { weights, .. } => {
                    mdp.states.push(State::Chance(weights.clone()));
                    mdp.states.extend(weights.iter().map(|_| undecided()));
                }
            }
        }
        self.owners.resize(self.upper.states.len(), self.cells.len() - 1);
        self.cells.len() - 1
    }

    fn add_way(&mut self, zone: ZoneId, exit: usize, into: CellId) -> usize {
        let Cell { set, state, entering, .. } = &mut self.cells[into];
        let sources = set.as_ref().map_or_else(Vec::new, |set| self.zones.sources(zone, exit, set));
        entering.extend((!sources.is_empty()).then_some(self.ways.len()));
        self.ways.push(Way { zone, exit, into: *state, sources, users: Vec::new() });
        self.ways.len() - 1
    }

    /// The choice of a cell in the upper process to which a way belongs.
    fn choice_for(&mut self, cell: CellId, way: usize) -> Option<&mut Choice> {
        let Way { zone, exit, .. } = self.ways[way];
        let state = self.choices(cell).start + self.zones.list[zone].exits[exit].branch;
        self.upper.states[state].as_choice()
    }

    /// Gives the cell a move along the way if some state of it can take that.
    fn try_way(&mut self, cell: CellId, way: usize) -> Option<Move> {
        meter::spend(1);
        let (set, Way { into, sources, users, .. }) = (self.cells[cell].set.as_ref()?, &mut self.ways[way]);
        sources.iter().find(|source| set.meets(source))?;
        users.push(cell);
        let found = Move { to: *into, label: way };
        self.choice_for(cell, way)?.moves.push(found);
        Some(found)
    }

    pub(super) fn solve<N: Number>(&mut self) -> Values<N> {
        let highs = self.upper.solve(&[START]);
        Values { lows: self.lower.solve(&self.upper.played(START, |_| true)), highs }
    }

    /// The lower and the upper bound that the values give, if they are right.
    pub(super) fn bounds<N: Number>(&self, Values { lows, highs }: &Values<N>) -> [N; 2] {
        [lows[START].clone(), if self.is_hopeful { highs[START].clone() } else { N::one() }]
    }

    /// Bounds that are certain, from values that have just been found.
    pub(super) fn confirmed_bounds(&self, Values { lows, highs }: &Values<f64>) -> [f64; 2] {
        let high = self.is_hopeful.then(|| self.upper.upper_bound(START, highs));
        [self.lower.lower_bound(START, lows).unwrap_or(0.0), high.flatten().unwrap_or(1.0)]
    }

    /// Takes the moves of the best upper policy into the lower process, from the goal backwards, and cuts each cell down
    /// to the states that can make its move. False if that changes nothing.
    pub(super) fn refine<N: Number>(&mut self, Values { lows, highs }: &Values<N>) -> bool {
        let has_gap = |state: StateId| highs[state].exceeds(&lows[state]);
        let mut refined = false;
        for state in self.upper.played(START, has_gap).into_iter().filter(|state| has_gap(*state)) {
            let mut cell = self.owners[state];
            if self.cells[cell].state == state {
                for (branch, _) in self.choices(cell).enumerate().filter(|(_, choice)| has_gap(*choice)) {
                    refined |= self.adopt(&mut cell, branch).is_some();
                }
            }
        }
        refined
    }

    /// Narrows `cell` to states that can all make the chosen move. None if that is nothing new.
    fn adopt(&mut self, cell: &mut CellId, branch: usize) -> Option<()> {
        meter::spend(2);
        let state = self.choices(*cell).start + branch;
        let chosen = self.upper.states[state].as_choice()?.chosen?;
        let (set, sources) = (self.cells[*cell].set.as_ref()?, &self.ways[chosen.label].sources);
        if !sources.iter().any(|source| set.satisfies(source)) {
            let able = sources.iter().find_map(|source| set.meet(source))?;
            *cell = self.cut(*cell, able)?;
        }
        let state = self.choices(*cell).start + branch;
        let moves = &mut self.lower.states[state].as_choice()?.moves;
        (!moves.contains(&chosen)).then(|| moves.push(chosen))
    }

    /// Replaces a cell by `inner`, which it returns, and by cells for the rest.
    fn cut(&mut self, whole: CellId, inner: D::Set) -> Option<CellId> {
        meter::spend(2 * D::Set::COST);
        let (zone, rest) = (self.cells[whole].zone, self.cells[whole].set.take()?.difference(&inner));
        let parts: Vec<CellId> = [inner].into_iter().chain(rest).map(|set| self.add_cell(zone, set)).collect();
        for (branch, state) in self.choices(whole).enumerate() {
            let Choice { moves, chosen } = std::mem::take(self.upper.states[state].as_choice()?);
            for &part in &parts {
                let own = self.choices(part).start + branch;
                let inherited = Move { to: state, label: usize::MAX };
                *self.lower.states[own].as_choice()? = Choice { moves: vec![inherited], chosen: Some(inherited) };
                for old in &moves {
                    if self.try_way(part, old.label).is_some() && chosen == Some(*old) {
                        self.upper.states[own].as_choice()?.chosen = chosen;
                    }
                }
            }
        }
        for old in std::mem::take(&mut self.cells[whole].entering) {
            self.redirect(old, &parts);
        }
        Some(parts[0])
    }

    /// Replaces a way into a cell by ways into its parts. Whoever had chosen it chooses the first part, if it can.
    fn redirect(&mut self, old: usize, parts: &[CellId]) {
        let Way { zone, exit, users, sources, .. } = &mut self.ways[old];
        let (zone, exit, mut users) = (*zone, *exit, std::mem::take(users));
        *sources = Vec::new();
        users.retain(|user| self.cells[*user].set.is_some());
        if users.is_empty() {
            return;
        }
        let ways: Vec<usize> = parts.iter().map(|part| self.add_way(zone, exit, *part)).collect();
        for user in users {
            let moves: Vec<_> = ways.iter().map(|way| self.try_way(user, *way)).collect();
            if let Some(choice) = self.choice_for(user, old) {
                choice.moves.retain(|next| next.label != old);
                if choice.chosen.is_some_and(|chosen| chosen.label == old) {
                    choice.chosen = moves[0];
                }
            }
        }
    }
}
