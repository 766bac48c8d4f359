//! Reduces a value over a set of states.

use surely_model::{Comparison, Diagnostic, Expr, Reduction, Type};

use crate::build::{operators, reads_only_initial};
use crate::evaluate::{Evaluator, Table};
use crate::halt::{Halt, Work, in_state};
use crate::number::Number;

/// A `print` filter shows no more states than this.
const MAX_PRINTED: usize = 100;

impl Evaluator<'_> {
    /// Prepares `value`, and lists the states that satisfy `states`.
    pub(crate) fn select(&mut self, value: &Expr, states: &Expr) -> Work<Vec<usize>> {
        let truths = self.truths(states)?;
        let chosen: Vec<usize> = (0..truths.len()).filter(|&state| truths[state]).collect();
        self.prepare(value, truths.len())?;
        Ok(chosen)
    }

    pub(crate) fn filter(&mut self, reduction: Reduction, value: &Expr, states: &Expr) -> Work<Table> {
        let mut chosen = if reads_only_initial(reduction, states) {
            self.prepare(value, self.space.initial_count)?;
            (0..self.space.initial_count).collect()
        } else {
            self.select(value, states)?
        };
        let fault = |message: String| Halt::from(Box::new(Diagnostic::error("bad-filter", states.span, message)));
        if chosen.is_empty() {
            return Err(fault("no reachable state satisfies this filter".into()));
        }
        if reduction == Reduction::State && chosen.len() > 1 {
            return Err(fault(format!("this filter needs exactly one state, but {} satisfy it", chosen.len())));
        }
        if matches!(reduction, Reduction::First | Reduction::Print | Reduction::PrintAll) {
            let (chain, space) = (self.chain, self.space);
            let values =
                |state: usize| chain.network().variable_ids().map(move |id| chain.layout().get(space.state(state), id));
            chosen.sort_by(|left, right| values(*left).cmp(values(*right)));
        }
        let constant = match reduction {
            Reduction::First | Reduction::State => self.value(value, chosen[0])?,
            Reduction::Min => self.extremes(value, &chosen)?.0,
            Reduction::Max => self.extremes(value, &chosen)?.1,
            Reduction::Range => {
                return self.extremes(value, &chosen).map(|(least, greatest)| Table::Range(least, greatest));
            }
            Reduction::Sum | Reduction::Count => self.sum(value, &chosen)?,
            Reduction::Avg => self.sum(value, &chosen)?.over(&(chosen.len() as f64).into())?,
            Reduction::ForAll => f64::from(self.find(value, false, &chosen)?.is_none()).into(),
            Reduction::Exists => f64::from(self.find(value, true, &chosen)?.is_some()).into(),
            Reduction::ArgMin | Reduction::ArgMax => return self.best_states(reduction, value, &chosen),
            Reduction::Print | Reduction::PrintAll => {
                self.print(value, &chosen, reduction == Reduction::PrintAll)?;
                return Ok(Table::Same(value.clone()));
            }
        };
        Ok(Table::Constant(constant))
    }

    /// The first of the states in which a prepared predicate has this truth.
    pub(crate) fn find(&self, predicate: &Expr, truth: bool, states: &[usize]) -> Work<Option<usize>> {
        let mut result = Ok(None);
        for (&state, value) in states.iter().zip(self.values(predicate, states)) {
            match value {
                Ok(value) if value.is_true() == truth => return Ok(Some(state)),
                Ok(_) => {}
                Err(Halt::Undecided) => result = Err(Halt::Undecided),
                Err(halt) => return Err(halt),
            }
        }
        result
    }

    fn values(&self, expr: &Expr, states: &[usize]) -> impl Iterator<Item = Work<Number>> {
        let compiled = (expr.ty != Type::Real && operators(expr).is_empty()).then(|| self.chain.formula(expr));
        let mut expander = self.chain.expander();
        states.iter().enumerate().map(move |(position, &state)| {
            // Not in the first, so that a solve that was stopped still has its value read.
            if position > 0 {
                self.budget.poll()?;
            }
            let packed = self.space.state(state);
            let quick = compiled.as_ref().map(|formula| match expr.ty {
                Type::Bool => expander.truth(formula, packed).map(f64::from),
                _ => expander.number(formula, packed),
            });
            match quick.transpose().map_err(in_state(state))? {
                Some(whole) if whole.abs() < 1e15 => Ok(whole.into()),
                _ => self.value(expr, state),
            }
        })
    }

    fn sum(&self, value: &Expr, states: &[usize]) -> Work<Number> {
        self.values(value, states).try_fold(0.0.into(), |sum: Number, next| Ok(sum.plus(&next?)))
    }

    /// The least and the greatest value in some states, of which there is at least one.
    pub(crate) fn extremes(&self, value: &Expr, states: &[usize]) -> Work<(Number, Number)> {
        let first = self.value(value, states[0])?;
        self.values(value, &states[1..]).try_fold((first.clone(), first), |(least, greatest), next| {
            next.map(|next| (least.least(next.clone()), greatest.greatest(next)))
        })
    }

    fn best_states(&self, reduction: Reduction, value: &Expr, states: &[usize]) -> Work<Table> {
        let (least, greatest) = self.extremes(value, states)?;
        let best = if reduction == Reduction::ArgMin { least } else { greatest };
        let mut truths = vec![false; self.space.len()];
        let mut undecided = Vec::new();
        for &state in states {
            match self.value(value, state)?.compare(Comparison::Eq, &best) {
                Ok(truth) => truths[state] = truth,
                Err(_) => undecided.push(state),
            }
        }
        match undecided[..] {
            [] => {}
            [only] if !truths.contains(&true) => truths[only] = true,
            _ => return Err(Halt::Undecided),
        }
        Ok(Table::Truths(truths, None))
    }

    fn print(&mut self, value: &Expr, states: &[usize], with_zeros: bool) -> Work<()> {
        let (network, mut shown) = (self.chain.network(), 0);
        for &state in states {
            let number = self.value(value, state)?;
            shown += usize::from(with_zeros || number.is_true());
            if (with_zeros || number.is_true()) && shown <= MAX_PRINTED {
                let valuation = self.chain.unpack(self.space.state(state));
                let varying = network
                    .variable_ids()
                    .filter(|&id| network.discrete_range(id).is_some_and(|(low, high)| low < high));
                let names: Vec<_> = varying
                    .map(|id| format!("{}={}", network.variable(id).name, network.show(id, &valuation[id.index()])))
                    .collect();
                let text = match number.rational() {
                    _ if value.ty == Type::Bool => number.is_true().to_string(),
                    Some(exact) => exact.to_string(),
                    None => format!("[{}, {}]", number.bounds.low, number.bounds.high),
                };
                self.notes.push(format!("({}): {text}", names.join(", ")));
            }
        }
        self.notes.extend((shown > MAX_PRINTED).then(|| format!("{} more states are not shown.", shown - MAX_PRINTED)));
        Ok(())
    }
}
