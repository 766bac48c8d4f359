//! What must hold for any input. A breach is a panic, which the fuzzer reports.

use std::sync::LazyLock;

use surely_lang::{Language, Reading, Request, Source, TokenClass};
use surely_model::{STACK_BYTES, Span};

/// Runs on the stack that the readers ask for.
static THREAD: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().expect("a thread starts")
});

/// Reads a model and its companions, which NUL bytes separate.
pub fn read(language: Language, bytes: &[u8]) {
    let source = |text: &str| Source { name: String::new(), language, text: text.to_owned() };
    let sources: Vec<_> = String::from_utf8_lossy(bytes).splitn(3, '\0').map(source).collect();
    // Half of the inputs are read as the command line would, with a constant that many models have.
    let full_index = bytes.len().is_multiple_of(2);
    let constants = if full_index { Vec::new() } else { vec![("N".to_owned(), "2".to_owned())] };
    THREAD.install(|| {
        let reading = surely_lang::read(Request { sources: &sources, constants: &constants, full_index });
        let has_errors = reading.diagnostics.iter().any(|diagnostic| diagnostic.is_error());
        assert_eq!(reading.model.is_none(), has_errors, "a text gives either a model or an error");
        for span in spans(&reading) {
            let text = sources.get(span.file.0 as usize).and_then(|source| source.text.get(span.range()));
            assert!(text.is_some(), "{span:?} is no part of the text");
        }
        let symbols = &reading.index.symbols;
        let used = reading.index.references.iter().map(|reference| reference.symbol);
        let parents = symbols.iter().filter_map(|symbol| symbol.parent);
        assert!(
            used.chain(parents).all(|id| (id.0 as usize) < symbols.len()),
            "the index names a symbol that it lacks"
        );
        sources.iter().for_each(tokens_are_in_order);
    });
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

fn tokens_are_in_order(source: &Source) {
    let mut end = 0;
    for token in surely_lang::tokens(source.language, &source.text) {
        assert!(token.range.start >= end && source.text.get(token.range.clone()).is_some(), "{token:?}");
        end = token.range.end;
    }
}

/// Formatting settles at once, and keeps each word, number and comment in its place among the signs.
pub fn format(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    THREAD.install(|| {
        let Ok(formatted) = surely_lang::format(&text) else { return };
        assert_eq!(content(&formatted), content(&text));
        assert_eq!(surely_lang::format(&formatted).as_ref(), Ok(&formatted));
    });
}

/// The tokens, with all signs alike, since a pasted one such as `≤` is respelt.
fn content(text: &str) -> Vec<&str> {
    let tokens = surely_lang::tokens(Language::Sure, text).into_iter();
    tokens.map(|token| if token.class == TokenClass::Punctuation { "" } else { text[token.range].trim_end() }).collect()
}
