//! Monte-Carlo estimates with a guaranteed error.
