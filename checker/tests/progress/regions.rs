//! Progress by a naive search of the region graph. It shares no code with the checker.
//!
//! A third clock runs round the unit interval, and each time that it gets to 0 is a *tick*. Time grows without bound on
//! a run with endless ticks. Where that clock is reset at a cause, the ticks count the wait.

use std::collections::HashMap;

use surely_model::Comparison;

use crate::automata::{BROADCAST, Edge, Formula, GREATEST, Network, Occurrence};

const TICKER: usize = 2;
/// Halves of a unit: an even number is a whole value, and an odd one lies between two.
const BEYOND: i32 = 2 * GREATEST + 1;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Region {
    modes: Vec<usize>,
    halves: [i32; 3],
    /// The order of the fractional parts that matter, from 1. It is 0 for a whole value and past the constants.
    ranks: [u8; 3],
    /// `x - y`, in halves.
    difference: i32,
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Delay,
    Tick,
    Jump(Option<usize>),
}

type Team<'a> = Vec<(usize, &'a Edge)>;

impl Region {
    fn tidied(mut self) -> Self {
        (0..3)
            .filter(|clock| self.halves[*clock] % 2 == 0 || self.halves[*clock] == BEYOND)
            .for_each(|clock| self.ranks[clock] = 0);
        let old = self.ranks;
        self.ranks = old.map(|own| (1..=own).filter(|rank| old.contains(rank)).count() as u8);
        self
    }

    fn is_instant(&self) -> bool {
        self.halves.iter().any(|halves| halves % 2 == 0)
    }

    fn next(&self) -> Self {
        let (mut next, last) = (self.clone(), self.ranks.iter().max().copied());
        for clock in 0..3 {
            let moves = if self.is_instant() { self.halves[clock] % 2 == 0 } else { Some(self.ranks[clock]) == last };
            next.halves[clock] += i32::from(moves);
            next.ranks[clock] += 1;
        }
        next.halves[TICKER] %= 2;
        next.tidied()
    }

    fn reset(mut self, clock: usize) -> Self {
        self.halves[clock] = 0;
        if clock != TICKER {
            self.difference = self.halves[0] - self.halves[1];
        }
        self.tidied()
    }

    /// `stops` are whether it is a deadlock, and a timelock.
    fn satisfies(&self, formula: &Formula, stops: [bool; 2]) -> bool {
        match formula {
            Formula::True => true,
            Formula::Clock(clock, comparison, bound) => comparison.accepts(self.halves[*clock].cmp(&(2 * bound))),
            Formula::Difference(comparison, bound) => comparison.accepts(self.difference.cmp(&(2 * bound))),
            Formula::InMode(automaton, mode) => self.modes[*automaton] == *mode,
            Formula::Deadlock => stops[0],
            Formula::Timelock => stops[1],
            Formula::Not(inner) => !self.satisfies(inner, stops),
            Formula::And(parts) => parts.iter().all(|part| self.satisfies(part, stops)),
            Formula::Or(parts) => parts.iter().any(|part| self.satisfies(part, stops)),
        }
    }

    fn has(&self, formula: &Formula) -> bool {
        self.satisfies(formula, [false; 2])
    }

    fn is_legal(&self, network: &Network) -> bool {
        network.horizon.is_none_or(|(comparison, bound)| self.has(&Formula::Clock(1, comparison, bound)))
            && network.automata.iter().zip(&self.modes).all(|(modes, mode)| self.has(&modes[*mode].invariant))
    }

    /// The transitions that could fire if no edge had a priority, each with its result.
    fn enabled<'a>(&self, network: &'a Network) -> Vec<(Team<'a>, Region)> {
        let offered =
            |own: usize| network.automata[own][self.modes[own]].edges.iter().filter(|edge| self.has(&edge.guard));
        let mut teams: Vec<Team> = Vec::new();
        for (own, edge) in (0..self.modes.len()).flat_map(|own| offered(own).map(move |edge| (own, edge))) {
            let other = Some(1 - own).filter(|_| self.modes.len() == 2 && edge.action.is_some());
            let partners = other.into_iter().flat_map(|other| offered(other).map(move |edge| (other, edge)));
            let partners: Vec<_> = partners.filter(|(_, it)| it.action == edge.action && !it.emits).collect();
            let uses = |other: usize| {
                network.automata[other].iter().flat_map(|it| &it.edges).any(|it| it.action == edge.action)
            };
            match edge.action {
                Some(BROADCAST) if !edge.emits => {}
                Some(BROADCAST) if partners.is_empty() => teams.push(vec![(own, edge)]),
                _ if other.is_some_and(uses) => {
                    teams.extend(partners.into_iter().map(|partner| vec![(own, edge), partner]))
                }
                _ => teams.push(vec![(own, edge)]),
            }
        }
        let after = |team: &Team| {
            team.iter().fold(self.clone(), |mut region, (own, edge)| {
                region.modes[*own] = edge.target;
                edge.resets.iter().fold(region, |region, clock| region.reset(*clock))
            })
        };
        teams
            .into_iter()
            .map(|team| (after(&team), team))
            .filter(|it| it.0.is_legal(network))
            .map(|(to, team)| (team, to))
            .collect()
    }

    fn is_urgent(&self, network: &Network) -> bool {
        network.automata.iter().zip(&self.modes).any(|(modes, mode)| modes[*mode].urgent)
            || self.enabled(network).iter().any(|(team, _)| team.iter().any(|(_, edge)| edge.urgent))
    }

    fn moves(&self, network: &Network) -> Vec<(Label, Region)> {
        let enabled = self.enabled(network);
        let is_outranked = |(own, edge): &(usize, &Edge)| {
            enabled
                .iter()
                .flat_map(|(team, _)| team)
                .any(|(owner, rival)| owner == own && rival.priority > edge.priority)
        };
        let jumps = enabled.iter().filter(|(team, _)| !team.iter().any(is_outranked));
        let mut moves: Vec<_> = jumps.map(|(team, after)| (Label::Jump(team[0].1.action), after.clone())).collect();
        let next = self.next();
        if !self.is_urgent(network) && next.is_legal(network) && (next.is_instant() || !next.is_urgent(network)) {
            moves.push((if next.halves[TICKER] == 0 { Label::Tick } else { Label::Delay }, next));
        }
        moves
    }
}

pub(crate) struct Graph<'a> {
    network: &'a Network,
    /// The first is the start. With each region, it has that with the ticker reset.
    regions: Vec<Region>,
    restarted: Vec<usize>,
    moves: Vec<Vec<(Label, usize)>>,
    stops: Vec<[bool; 2]>,
}

/// What can follow a cause.
pub(crate) struct Waits {
    pub has_cause: bool,
    diverges: bool,
    jumps_for_ever: bool,
    stops: bool,
    stops_short_of_horizon: bool,
    longest: u32,
}

impl Waits {
    pub(crate) fn end(&self, counts_zeno_runs: bool) -> bool {
        !(self.diverges || self.stops || counts_zeno_runs && self.jumps_for_ever)
    }

    /// None is infinite.
    pub(crate) fn delay(&self) -> Option<u32> {
        (!self.diverges && !self.stops_short_of_horizon).then_some(self.longest)
    }
}

impl<'a> Graph<'a> {
    pub(crate) fn of(network: &'a Network) -> Self {
        let start = Region { modes: vec![0; network.automata.len()], halves: [0; 3], ranks: [0; 3], difference: 0 };
        let mut this = Self { network, regions: vec![start.clone()], restarted: vec![], moves: vec![], stops: vec![] };
        let mut numbers = HashMap::from([(start, 0)]);
        while let Some(region) = this.regions.get(this.moves.len()).cloned() {
            let mut number = |region: Region| {
                *numbers.entry(region.clone()).or_insert_with(|| {
                    this.regions.push(region);
                    this.regions.len() - 1
                })
            };
            this.moves.push(region.moves(network).into_iter().map(|(label, to)| (label, number(to))).collect());
            this.restarted.push(number(region.reset(TICKER)));
        }
        let going_on = this.endless(&|_, _| true, &|label| label == Label::Tick);
        let can_jump = |at: usize| this.moves[at].iter().any(|(label, _)| matches!(label, Label::Jump(_)));
        this.stops = this.all().map(|at| [!this.future(at).into_iter().any(can_jump), !going_on[at]]).collect();
        this
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.regions.len()
    }

    fn satisfies(&self, at: usize, formula: &Formula) -> bool {
        self.regions[at].satisfies(formula, self.stops[at])
    }

    pub(crate) fn reaches(&self, formula: &Formula) -> bool {
        self.all().any(|at| self.satisfies(at, formula))
    }

    /// The region and all that delays lead to.
    fn future(&self, at: usize) -> Vec<usize> {
        let mut found = vec![at];
        let later =
            |at: usize| self.moves[at].iter().find(|(label, _)| !matches!(label, Label::Jump(_))).map(|it| it.1);
        while let Some(next) = later(found[found.len() - 1]).filter(|next| !found.contains(next)) {
            found.push(next);
        }
        found
    }

    /// Where a run of allowed moves starts that has endless counted ones.
    fn endless(&self, allows: &dyn Fn(Label, usize) -> bool, counts: &dyn Fn(Label) -> bool) -> Vec<bool> {
        let mut kept = vec![true; self.regions.len()];
        loop {
            let mut leading = vec![false; kept.len()];
            let mut grows = true;
            while std::mem::take(&mut grows) {
                for at in self.all().rev() {
                    let leads =
                        |&(label, to): &(Label, usize)| allows(label, to) && (leading[to] || counts(label) && kept[to]);
                    if !leading[at] && self.moves[at].iter().any(leads) {
                        (leading[at], grows) = (true, true);
                    }
                }
            }
            if leading == kept {
                return kept;
            }
            kept = leading;
        }
    }

    pub(crate) fn waits(&self, cause: &Occurrence, effect: &Occurrence) -> Waits {
        let fires = |side: &Occurrence, label| matches!((side, label), (Occurrence::Firing(actions), Label::Jump(Some(action))) if actions.contains(&action));
        let shows = |side: &Occurrence, at| matches!(side, Occurrence::State(formula) if self.satisfies(at, formula));
        let allows = |label, to| !fires(effect, label) && !shows(effect, to);
        let fired = self.moves.iter().flatten().filter(|(label, _)| fires(cause, *label)).map(|(_, to)| *to);
        let start = matches!(cause, Occurrence::Start).then_some(0);
        let causes: Vec<usize> = self.all().filter(|at| shows(cause, *at)).chain(fired).chain(start).collect();
        let starts: Vec<usize> =
            causes.iter().filter(|at| !shows(effect, **at)).map(|at| self.restarted[*at]).collect();
        let is_endless = |counts: &dyn Fn(Label) -> bool| {
            let endless = self.endless(&allows, counts);
            starts.iter().any(|at| endless[*at])
        };
        let diverges = is_endless(&|label| label == Label::Tick);
        let mut ticks: HashMap<usize, u32> = HashMap::new();
        let mut open: Vec<(usize, u32)> = starts.iter().map(|at| (*at, 0)).collect();
        while let Some((at, count)) = open.pop() {
            if ticks.get(&at).is_none_or(|known| *known < count) {
                ticks.insert(at, count);
                let moves = self.moves[at].iter().filter(|(label, to)| allows(*label, *to));
                open.extend(moves.map(|(label, to)| (*to, count + u32::from(*label == Label::Tick && !diverges))));
            }
        }
        let is_stop =
            |at: &usize| self.stops[*at][0] && !self.future(*at).into_iter().any(|later| shows(effect, later));
        let stops: Vec<usize> = ticks.keys().copied().filter(is_stop).collect();
        Waits {
            has_cause: !causes.is_empty(),
            diverges,
            jumps_for_ever: is_endless(&|label| matches!(label, Label::Jump(_))),
            stops: !stops.is_empty(),
            stops_short_of_horizon: stops.iter().any(|at| !self.ends_at_horizon(*at)),
            longest: ticks.iter().map(|(at, count)| count + self.regions[*at].halves[TICKER] as u32).max().unwrap_or(0),
        }
    }

    fn ends_at_horizon(&self, at: usize) -> bool {
        let (Some((_, bound)), Some(&last)) = (self.network.horizon, self.future(at).last()) else { return false };
        let (last, wall) = (&self.regions[last], Formula::Clock(1, Comparison::Eq, bound));
        last.has(&wall) || !last.is_urgent(self.network) && last.next().has(&wall)
    }
}
