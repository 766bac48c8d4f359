//! What a statement means under all values of the discrete variables that it reads.

use std::sync::Arc;

use surely_model::{AutomatonId, EdgeId};

use super::Space;
use super::compose::{Composer, ModeMeaning};
use super::edge::EdgeMeaning;
use super::jump::advance;

/// The most values of the discrete variables that are tried for one edge or mode.
const MAX_VALUATIONS: i128 = 512;

pub(super) fn mode_meanings(
    space: &Space,
    composer: &mut Composer,
    automaton: AutomatonId,
    mode: usize,
    visit: impl FnMut(&ModeMeaning, &[(usize, i64)]),
) -> Option<()> {
    meanings(space, automaton, mode, composer, |composer, values| composer.mode(space, automaton, values), visit)
}

pub(super) fn edge_meanings(
    space: &Space,
    composer: &mut Composer,
    automaton: AutomatonId,
    edge: EdgeId,
    source: usize,
    visit: impl FnMut(&EdgeMeaning, &[(usize, i64)]),
) -> Option<()> {
    meanings(
        space,
        automaton,
        source,
        composer,
        |composer, values| composer.edge(space, automaton, edge, values),
        visit,
    )
}

/// Visits each meaning, with the values that give it, while the automaton is in `mode`. None if they are too many.
fn meanings<T>(
    space: &Space,
    automaton: AutomatonId,
    mode: usize,
    composer: &mut Composer,
    evaluate: impl for<'c> Fn(&'c mut Composer, &[i64]) -> (Arc<T>, &'c [usize]),
    mut visit: impl FnMut(&T, &[(usize, i64)]),
) -> Option<()> {
    let mode_variable = space.network.automaton(automaton).mode_variable;
    let range = |slot: usize| match space.discretes[slot] {
        variable if variable == mode_variable => (mode as i64, mode as i64),
        variable => space.network.discrete_range(variable).unwrap_or_default(),
    };
    let size = |slot| i128::from(range(slot).1) - i128::from(range(slot).0) + 1;
    let mut values: Vec<i64> = (0..space.discretes.len()).map(|slot| range(slot).0).collect();
    let mut slots = Vec::new();
    'restart: loop {
        slots.iter().try_fold(1, |count, slot| Some(count * size(*slot)).filter(|count| *count <= MAX_VALUATIONS))?;
        let mut found = Vec::new();
        let mut picks = vec![0; slots.len()];
        loop {
            let read: Vec<_> =
                slots.iter().zip(&picks).map(|(slot, pick)| (*slot, range(*slot).0 + *pick as i64)).collect();
            read.iter().for_each(|(slot, value)| values[*slot] = *value);
            let (meaning, reads) = evaluate(composer, &values);
            if reads.len() > slots.len() {
                slots = reads.to_vec();
                continue 'restart;
            }
            found.push((meaning, read));
            if !advance(&mut picks, |position| size(slots[position]) as usize) {
                found.iter().for_each(|(meaning, read)| visit(meaning, read));
                return Some(());
            }
        }
    }
}
