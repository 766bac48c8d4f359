//! Names and counts, cut to fit.

/// At most `most` characters, the last an ellipsis if any were dropped.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        None => text.to_owned(),
        Some(_) => text.chars().take(most.saturating_sub(1)).chain(['…']).collect(),
    }
}

/// As in "1 mode" and "3 modes".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` items, and how many more there are.
pub(crate) fn listed<T: AsRef<str>>(items: &[T], between: &str, most: usize) -> String {
    let shown = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(between);
    if items.len() > most { format!("{shown}{between}{} more", items.len() - most) } else { shown }
}
