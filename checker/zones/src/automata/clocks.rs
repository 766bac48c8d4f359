//! Which reals are clocks, and how they run.

use num_traits::{One, Signed, Zero};
use surely_model::{Arithmetic, Comparison, DefaultRate, Domain, Frame, Network, Rational, Value, VarId};

use super::flows::{OTHER_FLOW, RateBound, rate_bounds};
use crate::unfit::{Fit, Unfit, require};

/// The matrices grow with the square of this.
const MAX_CLOCKS: usize = 4_000;

/// A zone measures the time since a clock was 0, which for all but the first is not its value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pace {
    /// At one positive rate.
    Steady(Rational),
    /// At any rate between these, which are positive.
    Drifting(Rational, Rational),
    /// At the rate 0 or 1, which the location decides. Where no flow says, it runs if this is true.
    Pausing(bool),
}

pub(crate) struct Clocks {
    /// From clock 1 on.
    pub variables: Vec<VarId>,
    paces: Vec<Pace>,
    /// For each variable, its clock or 0.
    numbers: Vec<u16>,
}

/// What the flows of all modes say of one real.
#[derive(Default)]
struct Mentions {
    /// The different intervals of constant rates.
    intervals: Vec<(Rational, Rational)>,
    has_varying_rate: bool,
    /// Some automaton mentions it in each mode.
    is_always_mentioned: bool,
}

impl Mentions {
    fn add(&mut self, bounds: &[RateBound]) -> Fit<()> {
        let is_switch = |bound: &RateBound| {
            let is_zero_or_one = |rate: &Value| matches!(rate.to_int(), Some(0 | 1));
            bound.comparison == Comparison::Eq && bound.rate.as_const().is_none_or(is_zero_or_one)
        };
        let is_fixed = |bound: &RateBound| bound.conditions.is_empty() && bound.rate.as_const().is_some();
        if bounds.iter().all(is_switch) && (bounds.len() > 1 || !is_fixed(&bounds[0])) {
            self.has_varying_rate = true;
            return Ok(());
        }
        let (mut low, mut high) = (None, None);
        for RateBound { conditions, comparison, rate, .. } in bounds {
            match (comparison, rate.as_const().map(Value::to_rational).filter(|_| conditions.is_empty())) {
                (Comparison::Eq, Some(rate)) if bounds.len() == 1 => (low, high) = (Some(rate.clone()), Some(rate)),
                (Comparison::Ge, Some(rate)) if low.is_none() => low = Some(rate),
                (Comparison::Le, Some(rate)) if high.is_none() => high = Some(rate),
                _ => return Err(OTHER_FLOW),
            }
        }
        let interval = low.zip(high).filter(|(low, high)| low <= high).ok_or(OTHER_FLOW)?;
        self.intervals.extend((!self.intervals.contains(&interval)).then_some(interval));
        Ok(())
    }

    fn pace(mut self, runs_by_default: bool) -> Fit<Pace> {
        let default = if runs_by_default { Rational::one() } else { Rational::zero() };
        if !self.is_always_mentioned && !self.intervals.contains(&(default.clone(), default.clone())) {
            self.intervals.push((default.clone(), default));
        }
        let is_switch = |(low, high): &(Rational, Rational)| low == high && (low.is_zero() || low.is_one());
        match self.intervals.as_slice() {
            [(low, high)] if !self.has_varying_rate && low == high && low.is_positive() => {
                Ok(Pace::Steady(low.clone()))
            }
            [(low, high)] if !self.has_varying_rate && low.is_positive() => {
                Ok(Pace::Drifting(low.clone(), high.clone()))
            }
            all if all.iter().all(is_switch) && (self.has_varying_rate || all.len() > 1) => {
                Ok(Pace::Pausing(runs_by_default))
            }
            _ => Err(OTHER_FLOW),
        }
    }
}

impl Clocks {
    pub(crate) fn of(network: &Network) -> Fit<Self> {
        require(network.time_passes && network.arithmetic == Arithmetic::Exact, "the model is no timed automaton")?;
        let (mut variables, mut defaults, mut numbers) = (Vec::new(), Vec::new(), vec![0; network.variables.len()]);
        for id in network.variable_ids() {
            match &network.variable(id).domain {
                Domain::Real {
                    default_rate: rate @ (DefaultRate::Zero | DefaultRate::One),
                    frame: Frame::Assigned,
                } => {
                    require(variables.len() < MAX_CLOCKS, "it has too many clocks")?;
                    variables.push(id);
                    defaults.push(*rate == DefaultRate::One);
                    numbers[id.index()] = variables.len() as u16;
                }
                Domain::Real { .. } => return Err(OTHER_FLOW),
                Domain::Parameter => return Err(Unfit("it has parameters")),
                Domain::Bool | Domain::Int { .. } | Domain::Enum(_) | Domain::Mode(_) => {}
            }
        }
        let mut mentions: Vec<Mentions> = variables.iter().map(|_| Mentions::default()).collect();
        for automaton in &network.automata {
            let mut mentioned = Vec::new();
            for mode in &automaton.modes {
                let mut bounds = rate_bounds(network, mode)?;
                bounds.sort_by_key(|bound| bound.variable);
                for bounds in bounds.chunk_by(|left, right| left.variable == right.variable) {
                    let position = usize::from(numbers[bounds[0].variable.index()]).checked_sub(1).ok_or(OTHER_FLOW)?;
                    mentions[position].add(bounds)?;
                    mentioned.push(position);
                }
            }
            mentioned.sort_unstable();
            for modes in mentioned.chunk_by(|left, right| left == right) {
                mentions[modes[0]].is_always_mentioned |= modes.len() == automaton.modes.len();
            }
        }
        let paces =
            mentions.into_iter().zip(defaults).map(|(mentions, runs)| mentions.pace(runs)).collect::<Fit<_>>()?;
        Ok(Self { variables, paces, numbers })
    }

    /// 0 for a discrete variable.
    #[inline]
    pub(crate) fn number(&self, variable: VarId) -> u16 {
        self.numbers[variable.index()]
    }

    pub(crate) fn variable(&self, clock: u16) -> VarId {
        self.variables[usize::from(clock) - 1]
    }

    /// None for clock 0 and those of an observer, which run with time.
    pub(crate) fn pace(&self, clock: u16) -> Option<&Pace> {
        self.paces.get(usize::from(clock).checked_sub(1)?)
    }

    /// The least and the greatest rate while it runs.
    pub(crate) fn rates(&self, clock: u16) -> (Rational, Rational) {
        match self.pace(clock) {
            Some(Pace::Steady(rate)) => (rate.clone(), rate.clone()),
            Some(Pace::Drifting(low, high)) => (low.clone(), high.clone()),
            Some(Pace::Pausing(_)) | None => (Rational::one(), Rational::one()),
        }
    }

    pub(crate) fn is_steady(&self, clock: u16) -> bool {
        matches!(self.pace(clock), None | Some(Pace::Steady(_)))
    }

    pub(crate) fn drifts(&self, clock: u16) -> bool {
        matches!(self.pace(clock), Some(Pace::Drifting(..)))
    }

    pub(crate) fn are_steady(&self) -> bool {
        self.paces.iter().all(|pace| matches!(pace, Pace::Steady(_)))
    }

    pub(crate) fn may_drift(&self) -> bool {
        self.paces.iter().any(|pace| matches!(pace, Pace::Drifting(..)))
    }

    pub(crate) fn may_pause(&self) -> bool {
        self.paces.iter().any(|pace| matches!(pace, Pace::Pausing(_)))
    }

    /// With clock 0, and without those of an observer.
    pub(crate) fn count(&self) -> u16 {
        self.variables.len() as u16 + 1
    }

    /// An observer's clock, which measures how long a cause has waited.
    pub(crate) fn waiting(&self) -> u16 {
        self.count()
    }

    /// Another, which is reset at most once in each unit of time.
    pub(crate) fn ticking(&self) -> u16 {
        self.count() + 1
    }

    /// With both.
    pub(crate) fn dimension(&self) -> usize {
        usize::from(self.count()) + 2
    }
}
