//! Signs that a model, or a check that holds on it, does not say what its author meant.

use surely_model::{AutomatonId, DefaultRate, Diagnostic, Domain, Expr, ExprKind, Mode, Span};
use surely_polyhedra::{Linear, Polyhedron};

use crate::check::Job;
use crate::pace;
use crate::safety::{Question, Verdict};
use crate::search::{Plan, Search};
use crate::system::{Direction, Flow, LocationId, StateSet, States, System, Time, subtract};
use crate::technique::Techniques;

/// The work for a look at the states near the start.
const GLANCE: u64 = 3_000;
const PREMISE_WORK: u64 = 300_000;

/// Warnings about the states that a short exact search finds.
pub(crate) fn glance(system: &System, techniques: Techniques) -> Vec<Diagnostic> {
    if system.is_affine {
        return about(system, &system.list(States::Initial), false, GLANCE);
    }
    let mut search = Search::new(system, Plan::exact(techniques));
    let is_complete =
        pace::limited(GLANCE, || search.start_from(States::Initial).and_then(|()| search.finish())).is_some();
    about(system, &search.states(), is_complete, 2 * GLANCE)
}

/// Warnings about states that are all reachable, as far as `work` goes. At most one for each place and kind.
pub(crate) fn about(system: &System, reached: &StateSet, is_complete: bool, work: u64) -> Vec<Diagnostic> {
    let mut warnings: Vec<Diagnostic> = Vec::new();
    pace::limited(work, || {
        for id in reached.keys() {
            for warning in about_flows(system, *id) {
                if !warnings.iter().any(|known| known.code == warning.code && known.span == warning.span) {
                    warnings.push(warning);
                }
            }
        }
        if system.network().time_passes
            && system.dimension() > 0
            && warnings.iter().all(|known| known.code != "contradictory-flows")
        {
            warnings.extend(about_time(system, reached, is_complete));
        }
    });
    warnings
}

fn modes<'a>(system: &'a System, id: LocationId) -> impl Iterator<Item = (AutomatonId, &'a Mode)> {
    let network = system.network();
    let mode =
        move |automaton| &network.automaton(automaton).modes[system.space.mode(automaton, system.values(id)).index()];
    network.automaton_ids().map(move |automaton| (automaton, mode(automaton)))
}

/// As in " with `Tank in filling`", or nothing if no automaton has modes.
fn place(system: &System, id: LocationId) -> String {
    let names = system.mode_names(id);
    if names.is_empty() { names } else { format!(" with {names}") }
}

fn about_flows(system: &System, id: LocationId) -> Vec<Diagnostic> {
    let flows = || modes(system, id).flat_map(|(_, mode)| &mode.flows);
    match system.time(id) {
        Time::Stands => Vec::new(),
        // `false` is how PHAVer and SpaceEx files stop time on purpose.
        Time::Contradictory if flows().any(|flow| flow.as_const().is_some_and(|value| !value.is_true())) => Vec::new(),
        Time::Contradictory => {
            let mut spans = flows().map(|flow| flow.span);
            let message = format!("the flows contradict each other{}, so time stops there", place(system, id));
            let first = spans.next().map(|span| Diagnostic::warning("contradictory-flows", span, message));
            first
                .map(|first| spans.fold(first, |warning, span| warning.with_label(span, "also active")))
                .into_iter()
                .collect()
        }
        Time::Convex(flow) | Time::Piecewise(flow, _) => unbounded_clocks(system, flow)
            .filter_map(|real| {
                let span = flows().find(|flow| mentions_derivative(flow, system, real))?.span;
                let message = format!("this leaves the rate of the clock `{}` unbounded", system.space.real_name(real));
                let help = "a clock has rate 1 only where no active flow mentions it";
                Some(Diagnostic::warning("unbounded-clock-rate", span, message).with_help(help))
            })
            .collect(),
    }
}

fn unbounded_clocks<'a>(system: &'a System, flow: &'a Flow) -> impl Iterator<Item = usize> {
    (0..system.dimension()).filter(|real| {
        let domain = &system.network().variable(system.space.reals[*real]).domain;
        let rate = Linear::variable(*real);
        matches!(domain, Domain::Real { default_rate: DefaultRate::One, .. })
            && (flow.derivatives.minimum(&rate).is_none() || flow.derivatives.maximum(&rate).is_none())
    })
}

fn mentions_derivative(flow: &Expr, system: &System, real: usize) -> bool {
    let mut found = false;
    flow.walk(|part| {
        found |= matches!(*part.kind, ExprKind::Derivative(variable) if variable == system.space.reals[real])
    });
    found
}

/// The states of a location from which some time can pass.
fn can_wait(system: &System, id: LocationId) -> Vec<Polyhedron> {
    let universe = system.universe();
    match system.time(id) {
        Time::Stands | Time::Contradictory => Vec::new(),
        Time::Convex(flow) => {
            let pieces = system.invariant(id).iter().filter_map(|piece| universe.meet(piece));
            pieces.map(|piece| piece.elapse_positive(flow.rates(Direction::Backward))).collect()
        }
        Time::Piecewise(flow, passages) => {
            passages.iter().filter_map(|passage| passage.follow(universe, flow, Direction::Backward)).collect()
        }
    }
}

fn about_time(system: &System, reached: &StateSet, is_complete: bool) -> Option<Diagnostic> {
    let (mut time_passes, mut lock) = (false, None);
    for (id, sets) in reached {
        let waiting = can_wait(system, *id);
        time_passes = time_passes || sets.iter().any(|set| waiting.iter().any(|other| set.intersects(other)));
        let mut stuck =
            if lock.is_none() && system.faults(*id).is_empty() { subtract(sets.clone(), &waiting) } else { Vec::new() };
        for transition in system.transitions(*id) {
            if !stuck.is_empty() {
                stuck = subtract(stuck, &system.enabled(transition));
            }
        }
        lock = lock.or_else(|| Some((*id, stuck.first()?.point()?)));
    }
    let (id, message) = match lock {
        Some((id, point)) => {
            let values = system.space.show(0..system.dimension(), &point);
            (id, format!("time cannot advance and no edge can fire{} at {values}", place(system, id)))
        }
        None if is_complete && !time_passes => {
            (*reached.keys().next()?, "time cannot advance in any reachable state".into())
        }
        None => return None,
    };
    let help = "a check sees only the states up to there, and so may hold for that reason alone";
    Some(Diagnostic::warning("time-stops", culprit(system, id)?, message).with_help(help))
}

/// A statement that can keep time from passing in the location.
fn culprit(system: &System, id: LocationId) -> Option<Span> {
    let urgent = modes(system, id).find(|(_, mode)| mode.urgent).map(|(_, mode)| mode.span);
    let invariant = || modes(system, id).find_map(|(_, mode)| mode.invariants.first()).map(|invariant| invariant.span);
    urgent.or_else(invariant).or_else(|| Some(system.network().automata.first()?.span))
}

impl Job<'_> {
    /// For an `always A implies B` that holds.
    pub(crate) fn idle_premise(&self, claim: &Expr) -> Option<Diagnostic> {
        surely_engine::idle_premise(claim, |premise| {
            let question = Question { limit: PREMISE_WORK, ..Question::new(States::Initial, States::Where(premise)) };
            matches!(self.decide(question).verdict, Verdict::Unreachable(_))
        })
    }
}
