//! The progress bar. It shows only when standard error is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use surely_engine::Progress;

use crate::print::printable;

const STEPS: u64 = 1_000;

pub(super) struct Bar {
    jobs: usize,
    /// With whether it knows how far the work has got.
    shown: Option<(ProgressBar, bool)>,
}

impl Bar {
    pub(super) fn new(jobs: usize) -> Self {
        Self { jobs, shown: None }
    }

    pub(super) fn show(&mut self, job: usize, check: &str, progress: &Progress) {
        let is_measured = progress.fraction.is_some();
        self.shown.take_if(|(_, was_measured)| *was_measured != is_measured);
        let (bar, _) = self.shown.get_or_insert_with(|| {
            let template =
                if is_measured { "{bar:20.cyan} {elapsed} {wide_msg}" } else { "{spinner:.cyan} {elapsed} {wide_msg}" };
            let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            (ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear), is_measured)
        });
        let mut parts = vec![printable(check).into_owned()];
        parts.extend((self.jobs > 1).then(|| format!("{} of {}", job + 1, self.jobs)));
        parts.extend(Some(progress.message.clone()).filter(|message| !message.is_empty()));
        parts.extend(progress.bounds.map(|(low, high)| surely_checker::between(low, high)));
        bar.set_position((progress.fraction.unwrap_or_default() * STEPS as f64) as u64);
        bar.set_message(parts.join(" · "));
        bar.tick();
    }

    pub(super) fn clear(&mut self) {
        self.shown = None;
    }
}
