//! The recurrence of BiCGStab, and when to start it afresh or give it up.

use super::{Linear, Spread};
use crate::outcome::Limit;

/// The most that the residual shrinks between two measurements. The rounded copy is good for that.
pub(super) const GREATEST_REDUCTION: f64 = 1e-4;
/// The directions are forgotten once some units have changed by this factor more than others.
const GREATEST_CHANGE: f64 = 1e3;
/// Or once the true residual changes `rho` by this many times its size, since they no longer fit it.
const GREATEST_DEPARTURE: f64 = 4.0;
/// The step that leaves the least residual may be so short that the next direction is lost in rounding. So it is taken
/// as if the cosine between the residual and its image were at least this.
const LEAST_COSINE: f64 = 0.3;
/// It starts afresh after so many iterations in which the residual has not halved, and half of all before them.
const PATIENCE: u64 = 60;
const MOST_SETBACKS: u32 = 3;

/// How far the solution of one set of equations has got.
#[derive(Default)]
pub(super) struct Search {
    /// The `rho`, `alpha` and `omega` of the last iteration. With none, the next starts afresh.
    last: Option<[f64; 3]>,
    /// The next `rho`, by the running residual.
    rho: f64,
    pub iterations: u64,
    setbacks: u32,
    /// The square of the residual that the last reduction began with, if it is comparable.
    square: Option<f64>,
}

impl Search {
    /// The units of the residual have changed by factors in this range.
    pub(super) fn follow_units(&mut self, change: Spread) {
        if change.most > GREATEST_CHANGE * change.least {
            self.last = None;
        }
        if change.most > 2.0 || change.least < 0.5 {
            self.square = None;
        }
    }
}

impl Linear<'_> {
    /// Moves the `values` so that the residuals that were just measured shrink by about `factor`, or a part of the way.
    /// Tells whether it is worth going on.
    pub(crate) fn reduce(&mut self, values: &mut [f64], factor: f64) -> Result<bool, Limit> {
        let [mut rho, mut square] = self.products();
        if self.search.last.is_some() && (rho / self.search.rho - 1.0).abs() > GREATEST_DEPARTURE {
            self.search.last = None;
            [rho, square] = self.products();
        }
        // The true residual has not followed the running one.
        self.search.setbacks += u32::from(self.search.square.replace(square).is_some_and(|last| square > last / 2.0));
        if self.search.setbacks >= MOST_SETBACKS || !square.is_normal() {
            return Ok(false);
        }
        let goal = square * (factor / 2.0).clamp(GREATEST_REDUCTION, 0.25).powi(2);
        // The residual stays level until news has got across the chain, which this allows for in a long grid.
        let patience = PATIENCE.max(2 * values.len().isqrt() as u64);
        let (mut pending, mut best, mut best_at) = (0.0, square, self.search.iterations);
        loop {
            let Some([next, omega, square]) = self.iterate(values, rho, pending)? else {
                self.search.setbacks += u32::from(pending == 0.0);
                return Ok(true);
            };
            (rho, pending) = (next, omega);
            if square < best / 4.0 {
                (best, best_at) = (square, self.search.iterations);
            }
            if self.search.iterations - best_at > patience + best_at / 2 {
                (self.search.last, self.search.square) = (None, None);
                self.search.setbacks += 1;
            }
            if square <= goal || self.search.last.is_none() {
                self.search.rho = rho;
                let steps = &self.solved.steps;
                values.iter_mut().enumerate().for_each(|(state, value)| *value += pending * steps.get(state));
                return Ok(true);
            }
        }
    }

    /// Those of the residual with the shadow and with itself. A fresh start first draws the shadow.
    fn products(&mut self) -> [f64; 2] {
        let (is_fresh, seed) = (self.search.last.is_none(), self.search.iterations);
        total(self.forwards(|block, solved, baton| {
            baton.pass_on();
            if is_fresh {
                block.restart(seed, solved);
            }
            block.products()
        }))
    }

    /// One iteration, which first takes the step that the last left `pending`. Gives the next `rho`, the step that this
    /// one leaves, and the square of the residual after that. Gives none if it breaks down, as it does on a solution.
    fn iterate(&mut self, values: &mut [f64], rho: f64, pending: f64) -> Result<Option<[f64; 3]>, Limit> {
        for sweep in 0..2 {
            self.problem.count_sweep(self.entries)?;
            self.problem.report_sweeps(2 * self.search.iterations + sweep, values.len());
        }
        self.search.iterations += 1;
        let [last, alpha, omega] = self.search.last.take().unwrap_or([1.0, 0.0, 1.0]);
        let factors = [pending, rho / last * alpha / omega, omega];
        self.backwards(values, |block, values, solved, baton| block.turn(values, factors, solved, baton));
        let gain = self.gain_of_steps();
        let alpha = rho / total(self.forwards(|block, solved, baton| block.project(gain, solved, baton)))[0];
        if !alpha.is_normal() {
            return Ok(None);
        }
        self.backwards(values, |block, values, solved, baton| block.advance(values, alpha, solved, baton));
        let gain = self.gain_of_steps();
        let [rr, rq, qq, sr, sq] = total(self.forwards(|block, solved, baton| block.stabilise(gain, solved, baton)));
        let omega = (rq.abs() / qq).max(LEAST_COSINE * (rr / qq).sqrt()).copysign(rq);
        self.search.last = omega.is_normal().then_some([rho, alpha, omega]);
        Ok(self.search.last.map(|_| [sr - omega * sq, omega, rr - omega * (2.0 * rq - omega * qq)]))
    }
}

fn total<const N: usize>(parts: Vec<[f64; N]>) -> [f64; N] {
    std::array::from_fn(|at| parts.iter().map(|part| part[at]).sum())
}
