//! Turns a small register program into machine code.
