//! Picks an engine, keeps the budget, replays traces and returns an outcome.
