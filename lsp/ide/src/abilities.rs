use lsp_types::{ClientCapabilities, DiagnosticTag, Documentation, MarkupContent, MarkupKind};

/// What the client declared that it understands, as far as it shapes an answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    pub snippets: bool,
    pub completion_markdown: bool,
    pub hover_markdown: bool,
    pub nested_symbols: bool,
    /// The kinds of symbol that the protocol added after its first version.
    pub newer_symbol_kinds: bool,
    pub newer_completion_kinds: bool,
    pub related_information: bool,
    pub dimming: bool,
    pub versioned_edits: bool,
    pub folding_limit: Option<u32>,
}

impl Abilities {
    pub fn new(declared: &ClientCapabilities) -> Self {
        let text = declared.text_document.clone().unwrap_or_default();
        let completion = text.completion.unwrap_or_default();
        let item = completion.completion_item.unwrap_or_default();
        let symbols = text.document_symbol.unwrap_or_default();
        let diagnostics = text.publish_diagnostics.unwrap_or_default();
        let edits = declared.workspace.as_ref().and_then(|workspace| workspace.workspace_edit.as_ref());
        let markdown = |kinds: Option<Vec<MarkupKind>>| kinds.is_some_and(|all| all.contains(&MarkupKind::Markdown));
        Self {
            snippets: item.snippet_support == Some(true),
            completion_markdown: markdown(item.documentation_format),
            hover_markdown: markdown(text.hover.and_then(|hover| hover.content_format)),
            nested_symbols: symbols.hierarchical_document_symbol_support == Some(true),
            newer_symbol_kinds: symbols.symbol_kind.is_some_and(|kinds| kinds.value_set.is_some()),
            newer_completion_kinds: completion.completion_item_kind.is_some_and(|kinds| kinds.value_set.is_some()),
            related_information: diagnostics.related_information == Some(true),
            dimming: diagnostics.tag_support.is_some_and(|tags| tags.value_set.contains(&DiagnosticTag::UNNECESSARY)),
            versioned_edits: edits.is_some_and(|edits| edits.document_changes == Some(true)),
            folding_limit: text.folding_range.and_then(|folding| folding.range_limit),
        }
    }

    pub(crate) fn completion_documentation(&self, text: &str) -> Documentation {
        if !self.completion_markdown {
            return Documentation::String(text.to_owned());
        }
        Documentation::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value: escape_markdown(text) })
    }
}

/// Keeps a user's text from becoming a link, an image or markup. Only `code` keeps its effect.
pub(crate) fn escape_markdown(text: &str) -> String {
    let pieces: Vec<&str> = text.split('`').collect();
    let simple_code = pieces.len() % 2 == 1
        && pieces.iter().skip(1).step_by(2).all(|code| !code.is_empty() && !code.contains('\n'))
        && !text.contains("``");
    let mut escaped = String::with_capacity(text.len());
    let mut in_code = false;
    for character in text.chars() {
        if character == '`' && simple_code {
            in_code = !in_code;
        } else if !in_code && "\\`*_[]<>#|~&".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape_markdown;

    #[test]
    fn a_comment_cannot_become_a_link() {
        assert_eq!(escape_markdown("![a](b) `x<y` <b>"), r"!\[a\](b) `x<y` \<b\>");
        assert_eq!(escape_markdown("` [a](b)"), r"\` \[a\](b)");
    }
}
