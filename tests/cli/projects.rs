use serde_json::json;

use crate::support::{Folder, column};
use crate::{COIN, HEADS, RAMP};

const CLOCK: &str =
    "automaton a contr_var: x; synclabs: ; loc l: while x <= top wait { x' == 1 }; initially: l & x == 0; end\n";
const QUERY: &str = "r = a.reachable; bad = a.{ l & x > 3 }; r.intersection_assign(bad); r.is_empty;\n";

#[test]
fn companions_come_in_any_order_and_any_case() {
    let by_kind = [("a.dtmc", "b.prop"), ("a.CTMC", "b.prctl"), ("a.mdp", "b.props")];
    let others = [("a.prism", "b.props"), ("a.PM", "b.PCTL"), ("a.nm", "b.csl"), ("a.sm", "b.txt")];
    for (model, properties) in by_kind.into_iter().chain(others) {
        let folder = Folder::with(&[(model, COIN), (properties, HEADS)]);
        for files in [format!("{model} {properties}"), format!("{properties} {model}")] {
            assert_eq!(column(&folder.check(&format!("{files} --const p=0.25")), "value"), json!([0.25]), "{files}");
        }
    }
}

#[test]
fn one_file_stands_for_its_group() {
    let folder = Folder::with(&[("coin.dtmc", COIN), ("coin-heads.props", HEADS), ("other.prism", "dtmc")]);
    for file in ["coin.dtmc", "coin-heads.props"] {
        assert_eq!(column(&folder.check(&format!("{file} --const p=0.25")), "name"), json!(["heads"]), "{file}");
    }
}

#[test]
fn phaver_files_keep_an_order_that_makes_sense() {
    let whole = format!("top := 2;\n{CLOCK}");
    let folder = Folder::with(&[("top.cfg", "top := 5;"), ("m.pha", CLOCK), ("whole.pha", &whole), ("q.cfg", QUERY)]);
    assert_eq!(column(&folder.check("top.cfg m.pha q.cfg"), "value"), json!([false]));
    assert_eq!(column(&folder.check("q.cfg whole.pha"), "value"), json!([true]));
}

#[test]
fn surely_toml_gives_companions_constants_and_options() {
    let config =
        "[options]\nengine = 'sample'\n\n[[model]]\nfiles = ['models/a.prism', 'b.props']\nconstants = { p = 0.25 }\n";
    let folder = Folder::with(&[("surely.toml", config), ("models/a.prism", COIN), ("b.props", HEADS)]);
    for files in ["models/a.prism", "b.props", "b.props models/../models/a.prism"] {
        let result = &folder.check(files)["results"][0];
        assert!(result["engine"] == "sample" && (result["value"].as_f64().unwrap() - 0.25).abs() <= 0.01, "{result}");
    }
    assert_eq!(column(&folder.check("b.props --const p=0.5 --engine numeric"), "value"), json!([0.5]));
}

#[test]
fn flags_beat_with_which_beats_surely_toml() {
    let model = "model dtmc; var n: 0..1 = 0; automaton A { do n := uniform in 0..1; }
        check plain: probability(next n == 1);
        check own: probability(next n == 1) with { delta: 0.25 };";
    let folder = Folder::with(&[("surely.toml", "[options]\nengine = 'sample'\ndelta = 0.5"), ("m.sure", model)]);
    assert_eq!(column(&folder.check("m.sure"), "confidence"), json!([0.5, 0.75]));
    assert_eq!(column(&folder.check("m.sure --delta 0.125"), "confidence"), json!([0.875, 0.875]));
}

#[test]
fn mistakes_in_surely_toml_are_named() {
    for (config, cause) in [
        ("[options]\nepsilom = 0.1", "unknown field `epsilom`"),
        ("[options]\ndelta = 7", "`delta` must lie"),
        ("[[model]]\nfiles = ['m.sure']\nconstants = { TIP = 1 }", "no such constant"),
        ("[[model]\n", "line 1"),
    ] {
        let run = Folder::with(&[("surely.toml", config), ("m.sure", RAMP)]).run("check m.sure");
        assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
    }
}
