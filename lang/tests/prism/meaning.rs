//! Where PRISM's rules differ from those of other languages.

use surely_model::{Domain, ExprKind, ModelKind, Network, Operator, Optimum, Property, Value, VarId};

use crate::{MODEL, read, read_with};

fn network(text: &str) -> Network {
    let reading = read(text);
    reading.model.unwrap_or_else(|| panic!("{:#?}", reading.diagnostics)).networks.remove(0)
}

#[test]
fn operators_bind_and_compute_as_in_prism() {
    let cases = [
        ("int", "-2^2", "4"),
        ("int", "2^3^2", "512"),
        ("int", "7-2-1", "4"),
        ("int", "true ? 1 : false ? 2 : 3", "1"),
        ("int", "mod(-1, 3)", "2"),
        ("int", "round(-1.5)", "-1"),
        ("int", "func(max, 1, 3, 2)", "3"),
        ("int", "false & mod(1, 0)=0 ? 1 : 2", "2"),
        ("double", "8/4/2 + 1/2 + .25", "1.75"),
        ("double", "log(8, 2)", "3"),
        ("double", "1/0", "inf"),
        ("bool", "!1=2", "true"),
        ("bool", "false => false => false", "true"),
        ("bool", "true | false & false", "true"),
        ("bool", "false => true <=> false", "true"),
    ];
    for (ty, expression, value) in cases {
        let reading = read(&format!("const {ty} K = {expression}; {MODEL}"));
        assert_eq!(reading.index.symbols[0].value.as_deref(), Some(value), "{expression}");
    }
}

#[test]
fn defaults_and_old_keywords() {
    assert_eq!(network(MODEL).kind, ModelKind::Mdp);
    let old = network("module m x : [L..5]; y : int; [] true -> r:true; endmodule stochastic rate r = 2; const L = 3;");
    assert_eq!(old.kind, ModelKind::Ctmc);
    assert_eq!([0, 1].map(|at| old.variables[at].initial.clone()), [3, 0].map(|start| Some(Value::Int(start))));
}

#[test]
fn a_renaming_is_simultaneous_and_reaches_into_formulas() {
    let network = network(
        "const K = 1; const L = 2; formula mine = p;
         module one p : bool; n : [0..K]; [] mine -> true; [] q -> true; endmodule
         module two = one [p=q, q=p, n=o, K=L] endmodule",
    );
    let guards = network.automata[1].edges.iter().map(|edge| match *edge.guard.kind {
        ExprKind::Var(id) => network.variable(id).name.as_str(),
        _ => "",
    });
    assert_eq!(guards.collect::<Vec<_>>(), ["q", "p"]);
    assert_eq!(network.variable(VarId(3)).domain, Domain::Int { low: 0, high: 2 });
}

#[test]
fn a_system_block_says_who_joins() {
    let groups = |system: &str| {
        let modules = "module a [go] true -> true; endmodule module b = a [go=go] endmodule \
                       module c [run] true -> true; endmodule";
        let actions = network(&format!("{modules} {system}")).actions;
        let mut groups: Vec<Vec<_>> =
            actions.iter().map(|it| it.participants.iter().map(|id| id.0).collect()).collect();
        groups.sort();
        groups
    };
    assert_eq!(groups(""), [vec![0, 1], vec![2]]);
    assert_eq!(groups("system a ||| b ||| c endsystem"), [[0], [1], [2]]);
    assert_eq!(groups("system (a ||| b) || c {run<-go} endsystem"), [[0, 2], [1, 2]]);
    assert_eq!(groups("system a / {go} || b || c endsystem"), [[0], [1], [2]]);
}

#[test]
fn properties_need_no_separators_and_thresholds_pick_the_worst_scheduler() {
    let model = read_with(&[MODEL, "P>=0.5 [F\nb] \"two\": P<0.5 [F<=2 (b)]\nPmin=? [G b];"], &[]).model.unwrap();
    let optimum = |property: &Property| match property {
        Property::Value(expr) if let ExprKind::Operator(Operator::Measure { optimum, .. }) = &*expr.kind => *optimum,
        _ => None,
    };
    let found: Vec<_> = model.checks.iter().map(|check| (&*check.name, optimum(&check.property).unwrap())).collect();
    assert_eq!(found, [("P>=0.5 [F b]", Optimum::Min), ("two", Optimum::Max), ("Pmin=? [G b]", Optimum::Min)]);
}
