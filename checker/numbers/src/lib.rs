//! Floating point that the engines can rely on. It knows no automaton.

pub mod elementary;
mod integrate;
mod interval;
mod nearest;
mod real;
mod wide;

pub use integrate::runge_kutta;
pub use interval::{Interval, dot};
pub use nearest::{LARGEST, LEAST_PROBABILITY, ROUNDING, TINY};
pub use real::Real;
pub use wide::Wide;

pub type Rational = num_rational::BigRational;
