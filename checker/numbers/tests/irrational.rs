//! Enclosures against known digits and identities, and the functions on doubles against the enclosures.
#![allow(clippy::unwrap_used)]

use num_traits::{One, Signed, Zero};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_numbers::elementary::{self, ELEMENTARY_ERROR};
use surely_numbers::{Interval, Rational, Real};

fn fraction(text: &str) -> Rational {
    let (whole, digits) = text.split_once('.').unwrap_or((text, ""));
    format!("{whole}{digits}/1{}", "0".repeat(digits.len())).parse().unwrap()
}

fn real(number: f64, bits: u32) -> Real {
    Real::new(&Rational::from_float(number).unwrap(), bits)
}

fn ends(real: &Real) -> (Rational, Rational) {
    (real.low().unwrap(), -real.negated().low().unwrap())
}

fn contains(real: &Real, number: &Rational) -> bool {
    let (low, high) = ends(real);
    low <= *number && *number <= high
}

/// Of both signs, from 1e-18 to 700 in size.
fn arguments(count: usize) -> impl Iterator<Item = f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let scales = [1e-17, 1e-6, 0.45, 1.0, 4.0, 700.0].into_iter().cycle().take(count);
    scales.map(move |scale| scale * random.random_range(-1.0..1.0))
}

/// The digits are those of Python's `decimal`.
#[test]
fn known_digits_are_enclosed_at_every_precision() {
    for bits in [8, 30, 64, 150] {
        let of = |text: &str| Real::new(&fraction(text), bits);
        let two_thirds = of("2").over(&of("3")).unwrap();
        for (found, digits) in [
            (of("1").exp(), "2.718281828459045235360287471352662497757247093699959574966967627724077"),
            (
                of("-50").exp(),
                "0.0000000000000000000001928749847963917783017342816527012574752832651230262910897809103820512",
            ),
            (of("10").ln(), "2.302585092994045684017991454684364207601101488628772976033327900967573"),
            (two_thirds.ln(), "-0.4054651081081643819780131154643491365719904234624941976140143241441006"),
            (of("2").sqrt(), "1.414213562373095048801688724209698078569671875376948073176679737990732"),
        ] {
            let found = found.unwrap();
            assert!(contains(&found, &fraction(digits)) && found.is_precise_to(bits - 4), "{digits} in {bits} bits");
        }
    }
}

#[test]
fn inverse_functions_lead_back() {
    for x in arguments(120) {
        let (exact, number, size) = (Rational::from_float(x).unwrap(), real(x, 140), real(x.abs(), 140));
        let back = number.exp().unwrap().ln().unwrap();
        assert!(contains(&back, &exact) && back.is_precise_to(50), "{x}");
        assert!(contains(&size.ln().unwrap().exp().unwrap(), &exact.abs()), "{x}");
        assert!(contains(&size.sqrt().unwrap().power(2).unwrap(), &exact.abs()), "{x}");
        assert!(contains(&number.power(-3).unwrap(), &exact.pow(-3)), "{x}");
        assert!(contains(&number.least(&size.negated()).plus(&number.greatest(&size)), &Rational::zero()), "{x}");
    }
}

#[test]
fn outside_its_domain_a_function_has_no_value() {
    let (zero, negative) = (real(0.0, 64), real(-2.0, 64));
    assert!(
        [zero.ln(), negative.ln(), negative.sqrt(), negative.over(&zero), real(1e30, 64).exp()]
            .iter()
            .all(Option::is_none)
    );
    assert_eq!([zero.sqrt(), real(1.0, 64).ln()].map(|it| it.unwrap().bounds()), [Interval::ZERO; 2]);
    let tiny = real(-1e9, 64).exp().unwrap();
    assert!(tiny.sign().unwrap().is_gt() && tiny.bounds() == Interval::new(0.0, 0f64.next_up()));
}

#[test]
fn the_functions_on_doubles_keep_well_within_their_stated_error() {
    let check = |found: f64, truth: Real, x: f64| {
        let truth = truth.low().unwrap();
        let error = ((Rational::from_float(found).unwrap() - &truth) / truth).abs();
        assert!(error < Rational::from_float(ELEMENTARY_ERROR / 2.0).unwrap(), "{x}");
    };
    let minus_one = Real::new(&-Rational::one(), 150);
    for x in arguments(900) {
        let power = real(x, 150).exp().unwrap();
        check(elementary::exp_minus_one(x), power.plus(&minus_one), x);
        check(elementary::exp(x), power, x);
        for y in [x.abs(), x.exp()].into_iter().filter(|y| *y != 1.0) {
            check(elementary::ln(y), real(y, 100).ln().unwrap(), y);
        }
    }
}

#[test]
fn bounds_hold_at_the_ends_of_the_doubles() {
    let inf = f64::INFINITY;
    assert_eq!(Interval::EVERYTHING.exp(), Interval::NOT_NEGATIVE);
    assert_eq!(Interval::NOT_NEGATIVE.ln(), Interval::EVERYTHING);
    assert_eq!([Interval::INFINITE.exp(), Interval::INFINITE.ln(), Interval::INFINITE.sqrt()], [Interval::INFINITE; 3]);
    let (small, large) = (Interval::point(-800.0).exp(), Interval::point(800.0).exp());
    assert!(small.low == 0.0 && small.high > 0.0 && large.low.is_finite() && large.high == inf);
    for x in arguments(120) {
        let truth = real(x, 100).exp().unwrap().bounds();
        assert_eq!(Interval::point(x).exp().hull(truth), Interval::point(x).exp());
        let truth = real(x.abs(), 100).ln().unwrap().bounds();
        assert_eq!(Interval::point(x.abs()).ln().hull(truth), Interval::point(x.abs()).ln());
    }
}
