//! Sums that do not round, so that the order of their terms does not matter.

use serde::{Deserialize, Serialize};

const FRACTION_BITS: u32 = 52;
/// The least double is 2 to this power.
const LEAST_EXPONENT: i32 = -1074;

/// A multiple of the least double, in words from the lowest up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ExactSum(Vec<u64>);

impl ExactSum {
    /// The term must not be negative. Infinity counts as the greatest double.
    pub(crate) fn add(&mut self, term: f64) {
        let bits = term.abs().min(f64::MAX).to_bits();
        let position = ((bits >> FRACTION_BITS) as usize).saturating_sub(1);
        let significand = bits - ((position as u64) << FRACTION_BITS);
        self.add_at(position / 64, u128::from(significand) << (position % 64));
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.0.iter().enumerate().for_each(|(word, &bits)| self.add_at(word, bits.into()));
    }

    fn add_at(&mut self, mut word: usize, mut carry: u128) {
        while carry != 0 {
            if self.0.len() <= word {
                self.0.resize(word + 1, 0);
            }
            carry += u128::from(self.0[word]);
            (self.0[word], carry, word) = (carry as u64, carry >> 64, word + 1);
        }
    }

    pub(crate) fn to_f64(&self) -> f64 {
        // In two halves, as the power alone may be no double.
        let scaled = |bits: u64, exponent: i32| bits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent / 2);
        self.0.iter().zip(0..).fold(0.0, |sum, (&bits, word)| sum + scaled(bits, 64 * word + LEAST_EXPONENT))
    }
}

#[cfg(test)]
mod tests {
    use super::ExactSum;

    fn sum(terms: impl IntoIterator<Item = f64>) -> ExactSum {
        let mut sum = ExactSum::default();
        terms.into_iter().for_each(|term| sum.add(term));
        sum
    }

    #[test]
    fn one_term_comes_back_as_it_was() {
        for term in [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 0.1, 1.0, 3e300, f64::MAX] {
            assert_eq!(sum([term]).to_f64(), term);
        }
    }

    #[test]
    fn small_terms_are_not_lost_and_grouping_does_not_matter() {
        let terms = || [1e16].into_iter().chain([0.25; 4000]);
        assert_eq!(sum(terms()).to_f64(), 1e16 + 1000.0);
        let mut halves = sum(terms().skip(77));
        halves.merge(&sum(terms().take(77)));
        assert_eq!(halves, sum(terms()));
    }
}
