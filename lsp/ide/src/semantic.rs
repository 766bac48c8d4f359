//! Semantic tokens: names by what they mean, and the other tokens by their class.

use lsp_types::{Position, SemanticToken, SemanticTokenModifier, SemanticTokenType as Type, SemanticTokensLegend};
use surely_lang::{SymbolKind, Token, TokenClass};
use surely_model::Span;

use crate::{Analysis, Occurrence};

const TYPES: [Type; 12] = [
    Type::KEYWORD,
    Type::NUMBER,
    Type::STRING,
    Type::COMMENT,
    Type::VARIABLE,
    Type::PARAMETER,
    Type::ENUM_MEMBER,
    Type::FUNCTION,
    Type::EVENT,
    Type::CLASS,
    Type::PROPERTY,
    Type::METHOD,
];
const MODIFIERS: [SemanticTokenModifier; 4] = [
    SemanticTokenModifier::DECLARATION,
    SemanticTokenModifier::READONLY,
    SemanticTokenModifier::MODIFICATION,
    SemanticTokenModifier::DEFAULT_LIBRARY,
];
const DECLARATION: u32 = 1;
const READONLY: u32 = 2;
const MODIFICATION: u32 = 4;
const BUILT_IN: u32 = 8;

pub fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend { token_types: TYPES.to_vec(), token_modifiers: MODIFIERS.to_vec() }
}

impl Analysis {
    /// The tokens that touch `within`, each on one line and none overlapping.
    pub fn semantic_tokens(&self, within: Span) -> Vec<SemanticToken> {
        let document = self.file(within.file);
        let tokens = document.tokens();
        let first = tokens.partition_point(|token| token.range.end <= within.range().start);
        let mut encoded = Vec::new();
        let mut previous = Position::default();
        for token in tokens[first..].iter().take_while(|token| token.range.start < within.range().end) {
            for (span, kind, modifiers) in self.classify(token, Span::new(within.file, token.range.clone())) {
                let token_type = TYPES.iter().position(|known| *known == kind).unwrap_or_default() as u32;
                let mut offset = span.range().start;
                for line in self.text(span).split(['\r', '\n']) {
                    if !line.is_empty() {
                        let start = document.position(offset);
                        let delta_line = start.line - previous.line;
                        encoded.push(SemanticToken {
                            delta_line,
                            delta_start: start.character - if delta_line == 0 { previous.character } else { 0 },
                            length: line.encode_utf16().count() as u32,
                            token_type,
                            token_modifiers_bitset: modifiers,
                        });
                        previous = start;
                    }
                    offset += line.len() + 1;
                }
            }
        }
        encoded
    }

    /// A string or a pattern may hold several names.
    fn classify(&self, token: &Token, span: Span) -> Vec<(Span, Type, u32)> {
        let whole = |kind, modifiers| vec![(span, kind, modifiers)];
        match token.class {
            TokenClass::Comment => return whole(Type::COMMENT, 0),
            TokenClass::Number => return whole(Type::NUMBER, 0),
            TokenClass::Punctuation | TokenClass::Invalid => return Vec::new(),
            TokenClass::Keyword | TokenClass::Name | TokenClass::String => {}
        }
        let all = self.occurrences();
        let first = all.partition_point(|it| (it.span.file, it.span.start) < (span.file, span.start));
        let mut names: Vec<(Span, Type, u32)> = Vec::new();
        for name in all[first..].iter().take_while(|it| span.covers(it.span)) {
            if names.last().is_none_or(|(last, ..)| last.end <= name.span.start) {
                names.push(self.classify_name(name));
            }
        }
        let vocabulary = self.editing().vocabulary;
        match token.class {
            _ if !names.is_empty() => names,
            TokenClass::String => whole(Type::STRING, 0),
            _ if vocabulary.function(self.text(span)).is_some() => whole(Type::FUNCTION, BUILT_IN),
            TokenClass::Name if vocabulary.find(self.text(span)).is_none() => Vec::new(),
            _ => whole(Type::KEYWORD, 0),
        }
    }

    fn classify_name(&self, name: &Occurrence) -> (Span, Type, u32) {
        let (kind, fixed) = match self.symbol(name.symbol).kind {
            SymbolKind::Constant => (Type::VARIABLE, READONLY),
            SymbolKind::Parameter => (Type::PARAMETER, READONLY),
            SymbolKind::Variable | SymbolKind::Real | SymbolKind::Set => (Type::VARIABLE, 0),
            SymbolKind::Bound => (Type::PARAMETER, 0),
            SymbolKind::EnumMember | SymbolKind::Mode => (Type::ENUM_MEMBER, 0),
            SymbolKind::Definition | SymbolKind::Label => (Type::FUNCTION, 0),
            SymbolKind::Action => (Type::EVENT, 0),
            SymbolKind::Automaton | SymbolKind::Template | SymbolKind::Type => (Type::CLASS, 0),
            SymbolKind::Reward => (Type::PROPERTY, 0),
            SymbolKind::Check => (Type::METHOD, 0),
        };
        (
            name.span,
            kind,
            fixed | if name.declares { DECLARATION } else { 0 } | if name.writes { MODIFICATION } else { 0 },
        )
    }
}
