//! `--certificate`, checked by a real z3: `cargo test --test certificates`.

mod support;

use std::process::Command;

use support::{Folder, column, example};

const RAMP: &str = "model hybrid;
const TOP = 2;
real x = 0;
automaton A { invariant x <= TOP; flow x' == 1; }
check low: never x > 3;\n";

/// Leaves the exact forward search, whose invariant is the reachable set.
const EXACT: &str = "--without constraint-hull,convex-hull,location-graph,backward,dead-variables";

/// Each is safe, and between them they use every kind of obligation. No two locations have the same states.
const MODELS: [(&str, &str); 6] = [
    (
        "partners.sure",
        "model hybrid;
        var n: 0..3 = 0; var seen[i in 1..2]: bool = false; clock t; action step; broadcast action ring;
        automaton Bell { invariant t <= 2; emit ring when t >= 1 and n < 2 do t := 0, n := n + 1; }
        automaton Ear[i in 1..2] { on ring when n == i - 1 do seen[i] := true; }
        automaton Left { initial mode a { on step when n == 2 goto b; } mode b {} }
        automaton Right { initial mode a { on step goto b; } mode b {} }
        check c: never seen[2] and not seen[1] or Right in b and n < 2;",
    ),
    (
        "choices.sure",
        "model hybrid;
        real x = 0; var k: 1..2 = 1; param p in [1, 2];
        automaton A {
          initial urgent mode a { do x := any in [0, p], k := any in 1..2 goto b; }
          mode b { invariant x <= 3; flow x' in [k, 2 * k]; when x >= 3 choose { 0.5: do x := min(x, p) goto c; 0.5: goto d; } }
          mode c {}
          mode d { invariant x >= 1; flow -1 < x' < 0; }
        }
        check c: always x <= 3 and (A in c implies x >= 1);",
    ),
    (
        "gap.sure",
        "model hybrid; real x = 0;
        automaton A { invariant x <= 1 or 1 < x and x < 2 or x > 2; flow x' == 1; }
        check c: never x > 2;",
    ),
    (
        "urgent.pha",
        "automaton a contr_var: x; input_var: u;
        loc l: while true wait { x' == 1 }; when x >= 2 ASAP sync TAU do { 0 <= x' <= x } goto m;
        loc m: while true wait { x' == 0 };
        initially: l & x == 0; end
        r = a.reachable; s = a.{ $ & x > 2 }; r.is_intersecting(s);",
    ),
    (
        "step.sure",
        "model hybrid; clock x; real y = 1;
        automaton A { invariant x <= 5 or y <= (if x < 1 then 10 else 0); }
        check c: never x > 5;",
    ),
    (
        "ledge.sure",
        "model hybrid; clock x; clock y;
        automaton A { invariant (if y < 4 then x else 0) <= 3; }
        check c: never x > 3;",
    ),
];

fn certificate(folder: &Folder, arguments: &str) -> String {
    let run = folder.run(&format!("check {arguments} --certificate proof.smt2"));
    assert_eq!(run.status, 0, "{arguments}: {}{}", run.stdout, run.stderr);
    folder.read("proof.smt2")
}

/// Whether z3 answers `unsat` to every obligation. Any answer but that and `sat` is a failure.
fn z3_accepts(folder: &Folder, certificate: &str) -> bool {
    folder.write("given.smt2", certificate);
    let output = Command::new("z3").arg(folder.path("given.smt2")).output().expect("z3 is installed");
    let answers = String::from_utf8_lossy(&output.stdout);
    assert!(answers.lines().all(|answer| matches!(answer, "sat" | "unsat")), "{answers}");
    assert_eq!(answers.lines().count(), certificate.matches("(check-sat)").count());
    answers.lines().all(|answer| answer == "unsat")
}

/// The text before the invariant's body, the body, and the rest.
fn around_claim(certificate: &str) -> [&str; 3] {
    let after = |from: usize, text| from + certificate[from..].find(text).expect("the certificate has a claim");
    let start = after(after(0, "(define-fun claim"), "\n");
    let end = after(start, ")\n\n;");
    [&certificate[..start], &certificate[start..end], &certificate[end..]]
}

#[test]
fn z3_accepts_every_safe_example() {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).expect("the examples are there");
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut accepted = 0;
    for name in names.filter(|name| name.ends_with(".sure") && example(name).contains("model hybrid;")) {
        let folder = Folder::with(&[(&name, &example(&name))]);
        let report = folder.check(&name);
        for (position, verdict) in column(&report, "verdict").as_array().into_iter().flatten().enumerate() {
            let line = report["results"][position]["line"].as_u64().unwrap_or_default() as usize;
            let text = example(&name);
            let property =
                text.lines().nth(line - 1).and_then(|line| line.split_once(": ")).map_or("", |check| check.1);
            let is_safety = property.starts_with("never") || property.starts_with("always");
            if verdict == "holds" && is_safety && !["thermostat.sure", "bouncing_ball.sure"].contains(&name.as_str()) {
                let proof = certificate(&folder, &format!("{name} --property {}", position + 1));
                assert!(z3_accepts(&folder, &proof), "{name}: {property}");
                accepted += 1;
            }
        }
    }
    assert!(accepted >= 5, "only {accepted} checks were certified");
}

#[test]
fn z3_accepts_the_invariant_of_every_route() {
    let folder = Folder::with(&MODELS);
    let routes = ["", EXACT, "--without forward,location-graph,backward", "--without forward,convex-hull"];
    for (name, _) in MODELS {
        for route in routes {
            assert!(z3_accepts(&folder, &certificate(&folder, &format!("{name} {route}"))), "{name} {route}");
        }
    }
    folder.write("two.sure", format!("{RAMP}check high: always x >= 0;"));
    let both = certificate(&folder, "two.sure");
    assert!(both.contains("for: low") && both.contains("for: high") && z3_accepts(&folder, &both));
}

/// An obligation that left out some step would let an invariant pass that lacks the step's target.
#[test]
fn z3_refutes_an_invariant_that_lacks_any_reachable_location() {
    let folder = Folder::with(&MODELS);
    for (name, _) in MODELS {
        let proof = certificate(&folder, &format!("{name} {EXACT}"));
        let [before, claim, after] = around_claim(&proof);
        for location in claim.lines().filter(|line| line.starts_with("    (")) {
            let tampered = format!("{before}(and {claim} (not {})){after}", balanced(location));
            assert!(!z3_accepts(&folder, &tampered), "{name} without {location}");
        }
        assert!(!z3_accepts(&folder, &format!("{before} true{after}")), "{name} with every state");
    }
}

/// The last line of a claim also closes the union.
fn balanced(line: &str) -> &str {
    &line[..line.len() - (line.matches(')').count() - line.matches('(').count())]
}

#[test]
fn z3_refutes_an_invariant_that_a_delay_leaves() {
    let folder = Folder::with(&[("ramp.sure", RAMP), MODELS[2], MODELS[3], MODELS[4]]);
    let limits =
        [("ramp.sure", "<=", 1.9), ("gap.sure", "<=", 1.0), ("urgent.pha", "<=", 1.9), ("step.sure", "<", 1.0)];
    for (name, sign, limit) in limits {
        let proof = certificate(&folder, &format!("{name} {EXACT}"));
        let [before, claim, after] = around_claim(&proof);
        assert!(!z3_accepts(&folder, &format!("{before}(and {claim} ({sign} |x@0| {limit:.1})){after}")), "{name}");
    }
}

#[test]
fn what_is_not_proved_gets_no_certificate() {
    let (thermostat, die) = (example("thermostat.sure"), example("die.sure"));
    let folder = Folder::with(&[("ramp.sure", RAMP), ("thermostat.sure", &thermostat), ("die.sure", &die)]);
    let cases = [
        ("ramp.sure --const TOP=4", 1, "is not proved safe"),
        ("ramp.sure --const TOP=1,2", 2, "one value for each constant"),
        ("thermostat.sure --property 2", 2, "needs piecewise-constant flows"),
        ("die.sure", 2, "needs a safety check of a hybrid model"),
    ];
    for (arguments, status, words) in cases {
        let run = folder.run(&format!("check {arguments} --certificate proof.smt2"));
        assert!(run.status == status && run.stderr.contains(words), "{arguments}: {}", run.stderr);
        assert!(!folder.path("proof.smt2").exists());
    }
    assert_eq!(folder.run("check ramp.sure --certificate ramp.sure").status, 2);
    assert_eq!(folder.read("ramp.sure"), RAMP);
}

#[test]
fn a_certificate_has_an_obligation_for_the_start_each_delay_each_edge_and_the_property() {
    let folder = Folder::with(&MODELS);
    let proof = certificate(&folder, "urgent.pha");
    assert_eq!(proof.matches("(check-sat)").count(), 1 + 2 + 1 + 1);
    assert!(!around_claim(&proof)[1].is_empty());
}
