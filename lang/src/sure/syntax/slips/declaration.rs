//! Declarations that name a type first, leave out the keyword, or leave out the initial value.

use surely_model::ModelKind;

use super::range::below;
use super::{Draft, Slip};
use crate::sure::syntax::grammar::Role;
use crate::sure::syntax::token::Kind;

/// The range of a plain `int` in UPPAAL.
const INT_RANGE: &str = "-32768..32767";
const VARIABLE: &str = "a variable is declared with its range, as in `var n: 0..3 = 0;`";
const TRUTH: &str = "a bool is declared as in `var b: bool = false;`";
const REAL: &str = "a real is declared as in `real x = 0;`, and only in a hybrid model";

impl Draft<'_> {
    /// The end of a type such as `double` or `int[0, 5]`.
    fn type_end(&self, start: usize) -> Option<usize> {
        match self.word(start) {
            "int" if self.kind(start + 1) == Kind::OpenBracket => Some(self.closer(start + 1)? + 1),
            "int" | "bool" | "boolean" | "double" | "float" => Some(start + 1),
            _ => None,
        }
    }

    fn declares(&self) -> bool {
        matches!(self.role, Role::File | Role::Automaton)
    }
}

/// `#define N 3`
pub(super) fn directive(draft: &Draft<'_>) -> Option<Slip> {
    if !draft.has(0, "#define _") {
        return None;
    }
    let end = (2..).find(|position| draft.starts_line(*position))?;
    let message = "a constant is declared as in `const N = 3;`, and a macro as in `def f(a) = a + 1;`";
    let parameters = draft.closer(2).filter(|_| draft.touches_previous(2));
    let (keyword, value) = parameters.map_or(("const", 2), |close| ("def", close + 1));
    let ending = if draft.kind_before(end) == Kind::Semicolon { "" } else { ";" };
    let edits = [draft.change(0, keyword), draft.append(value, "="), draft.append(end, ending)];
    Some(Slip::at(0, message, edits).reaching(end))
}

/// `int f(int a) { return a; }` and `def f(a): return a`.
pub(super) fn function(draft: &Draft<'_>) -> Option<Slip> {
    let (at, message) = (draft.at, "a function is one expression, as in `def f(a) = a + 1;`");
    if draft.kind(0) == Kind::Def {
        if draft.type_end(at.wrapping_sub(1)) == Some(at) && draft.is_name(at) {
            return Some(Slip::at(at - 1, "a definition names no types", [draft.remove(at - 1)]));
        }
        if draft.kind(at) == Kind::Colon && draft.expects(Kind::Equals) {
            let value = at + 1 + usize::from(draft.word(at + 1) == "return");
            return Some(Slip::at(at, message, [draft.replace(at..value, "=")]));
        }
    }
    let name = if matches!(draft.word(0), "def" | "void") { 1 } else { draft.type_end(0)? };
    let open = draft.has(name, "_ (").then(|| draft.closer(name + 1))?? + 1;
    let close = draft.closer(open).filter(|_| draft.kind(open) == Kind::OpenBrace)?;
    let is_one_value = draft.word(open + 1) == "return" && draft.end(open + 2) + 1 == close;
    let edits = [draft.replace(0..name, "def"), draft.replace(open..open + 2, "="), draft.remove(close)];
    Some(Slip::at(0, message, edits.into_iter().filter(|_| is_one_value)).reaching(close + 1))
}

/// `int[0, 5] x;`, `bool b = true;`, `double x;`
pub(super) fn type_first(draft: &Draft<'_>) -> Option<Slip> {
    let ty = usize::from(draft.kind(0) == Kind::Var);
    let first = draft.type_end(ty).filter(|first| draft.is_name(*first) && draft.declares())?;
    let (message, domain, zero) = match (draft.word(ty), &draft.parts(ty + 2..first - 1)[..]) {
        ("int", [low, high]) if first > ty + 1 => {
            let (low, high) = (draft.source(low.clone()), draft.source(high.clone()));
            (VARIABLE, format!(": {low}..{high}"), if low.parse::<u32>().is_ok() { low } else { "0" })
        }
        ("int", _) if first > ty + 1 => (VARIABLE, format!(": {}", draft.source(ty + 2..first - 1)), ""),
        ("int", _) => (VARIABLE, format!(": {INT_RANGE}"), "0"),
        ("bool" | "boolean", _) => (TRUTH, ": bool".to_owned(), "false"),
        _ if draft.glossary.model_kind().is_none_or(ModelKind::has_flows) => (REAL, String::new(), "0"),
        _ => return Some(draft.advice(ty..first, REAL)),
    };
    let mut edits = vec![draft.replace(0..first, if domain.is_empty() { "real" } else { "var" })];
    for part in draft.parts(first..draft.end(first)) {
        let end = draft.place_end(part.start)?;
        let value = if end == part.end && !zero.is_empty() { format!(" = {zero}") } else { String::new() };
        edits.push(draft.append(end, format!("{domain}{value}")));
        if message == TRUTH && part.end == end + 2 && matches!(draft.word(end + 1), "0" | "1") {
            edits.push(draft.change(end + 1, (draft.word(end + 1) == "1").to_string()));
        }
    }
    Some(Slip::new(ty..first, message, edits).reaching(draft.past_statement(first)))
}

/// PRISM's `x : [0..3];`, and Python's `N = 3`.
pub(super) fn without_keyword(draft: &Draft<'_>) -> Option<Slip> {
    let sign = draft.place_end(0).filter(|_| draft.declares() && draft.kind(0) == Kind::Name)?;
    let has_domain = draft.type_end(sign + 1).is_some()
        || matches!(draft.kind(sign + 1), Kind::OpenBracket | Kind::OpenBrace | Kind::Clock | Kind::Real)
        || draft.find(sign..draft.end(sign), Kind::Dots).is_some() && draft.kind(sign + 2) != Kind::Assign;
    if draft.kind(sign) == Kind::Colon && has_domain {
        return Some(Slip::at(0, VARIABLE, [draft.insert(0, "var")]).reaching(draft.past_statement(sign)));
    }
    if !matches!(draft.kind(sign), Kind::Equals | Kind::Assign) || sign > 1 {
        return None;
    }
    if draft.glossary.has_other_value(draft.word(0), draft.offset) {
        return None;
    }
    let end = draft.end(sign);
    if (sign..end).any(|position| draft.kind(position) == Kind::Goto || draft.has(position, "- >")) {
        return None;
    }
    let message = "a declaration starts with its keyword, as in `const N = 3;` or `var n: 0..3 = 0;`";
    let is_truth = matches!(draft.word(2), "true" | "false" | "True" | "False") && end == 3;
    let is_capital = !draft.word(0).contains(char::is_lowercase);
    let keyword = if is_capital { Some("const") } else { is_truth.then_some("var") };
    Some(Slip::at(0, message, keyword.map(|keyword| draft.insert(0, keyword))).reaching(draft.past_statement(sign)))
}

/// `const int N = 3`, `const N: int = 3` and `const T = {1, 2}`.
pub(super) fn constant(draft: &Draft<'_>) -> Option<Slip> {
    let (at, message) = (draft.at, "a declaration names no type here, as in `const N = 3;`");
    if draft.kind(0) != Kind::Const {
        return None;
    }
    let type_end = |start| draft.type_end(start).or((draft.kind(start) == Kind::Real).then_some(start + 1));
    if let Some(name) = type_end(1).filter(|name| draft.is_name(*name)) {
        if draft.kind(name + 1) == Kind::Semicolon {
            return Some(draft.advice(1..name + 1, "a constant has a value and no type, as in `const N = 3;`"));
        }
        return Some(Slip::new(1..name, message, [draft.replace(1..name, "")]));
    }
    if draft.kind(at) == Kind::Colon && draft.expects(Kind::Equals) {
        let end = type_end(at + 1)?;
        return Some(Slip::new(at + 1..end, message, [draft.replace(at..end, "")]));
    }
    let close = draft.closer(at).filter(|_| draft.kind(at) == Kind::OpenBrace && draft.expects(Kind::Number))?;
    let edits = [draft.change(at, "["), draft.change(close, "]")];
    Some(Slip::at(at, "a table stands in square brackets, as in `[1, 2]`", edits))
}

/// `a[3]` for an array of three.
pub(super) fn size(draft: &Draft<'_>) -> Option<Slip> {
    let close = draft.at;
    let open = draft.opener(close).filter(|_| draft.kind(close) == Kind::CloseBracket && draft.expects(Kind::Dots))?;
    if draft.find(open + 1..close, Kind::In).is_some() {
        return None;
    }
    let is_table = draft.kind(0) == Kind::Const;
    let indices = if is_table { String::new() } else { format!("[0..{}]", below(draft, open + 1..close)) };
    let message = match is_table {
        true => "a table takes its size from its items, as in `const T = [1, 2];`",
        false => "the brackets hold the range of the index, as in `[0..2]`",
    };
    Some(Slip::new(open..close + 1, message, [draft.replace(open..close + 1, indices)]))
}

/// What follows the name of a `var`.
pub(super) fn domain(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.kind(0) != Kind::Var {
        return None;
    }
    if draft.expects(Kind::Colon) {
        return match (draft.word(at), draft.word(at + 1)) {
            ("in", _) => Some(Slip::at(at, VARIABLE, [draft.change(at, ":")])),
            ("=", "true" | "false" | "True" | "False") => Some(Slip::at(at, TRUTH, [draft.append(at, ": bool")])),
            _ => None,
        };
    }
    let ty = at.checked_sub(1).filter(|ty| draft.expects(Kind::Dots) && draft.kind_before(*ty) == Kind::Colon)?;
    let as_keyword = |keyword| [draft.change(0, keyword), draft.replace(ty - 1..at, "")];
    let is_alone = draft.find(0..draft.end(at), Kind::Comma).is_none();
    match draft.word(ty) {
        "int" => Some(Slip::at(ty, VARIABLE, [draft.change(ty, INT_RANGE)])),
        "boolean" => Some(Slip::at(ty, TRUTH, [draft.change(ty, "bool")])),
        "clock" if is_alone => Some(Slip::at(ty, "a clock is declared as in `clock t;`", as_keyword("clock"))),
        "real" | "double" | "float" if is_alone => Some(Slip::at(ty, REAL, as_keyword("real"))),
        _ => None,
    }
}

/// As in PRISM, a variable with no initial value is taken to start with its least.
pub(super) fn initial_value(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let has_ended = matches!(draft.kind(at), Kind::Semicolon | Kind::Comma) || draft.is_edited && draft.starts_line(at);
    if !draft.expects(Kind::Equals) || !has_ended {
        return None;
    }
    let value = match draft.kind(0) {
        Kind::Real => "0",
        Kind::Var => {
            let colons = draft.outer(0..at).filter(|it| draft.kind(*it) == Kind::Colon);
            let domain = colons.last()? + 1;
            match draft.find(domain..at, Kind::Dots) {
                Some(_) if draft.source(domain..at) == INT_RANGE => "0",
                Some(dots) => draft.source(domain..dots),
                None if draft.kind(domain) == Kind::Bool => "false",
                None => draft.word(domain + 1),
            }
        }
        _ => return None,
    };
    let message = format!("a variable needs an initial value, as in `= {value}`");
    Some(Slip::at(at, message, [draft.append(at, format!(" = {value}"))]))
}
