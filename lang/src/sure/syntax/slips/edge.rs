//! Edges written as PRISM's commands, UPPAAL's transitions, or the `if` of a program.

use super::block::indented_end;
use super::sequence::{joined, sequential};
use super::{Draft, Slip};
use crate::SymbolKind;
use crate::sure::glossary::Sort;
use crate::sure::syntax::grammar::Role;
use crate::sure::syntax::token::Kind;

pub(super) const EDGE: &str = "an edge is written `on action when guard do x := 1 goto mode;`";
pub(super) const BRANCHES: &str = "a random choice is written `choose { 0.5: do x := 1; 0.5: goto mode; }`";

/// `[a] guard`, before the arrow of a command or the `:` of a reward.
pub(super) fn command(draft: &Draft<'_>) -> Option<Slip> {
    let is_reward = draft.role == Role::Reward;
    let guard =
        draft.closer(0).filter(|_| draft.kind(0) == Kind::OpenBracket && (draft.holds_edges() || is_reward))? + 1;
    if is_reward && guard == 2 {
        return Some(draft.advice(0..guard, "a transition earns a reward by its action, as in `on send: 1;`"));
    }
    let trigger = if guard == 2 { String::new() } else { format!("on {} ", draft.source(1..guard - 1)) };
    let keyword = if draft.has(guard, "- >") || draft.starts_clause(guard) { "" } else { "when" };
    let message = if is_reward { "a reward is earned as in `on action when guard: 1;`" } else { EDGE };
    let slip = Slip::new(0..guard, message, [draft.replace(0..guard, trigger + keyword)]);
    let action = (guard == 3 && !draft.names(1, SymbolKind::Action)).then(|| draft.word(1).to_owned());
    Some(Slip { action, ..slip.reaching(draft.past_statement(guard)) })
}

/// A guard with no keyword, before an arrow, a clause, or the `:` of a reward.
pub(super) fn without_when(draft: &Draft<'_>) -> Option<Slip> {
    let end = draft.expression_end(0);
    let message = match draft.role {
        _ if draft.at > 0 || end == 0 => return None,
        Role::Reward if draft.find(0..end, Kind::Colon).is_some() => "a reward is earned as in `when guard: 1;`",
        Role::Mode if end == draft.end(0) && is_bound(draft, end) => {
            return Some(Slip::at(
                0,
                "a bound that holds in a mode is written `invariant t <= 5;`",
                [draft.insert(0, "invariant")],
            ));
        }
        _ if draft.holds_edges() && (draft.has(end, "- >") || draft.starts_clause(end)) => EDGE,
        _ => return None,
    };
    let is_alone = draft.place_end(0).is_some_and(|next| next == end || draft.kind(next) == Kind::Colon);
    let is_action = is_alone && draft.names(0, SymbolKind::Action) && !draft.names_value(0);
    // A word that stands before another is more likely a misspelt keyword.
    let is_misspelt =
        draft.is_name(0) && end > 1 && (draft.is_name(1) || matches!(draft.kind(1), Kind::Number | Kind::Not));
    (!is_misspelt).then(|| Slip::at(0, message, [draft.insert(0, if is_action { "on" } else { "when" })]))
}

/// Whether the tokens before `end` are a condition that starts with a bound on a real.
fn is_bound(draft: &Draft<'_>, end: usize) -> bool {
    matches!(draft.kind(1), Kind::Lt | Kind::Le)
        && draft.names(0, SymbolKind::Real)
        && draft.sort(0..end) == Some(Sort::Truth)
}

/// UPPAAL's `idle -> busy { guard g; }`.
pub(super) fn from_mode(draft: &Draft<'_>) -> Option<Slip> {
    let source = usize::from(draft.word(0) == "trans");
    if !draft.holds_edges() || !draft.has(source, "_ - > _") || draft.names_value(source) {
        return None;
    }
    let (labels, target) = (source + 4, draft.word(source + 3));
    if !draft.glossary.is_inside(draft.word(source), SymbolKind::Mode, draft.offset) {
        let message =
            format!("an edge stands in the mode that it leaves: `mode {} {{ goto {target}; }}`", draft.word(source));
        return draft.names(source, SymbolKind::Mode).then(|| draft.advice(0..labels, message));
    }
    let edits = match draft.closer(labels).filter(|_| draft.kind(labels) == Kind::OpenBrace) {
        Some(close) => {
            let end = close + 1 + usize::from(matches!(draft.kind(close + 1), Kind::Semicolon | Kind::Comma));
            vec![draft.replace(0..labels + 1, ""), draft.replace(close..end, format!("goto {target};"))]
        }
        None => vec![draft.replace(0..labels - 1, "goto")],
    };
    Some(Slip::new(0..labels, EDGE, edits).reaching(draft.past_statement(labels)))
}

/// UPPAAL's `guard g; sync a!; assign x = 0;`, which is one edge.
pub(super) fn labels(draft: &Draft<'_>) -> Option<Slip> {
    let rank = |position| ["guard", "sync", "assign", "goto"].iter().position(|label| *label == draft.word(position));
    if draft.has(0, "select _ :") && draft.holds_edges() {
        return Some(draft.advice(0..1, "`for i in 1..N { … }` makes an edge for each `i`"));
    }
    let rank = |position| if position == 0 && draft.kind(0) == Kind::When { Some(0) } else { rank(position) };
    let (mut label, mut edits) = (0, Vec::new());
    while rank(label).is_some() && draft.holds_edges() {
        let end = draft.level(label).find(|position| matches!(draft.kind(*position), Kind::Semicolon | Kind::Goto))?;
        // `when g; goto m;` and `when g do x := 1;` are whole edges.
        let is_whole =
            draft.kind(label) == Kind::When && (draft.kind(end + 1) == Kind::Goto || draft.clause(end) != Kind::When);
        if draft.kind(end) == Kind::Goto || is_whole || rank(end + 1) <= rank(label) {
            break;
        }
        edits.push(draft.remove(end));
        label = end + 1;
    }
    let blamed = if draft.kind(0) == Kind::When { draft.end(0) + 1 } else { 0 };
    (!edits.is_empty()).then(|| Slip::at(blamed, EDGE, edits).reaching(draft.past_statement(label)))
}

/// `if`, `else` and `while` as statements.
pub(super) fn control_flow(draft: &Draft<'_>) -> Option<Slip> {
    const EACH_CASE: &str = "each case is an edge of its own, as in `when c goto a; when not c goto b;`";
    if !draft.holds_edges() || draft.at > 0 {
        return None;
    }
    match draft.word(0) {
        "if" => {
            let end = draft.past_statement(1);
            // An `if` in an expression has an `else` of its own.
            let mut open = 0;
            let has_else = draft.outer(1..end).any(|at| {
                open += i32::from(draft.word(at) == "if") - i32::from(matches!(draft.word(at), "else" | "elif"));
                open < 0
            });
            if has_else {
                return Some(draft.advice(0..1, EACH_CASE));
            }
            let colon = draft.find(1..end, Kind::Colon).filter(|colon| draft.starts_line(colon + 1));
            let block = colon.and_then(|colon| Some((colon, indented_end(draft, colon + 1)?)));
            let braces = block.into_iter().flat_map(|(colon, end)| [draft.change(colon, "{"), draft.append(end, " }")]);
            Some(Slip::at(0, EDGE, braces.chain([draft.change(0, "when")])).reaching(block.map_or(end, |(_, end)| end)))
        }
        "else" | "elif" | "switch" => Some(draft.advice(0..1, EACH_CASE)),
        "while" => Some(
            draft.advice(0..1, "an edge fires again and again while its guard holds, as in `when c do x := x + 1;`"),
        ),
        _ => None,
    }
}

/// UPPAAL's `a!` and `a?`.
pub(super) fn channel(draft: &Draft<'_>) -> Option<Slip> {
    let (at, is_mark) = (draft.at, |position| matches!(draft.word(position), "!" | "?"));
    let name = if is_mark(at) { draft.atom_start(at)? } else { at + usize::from(draft.word(at) == "sync") };
    let mark = draft.place_end(name).filter(|mark| is_mark(*mark) && draft.holds_edges())?;
    let is_guard =
        draft.kind_before(name) == Kind::When && draft.names(name, SymbolKind::Action) && !draft.names_value(name);
    let keyword = name - usize::from(matches!(draft.word_before(name), "on" | "emit" | "sync") || is_guard);
    if keyword == name && (name != at || !draft.names(name, SymbolKind::Action)) {
        return None;
    }
    let action = draft.source(name..mark);
    let (meant, message) = match draft.word(mark) == "!" && draft.glossary.is_broadcast(draft.word(name)) {
        true => (format!("emit {action}"), format!("a broadcast is sent with `emit {action}`")),
        false => (format!("on {action}"), format!("an edge takes part in an action with `on {action}`")),
    };
    Some(Slip::new(keyword..mark + 1, message, [draft.replace(keyword..mark + 1, meant)]))
}

/// Braces around an effect or a condition, and branches with no `choose`.
pub(super) fn braces(draft: &Draft<'_>) -> Option<Slip> {
    use Kind::*;
    let open = draft.at;
    let close = draft.closer(open).filter(|_| open > 0 && draft.kind(open) == OpenBrace)?;
    let is_condition = matches!(draft.kind_before(open), When | Flow | Invariant);
    if !is_condition && !draft.expects(Goto) && draft.kind_before(open) != Do {
        return None;
    }
    let first_end = draft.end(open + 1);
    if !is_condition && !draft.starts_assignment(open + 1) && draft.find(open + 1..first_end, Colon).is_some() {
        return Some(Slip::at(open, BRANCHES, [draft.insert(open, "choose")]));
    }
    let Some((mut edits, end)) = joined(draft, open + 1, true) else { return Some(sequential(draft, open + 1)) };
    let is_ended = draft.kind(end) == Semicolon;
    if end + usize::from(is_ended) != close {
        return None;
    }
    let goes_on = is_condition || matches!(draft.kind(close + 1), Semicolon | Goto) && !draft.starts_line(close + 1);
    edits.extend(is_ended.then(|| draft.remove(end)));
    edits.extend([draft.remove(open), draft.change(close, if goes_on { "" } else { ";" })]);
    Some(Slip::at(open, if is_condition { "a condition stands without braces" } else { EDGE }, edits))
}

/// An assignment with no `do`, a mode with no `goto`, and `true` or `pass` for `skip`.
pub(super) fn missing_keyword(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.role == Role::File || !draft.expects(Kind::Goto) {
        return None;
    }
    let end = draft.expression_end(at);
    if draft.expects(Kind::Do) && draft.starts_assignment(at) {
        // Before a further clause, `x = 1` is a guard.
        if at == 0 && draft.may_be_comparison(at) && (draft.has(end, "- >") || draft.kind(end) == Kind::Do) {
            return None;
        }
        let is_rate =
            draft.place_end(at).is_some_and(|end| draft.kind(end) == Kind::Prime) && draft.names(at, SymbolKind::Real);
        if at == 0 && is_rate && !draft.starts_clause(end) {
            return Some(Slip::at(at, "a rate is given by a flow, as in `flow x' == 1;`", [draft.insert(at, "flow")]));
        }
        return Some(Slip::at(at, "the assignments of an edge follow `do`", [draft.insert(at, "do")]));
    }
    if end != at + 1 || at == 0 || draft.starts_line(at) {
        return None;
    }
    if matches!(draft.word(at), "true" | "pass") && draft.expects(Kind::Skip) {
        return Some(Slip::at(at, "an edge that changes nothing ends with `skip`", [draft.change(at, "skip")]));
    }
    let message = "the next mode follows `goto`";
    (draft.names(at, SymbolKind::Mode) && !draft.names_value(at))
        .then(|| Slip::at(at, message, [draft.insert(at, "goto")]))
}

/// Clauses in another order, with `if` for `when`.
pub(super) fn order(draft: &Draft<'_>) -> Option<Slip> {
    use Kind::*;
    let at = draft.at;
    // On a line of its own, a clause more likely starts the next edge.
    let is_apart = draft.starts_line(at) && !(draft.is_edited && matches!(draft.kind(at), On | Emit));
    if at == 0 || !draft.has_effect() || is_apart || draft.opener(at).is_some() {
        return None;
    }
    let end = draft.level(at).find(|it| {
        matches!(draft.kind(*it), Semicolon | Choose | CloseBrace)
            || *it > at && draft.kind(*it) == When && draft.starts_line(*it)
    })?;
    if draft.kind(at) == If && draft.find(at..end, Else).is_none() && draft.role != Role::Choose {
        return Some(Slip::at(at, EDGE, [draft.change(at, "when")]));
    }
    let starts: Vec<_> = draft.outer(0..end).filter(|it| draft.starts_clause(*it)).collect();
    let rank = |clause: &std::ops::Range<usize>| match draft.kind(clause.start) {
        On | Emit => 0,
        When => 1,
        Rate => 2,
        Do | Skip => 3,
        _ => 4,
    };
    let mut clauses: Vec<_> =
        starts.iter().zip(starts.iter().skip(1).chain([&end])).map(|(start, end)| *start..*end).collect();
    if !starts.contains(&at) || clauses.is_sorted_by_key(rank) {
        return None;
    }
    clauses.sort_by_key(rank);
    let sorted: Vec<_> = clauses.iter().map(|clause| draft.source(clause.clone())).collect();
    let message = "the parts of an edge come in the order `on`, `when`, `rate`, `do`, `goto`";
    let is_one_edge = clauses.windows(2).all(|pair| rank(&pair[0]) < rank(&pair[1]));
    is_one_edge.then(|| Slip::at(at, message, [draft.replace(starts[0]..end, sorted.join(" "))]))
}
