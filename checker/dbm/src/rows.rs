//! The loops over the rows of a matrix. A row fills whole lanes, and the cells past its end are infinite.

use multiversion::multiversion;

use crate::bound::add;

pub(crate) const WIDTH: usize = 8;
pub(crate) type Lane = [i32; WIDTH];
pub(crate) const OPEN: Lane = [i32::MAX; WIDTH];

#[inline(always)]
fn cell(row: &[Lane], column: usize) -> i32 {
    row[column / WIDTH][column % WIDTH]
}

/// Unlike `array::from_fn`, it is sure to be inlined, and so to use the caller's instructions.
#[inline(always)]
pub(crate) fn lane<T: Copy + Default>(cell: impl Fn(usize) -> T) -> [T; WIDTH] {
    let mut lane = [T::default(); WIDTH];
    for (at, own) in lane.iter_mut().enumerate() {
        *own = cell(at);
    }
    lane
}

/// Lowers `row` to the paths that go `distance` to another clock, and from there by its row `onward`.
#[inline(always)]
fn relax(row: &mut [Lane], distance: i32, onward: &[Lane]) {
    for (own, onward) in row.iter_mut().zip(onward) {
        let (old, onward) = (*own, *onward);
        *own = lane(|at| old[at].min(add(onward[at], distance)));
    }
}

/// Calls `update` with each other row, and the row `pivot`.
#[inline(always)]
fn around(cells: &mut [Lane], lanes: usize, pivot: usize, mut update: impl FnMut(&mut [Lane], &[Lane])) {
    let (before, rest) = cells.split_at_mut(pivot * lanes);
    let (pivot, after) = rest.split_at_mut(lanes);
    for mut rows in [before, after] {
        while let Some((row, rest)) = rows.split_at_mut_checked(lanes) {
            update(row, pivot);
            rows = rest;
        }
    }
}

/// Adds a bound that leaves a tight matrix satisfiable, and keeps it tight.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn tighten(cells: &mut [Lane], lanes: usize, plus: usize, minus: usize, bound: i32) {
    around(
        cells,
        lanes,
        minus,
        #[inline(always)]
        |row, onward| {
            let distance = add(cell(row, plus), bound);
            if distance < cell(row, minus) {
                relax(row, distance, onward);
            }
        },
    );
}

/// The same for an upper bound on each clock at once. With `elapses`, the old upper bounds go first.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn cap(cells: &mut [Lane], lanes: usize, ceilings: &[Lane], elapses: bool) -> bool {
    #[inline(always)]
    fn least_sum(row: &[Lane], ceilings: &[Lane]) -> i32 {
        let mut least = OPEN;
        for (own, ceiling) in row.iter().zip(ceilings) {
            let (own, ceiling) = (*own, *ceiling);
            let sums = lane(|at| add(own[at], ceiling[at]));
            least = lane(|at| least[at].min(if ceiling[at] == i32::MAX { i32::MAX } else { sums[at] }));
        }
        least.into_iter().fold(i32::MAX, i32::min)
    }
    if least_sum(&cells[..lanes], ceilings) < 1 {
        return false;
    }
    around(
        cells,
        lanes,
        0,
        #[inline(always)]
        |row, lower_bounds| {
            let (new, old) = (least_sum(row, ceilings), row[0][0]);
            if new < old {
                relax(row, new, lower_bounds);
            } else if elapses {
                row[0][0] = new;
            }
        },
    );
    true
}

/// Floyd and Warshall's algorithm. False if the bounds contradict each other.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn close(cells: &mut [Lane], lanes: usize) -> bool {
    let dimension = cells.len() / lanes;
    for pivot in 0..dimension {
        around(
            cells,
            lanes,
            pivot,
            #[inline(always)]
            |row, onward| {
                let distance = cell(row, pivot);
                if distance != i32::MAX {
                    relax(row, distance, onward);
                }
            },
        );
        if (0..dimension).any(|clock| cell(&cells[clock * lanes..], clock) < 1) {
            return false;
        }
    }
    true
}

#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn all_at_most(small: &[Lane], large: &[Lane]) -> bool {
    small.iter().zip(large).all(|(small, large)| (0..WIDTH).fold(true, |all, at| all & (small[at] <= large[at])))
}

/// Of the finite cells.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn largest_magnitude(cells: &[Lane]) -> i32 {
    cells.as_flattened().iter().map(|cell| if *cell == i32::MAX { 0 } else { cell.wrapping_abs() }).fold(0, i32::max)
}

/// An infinite cell stays the greatest number.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn narrow(wide: &[i32], narrow: &mut [i16]) {
    for (narrow, wide) in narrow.iter_mut().zip(wide) {
        *narrow = (*wide).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
    }
}

/// Without the padding. Each row is written in whole lanes, so `narrow` needs a lane to spare.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn narrow_rows(cells: &[Lane], dimension: usize, narrow: &mut [i16]) {
    for (clock, row) in cells.chunks_exact(dimension.div_ceil(WIDTH)).enumerate() {
        for (out, own) in narrow[clock * dimension..].as_chunks_mut::<WIDTH>().0.iter_mut().zip(row) {
            *out = lane(|at| own[at].clamp(i16::MIN.into(), i16::MAX.into()) as i16);
        }
    }
}

/// The reverse. It reads whole lanes, too.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn widen_rows(narrow: &[i16], dimension: usize, cells: &mut [Lane]) {
    for (clock, row) in cells.chunks_exact_mut(dimension.div_ceil(WIDTH)).enumerate() {
        let lanes = narrow[clock * dimension..].as_chunks::<WIDTH>().0.iter().zip(row);
        for (left, (own, out)) in (1..=dimension as i32).rev().step_by(WIDTH).zip(lanes) {
            *out = lane(|at| if (at as i32 >= left) | (own[at] == i16::MAX) { i32::MAX } else { own[at].into() });
        }
    }
}
