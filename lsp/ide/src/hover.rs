use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};
use surely_lang::{SymbolId, SymbolKind, TokenClass};
use surely_model::Span;

use crate::abilities::escape_markdown;
use crate::{Abilities, Analysis};

const MAX_PARTNERS: usize = 12;

impl Analysis {
    /// `learned` gives further paragraphs about a symbol.
    pub fn hover(&self, at: Span, abilities: &Abilities, learned: impl Fn(SymbolId) -> Vec<String>) -> Option<Hover> {
        let (span, code, paragraphs) = match self.occurrence_at(at) {
            Some(found) => {
                let symbol = self.symbol(found.symbol);
                let value = symbol.value.as_ref().map(|value| format!("Value: `{value}`"));
                let doc = symbol.doc.clone().or_else(|| self.symbol(symbol.template?).doc.clone());
                let written = [value, doc, self.action_users(found.symbol)].into_iter().flatten();
                (found.span, symbol.detail.clone(), written.chain(learned(found.symbol)).collect())
            }
            None => {
                let document = self.file(at.file);
                let token = document.token_at(at.start as usize)?;
                let is_word = matches!(token.class, TokenClass::Keyword | TokenClass::Name);
                let word = self.editing().vocabulary.find(document.slice(token.range.clone()));
                let word = word.filter(|_| is_word)?;
                (Span::new(at.file, token.range.clone()), word.usage.to_owned(), vec![word.doc.to_owned()])
            }
        };
        let (kind, parts): (_, Vec<String>) = if abilities.hover_markdown {
            let prose = paragraphs.iter().map(|text| escape_markdown(text));
            (MarkupKind::Markdown, std::iter::once(self.fenced(&code)).chain(prose).collect())
        } else {
            (MarkupKind::PlainText, std::iter::once(code).chain(paragraphs).collect())
        };
        let contents = HoverContents::Markup(MarkupContent { kind, value: parts.join("\n\n") });
        Some(Hover { contents, range: Some(self.range(span)) })
    }

    fn fenced(&self, code: &str) -> String {
        let language = if self.editing().details_are_code { self.language().descriptor().id } else { "" };
        format!("```{language}\n{}\n```", code.replace(['\r', '\n'], " ").trim_start_matches([' ', '\t', '`']))
    }

    fn action_users(&self, id: SymbolId) -> Option<String> {
        if self.symbol(id).kind != SymbolKind::Action {
            return None;
        }
        let partners = self.partners(id);
        let uses: Vec<Span> =
            self.occurrences().iter().filter(|it| partners.contains(&it.symbol)).map(|it| it.span).collect();
        let has_use = |extent: Span| {
            uses.get(uses.partition_point(|it| (it.file, it.start) < (extent.file, extent.start)))
                .is_some_and(|it| extent.covers(*it))
        };
        let automata = self.symbols().filter(|(_, it)| it.kind == SymbolKind::Automaton).filter(|(_, it)| {
            has_use(it.extent) || it.template.is_some_and(|template| has_use(self.symbol(template).extent))
        });
        let mut names: Vec<String> = automata.map(|(_, automaton)| format!("`{}`", automaton.name)).collect();
        if names.len() > MAX_PARTNERS {
            let rest = names.drain(MAX_PARTNERS..).count();
            names.push(format!("and {rest} more"));
        }
        (!names.is_empty()).then(|| format!("Used by {}.", names.join(", ")))
    }
}
