//! Models of several files, and entries of tables from the command line.

use serde_json::json;

use crate::support::{Folder, column};

const COIN: &str = "import \"odds.sure\";
template Coin(which) {
  var heads: bool = false, tossed: bool = false;
  when not tossed choose { ODDS[which]: do heads := true, tossed := true; 1 - ODDS[which]: do tossed := true; }
}
";
const MODEL: &str = "model dtmc;
import \"parts é/coin.sure\";
import \"./parts é/../parts é/odds.sure\";
automaton C[i in 0..1] = Coin(i);
check both: probability(eventually C[0].heads and C[1].heads);
const _OWN = 1;
";

fn project() -> Folder {
    let odds = "\u{feff}const ODDS = [1/2, 1/4], SPARE = 1;\r\n";
    Folder::with(&[("m.sure", MODEL), ("parts é/coin.sure", COIN), ("parts é/odds.sure", odds)])
}

#[test]
fn a_file_is_read_once_from_beside_its_importer() {
    let folder = project();
    for arguments in ["m.sure", "."] {
        let report = folder.check(arguments);
        assert_eq!((column(&report, "exact"), &report["diagnostics"]), (json!(["1/8"]), &json!([])));
    }
}

#[test]
fn one_entry_of_a_table_can_be_set_or_swept() {
    let folder = project();
    assert_eq!(column(&folder.check("m.sure --const ODDS[1]=1/3,1"), "exact"), json!(["1/6", "1/2"]));
    assert_eq!(column(&folder.check(". --const ODDS=[1,1],ODDS[0]=1/3"), "exact"), json!(["1/3"]));
    for (wish, words) in
        [("ODDS[2]=1", "no such entry"), ("ODDS[0]=true", "does not fit"), ("ODDS[i]=1", "whole number")]
    {
        let run = folder.run(&format!("check m.sure --const {wish}"));
        assert!(run.status > 1 && run.stderr.contains(words), "{}", run.stderr);
    }
}

#[test]
fn a_trace_names_the_part_that_has_an_edge() {
    let folder = project();
    folder.write("m.sure", format!("{MODEL}check tails: never C[0].heads;"));
    assert!(folder.run("check m.sure").stdout.contains("(line coin.sure:4)"));
}

#[test]
fn a_part_is_no_model() {
    let folder = Folder::with(&[("part.sure", "const N = 1;")]);
    for (arguments, words) in [("check part.sure", "it is a part"), ("check", "there is no model")] {
        let run = folder.run(arguments);
        assert!(run.status > 1 && run.stderr.contains(words), "{}", run.stderr);
    }
    assert_eq!(folder.run("fmt part.sure").status, 0);
}

#[test]
fn mistakes_are_shown_in_the_file_that_has_them() {
    for (odds, words) in [
        (
            "import \"coin.sure\"; const ODDS = [1, 1];",
            &["odds.sure:1:8", "imports itself", "by way of this import"][..],
        ),
        ("model dtmc; const ODDS = [1, 1];", &["odds.sure:1:1", "has no `model` statement"]),
        ("const ODDS = [1, 1]; check always true;", &["a check belongs in the model's own file"]),
        ("const ODDS = [1, 1], _OWN = 1;", &["m.sure:6:7", "`_OWN` is declared twice", "odds.sure:1:22"]),
        ("const ODDS = [1, 2];", &["coin.sure:4:", "cannot be negative", "in the instance `C[1]`"]),
        ("import \"../notes.txt\";", &["it is not a `.sure` file"]),
        ("import \"gone.sure\";", &["cannot read `gone.sure`"]),
    ] {
        let folder = project();
        folder.write("notes.txt", "secret");
        folder.write("parts é/odds.sure", odds);
        let run = folder.run("check m.sure");
        assert_eq!(run.stderr.matches("error[").count(), 1, "{}", run.stderr);
        assert!(run.status > 1 && words.iter().all(|words| run.stderr.contains(words)), "{}", run.stderr);
    }
}

#[test]
fn a_chain_of_imports_ends_at_the_limit() {
    let folder = Folder::with(&[("m.sure", "model dtmc; import \"0.sure\";")]);
    (0..1_100).for_each(|link| folder.write(&format!("{link}.sure"), format!("import \"{}.sure\";", link + 1)));
    assert!(folder.run("check m.sure").stderr.contains("past the limit of 1000 files"));
}
