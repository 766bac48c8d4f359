//! Collects diagnostics, and keeps each mistake to one however often its text is expanded.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use surely_model::{Diagnostic, MAX_EXPR_DEPTH, Span};

use crate::limits::{MAX_ERRORS, MAX_EXPANSION, too_many_errors};

/// How deep a pass may recurse through expressions and the declarations that they name.
pub(super) const MAX_RECURSION: usize = 3 * MAX_EXPR_DEPTH;
/// Looking for a likely name takes a pass over all names, so only this many errors get the advice.
const MAX_ADVISED: usize = 100;

pub(super) struct Report {
    diagnostics: Vec<Diagnostic>,
    seen: FxHashSet<(Span, Cow<'static, str>)>,
    errors: usize,
    is_past_limit: bool,
}

impl Report {
    pub(super) fn new(diagnostics: Vec<Diagnostic>) -> Self {
        let mut report = Self { diagnostics: Vec::new(), seen: FxHashSet::default(), errors: 0, is_past_limit: false };
        diagnostics.into_iter().for_each(|diagnostic| report.add(diagnostic));
        report
    }

    pub(super) fn add(&mut self, diagnostic: Diagnostic) {
        if self.is_past_limit
            || !self.seen.insert((diagnostic.span, diagnostic.code.clone())) && self.repeats(&diagnostic)
        {
            return;
        }
        self.errors += usize::from(diagnostic.is_error());
        let diagnostic = if self.errors > MAX_ERRORS { too_many_errors(diagnostic.span) } else { diagnostic };
        self.is_past_limit |= diagnostic.code == "limit";
        self.diagnostics.push(diagnostic);
    }

    /// A place that has had a warning must still be able to fail the file.
    fn repeats(&self, diagnostic: &Diagnostic) -> bool {
        self.has_errors() || !diagnostic.is_error()
    }

    pub(super) fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Once true, nothing more is reported and the passes stop.
    pub(super) fn is_past_limit(&self) -> bool {
        self.is_past_limit
    }

    pub(super) fn has_unbalanced_braces(&self, text: &str) -> bool {
        let blames_brace = |diagnostic: &Diagnostic| matches!(text.get(diagnostic.span.range()), Some("{" | "}"));
        self.diagnostics.iter().any(|diagnostic| blames_brace(diagnostic) && !diagnostic.fixes.is_empty())
    }

    pub(super) fn wants_advice(&self) -> bool {
        self.errors < MAX_ADVISED
    }

    pub(super) fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        self.diagnostics
    }
}

pub(super) fn too_large(span: Span) -> Diagnostic {
    let message =
        format!("with families, loops and definitions expanded, the model is past the limit of {MAX_EXPANSION} parts");
    Diagnostic::error("limit", span, message)
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    let message = format!("with the names in it expanded, this is nested past the limit of {MAX_EXPR_DEPTH} levels");
    Diagnostic::error("limit", span, message)
}

pub(super) fn cycle(name: &str, used: Span, declared: Span) -> Diagnostic {
    Diagnostic::error("cycle", used, format!("`{name}` depends on itself")).with_label(declared, "declared here")
}
