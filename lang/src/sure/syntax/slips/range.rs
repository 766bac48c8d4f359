//! Ranges, and the loops and quantifiers that run over them.

use std::ops::Range;

use super::operand::Binding;
use super::{Draft, Slip};
use crate::SymbolKind;
use crate::sure::syntax::token::Kind;

const LOOP: &str = "a loop is written `for i in 0..N - 1 { … }`";
const RANGE: &str = "a range is written `a..b`, with both its ends and no brackets";
const INTERVAL: &str = "an interval is written `[a, b]`";

/// The last number below a bound.
pub(super) fn below(draft: &Draft<'_>, bound: Range<usize>) -> String {
    let text = draft.bracketed(bound.clone(), Binding::Sum);
    let adds_one =
        || bound.len() > 2 && draft.has(bound.end - 2, "+ 1") && draft.is_operand(bound.clone(), Binding::Sum);
    match text.parse::<i32>() {
        Ok(number) => (i64::from(number) - 1).to_string(),
        Err(_) if adds_one() => draft.source(bound.start..bound.end - 2).into(),
        Err(_) => format!("{text} - 1"),
    }
}

/// The first and the last number of Python's `range` with these arguments.
fn ends_of_call<'d>(draft: &Draft<'d>, arguments: Range<usize>) -> Option<(&'d str, String)> {
    match &draft.parts(arguments)[..] {
        [bound] => Some(("0", below(draft, bound.clone()))),
        [first, bound] => Some((draft.source(first.clone()), below(draft, bound.clone()))),
        _ => None,
    }
}

impl Draft<'_> {
    fn is_quantifier(&self, position: usize) -> bool {
        matches!(self.kind(position), Kind::Forall | Kind::Exists | Kind::Count | Kind::Sum)
    }
}

fn quantified(word: &str) -> String {
    format!("write `{word}(i in 1..N: …)`")
}

/// `for (…)`, and `:` or `=` after the name of an index.
pub(super) fn binder(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.kind(at) == Kind::OpenParen && draft.kind_before(at) == Kind::For {
        let close = draft.closer(at)?;
        let edits = match draft.find(at + 1..close, Kind::Semicolon) {
            Some(_) => {
                counted(draft, at + 1..close).map(|meant| draft.replace(at..close + 1, meant)).into_iter().collect()
            }
            None => vec![draft.remove(at), draft.remove(close)],
        };
        return Some(Slip::new(at..close + 1, LOOP, edits).reaching(draft.past_statement(close + 1)));
    }
    let name = at
        .checked_sub(1)
        .filter(|name| draft.is_name(*name) && matches!(draft.kind(at), Kind::Colon | Kind::Equals))?;
    let head = name.checked_sub(2).filter(|head| draft.is_quantifier(*head) && draft.kind(head + 1) == Kind::OpenParen);
    let message = head.map_or_else(|| "an index is written `i in 1..N`".into(), |head| quantified(draft.word(head)));
    let is_index = head.is_some()
        || draft.expects(Kind::In)
            && (draft.kind_before(name) == Kind::For
                || !draft.expects(Kind::Semicolon)
                    && draft.expects(Kind::Dots)
                    && draft.kind_before(name) == Kind::OpenBracket);
    is_index.then(|| Slip::at(at, message, [draft.change(at, "in")]))
}

/// `int i = 0; i < N; i++` as an index and its range.
fn counted(draft: &Draft<'_>, head: Range<usize>) -> Option<String> {
    let name = head.start + usize::from(draft.has(head.start, "_ _"));
    let first = draft.find(name..head.end, Kind::Semicolon)?;
    let second = draft.find(first + 1..head.end, Kind::Semicolon)?;
    let index = draft.word(name);
    let step: String = (second + 1..head.end).map(|position| draft.word(position)).collect();
    let steps = [format!("{index}++"), format!("++{index}"), format!("{index}+=1"), format!("{index}={index}+1")];
    if !matches!(draft.word(name + 1), "=" | ":=") || draft.word(first + 1) != index || !steps.contains(&step) {
        return None;
    }
    let bound = draft.operand_after(first + 3, Binding::Sum).filter(|bound| bound.end == second)?;
    let last = match draft.kind(first + 2) {
        Kind::Lt => below(draft, bound),
        Kind::Le => draft.source(bound).into(),
        _ => return None,
    };
    Some(format!("{index} in {}..{last}", draft.source(name + 2..first)))
}

/// `forall (i in 1..N) p` and `forall i in 1..N: p`.
pub(super) fn quantifier(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.is_quantifier(at.wrapping_sub(1)) && (draft.has(at, "_ in") || draft.has(at, "_ :")) {
        let end = draft.expression_end(at);
        let edits = [draft.change(at - 1, format!("{}(", draft.word(at - 1))), draft.append(end, ")")];
        return Some(Slip::at(at - 1, quantified(draft.word(at - 1)), edits));
    }
    let head = draft.opener(at)?.checked_sub(1).filter(|head| draft.is_quantifier(*head))?;
    if draft.kind(at) != Kind::CloseParen || !draft.expects(Kind::Colon) {
        return None;
    }
    let body = at + 1 + usize::from(draft.kind(at + 1) == Kind::Colon);
    let end = match draft.kind(head) {
        Kind::Sum | Kind::Count => draft.operand_after(body, Binding::Sum)?.end,
        _ => draft.expression_end(body),
    };
    let edits = [
        draft.replace(head..head + 2, format!("{}(", draft.word(head))),
        draft.replace(at..body, ":"),
        draft.append(end, ")"),
    ];
    (end > body).then(|| Slip::at(at, quantified(draft.word(head)), edits))
}

/// Python's `all(p for i in range(N) if c)`.
pub(super) fn comprehension(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let open = draft.opener(at).filter(|_| draft.kind(at) == Kind::For)?;
    let (close, filter) = (draft.closer(open)?, draft.find(at..draft.closer(open)?, Kind::If));
    let meant = match draft.word_before(open) {
        "all" | "forall" => "forall",
        "any" | "exists" => "exists",
        word @ ("sum" | "count") => word,
        _ => return None,
    };
    let mut edits = vec![draft.replace(open - 1..at + 1, format!("{meant}("))];
    edits.extend(filter.map(|filter| draft.change(filter, "where")));
    edits.push(draft.append(close, format!(": {}", draft.source(open + 1..at))));
    Some(Slip::at(at, quantified(meant), edits))
}

/// `[a..b]`, `[a, b]`, `int[a, b]` and `range(a, b)` where a range is due, and `[a..b]` where an interval is.
pub(super) fn bounds(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.kind(at) == Kind::Dots && draft.expects(Kind::Comma) {
        let open = draft.opener(at).filter(|open| draft.kind(*open) == Kind::OpenBracket)?;
        if !draft.expects(Kind::CloseBracket) {
            return Some(Slip::at(at, INTERVAL, [draft.change(at, ",")]));
        }
        let (start, close) = (open - usize::from(draft.word_before(open) == "int"), draft.closer(open)?);
        let edits = [draft.replace(start..open + 1, ""), draft.remove(close)];
        return matches!(draft.kind_before(start), Kind::In | Kind::Colon)
            .then(|| Slip::new(start..close + 1, RANGE, edits));
    }
    if !draft.expects(Kind::Dots) || !matches!(draft.kind_before(at), Kind::CloseParen | Kind::CloseBracket) {
        return None;
    }
    let open = draft.opener(at - 1)?;
    let start = open - usize::from(matches!(draft.word_before(open), "int" | "range"));
    let is_member = |item: &Range<usize>| {
        item.len() == 1 && draft.is_name(item.start) && !draft.names(item.start, SymbolKind::Constant)
    };
    if draft.kind(0) == Kind::Var
        && draft.kind_before(open) == Kind::Colon
        && draft.parts(open + 1..at - 1).iter().all(is_member)
    {
        let edits = [draft.change(open, "{"), draft.change(at - 1, "}")];
        return Some(Slip::new(open..at, "members stand in braces, as in `{up, down}`", edits));
    }
    let meant = match (draft.word(start), &draft.parts(open + 1..at - 1)[..]) {
        _ if !matches!(draft.kind_before(start), Kind::In | Kind::Colon) => return None,
        ("range", _) => ends_of_call(draft, open + 1..at - 1).map(|(first, last)| format!("{first}..{last}"))?,
        ("int" | "[", [low, high]) => format!("{}..{}", draft.source(low.clone()), draft.source(high.clone())),
        _ => return None,
    };
    Some(Slip::new(start..at, RANGE, [draft.replace(start..at, meant)]))
}

/// `x in a..b` and `x in [a, b, c]` as conditions.
pub(super) fn membership(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let low = match draft.kind(at) {
        Kind::Dots => draft.operand_before(at, Binding::Sum)?.start,
        // The comma before a third item makes a list of what would be an interval.
        Kind::Comma => draft.opener(at).filter(|open| draft.kind(*open) == Kind::OpenBracket)?,
        Kind::OpenParen if draft.kind_before(at) == Kind::Range => at - 1,
        _ => at,
    };
    low.checked_sub(1).filter(|keyword| draft.kind(*keyword) == Kind::In)?;
    if draft.has(low, "range (") {
        let close = draft.closer(low + 1)?;
        let (first, last) = ends_of_call(draft, low + 2..close)?;
        return Some(Slip::new(
            low..close + 1,
            INTERVAL,
            [draft.replace(low..close + 1, format!("[{first}, {last}]"))],
        ));
    }
    if draft.kind(at) == Kind::Comma {
        let close = draft.closer(low)?;
        let edit = draft.replace(low..close + 1, format!("{{{}}}", draft.source(low + 1..close)));
        return Some(Slip::new(low..close + 1, "a set is written in braces, as in `x in {1, 2, 5}`", [edit]));
    }
    let dots =
        draft.operand_after(low, Binding::Sum).map(|low| low.end).filter(|dots| draft.kind(*dots) == Kind::Dots)?;
    let end = draft.operand_after(dots + 1, Binding::Sum)?.end;
    let edit = draft.replace(low..end, format!("[{}, {}]", draft.source(low..dots), draft.source(dots + 1..end)));
    Some(Slip::new(low..end, format!("{INTERVAL}, as in `x in [0, 5]`"), [edit]))
}
