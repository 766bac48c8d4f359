//! The gain of an end component: what it earns in a unit of time, in the long run.
//!
//! By the renewal-reward theorem, a chain's gain is what it earns between two visits to one state, divided by the time
//! between them. With choices it takes `best_gain`.

use surely_numbers::{Interval, ROUNDING, TINY};

use super::best_gain::best_gain;
use super::bias;
use super::system::{Place, System};
use super::value_iteration::solve_system;
use crate::graph::closed;
use crate::matrix::Matrix;
use crate::outcome::{Limit, Termination};
use crate::problem::{Optimum, Problem, truth_value};

/// `rows` are those inside the component, in the order of its `states`. `places` is all zeros before and after.
pub(super) fn gain(
    problem: &Problem,
    states: &[u32],
    rows: &[usize],
    places: &mut [u32],
) -> Result<(Interval, Termination), Limit> {
    if rows.iter().all(|&row| problem.reward(row) == 0.0) {
        return Ok((Interval::ZERO, Termination::Finished));
    }
    if problem.cap == 1.0 && rows.iter().all(|&row| problem.reward(row) > 0.0) {
        return Ok((Interval::ONE, Termination::Finished));
    }
    states.iter().zip(0..).for_each(|(&state, place)| places[state as usize] = place);
    let gain = if problem.matrix.has_choices() {
        with_choices(problem, states, rows, places)
    } else {
        renewal(problem, states, places)
    };
    states.iter().for_each(|&state| places[state as usize] = 0);
    gain.map(|(gain, termination)| (gain.capped(problem.cap), termination))
}

pub(super) fn renewal(problem: &Problem, states: &[u32], places: &[u32]) -> Result<(Interval, Termination), Limit> {
    if let Some(gain) = bias::gain(problem, states, places) {
        return Ok(gain);
    }
    let home = busiest(problem.matrix, |state| state, states[states.len() - 1] as usize, states, places);
    let per_cycle = |earned: &dyn Fn(usize) -> f64| {
        let place =
            |state: usize| if state == home { Place::Outside(Interval::ZERO) } else { Place::Inside(places[state]) };
        let solved = solve_system(problem, &System::extract(problem, states, earned, place), problem.epsilon / 4.0);
        solved.map(|(values, termination)| (values[places[home] as usize], termination))
    };
    let (reward, first) = per_cycle(&|state| problem.reward(state))?;
    let (time, second) = per_cycle(&|state| problem.time_in(state))?;
    // Something is earned, so an underflow must not pass for 0.
    let gain = Interval { low: reward.low / time.high, high: (reward.high / time.low).max(TINY) };
    Ok((gain.finite().widened(4.0 * ROUNDING), first.max(second)))
}

/// The state that a short run from `start` visits most, so that cycles are short. Any state would be correct.
pub(super) fn busiest(
    matrix: &Matrix,
    row_of: impl Fn(usize) -> usize,
    start: usize,
    states: &[u32],
    places: &[u32],
) -> usize {
    let (mut visits, mut random) = (vec![0_u32; states.len()], 1_u64);
    let mut state = start;
    for _ in 0..(4 * states.len()).clamp(256, 1 << 20) {
        random = random.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
        let mut left = (random >> 11) as f64 / (1_u64 << 53) as f64;
        let drawn = matrix.entries(row_of(state)).find(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        let next = drawn.map_or(state, |(target, _)| target);
        visits[places[next] as usize] += u32::from(next != state);
        state = next;
    }
    states.iter().zip(visits).max_by_key(|(_, visits)| *visits).map_or(state, |(&state, _)| state as usize)
}

fn with_choices(
    problem: &Problem,
    states: &[u32],
    rows: &[usize],
    places: &[u32],
) -> Result<(Interval, Termination), Limit> {
    let mut matrix = Matrix { error: problem.matrix.error, ..Matrix::new(true) };
    let mut remaining = rows.iter().peekable();
    for &state in states {
        while let Some(&row) = remaining.next_if(|row| problem.matrix.rows(state as usize).contains(row)) {
            problem.matrix.entries(row).for_each(|(target, weight)| matrix.push(places[target], weight));
            matrix.end_row();
        }
        matrix.end_state();
    }
    let is_max = problem.optimum == Optimum::Max;
    let mut ideal: Vec<bool> = rows
        .iter()
        .map(|&row| if is_max { problem.cap == 1.0 && problem.reward(row) > 0.0 } else { problem.reward(row) == 0.0 })
        .collect();
    for (place, &state) in states.iter().enumerate() {
        if is_max && problem.cap == 1.0 && problem.is_immediate(state as usize) {
            ideal[matrix.rows(place)].fill(true);
        }
    }
    if closed(&matrix, &mut ideal).contains(&true) {
        return Ok((truth_value(is_max), Termination::Finished));
    }
    let exit_rates: Vec<f64> =
        states.iter().filter_map(|&state| problem.exit_rates.get(state as usize)).copied().collect();
    let (terminals, rewards) = (vec![None; states.len()], rows.iter().map(|&row| problem.reward(row)).collect());
    best_gain(&Problem { matrix: &matrix, exit_rates: &exit_rates, terminals: &terminals, rewards, ..*problem })
}
