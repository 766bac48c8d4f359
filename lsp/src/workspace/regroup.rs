//! Finds again which files belong together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use surely_lang::Language;
use surely_project::Finder;
use tower_lsp::lsp_types::Url;

use super::{Group, GroupId, Key, Plan, Revision, Workspace};

impl Workspace {
    /// Also takes note of the files that changed on disk. A group lives on, with its verdicts, while its model does.
    pub(crate) fn regroup(&mut self) {
        self.regroup_with(None);
    }

    /// The same, and wakes the model that a file is or belongs to.
    pub(crate) fn wake(&mut self, uri: &Url) {
        let key = Key::new(uri);
        let path = key.path().filter(|path| !self.documents.contains_key(&key) && path.is_file());
        self.regroup_with(path.and_then(|path| surely_project::language_on_disk(&path)).map(|it| (key.clone(), it)));
    }

    /// The groups of a file, with the model that a view has shown so far. A view is drawn often, so the disk is asked
    /// only if they sleep.
    pub(crate) fn ids_for_view(&mut self, uri: &Url, model: Option<&Url>) -> Vec<GroupId> {
        let (file, start) = (Key::new(uri), model.unwrap_or(uri));
        if self.groups_of(start).is_empty() {
            // After a reload, it counts as a model that the user has been in, if long ago.
            self.visited.entry(Key::new(start)).or_default();
            self.wake(start);
        }
        let (ids, now) = (self.ids_of(start), self.tick());
        self.groups.values_mut().filter(|group| ids.contains(&group.id)).for_each(|group| group.last_used = now);
        let own: Vec<_> = ids.iter().copied().filter(|id| self.groups[id].plan().files.contains(&file)).collect();
        if own.is_empty() { ids } else { own }
    }

    /// Wakes a model whose plans are known, which costs no look at its folder. Gives its groups.
    pub(crate) fn wake_planned(&mut self, model: &Key, plans: Vec<Plan>) -> Vec<GroupId> {
        if self.groups.values().all(|group| group.plan().model() != model) {
            plans.into_iter().for_each(|plan| self.add(plan));
        }
        self.take_stock(Some(model));
        self.groups.values().filter(|group| group.plan().model() == model).map(|group| group.id).collect()
    }

    pub(crate) fn finder(&self) -> Finder {
        Finder::with_unsaved(self.documents.keys().filter_map(Key::path).collect())
    }

    fn regroup_with(&mut self, woken: Option<(Key, Language)>) {
        let mut plans: Vec<Plan> = Plan::by_model(self.plans(woken.clone())).into_values().flatten().collect();
        let mut old: BTreeMap<(Vec<Key>, GroupId), Group> = BTreeMap::new();
        old.extend(
            std::mem::take(&mut self.groups).into_iter().map(|(id, it)| ((it.current.plan.files.clone(), id), it)),
        );
        type Likeness = fn(&Plan, &Plan) -> bool;
        // Each with the number of files that must be the same, so that only such groups are looked at.
        let likenesses: [(usize, Likeness); 4] = [
            (usize::MAX, |a, b| a == b),
            (usize::MAX, |a, b| a.files == b.files && a.constants == b.constants),
            (usize::MAX, |a, b| a.files == b.files),
            (1, |_, _| true),
        ];
        for (shared, alike) in likenesses {
            plans.retain(|plan| {
                let start: Vec<Key> = plan.files.iter().take(shared).cloned().collect();
                let mut near = old.range((start.clone(), 0)..).take_while(|((files, _), _)| files.starts_with(&start));
                let found = near.find(|(_, group)| alike(&group.current.plan, plan)).map(|(key, _)| key.clone());
                let Some(mut group) = found.and_then(|key| old.remove(&key)) else { return true };
                let renewed = group.current.renewed(Arc::new(plan.clone()), &self.documents);
                group.is_being_typed &= Arc::ptr_eq(&renewed, &group.current);
                group.current = renewed;
                self.groups.insert(group.id, group);
                false
            });
        }
        plans.into_iter().for_each(|plan| self.add(plan));
        self.take_stock(woken.as_ref().map(|(key, _)| key));
    }

    fn add(&mut self, plan: Plan) {
        let id = self.tick();
        self.groups.insert(id, Group::new(id, Revision::first(id, Arc::new(plan), &self.documents)));
    }

    fn plans(&self, woken: Option<(Key, Language)>) -> Vec<Plan> {
        let finder = &mut self.finder();
        let mut plans = Vec::new();
        for (key, document) in &self.documents {
            let own = Plan::all_for(key, document.language, finder);
            let favourite = self.favourite(&own[0].choices);
            plans.extend(favourite.and_then(|model| loose(&model, key, finder)).map_or(own, |plan| vec![plan]));
        }
        let exists = |key: &Key| self.documents.contains_key(key) || key.stamp().is_some();
        let kept = || self.groups.values().map(Group::plan).filter(|it| it.choices.is_empty() && exists(it.model()));
        for plan in kept() {
            let companion = plan.loose_companion().filter(|companion| exists(companion));
            plans.extend(companion.and_then(|companion| loose(plan.model(), companion, finder)));
        }
        let models = plans.iter().chain(kept()).map(|plan| (plan.model().clone(), plan.language));
        let mut waiting: Vec<(Key, Language)> = models.chain(woken).collect();
        let mut seen = BTreeSet::new();
        while let Some((key, language)) = waiting.pop() {
            let is_open_companion = self.documents.contains_key(&key) && plans.iter().all(|it| *it.model() != key);
            if !is_open_companion && seen.insert(key.clone()) {
                let language = self.documents.get(&key).map_or(language, |document| document.language);
                let more = Plan::found_by(Finder::groups_of_model, &key, language, finder);
                waiting.extend(more.iter().map(|plan| (plan.model().clone(), plan.language)));
                plans.extend(more);
            }
        }
        plans
    }

    /// Of the models that a companion fits, an open one goes first, and then the one that the user was last in.
    fn favourite(&self, models: &[PathBuf]) -> Option<Key> {
        let keys = models.iter().filter_map(|path| Key::of_path(path));
        keys.filter_map(|key| Some((self.interest(&key)?, key))).max().map(|(_, key)| key)
    }

    fn interest(&self, model: &Key) -> Option<(bool, u64)> {
        self.visited.get(model).map(|time| (self.documents.contains_key(model), *time))
    }

    /// Notes what each group is to the user, and lets those sleep that are nothing to them. `used` is a file in use.
    pub(super) fn take_stock(&mut self, used: Option<&Key>) {
        let mut greatest: BTreeMap<Key, Option<(bool, u64)>> = BTreeMap::new();
        for plan in self.groups.values().map(Group::plan) {
            if let Some(companion) = plan.loose_companion().filter(|it| self.documents.contains_key(it)) {
                let interest = greatest.entry(companion.clone()).or_default();
                *interest = self.interest(plan.model()).max(*interest);
            }
        }
        let lacks_companion = |plan: &Plan| {
            let greatest = plan.loose_companion().and_then(|companion| greatest.get(companion));
            greatest.is_some_and(|greatest| greatest.is_none() || *greatest != self.interest(plan.model()))
        };
        let lacking: Vec<bool> = self.groups.values().map(|group| lacks_companion(group.plan())).collect();
        for (group, lacks) in self.groups.values_mut().zip(lacking) {
            group.changed |= std::mem::replace(&mut group.lacks_companion, lacks) != lacks;
        }

        let is_open = |group: &&Group| self.documents.keys().any(|key| group.has(key));
        let attended: BTreeSet<Key> =
            self.groups.values().filter(is_open).map(|it| it.plan().model().clone()).collect();
        let now = self.tick();
        for group in self.groups.values_mut() {
            let is_attended = attended.contains(group.plan().model());
            group.changed |= std::mem::replace(&mut group.is_attended, is_attended) != is_attended;
            if is_attended || used.is_some_and(|file| group.plan().files.contains(file)) {
                group.last_used = now;
            }
        }
        self.let_idle_models_sleep();
    }
}

/// None unless the model is still one of those that the companion fits.
fn loose(model: &Key, companion: &Key, finder: &mut Finder) -> Option<Plan> {
    let (model, companion) = (model.path()?, companion.path()?);
    finder.choices(&companion).contains(&model).then(|| finder.loose(&model, &companion).ok().map(Plan::of))?
}
