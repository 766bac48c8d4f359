//! Reads .sure, PRISM, PHAVer and SpaceEx text into a model, symbols and diagnostics.
