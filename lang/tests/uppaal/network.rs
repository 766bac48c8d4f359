use surely_model::{Domain, ExprKind, Network, Optimum, Property, Runs, Synchrony, Trigger, Value};

use crate::{document, model, read_with, single, template};

fn network(xml: &str) -> Network {
    model(&[xml]).networks.remove(0)
}

/// Each variable but the modes, with its initial value.
fn state(network: &Network) -> String {
    let variables = network.variables.iter().filter(|it| !matches!(it.domain, Domain::Mode(_)));
    variables.map(|it| format!("{}={}", it.name, it.initial.as_ref().unwrap())).collect::<Vec<_>>().join(" ")
}

fn triggers(network: &Network) -> String {
    let name = |trigger| match trigger {
        Trigger::Alone => "-".to_owned(),
        Trigger::On(action) => format!("{}?", network.actions[action.index()].name),
        Trigger::Emit(action) => format!("{}!", network.actions[action.index()].name),
    };
    network.automata[0].edges.iter().map(|edge| name(edge.trigger)).collect::<Vec<_>>().join(" ")
}

#[test]
fn arrays_and_structs_become_variables_and_doubles_are_left_out() {
    let declarations = "typedef int[1, 2] id_t; typedef struct { bool on; double cost; int level[2]; } lamp_t;
        const lamp_t DIM = { 7, 0.5, { 3, 4 } }; lamp_t lamps[id_t] = { DIM, { false, 1.5, { DIM.level[1], 6 } } };
        meta uint8_t m := UINT8_MAX; clock x[2]; hybrid clock h; typedef scalar[3] set_t; set_t s;";
    let network = network(&single(declarations, &["invariant: h' == 2.5", "assignment: lamps[1].cost += 1, h = 0"]));
    let lamps = "lamps[1].on=true lamps[1].level[0]=3 lamps[1].level[1]=4 \
        lamps[2].on=false lamps[2].level[0]=4 lamps[2].level[1]=6";
    assert_eq!(state(&network), format!("{lamps} m=255 x[0]=0 x[1]=0 s=0"));
    assert_eq!(network.variables[1].domain, Domain::Int { low: -32768, high: 32767 });
    assert_eq!(network.variables[9].domain, Domain::Int { low: 0, high: 2 });
    let (mode, branch) = (&network.automata[0].modes[0], &network.automata[0].edges[0].branches[0]);
    assert!(mode.flows.is_empty() && branch.assignments.is_empty() && branch.program.is_none());
}

#[test]
fn constants_are_computed_as_c_does() {
    let functions = "typedef struct { int low, high; } pair_t;
        pair_t ordered(int a, int b) { pair_t p = { a <? b, a >? b }; return p; }
        void swap(int &a, int &b) { int t = a; a = b; b = t; }
        int gcd(int a, int b) { while (b != 0) { a %= b; swap(a, b); } return a; }
        int total(int v[3]) { int s; v[0] = 10; for (i : int[0, 2]) s += v[i]; return s; }
        int copied() { int v[3] = { 1, 2, 3 }; return total(v) * 10 + v[0]; }
        int odd() { int i, s; for (i = 0; ; i++) { int fresh; fresh++; if (i > 6) break; if (i % 2 == 0) continue; s += i * fresh; } return s; }
        int once() { int n; do n++; while (false); return n; }
        typedef int[1, 0] none_t;
        int rounds() { int n; for (i : none_t) n++; return n; }
        const int T[3] = { 1, 2, 3 };";
    for (expression, value) in [
        ("-7 / 2", -3),
        ("-7 % 3", -1),
        ("1 << 2 + 1", 8),
        ("8 <? 1 << 2 >? 3", 4),
        ("5 == true", 0),
        ("not 2 + 1", 1),
        ("true or false imply false", 0),
        ("false imply false imply false", 0),
        ("true xor 3", 0),
        ("0 ? 1 : 0 ? 2 : 3", 3),
        ("2 * 3 ** 2 + abs(-4)", 22),
        ("sum (i : int[2, 10]) i * 10", 540),
        ("forall (i : int[0, 2]) exists (j : int[0, 2]) T[i] + j == 3", 1),
        ("forall (i : int[0, 2]) T[0] == 1 && T[i] < 3 && T[1] == 2", 0),
        ("exists (i : int[0, 2]) T[0] == 0 || (exists (j : int[0, i]) T[j] == 3)", 1),
        ("forall (i : none_t) false", 1),
        ("exists (i : none_t) true", 0),
        ("rounds() + sum (i : none_t) 1", 0),
        ("gcd(84, 18)", 6),
        ("ordered(5, 2).low * 10 + ordered(5, 2).high", 25),
        ("ordered(1, 2) == ordered(2, 1)", 1),
        ("total(T)", 15),
        ("copied()", 151),
        ("odd()", 9),
        ("once()", 1),
    ] {
        let xml = single(&format!("{functions} const int N = {expression}; int n = N;"), &[]);
        assert_eq!(state(&network(&xml)), format!("n={value}"), "{expression}");
    }
}

#[test]
fn free_parameters_give_one_process_for_each_choice() {
    let parts = [
        "parameter: int &shared, const int k, int[0, 9] own",
        "declaration: int v = k;",
        "assignment: own++, shared = k",
    ];
    let system = "int g[2]; Q(const int[0, 1] i, bool on) = P(g[i], 10 * i + on, 7); R := P(g[0], 5, 1); system R, Q;";
    let network = network(&document("", &[template("P", &parts)], system));
    let names: Vec<_> = network.automata.iter().map(|automaton| automaton.name.as_str()).collect();
    assert_eq!(names, ["R", "Q(0,0)", "Q(0,1)", "Q(1,0)", "Q(1,1)"]);
    assert!(
        state(&network).starts_with("g[0]=0 g[1]=0 R.own=1 R.v=5 ")
            && state(&network).ends_with(" Q(1,1).own=7 Q(1,1).v=11")
    );
    let written = network.automata[4].edges[0].branches[0].assignments.iter().flat_map(|it| it.target.variables());
    assert_eq!(written.map(|id| network.variable(id).name.as_str()).collect::<Vec<_>>(), ["Q(1,1).own", "g[1]"]);
}

#[test]
fn an_edge_is_repeated_for_each_selected_value_and_each_channel() {
    let declarations = "chan c[3]; urgent broadcast chan b[2][2]; int[0, 1] n; int[1, 3] wide = 1;";
    for (parts, wanted) in [
        (&["select: i : int[0, 2]", "guard: i != 1", "synchronisation: c[i]?"][..], "c[0]? c[2]?"),
        (&["synchronisation: b[1][n]!"], "b[1][0]! b[1][1]!"),
        (&["synchronisation: c[wide]!"], "c[1]! c[2]! -"),
        (&["select: i : int[2, 3]", "synchronisation: c[i]!"], "c[2]! -"),
    ] {
        assert_eq!(triggers(&network(&single(declarations, parts))), wanted);
    }
    let last = network(&single(declarations, &[])).actions.pop().unwrap();
    assert!(last.urgent && last.synchrony == Synchrony::Broadcast);
}

#[test]
fn selected_values_share_an_update_that_does_not_read_them() {
    for (update, is_shared) in [("assignment: n++, n++", true), ("assignment: n++, n += i", false)] {
        let network = network(&single("int n;", &["select: i : int[0, 1]", update]));
        let [one, other] = [0, 1].map(|edge| network.automata[0].edges[edge].branches[0].program.as_ref().unwrap());
        assert_eq!(std::sync::Arc::ptr_eq(one, other), is_shared);
    }
}

#[test]
fn a_program_names_the_cells_that_it_may_touch() {
    let declarations = "struct { int a[3], b; } s[3]; int m[2][2]; int[1, 2] i = 1; int[0, 1] j;
        void clear(int &cell) { int old = cell; cell = 0; }";
    let network = network(&single(declarations, &["assignment: clear(s[i].a[j]), clear(m[j][j])"]));
    let program = network.automata[0].edges[0].branches[0].program.as_ref().unwrap();
    let written: Vec<_> = program.writes.iter().map(|id| network.variable(*id).name.as_str()).collect();
    assert_eq!(written.join(" "), "s[1].a[0] s[1].a[1] s[2].a[0] s[2].a[1] m[0][0] m[0][1] m[1][0] m[1][1]");
    assert_eq!(program.reads.len(), written.len() + 2);
}

#[test]
fn a_branchpoint_is_a_free_choice() {
    let branch = |to, label| format!("<transition><source ref='fork'/><target ref='{to}'/>{label}</transition>");
    let branches =
        branch("a", "<label kind='probability'>0</label>") + &branch("b", "<label kind='assignment'>m = i</label>");
    let xml = single("int n, m;", &["select: i : int[1, 1]", "assignment: n = 1"])
        .replace("<target ref='b'/>", "<target ref='fork'/>");
    let network = network(&xml.replace("</template>", &format!("<branchpoint id='fork'/>{branches}</template>")));
    let ends = network.automata[0]
        .edges
        .iter()
        .map(|edge| (edge.branches[0].target.unwrap().0, edge.branches[0].assignments.len()));
    assert_eq!(ends.collect::<Vec<_>>(), [(0, 1), (1, 2)]);
}

#[test]
fn priorities_become_levels() {
    let templates = ["P", "Q", "R"].map(|name| template(name, &[]));
    let declarations = "chan a, b, c, d[2], e[2]; chan priority a, d[0] < default < b, e;";
    let levels =
        network(&document(declarations, &templates, "system P < Q, R; progress { 1; } gantt { G: P.a -> 1; }"))
            .levels
            .unwrap();
    assert_eq!((levels.actions, levels.alone, levels.automata), (vec![0, 2, 1, 0, 1, 2, 2], 1, vec![0, 1, 1]));
    assert!(network(&document("chan a;", &templates, "system P, Q;")).levels.is_none());
}

#[test]
fn an_invariant_gives_bounds_and_rates() {
    let invariant =
        "invariant: x[0] <= 3 && (forall (i : int[0, 1]) x[i]' == (n == i)) && (n > 0 imply y' == 0 && y <= 2)";
    let mode = network(&single("clock x[2], y; int n;", &[invariant])).automata.remove(0).modes.remove(0);
    let rates: Vec<_> = mode.flows.iter().flat_map(|flow| flow.derivatives()).map(|id| id.0).collect();
    assert_eq!((mode.invariants.len(), rates), (2, vec![0, 1, 2]));
    assert!(mode.invariants.iter().all(|bound| bound.derivatives().is_empty()));
}

/// Zones take a stopwatch only if a location gives it one rate.
#[test]
fn a_forall_that_follows_another_gives_each_rate_once() {
    let invariant = "invariant: forall (i : id_t) x[i]' == runs[i] && forall (i : id_t) y[i]' == !runs[i] && z' == 0";
    let declarations = "typedef int[0, 2] id_t; clock x[3], y[3], z; bool runs[3];";
    let mode = network(&single(declarations, &[invariant])).automata.remove(0).modes.remove(0);
    let mut rates: Vec<_> = mode.flows.iter().flat_map(|flow| flow.derivatives()).map(|id| id.0).collect();
    rates.sort_unstable();
    assert_eq!(rates, [0, 1, 2, 3, 4, 5, 6]);
}

#[test]
fn an_empty_range_selects_no_edge() {
    assert_eq!(triggers(&network(&single("int n;", &["select: i : int[1, 0]", "assignment: n = 1"]))), "");
}

#[test]
fn a_struct_that_is_never_returned_is_zero_and_no_variable() {
    let declarations = "int k = 7; typedef struct { int a, b[9]; } s_t; s_t f() { }";
    let network = network(&single(declarations, &["guard: f().a + f().b[8] == 7"]));
    let mut values = Vec::new();
    network.automata[0].edges[0].guard.walk(|part| match &*part.kind {
        ExprKind::Computed(program) => values.push(program.run(&mut |_| 7, &mut Vec::new())),
        other => assert!(!matches!(other, ExprKind::Var(_))),
    });
    assert_eq!(values, [Ok(0)]);
}

#[test]
fn small_functions_leave_no_program() {
    let declarations =
        "int[0, 3] q[2]; clock x; int head() { return q[0]; } void reset(clock &c, int v) { c = 0; q[1] = v; }
        int limit(int n) { int s; while (n > 0) s += n--; return s; }";
    let edge = network(&single(declarations, &["guard: x <= limit(3) && head() == 1", "assignment: reset(x, 2)"]))
        .automata
        .remove(0)
        .edges
        .remove(0);
    edge.guard.walk(|part| assert!(!matches!(*part.kind, ExprKind::Computed(_))));
    assert!(
        matches!(&*edge.guard.conjuncts()[0].kind, ExprKind::Compare(_, _, bound) if bound.as_const() == Some(&Value::Int(6)))
    );
    assert_eq!(edge.branches[0].assignments.len(), 2);
}

#[test]
fn a_query_file_replaces_the_queries_of_the_model() {
    let own = "<queries><query><formula> </formula></query><query><formula>// none</formula></query>\
        <query><formula>E&lt;&gt; P.a or\n P.b</formula></query></queries></nta>";
    let xml = single("clock x; int n;", &[]).replace("</nta>", own);
    let names = |texts: &[&str]| model(texts).checks.into_iter().map(|check| check.name).collect::<Vec<_>>();
    assert_eq!(names(&[&xml]), ["E<> P.a or P.b"]);

    let queries = "/* One\nremark. */\nA[] not \\\r\n deadlock // Another.\r\n\nA<> P.b\nE[] P.a\nP.a --> P.b\ninf{P.b}: x, n + 1";
    assert_eq!(
        names(&[&xml, queries]),
        ["A[] not deadlock", "A<> P.b", "E[] P.a", "P.a --> P.b", "inf{P.b}: x", "inf{P.b}: n + 1"]
    );
    let properties: Vec<_> = model(&[&xml, queries]).checks.into_iter().map(|check| check.property).collect();
    assert!(matches!(
        properties[..],
        [
            Property::Always(_),
            Property::LeadsTo { .. },
            Property::Persists(_, Runs::Maximal),
            Property::LeadsTo { .. },
            Property::Extremum { optimum: Optimum::Min, .. },
            Property::Extremum { .. },
        ]
    ));
}

#[test]
fn a_constant_can_be_given_another_value() {
    let xml = single("const int N = 1; int a[N];", &["declaration: const int N = 5, K = 6; int v = N, w = K;"]);
    assert_eq!(
        state(&read_with(&[&xml], &[("N", "2"), ("K", "-7")]).model.unwrap().networks[0]),
        "a[0]=0 a[1]=0 P.v=5 P.w=-7"
    );
    for given in [("a", "1"), ("N", "0.5")] {
        assert_eq!(read_with(&[&xml], &[given]).diagnostics[0].code, "bad-override");
    }
}
