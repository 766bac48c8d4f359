//! The reachable states from which no run lets time grow without bound.
//!
//! The search that follows every proof of safety often shows that there are none, or gets to one, at far less cost than a
//! fixpoint. So the two take turns.

use surely_budget::meter;
use surely_engine::{Answer, Finding, Refusal, Settings};
use surely_linear::Constraint;
use surely_model::{Expr, ExprKind, Occurrence, Property, Runs};
use surely_polyhedra::Polyhedron;

use super::Allowance;
use super::arena::Arena;
use super::cover::{Cover, Exploration};
use super::endless::Endless;
use crate::job::Job;
use crate::parameters::Parameters;
use crate::polyhedral::{StateSet, States, System, Timelocks, assuming, mentions_timelock, subtract, with_clock};
use crate::reachability::Witness;
use crate::technique::Techniques;
use crate::timelock::{Ends, Fate, fate};
use crate::verdict::Evidence;

const AFFINE_WORK: u64 = 2_000_000;

impl Job<'_> {
    /// Leaves them in the system, if the check asks about them. Gives an answer if that fails, or settles the check.
    pub(super) fn find_timelocks(&self) -> Option<Answer> {
        let (system, predicates) = (self.system, self.check.property.expressions());
        if system.is_affine {
            return self.observe_under_affine_flows(&predicates);
        }
        if system.observed.timelocks.get().is_some() || !predicates.into_iter().any(mentions_timelock) {
            return None;
        }
        if !matches!(self.check.property, Property::Synthesize { .. } | Property::SynthesizeReachable { .. })
            && let Some(error) = self.bad_start()
        {
            return Some(error);
        }
        let (network, nothing) = (with_clock(system.network(), self.check.span), Expr::truth(false, self.check.span));
        let timed = System::new(&network, false, Techniques::new(self.settings).factoring);
        // Later checks share the result, whatever their switches.
        let usual = Settings::default();
        let mut exploration = Exploration::new(Job { settings: &usual, ..*self }, &nothing);
        let found = self.budget.run(|| {
            let (mut allowance, mut is_open) = (Allowance::FIRST, true);
            loop {
                match is_open.then(|| fate(system, States::Initial, &Ends::default(), allowance.work * 4, self.budget))
                {
                    Some(fate) if let Some(found) = implied_by(&fate) => return Ok(found),
                    Some(Fate::Stuck(witness)) if let Some(answer) = self.settled_by(&witness) => {
                        return Err(Box::new(answer));
                    }
                    Some(fate) => is_open = !fate.is_settled(),
                    None => {}
                }
                if let Some(error) = exploration.advance(allowance.work) {
                    return Err(Box::new(error));
                }
                let within = |cover: &Cover| {
                    meter::limited(allowance.work.saturating_mul(6), || timelocks(system, &timed, cover, allowance))?
                };
                if let Some(found) = exploration.covers().iter().filter(|cover| cover.is_whole).find_map(within) {
                    return Ok(Timelocks::In(found));
                }
                allowance = allowance.next();
            }
        });
        match found {
            Ok(Ok(states)) => system.observed.timelocks.set(states).ok().and(None),
            Ok(Err(answer)) => Some(*answer),
            Err(stop) if exploration.is_complete() => Some(Answer::unknown(Refusal::stopped(
                stop,
                "while it was not settled from which states time can go on",
            ))),
            Err(stop) => Some(Answer::unknown(exploration.search.unfinished(Some(stop)))),
        }
    }

    /// Only that time stops, or never does, can be shown there.
    fn observe_under_affine_flows(&self, predicates: &[&Expr]) -> Option<Answer> {
        let refuse = |reason| Some(Answer::unknown(Refusal::unsupported(reason)));
        let mut has_deadlock = false;
        predicates.iter().for_each(|it| it.walk(|part| has_deadlock |= matches!(*part.kind, ExprKind::Deadlock)));
        if has_deadlock {
            return refuse("`deadlock` needs the exact delays, which affine flows do not have; ask `never timelock`");
        }
        self.bad_start().or_else(|| {
            match fate(self.system, States::Initial, &Ends::default(), AFFINE_WORK, self.budget) {
                fate if let Some(found) = implied_by(&fate) => self.system.observed.timelocks.set(found).ok().and(None),
                Fate::Stuck(witness) if let Some(answer) = self.settled_by(&witness) => Some(answer),
                _ => refuse("under affine flows, it was not settled from which states time can go on"),
            }
        })
    }

    /// The answer, if this run to a timelock ends in the states that the check asks for.
    fn settled_by(&self, witness: &Witness) -> Option<Answer> {
        let (system, property) = (self.system, &self.check.property);
        let (sought, finding) = match property {
            Property::Reachable(goal) if Parameters::new(system).reals.is_empty() => (goal.clone(), Finding::Holds),
            _ => (property.bad_states()?, Finding::Violated),
        };
        let (sought, answer) = (assuming(&sought, None, Some(true)), witness.answer(system, self.budget, finding));
        let (location, point) = system.position(answer.trace.as_ref()?.last_state());
        // The values of an affine run are rounded.
        let holds = |bound: &Constraint| !system.is_affine && bound.holds_at(&point);
        system.section(States::Where(&sought), location).pieces.iter().any(|it| it.iter().all(holds)).then_some(answer)
    }
}

fn implied_by(fate: &Fate) -> Option<Timelocks> {
    match fate {
        Fate::Diverges => Some(Timelocks::In(StateSet::new())),
        Fate::Zeno(zeno) if zeno.is_universal => Some(Timelocks::Everywhere),
        _ => None,
    }
}

/// None if no fixpoint is reached. A run that ends in an error is left to show that error.
fn timelocks(system: &System, timed: &System, cover: &Cover, allowance: Allowance) -> Option<StateSet> {
    let no_effect = Occurrence::Firing(Vec::new(), system.network().initial.span);
    let mut arena = Arena::new(system, timed, &cover.sets, &no_effect);
    cover.sets.keys().for_each(|location| _ = arena.enter(*location));
    arena.spread()?;
    let errors =
        |place: usize| system.faults(arena.places[place].location).iter().map(|it| it.region.clone()).collect();
    let endless =
        Some(Endless::of(&arena, Runs::Divergent, errors, allowance)).filter(|it| it.has_all && it.has_only)?;
    let reals: Vec<usize> = (0..arena.clock()).collect();
    let locked = arena.places.iter().enumerate().map(|(number, place)| {
        let going_on: Vec<Polyhedron> = endless.forest.at(number).map(|(_, set)| set.project(&reals)).collect();
        (place.location, subtract(cover.sets[&place.location].clone(), &going_on))
    });
    Some(locked.filter(|(_, sets)| !sets.is_empty()).collect())
}
