//! Reachability of linear hybrid automata.
