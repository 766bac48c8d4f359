//! Whether an axis of an experiment's plot is linear or logarithmic.

use maud::{Markup, html};

use crate::chart::Axis;
use crate::controls::{Form, redraw, select};

/// Answers get a logarithmic axis if they differ by more than this factor.
const WIDE_RANGE: f64 = 1e3;
/// Below this, an answer is read by its order of magnitude, and to double is difference enough.
const RARE: f64 = 1e-3;
/// Settings that differ by a smaller factor look much the same on both scales.
const SPREAD: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scale {
    Linear,
    Log,
}

impl Scale {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Log => "log",
        }
    }

    pub(super) fn axis(self, values: impl IntoIterator<Item = f64>, spare: f64) -> Axis {
        match self {
            Self::Linear => Axis::around(values, spare),
            Self::Log => Axis::logarithmic(values, spare),
        }
    }

    /// The scale on which the widest gap between the settings takes less of the axis.
    fn for_settings(mut settings: Vec<f64>) -> Self {
        settings.sort_by(f64::total_cmp);
        settings.dedup();
        let [least, _, .., most] = settings[..] else { return Self::Linear };
        let widest_gap = |scale: Self| {
            let axis = scale.axis([least, most], 0.0);
            settings.windows(2).map(|pair| axis.share(pair[1]) - axis.share(pair[0])).fold(0.0, f64::max)
        };
        let is_geometric = least > 0.0 && most >= least * SPREAD && widest_gap(Self::Log) < widest_gap(Self::Linear);
        if is_geometric { Self::Log } else { Self::Linear }
    }

    /// Zeros and infinities have no say, since they can be marked at the ends.
    fn for_answers(answers: &[f64]) -> Self {
        let sized = || answers.iter().copied().filter(|answer| answer.is_finite() && *answer != 0.0);
        let (least, most) = (sized().fold(f64::INFINITY, f64::min), sized().fold(0.0, f64::max));
        let factor = if most < RARE { 2.0 } else { WIDE_RANGE };
        if least > 0.0 && most > least * factor { Self::Log } else { Self::Linear }
    }
}

/// The scales that one axis can have, with the one that it has first.
pub(super) struct Switch {
    field: &'static str,
    label: &'static str,
    pub(super) scales: Vec<Scale>,
}

impl Switch {
    pub(super) fn across(settings: Vec<f64>, form: Option<&Form>) -> Self {
        Self::new("across", "Across", &settings.clone(), Scale::for_settings(settings), form)
    }

    pub(super) fn up(answers: &[f64], form: Option<&Form>) -> Self {
        Self::new("up", "Up", answers, Scale::for_answers(answers), form)
    }

    fn new(field: &'static str, label: &'static str, values: &[f64], automatic: Scale, form: Option<&Form>) -> Self {
        let can_be_log = values.iter().any(|value| value.is_finite() && *value > 0.0);
        let mut scales = if can_be_log { vec![Scale::Linear, Scale::Log] } else { vec![Scale::Linear] };
        let wanted = form.and_then(|form| form.get(field));
        scales.sort_by_key(|scale| (wanted != Some(scale.name()), *scale != automatic));
        Self { field, label, scales }
    }

    /// None for an axis that has only one scale.
    pub(super) fn setting(&self, scale: Scale) -> Option<&'static str> {
        (self.scales.len() > 1).then(|| scale.name())
    }

    pub(super) fn control(&self, form: Option<&Form>) -> Markup {
        let options = [Scale::Linear, Scale::Log].map(|scale| (scale.name(), scale.name()));
        match form {
            _ if self.scales.len() == 1 => html! {},
            Some(form) => {
                let options = [("", "automatic")].into_iter().chain(options);
                select(self.field, self.label, options, form.get(self.field).unwrap_or_default())
            }
            None => redraw(self.label, options, self.scales[0].name()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Scale::{self, Linear, Log};

    #[test]
    fn settings_that_grow_by_a_factor_get_a_logarithmic_axis() {
        let scale = |settings: &[f64]| Scale::for_settings(settings.to_vec());
        assert_eq!([scale(&[8.0, 1.0, 2.0, 4.0]), scale(&[1e-6, 1e-5, 1e-4]), scale(&[1.0, 2.0, 5.0, 10.0])], [Log; 3]);
        let even: Vec<_> = (1..=2_000).map(f64::from).collect();
        assert_eq!([scale(&even), scale(&[0.0, 1.0, 10.0, 100.0]), scale(&[1.0, 1e3])], [Linear; 3]);
    }

    #[test]
    fn rare_events_and_wide_ranges_get_a_logarithmic_axis() {
        assert_eq!([[2.6e-16, 2.1e-15, 0.0], [1e-4, 0.5, f64::INFINITY]].map(|it| Scale::for_answers(&it)), [Log; 2]);
        assert_eq!([[0.1, 0.9], [-1e-9, 1e-4], [1e-9, 1.1e-9]].map(|it| Scale::for_answers(&it)), [Linear; 3]);
    }
}
