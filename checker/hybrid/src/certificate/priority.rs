//! Priorities: an edge is outranked where an edge of its automaton with a greater one is enabled.

use surely_model::{AutomatonId, Edge};

use super::jump;
use super::term::{Moment, Smt, Symbols, all, any};

fn function(automaton: AutomatonId, position: usize) -> String {
    format!("enabled{}.{}", automaton.0, position + 1)
}

/// For each edge that may outrank another: a title, the name of a function of the state, and its body.
pub(super) fn definitions(symbols: &Symbols<'_>) -> Result<Vec<(String, String, Smt)>, String> {
    let (network, mut found) = (symbols.network, Vec::new());
    for (id, automaton) in network.automaton_ids().zip(&network.automata).filter(|(_, it)| it.has_priorities()) {
        for (position, edge) in automaton.edges.iter().enumerate() {
            if automaton.edges.iter().any(|other| edge.may_outrank(other)) {
                let title = format!("From the model: edge {} of {} is enabled.", position + 1, automaton.name);
                let body = jump::some_step(symbols, Moment::Now, |other| std::ptr::eq(edge, other))?;
                found.push((title, function(id, position), body));
            }
        }
    }
    Ok(found)
}

pub(super) fn is_outranked(symbols: &Symbols<'_>, id: AutomatonId, edge: &Edge, moment: Moment) -> Result<Smt, String> {
    let automaton = symbols.network.automaton(id);
    let rivals = automaton.edges.iter().enumerate().filter(|(_, rival)| rival.may_outrank(edge));
    let each = rivals.map(|(position, rival)| {
        let [higher, lower] = [rival, edge].map(|edge| symbols.render(&edge.rank(), moment));
        Ok(all([format!("(> {} {})", higher?, lower?), symbols.call(&function(id, position), moment)]))
    });
    Ok(any(if automaton.has_priorities() { each.collect::<Result<_, String>>()? } else { Vec::new() }))
}
