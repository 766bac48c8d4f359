//! Breaks a long statement into lines, at its loosest operators first.

pub(super) const WIDTH: usize = 120;
pub(super) const INDENT: usize = 2;

struct Word<'t> {
    text: &'t str,
    /// The brackets that are open before it.
    depth: usize,
    /// If a line may start with it: its depth, and how tightly it binds to the word before.
    bond: Option<(usize, u8)>,
}

fn tightness(previous: &str, word: &str) -> Option<u8> {
    Some(match word {
        "do" | "rate" | "when" | "until" | "unless" | "within" => 0,
        _ if previous.ends_with(',') => 1,
        "goto" => 1,
        "else" => 2,
        "then" => 3,
        "implies" => 4,
        "or" => 5,
        "and" => 6,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 7,
        "+" | "-" => 8,
        "*" | "/" => 9,
        _ => return None,
    })
}

/// The statement stands in `blocks` blocks, and has single spaces. The lines are left for the formatter to indent.
pub(super) fn lines(statement: &str, blocks: usize) -> Vec<String> {
    let (mut words, mut depth, mut previous) = (Vec::new(), 0, "");
    for text in statement.split(' ') {
        words.push(Word { text, depth, bond: tightness(previous, text).map(|tightness| (depth, tightness)) });
        depth = (depth + text.matches(['(', '[', '{']).count()).saturating_sub(text.matches([')', ']', '}']).count());
        previous = text;
    }
    let mut lines = Vec::new();
    fill(&words, blocks, &mut lines);
    lines
}

/// Puts as many of the parts between the loosest bonds on each line as fit, and breaks a part that fits on none.
fn fill(words: &[Word<'_>], blocks: usize, lines: &mut Vec<String>) {
    let loosest = words[1..].iter().filter_map(|word| word.bond).min();
    let fits = |line: &[Word<'_>], is_first: bool| {
        let indent = INDENT * (blocks + if is_first { 0 } else { 1 + line[0].depth });
        line.len() <= WIDTH
            && indent + line.iter().map(|word| word.text.chars().count() + 1).sum::<usize>() <= WIDTH + 1
    };
    if loosest.is_none() || fits(words, lines.is_empty()) {
        return lines.push(words.iter().map(|word| word.text).collect::<Vec<_>>().join(" "));
    }
    let (mut start, mut end) = (0, 0);
    for next in (1..=words.len()).filter(|at| words.get(*at).is_none_or(|word| word.bond == loosest)) {
        if start < end && !fits(&words[start..next], lines.is_empty()) {
            fill(&words[start..end], blocks, lines);
            start = end;
        }
        end = next;
    }
    fill(&words[start..], blocks, lines);
}
