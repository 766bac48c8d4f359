//! How near a sweep of uniformisation comes to the bandwidth of memory.
//!
//! ```sh
//! cargo run --release -p surely-equations --example bandwidth
//! ```
//!
//! The chain is a row of counters, each of which rises at a rate that depends on the next. An argument gives their
//! number. The traffic of a sweep is its matrix, one vector that it reads, and one that it reads and writes.

use std::hint::black_box;
use std::thread::{available_parallelism, scope};
use std::time::Instant;

use surely_equations::Matrix;
use surely_equations::bounded::Sliced;

const LEVELS: usize = 7;
const RUNS: usize = 9;

/// Numbered breadth first, like the states of a model.
fn counters(count: u32) -> Matrix {
    let (mut moves, mut states, mut numbers) = (Matrix::new(false), vec![0], vec![None; LEVELS.pow(count)]);
    numbers[0] = Some(0);
    while let Some(&state) = states.get(moves.row_count()) {
        for stride in (0..count).map(|counter| LEVELS.pow(counter)) {
            let (level, next) = (state / stride % LEVELS, state / stride / LEVELS % LEVELS);
            let down = (level > 0).then(|| (state - stride, 0.005 * level as f64));
            let up = (level + 1 < LEVELS).then(|| (state + stride, 0.05 / (1 + next) as f64));
            for (target, weight) in down.into_iter().chain(up) {
                let number = numbers[target].get_or_insert_with(|| {
                    states.push(target);
                    states.len() as u32 - 1
                });
                moves.push(*number, weight);
            }
        }
        moves.end_row();
    }
    moves
}

/// The least of some runs.
fn seconds(mut work: impl FnMut()) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..RUNS).map(timed).fold(f64::INFINITY, f64::min)
}

fn in_threads<P: Send>(parts: impl Iterator<Item = P>, work: impl Fn(P) + Sync) {
    scope(|scope| parts.for_each(|part| drop(scope.spawn(|| work(part)))));
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn read(words: &[u64]) -> u64 {
    words.iter().fold(0, |all, word| all ^ word)
}

fn main() {
    let moves = counters(std::env::args().nth(1).map_or(8, |count| count.parse().expect("a number of counters")));
    let count = moves.row_count();
    let stays: Vec<f64> = (0..count).map(|state| 1.0 - moves.entries(state).map(|it| it.1).sum::<f64>()).collect();
    let chain = Sliced::new(&moves, &stays, (0..count as u32).collect());
    let (values, mut next) = (chain.vector(|state| state as f64), chain.vector(|_| 0.0));
    let bytes = chain.bytes() + 3 * size_of_val(&*values);
    let words: Vec<u64> = (0..bytes as u64 / 8).collect();
    println!("{count} states, {} entries, {} MB a sweep\n", chain.entries(), bytes / 1_000_000);
    println!("| Threads | Plain read GB/s | Sweep GB/s | Share | ns an entry |\n| ---: | ---: | ---: | ---: | ---: |");
    for threads in 1..=available_parallelism().map_or(1, usize::from) {
        let plain = seconds(|| in_threads(words.chunks(words.len().div_ceil(threads)), |it| _ = black_box(read(it))));
        let windows = count.div_ceil(threads * Sliced::WINDOW);
        let sweep = seconds(|| {
            in_threads(next.chunks_mut(windows * Sliced::WINDOW).enumerate(), |(thread, share)| {
                for (window, part) in (thread * windows..).zip(share.chunks_mut(Sliced::WINDOW)) {
                    chain.multiply(window, &values, part, |product, _| product);
                }
            });
        });
        let [of_read, of_sweep] = [plain, sweep].map(|seconds| bytes as f64 / seconds / 1e9);
        let (share, each) = (100.0 * plain / sweep, 1e9 * sweep / chain.entries() as f64);
        println!("| {threads} | {of_read:.1} | {of_sweep:.1} | {share:.0}% | {each:.2} |");
    }
}
