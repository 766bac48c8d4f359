//! Questions of progress: whether one thing is always followed by another.

use crate::{ActionId, Expr, Span};

/// Each `cause` has or is followed by an `effect`, on each of the `runs`.
#[derive(Clone, Debug)]
pub struct Response {
    pub cause: Occurrence,
    pub effect: Occurrence,
    pub runs: Runs,
}

#[derive(Clone, Debug)]
pub enum Occurrence {
    /// At any instant, also inside a delay. As a cause, it may be `ExprKind::Initial`, alone.
    State(Expr),
    /// A jump on one of these. As an effect, it answers only what came before the jump. As a cause, it is answered by
    /// the state after the jump, or by a later jump.
    Firing(Vec<ActionId>, Span),
}

/// The runs that count. So does, in both cases, one that ends in a deadlock, with all the time that can still pass there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    /// Those in which time grows without bound.
    Divergent,
    /// Also those with endless jumps in a bounded time, as in UPPAAL.
    Maximal,
}

impl Response {
    /// `effect` comes on each run from the start.
    pub fn inevitable(effect: Expr, runs: Runs) -> Self {
        let start = Expr::new(crate::ExprKind::Initial, crate::Type::Bool, effect.span);
        Self { cause: Occurrence::State(start), effect: Occurrence::State(effect), runs }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        [&self.cause, &self.effect].into_iter().filter_map(Occurrence::state)
    }
}

impl Occurrence {
    pub fn state(&self) -> Option<&Expr> {
        match self {
            Self::State(predicate) => Some(predicate),
            Self::Firing(..) => None,
        }
    }

    pub fn fires_on(&self, action: Option<ActionId>) -> bool {
        matches!((self, action), (Self::Firing(actions, _), Some(action)) if actions.contains(&action))
    }
}
