//! A group's files as they were read at one moment. It never changes, so any thread may ask it.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use surely_engine::Settings;
use surely_ide::{Analysis, Document};
use surely_lang::{Language, Reading, Request, Supply, SymbolId, SymbolKind};
use surely_model::{Diagnostic, FileId, Model, Property, Span};
use surely_project::{Neighbours, table_name};

use crate::configuration::{
    CONFIGURATION, OPEN_CONSTANT, lacks_only_values, marks_of_config_above, open_constants, with_example_values,
};
use crate::screen::FileMarks;
use crate::settings::Preferences;
use crate::verdicts::Meaning;
use crate::worker::{Input, Job, Task};
use crate::workspace::{Documents, GroupId, Key, Plan, Text};

pub(crate) struct Snapshot {
    analysis: Analysis,
    pub(crate) group: GroupId,
    pub(crate) plan: Arc<Plan>,
    /// For each check its name, numbered if an earlier check has it too. A model that lacks only the values of
    /// constants has these too.
    pub(crate) check_ids: Vec<String>,
    pub(crate) listed_checks: Vec<Listed>,
    /// The constants that need a value and have none.
    pub(crate) open_constants: Vec<SymbolId>,
    /// The `surely.toml` with its mistakes, if they keep this group from being checked.
    pub(crate) config_marks: Option<FileMarks>,
    /// Each further file that the reader asked for, also in vain, as it was then.
    pub(crate) imports: Vec<(Key, Text)>,
    meaning: OnceLock<Option<Meaning>>,
}

/// What is known of a check even while constants lack their values.
pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) span: Span,
    /// The id of its family.
    pub(crate) family: Option<String>,
}

impl Deref for Snapshot {
    type Target = Analysis;

    fn deref(&self) -> &Analysis {
        &self.analysis
    }
}

impl Snapshot {
    /// The files that are not `open` come from the disk.
    pub(crate) fn read(group: GroupId, plan: Arc<Plan>, open: &Documents) -> Self {
        let mut unreadable = Vec::new();
        let load = |key: &Key| {
            document(key, plan.language, open).unwrap_or_else(|reason| {
                unreadable.push(reason);
                Arc::new(Document::new(key.uri().clone(), plan.language, None, String::new()))
            })
        };
        let files: Vec<Arc<Document>> = plan.files.iter().map(load).collect();
        // A problem of the whole group goes where the user sees it.
        let visible = files.iter().position(|file| file.version.is_some()).unwrap_or_default();
        let top = Span::new(FileId(visible as u32), 0..0);
        let refused = |code, reasons: Vec<String>| {
            let diagnostics = reasons.into_iter().map(|reason| Diagnostic::error(code, top, reason)).collect();
            Analysis::with_reading(files.clone(), Vec::new(), Reading { diagnostics, ..Reading::default() })
        };
        let mut imports = Vec::new();
        let mut analysis = if unreadable.is_empty() {
            let fault = || vec!["surely failed on this text; please report it as a bug".to_owned()];
            catch_unwind(AssertUnwindSafe(|| analyse(files.clone(), &plan, open, &mut imports)))
                .unwrap_or_else(|_| refused("internal", fault()))
        } else {
            refused("unreadable", unreadable)
        };
        if let Some(model) = plan.files[0].path().filter(|_| !plan.choices.is_empty()) {
            let message = surely_project::fits_several(model.file_name().unwrap_or_default().as_ref(), &plan.choices);
            let error = Diagnostic::error("several-models", top, message);
            analysis.reading.diagnostics = vec![error.with_help("open the one that it is for, or pick it here")];
        }
        let mut config_marks = None;
        if let Some(problem) = plan.problem(&analysis) {
            analysis.reading.diagnostics.push(Diagnostic::error(CONFIGURATION, top, problem));
            analysis.reading.model = None;
            config_marks = plan.files[0].path().and_then(|model| marks_of_config_above(&model));
        }
        let trial = with_example_values(&analysis);
        let listed = analysis.model().or(trial.as_ref());
        let check_ids = listed.map(|model| check_ids(model, &plan)).unwrap_or_default();
        let list = |check: &surely_model::Check| Listed {
            name: check.name.clone(),
            span: check.span,
            family: check.family().map(|family| plan.qualify(family)),
        };
        let listed_checks = listed.iter().flat_map(|model| &model.checks).map(list).collect();
        let open_constants = open_constants(&analysis);
        Self {
            analysis,
            group,
            plan,
            check_ids,
            listed_checks,
            open_constants,
            config_marks,
            imports,
            meaning: OnceLock::new(),
        }
    }

    /// Why nothing can be checked, if there is no model.
    pub(crate) fn problem(&self) -> Option<String> {
        let file = self.broken_file()?;
        Some(if self.is_sound_part() {
            format!("{file} is a part that no model imports")
        } else if self.mistakes().any(|mistake| mistake.code == CONFIGURATION) {
            format!("{} has errors", surely_project::CONFIG_NAME)
        } else if !self.plan.choices.is_empty() {
            format!("{file} fits several models")
        } else if lacks_only_values(self) {
            let verb = if self.open_constants.len() == 1 { "has" } else { "have" };
            format!("{} {verb} no value", self.open_names())
        } else {
            format!("{file} has errors")
        })
    }

    /// Its one error is that it is no model.
    pub(crate) fn is_sound_part(&self) -> bool {
        self.reading.is_part && self.mistakes().filter(|mistake| mistake.is_error()).count() == 1
    }

    /// Where it has a file, also one that is imported.
    pub(crate) fn position(&self, key: &Key) -> Option<FileId> {
        let mut imported = self.file_ids().skip(self.plan.files.len());
        self.plan.position(key).or_else(|| imported.find(|file| Key::new(&self.file(*file).uri) == *key))
    }

    /// Why a check cannot run, unless that is an error elsewhere in the text. With none, it is a check of no model.
    pub(crate) fn why_not(&self, check: Option<usize>) -> Option<String> {
        match self.model().zip(check).map(|(model, check)| &model.checks[check].property) {
            Some(Property::Invalid(mistake)) => Some(mistake.message.clone()),
            Some(_) => None,
            None => self.check_ids.first().and_then(|_| self.problem()),
        }
    }

    /// As in `N, MAX and T`.
    pub(crate) fn open_names(&self) -> String {
        let names: Vec<&str> = self.open_constants.iter().map(|id| self.symbol(*id).name.as_str()).collect();
        match names.split_last() {
            Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
            _ => names.concat(),
        }
    }

    pub(crate) fn check(&self, id: &str) -> Option<usize> {
        self.check_ids.iter().position(|known| known == id)
    }

    /// The name of the file with the first error, if there is no model.
    pub(crate) fn broken_file(&self) -> Option<String> {
        let errors = self.reading.diagnostics.iter().filter(|mistake| mistake.is_error());
        let first = errors.min_by_key(|error| error.code == OPEN_CONSTANT).map_or(FileId(0), |error| error.span.file);
        self.model().is_none().then(|| self.file(first).name())
    }

    /// Takes time on the first call. None for text with errors.
    pub(crate) fn meaning(&self) -> Option<&Meaning> {
        self.meaning.get_or_init(|| Some(Meaning::new(self, self.model()?, &self.plan.options))).as_ref()
    }

    pub(crate) fn same_model(&self, other: &Self) -> bool {
        self.meaning().zip(other.meaning()).is_some_and(|(ours, theirs)| ours.same_model(theirs))
    }

    pub(crate) fn same_check(&self, check: usize, other: &Self, other_check: usize) -> bool {
        self.meaning().zip(other.meaning()).is_some_and(|(ours, theirs)| ours.same_check(check, theirs, other_check))
    }

    /// The check of another text that asks the same of the same model.
    pub(crate) fn twin(&self, check: usize, other: &Self) -> Option<usize> {
        let elsewhere = other.meaning()?.position_of(self.meaning()?.wording(check)?)?;
        [check, elsewhere].into_iter().find(|&twin| self.same_check(check, other, twin))
    }

    pub(crate) fn job(&self, task: Task, preferences: Preferences) -> Job {
        let threads = Some(preferences.threads).filter(|count| *count > 0);
        let input = Input {
            sources: self.files.iter().map(|file| file.source()).collect(),
            links: self.reading.links.clone(),
            constants: self.constants.clone(),
            settings: Settings { options: self.plan.options.clone(), threads, ..Settings::default() },
        };
        Job { input, limits: preferences.limits(), task }
    }

    /// Renaming a constant would cut it off from its value in `surely.toml`.
    pub(crate) fn refuse_configured(&self, at: Span) -> Result<(), String> {
        let Some(symbol) = self.occurrence_at(at).map(|found| self.symbol(found.symbol)) else { return Ok(()) };
        let settable = matches!(symbol.kind, SymbolKind::Constant | SymbolKind::Parameter);
        if settable && self.constants.iter().any(|(name, _)| table_name(name) == symbol.name) {
            return Err(format!("`surely.toml` gives `{}` its value; remove it there first", symbol.name));
        }
        Ok(())
    }
}

fn document(key: &Key, language: Language, open: &Documents) -> Result<Arc<Document>, String> {
    Ok(match open.get(key) {
        Some(open) if open.language == language => open.clone(),
        // A half-written `.cfg` does not show which language it is in.
        Some(open) => Arc::new(Document::new(open.uri.clone(), language, open.version, open.text().to_owned())),
        None => Arc::new(Document::new(key.uri().clone(), language, None, key.load()?)),
    })
}

fn analyse(mut files: Vec<Arc<Document>>, plan: &Plan, open: &Documents, imports: &mut Vec<(Key, Text)>) -> Analysis {
    let sources: Vec<_> = files.iter().map(|file| file.source()).collect();
    let mut neighbours = Neighbours::new(plan.files.iter().map(Key::path), |path: &Path| {
        let key = Key::of_path(path).ok_or("it is not a file")?;
        imports.push((key.clone(), Text::find(&key, open)));
        let further = document(&key, plan.language, open)?;
        files.push(further.clone());
        Ok(further.source())
    });
    let request = Request { sources: &sources, constants: &plan.constants, full_index: true };
    let reading = surely_lang::read_with(request, Supply::Loader(&mut neighbours));
    let mut analysis = Analysis::with_reading(files, plan.constants.clone(), reading);
    let lints = analysis.model().map(surely_checker::lints).unwrap_or_default();
    analysis.reading.diagnostics.extend(lints);
    analysis
}

/// The same text with other values for constants.
pub(crate) fn read_again(analysis: &Analysis, constants: &[(String, String)]) -> Reading {
    let sources: Vec<_> = analysis.files.iter().map(|file| file.source()).collect();
    let request = Request { sources: &sources, constants, full_index: false };
    surely_lang::read_with(request, Supply::Handed(&analysis.reading.links))
}

pub(crate) fn check_ids(model: &Model, plan: &Plan) -> Vec<String> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    let ids = model.checks.iter().map(|check| {
        match *counts.entry(&check.name).and_modify(|count| *count += 1).or_insert(1) {
            1 => check.name.clone(),
            count => format!("{} #{count}", check.name),
        }
    });
    ids.map(|id| plan.qualify(&id)).collect()
}
