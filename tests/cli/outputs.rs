//! No output costs the user a file.

use crate::support::{Folder, Run};
use crate::{COIN, HEADS, RAMP};

const CLOCK: &str = "automaton a contr_var: x; loc l: while x <= 2 wait { x' == 1 }; initially: l & x == 0; end
r = a.reachable;\n";
const QUERY: &str = "bad = a.{ l & x > 3 }; r.intersection_assign(bad); r.is_empty;\n";

/// Work of the user's that none of the calls reads, unless it says so.
const KEPT: &[(&str, &str)] = &[
    ("a.sure", RAMP),
    ("LOUD.SURE", RAMP),
    ("draft.prism", ""),
    ("coin.mdp", COIN),
    ("coin.props", HEADS),
    ("ball.xml", "<sspaceex/>"),
    ("ball.cfg", "system = ball"),
    ("surely.toml", "[[model]]\nfiles = ['coin.mdp', 'listed']\n"),
    ("listed", ""),
    ("a.sure.bak", RAMP),
    ("questions.txt", HEADS),
    ("read by the run", "// More of the script.\n"),
];

/// A call that would write to `path`, for each kind of output.
fn calls(folder: &Folder, path: &str) -> [Run; 3] {
    folder.write("m.pha", format!("{CLOCK}{QUERY}"));
    folder.write("prints.pha", format!("{CLOCK}r.print(\"{path}\", 0);\n"));
    let run = |model: &str, flags: &[&str]| {
        Run::from(folder.command("check").args(flags).args([model, "read by the run"]).output().unwrap())
    };
    [run("m.pha", &["--certificate", path]), run("m.pha", &["--report", path]), run("prints.pha", &[])]
}

#[test]
fn no_output_replaces_an_input_or_what_looks_like_one() {
    let folder = Folder::with(KEPT);
    folder.write("below/other", "");
    std::fs::hard_link(folder.path("read by the run"), folder.path("hard")).unwrap();
    let mut paths: Vec<&str> = KEPT.iter().map(|(name, _)| *name).collect();
    paths.extend(["below/../read by the run", "./a.sure", "hard", "new.sure", "absent/file", "below"]);
    #[cfg(unix)]
    for (target, link) in [("draft.prism", "soft"), ("read by the run", "alias"), ("new.sure", "dangling")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
        paths.push(link);
    }
    for path in paths {
        for run in calls(&folder, path) {
            assert!(run.status == 2 && run.stderr.contains("cannot write"), "{path}: {}", run.stderr);
            assert_eq!(run.stdout, "", "{path} is refused only after the work");
        }
        KEPT.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text, "{path}"));
        assert!(!folder.path("new.sure").exists(), "{path}");
    }
}

#[test]
fn a_forgotten_name_after_a_flag_does_not_cost_the_model() {
    let folder = Folder::with(&[("a.sure", RAMP), ("b.sure", RAMP)]);
    assert_eq!(folder.run("check --certificate a.sure b.sure").status, 2);
    assert_eq!(folder.read("a.sure"), RAMP);
}

#[test]
fn the_same_call_replaces_its_own_outputs() {
    let script = "r.print(\"set\", 0);\nr.print(\"rows\", 1);\na.print(\"automaton\");\na.print_graph(\"graph\");\n";
    let folder = Folder::with(&[("m.pha", &format!("{CLOCK}{script}{QUERY}"))]);
    let names = ["set", "rows", "automaton", "graph", "proof", "page"];
    let call = || {
        let run = folder.run("check m.pha --certificate proof --report page");
        assert_eq!(run.status, 0, "{}", run.stderr);
    };
    call();
    names.iter().for_each(|name| folder.write(name, folder.read(name) + "\nstale"));
    call();
    names.iter().for_each(|name| assert!(!folder.read(name).ends_with("stale"), "{name}"));
}

#[test]
fn two_outputs_of_a_run_never_share_a_file() {
    let folder = Folder::with(&[("m.pha", &format!("{CLOCK}{QUERY}")), ("below/other", "")]);
    let run = folder.run("check m.pha --certificate out --report below/../out");
    assert!(run.status == 2 && run.stderr.contains("the report goes there too"), "{}", run.stderr);
    assert!(run.stdout.is_empty() && !folder.path("out").exists());

    let printed = std::fs::File::create(folder.path("results")).unwrap();
    let run = Run::from(folder.command("check m.pha --report results").stdout(printed).output().unwrap());
    assert!(run.status == 2 && run.stderr.contains("what surely prints"), "{}", run.stderr);

    folder
        .write("m.pha", format!("{CLOCK}r.print(\"ends\", 2);\nr.print(\"./ends\", 0);\nr.print(\"proof\");\n{QUERY}"));
    let run = folder.run("check m.pha --certificate proof");
    assert_eq!((run.status, run.stderr.matches("goes there too").count()), (2, 2), "{}", run.stderr);
    assert!(folder.read("ends") == "0\n2\n" && folder.read("proof").contains("(check-sat)"));
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_device_takes_any_output() {
    let folder = Folder::with(&[("m.sure", RAMP)]);
    std::os::unix::fs::symlink("page.html", folder.path("latest")).unwrap();
    for arguments in ["--report latest", "--report latest", "--report /dev/null --certificate /dev/null"] {
        assert_eq!(folder.run(&format!("check m.sure --property bounded {arguments}")).status, 0, "{arguments}");
    }
    assert!(folder.path("latest").is_symlink() && folder.read("page.html").contains("bounded"));
}
