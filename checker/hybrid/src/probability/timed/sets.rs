//! The operations on a difference-bound matrix that the zone graph needs.

use surely_dbm::{Bound, Constraint, Zone};
use surely_system::Direction;

use super::Guard;
use crate::probability::domain::Convex;

impl Convex for Zone {
    type Condition = Guard;
    type Flow = ();
    type Key = Self;

    const COST: u64 = 1;

    fn meet(&self, guard: &Guard) -> Option<Self> {
        guard.iter().all(|side| Zone::meets(self, *side)).then(|| self.with(guard.iter().copied()))?
    }

    fn meets(&self, guard: &Guard) -> bool {
        let mut open = guard.iter().filter(|side| !self.entails(**side));
        match (open.next(), open.next()) {
            (None, _) => true,
            (Some(only), None) => Zone::meets(self, *only),
            _ => self.meet(guard).is_some(),
        }
    }

    fn satisfies(&self, guard: &Guard) -> bool {
        guard.iter().all(|side| self.entails(*side))
    }

    fn condition(&self) -> Guard {
        self.constraints().collect()
    }

    fn condition_within(&self, context: &Self) -> Guard {
        self.constraints().filter(|side| !context.entails(*side)).collect()
    }

    fn includes(&self, other: &Self) -> bool {
        Zone::includes(self, other)
    }

    fn difference(&self, other: &Self) -> Vec<Self> {
        let mut rest = Vec::new();
        self.clone().subtract(other, &mut rest);
        rest
    }

    fn around(self, other: Self) -> Self {
        self.hull(&other)
    }

    fn elapse(&self, (): &(), direction: Direction) -> impl Iterator<Item = Self> {
        let mut zone = self.clone();
        match direction {
            Direction::Forward => Zone::elapse(&mut zone),
            Direction::Backward => zone.rewind(),
        }
        std::iter::once(zone)
    }

    /// The bounds that the delay leaves behind become strict.
    fn elapse_positive(&self, flow: &(), direction: Direction) -> Option<Self> {
        let sides =
            (1..self.dimension() as u16).map(|it| if direction == Direction::Forward { (0, it) } else { (it, 0) });
        let strict = sides.filter_map(|(plus, minus)| {
            let bound = Some(self.bound(plus, minus)).filter(|bound| bound.is_finite())?;
            Some(Constraint { plus, minus, bound: Bound::below(bound.constant()) })
        });
        Convex::elapse(self, flow, direction).next()?.with(strict)
    }

    fn widened(&self, old: Option<&Self>, universe: &Self) -> Self {
        universe
            .with(old.unwrap_or(universe).constraints().filter(|side| self.entails(*side)))
            .expect("it holds both sets")
    }

    fn key(&self) -> Self {
        self.clone()
    }

    fn covers(key: &Self, other: &Self) -> bool {
        key.includes(other)
    }

    fn union(key: &Self, other: &Self) -> Option<Self> {
        let hull = key.hull(other);
        let mut beyond =
            key.constraints().filter(|side| !hull.entails(*side)).filter_map(|it| hull.with([it.negated()]));
        let is_convex = beyond.all(|part| other.includes(&part));
        drop(beyond);
        is_convex.then_some(hull)
    }
}
