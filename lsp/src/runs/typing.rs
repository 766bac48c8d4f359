//! Answers while the user types. After a pause the cache is asked, and then the checks that were quick last time run.
//!
//! They run beside the group's own run and out of sight: a check shows as stale until its answer is there. The next
//! keystroke or a save ends them, and so does a check that is no longer quick.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use surely_model::Options;
use tokio::time::{Instant, sleep, timeout_at};
use tower_lsp::lsp_types::Url;

use crate::machine::Purpose;
use crate::server::{Server, blocking};
use crate::snapshot::Snapshot;
use crate::task::OwnedTask;
use crate::verdicts::{Entry, Verdict, recall};
use crate::worker::{Ending, Order, Report, Task, Ticket};
use crate::workspace::{Group, GroupId, Key, Workspace};

const PAUSE: Duration = Duration::from_millis(250);
/// A check is given up once it has taken this many times the limit for a quick one.
const PATIENCE: u32 = 5;

impl Workspace {
    pub(crate) fn wait_for_pause(&mut self, server: &Server, uri: &Url) {
        let key = Key::new(uri);
        for group in self.groups.values_mut().filter(|group| group.has(&key)) {
            let (server, id) = (server.clone(), group.id);
            group.runs.typing = Some(OwnedTask::spawn(async move { _ = after_pause(&server, id).await }));
        }
    }
}

async fn after_pause(server: &Server, id: GroupId) -> Option<()> {
    sleep(PAUSE).await;
    server.caught_up(&[id]).await;
    let (shown, known) = server.with_group(id, |group| Some((group.shown.clone()?, group.record.verdicts())))??;
    let (asker, text) = (server.clone(), shown.clone());
    let recalled = blocking(move || recall(asker.cache(), &text, &known)).await.ok()?;
    let preferences = server.workspace().preferences;
    let quick = Duration::from_millis(preferences.quick_check_time.into());
    let mut open = server.update_group(id, |group| {
        group.adopt(recalled);
        group.quick_checks(&shown, quick)
    })?;
    if open.is_empty() || !preferences.check_on_type {
        return None;
    }

    let mut job = shown.job(Task::Checks, preferences);
    let claim = server.machine().claim(&shown.plan, Purpose::Answers, job.limits);
    let mut lease = claim.lease(&mut job).await.ok()?;
    for (&check, options) in &open {
        lease.order(&Order::Check { ticket: check as Ticket, check, options: options.clone() });
    }
    let mut deadline = Instant::now() + quick * PATIENCE;
    while !open.is_empty() {
        match timeout_at(deadline, lease.next()).await {
            Ok(Some(Report::Answered { ticket, outcome, ending: ending @ Ending::Finished })) => {
                let (check, options) = open.remove_entry(&(ticket as usize))?;
                let (outcome, origin) = (Arc::from(outcome), shown.clone());
                let verdict = Verdict { outcome, ending, origin, check, options, limits: job.limits };
                server.store(&verdict);
                server.update_group(id, |group| group.adopt(vec![verdict]));
                deadline = Instant::now() + quick * PATIENCE;
            }
            Ok(None) => return None,
            Ok(Some(Report::Ended(_))) | Err(_) => break,
            Ok(Some(_)) => {}
        }
    }
    server.with_group(id, |group| {
        let is_open = |entry: &&mut Entry| entry.check.is_some_and(|check| open.contains_key(&check));
        group.record.entries.iter_mut().filter(is_open).for_each(|entry| entry.is_slow = true);
    })
}

impl Group {
    /// The stale checks that were quick, each with the options of its last run.
    fn quick_checks(&mut self, text: &Arc<Snapshot>, quick: Duration) -> BTreeMap<usize, Options> {
        let is_on_show = self.shown.as_ref().is_some_and(|shown| Arc::ptr_eq(shown, text));
        let wanted = |entry: &mut Entry| {
            if entry.fresh(text).is_some() {
                entry.is_slow = false;
                return None;
            }
            let (check, last) = (entry.check?, entry.verdict.as_ref()?);
            let was_quick = last.ending == Ending::Finished && last.outcome.seconds < quick.as_secs_f64();
            let can_run = entry.awaited.is_none() && text.why_not(Some(check)).is_none();
            (was_quick && !entry.is_slow && can_run).then(|| (check, last.options.clone()))
        };
        self.record.entries.iter_mut().filter(|_| is_on_show).filter_map(wanted).collect()
    }
}
