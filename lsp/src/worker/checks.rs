//! The order in which a worker answers.
//!
//! One lane takes the checks in turn and gives each its full time. While that lane is held up, a second one tries the
//! waiting checks briefly, and again for longer, so that a slow check never holds back a quick one. Two lanes, and not
//! one for each check, because each may build the whole state space.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use surely_checker::Watch;
use surely_engine::Stop;
use surely_model::{Model, Options};

use super::lane::{Bench, Finished, Lane, Product, Work};
use super::runner::report;
use super::{Ending, Failure, Input, Limits, Order, Report, Ticket};

/// How long the first lane works on one check before the second one starts.
const HEAD_START: Duration = Duration::from_millis(50);
const FIRST_TRY_SECONDS: f64 = 0.25;
const GROWTH_OF_TRIES: f64 = 4.0;
/// No one asked for a survey, so it gets only this part of a check's time.
const SURVEY_SHARE: f64 = 0.1;

const MAIN: usize = 0;
const SCOUT: usize = 1;

pub(super) enum Event {
    Order(Order),
    Finished(Finished),
}

struct Open {
    work: Work,
    seconds: f64,
    /// How often the second lane has tried it.
    tries: i32,
}

struct Schedule {
    bench: Bench,
    limits: Limits,
    open: BTreeMap<Ticket, Open>,
    lanes: [Lane; 2],
    attempts: u64,
}

pub(super) fn serve(model: Model, input: Input, limits: Limits, events: Sender<Event>, received: &Receiver<Event>) {
    let bench = Bench { model: Arc::new(model), input: Arc::new(input), events };
    let mut schedule = Schedule { bench, limits, open: BTreeMap::new(), lanes: Default::default(), attempts: 0 };
    loop {
        match received.recv_timeout(Watch::TICK) {
            Ok(Event::Order(order)) => schedule.obey(order),
            Ok(Event::Finished(finished)) => schedule.collect(finished),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        schedule.keep_limits();
        schedule.assign();
    }
}

impl Schedule {
    fn obey(&mut self, order: Order) {
        let (ticket, work, seconds) = match order {
            Order::Check { ticket, check, options } => {
                let Some(own) = self.bench.model.checks.get(check).map(|check| &check.options) else { return };
                let options = options.or(own).or(&self.bench.input.settings.options);
                let seconds = options.timeout.unwrap_or(self.limits.seconds);
                // An engine that knows the limit can leave time for another method.
                (ticket, Work::Check { check, options: Options { timeout: Some(seconds), ..options } }, seconds)
            }
            Order::Survey { ticket, networks } => (ticket, Work::Survey(networks), self.limits.seconds * SURVEY_SHARE),
            Order::Stop(ticket) => {
                if !self.cancel_attempts(ticket) {
                    self.close(ticket, Err(Failure::stop(Stop::Cancelled)), Ending::Stopped(Stop::Cancelled));
                }
                // The server takes silence after a stop for a hang.
                return report(&Report::Alive);
            }
        };
        self.open.insert(ticket, Open { work, seconds, tries: 0 });
    }

    /// Whether the first lane is at work on the ticket, and so will answer for it.
    fn cancel_attempts(&self, ticket: Ticket) -> bool {
        let attempts = self.lanes.each_ref().map(|lane| lane.attempt.as_ref().filter(|it| it.ticket == ticket));
        attempts.iter().flatten().for_each(|attempt| attempt.watch.budget.stop(Stop::Cancelled));
        attempts[MAIN].is_some()
    }

    fn collect(&mut self, Finished { attempt, product }: Finished) {
        let has_it = |lane: &Lane| lane.attempt.as_ref().is_some_and(|it| it.number == attempt);
        if let Some(lane) = self.lanes.iter().position(has_it) {
            self.end_attempt(lane, product);
        }
    }

    fn keep_limits(&mut self) {
        for lane in [MAIN, SCOUT] {
            let Some(attempt) = &mut self.lanes[lane].attempt else { continue };
            if let Some(cause) = attempt.watch.overdue() {
                let reason = format!("{cause}, and the engine was in the middle of a long step");
                self.end_attempt(lane, Err(Failure { reason, ..Failure::stop(cause) }));
            } else if lane == MAIN {
                attempt.pulse.beat(attempt.ticket, &attempt.watch.budget);
            }
        }
    }

    fn end_attempt(&mut self, lane: usize, product: Result<Product, Failure>) {
        let Some(attempt) = self.lanes[lane].attempt.take() else { return };
        let stop = attempt.watch.budget.stopped();
        if product.is_err() || stop == Some(Stop::Memory) {
            self.lanes[lane].abandon();
        }
        // A lane that is stuck still takes up a core, so the second lane does not try the same work again.
        if let (Err(_), Some(open)) = (&product, self.open.get_mut(&attempt.ticket)) {
            open.tries = i32::MAX;
        }
        let ending = match &product {
            Ok(_) => stop.map_or(Ending::Finished, Ending::Stopped),
            Err(failure) => failure.ending,
        };
        if lane == MAIN || ending == Ending::Finished {
            self.close(attempt.ticket, product, ending);
        }
    }

    fn close(&mut self, ticket: Ticket, product: Result<Product, Failure>, ending: Ending) {
        let Some(open) = self.open.remove(&ticket) else { return };
        self.cancel_attempts(ticket);
        report(&match (product, open.work) {
            (Ok(Product::Outcome(outcome)), _) => Report::Answered { ticket, outcome, ending },
            (Ok(Product::Surveys(surveys)), _) => Report::Surveyed(surveys),
            (Err(failure), Work::Check { .. }) => {
                Report::Answered { ticket, outcome: Box::new(failure.outcome()), ending }
            }
            (Err(_), Work::Survey(networks)) => Report::Surveyed(networks.into_iter().map(|id| (id, None)).collect()),
        });
    }

    fn assign(&mut self) {
        let is_survey = |open: &Open| matches!(open.work, Work::Survey(_));
        if self.lanes[MAIN].attempt.is_none() {
            let first = self.open.iter().min_by_key(|(_, open)| is_survey(open));
            if let Some((&ticket, open)) = first {
                self.begin(MAIN, ticket, open.seconds);
            }
        }
        let Some(main) = &self.lanes[MAIN].attempt else { return };
        if self.lanes[SCOUT].attempt.is_some() || main.watch.started.elapsed() < HEAD_START {
            return;
        }
        let try_seconds = |open: &Open| FIRST_TRY_SECONDS * GROWTH_OF_TRIES.powi(open.tries);
        let waiting = self
            .open
            .iter_mut()
            .filter(|(ticket, open)| **ticket != main.ticket && (open.tries == 0 || try_seconds(open) < open.seconds));
        if let Some((&ticket, open)) = waiting.min_by_key(|(_, open)| (open.tries, is_survey(open))) {
            let seconds = try_seconds(open).min(open.seconds);
            open.tries += 1;
            self.begin(SCOUT, ticket, seconds);
        }
    }

    fn begin(&mut self, lane: usize, ticket: Ticket, seconds: f64) {
        self.attempts += 1;
        let work = self.open[&ticket].work.clone();
        self.lanes[lane].begin(&self.bench, self.attempts, ticket, work, Limits { seconds, ..self.limits });
    }
}
