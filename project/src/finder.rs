//! Which groups a file belongs to.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use surely_lang::Role;

use crate::Group;
use crate::config::{Config, config_above, identity};
use crate::files::{has_own_checks, role};
use crate::pairing::Pairing;

/// A message names no more models than this.
const MOST_CHOICES: usize = 8;

/// Finds groups as the disk has them now. It lists each folder and reads each `surely.toml` once.
#[derive(Default)]
pub struct Finder {
    unsaved: Vec<PathBuf>,
    configs: HashMap<PathBuf, Result<Arc<Config>, String>>,
    pairings: HashMap<PathBuf, Pairing>,
}

impl Finder {
    /// These files count as being in their folders, although an editor may not have saved them yet.
    pub fn with_unsaved(unsaved: Vec<PathBuf>) -> Self {
        Self { unsaved, ..Self::default() }
    }

    /// The groups that a file belongs to: those that `surely.toml` lists or, with none, those that names suggest. At
    /// least one, which may be the file alone.
    pub fn groups(&mut self, file: &Path) -> Result<Vec<Group>, String> {
        let config = self.config(file)?;
        let mut groups = Vec::new();
        for entry in config.listing(file) {
            let respell = |own: &PathBuf| if identity(own) == identity(file) { file.to_owned() } else { own.clone() };
            groups.push(Group::new(entry.files.iter().map(respell).collect(), Some(entry), &config)?);
        }
        if groups.is_empty() {
            let partners = self.related(file, |pairing, name| pairing.partners(name).to_vec());
            // A companion is checked with one model.
            let passed_over = if is_model(file) { 0 } else { partners.len().saturating_sub(1) };
            for other in partners.into_iter().skip(passed_over) {
                groups.push(Group::new(vec![other, file.to_owned()], None, &config)?);
            }
            for companion in self.family(file).iter().filter(|_| is_model(file)) {
                groups.push(self.loose(file, companion)?);
            }
            if !groups.is_empty() && is_model(file) && has_own_checks(file) {
                groups.insert(0, Group { asks_own_checks: true, ..Group::new(vec![file.to_owned()], None, &config)? });
            }
        }
        if groups.is_empty() {
            groups.push(Group::new(vec![file.to_owned()], None, &config)?);
        }
        Ok(groups)
    }

    /// Those of `groups`, and those that a model which `surely.toml` lists would otherwise lose: with each companion
    /// that names suggest and that is listed nowhere.
    pub fn groups_of_model(&mut self, model: &Path) -> Result<Vec<Group>, String> {
        let (mut groups, config) = (self.groups(model)?, self.config(model)?);
        if config.listing(model).next().is_none() {
            return Ok(groups);
        }
        let is_unlisted = |file: &&PathBuf| config.listing(file).next().is_none();
        for partner in self.related(model, |pairing, name| pairing.partners(name).to_vec()).iter().filter(is_unlisted) {
            groups.extend(self.groups(partner)?.into_iter().filter(|group| group.files[0] == model));
        }
        // That a sibling is listed with the family's companion says nothing of a model that is listed with none.
        let is_alone = groups.iter().all(|group| group.files.len() == 1 || !group.configured);
        for companion in self.family(model).iter().filter(|file| is_model(model) && (is_alone || is_unlisted(file))) {
            groups.push(self.loose(model, companion)?);
        }
        Ok(groups)
    }

    /// The groups that a command line means. One file alone stands for the groups that `surely.toml` gives it, and a
    /// companion alone also for those that names suggest.
    pub fn groups_named(&mut self, files: &[PathBuf]) -> Result<Vec<Group>, String> {
        let model = files.iter().find(|file| is_model(file));
        let config = model.or(files.first()).map(|file| self.config(file)).transpose()?.unwrap_or_default();
        match files {
            [file] if model.is_none() || config.listing(file).next().is_some() => match &self.choices(file)[..] {
                [] => self.groups(file),
                choices => Err(format!("{}; name one too, or list it in surely.toml", fits_several(file, choices))),
            },
            _ => Ok(vec![Group::new(files.to_vec(), None, &config)?]),
        }
    }

    /// A companion with one of the models that it fits.
    pub fn loose(&mut self, model: &Path, companion: &Path) -> Result<Group, String> {
        let group = Group::new(vec![model.to_owned(), companion.to_owned()], None, &*self.config(model)?)?;
        Ok(Group { is_loose: !group.configured, ..group })
    }

    /// The models that a companion fits, if neither `surely.toml` nor its name picks one.
    pub fn choices(&mut self, companion: &Path) -> Vec<PathBuf> {
        let is_unlisted = |config: Arc<Config>| config.listing(companion).next().is_none();
        if role(companion) == Some(Role::Companion) && self.config(companion).is_ok_and(is_unlisted) {
            self.related(companion, Pairing::choices)
        } else {
            Vec::new()
        }
    }

    /// The files beside this one that names suggest it goes with. Their groups may hold it although its own do not
    /// hold them.
    pub fn partners(&mut self, file: &Path) -> Vec<PathBuf> {
        self.related(file, |pairing, name| [pairing.partners(name), pairing.family(name)].concat())
    }

    pub(crate) fn family(&mut self, file: &Path) -> Vec<PathBuf> {
        self.related(file, |pairing, name| pairing.family(name).to_vec())
    }

    fn related(&mut self, file: &Path, relation: fn(&Pairing, &OsStr) -> Vec<OsString>) -> Vec<PathBuf> {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let unsaved = &self.unsaved;
        let pairing = self.pairings.entry(folder.to_owned()).or_insert_with(|| Pairing::of_folder(folder, unsaved));
        relation(pairing, file.file_name().unwrap_or_default()).iter().map(|name| file.with_file_name(name)).collect()
    }

    pub(crate) fn config(&mut self, file: &Path) -> Result<Arc<Config>, String> {
        let Some(path) = config_above(file) else { return Ok(Arc::default()) };
        self.configs.entry(path).or_insert_with_key(|path| Config::load(path).map(Arc::new)).clone()
    }
}

pub(crate) fn is_model(file: &Path) -> bool {
    role(file) == Some(Role::Model)
}

/// As in `polling.props fits several models: polling.10.prism, polling.14.prism`.
pub fn fits_several(companion: &Path, models: &[PathBuf]) -> String {
    let names = models.iter().take(MOST_CHOICES).map(|model| model.file_name().unwrap_or_default().to_string_lossy());
    let more = if models.len() > MOST_CHOICES { ", …" } else { "" };
    format!("{} fits several models: {}{more}", companion.display(), names.collect::<Vec<_>>().join(", "))
}
