//! A `pta` as a hybrid model.

use crate::{assert_has, convert, converted};

const STATIONS: &str = "pta
const int D = 3;
global g : clock;
module a
  s : [0..2]; // 0=idle, 1=busy, 2=done
  x : clock;
  invariant
    (s=0 => x<=D) & // must start
    (s=1 => x<2*D) &
    (s=2 => true) &
    (s<2 | g<0 => x<=10)
  endinvariant
  [] s=0 & x>1 -> 0.3333333 : (s'=1) & (x'=0) + 0.6666666 : (x'=1);
  [] s=1 & x>=D -> (s'=2);
endmodule
module b = a [s=t, x=y] endmodule
rewards \"time\" true : 1; endrewards
label \"both\" = s=2 & t=2;
";

#[test]
fn clocks_and_invariants_keep_their_meaning() {
    let properties = "Pmin=? [ F<=12 \"both\" ]; Pmax=? [ t<2 U s=2 & g<=5 ]; P>=0.5+0.5 [ F \"both\" ];
        Rmin=? [ F s=2 ]; Rmax=? [ F s=2 ]; A [ G s=1 => x<6 ]; E [ F \"both\" & g<4 ];";
    let new = converted(&format!("{STATIONS}{properties}"));
    assert_has(&new, &["model hybrid;", "clock g;", "  clock x;", "    invariant x <= D; // must start", "template"]);
}

#[test]
fn a_strict_deadline_has_no_counterpart() {
    let run = convert(&format!("{STATIONS}Pmin=? [ F<12 \"both\" ];"));
    assert_eq!(run.status, 3);
    assert_has(&run.stderr, &["this strict bound on time has no counterpart"]);
}
