//! Which model a companion goes with, judged by the names in its folder.
//!
//! A companion goes with the model whose name starts its own, as `fischer-4.cfg` does with `fischer.pha`, and of
//! several such with the longest. A property file with no such model goes with the folder's only PRISM model. Models
//! are looked up by each start of the companion's name, so the work is linear in the number of files.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::Path;

use surely_lang::Language;

use crate::files::{Role, role};

/// For each file of one folder, its partners in the order of their names. A companion has several only where models
/// differ in nothing but their extension or their case.
pub(crate) struct Pairing(BTreeMap<OsString, Vec<OsString>>);

impl Pairing {
    pub(crate) fn of_folder(folder: &Path) -> Self {
        Self::of_names(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect())
    }

    fn of_names(mut names: Vec<OsString>) -> Self {
        names.sort();
        let stem = |name: &OsStr| Path::new(name).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut models: HashMap<String, Vec<(&OsString, Language)>> = HashMap::new();
        let mut companions = Vec::new();
        for name in &names {
            match role(Path::new(name)) {
                Some(Role::Model(language)) => models.entry(stem(name)).or_default().push((name, language)),
                Some(role) => companions.push((name, role)),
                None => {}
            }
        }
        let mut in_prism = models.values().flatten().filter(|(_, language)| *language == Language::Prism);
        let only_in_prism = in_prism.next().filter(|_| in_prism.next().is_none()).map(|(name, _)| vec![*name]);

        let mut partners: BTreeMap<OsString, Vec<OsString>> = BTreeMap::new();
        for (companion, role) in companions {
            let own = stem(companion);
            let breaks = own.rmatch_indices(|it: char| !it.is_alphanumeric()).map(|(end, _)| end);
            let named = std::iter::once(own.len()).chain(breaks).find_map(|end| {
                let suitable = models.get(&own[..end])?.iter().filter(|(_, language)| role.suits(*language));
                Some(suitable.map(|(name, _)| *name).collect::<Vec<_>>()).filter(|names| !names.is_empty())
            });
            for model in
                named.or_else(|| only_in_prism.clone().filter(|_| role == Role::Properties)).unwrap_or_default()
            {
                partners.entry(companion.clone()).or_default().push(model.clone());
                partners.entry(model.clone()).or_default().push(companion.clone());
            }
        }
        Self(partners)
    }

    pub(crate) fn partners(&self, name: &OsStr) -> &[OsString] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rule as the manual words it, with a look at every model.
    fn naive_models(companion: &str, names: &[&str]) -> Vec<OsString> {
        let stem = |name: &str| name.rsplit_once('.').unwrap().0.to_lowercase();
        let own = role(Path::new(companion)).unwrap();
        let suits = |name: &&str| matches!(role(Path::new(name)), Some(Role::Model(language)) if own.suits(language));
        let suitable: Vec<&str> = names.iter().copied().filter(suits).collect();
        let starts = |name: &&str| {
            stem(companion).strip_prefix(&stem(name)).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        };
        let longest = suitable.iter().copied().filter(starts).map(|name| stem(name).len()).max();
        let mut models: Vec<OsString> = match longest {
            Some(length) => {
                suitable.into_iter().filter(starts).filter(|name| stem(name).len() == length).map(Into::into).collect()
            }
            None if own == Role::Properties && suitable.len() == 1 => vec![suitable[0].into()],
            None => Vec::new(),
        };
        models.sort();
        models
    }

    #[test]
    fn every_folder_of_these_models_pairs_as_the_rule_says() {
        let models = ["a.pm", "A.dtmc", "a-b.sm", "ab.nm", "a.pha", "a-b.xml", "é.mdp", "a.b.ctmc", "a.sure"];
        let companions =
            ["a.props", "a-b-c.CSL", "a-bc.props", "ab.cfg", "a-b.cfg", "É–1.pctl", "a.b.props", "z.props"];
        for subset in 0..1 << models.len() {
            let present = (0..models.len()).filter(|position| subset >> position & 1 == 1).map(|it| models[it]);
            let names: Vec<&str> = present.chain(companions).collect();
            let pairing = Pairing::of_names(names.iter().map(Into::into).collect());
            for companion in companions {
                let found = pairing.partners(companion.as_ref());
                assert_eq!(found, naive_models(companion, &names), "{companion} among {names:?}");
                assert!(found.iter().all(|model| pairing.partners(model).contains(&companion.into())));
            }
        }
    }
}
