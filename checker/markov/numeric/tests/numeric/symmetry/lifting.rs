//! Traces where a variable is found dead in one member, and not in its likes.

use surely_engine::Finding;
use surely_lang::Language;

use super::{compared, is_reduced};

/// The first member tests its place in a way that hides where `x` is dead. `#` stands for a member's number, and `@` for the
/// next one's.
fn program(members: usize, last_step: &str) -> String {
    let module = |member: usize| {
        let place = if member == 1 { "1=p#" } else { "p#=1" };
        let text = format!(
            "module m# p#: [0..3]; x#: [0..2];
               [] p#=0 -> 0.5: (x#'=1) & (p#'=1) + 0.5: (x#'=2) & (p#'=1);
               [] {place} & x#>0 -> (p#'=2);
               [] p#=2 -> (p#'=3);
               [] p#=3 & {last_step};
             endmodule\n"
        );
        text.replace('#', &member.to_string()).replace('@', &(member % members + 1).to_string())
    };
    let all = |term: &str| (1..=members).map(|it| term.replace('#', &it.to_string())).collect::<Vec<_>>().join("+");
    let (sum, waiting) = (all("p#"), all("(p#=0 ? 1 : 0)"));
    let goals = (1..=6).flat_map(|total| (0..members).map(move |idle| (total, idle)));
    let checks: String = goals.map(|(total, idle)| format!("E [F {sum}={total} & {waiting}={idle}];\n")).collect();
    let modules: String = (1..=members).map(module).collect();
    format!("mdp global turn: [1..{members}];\n{modules}{checks}E [(G F {sum}=3) & (G F {sum}=5)];")
}

#[test]
fn each_trace_is_found_in_a_family_a_ring_and_with_a_turn() {
    let last_steps = ["true -> (p#'=0)", "p@=0 -> (p#'=0)", "turn!=# -> (p#'=0) & (turn'=#)"];
    for (members, last_step) in [(2, last_steps[0]), (3, last_steps[0]), (3, last_steps[1]), (3, last_steps[2])] {
        let answers = compared(Language::Prism, &program(members, last_step));
        assert!(answers.iter().all(|(reduced, _)| is_reduced(reduced)), "{last_step}");
        assert!(answers.iter().filter(|(reduced, _)| reduced.trace.is_some()).count() > 6, "{last_step}");
    }
}

#[test]
fn an_error_keeps_its_trace() {
    for members in [2, 3] {
        let answers = compared(Language::Prism, &program(members, "true -> (p#'=p#+1)"));
        let (reduced, _) = answers.last().unwrap();
        assert!(is_reduced(reduced) && matches!(reduced.finding, Finding::Fault(_)) && reduced.trace.is_some());
    }
}
