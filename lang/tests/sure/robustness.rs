//! Any text gives a model or an error, with every place inside the text, and never a panic.

use proptest::prelude::*;
use proptest::sample::Index;
use surely_lang::{Language, TokenClass, format, tokens};

use crate::{errors, examples, on_big_stack, read, seeded};

const WORDS: &str = "model dtmc hybrid const var real clock def action automaton initial mode flow invariant check when do \
    goto on emit choose for in where if then else and not count never probability next until within with any x i N A \
    0 1 0.5 1e9 ; , : . .. := = == < - * / ' ( ) [ ] { } && ! é ≤ /* // \n \r";

pub(crate) fn survives(text: &str) {
    let reading = read(text);
    assert_eq!(reading.model.is_some(), errors(&reading).is_empty());
    let said = reading.diagnostics.iter().flat_map(|diagnostic| {
        let edits = diagnostic.fixes.iter().flat_map(|fix| &fix.edits).map(|(span, _)| *span);
        diagnostic.labels.iter().map(|label| label.span).chain(edits).chain([diagnostic.span])
    });
    let index = &reading.index;
    let indexed =
        index.symbols.iter().flat_map(|symbol| [symbol.span, symbol.extent]).chain(index.nodes.iter().copied());
    for span in said.chain(indexed) {
        assert!(text.get(span.range()).is_some(), "{span:?}");
    }
    for reference in &index.references {
        assert_eq!(text[reference.span.range()], index.symbols[reference.symbol.0 as usize].name);
    }
    if let Ok(formatted) = on_big_stack(|| format(text)) {
        assert_eq!(format(&formatted), Ok(formatted));
    }
}

fn word() -> impl Strategy<Value = &'static str> {
    prop::sample::select(WORDS.split(' ').collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_characters(text in "\\PC{0,80}") {
        survives(&text);
    }

    #[test]
    fn any_tokens(words in prop::collection::vec(word(), 0..40)) {
        survives(&format!("model hybrid; {}", words.join(" ")));
    }

    #[test]
    fn edited_examples(
        (_, mut text) in prop::sample::select(examples()),
        edits in prop::collection::vec((any::<Index>(), 0..3_usize, word()), 1..4),
    ) {
        for (position, removed, word) in edits {
            let tokens = tokens(Language::Sure, &text);
            let first = position.index(tokens.len());
            let end = tokens.get(first + removed).map_or(text.len(), |token| token.range.start);
            text.replace_range(tokens[first].range.start..end, &format!(" {word} "));
        }
        survives(&text);
    }
}

#[test]
fn a_forgotten_sign_in_an_example_gives_one_error() {
    let mut failures = Vec::new();
    for (_, text) in examples().iter() {
        for token in tokens(Language::Sure, text).into_iter().filter(|token| token.class == TokenClass::Punctuation) {
            let edited = format!("{} {}", &text[..token.range.start], &text[token.range.end..]);
            let reading = read(&edited);
            if errors(&reading).len() > 1 {
                let line = edited.lines().nth(text[..token.range.start].matches('\n').count()).unwrap_or_default();
                let messages: Vec<_> = errors(&reading).iter().map(|error| error.message.clone()).collect();
                failures.push(format!("{line}: {messages:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
