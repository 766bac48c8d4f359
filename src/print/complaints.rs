//! Errors and warnings on standard error, for the formats that have no place for them.

use surely_model::Diagnostic;

use super::snippet::Rationed;
use super::{Said, complain, remark, setting};
use crate::check::Event;

#[derive(Default)]
pub(super) struct Complaints {
    said: Said,
    snippets: Rationed,
}

impl Complaints {
    pub(super) fn take(&mut self, event: &Event) {
        match event {
            Event::Problem(problem) if self.said.is_new_problem(problem) => complain(problem),
            Event::Diagnostics(input, all) => {
                let new: Vec<_> = all.iter().filter(|it| self.said.is_new(input, it)).cloned().collect();
                if !input.varied.is_empty() && new.iter().any(Diagnostic::is_error) {
                    remark(&format!("With {}:", setting(input)));
                }
                self.snippets.diagnostics(&input.texts, &new);
            }
            Event::Problem(_) | Event::Answered(..) | Event::Printed(_) | Event::Sampled(..) => {}
        }
    }
}
