//! What must hold for any text. A breach is a panic. The fuzzer runs this too.

use surely_lang::{Conversion, Language, Reading, Request, Source, TokenClass};
use surely_model::{Diagnostic, Span};

/// Reads a model and its companions. Needs a stack of `surely_model::STACK_BYTES`.
pub(crate) fn read(language: Language, texts: &[&str], as_editor: bool) {
    let source = |text: &&str| Source { name: String::new(), language, text: (*text).to_owned() };
    let sources: Vec<_> = texts.iter().map(source).collect();
    let constants = if as_editor { Vec::new() } else { vec![("N".to_owned(), "2".to_owned())] };
    let request = Request { sources: &sources, constants: &constants, full_index: as_editor };
    let reading = surely_lang::read(request);

    let has_errors = reading.diagnostics.iter().any(|diagnostic| diagnostic.is_error());
    assert_eq!(reading.model.is_none(), has_errors, "a text gives either a model or an error");
    for span in spans(&reading) {
        let text = texts.get(span.file.0 as usize).and_then(|text| text.get(span.range()));
        assert!(text.is_some(), "{span:?} is no part of the text");
    }
    let symbols = &reading.index.symbols;
    let used = reading.index.references.iter().map(|reference| reference.symbol);
    let parents = symbols.iter().filter_map(|symbol| symbol.parent);
    assert!(used.chain(parents).all(|id| (id.0 as usize) < symbols.len()), "the index names a symbol that it lacks");
    texts.iter().for_each(|text| tokens_are_in_order(language, text));
    if let Some(converter) = language.descriptor().converter.filter(|_| !as_editor) {
        conversion_is_sound(&converter(request), texts);
    }
}

fn conversion_is_sound(conversion: &Conversion, originals: &[&str]) {
    let has_errors = conversion.diagnostics.iter().any(|diagnostic| diagnostic.is_error());
    assert_eq!(conversion.text.is_none(), has_errors, "a conversion gives either a text or an error");
    for Diagnostic { span, .. } in &conversion.diagnostics {
        assert!(originals[span.file.0 as usize].get(span.range()).is_some(), "{span:?} is no part of the text");
    }
    let Some(text) = &conversion.text else { return };
    let sources = [Source { name: String::new(), language: Language::Sure, text: text.clone() }];
    assert!(surely_lang::read(Request { sources: &sources, constants: &[], full_index: false }).model.is_some());
    assert_eq!(surely_lang::format(text).as_ref(), Ok(text));
}

fn spans(reading: &Reading) -> impl Iterator<Item = Span> {
    let said = reading.diagnostics.iter().flat_map(|diagnostic| {
        let edits = diagnostic.fixes.iter().flat_map(|fix| &fix.edits).map(|(span, _)| *span);
        diagnostic.labels.iter().map(|label| label.span).chain(edits).chain([diagnostic.span])
    });
    let index = &reading.index;
    let declared = index.symbols.iter().flat_map(|symbol| [symbol.span, symbol.extent].into_iter().chain(symbol.scope));
    let used = index.references.iter().map(|reference| reference.span);
    let checks = reading.model.iter().flat_map(|model| &model.checks).map(|check| check.span);
    said.chain(declared).chain(used).chain(checks).chain(index.nodes.iter().copied())
}

fn tokens_are_in_order(language: Language, text: &str) {
    let mut end = 0;
    for token in surely_lang::tokens(language, text) {
        assert!(token.range.start >= end && text.get(token.range.clone()).is_some(), "{token:?}");
        end = token.range.end;
    }
}

/// Formatting settles at once, and keeps each word, number and comment in its place among the signs. Needs a stack of
/// `surely_model::STACK_BYTES`.
pub(crate) fn format(text: &str) {
    let Ok(formatted) = surely_lang::format(text) else { return };
    assert_eq!(content(&formatted), content(text));
    assert_eq!(surely_lang::format(&formatted).as_ref(), Ok(&formatted));
}

/// The tokens, with all signs alike, since a pasted one such as `≤` is respelt.
fn content(text: &str) -> Vec<&str> {
    let tokens = surely_lang::tokens(Language::Sure, text).into_iter();
    tokens.map(|token| if token.class == TokenClass::Punctuation { "" } else { text[token.range].trim_end() }).collect()
}
