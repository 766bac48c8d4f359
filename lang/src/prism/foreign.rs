//! The properties of Storm that PRISM lacks. Each is refused by name, so that none is read as another question.

use surely_model::Diagnostic;

use super::cursor::{Lexeme, Parser};
use super::lexer::Tok;

/// The most tokens of a threshold that are passed in looking for its operator's bracket.
const MAX_THRESHOLD_TOKENS: usize = 32;

fn refusal(at: Lexeme<'_>, what: &str) -> Diagnostic {
    Diagnostic::error("unsupported", at.span, format!("Storm's {what} `{}` is not supported", at.text))
}

impl Parser<'_, '_> {
    /// `T` and `LRA` are also names, so they are operators only before `=?`, or before a threshold and a bracket.
    pub(super) fn storm_operator(&self) -> Option<Diagnostic> {
        let help = match self.peek().text {
            "T" | "Tmin" | "Tmax" => "ask `R` of a reward structure that earns 1 in every state",
            "LRA" | "LRAmin" | "LRAmax" => "`S` gives the same long-run average",
            _ => return None,
        };
        let is_arithmetic = |next: &Lexeme<'_>| {
            matches!(next.tok, Tok::Number | Tok::Name) || matches!(next.text, "+" | "-" | "*" | "/" | "(" | ")")
        };
        let is_operator = match self.ahead(1).text {
            "=" => self.ahead(2).text == "?",
            "<" | "<=" | ">" | ">=" => {
                let mut threshold = (2..MAX_THRESHOLD_TOKENS).map(|distance| self.ahead(distance));
                threshold.find(|next| !is_arithmetic(next)).is_some_and(|next| next.text == "[")
            }
            _ => false,
        };
        is_operator.then(|| refusal(self.peek(), "operator").with_help(help))
    }

    /// `LRA` between the brackets of `R`, unless the model has such a name.
    pub(super) fn storm_reward(&self) -> Option<Diagnostic> {
        let variables = self.out.modules.iter().flat_map(|module| &module.variables).chain(&self.out.globals);
        let mut names = variables.map(|it| it.name).chain(self.out.definitions.iter().map(|it| it.name));
        (self.at("LRA") && self.ahead(1).text == "]" && !names.any(|name| name.text == "LRA"))
            .then(|| refusal(self.peek(), "reward").with_help("`R=? [ S ]` gives the same long-run average"))
    }
}

/// A `||` between two path formulas, among the tokens of one pair of brackets. Anywhere else it is C's word for `|`.
pub(super) fn storm_condition(tokens: &[Lexeme<'_>]) -> Option<Diagnostic> {
    let is_temporal = |token: &Lexeme<'_>| matches!(token.text, "X" | "F" | "G" | "U" | "W" | "R");
    let (first, last) = (tokens.iter().position(is_temporal)?, tokens.iter().rposition(is_temporal)?);
    let mut depth = 0;
    let (_, bars) = tokens[..last].iter().enumerate().find(|(position, token)| {
        depth += i32::from(matches!(token.text, "(" | "[")) - i32::from(matches!(token.text, ")" | "]"));
        depth == 0 && token.text == "||" && *position > first
    })?;
    let help = "the probability of `F a` given `F b` is `P=? [ (F a) & (F b) ] / P=? [ F b ]` in a dtmc or ctmc";
    Some(refusal(*bars, "conditional").with_help(help))
}
