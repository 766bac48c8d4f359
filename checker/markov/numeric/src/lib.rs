//! Sound numerical solution of Markov models.
