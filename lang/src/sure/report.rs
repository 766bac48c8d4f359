//! Collects diagnostics, and keeps each mistake to one however often its text is expanded.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use surely_model::{Diagnostic, MAX_EXPR_DEPTH, Span};

use super::files::Texts;
use super::names::Names;
use crate::SymbolId;
use crate::limits::{MAX_ERRORS, MAX_EXPANSION, too_many_errors};

/// How deep a pass may recurse through expressions and the declarations that they name.
pub(super) const MAX_RECURSION: usize = 3 * MAX_EXPR_DEPTH;
/// Looking for a likely name takes a pass over all names, so only this many errors get the advice.
const MAX_ADVISED: usize = 100;

#[derive(Default)]
pub(super) struct Report {
    diagnostics: Vec<Diagnostic>,
    seen: FxHashSet<(Span, Cow<'static, str>)>,
    errors: usize,
    is_past_limit: bool,
    /// The instance whose template is being looked at.
    pub(super) instance: Option<InTemplate>,
}

#[derive(Clone)]
pub(super) struct InTemplate {
    template: Span,
    declared: Span,
    name: Rc<str>,
}

impl InTemplate {
    pub(super) fn of(names: &Names<'_>, automaton: SymbolId, name: &str) -> Self {
        let (template, declared) = (names.symbol(names.body_of(automaton)).extent, names.symbol(automaton).span);
        Self { template, declared, name: name.into() }
    }
}

impl Report {
    pub(super) fn new(diagnostics: Vec<Diagnostic>) -> Self {
        let mut report = Self::default();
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
        self.diagnostics.push(match &self.instance {
            Some(InTemplate { template, declared, name }) if template.covers(diagnostic.span) => {
                diagnostic.with_label(*declared, format!("in the instance `{name}`"))
            }
            _ => diagnostic,
        });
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

    pub(super) fn has_unbalanced_braces(&self, texts: &Texts<'_>) -> bool {
        let blames_brace =
            |Diagnostic { span, .. }: &Diagnostic| matches!(texts.file(span.file).get(span.range()), Some("{" | "}"));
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
    let message = format!(
        "with families, loops, templates and definitions expanded, the model is past the limit of {MAX_EXPANSION} parts"
    );
    Diagnostic::error("limit", span, message)
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    let message = format!("with the names in it expanded, this is nested past the limit of {MAX_EXPR_DEPTH} levels");
    Diagnostic::error("limit", span, message)
}

pub(super) fn cycle(name: &str, used: Span, declared: Span) -> Diagnostic {
    Diagnostic::error("cycle", used, format!("`{name}` depends on itself")).with_label(declared, "declared here")
}
