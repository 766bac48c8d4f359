//! Applies the rules to a copy of a broken statement, until the grammar accepts all that they have touched.

use std::ops::Range;
use std::rc::Rc;

use surely_model::{Diagnostic, FileId, Fix, Span};

use super::draft::Draft;
use super::edit::{Edit, apply, difference};
use super::{RULES, Slip, edge, expression, sequence, sign};
use crate::SymbolKind;
use crate::sure::glossary::Glossary;
use crate::sure::syntax::grammar::{Ending, Role};
use crate::sure::syntax::rule::{BlockId, Mismatch, State, attempt};
use crate::sure::syntax::scope::Scope;
use crate::sure::syntax::token::{Kind, KindSet, Token, is_foreign, lex};
use crate::sure::syntax::tree::ItemKind;
use crate::sure::syntax::{mistakes, statement};
use crate::sure::{end_of, one_line};

/// The most text that is copied. A PRISM module is one slip, so this is far more than a statement needs.
const MAX_BYTES: usize = 8_000;
/// The most edits and signs that one statement is given, and the most readings of a copy in one file.
const MAX_STEPS: usize = 48;
const MAX_READINGS: usize = 3_000;
const TITLE_CHARS: usize = 70;

pub(in crate::sure::syntax) enum Finding {
    /// One error for this many tokens, after which a block may be open.
    Slip { error: Diagnostic, length: usize, meant: Meant, body: Option<BlockId> },
    /// A habit shows, but there is some other mistake too.
    Hint(String),
}

/// What the mended statement declares.
pub(in crate::sure::syntax) enum Meant {
    Header(String),
    Declarations(Vec<(String, SymbolKind)>),
    Mode { name: String, is_initial: bool },
    Check,
    Nothing,
}

/// The slip in the statement at `start`, which the grammar has refused.
pub(in crate::sure::syntax) fn find(state: &mut State<'_>, block: BlockId, start: usize) -> Option<Finding> {
    // With a `{` too few, a statement that stops before one has no other fault.
    if state.unopened > 0 && state.furthest.expected.contains(Kind::OpenBrace) && state.furthest.at > start {
        return None;
    }
    // In `do x := 1; y := 2;` the slip is in the statement before, which reads well by itself.
    let with_previous = previous_assignments(state.tokens, start).and_then(|first| mend(state, block, first, start));
    with_previous.filter(|found| matches!(found, Finding::Slip { .. })).or_else(|| mend(state, block, start, start))
}

/// The start of the statement before, if it may hold the first of several assignments.
fn previous_assignments(tokens: &[Token<'_>], start: usize) -> Option<usize> {
    let (last, before) = tokens[..start].split_last()?;
    let ends = |token: &&Token<'_>| matches!(token.kind(), Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace);
    let length = before.iter().rev().take(MAX_BYTES).take_while(|token| !ends(token)).count();
    let first = before.len() - length;
    let is_edge = before[first..].iter().any(|token| matches!(token.kind(), Kind::Do | Kind::When | Kind::On));
    (last.kind() == Kind::Semicolon && is_edge).then_some(first)
}

/// Mends the text from the token `first` on. The finding counts tokens from `start`.
fn mend(state: &mut State<'_>, block: BlockId, first: usize, start: usize) -> Option<Finding> {
    let (tokens, origin) = (&state.tokens[first..], state.tokens[first].span.start as usize);
    let fitting = tokens.partition_point(|token| token.span.end as usize <= origin + MAX_BYTES);
    let is_cut = fitting < tokens.len();
    let ends =
        |token: &Token<'_>| !is_cut || matches!(token.kind(), Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace);
    let written = &state.text[origin..tokens[..fitting].iter().rfind(|token| ends(token))?.span.end as usize];
    let mut mending = Mending {
        glossary: &state.glossary,
        scope: Rc::clone(&state.scope),
        file: tokens[0].span.file,
        origin,
        is_cut,
        done: String::new(),
        rest: written.to_owned(),
        untouched: written.len(),
        blocks: vec![block],
        blame: None,
        meant: None,
        actions: Vec::new(),
    };
    let is_mended = mending.run(&mut state.readings_of_copies);
    let Blame { span, message, obstacle, beyond_reach } = mending.blame.take()?;
    let left = match beyond_reach {
        _ if is_mended => mending.rest.len(),
        Some(left) => left,
        None => return Some(Finding::Hint(message)),
    };
    let old = &written[..written.len() - left];
    let end = state.tokens.partition_point(|token| (token.span.start as usize) < origin + old.len());
    let length = end.checked_sub(start).filter(|length| *length > 0)?;

    let mut error = Diagnostic { help: obstacle, ..Diagnostic::error("syntax", span, message) };
    // A foreign block is worth its frame and its first statements, also where a later one has no fix.
    let has_progress = is_mended || !mending.done.is_empty() && mending.untouched >= left;
    let new = has_progress.then(|| [&mending.done, &mending.rest[..mending.rest.len() - left]].concat());
    error.fixes.extend(new.and_then(|new| mending.fix(old, &new, state.text)));
    let body = mending.blocks.get(1).copied().filter(|_| is_mended);
    Some(Finding::Slip { error, length, meant: mending.meant.unwrap_or(Meant::Nothing), body })
}

struct Mending<'m> {
    glossary: &'m Glossary<'m>,
    scope: Rc<Scope<'m>>,
    file: FileId,
    /// The offset of the copy in the file.
    origin: usize,
    is_cut: bool,
    /// The copy, as far as the grammar has accepted it, and from there on.
    done: String,
    rest: String,
    /// How many bytes at the end of the copy are as they were written.
    untouched: usize,
    /// The block of the statement, and those that `done` leaves open.
    blocks: Vec<BlockId>,
    blame: Option<Blame>,
    meant: Option<Meant>,
    actions: Vec<String>,
}

/// What is said of the first slip.
struct Blame {
    span: Span,
    message: String,
    /// Why a later part of it has no fix.
    obstacle: Option<String>,
    /// The bytes of the copy that lie past `Slip::reach`.
    beyond_reach: Option<usize>,
}

enum Step {
    Edited,
    Accepted,
    Stuck,
}

impl Mending<'_> {
    /// Gives whether the copy has been mended.
    fn run(&mut self, readings: &mut usize) -> bool {
        let mut edits = 0;
        while *readings < MAX_READINGS && edits < MAX_STEPS && self.rest.len() <= 2 * MAX_BYTES {
            *readings += 1;
            match self.step() {
                Step::Edited => edits += 1,
                Step::Accepted if self.rest.len() == self.untouched => return self.blocks.len() <= 2,
                Step::Accepted => edits = 0,
                Step::Stuck => return false,
            }
        }
        false
    }

    /// Reads the first statement of `rest`, and either accepts it or applies one rule.
    fn step(&mut self) -> Step {
        let text = self.rest.clone();
        let tokens = lex(&text).tokens;
        let (grammar, block) = (statement::grammar(), self.blocks[self.blocks.len() - 1]);
        let mut draft = self.draft(&text, &tokens, grammar[block].role);
        if self.blame.is_some() && draft.start_of(0) >= text.len() - self.untouched {
            // A rule has removed the statement.
            return self.accept(&draft, 0);
        }
        if draft.kind(0) == Kind::Semicolon || draft.kind(0) == Kind::CloseBrace && self.blocks.len() > 1 {
            self.blocks.truncate(self.blocks.len() - usize::from(draft.kind(0) == Kind::CloseBrace));
            return self.accept(&draft, 1);
        }
        let length = tokens.iter().position(|token| token.kind() == Kind::Semicolon).unwrap_or(tokens.len());
        for position in sign::in_order(&tokens, (0..length).filter(|position| is_foreign(&tokens[*position]))) {
            sign::reconsider(&text, &tokens, position, self.glossary, draft.offset);
        }
        for _ in 0..MAX_STEPS {
            let mut state = State { scope: Rc::clone(&self.scope), ..State::default() };
            let mismatch = match attempt(&grammar[block].head, &tokens, &mut state) {
                Ok(((item, Ending { body, missing: None }), length)) => {
                    draft.at = length - 1;
                    return self.finish(&draft, &item, body);
                }
                Ok(((_, Ending { missing: Some(sign), .. }), at)) => Mismatch { at, expected: KindSet::of(&[sign]) },
                Err(mismatch) => mismatch,
            };
            (draft.at, draft.expected) = (mismatch.at, mismatch.expected);
            if self.is_cut && draft.at >= tokens.len() {
                break;
            }
            if let Some(slip) = RULES.iter().find_map(|rule| rule(&draft)) {
                return self.edit(&draft, slip);
            }
            let Some(meant) = mistakes::mistaken_for(draft.kind(draft.at), draft.expected) else { break };
            tokens[draft.at].kind.set(meant);
        }
        Step::Stuck
    }

    fn draft<'d>(&self, text: &'d str, tokens: &'d [Token<'d>], role: Role) -> Draft<'d>
    where
        Self: 'd,
    {
        let (glossary, offset, expected) = (self.glossary, self.origin as u32, KindSet::default());
        Draft {
            text,
            tokens,
            glossary,
            offset,
            role,
            at: 0,
            expected,
            is_edited: self.blame.is_some(),
            is_cut: self.is_cut,
        }
    }

    /// For a statement that the grammar accepts, and whose last token is `draft.at`.
    fn finish(&mut self, draft: &Draft<'_>, item: &ItemKind<'_>, body: Option<BlockId>) -> Step {
        if let Some(slip) =
            [sequence::statements, edge::labels, expression::foreign_names].iter().find_map(|rule| rule(draft))
        {
            return self.edit(draft, slip);
        }
        if self.blame.is_none() {
            return Step::Stuck;
        }
        self.meant.get_or_insert_with(|| Meant::of(item));
        self.blocks.extend(body);
        self.accept(draft, draft.at + 1)
    }

    /// Moves so many tokens to `done`, each in its standard spelling.
    fn accept(&mut self, draft: &Draft<'_>, length: usize) -> Step {
        let end = if length == 0 { draft.text.len() - self.untouched } else { draft.end_of(length - 1) };
        let foreign = (0..length).filter(|position| is_foreign(&draft.tokens[*position]));
        let edits = foreign.filter_map(|position| Some(draft.change(position, draft.kind(position).spelling()?)));
        let Some((accepted, _)) = apply(&draft.text[..end], edits.collect()) else { return Step::Stuck };
        self.done.push_str(&accepted);
        self.rest.drain(..end);
        self.untouched = self.untouched.min(self.rest.len());
        Step::Accepted
    }

    fn edit(&mut self, draft: &Draft<'_>, slip: Slip) -> Step {
        let Slip { blamed, message, edits, reach, action } = slip;
        let blamed = blamed.start.min(draft.tokens.len().saturating_sub(1))..blamed.end.min(draft.tokens.len());
        let span = self.in_file(draft.replace(blamed, "").bytes);
        let beyond_reach = reach.map(|end| draft.text.len() - draft.end_of(end.max(1) - 1));
        match &mut self.blame {
            None => self.blame = Some(Blame { span, message, obstacle: None, beyond_reach }),
            Some(blame) if edits.is_empty() => blame.obstacle = Some(message),
            Some(_) => {}
        }
        self.actions.extend(action.filter(|action| !self.actions.contains(action)));
        if edits.is_empty() {
            return Step::Stuck;
        }
        let Some((edited, changed)) = apply(draft.text, edits) else { return Step::Stuck };
        // The blanks just after an edit may have changed too.
        self.untouched = self.untouched.min(draft.text[changed..].trim_start_matches(' ').len());
        self.rest = edited;
        Step::Edited
    }

    fn in_file(&self, bytes: Range<usize>) -> Span {
        Span::new(self.file, self.origin + bytes.start..self.origin + bytes.end)
    }

    /// None if it would lose a comment.
    fn fix(&self, old: &str, new: &str, file: &str) -> Option<Fix> {
        if lex(new).comments.len() < lex(old).comments.len() {
            return None;
        }
        let shown = |text: &str| one_line(text, TITLE_CHARS);
        let title = match new.trim() {
            "" => format!("Remove `{}`", shown(old)),
            new => format!("Change to `{}`", shown(new)),
        };
        let Edit { bytes, text } = difference(old, new);
        let mut edits = vec![(self.in_file(bytes), text)];
        let header = self.glossary.header().filter(|header| header.end as usize <= self.origin);
        if let Some(header) = header.filter(|_| !self.actions.is_empty()) {
            let line_break = if file.contains("\r\n") { "\r\n" } else { "\n" };
            edits.insert(0, (end_of(header), format!("{line_break}action {};", self.actions.join(", "))));
        }
        Some(Fix { title, edits })
    }
}

impl Meant {
    fn of(item: &ItemKind<'_>) -> Self {
        match item {
            ItemKind::Model(kind) => Self::Header(kind.text.into()),
            ItemKind::Declarations(all) => {
                Self::Declarations(all.iter().map(|one| (one.name.text.into(), one.form.symbol_kind())).collect())
            }
            ItemKind::Mode { name, initial, .. } => {
                Self::Mode { name: name.text.into(), is_initial: initial.is_some() }
            }
            ItemKind::Check(_) => Self::Check,
            _ => Self::Nothing,
        }
    }
}
