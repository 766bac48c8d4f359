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
