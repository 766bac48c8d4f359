//! `least` and `greatest`, which read the files anew.

use serde_json::json;

use crate::support::{Folder, column};

const QUEUE: &str = "const CAP = 3;
const SPEED = 2;
var n: 0..CAP = 0;
automaton Queue { when n < CAP rate 1 do n := n + 1; when n > 0 rate SPEED do n := n - 1; }
";
const MODEL: &str = "model ctmc;
import \"queue.sure\";
check size: least(CAP in 1..100: longrun(n == CAP) < 0.001);
check odds: probability(n == 0 at 1) / probability(n == 1 at 1);
";

/// With CAP places, the queue is full for 1 / (1 + SPEED + … + SPEED^CAP) of the time.
#[test]
fn a_search_reads_the_imports_and_keeps_the_other_constants() {
    let folder = Folder::with(&[("m.sure", MODEL), ("queue.sure", QUEUE)]);
    let sizes = folder.check("m.sure --property size --const CAP=50 --const SPEED=2,10");
    assert_eq!(column(&sizes, "exact"), json!(["9", "3"]));
}

#[test]
fn a_search_and_an_expression_have_no_shards() {
    let folder = Folder::with(&[("m.sure", MODEL), ("queue.sure", QUEUE)]);
    for check in ["size", "odds"] {
        let run = folder.run(&format!("check m.sure --property {check} --shard 1/2"));
        assert!(run.stderr.contains("cannot be split into shards"), "{}", run.stderr);
    }
}
