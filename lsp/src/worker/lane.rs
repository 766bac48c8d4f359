//! A thread that does one piece of work after another in one session, so that they share what they build.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use surely_checker::{Outcome, Session, Watch};
use surely_engine::{Budget, Settings, Survey};
use surely_model::{Model, NetworkId, Options};

use super::checks::Event;
use super::runner::{Pulse, caught, spawn};
use super::{Failure, Input, Limits, Ticket};

#[derive(Clone)]
pub(super) enum Work {
    Check { check: usize, options: Options },
    Survey(Vec<NetworkId>),
}

pub(super) enum Product {
    Outcome(Box<Outcome>),
    Surveys(Vec<(NetworkId, Option<Survey>)>),
}

/// One try at one ticket.
pub(super) struct Attempt {
    pub(super) number: u64,
    pub(super) ticket: Ticket,
    pub(super) watch: Watch,
    pub(super) pulse: Pulse,
}

pub(super) struct Finished {
    pub(super) attempt: u64,
    pub(super) product: Result<Product, Failure>,
}

#[derive(Default)]
pub(super) struct Lane {
    /// Without it, the next attempt gets a new thread and a new session.
    thread: Option<Sender<(u64, Work, Budget)>>,
    pub(super) attempt: Option<Attempt>,
}

/// What every lane works on.
#[derive(Clone)]
pub(super) struct Bench {
    pub(super) model: Arc<Model>,
    pub(super) input: Arc<Input>,
    pub(super) events: Sender<Event>,
}

impl Lane {
    pub(super) fn begin(&mut self, bench: &Bench, number: u64, ticket: Ticket, work: Work, limits: Limits) {
        let watch = limits.watch();
        let _ = self.thread.get_or_insert_with(|| bench.clone().start()).send((number, work, watch.budget.clone()));
        self.attempt = Some(Attempt { number, ticket, watch, pulse: Pulse::default() });
    }

    /// Lets go of the session: it has panicked, holds too much memory, or is stuck in its work.
    pub(super) fn abandon(&mut self) {
        self.thread = None;
    }
}

impl Bench {
    fn start(self) -> Sender<(u64, Work, Budget)> {
        let (sender, assignments) = mpsc::channel::<(u64, Work, Budget)>();
        spawn(move || {
            let mut session = self.input.session(&self.model, 0..self.model.checks.len());
            for (attempt, work, budget) in assignments {
                let product = caught(|| self.perform(&mut session, work, &budget));
                let _ = self.events.send(Event::Finished(Finished { attempt, product }));
            }
        });
        sender
    }

    fn perform(&self, session: &mut Session<'_>, work: Work, budget: &Budget) -> Product {
        match work {
            Work::Check { check, options } => {
                let settings = Settings { options, ..self.input.settings.clone() };
                Product::Outcome(Box::new(session.check(check, &settings, budget)))
            }
            Work::Survey(networks) => Product::Surveys(
                networks.into_iter().map(|network| (network, session.survey(network, budget))).collect(),
            ),
        }
    }
}
