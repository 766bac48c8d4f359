use crate::{model, read, single};

#[test]
fn what_is_too_deep_or_expands_too_far_is_refused() {
    let chain = |count: usize, link: fn(usize) -> String| (1..count).map(link).collect::<String>();
    for (declarations, label) in [
        (format!("int n = {}1{};", "(".repeat(50_000), ")".repeat(50_000)), "guard: true"),
        (format!("int n = 1{};", " - 1".repeat(50_000)), "guard: true"),
        (format!("void f() {}{}", "{".repeat(50_000), "}".repeat(50_000)), "guard: true"),
        (format!("typedef int t0; {}", chain(5_000, |n| format!("typedef t{} t{n}[1];", n - 1))), "guard: true"),
        ("int a[100000][100000];".into(), "guard: true"),
        ("int n;".into(), "select: i : int32_t"),
        ("int n;".into(), "guard: forall (i : int32_t) n != i"),
        ("int n;".into(), "parameter: int32_t id"),
        (
            "int n; void f0() { n++; }".to_owned()
                + &chain(60, |n| format!("void f{n}() {{ f{0}(); f{0}(); }}", n - 1)),
            "guard: true",
        ),
        (
            "int n; void f0() { n++; }".to_owned()
                + &chain(5_000, |n| format!("void f{n}() {{ int k; f{}(); }}", n - 1)),
            "guard: true",
        ),
    ] {
        let diagnostics = read(&[&single(&declarations, &[label])]).diagnostics;
        assert!(
            diagnostics.first().is_some_and(|first| first.code == "limit"),
            "{declarations:.60} {label}: {diagnostics:?}"
        );
    }
}

#[test]
fn a_long_conjunction_and_a_long_sum_are_not_deep() {
    let guard = format!("guard: (sum (i : int[0, 4999]) a[i]) > 0{}", " && a[0] > 0".repeat(5_000));
    let model = model(&[&single("int[0, 1] a[5000];", &[&guard])]);
    assert_eq!(model.networks[0].automata[0].edges[0].guard.conjuncts().len(), 5_001);
}
