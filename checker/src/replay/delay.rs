//! Checks one delay of a trace, at every instant.

use surely_model::{DefaultRate, Domain, Value};

use super::evaluate::{Moment, Observed};
use super::number::Number;
use super::{Checked, Mismatch, require};

impl Moment<'_> {
    pub(super) fn check_delay(&self, delay: &Value, next: &[Number]) -> Checked<()> {
        require(delay.compare(&Value::Int(0)).is_gt(), "a delay is not positive")?;
        if !self.network.kind.has_flows() {
            return require(self.network.kind.has_rates() && self.state == next, "time changes a discrete state");
        }
        require(self.network.time_passes && self.modes().all(|mode| !mode.urgent), "time passes in an urgent mode")?;
        require(!self.enables_urgent_action()?, "time passes while an urgent channel is ready")?;
        let mut rates = Vec::new();
        for (from, to) in self.state.iter().zip(next).filter_map(|(from, to)| from.fixed().zip(to.fixed())) {
            rates.push(to.minus(from).over(delay)?);
        }
        self.check_rates(&rates)?;
        self.check_instants(delay, &rates)?;
        require(self.in_state(next).invariants_hold()?, "an invariant fails at the end of a delay")
    }

    fn check_rates(&self, rates: &[Value]) -> Checked<()> {
        let primed: Vec<Number> = rates.iter().cloned().map(Number::from).collect();
        self.observed.take();
        require(self.with_primed(&primed).all(self.modes().flat_map(|mode| &mode.flows))?, "a flow does not hold")?;
        let mentioned = self.observed.take().derivatives_read;
        for (id, rate) in self.network.variable_ids().zip(rates) {
            let expected = match self.network.variable(id).domain {
                Domain::Real { .. } if mentioned.contains(&id) => continue,
                Domain::Real { default_rate: DefaultRate::Free, .. } => continue,
                Domain::Real { default_rate: DefaultRate::One, .. } => 1,
                _ => 0,
            };
            require(*rate == Value::Int(expected), "a variable that no flow mentions has another rate")?;
        }
        Ok(())
    }

    /// Along a straight line, truth changes only where two compared terms meet. So it is enough to look at each such
    /// instant, and just after it.
    fn check_instants(&self, delay: &Value, rates: &[Value]) -> Checked<()> {
        let has_urgent_edges =
            self.network.automata.iter().flat_map(|automaton| &automaton.edges).any(|edge| edge.urgent);
        let mut elapsed = Value::Int(0);
        while elapsed.compare(delay).is_lt() {
            for just_after in [false, true] {
                let position = |(start, rate): (&Number, &Value)| match rate {
                    Value::Int(0) => start.clone(),
                    _ => {
                        let slope = if just_after { rate.clone() } else { Value::Int(0) };
                        start.plus(&Number::Exact { at: rate.times(&elapsed), slope })
                    }
                };
                let state: Vec<Number> = self.state.iter().zip(rates).map(position).collect();
                let moment = self.in_state(&state);
                require(moment.invariants_hold()?, "an invariant fails during a delay")?;
                let is_urgent =
                    has_urgent_edges && moment.enables_urgent_transition().map_err(Mismatch::in_restriction)?;
                require(!is_urgent, "time passes an urgent edge")?;
            }
            let Observed { steady_for: Some(steady_for), .. } = self.observed.take() else { break };
            elapsed = elapsed.plus(&steady_for);
        }
        Ok(())
    }
}
