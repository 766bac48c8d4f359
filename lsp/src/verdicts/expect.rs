//! The edit that makes a check expect the answer that it has.

use surely_lang::{Language, TokenClass};
use surely_model::Span;

use super::Statement;
use crate::snapshot::Snapshot;
use crate::verdicts::status::shortened;

const MAX_TITLE_CHARACTERS: usize = 60;

impl Statement<'_> {
    /// With its title. All members of a family need the same answer, and a sweep has more answers than the one at hand.
    pub(crate) fn expectation_edit(self, shown: &Snapshot) -> Option<(String, (Span, String))> {
        let check = &shown.model()?.checks[self.0[0].check?];
        let outcomes: Vec<_> = self.answers(shown).map(|(_, verdict)| &verdict.outcome).collect();
        let answer = outcomes.first()?.as_expectation()?;
        let is_wanted = shown.language() == Language::Sure
            && shown.plan.variant.is_none()
            && outcomes.len() == self.0.len()
            && outcomes.iter().any(|outcome| outcome.is_as_expected() != Some(true))
            && outcomes.iter().all(|outcome| outcome.as_expectation().as_ref() == Some(&answer));
        let (title, clause) = (shortened(&answer, MAX_TITLE_CHARACTERS), format!("expect {answer}"));
        match &check.expectation {
            _ if !is_wanted => None,
            Some(old) => Some((format!("Change to `expect {title}`"), (old.span, clause))),
            None => {
                Some((format!("Add `expect {title}`"), (end_of_property(shown, check.span)?, format!(" {clause}"))))
            }
        }
    }
}

/// The empty place after the last token that comes before the options, or before the semicolon.
fn end_of_property(shown: &Snapshot, statement: Span) -> Option<Span> {
    let tokens = shown.file(statement.file).tokens().iter().filter(|token| token.class != TokenClass::Comment);
    let tokens: Vec<Span> =
        tokens.map(|token| Span::new(statement.file, token.range.clone())).filter(|it| statement.covers(*it)).collect();
    let options = tokens.windows(2).rposition(|pair| [shown.text(pair[0]), shown.text(pair[1])] == ["with", "{"]);
    let after = options.or_else(|| tokens.iter().rposition(|token| shown.text(*token) == ";")).unwrap_or(tokens.len());
    tokens[..after].last().map(|last| Span { start: last.end, ..*last })
}
