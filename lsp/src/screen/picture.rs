//! All that the editor shows unasked of one group.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use surely_lang::{SymbolKind, TokenClass};
use surely_model::{FileId, Label, Span};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Command, Diagnostic, DiagnosticSeverity, Url};

use crate::configuration::remedy;
use crate::settings::Declared;
use crate::snapshot::Snapshot;
use crate::verdicts::{Record, State, Statement, Status};
use crate::workspace::{Key, Plan};

/// For one model. Editors slow down under more, and no one reads them.
const MAX_DIAGNOSTICS: usize = 1_000;

/// The notification that gives the state of every check of a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Checks {
    pub(super) uri: Url,
    /// The open files that show this model.
    pub(super) files: Vec<Url>,
    /// There is a `problem`.
    pub(super) broken: bool,
    /// Why the model, or it with one of its companions, cannot be checked.
    pub(super) problem: Option<String>,
    /// What gives constants their values, or a companion its model.
    remedy: Option<Command>,
    pub(super) checks: Vec<Status>,
}

impl Notification for Checks {
    type Params = Self;
    const METHOD: &'static str = "surely/checks";
}

impl Checks {
    /// A model may be read with one companion here and another there.
    pub(super) fn of_model(uri: Url, pictures: &[&Picture]) -> Self {
        let parts = || pictures.iter().map(|picture| &picture.checks);
        // A check in the model's own file is run with each companion, and the worst state speaks for it.
        let (mut checks, mut positions) = (Vec::<&Status>::new(), BTreeMap::new());
        for check in parts().flat_map(|part| &part.checks) {
            let position = *positions.entry((&check.uri, &check.id)).or_insert(checks.len());
            match checks.get_mut(position) {
                Some(earlier) if earlier.gravity() < check.gravity() => *earlier = check,
                Some(_) => {}
                None => checks.push(check),
            }
        }
        let problem = parts().find_map(|part| part.problem.clone());
        Self {
            uri,
            files: BTreeSet::from_iter(parts().flat_map(|part| part.files.clone())).into_iter().collect(),
            broken: problem.is_some(),
            problem,
            remedy: parts().find_map(|part| part.remedy.clone()),
            checks: checks.into_iter().cloned().collect(),
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct FileMarks {
    /// As the client spells it.
    pub(crate) uri: Url,
    /// None for a file that is not open.
    pub(crate) version: Option<i32>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

pub(crate) struct Picture {
    pub(super) plan: Arc<Plan>,
    pub(super) marks: BTreeMap<Key, FileMarks>,
    pub(super) checks: Checks,
    /// It is of a part on its own, which knows nothing of what its models declare.
    pub(super) is_part: bool,
}

/// What a group is to the user.
#[derive(Clone, Copy, Default)]
pub(crate) struct Presence {
    /// Otherwise only its verdicts are marked, and not the mistakes in its text.
    pub(crate) is_attended: bool,
    pub(crate) lacks_companion: bool,
}

impl Picture {
    pub(crate) fn new(shown: &Snapshot, record: &Record, presence: Presence, declared: &Declared) -> Self {
        let own_files = if presence.lacks_companion { &shown.files[..1] } else { &shown.files[..] };
        let mut marks: Vec<FileMarks> = (own_files.iter())
            .map(|file| FileMarks { uri: file.uri.clone(), version: file.version, diagnostics: Vec::new() })
            .collect();
        for (span, diagnostic) in diagnostics(shown, record, presence, declared) {
            marks.get_mut(span.file.0 as usize).into_iter().for_each(|file| file.diagnostics.push(diagnostic.clone()));
        }
        marks.extend(shown.config_marks.clone().filter(|_| presence.is_attended));
        marks.retain(|file| presence.is_attended || !file.diagnostics.is_empty());
        let problem = shown.problem().filter(|_| !shown.is_sound_part());
        let checks = Checks {
            uri: shown.files[0].uri.clone(),
            files: own_files.iter().filter(|file| file.version.is_some()).map(|file| file.uri.clone()).collect(),
            broken: problem.is_some(),
            problem,
            remedy: remedy(shown),
            checks: record.entries.iter().map(|entry| Status::new(entry, shown)).collect(),
        };
        let marks = marks.into_iter().map(|file| (Key::new(&file.uri), file)).collect();
        Self { plan: shown.plan.clone(), marks, checks, is_part: shown.reading.is_part }
    }

    pub(crate) fn of_problem(plan: &Plan, problem: &str) -> Self {
        let (uri, problem) = (plan.model().uri().clone(), Some(problem.to_owned()));
        let checks = Checks { uri, files: Vec::new(), broken: true, problem, remedy: None, checks: Vec::new() };
        Self { plan: Arc::new(plan.clone()), marks: BTreeMap::new(), checks, is_part: false }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.checks.checks.iter().any(|check| matches!(check.state, State::Queued | State::Running))
    }

    /// Whether its hints and lenses say the same.
    pub(super) fn reads_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.checks, &other.checks);
        (&self.plan, &ours.files, &ours.problem) == (&other.plan, &theirs.files, &theirs.problem)
            && ours.checks.iter().map(Status::label).eq(theirs.checks.iter().map(Status::label))
    }
}

fn diagnostics(shown: &Snapshot, record: &Record, presence: Presence, declared: &Declared) -> Vec<(Span, Diagnostic)> {
    let abilities = &declared.abilities;
    let statements =
        Statement::all(&record.entries).filter(|it| presence.is_attended || it.answers(shown).next().is_some());
    let verdicts = statements.flat_map(|statement| statement.diagnostics(shown, declared));
    if !presence.is_attended {
        let is_grave = |it: &Diagnostic| it.severity.is_some_and(|severity| severity <= DiagnosticSeverity::WARNING);
        return verdicts.filter(|(_, diagnostic)| is_grave(diagnostic)).take(MAX_DIAGNOSTICS).collect();
    }
    // A file with an automaton of its own more likely lacks its `model` statement than is a part.
    let is_meant_as_part = shown.reading.is_part && shown.symbols().all(|(_, it)| it.kind != SymbolKind::Automaton);
    let mistakes = shown.mistakes().filter(|mistake| !is_meant_as_part || mistake.code != "model-kind");
    let (errors, warnings) = mistakes.partition::<Vec<_>, _>(|mistake| mistake.is_error());
    let mistakes =
        errors.into_iter().chain(warnings).map(|mistake| (mistake.span, shown.diagnostic(mistake, abilities)));
    let learned = record.learned.iter().filter(|learned| learned.origin.same_model(shown));
    let learned = learned.flat_map(|learned| learned.diagnostics(shown, abilities));
    let mut all = errors_elsewhere(shown, declared).chain(verdicts).chain(mistakes).chain(learned);

    let mut kept: Vec<(Span, Diagnostic)> = all.by_ref().take(MAX_DIAGNOSTICS).collect();
    if let Some((span, _)) = all.next() {
        let notice = format!("only the first {MAX_DIAGNOSTICS} diagnostics of a model are shown");
        kept.push((span, shown.remark(span, DiagnosticSeverity::INFORMATION, "limit", notice)));
    }
    kept
}

/// An open companion with no error of its own says why it is not checked, and so does a model whose import has one.
fn errors_elsewhere(shown: &Snapshot, declared: &Declared) -> impl Iterator<Item = (Span, Diagnostic)> {
    let errors = || shown.reading.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let is_silent =
        move |file: &FileId| shown.file(*file).version.is_some() && errors().all(|error| error.span.file != *file);
    shown.file_ids().take(shown.plan.files.len()).filter(is_silent).filter_map(move |file| {
        let first = errors().next()?;
        if first.span.file.0 as usize >= shown.plan.files.len() {
            return Some(error_in_import(shown, first, declared));
        }
        let top = Some(Span::new(file, 0..0)).filter(|_| file.0 > 0)?;
        let message = format!("nothing here can be checked: {}", shown.problem()?);
        let mut remark = shown.remark(top, DiagnosticSeverity::WARNING, "not-checked", message);
        shown.relate(&mut remark, &[Label { span: first.span, message: first.message.clone() }], &declared.abilities);
        Some((top, remark))
    })
}

/// Stands at the instance that has the error or, with none, at the import.
fn error_in_import(shown: &Snapshot, error: &surely_model::Diagnostic, declared: &Declared) -> (Span, Diagnostic) {
    let paths = shown.files[0].tokens().iter().filter(|token| token.class == TokenClass::String);
    let paths = paths.map(|path| Span::new(FileId(0), path.range.clone()));
    let target = |path: &Span| shown.reading.links.target(path.file, shown.text(*path).trim_matches('"'));
    let import = paths.min_by_key(|path| target(path) != Some(error.span.file));
    let instance = error.labels.iter().map(|label| label.span).rfind(|span| span.file.0 == 0);
    let span = instance.or(import).unwrap_or_default();
    let message = format!("in {}: {}", shown.file(error.span.file).name(), error.message);
    let mut remark = shown.remark(span, DiagnosticSeverity::ERROR, "in-import", message);
    shown.relate(&mut remark, &[Label { span: error.span, message: error.message.clone() }], &declared.abilities);
    (span, remark)
}
