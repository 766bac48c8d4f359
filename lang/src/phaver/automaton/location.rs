//! `loc` and the edges that leave it.

use smallvec::SmallVec;
use surely_model::{Diagnostic, Expr, Mode, ModeId, Relation, Span};

use super::Draft;
use crate::SymbolKind;
use crate::constraint::{Grammar, Kind, Parsed, conjuncts, relation};
use crate::phaver::Reader;
use crate::phaver::memo::Memo;
use crate::phaver::names::Primes;
use crate::phaver::system::{Role, Transition};

/// They hold for one automaton, and until it declares another variable.
#[derive(Default)]
pub(super) struct Memos<'t> {
    conditions: Memo<'t, Expr>,
    flows: Memo<'t, Expr>,
    jumps: Memo<'t, Option<Relation>>,
}

impl<'t> Reader<'t> {
    pub(super) fn location(&mut self, draft: &mut Draft<'t>) -> Parsed<()> {
        let doc = self.doc();
        let first = self.cursor.advance();
        let (name, span) = self.cursor.name("the location's name")?;
        let modes = &mut draft.part.modes;
        let id = *draft.mode_ids.entry(name).or_insert(ModeId(modes.len() as u32));
        let symbol = if let Some(&symbol) = draft.part.mode_symbols.get(name) {
            let message = format!("`{name}` is declared again, and this invariant and flow replace the earlier ones");
            let warning = Diagnostic::warning("duplicate-location", span, message);
            self.cursor.report(warning.with_label(modes[id.index()].span, "first declared here"));
            self.names.mention(symbol, span, false);
            symbol
        } else {
            modes.push(Mode {
                name: name.to_owned(),
                urgent: false,
                invariants: Vec::new(),
                flows: Vec::new(),
                span,
                committed: false,
            });
            let symbol = self.names.declare(name, SymbolKind::Mode, span, format!("loc {name}"));
            let declared = self.names.symbol_mut(symbol);
            (declared.parent, declared.doc, declared.extent) = (Some(draft.symbol), doc, first.to(span));
            draft.part.mode_symbols.insert(name.to_owned(), symbol);
            symbol
        };
        draft.current = Some((id, symbol));

        self.colon();
        self.cursor.expect_word("while")?;
        let invariant = self.condition(draft, "wait")?;
        self.cursor.expect_word("wait")?;
        let (flow, block) = self.block(&mut draft.memos.flows, Primes::Derivative, |reader| {
            let (conjuncts, span) = reader.conjunction("`wait`")?;
            Ok(Expr::and(conjuncts, span))
        })?;
        self.cursor.eat(Kind::Semicolon);
        let mode = &mut draft.part.modes[id.index()];
        (mode.invariants, mode.flows) = (vec![invariant], vec![Expr { span: block, ..flow }]);
        self.end_member(draft, first);
        Ok(())
    }

    pub(super) fn edge(&mut self, draft: &mut Draft<'t>) -> Parsed<()> {
        let first = self.cursor.advance();
        let Some((source, _)) = draft.current else {
            return Err(self.cursor.fail(Diagnostic::error("syntax", first, "an edge needs a `loc` before it")));
        };
        let guard = self.condition(draft, "sync")?;
        let urgent = self.cursor.eat_word("ASAP");
        let mut jump = self.jump(draft)?;
        let mut labels = SmallVec::<[_; 2]>::new();
        if self.cursor.word() == "goto" {
            let span = self.cursor.behind();
            let missing = Diagnostic::error("syntax", self.cursor.span(), "this edge needs `sync` and a label");
            self.cursor.report(missing.with_fix("Add `sync TAU`, which never synchronises", span, " sync TAU"));
        } else {
            self.cursor.expect_word("sync")?;
            self.labels(&mut |reader, name, span| labels.push(reader.edge_label(&mut draft.part, name, span)))?;
        }
        if jump.is_none() {
            jump = self.jump(draft)?;
        }
        self.cursor.expect_word("goto")?;
        let (target, target_span) = self.cursor.name("a location")?;
        let ending = self.cursor.terminator(Kind::Semicolon);
        let span = self.end_member(draft, first);

        let transitions = &mut draft.part.transitions;
        draft.targets.push((target, target_span, transitions.len()..transitions.len() + labels.len()));
        let relation = jump.flatten();
        transitions.extend(labels.into_iter().map(|label| Transition {
            source,
            target: source,
            label,
            guard: guard.clone(),
            relation: relation.clone(),
            urgent,
            span,
        }));
        ending
    }

    /// A location extends over the edges that follow it.
    fn end_member(&mut self, draft: &Draft<'t>, first: Span) -> Span {
        let span = self.cursor.node(first);
        if let Some((_, symbol)) = draft.current {
            let extent = &mut self.names.symbol_mut(symbol).extent;
            *extent = extent.to(span);
        }
        span
    }

    fn condition(&mut self, draft: &mut Draft<'t>, follower: &str) -> Parsed<Expr> {
        let (formula, span) = self.remembered(&mut draft.memos.conditions, follower, Self::formula)?;
        Ok(Expr { span, ..formula })
    }

    /// Reads a `do`, if one follows. One that changes nothing has no relation.
    fn jump(&mut self, draft: &mut Draft<'t>) -> Parsed<Option<Option<Relation>>> {
        if !self.cursor.eat_word("do") {
            return Ok(None);
        }
        let (mut relation, span) = self.block(&mut draft.memos.jumps, Primes::Next, Self::relation)?;
        if let Some(relation) = &mut relation {
            relation.formula.span = span;
        }
        Ok(Some(relation))
    }

    fn relation(&mut self) -> Parsed<Option<Relation>> {
        let (errors, is_blank) = (self.cursor.errors, self.cursor.kind == Kind::CloseBrace);
        let (conjuncts, span) = self.conjunction("`do`")?;
        let roles = &self.scope.roles;
        let (relation, mentioned) =
            relation(conjuncts, span, |variable| roles.get(&variable) == Some(&Role::Controlled));
        if self.options.fill_jumps || self.cursor.errors != errors || self.cursor.kind != Kind::CloseBrace {
            return Ok(relation);
        }
        let omitted =
            roles.iter().filter(|(id, role)| **role == Role::Controlled && mentioned.binary_search(id).is_err());
        let omitted: Vec<_> = omitted.map(|(id, _)| self.names.variable(*id)).collect();
        if let Some(first) = omitted.first() {
            let kept: Vec<_> = omitted.iter().map(|variable| format!("{0}' == {0}", variable.name)).collect();
            let addition = format!("{}{}", if is_blank { " " } else { " & " }, kept.join(" & "));
            let message = format!("this `do` leaves out the controlled variable `{}`", first.name);
            let refusal = Diagnostic::error("partial-do", span, message)
                .with_label(first.span, "declared here")
                .with_help("say what becomes of each, or set `PARSER_FIX_DPOST = true;` to keep those left out")
                .with_fix("Keep the values of those left out", self.cursor.behind(), addition);
            self.cursor.report(refusal);
        }
        Ok(relation)
    }

    fn block<T: Clone>(
        &mut self,
        memo: &mut Memo<'t, T>,
        primes: Primes,
        rule: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<(T, Span)> {
        let opening = self.cursor.span();
        self.cursor.expect(Kind::OpenBrace)?;
        self.scope.primes = primes;
        let inner = self.remembered(memo, "}", rule);
        self.scope.primes = Primes::Forbidden;
        let inner = inner?;
        self.cursor.close(Kind::CloseBrace, opening)?;
        self.cursor.node(opening);
        Ok(inner)
    }

    fn conjunction(&mut self, place: &str) -> Parsed<(Vec<Expr>, Span)> {
        if self.cursor.kind == Kind::CloseBrace {
            return Ok((Vec::new(), self.cursor.span()));
        }
        let formula = self.formula()?;
        Ok((conjuncts(&mut self.cursor, &formula, place), formula.span))
    }
}
