//! Names each mode after the first that it has of these: a constant, a line of the legend at its variable, a label, a
//! heading over its commands, and the variable with its value.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use surely_model::{Comparison, Diagnostic};

use super::comments::Comments;
use super::legend;
use super::modes::{Candidate, Control, Mode};
use super::original::Original;
use super::spelling::{Namespace, stem};
use crate::prism::syntax::Role;

pub(super) struct Namer<'a, 'o> {
    original: &'o Original<'a>,
    comments: &'o Comments<'a>,
    /// The labels and formulas that say no more than that a variable has a value.
    labels: FxHashMap<(usize, i64), &'a str>,
}

impl<'a, 'o> Namer<'a, 'o> {
    pub(super) fn new(
        original: &'o Original<'a>,
        comments: &'o Comments<'a>,
        left_out: &BTreeMap<usize, Diagnostic>,
    ) -> Self {
        let definitions = original.syntax.definitions.iter().enumerate().rev();
        let named = definitions.filter(|(at, it)| it.role != Role::Property && !left_out.contains_key(at));
        let tests = named.filter_map(|(_, it)| Some((original.test(it.body.as_ref()?, None)?, it.name.text)));
        let equalities = tests.filter(|(test, _)| test.comparison == Comparison::Eq);
        let labels = equalities.map(|(test, name)| ((test.variable, test.fixed.value), name)).collect();
        Self { original, comments, labels }
    }

    pub(super) fn control(&self, candidate: &Candidate) -> Control {
        let (mut legend, mut headings) = (self.legend(candidate), self.headings(candidate).unwrap_or_default());
        let mut taken = Namespace::default();
        let mode = |value: &i64| {
            let constant = candidate.constants.iter().find(|(_, own)| *own == value).map(|(constant, _)| *constant);
            let wish = (constant.map(|constant| self.original.syntax.definitions[constant].name.text.to_owned()))
                .or_else(|| legend.remove(value).flatten())
                .or_else(|| self.label(candidate, *value))
                .or_else(|| headings.remove(value))
                .unwrap_or_else(|| self.numbered(candidate, *value));
            (*value, Mode { name: taken.claim(&wish, ""), constant })
        };
        Control { slot: candidate.slot, initial: candidate.initial, modes: candidate.values.iter().map(mode).collect() }
    }

    /// A list that leaves a value out may be about something else.
    fn legend(&self, candidate: &Candidate) -> BTreeMap<i64, Option<String>> {
        let declared = &self.original.names.variables[candidate.variables[0]];
        let beside = self.comments.beside(declared.syntax.span);
        let lines = beside.iter().flat_map(|beside| beside.trailing.iter().chain(&beside.below));
        let legend: BTreeMap<_, _> = lines.flat_map(|line| legend::entries(line, declared.name.text)).collect();
        if candidate.values.iter().all(|value| legend.contains_key(value)) { legend } else { BTreeMap::new() }
    }

    fn label(&self, candidate: &Candidate, value: i64) -> Option<String> {
        let names = candidate.variables.iter().map(|variable| self.labels.get(&(*variable, value)).copied());
        match &names.collect::<Option<Vec<_>>>()?[..] {
            [only] => Some((*only).to_owned()),
            several => stem(several.iter().copied()),
        }
    }

    /// None unless the first command of each mode, and no other, has a short comment of its own above it.
    fn headings(&self, candidate: &Candidate) -> Option<BTreeMap<i64, String>> {
        let (original, variable) = (self.original, candidate.variables[0]);
        let mut headings = BTreeMap::new();
        for command in &original.body(original.names.variables[variable].owner?).commands {
            let Some((_, value)) = original.source(command, None, variable) else { continue };
            let beside = self.comments.beside(original.command_anchors(command).0);
            let above = beside.and_then(|beside| beside.above.last()).filter(|line| !line.is_empty());
            match (above, headings.contains_key(&value)) {
                (Some(line), false) => _ = headings.insert(value, legend::name_in(line)?),
                (None, true) => {}
                _ => return None,
            }
        }
        let count = headings.values().collect::<BTreeSet<_>>().len();
        (count == headings.len() && count > 1).then_some(headings)
    }

    fn numbered(&self, candidate: &Candidate, value: i64) -> String {
        let name = |variable: &usize| self.original.names.variables[*variable].name.text;
        let prefix = stem(candidate.variables.iter().map(name)).unwrap_or_else(|| name(&candidate.variables[0]).into());
        let gap = if prefix.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
        format!("{prefix}{gap}{}", value.to_string().replace('-', "_minus_"))
    }
}
