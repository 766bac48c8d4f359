//! What a PHAVer program computes, as sets of states that are evaluated only when a question needs them.

#[derive(Clone, Debug, Default)]
pub struct Script {}

#[derive(Clone, Debug)]
pub enum Query {}
