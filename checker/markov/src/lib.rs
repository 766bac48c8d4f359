//! The compiled next-state function and path monitors of a Markov model.
