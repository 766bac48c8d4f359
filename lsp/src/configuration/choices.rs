//! Asks for the values of constants and for a companion's model, and stores the answers in `surely.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use surely_lang::{Symbol, SymbolKind};
use surely_model::{FileId, Property, Span};
use surely_project::{CONFIG_NAME, Group, Setting, Sweep};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Command, MessageType, Url};

use super::constants::example_values;
use crate::commands::{EXPERIMENT, PAIR, SET_CONSTANTS, Target};
use crate::server::{Server, blocking, refusal};
use crate::settings::Declared;
use crate::snapshot::{Snapshot, read_again};
use crate::workspace::{GroupId, Key};

/// More would bury the text. To open a model also picks it.
const MOST_PICKS: usize = 8;

/// Asks the client to get values from the user, and to send `surely.setConstants` again with them.
#[derive(Serialize, Deserialize)]
struct AskConstants {
    uri: Url,
    constants: Vec<Asked>,
}

#[derive(Serialize, Deserialize)]
struct Asked {
    name: String,
    declaration: String,
    /// The one that it has now.
    value: Option<String>,
}

impl Notification for AskConstants {
    type Params = Self;
    const METHOD: &'static str = "surely/askConstants";
}

/// The command that gives a group's open constants their values.
pub(crate) fn remedy(shown: &Snapshot) -> Option<Command> {
    let target = Target::of(shown.files[0].uri.clone());
    let can_be_stored = !shown.open_constants.is_empty() && shown.plan.found.is_some();
    can_be_stored.then(|| target.command(&format!("Set {}…", shown.open_names()), SET_CONSTANTS))
}

/// What can be chosen in a file, each with its place.
pub(crate) fn remedies(shown: &Snapshot, file: FileId, declared: &Declared) -> Vec<(Span, Command)> {
    let (target, top) = (|| Target::of(shown.file(file).uri.clone()), Span::new(file, 0..0));
    let picks = shown.plan.choices.iter().take(MOST_PICKS).filter_map(|model| Key::of_path(model)).map(|model| {
        let title = format!("Check with {}", model.name());
        (top, Target { model: Some(model.uri().clone()), ..target() }.command(&title, PAIR))
    });
    let mut found: Vec<(Span, Command)> = picks.collect();
    if let Some(command) = remedy(shown) {
        let checks = shown
            .listed_checks
            .iter()
            .map(|check| &check.span)
            .enumerate()
            .filter(|(check, _)| shown.why_not(Some(*check)).is_some());
        let places = shown.open_constants.iter().map(|id| shown.symbol(*id).span).chain(checks.map(|(_, span)| *span));
        found.extend(places.map(|span| (span, command.clone())));
    }
    for constant in given_constants(shown) {
        let name = &constant.name;
        let own = || Target { constant: Some(name.clone()), ..target() };
        if !shown.plan.is_one_of_several {
            found.push((constant.span, own().command(&format!("Change {name}…"), SET_CONSTANTS)));
        }
        if let Some(sweep) = shown.plan.sweep().filter(|sweep| declared.views && sweep.varied().contains(&&**name)) {
            let target = Target { check: shown.check_ids.first().cloned(), ..own() };
            found.push((constant.span, target.command(&format!("Sweep {sweep}"), EXPERIMENT)));
        }
    }
    found.retain(|(span, _)| span.file == file);
    found
}

/// The constants that have their values from `surely.toml`.
fn given_constants(shown: &Snapshot) -> impl Iterator<Item = &Symbol> {
    shown.constants.iter().filter_map(|(name, _)| shown.constant(name))
}

impl Snapshot {
    pub(crate) fn constant(&self, name: &str) -> Option<&Symbol> {
        let is_settable = |kind| matches!(kind, SymbolKind::Constant | SymbolKind::Parameter);
        self.symbols().map(|(_, symbol)| symbol).find(|symbol| symbol.name == name && is_settable(symbol.kind))
    }

    pub(crate) fn lacks(&self, name: &str) -> bool {
        self.open_constants.iter().any(|id| self.symbol(*id).name == name)
    }

    /// The value or the sweep that `surely.toml` gives a constant.
    pub(crate) fn given(&self, name: &str) -> Option<String> {
        let swept = self.plan.sweep().and_then(|sweep| sweep.text_of(name));
        swept.or_else(|| self.constants.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone()))
    }
}

impl Server {
    pub(crate) async fn set_constants(&self, target: Target) -> Result<()> {
        let groups = self.shown_of_model(&target.uri).await?;
        match target.values {
            Some(values) => {
                self.store_values(&target.uri, groups, values).await?;
                self.check_as_on_save(&target.uri);
                Ok(())
            }
            None if self.declared().prompts => {
                let (named, mut groups) = (target.constant.as_deref(), groups);
                if let Some(name) = named {
                    let takers = takers_of(name, &groups, &Key::new(&target.uri)).map_err(refusal)?;
                    groups.retain(|shown| takers.contains(&shown.group));
                }
                let constants = questions(&groups, named);
                self.client.send_notification::<AskConstants>(AskConstants { uri: target.uri, constants }).await;
                Ok(())
            }
            // Such a client has no way to ask for text, so the user types in the file.
            None => {
                let examples = groups.iter().flat_map(|shown| example_values(shown)).collect();
                let config = self.store_values(&target.uri, groups, examples).await?;
                let message = format!("Write the values in {}. New ones there are only examples.", config.display());
                self.tell(MessageType::INFO, message);
                self.show_file(&config);
                Ok(())
            }
        }
    }

    pub(crate) async fn pair(&self, Target { uri, model, .. }: Target) -> Result<()> {
        let paths = model.and_then(|model| Key::new(&model).path()).zip(Key::new(&uri).path());
        let (model, companion) = paths.ok_or_else(|| refusal("this needs a model and a companion that are saved"))?;
        let mut finder = self.workspace().finder();
        self.store_choices(&uri, move || {
            let mut groups = finder.groups_of_model(&model)?;
            groups.retain(|group| group.files.len() > 1 && !group.configured && group.files[1] != companion);
            groups.push(finder.loose(&model, &companion)?);
            Ok(groups.into_iter().map(|group| (group, Setting::new())).collect())
        })
        .await?;
        self.check_as_on_save(&uri);
        Ok(())
    }

    fn check_as_on_save(&self, uri: &Url) {
        self.update(|workspace| {
            if workspace.preferences.check_on_save {
                workspace.check_when_read(&workspace.ids_of_models(uri));
            }
        });
    }

    async fn shown_of_model(&self, uri: &Url) -> Result<Vec<Arc<Snapshot>>> {
        let ids = self.groups_of_model(uri).await;
        self.caught_up(&ids).await;
        let shown: Vec<_> = ids.iter().filter_map(|id| self.with_group(*id, |group| group.shown.clone())?).collect();
        if shown.is_empty() || shown.iter().any(|shown| shown.plan.found.is_none()) {
            return Err(refusal(format!(
                "values are stored in {CONFIG_NAME}, so save the model and mend that file first"
            )));
        }
        Ok(shown)
    }

    /// Once `surely.toml` lists a model it alone counts, so each group gets an entry.
    async fn store_values(
        &self,
        uri: &Url,
        groups: Vec<Arc<Snapshot>>,
        values: BTreeMap<String, String>,
    ) -> Result<PathBuf> {
        let file = Key::new(uri);
        self.store_choices(uri, move || {
            let mut takers = BTreeMap::new();
            for name in values.keys() {
                takers.insert(name, takers_of(name, &groups, &file)?);
            }
            let entry = |shown: &Arc<Snapshot>| {
                let own = values.iter().filter(|(name, _)| takers[name].contains(&shown.group));
                let own: Setting = own.map(|(name, value)| (name.clone(), value.trim().to_owned())).collect();
                vet(shown, &own)?;
                Ok(shown.plan.found.clone().map(|group| (group, own)))
            };
            groups.iter().filter_map(|shown| entry(shown).transpose()).collect()
        })
        .await
    }

    async fn store_choices(
        &self,
        uri: &Url,
        entries: impl FnOnce() -> std::result::Result<Vec<(Group, Setting)>, String> + Send + 'static,
    ) -> Result<PathBuf> {
        let open: Vec<_> = self.workspace().configs.values().map(|config| config.document.clone()).collect();
        let stored = blocking(move || {
            let entries = entries()?;
            let config = entries.first().and_then(|(group, _)| surely_project::config_above(&group.files[0]));
            let key = config.and_then(|path| Key::of_path(&path));
            let buffer = open.iter().find(|document| Some(Key::new(&document.uri)) == key);
            if buffer.zip(key).is_some_and(|(buffer, key)| key.load().is_ok_and(|saved| saved != buffer.text())) {
                return Err(format!("{CONFIG_NAME} has changes that are not saved; save it first"));
            }
            surely_project::store(&entries)
        });
        let path = stored.await?.map_err(refusal)?;
        self.note_changes_on_disk(&[]);
        self.update(|workspace| workspace.wake(uri));
        Ok(path)
    }
}

/// The groups that a value is for: those that lack one or, with none, those of the file. It never levels values that
/// differ.
fn takers_of(name: &str, groups: &[Arc<Snapshot>], file: &Key) -> std::result::Result<Vec<GroupId>, String> {
    let mut takers: Vec<_> = groups.iter().filter(|shown| shown.lacks(name)).collect();
    if takers.is_empty() {
        takers.extend(groups.iter().filter(|shown| shown.constant(name).is_some() && shown.plan.files.contains(file)));
    }
    let first = takers.first().ok_or_else(|| format!("the model has no constant `{name}`"))?;
    if takers.iter().any(|shown| shown.given(name) != first.given(name)) {
        return Err(format!("`{name}` has several values in {CONFIG_NAME}; change them there"));
    }
    Ok(takers.iter().map(|shown| shown.group).collect())
}

/// For the named constant, or else for all that are open.
fn questions(groups: &[Arc<Snapshot>], named: Option<&str>) -> Vec<Asked> {
    let mut asked: Vec<Asked> = Vec::new();
    for shown in groups {
        let open = shown.open_constants.iter().map(|id| shown.symbol(*id)).filter(|_| named.is_none());
        for Symbol { name, detail, .. } in open.chain(named.and_then(|name| shown.constant(name))) {
            if asked.iter().all(|earlier| earlier.name != *name) {
                asked.push(Asked { name: name.clone(), declaration: detail.clone(), value: shown.given(name) });
            }
        }
    }
    asked
}

/// Refuses a value that the constant cannot have.
fn vet(shown: &Snapshot, values: &Setting) -> std::result::Result<(), String> {
    for (name, value) in values {
        let sweep = Sweep::parse(&format!("{name}={value}"))?;
        if sweep.names().count() > 1 {
            return Err(format!("`{value}` is not a value for `{name}`"));
        }
        let reading = read_again(shown, &sweep.settings(&shown.constants)[0]);
        let checks = reading.model.iter().flat_map(|model| &model.checks);
        let of_checks = checks.filter_map(|check| match &check.property {
            Property::Invalid(mistake) => Some(&**mistake),
            _ => None,
        });
        let declaration = shown.constant(name).map(|constant| constant.extent);
        let mut mistakes = reading.diagnostics.iter().chain(of_checks);
        if let Some(error) = mistakes.find(|it| it.is_error() && declaration.is_some_and(|at| at.covers(it.span))) {
            return Err(error.message.clone());
        }
    }
    Ok(())
}
