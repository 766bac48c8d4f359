//! The switches of the engine. They change the speed and never the verdict.

use surely_engine::Settings;

/// It shares `symmetry` and `dead-variables` with the polyhedra, which list them.
pub(crate) const TECHNIQUES: &[(&str, &str)] = &[
    ("clock-bounds", "tell zones apart only by the lower and upper bounds that their location may still meet"),
    ("promotion", "expand a zone first when it replaces one that has been expanded"),
    ("walks", "look for a deep violation by random and guided runs over zones"),
];

#[derive(Clone, Copy)]
pub(crate) struct Techniques {
    pub clock_bounds: bool,
    pub promotion: bool,
    pub walks: bool,
    pub dead_variables: bool,
    pub symmetry: bool,
    /// Symmetry was asked for by name, so it is sought however short the search is.
    pub symmetry_at_once: bool,
    /// Likewise.
    pub walks_at_once: bool,
}

impl Techniques {
    pub(crate) fn new(settings: &Settings) -> Self {
        let on = |name| settings.techniques.get(name).copied().unwrap_or(true);
        let named = |name| settings.techniques.get(name) == Some(&true);
        Self {
            clock_bounds: on("clock-bounds"),
            promotion: on("promotion"),
            walks: on("walks"),
            dead_variables: on("dead-variables"),
            symmetry: on("symmetry"),
            symmetry_at_once: named("symmetry"),
            walks_at_once: named("walks"),
        }
    }
}
