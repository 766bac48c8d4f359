//! One jump: an edge, and the edges of other automata that fire with it.
//!
//! A jump is made in three stages. The scheduler *picks* the edges, and for each of their branches the whole numbers of
//! its `any`s. Chance then *draws* a branch of each edge, and the numbers of its `uniform`s. Last, the scheduler sets
//! the reals. The picks are allowed only if every draw has a successor within the invariants, so a jump with chance in
//! it says: for all draws, there is such a successor.

use surely_model::{Edge, Trigger};

use super::draw::Draw;
use super::mover::{Mover, Priorities};
use super::obligation::Obligation;
use super::term::{Moment, Smt, Symbols, all, any, implies, quantified};

/// Every jump includes exactly one of these edges: each with its title, and its partners after it.
fn leading_edges<'a>(symbols: &Symbols<'a>) -> Vec<(String, Vec<Mover<'a>>)> {
    let network = symbols.network;
    let mut found = Vec::new();
    for (id, automaton) in network.automaton_ids().zip(&network.automata) {
        for (position, edge) in automaton.edges.iter().enumerate() {
            let mut movers = vec![Mover { id, edges: vec![edge], is_optional: false }];
            let mut title = format!("Edge {} of {}", position + 1, automaton.name);
            if let Some(label) = edge.trigger.action() {
                let action = &network.actions[label.index()];
                let leads = if action.is_broadcast() {
                    edge.trigger == Trigger::Emit(label)
                } else {
                    action.participants.first() == Some(&id)
                };
                if !leads {
                    continue;
                }
                title += &format!(", with any partners on {},", action.name);
                movers.extend(action.participants.iter().filter(|partner| **partner != id).map(|partner| {
                    let edges =
                        network.automaton(*partner).edges.iter().filter(|edge| edge.trigger == Trigger::On(label));
                    Mover { id: *partner, edges: edges.collect(), is_optional: action.is_broadcast() }
                }));
            }
            found.push((title, movers));
        }
    }
    found
}

pub(super) fn obligations(symbols: &Symbols<'_>) -> Result<Vec<Obligation>, String> {
    let each = leading_edges(symbols).into_iter().map(|(title, movers)| {
        let taken = Draw::new(symbols, &movers, Moment::Now, Moment::Next)?;
        let mut assertions = guards(symbols, &movers, Moment::Now, Priorities::Heeded)?;
        if !taken.drawn.is_empty() {
            assertions.push(every_draw_leads_on(symbols, Draw::new(symbols, &movers, Moment::Now, Moment::Other)?));
        }
        assertions.extend(taken.is_possible.into_iter().chain(taken.effects));
        let reals = movers.iter().map(Mover::pick).chain(taken.picked).chain(taken.drawn).collect();
        Ok(Obligation { title: format!("{title} stays in the invariant."), reals, assertions })
    });
    each.collect()
}

/// That some jump with one of the `wanted` edges could be taken at `moment`, if no edge had a priority.
pub(super) fn some_step(symbols: &Symbols<'_>, moment: Moment, wanted: impl Fn(&Edge) -> bool) -> Result<Smt, String> {
    let mut steps = Vec::new();
    for (_, movers) in leading_edges(symbols) {
        let options = movers.iter().flat_map(Mover::options);
        let picked: Vec<_> = options.filter(|(edge, _)| wanted(edge)).map(|(_, is_picked)| is_picked).collect();
        if picked.is_empty() {
            continue;
        }
        let draw = Draw::new(symbols, &movers, moment, Moment::Other)?;
        let picks: Vec<_> = movers.iter().map(Mover::pick).chain(draw.picked.iter().cloned()).collect();
        let conditions = [
            any(picked),
            all(guards(symbols, &movers, moment, Priorities::Ignored)?),
            every_draw_leads_on(symbols, draw),
        ];
        steps.push(quantified("exists", picks.into_iter().map(|name| (name, "Real")), &all(conditions)));
    }
    Ok(any(steps))
}

fn guards(
    symbols: &Symbols<'_>,
    movers: &[Mover<'_>],
    moment: Moment,
    priorities: Priorities,
) -> Result<Vec<Smt>, String> {
    movers.iter().map(|mover| mover.picks_an_enabled_edge(symbols, moment, priorities)).collect()
}

/// `draw` leads to `Moment::Other`.
fn every_draw_leads_on(symbols: &Symbols<'_>, draw: Draw<'_>) -> Smt {
    let successor = all(draw.effects.into_iter().chain([symbols.call("allowed", Moment::Other)]));
    let leads_on = implies(&all(draw.is_possible), &quantified("exists", symbols.state(Moment::Other), &successor));
    quantified("forall", draw.drawn.into_iter().map(|name| (name, "Real")), &leads_on)
}
