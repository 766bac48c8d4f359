//! Exact convex polyhedra with strict bounds.
