use super::{Frame, explained, mended};

const ASSIGNMENTS: &[(&str, &str)] = &[
    ("x = 1", "x := 1"),
    ("x == 1", "x := 1"),
    ("x <- 1", "x := 1"),
    ("x++", "x := x + 1"),
    ("x--", "x := x - 1"),
    ("++x", "x := x + 1"),
    ("a[y]++, b := true", "a[y] := a[y] + 1, b := true"),
    ("x += 1", "x := x + 1"),
    ("x -= y - 1", "x := x - (y - 1)"),
    ("x *= y + 1", "x := x * (y + 1)"),
    ("x /= 2", "x := x / 2"),
    ("x %= 2", "x := mod(x, 2)"),
    ("b |= c", "b := b or c"),
    ("b &= c or full", "b := b and (c or full)"),
    ("x' = x + 1", "x := x + 1"),
    ("x' := 1", "x := 1"),
    ("(x'=x+1)", "x := x + 1"),
    ("(x'=1) & (b'=!b) & (y'=2)", "x := 1, b := not b, y := 2"),
    ("x := 1 & y := 2", "x := 1, y := 2"),
    ("x := 1 and y := 2", "x := 1, y := 2"),
    ("x = 1 && y = 2", "x := 1, y := 2"),
    ("b = true && c = false", "b := true, c := false"),
    ("x := 1 do y := 2", "x := 1, y := 2"),
    ("x := 1 y := 2", "x := 1, y := 2"),
    ("x := 1; y := 2", "x := 1, y := 2"),
    ("x = 1; y++; b = true", "x := 1, y := y + 1, b := true"),
    ("{ x := 1; y := 2; }", "x := 1, y := 2"),
    ("x, y = y, x", "x := y, y := x"),
    ("x = y = 0", "x := 0, y := 0"),
    ("b := 1", "b := true"),
    ("b := False", "b := false"),
    ("x := uniform in [0, 3]", "x := uniform in 0..3"),
    ("x := any in [0..3]", "x := any in 0..3"),
    ("for k in range(3): a[k] := 0", "for k in 0..2: a[k] := 0"),
];

#[test]
fn assignments() {
    mended(Frame::of("mdp", "MODE when x < 5 do @;"), ASSIGNMENTS);
    mended(Frame::of("mdp", "OWN on go do @ goto off;"), ASSIGNMENTS);
    mended(Frame::of("mdp", "MODE choose { 0.5: do @; 0.5: goto off; }"), ASSIGNMENTS);
}

const EDGES: &[(&str, &str)] = &[
    ("when x > 1 -> off;", "when x > 1 goto off;"),
    ("when b -> off;", "when b goto off;"),
    ("when x > 1 => off;", "when x > 1 goto off;"),
    ("when x > 1 → off;", "when x > 1 goto off;"),
    ("when x > 1 --> off;", "when x > 1 goto off;"),
    ("-> off;", "goto off;"),
    ("on go -> off;", "on go goto off;"),
    ("do x := 1 -> off;", "do x := 1 goto off;"),
    ("when x > 1 -> goto off;", "when x > 1 goto off;"),
    ("when x > 1 -> x := 0;", "when x > 1 do x := 0;"),
    ("when x > 1 => x := 0;", "when x > 1 do x := 0;"),
    ("when x > 1 -> off do x := 0;", "when x > 1 do x := 0 goto off;"),
    ("x > 1 -> off;", "when x > 1 goto off;"),
    ("x > 1 goto off;", "when x > 1 goto off;"),
    ("when x > 1 off;", "when x > 1 goto off;"),
    ("when x > 1 x := 0;", "when x > 1 do x := 0;"),
    ("x := 0;", "do x := 0;"),
    ("x++;", "do x := x + 1;"),
    ("when x > 1 go to off;", "when x > 1 goto off;"),
    ("when x > 1: goto off;", "when x > 1 goto off;"),
    ("when x > 1 then goto off;", "when x > 1 goto off;"),
    ("when: x > 1 goto off;", "when x > 1 goto off;"),
    ("when x > 1, goto off;", "when x > 1 goto off;"),
    ("do x := 1, goto off;", "do x := 1 goto off;"),
    ("when x > 1, b or c goto off;", "when x > 1 and (b or c) goto off;"),
    ("when x > 1 { do x := 0; goto off; }", "when x > 1 do x := 0 goto off;"),
    ("when x > 1 goto off", "when x > 1 goto off;"),
    ("goto off when x > 1;", "when x > 1 goto off;"),
    ("goto off do x := 0;", "do x := 0 goto off;"),
    ("when x > 1 on go goto off;", "on go when x > 1 goto off;"),
    ("goto off if x > 1;", "when x > 1 goto off;"),
    ("if x > 1 goto off;", "when x > 1 goto off;"),
    ("if (x > 1) goto off;", "when x > 1 goto off;"),
    ("if x > 1 then goto off;", "when x > 1 goto off;"),
    ("if x > 1: x += 1", "when x > 1 do x := x + 1;"),
    ("if (x > 1) { x = 0; y++; goto off; }", "when x > 1 do x := 0, y := y + 1 goto off;"),
    ("if x > 1:\n      x += 1\n      y = 0\n      goto off", "when x > 1 do x := x + 1, y := 0 goto off;"),
    ("if x > 1:\n      x += 1;\n      goto off;", "when x > 1 do x := x + 1 goto off;"),
    ("when b do goto off;", "when b goto off;"),
    ("when b do skip;", "when b skip;"),
    ("goto(off);", "goto off;"),
    ("goto Pump.off;", "goto off;"),
    ("on pass(1) goto off;", "on pass[1] goto off;"),
    ("when go? goto off;", "on go goto off;"),
    ("when b; sync go!; assign x := 0; goto off;", "on go when b do x := 0 goto off;"),
    ("[] b -> (x=1);", "when b do x := 1;"),
    ("0.5: goto off; 0.5: skip;", "choose { 0.5: goto off; 0.5: skip; }"),
    ("choose 0.5: goto off; 0.5: skip;", "choose { 0.5: goto off; 0.5: skip; }"),
    ("when x > 1 pass;", "when x > 1 skip;"),
    ("go! goto off;", "on go goto off;"),
    ("go? when b goto off;", "on go when b goto off;"),
    ("on go! goto off;", "on go goto off;"),
    ("on pass[1]? goto off;", "on pass[1] goto off;"),
    ("alarm! goto off;", "emit alarm goto off;"),
    ("on alarm! goto off;", "emit alarm goto off;"),
    ("alarm? goto off;", "on alarm goto off;"),
    ("sync go goto off;", "on go goto off;"),
    ("sync alarm! goto off;", "emit alarm goto off;"),
    ("when b sync go? goto off;", "on go when b goto off;"),
    ("when b go! goto off;", "on go when b goto off;"),
    ("go goto off;", "on go goto off;"),
    ("guard x > 1 goto off;", "when x > 1 goto off;"),
    ("when b assign x := 0;", "when b do x := 0;"),
    ("guard x > 1; sync go!; assign x = 0, y = 1; goto off;", "on go when x > 1 do x := 0, y := 1 goto off;"),
    ("[] x < 5 -> (x'=x+1);", "when x < 5 do x := x + 1;"),
    ("[go] x=1 & !b -> (x'=2) & (b'=true);", "on go when x == 1 and not b do x := 2, b := true;"),
    ("[go] b -> true;", "on go when b skip;"),
    ("[go] when b goto off;", "on go when b goto off;"),
    ("[] b -> 0.5 : (x'=1) + 0.5 : (x'=2) & (y'=1);", "when b choose { 0.5: do x := 1; 0.5: do x := 2, y := 1; }"),
    ("[] b -> 1/N : (x'=x+1) // up\n + 1-1/N : true;", "when b choose { 1/N: do x := x + 1; 1 - 1/N: skip; }"),
    ("when b { 0.5: goto off; 0.5: skip; }", "when b choose { 0.5: goto off; 0.5: skip; }"),
    ("for (k : int[0,2]) { do a[k] := 1; }", "for k in 0..2 { do a[k] := 1; }"),
    ("for (int k = 0; k < N; k++) { do a[k] := 1; }", "for k in 0..2 { do a[k] := 1; }"),
    ("for (k = 1; k <= 2; ++k) { do a[k] := 1; }", "for k in 1..2 { do a[k] := 1; }"),
    ("for k in range(N) { do a[k] := 1; }", "for k in 0..2 { do a[k] := 1; }"),
    ("for k in [0..2] { do a[k] := 1; }", "for k in 0..2 { do a[k] := 1; }"),
    ("for k = 0..2 { do a[k] := 1; }", "for k in 0..2 { do a[k] := 1; }"),
    ("# switch off\ngoto off;", "goto off;"),
];

#[test]
fn edges() {
    mended(Frame::of("mdp", "MODE"), EDGES);
    mended(Frame::of("hybrid", "OWN"), EDGES);
}

#[test]
fn edges_that_name_their_source() {
    let rows = [
        ("idle -> off;", "goto off;"),
        ("idle -> off { guard x > 1; sync go?; assign x = 0; }", "on go when x > 1 do x := 0 goto off;"),
    ];
    mended(Frame::of("mdp", "MODE"), &rows);
    explained(
        Frame::of("mdp", "OWN"),
        &[("idle -> off { guard x > 1; assign x = 0; };", "in the mode that it leaves")],
    );
}

#[test]
fn branches() {
    let rows = [
        ("0.5 -> off; 0.5: skip;", "0.5: goto off; 0.5: skip;"),
        ("0.5: -> off; 0.5: skip;", "0.5: goto off; 0.5: skip;"),
        ("0.5 goto off; 0.5: skip;", "0.5: goto off; 0.5: skip;"),
        ("0.5: off; 0.5: skip;", "0.5: goto off; 0.5: skip;"),
        ("0.5: x := 1; 0.5: skip;", "0.5: do x := 1; 0.5: skip;"),
        ("0.5: (x'=1) + 0.5: (x'=2);", "0.5: do x := 1; 0.5: do x := 2;"),
        ("0.5: goto off + 0.5: skip;", "0.5: goto off; 0.5: skip;"),
        ("0.5: goto off, 0.5: skip;", "0.5: goto off; 0.5: skip;"),
        ("0.5: true; 0.5: goto off;", "0.5: skip; 0.5: goto off;"),
    ];
    mended(Frame::of("dtmc", "MODE choose { @ }"), &rows);
}

#[test]
fn rates() {
    let rows = [
        ("[] b -> 2 : (x'=1);", "when b rate 2 do x := 1;"),
        ("[] b -> (x'=1);", "when b rate 1 do x := 1;"),
        ("[go] b -> (x'=1);", "on go when b do x := 1;"),
        (
            "[go] x<2 -> N : (x'=1) + 2*N : true;",
            "on go when x < 2 rate N do x := 1; on go when x < 2 rate 2 * N skip;",
        ),
        ("rate 2 -> off;", "rate 2 goto off;"),
        ("rate 2 : (x'=1);", "rate 2 do x := 1;"),
        ("rate 2 when b goto off;", "when b rate 2 goto off;"),
    ];
    mended(Frame::of("ctmc", "MODE"), &rows);
}

#[test]
fn flows_and_invariants() {
    let rows = [
        ("flow u' = 1;", "flow u' == 1;"),
        ("flow u' := 1;", "flow u' == 1;"),
        ("flow u' => 1;", "flow u' >= 1;"),
        ("u' = 1;", "flow u' == 1;"),
        ("u' == -u;", "flow u' == -u;"),
        ("flow u' == 1, v' == 2;", "flow u' == 1 and v' == 2;"),
        ("flow u' == 1 & v' == 2;", "flow u' == 1 and v' == 2;"),
        ("flow: u' == 1;", "flow u' == 1;"),
        ("flow { u' == 1 };", "flow u' == 1;"),
        ("flow der(u) == 1;", "flow u' == 1;"),
        ("flow u' in 1..2;", "flow u' in [1, 2];"),
        ("invariant t' == 0;", "flow t' == 0;"),
        ("invariant t <= 5 and u' == 2;", "invariant t <= 5; flow u' == 2;"),
        ("invariant t =< 5;", "invariant t <= 5;"),
        ("t <= 5;", "invariant t <= 5;"),
        ("flow u' = [1, 2];", "flow u' in [1, 2];"),
        ("flow u' == [1, 2];", "flow u' in [1, 2];"),
        ("inv t <= 5;", "invariant t <= 5;"),
        ("when t => 5 goto off;", "when t >= 5 goto off;"),
    ];
    mended(Frame::of("hybrid", "MODE"), &rows);
}

#[test]
fn a_comparison_in_the_parentheses_of_an_update_assigns_nothing() {
    mended(Frame::of("mdp", "MODE"), &[("[] b -> (c'= b=true & y=2);", "when b do c := b == true and y == 2;")]);
}

#[test]
fn with_no_counterpart() {
    let rows = [
        ("if (b) { x = 1; } else { x = 2; }", "an edge of its own"),
        ("when b goto off; else goto idle;", "an edge of its own"),
        ("if b:\n      x = 1\n    else:\n      x = 2", "an edge of its own"),
        ("if (b) goto off; else if (c) goto idle;", "an edge of its own"),
        ("while (x < 5) { x++; }", "while its guard holds"),
        ("do x := 1; y := x;", "read the old state"),
        ("do x := 1; b := full;", "read the old state"),
        ("do x++, y = x;", "read the old state"),
        ("guard x < 3; assign x = x + 1, y = x;", "read the old state"),
        ("guard x < 3;\n    sync go!;\n    assign x := 1, y := x;", "read the old state"),
        ("idle -> off { assign x++, a[x] = 1; }", "read the old state"),
        ("if (b) { x = 1; } y = 2;", "in either case"),
        ("when b { x = 1; }\n    y = 2;", "in either case"),
        ("if (b) x = 1; y = 2;", "in either case"),
        ("if b:\n      x = 1\n    y = 2;", "in either case"),
        ("if (b) x = 1; goto off;", "in either case"),
        ("when b { x = 1; y = x; }", "read the old state"),
        ("if (b) { x = 1; y = x; }", "read the old state"),
        ("if b:\n      x = 1\n      y = x\n", "read the old state"),
        ("select k : int[0,2];", "an edge for each"),
        ("for (k = 2; k > 0; k--) { do a[k] := 1; }", "a loop is written"),
    ];
    explained(Frame::of("mdp", "MODE"), &rows);
}
