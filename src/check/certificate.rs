//! `--certificate`: one file with the proofs of all safety checks that hold.

use std::path::Path;

use surely_model::Diagnostic;

use super::job::Bench;
use super::plan::Plan;

pub(super) struct Certificate<'a> {
    path: &'a Path,
    proofs: Vec<String>,
    has_safety_check: bool,
}

impl<'a> Certificate<'a> {
    /// None if the call asks for none.
    pub(super) fn new(plan: &Plan<'a>) -> Option<Self> {
        Some(Self { path: plan.arguments.certificate.as_deref()?, proofs: Vec::new(), has_safety_check: false })
    }

    pub(super) fn add(&mut self, bench: &mut Bench, position: usize, is_proved: bool) {
        let check = &bench.input.model.checks[position];
        if !surely_checker::is_safety_check(&bench.input.model, check) {
            return;
        }
        self.has_safety_check = true;
        if !is_proved {
            let message = format!("`{}` is not proved safe, so it gets no certificate", check.name);
            return bench.report([Diagnostic::warning("no-certificate", check.span, message)]);
        }
        let proof = bench.run(&check.name, &check.options, move |session, settings, budget| {
            session.certificate(position, settings, budget)
        });
        match proof.flatten() {
            Ok(proof) => self.proofs.push(proof),
            Err(cause) => {
                let message = format!("`{}` gets no certificate: {cause}", check.name);
                bench.report([Diagnostic::error("no-certificate", check.span, message)]);
            }
        }
    }

    /// With no proof, the file is left as it is.
    pub(super) fn write(self, bench: &Bench) -> Result<(), String> {
        if !self.has_safety_check {
            return Err("--certificate needs a safety check of a hybrid model: `never`, `always`, forbidden states, \
                        or a query on the reachable part of a set"
                .into());
        }
        if self.proofs.is_empty() {
            return Ok(());
        }
        let written = bench.write(self.path, &self.proofs.join("\n(reset)\n\n"));
        written.map_err(|error| format!("cannot write {}: {error}", self.path.display()))
    }
}
