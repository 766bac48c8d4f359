//! The actions of the new text.
//!
//! In `.sure`, all automata that use an action fire it together. So each group of modules that a `system` block lets
//! fire together gets an action of its own. A reward names actions, so for one on `[]` the commands with no action get one.

use rustc_hash::{FxHashMap, FxHashSet};
use surely_model::Span;

use super::original::Original;
use crate::prism::syntax::Command;
use crate::prism::system::Composition;

pub(super) struct Action {
    pub name: String,
    /// It joins modules or earns a reward. Any other only names its commands, which a comment does as well.
    pub is_needed: bool,
    /// Where its first module mentions it.
    pub span: Span,
}

/// The text between a command's brackets, if there is any.
pub(super) type Label<'a> = Option<&'a str>;

#[derive(Default)]
pub(super) struct Actions<'a> {
    pub list: Vec<Action>,
    of_command: FxHashMap<(usize, Label<'a>), Vec<usize>>,
    of_reward: FxHashMap<Label<'a>, Vec<usize>>,
}

impl<'a> Actions<'a> {
    pub(super) fn new(original: &Original<'a>, composition: Composition<'a>) -> Self {
        let modules = &original.syntax.modules;
        let items = original.syntax.rewards.iter().flat_map(|rewards| &rewards.items);
        let rewarded: FxHashSet<Label<'a>> = items.filter_map(|item| Some(item.action?.map(|it| it.text))).collect();
        let mut actions = Self::default();
        let visible = composition.visible.into_iter().map(|(label, groups)| (Some(label), groups));
        for (label, groups) in visible.chain([(None, composition.hidden)]) {
            for group in &groups {
                let mut name = label.unwrap_or(group[0].1.text).to_owned();
                if label.is_some() && groups.len() > 1 {
                    let is_in_all = |module: usize| groups.iter().all(|group| group.iter().any(|it| it.0 == module));
                    let telling = group.iter().filter(|(module, _)| !is_in_all(*module));
                    name.extend(telling.map(|(module, _)| format!("_{}", modules[*module].name.text)));
                }
                let action =
                    Action { name, is_needed: group.len() > 1 || rewarded.contains(&label), span: group[0].1.span };
                actions.add(action, label, group.iter().map(|(module, written)| (*module, Some(written.text))));
            }
        }
        let has_bare_command = |module: &usize| original.body(*module).commands.iter().any(|it| it.action.is_none());
        let steppers: Vec<_> =
            (0..modules.len()).filter(|_| rewarded.contains(&None)).filter(has_bare_command).collect();
        for module in &steppers {
            let owner = modules[*module].name;
            let name = if steppers.len() == 1 { "step".into() } else { format!("{}_step", owner.text) };
            actions.add(Action { name, is_needed: true, span: owner.span }, None, [(*module, None)]);
        }
        actions
    }

    fn add(&mut self, action: Action, earns: Label<'a>, commands: impl IntoIterator<Item = (usize, Label<'a>)>) {
        let position = self.list.len();
        self.list.push(action);
        self.of_reward.entry(earns).or_default().push(position);
        commands.into_iter().for_each(|command| self.of_command.entry(command).or_default().push(position));
    }

    /// Those on which a command of the module's body fires. With none, it fires alone or, if it has a label, never.
    pub(super) fn of_command(&self, original: &Original<'a>, module: usize, command: &Command<'a>) -> &[usize] {
        let label = command.action.map(|action| original.names.renamed(Some(module), action).text);
        self.of_command.get(&(module, label)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn of_reward(&self, label: Label<'a>) -> &[usize] {
        self.of_reward.get(&label).map_or(&[], Vec::as_slice)
    }
}
