//! "Did you mean".

use surely_model::Diagnostic;

/// Adds the candidate that `written` most likely misspells, as advice and as a fix at the diagnostic's span.
pub(crate) fn did_you_mean<'a>(
    diagnostic: Diagnostic,
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    let length = written.chars().count();
    let allowed = (length / 3).clamp(1, 3);
    let lowered = written.to_lowercase();
    let nearest = candidates
        .into_iter()
        .filter(|candidate| *candidate != written && candidate.chars().count().abs_diff(length) <= allowed)
        .filter(|candidate| candidate.len() <= 200)
        .map(|candidate| (strsim::osa_distance(&lowered, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed && *distance < length)
        .min();
    let Some((_, name)) = nearest else { return diagnostic };
    let span = diagnostic.span;
    diagnostic.with_help(format!("did you mean `{name}`?")).with_fix(format!("Change to `{name}`"), span, name)
}
