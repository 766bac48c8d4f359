//! Clock values that lie on a grid, or as near to it as one likes.
//!
//! A value is a multiple of `SPAN` for its point of the grid, plus a small rank that stands for an infinitesimal. So the
//! ranks name a region, and the multiples one of its corners.

use num_integer::Integer;
use smallvec::SmallVec;
use surely_dbm::{Constraint, NO_LIMIT, Origin};

use crate::probability::timed::{Room, Timed};

/// More than twice any rank.
const SPAN: i64 = 128;

/// From clock 0, and without the time.
pub(super) type Point = SmallVec<[i64; 8]>;

pub(super) struct Grid {
    /// It divides all constants.
    pub step: i32,
    /// If differences are compared, the gap between two clocks beyond which no test can tell its size.
    widest_gap: Option<i64>,
}

fn rank(value: i64) -> i64 {
    (value + SPAN / 2).rem_euclid(SPAN) - SPAN / 2
}

impl Grid {
    pub(super) fn of(timed: &Timed) -> Self {
        let tests = || timed.rooms().flat_map(Room::tests);
        let origins = timed.rooms().flat_map(|room| &room.edges).flat_map(|edge| edge.effect.origins.iter().flatten());
        let starts = timed.starts.iter().flat_map(|(_, values)| values).copied();
        let constants = tests().map(|test| test.bound.constant()).chain(origins.map(|it| it.offset)).chain(starts);
        let (step, largest) = constants.fold((0, 0), |(step, largest), it| (it.gcd(&step), it.abs().max(largest)));
        let step = step.max(1);
        Self { step, widest_gap: tests().any(|test| test.is_diagonal()).then_some(2 * i64::from(largest / step) + 2) }
    }

    #[inline]
    pub(super) fn value(&self, constant: i32) -> i64 {
        i64::from(constant / self.step) * SPAN
    }

    #[inline]
    pub(super) fn satisfies(&self, point: &[i64], guard: &[Constraint]) -> bool {
        guard.iter().all(|&Constraint { plus, minus, bound }| {
            let difference = (point[usize::from(plus)] - point[usize::from(minus)]) * i64::from(self.step);
            difference + i64::from(bound.is_strict()) <= i64::from(bound.constant()) * SPAN
        })
    }

    pub(super) fn reset(&self, point: &[i64], origins: &[Origin]) -> Point {
        point
            .iter()
            .zip(origins)
            .map(|(value, it)| if it.clock == 0 { self.value(it.offset) } else { *value })
            .collect()
    }

    /// The greatest value of a clock that can matter. With none, no value does.
    fn ceiling(&self, room: &Room, clock: usize) -> Option<i64> {
        let limit = Some(room.limits[clock][0].max(room.limits[clock][1])).filter(|limit| *limit != NO_LIMIT)?;
        Some(if self.widest_gap.is_some() { i64::MAX } else { self.value(limit) })
    }

    /// The clocks whose values matter.
    pub(super) fn active(&self, room: &Room, point: &[i64]) -> SmallVec<[usize; 8]> {
        (1..point.len()).filter(|&clock| self.ceiling(room, clock).is_some_and(|it| point[clock] <= it)).collect()
    }

    /// Makes it the one point that stands for all with the same future.
    pub(super) fn normalize(&self, room: &Room, point: &mut Point) {
        let mut active = self.active(room, point);
        for clock in (1..point.len()).filter(|clock| !active.contains(clock)) {
            point[clock] = self.ceiling(room, clock).map_or(0, |ceiling| ceiling + SPAN);
        }
        let mut ranks: SmallVec<[i64; 8]> =
            active.iter().map(|&clock| rank(point[clock])).filter(|it| *it != 0).collect();
        if !ranks.is_empty() {
            ranks.push(0);
            ranks.sort_unstable();
            ranks.dedup();
            let position = |rank: i64| ranks.partition_point(|other| *other < rank) as i64;
            active.iter().for_each(|&it| point[it] += position(rank(point[it])) - position(0) - rank(point[it]));
        }
        let Some(widest) = self.widest_gap else { return };
        active.sort_unstable_by_key(|&clock| point[clock]);
        let (mut old, mut new) = (0, 0);
        for clock in active {
            let corner = point[clock] - rank(point[clock]);
            (old, new) = (corner, new + (corner - old).min(widest * SPAN));
            point[clock] += new - corner;
        }
    }

    /// The most steps that bring no `active` clock past one of the room's constants.
    pub(super) fn free_steps(&self, constants: &[Vec<i64>], active: &[usize], point: &[i64]) -> u32 {
        let steps = active.iter().filter_map(|&clock| {
            let next = constants[clock].get(constants[clock].partition_point(|it| *it < point[clock]))?;
            Some((next - (point[clock] - rank(point[clock]))) / SPAN)
        });
        steps.min().unwrap_or(1).max(1) as u32
    }

    /// For each clock, in order.
    pub(super) fn constants(&self, room: &Room) -> Vec<Vec<i64>> {
        let ceiling = |clock| self.ceiling(room, clock).filter(|it| *it < i64::MAX).into_iter().collect();
        let mut constants: Vec<Vec<i64>> = (0..room.limits.len()).map(ceiling).collect();
        for test in room.tests().filter(|test| !test.is_diagonal()) {
            constants[usize::from(test.plus + test.minus)].push(self.value(test.bound.constant().abs()));
        }
        constants.iter_mut().for_each(|own| own.sort_unstable());
        constants
    }
}

pub(super) fn advance(point: &mut Point, active: &[usize], steps: u32) {
    active.iter().for_each(|&clock| point[clock] += i64::from(steps) * SPAN);
}

/// Whether a clock is on the grid, so that the region is left at once.
pub(super) fn is_thin(point: &[i64], active: &[usize]) -> bool {
    active.iter().any(|&clock| rank(point[clock]) == 0)
}

/// Goes to the next region at the same corner, in no time. False at the first corner of a region, from where time leads to
/// its last: the ranks are then changed to those that it has there.
pub(super) fn creep(point: &mut Point, active: &[usize]) -> bool {
    let ranks = || active.iter().map(|&clock| rank(point[clock]));
    let (is_thin, is_behind, greatest) =
        (ranks().any(|it| it == 0), ranks().any(|it| it < 0), ranks().max().unwrap_or(0));
    for &clock in active {
        point[clock] += match rank(point[clock]) {
            own if is_thin => i64::from(own >= 0),
            own if is_behind => i64::from(own < 0),
            _ => -greatest - 1,
        };
    }
    is_thin || is_behind
}
