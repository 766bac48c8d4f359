//! Each construct of a model keeps its answers.

use crate::{assert_has, compared, converted};

#[test]
fn operators_keep_their_grouping() {
    let values = [
        "a-(b-c)",
        "a-b-c",
        "a-(b+c)",
        "-(a-b)",
        "- -a",
        "a- -b",
        "a/(b*c)",
        "a/b*c",
        "a/(b/c)",
        "(a+b)*c",
        "-a^2",
        "2^b^2",
        "mod(-a,c)",
        "floor(-a/c)",
        "ceil(a/c)",
        "round(a/2)",
        "round(-a/2)",
        "min(a)",
        "func(max,a,b,c)",
        "1+(p?a:b)*2",
        "(p?q:p)?a:b",
        "p?a:q?b:c",
        "(p=>q)=>p?1:0",
        "p=>q=>p?1:0",
        "(p|q)&!p?1:0",
        "!(p&q)?1:0",
        "(a<b)=p?1:0",
        "(p<=>a>b)<=>q?1:0",
        "!a=b?1:0",
        "(!p)=q?1:0",
        "p=false?1:0",
        "p!=true?1:0",
        "!(p=false)?1:0",
        "1e1+.5*(2)",
    ];
    let sums = values.map(|value| format!("filter(sum, ({value}) * (1 + a + 3*b + (p?7:0) + (q?17:0)));\n")).concat();
    converted(&format!(
        "dtmc module m a:[1..5]; b:[1..2]; c:[2..3]; p:bool; q:bool; endmodule init true endinit\n{sums}"
    ));
}

#[test]
fn overlapping_guards_and_deadlocks() {
    for (kind, optimum) in [("dtmc", ""), ("mdp", "max"), ("ctmc", "")] {
        converted(&format!(
            "{kind} module a s:[0..3]; [] s=0 -> (s'=1); [] s<=1 -> 0.5:(s'=2) + 0.5:(s'=3); [] s=0|s=2 -> (s'=3);
            [t] s=0 -> true; [t] s=0 -> (s'=2); endmodule
            module b x:bool; [t] !x -> 0.25:(x'=true) + 0.75:true; [] x&s=2 -> (x'=false); endmodule
            rewards true:1; endrewards
            P{optimum}=? [F s=2]; P{optimum}=? [F<=2 \"deadlock\"]; R{optimum}=? [C<=5]; P{optimum}=? [X X s=3];"
        ));
    }
}

#[test]
fn commands_with_no_action_earn_through_one_of_their_own() {
    for kind in ["dtmc", "ctmc"] {
        let text = converted(&format!(
            "{kind} module a x:[0..2]; [] x<2 -> (x'=x+1); [t] x=1 -> (x'=0); endmodule
            module b = a[x=y] endmodule
            rewards [] x<2 : 3; [t] true : 10; y=1 : 0.5; endrewards
            R=? [C]; R=? [I=2]; R=? [C<=3]; R=? [S];"
        ));
        assert_has(&text, &["on a_step when a.x < 2: 3;", "on b_step when a.x < 2: 3;", "action step"]);
    }
}

#[test]
fn each_rate_is_an_edge() {
    let text = converted(
        "ctmc module a x:[0..3]; [t] x<3 -> 2:(x'=x+1) + x:(x'=0); [] x=3 -> (x'=1); endmodule
        module b y:bool; [t] true -> 3:(y'=!y) + 1:true; endmodule
        S=? [y & x>0]; P=? [F<=0.3 x=3];",
    );
    assert_has(
        &text,
        &["on t when x < 3 rate 2 do x := x + 1;", "rate x do x := 0;", "when x == 3 rate 1 do", "on t skip;"],
    );
}

#[test]
fn probabilities_that_come_close_to_one_are_divided_by_their_sum() {
    let model = |weights: [&str; 3]| {
        format!(
            "dtmc const double t = 0.3333333; module m x:[0..3]; y:[1..2];
            [] x=0 -> {}:(x'=1) + {}:(x'=2) + {}:(x'=3); endmodule P>=0.33333331 [F x=1]; P=? [F x>1];",
            weights[0], weights[1], weights[2]
        )
    };
    assert_has(&converted(&model(["0.3333333"; 3])), &["0.3333333 / 0.9999999: goto x1;"]);
    assert_has(&converted(&model(["t"; 3])), &["t / (t + t + t): goto x1;"]);
    assert_has(&converted(&model(["t*y/y", "t", "t"])), &["t / (t * y / y + t + t): goto x2;"]);
}

#[test]
fn irrational_rates() {
    let text = converted(
        "ctmc const double h = 2.5; module m x:[0..3];
        [] x<3 -> 1+pow(x,h):(x'=x+1); [] x>0 -> pow(2,x/3)+pow(x,0.5)+log(x+1,3):(x'=x-1); endmodule S=? [x=1];",
    );
    assert_has(&text, &["exp(h * log(x))", "exp(x / 3 * log(2))", "sqrt(x)", "log(x + 1, 3)"]);
}

#[test]
fn several_starts_globals_and_unbounded_ints() {
    let text = converted(
        "mdp global g:[0..3]; module m x:[0..2]; b:bool; [] g<3 -> 0.5:(g'=g+1) + 0.5:(x'=2)&(g'=3); endmodule
        init x<2 & g<=x endinit
        filter(count, \"init\"); Pmax=? [F x=2]; P>=0.8 [F x=2]; E [F g=1]; filter(avg, Pmin=? [F x=2], \"init\"); g<2;",
    );
    assert_has(&text, &["var g: 0..3 = any;", "assume m.x < 2 and g <= m.x;", "possibly("]);
    converted("dtmc module m n:int init -2; [] n<3 -> 0.5:(n'=n+1) + 0.5:(n'=n+2); endmodule P=? [F n=4];");
}

#[test]
fn system_blocks_become_actions() {
    let modules = "dtmc module a x:[0..2]; [s] x<2 -> (x'=x+1); [t] x>0 -> (x'=x-1); endmodule
        module b y:[0..2]; [s] y<2 -> 0.5:(y'=y+1) + 0.5:true; [u] y=2 -> (y'=0); endmodule
        module c = b[y=z] endmodule
        rewards [s] true:1; [] true:10; [t] true:100; endrewards R=? [C<=6]; P=? [F<=5 x=2 & z=1];";
    for system in [
        "a || (b ||| c)",
        "a ||| b ||| c",
        "(a || b) / {s} || c",
        "a{t<-u} || b || c",
        "a |[t]| (b || c)",
        "(a{s<-t,t<-s} |[s]| b) ||| c{u<-t}",
    ] {
        converted(&format!("{modules} system {system} endsystem"));
    }
}

#[test]
fn copies_become_instances() {
    let text = converted(
        "mdp const A1=1; const A2=2; global g1:[0..2]; global g2:[0..2];
        formula ahead = x1 > x2; formula free = !ahead & g1=0;
        module p1 x1:[0..A1+1]; [] free & x1<=A1 -> (x1'=x1+1)&(g1'=A1); [] g1>0 -> (g1'=0); [t1] ahead -> (x1'=0); endmodule
        module p2 = p1[x1=x2, x2=x1, A1=A2, g1=g2, t1=t2] endmodule
        module w n:[0..3]; [t1] n<3 -> (n'=n+1); [t2] n>0 -> (n'=n-1); endmodule
        filter(count, true); filter(count, ahead); Pmax=? [F<=9 n=2 & x2=1];",
    );
    assert_has(
        &text,
        &["template P(A, x2, var g, action t) {", "automaton p2 = P(A2, p1.x, g2, t2);", "  def free = "],
    );
    assert!(!text.contains("\ndef free"), "{text}");
}

#[test]
fn a_copy_of_a_copy_and_one_that_swaps_functions() {
    let base = "dtmc formula next_x = min(x+1, 2); module a x:[0..3]; [] x<2 -> 0.5:(x'=next_x) + 0.5:true; endmodule";
    let asked = "P=? [F<=3 x+y+z=3]; filter(count, true);";
    let chain = converted(&format!("{base} module b = a[x=y] endmodule module c = b[y=z] endmodule {asked}"));
    assert_has(&chain, &["automaton c = A();"]);
    let swapped =
        converted(&format!("{base} module b = a[x=y, min=max] endmodule module c = a[x=z] endmodule {asked}"));
    assert_has(&swapped, &["automaton b {", "def next_x_b = max(y + 1, 2);"]);
}

#[test]
fn modes_are_tested_from_anywhere() {
    let text = converted(
        "dtmc module a s:[-1..5] init 0; [] s=0 -> 0.5:(s'=1) + 0.5:(s'=-1); [] 1=s -> (s'=2); [] s=2 -> (s'=s);
        [] s=9 -> (s'=0); [] s=-1 -> (s'=3); [] s!=0 & s<2 -> (s'=0); endmodule
        module b = a[s=t] endmodule
        module c n:[0..1]; [] s>=2 & (t=1|t=3) -> (n'=1); endmodule
        P=? [F n=1]; P=? [F<=4 2<t]; P=? [F s=7]; P=? [G s<9]; P=? [F<=3 !(s=0|s=1)];",
    );
    assert_has(&text, &["a in {s2, s3} and b in {s1, s3}", "mode s_minus_1"]);
}

#[test]
fn a_mode_behind_the_goal_is_not_taken_for_dead() {
    let text =
        "dtmc module m s:[0..3]; [] s=0 -> (s'=1); [] s=1 -> (s'=2); [] s=0 & s=2 -> (s'=3); endmodule P=? [F s=1];";
    assert_eq!(compared(text, "", "").1, ["unreachable"]);
}

#[test]
fn constants_can_still_be_set() {
    let text = "dtmc const N; const double p; const bool fast; const LAST = 2;
        module m s:[0..2]; n:[0..N]; [] s=0 & n<N -> p:(n'=n+1) + 1-p:(s'=1); [] s=1 -> (s'=fast ? LAST : 0); endmodule
        module k t:[0..3]; [] t=0 -> (t'=1); [] t=1 -> (t'=LAST); endmodule
        P=? [F n=N]; P=? [F t=1 & s=2];";
    let (new, _) = compared(text, "--const N=3,p=1/3,fast=true", "");
    assert_has(&new, &["const N = 3;", "const p = 1/3;", "const fast = true;", "var t: 0..3"]);
    compared(text, "--const N=3,p=1/3,fast=true", "--const N=5,p=0.25,fast=false,LAST=1");
}

#[test]
fn doubles_that_decide_as_exact_numbers_do_are_kept() {
    converted(
        "dtmc const N=10; const double q=0.25; const K=floor(pow(2,3)/3); module m x:[0..N]; y:[0..3];
        [] x/N < 0.7 -> 0.5:(x'=x+1) + 0.5:(y'=mod(y+1,K+1)); [] y>0 & x/y > 2 & x*q < 2 -> (x'=floor(x*q)); endmodule
        P=? [F<=20 x=7];",
    );
}
