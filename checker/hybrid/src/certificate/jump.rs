//! One jump: an edge, and the edges of other automata that fire with it.
//!
//! A jump is made in three stages. The scheduler *picks* the edges, and for each of their branches the whole numbers of
//! its `any`s. Chance then *draws* a branch of each edge, and the numbers of its `uniform`s. Last, the scheduler sets
//! the reals. The picks are allowed only if every draw has a successor within the invariants, so a jump with chance in
//! it says: for all draws, there is such a successor.

use surely_model::{AutomatonId, Edge, Synchrony, Trigger};

use super::draw::Draw;
use super::mover::{Mover, Priorities};
use super::obligation::Obligation;
use super::term::{Moment, Smt, Symbols, all, any, implies, quantified};

/// Every jump is of exactly one of these kinds: each with its title, its leading edge, and its partners after that.
fn leading_edges<'a>(symbols: &Symbols<'a>) -> Vec<(String, Vec<Mover<'a>>)> {
    let network = symbols.network;
    let mut found = Vec::new();
    for (id, automaton) in network.automaton_ids().zip(&network.automata) {
        for (position, edge) in automaton.edges.iter().enumerate() {
            let leader = Mover { id, edges: vec![edge], is_optional: false };
            let title = format!("Edge {} of {}", position + 1, automaton.name);
            let Some(label) = edge.trigger.action() else {
                found.push((title, vec![leader]));
                continue;
            };
            let action = &network.actions[label.index()];
            let partners = action.participants.iter().filter(|partner| **partner != id).map(|partner| {
                let edges = network.automaton(*partner).edges.iter().filter(|edge| edge.trigger == Trigger::On(label));
                Mover { id: *partner, edges: edges.collect(), is_optional: action.is_broadcast() }
            });
            match (action.synchrony, edge.trigger) {
                (Synchrony::Binary, Trigger::Emit(_)) => found.extend(partners.map(|partner| {
                    let name = &network.automaton(partner.id).name;
                    (format!("{title}, with {name} on {},", action.name), vec![leader.clone(), partner])
                })),
                (Synchrony::Binary | Synchrony::Broadcast, Trigger::On(_)) => {}
                (Synchrony::Joint, _) if action.participants.first() != Some(&id) => {}
                _ => {
                    let title = format!("{title}, with any partners on {},", action.name);
                    found.push((title, [leader].into_iter().chain(partners).collect()));
                }
            }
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
    let is_committed = |id: AutomatonId| {
        let automaton = symbols.network.automaton(id);
        let modes = (0..).zip(&automaton.modes).filter(|(_, mode)| mode.committed);
        any(modes.map(|(position, _)| symbols.has(automaton.mode_variable, position, moment)))
    };
    let one_moves = any(movers.iter().map(|mover| all([mover.moves(), is_committed(mover.id)])));
    let commitment = implies(&any(symbols.network.automaton_ids().map(is_committed)), &one_moves);
    movers
        .iter()
        .map(|mover| mover.picks_an_enabled_edge(symbols, moment, priorities))
        .chain([Ok(commitment)])
        .collect()
}

/// That the guards of some jump on an urgent action hold now.
pub(super) fn is_urgent_action_ready(symbols: &Symbols<'_>) -> Result<Smt, String> {
    let mut ready = Vec::new();
    for (_, movers) in leading_edges(symbols) {
        if movers[0].edges[0].trigger.action().is_some_and(|action| symbols.network.actions[action.index()].urgent) {
            let needed = movers.iter().filter(|mover| !mover.is_optional);
            let each = needed.map(|mover| Ok(any(mover.guards(symbols, Moment::Now, Priorities::Ignored)?)));
            ready.push(all(each.collect::<Result<Vec<_>, String>>()?));
        }
    }
    Ok(any(ready))
}

/// `draw` leads to `Moment::Other`.
fn every_draw_leads_on(symbols: &Symbols<'_>, draw: Draw<'_>) -> Smt {
    let successor = all(draw.effects.into_iter().chain([symbols.call("allowed", Moment::Other)]));
    let leads_on = implies(&all(draw.is_possible), &quantified("exists", symbols.state(Moment::Other), &successor));
    quantified("forall", draw.drawn.into_iter().map(|name| (name, "Real")), &leads_on)
}
