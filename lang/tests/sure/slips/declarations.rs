use super::{Frame, explained, mended, mended_in};

/// Each declares a number `k`.
const NUMBERS: &[(&str, &str)] = &[
    ("const int k = 3;", "const k = 3;"),
    ("const double k = 0.5;", "const k = 0.5;"),
    ("const float k = 0.5;", "const k = 0.5;"),
    ("const k: int = 3;", "const k = 3;"),
    ("const k := 3;", "const k = 3;"),
    ("const k == 3;", "const k = 3;"),
    ("#define k 3", "const k = 3;"),
    ("int k = 2;", "var k: -32768..32767 = 2;"),
    ("int k;", "var k: -32768..32767 = 0;"),
    ("int[0,5] k;", "var k: 0..5 = 0;"),
    ("int[N - 5, N] k;", "var k: -2..3 = 0;"),
    ("int[-1,N] j = 1, k;", "var j: -1..N = 1, k: -1..N = 0;"),
    ("k : [0..N] init 1;", "var k: 0..N = 1;"),
    ("k : [1..N];", "var k: 1..N = 1;"),
    ("k: 0..N = 1;", "var k: 0..N = 1;"),
    ("global k : [0..N] init 1;", "var k: 0..N = 1;"),
    ("var k: [0..N] init 0;", "var k: 0..N = 0;"),
    ("var k: [0..N] = 0;", "var k: 0..N = 0;"),
    ("var k: [0, N] = 0;", "var k: 0..N = 0;"),
    ("var k: 0..N init 2;", "var k: 0..N = 2;"),
    ("var k: 0..N := 2;", "var k: 0..N = 2;"),
    ("var k: 1..N;", "var k: 1..N = 1;"),
    ("var k in 0..N = 0;", "var k: 0..N = 0;"),
    ("var k: int = 2;", "var k: -32768..32767 = 2;"),
    ("var k: int[0,5] = 2;", "var k: 0..5 = 2;"),
    ("var int k = 2;", "var k: -32768..32767 = 2;"),
    ("formula k = x + 1;", "def k = x + 1;"),
    ("def k := x + 1;", "def k = x + 1;"),
];

/// Each declares a bool `k`.
const TRUTHS: &[(&str, &str)] = &[
    ("bool k;", "var k: bool = false;"),
    ("bool k = true;", "var k: bool = true;"),
    ("k : bool init true;", "var k: bool = true;"),
    ("bool k = 1;", "var k: bool = true;"),
    ("k : bool;", "var k: bool = false;"),
    ("var k = true;", "var k: bool = true;"),
    ("var k: boolean = true;", "var k: bool = true;"),
    ("var k: bool = 0;", "var k: bool = false;"),
    ("var k: bool = True;", "var k: bool = true;"),
    ("k = True", "var k: bool = true;"),
    ("const bool k = true;", "const k = true;"),
    ("label \"k\" = x=3;", "def k = x == 3;"),
];

#[test]
fn constants_and_variables() {
    mended(Frame::of("mdp", "TOP @\ncheck range(k);"), NUMBERS);
    mended(Frame::of("mdp", "OWN @\nwhen k > 0 goto off;"), NUMBERS);
    mended(Frame::of("mdp", "TOP @\ncheck always k;"), TRUTHS);
    mended(Frame::of("mdp", "OWN @\nwhen k goto off;"), TRUTHS);
    mended(Frame::of("mdp", "TOP @\ncheck range(K);"), &[("K = 4", "const K = 4;"), ("const K = 4", "const K = 4;")]);
}

#[test]
fn members() {
    let rows = [
        ("var k: [red, green] = red;", "var k: {red, green} = red;"),
        ("var k: {red, green};", "var k: {red, green} = red;"),
    ];
    mended(Frame::of("mdp", "TOP @\ncheck never k == green;"), &rows);
}

#[test]
fn arrays_and_functions() {
    let arrays = [
        ("const int k[3] = {1, 2, 3};", "const k = [1, 2, 3];"),
        ("const k = {1, 2, 3};", "const k = [1, 2, 3];"),
        ("int[0,5] k[N];", "var k[0..2]: 0..5 = 0;"),
        ("int[0,5] k[N > 2 ? 3 : 4];", "var k[0..2]: 0..5 = 0;"),
        ("var k[3]: 0..5 = 0;", "var k[0..2]: 0..5 = 0;"),
    ];
    mended(Frame::of("mdp", "TOP @\ncheck range(k[2]);"), &arrays);
    let functions = [
        ("int f(int k) { return k + x; }", "def f(k) = k + x;"),
        ("def f(k): return k + x", "def f(k) = k + x;"),
        ("def f(int k) = k + x;", "def f(k) = k + x;"),
        ("#define f(k) (k + x)", "def f(k) = k + x;"),
    ];
    mended(Frame::of("mdp", "TOP @\ncheck range(f(2));"), &functions);
}

#[test]
fn reals_and_actions() {
    let reals = [
        ("double k = 1.5;", "real k = 1.5;"),
        ("real k;", "real k = 0;"),
        ("var k: real = 1;", "real k = 1;"),
        ("k : clock;", "clock k;"),
        ("real k in [0..1];", "real k in [0, 1];"),
        ("param k in 0..1;", "param k in [0, 1];"),
    ];
    mended(Frame::of("hybrid", "TOP @\ncheck range(k);"), &reals);
    let actions = [
        ("chan k;", "action k;"),
        ("chan j[2], k;", "action j[0..1], k;"),
        ("broadcast chan k;", "broadcast action k;"),
    ];
    mended(Frame::of("mdp", "TOP @\nautomaton B { on k skip; }"), &actions);
}

#[test]
fn headers() {
    let rows = [
        ("dtmc", "model dtmc;"),
        ("dtmc;", "model dtmc;"),
        ("probabilistic", "model dtmc;"),
        ("model dtmc", "model dtmc;"),
        ("model: dtmc;", "model dtmc;"),
        ("model DTMC;", "model dtmc;"),
    ];
    mended_in("@\n\nconst N = 1;\nautomaton A { skip; }\ncheck probability(eventually deadlock within N);", &rows);
}

#[test]
fn automata() {
    let meant = "automaton B { initial mode m { goto m; } }";
    let rows = [
        ("module B\n initial mode m { goto m; }\nendmodule", meant),
        ("module B\n initial mode m { goto m; }\n}", meant),
        ("automaton B {\n  initial mode m { goto m; }\nendmodule", meant),
        ("automaton B { initial mode m; }", "automaton B { initial mode m {} }"),
        ("module B { initial mode m { goto m; } }", meant),
        ("process B() { initial mode m { goto m; } }", meant),
        ("automaton B() { initial mode m { goto m; } }", meant),
        ("automaton B { initial location m { goto m; } }", meant),
        ("automaton B { init mode m { goto m; } }", meant),
        ("automaton B { initial m { goto m; } }", meant),
        ("automaton B { mode m initial { goto m; } }", meant),
        ("automaton B:\n  initial mode m:\n    goto m\n", meant),
        ("automaton B {\n  initial mode m:\n    pass\n  mode n {}\n}", "automaton B { initial mode m {} mode n {} }"),
        ("automaton B { urgent initial mode m {} }", "automaton B { initial urgent mode m {} }"),
        ("automaton B { initial mode m { goto m; } }\nsystem Pump, B;", meant),
    ];
    mended(Frame::of("hybrid", "LAST @\ncheck reachable B in m;"), &rows);
    let families = [
        ("automaton B(k in 1..2) {}", "automaton B[k in 1..2] {}"),
        ("automaton B[k : 1..2] {}", "automaton B[k in 1..2] {}"),
    ];
    mended(Frame::of("mdp", "LAST"), &families);
}

#[test]
fn a_whole_module_is_one_slip() {
    let module = "module Die
      face : [0..6] init 0; // not thrown yet
      done : bool;
      [toss] face=0 & !done -> 1/2 : (face'=1) + 1/2 : (face'=2) & (done'=true);
      [] face>0 -> (face'=face=1 ? 0 : face);
    endmodule";
    let meant = "action toss; automaton Die {
      var face: 0..6 = 0, done: bool = false;
      on toss when face == 0 and not done choose { 1/2: do face := 1; 1/2: do face := 2, done := true; }
      when face > 0 do face := if face == 1 then 0 else face;
    }";
    mended_in("model dtmc;\n@\ncheck reachable Die.done;", &[(module, meant)]);
}

#[test]
fn rewards() {
    let rows = [
        ("rewards \"r\"\n x=1 : 2;\n [go] b : 3;\nendrewards", "reward r { when x == 1: 2; on go when b: 3; }"),
        ("reward r { x > 1 : 2; }", "reward r { when x > 1: 2; }"),
        ("reward r { [go] true : 2; }", "reward r { on go when true: 2; }"),
        ("reward r { go: 2; }", "reward r { on go: 2; }"),
        ("rewards r { on go: 2; }", "reward r { on go: 2; }"),
    ];
    mended(Frame::of("dtmc", "LAST @\ncheck expected(r until b);"), &rows);
}

#[test]
fn with_no_counterpart() {
    let rows = [
        ("const int k;", "has a value and no type"),
        ("var k = 3;", "needs a range"),
        ("k = 3", "starts with its keyword"),
        ("double k = 0.5;", "only in a hybrid model"),
        ("typedef bool flag;", "a type is declared as in"),
        ("void reset() { x = 0; y = 0; }", "one expression"),
        ("module Copy = Pump [level=depth] endmodule", "declare a family"),
        ("init x=0 & y=0 endinit", "its own initial value"),
    ];
    explained(Frame::of("mdp", "TOP"), &rows);
    explained(
        Frame::of("mdp", "OWN"),
        &[("init idle;", "`initial mode idle"), ("committed mode m {}", "other automata may still move")],
    );
}
