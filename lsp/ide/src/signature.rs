use lsp_types::{Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation};
use surely_lang::{Behind, SymbolKind};
use surely_model::Span;

use crate::Analysis;

/// How many brackets that belong to no call may lie between the cursor and the call.
const MAX_GROUPINGS: usize = 16;

impl Analysis {
    pub fn signature_help(&self, at: Span) -> Option<SignatureHelp> {
        let innermost = self.behind(at.file, at.range().start).open_bracket();
        let open = std::iter::successors(innermost, |(_, _, before)| before.open_bracket());
        open.take(MAX_GROUPINGS).find_map(|(bracket, commas, before)| {
            let (label, parameters, doc) = self.callee(bracket, before)?;
            let active = commas.min(parameters.len().checked_sub(1)? as u32);
            let parameters = parameters
                .into_iter()
                .map(|name| ParameterInformation { label: ParameterLabel::Simple(name), documentation: None });
            let signature = SignatureInformation {
                label,
                documentation: doc.map(Documentation::String),
                parameters: Some(parameters.collect()),
                active_parameter: None,
            };
            Some(SignatureHelp {
                signatures: vec![signature],
                active_signature: Some(0),
                active_parameter: Some(active),
            })
        })
    }

    /// The label, the parameters and the description of what a bracket belongs to.
    fn callee(&self, bracket: &str, before: Behind<'_>) -> Option<(String, Vec<String>, Option<String>)> {
        let declared = self.named(before).map(|id| self.symbol(id)).filter(|symbol| {
            let is_called = matches!(symbol.kind, SymbolKind::Definition | SymbolKind::Template);
            !symbol.parameters.is_empty() && bracket == if is_called { "(" } else { "[" }
        });
        if let Some(symbol) = declared {
            let closing = if bracket == "(" { ")" } else { "]" };
            let label = format!("{}{bracket}{}{closing}", symbol.name, symbol.parameters.join(", "));
            return Some((label, symbol.parameters.clone(), symbol.doc.clone()));
        }
        let word = self.editing().vocabulary.function(before.word(0)).filter(|_| bracket == "(")?;
        Some((word.usage.to_owned(), word.parameters().map(str::to_owned).collect(), Some(word.doc.to_owned())))
    }
}
