//! A first policy for a least cost. From values of 0, cheap cycles would look best until sweeps had made them dear.
//!
//! States are settled from the exits backwards, the cheapest first, as in Dijkstra's algorithm. A row is priced as if it
//! were repeated until it leads to a settled state. So the policy is sure to leave, and tends to head for the exits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use surely_budget::meter;

use super::super::system::System;
use crate::graph::Predecessors;

/// Sets a row and a rough value for each state that can leave.
pub(super) fn nearest_first(system: &System, policy: &mut [u32], values: &mut [f64]) {
    let matrix = &system.matrix;
    let predecessors = Predecessors::new(matrix);
    let weight = predecessors.weights(matrix);
    // For each row, its chance of leading out or to a settled state, and what it costs so far.
    let mut settled_parts: Vec<[f64; 2]> = system.exits().map(|exit| [exit.chance, exit.constant.low]).collect();
    let (mut prices, mut is_settled) = (vec![f64::INFINITY; policy.len()], vec![false; policy.len()]);
    let mut queue = BinaryHeap::new();
    // Floats that are not negative are ordered as their bits are.
    let key = |price: f64, state: usize| Reverse(u64::from((price as f32).to_bits()) << 32 | state as u64);
    for (state, price) in prices.iter_mut().enumerate() {
        for row in matrix.rows(state) {
            let [chance, cost] = settled_parts[row];
            if cost < *price * chance {
                (*price, policy[state]) = (cost / chance, row as u32);
            }
        }
        queue.extend(price.is_finite().then(|| key(*price, state)));
    }
    while let Some(Reverse(entry)) = queue.pop() {
        let state = entry as u32 as usize;
        if std::mem::replace(&mut is_settled[state], true) {
            continue;
        }
        meter::spend_words(8 * predecessors.of(state).count(), 0);
        values[state] = prices[state];
        for (position, (row, owner)) in predecessors.of(state).enumerate().filter(|(_, (_, owner))| !is_settled[*owner])
        {
            let weight = weight(state, position);
            let [chance, cost] = &mut settled_parts[row];
            (*chance, *cost) = (*chance + weight, *cost + weight * values[state]);
            if *cost < prices[owner] * *chance {
                (prices[owner], policy[owner]) = (*cost / *chance, row as u32);
                queue.push(key(prices[owner], owner));
            }
        }
    }
}
