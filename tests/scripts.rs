//! What PHAVer scripts print and write through the command line.

mod support;

use serde_json::json;
use support::{Folder, column};

const RAMP: &str = "automaton a contr_var: x; loc l: while x <= 2 wait { x' == 1 }; initially: l & x == 0; end
r = a.reachable;\n";

fn with_script(script: &str) -> Folder {
    Folder::with(&[("m.pha", &format!("{RAMP}{script}"))])
}

#[test]
fn prints_stand_in_source_order_among_the_results() {
    let folder = with_script("echo \"before\";\nr.is_empty; r.print; echo \"after\";\n");
    let run = folder.run("check m.pha");
    let places = ["before", "r.is_empty", "l & x >= 0 & x <= 2", "after"].map(|text| run.stdout.find(text));
    assert!(run.status == 0 && places[0].is_some() && places.is_sorted(), "{}", run.stdout);
    assert_eq!(column(&folder.check("m.pha"), "value"), json!([false]));
    assert!(!folder.run("check m.pha --property 1").stdout.contains("before"));
}

#[test]
fn a_script_writes_in_the_working_folder() {
    let folder = with_script("r.print(\"plots/ends\", 2);\n");
    folder.write("plots/ends", "old");
    assert_eq!(folder.run("check m.pha --format json").status, 0);
    assert_eq!(folder.read("plots/ends"), "0\n2\n");
}

#[test]
fn a_script_writes_nowhere_else() {
    let folder = Folder::with(&[("kept", "old"), ("work/.hidden", "old")]);
    let mut paths = vec!["../kept", "../new", ".hidden", "m.pha", "missing/file", "."];
    #[cfg(unix)]
    for (target, link) in [("../kept", "work/link"), ("..", "work/up"), ("../new", "work/dangling")] {
        std::os::unix::fs::symlink(target, folder.path(link)).expect("a link is made");
        paths.push(if target == ".." { "up/new" } else { &link["work/".len()..] });
    }
    for path in paths {
        let text = format!("{RAMP}r.print(\"{path}\");\n");
        folder.write("work/m.pha", &text);
        let output = folder.command("check m.pha").current_dir(folder.path("work")).output();
        let run = support::Run::from(output.expect("the binary runs"));
        assert!(run.status == 2 && run.stderr.contains("cannot write"), "{path}: {}", run.stderr);
        assert_eq!(
            [folder.read("kept"), folder.read("work/.hidden"), folder.read("work/m.pha")],
            ["old", "old", &text]
        );
        assert!(!folder.path("new").exists());
    }
}

#[test]
fn a_sweep_writes_nothing() {
    let folder = with_script("k := 1; s = a.{ l & x == k }; s.print(\"out\");\n");
    let run = folder.run("check m.pha --const k=1,2");
    assert!(run.stderr.contains("a sweep writes no files") && !folder.path("out").exists(), "{}", run.stderr);
}
