use super::{Frame, explained, mended};

const CONDITIONS: &[(&str, &str)] = &[
    ("x => 5", "x >= 5"),
    ("x=>5", "x >= 5"),
    ("5 => x", "5 >= x"),
    ("x => y", "x >= y"),
    ("x + 1 => N * 2", "x + 1 >= N * 2"),
    ("b and x => 5", "b and x >= 5"),
    ("x => 5 or b", "x >= 5 or b"),
    ("not x => 5", "not x >= 5"),
    ("b implies x => 5", "b implies x >= 5"),
    ("twice(x) => a[1]", "twice(x) >= a[1]"),
    ("Pump.level => Node[1].n", "Pump.level >= Node[1].n"),
    ("9 > x => 2", "9 > x >= 2"),
    ("x => -1", "x >= -1"),
    ("forall(k in 0..2: a[k] => k)", "forall(k in 0..2: a[k] >= k)"),
    ("x =< 5", "x <= 5"),
    ("b => c", "b implies c"),
    ("full => b", "full implies b"),
    ("x > 1 => y > 2", "x > 1 implies y > 2"),
    ("Pump in idle => x == 0", "Pump in idle implies x == 0"),
    ("(x > 1) => (y > 2)", "x > 1 implies y > 2"),
    ("b -> c", "b implies c"),
    ("x > 1 -> y > 2", "x > 1 implies y > 2"),
    ("b imply x > 2", "b implies x > 2"),
    ("b <=> x > 2", "b == (x > 2)"),
    ("b or c <-> x > 2", "(b or c) == (x > 2)"),
    ("b iff c", "b == c"),
    ("b xor x > 2", "b != (x > 2)"),
    ("b ^ c", "b != c"),
    ("x = 5", "x == 5"),
    ("x := 5", "x == 5"),
    ("x === 5", "x == 5"),
    ("x is 5", "x == 5"),
    ("x is not 5", "x != 5"),
    ("x <> 5", "x != 5"),
    ("x ~= 5", "x != 5"),
    ("b & x > 1", "b and x > 1"),
    ("x > 1 && y > 1", "x > 1 and y > 1"),
    ("b | c", "b or c"),
    ("x > 1 || y > 1", "x > 1 or y > 1"),
    ("b AND c", "b and c"),
    ("b OR c", "b or c"),
    ("NOT b", "not b"),
    ("NOT(b or c)", "not (b or c)"),
    ("!b", "not b"),
    ("!(x > 1)", "not x > 1"),
    ("!x", "x == 0"),
    ("x && b", "x != 0 and b"),
    ("x || y", "x != 0 or y != 0"),
    ("x", "x != 0"),
    ("x - 1", "x - 1 != 0"),
    ("1", "true"),
    ("b == 1", "b == true"),
    ("b != 0", "b != false"),
    ("b == True", "b == true"),
    ("False", "false"),
    ("TRUE", "true"),
    ("x == 1 or 2 or 3", "x == 1 or x == 2 or x == 3"),
    ("x not in [1, 3]", "not x in [1, 3]"),
    ("x in 1..N", "x in [1, N]"),
    ("x in N..N + 2", "x in [N, N + 2]"),
    ("x in [1..3]", "x in [1, 3]"),
    ("x in [1, 3, 4]", "x in {1, 3, 4}"),
    ("s == \"up\"", "s == up"),
    ("s == 'up'", "s == up"),
    ("\"full\"", "full"),
    ("Pump.idle", "Pump in idle"),
    ("Node[1].ready", "Node[1] in ready"),
    ("Pump == idle", "Pump in idle"),
    ("Pump != idle", "not Pump in idle"),
    ("Pump not in idle", "not Pump in idle"),
    ("Pump->level > 1", "Pump.level > 1"),
    ("Node(1).n > 0", "Node[1].n > 0"),
    ("forall (k : int[0,2]) a[k] > 0", "forall(k in 0..2: a[k] > 0)"),
    ("exists (k : 0..2) a[k] > 0 && b", "exists(k in 0..2: a[k] > 0 and b)"),
    ("forall (j : int[0,2]) forall (k : int[0,2]) a[j] <= a[k]", "forall(j in 0..2: forall(k in 0..2: a[j] <= a[k]))"),
    ("forall (k in 0..2) a[k] > 0", "forall(k in 0..2: a[k] > 0)"),
    ("forall k in 0..2: a[k] > 0", "forall(k in 0..2: a[k] > 0)"),
    ("forall(k in [0, 2]: a[k] > 0)", "forall(k in 0..2: a[k] > 0)"),
    ("all(a[k] > 0 for k in range(N))", "forall(k in 0..2: a[k] > 0)"),
    ("any(a[k] > 0 for k in range(1, 3) if k != 1)", "exists(k in 1..2 where k != 1: a[k] > 0)"),
    ("s in [up, down]", "s in {up, down}"),
    ("x in [1, 3, 5]", "x == 1 or x == 3 or x == 5"),
    ("x in range(N)", "x in [0, 2]"),
    ("x > = 1", "x >= 1"),
    ("Pump = idle", "Pump in idle"),
    ("Pump is idle", "Pump in idle"),
    ("Pump.state == idle", "Pump in idle"),
    ("x % 2 == 0", "mod(x, 2) == 0"),
];

const NUMBERS: &[(&str, &str)] = &[
    ("b ? 1 : 2", "if b then 1 else 2"),
    ("x > 1 && c ? x - 1 : 0", "if x > 1 and c then x - 1 else 0"),
    ("b ? 1 : c ? 2 : 3", "if b then 1 else if c then 2 else 3"),
    ("1 + (b ? c ? 1 : 2 : 3)", "1 + (if b then (if c then 1 else 2) else 3)"),
    ("x - 1 if x > 0 else 0", "if x > 0 then x - 1 else 0"),
    ("1 if b else 2 if c else 3", "if b then 1 else if c then 2 else 3"),
    ("if b then 1 elif c then 2 else 3", "if b then 1 else if c then 2 else 3"),
    ("if (b) 1 else 2", "if b then 1 else 2"),
    ("x ** 2", "pow(x, 2)"),
    ("9 + -x**2", "9 + -pow(x, 2)"),
    ("2 * (x + 1) ^ 2 + y", "2 * pow(x + 1, 2) + y"),
    ("x ^ 1 ^ 2", "pow(x, pow(1, 2))"),
    ("(x + 1) % N", "mod(x + 1, N)"),
    ("y + 2 * x % 3", "y + mod(2 * x, 3)"),
    ("x mod 2", "mod(x, 2)"),
    ("2x", "2 * x"),
    ("2(x + 1)", "2 * (x + 1)"),
    ("a(1)", "a[1]"),
    ("twice[x]", "twice(x)"),
    ("fabs(x - y)", "abs(x - y)"),
    ("true", "1"),
    ("+1", "1"),
    ("2. * x", "2 * x"),
    ("x + b", "x + (if b then 1 else 0)"),
    ("sum(a[k] for k in range(3))", "sum(k in 0..2: a[k])"),
    ("sum (k : int[0,2]) a[k]", "sum(k in 0..2: a[k])"),
];

#[test]
fn in_a_guard() {
    mended(Frame::of("mdp", "MODE when @ goto off;"), CONDITIONS);
}

#[test]
fn in_an_invariant() {
    mended(Frame::of("hybrid", "MODE invariant @;"), CONDITIONS);
}

#[test]
fn in_a_check() {
    mended(Frame::of("dtmc", "LAST check safe: never @;"), CONDITIONS);
    mended(Frame::of("dtmc", "LAST check span: range(@);"), NUMBERS);
}

#[test]
fn in_a_path() {
    mended(Frame::of("dtmc", "LAST check soon: probability(eventually @ within 5);"), CONDITIONS);
}

#[test]
fn in_an_assignment() {
    mended(Frame::of("mdp", "MODE do y := @, b := true goto off;"), NUMBERS);
    mended(
        Frame::of("mdp", "MODE do c := @ goto off;"),
        &[("x => 5", "x >= 5"), ("x = 5", "x == 5"), ("b & c", "b and c")],
    );
}

#[test]
fn in_a_definition() {
    let frame = Frame::of("mdp", "TOP def test(k) = @; check always test(1);");
    mended(
        frame,
        &[("x => 5", "x >= 5"), ("k => x", "k >= x"), ("k => k", "k >= k"), ("b => k > 0", "b implies k > 0")],
    );
}

#[test]
fn a_name_has_the_type_of_its_own_automaton() {
    let frame = Frame::of("mdp", "OWN var x: bool = true, y: bool = true; when @ goto off;");
    mended(frame, &[("x => y", "x implies y"), ("level => N", "level >= N")]);
}

#[test]
fn with_no_counterpart() {
    let rows = [
        ("x & 1", "bits"),
        ("x & 4 != 0", "bits"),
        ("b and x & 2 == 2", "bits"),
        ("x == 1 || 2", "compare a number"),
        ("x > 1 ^ y > 1", "exclusive or"),
        ("b | c && full", "parentheses"),
        ("b && c | full", "parentheses"),
        ("b ^ c & full", "parentheses"),
    ];
    explained(Frame::of("mdp", "MODE when @ goto off;"), &rows);
}
