//! The built-in words, and which words and names fit where.

use crate::SymbolKind::{self, *};
use crate::editing::vocabulary::{NOTHING, Names, Offer, Place, Vocabulary, Word, offer, snippet, word};

pub(super) const VOCABULARY: Vocabulary =
    Vocabulary { groups: &[TOP, SECTIONS, CLAUSES, AUTOMATON_COMMANDS, SET_COMMANDS, OPTIONS], offer: offer_at };

const VALUES: &[SymbolKind] = &[Constant, Parameter, Real];
const OBJECTS: &[SymbolKind] = &[Automaton, Set];

fn offer_at(place: &Place<'_>) -> Offer {
    if place.automaton.is_some() { in_automaton(place) } else { in_script(place) }
}

fn in_automaton(place: &Place<'_>) -> Offer {
    let behind = place.behind;
    let declarations = ["contr_var", "state_var", "input_var", "parameter", "synclabs"];
    let clause = behind.nearest(&[&declarations[..], &[";", "sync", "do", "goto", "initially"]].concat());
    match behind.word(0) {
        "automaton" | "loc" => NOTHING,
        "goto" => offer(place.own(&[Mode]), &[]),
        "sync" | "," if clause == Some("sync") => offer(Names::Declared(&[Action]), &[SILENT]),
        "initially" | ":" | "," if clause == Some("initially") => offer(place.own(&[Mode]), &[]),
        ":" | "," if clause == Some("synclabs") => offer(Names::Anywhere(&[Action]), &[]),
        ":" | "," if clause.is_some_and(|word| declarations.contains(&word)) => {
            offer(Names::Anywhere(&[Real, Parameter]), &[])
        }
        ";" => offer(Names::None, &[SECTIONS]),
        _ if behind.word(1) == "automaton" => offer(Names::None, &[SECTIONS]),
        "}" | ":" => offer(Names::None, &[CLAUSES, SECTIONS]),
        _ => offer(Names::Declared(VALUES), &[CLAUSES, TRUTHS]),
    }
}

fn in_script(place: &Place<'_>) -> Offer {
    let behind = place.behind;
    let bracket = behind.open_bracket();
    match behind.word(0) {
        "automaton" => NOTHING,
        "." if place.owner(Automaton).is_some() => offer(Names::None, &[AUTOMATON_COMMANDS]),
        "." if place.owner(Set).is_some() => offer(Names::None, &[SET_COMMANDS]),
        "." => offer(Names::None, &[AUTOMATON_COMMANDS, SET_COMMANDS]),
        "" | ";" | "end" => offer(Names::Visible(OBJECTS), &[TOP, OPTIONS, PATTERNS]),
        "=" if OPTIONS.iter().any(|option| option.name == behind.word(1)) => offer(Names::None, &[TRUTHS]),
        "{" | "," if matches!(bracket, Some(("{", ..))) => offer(Names::Anywhere(&[Mode]), &[]),
        _ if behind.open_brace().is_some() => offer(Names::Anywhere(VALUES), &[TRUTHS]),
        _ if behind.nearest(&[";", ":="]) == Some(":=") => offer(Names::Visible(&[Constant]), &[]),
        _ => match bracket.map(|(_, _, before)| before.word(0)) {
            Some("project_to" | "remove" | "rename") => offer(Names::Anywhere(&[Real, Parameter]), &[]),
            Some("add_label") => offer(Names::Anywhere(&[Action]), &[]),
            Some(_) => offer(Names::Visible(&[Set]), &[]),
            None => offer(Names::Visible(OBJECTS), &[]),
        },
    }
}

#[rustfmt::skip]
const PATTERNS: &[Word] = &[
    snippet("safety", "reached = sys.reachable; … reached.is_empty;", "Safety question.", "reached = ${1:sys}.reachable;\nbad = $1.{ ${2:\\$} & ${3:x > 1} };\nreached.intersection_assign(bad);\nreached.is_empty;"),
];

#[rustfmt::skip]
const TOP: &[Word] = &[
    snippet("automaton", "automaton NAME … end", "A hybrid automaton.", "automaton ${1:name}\n\tcontr_var: ${2:x};\n\tsynclabs: ${3:tick};\n\tloc ${4:start}: while true wait { ${2:x}' == 1 };\n\t\t$0\n\tinitially: ${4:start} & ${2:x} == 0;\nend"),
    snippet("echo", "echo \"text\";", "Prints the text.", "echo \"$1\";"),
    snippet("get_parameters", "get_parameters(states, in_some_location)", "Prints a set, projected on the parameters.", "get_parameters($1, ${2:true});"),
];

#[rustfmt::skip]
const SECTIONS: &[Word] = &[
    snippet("loc", "loc NAME: while INVARIANT wait { FLOW };", "A location. A derivative that the flow leaves out is free.", "loc ${1:name}: while ${2:true} wait { $0 };"),
    snippet("when", "when GUARD sync LABEL do { JUMP } goto NAME;", "An edge of the location above.", "when ${1:true} sync ${2:TAU} goto $0;"),
    snippet("contr_var", "contr_var: x, y;", "The variables that this automaton controls.", "contr_var: $0;"),
    snippet("input_var", "input_var: u;", "Variables that this automaton only reads.", "input_var: $0;"),
    snippet("parameter", "parameter: k;", "Unknowns that never change.", "parameter: $0;"),
    snippet("synclabs", "synclabs: a, b;", "Labels. Each needs an edge from every automaton that declares it.", "synclabs: $0;"),
    snippet("initially", "initially: LOCATION & FORMULA;", "The initial states.", "initially: ${1:location} & $0;"),
    word("end", "end", "Ends the automaton."),
];

const CLAUSES: &[Word] = &[
    word("while", "while INVARIANT", "Holds for as long as the automaton stays."),
    snippet("wait", "wait { x' == 1 }", "Bounds the derivatives.", "wait { $0 }"),
    word("sync", "sync LABEL", "The label on which the edge fires."),
    snippet("do", "do { x' == 0 }", "Relates the new values, which are primed, to the old ones.", "do { $0 }"),
    word("goto", "goto NAME", "The location after the edge."),
    word("ASAP", "when GUARD ASAP", "Time stops where the edge is enabled."),
];

const SILENT: &[Word] = &[word("TAU", "sync TAU", "Never synchronises.")];

const TRUTHS: &[Word] = &[word("true", "true", "Always holds."), word("false", "false", "Never holds.")];

#[rustfmt::skip]
const AUTOMATON_COMMANDS: &[Word] = &[
    word("reachable", "reachable(from)", "All that is reachable from the initial states, or from a set if one is given."),
    snippet("is_reachable", "is_reachable(target)", "Searches until it meets the target.", "is_reachable($1)"),
    word("initial_states", "initial_states(states)", "Gives the initial states or, with a set, replaces them."),
    word("get_invariants", "get_invariants", "The invariants, as a set of states."),
    snippet("invariant_assign", "invariant_assign(states)", "Intersects the invariants with a set.", "invariant_assign($1)"),
    snippet("add_label", "add_label(label)", "Declares one more label.", "add_label($1)"),
    word("reverse", "reverse", "Makes time and edges run backwards."),
    word("print", "print", "Prints it."),
];

#[rustfmt::skip]
const SET_COMMANDS: &[Word] = &[
    word("is_empty", "is_empty", "Asks whether the set has no state."),
    snippet("contains", "contains(other)", "Asks whether every state of the other set is in this one.", "contains($1)"),
    snippet("is_intersecting", "is_intersecting(other)", "Asks whether the two sets share a state.", "is_intersecting($1)"),
    snippet("intersection_assign", "intersection_assign(other)", "Keeps the states that are also in the other set.", "intersection_assign($1)"),
    snippet("difference_assign", "difference_assign(other)", "Removes the states of the other set.", "difference_assign($1)"),
    snippet("project_to", "project_to(variable, …)", "Keeps only these variables.", "project_to($1)"),
    snippet("remove", "remove(variable, …)", "Projects these variables away.", "remove($1)"),
    snippet("rename", "rename(old, new)", "Gives a variable another name.", "rename($1, $2)"),
    word("loc_union", "loc_union", "The union over all locations."),
    word("loc_intersection", "loc_intersection", "The intersection over all locations."),
    word("print", "print", "Prints it."),
];

#[rustfmt::skip]
const OPTIONS: &[Word] = &[
    snippet("PARSER_FIX_DPOST", "PARSER_FIX_DPOST = true;", "A controlled variable that a `do` leaves out keeps its value.", "PARSER_FIX_DPOST = ${1:true};"),
    snippet("REACH_USE_TIME_ELAPSE", "REACH_USE_TIME_ELAPSE = false;", "Whether time passes. Without it, only jumps are left.", "REACH_USE_TIME_ELAPSE = ${1:false};"),
    snippet("REACH_MAX_ITER", "REACH_MAX_ITER = 100;", "A hint: a query still gets its true answer, or none.", "REACH_MAX_ITER = ${1:100};"),
    snippet("REACH_USE_CONVEX_HULL", "REACH_USE_CONVEX_HULL = true;", "A hint to keep one polyhedron for each location.", "REACH_USE_CONVEX_HULL = ${1:true};"),
    snippet("REACH_USE_CONSTRAINT_HULL", "REACH_USE_CONSTRAINT_HULL = true;", "A hint to join polyhedra by the constraints that they have.", "REACH_USE_CONSTRAINT_HULL = ${1:true};"),
    snippet("REACH_USE_BBOX", "REACH_USE_BBOX = true;", "A hint to put a box round the result of each jump.", "REACH_USE_BBOX = ${1:true};"),
];
