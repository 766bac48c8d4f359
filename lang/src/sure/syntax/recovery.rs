//! Recovery from a statement that no rule reads.
//!
//! The rules themselves never recover, so the mistake is where the one that got furthest failed. There are four things
//! to do about it, in this order:
//!
//! 1. Ask `slips` for a habit of another language. If it is one, report it and move past all that its fix rewrites.
//! 2. Mend a sign that people mix up with the expected one, and read the statement again.
//! 3. Find where the statement was meant to end. If that is not past the mistake, the statement only stops short: read
//!    it again with the input cut there, so that the next one is not blamed.
//! 4. Skip to that end, report one error, and salvage the names.
//!
//! Recovery never fails, and moves past at least one token but into no block. So a mistake costs one statement, and no
//! statement is gone back to once it is left. Each is read a bounded number of times, which keeps the time linear.

use surely_model::Diagnostic;

use super::grammar::{Ending, Grammar, Head, Statement};
use super::mistakes;
use super::rule::{BlockId, Input, Mismatch, Parsed, State, Tokens, attempt, position};
use super::salvage::{self, Remains};
use super::slips::{self, Finding, Meant};
use super::token::{Kind, Token, foreign_operator, is_foreign, span_of};

/// Each mended token costs one more reading of its statement.
const MAX_MENDS: usize = 16;
const MAX_LOOKAHEAD: usize = 200;

pub(super) fn head<'t>(grammar: &Grammar<'t>, input: &mut Input<'t, '_>) -> Parsed<Head<'t>> {
    let (start, block, state) = (position(input), input.ctx().block, input.state());
    let tokens = &state.tokens[start..];
    let has_braced_lists =
        grammar[Grammar::FILE].starting_with(tokens[0].kind()).any(|statement| statement.has_braced_lists);
    let end =
        tokens.iter().take(MAX_LOOKAHEAD).position(|token| matches!(token.kind(), Kind::Semicolon | Kind::CloseBrace));
    let lacks_brace = |end: usize| tokens[end].kind() == Kind::CloseBrace && closes_set(&tokens[..end]);
    let finding =
        (state.unopened == 0 || !end.is_some_and(lacks_brace)).then(|| slips::find(state, block, start)).flatten();
    let recovery = Recovery { grammar, state, block, tokens, has_braced_lists };
    let (head, length) = match finding {
        Some(Finding::Slip { error, length, meant, body }) => (recovery.pass_slip(error, length, &meant, body), length),
        Some(Finding::Hint(hint)) => recovery.read(Some(hint)),
        None => recovery.read(None),
    };
    (0..length).for_each(|_| input.skip());
    Ok(head)
}

/// Whether the tokens end with `in a, b`, so that a `}` after them closes a set whose `{` is missing.
fn closes_set(tokens: Tokens<'_>) -> bool {
    let is_item = |kind: &Kind| kind.is_name() || matches!(kind, Kind::Number | Kind::Comma);
    let items = || tokens.iter().rev().map(Token::kind);
    items().take_while(is_item).any(|kind| kind == Kind::Comma) && items().find(|kind| !is_item(kind)) == Some(Kind::In)
}

struct Recovery<'r, 't> {
    grammar: &'r Grammar<'t>,
    state: &'r mut State<'t>,
    block: BlockId,
    /// From the statement's first token, at position 0, to the end of the file.
    tokens: Tokens<'t>,
    has_braced_lists: bool,
}

struct Mend<'t> {
    token: &'t Token<'t>,
    written: Kind,
}

impl<'r, 't> Recovery<'r, 't> {
    fn pass_slip(self, error: Diagnostic, length: usize, meant: &Meant, body: Option<BlockId>) -> Head<'t> {
        let tokens = &self.tokens[..length];
        // Its fix also respells the operators that the lexer has reported.
        let is_in_slip = |span| span_of(tokens).covers(span) && tokens.iter().any(|token| token.span == span);
        self.state.diagnostics.retain(|reported| !is_in_slip(reported.span));
        self.state.diagnostics.push(error);
        let kind = salvage::as_meant(tokens, meant, body.is_some()).unwrap_or_else(|| salvage::mentions(tokens));
        (kind, Ending { body, missing: None })
    }

    /// The statement, and the number of its tokens. `hint` is help for its error.
    fn read(mut self, hint: Option<String>) -> (Head<'t>, usize) {
        let mut statement = self.tokens;
        let mut mends = Vec::new();
        loop {
            let mismatch = match attempt(&self.grammar[self.block].head, statement, self.state) {
                Ok(read) => {
                    self.report_mends(&mends);
                    return read;
                }
                Err(mismatch) => mismatch,
            };
            let found = statement.get(mismatch.at);
            if let Some(token) = found.filter(|_| mends.len() < MAX_MENDS)
                && let Some(meant) = mistakes::mistaken_for(token.kind(), mismatch.expected)
            {
                mends.push(Mend { token, written: token.kind.replace(meant) });
                continue;
            }
            let end = self.likely_end(mismatch);
            let stops_short = end <= mismatch.at && end < statement.len();
            statement = &statement[..end.min(statement.len())];
            if !stops_short {
                self.report(statement, mismatch, found, &mends, hint);
                return (self.salvage(statement), statement.len());
            }
        }
    }

    fn report_mends(&mut self, mends: &[Mend<'t>]) {
        let text = self.state.text;
        self.state.diagnostics.extend(mends.iter().map(|mend| foreign_operator(text, mend.token, mend.token.kind())));
    }

    fn report(
        &mut self,
        statement: Tokens<'t>,
        mismatch: Mismatch,
        found: Option<&Token<'t>>,
        mends: &[Mend<'t>],
        hint: Option<String>,
    ) {
        if mends.len() == MAX_MENDS {
            return self.report_mends(mends);
        }
        // The mends did not help, so they may have been wrong guesses.
        mends.iter().rev().for_each(|mend| mend.token.kind.set(mend.written));
        if !found.is_some_and(is_foreign) {
            let mut error = mistakes::unexpected(statement, mismatch, self.grammar[self.block].content);
            error.help = error.help.or(hint);
            self.state.diagnostics.push(error);
        }
    }

    /// How many tokens the statement was meant to have.
    fn likely_end(&mut self, mismatch: Mismatch) -> usize {
        if self.state.unopened > 0 && mismatch.expected.contains(Kind::OpenBrace) && !self.has_braced_lists {
            return mismatch.at;
        }
        let mut in_list = false;
        for (position, token) in self.tokens.iter().enumerate() {
            match token.kind() {
                Kind::Semicolon if in_list && self.has_braced_lists && self.list_goes_on(position + 1) => {}
                Kind::OpenBrace if position > 0 && self.tokens[position - 1].kind() == Kind::In => in_list = true,
                Kind::CloseBrace if self.state.unopened > 0 && closes_set(&self.tokens[..position]) => {
                    self.state.unopened -= 1;
                }
                Kind::Semicolon => return position + 1,
                Kind::OpenBrace if self.has_braced_lists => in_list = true,
                Kind::OpenBrace => return position + 1,
                Kind::CloseBrace if in_list => in_list = false,
                Kind::CloseBrace if self.has_braced_lists && self.state.unopened > 0 => self.state.unopened -= 1,
                _ if position == 0 => {}
                Kind::CloseBrace => return position,
                _ if self.starts_statement(position, mismatch.at, self.block) => return position,
                _ => {}
            }
        }
        self.tokens.len()
    }

    /// Whether the `;` just before the position stands for a comma.
    fn list_goes_on(&mut self, position: usize) -> bool {
        self.state.unclosed == 0 && !self.starts_statement(position, position, Grammar::FILE)
    }

    /// Whether a line starts here that is another statement. That can be one token before the mistake, since most
    /// keywords also pass for names.
    fn starts_statement(&mut self, position: usize, mistake: usize, block: BlockId) -> bool {
        let (grammar, Some(token)) = (self.grammar, self.tokens.get(position)) else { return false };
        if !token.starts_line || position + 1 < mistake || grammar.is_mark(self.tokens[position - 1].kind()) {
            return false;
        }
        let kind = token.kind();
        let Some(statement) =
            grammar[Grammar::FILE].starting_with(kind).chain(grammar[block].starting_with(kind)).next()
        else {
            return false;
        };
        if statement.continuations.contains(kind) {
            position == mistake
        } else if kind.is_reserved() {
            position >= mistake
        } else {
            // No expression has two names in a row.
            self.tokens.get(position + 1).is_some_and(|next| next.kind().is_name())
                || position >= mistake && self.reads_past_keyword(statement, position)
        }
    }

    fn reads_past_keyword(&mut self, statement: &Statement<'t>, position: usize) -> bool {
        let Some(two) = self.tokens.get(position..position + 2) else { return false };
        attempt(&statement.head, two, self.state).err().is_none_or(|mismatch| mismatch.at == two.len())
    }

    fn salvage(&self, tokens: Tokens<'t>) -> Head<'t> {
        let marks = tokens.iter().take_while(|token| self.grammar.is_mark(token.kind())).count();
        let salvaged = Remains::new(tokens, marks).and_then(|remains| {
            let statement = self.meant(remains)?;
            Some(((statement.salvage)(remains)?, statement.body))
        });
        let (kind, body) = salvaged.unwrap_or_else(|| (salvage::mentions(tokens), None));
        let opens_block = tokens.last().is_some_and(|last| last.kind() == Kind::OpenBrace);
        (kind, Ending { body: body.or_else(|| opens_block.then(|| self.likely_body(tokens))), missing: None })
    }

    /// The statement that the keyword stands for, or for an unknown word the usual one of that shape.
    fn meant(&self, remains: Remains<'t>) -> Option<&'r Statement<'t>> {
        let block = &self.grammar[self.block];
        let keyword = match remains.keyword() {
            Kind::Name if remains.opens_block() => block.usual_block?,
            Kind::Name | Kind::Bool if remains.gives_value_or_type() => block.usual_declaration?,
            keyword => keyword,
        };
        block.starting_with(keyword).next()
    }

    /// What the block after an unknown head holds.
    fn likely_body(&self, head: Tokens<'t>) -> BlockId {
        let block = &self.grammar[self.block];
        let usual = || block.starting_with(block.usual_block?).next()?.body;
        let announced = head.iter().find_map(|token| self.grammar.announced_by(token.kind()));
        announced.or_else(|| usual().filter(|_| self.block == Grammar::FILE)).unwrap_or(self.block)
    }
}
