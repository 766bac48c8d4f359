//! Errors that only a run shows.

use std::fmt::Display;
use std::ops::RangeInclusive;

use surely_model::{Diagnostic, Span, VarId};

use crate::Chain;

/// An error in the state that was being evaluated.
pub type Fault = Box<Diagnostic>;

/// The most successors of one state that are ever listed.
pub(crate) const MAX_SUCCESSORS: usize = 1 << 22;

/// Within these, a product of rates that underflows is too small a share of its state's total to matter to a sample.
pub const TOTAL_RATES: RangeInclusive<f64> = 1e-100..=1e100;

pub fn past_total_rates() -> String {
    format!("the total rate of a state is past the limits of {:e} and {:e}", TOTAL_RATES.start(), TOTAL_RATES.end())
}

pub(crate) fn fault(code: &'static str, span: Span, message: impl Into<String>) -> Fault {
    Box::new(Diagnostic::error(code, span, message))
}

pub(crate) fn too_many_successors(span: Span) -> Fault {
    fault("limit", span, format!("a state is past the limit of {MAX_SUCCESSORS} successors"))
}

impl Chain<'_> {
    pub(crate) fn out_of_range(&self, variable: VarId, value: impl Display, span: Span) -> Fault {
        let (declared, field) = (self.network.variable(variable), self.layout.field(variable));
        let message =
            format!("`{}` would become {value}, out of its range {}..{}", declared.name, field.low, field.high);
        Box::new(Diagnostic::error("out-of-range", span, message).with_label(declared.span, "declared here"))
    }

    pub(crate) fn written_twice(&self, variable: VarId, first: Span, second: Span) -> Fault {
        let message = format!("one transition writes `{}` twice", self.network.variable(variable).name);
        Box::new(Diagnostic::error("conflicting-writes", second, message).with_label(first, "also written here"))
    }

    /// Adds the state to a fault's message.
    pub(crate) fn in_state(&self, mut fault: Fault, state: &[u64]) -> Fault {
        const SHOWN: usize = 16;
        let network = self.network;
        let mut variables = network.variable_ids().filter(|&id| self.layout.field(id).bits > 0);
        let show = |id| {
            let value = network.discrete_value(id, self.layout.get(state, id));
            format!("{} = {}", network.variable(id).name, network.show(id, &value))
        };
        let mut values: Vec<_> = variables.by_ref().take(SHOWN).map(show).collect();
        values.extend(variables.next().map(|_| "…".to_owned()));
        if !values.is_empty() {
            fault.message += &format!(", in the state ({})", values.join(", "));
        }
        fault
    }
}
