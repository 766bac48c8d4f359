//! Compares a region with the one that its check expects, as sets.

use surely_engine::Agreement;
use surely_model::Expected;
use surely_polyhedra::Polyhedron;

use crate::job::Job;
use crate::parameters::Parameters;
use crate::polyhedral::{States, subtract};

/// Only the declared values count. None if the check expects no condition, or one that has no value somewhere.
pub(super) fn agreement(job: Job, parameters: &Parameters, found: &[Polyhedron]) -> Option<Agreement> {
    let Expected::Region(condition) = &job.check.expectation.as_ref()?.answer else { return None };
    let system = job.system;
    // The condition reads only parameters, so it is the same in every location.
    let section = system.section(States::Where(condition), *system.locations_of(States::Initial).first()?);
    if !section.faults.is_empty() {
        return None;
    }
    let declared = parameters.declared();
    let pieces = declared.iter().flat_map(|set| section.pieces.iter().filter_map(|piece| set.meet(piece)));
    let expected: Vec<Polyhedron> = pieces.collect();
    let example = |sets: &[Polyhedron], holes: &[Polyhedron]| {
        let point = subtract(sets.to_vec(), holes).iter().find_map(Polyhedron::point)?;
        Some(system.space.show(parameters.reals.iter().copied(), &point))
    };
    let lacking = example(&expected, found).map(Agreement::Lacks);
    Some(lacking.or_else(|| example(found, &expected).map(Agreement::Exceeds)).unwrap_or(Agreement::Same))
}
