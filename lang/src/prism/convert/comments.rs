//! Ties each comment and blank line to the statement that it stands beside, so that it can move with it.

use rustc_hash::FxHashMap;
use surely_model::{FileId, Span};

use super::legend;
use super::original::Original;
use crate::prism::lexer::{Tok, lex};
use crate::prism::syntax::{Command, Module, Node, Rewards};

/// An empty text stands for a blank line.
#[derive(Default)]
pub(super) struct Beside<'a> {
    pub above: Vec<&'a str>,
    pub trailing: Option<&'a str>,
    /// The lines that explain a variable from below.
    pub below: Vec<&'a str>,
}

pub(super) struct Comments<'a> {
    /// The statements and the ends of blocks and files, in order. None overlaps another.
    pub anchors: Vec<Span>,
    beside: FxHashMap<Span, Beside<'a>>,
}

/// All of a copy, and otherwise up to the name.
pub(super) fn module_head(module: &Module<'_>) -> Span {
    if module.base.is_some() { module.span } else { Span { end: module.name.span.end, ..module.span } }
}

pub(super) fn rewards_head(rewards: &Rewards<'_>) -> Span {
    Span { end: rewards.span.start + "rewards".len() as u32, ..rewards.span }
}

pub(super) fn block_end(block: Span) -> Span {
    Span { start: block.end - 1, ..block }
}

impl Original<'_> {
    pub(super) fn file_end(&self, file: FileId) -> Span {
        let length = self.sources[file.0 as usize].text.len();
        Span::new(file, length..length)
    }

    /// The anchor of a command, and those of its updates if they are spread over several lines.
    pub(super) fn command_anchors(&self, command: &Command<'_>) -> (Span, Vec<Span>) {
        if command.updates.len() == 1 || !self.text(command.span).contains('\n') {
            return (command.span, Vec::new());
        }
        (Span { end: command.guard.span.end, ..command.span }, command.updates.iter().map(|it| it.span).collect())
    }

    fn anchors(&self) -> Vec<Span> {
        let syntax = self.syntax;
        let mut anchors: Vec<Span> = syntax.kinds.iter().map(|(_, span)| *span).collect();
        anchors.extend(syntax.definitions.iter().map(|definition| definition.span));
        anchors.extend(syntax.globals.iter().map(|variable| variable.span));
        anchors.extend(syntax.inits.iter().map(|states| states.span));
        anchors.extend(syntax.systems.iter().map(|block| block.span));
        anchors.extend((0..self.sources.len() as u32).map(|file| self.file_end(FileId(file))));
        for module in &syntax.modules {
            anchors.push(module_head(module));
            anchors.extend(module.base.is_none().then(|| block_end(module.span)));
            anchors.extend(module.variables.iter().map(|variable| variable.span));
            anchors.extend(module.invariant.iter().flat_map(Node::conjuncts).map(|part| part.span));
            for (head, updates) in module.commands.iter().map(|command| self.command_anchors(command)) {
                anchors.extend([head].into_iter().chain(updates));
            }
        }
        for rewards in &syntax.rewards {
            anchors.extend([rewards_head(rewards), block_end(rewards.span)]);
            anchors.extend(rewards.items.iter().map(|item| item.span));
        }
        anchors.sort_unstable();
        anchors
    }
}

impl<'a> Comments<'a> {
    pub(super) fn new(original: &Original<'a>) -> Self {
        let mut comments = Self { anchors: original.anchors(), beside: FxHashMap::default() };
        for (file, source) in (0..).map(FileId).zip(original.sources) {
            for (_, range) in lex(&source.text).filter(|(token, _)| *token == Tok::Comment) {
                comments.attach(&source.text, Span::new(file, range));
            }
        }
        for anchor in &comments.anchors {
            if follows_blank_line(&original.sources[anchor.file.0 as usize].text, *anchor) {
                comments.beside.entry(*anchor).or_default().above.push("");
            }
        }
        for variable in original.syntax.modules.iter().flat_map(|module| &module.variables) {
            comments.claim_lines_below(variable.span, variable.name.text);
        }
        comments
    }

    pub(super) fn beside(&self, anchor: Span) -> Option<&Beside<'a>> {
        self.beside.get(&anchor)
    }

    fn attach(&mut self, text: &'a str, comment: Span) {
        let next = self.anchors.partition_point(|anchor| (anchor.file, anchor.end) <= (comment.file, comment.start));
        let words = text[comment.range()].trim_end();
        let ends_its_line = |anchor: &&Span| {
            anchor.file == comment.file
                && self.anchors[next].start > comment.start
                && !text[anchor.end as usize..comment.start as usize].contains('\n')
        };
        if let Some(previous) = self.anchors[..next].last().filter(ends_its_line) {
            self.beside.entry(*previous).or_default().trailing = Some(words);
            return;
        }
        let above = &mut self.beside.entry(self.anchors[next]).or_default().above;
        above.extend(follows_blank_line(text, comment).then_some(""));
        above.push(words);
    }

    /// The lines right under a variable are its own if a blank line follows them, or as far as they list values.
    fn claim_lines_below(&mut self, variable: Span, name: &str) {
        let next = self.anchors[self.anchors.partition_point(|anchor| *anchor <= variable)];
        let Some(Beside { above, .. }) = self.beside.get_mut(&next) else { return };
        let listed = || above.iter().take_while(|line| !legend::entries(line, name).is_empty()).count();
        let own = above.iter().position(|line| line.is_empty()).unwrap_or_else(listed);
        let lines = above.drain(..own).collect();
        self.beside.entry(variable).or_default().below = lines;
    }
}

fn follows_blank_line(text: &str, span: Span) -> bool {
    let before = &text[..span.start as usize];
    before[before.trim_end().len()..].matches('\n').count() > 1
}
