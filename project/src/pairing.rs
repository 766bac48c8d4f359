//! Which model a companion goes with, judged by the names in its folder.
//!
//! A companion goes with the model whose name starts its own, as `fischer-4.cfg` does with `fischer.pha`, and of
//! several such with the longest. With no such model, and if its language pairs so, it goes with the folder's only
//! one, or else with its family: the models whose names start with its own, as `polling.10.prism` does with
//! `polling.props`. Files are looked up by each start of a name, so the work is linear in their number.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use surely_lang::{Language, Role};

use crate::files::{language_on_disk, role};

type Relation = BTreeMap<OsString, Vec<OsString>>;

/// Each list is in the order of the names.
#[derive(Default)]
pub(crate) struct Pairing {
    /// A companion has several only where models differ in nothing but their extension or their case.
    partners: Relation,
    /// For a companion its family, if that has several models, and for each of them such companions.
    families: Relation,
    /// Those of the languages whose companions need not be named after a model.
    models: Vec<(OsString, Language)>,
}

impl Pairing {
    /// `unsaved` are files that an editor has, and the disk perhaps not yet.
    pub(crate) fn of_folder(folder: &Path, unsaved: &[PathBuf]) -> Self {
        let names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let unsaved = unsaved.iter().filter(|file| file.parent() == Some(folder)).filter_map(|file| file.file_name());
        Self::of_names(names.chain(unsaved.map(Into::into)).collect(), |model| language_on_disk(&folder.join(model)))
    }

    fn of_names(mut names: Vec<OsString>, language_of: impl Fn(&Path) -> Option<Language>) -> Self {
        names.sort();
        names.dedup();
        let mut pairing = Self::default();
        let mut by_stem: HashMap<String, Vec<(&OsString, Language)>> = HashMap::new();
        let mut companions = Vec::new();
        for name in &names {
            match role(Path::new(name)) {
                Some(Role::Model) if let Some(language) = language_of(Path::new(name)) => {
                    by_stem.entry(stem(name)).or_default().push((name, language));
                    if language.descriptor().files.pairs_with_only_model {
                        pairing.models.push((name.clone(), language));
                    }
                }
                Some(Role::Companion) => companions.push(name),
                _ => {}
            }
        }

        let mut unpaired: HashMap<String, Vec<&OsString>> = HashMap::new();
        for companion in companions {
            let own = stem(companion);
            let named = starts(&own).find_map(|start| {
                let suitable = by_stem.get(start)?.iter().filter(|(_, language)| suits(*language, companion));
                Some(suitable.map(|(name, _)| OsString::clone(name)).collect::<Vec<_>>()).filter(|it| !it.is_empty())
            });
            let only = || Some(pairing.suitable(companion).take(2).cloned().collect::<Vec<_>>());
            match named.or_else(|| only().filter(|models| models.len() == 1)) {
                Some(models) => relate(&mut pairing.partners, companion, models),
                None => unpaired.entry(own).or_default().push(companion),
            }
        }
        if !unpaired.is_empty() {
            pairing.find_families(&unpaired);
        }
        pairing
    }

    fn find_families(&mut self, unpaired: &HashMap<String, Vec<&OsString>>) {
        let mut families: BTreeMap<&OsString, Vec<OsString>> = BTreeMap::new();
        for (model, language) in &self.models {
            for companion in starts(&stem(model)).filter_map(|start| unpaired.get(start)).flatten() {
                families.entry(companion).or_default().extend(suits(*language, companion).then(|| model.clone()));
            }
        }
        for (companion, models) in families {
            relate(if models.len() == 1 { &mut self.partners } else { &mut self.families }, companion, models);
        }
    }

    fn suitable(&self, companion: &OsStr) -> impl Iterator<Item = &OsString> {
        let pairs_freely = |it: &Language| it.descriptor().files.pairs_with_only_model && suits(*it, companion);
        let models = if Language::ALL.iter().any(pairs_freely) { &self.models[..] } else { &[] };
        models.iter().filter(|(_, language)| suits(*language, companion)).map(|(name, _)| name)
    }

    pub(crate) fn partners(&self, name: &OsStr) -> &[OsString] {
        self.partners.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn family(&self, name: &OsStr) -> &[OsString] {
        self.families.get(name).map_or(&[], Vec::as_slice)
    }

    /// The models that a companion with no partner may be meant for: its family, or else all that suit it.
    pub(crate) fn choices(&self, companion: &OsStr) -> Vec<OsString> {
        match (self.partners(companion), self.family(companion)) {
            _ if role(Path::new(companion)) != Some(Role::Companion) => Vec::new(),
            ([], []) => self.suitable(companion).cloned().collect(),
            (_, family) => family.to_vec(),
        }
    }
}

fn relate(relation: &mut Relation, companion: &OsStr, models: Vec<OsString>) {
    for model in &models {
        let companions = relation.entry(model.clone()).or_default();
        companions.insert(companions.partition_point(|earlier| earlier.as_os_str() < companion), companion.to_owned());
    }
    relation.insert(companion.to_owned(), models);
}

fn suits(language: Language, companion: &OsStr) -> bool {
    language.descriptor().files.includes(Path::new(companion))
}

fn stem(name: &OsStr) -> String {
    Path::new(name).file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The whole stem, and each start of it that ends with a word. The longest comes first.
fn starts(stem: &str) -> impl Iterator<Item = &str> {
    std::iter::once(stem).chain(stem.rmatch_indices(|it: char| !it.is_alphanumeric()).map(|(end, _)| &stem[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rule as the manual words it, with a look at every model.
    fn naive_models(companion: &str, names: &[&str]) -> Vec<OsString> {
        let stem = |name: &str| name.rsplit_once('.').unwrap().0.to_lowercase();
        let is_properties = !companion.ends_with(".cfg");
        let wanted: &[&str] = if is_properties { &["pm", "dtmc", "sm", "nm", "mdp", "ctmc"] } else { &["pha", "xml"] };
        let suits = |name: &&str| wanted.contains(&name.rsplit_once('.').unwrap().1);
        let suitable: Vec<&str> = names.iter().copied().filter(suits).collect();
        let starts = |name: &&str| {
            stem(companion).strip_prefix(&stem(name)).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        };
        let longest = suitable.iter().copied().filter(starts).map(|name| stem(name).len()).max();
        let mut models: Vec<OsString> = match longest {
            Some(length) => {
                suitable.into_iter().filter(starts).filter(|name| stem(name).len() == length).map(Into::into).collect()
            }
            None if is_properties && suitable.len() == 1 => vec![suitable[0].into()],
            None if is_properties => {
                let is_started = |name: &&str| {
                    let rest = stem(name).strip_prefix(&stem(companion)).map(str::to_owned);
                    rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
                };
                suitable.into_iter().filter(is_started).map(Into::into).collect()
            }
            None => Vec::new(),
        };
        models.sort();
        models
    }

    #[test]
    fn a_model_pairs_by_its_language_and_not_by_its_extension() {
        let names = ["a.xml", "a.cfg", "a.props"].map(OsString::from);
        for (language, companion) in [(Language::SpaceEx, "a.cfg"), (Language::Prism, "a.props")] {
            let pairing = Pairing::of_names(names.to_vec(), |_| Some(language));
            assert_eq!(pairing.partners("a.xml".as_ref()), [companion]);
        }
    }

    #[test]
    fn every_folder_of_these_models_pairs_as_the_rule_says() {
        let models = ["a.pm", "A.dtmc", "a-b.sm", "ab.nm", "a.pha", "a-b.xml", "é.mdp", "a.b.ctmc", "a.sure"];
        let companions =
            ["a.props", "a-b-c.CSL", "a-bc.props", "ab.cfg", "a-b.cfg", "É–1.pctl", "a.b.props", "z.props"];
        for subset in 0..1 << models.len() {
            let present = (0..models.len()).filter(|position| subset >> position & 1 == 1).map(|it| models[it]);
            let names: Vec<&str> = present.chain(companions).collect();
            let pairing = Pairing::of_names(names.iter().map(Into::into).collect(), |model| crate::language(model, ""));
            for companion in companions {
                let related = |name: &OsStr| [pairing.partners(name), pairing.family(name)].concat();
                let found = related(companion.as_ref());
                assert_eq!(found, naive_models(companion, &names), "{companion} among {names:?}");
                assert!(found.iter().all(|model| related(model).contains(&companion.into())));
                assert_ne!(pairing.family(companion.as_ref()).len(), 1);
            }
        }
    }
}
