//! Finds the jumps and the mode statements that are active in a discrete state.
//!
//! Each edge is linearised once for each value of the discrete variables that it reads, and each combination of cases is
//! joined into a jump once. So a new location mostly costs look-ups, however many automata take part.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use surely_budget::meter;
use surely_model::{ActionId, AutomatonId, Branch, Edge, EdgeId, Trigger, VarId};

use crate::edge::{EdgeCase, EdgeMeaning};
use crate::jump::{Guards, Jump, advance};
use crate::linearize::Fault;
use crate::memo::Memo;
use crate::mode::ModeMeaning;
use crate::reading::Sample;
use crate::space::Space;
use crate::transition::Transition;

struct AutomatonMemo {
    /// The edges that leave each mode, and last those that leave all.
    leaving: Vec<Vec<EdgeId>>,
    /// The class of each edge that has been met.
    classes: Vec<Option<Class>>,
    modes: Vec<Memo<ModeMeaning>>,
}

/// Generated models repeat an edge between many modes. Those edges form a class, and are linearized once.
pub(crate) type Class = u32;
/// The edges that fire together.
pub(crate) type Edges = SmallVec<[(AutomatonId, EdgeId); 2]>;

/// The parts of the network that have been linearized so far.
pub(crate) struct Composer {
    automata: Vec<AutomatonMemo>,
    edges: Vec<Memo<EdgeMeaning>>,
    /// By action, guard and relation, the first edge of a class.
    founders: FxHashMap<(AutomatonId, Option<ActionId>, usize, usize), EdgeId>,
    jumps: FxHashMap<SmallVec<[u64; 2]>, Option<Arc<Jump>>>,
    guards: Guards,
    /// By the key of a case that awaits a rounding.
    resumed: FxHashMap<(u64, Sample), Memo<Vec<EdgeCase>>>,
}

/// An edge on an action that leaves a current mode.
struct Offer {
    action: ActionId,
    automaton: AutomatonId,
    edge: EdgeId,
    emits: bool,
    /// Whether an edge with another trigger may outrank it.
    may_defer: bool,
    meaning: Arc<EdgeMeaning>,
}

/// The ways in which one automaton can take part. Abstaining takes one case of each of its edges.
type Parts<'a> = SmallVec<[SmallVec<[(EdgeId, &'a EdgeCase); 1]>; 2]>;
type Jumps = Vec<(Arc<Jump>, Edges)>;

impl Composer {
    pub(crate) fn new(space: &Space) -> Self {
        let automata = space.network.automata.iter().map(|automaton| {
            let mut leaving = vec![Vec::new(); automaton.modes.len() + 1];
            for (id, edge) in (0..).zip(&automaton.edges) {
                leaving[edge.source.map_or(automaton.modes.len(), |mode| mode.index())].push(EdgeId(id));
            }
            let classes = vec![None; automaton.edges.len()];
            AutomatonMemo { leaving, classes, modes: automaton.modes.iter().map(|_| Memo::default()).collect() }
        });
        let (edges, founders, jumps, guards, resumed) = Default::default();
        Self { automata: automata.collect(), edges, founders, jumps, guards, resumed }
    }

    /// Also gives the discrete variables on which the meaning is known to depend.
    pub(crate) fn mode(
        &mut self,
        space: &Space,
        automaton: AutomatonId,
        values: &[i64],
    ) -> (Arc<ModeMeaning>, &[usize]) {
        let mode = space.mode(automaton, values).index();
        let memo = &mut self.automata[automaton.index()].modes[mode];
        let statements = &space.network.automaton(automaton).modes[mode];
        (memo.get(space, values, |linearizer| linearizer.mode(statements)), memo.slots_read())
    }

    pub(crate) fn class(&mut self, space: &Space, automaton: AutomatonId, id: EdgeId) -> Class {
        let classes = &mut self.automata[automaton.index()].classes;
        if let Some(class) = classes[id.index()] {
            return class;
        }
        let edges = &space.network.automaton(automaton).edges;
        let edge = &edges[id.index()];
        let founder = plain_branch(edge).map(|branch| {
            let relation = branch.relation.as_ref().map_or(0, |relation| relation.formula.key());
            *self.founders.entry((automaton, edge.trigger.action(), edge.guard.key(), relation)).or_insert(id)
        });
        let shared = founder
            .filter(|founder| rest_of(&edges[founder.index()]) == rest_of(edge))
            .and_then(|founder| classes[founder.index()]);
        *classes[id.index()].insert(shared.unwrap_or_else(|| {
            self.edges.push(Memo::default());
            self.edges.len() as Class - 1
        }))
    }

    pub(crate) fn edge(
        &mut self,
        space: &Space,
        automaton: AutomatonId,
        edge: EdgeId,
        values: &[i64],
    ) -> (Arc<EdgeMeaning>, &[usize]) {
        let class = self.class(space, automaton, edge);
        let memo = &mut self.edges[class as usize];
        (memo.get(space, values, |linearizer| linearizer.edge(automaton, edge)), memo.slots_read())
    }

    pub(crate) fn jumps(&mut self, space: &Space, values: &[i64], faults: &mut Vec<Fault>) -> Jumps {
        let mut jumps = Vec::new();
        let mut offers = Vec::new();
        for automaton in space.network.automaton_ids() {
            let edges = &space.network.automaton(automaton).edges;
            let (first_offer, mut rivals) = (offers.len(), Vec::new());
            for group in [space.mode(automaton, values).index(), self.automata[automaton.index()].modes.len()] {
                for position in 0..self.automata[automaton.index()].leaving[group].len() {
                    let edge = self.automata[automaton.index()].leaving[group][position];
                    let (meaning, _) = self.edge(space, automaton, edge, values);
                    faults.extend(meaning.guard_failures.iter().map(Fault::from));
                    let trigger = edges[edge.index()].trigger;
                    rivals.extend(meaning.cases.first().and_then(|case| Some((trigger, case.priority.clone()?))));
                    let is_joint = |action: &ActionId| {
                        let action = &space.network.actions[action.index()];
                        action.is_broadcast() || action.participants != [automaton]
                    };
                    match trigger.action().filter(is_joint) {
                        Some(action) => {
                            offers.push(Offer {
                                action,
                                automaton,
                                edge,
                                emits: trigger == Trigger::Emit(action),
                                may_defer: false,
                                meaning,
                            });
                        }
                        None => jumps.extend(
                            meaning.cases.iter().filter_map(|case| self.join(space, trigger.action(), &[(edge, case)])),
                        ),
                    }
                }
            }
            for offer in offers[first_offer..].iter_mut().filter(|_| !rivals.is_empty()) {
                let Some(own) = offer.meaning.deferrals.first().and_then(|case| case.priority.as_ref()) else {
                    continue;
                };
                let mut others = rivals.iter().filter(|(trigger, _)| *trigger != Trigger::On(offer.action));
                offer.may_defer = others.any(|(_, priority)| priority.compare(own).is_gt());
            }
        }
        offers.sort_unstable_by_key(|offer| (offer.action, offer.automaton, offer.edge));
        for offers in offers.chunk_by(|left, right| left.action == right.action) {
            self.synchronize(space, offers, &mut jumps);
        }
        meter::spend(1 + (offers.len() / 16 + jumps.len() / 4) as u64);
        jumps
    }

    /// What becomes of a transition that awaits a rounding.
    pub(crate) fn resume(&mut self, space: &Space, values: &[i64], reading: &Transition, sample: &Sample) -> Jumps {
        let pending = &reading.jump.pending;
        let first = pending.iter().position(|case| case.awaits.is_some());
        let resumed = pending.iter().enumerate().map(|(position, case)| {
            let is_meant = case.awaits.is_some() && (Some(position) == first || *sample == Sample::Blind);
            is_meant.then(|| {
                let memo = self.resumed.entry((case.key, sample.clone())).or_default();
                memo.get(space, values, |linearizer| linearizer.resume(case, sample))
            })
        });
        let resumed: Vec<_> = resumed.collect();
        let parts = pending.iter().zip(&resumed).map(|(case, resumed)| {
            let own = reading.edges.iter().find(|(automaton, _)| *automaton == case.automaton);
            let edge = own.map_or(case.edge, |(_, edge)| *edge);
            let cases = resumed.as_ref().map_or(std::slice::from_ref(case), |cases| cases.as_slice());
            cases.iter().map(|case| smallvec::smallvec![(edge, case)]).collect()
        });
        let mut jumps = Vec::new();
        self.combine(space, reading.jump.action, &parts.collect::<Vec<Parts>>(), &mut jumps);
        jumps
    }

    /// `offers` are those of one action, ordered by automaton.
    fn synchronize(&mut self, space: &Space, offers: &[Offer], jumps: &mut Jumps) {
        let id = offers[0].action;
        let action = &space.network.actions[id.index()];
        let by_automaton = || offers.chunk_by(|left, right| left.automaton == right.automaton);
        if !action.is_broadcast() {
            if by_automaton().count() == action.participants.len() {
                let parts: SmallVec<[Parts; 2]> = by_automaton().map(|offers| firing(offers.iter())).collect();
                self.combine(space, Some(id), &parts, jumps);
            }
            return;
        }
        for emitter in offers.iter().filter(|offer| offer.emits) {
            let mut parts = vec![firing([emitter].into_iter())];
            for offers in by_automaton().filter(|offers| offers[0].automaton != emitter.automaton) {
                let receiving = || offers.iter().filter(|offer| !offer.emits);
                let mut abstaining: Parts = smallvec::smallvec![SmallVec::new()];
                for offer in receiving() {
                    let EdgeMeaning { abstentions, deferrals, .. } = &*offer.meaning;
                    let ways = || abstentions.iter().chain(deferrals.iter().filter(|_| offer.may_defer));
                    let pairs = abstaining.iter().flat_map(|cases| ways().map(move |last| (cases, last)));
                    abstaining = pairs
                        .map(|(cases, last)| cases.iter().copied().chain([(offer.edge, last)]).collect())
                        .collect();
                    meter::spend(abstaining.len() as u64);
                }
                parts.push(firing(receiving()).into_iter().chain(abstaining).collect());
            }
            self.combine(space, Some(id), &parts, jumps);
        }
    }

    fn combine(&mut self, space: &Space, action: Option<ActionId>, parts: &[Parts], jumps: &mut Jumps) {
        let mut picks: SmallVec<[usize; 4]> = smallvec::smallvec![0; parts.len()];
        let mut more = parts.iter().all(|options| !options.is_empty());
        while more {
            let picked = parts.iter().zip(&picks).flat_map(|(options, pick)| &options[*pick]);
            let cases: SmallVec<[_; 4]> = picked.copied().collect();
            jumps.extend(self.join(space, action, &cases));
            more = advance(&mut picks, |position| parts[position].len());
        }
    }

    fn join(
        &mut self,
        space: &Space,
        action: Option<ActionId>,
        parts: &[(EdgeId, &EdgeCase)],
    ) -> Option<(Arc<Jump>, Edges)> {
        let jump = self.jumps.entry(parts.iter().map(|(_, case)| case.key).collect()).or_insert_with(|| {
            let cases: SmallVec<[&EdgeCase; 4]> = parts.iter().map(|(_, case)| *case).collect();
            Jump::join(space, action, &cases, &mut self.guards).map(Arc::new)
        });
        let firing = parts.iter().filter(|(_, case)| case.fires);
        Some((jump.clone()?, firing.map(|(edge, case)| (case.automaton, *edge)).collect()))
    }
}

fn plain_branch(edge: &Edge) -> Option<&Branch> {
    let [branch] = edge.branches.as_slice() else { return None };
    (edge.priority.is_none() && branch.weight.is_none() && branch.assignments.is_empty()).then_some(branch)
}

/// What else the edges of a class have in common.
fn rest_of(edge: &Edge) -> (Trigger, bool, Option<&[VarId]>) {
    (edge.trigger, edge.urgent, edge.branches[0].relation.as_ref().map(|relation| &relation.releases[..]))
}

fn firing<'a>(offers: impl Iterator<Item = &'a Offer>) -> Parts<'a> {
    offers.flat_map(|offer| offer.meaning.cases.iter().map(|case| smallvec::smallvec![(offer.edge, case)])).collect()
}
