//! Reads the comments in which authors say what the values of a variable stand for.

/// Longer phrases are descriptions, and would make poor names.
const MOST_WORDS: usize = 3;

/// The values that a comment explains, as in `// 0 idle`, `// s=1 - busy (sending)` or `// 0=off, 1=on`. Each comes
/// with a name, unless its phrase is too long.
pub(super) fn entries(comment: &str, variable: &str) -> Vec<(i64, Option<String>)> {
    let text = comment.trim_start_matches('/');
    let heading = text.split_once(':').filter(|(heading, _)| !heading.contains(|it: char| it.is_ascii_digit()));
    let mut parts = heading.map_or(text, |(_, list)| list).split([',', ';']).map(|part| entry(part, variable));
    parts.next().flatten().map(|first| [first].into_iter().chain(parts.flatten()).collect()).unwrap_or_default()
}

fn entry(text: &str, variable: &str) -> Option<(i64, Option<String>)> {
    let text = text.trim_start();
    let text = text.strip_prefix(variable).and_then(|rest| rest.trim_start().strip_prefix('=')).unwrap_or(text).trim();
    let (digits, rest) = text.split_at(text.find(|it: char| !it.is_ascii_digit())?);
    let phrase = rest.strip_prefix([' ', '\t', '-', ':', '='])?.trim_start_matches([' ', '\t', '-', ':', '=']);
    Some((digits.parse().ok()?, name_in(phrase)))
}

/// The name that a short phrase makes. What it adds in parentheses is left out.
pub(super) fn name_in(phrase: &str) -> Option<String> {
    let phrase = phrase.split('(').next()?.trim_start_matches(['/', ' ', '\t']);
    let words: Vec<_> = phrase.split([' ', '\t', '-', '/']).filter(|word| !word.is_empty()).collect();
    let is_name = phrase.starts_with(char::is_alphabetic)
        && words.len() <= MOST_WORDS
        && words.iter().all(|word| word.chars().all(|letter| letter.is_alphanumeric() || letter == '_'));
    is_name.then(|| words.join("_"))
}
