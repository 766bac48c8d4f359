//! Priorities: an edge is outranked where an edge of its automaton with a greater one is enabled.

use surely_model::{AutomatonId, Edge};
use surely_system::{Offers, Transition};

use super::jump;
use super::term::{Moment, Smt, Symbols, all, any};
use crate::polyhedral::{System, subtract};
use crate::verdict::Invariant;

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

/// The search counts a transition that would be an error as enabled wherever its guards hold, and a certificate knows no
/// errors. That matters if such a transition is outranked, and yet stops time or outranks an edge of a partner.
pub(super) fn refuse_outranked_errors(system: &System, invariant: &Invariant) -> Result<(), String> {
    let may_forbid = |offer: &&Transition| {
        let may_outrank = offer.edges.iter().any(|(owner, edge)| {
            let edges = &system.network().automaton(*owner).edges;
            edges.iter().any(|other| edges[edge.index()].may_outrank(other))
        });
        !offer.jump.ranks.is_empty() && (offer.jump.urgent || offer.edges.len() > 1 && may_outrank)
    };
    let (Invariant::Inside(listed) | Invariant::Outside(listed)) = invariant;
    for (&id, sets) in listed.iter().filter(|_| system.has_priorities()) {
        let Offers { failures, readings, .. } = system.offers(id);
        let [failures, readings] = [failures, readings].map(|all| all.iter().filter(may_forbid).cloned().collect());
        let suspects = Offers { failures, readings, ..Offers::default() };
        if suspects.failures.is_empty() && suspects.readings.is_empty() {
            continue;
        }
        let sets = match invariant {
            Invariant::Inside(_) => sets.clone(),
            Invariant::Outside(_) => subtract(system.within_invariant(id, system.universe()).collect(), sets),
        };
        for Transition { jump, .. } in system.unfold(id, &suspects, &sets).found {
            if let Some(error) = &jump.failure
                && sets.iter().any(|set| set.meet(&jump.guard).is_some())
            {
                return Err(format!(
                    "a certificate cannot state that an edge is enabled which, if it were not outranked, would be an error: {}",
                    error.message
                ));
            }
        }
    }
    Ok(())
}
