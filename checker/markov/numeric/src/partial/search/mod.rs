//! Grows a part along the scheduler that its bounds prefer, for a goal with no bound on the path.
//!
//! Each round solves the part twice: as if each open state were as good for the scheduler as a state can be, and as if
//! it were as bad. The value lies between the two, whichever states were visited, and `bounds` has all that this rests
//! on. `growth` then visits the open states that the hopeful scheduler is likeliest to get to, as LAO* does.

mod aim;
mod bounds;
mod growth;
mod trace;

use surely_markov::{Chain, Formula};

pub(super) use self::aim::Aim;
use super::relaxation::Relaxation;

/// What a search holds for a state, with what a round needs besides a snapshot.
pub(super) const BYTES_PER_STATE: usize = 80;

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Unsettled,
    Goal,
    /// The path has failed.
    Lost,
    /// No path leads to the goal.
    DeadEnd,
}

/// What is known of a state. Its values are merits: signed so that the scheduler prefers the greater.
#[derive(Clone, Copy)]
struct Knowledge {
    /// With the open states at their best.
    hope: f64,
    /// With them at their worst. Unless it is less than the hope, no visit can tell more about this state.
    assured: f64,
    /// The position among its rows of the one that the hopeful scheduler takes.
    choice: Option<u32>,
    /// A guess at the steps to the goal.
    distance: Option<u16>,
    status: Status,
    /// Its one row leads to the same state with the dead variables reset.
    is_link: bool,
}

pub(super) struct Search<'p> {
    aim: Aim<'p>,
    /// `left` and `right` of the aim, ready to run.
    tests: [Vec<(Formula, bool)>; 2],
    /// By the numbers of the part.
    known: Vec<Knowledge>,
    /// The values are the probabilities of missing the goal, since those are the smaller.
    is_flipped: bool,
    /// Made when it is first wanted, if it can be.
    relaxation: Option<Option<Relaxation>>,
    /// States that differ only in dead variables are merged.
    merges: bool,
    /// The first round visits so many states, and has no relaxation unless that is 1.
    least_states: usize,
    rounds: usize,
    /// This round uses the relaxation.
    is_informed: bool,
    /// How many states it has merged or found to be dead ends, and how many it has examined.
    pruned: (usize, usize),
    /// Between the bounds of the start, after the last round.
    gap: f64,
    makes_headway: bool,
    /// This round keeps the relaxation although it prunes little.
    needs_distances: bool,
}

impl<'p> Search<'p> {
    pub(super) fn new(chain: &Chain, aim: Aim<'p>, least_states: usize, merges: bool) -> Self {
        let tests =
            [&aim.left, &aim.right].map(|all| all.iter().map(|&(it, truth)| (chain.formula(it), truth)).collect());
        Self {
            aim,
            tests,
            known: Vec::new(),
            is_flipped: false,
            relaxation: None,
            merges,
            least_states,
            rounds: 0,
            is_informed: false,
            pruned: (0, 0),
            gap: 1.0,
            makes_headway: true,
            needs_distances: false,
        }
    }

    /// Frees the memory.
    pub(super) fn end(&mut self) {
        (self.known, self.relaxation) = (Vec::new(), None);
    }

    /// The factor that makes a value a merit.
    fn sign(&self) -> f64 {
        if (self.aim.seeks_goal && self.aim.cost.is_none()) != self.is_flipped { 1.0 } else { -1.0 }
    }

    /// All that is known of a state that has no rows.
    fn by_status(&self, status: Status) -> Knowledge {
        let merit = |reaches: bool| match self.aim.cost {
            Some(_) if reaches => 0.0,
            Some(_) => f64::NEG_INFINITY,
            None => self.sign() * f64::from(reaches != self.is_flipped),
        };
        let [hope, assured] = [true, false].map(|is_hopeful| merit(self.reaches(status, is_hopeful)));
        Knowledge { hope, assured, choice: None, distance: None, status, is_link: false }
    }

    /// Whether a path that ends in a state with no rows counts as one that gets to the goal.
    fn reaches(&self, status: Status, is_hopeful: bool) -> bool {
        match status {
            Status::Goal => true,
            Status::Lost | Status::DeadEnd => false,
            Status::Unsettled => is_hopeful == self.aim.seeks_goal,
        }
    }
}

impl Knowledge {
    #[inline]
    fn has_gap(&self) -> bool {
        self.hope > self.assured
    }
}
