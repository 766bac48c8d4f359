//! For each mode, the clocks that may be read before they are reset, and the greatest constants that they may meet.
//!
//! Each automaton is taken alone, as by Behrmann, Bouyer, Fleury and Larsen ("Static Guard Analysis in Timed Automata
//! Verification"). A location needs the most that any of its modes does. Another automaton's reset only lowers the need.

use std::collections::BTreeMap;

use surely_dbm::{Limits, NO_LIMIT};
use surely_engine::meter;
use surely_model::{Automaton, VarId};

use super::knowledge::Knowledge;
use crate::automata::Timed;
use crate::automata::condition::Home;
use crate::automata::edge::surely_written;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Need {
    pub clock: u16,
    pub lower: i32,
    pub upper: i32,
}

impl Need {
    /// The clock is kept, though nothing is known to read it.
    pub(crate) fn alive(clock: u16) -> Self {
        Self { clock, lower: NO_LIMIT, upper: NO_LIMIT }
    }

    fn with(self, other: Self) -> Self {
        Self { lower: self.lower.max(other.lower), upper: self.upper.max(other.upper), ..self }
    }

    fn two_sided(self) -> Self {
        self.with(Self { lower: self.upper, upper: self.lower, ..self })
    }
}

/// How closely the needs are worked out, and what a question adds to them.
#[derive(Clone, Default)]
pub(crate) struct Demands {
    /// Each clock has one limit for both sides and all locations.
    pub is_coarse: bool,
    pub keeps_dead_clocks: bool,
    /// Only one of some symmetric locations is evaluated, so what is learned there must do for all.
    pub shares_lessons: bool,
    /// These are not made two-sided. Those of an observer's clocks hold while it watches.
    pub extra: Vec<Need>,
}

pub(crate) struct Needs {
    /// By automaton and mode.
    modes: Vec<Vec<Vec<Need>>>,
    anywhere: Vec<Need>,
    watching: Vec<Need>,
}

/// Room to add up the needs of a location.
#[derive(Default)]
pub(crate) struct Tally {
    /// By clock.
    needs: Vec<Option<Need>>,
    alive: Vec<u16>,
}

impl Needs {
    pub(crate) fn new(timed: &Timed, knowledge: &Knowledge, demands: &Demands) -> Self {
        let (mut anywhere, mut watching) = (demands.extra.clone(), Vec::new());
        let mut local: BTreeMap<(u32, u16), Vec<(u32, Need)>> = BTreeMap::new();
        let shared = if demands.shares_lessons { knowledge.greatest_constant(timed) } else { NO_LIMIT };
        for (site, constant) in timed.sites.iter().zip(&knowledge.constants) {
            let is_diagonal = site.plus != 0 && site.minus != 0;
            let constant = match timed.terms.constant(site.constant) {
                _ if is_diagonal && *constant != NO_LIMIT => constant + knowledge.largest_reset,
                None if !is_diagonal => shared.max(*constant),
                _ => *constant,
            };
            let sides = [
                Need { upper: constant, ..Need::alive(site.plus) },
                Need { lower: constant, ..Need::alive(site.minus) },
            ];
            for need in sides.into_iter().filter(|need| need.clock != 0) {
                let is_two_sided = is_diagonal || site.is_two_sided || knowledge.is_two_sided || demands.is_coarse;
                let sided = if is_two_sided { need.two_sided() } else { need };
                match site.home {
                    _ if need.clock == timed.clocks.waiting() => watching.push(need),
                    Home::Mode(variable, mode) if !demands.is_coarse => {
                        local.entry((variable, need.clock)).or_default().push((mode, sided));
                    }
                    Home::Mode(..) | Home::Anywhere => anywhere.push(sided),
                    Home::Start => {}
                }
            }
        }
        watching.extend(anywhere.extract_if(.., |need| need.clock >= timed.clocks.count()));
        if demands.keeps_dead_clocks {
            anywhere.extend((1..timed.clocks.count()).map(Need::alive));
        }
        anywhere.sort_by_key(|need| need.clock);
        let merged = |needs: &[Need]| needs.iter().fold(needs[0], |all, need| all.with(*need));
        let anywhere = anywhere.chunk_by(|left, right| left.clock == right.clock).map(merged).collect();
        let of_automaton = |automaton: &Automaton| {
            let variable = automaton.mode_variable.0;
            let (mut modes, mut graph) = (vec![Vec::new(); automaton.modes.len()], None);
            for ((_, clock), seeds) in local.range((variable, 0)..=(variable, u16::MAX)) {
                let graph = graph.get_or_insert_with(|| ModeGraph::new(automaton));
                let needs = graph.spread(timed.clocks.variable(*clock), seeds);
                modes.iter_mut().zip(needs).for_each(|(all, need)| all.extend(need));
            }
            modes
        };
        Self { modes: timed.network.automata.iter().map(of_automaton).collect(), anywhere, watching }
    }

    /// Lists the clocks that are alive: clock 0, those with an upper limit, and the rest.
    pub(crate) fn at(
        &self,
        timed: &Timed,
        values: &[i32],
        tally: &mut Tally,
        clocks: &mut Vec<u16>,
        limits: &mut Limits,
    ) {
        let Tally { needs, alive } = tally;
        needs.resize(timed.clocks.dimension(), None);
        let mut add = |all: &[Need]| {
            for need in all {
                let known = &mut needs[usize::from(need.clock)];
                if known.is_none() {
                    alive.push(need.clock);
                }
                *known = Some(known.map_or(*need, |known| known.with(*need)));
            }
        };
        timed.automata.iter().zip(&self.modes).for_each(|(it, modes)| add(&modes[values[it.variable] as usize]));
        add(&self.anywhere);
        add(if values[timed.watching()] == 0 { &[] } else { &self.watching });
        clocks.clear();
        limits.lower.clear();
        limits.upper.clear();
        let zero = Need { clock: 0, lower: 0, upper: 0 };
        let all = || [zero].into_iter().chain(alive.iter().filter_map(|clock| needs[usize::from(*clock)]));
        for need in all().filter(|need| need.upper != NO_LIMIT).chain(all().filter(|need| need.upper == NO_LIMIT)) {
            clocks.push(need.clock);
            limits.lower.push(need.lower);
            limits.upper.extend((need.upper != NO_LIMIT).then_some(need.upper));
        }
        alive.drain(..).for_each(|clock| needs[usize::from(clock)] = None);
    }
}

/// For each mode, the branches that lead to it: from which mode, or from all, and what they assign.
struct ModeGraph(Vec<Vec<(Option<usize>, Vec<VarId>)>>);

impl ModeGraph {
    fn new(automaton: &Automaton) -> Self {
        let mut entries = vec![Vec::new(); automaton.modes.len()];
        for (edge, branch) in automaton.edges.iter().flat_map(|edge| edge.branches.iter().map(move |it| (edge, it))) {
            if let Some(target) = branch.target {
                entries[target.index()].push((edge.source.map(|mode| mode.index()), surely_written(branch)));
            }
        }
        Self(entries)
    }

    fn spread(&self, clock: VarId, seeds: &[(u32, Need)]) -> Vec<Option<Need>> {
        let mut needs: Vec<Option<Need>> = vec![None; self.0.len()];
        let mut pending: Vec<(usize, Need)> = seeds.iter().map(|(mode, need)| (*mode as usize, *need)).collect();
        // With the greatest first, few modes are visited twice.
        pending.sort_by_key(|(_, need)| need.lower.max(need.upper));
        while let Some((mode, need)) = pending.pop() {
            meter::spend_words(10, 0);
            // A property may ask for a mode that does not exist.
            let Some(known) = needs.get_mut(mode) else { continue };
            let need = known.map_or(need, |known| known.with(need));
            if known.replace(need) != Some(need) {
                for (source, _) in self.0[mode].iter().filter(|(_, written)| !written.contains(&clock)) {
                    pending.extend(source.map_or(0..self.0.len(), |mode| mode..mode + 1).map(|mode| (mode, need)));
                }
            }
        }
        needs
    }
}
