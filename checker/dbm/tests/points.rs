//! Each operation against its definition, on the points of a grid that meets every region.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use surely_dbm::{Antichain, Bound, Ceilings, Constraint, Federation, Footprint, Limits, NO_LIMIT, Origin, Zone};

/// Points are in thirds, and the points that match or precede them in sixths.
const UNIT: i32 = 6;
const CLOCKS: u16 = 2;
const FAR: i32 = 16;

type Point = [i32; 3];

fn holds(constraint: Constraint, point: Point) -> bool {
    let difference = point[usize::from(constraint.plus)] - point[usize::from(constraint.minus)];
    let limit = constraint.bound.constant() * UNIT;
    difference < limit || (difference == limit && !constraint.bound.is_strict())
}

fn has(zone: &Zone, point: Point) -> bool {
    let pairs = (0..=CLOCKS).flat_map(|plus| (0..=CLOCKS).map(move |minus| (plus, minus)));
    let mut all = pairs.map(|(plus, minus)| Constraint { plus, minus, bound: zone.bound(plus, minus) });
    all.all(|constraint| !constraint.bound.is_finite() || holds(constraint, point))
}

fn grid(end: i32) -> impl Iterator<Item = Point> {
    let axis = move || (0..=end * UNIT).step_by(2);
    axis().flat_map(move |x| axis().map(move |y| [0, x, y]))
}

fn constraint() -> impl Strategy<Value = Constraint> {
    (0..=CLOCKS, 1..=CLOCKS, -3..=3, any::<bool>()).prop_map(|(plus, step, constant, is_strict)| Constraint {
        plus,
        minus: (plus + step) % (CLOCKS + 1),
        bound: Bound::new(constant, is_strict),
    })
}

fn zone() -> impl Strategy<Value = Zone> {
    prop::collection::vec(constraint(), 0..5).prop_map(|constraints| {
        constraints.into_iter().fold(Zone::universe(3), |zone, constraint| zone.with([constraint]).unwrap_or(zone))
    })
}

/// Tight bounds are unique, so a zone that is built anew from them is the same.
fn is_tight(zone: &Zone) -> bool {
    Zone::universe(zone.dimension()).with(zone.constraints()).as_ref() == Some(zone)
}

fn shifted(point: Point, delay: i32) -> Point {
    [0, point[1] + delay, point[2] + delay]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn constraints_cut(constraints in prop::collection::vec(constraint(), 0..5)) {
        let zone = Zone::universe(3).with(constraints.clone());
        prop_assert!(zone.as_ref().is_none_or(is_tight));
        for point in grid(8) {
            let expected = constraints.iter().all(|constraint| holds(*constraint, point));
            prop_assert_eq!(zone.as_ref().is_some_and(|zone| has(zone, point)), expected);
        }
    }

    #[test]
    fn time_passes_both_ways(zone in zone()) {
        let (mut later, mut earlier) = (zone.clone(), zone.clone());
        later.elapse();
        earlier.rewind();
        prop_assert!(is_tight(&later) && is_tight(&earlier));
        for point in grid(7) {
            prop_assert_eq!(has(&later, point), (0..=FAR * UNIT).any(|delay| has(&zone, shifted(point, -delay))));
            prop_assert_eq!(has(&earlier, point), (0..=FAR * UNIT).any(|delay| has(&zone, shifted(point, delay))));
        }
    }

    #[test]
    fn ceilings_are_constraints(zone in zone(), tops in [0..6, 0..6], is_strict: bool, elapses: bool, count in 0..=2_usize) {
        let mut ceilings = Ceilings::default();
        ceilings.clear(3);
        (1..).zip(tops).take(count).for_each(|(clock, top)| ceilings.lower(clock, Bound::new(top, is_strict)));
        let (mut capped, mut plain) = (zone.clone(), zone);
        if elapses {
            plain.elapse();
        }
        prop_assert_eq!(capped.cap(&ceilings, elapses).then_some(capped), plain.with(ceilings.constraints()));
    }

    #[test]
    fn a_paused_clock_loses_no_point(zone in zone()) {
        let mut later = zone.clone();
        later.elapse_some(&[false, true, false]);
        prop_assert!(is_tight(&later));
        for point in grid(6).filter(|point| has(&zone, *point)) {
            prop_assert!(has(&later, point) && has(&later, [0, point[1] + 50, point[2]]));
        }
        prop_assert_eq!(later.bound(2, 0), zone.bound(2, 0));
    }

    #[test]
    fn resets_go_both_ways(zone in zone(), within in zone(), offset in 0..3) {
        let origins = [Origin::default(), Origin { clock: 2, offset: 0 }, Origin { clock: 0, offset }];
        let (mut image, preimage) = (Zone::default(), zone.preimage(&origins, &within));
        image.assign(&zone, &origins);
        prop_assert!(is_tight(&image));
        for point in grid(7) {
            let has_source = (0..=FAR * UNIT).any(|other| has(&zone, [0, other, point[1]]));
            prop_assert_eq!(has(&image, point), point[2] == offset * UNIT && has_source);
            let leads_there = has(&within, point) && has(&zone, [0, point[2], offset * UNIT]);
            prop_assert_eq!(preimage.as_ref().is_some_and(|zone| has(zone, point)), leads_there);
        }
    }

    #[test]
    fn unions_and_differences(first in zone(), second in zone(), hole in zone()) {
        let mut union: Federation = [first.clone(), second.clone()].into_iter().collect();
        union.fuse();
        let is_covered = grid(FAR).all(|point| !has(&hole, point) || has(&first, point) || has(&second, point));
        prop_assert_eq!(union.includes(&hole), is_covered);
        union.remove(&hole);
        let both = first.intersection(&second);
        for point in grid(8) {
            let expected = (has(&first, point) || has(&second, point)) && !has(&hole, point);
            prop_assert_eq!(union.zones().iter().any(|zone| has(zone, point)), expected);
            prop_assert_eq!(both.as_ref().is_some_and(|zone| has(zone, point)), has(&first, point) && has(&second, point));
        }
    }

    #[test]
    fn packing_loses_nothing(zone in zone(), top in prop_oneof![Just(9), Just(16_383), Just(900_000)], extra in 0..9_usize) {
        let origins: Vec<_> = (0..3).chain(std::iter::repeat_n(1, extra)).map(|clock| Origin { clock, offset: 0 }).collect();
        let (mut large, mut back, mut words) = (Zone::default(), Zone::default(), Vec::new());
        large.assign(&zone.with([Constraint::at_most(1, top)]).expect("no lower bound is that high"), &origins);
        prop_assert!(large.pack(&mut words));
        back.unpack(large.dimension(), &words);
        prop_assert_eq!(back, large);
    }

    #[test]
    fn footprints_decide_simulation(
        old in zone(), new in zone(), lower in [NO_LIMIT..4, NO_LIMIT..4], upper in prop::collection::vec(0..4, 0..=2), is_wide: bool,
    ) {
        let matches = |point: Point, other: Point| (0..2).all(|at| {
            let (own, other, upper) = (point[at + 1], other[at + 1], upper.get(at).copied().unwrap_or(NO_LIMIT));
            (other >= own || other > lower[at] * UNIT) && (other <= own || own > upper * UNIT)
        });
        let is_matched = |small: &Zone, large: &Zone| grid(10).filter(|point| has(small, *point)).all(|point| {
            let axis = |at: usize| (0..=FAR * UNIT).filter(move |value| {
                let mut other = point;
                other[at] = *value;
                matches(point, other)
            });
            has(large, point) || axis(1).any(|x| axis(2).any(|y| has(large, [0, x, y])))
        });
        // A third clock that stays at 0 has a limit that needs wide cells.
        let origins = [0, 1, 2, 0].map(|clock| Origin { clock, offset: 0 });
        let third = if is_wide { 100_000 } else { NO_LIMIT };
        let limits = Limits { lower: vec![0, lower[0], lower[1], third], upper: [&[0], upper.as_slice()].concat() };
        let [old_print, new_print] = [&old, &new].map(|zone| {
            let (mut larger, mut footprint) = (Zone::default(), Footprint::default());
            larger.assign(zone, &origins);
            footprint.take(&larger, &limits, []);
            footprint
        });
        let (mut chain, mut dropped) = (Antichain::default(), Vec::new());
        chain.push(&old_print, 7);
        let is_covered = is_matched(&new, &old);
        prop_assert_eq!(chain.find_or_make_room(&new_print, &mut dropped), is_covered.then_some(7));
        prop_assert_eq!(dropped == [7], !is_covered && is_matched(&old, &new));
    }
}
