//! Decides whether a target can be reached, by racing several routes that all give the exact answer.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use surely_engine::{Answer, Budget, Finding, Settings, Stop, Trace};
use surely_model::Diagnostic;

use crate::graph::Graph;
use crate::pace::{self, Racer};
use crate::path::Path;
use crate::search::{Counters, Onward, Hit, Plan, Precision, Search};
use crate::system::{Direction, LocationId, StateSet, States, System};
use crate::technique::Techniques;

/// Whether a run leads from `start` to `target`. For a reversed network, swap them.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub start: States<'a>,
    pub target: States<'a>,
    /// The work after which each route gives up.
    pub limit: u64,
}

impl<'a> Question<'a> {
    pub(crate) fn new(start: States<'a>, target: States<'a>) -> Self {
        Self { start, target, limit: u64::MAX }
    }
}

/// Holds the start, is closed under delays and jumps, and misses the target and every fault. It is meant together
/// with the model's invariants, and has no state in a location that it does not list.
pub(crate) enum Invariant {
    Inside(StateSet),
    /// In each listed location, all but these states.
    Outside(StateSet),
}

pub(crate) enum Verdict {
    Unreachable(Invariant),
    /// Some run follows the path.
    Reached(Path),
    /// Some run follows the path into an error.
    Fault(Path, Box<Diagnostic>),
    /// Why, and how far the search got.
    Unknown(String),
}

impl Verdict {
    pub(crate) fn at(path: Path, hit: Hit) -> Self {
        match hit.fault {
            Some(diagnostic) => Self::Fault(path, diagnostic),
            None => Self::Reached(path),
        }
    }
}

pub(crate) struct Decision {
    pub verdict: Verdict,
    /// A sentence on how the verdict was found.
    pub route: Option<&'static str>,
    pub stats: BTreeMap<&'static str, u64>,
}

impl Decision {
    /// An answer with the trace, the route and the counters.
    pub(crate) fn into_answer(self, system: &System, budget: &Budget, reached: Finding, unreachable: Finding) -> Answer {
        let traced = |path: &Path, finding| match trace(system, path, budget) {
            Ok(trace) => Answer { trace: Some(trace), ..Answer::new(finding) },
            Err(reason) => Answer::unknown(reason),
        };
        let answer = match self.verdict {
            Verdict::Unreachable(_) => Answer::new(unreachable),
            Verdict::Reached(path) => traced(&path, reached),
            Verdict::Fault(path, diagnostic) => traced(&path, Finding::Fault(diagnostic)),
            Verdict::Unknown(reason) => Answer::unknown(reason),
        };
        Answer { notes: self.route.map(String::from).into_iter().collect(), stats: self.stats, ..answer }
    }
}

/// A run along a path that a verdict carries, or why there is none.
pub(crate) fn trace(system: &System, path: &Path, budget: &Budget) -> Result<Trace, String> {
    match pace::run(budget, || path.trace(system)) {
        Ok(trace) => trace.ok_or_else(|| "no run follows the path that the search found; this is a bug in surely".into()),
        Err(stop) => Err(format!("{stop} while a trace was being built")),
    }
}

/// The unknown verdict of a search that did not end.
pub(crate) fn unfinished(stop: Option<Stop>, search: &Search) -> String {
    let Counters { depth, states, locations, .. } = search.counters();
    let cause = stop.map_or_else(|| "the search gave up".into(), |stop| stop.to_string());
    let growing: Vec<String> = search.growing().iter().map(|name| format!("`{name}`")).collect();
    let advice = match growing.as_slice() {
        [] => "allow more time, or try a smaller instance".into(),
        names => format!("{} kept growing: add a bound to an invariant, or allow more time", names.join(", ")),
    };
    format!("{cause} at depth {depth}, with {states} sets of states in {locations} locations; {advice}")
}

/// Runs a search to its fixpoint, and reports how it goes.
pub(crate) fn finish(search: &mut Search, budget: &Budget) -> Onward {
    const UNITS_PER_REPORT: u64 = 20_000;
    let mut next_report = pace::spent() + UNITS_PER_REPORT;
    while search.step()? {
        if pace::spent() >= next_report {
            next_report = pace::spent() + UNITS_PER_REPORT;
            search.report(budget);
        }
    }
    Ok(())
}

/// Must not be called from within another race.
pub(crate) fn decide(system: &System, question: Question, settings: &Settings, budget: &Budget) -> Decision {
    let techniques = Techniques::new(settings);
    let routes = Routes { system, question, techniques, budget };
    let graph = OnceLock::new();
    let mut forward = Search::new(system, routes.forward_plan(Precision::exact()));
    let coarse = Mutex::new(None);
    let mut racers: Vec<Racer<Decision>> = Vec::new();
    if techniques.forward {
        racers.push(Box::new(|| Some(routes.forward(&mut forward))));
    }
    if techniques.location_graph || techniques.backward {
        racers.push(Box::new(|| routes.by_graph(&graph)));
    }
    if let Some(precision) = Precision::coarsest(techniques) {
        racers.push(Box::new(|| routes.by_hulls(precision, &mut *coarse.lock().ok()?)));
    }
    let start = pace::spent();
    let mut decision = pace::race(racers, settings.thread_count(), question.limit, budget).unwrap_or_else(|| {
        let coarse = coarse.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
        let search = coarse.as_ref().filter(|_| !techniques.forward).unwrap_or(&forward);
        let verdict = Verdict::Unknown(unfinished(budget.poll().err(), search));
        Decision { verdict, route: None, stats: search.counters().to_stats() }
    });
    decision.stats.insert("work", pace::spent() - start);
    decision
}

/// The exact set of states that runs from `start` reach or, backwards, that have a run to `start`.
pub(crate) fn reachable_set(
    system: &System,
    start: States,
    direction: Direction,
    settings: &Settings,
    budget: &Budget,
) -> Result<StateSet, String> {
    let anywhere = surely_model::Expr::truth(true, surely_model::Span::default());
    let graph = match direction {
        Direction::Forward => None,
        Direction::Backward => pace::run(budget, || Graph::explore(system, &system.locations_of(States::Where(&anywhere))))
            .map_err(|stop| stop.to_string())?
            .ok_or("the network has too many locations to be run backwards")
            .map(Some)?,
    };
    let mut search = Search::new(system, Plan { backward: graph.as_ref(), ..Plan::exact(Techniques::new(settings)) });
    match pace::run(budget, || search.start_from(start).and_then(|()| finish(&mut search, budget))) {
        Ok(_) => Ok(search.states()),
        Err(stop) => Err(unfinished(Some(stop), &search)),
    }
}

struct Routes<'a> {
    system: &'a System<'a>,
    question: Question<'a>,
    techniques: Techniques,
    budget: &'a Budget,
}

fn decision(verdict: Verdict, route: &'static str, counters: &Counters) -> Decision {
    Decision { verdict, route: Some(route), stats: counters.to_stats() }
}

impl<'a> Routes<'a> {
    fn forward_plan(&self, precision: Precision) -> Plan<'a> {
        let target = self.question.target;
        let kept = self.techniques.dead_variables.then(|| self.system.needs_of(target));
        Plan { goal: Some(target), seeks_faults: true, kept, precision, ..Plan::exact(self.techniques) }
    }

    fn forward(&self, search: &mut Search) -> Decision {
        let verdict = match search.start_from(self.question.start).and_then(|()| finish(search, self.budget)) {
            Ok(()) => Verdict::Unreachable(Invariant::Inside(search.states())),
            Err(hit) => Verdict::at(search.path(&hit), hit),
        };
        decision(verdict, "Decided by the exact forward search.", search.counters())
    }

    /// Where both a fault and the target may be reachable, the forward search says which comes first.
    fn defers_to_forward(&self) -> bool {
        self.techniques.forward && self.system.has_faults()
    }

    fn by_hulls(&self, mut precision: Precision, latest: &mut Option<Search<'a>>) -> Option<Decision> {
        let (mut refinements, mut iterations) = (0, 0);
        loop {
            let search = latest.insert(Search::new(self.system, self.forward_plan(precision.clone())));
            let outcome = search.start_from(self.question.start).and_then(|()| search.finish());
            iterations += search.counters().iterations;
            let verdict = match outcome {
                Ok(()) => Verdict::Unreachable(Invariant::Inside(search.states())),
                Err(hit) => {
                    let (path, merged) = (search.path(&hit), search.merged_on_the_way(&hit));
                    if !merged.is_empty() && path.image(self.system, Direction::Forward).is_empty() {
                        precision.refine(merged);
                        refinements += 1;
                        continue;
                    }
                    if self.defers_to_forward() || (self.techniques.forward && hit.fault.is_some()) {
                        return None;
                    }
                    Verdict::at(path, hit)
                }
            };
            let counters = Counters { refinements, iterations, ..search.counters().clone() };
            return Some(decision(verdict, "Decided by a forward search over hulls.", &counters));
        }
    }

    fn by_graph(&self, graph: &'a OnceLock<Graph>) -> Option<Decision> {
        let Self { system, question, techniques, .. } = *self;
        let explored = Graph::explore(system, &system.locations_of(question.start))?;
        let graph = graph.get_or_init(|| explored);
        let (mut targets, mut has_faults) = (Vec::new(), false);
        for id in &graph.locations {
            let section = system.section(question.target, *id);
            let faults = section.faults.iter().chain(system.faults(*id)).map(|fault| fault.region.clone());
            let pieces: Vec<_> = faults.chain(section.pieces.iter().cloned()).collect();
            has_faults |= pieces.len() > section.pieces.len();
            targets.extend((!pieces.is_empty()).then_some((*id, pieces)));
        }
        let outside = |mut unsafe_states: StateSet| {
            let listed = |id: &LocationId| (*id, unsafe_states.remove(id).unwrap_or_default());
            Verdict::Unreachable(Invariant::Outside(graph.locations.iter().map(listed).collect()))
        };
        if targets.is_empty() && techniques.location_graph {
            let size = graph.locations.len() as u64;
            let counters = Counters { locations: size, states: size, iterations: size, ..Counters::default() };
            return Some(decision(outside(StateSet::new()), "Decided by the discrete states alone.", &counters));
        }
        if !techniques.backward {
            return None;
        }
        let plan = Plan { backward: Some(graph), goal: Some(question.start), ..Plan::exact(techniques) };
        let mut search = Search::new(system, plan);
        let verdict = match targets.iter().try_for_each(|(id, pieces)| search.seed(*id, pieces)).and_then(|()| search.finish()) {
            Ok(()) => outside(search.states()),
            Err(_) if has_faults => return None,
            Err(hit) => Verdict::Reached(search.path(&hit)),
        };
        Some(decision(verdict, "Decided by the backward search.", search.counters()))
    }
}
