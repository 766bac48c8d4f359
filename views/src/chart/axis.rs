//! The range of an axis, its scale and its ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::Ranged;
use surely_checker::narrate::rounded;

/// Beyond these, the width of an axis could overflow or vanish.
const LARGEST: f64 = 1e300;
const SMALLEST: f64 = 1e-300;
/// Values that differ by a smaller share of their size are drawn as one.
const FINEST: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ticks {
    Any,
    Whole,
    /// The scale is logarithmic.
    Powers,
    Hidden,
}

#[derive(Clone)]
pub(crate) struct Axis {
    pub(crate) range: Range<f64>,
    pub(crate) ticks: Ticks,
    pub(crate) title: String,
}

impl Axis {
    /// Covers the finite values, with a share of their extent to spare on each side.
    pub(crate) fn around(values: impl IntoIterator<Item = f64>, spare: f64) -> Self {
        let finite = values.into_iter().filter(|value| value.abs() < LARGEST);
        let (low, high) = finite.fold((LARGEST, -LARGEST), |(low, high), value| (value.min(low), value.max(high)));
        let range = if low > high {
            0.0..1.0
        } else if high - low <= (high.abs() * FINEST).max(SMALLEST) {
            let room = if (SMALLEST..1.0).contains(&high.abs()) { high.abs() } else { (high.abs() * 1e-3).max(1.0) };
            low - room..high + room
        } else {
            low - (high - low) * spare..high + (high - low) * spare
        };
        Self { range, ticks: Ticks::Any, title: String::new() }
    }

    /// Like `around`, for the values that are positive.
    pub(crate) fn logarithmic(values: impl IntoIterator<Item = f64>, spare: f64) -> Self {
        let powers = Self::around(values.into_iter().map(f64::log10), spare).range;
        let [start, end] = [powers.start, powers.end].map(|power| 10f64.powf(power).clamp(f64::MIN_POSITIVE, f64::MAX));
        Self { range: start..end, ticks: Ticks::Powers, title: String::new() }
    }

    pub(crate) fn titled(self, title: &str) -> Self {
        Self { title: title.to_owned(), ..self }
    }

    /// Whether its scale has a place for the value.
    pub(crate) fn holds(&self, value: f64) -> bool {
        value.abs() < LARGEST && (self.ticks != Ticks::Powers || value > 0.0)
    }

    /// How far along it a value lies, from 0 to 1. One that it does not hold lies at an end.
    pub(crate) fn share(&self, value: f64) -> f64 {
        let scaled = |value: f64| if self.ticks == Ticks::Powers { value.max(0.0).ln() } else { value };
        let (start, end) = (scaled(self.range.start), scaled(self.range.end));
        ((scaled(value) - start) / (end - start)).clamp(0.0, 1.0)
    }

    pub(super) fn label(&self, tick: f64) -> String {
        // Adding up steps leaves a residue where zero should be.
        let is_zero = self.ticks != Ticks::Powers && tick.abs() < (self.range.end - self.range.start) * FINEST;
        rounded(if is_zero { 0.0 } else { tick }, 10)
    }

    /// Plotters finds no ticks in a range that is narrower than the precision of 1, so it is asked in other units.
    fn even_ticks(&self, most: usize) -> Vec<f64> {
        let unit = 10f64.powf((self.range.end - self.range.start).log10().floor());
        let scaled = RangedCoordf64::from(self.range.start / unit..self.range.end / unit);
        scaled.key_points(most).into_iter().map(|tick| tick * unit).collect()
    }

    /// Powers of ten, with as many round multiples between them as fit.
    fn power_ticks(&self, most: usize) -> Vec<f64> {
        let [first, last] = [self.range.start, self.range.end].map(|end| end.log10().floor() as i32);
        let ticks = |multiples: &[f64], stride: i32| -> Vec<f64> {
            let powers = (first..=last).filter(|power| power % stride == 0).map(|power| 10f64.powi(power));
            let all = powers.flat_map(|power| multiples.iter().map(move |multiple| multiple * power));
            all.filter(|tick| self.range.contains(tick)).collect()
        };
        let dense = [&[1.0, 2.0, 3.0, 5.0][..], &[1.0, 2.0, 5.0], &[1.0, 3.0]].into_iter().map(|it| ticks(it, 1));
        let sparse = [1, 2, 3, 5, 10, 20, 50, 100, 300].into_iter().map(|stride| ticks(&[1.0], stride));
        let fitting = dense.chain(sparse).find(|ticks| ticks.len() <= most).filter(|ticks| ticks.len() > 1);
        fitting.unwrap_or_else(|| self.even_ticks(most))
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (f64::from(to - from) * self.share(*value)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let most = hint.max_num_points();
        match self.ticks {
            _ if hint.weight().allow_light_points() => Vec::new(),
            Ticks::Hidden => Vec::new(),
            Ticks::Any => self.even_ticks(most),
            Ticks::Whole => self.even_ticks(most).into_iter().filter(|it| (it - it.round()).abs() < 1e-6).collect(),
            Ticks::Powers => self.power_ticks(most),
        }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}
