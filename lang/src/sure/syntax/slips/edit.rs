//! Changes to a text, with the blanks around them put right.

use std::ops::Range;

pub(super) struct Edit {
    pub(super) bytes: Range<usize>,
    pub(super) text: String,
}

/// The edited text, and the offset in the old one from which nothing has changed. None if two edits overlap.
pub(super) fn apply(text: &str, mut edits: Vec<Edit>) -> Option<(String, usize)> {
    edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
    let (mut edited, mut copied) = (String::new(), 0);
    for (position, edit) in edits.iter().enumerate() {
        let kept = text.get(copied..edit.bytes.start)?;
        if position == 0 {
            edited.push_str(kept)
        } else {
            join(&mut edited, kept)
        }
        join(&mut edited, &edit.text);
        copied = edit.bytes.end;
    }
    if edits.is_empty() {
        edited.push_str(text)
    } else {
        join(&mut edited, &text[copied..])
    }
    Some((edited, copied))
}

fn join(left: &mut String, mut right: &str) {
    if left.is_empty() || left.ends_with([' ', '(']) {
        right = right.trim_start_matches(' ');
    }
    let is_assignment = right.starts_with(":=");
    let words = left.trim_end_matches(' ');
    if right.starts_with([')', ',', ';', ':', '\r', '\n']) && !is_assignment && !words.ends_with('\n') {
        left.truncate(words.len());
    }
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let starts_operand = right.starts_with(is_word) || right.starts_with(['(', '-', '!', '"']);
    let needs_blank = match left.chars().next_back() {
        Some('=' | ',' | ':' | ';' | '{') => starts_operand || right.starts_with('['),
        Some(')' | ']' | '\'') => right.starts_with(is_word) || right.starts_with(['=', '{']) || is_assignment,
        Some(last) => is_word(last) && (starts_operand || right.starts_with(['=', '{']) || is_assignment),
        None => false,
    };
    left.push_str(if needs_blank { " " } else { "" });
    left.push_str(right);
}

/// The least edit that turns one text into another.
pub(super) fn difference(old: &str, new: &str) -> Edit {
    let bytes = |(left, right): (char, char)| (left == right).then(|| left.len_utf8());
    let start: usize = old.chars().zip(new.chars()).map_while(bytes).sum();
    let end: usize = old[start..].chars().rev().zip(new[start..].chars().rev()).map_while(bytes).sum();
    Edit { bytes: start..old.len() - end, text: new[start..new.len() - end].to_owned() }
}
