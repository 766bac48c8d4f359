//! Diagnostics in the protocol's form, and their quick fixes.

use lsp_types::{
    CodeAction, CodeActionKind, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, NumberOrString,
};
use surely_model::{Diagnostic, Label, Severity, Span};

use crate::{Abilities, Analysis};

impl Analysis {
    pub fn diagnostic(&self, diagnostic: &Diagnostic, abilities: &Abilities) -> lsp_types::Diagnostic {
        let severity = match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        };
        let message = match &diagnostic.help {
            Some(help) => format!("{}\n{help}", diagnostic.message),
            None => diagnostic.message.clone(),
        };
        let mut shown = self.remark(diagnostic.span, severity, &diagnostic.code, message);
        if abilities.dimming && diagnostic.code.starts_with("unused") {
            shown.tags = Some(vec![DiagnosticTag::UNNECESSARY]);
        }
        self.relate(&mut shown, &diagnostic.labels, abilities);
        shown
    }

    pub fn remark(&self, at: Span, severity: DiagnosticSeverity, code: &str, message: String) -> lsp_types::Diagnostic {
        let code = Some(NumberOrString::String(code.to_owned()));
        lsp_types::Diagnostic::new(self.range(at), Some(severity), code, Some("surely".into()), message, None, None)
    }

    /// Adds other places to a diagnostic: as links if the client has them, and otherwise as lines of its message.
    pub fn relate(&self, diagnostic: &mut lsp_types::Diagnostic, labels: &[Label], abilities: &Abilities) {
        for Label { span, message } in labels {
            if abilities.related_information {
                let related = DiagnosticRelatedInformation { location: self.location(*span), message: message.clone() };
                diagnostic.related_information.get_or_insert_default().push(related);
            } else {
                let line = self.range(*span).start.line + 1;
                diagnostic.message += &format!("\n{}:{line}: {message}", self.file(span.file).name());
            }
        }
    }

    /// The fixes of the diagnostics on the lines of `at`.
    pub fn quick_fixes(&self, at: Span, abilities: &Abilities) -> Vec<CodeAction> {
        let mut actions = Vec::new();
        let fixable = self.mistakes().filter(|diagnostic| !diagnostic.fixes.is_empty());
        for diagnostic in fixable.filter(|diagnostic| self.share_a_line(diagnostic.span, at)) {
            actions.extend(diagnostic.fixes.iter().enumerate().map(|(rank, fix)| CodeAction {
                title: fix.title.clone(),
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![self.diagnostic(diagnostic, abilities)]),
                edit: Some(abilities.workspace_edit(self.text_edits(&fix.edits))),
                is_preferred: Some(rank == 0),
                ..Default::default()
            }));
        }
        actions
    }

    pub fn share_a_line(&self, a: Span, b: Span) -> bool {
        let (first, second) = (self.range(a), self.range(b));
        a.file == b.file && first.start.line <= second.end.line && second.start.line <= first.end.line
    }
}
