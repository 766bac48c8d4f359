//! What a language asks of the beginning and the end of a run.

use crate::Expr;

#[derive(Clone, Debug)]
pub enum Strictness {
    /// The invariants clip the initial states, and time may stop anywhere.
    Lenient,
    /// Every declared start must be a real one, and time may end only on purpose.
    Strict {
        start_intervals: Vec<StartInterval>,
        /// The invariants that stand outside any mode. Only these can be a horizon.
        global_invariants: Vec<Expr>,
    },
}

/// The `in [low, high]` of a declaration, where the ends are not both constant.
#[derive(Clone, Debug)]
pub struct StartInterval {
    /// Its positions among the conjuncts of `Network::initial`. The ends read only what was declared before.
    pub conjuncts: std::ops::Range<usize>,
    /// `low > high`.
    pub is_empty: Expr,
}
