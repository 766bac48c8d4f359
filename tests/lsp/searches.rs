//! `least` and `greatest`, for which a worker reads the text anew.

use crate::editor::Editor;

const RING: &str = "model dtmc;
const N = 2;
var x: 0..N - 1 = 0;
automaton Ring { do x := mod(x + 1, N); }
check size: least(N in 2..9: reachable x == 4);
";

#[test]
fn a_search_is_answered_on_save() {
    let mut editor = Editor::with(&[("m.sure", RING)]);
    editor.save("m.sure");
    editor.check("size", "value");
    assert_eq!(editor.hints("m.sure"), ["5"]);
}
