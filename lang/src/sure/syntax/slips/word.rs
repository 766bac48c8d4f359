//! Keywords of other languages, and punctuation that they have or lack.

use super::operand::Binding;
use super::{Draft, Slip};
use crate::SymbolKind;
use crate::sure::syntax::grammar::Role;
use crate::sure::syntax::token::Kind;

const SYNONYMS: &[(&[&str], Kind)] = &[
    (&["process", "template", "module"], Kind::Automaton),
    (&["location", "loc", "state"], Kind::Mode),
    (&["init", "start"], Kind::Initial),
    (&["init"], Kind::Equals),
    (&["global"], Kind::Var),
    (&["formula", "label", "let"], Kind::Def),
    (&["chan", "channel"], Kind::Action),
    (&["rewards"], Kind::Reward),
    (&["property", "query"], Kind::Check),
    (&["inv"], Kind::Invariant),
    (&["guard", "provided"], Kind::When),
    (&["sync"], Kind::On),
    (&["assign", "update"], Kind::Do),
    (&["imply"], Kind::Implies),
];

fn instead(draft: &Draft<'_>, words: std::ops::Range<usize>, meant: &str) -> Slip {
    let message = format!("write `{meant}` here, not `{}`", draft.source(words.clone()));
    Slip::new(words.clone(), message, [draft.replace(words, meant)])
}

pub(super) fn synonym(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.has(at, "go to _") && draft.expects(Kind::Goto) {
        return Some(instead(draft, at..at + 2, "goto"));
    }
    // A clause that comes too late is put in its place by another rule.
    let goes_on = draft.has_effect() && (!draft.starts_line(at) || draft.clause(at) != Kind::Goto);
    let fits = |kind| match kind {
        Kind::When | Kind::On | Kind::Do => draft.role != Role::File && (draft.expects(kind) || goes_on),
        Kind::Initial => draft.expects(kind) && (draft.is_name(at + 2) || draft.kind(at + 2) == Kind::OpenBrace),
        _ => draft.expects(kind),
    };
    let (_, meant) = SYNONYMS.iter().find(|(words, kind)| words.contains(&draft.word(at)) && fits(*kind))?;
    Some(instead(draft, at..at + 1, meant.spelling()?))
}

/// `AND`, `NOT`, `elif`, `is`, `is not` and `not in`.
pub(super) fn operator(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let reserved = |position: usize| {
        let kinds = Kind::FIXED.iter().copied().filter(|kind| kind.is_reserved() && draft.kind(position) == Kind::Name);
        kinds
            .filter_map(|kind| Some((kind, kind.spelling()?)))
            .find(|(_, it)| it.eq_ignore_ascii_case(draft.word(position)))
    };
    if let Some((_, meant)) = reserved(at).filter(|(kind, _)| draft.expects(*kind)) {
        return Some(instead(draft, at..at + 1, meant));
    }
    if let Some((Kind::Not | Kind::If, meant)) = reserved(at.wrapping_sub(1)) {
        return Some(instead(draft, at - 1..at, meant));
    }
    match draft.word(at) {
        "elif" | "elsif" | "elseif" if draft.expects(Kind::Else) => Some(instead(draft, at..at + 1, "else if")),
        _ if !draft.expects(Kind::Eq) => None,
        "is" if draft.kind(at + 1) == Kind::Not => Some(instead(draft, at..at + 2, "!=")),
        "is" => Some(instead(draft, at..at + 1, "==")),
        "not" if draft.kind(at + 1) == Kind::In => {
            let subject = draft.operand_before(at, Binding::Sum)?;
            let message = "`not` stands before the whole test, as in `not x in [0, 1]`";
            Some(Slip::new(at..at + 2, message, [draft.insert(subject.start, "not"), draft.remove(at)]))
        }
        _ => None,
    }
}

/// A statement that is foreign anyway may well end with its line.
pub(super) fn terminator(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let is_next =
        matches!(draft.kind(at), Kind::Do | Kind::Goto | Kind::Choose | Kind::Number) && draft.starts_line(at);
    let has_ended =
        is_next || draft.starts_afresh(at) || draft.kind(at) == Kind::CloseBrace || at == draft.tokens.len();
    (draft.is_edited && draft.expects(Kind::Semicolon) && has_ended)
        .then(|| Slip::at(at, "a statement ends with `;`", [draft.append(at, ";")]))
}

/// A `:` after a keyword, and a sign between two clauses of an edge.
pub(super) fn stray_sign(draft: &Draft<'_>) -> Option<Slip> {
    use Kind::*;
    let at = draft.at;
    let is_keyword = matches!(draft.kind_before(at), When | Do | Goto | Else | Choose)
        || at == 1 && matches!(draft.kind(0), On | Flow | Invariant | Assume | Rate | Check | Model);
    if draft.kind(at) == Colon && is_keyword {
        return Some(Slip::at(at, format!("no `:` follows `{}`", draft.word_before(at)), [draft.remove(at)]));
    }
    let is_done = |word: usize| matches!(draft.kind(word), Goto | Choose) || draft.has(word, "skip ;");
    if let Some(word) =
        [at, at.saturating_sub(1)].into_iter().find(|word| draft.kind_before(*word) == Do && is_done(*word))
    {
        return Some(Slip::at(word - 1, "only assignments follow `do`", [draft.remove(word - 1)]));
    }
    let parts_clauses = |sign: &usize| {
        (draft.kind(*sign) == Comma || draft.binding(*sign) == Some(Binding::Conjunction))
            && matches!(draft.kind(sign + 1), When | Do | Goto | Choose)
    };
    // `when a and goto b` more likely lacks an operand.
    let is_complete = |sign: &usize| draft.kind(*sign) == Comma || draft.clause(*sign) != When;
    let sign = [at, at.saturating_sub(1)].into_iter().filter(parts_clauses).find(is_complete)?;
    let message = format!("no `{}` stands between the parts of an edge", draft.word(sign));
    draft.has_effect().then(|| Slip::at(sign, message, [draft.remove(sign)]))
}

/// The `:` after the name of a check or of an option.
pub(super) fn colon(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.kind(0) != Kind::Check || !draft.expects(Kind::Colon) || draft.expects(Kind::Plus) {
        return None;
    }
    if draft.kind(at) == Kind::Equals {
        let is_option = draft.opener(at).is_some_and(|open| draft.kind_before(open) == Kind::With);
        return (is_option || draft.starts_property(at + 1)).then(|| instead(draft, at..at + 1, ":"));
    }
    let message = "the name of a check ends with `:`";
    (at == 2 && draft.starts_property(at)).then(|| Slip::at(1, message, [draft.append(at, ":")]))
}

/// `goto(m)`, `goto A.m`, `on a()` and `on a(1)`.
pub(super) fn reference(draft: &Draft<'_>) -> Option<Slip> {
    let (at, message) = (draft.at, "`goto` takes the bare name of a mode of its own automaton");
    if draft.has(at.wrapping_sub(1), "goto ( _ )") {
        return Some(Slip::new(at..at + 3, message, [draft.replace(at..at + 3, draft.word(at + 1))]));
    }
    if draft.has(at.wrapping_sub(2), "goto _ . _")
        && draft.glossary.is_inside(draft.word(at - 1), SymbolKind::Automaton, draft.offset)
    {
        return Some(Slip::new(at - 1..at + 1, message, [draft.replace(at - 1..at + 1, "")]));
    }
    let is_action = at >= 2 && matches!(draft.kind(at - 2), Kind::On | Kind::Emit) && draft.kind(at) == Kind::OpenParen;
    let close = draft.closer(at).filter(|_| is_action && draft.touches_previous(at))?;
    let indices = if close == at + 1 { String::new() } else { format!("[{}]", draft.source(at + 1..close)) };
    let message = "an action takes no arguments, and its index goes in square brackets";
    Some(Slip::new(at..close + 1, message, [draft.replace(at..close + 1, indices)]))
}

pub(super) fn quoted(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let is_quoted = draft.has(at, "\" _ \"") || draft.has(at, "' _ '");
    let edit = draft.replace(at..at + 3, draft.word(at + 1));
    is_quoted.then(|| Slip::new(at..at + 3, "names are written without quotes", [edit]))
}
