//! Names that `.sure` reserves, or keeps in one name space.

use crate::{assert_has, compared, convert, converted};

/// All that the grammar of `.sure` knows, and PRISM leaves free.
const WORDS: &str = "and or not implies if then else in when do goto choose for where model param var real action \
    broadcast def reward automaton check with assume initial urgent mode invariant flow on emit skip any uniform forall \
    exists count sum never always reachable range synthesize probability expected longrun eventually next until within \
    unless from at along states mean possibly necessarily least greatest expect template import type priority steps time \
    deadlock timelock abs exp sqrt floor mod";

#[test]
fn any_word_can_name_anything() {
    let roles = [
        "global #:[0..2]; global #_too:[0..2]; module the_# [] #<2 -> 0.5:(#'=#+1) + 0.5:(#_too'=#); endmodule
         #+P=? [F #=2]; P=? [#<1 U<=2 #=1]; filter(max, #, #>0);",
        "const #=1; module the_# x#:[#..2]; [] x#=# -> #:(x#'=#+1); endmodule P=? [F<=# x#>#]; #+(P>=# [X true]?1:0);",
        "module # x#:[0..2]; [#] x#=0 -> (x#'=1); [#] x#=1 -> true; endmodule
         rewards \"#\" [#] true:1; x#=1:1; endrewards \"#\": R{\"#\"}=? [I=2]; R{\"#\"}=? [C<=2]; \"#\"+P=? [F x#=1];",
    ];
    let words: Vec<_> = WORDS.split_whitespace().filter(|word| *word != "deadlock").collect();
    for role in roles {
        words.iter().for_each(|word| _ = converted(&format!("dtmc {}", role.replace('#', word))));
    }
    converted(
        "dtmc global deadlock:bool; module m [] !deadlock -> (deadlock'=true); endmodule P=? [X deadlock & \"deadlock\"]",
    );
}

#[test]
fn a_clash_changes_the_label_or_the_module() {
    let text = converted(
        "dtmc formula done = x=2; module x x:[0..2]; in:bool; in_:bool; [] !done -> (x'=x+1)&(in'=!in_); endmodule
        label \"done\" = done & in; label \"2 far\" = x>2; \"p-1\": P=? [F \"done\" | \"2 far\"];",
    );
    assert_has(&text, &["automaton x_module {", "var in_2: bool", "var in_: bool", "def done_label = done and"]);
    assert_has(&text, &["def label_2_far =", "check p_1:"]);
}

#[test]
fn a_constant_that_must_change_its_name_is_pointed_out() {
    let run = convert("dtmc const when=1; module m x:[0..when]; endmodule");
    assert_eq!(run.status, 0);
    assert_has(&run.stderr, &["warning[renamed]", "now `when_`"]);
}

#[test]
fn what_prism_does_not_warn_of_gets_no_warning() {
    let (text, warnings) = compared(
        "dtmc module m x:[0..2]; [lone] x<2 -> (x'=x+1); // up\n endmodule label \"top\" = x=2; rewards \"r\" true:1; endrewards
        P=? [F x=1]",
        "",
        "",
    );
    assert_has(&text, &["do x := x + 1; // [lone] up", "def _top =", "reward _r {"]);
    assert_eq!(warnings, [""; 0]);
}
