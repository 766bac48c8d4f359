//! Sets that hold the reachable states, within which the backward searches stay.

use surely_budget::meter;
use surely_engine::Answer;
use surely_model::Expr;
use surely_polyhedra::Polyhedron;

use crate::job::Job;
use crate::path::Path;
use crate::polyhedral::{StateSet, States};
use crate::search::{Goal, Hit, Plan, Precision, Search, Status};
use crate::technique::Techniques;
use crate::verdict::Decision;

pub(super) struct Cover {
    pub sets: StateSet,
    /// It holds all reachable states. If not, it may still show a violation.
    pub is_whole: bool,
}

/// An exact forward search that goes on from one attempt to the next. It forgets dead reals, and only whole.
pub(super) struct Exploration<'a> {
    job: Job<'a>,
    plan: Plan<'a>,
    pub search: Search<'a>,
    status: Status,
    hulls: Option<StateSet>,
}

impl<'a> Exploration<'a> {
    /// `errors` holds nowhere. It reads what the check reads, and fails where that does.
    pub(super) fn new(job: Job<'a>, errors: &'a Expr) -> Self {
        let (techniques, goal) = (Techniques::new(job.settings), States::Where(errors));
        let kept = techniques.dead_variables.then(|| job.system.needs_of(goal));
        let plan = Plan { kept, is_two_sided: true, ..Plan::exact(techniques) };
        let mut search = Search::new(job.system, Plan { goal: Some(goal), seeks_faults: true, ..plan.clone() });
        let status = search.start_from(States::Initial);
        Self { job, plan, search, status, hulls: None }
    }

    pub(super) fn is_complete(&self) -> bool {
        matches!(self.status, Status::Complete)
    }

    /// Gives the answer if it meets an error of the model.
    pub(super) fn advance(&mut self, work: u64) -> Option<Answer> {
        let end = meter::spent().saturating_add(work);
        while matches!(self.status, Status::Open) && meter::spent() < end {
            self.search.report(self.job.budget);
            self.status = self.search.step();
        }
        if matches!(self.status, Status::Open) && self.hulls.is_none() {
            self.hulls = meter::limited(work, || {
                let mut search =
                    Search::new(self.job.system, Plan { precision: Precision::coarse(), ..self.plan.clone() });
                search.explore(States::Initial);
                search.states()
            });
        }
        let Status::Hit(hit) = &self.status else { return None };
        let hit = Hit { node: hit.node, goal: hit.goal.clone() };
        Some(Decision::at(&self.search, hit).into_error(self.job.system, self.job.budget, "predicate"))
    }

    /// One set in each location keeps the backward sets few. Without its unreachable states, a fixpoint may come sooner.
    pub(super) fn covers(&self) -> Vec<Cover> {
        let exact = Cover { sets: self.search.states(), is_whole: self.is_complete() };
        let whole = if self.is_complete() { Some(&exact.sets) } else { self.hulls.as_ref() };
        let join = |mut hull: Polyhedron, set: Polyhedron| {
            meter::spend(10);
            hull.constraint_hull(&set);
            hull
        };
        let hull = |(id, sets): (&_, &Vec<_>)| (*id, sets.iter().cloned().reduce(join).into_iter().collect());
        let is_coarser = !self.is_complete() || exact.sets.values().any(|sets| sets.len() > 1);
        let hulls =
            whole.filter(|_| is_coarser).map(|sets| Cover { sets: sets.iter().map(hull).collect(), is_whole: true });
        hulls.into_iter().chain([exact]).collect()
    }

    /// A way to some of these states, if the search has met one. It is among the shortest.
    pub(super) fn way_into(&self, states: &StateSet) -> Option<Path> {
        self.search.numbered_news(&mut 0).find_map(|(node, id, found)| {
            let part =
                states.get(&id)?.iter().inspect(|_| meter::spend(1)).find(|it| it.intersects(found.polyhedron()))?;
            Some(self.search.path(&Hit { node, goal: Goal { region: part.constraints(), fault: None } }))
        })
    }
}
