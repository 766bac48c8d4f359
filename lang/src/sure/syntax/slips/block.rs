//! The first line of a file, and the frames of blocks.

use surely_model::ModelKind;

use super::{Draft, Slip};
use crate::sure::syntax::grammar::Role;
use crate::sure::syntax::token::Kind;

/// `dtmc` on a line of its own.
pub(super) fn header(draft: &Draft<'_>) -> Option<Slip> {
    let kind = match draft.word(0) {
        "probabilistic" => ModelKind::Dtmc,
        "stochastic" => ModelKind::Ctmc,
        "nondeterministic" => ModelKind::Mdp,
        word => ModelKind::ALL.into_iter().find(|kind| kind.name() == word)?,
    };
    let header = format!("model {};", kind.name());
    let edit = draft.replace(0..1 + usize::from(draft.kind(1) == Kind::Semicolon), &header);
    (draft.role == Role::File).then(|| Slip::at(0, format!("the kind of the model is written `{header}`"), [edit]))
}

/// `module M … endmodule` and its like.
pub(super) fn prism_block(draft: &Draft<'_>) -> Option<Slip> {
    let opening = draft.word(0);
    if draft.role != Role::File || !matches!(opening, "module" | "rewards" | "init" | "system") {
        return None;
    }
    let closes = |position: &usize| draft.word(*position).strip_prefix("end") == Some(opening);
    let end = (1..draft.tokens.len()).take_while(|position| draft.word(*position) != opening).find(closes);
    let end = end.or_else(|| draft.enclosing_closer(0).filter(|_| draft.has(0, "module _") && draft.starts_line(2)))?;
    let framed = |head: usize, text: String| [draft.replace(0..head, text), draft.change(end, "}")];
    let slip = match opening {
        "module" if draft.has(1, "_ =") => {
            Slip::at(0, "an automaton cannot be copied; declare a family or a `template`, as `surely convert` does", [])
        }
        "module" => {
            let head = 2 + usize::from(draft.kind(2) == Kind::OpenBrace);
            let edits = framed(head, format!("automaton {} {{", draft.word(1)));
            Slip::at(0, "a module is written `automaton A { … }`", edits)
        }
        "rewards" => {
            let (head, name) = if draft.has(1, "\" _ \"") { (4, draft.word(2)) } else { (1, "total") };
            Slip::at(0, "rewards are written `reward name { … }`", framed(head, format!("reward {name} {{")))
        }
        "init" => {
            Slip::at(0, "each variable has its own initial value, or starts at `any` value that an `assume` allows", [])
        }
        _ => Slip::at(0, "all automata run in parallel, and fire together on the actions that they share", []),
    };
    Some(slip.reaching(end + 1))
}

/// UPPAAL's `system A, B;` and `init idle;`.
pub(super) fn system(draft: &Draft<'_>) -> Option<Slip> {
    if draft.has(0, "init _ ;") && draft.role == Role::Automaton {
        return Some(
            draft.advice(0..1, format!("mark the mode where it is declared: `initial mode {} {{ … }}`", draft.word(1))),
        );
    }
    if !draft.has(0, "system _") || draft.role != Role::File {
        return None;
    }
    let end = draft.past_statement(1);
    let message = "all automata run in parallel, with no `system` line";
    Some(Slip::at(0, message, [draft.replace(0..end, "")]).reaching(end))
}

/// The words and brackets between the keyword of an automaton or a mode and its `{`.
pub(super) fn head(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let is_mark = |position| matches!(draft.word(position), "initial" | "init" | "urgent");
    if draft.has(0, "committed _ _") || draft.has(0, "commit _") || draft.has(0, "urgent chan") {
        return Some(draft.advice(
            0..1,
            "a mode or an edge can be `urgent`: then no time passes, but other automata may still move",
        ));
    }
    if draft.kind(at) == Kind::Semicolon && draft.expects(Kind::OpenBrace) && draft.has(at.wrapping_sub(2), "mode _") {
        return Some(Slip::at(at, "a mode with no statements is written `mode m {}`", [draft.change(at, "{}")]));
    }
    if draft.has(0, "urgent initial") {
        let edit = draft.replace(0..2, "initial urgent");
        return Some(Slip::new(0..2, "the marks of a mode come in the order `initial urgent`", [edit]));
    }
    if at > 0 && is_mark(at - 1) && draft.expects(Kind::Mode) && draft.has(at, "_ {") {
        return Some(Slip::at(at, "the name of a mode follows the word `mode`", [draft.insert(at, "mode")]));
    }
    if at >= 2 && draft.kind(at - 2) == Kind::Mode && is_mark(at) {
        let message = format!("`{}` stands before `mode`", draft.word(at));
        return Some(Slip::at(at, message, [draft.insert(0, draft.word(at)), draft.remove(at)]));
    }
    if !draft.expects(Kind::OpenBrace) || draft.kind(at) != Kind::OpenParen || draft.kind(0) == Kind::For {
        return None;
    }
    let close = draft.closer(at)?;
    if close == at + 1 {
        return Some(Slip::new(at..close + 1, "no `()` follows the name", [draft.replace(at..close + 1, "")]));
    }
    if draft.kind(0) == Kind::Automaton && draft.find(at + 1..close, Kind::In).is_none() {
        let message = "what has parameters is a `template`, and `automaton A = T(1);` makes an automaton of it";
        return Some(Slip::at(at, message, [draft.change(0, "template")]));
    }
    let message = "a family has its index in square brackets, as in `automaton A[i in 1..N] { … }`";
    Some(Slip::at(at, message, [draft.change(at, "["), draft.change(close, "]")]))
}

/// Python's `:` and indented lines.
pub(super) fn indented(draft: &Draft<'_>) -> Option<Slip> {
    let (colon, first) = (draft.at, draft.at + 1);
    if draft.has(0, "pass") && draft.holds_edges() && draft.end(0) == 1 {
        return Some(Slip::at(0, "an empty block is written `{}`", [draft.replace(0..draft.past_statement(0), "")]));
    }
    if draft.kind(colon) != Kind::Colon || !draft.expects(Kind::OpenBrace) || !draft.starts_line(first) {
        return None;
    }
    let end = indented_end(draft, first)?;
    let edits = [draft.change(colon, "{"), draft.append(end, " }")];
    Some(Slip::at(colon, "a block stands between `{` and `}`", edits).reaching(end))
}

/// The end of the lines that are indented as far as that of the token `first`.
pub(super) fn indented_end(draft: &Draft<'_>, first: usize) -> Option<usize> {
    let indent = |position| {
        draft.text[..draft.start_of(position)].chars().rev().take_while(|it| matches!(it, ' ' | '\t')).count()
    };
    let is_mode = |position| matches!(draft.kind(position), Kind::Mode | Kind::Initial | Kind::Urgent);
    let is_empty = indent(first) == 0 || is_mode(0) && is_mode(first) || draft.kind(first) == Kind::CloseBrace;
    let is_outside = |position: &usize| {
        is_empty
            || draft.kind(*position) == Kind::CloseBrace
            || draft.starts_line(*position) && indent(*position) < indent(first)
    };
    draft.level(first).find(is_outside).or((!draft.is_cut).then_some(draft.tokens.len()))
}
