//! Memory, stopping and threads.

use surely_engine::{Answer, Budget, Finding, Progress, Settings, Stop, Task, meter};
use surely_lang::Language;
use surely_numeric::Solver;

use crate::{answer_with, read, solve, without};

const GRID: &str = "module a x : [0..N]; [] x<N -> 0.5:(x'=x+1) + 0.5:(x'=max(x-1,0)); endmodule
    module b = a [x=y] endmodule module c flag : bool; [] x=1 -> (flag'=true); endmodule";

#[test]
fn a_space_that_does_not_fit_names_its_largest_variables() {
    let model = read(Language::Prism, &format!("dtmc const N = 1000000; {GRID} P=? [F x=N]; P=? [F<=5 x=2];"));
    let answers = solve(&model, &without(&["dead-variables"]), &Budget::new(Some(2 << 20)));
    let too_large = answers[0].as_ref().unwrap_err();
    let mut names: Vec<_> = too_large.variables.iter().map(|(name, _)| name.as_str()).collect();
    names[..2].sort_unstable();
    assert_eq!(names, ["x", "y", "flag"]);
    assert!(matches!(answers[1].as_ref().unwrap().finding, Finding::Number), "a check that needs less still fits");
}

/// Each property would run for hours, and is stopped once it reports the phase in question.
#[test]
fn a_stop_ends_each_long_phase() {
    // Its period is too long for the reward to be extrapolated.
    let cycling = "module m x : [0..10]; [] true -> (x'=mod(x+1, 11)); endmodule rewards x=0 : 1; endrewards";
    // It goes round quickly and wears out in stages, so it must be followed jump by jump.
    let slow =
        "module m x : [0..3]; n : [0..2]; [] true -> 1e9:(x'=mod(x+1, 4)); [] x=0 & n<2 -> 4:(n'=n+1); endmodule";
    let cases = [
        ("dtmc module m x : int; [] true -> (x'=x+1); endmodule P=? [F x<0]".to_owned(), "states"),
        (format!("dtmc {cycling} R=? [C<=2000000000]"), "steps"),
        (format!("ctmc {slow} P=? [F<=1 n=2]"), "jumps"),
    ];
    for (text, phase) in cases {
        let answer = stopped(&text, |now| now.message.contains(phase));
        assert!(
            matches!(&answer.finding, Finding::Unknown(reason) if reason.text.contains("time limit")),
            "{answer:?}"
        );
    }
}

/// Stops the work once it reports such progress.
fn stopped(text: &str, suffices: impl Fn(&Progress) -> bool) -> Answer {
    let (model, budget) = (read(Language::Prism, text), Budget::default());
    std::thread::scope(|scope| {
        let solving = scope.spawn(|| solve(&model, &without(&["squaring"]), &budget).remove(0).unwrap());
        while !(solving.is_finished() || budget.progress().is_some_and(|now| suffices(&now))) {
            std::thread::yield_now();
        }
        budget.stop(Stop::Time);
        solving.join().unwrap()
    })
}

#[test]
fn a_build_that_is_stopped_can_be_resumed() {
    let model = read(
        Language::Prism,
        &format!("dtmc const N = 250; {GRID} rewards true : x; endrewards filter(max, R=? [I=1])"),
    );
    let (check, settings, budget) =
        (&model.checks[0], Settings { threads: Some(2), ..without(&["dead-variables"]) }, Budget::default());
    let mut solver = Solver::new(&model.networks[0], &[check]);
    // A limit on the work stops it at the same place each time, after the helper thread has started.
    let first = meter::limited(3_000, || solver.check(Task::alone(check, &settings, &budget))).unwrap().unwrap();
    let resumed = solver.check(Task::alone(check, &settings, &budget)).unwrap();
    let fresh = solve(&model, &settings, &budget).remove(0).unwrap();
    assert!((1 << 16..fresh.stats["transitions"]).contains(&first.stats["transitions"]), "{first:?}");
    assert_eq!((resumed.estimate.unwrap(), resumed.stats), (fresh.estimate.unwrap(), fresh.stats));
}

#[test]
fn a_solve_that_is_stopped_with_good_digits_gives_them() {
    // The reward is known to four digits from the start, and the rest would take a billion sweeps.
    let model = "ctmc module m x : [0..3]; worn : bool; [] true -> 1e9:(x'=mod(x+1, 4));
        [] x=0 & !worn -> 4:(worn'=true); endmodule rewards true : 10000; worn : 1; endrewards R=? [I=1]";
    // The first few jumps are a try forwards, which has no bounds to give.
    let answer = stopped(model, |now| now.message.contains("jumps") && now.fraction > Some(1e-5));
    assert!(matches!(answer.finding, Finding::Number), "{answer:?}");
    assert_eq!(answer.caveats, ["stopped early: the time limit was reached"]);
    let (estimate, value) = (answer.estimate.unwrap(), 10001.0 - (-1.0_f64).exp());
    assert!(estimate.low <= value && value <= estimate.high && estimate.high - estimate.low < 1.01, "{estimate:?}");
}

#[test]
fn a_long_run_that_is_stopped_keeps_its_bounds() {
    let model = "mdp module m x : [0..1]; [] true -> 1e-10:(x'=1-x) + 1-1e-10:true;
        [] x=0 -> 2e-10:(x'=1) + 1-2e-10:true; endmodule rewards true : 1000 + x/2; endrewards Rmax=? [S]";
    let estimate = stopped(model, |now| now.message.contains("sweeps")).estimate.unwrap();
    let gain = 1000.0 + 1.0 / 3.0;
    assert!(999.9 < estimate.low && estimate.low <= gain && gain <= estimate.high && estimate.high < 1000.6);
}

#[test]
fn threads_change_no_digit() {
    let wide = "module a x : [0..3]; [] true -> 0.25:(x'=mod(x+1,4)) + 0.75:(x'=max(x-1,0)); endmodule
        module b = a [x=y] endmodule module c = a [x=z] endmodule module d = a [x=u] endmodule
        module e = a [x=v] endmodule module f = a [x=w] endmodule module g = a [x=t] endmodule
        rewards true : x+y; endrewards";
    for (kind, property) in [("mdp", "Rmax=? [C<=25]"), ("ctmc", "filter(sum, R=? [I=0.1])")] {
        let [one, three] = [1, 3].map(|threads| {
            let settings = Settings { threads: Some(threads), ..without(&["symmetry", "dead-variables"]) };
            answer_with(&settings, &format!("{kind} {wide}"), property)
        });
        assert_eq!(one.stats["states"], 1 << 14);
        assert_eq!((one.estimate.unwrap(), one.trace, one.stats), (three.estimate.unwrap(), three.trace, three.stats));
    }
}
