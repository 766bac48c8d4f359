//! Lets a second engine take short turns while the first one works.
//!
//! Zones are far quicker than polyhedra on most timed automata, but they visit every location. Polyhedra also reason
//! backwards and from the discrete part alone, and so prove some large models at once. Which it is cannot be told
//! beforehand. The second engine starts anew in each turn, and the turns grow so fast that this costs little.

use std::cell::{Cell, RefCell};

use surely_engine::{Answer, Cause, Engine, Finding, Refusal, Stop, Task, meter};

/// The work of the first engine before the first turn.
const FIRST_TURN: u64 = 50_000;
const GROWTH: u64 = 4;
/// A turn is this many times shorter than the first engine has worked. The second one runs three routes for that long each.
const SHARE: u64 = 24;
/// A search that has taken this much is less likely to end soon, and from then on the turns are longer.
const LONG_SEARCH: u64 = 3_000_000;
const LATE_SHARE: u64 = 8;

/// The position of the engine that has answered. None if the first has refused, and the second is to go on alone.
pub(crate) fn race(first: &mut dyn Engine, second: &mut dyn Engine, task: Task) -> Option<(usize, Answer)> {
    let (budget, second, found) = (task.budget.child(), RefCell::new(second), RefCell::new(None));
    let (start, next_turn) = (Cell::new(meter::spent()), Cell::new(FIRST_TURN));
    let give_way = || {
        let now = meter::spent();
        let work = now - start.get();
        if work < next_turn.get() {
            return;
        }
        next_turn.set(work.saturating_mul(GROWTH));
        let answer = meter::limited(work / if work < LONG_SEARCH { SHARE } else { LATE_SHARE }, || {
            second.borrow_mut().check(task)
        });
        start.set(start.get() + meter::spent() - now);
        // An error may be one of the second engine's own limits. If it is real, the first will meet it.
        if let Some(answer) = answer.filter(|answer| !matches!(answer.finding, Finding::Unknown(_) | Finding::Fault(_)))
        {
            found.replace(Some(answer));
            budget.stop(Stop::Cancelled);
            meter::checkpoint();
        }
    };
    let answer = first.check(Task { budget: &budget, give_way: Some(&give_way), ..task });
    match (found.into_inner(), &answer.finding) {
        (Some(answer), _) => Some((1, answer)),
        (None, Finding::Unknown(Refusal { cause: Cause::Unsupported, .. })) => None,
        (None, _) => Some((0, answer)),
    }
}
