//! Random families and rings of modules, some with a flaw in one member.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use surely_engine::Finding;
use surely_lang::Language;

use super::{compared, is_reduced};

const MEMBERS: usize = 3;

/// `#` stands for the member's number, and `@` and `$` for those of the next two.
fn command() -> impl Strategy<Value = String> {
    let tests =
        ["x#=0", "g<1", "turn=#", "held!=#", "held=turn", "(p@=1|p$=1)", "x@+x$<2", "max(p@,p$)<=p#", "x#=x@&x@=x$"];
    let test = prop_oneof![8 => Just("true"), 8 => select(tests.to_vec()), 1 => select(&["p@=0", "x@<x$"][..])];
    let write = || {
        let values =
            ["(x#'=0)", "(x#'=1)", "(x#'=1-x#)", "(g'=x#)", "(turn'=#)", "(held'=g=1?#:turn)", "(x#'=min(x@,x$))"];
        prop_oneof![60 => select(values.to_vec()), 4 => select(&["(x#'=x#+1)", "(turn'=@)", "(turn'=mod(turn,3)+1)"][..])]
    };
    (0..3, test, 0..3, write(), 0..3, write()).prop_map(|(from, test, to, write, other_to, other_write)| {
        format!("[] p#={from} & {test} -> 0.25: (p#'={to}) & {write} + 0.75: (p#'={other_to}) & {other_write};\n")
    })
}

/// What is replaced, once, in the last member.
const FLAWS: [(&str, &str); 6] = [
    ("0.5: (p#'=1) + 0.5", "0.25: (p#'=1) + 0.75"),
    ("[own#] p#=2", "[own#] p#>=1"),
    ("[all] true", "[] true"),
    ("[own#] p#=2 -> (p#'=0);", "[own#] p#=2 -> (p#'=0); [own#] p#=2 -> (p#'=0);"),
    ("[own#]", "[own#] false -> true; [own@]"),
    ("(p#'=2);", "(p#'=2) & (x#'=1);"),
];

fn program(kind: &str, commands: &[String], flaw: Option<(&str, &str)>, start: usize) -> String {
    let mut text = format!("{kind}\nglobal g: [0..1]; global turn: [1..{MEMBERS}]; global held: [0..{MEMBERS}];\n");
    for member in 1..=MEMBERS {
        let mut commands = commands.to_vec();
        commands.rotate_left(member);
        let mut module = format!(
            "module m# p#: [0..2] init {}; x#: [0..1];\n[] p#=0 -> 0.5: (p#'=1) + 0.5: (p#'=2);\n{}
             [own#] p#=2 -> (p#'=0); [] p#=1 & x#=1 -> (turn'=#) & (held'=turn); [all] true -> (x#'=0);\nendmodule\n",
            usize::from(member == start),
            commands.concat()
        );
        if let Some((old, new)) = flaw.filter(|_| member == MEMBERS) {
            module = module.replacen(old, new, 1);
        }
        let numbers = ["#", "@", "$"].into_iter().zip(member - 1..);
        text += &numbers.fold(module, |text, (sign, at)| text.replace(sign, &(at % MEMBERS + 1).to_string()));
    }
    text + "rewards p1=2: x1; p2=2: x2; p3=2: x3; [own1] true: 1; [own2] true: 1; [own3] true: 1; endrewards
        Rmax=? [C<=4]; Pmin=? [g=0 U<=5 p1+p2+p3=5]; Pmax=? [x1+x2+x3<2 U p1=2 & p2=2 & p3=2]; A [G !(p1=p2 & p2=p3 & g=1)];
        E [G F p1=1 | p2=1 | p3=1]; Pmax=? [F<=3 p3=2 & turn=3]; Pmin=? [F<=3 p1=1 & p2=2 | turn+g=3];"
}

#[test]
fn a_quotient_changes_no_answer_and_leaves_runs_of_the_model() {
    let config = Config { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let (smaller, refused, faults, traces) = (Cell::new(0), Cell::new(0), Cell::new(0), Cell::new(0));
    let count = |counter: &Cell<usize>, holds: bool| counter.set(counter.get() + usize::from(holds));
    let flaw = proptest::option::weighted(0.4, select(&FLAWS[..]));
    let programs =
        (select(&["dtmc", "ctmc", "mdp"][..]), proptest::collection::vec(command(), 3..6), flaw, 0..=MEMBERS);
    let passed = TestRunner::new(config).run(&programs, |(kind, commands, flaw, start)| {
        let answers = compared(Language::Prism, &program(kind, &commands, flaw, start));
        let (reduced, plain) = &answers[0];
        // At least the rotations are symmetries.
        assert!(flaw.is_some() || is_reduced(reduced), "{commands:?}");
        count(&smaller, reduced.stats["states"] < plain.stats["states"]);
        count(&refused, !is_reduced(reduced));
        count(&faults, is_reduced(reduced) && matches!(plain.finding, Finding::Fault(_)));
        answers.iter().for_each(|(reduced, _)| count(&traces, is_reduced(reduced) && reduced.trace.is_some()));
        Ok(())
    });
    passed.unwrap();
    let counts = [smaller, refused, faults, traces].map(Cell::into_inner);
    assert!(counts.iter().zip([20, 0, 0, 20]).all(|(&count, least)| count > least), "{counts:?}");
}
