//! Families of checks.

use serde_json::json;

use crate::support::{Folder, column};

const TRIES: &str = "model dtmc;
const N = 3;
var done: bool = false;
automaton Link { when not done choose { 1/2: do done := true; 1/2: skip; } }
check curve[t in 1..N]: probability(eventually done within t);
check grid[a in 1..2, b in 1..2]: probability(eventually done within a * b) >= 0.7;
check last: reachable done;
";

#[test]
fn a_family_is_picked_whole_or_by_member() {
    let folder = Folder::with(&[("m.sure", TRIES)]);
    let curve = folder.check("m.sure --property curve");
    assert_eq!(column(&curve, "value"), json!([0.5, 0.75, 0.875]));
    assert_eq!(column(&curve, "family"), json!(["curve", "curve", "curve"]));
    let two = folder.check(". --property curve[3] --property grid[1,2]");
    assert_eq!(column(&two, "name"), json!(["curve[3]", "grid[1, 2]"]));
    assert_eq!(two["results"][1]["indices"], json!([{ "name": "a", "value": 1 }, { "name": "b", "value": 2 }]));
}

#[test]
fn a_report_draws_a_family_once_also_where_a_sweep_changes_its_size() {
    let folder = Folder::with(&[("m.sure", TRIES)]);
    let section = |page: &str, name: &str| {
        let own = page.split("<section").filter(|section| section.contains(&format!("<h2>{name}</h2>")));
        let [section] = own.collect::<Vec<_>>()[..] else { panic!("not one section for {name}") };
        (section.contains("The answers, with their bounds"), section.matches("class=\"badge").count())
    };
    folder.run("check m.sure --report one.html");
    assert_eq!(["curve", "grid"].map(|name| section(&folder.read("one.html"), name).0), [true, true]);
    folder.run("check m.sure --const N=2,4 --report sweep.html");
    let page = folder.read("sweep.html");
    assert_eq!(["curve", "grid", "last"].map(|name| section(&page, name).1), [6, 8, 2]);
}
