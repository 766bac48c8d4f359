//! Pictures of models, traces and results.
