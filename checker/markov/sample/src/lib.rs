//! Monte-Carlo estimates with a guaranteed error.

use surely_engine::{Answer, Budget, Settings};
use surely_model::{Check, Network};

pub fn check(_network: &Network, _check: &Check, _settings: &Settings, _budget: &Budget) -> Answer {
    Answer::unknown("sampling does not take this property")
}
