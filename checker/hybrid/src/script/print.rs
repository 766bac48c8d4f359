//! What a script prints and writes, as data. The effort is bounded, and a set that is not exact says so.

use surely_engine::{Budget, Settings};
use surely_model::{Content, Output, SetFormat, SetId, Span};

use super::estimate::{Estimator, Side};
use super::table::Table;
use super::{Safety, finding_of, text};
use crate::path::Path;
use crate::safety::{Question, decide};
use crate::system::{Direction, StateSet, States};
use crate::{Checker, pace};

/// The work of each search for a set on the screen: some hundredths of a second.
const SCREEN_EFFORT: u64 = 20_000;
/// For a file or a yes or no, which the user waits for: some seconds.
const FILE_EFFORT: u64 = 3_000_000;
/// A set may take several searches, and operations on their results.
const SEARCHES_PER_SET: u64 = 6;

/// One command's output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Printed {
    /// The command.
    pub span: Span,
    /// The path as the script gives it, which the caller must not trust. With none, the text is for the screen.
    pub file: Option<String>,
    /// Whole lines.
    pub text: String,
}

const PARTIAL: &str = "Only a part of the set";
const OVER: &str = "An over-approximation of the set";
const MISSING: &str = "The set was not computed: it takes too long";

impl Checker<'_> {
    /// The output of a PHAVer script, in source order. It reuses what this checker's queries have found.
    pub fn outputs(&mut self, settings: &Settings, budget: &Budget) -> Vec<Printed> {
        let model = self.model;
        let mut printer = Printer { estimator: Estimator::new(self, settings, budget), settings, budget };
        let printed = model.script.outputs.iter().map(|Output { content, file, span }| {
            let text = match content {
                Content::Text(text) => format!("{text}\n"),
                Content::Automata(network) => text::automata(&model.networks[network.index()]),
                Content::Graph(network) => text::graph(&model.networks[network.index()]),
                Content::Reachability(set) => printer.reachability(*set).to_owned(),
                Content::Set(set, format) => {
                    printer.set(*set, *format, if file.is_some() { FILE_EFFORT } else { SCREEN_EFFORT })
                }
            };
            Printed { span: *span, file: file.clone(), text }
        });
        printed.collect()
    }
}

struct Printer<'c, 'a> {
    estimator: Estimator<'c, 'a>,
    settings: &'c Settings,
    budget: &'c Budget,
}

impl Printer<'_, '_> {
    fn bounded<T>(&mut self, effort: u64, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.estimator.restart(effort);
        pace::run(self.budget, || pace::limited(effort * SEARCHES_PER_SET, || work(self))).ok().flatten().flatten()
    }

    /// For a set that is a safety question: a way into it, or that it has none.
    fn finding(&mut self, set: SetId, effort: u64) -> Option<Option<Path>> {
        let (checker, settings, budget) = (&mut *self.estimator.checker, self.settings, self.budget);
        let Safety { key, target } = Safety::of(&checker.model.script, set)?;
        if !checker.findings.decided.contains_key(&key) {
            let question = Question { limit: effort, ..Question::new(States::Initial, States::Where(&target)) };
            let decision =
                pace::run(budget, || decide(checker.system(key.0, settings), question, settings, budget)).ok()?;
            checker.findings.decided.insert(key.clone(), finding_of(&decision.verdict)?);
        }
        checker.findings.decided.get(&key).cloned()
    }

    fn reachability(&mut self, set: SetId) -> &'static str {
        let is_met = self.finding(set, FILE_EFFORT).map(|way| way.is_some()).or_else(|| {
            let part = self.bounded(FILE_EFFORT, |printer| Some(printer.estimator.estimate(set, Side::Under)))?;
            (part.is_exact || !part.table.is_empty()).then(|| !part.table.is_empty())
        });
        match is_met {
            Some(true) => "The target is reachable.\n",
            Some(false) => "The target is not reachable.\n",
            None => "Whether the target is reachable was not decided: a query searches longer.\n",
        }
    }

    fn set(&mut self, id: SetId, format: SetFormat, effort: u64) -> String {
        let model = self.estimator.checker.model;
        let set = model.script.set(id);
        let network = &model.networks[set.network.index()];
        let reals = self.estimator.reals.clone();
        let mark = if format == SetFormat::Formula { "//" } else { "#" };
        let show = |table: &Table, caveat: Option<&str>| {
            let note = caveat.map(|caveat| format!("{mark} {caveat}:\n")).unwrap_or_default();
            note + &text::set(table, network, &reals, &set.variables, format)
        };
        let way = match self.finding(id, effort) {
            Some(None) => return show(&Table::uniform(network, Vec::new()), None),
            found => found.flatten(),
        };
        let mut part = None;
        let exact = self.bounded(effort, |printer| {
            let estimate = printer.estimator.estimate(id, Side::Under);
            part = Some(estimate.table.clone()).filter(|table| !table.is_empty());
            estimate.is_exact.then(|| show(&estimate.table, None))
        });
        let witness = |printer: &mut Self| {
            let (path, system) = (way?, printer.estimator.checker.system(set.network, printer.settings));
            let end = StateSet::from([(path.last_location(), path.image(system, Direction::Forward))]);
            Some(show(&reals.table(system, &end), Some(PARTIAL)))
        };
        let cover = |printer: &mut Self| {
            let table = printer.estimator.estimate(id, Side::Over).table;
            let says_nothing =
                !table.relevant.contains(&true) && table.rows.values().flatten().any(|piece| piece.is_universe());
            (!says_nothing).then(|| show(&table, (!table.is_empty()).then_some(OVER)))
        };
        exact
            .or_else(|| self.bounded(effort, witness))
            .or_else(|| self.bounded(effort, cover))
            .or_else(|| self.bounded(effort, |_| Some(show(&*part?, Some(PARTIAL)))))
            .unwrap_or_else(|| format!("{mark} {MISSING}.\n"))
    }
}
