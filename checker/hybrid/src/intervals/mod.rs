//! The cheapest over-approximation that sees the reals: in each location, an interval for each form that the model
//! compares with a constant. It needs no polyhedra, so its cost does not grow with their vertices.
//!
//! These are template polyhedra (Sankaranarayanan, Sipma and Manna, "Scalable Analysis of Linear Systems Using
//! Mathematical Programming"), moved by interval arithmetic. Bounds only fall, and those that keep falling are widened to
//! the invariant's. When none falls any more, they hold every reachable state.

mod template;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_linear::Conjunction;
use surely_model::Value;
use surely_system::{Form, Jump, LocationId, Update};

use self::template::{Floor, Floors, Recipe, Side, Template, is_empty};
use crate::graph::Graph;
use crate::polyhedral::{StateSet, States, System};
use crate::search::Counters;

/// The bounds of a location that fall more often than this are given up.
const PATIENCE: u32 = 4;

struct Place {
    /// What the invariant alone gives.
    walls: Floors,
    /// None until it is reached.
    floors: Option<Floors>,
    /// The sides that time cannot lower, and on which more is known than the walls say.
    open: Vec<Side>,
    /// How often the floors fell after they had been passed on.
    falls: u32,
    is_waiting: bool,
}

pub(crate) struct Intervals<'a> {
    system: &'a System<'a>,
    template: Template,
    /// The sides that are tracked. Those past them come only from flows.
    count: usize,
    guards: FxHashMap<*const Jump, Rc<[(Side, Floor)]>>,
    /// How the value of a side after a branch follows from those before it.
    recipes: FxHashMap<(*const Jump, usize, Side), Option<Recipe>>,
    places: FxHashMap<LocationId, Place>,
    waiting: VecDeque<LocationId>,
    iterations: u64,
}

impl<'a> Intervals<'a> {
    /// Intervals that hold all that `start` reaches, if they miss the targets.
    pub(crate) fn avoiding(
        system: &'a System<'a>,
        graph: &Graph,
        start: States,
        targets: &[(LocationId, Vec<Conjunction>)],
    ) -> Option<Self> {
        let mut template = Template::new(system.dimension());
        let mut guards = FxHashMap::default();
        for id in &graph.locations {
            let exits = system.all_exits(*id)?;
            meter::spend(exits.len() as u64 / 32);
            template.demands(system.invariant(*id).iter().flatten());
            for (_, transition) in exits.iter() {
                guards
                    .entry(Arc::as_ptr(&transition.jump))
                    .or_insert_with(|| template.demands(&transition.jump.guard).into());
            }
        }
        let targets: FxHashMap<LocationId, Vec<_>> = targets
            .iter()
            .map(|(id, pieces)| (*id, pieces.iter().map(|piece| template.demands(piece)).collect()))
            .collect();
        let (recipes, places, waiting) = Default::default();
        let mut this =
            Self { system, count: template.forms.len(), template, guards, recipes, places, waiting, iterations: 0 };
        for id in system.locations_of(start) {
            for set in system.clip(id, &system.section(start, id).pieces) {
                this.arrive(id, this.template.around(&set, this.count));
            }
        }
        while let Some(id) = this.waiting.pop_front() {
            let floors = this.places.get_mut(&id).and_then(|place| {
                place.is_waiting = false;
                place.floors.clone()
            })?;
            if !targets.get(&id).into_iter().flatten().all(|piece| excludes(&floors, piece)) {
                return None;
            }
            this.expand(id, &floors)?;
        }
        Some(this)
    }

    pub(crate) fn counters(&self) -> Counters {
        let states = self.places.values().filter(|place| place.floors.is_some()).count() as u64;
        let (iterations, interval_forms) = (self.iterations, self.count as u64 / 2);
        Counters { locations: states, states, iterations, interval_forms, ..Counters::default() }
    }

    pub(crate) fn states(&self) -> StateSet {
        let set = |floors| {
            let mut set = self.system.universe().clone();
            set.add_constraints(&self.template.constraints(floors));
            vec![set]
        };
        self.places.iter().filter_map(|(id, place)| Some((*id, set(place.floors.as_ref()?)))).collect()
    }

    fn expand(&mut self, id: LocationId, floors: &Floors) -> Option<()> {
        self.iterations += 1;
        let transitions = self.system.all_exits(id)?;
        meter::spend(1 + transitions.len() as u64 / 8);
        for (_, transition) in transitions.iter() {
            let guard = self.guards[&Arc::as_ptr(&transition.jump)].clone();
            if excludes(floors, &guard) {
                continue;
            }
            let before = |side: Side| {
                let demanded = guard.iter().filter(|demand| demand.0 == side).map(|demand| &demand.1);
                demanded.chain(&floors[side]).max().cloned()
            };
            for (branch, target) in transition.targets.iter().enumerate() {
                let Self { template, recipes, count, .. } = self;
                let mut after = |side: Side| match &transition.jump.branches[branch].update {
                    update if !template.forms[side].terms.iter().any(|term| update.writes(term.0)) => before(side),
                    update => {
                        let recipe = recipes.entry((Arc::as_ptr(&transition.jump), branch, side));
                        recipe
                            .or_insert_with(|| Some(template.recipe(&updated(&template.forms[side], update)?, *count)))
                            .as_ref()?
                            .floor(before)
                    }
                };
                let known = self.places.get(target).and_then(|place| Some((place.floors.as_ref()?, &place.open)));
                if known.is_some_and(|(floors, open)| open.iter().all(|side| after(*side) >= floors[*side])) {
                    continue;
                }
                let entry = (0..*count).map(after).collect();
                self.arrive(*target, entry);
            }
        }
        Some(())
    }

    fn arrive(&mut self, id: LocationId, mut entry: Floors) {
        meter::spend(1 + self.count as u64 / 16);
        if !self.places.contains_key(&id) {
            let Some(place) = self.place(id) else { return };
            self.places.insert(id, place);
        }
        let Some(Place { walls, floors, open, falls, is_waiting }) = self.places.get_mut(&id) else { return };
        entry.iter_mut().zip(&*walls).filter(|(own, wall)| **own < **wall).for_each(|(own, wall)| own.clone_from(wall));
        if is_empty(&entry) {
            return;
        }
        let mut has_grown = floors.is_none();
        let floors = floors.get_or_insert_with(|| {
            let mut first = walls.clone();
            open.iter().for_each(|side| first[*side].clone_from(&entry[*side]));
            first
        });
        open.retain(|&side| {
            if entry[side] < floors[side] {
                floors[side].clone_from(if *falls < PATIENCE { &entry[side] } else { &walls[side] });
                has_grown = true;
            }
            floors[side] > walls[side]
        });
        if has_grown && !std::mem::replace(is_waiting, true) {
            *falls += 1;
            self.waiting.push_back(id);
        }
    }

    /// None if the invariant is false.
    fn place(&mut self, id: LocationId) -> Option<Place> {
        let (system, dimension) = (self.system, self.system.dimension());
        let pieces =
            system.invariant(id).iter().map(|piece| Template::floors(&self.template.demands(piece), self.count));
        let walls =
            pieces.reduce(|all, next| all.into_iter().zip(next).map(|(left, right)| left.min(right)).collect())?;
        let mut open: Vec<Side> = (0..self.count).collect();
        if let Some(dynamics) = system.dynamics(id) {
            meter::spend(dynamics.len() as u64 / 2);
            let on_rates = dynamics
                .iter()
                .filter(|constraint| constraint.form().variables().all(|variable| variable >= dimension));
            let on_rates: Conjunction =
                on_rates.map(|constraint| constraint.renamed(|variable| variable - dimension)).collect();
            let rates = Template::floors(&self.template.demands(&on_rates), self.count);
            let never_falls = |rate: Option<Floor>| rate >= Some(Floor { at: Value::Int(0), strict: false });
            let by_reals =
                |side: Side| Template::by_reals(&self.template.forms[side]).floor(|part| rates[part].clone());
            open.retain(|side| never_falls(rates[*side].clone()) || never_falls(by_reals(*side)));
        }
        Some(Place { walls, floors: None, open, falls: 0, is_waiting: false })
    }
}

fn excludes(floors: &Floors, demands: &[(Side, Floor)]) -> bool {
    demands.iter().any(|(side, floor)| floor.contradicts(floors[side ^ 1].as_ref()))
}

/// The value of `form` after the update, in terms of the values before it. None if the update chooses it.
fn updated(form: &Form, update: &Update) -> Option<Form> {
    meter::spend(2);
    let Update::Assign(assignments) = update else { return None };
    Some(
        form.substituted(|real| {
            assignments.iter().find(|assignment| assignment.0 == real).map(|(_, value)| value.into())
        }),
    )
}
