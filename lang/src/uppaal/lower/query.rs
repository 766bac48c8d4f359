//! Queries, as checks.

use surely_model::{Check, Occurrence, Property, Response, Runs, Span};

use super::expression::misfit;
use super::function::Frame;
use super::{Failure, Lowered, Lowering};
use crate::uppaal::code::Sort;
use crate::uppaal::syntax::{Expr, Query, Question};

impl<'s> Lowering<'s> {
    pub(crate) fn checks(&mut self, queries: &'s [Query]) -> Vec<Check> {
        let mut checks = Vec::new();
        let check = |name: &String, property: Lowered<Property>, span| {
            let property = property.map_or_else(|Failure(mistake)| mistake.map(Property::Invalid), Some)?;
            Some(Check::plain(name.clone(), property, span))
        };
        for Query { name, span, question } in queries {
            self.frame = Frame::query();
            let property = match question {
                Err(mistake) => Ok(Property::Invalid(mistake.clone())),
                Ok(Question::Invariantly(good)) => self.predicate(good).map(Property::Always),
                Ok(Question::Possibly(goal)) => self.predicate(goal).map(Property::Reachable),
                Ok(Question::PotentiallyAlways(good)) => {
                    self.predicate(good).map(|good| Property::Persists(good, Runs::Maximal))
                }
                Ok(Question::Eventually(goal)) => self.predicate(goal).map(|goal| Property::LeadsTo {
                    response: Response::inevitable(goal, Runs::Maximal),
                    within: None,
                }),
                Ok(Question::LeadsTo(cause, effect)) => self.leads_to(cause, effect),
                Ok(Question::Extrema { optimum, when, values }) => {
                    for (name, value) in values {
                        let property = self.extremum(*optimum, value, when.as_ref());
                        let end = if values.len() == 1 { span.end } else { value.span.end };
                        checks.extend(check(name, property, Span { end, ..*span }));
                    }
                    continue;
                }
            };
            checks.extend(check(name, property, *span));
        }
        checks
    }

    fn predicate(&mut self, expr: &'s Expr) -> Lowered<surely_model::Expr> {
        let code = self.condition(expr)?;
        self.expect_pure(&code)?;
        self.translate(&code).map(|predicate| surely_model::Expr { span: expr.span, ..predicate })
    }

    fn leads_to(&mut self, cause: &'s Expr, effect: &'s Expr) -> Lowered<Property> {
        let (cause, effect) = (Occurrence::State(self.predicate(cause)?), Occurrence::State(self.predicate(effect)?));
        Ok(Property::LeadsTo { response: Response { cause, effect, runs: Runs::Maximal }, within: None })
    }

    fn extremum(
        &mut self,
        optimum: surely_model::Optimum,
        value: &'s Expr,
        when: Option<&'s Expr>,
    ) -> Lowered<Property> {
        let when = when.map_or(Ok(surely_model::Expr::truth(true, value.span)), |when| self.predicate(when))?;
        let code = self.value(value)?;
        self.expect_pure(&code)?;
        if code.sort == Sort::Constraint {
            return misfit(&code);
        }
        Ok(Property::Extremum { optimum, value: surely_model::Expr { span: value.span, ..self.number(&code)? }, when })
    }
}
