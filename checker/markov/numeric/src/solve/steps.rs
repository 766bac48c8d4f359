//! A fixed number of steps.

use surely_engine::Progress;

use super::{Task, truth_value};
use crate::bounds::Bounds;
use crate::halt::Work;

impl Task<'_> {
    pub(crate) fn steps(&self, count: u64, values: &mut Vec<Bounds>, wanted: usize) -> Work<()> {
        // How many states must be known with each number of steps taken. They are numbered breadth first.
        let mut needed = vec![wanted];
        let mut scanned = 0;
        while let Some(&known) = needed.last().filter(|&&known| known > scanned && (needed.len() as u64) < count) {
            let furthest = (scanned..known).flat_map(|state| self.matrix.successors(state)).max();
            needed.push(furthest.map_or(known, |&state| known.max(state as usize + 1)));
            scanned = known;
        }
        let mut next = values.clone();
        for taken in (0..count).rev() {
            self.count_sweep()?;
            if taken % 1024 == 1023 {
                let (message, fraction) = (format!("{taken} steps to go"), Some(1.0 - taken as f64 / count as f64));
                self.budget.report(Progress { message, fraction, bounds: None });
            }
            let known = needed[(taken as usize).min(needed.len() - 1)];
            self.step(values, &mut next[..known]);
            std::mem::swap(values, &mut next);
        }
        Ok(())
    }

    pub(crate) fn step(&self, values: &[Bounds], next: &mut [Bounds]) {
        for (state, (next, pin)) in next.iter_mut().zip(self.pins).enumerate() {
            *next = match pin {
                Some(truth) => truth_value(*truth),
                None => {
                    let best = |best: Bounds, row| best.best(self.row_value(row, values), self.optimum);
                    self.matrix.rows(state).fold(Bounds::worst(self.optimum), best)
                }
            };
        }
    }
}
