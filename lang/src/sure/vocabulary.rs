//! The built-in words, and which words and names fit where.

use super::patterns::{EDGE_PATTERNS, MODE_PATTERNS, TOP_PATTERNS, WHOLE_MODELS};
use crate::SymbolKind::{self, *};
use crate::editing::Behind;
use crate::editing::vocabulary::{NOTHING, Names, Offer, Place, Vocabulary, Word, offer, snippet, word};

pub(super) const VOCABULARY: Vocabulary = Vocabulary {
    groups: &[TOP, DECLARATIONS, MODES, STATEMENTS, CLAUSES, PROPERTIES, PATHS, OPERANDS, OPERATORS, KINDS, OPTIONS],
    offer: offer_at,
};

const VALUES: &[SymbolKind] = &[Constant, Parameter, Variable, Real, EnumMember, Bound, Definition, Automaton];
const MEMBERS: &[SymbolKind] = &[Constant, Variable, Real, Definition];

fn offer_at(place: &Place<'_>) -> Offer {
    let behind = place.behind;
    let (last, second) = (behind.word(0), behind.word(1));
    let block = behind.open_brace();
    if block.is_some_and(|head| head.word(0) == "with") {
        return match (second, last) {
            (_, "{" | ",") => offer(Names::None, &[OPTIONS]),
            ("engine", ":") => offer(Names::None, &[ENGINES]),
            ("relative" | "allow_timelock", ":") => offer(Names::None, &[TRUTHS]),
            _ => NOTHING,
        };
    }
    let statement = behind.nearest(&[";", "{", "check", "do", "goto"]);
    let in_check = statement == Some("check");
    match last {
        "model" => offer(Names::None, &[KINDS]),
        "const" | "param" | "var" | "real" | "clock" | "action" | "def" | "reward" | "automaton" | "mode" | "check"
        | "for" => NOTHING,
        "goto" => offer(place.own(&[Mode]), &[]),
        "on" | "emit" => offer(Names::Visible(&[Action]), &[]),
        "do" => offer(Names::Visible(&[Variable, Real]), &[]),
        "," if statement == Some("do") && behind.open_bracket().is_none_or(|(bracket, ..)| bracket == "{") => {
            offer(Names::Visible(&[Variable, Real]), &[])
        }
        "." => place.owner(Automaton).map_or(NOTHING, |owner| offer(Names::Within(owner, MEMBERS), &[])),
        "in" if let Some(owner) = place.owner(Automaton) => offer(Names::Within(owner, &[Mode]), &[]),
        "(" if second == "expected" => offer(Names::Visible(&[Reward]), &[REWARDS]),
        ":" if behind.word(2) == "check" => offer(Names::None, &[PROPERTIES]),
        "max" | "min" | "synthesize" if in_check && second == ":" => offer(Names::None, &[PROPERTIES]),
        ":=" => offer(Names::Visible(VALUES), &[DRAWS, OPERANDS]),
        "initial" | "urgent" => offer(Names::None, &[MODES]),
        "" => offer(Names::None, &[TOP, WHOLE_MODELS, DECLARATIONS]),
        ";" | "{" | "}" => statement_start(block),
        ":" if block.is_some_and(|head| head.word(0) == "choose") => offer(Names::None, &[CLAUSES]),
        _ if ends_operand(last) && in_check => offer(Names::None, &[OPERATORS, PATHS]),
        _ if ends_operand(last) => offer(Names::None, &[CLAUSES, OPERATORS]),
        _ if in_check => offer(Names::Visible(VALUES), &[OPERANDS, TRUTHS, PATHS]),
        _ => offer(Names::Visible(VALUES), &[OPERANDS, TRUTHS]),
    }
}

fn statement_start(block: Option<Behind<'_>>) -> Offer {
    let Some(head) = block else { return offer(Names::None, &[TOP, DECLARATIONS, TOP_PATTERNS]) };
    match head.nearest(&["automaton", "choose", "mode", "for", "var"]) {
        _ if head.word(1) == "reward" => offer(Names::None, &[REWARD_ITEMS]),
        Some("var") => NOTHING,
        Some("automaton") => offer(Names::None, &[MODES, STATEMENTS, DECLARATIONS, MODE_PATTERNS, EDGE_PATTERNS]),
        Some("choose") => offer(Names::Visible(VALUES), &[OPERANDS]),
        _ => offer(Names::None, &[STATEMENTS, EDGE_PATTERNS]),
    }
}

fn ends_operand(text: &str) -> bool {
    const LEADS: &[&str] = &[
        "and",
        "or",
        "not",
        "implies",
        "if",
        "then",
        "else",
        "in",
        "where",
        "when",
        "rate",
        "assume",
        "invariant",
        "flow",
        "never",
        "always",
        "reachable",
        "eventually",
        "next",
        "until",
        "within",
    ];
    text.ends_with(|last: char| last.is_alphanumeric() || "_)]'".contains(last)) && !LEADS.contains(&text)
}

#[rustfmt::skip]
const TOP: &[Word] = &[
    snippet("model", "model hybrid;", "The kind of the model. It comes first in the file.", "model ${1|hybrid,dtmc,ctmc,mdp|};"),
    snippet("automaton", "automaton A { … }", "An automaton, or a family of them. All run in parallel.", "automaton ${1:Name} {\n\tinitial mode ${2:start} {\n\t\t$0\n\t}\n}"),
    snippet("check", "check name: property;", "A question about the model.", "check ${1:name}: $0;"),
    snippet("param", "param d in [0, 5];", "An unknown constant of a hybrid model.", "param ${1:name} in [${2:0}, ${3:10}];"),
    snippet("assume", "assume low <= high;", "Narrows the starts and the parameters of a hybrid model.", "assume $0;"),
    snippet("action", "action send, ack;", "Labels on which edges fire together.", "action ${1:name};"),
    snippet("broadcast", "broadcast action alarm;", "An action whose sender waits for no one.", "broadcast action ${1:name};"),
    snippet("reward", "reward energy { … }", "What a run earns in states and on actions.", "reward ${1:name} {\n\twhen ${2:true}: ${3:1};\n}"),
];

#[rustfmt::skip]
const DECLARATIONS: &[Word] = &[
    snippet("const", "const N = 4;", "An exact number, a bool, or a table of them.", "const ${1:NAME} = $0;"),
    snippet("var", "var n: 0..N = 0;", "A discrete variable. A range includes both ends.", "var ${1:name}: ${2:0..1} = ${3:0};"),
    snippet("real", "real x = 0;", "A continuous variable, with rate 0 where no flow mentions it.", "real ${1:x} = ${2:0};"),
    snippet("clock", "clock t;", "A real that starts at 0, with rate 1 where no flow mentions it.", "clock ${1:t};"),
    snippet("def", "def full = n == N;", "A named expression, which may take parameters.", "def ${1:name} = $0;"),
];

#[rustfmt::skip]
const MODES: &[Word] = &[
    snippet("mode", "mode name { … }", "A control state, with its invariants, flows and edges.", "mode ${1:name} {\n\t$0\n}"),
    snippet("initial", "initial mode name { … }", "The mode in which the automaton starts.", "initial mode ${1:name} {\n\t$0\n}"),
    snippet("urgent", "urgent mode name { … }", "A mode in which no time passes.", "urgent mode ${1:name} {\n\t$0\n}"),
];

#[rustfmt::skip]
const STATEMENTS: &[Word] = &[
    snippet("when", "when guard do … goto mode;", "An edge that may fire while its guard holds.", "when ${1:guard} goto ${2:mode};"),
    snippet("on", "on action …;", "An edge that fires with one edge of every automaton that uses the action.", "on ${1:action} goto ${2:mode};"),
    snippet("emit", "emit action …;", "An edge that sends a broadcast.", "emit ${1:action} goto ${2:mode};"),
    snippet("invariant", "invariant x <= 1;", "Holds for as long as the automaton stays.", "invariant $0;"),
    snippet("flow", "flow x' == 1;", "Bounds the rates at which reals change.", "flow ${1:x}' == $0;"),
    snippet("choose", "choose { p: effect; … }", "Picks one branch at random.", "choose {\n\t${1:0.5}: ${2:skip};\n\t${3:0.5}: ${4:skip};\n}"),
    snippet("for", "for j in 1..N { … }", "Repeats statements or branches.", "for ${1:j} in ${2:1}..${3:N} {\n\t$0\n}"),
    RATE, DO, GOTO, SKIP,
];

const RATE: Word = word("rate", "rate 2", "How often the edge fires in a ctmc.");
const DO: Word = word("do", "do x := 0, n := n + 1", "Assignments, which all read the old state.");
const GOTO: Word = word("goto", "goto mode", "The mode after the edge. Without it, the mode stays.");
const SKIP: Word = word("skip", "skip", "Changes nothing.");

const CLAUSES: &[Word] = &[
    word("when", "when guard", "The edge may fire only while this holds."),
    word("choose", "choose { p: effect; … }", "Picks one branch at random."),
    RATE,
    DO,
    GOTO,
    SKIP,
];

const REWARD_ITEMS: &[Word] = &[
    snippet("when", "when condition: 1;", "Earned per step, or per unit of time.", "when ${1:true}: ${2:1};"),
    snippet("on", "on action: 1;", "Earned each time that the action fires.", "on ${1:action}: ${2:1};"),
];

const REWARDS: &[Word] =
    &[word("steps", "steps", "1 for each transition."), word("time", "time", "The time that passes.")];

const DRAWS: &[Word] = &[
    word("any", "any in [a, b]", "A value that the scheduler picks."),
    word("uniform", "uniform in a..b", "A whole number, each equally likely."),
];

#[rustfmt::skip]
const PROPERTIES: &[Word] = &[
    word("never", "never condition", "No reachable state satisfies the condition."),
    word("always", "always condition", "Every state, or every state of the path, satisfies the condition."),
    word("reachable", "reachable condition", "Some reachable state satisfies the condition."),
    snippet("range", "range(value when condition)", "The least and greatest reachable value. `when` is optional.", "range($0)"),
    snippet("synthesize", "synthesize never condition", "The parameter values for which the property holds.", "synthesize never $0"),
    snippet("probability", "probability(path)", "How likely a run is to satisfy the path formula.", "probability(eventually $0)"),
    snippet("expected", "expected(reward until condition)", "The mean reward earned until a condition holds, or `within` a time.", "expected(${1:steps} until $0)"),
    snippet("longrun", "longrun(condition)", "The share of time in which the condition holds in the long run.", "longrun($0)"),
    word("max", "max probability(…)", "The greatest value over all schedulers or, as a function, of its arguments."),
    word("min", "min probability(…)", "The least value over all schedulers or, as a function, of its arguments."),
];

const PATHS: &[Word] = &[
    word("eventually", "eventually A", "A holds at some point of the run."),
    word("always", "always A", "A holds at every point of the run."),
    word("next", "next A", "A holds after one step."),
    word("until", "A until B", "B holds at some point, and A at every point before it."),
    word("within", "within T", "Looks at the first T steps, or units of time, T included."),
    snippet("with", "with { epsilon: 0.001 }", "Options for this check.", "with { $0 }"),
];

#[rustfmt::skip]
const OPERANDS: &[Word] = &[
    snippet("min", "min(first, second, …)", "The least argument.", "min($1, $2)"),
    snippet("max", "max(first, second, …)", "The greatest argument.", "max($1, $2)"),
    snippet("abs", "abs(value)", "The distance from 0.", "abs($1)"),
    snippet("floor", "floor(value)", "Rounds down to a whole number.", "floor($1)"),
    snippet("ceil", "ceil(value)", "Rounds up to a whole number.", "ceil($1)"),
    snippet("pow", "pow(base, exponent)", "A power with a whole exponent.", "pow($1, $2)"),
    snippet("mod", "mod(value, divisor)", "The remainder, which is never negative.", "mod($1, $2)"),
    snippet("forall", "forall(i in 1..N: condition)", "Whether the condition holds for every index.", "forall(${1:i} in ${2:1}..${3:N}: $0)"),
    snippet("exists", "exists(i in 1..N: condition)", "Whether the condition holds for some index.", "exists(${1:i} in ${2:1}..${3:N}: $0)"),
    snippet("count", "count(i in 1..N: condition)", "For how many indices the condition holds.", "count(${1:i} in ${2:1}..${3:N}: $0)"),
    snippet("sum", "sum(i in 1..N: value)", "The sum over all indices.", "sum(${1:i} in ${2:1}..${3:N}: $0)"),
    snippet("if", "if condition then a else b", "One of two values.", "if $1 then $2 else $0"),
    word("not", "not condition", "The opposite."),
    word("deadlock", "deadlock", "No transition is enabled. Not in a hybrid model."),
];

const TRUTHS: &[Word] = &[word("true", "true", "Always holds."), word("false", "false", "Never holds.")];

const OPERATORS: &[Word] = &[
    word("and", "a and b", "Both hold. The right side is read only if the left one holds."),
    word("or", "a or b", "At least one holds. The right side is read only if the left one fails."),
    word("implies", "a implies b", "If the left side holds, so does the right one."),
    word("in", "A in mode, x in [a, b]", "An automaton is in a mode, or a value lies in an interval."),
    word("then", "if condition then a else b", "The value where the condition holds."),
    word("else", "if condition then a else b", "The value where the condition fails."),
    word("where", "j in 1..N where j != i", "Keeps only some of the indices."),
];

const KINDS: &[Word] = &[
    word("hybrid", "model hybrid;", "Modes and reals that change over time."),
    word("dtmc", "model dtmc;", "A Markov chain in steps: one enabled transition is taken at random."),
    word("ctmc", "model ctmc;", "A Markov chain in continuous time: transitions race."),
    word("mdp", "model mdp;", "A Markov decision process: a scheduler picks the transition."),
];

#[rustfmt::skip]
const OPTIONS: &[Word] = &[
    snippet("engine", "engine: sample", "Whether to solve numerically or to sample.", "engine: ${1|auto,numeric,sample|}"),
    snippet("epsilon", "epsilon: 0.001", "The error: additive when sampling, and otherwise relative.", "epsilon: ${1:0.001}"),
    snippet("delta", "delta: 0.01", "One minus the confidence, when sampling.", "delta: ${1:0.01}"),
    snippet("depth", "depth: 10000", "The most steps of a run.", "depth: ${1:10000}"),
    snippet("seed", "seed: 1", "The same seed gives the same samples.", "seed: ${1:1}"),
    snippet("relative", "relative: true", "Makes the error of sampling relative to the value.", "relative: ${1:true}"),
    snippet("timeout", "timeout: 60", "The time limit in seconds.", "timeout: ${1:60}"),
    snippet("allow_timelock", "allow_timelock: true", "Accepts a hybrid model in which time stops.", "allow_timelock: ${1:true}"),
];

const ENGINES: &[Word] = &[
    word("auto", "engine: auto", "Solves numerically, and samples if the state space is too large."),
    word("numeric", "engine: numeric", "Builds the state space and gives certain bounds."),
    word("sample", "engine: sample", "Draws runs and gives bounds with a confidence."),
];
