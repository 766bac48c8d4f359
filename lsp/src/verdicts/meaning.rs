//! What a check's answer depends on. Comments and layout are no part of it, and neither are the other checks.

use std::sync::Arc;

use crate::cache::{Digest, digest};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use surely_ide::Analysis;
use surely_lang::{SymbolKind, Token, TokenClass};
use surely_model::{FileId, Model, Options, Span};

#[derive(Debug)]
pub(crate) struct Meaning {
    /// All that every check may depend on.
    shared: Part,
    checks: Vec<Part>,
    /// The first check with each digest.
    positions: FxHashMap<Digest, usize>,
}

#[derive(Debug, Default)]
struct Part {
    digest: Digest,
    /// In order. Parts with equal digests have the same tokens, perhaps at other places.
    tokens: Arc<[Span]>,
}

/// A place by its tokens, which is the same in every text of one meaning.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Anchor {
    is_in_check: bool,
    /// Its first and its last token, each with the bytes of that token that lie outside.
    ends: [(usize, u32); 2],
}

impl Meaning {
    pub(crate) fn new(analysis: &Analysis, model: &Model, options: &Options) -> Self {
        let mut apart: Vec<(Span, usize)> = model.checks.iter().map(|check| check.span).zip(0..).collect();
        apart.dedup_by(|(_, later), (_, first)| model.checks[*later].is_beside(&model.checks[*first]));
        apart.sort_unstable();
        // The queries of a script depend on their order, and a property may name another.
        let names_a_check = |symbol| analysis.symbol(symbol).kind == SymbolKind::Check;
        if !analysis.editing().checks_stand_alone
            || analysis.reading.index.references.iter().any(|reference| names_a_check(reference.symbol))
            || !apart.is_sorted_by(|(a, _), (b, _)| a.file < b.file || a.end <= b.start)
        {
            apart.clear();
        }

        let mut shared = Vec::new();
        let mut own = vec![Vec::new(); model.checks.len()];
        for token in significant_tokens(analysis) {
            let started = apart.partition_point(|(span, _)| (span.file, span.start) <= (token.file, token.start));
            match apart[..started].last().filter(|(span, _)| span.covers(token)) {
                Some(&(_, check)) => own[check].push(token),
                None => shared.push(token),
            }
        }
        // Layout alone may say where one check ends and the next begins.
        let tokens_before = |file, byte| shared.partition_point(|token| (token.file, token.start) < (file, byte));
        let together = model.checks.iter().filter(|_| apart.is_empty()).map(|check| check.span);
        let borders: Vec<_> =
            together.map(|it| (tokens_before(it.file, it.start), tokens_before(it.file, it.end))).collect();
        let settings = format!("{:?} {:?} {options:?} {borders:?}", analysis.language(), analysis.constants);
        let respelt = respelt_signs(analysis);
        let part = |(check, tokens)| {
            let rank = if apart.is_empty() { format!("{check}") } else { String::new() };
            Part::new(analysis, &respelt, &rank, tokens)
        };
        let mut checks: Vec<Part> = own.into_iter().enumerate().map(part).collect();
        if !apart.is_empty() {
            tell_members_apart(&mut checks, model);
        }
        let positions = checks.iter().enumerate().rev().map(|(position, part)| (part.digest, position)).collect();
        Self { shared: Part::new(analysis, &respelt, &settings, shared), checks, positions }
    }

    /// The first check that says so.
    pub(crate) fn position_of(&self, wording: Digest) -> Option<usize> {
        self.positions.get(&wording).copied()
    }

    pub(crate) fn same_model(&self, other: &Self) -> bool {
        self.shared.digest == other.shared.digest
    }

    /// What a check says, whatever the model that it says it of.
    pub(crate) fn wording(&self, check: usize) -> Option<Digest> {
        self.checks.get(check).map(|part| part.digest)
    }

    pub(crate) fn same_check(&self, check: usize, other: &Self, other_check: usize) -> bool {
        self.same_model(other) && self.wording(check) == other.wording(other_check)
    }

    pub(crate) fn of_model(&self) -> Digest {
        self.shared.digest
    }

    /// What a check says of this model.
    pub(crate) fn of_check(&self, check: usize) -> Option<Digest> {
        Some(digest([&self.shared.digest[..], &self.wording(check)?]))
    }

    /// Where a span is in another text of the same model. `checks` gives a check's position here and there.
    pub(crate) fn carry(&self, span: Span, other: &Self, checks: Option<(usize, usize)>) -> Option<Span> {
        let (here, there) = checks.filter(|(here, there)| self.wording(*here) == other.wording(*there)).unzip();
        other.place(self.anchor(span, here).filter(|it| it.is_in_check || self.same_model(other))?, there)
    }

    pub(crate) fn anchor(&self, span: Span, check: Option<usize>) -> Option<Anchor> {
        let own = check.and_then(|check| self.checks.get(check)?.ends(span));
        Some(Anchor { is_in_check: own.is_some(), ends: own.or_else(|| self.shared.ends(span))? })
    }

    /// The anchor is from a text of the same meaning.
    pub(crate) fn place(&self, anchor: Anchor, check: Option<usize>) -> Option<Span> {
        let part = if anchor.is_in_check { self.checks.get(check?)? } else { &self.shared };
        let [(first, before), (last, after)] = anchor.ends;
        let (first, last) = (part.tokens.get(first)?, part.tokens.get(last)?);
        Some(Span { file: first.file, start: first.start + before, end: last.end.saturating_sub(after) })
    }
}

impl Part {
    fn new(analysis: &Analysis, respelt: &FxHashMap<Span, String>, preamble: &str, tokens: Vec<Span>) -> Self {
        let lines_matter = analysis.editing().companions_are_read_by_line;
        let mut bytes = preamble.as_bytes().to_vec();
        let mut previous: Option<Span> = None;
        for &token in &tokens {
            let gap =
                previous.filter(|it| it.file == token.file).map(|it| Span { start: it.end, end: token.start, ..it });
            // These bytes never occur in UTF-8.
            bytes.push(match gap {
                None => 0xFD,
                Some(gap) if lines_matter && token.file.0 > 0 && analysis.text(gap).contains('\n') => 0xFE,
                Some(_) => 0xFF,
            });
            bytes.extend_from_slice(respelt.get(&token).map_or(analysis.text(token), String::as_str).as_bytes());
            previous = Some(token);
        }
        Self { digest: digest([&bytes[..]]), tokens: tokens.into() }
    }

    fn ends(&self, span: Span) -> Option<[(usize, u32); 2]> {
        let first = self.tokens.partition_point(|token| (token.file, token.end) <= (span.file, span.start));
        let count = self.tokens[first..].partition_point(|token| (token.file, token.start) < (span.file, span.end));
        let last = first + count.checked_sub(1)?;
        let before = span.start.saturating_sub(self.tokens[first].start);
        Some([(first, before), (last, self.tokens[last].end.saturating_sub(span.end))])
    }
}

/// The members of a family share the tokens that its first one has, and differ in their names.
fn tell_members_apart(mut parts: &mut [Part], model: &Model) {
    for checks in model.checks.chunk_by(|one, next| one.is_beside(next)) {
        let Some(own) = parts.split_off_mut(..checks.len()).filter(|_| checks[0].member.is_some()) else { continue };
        let (statement, tokens) = (own[0].digest, own[0].tokens.clone());
        for (part, check) in own.iter_mut().zip(checks) {
            *part = Part { digest: digest([&statement[..], check.name.as_bytes()]), tokens: tokens.clone() };
        }
    }
}

/// All text but comments and blanks. What the lexer passes over still counts.
fn significant_tokens(analysis: &Analysis) -> Vec<Span> {
    let mut spans = Vec::new();
    for file in analysis.file_ids() {
        let document = analysis.file(file);
        let tokens = document.tokens().iter().map(|token| (token.range.clone(), token.class != TokenClass::Comment));
        let end = document.text().len();
        let mut covered = 0;
        for (bytes, significant) in tokens.chain([(end..end, false)]) {
            let gap = covered..bytes.start;
            if !document.slice(gap.clone()).trim_start_matches('\u{feff}').trim_start().is_empty() {
                spans.push(Span::new(file, gap));
            }
            covered = bytes.end;
            if significant {
                spans.push(Span::new(file, bytes));
            }
        }
    }
    spans
}

/// Pasted signs such as `≤`, each as the formatter spells it. It keeps every token in its place.
fn respelt_signs(analysis: &Analysis) -> FxHashMap<Span, String> {
    let source = analysis.files[0].as_ref();
    let is_pasted =
        |token: &Token| token.class == TokenClass::Punctuation && !source.slice(token.range.clone()).is_ascii();
    let formatter = source.language.descriptor().formatter.filter(|_| source.tokens().iter().any(is_pasted));
    let Some(Ok(formatted)) = formatter.map(|format| format(&source.source().text)) else {
        return FxHashMap::default();
    };
    let pairs = source.tokens().iter().zip(surely_lang::tokens(source.language, &formatted));
    let pasted = pairs.filter(|(written, _)| is_pasted(written));
    pasted
        .map(|(written, plain)| (Span::new(FileId(0), written.range.clone()), formatted[plain.range].to_owned()))
        .collect()
}
