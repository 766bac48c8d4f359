//! Writes down the run that follows a path.

use num_traits::Zero;
use surely_engine::{Event, State, Step, Trace, meter};
use surely_model::{Rational, Value};

use super::path::{Leg, Path};
use super::program;
use super::schedule::{Nearness, schedule};
use crate::automata::Timed;
use crate::semantics::effects::Kind;
use crate::unfit::Fit;

pub(super) struct Timing {
    /// For each clock, the time that it shows before the start.
    pub ages: Vec<Rational>,
    /// For each leg.
    pub delays: Vec<Rational>,
    /// For each leg, by how much the drifting clocks outrun their least rate. Empty with no such clock.
    pub drifts: Vec<Vec<(u16, Rational)>>,
}

impl Path {
    pub(crate) fn trace(&self, timed: &Timed, nearness: Option<Nearness>) -> Fit<Trace> {
        self.run(timed, nearness).map(|(trace, _)| trace)
    }

    /// With the number of steps before each leg.
    pub(super) fn run(&self, timed: &Timed, nearness: Option<Nearness>) -> Fit<(Trace, Vec<usize>)> {
        let timing =
            if timed.clocks.are_steady() { schedule(timed, self, nearness)? } else { program::solve(timed, self)? };
        let mut state: State = vec![Value::Int(0); timed.network.variables.len()];
        for (clock, variable) in (1..).zip(&timed.clocks.variables) {
            state[variable.index()] = (&timing.ages[usize::from(clock)] * timed.clocks.rates(clock).0).into();
        }
        let rates: Vec<Value> = (1..timed.clocks.count()).map(|clock| timed.clocks.rates(clock).0.into()).collect();
        let (mut trace, mut steps_before) = (Trace::new(Vec::new(), Vec::new()), Vec::new());
        // Delays that follow each other are one, but the instant of a cause stays a state of its own.
        let mut may_join = false;
        for (number, (leg, delay)) in self.legs.iter().zip(&timing.delays).enumerate() {
            meter::spend(1 + state.len() as u64 / 16);
            steps_before.push(trace.steps.len());
            enter(timed, leg, &mut state);
            match leg.kind {
                Kind::Start => trace.initial = state.clone(),
                Kind::Tick if leg.firings.is_empty() => {}
                Kind::Jump | Kind::Tick => {
                    let event = Event::Jump { action: leg.action, firings: leg.firings.clone() };
                    trace.steps.push(Step { event, state: state.clone() });
                }
                Kind::Watch => may_join = false,
                Kind::Failure | Kind::Passage(_) => {}
            }
            if delay.is_zero() {
                continue;
            }
            let time = Value::from(delay.clone());
            for ((clock, variable), rate) in (1..).zip(&timed.clocks.variables).zip(&rates) {
                if !leg.paused.contains(&clock) {
                    state[variable.index()] = state[variable.index()].plus(&time.times(rate));
                }
            }
            for (clock, more) in timing.drifts.get(number).into_iter().flatten() {
                let value = &mut state[timed.clocks.variable(*clock).index()];
                *value = value.plus(&more.clone().into());
            }
            match trace.steps.last_mut() {
                Some(Step { event: Event::Delay(first), state: last }) if may_join => {
                    *first += delay;
                    last.clone_from(&state);
                }
                _ => trace.steps.push(Step { event: Event::Delay(delay.clone()), state: state.clone() }),
            }
            may_join = true;
        }
        Ok((trace, steps_before))
    }
}

fn enter(timed: &Timed, leg: &Leg, state: &mut State) {
    for variable in timed.network.variable_ids().filter(|variable| timed.clocks.number(*variable) == 0) {
        state[variable.index()] = timed.network.discrete_value(variable, leg.values[variable.index()].into());
    }
    for reset in leg.resets.iter().filter(|reset| reset.clock < timed.clocks.count()) {
        let value = timed.time(reset.value.into()) * timed.clocks.rates(reset.clock).0;
        state[timed.clocks.variable(reset.clock).index()] = value.into();
    }
}
