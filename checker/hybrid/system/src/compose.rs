//! Finds the jumps and the mode statements that are active in a discrete state.
//!
//! Each edge is linearised once for each value of the discrete variables that it reads, and each combination of cases is
//! joined into a jump once. So a new location mostly costs look-ups, however many automata take part.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use surely_budget::meter;
use surely_model::{ActionId, AutomatonId, Branch, Edge, EdgeId, Synchrony, Trigger, VarId};

use crate::edge::{EdgeCase, EdgeMeaning};
use crate::jump::{Guards, Jump, advance};
use crate::linearize::Fault;
use crate::memo::Memo;
use crate::mode::ModeMeaning;
use crate::reading::Sample;
use crate::segment::Segment;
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
/// The edges that fire together: the one that emits, and then the others in the order of their automata.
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
    /// With one, edges are joined only if their guards hold together on it.
    pub segment: Option<Segment>,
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
        Self { automata: automata.collect(), edges, founders, jumps, guards, resumed, segment: None }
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

    fn leaving(&self, space: &Space, automaton: AutomatonId, values: &[i64]) -> impl Iterator<Item = EdgeId> + use<'_> {
        let AutomatonMemo { leaving, modes, .. } = &self.automata[automaton.index()];
        leaving[space.mode(automaton, values).index()].iter().chain(&leaving[modes.len()]).copied()
    }

    /// The edges of one transition on an urgent action whose guards hold, but for those that hear a broadcast.
    pub(crate) fn urgent_synchronization(&mut self, space: &Space, values: &[i64]) -> Option<Edges> {
        let (network, mut ready) = (space.network, Vec::new());
        for automaton in network.automaton_ids() {
            for edge in self.leaving(space, automaton, values).collect::<SmallVec<[_; 8]>>() {
                let trigger = network.automaton(automaton).edges[edge.index()].trigger;
                if let Some(action) = trigger.action().filter(|action| network.actions[action.index()].urgent)
                    && !self.edge(space, automaton, edge, values).0.cases.is_empty()
                {
                    ready.push((action, trigger == Trigger::On(action), (automaton, edge)));
                }
            }
        }
        meter::spend(1 + (network.automata.len() + ready.len()) as u64 / 16);
        ready.sort_unstable();
        ready.dedup_by_key(|(action, listens, (automaton, _))| (*action, *listens, *automaton));
        ready.chunk_by(|left, right| left.0 == right.0).find_map(|ready| {
            let action = &network.actions[ready[0].0.index()];
            let (senders, listeners) = ready.split_at(ready.partition_point(|(_, listens, _)| !listens));
            let (mut senders, listeners) = (senders.iter().map(|it| it.2), listeners.iter().map(|it| it.2));
            match action.synchrony {
                Synchrony::Joint => (listeners.len() == action.participants.len()).then(|| listeners.collect()),
                Synchrony::Broadcast => Some(smallvec::smallvec![senders.next()?]),
                Synchrony::Binary => senders
                    .find_map(|own| Some(smallvec::smallvec![own, listeners.clone().find(|other| other.0 != own.0)?])),
            }
        })
    }

    pub(crate) fn jumps(&mut self, space: &Space, values: &[i64], faults: &mut Vec<Fault>) -> Jumps {
        let network = space.network;
        let is_committed = |id: AutomatonId| network.automaton(id).modes[space.mode(id, values).index()].committed;
        let committed: SmallVec<[_; 2]> = network.automaton_ids().filter(|id| is_committed(*id)).collect();
        let actions = |id: &AutomatonId| {
            let edges = &network.automaton(*id).edges;
            self.leaving(space, *id, values).filter_map(|edge| edges[edge.index()].trigger.action())
        };
        let open_actions: FxHashSet<ActionId> = committed.iter().flat_map(actions).collect();
        let mut jumps = Vec::new();
        let mut offers = Vec::new();
        for automaton in network.automaton_ids() {
            let edges = &network.automaton(automaton).edges;
            let (first_offer, mut rivals) = (offers.len(), Vec::new());
            let must_wait = !committed.is_empty() && !is_committed(automaton);
            for edge in self.leaving(space, automaton, values).collect::<SmallVec<[_; 8]>>() {
                let trigger = edges[edge.index()].trigger;
                // Its guard is not even read, since it may have no value until the committed modes are left.
                if must_wait && !trigger.action().is_some_and(|action| open_actions.contains(&action)) {
                    continue;
                }
                let (meaning, _) = self.edge(space, automaton, edge, values);
                faults.extend(meaning.guard_failures.iter().map(Fault::from));
                rivals.extend(meaning.cases.first().and_then(|case| Some((trigger, case.priority.clone()?))));
                let is_shared = |action: &ActionId| {
                    let action = &network.actions[action.index()];
                    action.synchrony != Synchrony::Joint || action.participants != [automaton]
                };
                match trigger.action().filter(is_shared) {
                    Some(action) => {
                        let emits = trigger == Trigger::Emit(action);
                        offers.push(Offer { action, automaton, edge, emits, may_defer: false, meaning });
                    }
                    None => jumps.extend(
                        meaning.cases.iter().filter_map(|case| self.join(space, trigger.action(), &[(edge, case)])),
                    ),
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
        jumps.retain(|(_, edges)| committed.is_empty() || edges.iter().any(|(mover, _)| is_committed(*mover)));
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
        if action.synchrony == Synchrony::Joint {
            if by_automaton().count() == action.participants.len() {
                let parts: SmallVec<[Parts; 2]> = by_automaton().map(|offers| firing(offers.iter())).collect();
                self.combine(space, Some(id), &parts, jumps);
            }
            return;
        }
        for emitter in offers.iter().filter(|offer| offer.emits && !offer.meaning.cases.is_empty()) {
            let mut parts = vec![firing([emitter].into_iter())];
            if action.synchrony == Synchrony::Binary {
                parts.push(firing(offers.iter().filter(|offer| !offer.emits && offer.automaton != emitter.automaton)));
                self.combine(space, Some(id), &parts, jumps);
                continue;
            }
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
        let picked = |picks: &[usize]| -> SmallVec<[_; 4]> {
            parts.iter().zip(picks).flat_map(|(options, pick)| &options[*pick]).copied().collect()
        };
        if let Some(segment) = &self.segment {
            let guards = parts.iter().map(|options| {
                options.iter().map(|cases| cases.iter().flat_map(|(_, case)| &case.guard).collect()).collect()
            });
            return jumps
                .extend(segment.picks(guards).iter().filter_map(|picks| self.join(space, action, &picked(picks))));
        }
        let mut picks: SmallVec<[usize; 4]> = smallvec::smallvec![0; parts.len()];
        let mut more = parts.iter().all(|options| !options.is_empty());
        while more {
            jumps.extend(self.join(space, action, &picked(&picks)));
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
    let has_updates = !branch.assignments.is_empty() || branch.program.is_some();
    (edge.priority.is_none() && branch.weight.is_none() && !has_updates).then_some(branch)
}

/// What else the edges of a class have in common.
fn rest_of(edge: &Edge) -> (Trigger, bool, Option<&[VarId]>) {
    (edge.trigger, edge.urgent, edge.branches[0].relation.as_ref().map(|relation| &relation.releases[..]))
}

fn firing<'a>(offers: impl Iterator<Item = &'a Offer>) -> Parts<'a> {
    offers.flat_map(|offer| offer.meaning.cases.iter().map(|case| smallvec::smallvec![(offer.edge, case)])).collect()
}
