//! Reduces a value over a set of states.

use surely_model::{Arithmetic, Comparison, Diagnostic, Expr, Reduction, Span, Type};

use crate::error::{Error, Result};
use crate::tables::{Table, Tables};

/// A `print` filter shows no more states than this.
const MAX_PRINTED: usize = 100;

/// Reduces a prepared `value` over the `chosen` states, whose predicate is at `span`. What it prints goes to `notes`.
pub(crate) fn reduce(
    tables: &Tables,
    reduction: Reduction,
    value: &Expr,
    mut chosen: Vec<usize>,
    span: Span,
    notes: &mut Vec<String>,
) -> Result<Table> {
    let fault = |message: String| Error::from(Box::new(Diagnostic::error("bad-filter", span, message)));
    if chosen.is_empty() {
        let has_value = matches!(reduction, Reduction::Sum | Reduction::Count | Reduction::ForAll | Reduction::Exists);
        match tables.chain.network().arithmetic {
            Arithmetic::Exact if has_value => {}
            Arithmetic::Exact => return Err(fault("no reachable state satisfies this, so there is no value".into())),
            Arithmetic::Double => return Err(fault("no reachable state satisfies this filter".into())),
        }
    }
    if reduction == Reduction::State && chosen.len() > 1 {
        return Err(fault(format!("this filter needs exactly one state, but {} satisfy it", chosen.len())));
    }
    if matches!(reduction, Reduction::First | Reduction::Print | Reduction::PrintAll) {
        let (chain, space) = (tables.chain, tables.space);
        let values =
            |state: usize| chain.network().variable_ids().map(move |id| chain.layout().get(space.state(state), id));
        chosen.sort_by(|left, right| values(*left).cmp(values(*right)));
    }
    let constant = match reduction {
        Reduction::First | Reduction::State => tables.value(value, chosen[0])?,
        Reduction::Min => tables.extremes(value, &chosen)?.0,
        Reduction::Max => tables.extremes(value, &chosen)?.1,
        Reduction::Range => {
            return tables.extremes(value, &chosen).map(|(least, greatest)| Table::Range(least, greatest));
        }
        Reduction::Sum | Reduction::Count => tables.sum(value, &chosen)?,
        Reduction::Avg => tables.sum(value, &chosen)?.over(&(chosen.len() as f64).into()).ok_or(Error::Undecided)?,
        Reduction::ForAll => f64::from(tables.find(value, false, &chosen)?.is_none()).into(),
        Reduction::Exists => f64::from(tables.find(value, true, &chosen)?.is_some()).into(),
        Reduction::ArgMin | Reduction::ArgMax => return best_states(tables, reduction, value, &chosen),
        Reduction::Print | Reduction::PrintAll => {
            print(tables, value, &chosen, reduction == Reduction::PrintAll, notes)?;
            return Ok(Table::Same(value.clone()));
        }
    };
    Ok(Table::Constant(constant))
}

fn best_states(tables: &Tables, reduction: Reduction, value: &Expr, states: &[usize]) -> Result<Table> {
    let (least, greatest) = tables.extremes(value, states)?;
    let best = if reduction == Reduction::ArgMin { least } else { greatest };
    let mut truths = vec![false; tables.space.len()];
    let mut undecided = Vec::new();
    for &state in states {
        match tables.value(value, state)?.compare(Comparison::Eq, &best) {
            Some(truth) => truths[state] = truth,
            None => undecided.push(state),
        }
    }
    match undecided[..] {
        [] => {}
        [only] if !truths.contains(&true) => truths[only] = true,
        _ => return Err(Error::Undecided),
    }
    Ok(Table::Truths(truths, None))
}

fn print(tables: &Tables, value: &Expr, states: &[usize], with_zeros: bool, notes: &mut Vec<String>) -> Result<()> {
    let (network, mut shown) = (tables.chain.network(), 0);
    for &state in states {
        let number = tables.value(value, state)?;
        shown += usize::from(with_zeros || number.is_true());
        if (with_zeros || number.is_true()) && shown <= MAX_PRINTED {
            let valuation = tables.chain.unpack(tables.space.state(state));
            let varying =
                network.variable_ids().filter(|&id| network.discrete_range(id).is_some_and(|(low, high)| low < high));
            let names: Vec<_> = varying
                .map(|id| format!("{}={}", network.variable(id).name, network.show(id, &valuation[id.index()])))
                .collect();
            let text = match number.rational() {
                _ if value.ty == Type::Bool => number.is_true().to_string(),
                Some(exact) => exact.to_string(),
                None => format!("[{}, {}]", number.bounds.low, number.bounds.high),
            };
            notes.push(format!("({}): {text}", names.join(", ")));
        }
    }
    notes.extend((shown > MAX_PRINTED).then(|| format!("{} more states are not shown.", shown - MAX_PRINTED)));
    Ok(())
}
