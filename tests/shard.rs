//! `surely check --shard` and `surely merge`.

mod support;

use serde_json::{Value, json};
use support::{Folder, column};

const QUEUE: &str = "model ctmc; const K = 4; var n: 0..K = 0;
automaton Queue { when n < K rate 1.1 do n := n + 1; when n > 0 rate 0.7 * n do n := n - 1; }
reward load { when true: n / K; }
check soon: probability(eventually n == 3 within 3);
check ever: probability(eventually n == K);
check often: probability(eventually n == 3 within 3) >= 0.9;
check work: expected(load within 1);
check share: longrun(n == 0);
";
const QUESTION: &str = "queue.sure --engine sample --epsilon 0.05 --depth 30 --seed 3";

fn write_shard(folder: &Folder, name: &str, arguments: &str) {
    let run = folder.run(&format!("check {arguments}"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    folder.write(name, run.stdout);
}

/// With the files `1` to `3`.
fn sharded(question: &str) -> Folder {
    let folder = Folder::with(&[("queue.sure", QUEUE)]);
    (1..=3).for_each(|index| write_shard(&folder, &index.to_string(), &format!("{question} --shard {index}/3")));
    folder
}

fn numbers(report: &Value) -> Vec<Value> {
    let mut stats = column(report, "stats");
    stats.as_array_mut().into_iter().flatten().for_each(|stats| stats["seconds"] = Value::Null);
    let fields = ["name", "verdict", "value", "bounds", "confidence", "reason", "trace"];
    fields.into_iter().map(|field| column(report, field)).chain([stats]).collect()
}

#[track_caller]
fn assert_refused(folder: &Folder, files: &str, words: &str) {
    let run = folder.run(&format!("merge {files}"));
    assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(words), "{}{}", run.stdout, run.stderr);
}

#[test]
fn shards_in_any_order_merge_to_a_single_run_without_the_model() {
    let question = format!("{QUESTION} --const K=4,5 --property 1 --property 2 --property 3 --property 4");
    let folder = sharded(&question);
    let single = folder.check(&question);
    folder.write("queue.sure", "");
    folder.write("2", format!("\u{feff}{}", folder.read("2").replace('\n', "\r\n")));
    let merged = folder.run("merge 3 1 2 --format json");
    assert_eq!(numbers(&merged.json()), numbers(&single));
    assert_eq!((merged.status, &single["results"][2]["verdict"]), (1, &json!("violated")));
    assert!(single["results"][2]["trace"].is_array());
}

#[test]
fn a_duplicate_a_missing_shard_and_a_stranger_are_refused_by_name() {
    let question = format!("{QUESTION} --property soon");
    let folder = sharded(&question);
    folder.write("copy", folder.read("2"));
    assert_refused(&folder, "1 2 3 copy", "copy is a duplicate of 2");
    assert_refused(&folder, "1 3", "shard 2 of 3 is missing");
    assert_refused(&folder, "2", "shards 1,3 of 3 are missing");
    folder.write("other.sure", QUEUE.replace("1.1", "1.2"));
    let changes = [
        ("queue.sure", "other.sure", "another model"),
        ("--seed 3", "--seed 3 --const K=5", "other constants: (K=5)"),
        ("soon", "ever", "another property: `ever`"),
        ("--seed 3", "--seed 4", "another seed: 4, not 3"),
        ("--depth 30", "", "another depth"),
        ("0.05", "0.06", "another epsilon"),
        ("3/3", "3/4", "another number of shards"),
    ];
    for (old, new, words) in changes {
        write_shard(&folder, "stranger", &format!("{question} --shard 3/3").replace(old, new));
        assert_refused(&folder, "1 2 stranger", "stranger does not go with 1");
        assert_refused(&folder, "1 2 stranger", words);
    }
}

#[test]
fn a_file_of_another_version_or_with_damage_is_refused_by_name() {
    let folder = sharded(&format!("{QUESTION} --property soon"));
    let text = folder.read("3");
    let changes = [
        ("/version", json!(2), "bad is in version 2 of the shard format"),
        ("/surely", json!("0.0.1"), "bad was written by version 0.0.1"),
        ("/shard/index", json!(0), "bad is damaged"),
        ("/jobs/0/checks/0/part/Ok/1/accepted/paths", json!(u64::MAX), "bad is damaged"),
        ("/jobs/0/checks/0/part/Ok", json!([]), "bad is damaged"),
    ];
    for (place, value, words) in changes {
        let mut file: Value = serde_json::from_str(&text).unwrap();
        *file.pointer_mut(place).unwrap() = value;
        folder.write("bad", file.to_string());
        assert_refused(&folder, "1 2 bad", words);
    }
    folder.write("cut", &text[..text.len() / 2]);
    assert_refused(&folder, "1 2 cut", "cut is not a whole file");
    assert_refused(&folder, "1 2 absent", "cannot read absent");
}

#[test]
fn a_run_that_cannot_be_split_or_does_not_end_writes_no_shard() {
    let folder = Folder::with(&[("queue.sure", QUEUE)]);
    let calls = [
        ("--shard 0/3", "I/N"),
        ("--shard 4/3", "I/N"),
        ("--shard 1/3 --property soon --relative", "--relative"),
        ("--shard 1/3 --engine numeric", "numerical"),
        ("--shard 1/3 --property share", "long-run"),
        ("--shard 1/3 --property soon --epsilon 0.00001 --timeout 0.05", "time limit"),
    ];
    for (arguments, words) in calls {
        let run = folder.run(&format!("check queue.sure {arguments}"));
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(words), "{arguments}: {}", run.stderr);
    }
}

#[test]
fn merging_reports_what_cannot_be_sampled_and_an_error_that_a_shard_met() {
    let merged = sharded(QUESTION).run("merge 1 2 3 --format json").json();
    assert_eq!(merged["results"][4]["verdict"], "unknown");
    let folder = Folder::with(&[("queue.sure", &QUEUE.replace("n < K", "true").replace("n == K", "n < 0"))]);
    write_shard(&folder, "1", &format!("{QUESTION} --property ever --shard 1/1"));
    let merged = folder.run("merge 1 --format json").json();
    assert_eq!(numbers(&merged), numbers(&folder.check(&format!("{QUESTION} --property ever"))));
    assert!(merged["diagnostics"].as_array().unwrap().iter().any(|it| it["code"] == "out-of-range"));
}
