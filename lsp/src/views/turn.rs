//! One turn in the simulator: what the user wishes, and how a worker plays it.

use std::hash::{BuildHasher, RandomState};

use serde::{Deserialize, Serialize};
use surely_checker::Simulator;
use surely_engine::{Budget, Event, Trace};
use surely_lang::parse_decimal;
use surely_model::{Model, ModelKind, NetworkId, Rational};
use surely_views::{Form, Simulation};

const MOST_MOVES: usize = 200;
const MANY_STEPS: u64 = 20;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub(super) network: NetworkId,
    /// With none, a run begins.
    pub(super) trace: Option<Trace>,
    pub(super) wish: Wish,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Wish {
    Look,
    Take(usize),
    Wait(String),
    Random {
        steps: u64,
        seed: u64,
    },
    Back,
    /// Keeps this many steps.
    Rewind(usize),
}

pub(super) fn cannot_go_on(reason: &str) -> String {
    format!("The run cannot go on like this: {reason}.")
}

impl Wish {
    pub(super) fn of(form: &Form) -> Option<Self> {
        let seed = RandomState::new().hash_one(());
        Some(match form.press.as_deref()? {
            "wait" => Self::Wait(form.get("delay").unwrap_or_default().to_owned()),
            "random" => Self::Random { steps: 1, seed },
            "many" => Self::Random { steps: MANY_STEPS, seed },
            "back" => Self::Back,
            "rewind" => Self::Rewind(form.number("step")?),
            "restart" => Self::Rewind(0),
            other => Self::Take(other.strip_prefix("take:")?.parse().ok()?),
        })
    }

    fn apply(self, simulator: &Simulator, kind: ModelKind, trace: &mut Trace) -> Result<(), String> {
        match self {
            Self::Look => {}
            Self::Take(position) => simulator.take(trace, position)?,
            Self::Wait(text) => {
                simulator.wait(trace, &fraction(&text).ok_or("a delay is a number, such as 0.5 or 1/3")?)?
            }
            Self::Random { steps, seed } => {
                for step in 0..steps {
                    if !simulator.random(trace, seed.wrapping_add(step))? {
                        break;
                    }
                }
            }
            Self::Back => {
                trace.steps.pop();
                // In a ctmc the stay belongs to the jump that ends it.
                trace.steps.pop_if(|step| kind.has_rates() && matches!(step.event, Event::Delay(_)));
            }
            Self::Rewind(steps) => trace.steps.truncate(steps),
        }
        Ok(())
    }
}

fn fraction(text: &str) -> Option<Rational> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    Some(parse_decimal(above.trim())?.over(&parse_decimal(below.trim())?).ok()?.to_rational())
}

impl Turn {
    /// The worker's side.
    pub(super) fn play(self, model: &Model, budget: &Budget) -> Result<Simulation, String> {
        let network = &model.networks[self.network.index()];
        let simulator = Simulator::new(network);
        let mut trace = self.trace.map_or_else(|| simulator.start(budget), Ok)?;
        let refusal = self.wish.apply(&simulator, network.kind, &mut trace).err();
        let found = simulator.moves(&trace);
        let remark = refusal.as_ref().or(found.as_ref().err()).map(|reason| cannot_go_on(reason));
        let mut moves = found.unwrap_or_default();
        let moves_left_out = moves.len().saturating_sub(MOST_MOVES);
        moves.truncate(MOST_MOVES);
        let delays = simulator.delays(&trace).map(|delays| delays.to_string());
        Ok(Simulation { network: self.network, trace, moves, moves_left_out, delays, remark })
    }
}
