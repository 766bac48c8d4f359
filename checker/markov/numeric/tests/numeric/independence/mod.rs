//! Groups that are solved apart: random models against the plain build, and large ones against closed forms.

mod large;
mod random;

use surely_engine::Answer;

fn is_apart(answer: &Answer) -> bool {
    answer.stats.contains_key("independent_groups")
}
