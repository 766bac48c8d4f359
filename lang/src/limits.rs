//! Limits on input, all far above anything real. Past one, a reader refuses with the code `limit`.

use surely_model::{Diagnostic, FileId, Span};

pub const MAX_FILE_BYTES: usize = 256 << 20;
/// The tokens of a PRISM file, or of a `.sure` file with its imports, all of which its reader holds in memory.
pub(crate) const MAX_TOKENS: usize = 5_000_000;
/// Brackets, blocks and operators inside one another.
pub(crate) const MAX_NESTING: usize = 500;
/// The digits of a literal, counting those that its exponent adds.
pub(crate) const MAX_DIGITS: usize = 5_000;
/// Variables, edges and expression nodes that families, loops, definitions and instances may expand to.
pub(crate) const MAX_EXPANSION: usize = 10_000_000;
/// The members of one family of checks.
pub(crate) const MAX_FAMILY: usize = 10_000;
/// The files that one model imports.
pub(crate) const MAX_IMPORTS: usize = 1_000;
/// Also the most warnings. More help nobody, and looking for each one's likely cause takes time.
pub(crate) const MAX_ERRORS: usize = 200;

pub(crate) fn too_long(file: FileId, text: &str) -> Option<Diagnostic> {
    let message = || format!("this file is past the limit of {} MB", MAX_FILE_BYTES >> 20);
    (text.len() > MAX_FILE_BYTES).then(|| Diagnostic::error("limit", Span::new(file, 0..0), message()))
}

pub(crate) fn too_many_tokens(span: Span) -> Diagnostic {
    Diagnostic::error("limit", span, format!("here the file goes past the limit of {MAX_TOKENS} tokens"))
}

pub(crate) fn too_many_errors(span: Span) -> Diagnostic {
    Diagnostic::error("limit", span, format!("reading stops here, at the limit of {MAX_ERRORS} errors"))
}

/// Keeps the first errors and the first warnings, and says where the rest were dropped.
pub(crate) fn cut_short(diagnostics: &mut Vec<Diagnostic>) {
    let (mut errors, mut warnings) = (0, 0);
    diagnostics.retain_mut(|diagnostic| {
        let count = if diagnostic.is_error() { &mut errors } else { &mut warnings };
        *count += 1;
        if *count == MAX_ERRORS + 1 && diagnostic.is_error() {
            *diagnostic = too_many_errors(diagnostic.span);
        } else if *count == MAX_ERRORS + 1 {
            let message = format!("there have been {MAX_ERRORS} warnings, and no more are shown");
            *diagnostic = Diagnostic::warning("more-warnings", diagnostic.span, message);
        }
        *count <= MAX_ERRORS + 1
    });
}
