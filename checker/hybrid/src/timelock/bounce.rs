//! Bounds the time of a body that bounces, which no polyhedron can: its speed is the root of its height.
//!
//! Let a wall's form `h` have `h' = v` and `v' = -g - k v`, with `g > 0` and `k >= 0`, wherever a run can get. The
//! energy `E = v²/2 + g h` then never grows, and as `(v + k h)' = -g`, a flight lasts at most `(2 √(2E) + k E/g) / g`.
//! If every jump either keeps `h` and `v`, or happens at `h = 0` and scales `v` by at most `c < 1`, all flights together
//! last at most `1 / (1 - c)` times that.

use num_traits::{One, Signed, ToPrimitive, Zero};
use surely_linear::{Constraint, Linear, Relation};
use surely_model::Rational;
use surely_polyhedra::Polyhedron;
use surely_system::{LocationId, Update};

use super::divergence::Case;
use super::stops::Layouts;
use crate::affine::round_between;
use crate::polyhedral::{StateSet, System};

/// No run from some states lasts longer.
pub(super) struct Bound {
    /// With none, each state has a bound of its own.
    pub time: Option<Rational>,
    pub limit: Option<Polyhedron>,
}

struct Body {
    height: Linear,
    speed: Linear,
    acceleration: Linear,
    gravity: Rational,
    drag: Rational,
}

/// `cover` holds all that `start` reaches.
pub(super) fn bound(layouts: &mut Layouts, cover: &StateSet, start: &StateSet, floor: &Case) -> Option<Bound> {
    let (system, body) = (layouts.system, Body::at(layouts, floor)?);
    let above = Constraint::new(body.height.clone(), Relation::AtLeast);
    let (mut locations, mut factors): (Vec<LocationId>, _) = (start.keys().copied().collect(), Vec::new());
    let mut done = 0;
    while let Some(&id) = locations.get(done) {
        done += 1;
        let (sets, layout) = (cover.get(&id)?, layouts.at(id));
        let falls_alike = layout.motion.as_ref().is_none_or(|motion| {
            motion.rate(&body.height).as_ref() == Some(&body.speed)
                && motion.rate(&body.speed).as_ref() == Some(&body.acceleration)
        });
        if !falls_alike || layouts.ends.is_final(system, id) || !sets.iter().all(|set| set.entails(&above)) {
            return None;
        }
        for (_, transition) in system.exits_from_any(id, sets).if_whole()?.iter() {
            for (branch, target) in transition.jump.branches.iter().zip(&transition.targets) {
                for source in sets.iter().filter_map(|set| set.meet(&transition.jump.guard)) {
                    factors.extend(body.restitution(&branch.update, &source)?);
                    if cover.contains_key(target) && !locations.contains(target) {
                        locations.push(*target);
                    }
                }
            }
        }
    }
    let (starts, most) = (start.values().flatten(), factors.iter().max().cloned().unwrap_or_default());
    let times: Option<Vec<Rational>> = starts.clone().map(|set| body.lifetime(set, &most)).collect();
    let time = times.and_then(|times| times.into_iter().max());
    if !starts.clone().all(|set| layouts.ends.lie_beyond(set, time.as_ref())) {
        return None;
    }
    // Neither drag nor a bounce that keeps some speed takes away all the energy.
    let keeps_moving =
        |rest: &Polyhedron| !factors.iter().any(Zero::is_zero) && !starts.clone().any(|set| set.intersects(rest));
    Some(Bound { limit: body.rest(system).filter(keeps_moving), time })
}

/// The number by which `unit` must be multiplied to give `form`.
fn multiple(form: &Linear, unit: &Linear) -> Option<Rational> {
    let (real, size) = unit.terms().next()?;
    let factor = form.coefficient(real).unwrap_or_default() / size;
    (Linear::weighted_sum([(factor.clone(), unit)], Rational::zero()) == *form).then_some(factor)
}

impl Body {
    fn at(layouts: &mut Layouts, floor: &Case) -> Option<Self> {
        let ((room, stop), layout) = (floor.stop?, layouts.at(floor.location));
        let (motion, height) = (layout.motion.as_ref()?, layout.rooms[room].stops[stop].walls.first()?.bound.form());
        let speed = motion.rate(height)?;
        let acceleration = motion.rate(&speed)?;
        let drag = -multiple(&acceleration.slope(), &speed.slope())?;
        let gravity = -acceleration.offset() - &drag * speed.offset();
        (gravity.is_positive() && !drag.is_negative()).then(|| Self {
            height: height.clone(),
            speed,
            acceleration,
            gravity,
            drag,
        })
    }

    /// The share of the speed that a jump from `source` leaves, or nothing if it does not touch the body. None if it
    /// is neither that nor a bounce.
    fn restitution(&self, update: &Update, source: &Polyhedron) -> Option<Option<Rational>> {
        if !self.height.variables().chain(self.speed.variables()).any(|real| update.writes(real)) {
            return Some(None);
        }
        let Update::Assign(assignments) = update else { return None };
        let after = |form: &Linear| {
            let value =
                |real| assignments.iter().find(|it| it.0 == real).map_or(Linear::variable(real), |it| it.1.clone());
            let parts: Vec<_> = form.terms().map(|(real, factor)| (factor, value(real))).collect();
            Linear::weighted_sum(parts.iter().map(|(factor, value)| (factor.clone(), value)), form.offset())
        };
        let is_grounded =
            [&self.height, &after(&self.height)].map(|form| Constraint::new(form.clone(), Relation::Equal));
        let factor = multiple(&after(&self.speed), &self.speed)?.abs();
        (factor < Rational::one() && is_grounded.iter().all(|equation| source.entails(equation)))
            .then_some(Some(factor))
    }

    /// A round number above the length of all flights from the set.
    fn lifetime(&self, set: &Polyhedron, restitution: &Rational) -> Option<Rational> {
        let speed = set.maximum(&self.speed)?.value.abs().max(set.minimum(&self.speed)?.value.abs());
        let twice_energy =
            &speed * &speed + &self.gravity * set.maximum(&self.height)?.value * Rational::from_integer(2.into());
        let root =
            Rational::from_float(twice_energy.to_f64()?.sqrt() * 1.001).filter(|root| root * root >= twice_energy)?;
        let flight = (&root + &root + &self.drag * twice_energy / &self.gravity) / &self.gravity;
        let all = flight / (Rational::one() - restitution);
        Some(round_between(&all, &(&all * Rational::new(11.into(), 10.into()))))
    }

    fn rest(&self, system: &System) -> Option<Polyhedron> {
        system.universe().meet(&[&self.height, &self.speed].map(|form| Constraint::new(form.clone(), Relation::Equal)))
    }
}
