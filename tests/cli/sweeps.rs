use serde_json::json;

use crate::support::{Folder, column};
use crate::{COIN, HEADS, RAMP};

#[test]
fn a_sweep_gives_one_result_for_each_setting_in_order() {
    let folder = Folder::with(&[("m.sure", RAMP)]);
    for threads in [1, 3] {
        let report = folder.check(&format!("m.sure --property low --const TOP=2:6 --threads {threads}"));
        assert_eq!(column(&report, "value"), json!([true, true, true, false, false]));
        assert_eq!(column(&report, "constants")[3], json!({ "TOP": "5" }));
    }
}

#[test]
fn steps_and_lists_are_exact() {
    let folder = Folder::with(&[("coin.prism", COIN), ("coin.props", HEADS)]);
    let report = folder.check("coin.prism coin.props --const p=0.1:0.1:0.3,0.75");
    for (position, p) in [0.1, 0.2, 0.3, 0.75].into_iter().enumerate() {
        let result = &report["results"][position];
        assert_eq!(result["constants"]["p"], p.to_string());
        assert!((result["value"].as_f64().unwrap() - p).abs() < 1e-9);
    }
}

#[test]
fn a_bad_setting_costs_only_itself() {
    let folder = Folder::with(&[("m.sure", &RAMP.replace("const TOP = 5;", "const TOP = 6 / N; const N = 1;"))]);
    let run = folder.run("check m.sure --property height --const N=2,0,3 --format json");
    assert_eq!((run.status, column(&run.json(), "exact")), (2, json!(["[0, 3]", "[0, 2]"])));
    assert_eq!(run.json()["diagnostics"][0]["constants"], json!({ "N": "0" }));
}

#[test]
fn a_sweep_in_surely_toml_prints_as_csv_and_a_flag_beats_it() {
    let config = "[[model]]\nfiles = ['coin.prism', 'coin.props']\nsweep = { p = '1e-6:x100:1e-2' }";
    let folder = Folder::with(&[("coin.prism", COIN), ("coin.props", HEADS), ("surely.toml", config)]);
    let table = |arguments: &str| -> Vec<Vec<String>> {
        let printed = folder.run(&format!("check {arguments} --format csv")).stdout;
        printed.lines().map(|line| line.split(',').map(str::to_owned).collect()).collect()
    };
    let rows = table("coin.props");
    assert_eq!(rows[0], ["p", "check", "verdict", "value", "low", "high", "confidence", "summary"]);
    let numbers = |column: usize| rows[1..].iter().map(|row| row[column].parse().unwrap()).collect::<Vec<f64>>();
    assert_eq!([numbers(0), numbers(3)], [[1e-6, 1e-4, 1e-2]; 2]);
    assert_eq!(table(".")[1][..3], ["coin.prism", "1e-6", "heads"]);
    assert_eq!(table("coin.props --const p=0.5")[1][..3], ["heads", "value", "0.5"]);
    assert_eq!(table("coin.props --const p=0.5,soon")[2][..3], ["soon", "", "error"]);
}
