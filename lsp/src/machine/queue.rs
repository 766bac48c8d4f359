//! Decides whose worker may live.
//!
//! One run holds the machine, with all the threads and memory that the settings allow, so that its answer does not
//! depend on what else there is to do. Beside it one other run is tried for a short while, so that a quick run never
//! waits for a slow one. A run that is not done when its try ends takes the machine over if it ranks first, and
//! otherwise goes back to wait. So at most two workers live, and soon only one.

use std::collections::BTreeMap;

use crate::workspace::Key;

/// The holder's and that of the run that is tried.
const PLACES: usize = 2;

pub(super) type ClaimId = u64;

/// Among the runs of the model in focus, and among the others, a later one goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// No one asked for it, so it gives way to any other run.
    Survey,
    Answers,
    /// The user is looking at the place where it will appear.
    Picture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Waiting,
    /// It has one thread, and can only finish or go back.
    Trying,
    /// It has all threads, since it ranked first when its try began and so may take over.
    Challenging,
    Holding,
    /// Its worker must end, and has a place until it has.
    Leaving,
}

#[derive(Default)]
pub(super) struct Queue {
    claims: BTreeMap<ClaimId, Entry>,
    /// The file that the user is in, where the client says so.
    focus: Option<Key>,
    /// When the user last did something in each file.
    touched: BTreeMap<Key, u64>,
    clock: u64,
}

struct Entry {
    files: Vec<Key>,
    purpose: Purpose,
    in_focus: bool,
    touched: u64,
    standing: Standing,
    /// It has had a try to its end, or has held the machine.
    is_slow: bool,
    try_is_over: bool,
    megabytes: usize,
    /// For all workers together.
    most_megabytes: usize,
}

impl Queue {
    pub(super) fn join(&mut self, files: Vec<Key>, purpose: Purpose, most_megabytes: usize) -> ClaimId {
        self.clock += 1;
        let entry = Entry {
            in_focus: self.focus.as_ref().is_some_and(|focus| files.contains(focus)),
            touched: files.iter().filter_map(|file| self.touched.get(file)).max().copied().unwrap_or_default(),
            files,
            purpose,
            standing: Standing::Waiting,
            is_slow: false,
            try_is_over: false,
            megabytes: 0,
            most_megabytes,
        };
        self.claims.insert(self.clock, entry);
        self.clock
    }

    /// Its worker must be gone.
    pub(super) fn quit(&mut self, id: ClaimId) {
        self.claims.remove(&id);
    }

    /// Its worker is gone, and it waits again.
    pub(super) fn vacate(&mut self, id: ClaimId) {
        self.change(id, |entry| (entry.standing, entry.try_is_over, entry.megabytes) = (Standing::Waiting, false, 0));
    }

    pub(super) fn end_try(&mut self, id: ClaimId) {
        self.change(id, |entry| entry.try_is_over = true);
    }

    pub(super) fn note_memory(&mut self, id: ClaimId, megabytes: usize) {
        self.change(id, |entry| entry.megabytes = megabytes);
    }

    pub(super) fn set_purpose(&mut self, id: ClaimId, purpose: Purpose) {
        self.change(id, |entry| entry.purpose = purpose);
    }

    pub(super) fn touch(&mut self, file: Key) {
        self.clock += 1;
        self.claims.values_mut().filter(|entry| entry.files.contains(&file)).for_each(|it| it.touched = self.clock);
        self.touched.insert(file, self.clock);
    }

    pub(super) fn focus(&mut self, file: Key) {
        self.claims.values_mut().for_each(|entry| entry.in_focus = entry.files.contains(&file));
        self.focus = Some(file.clone());
        self.touch(file);
    }

    pub(super) fn standing(&self, id: ClaimId) -> Standing {
        self.claims.get(&id).map_or(Standing::Leaving, |entry| entry.standing)
    }

    /// To be called after each change. Whether any standing has changed.
    pub(super) fn arrange(&mut self) -> bool {
        let mut has_changed = false;
        while let Some((id, standing, is_slow)) = self.next_move() {
            self.change(id, |entry| (entry.standing, entry.is_slow) = (standing, entry.is_slow || is_slow));
            has_changed = true;
        }
        has_changed
    }

    /// A claim, its new standing, and whether it has now had its try.
    fn next_move(&self) -> Option<(ClaimId, Standing, bool)> {
        use Standing::{Challenging, Holding, Leaving, Trying, Waiting};
        let first = self.best(|_| true)?;
        let first_waits = self.standing(first) == Waiting;
        let holder = self.best(|entry| entry.standing == Holding);
        let has_room = self.claims.values().filter(|entry| entry.standing != Waiting).count() < PLACES;
        let Some(tried) = self.best(|entry| matches!(entry.standing, Trying | Challenging)) else {
            return match holder {
                _ if !has_room => None,
                None => first_waits.then_some((first, Holding, true)),
                Some(_) if first_waits => Some((first, Challenging, false)),
                Some(_) => self.best(|it| it.standing == Waiting && !it.is_slow).map(|id| (id, Trying, false)),
            };
        };
        let entry = &self.claims[&tried];
        let together: usize = self.claims.values().filter(|it| it.standing != Leaving).map(|it| it.megabytes).sum();
        let is_over = entry.try_is_over || holder.is_some() && together > entry.most_megabytes;
        let takes_over = tried == first && entry.standing == Challenging;
        match holder {
            None if takes_over => Some((tried, Holding, true)),
            Some(holder) if takes_over => is_over.then_some((holder, Leaving, true)),
            _ if is_over => Some((tried, Leaving, true)),
            None => (first_waits && has_room).then_some((first, Holding, true)),
            Some(_) => first_waits.then_some((tried, Leaving, false)),
        }
    }

    fn best(&self, eligible: impl Fn(&Entry) -> bool) -> Option<ClaimId> {
        let rank =
            |(id, it): &(&ClaimId, &Entry)| (it.purpose != Purpose::Survey, it.in_focus, it.purpose, it.touched, **id);
        self.claims.iter().filter(|(_, entry)| eligible(entry)).max_by_key(rank).map(|(id, _)| *id)
    }

    fn change(&mut self, id: ClaimId, change: impl FnOnce(&mut Entry)) {
        if let Some(entry) = self.claims.get_mut(&id) {
            change(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use tower_lsp::lsp_types::Url;

    use super::Standing::{Challenging, Holding, Leaving, Trying, Waiting};
    use super::*;

    fn file(number: u64) -> Key {
        Key::new(&Url::parse(&format!("untitled:{number}")).unwrap())
    }

    fn save(queue: &mut Queue, model: u64) -> ClaimId {
        queue.touch(file(model));
        let id = queue.join(vec![file(model)], Purpose::Answers, 100);
        queue.arrange();
        id
    }

    fn standings<const N: usize>(queue: &mut Queue, ids: [ClaimId; N]) -> [Standing; N] {
        queue.arrange();
        ids.map(|id| queue.standing(id))
    }

    #[test]
    fn a_quick_run_costs_a_slow_one_nothing_and_a_slow_one_in_focus_takes_over() {
        let queue = &mut Queue::default();
        let (slow, quick) = (save(queue, 1), save(queue, 2));
        assert_eq!(standings(queue, [slow, quick]), [Holding, Challenging]);
        queue.quit(quick);
        let later = save(queue, 2);
        queue.end_try(later);
        assert_eq!(standings(queue, [slow, later]), [Leaving, Holding]);
        queue.vacate(slow);
        assert_eq!(standings(queue, [slow, later]), [Waiting, Holding]);
        queue.quit(later);
        assert_eq!(standings(queue, [slow]), [Holding]);
    }

    #[test]
    fn the_focus_beats_a_later_save_unless_only_its_survey_is_left() {
        let queue = &mut Queue::default();
        queue.focus(file(1));
        let (own, other) = (save(queue, 1), save(queue, 2));
        assert_eq!(standings(queue, [own, other]), [Holding, Trying]);
        queue.end_try(other);
        assert_eq!(standings(queue, [own, other]), [Holding, Leaving]);
        queue.vacate(other);
        assert_eq!(standings(queue, [own, other]), [Holding, Waiting]);
        queue.set_purpose(own, Purpose::Survey);
        assert_eq!(standings(queue, [own, other]), [Holding, Challenging]);
    }

    #[test]
    fn a_try_ends_when_both_workers_together_pass_the_memory_limit() {
        let queue = &mut Queue::default();
        let (older, newer) = (save(queue, 1), save(queue, 2));
        queue.note_memory(older, 60);
        queue.note_memory(newer, 40);
        assert_eq!(standings(queue, [older, newer]), [Holding, Challenging]);
        queue.note_memory(newer, 41);
        assert_eq!(standings(queue, [older, newer]), [Leaving, Holding]);
    }

    #[test]
    fn whatever_happens_two_workers_live_at_most_and_in_the_end_only_the_first() {
        for seed in 0..300 {
            let (queue, mut state) = (&mut Queue::default(), seed);
            let mut below = |bound: usize| {
                state = 6_364_136_223_846_793_005_u64.wrapping_mul(state).wrapping_add(1);
                (state >> 33) as usize % bound
            };
            let with = |queue: &Queue, wanted: &[Standing]| -> Vec<ClaimId> {
                queue.claims.keys().copied().filter(|id| wanted.contains(&queue.standing(*id))).collect()
            };
            let time_passes = |queue: &mut Queue, id| match queue.standing(id) {
                Leaving => queue.vacate(id),
                Trying | Challenging => queue.end_try(id),
                Waiting | Holding => {}
            };
            for _ in 0..60 {
                let ids: Vec<ClaimId> = queue.claims.keys().copied().collect();
                match (below(8), ids.get(below(ids.len() + 1))) {
                    (0, _) => queue.focus(file(below(5) as u64)),
                    (1, Some(&id)) => queue.quit(id),
                    (2, Some(&id)) => queue.set_purpose(id, [Purpose::Survey, Purpose::Picture][below(2)]),
                    (3..7, Some(&id)) => time_passes(queue, id),
                    _ => drop(save(queue, below(5) as u64)),
                }
                queue.arrange();
                assert!(with(queue, &[Trying, Challenging, Holding, Leaving]).len() <= 2, "seed {seed}");
            }
            for _ in 0..200 {
                with(queue, &[Trying, Challenging, Leaving]).into_iter().for_each(|id| time_passes(queue, id));
                queue.arrange();
            }
            assert_eq!(with(queue, &[Trying, Challenging, Leaving]), [0; 0], "seed {seed}");
            assert_eq!(with(queue, &[Holding]), Vec::from_iter(queue.best(|_| true)), "seed {seed}");
            assert!(queue.claims.values().all(|entry| entry.is_slow), "seed {seed}: a run was never tried");
        }
    }
}
