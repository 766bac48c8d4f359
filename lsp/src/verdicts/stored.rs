//! Verdicts in the cache, by the meaning of their checks.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use surely_checker::Outcome;
use surely_engine::Finding;
use surely_model::{Diagnostic, Options, Span};

use super::Verdict;
use super::meaning::Anchor;
use crate::cache::Cache;
use crate::server::Server;
use crate::snapshot::Snapshot;
use crate::worker::{Ending, Limits};

#[derive(Serialize, Deserialize)]
struct Stored {
    outcome: Outcome,
    /// For the spans of the outcome. The text that asks next may have another layout.
    anchors: Vec<(Span, Anchor)>,
    ending: Ending,
    options: Options,
    limits: Limits,
}

impl Server {
    /// Returns at once.
    pub(crate) fn store(&self, verdict: &Verdict) {
        let (server, verdict) = (self.clone(), verdict.clone());
        if verdict.is_answer() {
            tokio::task::spawn_blocking(move || store(server.cache(), verdict));
        }
    }
}

fn store(cache: &Cache, Verdict { outcome, ending, origin, check, options, limits }: Verdict) -> Option<()> {
    let (meaning, mut outcome) = (origin.meaning()?, Arc::unwrap_or_clone(outcome));
    let mut anchors = BTreeMap::new();
    for_each_span(&mut outcome, |span| anchors.extend(meaning.anchor(*span, Some(check)).map(|it| (*span, it))));
    let stored = Stored { outcome, anchors: anchors.into_iter().collect(), ending, options, limits };
    cache.put(meaning.of_check(check)?, &stored);
    Some(())
}

/// The stored verdicts of those checks that none of `known` answers. It blocks.
pub(crate) fn recall(cache: &Cache, snapshot: &Arc<Snapshot>, known: &[Verdict]) -> Vec<Verdict> {
    let Some(meaning) = snapshot.check_ids.first().and_then(|_| snapshot.meaning()) else { return Vec::new() };
    let known: FxHashSet<_> = known.iter().filter_map(|it| it.origin.meaning()?.of_check(it.check)).collect();
    let verdict = |check| {
        let subject = meaning.of_check(check).filter(|subject| !known.contains(subject))?;
        let Stored { mut outcome, anchors, ending, options, limits } = cache.get(subject)?;
        let anchors = BTreeMap::from_iter(anchors);
        let place = |span: &Span| meaning.place(*anchors.get(span)?, Some(check));
        for_each_span(&mut outcome, |span| *span = place(span).unwrap_or_default());
        Some(Verdict { outcome: outcome.into(), ending, origin: snapshot.clone(), check, options, limits })
    };
    (0..snapshot.check_ids.len()).filter_map(verdict).collect()
}

fn for_each_span(outcome: &mut Outcome, mut visit: impl FnMut(&mut Span)) {
    let error = if let Finding::Fault(error) = &mut outcome.finding { Some(&mut **error) } else { None };
    for Diagnostic { span, labels, fixes, .. } in outcome.warnings.iter_mut().chain(error) {
        visit(span);
        labels.iter_mut().for_each(|label| visit(&mut label.span));
        fixes.iter_mut().flat_map(|fix| &mut fix.edits).for_each(|(span, _)| visit(span));
    }
    outcome.steps.iter_mut().flat_map(|step| &mut step.edges).chain(&mut outcome.failing).for_each(visit);
}
