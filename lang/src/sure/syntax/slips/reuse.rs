//! Imports, types, templates and instances as C, UPPAAL and Python write them.

use super::{Draft, Slip};
use crate::SymbolKind;
use crate::sure::syntax::grammar::Role;
use crate::sure::syntax::token::Kind;

const IMPORT: &str = "a part is read with `import \"parts/timer.sure\";`";
const TYPE: &str = "a type is declared as in `type Id = 0..3;` or `type Link = {up, down};`";

/// `include "a.sure"`, and a path in other quotes or none.
pub(super) fn import(draft: &Draft<'_>) -> Option<Slip> {
    if draft.role != Role::File || !matches!(draft.word(0), "import" | "include" | "use") || draft.kind(1) == Kind::Path
    {
        return None;
    }
    let end = (2..).find(|position| draft.starts_line(*position) || draft.kind(*position) == Kind::Semicolon)?;
    let path = draft.source(1..end).trim_matches(['"', '\'', '<', '>', '“', '”']);
    let edit = draft.replace(0..end, format!("import \"{path}\""));
    path.ends_with(".sure").then(|| Slip::at(0, IMPORT, [edit]).reaching(draft.past_statement(end - 1)))
}

/// `typedef int[0, 3] Id;` and `enum Link { up, down };`
pub(super) fn named_type(draft: &Draft<'_>) -> Option<Slip> {
    let edits = if draft.has(0, "typedef int [") {
        let close = draft.closer(2)?;
        let [low, high] = &draft.parts(3..close)[..] else { return Some(draft.advice(0..1, TYPE)) };
        let (name, low, high) = (draft.word(close + 1), draft.source(low.clone()), draft.source(high.clone()));
        [draft.replace(0..close + 2, format!("type {name} = {low}..{high}"))]
    } else if draft.has(0, "enum _ {") {
        [draft.replace(0..2, format!("type {} =", draft.word(1)))]
    } else {
        return matches!(draft.word(0), "typedef" | "enum" | "struct").then(|| draft.advice(0..1, TYPE));
    };
    Some(Slip::at(0, TYPE, edits).reaching(draft.past_statement(0)))
}

/// UPPAAL's `A = T(1);`
pub(super) fn instance(draft: &Draft<'_>) -> Option<Slip> {
    let is_instance = draft.role == Role::File && draft.has(0, "_ = _ (") && draft.names(2, SymbolKind::Template);
    let message = "an automaton is made of a template as in `automaton A = Timer(5);`";
    is_instance.then(|| Slip::at(0, message, [draft.insert(0, "automaton")]))
}

/// `template T(const int n, chan &go, int &count)`
pub(super) fn parameter(draft: &Draft<'_>) -> Option<Slip> {
    let close = draft.has(0, "template _ (").then(|| draft.closer(2))?.filter(|close| draft.at < *close)?;
    let part = draft.parts(3..close).into_iter().find(|part| part.contains(&draft.at))?;
    let has = |words: &[&str]| part.clone().any(|position| words.contains(&draft.word(position)));
    if !has(&["int", "bool", "double", "float", "real", "clock", "const", "chan"]) || has(&[":", "="]) {
        return None;
    }
    let is_written = !has(&["const"]) && part.clone().any(|position| draft.tokens[position].text == "&");
    let mark = if has(&["chan"]) { "action " } else { ["", "var "][usize::from(is_written)] };
    let message = "a parameter names no type: it is plain, an `action`, or a `var` that the template may assign";
    Some(Slip::at(part.start, message, [draft.replace(part.clone(), format!("{mark}{}", draft.word(part.end - 1)))]))
}
