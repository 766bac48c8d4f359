use serde_json::json;

use crate::support::{Folder, column};
use crate::{COIN, HEADS, RAMP};

fn coin(p: f64) -> String {
    COIN.replace("double p", &format!("double p = {p}"))
}

fn project() -> Folder {
    Folder::with(&[
        ("ramp.sure", RAMP),
        ("coins/coin.1.pm", &coin(0.25)),
        ("coins/coin.2.pm", &coin(0.5)),
        ("coins/coin.props", HEADS),
        ("lib/Perl.pm", "package Perl;\n1;\n"),
        ("lib/pom.xml", "<project/>"),
        ("lib/setup.cfg", "[metadata]\nname = x\n"),
        (".hidden/broken.sure", "model"),
        ("target/broken.sure", "model"),
        ("target/CACHEDIR.TAG", ""),
    ])
}

#[test]
fn a_folder_or_nothing_means_every_model_with_one_summary() {
    let folder = project();
    for arguments in ["check", "check ."] {
        let run = folder.run(arguments);
        assert_eq!((run.status, run.stderr.as_str()), (1, ""));
        assert!(run.stdout.starts_with("coins/coin.1.pm, coins/coin.props\n= heads: 0.25"), "{}", run.stdout);
        let end = "\nramp.sure: 1 violated\n3 models, 5 checks: 1 holds, 3 values, 1 violated\n";
        assert!(run.stdout.ends_with(end), "{}", run.stdout);
    }
    let report = folder.check("coins");
    assert_eq!(column(&report, "value"), json!([0.25, 0.5]));
    assert_eq!(column(&report, "model"), json!(["coins/coin.1.pm", "coins/coin.2.pm"]));
    assert_eq!(column(&folder.check("coins ramp.sure coins"), "name").as_array().unwrap().len(), 5);
}

#[test]
fn a_broken_model_costs_only_itself_and_fails_the_run() {
    for (name, text, cause) in [
        ("a.sure", "model", "a.sure: not checked, because of errors"),
        ("sub/surely.toml", "[[model]]\nfiles = ['gone.sure']", "1 other error"),
        ("coins/other.props", HEADS, "1 other error"),
        ("coins/odd.props", "?", "1 other error"),
        ("sub/target/a.sure", "model", "a.sure: not checked"),
        ("lib/lonely.pctl", HEADS, "not checked"),
    ] {
        let folder = project();
        folder.write(name, text);
        let run = folder.run("check");
        assert!(run.status == 2 && run.stdout.contains(cause) && run.stdout.contains("5 checks"), "{}", run.stdout);
        folder.write("surely.toml", format!("exclude = ['{name}', 'sub', 'ramp.sure']"));
        assert_eq!(folder.run("check").status, 0, "{name}");
    }
}

#[test]
fn a_folder_in_which_nothing_is_checked_does_not_pass() {
    let folder = project();
    folder.write("idle/coin.pm", coin(0.5));
    for (arguments, cause) in [
        ("lib", "no model in"),
        ("idle", "no model has a check"),
        (". --property tails", "no model has a check `tails`"),
        (". --const TIP=1", "no model has such a constant"),
    ] {
        let run = folder.run(&format!("check {arguments}"));
        assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn each_model_of_a_folder_takes_the_flags_that_concern_it() {
    let folder = project();
    let report = folder.check(". --const TOP=4 --const p=0.125 --property low --property heads");
    assert_eq!(column(&report, "value"), json!([0.125, 0.125, true]));
}

#[test]
fn a_property_file_that_fits_several_goes_with_the_named_or_the_listed_one() {
    let folder = project();
    assert_eq!(column(&folder.check("coins/coin.2.pm"), "value"), json!([0.5]));
    let run = folder.run("check coins/coin.props");
    assert!(run.status == 2 && run.stderr.contains("several models: coin.1.pm, coin.2.pm"), "{}", run.stderr);
    folder.write("surely.toml", "[[model]]\nfiles = ['coins/coin.1.pm', 'coins/coin.props']");
    assert_eq!(column(&folder.check("coins/coin.props"), "value"), json!([0.25]));
}

#[test]
fn listing_a_model_of_a_family_costs_none_its_checks() {
    let (alone, paired) = ("[[model]]\nfiles = ['coin.1.pm']\n", "[[model]]\nfiles = ['coin.2.pm', 'coin.props']\n");
    for config in [alone, paired, &format!("{alone}{paired}")] {
        let folder = project();
        folder.write("coins/surely.toml", config);
        assert_eq!(column(&folder.check("coins"), "value"), json!([0.25, 0.5]), "{config}");
    }
}

#[test]
fn an_entry_that_a_nearer_surely_toml_overrules_is_an_error() {
    let folder = project();
    folder.write("surely.toml", "[[model]]\nfiles = ['coins/coin.1.pm']\nconstants = { p = 1 }");
    folder.write("coins/surely.toml", "");
    let run = folder.run("check");
    assert!(run.status == 2 && run.stderr.contains("counts; list it there"), "{}", run.stderr);
}

#[test]
fn a_model_with_no_check_is_named_and_a_table_tells_companions_apart() {
    let folder = project();
    folder.write("idle/coin.pm", coin(0.5));
    assert!(folder.run("check").stdout.contains("\nidle/coin.pm: no checks\n"));
    folder.write("coins/coin.1.props", HEADS);
    let table = folder.run("check coins --format csv").stdout;
    assert!(table.starts_with("model,companion,check"), "{table}");
    assert!(table.contains("coins/coin.1.pm,coins/coin.1.props,heads"), "{table}");
}

#[test]
fn a_property_file_that_surely_toml_does_not_list_is_still_checked() {
    let config = "[[model]]\nfiles = ['coin.pm', 'coin.props']\nconstants = { p = 0.25 }";
    let more = "\"tails\": P=? [ F s=2 ];";
    let folder =
        Folder::with(&[("coin.pm", COIN), ("coin.props", HEADS), ("coin-2.props", more), ("surely.toml", config)]);
    assert_eq!(column(&folder.check(""), "value"), json!([0.75, 0.25]));
}
