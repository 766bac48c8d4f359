//! Snippets that are larger than one statement.

use crate::editing::vocabulary::{Word, snippet};

/// For a file that is empty so far.
#[rustfmt::skip]
pub(super) const WHOLE_MODELS: &[Word] = &[
    snippet("hybrid model", "model hybrid; …", "Hybrid model.", "model hybrid;\n\nautomaton ${1:Plant} {\n\treal ${2:x} = 0;\n\n\tinitial mode ${3:rising} {\n\t\tinvariant $2 <= 10;\n\t\tflow $2' in [1, 2];\n\t\twhen $2 >= 9 goto ${4:falling};\n\t}\n\tmode $4 {\n\t\tinvariant $2 >= 0;\n\t\tflow $2' == -1;\n\t\twhen $2 <= 1 goto $3;\n\t}\n}\n\ncheck ${5:bounded}: always $1.$2 <= 10;$0"),
    snippet("dtmc model", "model dtmc; …", "Markov chain.", "model dtmc;\n\nautomaton ${1:Walk} {\n\tvar ${2:n}: 0..4 = 2;\n\twhen 0 < $2 < 4 choose {\n\t\t0.5: do $2 := $2 + 1;\n\t\t0.5: do $2 := $2 - 1;\n\t}\n}\n\ncheck ${3:wins}: probability(eventually $1.$2 == 4);$0"),
    snippet("ctmc model", "model ctmc; …", "Continuous-time chain.", "model ctmc;\n\nautomaton ${1:Machine} {\n\tinitial mode up { rate ${2:0.01} goto down; }\n\tmode down { rate ${3:1} goto up; }\n}\n\ncheck ${4:availability}: longrun($1 in up);$0"),
];

/// Outside any automaton.
#[rustfmt::skip]
pub(super) const TOP_PATTERNS: &[Word] = &[
    snippet("family", "automaton Node[i in 1..N] { … }", "Family of automata.", "automaton ${1:Node}[${2:i} in 1..${3:N}] {\n\tinitial mode ${4:idle} {\n\t\t$0\n\t}\n}"),
    snippet("instance", "automaton A = Template(…);", "Automaton made of a template.", "automaton ${1:Name} = ${2:Template}($0);"),
    snippet("check curve", "check curve[t in 1..10]: probability(… within t);", "Family of checks, which shows as a curve.", "check ${1:curve}[t in 1..${2:10}]: probability(eventually ${3:done} within t);"),
    snippet("check mutex", "never count(…) > 1", "Mutual exclusion.", "check ${1:mutex}: never count(i in 1..${2:N}: ${3:Process}[i] in ${4:critical}) > 1;"),
    snippet("check deadline", "probability(eventually … within …) >= …", "Deadline met with a probability.", "check ${1:on_time}: probability(eventually ${2:done} within ${3:10}) >= ${4:0.99};"),
];

/// Inside an automaton.
#[rustfmt::skip]
pub(super) const MODE_PATTERNS: &[Word] = &[
    snippet("timed mode", "mode waiting { invariant t <= 1; … }", "Mode that ends on time.", "mode ${1:waiting} {\n\tinvariant ${2:t} <= ${3:1};\n\twhen $2 == $3 do $2 := 0 goto ${4:done};\n}"),
];

/// Where an edge may start.
#[rustfmt::skip]
pub(super) const EDGE_PATTERNS: &[Word] = &[
    snippet("lossy", "choose { p: …; 1 - p: …; }", "Step that may fail.", "choose {\n\t${1:0.1}: goto ${2:lost};\n\t1 - $1: goto ${3:delivered};\n}"),
];
