use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use serde_json::json;

use crate::RAMP;
use crate::support::{Folder, Run, column};

/// Only a search through all its states could show that `n` is never `m`.
const HUGE: &str = "var n: 0..1000000006 = 1; var m: 0..1000000006 = 0;
    automaton A { do n := mod(n * 5, 1000000007); do n := mod(n * 7, 1000000007); }
    check quick: reachable n == 5;";

fn huge(kind: &str, question: &str) -> String {
    format!("model {kind}; {HUGE} check slow: {question}; check late: reachable n == 7;")
}

fn endless_runs() -> [(String, &'static str); 3] {
    [
        (huge("hybrid", "never n == m"), "polyhedra"),
        (huge("mdp", "never n == m"), "numeric"),
        (
            huge("dtmc", "probability(eventually n == m within 1000000) with { engine: sample, epsilon: 0.0001 }"),
            "sample",
        ),
    ]
}

#[test]
fn the_time_limit_costs_one_check_in_every_engine() {
    for (model, engine) in endless_runs() {
        let run = Folder::with(&[("m.sure", &model)]).run("check m.sure --timeout 2 --format json");
        let report = run.json();
        assert_eq!((run.status, column(&report, "verdict")), (3, json!(["holds", "unknown", "holds"])), "{report}");
        assert_eq!(report["results"][1]["engine"], engine);
        assert!(report["results"][1]["reason"].as_str().unwrap().contains("time limit"), "{report}");
    }
}

#[test]
fn the_memory_limit_holds_in_the_engines_that_store_states() {
    for (model, _) in &endless_runs()[..2] {
        let report = Folder::with(&[("m.sure", model)]).check("m.sure --property slow --memory 50 --engine numeric");
        assert!(report["results"][0]["reason"].as_str().unwrap().contains("memory"), "{report}");
    }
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

#[test]
fn auto_samples_what_it_cannot_solve_in_time() {
    // Solving takes 10^10 steps, at the rate of states that hardly any run enters.
    let model = "ctmc module m x : [0..3]; [] x=0 -> 1:(x'=1) + 1e-9:(x'=2);
        [] x=2 -> 1e10:(x'=3); [] x=3 -> 1e10:(x'=2); endmodule P=? [F<=1 x=1]";
    let sampled = &Folder::with(&[("m.sm", model)]).check("m.sm --timeout 4.5 --epsilon 0.1")["results"][0];
    assert!(sampled["engine"] == "sample" && sampled["notes"][0].as_str().unwrap().contains("time limit"), "{sampled}");
    assert!((sampled["value"].as_f64().unwrap() - 0.632).abs() <= 0.1);
}

#[test]
fn auto_samples_what_only_sampling_can_answer() {
    let model = "ctmc module a x : bool; [] !x -> 1:(x'=true); endmodule module b = a [x=y] endmodule
        P=? [(F<=1 x) & (F<=2 y)]; P=? [G F x];";
    let report = Folder::with(&[("m.sm", model)]).check("m.sm --epsilon 0.05");
    assert_eq!(column(&report, "engine"), json!(["sample", "numeric"]));
    let both = (-1.0_f64).exp_m1() * (-2.0_f64).exp_m1();
    assert!((report["results"][0]["value"].as_f64().unwrap() - both).abs() <= 0.05, "{report}");
    assert!(report["results"][1]["reason"].as_str().unwrap().contains("general LTL"), "{report}");
}

#[cfg(unix)]
#[test]
fn ctrl_c_prints_what_is_known() {
    for (model, _) in endless_runs() {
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
