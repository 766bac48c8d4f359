use surely_lang::{CaptionKind, Language, TokenClass};
use surely_model::FileId;

use crate::read;

const LAMP: &str = include_str!("../../../tests/lsp/models/lamp.xml");
const QUERIES: &str = include_str!("../../../tests/lsp/models/lamp.q");

#[test]
fn each_use_of_a_name_leads_to_its_declaration() {
    let (texts, index) = ([LAMP, QUERIES], read(&[LAMP, QUERIES]).index);
    for reference in &index.references {
        let symbol = &index.symbols[reference.symbol.0 as usize];
        assert_eq!(texts[reference.span.file.0 as usize][reference.span.range()], symbol.name);
        assert_eq!(texts[symbol.span.file.0 as usize][symbol.span.range()], symbol.name);
    }
    let uses = |detail: &str| {
        index.references.iter().filter(|it| index.symbols[it.symbol.0 as usize].detail == detail).count()
    };
    assert_eq!(
        ["clock x", "location on", "bool lit", "void count(log_t &entry)", "const int HOLD = 5"].map(uses),
        [5, 1, 2, 1, 2]
    );
}

#[test]
fn layout_and_remarks_are_comments() {
    let meaning = |text: &str| -> Vec<String> {
        let tokens = surely_lang::tokens(Language::Uppaal, text).into_iter();
        tokens.filter(|token| token.class != TokenClass::Comment).map(|token| text[token.range].to_owned()).collect()
    };
    for (old, new, matters) in [
        ("x=\"170\"", "x=\"200\" color=\"#ff0000\"", false),
        ("<nail x=\"85\" y=\"51\"/>", "", false),
        ("Both can be on.", "It's /* open", false),
        ("const int HOLD = 5;", "const int HOLD=5; // Seconds.", false),
        ("x &lt;= HOLD", "x &lt; HOLD", true),
        ("x >= 2", "x >= 3", true),
        ("<init ref=\"id0\"/>", "<init ref=\"id1\"/>", true),
        ("kind=\"guard\"", "kind=\"comments\"", true),
    ] {
        assert!(LAMP.contains(old));
        assert_eq!(meaning(LAMP) != meaning(&LAMP.replace(old, new)), matters, "{new}");
    }
}

#[test]
fn a_sketch_has_the_layout_and_the_spans_of_the_edges() {
    let sketch = Language::Uppaal.descriptor().sketcher.unwrap()(LAMP, FileId(0)).remove(0);
    assert_eq!(sketch.spots.iter().map(|spot| spot.centre).collect::<Vec<_>>(), [Some((0, 0)), Some((170, 0))]);
    let (back, guard) = (&sketch.strokes[1], &sketch.strokes[1].captions[0]);
    assert_eq!((back.from, back.to, &back.bends[..]), (1, 0, &[(85, 51)][..]));
    assert_eq!(
        (guard.kind, guard.text.as_str(), guard.top_left),
        (CaptionKind::Condition, "x >= 2 && x <= HOLD", Some((51, 51)))
    );
    assert_eq!(back.span, read(&[LAMP]).model.unwrap().networks[0].automata[1].edges[1].span);
}
