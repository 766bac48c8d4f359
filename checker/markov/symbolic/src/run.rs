//! Shortest runs, by a search breadth first that keeps the states at each distance, and then walks back through them.

use crate::bisimulation::in_block;
use crate::diagram::Diagram;
use crate::quotient::for_each_block;
use crate::system::System;
use crate::{Failure, Outcome};

/// To a state with a fault or, if that is sought and no further, to the goal.
pub(crate) fn shortest(system: &System, seeks_goal: bool) -> Result<Outcome, Failure> {
    let (mut reached, mut last, mut earlier) = (system.initial.clone(), system.initial.clone(), Vec::new());
    while !last.is_zero() {
        let (goals, faulty) = (last.times(&system.goal).without(&system.faults), last.times(&system.faults));
        if seeks_goal && !goals.is_zero() {
            return walk_back(system, &earlier, &goals).map(Outcome::Reached);
        }
        if !faulty.is_zero() {
            return walk_back(system, &earlier, &faulty).map(Outcome::Suspect);
        }
        let sources = last.times(&system.open);
        let found = system.moves.relations.iter().map(|relation| relation.successors(&sources));
        last = found.fold(sources.factory.truth(false), |all, some| all.or(&some)).without(&reached);
        reached = reached.or(&last);
        earlier.push(sources);
    }
    Err(Failure::Unsuited)
}

fn walk_back<'d>(
    system: &System<'_, 'd>,
    earlier: &[Diagram<'d>],
    ends: &Diagram<'d>,
) -> Result<Vec<Vec<u64>>, Failure> {
    let pick = |states: &Diagram<'d>| {
        let mut picked = Err(Failure::Unsuited);
        for_each_block(&in_block(states, 0), system, |_, state| picked = Ok(state));
        picked
    };
    let mut run = vec![pick(ends)?];
    for sources in earlier.iter().rev() {
        let next = system.encoding.only(ends.factory, |id| system.layout.get(&run[run.len() - 1], id));
        run.push(pick(&system.predecessors(&next, sources))?);
    }
    run.reverse();
    Ok(run)
}
