//! The exits of a zone graph that a scheduler may be able to take for ever: those inside its end components.

use surely_budget::meter;
use surely_equations::Matrix;
use surely_equations::graph::end_components;

use super::domain::Domain;
use super::zones::{Exit, Kind, Step, Zones};

pub(super) struct Loops {
    matrix: Matrix,
    /// For each row.
    is_inner: Vec<bool>,
}

impl Loops {
    /// If time `must_diverge`, a step is left out that bounds a clock which nothing in its component resets (Herbreteau and
    /// Srivathsan, "Efficient On-the-Fly Emptiness Check for Timed Büchi Automata").
    pub(super) fn of<D: Domain>(zones: &Zones<D>, must_diverge: bool) -> Self {
        let (matrix, mut is_inner) = skeleton(zones);
        loop {
            let mut is_stable = true;
            for component in end_components(&matrix, &mut is_inner).iter().filter(|_| must_diverge) {
                meter::spend(component.len() as u64 / 4);
                let mut steps = Vec::new();
                for (id, zone) in component.iter().filter_map(|&id| Some((id as usize, zones.list.get(id as usize)?))) {
                    let Kind::Entry(place) = zone.kind else { continue };
                    for (exit, row) in zone.exits.iter().zip(matrix.rows(id)).filter(|(_, row)| is_inner[*row]) {
                        let fired = if let Some(Step::Jump { transition }) = zones.step_of(exit) {
                            Some(transition)
                        } else {
                            None
                        };
                        steps.push((row, zones.domain.bounded_and_reset(place, zones.view, fired)));
                    }
                }
                let reset = steps.iter().fold(0, |all, (_, [_, reset])| all | reset);
                for (row, _) in steps.into_iter().filter(|(_, [bounded, _])| bounded & !reset != 0) {
                    (is_inner[row], is_stable) = (false, false);
                }
            }
            if is_stable {
                return Self { matrix, is_inner };
            }
        }
    }

    /// For each exit of an entry zone.
    pub(super) fn are_inner(&self, zone: usize) -> &[bool] {
        &self.is_inner[self.matrix.rows(zone)]
    }
}

/// The graph as a decision process, with a `true` for each row. After the zones come the branches of the firings.
fn skeleton<D: Domain>(zones: &Zones<D>) -> (Matrix, Vec<bool>) {
    let (mut matrix, mut branches) = (Matrix::new(true), Vec::new());
    let choose = |matrix: &mut Matrix, exits: &[Exit]| {
        for exit in exits {
            matrix.push(exit.to as u32, 1.0);
            matrix.end_row();
        }
        matrix.end_state();
    };
    for zone in &zones.list {
        let Kind::Firing { weights, .. } = &zone.kind else {
            choose(&mut matrix, &zone.exits);
            continue;
        };
        for branch in 0..weights.len() {
            let [first, end] = [branch, branch + 1].map(|it| zone.exits.partition_point(|exit| exit.branch < it));
            matrix.push((zones.list.len() + branches.len()) as u32, 1.0);
            branches.push(&zone.exits[first..end]);
        }
        matrix.end_row();
        matrix.end_state();
    }
    branches.into_iter().for_each(|exits| choose(&mut matrix, exits));
    let rows = vec![true; matrix.row_count()];
    (matrix, rows)
}
