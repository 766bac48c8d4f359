//! What a model text means: networks of automata, properties and source spans.
