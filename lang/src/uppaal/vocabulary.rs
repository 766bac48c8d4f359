//! UPPAAL's built-in words, and the names that fit where a word is typed.

use crate::SymbolKind::{self, Action, Automaton, Bound, Constant, Definition, Mode, Real, Type, Variable};
use crate::editing::vocabulary::{NOTHING, offer, snippet, word};
use crate::{Behind, Names, Offer, Place, Vocabulary, Word};

pub(super) const VOCABULARY: Vocabulary = Vocabulary { groups: &[EXPRESSIONS, DECLARATIONS, QUERIES], offer: fitting };

const NAMED: &[SymbolKind] = &[Constant, Variable, Real, Bound, Definition, Action, Type, Automaton];

fn is_tag(token: &str) -> bool {
    token.strip_prefix('<').is_some_and(|name| name.starts_with(|first: char| first == '/' || first.is_alphabetic()))
}

/// What precedes the arguments of `P(1)`.
fn past_arguments(behind: Behind<'_>) -> Behind<'_> {
    let opening = (behind.word(0) == ")").then(|| behind.past(1).open_bracket()).flatten();
    opening.map_or(behind, |(_, _, before)| before)
}

fn fitting(place: &Place<'_>) -> Offer {
    let mut words = place.behind.map(|(text, _)| text);
    let since_tag: Vec<_> = words.clone().take_while(|text| !is_tag(text)).collect();
    let element = words.find(|text| is_tag(text));
    let is_code =
        matches!(element, Some("<declaration" | "<parameter" | "<label" | "<system" | "<instantiation" | "<formula"));
    if element.is_some() && !(is_code && since_tag.contains(&">")) {
        return NOTHING;
    }
    if place.behind.word(0) == "." {
        let process = place.named_as(past_arguments(place.behind.past(1)), Automaton);
        let members = process.map(|process| Names::Within(process, &[Mode, Constant, Variable, Real, Definition]));
        return offer(members.unwrap_or(Names::None), &[]);
    }
    match element {
        None | Some("<formula") => offer(Names::Visible(NAMED), &[EXPRESSIONS, QUERIES]),
        Some("<label") => offer(Names::Visible(NAMED), &[EXPRESSIONS]),
        Some(_) => offer(Names::Visible(NAMED), &[DECLARATIONS, EXPRESSIONS]),
    }
}

const EXPRESSIONS: &[Word] = &[
    snippet("forall", "forall (i : T) p", "Holds for each value of the type.", "forall (${1:i} : $2) "),
    snippet("exists", "exists (i : T) p", "Holds for some value of the type.", "exists (${1:i} : $2) "),
    snippet(
        "sum",
        "sum (i : T) e",
        "Adds up over the values of the type. A bool counts as 0 or 1.",
        "sum (${1:i} : $2) ",
    ),
    word("imply", "p imply q", "The same as `!p || q`. It binds as `||` does."),
    word("and", "p and q", "The same as `&&`."),
    word("or", "p or q", "The same as `||`."),
    word("not", "not p", "The same as `!`, so it binds more tightly than a comparison."),
    word("true", "true", "Counts as 1."),
    word("false", "false", "Counts as 0."),
];

const DECLARATIONS: &[Word] = &[
    word(
        "int",
        "int[low, high] n;",
        "A whole number. With no range it is from -32768 to 32767. Leaving the range is an error.",
    ),
    word("bool", "bool b;", "True or false."),
    word("clock", "clock x;", "Starts at 0 and grows with time, unless an invariant has `x' == 0`."),
    word("chan", "chan c;", "An edge with `c!` fires together with an edge of another process that has `c?`."),
    word("broadcast", "broadcast chan c;", "The sender never waits, and each process that can receive does."),
    word("urgent", "urgent chan c;", "Time does not pass while a synchronisation on it is possible."),
    word("const", "const int N = 4;", "A constant. `--const` and `surely.toml` can give it another value."),
    word("meta", "meta int n;", "Kept as an ordinary variable."),
    word("typedef", "typedef int[0, N - 1] id_t;", "Names a type."),
    word("struct", "struct { int a; bool b; }", "A record of fields."),
    word("scalar", "scalar[N]", "A set of N interchangeable values, shown as 0 to N - 1."),
    word("void", "void f() { }", "A function with no result."),
    word("return", "return e;", "Ends a function. The value must be in the range of its type."),
    word("system", "system P, Q < R;", "Lists the processes. Those after a `<` have a higher priority."),
];

const QUERIES: &[Word] = &[
    word("deadlock", "deadlock", "No transition can fire, now or after any delay."),
    word("sup", "sup{p}: e", "The least upper bound of a value, in the reachable states that satisfy the predicate."),
    word(
        "inf",
        "inf{p}: e",
        "The greatest lower bound of a value, in the reachable states that satisfy the predicate.",
    ),
];
