use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use serde_json::json;
use surely_checker::Session;
use surely_engine::{Budget, Settings};
use surely_lang::{Language, Request, Source};
use surely_model::{Options, STACK_BYTES};

use crate::RAMP;
use crate::support::{Folder, Run, column};

/// Only a search through all its states could show that `n` is never `m`.
const HUGE: &str = "var n: 0..1000000006 = 1; var m: 0..1000000006 = 0;
    automaton A { do n := mod(n * 5, 1000000007); do n := mod(n * 7, 1000000007); }
    check quick: reachable n == 5;";

fn huge(kind: &str, question: &str) -> String {
    format!("model {kind}; {HUGE} check slow: {question}; check late: reachable n == 7;")
}

/// Each with the engine that it keeps busy. `options` are those of the endless check.
fn endless_runs(options: &str) -> [(String, &'static str); 4] {
    let never = format!("never n == m with {{ {options} }}");
    let chance = "probability(eventually n == m within 1000000)";
    [
        (huge("hybrid", &never), "zones"),
        (huge("hybrid", &format!("never n == m with {{ engine: polyhedra, {options} }}")), "polyhedra"),
        (huge("mdp", &never), "numeric"),
        (huge("dtmc", &format!("{chance} with {{ engine: sample, epsilon: 0.0001, {options} }}")), "sample"),
    ]
}

#[test]
fn the_time_limit_costs_one_check_in_every_engine() {
    for (model, engine) in endless_runs("timeout: 0.2") {
        let run = Folder::with(&[("m.sure", &model)]).run("check m.sure --format json");
        let report = run.json();
        assert_eq!((run.status, column(&report, "verdict")), (3, json!(["holds", "unknown", "holds"])), "{report}");
        let (stopped, reason) = (&report["results"][1], report["results"][1]["reason"].as_str().unwrap());
        // On a busy machine an engine may be left behind before it has noticed the stop.
        assert!(
            reason.contains("time limit") && (stopped["engine"] == engine || reason.contains("long step")),
            "{report}"
        );
    }
}

#[test]
fn the_flag_sets_the_time_limit_too() {
    let folder = Folder::with(&[("m.sure", &huge("hybrid", "never n == m"))]);
    let report = folder.check("m.sure --property slow --timeout 0.05");
    assert!(report["results"][0]["reason"].as_str().unwrap().contains("time limit"), "{report}");
}

/// A box with 2^24 corners.
const CUBE: &str = "model hybrid; const N = 24; real x[i in 1..N] in [0, 1]; clock t;
    automaton A { for i in 1..N { flow x[i]' in [1, 2]; invariant x[i] <= 5 + i; when x[i] >= 3 do x[i] := 0; } }
    check slow: range(sum(i in 1..N: x[i]) - t);";

#[test]
fn the_memory_limit_holds_in_the_engines_that_store_states_and_is_named() {
    for model in [huge("hybrid", "never n == m"), huge("mdp", "never n == m"), CUBE.to_owned()] {
        let flags = if model.contains("mdp") { "--engine numeric" } else { "" };
        let report = Folder::with(&[("m.sure", &model)]).check(&format!("m.sure --property slow --memory 50 {flags}"));
        let reason = report["results"][0]["reason"].as_str().unwrap();
        assert!(reason.contains("may use 50 MB; `--memory MB`"), "{report}");
    }
}

#[test]
fn a_check_is_not_stopped_for_the_memory_of_the_one_before() {
    let model =
        format!("model hybrid; {HUGE} check slow: never n == m; check late: reachable n == 5 * 5 * 5 * 7 * 7 * 7;");
    let report = Folder::with(&[("m.sure", &model)]).check("m.sure --memory 60");
    assert_eq!(column(&report, "verdict"), json!(["holds", "unknown", "holds"]), "{report}");
}

#[test]
fn auto_samples_what_does_not_fit_and_else_names_the_large_variables() {
    let folder = Folder::with(&[("m.sure", &huge("dtmc", "probability(next (eventually n == 35 within 900))"))]);
    let sampled = &folder.check("m.sure --property slow --memory 80 --epsilon 0.05")["results"][0];
    assert!(sampled["engine"] == "sample" && sampled["notes"][0].as_str().unwrap().contains("too large"), "{sampled}");
    assert!((sampled["value"].as_f64().unwrap() - 0.5).abs() <= 0.05);

    folder.write("m.sure", huge("mdp", "max probability(eventually n == m)"));
    let refused = &folder.check("m.sure --property slow --memory 80")["results"][0];
    assert!(refused["verdict"] == "unknown" && refused["reason"].as_str().unwrap().contains("`n`"), "{refused}");
}

/// No watch keeps the time limit here, so it ends the solving and leaves sampling all the time that it needs.
#[test]
fn auto_samples_what_it_cannot_solve_in_time() {
    let text = "dtmc module m n : [0..2000000000]; s : [0..2];
        [] s=0 & n<2000000000 -> 0.5:(n'=n+1) + 0.125:(s'=1) + 0.375:(s'=2); endmodule P=? [F s=1]";
    let sources = [Source { name: "m.pm".into(), language: Language::Prism, text: text.into() }];
    let options = Options { timeout: Some(0.001), epsilon: Some(0.05), ..Options::default() };
    let answer = move || {
        let model = surely_lang::read(Request { sources: &sources, constants: &[], full_index: false }).model.unwrap();
        Session::new(&model).check(0, &Settings { options, ..Settings::default() }, &Budget::default())
    };
    let sampled = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(answer).unwrap().join().unwrap();
    assert!(sampled.engine.as_deref() == Some("sample") && sampled.notes[0].contains("time limit"), "{sampled:?}");
    assert!((sampled.value().unwrap() - 0.25).abs() <= 0.05);
}

#[test]
fn auto_samples_what_only_sampling_can_answer() {
    let model = "ctmc module a x : bool; [] !x -> 1:(x'=true); endmodule module b = a [x=y] endmodule
        P=? [(F<=1 x) & (F<=2 (y & X true))]; P=? [G F x];";
    let report = Folder::with(&[("m.sm", model)]).check("m.sm --epsilon 0.05");
    assert_eq!(column(&report, "engine"), json!(["sample", "numeric"]));
    let both = (-1.0_f64).exp_m1() * (-2.0_f64).exp_m1();
    assert!((report["results"][0]["value"].as_f64().unwrap() - both).abs() <= 0.05, "{report}");
    assert_eq!(report["results"][1]["value"].as_f64(), Some(1.0), "{report}");
}

#[cfg(unix)]
#[test]
fn ctrl_c_prints_what_is_known() {
    for (model, _) in endless_runs("seed: 1") {
        let folder = Folder::with(&[("m.sure", &model)]);
        let mut child = folder.command("check m.sure").stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdout, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        stdout.read_line(&mut text).unwrap();
        assert!(
            std::process::Command::new("sh")
                .arg("-c")
                .arg(format!("kill -INT {}", child.id()))
                .status()
                .unwrap()
                .success()
        );
        stdout.read_to_string(&mut text).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(3));
        assert!(
            text.contains("✓ quick: holds") && text.contains("? slow: unknown") && text.contains("cancelled"),
            "{text}"
        );
    }
}

#[test]
fn a_closed_pipe_is_a_plain_error() {
    let folder = Folder::with(&[("m.sure", RAMP)]);
    for arguments in ["check m.sure", "check m.sure --format json", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(folder.command(arguments).stdout(writer).output().unwrap());
        assert!(run.status == 2 && run.stderr.starts_with("error: cannot write to standard output"), "{}", run.stderr);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_plain_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let run = Run::from(Folder::with(&[("m.sure", RAMP)]).command("check m.sure").stdout(full).output().unwrap());
    assert!(run.status == 2 && run.stderr.contains("No space left"), "{}", run.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn decision_diagrams_step_aside_where_addresses_are_limited() {
    let model = "model dtmc; var n: 0..2 = 0;
        automaton A { when n == 0 choose { 0.25: do n := 1; 0.75: do n := 2; } }
        check probability(eventually n == 1);";
    let folder = Folder::with(&[("m.sure", model)]);
    // There is no room for the nodes, and then none for the threads.
    for (limit, memory, is_symbolic) in
        [("", 4000, true), ("ulimit -v 1500000;", 4000, false), ("ulimit -v 1900000;", 100, false)]
    {
        let script =
            format!("{limit} exec \"$0\" check m.sure --threads 1 --with symbolic --format json --memory {memory}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_surely")]).current_dir(folder.path(""));
        let run = Run::from(shell.env_remove("OXIDD_STACK_SIZE").output().unwrap());
        assert!(run.status == 0 && run.stdout.contains("1/4") && !run.stderr.contains("panic"), "{}", run.stderr);
        assert_eq!(run.stdout.contains("\"blocks\""), is_symbolic, "{}", run.stdout);
    }
}
