//! The initial states, as transitions from a state before them all.

use surely_engine::meter;
use surely_model::{Strictness, Value};

use super::effects::{Kind, Reset, Transitions};
use super::evaluate::{Ahead, Evaluator, Halt};
use super::frame::Frame;
use crate::automata::Timed;
use crate::automata::condition::moderate;
use crate::automata::observer::Cause;
use crate::unfit::{Fit, TOO_LARGE, require};

const MAX_STARTS: u64 = 100_000;

/// Clock 0, and those that the initial condition constrains.
pub(crate) fn open_clocks(timed: &Timed) -> Vec<u16> {
    let mut is_fixed = vec![false; timed.clocks.dimension()];
    timed.first_values.iter().for_each(|(clock, _)| is_fixed[usize::from(*clock)] = true);
    (0..timed.clocks.count()).filter(|clock| !is_fixed[usize::from(*clock)]).collect()
}

/// Leaves the values before the start in the evaluator. A start that is an error is left to the engine that explains it.
pub(crate) fn list(evaluator: &mut Evaluator, starts: &mut Transitions) -> Fit<()> {
    let timed = evaluator.timed;
    let mut values: Vec<i32> = timed.ranges.iter().map(|(low, _)| *low).collect();
    let mut open = Vec::new();
    for (variable, declared) in timed.network.variables.iter().enumerate().filter(|(_, it)| !it.domain.is_continuous())
    {
        match declared.initial.as_ref().and_then(Value::to_int) {
            Some(value) => values[variable] = i32::try_from(value).map_err(|_| TOO_LARGE)?,
            None => open.push(variable),
        }
    }
    let watch = timed.observer.watch.as_ref().filter(|watch| matches!(watch.cause, Cause::Start));
    let is_lenient = matches!(timed.network.strictness, Strictness::Lenient);
    values[timed.watching()] = watch.is_some().into();
    let size = |variable: &usize| u64::from(timed.ranges[*variable].1.abs_diff(timed.ranges[*variable].0)) + 1;
    require(open.iter().map(size).fold(1, u64::saturating_mul) <= MAX_STARTS, "it has too many starts")?;
    let first = |(clock, value): &(u16, _)| {
        Ok(Reset { clock: *clock, value: moderate(timed.terms.constant(*value).ok_or(TOO_LARGE)?)? })
    };
    let mut resets: Vec<Reset> = timed.first_values.iter().map(first).collect::<Fit<_>>()?;
    resets.extend([timed.clocks.waiting(), timed.clocks.ticking()].map(|clock| Reset { clock, value: 0 }));
    let (frame, mut is_any_real) = (Frame::of(&open_clocks(timed)), false);
    starts.clear();
    loop {
        meter::spend(1);
        evaluator.state.set(&values);
        let writes: Vec<(u32, i32)> = open.iter().map(|variable| (*variable as u32, values[*variable])).collect();
        for piece in evaluator.pieces(&timed.start, &Ahead::default()).map_err(Halt::unfit)? {
            let Some(declared) = frame.part(&frame.universe(), &piece) else { continue };
            starts.add(Kind::Start, &piece, &writes, &resets);
            let permitted = frame.federation(&starts.permits(&starts.all[starts.all.len() - 1], &values, evaluator)?);
            is_any_real |= permitted.zones().iter().any(|zone| zone.intersection(&declared).is_some());
            require(is_lenient || permitted.includes(&declared), "a declared start breaks an invariant")?;
            if watch.is_some() && !is_lenient {
                // The runs that are not watched show the errors that come after the effect.
                starts.add(Kind::Start, &piece, &[&writes[..], &[(timed.watching() as u32, 0)]].concat(), &resets);
            }
        }
        let Some(next) = open.iter().position(|variable| values[*variable] < timed.ranges[*variable].1) else { break };
        values[open[next]] += 1;
        open[..next].iter().for_each(|variable| values[*variable] = timed.ranges[*variable].0);
    }
    require(is_any_real, "it has no initial state")
}
