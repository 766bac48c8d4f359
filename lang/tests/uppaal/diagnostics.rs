use surely_model::{Diagnostic, Property};

use crate::{document, model, read, single, template};

/// `«…»` marks the place of the one diagnostic. `wanted` is its code, and a part of its message or help.
#[track_caller]
fn expect(marked: &[&str], wanted: &str) {
    let texts: Vec<_> = marked.iter().map(|text| text.replace(['«', '»'], "")).collect();
    let reading = read(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    let checks = reading.model.iter().flat_map(|model| &model.checks);
    let of_checks =
        checks.filter_map(|it| if let Property::Invalid(mistake) = &it.property { Some(&**mistake) } else { None });
    let found: Vec<&Diagnostic> = reading.diagnostics.iter().chain(of_checks).collect();
    let [only] = found[..] else { panic!("{marked:?}: {found:?}") };
    let (file, range, (code, words)) = (only.span.file.0 as usize, only.span.range(), wanted.split_once(": ").unwrap());
    let text = &texts[file];
    assert_eq!(
        format!("{}«{}»{}", &text[..range.start], &text[range.clone()], &text[range.end..]),
        marked[file],
        "{only:?}"
    );
    let said = format!("{} {}", only.message, only.help.as_deref().unwrap_or_default());
    assert!(only.code == code && said.contains(words), "{marked:?}: {only:?}");
}

#[test]
fn a_mistake_in_a_declaration_is_found_at_its_place() {
    for (declarations, wanted) in [
        ("int count; int n = 1 << 2 && «cuont»;", "unknown-name: did you mean `count`?"),
        ("int n; bool «n»;", "duplicate-name: twice"),
        ("int n «int» m; int k = n;", "syntax: expected `;`"),
        ("int f() { return 1 +«;» } int g() { return f(); }", "syntax: expected an expression"),
        ("«/* open»", "syntax: never closed"),
        ("int n; int a[«n»];", "not-constant: depends on a variable"),
        ("void f(int n) { int a[«n»]; }", "not-constant: depends on a variable"),
        ("«int[3, 2]» n;", "empty-range: from 3 to 2"),
        ("typedef int[3, 2] none_t; int a[«none_t»];", "empty-range: from 3 to 2"),
        ("typedef «int[3, 2]» pair_t[2];", "empty-range: from 3 to 2"),
        ("int «f»(int n) { if (n > 0) return 1; }", "no-return: give 0"),
        ("int[0, 3] n = «4»;", "out-of-range: outside 0..3"),
        ("int n = «40000»;", "out-of-range: outside -32768..32767"),
        ("int[1, 3] «n»;", "no-initial-value: start at 1"),
        ("const int N = «1 / 0»;", "division-by-zero: zero"),
        ("const int N = «65536 * 65536»;", "overflow: 32 bits"),
        ("int a[2] = «{1, 2, 3}»;", "arity: needs 2 values"),
        ("const int N = 1; void f() { «N» = 2; }", "type: cannot be changed"),
        ("struct { int left; } s; int f() { return s.«lift»; }", "unknown-name: did you mean `left`?"),
        ("int f(int n) { return «f»(n); }", "unsupported: call itself"),
        ("void f(int &n) { } void g() { f(«1»); }", "type: a variable"),
        ("void f(clock «x») { }", "type: by reference"),
        ("void f() { «break»; }", "syntax: not inside a loop"),
        ("«dynamic» T();", "unsupported: dynamic templates"),
        ("int n; «after_update» { n = 0 }", "unsupported: after_update"),
    ] {
        expect(&[&single(declarations, &[])], wanted);
    }
}

#[test]
fn a_mistake_in_a_label_is_found_once_for_all_processes() {
    let declarations = "clock x, y; int n; double d; chan c; urgent chan u; int next() { return n++; }";
    for (label, wanted) in [
        ("guard: «next() > 0»", "side-effect: only an update"),
        ("guard: «x» / 2 > 1", "unsupported: depends on a clock"),
        ("guard: «d > 1»", "unsupported: `double`"),
        ("guard: «deadlock»", "misplaced: only in a query"),
        ("guard: «not» n > 1", "precedence: left side"),
        ("guard: «sum (i : int[0, 1]) n <= 1»", "precedence: whole comparison"),
        ("invariant: «x <= 1 || y <= 1»", "unsupported: choose"),
        ("invariant: «x' == y»", "unsupported: differential equation"),
        ("guard: «x'» == 0", "misplaced: only in an invariant"),
        ("assignment: n = «x»", "unsupported: depends on a clock"),
        ("assignment: «n == 1»", "no-effect: write `=`"),
        ("assignment: «next(1)»", "arity: takes 0 arguments"),
        ("synchronisation: «n»!", "type: expected a channel"),
        ("synchronisation: c«»", "syntax: `!` or `?`"),
        ("select: k : «clock»", "type: range of integers"),
    ] {
        expect(&[&single(declarations, &["parameter: int[0, 2] id", label])], wanted);
    }
    expect(&[&single(declarations, &["guard: «x > 1»", "synchronisation: u!"])], "urgent-clock: urgent channel");
}

#[test]
fn a_mistake_in_the_system_is_found_at_its_place() {
    for (system, wanted) in [
        ("system «P»;", "arity: `m` needs an argument"),
        ("Q = «P(n)»; system Q;", "arity: takes 2 arguments"),
        ("Q = P(n, «3»); system Q;", "out-of-range: outside 0..2"),
        ("Q = P(«1», 1); system Q;", "type: a variable"),
        ("Q = P(n, 1); system Q, «Q»;", "duplicate-name: listed twice"),
        ("system «n»;", "type: not a template"),
        ("«Q = P(n, 1);»", "no-model: no system line"),
    ] {
        expect(&[&document("int n;", &[template("P", &["parameter: int &m, int[0, 2] k"])], system)], wanted);
    }
}

#[test]
fn a_function_with_no_symbolic_meaning_is_a_mistake_only_where_it_is_called() {
    let declarations = "import \"lib.so\" { int «outer»(int n); }; int n; void round() { n = fint(0.5); }";
    model(&[&single(&declarations.replace(['«', '»'], ""), &[])]);
    expect(&[&single(declarations, &["assignment: n = outer(1)"])], "unsupported: external function");
}

#[test]
fn a_refused_query_costs_only_itself() {
    let xml = single("clock x; int n;", &[]);
    for (query, wanted) in [
        ("«Pr»[<=10](<> P.b)", "unsupported: statistical"),
        ("«simulate» [<=10] {n}", "unsupported: statistical"),
        ("«E»[#<=10; 5](max: n)", "unsupported: statistical"),
        ("«control»: A<> P.b", "unsupported: game"),
        ("E<> «control»: A[] P.a", "unsupported: game"),
        ("«strategy» s = control: A[] P.a", "unsupported: strategies"),
        ("A[] P.a «under» s", "unsupported: strategy"),
        ("«sat»: Scenario", "unsupported: scenario"),
        ("«bounds»: n", "unsupported: intervals"),
        ("A[] (P.a imply «A»<> P.b)", "unsupported: `p --> q`"),
        ("E<> P.«c»", "unknown-name: `P` has nothing named `c`"),
        ("E<> «P(1)».a", "unknown-name: no process `P(1)`"),
        ("E<> «m» > 0", "unknown-name: `m`"),
        ("E<> «n++»", "side-effect: changes a variable"),
        ("«P».a", "syntax: `A[]`"),
    ] {
        let queries = format!("E<> P.a\n{query}\nA[] n == 0\n");
        expect(&[&xml, &queries], wanted);
        assert_eq!(model(&[&xml, &queries.replace(['«', '»'], "")]).checks.len(), 3);
    }
}

#[test]
fn a_place_is_found_through_entities_cdata_comments_and_line_ends() {
    for guard in [
        "n &#60; 1 &amp;&amp;\r\n n &#x3e;= 0 &amp;&amp; «m»",
        "<![CDATA[n < 1 && /* é */ «m»]]>",
        "n <![CDATA[<]]> 1 <!-- a remark --> or <![CDATA[«m»]]>&gt;0",
    ] {
        expect(&[&single("int n;", &["guard: GUARD"]).replace("GUARD", guard)], "unknown-name: `m`");
    }
}

#[test]
fn a_mistake_in_the_xml_is_found_at_its_place() {
    let xml = single("", &["guard: true"]);
    for (old, new, wanted) in [
        ("<target ref='b'/>", "<target ref='«c»'/>", "unknown-name: id `c`"),
        ("<label kind='guard'>", "<«label» kind='gaurd'>", "unsupported: `gaurd`"),
        ("<init ref='a'/>", "<init ref='a'/><«comitted»/>", "unsupported: `<comitted>`"),
        ("<name>b</name>", "<name>«a»</name>", "duplicate-name: twice"),
        ("<nta>", "«<»!DOCTYPE nta [<!ENTITY a 'b'>]><nta>", "limit: entities"),
    ] {
        expect(&[&xml.replace(old, new)], wanted);
    }
    expect(&[&xml.replace("<init ref='a'/>", "").replace(">P<", ">«P»<")], "no-start: no initial location");
}
