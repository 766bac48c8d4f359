//! How fast the gap between the bounds of a part closes as work is spent on it.

/// A gap is narrowing if less than this share of it is left.
pub(super) const HEADWAY: f64 = 0.7;
/// The trend is taken over these growths of the work, each with its headway. Gaps fall in steps, and the longer one sees
/// past a level stretch.
const SPANS: [(u64, f64); 2] = [(3, HEADWAY), (12, 0.1)];

#[derive(Default)]
pub(super) struct Trend {
    /// After each round, all the work so far and the gap.
    rounds: Vec<(u64, f64)>,
}

impl Trend {
    pub(super) fn record(&mut self, work: u64, gap: f64) {
        self.rounds.push((work.max(1), gap));
    }

    /// For each span with headway, the last round and the one at its start.
    fn narrowings(&self) -> impl Iterator<Item = [(u64, f64); 2]> {
        SPANS.into_iter().filter_map(|(span, headway)| {
            let last = *self.rounds.last()?;
            let first = *self.rounds.iter().rfind(|(then, _)| span * then <= last.0)?;
            (last.1 < headway * first.1).then_some([last, first])
        })
    }

    pub(super) fn is_narrowing(&self) -> bool {
        self.narrowings().next().is_some()
    }

    /// All the work that it will take to have the gap that is `needed`, if that goes on falling as a power of the work.
    pub(super) fn forecast(&self, needed: f64) -> f64 {
        let each = self.narrowings().filter(|[(_, gap), _]| *gap > needed).map(|[(work, gap), (then, wider)]| {
            let power = (work as f64 / then as f64).ln() / (wider / gap).ln();
            work as f64 * (gap / needed).powf(power)
        });
        each.fold(f64::INFINITY, f64::min)
    }
}
