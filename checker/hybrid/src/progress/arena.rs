//! The locations and jumps in which a run can avoid an effect, and the cycles among them.
//!
//! Its sets have one more real than the model, a clock that no statement reads.

use num_traits::Signed;
use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_equations::graph::for_each_component;
use surely_linear::{Conjunction, Constraint, Linear, Relation};
use surely_model::{Domain, Expr, Occurrence};
use surely_polyhedra::Polyhedron;
use surely_system::{Jump, LocationId};

use crate::graph::Arrow;
use crate::lasso::kept_by_shift;
use crate::polyhedral::{StateSet, States, Stay, System};

pub(super) struct Arena<'a> {
    pub model: &'a System<'a>,
    /// The model with the clock.
    pub timed: &'a System<'a>,
    cover: &'a StateSet,
    effect: &'a Occurrence,
    /// The states without it.
    absence: Option<Expr>,
    pub places: Vec<Place>,
    by_location: FxHashMap<LocationId, Option<usize>>,
    pub links: Vec<Link>,
}

/// The states of a location that do not have the effect.
pub(super) struct Place {
    /// In the model, and in the one with the clock.
    pub location: LocationId,
    pub timed: LocationId,
    pub stay: Stay,
    /// The cover within the rooms, with a clock that is not negative.
    pub fences: Vec<Conjunction>,
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub source: usize,
    pub target: usize,
    pub arrow: Arrow,
}

impl<'a> Arena<'a> {
    pub(super) fn new(
        model: &'a System<'a>,
        timed: &'a System<'a>,
        cover: &'a StateSet,
        effect: &'a Occurrence,
    ) -> Self {
        let (places, by_location, links) = Default::default();
        Self { model, timed, cover, effect, absence: effect.state().map(Expr::negated), places, by_location, links }
    }

    pub(super) fn clock(&self) -> usize {
        self.model.dimension()
    }

    pub(super) fn jump(&self, arrow: Arrow) -> &'a Jump {
        &self.timed.transition(arrow.source, arrow.transition).jump
    }

    /// None if each state of the cover there has the effect.
    pub(super) fn enter(&mut self, location: LocationId) -> Option<usize> {
        if let Some(known) = self.by_location.get(&location) {
            return *known;
        }
        let place = self.place(location);
        let number = place.is_some().then_some(self.places.len());
        self.places.extend(place);
        self.by_location.insert(location, number);
        number
    }

    fn place(&self, location: LocationId) -> Option<Place> {
        let cover: Vec<Conjunction> = self.cover.get(&location)?.iter().map(Polyhedron::constraints).collect();
        let within = match &self.absence {
            Some(absence) => self.model.section(States::Where(absence), location).pieces,
            None => vec![Conjunction::new()],
        };
        let timed = self.timed.locate(self.model.values(location));
        let stay = self.timed.stay(timed, &within);
        let started = vec![Constraint::new(Linear::variable(self.clock()), Relation::AtLeast)];
        let fences = self.timed.conjoin(self.timed.conjoin(cover, &[started]), &stay.rooms);
        let fences: Vec<_> =
            fences.iter().filter_map(|it| Some(self.timed.universe().meet(it)?.constraints())).collect();
        (!fences.is_empty()).then_some(Place { location, timed, stay, fences })
    }

    pub(super) fn sets(&self, place: usize) -> Vec<Polyhedron> {
        self.places[place].fences.iter().filter_map(|fence| self.timed.universe().meet(fence)).collect()
    }

    /// The branches that can fire from some of `sets`, each with the model's location that it leads to. None if a
    /// rounding has too many values.
    pub(super) fn arrows(&self, source: LocationId, sets: &[Polyhedron]) -> Option<Vec<(Arrow, LocationId)>> {
        let mut arrows = Vec::new();
        for (transition, found) in self.timed.exits_from_any(source, sets).if_whole()?.iter() {
            if sets.iter().any(|set| self.timed.fires(found, set)) {
                let targets = found.targets.iter().map(|target| self.model.locate(self.timed.values(*target)));
                arrows.extend((0..).map(|branch| Arrow { source, transition, branch }).zip(targets));
            }
        }
        Some(arrows)
    }

    /// Adds all that can follow the places so far. None if a rounding has too many values.
    pub(super) fn spread(&mut self) -> Option<()> {
        let mut source = 0;
        while source < self.places.len() {
            for (arrow, location) in self.arrows(self.places[source].timed, &self.sets(source))? {
                if !self.effect.fires_on(self.jump(arrow).action)
                    && let Some(target) = self.enter(location)
                {
                    self.links.push(Link { source, target, arrow });
                }
            }
            source += 1;
        }
        Some(())
    }

    /// A run with endless jumps keeps in the end to the links of one of these. With `diverges`, one in which time grows.
    pub(super) fn components(&self, diverges: bool) -> Vec<Vec<Link>> {
        let (mut open, mut done) = (strongly_connected(&self.links), Vec::new());
        while let Some(links) = open.pop() {
            let lasting = if diverges { self.lasting(&links) } else { links.clone() };
            if lasting.len() == links.len() { done.push(links) } else { open.extend(strongly_connected(&lasting)) }
        }
        done
    }

    /// A real that none of the links assigns, and that moves one way at a pace with a lower bound, passes every bound.
    /// This leaves out the links that bound such a real.
    fn lasting(&self, links: &[Link]) -> Vec<Link> {
        let mut flows: Vec<_> = links.iter().filter_map(|link| self.places[link.source].stay.flow.as_ref()).collect();
        flows.sort_by_key(|flow| std::sync::Arc::as_ptr(flow));
        flows.dedup_by_key(|flow| std::sync::Arc::as_ptr(flow));
        if flows.is_empty() {
            return Vec::new();
        }
        let writes = |link: &Link, real| self.jump(link.arrow).branches[link.arrow.branch as usize].update.writes(real);
        let unwritten = (0..self.clock()).filter(|real| !links.iter().any(|link| writes(link, *real)));
        let mut trend = Conjunction::new();
        for real in unwritten {
            let variable = Linear::variable(real);
            let grows = |form: &Linear| {
                flows.iter().all(|flow| flow.derivatives.minimum(form).is_some_and(|least| least.value.is_positive()))
            };
            if self.model.network().variable(self.model.space.reals[real]).domain == Domain::Parameter {
                trend.push(Constraint::new(variable, Relation::Equal));
            } else if let Some(form) = [variable.negated(), variable].into_iter().find(grows) {
                trend.push(Constraint::new(form, Relation::Above));
            }
        }
        let is_lasting = |link: &&Link| {
            let guard = &self.jump(link.arrow).guard;
            let passes = |rising: &Constraint| {
                self.places[link.source].fences.iter().any(|fence| {
                    meter::spend(3);
                    let still = trend.iter().filter(|it| it.relation() == Relation::Equal).chain([rising]).cloned();
                    let cone: Conjunction = fence.iter().chain(guard).map(kept_by_shift).chain(still).collect();
                    self.timed.universe().meet(&cone).is_some()
                })
            };
            trend.iter().filter(|it| it.relation() == Relation::Above).all(passes)
        };
        links.iter().filter(is_lasting).copied().collect()
    }
}

/// The links within each strongly connected component that has any.
fn strongly_connected(links: &[Link]) -> Vec<Vec<Link>> {
    meter::spend(1 + links.len() as u64 / 8);
    let mut numbers = FxHashMap::default();
    for place in links.iter().flat_map(|link| [link.source, link.target]) {
        let next = numbers.len();
        numbers.entry(place).or_insert(next);
    }
    let mut successors = vec![Vec::new(); numbers.len()];
    links.iter().for_each(|link| successors[numbers[&link.source]].push(numbers[&link.target] as u32));
    let (mut component_of, mut components) = (vec![0; numbers.len()], Vec::new());
    for_each_component(
        numbers.len(),
        |place| &successors[place],
        |members| {
            members.iter().for_each(|member| component_of[*member as usize] = components.len());
            components.push(Vec::new());
        },
    );
    for link in links {
        let [source, target] = [link.source, link.target].map(|place| component_of[numbers[&place]]);
        components[source].extend((source == target).then_some(*link));
    }
    components.retain(|links: &Vec<_>| !links.is_empty());
    components
}
