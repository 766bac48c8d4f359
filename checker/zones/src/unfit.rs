//! Why zones leave a question to another engine.

use surely_engine::Refusal;

/// It goes on from "zones cannot answer this:".
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unfit(pub &'static str);

pub(crate) type Fit<T> = Result<T, Unfit>;

pub(crate) const TOO_LARGE: Unfit = Unfit("a time is too large, or too finely divided, for their whole numbers");
pub(crate) const TOO_MANY_CASES: Unfit = Unfit("a condition on clocks has too many cases");
pub(crate) const NOT_EXACT: Unfit = Unfit("it needs exact sets, which clocks that pause or drift do not have");
pub(crate) const NO_RUN: Unfit = Unfit("no run follows the path that they found");

impl From<Unfit> for Refusal {
    fn from(Unfit(reason): Unfit) -> Self {
        Self::unsupported(format!("zones cannot answer this: {reason}"))
    }
}

pub(crate) fn require(condition: bool, reason: &'static str) -> Fit<()> {
    if condition { Ok(()) } else { Err(Unfit(reason)) }
}
