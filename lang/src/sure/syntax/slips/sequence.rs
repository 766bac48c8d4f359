//! Assignments that a program makes in turn. An edge makes them at once, which is not always the same.

use super::assignment::LIST;
use super::block::indented_end;
use super::edit::Edit;
use super::{Draft, Slip};
use crate::SymbolKind;
use crate::sure::syntax::token::Kind;

/// UPPAAL's `assign x = 1, y = x` and C's `x++, y = x`, which run from left to right.
pub(super) fn list(draft: &Draft<'_>) -> Option<Slip> {
    let end = draft.end(draft.at);
    let outer = |start| draft.outer(start..end);
    let opens = |at: &usize| matches!(draft.word(*at), "assign" | "update" | "do") && draft.starts_assignment(at + 1);
    let keyword = outer(0).find(opens).filter(|_| draft.holds_edges())?;
    let is_foreign =
        draft.kind(keyword) != Kind::Do || outer(keyword).any(|at| draft.is_step(at) || draft.is_compound(at));
    let reads_earlier = |at: &usize| {
        draft.kind_before(*at) == Kind::Comma && draft.starts_assignment(*at) && reads_assigned(draft, keyword + 1, *at)
    };
    Some(sequential(draft, outer(keyword).find(reads_earlier).filter(|_| is_foreign)?))
}

/// `if (c) { x = 1; } y = 2;`, whose last assignment must not come under the guard.
pub(super) fn past_condition(draft: &Draft<'_>) -> Option<Slip> {
    if !draft.holds_edges() || !matches!(draft.word(0), "if" | "when") {
        return None;
    }
    let end = draft.end(1);
    let next = match (draft.find(1..end, Kind::OpenBrace), draft.find(1..end, Kind::Colon)) {
        (Some(open), _) if draft.kind_before(open) != Kind::Choose => draft.closer(open)? + 1,
        (None, Some(colon)) if draft.starts_line(colon + 1) => indented_end(draft, colon + 1)?,
        (None, None) if draft.word(0) == "if" => end,
        _ => return None,
    };
    let next = next + usize::from(draft.kind(next) == Kind::Semicolon);
    let message = "an edge does nothing unless its guard holds; what is done in either case goes into an edge for each";
    let goes_on = is_further_assignment(draft, next) || draft.word(0) == "if" && draft.kind(next) == Kind::Goto;
    goes_on.then(|| draft.advice(next..next + 1, message))
}

/// A statement that starts like one may also be a flow, a declaration or a guarded command.
fn is_further_assignment(draft: &Draft<'_>, start: usize) -> bool {
    let is_of_edge = |at| draft.has(at, "- >") || matches!(draft.kind(at), Kind::Do | Kind::Colon);
    draft.starts_assignment(start)
        && draft.place_end(start).is_none_or(|sign| draft.kind(sign) != Kind::Prime)
        && draft.names_value(draft.target(start))
        && !(start..draft.end(start)).any(is_of_edge)
}

/// `do x := 1; y := 2;`, where the grammar has accepted the first statement.
pub(super) fn statements(draft: &Draft<'_>) -> Option<Slip> {
    let (semicolon, next) = (draft.at, draft.at + 1);
    let is_open = matches!(draft.clause(semicolon), Kind::Do | Kind::When | Kind::On | Kind::Emit | Kind::Rate);
    if draft.kind(semicolon) != Kind::Semicolon
        || !draft.has_effect()
        || !is_open
        || !is_further_assignment(draft, next)
    {
        return None;
    }
    Some(match joined(draft, 0, false) {
        Some((edits, _)) => Slip::at(semicolon, LIST, edits),
        None => sequential(draft, next),
    })
}

pub(super) fn sequential(draft: &Draft<'_>, assignment: usize) -> Slip {
    let message = format!("{LIST}; all of them read the old state, so write out the new value here");
    draft.advice(assignment..assignment + 1, message)
}

/// The edits that join the statement at `start` with the assignments and the `goto` that follow it, and where the last
/// of them ends. None if one reads what another has assigned, since then they would mean something else.
pub(super) fn joined(draft: &Draft<'_>, start: usize, is_in_braces: bool) -> Option<(Vec<Edit>, usize)> {
    let end_of = |from: usize| {
        let ends = |at: &usize| matches!(draft.kind(*at), Kind::Semicolon | Kind::CloseBrace);
        draft.level(from).find(ends).unwrap_or(draft.tokens.len())
    };
    let (mut edits, mut end) = (Vec::new(), end_of(start));
    let mut has_assignment = draft.starts_assignment(start) || draft.find(start..end, Kind::Do).is_some();
    while draft.kind(end) == Kind::Semicolon && draft.find(start..end, Kind::Goto).is_none() {
        let next = end + 1 + usize::from(is_in_braces && draft.kind(end + 1) == Kind::Do);
        if draft.starts_assignment(next) {
            if reads_assigned(draft, start, next) {
                return None;
            }
            edits.push(draft.replace(end..next, if has_assignment { "," } else { " do" }));
            has_assignment = true;
        } else if draft.kind(next) == Kind::Goto {
            edits.push(draft.remove(end));
        } else {
            break;
        }
        end = end_of(next);
    }
    Some((edits, end))
}

/// Whether the assignment at `later` names a variable that one from `start` on has set, or a definition, which may.
pub(super) fn reads_assigned(draft: &Draft<'_>, start: usize, later: usize) -> bool {
    let follows_sign =
        |at: usize| at == start || matches!(draft.kind_before(at), Kind::Do | Kind::Comma | Kind::Semicolon);
    let earlier = (start..later).filter(|at| follows_sign(*at) && draft.starts_assignment(*at));
    let mut targets = earlier.map(|at| draft.target(at)).filter_map(|at| Some(at..draft.place_end(at)?));
    let (own, end) = (draft.target(later), draft.end(later));
    let end = draft.find(later..end, Kind::When).unwrap_or(end);
    targets.any(|target| {
        let is_named =
            |at: usize| draft.word(at) == draft.word(target.start) || draft.names(at, SymbolKind::Definition);
        (own + 1..end).any(is_named) || draft.source(own..draft.place_end(own).unwrap_or(own)) == draft.source(target)
    })
}
