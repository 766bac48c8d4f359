//! What is asked of each path: whether it satisfies a formula, or what it earns.

use surely_model::{Expr, Horizon, Path, PathKind, Rational, RewardSource, VarId, Window};
use surely_numbers::TINY;

use super::path::Halt;
use crate::analysis::{mentions_deadlock, narrowed};
use crate::conditions::Conditions;
use crate::{Chain, Fault, Fragment, Monitor, Rewards, raised};

/// A question about a path: a chain's guards compiled together with a monitor's atoms.
///
/// In an mdp each choice is taken with the same chance, which is good for finding a path and for nothing else.
pub struct Experiment<'a> {
    pub(super) chain: &'a Chain<'a>,
    pub(super) monitor: Monitor,
    pub(super) conditions: Conditions,
    /// For each branch, the blocks of conditions that it may change.
    pub(super) dirty: Vec<u64>,
    pub(super) atoms_mention_deadlock: bool,
    /// Whether a stay in a state takes a random time rather than 1.
    pub(super) timed: bool,
    pub(super) reward: Option<RewardQuery>,
}

pub(super) struct RewardQuery {
    pub(super) rewards: Rewards,
    pub(super) end: End,
    /// What a path earns beyond what is asked, as a number that may be negative has been raised.
    excess: f64,
}

#[derive(Clone, Copy)]
pub(super) enum End {
    /// Sums until the monitor accepts.
    Goal,
    /// Sums up to this time, which may be infinite.
    Time(f64),
    /// Reads the state reward at this time.
    Instant(f64),
}

impl RewardQuery {
    fn has_deadline(&self) -> bool {
        matches!(self.end, End::Time(at) | End::Instant(at) if at.is_finite())
    }

    fn ceiling(&self, chain: &Chain) -> Option<f64> {
        let (in_state, on_firing) = self.rewards.ceilings(chain);
        let ceiling = match self.end {
            End::Goal => return None,
            End::Instant(_) => in_state,
            // Any number of transitions may fire in a given time.
            End::Time(_) if chain.interpreter.has_rates && on_firing > 0.0 => return None,
            End::Time(time) => time * (in_state + on_firing),
        };
        ceiling.is_finite().then_some(ceiling)
    }
}

/// A round amount that no value of the number lies further below 0 than. It may be infinite.
fn deficit(chain: &Chain, number: &Expr) -> f64 {
    const GRAIN: f64 = 1024.0;
    let ranges: Vec<_> = chain.network().variable_ids().map(|id| narrowed(chain.layout(), id, &[])).collect();
    // Outward rounding takes a bound of 0 a little below it.
    match chain.enclose(number, &ranges).low {
        low if low > -TINY => 0.0,
        low => (-low * GRAIN).ceil() / GRAIN,
    }
}

impl<'a> Experiment<'a> {
    /// The formula's predicates must hold no operator.
    pub fn formula(chain: &'a Chain<'a>, path: &Path) -> Result<Self, Halt> {
        let monitor = Monitor::with_clock(chain, path)?;
        let conditions = Conditions::new(&chain.interpreter, &chain.plan, monitor.atoms());
        let readers = |writes: &[VarId]| writes.iter().fold(0, |all, id| all | conditions.readers[id.index()]);
        Ok(Self {
            chain,
            dirty: chain.plan.branches.iter().map(|branch| readers(&branch.writes)).collect(),
            conditions,
            atoms_mention_deadlock: monitor.atoms().iter().any(mentions_deadlock),
            timed: chain.interpreter.has_rates && !monitor.windows().is_empty(),
            monitor,
            reward: None,
        })
    }

    /// Whether a state that satisfies `goal` is reached.
    pub fn reaching(chain: &'a Chain<'a>, goal: &Expr) -> Result<Self, Halt> {
        let path = |kind| Path { kind: Box::new(kind), span: goal.span };
        Self::formula(chain, &path(PathKind::Eventually(path(PathKind::State(goal.clone())), Window::default())))
    }

    pub fn reward(chain: &'a Chain<'a>, source: RewardSource, horizon: &Horizon) -> Result<Self, Halt> {
        let has_rates = chain.interpreter.has_rates;
        let time = |bound| chain.bound(bound).map(|at| if has_rates { at } else { at.floor() });
        let refuse =
            |what: &str| Err(Halt::Unsupported(format!("sampling cannot estimate {what}; try `engine: numeric`")));
        let never = Expr::truth(false, Default::default());
        let (goal, end) = match horizon {
            Horizon::Until(goal) => (goal, End::Goal),
            Horizon::Within(bound) => (&never, End::Time(time(bound)?)),
            Horizon::Instant(bound) => (&never, End::Instant(time(bound)?)),
            Horizon::Total => (&never, End::Time(f64::INFINITY)),
            Horizon::UntilPath(_) => return refuse("a reward up to a path formula"),
            Horizon::LongRun => return refuse("a long-run reward, which no finite path settles"),
        };
        let reward = match (chain.number_of(source).map(|number| (number, deficit(chain, number))), end) {
            (None | Some((_, 0.0)), _) => RewardQuery { rewards: chain.rewards(source), end, excess: 0.0 },
            (Some((number, deficit)), End::Instant(last) | End::Time(last))
                if let Some(by) = Rational::from_float(deficit).filter(|_| last.is_finite()) =>
            {
                let excess = if matches!(end, End::Time(_)) { deficit * last } else { deficit };
                RewardQuery { rewards: Rewards::of_number(&raised(number, &by)), end, excess }
            }
            _ => return refuse("a number of which a path may lose any amount"),
        };
        Ok(Self { timed: has_rates && reward.has_deadline(), reward: Some(reward), ..Self::reaching(chain, goal)? })
    }

    #[inline]
    pub fn atoms(&self) -> &[Expr] {
        self.monitor.atoms()
    }

    pub fn fragment(&self) -> Fragment {
        match &self.reward {
            Some(reward) if reward.has_deadline() => Fragment::Bounded,
            _ => self.monitor.fragment(),
        }
    }

    /// No path earns more. With none, no such number is known.
    pub fn reward_ceiling(&self) -> Option<f64> {
        self.reward.as_ref()?.ceiling(self.chain)
    }

    /// To be taken off the reward of each path, and off its ceiling.
    pub fn reward_excess(&self) -> f64 {
        self.reward.as_ref().map_or(0.0, |reward| reward.excess)
    }

    /// The truth of the atoms, one bit for each.
    pub(super) fn letter(&self, state: &[u64], deadlocked: bool) -> Result<u64, Fault> {
        if self.atoms_mention_deadlock && deadlocked {
            let (here, mut atoms) = (self.chain.interpreter.at(state), self.atoms().iter().enumerate());
            return atoms.try_fold(0, |bits, (index, atom)| Ok(bits | u64::from(here.truth(atom)?) << index));
        }
        self.conditions
            .blocks
            .last()
            .map_or(Ok(0), |last| Ok(last.evaluate(&self.chain.interpreter, state)? >> last.guards))
    }
}
