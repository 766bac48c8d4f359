//! Which files are read together, and with which settings. The command line follows the same rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tower_lsp::lsp_types::Url;

use surely_ide::Analysis;
use surely_lang::Language;
use surely_model::{FileId, Options};
use surely_project::{Finder, Group, Sweep};

use super::Key;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Plan {
    /// The model first.
    pub(crate) files: Vec<Key>,
    pub(crate) language: Language,
    /// Of a sweep, the first setting.
    pub(crate) constants: Vec<(String, String)>,
    pub(crate) options: Options,
    /// As the disk has it. A text that was never saved has none.
    pub(crate) found: Option<Group>,
    /// The models that it fits, if it is a companion that goes with none of them yet.
    pub(crate) choices: Vec<PathBuf>,
    /// What sets it apart, where `surely.toml` lists the same checks more than once or with a sweep.
    pub(crate) variant: Option<String>,
    /// `surely.toml` lists the same checks again.
    pub(crate) is_one_of_several: bool,
    /// What is wrong with `surely.toml`.
    problem: Option<String>,
}

impl Plan {
    /// At least one, and each has this file. `language` counts for a file that stands alone.
    pub(crate) fn all_for(key: &Key, language: Language, finder: &mut Finder) -> Vec<Self> {
        Self::found_by(Finder::groups, key, language, finder)
    }

    /// The same, with another of the finder's rules.
    pub(crate) fn found_by(
        rule: impl FnOnce(&mut Finder, &Path) -> Result<Vec<Group>, String>,
        key: &Key,
        language: Language,
        finder: &mut Finder,
    ) -> Vec<Self> {
        let alone = Self::of_files(vec![key.clone()], language);
        let Some(path) = key.path() else { return vec![alone] };
        let groups = match rule(finder, &path) {
            Ok(groups) => groups,
            Err(problem) => return vec![Self { problem: has_model_extension(&path).then_some(problem), ..alone }],
        };
        let mut plans: Vec<Self> = groups.into_iter().map(Self::of).filter(|plan| plan.files.contains(key)).collect();
        for plan in plans.iter_mut().filter(|plan| plan.files.len() == 1) {
            (plan.language, plan.choices) = (language, finder.choices(&path));
        }
        if plans.is_empty() { vec![alone] } else { plans }
    }

    pub(crate) fn of(group: Group) -> Self {
        let files = group.files.iter().filter_map(|path| Key::of_path(path)).collect();
        let (language, constants, options) = (group.language, group.first_setting(), group.options.clone());
        Self { constants, options, found: Some(group), ..Self::of_files(files, language) }
    }

    /// Stands for the models that cannot be found because of a folder or a `surely.toml`.
    pub(crate) fn of_obstacle(key: Key, problem: String) -> Self {
        Self { problem: Some(problem), ..Self::of_files(vec![key], Language::Sure) }
    }

    pub(crate) fn obstacle(&self) -> Option<&str> {
        self.problem.as_deref().filter(|_| !self.model().path().is_some_and(|path| has_model_extension(&path)))
    }

    fn of_files(files: Vec<Key>, language: Language) -> Self {
        let (constants, options, found, choices, variant, problem) = Default::default();
        Self { files, language, constants, options, found, choices, variant, is_one_of_several: false, problem }
    }

    pub(crate) fn model(&self) -> &Key {
        &self.files[0]
    }

    /// Its companion, if that fits other models too.
    pub(crate) fn loose_companion(&self) -> Option<&Key> {
        self.files.get(1).filter(|_| self.found.as_ref().is_some_and(|group| group.is_loose))
    }

    pub(crate) fn sweep(&self) -> Option<&Sweep> {
        self.found.as_ref().map(|group| &group.sweep).filter(|sweep| sweep.size() > 1)
    }

    pub(super) fn is_under(&self, config: &Url) -> bool {
        self.model().path().and_then(|model| surely_project::config_above(&model)) == Key::new(config).path()
    }

    fn is_configured(&self) -> bool {
        self.found.as_ref().is_some_and(|group| group.configured)
    }

    /// The plans of each model: each once, and with a name where several read the same files. A model that has a
    /// companion is not also read alone, unless `surely.toml` says so or the companion replaces checks of its own.
    pub(crate) fn by_model(plans: impl IntoIterator<Item = Self>) -> BTreeMap<Key, Vec<Self>> {
        let mut models: BTreeMap<Key, BTreeMap<Vec<Key>, Vec<Self>>> = BTreeMap::new();
        for plan in plans {
            let variants = models.entry(plan.model().clone()).or_default().entry(plan.files.clone()).or_default();
            if !variants.contains(&plan) {
                variants.push(plan);
            }
        }
        let arrange = |(model, mut by_files): (Key, BTreeMap<Vec<Key>, Vec<Self>>)| {
            if by_files.len() > 1 {
                let is_wanted = |plan: &Self| plan.found.as_ref().is_some_and(|it| it.configured || it.asks_own_checks);
                by_files.retain(|files, variants| files.len() > 1 || is_wanted(&variants[0]));
            }
            let plans: Vec<Self> = by_files.into_values().flatten().collect();
            (model, (0..plans.len()).map(|position| Self::named_among(&plans, position)).collect())
        };
        models.into_iter().map(arrange).collect()
    }

    /// Names a plan of one model by the constants that set it apart from those with the same checks or, with none, by
    /// number.
    fn named_among(plans: &[Self], position: usize) -> Self {
        let plan = &plans[position];
        let is_peer = |it: &&Self| it.files == plan.files || it.files[1..].iter().any(|file| plan.files.contains(file));
        let peers: Vec<&Self> = plans.iter().filter(is_peer).collect();
        let swept = plan.sweep().map(Sweep::varied).unwrap_or_default();
        let differs = |constant: &&(String, String)| {
            swept.contains(&constant.0.as_str()) || peers.iter().any(|it| !it.constants.contains(constant))
        };
        let own = plan.constants.iter().filter(differs).map(|(name, value)| format!("{name}={value}"));
        let mut parts: Vec<String> = own.collect();
        let ambiguous = peers.iter().filter(|it| it.constants == plan.constants).count() > 1;
        if ambiguous || parts.is_empty() && peers.len() > 1 {
            parts = vec![format!("entry {}", plans[..=position].iter().filter(is_peer).count())];
        }
        parts.extend(plan.sweep().map(|sweep| format!("first of {} settings", sweep.size())));
        let variant = (!parts.is_empty()).then(|| parts.join(", "));
        Self { variant, is_one_of_several: peers.len() > 1, ..plan.clone() }
    }

    /// What tells its verdicts from others that a file of it may show.
    pub(crate) fn caption(&self) -> Option<String> {
        let parts: Vec<String> =
            self.loose_companion().map(|_| self.model().name()).into_iter().chain(self.variant.clone()).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// Whether it gives the same text the same meaning.
    pub(crate) fn reads_like(&self, other: &Self) -> bool {
        Self { variant: other.variant.clone(), is_one_of_several: other.is_one_of_several, ..self.clone() } == *other
    }

    /// As in `mutex (N=3)`.
    pub(crate) fn qualify(&self, text: &str) -> String {
        self.variant.as_ref().map_or_else(|| text.to_owned(), |variant| format!("{text} ({variant})"))
    }

    pub(crate) fn position(&self, key: &Key) -> Option<FileId> {
        self.files.iter().position(|file| file == key).map(|position| FileId(position as u32))
    }

    /// Why these files cannot be checked as planned.
    pub(crate) fn problem(&self, analysis: &Analysis) -> Option<String> {
        // In text with errors the constant may only be half typed.
        let undeclared = surely_project::undeclared_constant(&self.constants, &analysis.reading.index);
        let undeclared = undeclared.filter(|_| self.is_configured() && analysis.model().is_some());
        self.problem.clone().or(undeclared.map(|problem| format!("surely.toml: {problem}")))
    }
}

/// The editor's word counts, and with none the file's name and text.
pub(crate) fn language(key: &Key, language_id: &str, text: &str) -> Option<Language> {
    Language::with_id(language_id).or_else(|| surely_project::language(Path::new(key.uri().path()), text))
}

pub(crate) fn has_model_extension(path: &Path) -> bool {
    Language::ALL.iter().any(|language| language.descriptor().files.includes(path))
}
