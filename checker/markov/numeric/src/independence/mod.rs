//! Solves apart the groups of variables that do not affect each other.
//!
//! From one initial state, the groups of a `partition` are independent at every moment. Each is built and solved as a
//! `subnetwork`. A condition becomes a decision diagram over classes of their states, its `structure`, which turns the
//! groups' `marginals` into its probability. A goal that stays true once it is has been met by a time just if it holds
//! then, which also gives its `lifetime`. `rewards` add up, and `accumulation` has those that no group earns alone.
//! Whatever is not settled so is left to the plain way, and so is what that `rival` does with less work.

mod accumulation;
mod diagram;
mod group;
mod lifetime;
mod marginals;
mod method;
mod partition;
mod quadrature;
mod question;
mod rewards;
mod rival;
mod structure;
mod subnetwork;
mod translate;
mod uniformised;
mod witness;

use surely_engine::{Answer, Finding, Task};
use surely_markov::Chain;
use surely_model::Property;

use self::group::{Group, Unbuilt};
use self::marginals::GroupSolver;
use self::method::Method;
use self::partition::Partition;
use self::question::{Question, Ties};
use self::rival::Rival;
use self::structure::combinations;
use crate::build::{MemoryLimit, Needs, Space};
use crate::error::{Error, Result};
use crate::evaluate::Evaluator;
use crate::pursuit::SMALL;
use crate::solve::{environment, is_demanded, is_on};
use crate::tables::Table;
use crate::verdict::{self, Attempt, TIGHT};

pub(crate) const TECHNIQUE: &str = "independence";
/// The share of the width that the solvers get. The bounds of a probability take it twice, for a class and its
/// complement.
const SOLVERS_SHARE: f64 = 0.25;
/// The plain way cannot number more states, so it would give no closer bounds.
const MOST_PLAIN_STATES: f64 = u32::MAX as f64;

/// Grows the plain space for a while and, unless that completes it, tries the groups apart.
pub(crate) fn answer(chain: &Chain, space: &mut Space, task: Task, memory: MemoryLimit) -> Result<Option<Answer>> {
    let Task { check, settings, budget, .. } = task;
    let is_forced = is_demanded(settings, TECHNIQUE);
    if !is_on(settings, TECHNIQUE) || space.kind.has_choices() || !matches!(check.property, Property::Value(_)) {
        return Ok(None);
    }
    let grown = space.grow(chain, if is_forced { 1 } else { SMALL }, memory, settings.thread_count(), budget);
    // In lockstep, even the first state may have too many successors.
    let is_too_large = match &grown {
        Ok(()) => !space.complete,
        Err(Error::Fault(fault, _)) => fault.code == "limit",
        Err(error) => matches!(error, Error::TooLarge),
    };
    let is_due = space.initial_count == 1 && (is_too_large || is_forced && grown.is_ok());
    let mut memory = MemoryLimit { bytes: memory.bytes.saturating_sub(space.bytes()), ..memory };
    let mut plain = Rival::new(chain, space, task, grown.is_ok() && !is_forced, &mut memory);
    match is_due.then(|| apart(chain, &mut plain, task, memory)).flatten() {
        Some(answered) => answered.map(Some),
        None => grown.map(|()| None),
    }
}

/// Tries ever coarser partitions.
fn apart(chain: &Chain, plain: &mut Rival, task: Task, memory: MemoryLimit) -> Option<Result<Answer>> {
    let mut ties = Ties::new();
    loop {
        match by_groups(&Partition::of(chain, plain.space.kind, &ties)?, plain, task, memory) {
            Ok(answered) => return Some(answered),
            Err(more) if more.is_empty() => return None,
            Err(more) => ties.extend(more),
        }
    }
}

/// Where it has no answer, it gives the ties that may help. Each joins some of these groups.
fn by_groups(
    partition: &Partition,
    plain: &mut Rival,
    task: Task,
    memory: MemoryLimit,
) -> Result<Result<Answer>, Ties> {
    let questions = Question::all_in(partition, &task.check.property).ok_or_else(Ties::new)?;
    let network = |group| partition.subnetwork(group, questions.iter().map(|it| it.reward_in(group)).collect());
    let networks: Vec<_> = (0..partition.members.len()).map(network).collect();
    let stops: Vec<_> = questions.iter().map(|question| question.stops(partition)).collect();
    let mut readings = vec![Vec::new(); networks.len()];
    questions.iter().flat_map(|it| it.readings(partition)).for_each(|(group, reading)| readings[group].push(reading));
    let group = |(number, (network, readings))| {
        Group::new(partition.kind, network, readings, |chain| {
            let mut needs = Needs::default();
            questions.iter().zip(&stops).for_each(|(it, stops)| needs.merge(&it.needs(chain, number, stops)));
            needs
        })
    };
    let mut groups: Vec<_> = networks.iter().zip(readings).enumerate().map(group).collect();
    match group::build(&mut groups, plain, task, memory) {
        Ok(()) => {}
        Err(Unbuilt::Faulty(number, state)) => {
            let fault = group::fault(partition, &groups, (number, state), task).ok_or_else(Ties::new)?;
            return Ok(Ok(with_counters(fault, &groups)));
        }
        Err(Unbuilt::Unfit) => return Err(Ties::new()),
    }
    let bytes = memory.bytes.saturating_sub(groups.iter().map(|group| group.space.bytes()).sum());
    let method = |question: &Question| question.method(partition, &groups, bytes / (2 * questions.len()));
    let methods = questions.iter().map(method).collect::<Result<Vec<_>, _>>()?;
    if plain.beats_solving(methods.iter().map(|method| method.states_to_solve()).sum(), &groups) {
        return Err(Ties::new());
    }
    // The evaluator reads only the initial state.
    let mut evaluator = Evaluator::asked(partition.chain, plain.space, environment(task, bytes / 2), task.settings);
    let answered = conclude(&mut evaluator, partition, &groups, (&questions, &methods), &task.check.property);
    Ok(answered.ok_or_else(Ties::new)?.map(|answer| with_counters(with_note(answer, partition, &groups), &groups)))
}

/// Solves each question, and once more if that settles too little.
fn conclude(
    evaluator: &mut Evaluator,
    partition: &Partition,
    groups: &[Group],
    (questions, methods): (&[Question], &[Method]),
    property: &Property,
) -> Option<Result<Answer>> {
    let (asked, environment) = (evaluator.solver.epsilon, evaluator.solver.environment);
    let mut solver = GroupSolver { groups, environment, epsilon: asked, sweeps: 0 };
    let mut best = verdict::undecided();
    for epsilon in [asked, TIGHT.min(asked / 100.0)] {
        solver.epsilon = SOLVERS_SHARE * epsilon / questions.len() as f64;
        let Some(numbers) = methods.iter().map(|it| it.solve(&mut solver)).collect::<Option<Vec<_>>>() else { break };
        evaluator.tables.clear();
        evaluator.notes.clear();
        for (question, number) in questions.iter().zip(&numbers) {
            let threshold = question.threshold.map(|threshold| evaluator.threshold(threshold)).transpose().ok()?;
            evaluator.tables.insert(question.expr, Table::Numbers(vec![number.clone()], threshold));
        }
        let mut answer = match verdict::attempt(evaluator, property, asked) {
            Ok(Attempt::Final(answer)) => answer,
            Ok(Attempt::TooWide(answer)) if verdict::width(&answer) < verdict::width(&best) => {
                best = answer;
                continue;
            }
            Ok(Attempt::TooWide(_)) | Err(Error::Undecided) => continue,
            Err(fault @ Error::Fault(..)) => return Some(Err(fault)),
            Err(_) => return None,
        };
        answer.notes.append(&mut evaluator.notes);
        let is_whole = matches!(property, Property::Value(expr) if expr.key() == questions[0].expr.key());
        let broken = questions[0].threshold.filter(|_| matches!(answer.finding, Finding::Violated)).map(|it| it.0);
        if is_whole && let Some((trace, note)) = witness::explain(partition, groups, (&methods[0], &numbers[0]), broken)
        {
            answer.trace = Some(trace);
            answer.notes.push(note.into());
        }
        answer.stats.insert("iterations", solver.sweeps);
        return Some(Ok(answer));
    }
    best.notes.push(verdict::ROUNDING_LIMITED.into());
    best.stats.insert("iterations", solver.sweeps);
    (verdict::has_good_digits(&best) && combinations(groups) > MOST_PLAIN_STATES).then_some(Ok(best))
}

fn with_counters(mut answer: Answer, groups: &[Group]) -> Answer {
    let spaces = || groups.iter().map(|group| &group.space);
    answer.stats.insert("independent_groups", groups.len() as u64);
    answer.stats.insert("states", spaces().map(|space| space.len() as u64).sum());
    answer.stats.insert("transitions", spaces().map(|space| space.rows.matrix.targets.len() as u64).sum());
    answer
}

/// Says what was not built.
fn with_note(mut answer: Answer, partition: &Partition, groups: &[Group]) -> Answer {
    let unbuilt = groups.iter().zip(&partition.members).filter(|(group, _)| !group.space.complete);
    let mut names = unbuilt.flat_map(|(_, it)| &it.variables).map(|&id| &partition.chain.network().variable(id).name);
    if let Some(name) = names.next() {
        let others = if names.next().is_some() { " and other variables" } else { "" };
        answer.notes.push(format!(
            "This does not depend on `{name}`{others}. Not all their states were built, so an error may go unseen."
        ));
    }
    answer
}
