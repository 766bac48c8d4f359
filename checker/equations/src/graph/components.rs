//! Strongly connected components, by Tarjan's algorithm in the form with one word a state (Pearce, "A space-efficient
//! algorithm for finding strongly connected components").
//!
//! A depth-first search numbers the states, and keeps for each the lowest number that it is known to reach among those
//! whose component is still open. A state that is left with its own number is the root of a component, which consists
//! of the open states that were found after it.

use std::convert::Infallible;

use surely_budget::meter;

use crate::prefetch::prefetch;

/// The work of visiting 1024 states.
const UNITS_PER_LOT: u64 = 10;
/// A search that has got deeper jumps about a large component, and would miss the cache at each step.
const DEEP: usize = 1 << 15;

/// Visits each strongly connected component after all those that it leads to. Its states come in the order in which a
/// depth-first search left them.
pub fn for_each_component<'a>(
    count: usize,
    successors: impl Fn(usize) -> &'a [u32],
    mut visit: impl FnMut(&mut [u32]),
) {
    let Ok(()) = try_for_each_component(count, successors, |states| {
        visit(states);
        Ok::<(), Infallible>(())
    });
}

/// The same, but quicker where most states come after their successors.
pub(crate) fn for_each_component_from_first<'a>(
    count: usize,
    successors: impl Fn(usize) -> &'a [u32],
    mut visit: impl FnMut(&mut [u32]),
) {
    let Ok(()) = search(0..count, successors, |states| {
        visit(states);
        Ok::<(), Infallible>(())
    });
}

/// As `for_each_component`, up to the first visit that fails.
pub fn try_for_each_component<'a, E>(
    count: usize,
    successors: impl Fn(usize) -> &'a [u32],
    visit: impl FnMut(&mut [u32]) -> Result<(), E>,
) -> Result<(), E> {
    // If states are numbered breadth first, from the back most find all their successors done.
    search((0..count).rev(), successors, visit)
}

/// The `roots` are all states, in any order.
fn search<'a, E>(
    roots: impl ExactSizeIterator<Item = usize>,
    successors: impl Fn(usize) -> &'a [u32],
    mut visit: impl FnMut(&mut [u32]) -> Result<(), E>,
) -> Result<(), E> {
    const DONE: u32 = u32::MAX;
    struct Frame<'a> {
        state: u32,
        number: u32,
        rest: &'a [u32],
    }
    let mut lowest = vec![0; roots.len()];
    let (mut frames, mut open) = (Vec::new(), Vec::<u32>::new());
    for root in roots {
        if lowest[root] != 0 {
            continue;
        }
        if root % 1024 == 1023 {
            meter::spend(UNITS_PER_LOT);
        }
        if successors(root).iter().all(|&next| lowest[next as usize] == DONE || next as usize == root) {
            lowest[root] = DONE;
            visit(&mut [root as u32])?;
            continue;
        }
        let mut visited = 1;
        lowest[root] = visited;
        let mut frame = Frame { state: root as u32, number: visited, rest: successors(root) };
        loop {
            let state = frame.state as usize;
            if let Some((&next, rest)) = frame.rest.split_first() {
                if lowest[next as usize] == 0 {
                    visited += 1;
                    if visited % 1024 == 0 {
                        meter::spend(UNITS_PER_LOT);
                    }
                    lowest[next as usize] = visited;
                    let deeper = Frame { state: next, number: visited, rest: successors(next as usize) };
                    if frames.len() > DEEP {
                        deeper.rest.iter().take(16).for_each(|&next| prefetch(successors(next as usize).as_ptr()));
                    }
                    frames.push(std::mem::replace(&mut frame, deeper));
                } else {
                    lowest[state] = lowest[state].min(lowest[next as usize]);
                    frame.rest = rest;
                }
                continue;
            }
            open.push(frame.state);
            if lowest[state] == frame.number {
                let first =
                    open.iter().rposition(|&other| lowest[other as usize] < frame.number).map_or(0, |at| at + 1);
                open[first..].iter().for_each(|&member| lowest[member as usize] = DONE);
                if open.len() - first > 1 << 16 {
                    // Solving this component is the peak of the memory in use.
                    frames.shrink_to_fit();
                }
                visit(&mut open[first..])?;
                open.truncate(first);
            }
            let Some(caller) = frames.pop() else { break };
            frame = caller;
        }
    }
    Ok(())
}
