//! The models of the folders that a call names.

use super::Event;
use super::job::positions;
use surely_project::{Finder, Group};

use crate::arguments::CheckArguments;

/// Also gives the reasons why some files are in no group. A file that is named beside a folder stands for its groups.
pub(super) fn groups(arguments: &CheckArguments) -> Result<(Vec<Group>, Vec<String>), String> {
    let (mut finder, mut groups, mut problems) = (Finder::default(), Vec::new(), Vec::new());
    for path in &arguments.files {
        let more = if path.is_dir() {
            let found = finder.discover(path, usize::MAX);
            if found.groups.is_empty() && found.problems.is_empty() {
                problems.push(format!(
                    "there is no model in {} or below it",
                    std::path::absolute(path).as_ref().unwrap_or(path).display()
                ));
            }
            problems.extend(found.problems.into_iter().map(|(_, problem)| problem));
            found.groups
        } else {
            finder.groups(path)?
        };
        let earlier = groups.len();
        for group in more {
            if !groups[..earlier].contains(&group) {
                groups.push(group);
            }
        }
    }
    Ok((groups, problems))
}

/// What a call asked for and no model had. A folder in which nothing was checked must not pass.
pub(super) struct Unanswered {
    wishes: Vec<String>,
    has_any_check: bool,
}

impl Unanswered {
    pub(super) fn new(arguments: &CheckArguments) -> Self {
        Self { wishes: arguments.properties.clone(), has_any_check: false }
    }

    pub(super) fn take(&mut self, event: &Event) {
        if let Event::Diagnostics(input, _) = event {
            self.has_any_check |= !input.model.checks.is_empty();
            self.wishes.retain(|wish| positions(&input.model.checks, wish).is_empty());
        }
    }

    pub(super) fn problem(&self) -> Option<String> {
        let missing = self.wishes.first().map(|wish| format!("no model has a check `{wish}`"));
        missing.or_else(|| (!self.has_any_check).then(|| "no model has a check, so nothing was checked".to_owned()))
    }
}
