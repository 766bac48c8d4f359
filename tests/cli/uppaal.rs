//! UPPAAL's files, from their text to their verdicts.

use serde_json::json;

use crate::support::{Folder, column};

const BUS: &str = include_str!("../../examples/uppaal/bus.xml");
const LAMP: &str = include_str!("../lsp/models/lamp.xml");
const QUERIES: &str = include_str!("../lsp/models/lamp.q");

/// A sensor waits for the frames of all others, and then sends its own.
#[test]
fn the_bus_meets_its_deadline_with_three_sensors_only() {
    let folder = Folder::with(&[("bus.xml", BUS)]);
    for (sensors, verdict) in [(2, "holds"), (3, "holds"), (4, "violated")] {
        assert_eq!(
            column(&folder.check(&format!("bus.xml --const N={sensors} --property 2")), "verdict"),
            json!([verdict])
        );
    }
    assert_eq!(column(&folder.check("bus.xml --property 5"), "value"), json!([8.0]));
    folder.write("bus.xml", BUS.replace("urgent chan", "chan"));
    let run = folder.run("check bus.xml --property 2");
    assert!(run.status == 1 && !run.stdout.contains("&lt;"), "{}", run.stdout);
}

#[test]
fn a_named_query_file_replaces_the_queries_of_the_model_and_a_folder_asks_both() {
    let folder = Folder::with(&[("lamp.xml", LAMP), ("lamp.q", QUERIES), ("data/trades.q", "select from trades")]);
    let (own, given) = ("E<> Lamp(0).on && Lamp(1).on", QUERIES.lines().last().unwrap());
    assert_eq!(column(&folder.check("lamp.xml"), "name"), json!([own]));
    assert_eq!(column(&folder.check("lamp.xml lamp.q"), "name"), json!([given]));
    assert_eq!(column(&folder.check("lamp.q"), "name"), json!([given]));
    assert_eq!(column(&folder.check("."), "name"), json!([own, given]));
}

#[test]
fn a_statistical_query_costs_only_itself() {
    let folder = Folder::with(&[("lamp.xml", LAMP), ("lamp.q", "Pr[<=5](<> Lamp(0).on)\nE<> logs[1].presses == 3")]);
    assert_eq!(column(&folder.check("lamp.xml lamp.q"), "verdict"), json!(["error", "holds"]));
}

#[test]
fn the_failing_instance_is_written_with_its_arithmetic() {
    let folder = Folder::with(&[("lamp.xml", LAMP), ("lamp.q", "A[] forall (i : id_t) logs[i].presses / 2 < 2 - i")]);
    let run = folder.run("check lamp.q");
    assert!(run.stdout.contains("fails on `(logs[1].presses / 2) < 1`"), "{}", run.stdout);
}

#[test]
fn an_invalid_evaluation_is_an_error_of_the_run_that_meets_it() {
    for (old, new, message) in [
        ("press[which]!", "press[which + logs[0].presses]!", "index"),
        ("if (entry.presses &lt; 3) ", "", "would become 4"),
        ("x = 0, count", "x = 1 - logs[id].presses, count", "no clock is negative"),
    ] {
        let run = Folder::with(&[("lamp.xml", &LAMP.replace(old, new)), ("lamp.q", QUERIES)]).run("check lamp.q");
        assert!(run.status == 2 && run.stdout.contains(message), "{new}: {}", run.stdout);
    }
}
