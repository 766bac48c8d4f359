//! Renamings of variables that leave the model and what is observed as they are.

use surely_markov::Chain;

use super::Observed;

#[derive(Debug)]
pub(crate) enum Symmetry {}

impl Symmetry {
    pub(crate) fn find(_: &Chain, _: &Observed) -> Option<Self> {
        None
    }

    pub(crate) fn keeps(&self, _: &Chain, _: &Observed) -> bool {
        match *self {}
    }

    pub(crate) fn represent(&self, _: &mut [u64]) {
        match *self {}
    }
}
