//! Which commands fire together. A `system` block comes down to a list of plain actions, and with no block all
//! modules join on the actions that they share.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use surely_model::{Diagnostic, Span};

use super::lower::Lowering;
use super::names::{Space, renamed_twice};
use super::syntax::{Join, Name, System};
use super::typed::{Lowered, reported};

/// Modules that move together, each with a command on the action given.
pub(super) type Group<'a> = Vec<(usize, Name<'a>)>;

#[derive(Default)]
pub(super) struct Composition<'a> {
    /// Each action of the alphabet, with all the ways in which it fires. With none it is blocked.
    pub visible: BTreeMap<&'a str, Vec<Group<'a>>>,
    /// These count as commands with no action.
    pub hidden: Vec<Group<'a>>,
}

impl<'a> Lowering<'a> {
    pub(super) fn composition(&mut self) -> Lowered<Composition<'a>> {
        let modules = &self.syntax.modules;
        let Some(system) = self.main_system()? else {
            return (0..modules.len()).try_fold(Composition::default(), |whole, module| {
                let part = self.alphabet(module);
                self.join(whole, &Join::Shared, part, modules[module].name.span)
            });
        };
        let mut mentions = vec![None; modules.len()];
        let whole = self.compose(system, &mut mentions)?;
        if let Some((module, _)) = modules.iter().zip(mentions).find(|(_, mention)| mention.is_none()) {
            let message = format!("the `system` block leaves out the module `{}`", module.name.text);
            return Err(Diagnostic::error("bad-system", module.name.span, message).into());
        }
        Ok(whole)
    }

    /// The block with no name or, if all have one, the first.
    fn main_system(&self) -> Lowered<Option<&'a System<'a>>> {
        let blocks = &self.syntax.systems;
        let mut by_name = FxHashMap::default();
        for block in blocks {
            if let Some(first) = by_name.insert(block.name.map(|name| name.text), block) {
                let message = match block.name {
                    Some(name) => format!("two `system` blocks are called `{}`", name.text),
                    None => "only one `system` block can be without a name".into(),
                };
                let error = Diagnostic::error("bad-system", block.span, message);
                return Err(error.with_label(first.span, "the first is here").into());
            }
        }
        Ok(by_name.get(&None).copied().or(blocks.first()).map(|block| &block.body))
    }

    fn alphabet(&self, module: usize) -> Composition<'a> {
        let mut part = Composition::default();
        for command in self.names.bodies[module].iter().flat_map(|body| &body.commands) {
            if let Some(action) = command.action.map(|action| self.names.renamed(Some(module), action)) {
                part.visible.entry(action.text).or_insert_with(|| vec![vec![(module, action)]]);
            }
        }
        part
    }

    fn compose(&mut self, system: &'a System<'a>, mentions: &mut [Option<Span>]) -> Lowered<Composition<'a>> {
        let anywhere = self.syntax.modules.first().map(|module| module.name.span).unwrap_or_default();
        self.within_limits(anywhere, |this| match system {
            System::Module(name) => {
                let module = this.names.get(Space::Module, name.text).ok_or_else(reported)?.position;
                if let Some(first) = mentions[module].replace(name.span) {
                    let error = Diagnostic::error("bad-system", name.span, format!("`{}` takes part twice", name.text));
                    return Err(error.with_label(first, "first here").into());
                }
                Ok(this.alphabet(module))
            }
            System::Named(name) => {
                let named =
                    this.syntax.systems.iter().find(|block| block.name.is_some_and(|known| known.text == name.text));
                let message = format!("there is no `system` block called `{}`", name.text);
                this.compose(
                    &named.ok_or_else(|| Diagnostic::error("unknown-name", name.span, message))?.body,
                    mentions,
                )
            }
            System::Parallel(first, rest) => {
                rest.iter().try_fold(this.compose(first, mentions)?, |whole, (join, part)| {
                    let part = this.compose(part, mentions)?;
                    this.join(whole, join, part, anywhere)
                })
            }
            System::Relabel(inner, changes) => {
                let mut whole = this.compose(inner, mentions)?;
                let mut new_names = FxHashMap::default();
                for (old, new) in changes.iter().filter_map(|(old, new)| Some((old, (*new)?))) {
                    if let Some(earlier) = new_names.insert(old.text, new) {
                        return Err(renamed_twice(*old, earlier).into());
                    }
                }
                let taken: Vec<_> = changes.iter().map(|(old, new)| (whole.visible.remove(old.text), new)).collect();
                for (groups, new) in taken {
                    match (groups, new) {
                        (Some(groups), Some(new)) => whole.visible.entry(new.text).or_default().extend(groups),
                        (groups, _) => whole.hidden.extend(groups.into_iter().flatten()),
                    }
                }
                Ok(whole)
            }
        })
    }

    fn join(
        &mut self,
        mut left: Composition<'a>,
        join: &Join<'a>,
        mut right: Composition<'a>,
        span: Span,
    ) -> Lowered<Composition<'a>> {
        let mut joint: Vec<&str> = match join {
            Join::Shared => right.visible.keys().copied().filter(|action| left.visible.contains_key(action)).collect(),
            Join::On(actions) => actions.iter().map(|action| action.text).collect(),
        };
        joint.sort_unstable();
        joint.dedup();
        // An action that neither side has stays out of the alphabet, where it would block the other modules.
        joint.retain(|action| left.visible.contains_key(action) || right.visible.contains_key(action));
        for action in joint {
            let (ours, theirs) =
                (left.visible.entry(action).or_default(), right.visible.remove(action).unwrap_or_default());
            if let [only] = theirs.as_slice() {
                self.spend(ours.len() * only.len(), span)?;
                ours.iter_mut().for_each(|group| group.extend(only));
                continue;
            }
            let members = |groups: &[Group<'a>]| groups.iter().map(Vec::len).sum::<usize>();
            self.spend(members(ours) * theirs.len() + members(&theirs) * ours.len(), span)?;
            *ours = ours.iter().flat_map(|our| theirs.iter().map(move |their| [&our[..], their].concat())).collect();
        }
        for (action, groups) in right.visible {
            left.visible.entry(action).or_default().extend(groups);
        }
        left.hidden.extend(right.hidden);
        Ok(left)
    }
}
