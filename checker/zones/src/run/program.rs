//! The delays of a path whose clocks pause or drift, by an exact linear program.
//!
//! Its zones hold more than is reachable, so there may be none.

use num_traits::Zero;
use surely_dbm::Constraint;
use surely_linear::{self as linear, Linear, Relation, Simplex};
use surely_model::Rational;

use super::path::Path;
use super::trace::Timing;
use crate::automata::Timed;
use crate::semantics::start::open_clocks;
use crate::unfit::{Fit, NO_RUN, require};

/// The memory grows with the square of this.
const MAX_UNKNOWNS: usize = 1_000;

struct Program<'p> {
    timed: &'p Timed<'p>,
    constraints: Vec<linear::Constraint>,
    unknowns: usize,
    /// For each clock, its value.
    values: Vec<Linear>,
}

impl Program<'_> {
    /// One that is not negative.
    fn unknown(&mut self) -> Linear {
        self.unknowns += 1;
        self.at_least_zero(Linear::variable(self.unknowns - 1));
        Linear::variable(self.unknowns - 1)
    }

    fn at_least_zero(&mut self, form: Linear) {
        self.constraints.push(linear::Constraint::new(form, Relation::AtLeast));
    }

    /// An upper bound was divided by the least rate of its clock, and a lower bound by the greatest.
    fn require(&mut self, piece: &[Constraint]) {
        for Constraint { plus, minus, bound } in piece {
            let (slowest, fastest) = (self.timed.clocks.rates(*plus).0, self.timed.clocks.rates(*minus).1);
            let parts = [
                (-slowest.recip(), &self.values[usize::from(*plus)]),
                (fastest.recip(), &self.values[usize::from(*minus)]),
            ];
            let slack = Linear::weighted_sum(parts, self.timed.time(bound.constant().into()));
            self.constraints.push(linear::Constraint::new(
                slack,
                if bound.is_strict() { Relation::Above } else { Relation::AtLeast },
            ));
        }
    }
}

fn times(form: &Linear, factor: Rational) -> Linear {
    Linear::weighted_sum([(factor, form)], Rational::zero())
}

pub(super) fn solve(timed: &Timed, path: &Path) -> Fit<Timing> {
    let drifting = (1..timed.clocks.count()).filter(|clock| timed.clocks.drifts(*clock)).count();
    let unknowns = path.legs.iter().filter(|leg| leg.elapses).count() * (1 + drifting);
    require(
        unknowns <= MAX_UNKNOWNS,
        "the path that they found is too long to check under clocks that pause or drift",
    )?;
    let zero = Linear::constant(Rational::zero());
    let mut ages = vec![zero.clone(); timed.clocks.dimension()];
    let mut program = Program { timed, constraints: Vec::new(), unknowns: 0, values: ages.clone() };
    for clock in open_clocks(timed).into_iter().skip(1) {
        ages[usize::from(clock)] = program.unknown();
        program.values[usize::from(clock)] = times(&ages[usize::from(clock)], timed.clocks.rates(clock).0);
    }
    let (mut delays, mut drifts) = (Vec::new(), Vec::new());
    for leg in &path.legs {
        program.require(&leg.guard);
        for reset in &leg.resets {
            let value = timed.time(reset.value.into()) * timed.clocks.rates(reset.clock).0;
            program.values[usize::from(reset.clock)] = Linear::constant(value);
        }
        program.require(&leg.entry);
        let (delay, mut own) = (if leg.elapses { program.unknown() } else { zero.clone() }, Vec::new());
        for clock in (1..timed.clocks.count()).filter(|clock| leg.elapses && !leg.paused.contains(clock)) {
            let ((slowest, fastest), at) = (timed.clocks.rates(clock), usize::from(clock));
            program.values[at] = program.values[at].minus(&times(&delay, -&slowest));
            if timed.clocks.drifts(clock) {
                let more = program.unknown();
                program.at_least_zero(times(&delay, fastest - slowest).minus(&more));
                program.values[at] = program.values[at].minus(&more.negated());
                own.push((clock, more));
            }
        }
        program.require(&leg.exit);
        delays.push(delay);
        drifts.push(own);
    }
    program.require(&path.goal);
    let point = Simplex::feasible(program.unknowns, &program.constraints).and_then(|it| it.point()).ok_or(NO_RUN)?;
    let values = |forms: &[Linear]| forms.iter().map(|form| form.value_at(&point)).collect();
    let drift = |own: &Vec<(u16, Linear)>| own.iter().map(|(clock, more)| (*clock, more.value_at(&point))).collect();
    Ok(Timing { ages: values(&ages), delays: values(&delays), drifts: drifts.iter().map(drift).collect() })
}
