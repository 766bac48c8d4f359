//! The symbol index, also while a text is being typed.

use surely_lang::{Reading, SymbolKind};

use crate::{phaver, spaceex};

/// How often the symbol with this name is used.
fn uses(reading: &Reading, name: &str) -> usize {
    let index = &reading.index;
    index.references.iter().filter(|reference| index.symbols[reference.symbol.0 as usize].name == name).count()
}

#[test]
fn every_use_of_a_name_is_found_also_in_a_repeated_guard() {
    let files = phaver::SAMPLE.edited("top", "top");
    let reading = phaver::SAMPLE.read(&files);
    for name in ["level", "timer", "top", "open", "rising", "falling", "plant", "bad"] {
        assert_eq!(uses(&reading, name) + 1, files.concat().matches(name).count(), "{name}");
    }
    let rising = reading.index.symbols.iter().find(|symbol| symbol.name == "rising").expect("it is declared");
    assert_eq!((rising.kind, rising.doc.as_deref()), (SymbolKind::Mode, Some("The valve is shut.")));
}

#[test]
fn a_half_typed_line_costs_one_error_and_no_symbol() {
    let names = |reading: &Reading| reading.index.symbols.iter().map(|symbol| symbol.name.clone()).collect::<Vec<_>>();
    let whole = names(&phaver::SAMPLE.read(&phaver::SAMPLE.edited("top", "top")));
    let edge = "when level >= 8 sync TAU goto rising;";
    for length in "when".len()..edge.len() - "rising;".len() {
        let reading = phaver::SAMPLE.read(&phaver::SAMPLE.edited(edge, &edge[..length]));
        let errors = reading.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        assert!((1..=2).contains(&errors), "`{}`: {:?}", &edge[..length], reading.diagnostics);
        assert_eq!(names(&reading), whole, "`{}`", &edge[..length]);
    }
}

#[test]
fn spans_spell_their_names_wherever_a_text_ends() {
    for sample in [phaver::SAMPLE, spaceex::SAMPLE] {
        for cut in 0..sample.files.len() {
            for (length, _) in sample.files[cut].char_indices().step_by(3) {
                let mut files: Vec<String> = sample.files.iter().map(|text| text.to_string()).collect();
                files[cut].truncate(length);
                let index = sample.read(&files).index;
                let declared = index.symbols.iter().map(|symbol| (symbol, symbol.span));
                let used = index.references.iter().map(|one| (&index.symbols[one.symbol.0 as usize], one.span));
                for (symbol, span) in declared.chain(used).filter(|(symbol, _)| !symbol.name.is_empty()) {
                    assert_eq!(files[span.file.0 as usize][span.range()], symbol.name, "cut at {length}");
                }
            }
        }
    }
}
