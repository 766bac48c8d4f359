//! A network and a question, compiled into timed automata with whole constants.
//!
//! `clocks` sees from the `flows` whether the reals are clocks. `term`, `condition` and `edge` translate what the automata do, and
//! `observer` what is asked. `packing` fits a discrete state into a few words.

pub(crate) mod clocks;
pub(crate) mod condition;
pub(crate) mod edge;
mod flows;
pub(crate) mod observer;
pub(crate) mod packing;
pub(crate) mod term;

use surely_dbm::Constraint;
use surely_engine::meter;
use surely_model::{
    Comparison, Domain, EdgeId, Expr, ExprKind, ModeId, Network, Rational, Strictness, Synchrony, Trigger, Value,
};

use self::clocks::{Clocks, Pace};
use self::condition::{Compiler, Condition, Home, Site, all};
use self::edge::Edge;
use self::flows::rate_bounds;
use self::observer::{Observer, Question};
use self::packing::Packing;
use self::term::{TermId, Terms};
use crate::unfit::{Fit, TOO_LARGE, require};

pub(crate) struct Automaton {
    /// The variable that holds its mode.
    pub variable: usize,
    pub modes: Vec<Mode>,
}

pub(crate) struct Mode {
    /// None if it is plainly true.
    pub invariant: Option<Condition>,
    pub is_urgent: bool,
    pub is_committed: bool,
    /// Positions among all edges: of those that await another automaton's `emit`, and of the rest.
    pub listening: Vec<u32>,
    pub leading: Vec<u32>,
    /// One of them may be part of a transition that stops time.
    pub may_hurry: bool,
    /// Of the clocks that pause, each with the condition under which the flow gives it.
    pub rates: Vec<(u16, TermId, TermId)>,
}

pub(crate) struct Timed<'n> {
    pub network: &'n Network,
    pub clocks: Clocks,
    pub terms: Terms,
    pub sites: Vec<Site>,
    /// The units of a zone in one unit of time.
    pub scale: i64,
    pub automata: Vec<Automaton>,
    pub edges: Vec<Edge>,
    /// For each variable, and then for the flag that the observer is watching.
    pub ranges: Vec<(i32, i32)>,
    pub packing: Packing,
    /// With the declared values of the clocks that it reads.
    pub start: Condition,
    /// The other clocks, with their values.
    pub first_values: Vec<(u16, TermId)>,
    /// The bounds at which time ends on purpose.
    pub horizons: Vec<Constraint>,
    pub has_priorities: bool,
    pub observer: Observer,
}

impl<'n> Timed<'n> {
    pub(crate) fn new(network: &'n Network, question: &Question) -> Fit<Self> {
        Self::in_units(network, question, 1)
    }

    /// Its unit of time is divided into a multiple of `scale`. Zones can be shared only where the units agree.
    pub(crate) fn in_units(network: &'n Network, question: &Question, scale: i64) -> Fit<Self> {
        let (timed, scale_needed) = Self::scaled(network, question, scale)?;
        if scale_needed == scale { Ok(timed) } else { Ok(Self::scaled(network, question, scale_needed)?.0) }
    }

    /// The variable that tells whether the observer is waiting for an effect.
    #[inline]
    pub(crate) fn watching(&self) -> usize {
        self.ranges.len() - 1
    }

    /// A number of the zones' units, as a time.
    pub(crate) fn time(&self, units: i64) -> Rational {
        Rational::new(units.into(), self.scale.into())
    }

    fn scaled(network: &'n Network, question: &Question, scale: i64) -> Fit<(Self, i64)> {
        let is_mode = network.variables.iter().map(|variable| matches!(variable.domain, Domain::Mode(_)));
        let mut compiler = Compiler::new(Clocks::of(network)?, is_mode.collect(), scale);
        let range = |id| network.discrete_range(id).unwrap_or_default();
        let narrow = |(low, high): (i64, i64)| i32::try_from(low).ok().zip(i32::try_from(high).ok());
        let ranges = network.variable_ids().map(range).chain([(0, 1)]).map(narrow).collect::<Option<Vec<_>>>();
        let ranges = ranges.ok_or(TOO_LARGE)?;
        let (mut automata, mut edges) = (Vec::new(), Vec::new());
        for id in network.automaton_ids() {
            automata.push(compiler.automaton(network, id, &mut edges)?);
        }
        let has_priorities = network.levels.is_some() || edges.iter().any(|edge| edge.priority.is_some());
        (compiler.home, compiler.is_two_sided) = (Home::Start, false);
        let (start, first_values) = compiler.start(network)?;
        let horizons = compiler.horizons(network)?;
        compiler.home = Home::Anywhere;
        let observer = compiler.observer(question)?;
        let Compiler { clocks, terms, sites, scale_needed, .. } = compiler;
        let packing = Packing::new(&ranges);
        let timed = Self {
            network,
            clocks,
            terms,
            sites,
            scale,
            automata,
            edges,
            ranges,
            packing,
            start,
            first_values,
            horizons,
            has_priorities,
            observer,
        };
        Ok((timed, scale_needed))
    }
}

impl Compiler {
    fn automaton(&mut self, network: &Network, id: surely_model::AutomatonId, edges: &mut Vec<Edge>) -> Fit<Automaton> {
        let (automaton, mut modes) = (network.automaton(id), Vec::new());
        let home = |mode: Option<ModeId>| mode.map_or(Home::Anywhere, |it| Home::Mode(automaton.mode_variable.0, it.0));
        for (number, mode) in (0..).zip(&automaton.modes) {
            (self.home, self.is_two_sided) = (home(Some(ModeId(number))), false);
            let parts: Vec<Condition> =
                mode.invariants.iter().map(|it| self.condition(it, true)).collect::<Fit<_>>()?;
            let mut rates = Vec::new();
            for bound in rate_bounds(network, mode)? {
                let clock = self.clocks.number(bound.variable);
                if let Some(Pace::Pausing(_)) = self.clocks.pace(clock) {
                    let applies = self.terms.integer(&Expr::and(bound.conditions, mode.span))?;
                    rates.push((clock, applies, self.terms.integer(bound.rate)?));
                }
            }
            let (invariant, is_urgent, is_committed) =
                ((!parts.is_empty()).then(|| all(parts)), mode.urgent, mode.committed);
            modes.push(Mode {
                invariant,
                is_urgent,
                is_committed,
                listening: Vec::new(),
                leading: Vec::new(),
                may_hurry: false,
                rates,
            });
        }
        let has_priorities = automaton.edges.iter().any(|edge| edge.priority.is_some());
        for (number, edge) in (0..).zip(&automaton.edges) {
            meter::spend(1);
            let action = edge.trigger.action().map(|action| &network.actions[action.index()]);
            let may_abstain = matches!(edge.trigger, Trigger::On(_))
                && action.is_some_and(|action| action.synchrony == Synchrony::Broadcast);
            require(!(may_abstain && has_priorities), "a broadcast may go by an edge that is outranked")?;
            (self.home, self.is_two_sided) = (home(edge.source), may_abstain);
            let first = edges.len() as u32;
            edges.extend(self.edges(network, id, EdgeId(number))?);
            let sources = edge.source.map_or(0..modes.len(), |mode| mode.index()..mode.index() + 1);
            let leads =
                action.is_none_or(|it| it.synchrony == Synchrony::Joint) || matches!(edge.trigger, Trigger::Emit(_));
            for mode in &mut modes[sources] {
                (if leads { &mut mode.leading } else { &mut mode.listening }).extend(first..edges.len() as u32);
                mode.may_hurry |= edge.urgent || (leads && action.is_some_and(|action| action.urgent));
            }
        }
        Ok(Automaton { variable: automaton.mode_variable.index(), modes })
    }

    fn start(&mut self, network: &Network) -> Fit<(Condition, Vec<(u16, TermId)>)> {
        if let Strictness::Strict { start_intervals, .. } = &network.strictness {
            require(start_intervals.is_empty(), "a start lies between ends that are not constant")?;
        }
        let (read, span) = (network.initial.variables(), network.initial.span);
        let (mut parts, mut first_values) = (vec![self.condition(&network.initial, true)?], Vec::new());
        for (clock, id) in (1..).zip(self.clocks.variables.clone()) {
            let first = network.variable(id).initial.clone().map(|value| Expr::constant(value, span));
            let is_positive = first.as_ref().map_or_else(|| starts_above_zero(network, id), is_not_negative);
            require(is_positive, "a clock may start below 0")?;
            let has_drifted = |first: &Expr| self.clocks.drifts(clock) && first.as_const().is_some_and(Value::is_true);
            match first {
                Some(first) if read.contains(&id) || has_drifted(&first) => {
                    let value = Expr::new(ExprKind::Var(id), surely_model::Type::Real, span);
                    parts.push(self.condition(&Expr::compare(Comparison::Eq, value, first, span), true)?);
                }
                Some(first) => first_values.push((clock, self.reset_value(clock, &first)?)),
                None => {}
            }
        }
        Ok((all(parts), first_values))
    }

    /// The upper bounds, outside any mode, on clocks that nothing resets.
    fn horizons(&mut self, network: &Network) -> Fit<Vec<Constraint>> {
        let Strictness::Strict { global_invariants, .. } = &network.strictness else { return Ok(Vec::new()) };
        let automata = network.automata.iter();
        let written: Vec<_> = automata.flat_map(|it| it.edges.iter().flat_map(|edge| it.written_by(edge))).collect();
        let mut horizons = Vec::new();
        for part in global_invariants.iter().flat_map(Expr::conjuncts) {
            let Condition::All(parts) = all(vec![self.condition(part, true)?]) else { continue };
            let is_clock = |id: &surely_model::VarId| {
                matches!(
                    network.variable(*id).domain,
                    Domain::Real { default_rate: surely_model::DefaultRate::One, .. }
                )
            };
            if part.variables().iter().all(|id| is_clock(id) && !written.contains(id)) {
                horizons.extend(parts.iter().filter_map(|part| match part {
                    Condition::Fixed(bound) if bound.minus == 0 => Some(*bound),
                    _ => None,
                }));
            }
        }
        Ok(horizons)
    }
}

fn is_not_negative(number: &Expr) -> bool {
    number.as_const().is_some_and(|value| value.compare(&Value::Int(0)).is_ge())
}

/// Whether the initial condition says so outright.
fn starts_above_zero(network: &Network, clock: surely_model::VarId) -> bool {
    let is_clock = |expr: &Expr| matches!(*expr.kind, ExprKind::Var(id) if id == clock);
    let is_at_least = |comparison| matches!(comparison, Comparison::Ge | Comparison::Gt | Comparison::Eq);
    network.initial.conjuncts().into_iter().any(|part| match &*part.kind {
        ExprKind::Compare(comparison, left, right) if is_clock(left) => {
            is_at_least(*comparison) && is_not_negative(right)
        }
        ExprKind::Compare(comparison, left, right) if is_clock(right) => {
            is_at_least(comparison.mirrored()) && is_not_negative(left)
        }
        _ => false,
    })
}
