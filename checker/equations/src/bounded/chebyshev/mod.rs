//! A head start for uniformisation, which crosses long stretches of time with far fewer products than jumps.
//!
//! Each `stretch` is as long as the growth of its terms allows. Its error is absolute, and the chain carries it on
//! without adding to it. So it serves values that are not too small beside the greatest, and is given up for others. The
//! first stretch goes jump by jump, which levels the peaks of the values. The rest is handed over to single jumps when the
//! time is nearly up, when the chain has mixed, or when the stretches gain too little.
//!
//! The stretches follow the matrix in doubles. The true one differs by a share `e` of each entry and by `e` on the
//! diagonal, which changes the weight of a path with `n` jumps in the time of `m` by a factor of `exp(e(n + m))` at most.

mod stretch;
mod walk;

use surely_numbers::ROUNDING;

use self::stretch::{Crossed, Stretch};
use self::walk::LEAST_JUMPS;
use super::backwards::{Rivals, Start, Task};
use super::decay::Decay;

const FIRST_JUMPS: f64 = 128.0;
const MOST_JUMPS: f64 = (1 << 30) as f64;
/// With fewer, the first stretch costs what the others gain.
const WORTHWHILE_JUMPS: f64 = 600.0;
/// So many entries are swept in no time, and single jumps keep more digits.
const CASUAL_ENTRIES: f64 = 1e6;
/// The sweeps that it may take beyond three for each four jumps.
const GRACE: f64 = 400.0;
/// Up to this, the rows in doubles sum so nearly to 1 that a thousandth covers what they add to an error.
const MOST_RELATIVE_ERROR: f64 = 5e-4;
const VECTORS: usize = 5;

/// How far a result may be off for its head start: first by the one, and then by the other.
#[derive(Clone, Copy)]
pub(super) struct Errors {
    pub absolute: f64,
    pub relative: f64,
}

/// Gives none if it does not apply, or its errors seem too great. It counts its sweeps in `start`.
pub(super) fn head_start(task: &Task, start: &mut Start, rivals: &mut dyn Rivals) -> Option<(Start, Errors)> {
    let (uniform, environment) = (task.uniform, task.uniform.problem.environment);
    if start.mean < WORTHWHILE_JUMPS
        || start.mean * (task.chain.entries() as f64) < CASUAL_ENTRIES
        || VECTORS * size_of_val(&*start.values) + task.chain.bytes() + uniform.moves.bytes() > environment.bytes
    {
        return None;
    }
    let now = Start { values: start.values.clone(), sums: start.sums.clone(), ..*start };
    let mut ahead = Ahead { task, now, values_error: 0.0, sums_error: 0.0, rounding: 0.0 };
    let (mut pace, mut least, mut is_precise) = (Pace { length: FIRST_JUMPS, ceiling: MOST_JUMPS }, 0.0, false);
    loop {
        let (done, norm) = (start.mean - ahead.now.mean, task.range(&ahead.now.values).high);
        let Some(jumps) = pace.next(ahead.now.mean) else { break };
        if !(1e-100..1e100).contains(&norm)
            || start.sweeps as f64 > 0.75 * done + GRACE
            || ahead.relative_error(done + jumps) > MOST_RELATIVE_ERROR
        {
            break;
        }
        let cross = || {
            uniform.report(done);
            if rivals.take_over(start.sweeps)? {
                return Ok(None);
            }
            let stretch = Stretch::new(task, &ahead.now.values, norm, jumps, &mut start.sweeps);
            if done == 0.0 { stretch.by_jumps().map(Some) } else { stretch.by_polynomials() }.map(Some)
        };
        let Some(Some(crossed)) = environment.interruptible(cross) else { break };
        pace.adapt(jumps, crossed.as_ref().map(|crossed| crossed.amplification));
        let Some(crossed) = crossed else { continue };
        let spread = Decay::between(&ahead.now.values, &crossed.values, crossed.error).factors.width();
        ahead.add(jumps, crossed);

        let (earlier, error) = (std::mem::replace(&mut least, ahead.least_guess()), ahead.errors().absolute);
        is_precise = task.tolerates(error, least, done + jumps);
        // A value that still rises fast, or is lost in the error, may get far greater.
        let may_rise = (least > 1.25 * earlier || least.max(earlier) < error) && ahead.now.mean > 0.75 * start.mean;
        let has_mixed = spread * ahead.now.mean <= uniform.problem.epsilon * jumps / 16.0;
        if has_mixed || !is_precise && !may_rise {
            break;
        }
    }
    let errors = ahead.errors();
    is_precise.then_some((Start { sweeps: start.sweeps, ..ahead.now }, errors))
}

/// The stretches so far.
struct Ahead<'a> {
    task: &'a Task<'a>,
    now: Start,
    /// How far the values and the sums may be off, and by what share besides.
    values_error: f64,
    sums_error: f64,
    rounding: f64,
}

impl Ahead<'_> {
    fn add(&mut self, jumps: f64, crossed: Crossed) {
        (self.now.values, self.now.mean) = (crossed.values, self.now.mean - jumps);
        self.values_error += crossed.error;
        self.rounding += crossed.relative_error + 4.0 * ROUNDING;
        if let Some(unit) = self.task.span.map(|span| span / self.task.uniform.mean) {
            self.now.sums.iter_mut().zip(crossed.integrals).for_each(|(sum, integral)| *sum += unit * integral);
            self.sums_error += unit * jumps * self.values_error;
        }
    }

    fn weight_left(&self) -> f64 {
        self.task.span.map_or(1.0, |span| span * (self.now.mean / self.task.uniform.mean))
    }

    /// The least result, if the values stayed as they are.
    fn least_guess(&self) -> f64 {
        let guess = |(&place, sum): (&usize, &f64)| sum + self.weight_left() * self.now.values[place];
        self.task.wanted.iter().zip(&self.now.sums).map(guess).fold(f64::INFINITY, f64::min)
    }

    /// After the time of so many jumps. Paths with far more are too rare to count beside the absolute error.
    fn relative_error(&self, jumps: f64) -> f64 {
        1.002 * (self.task.uniform.jump_error() * (2.0 * jumps + 30.0 * jumps.sqrt() + 400.0) + self.rounding)
    }

    fn errors(&self) -> Errors {
        let absolute = 1.002 * (self.sums_error + self.weight_left() * self.values_error);
        Errors { absolute, relative: self.relative_error(self.task.uniform.mean - self.now.mean) }
    }
}

/// Chooses the lengths of the stretches, in expected jumps.
struct Pace {
    length: f64,
    /// Growth sets in suddenly, so a length that was too much is approached slowly.
    ceiling: f64,
}

impl Pace {
    /// An even share of what is `left`. A whole number subtracts exactly, and at least one jump is left over.
    fn next(&self, left: f64) -> Option<f64> {
        let whole = left.floor() - 1.0;
        Some((whole / (whole / self.length - 0.25).ceil().max(1.0)).floor()).filter(|&jumps| jumps >= LEAST_JUMPS)
    }

    /// After a stretch, which has no `amplification` if it failed.
    fn adapt(&mut self, jumps: f64, amplification: Option<f64>) {
        self.ceiling = match amplification {
            None => jumps / 2.0,
            Some(8.0..) => 0.8 * jumps,
            Some(_) => (1.1 * self.ceiling).min(MOST_JUMPS),
        };
        self.length = (jumps * if amplification < Some(2.0) { 4.0 } else { 2.0 }).min(self.ceiling);
    }
}
