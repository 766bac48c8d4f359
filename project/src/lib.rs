//! Finds, decodes and configures the files that make up one check.
