//! The product of a network's automata, built as far as a search asks for it.
//!
//! A location is one value for each mode and discrete variable. Its invariant and transitions are found when they are
//! first wanted, from the meanings that `compose` remembers for each mode and edge. Every table only gains finished
//! entries, so threads can share it and a stop can leave at any point.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use surely_budget::meter;
use surely_engine::State;
use surely_linear::{Conjunction, Simplex};
use surely_model::{AutomatonId, Diagnostic, EdgeId, Expr, Mode, Network, Rational, Value};

use crate::compose::{Composer, Edges};
use crate::jump::Jump;
use crate::linearize::Fault;
use crate::location::{LocationId, cached};
use crate::mode::{ModeMeaning, flow_constraints};
use crate::program;
use crate::reading::Sample;
use crate::relevance::{Needs, Relevance};
use crate::segment::Segment;
use crate::shifts::Shifts;
use crate::space::{Slot, Space};
use crate::symmetry::{self, Swap};
use crate::transition::Transition;

struct Location {
    values: Arc<[i64]>,
    invariant: OnceLock<Vec<Conjunction>>,
    offers: OnceLock<Offers>,
    urgent_synchronization: OnceLock<Option<Box<Edges>>>,
}

/// The jumps as their guards allow them. One fires only from a state in which each of its branches can satisfy its
/// target's invariant, and in which its ranks allow it. A set domain must see to both.
#[derive(Default)]
pub struct Offers {
    pub transitions: Vec<Transition>,
    /// The errors that no priority can keep a run from.
    pub faults: Vec<Fault>,
    /// The jumps that are errors unless they are outranked. In a network with levels, all that are errors.
    pub failures: Vec<Transition>,
    /// The jumps that await a rounding.
    pub readings: Vec<Transition>,
    /// Whether one of the transitions has several branches.
    pub has_chance: bool,
}

impl Offers {
    fn add(&mut self, transition: Transition) {
        let Jump { guard, failure, ranks, pending, .. } = &*transition.jump;
        self.has_chance |= transition.targets.len() > 1;
        match failure {
            Some(error) if ranks.is_empty() => {
                self.faults.push(Fault { region: guard.clone(), diagnostic: error.clone() })
            }
            Some(_) => self.failures.push(transition),
            None if pending.is_empty() => self.transitions.push(transition),
            None => self.readings.push(transition),
        }
    }
}

/// Its work counts on the `meter`, and may unwind when that stops.
pub struct Composition<'a> {
    pub space: Space<'a>,
    has_urgent_edges: bool,
    has_urgent_actions: bool,
    has_priorities: bool,
    has_faults: AtomicBool,
    locations: boxcar::Vec<Location>,
    ids: Mutex<FxHashMap<Arc<[i64]>, LocationId>>,
    composer: Mutex<Composer>,
    relevance: OnceLock<Option<Relevance>>,
    shifts: OnceLock<Shifts>,
}

impl<'a> Composition<'a> {
    pub fn new(network: &'a Network) -> Self {
        let space = Space::new(network);
        Self {
            has_urgent_edges: network.automata.iter().flat_map(|automaton| &automaton.edges).any(|edge| edge.urgent),
            has_urgent_actions: network.actions.iter().any(|action| action.urgent),
            has_priorities: space.is_ranked.contains(&true) || network.levels.is_some(),
            has_faults: AtomicBool::new(false),
            locations: boxcar::Vec::new(),
            ids: Mutex::default(),
            composer: Mutex::new(Composer::new(&space)),
            relevance: OnceLock::new(),
            shifts: OnceLock::new(),
            space,
        }
    }

    /// Lets it leave out the transitions that no state of the segment enables. It comes before any question.
    pub fn confine(&mut self, segment: Segment) {
        meter::locked(&self.composer, |composer| composer.segment = Some(segment));
    }

    pub fn network(&self) -> &'a Network {
        self.space.network
    }

    pub fn dimension(&self) -> usize {
        self.space.dimension()
    }

    /// Whether any location that was composed has a fault, reachable or not.
    pub fn has_faults(&self) -> bool {
        self.has_faults.load(Ordering::Relaxed)
    }

    /// `values` has one number for each of `Space::discretes`.
    pub fn locate(&self, values: &[i64]) -> LocationId {
        meter::locked(&self.ids, |ids| self.locate_in(ids, values))
    }

    fn locate_in(&self, ids: &mut FxHashMap<Arc<[i64]>, LocationId>, values: &[i64]) -> LocationId {
        ids.get(values).copied().unwrap_or_else(|| {
            let values: Arc<[i64]> = values.into();
            let (invariant, offers, urgent_synchronization) = Default::default();
            let id =
                self.locations.push(Location { values: values.clone(), invariant, offers, urgent_synchronization });
            *ids.entry(values).or_insert(LocationId(id as u32))
        })
    }

    #[inline]
    fn location(&self, id: LocationId) -> &Location {
        &self.locations[id.index()]
    }

    #[inline]
    pub fn values(&self, id: LocationId) -> &[i64] {
        &self.location(id).values
    }

    pub fn state(&self, id: LocationId, point: &[Rational]) -> State {
        let value = |variable| match self.space.slot(variable) {
            Slot::Discrete(slot) => self.network().discrete_value(variable, self.values(id)[slot]),
            Slot::Real(real) => point[real].clone().into(),
        };
        self.network().variable_ids().map(value).collect()
    }

    pub fn position(&self, state: &State) -> (LocationId, Vec<Rational>) {
        let values: Vec<i64> =
            self.space.discretes.iter().map(|id| state[id.index()].to_int().unwrap_or_default()).collect();
        (self.locate(&values), self.space.reals.iter().map(|id| state[id.index()].to_rational()).collect())
    }

    /// As in "`Tank in filling`, `Pump in off`". Automata with one mode are left out.
    pub fn mode_names(&self, id: LocationId) -> String {
        let network = self.network();
        let names =
            network.automaton_ids().zip(&network.automata).filter(|(_, automaton)| automaton.modes.len() > 1).map(
                |(index, automaton)| {
                    format!(
                        "`{} in {}`",
                        automaton.name,
                        automaton.modes[self.space.mode(index, self.values(id)).index()].name
                    )
                },
            );
        names.collect::<Vec<_>>().join(", ")
    }

    /// As in " with `Tank in filling`", or nothing if no automaton has modes.
    pub fn with_modes(&self, id: LocationId) -> String {
        let names = self.mode_names(id);
        if names.is_empty() { names } else { format!(" with {names}") }
    }

    pub fn active_modes(&self, id: LocationId) -> impl Iterator<Item = (AutomatonId, &'a Mode)> + use<'_, 'a> {
        let network = self.network();
        let mode = move |owner| &network.automaton(owner).modes[self.space.mode(owner, self.values(id)).index()];
        network.automaton_ids().map(move |owner| (owner, mode(owner)))
    }

    pub fn invariants_by_automaton(&self, id: LocationId) -> Vec<(AutomatonId, Vec<Conjunction>)> {
        self.network()
            .automaton_ids()
            .zip(self.modes(id))
            .map(|(owner, mode)| (owner, mode.invariant.clone()))
            .collect()
    }

    pub fn has_urgent_edges(&self) -> bool {
        self.has_urgent_edges
    }

    #[inline]
    pub fn has_priorities(&self) -> bool {
        self.has_priorities
    }

    fn modes(&self, id: LocationId) -> Vec<Arc<ModeMeaning>> {
        meter::locked(&self.composer, |composer| {
            self.network()
                .automaton_ids()
                .map(|automaton| composer.mode(&self.space, automaton, self.values(id)).0)
                .collect()
        })
    }

    /// A union of convex pieces, which may overlap.
    #[inline]
    pub fn invariant(&self, id: LocationId) -> &[Conjunction] {
        cached::<Vec<_>>(&self.location(id).invariant, || {
            let mut pieces = vec![Conjunction::new()];
            for mode in self.modes(id) {
                pieces = self.conjoin(pieces, &mode.invariant);
            }
            meter::spend(1);
            pieces
        })
    }

    /// The intersection of two unions.
    pub fn conjoin(&self, mut left: Vec<Conjunction>, right: &[Conjunction]) -> Vec<Conjunction> {
        if let [only] = right {
            left.iter_mut().for_each(|piece| piece.extend_from_slice(only));
            return left;
        }
        meter::spend((left.len() * right.len()) as u64);
        let pairs = left.iter().flat_map(|left| right.iter().map(move |right| [left.as_slice(), right].concat()));
        pairs.filter(|piece| Simplex::feasible(self.dimension(), piece).is_some()).collect()
    }

    /// Whether the location has an urgent mode or is ready for an urgent action, or the network has no time.
    pub fn stands_still(&self, id: LocationId) -> bool {
        !self.network().time_passes
            || self.active_modes(id).any(|(_, mode)| mode.urgent)
            || !self.urgent_synchronization(id).is_empty()
    }

    /// Edges whose guards hold, and suffice for a transition on an urgent action. Or none.
    pub fn urgent_synchronization(&self, id: LocationId) -> &[(AutomatonId, EdgeId)] {
        if !self.has_urgent_actions {
            return &[];
        }
        let find =
            |composer: &mut Composer| composer.urgent_synchronization(&self.space, self.values(id)).map(Box::new);
        let found = cached(&self.location(id).urgent_synchronization, || meter::locked(&self.composer, find));
        found.as_ref().map_or(&[], |edges| edges)
    }

    /// The flows on values and derivatives, in the numbering of `Form`. None if they plainly let no time pass.
    pub fn dynamics(&self, id: LocationId) -> Option<Conjunction> {
        flow_constraints(&self.space, &self.modes(id)).filter(|_| !self.stands_still(id))
    }

    /// With the errors of the location's own statements.
    #[inline]
    pub fn offers(&self, id: LocationId) -> &Offers {
        cached(&self.location(id).offers, || self.compose(self.values(id)))
    }

    /// What one of the location's `readings` becomes.
    pub fn resume(&self, id: LocationId, reading: &Transition, sample: &Sample) -> Offers {
        let values = self.values(id);
        let jumps = meter::locked(&self.composer, |composer| composer.resume(&self.space, values, reading, sample));
        self.aim(values, jumps, Vec::new())
    }

    fn compose(&self, values: &[i64]) -> Offers {
        let mut faults = Vec::new();
        let jumps = meter::locked(&self.composer, |composer| {
            for automaton in self.network().automaton_ids() {
                faults.extend_from_slice(&composer.mode(&self.space, automaton, values).0.faults);
            }
            composer.jumps(&self.space, values, &mut faults)
        });
        self.aim(values, jumps, faults)
    }

    /// Finds the locations to which the jumps lead from `values`.
    fn aim(&self, values: &[i64], jumps: Vec<(Arc<Jump>, Edges)>, faults: Vec<Fault>) -> Offers {
        let mut offers = Offers { transitions: Vec::with_capacity(jumps.len()), faults, ..Offers::default() };
        let mut next = values.to_vec();
        meter::locked(&self.ids, |ids| {
            for (jump, edges) in jumps {
                let mut transition = Transition { targets: SmallVec::new(), jump, edges };
                for branch in 0..transition.jump.branches.len() {
                    next.copy_from_slice(values);
                    if let Err(error) = self.take(&mut transition, branch, &mut next) {
                        let jump = Arc::make_mut(&mut transition.jump);
                        (jump.failure, jump.branches, transition.targets) =
                            (Some(error), SmallVec::new(), SmallVec::new());
                        break;
                    }
                    transition.targets.push(self.locate_in(ids, &next));
                }
                offers.add(transition);
            }
        });
        if !offers.faults.is_empty() || !offers.failures.is_empty() {
            self.has_faults.store(true, Ordering::Relaxed);
        }
        offers
    }

    /// Changes `values` as a branch does. What its programs do to clocks becomes part of the jump.
    fn take(&self, transition: &mut Transition, branch: usize, values: &mut [i64]) -> Result<(), Box<Diagnostic>> {
        let (joined, mut programs) = (&transition.jump.branches[branch], SmallVec::<[_; 2]>::new());
        for ((automaton, edge), pick) in transition.edges.iter().zip(&joined.picks) {
            let automaton = self.network().automaton(*automaton);
            let own = &automaton.edges[edge.index()].branches[*pick as usize];
            if let (Some(mode), Slot::Discrete(slot)) = (own.target, self.space.slot(automaton.mode_variable)) {
                values[slot] = mode.0.into();
            }
            programs.extend(own.program.as_deref());
        }
        joined.writes.iter().for_each(|(slot, value)| values[*slot] = *value);
        if !programs.is_empty() {
            for (real, value) in program::update(&self.space, programs.into_iter(), values)? {
                Arc::make_mut(&mut transition.jump).branches[branch].update.then_set(self.dimension(), real, value);
            }
        }
        Ok(())
    }

    /// `kept`, and what the automata need in the location.
    pub fn needs(&self, id: LocationId, kept: &Needs) -> Needs {
        let Some(relevance) = cached(&self.relevance, || Relevance::of(&self.space, &self.composer)) else {
            return Needs::all(&self.space);
        };
        let needs = relevance.at(&self.space, self.values(id), kept);
        // A bound that enables an urgent edge also takes delays away, and one that enables a priority takes jumps.
        if self.has_urgent_edges || self.has_priorities { needs.two_sided() } else { needs }
    }

    /// A basis of the shifts of the reals that change neither the runs nor the values of `observed`.
    pub fn shifts(&self, observed: &[&Expr]) -> Vec<Vec<Value>> {
        cached(&self.shifts, || Shifts::of(&self.space)).keeping(&self.space, observed)
    }

    /// For each family of like automata, the swaps of neighbouring members that keep `target`. Together they give every
    /// order of its members.
    pub fn swaps(&self, target: &Expr) -> Option<Vec<Swap>> {
        symmetry::swaps(&self.space, &self.composer, target)
    }

    /// Whether two automata are alike enough for `swaps` to be worth its cost.
    pub fn has_lookalikes(&self) -> bool {
        let mut shapes = rustc_hash::FxHashSet::default();
        !self.network().automata.iter().all(|automaton| shapes.insert((automaton.modes.len(), automaton.edges.len())))
    }
}
