//! The grammar of a check, its property and its expectation.

use chumsky::prelude::*;

use super::combinators::*;
use super::expression::{Expressions, ends};
use super::rule::{IntoRule, Rule, from_fn, position};
use super::token::{Kind, KindSet};
use super::tree::*;

pub(super) fn check<'t>(rules: &Expressions<'t>, indices: &Rule<'t, Vec<Binder<'t>>>) -> Rule<'t, ItemKind<'t>> {
    let option = name().then(after(Kind::Colon, &rules.expr)).rule();
    let options = optional(Kind::With, &enclosed(Kind::OpenBrace, option, 0, Kind::CloseBrace));
    let may_measure = from_fn(|input| {
        let (at, rest) = (position(input), input.slice_from(&input.cursor()..));
        let state = input.state();
        state.furthest.add(at, KindSet::of(Kind::QUANTITIES));
        state.scope.may_measure(rest).then_some(()).ok_or_else(EmptyErr::default)
    });
    let property = property(rules, may_measure.ignore_then(rules.expr.clone()).rule())
        .map_with(|property, extra| (property, matched(extra)));
    // The bracket of `probability[…]` is a habit, and no index.
    let is_label = from_fn(|input| match input.slice_from(&input.cursor()..) {
        [word, open, _, next, ..] if (word.text, open.text) == ("probability", "[") && next.kind() != Kind::In => {
            Err(EmptyErr::default())
        }
        _ => Ok(()),
    });
    let label = is_label.ignore_then(name()).then(indices.clone()).then_ignore(token(Kind::Colon)).or_not();
    token(Kind::Check)
        .ignore_then(group((label, property, expectation(rules), options)))
        .map(|(label, (property, property_span), expectation, options)| {
            let (name, indices) = label.unzip();
            let (indices, options) = (indices.unwrap_or_default(), options.unwrap_or_default());
            ItemKind::Check(Box::new(Check { name, indices, property, property_span, expectation, options }))
        })
        .rule()
}

/// `value` reads one that is an expression, or the cause of a `leadsto`.
pub(super) fn property<'t>(rules: &Expressions<'t>, value: Rule<'t, Expr<'t>>) -> Rule<'t, Property<'t>> {
    use Kind::{Always, Never, Range, Reachable, Synthesize};
    let expr = &rules.expr;
    let predicate = |keyword, make: fn(_) -> _| after(keyword, expr).map(make).rule();
    let forms = [(Never, Property::Never as fn(_) -> _), (Always, Property::Always), (Reachable, Property::Reachable)];
    let of_states = choice(Vec::from(forms.map(|(keyword, make)| predicate(keyword, make)))).rule();
    let limit = Terminal::COMPARISON.parser().map(comparison).then(rules.arithmetic());
    let range = call(Range, expr.clone().then(optional(Kind::When, expr)).rule()).then(limit.or_not());
    let within = optional(Kind::Within, &rules.arithmetic());
    let deadline = response(expr).then(within.clone()).map(|(response, within)| Property::LeadsTo { response, within });
    let deadline = any_of(&[Never, Always, Reachable]).not().ignore_then(deadline);
    let synthesis = after(Synthesize, &of_states.clone().or(deadline).rule());
    let value = any_of(&[Never, Always, Reachable, Range, Synthesize]).not().ignore_then(value);
    let value = value.then(optional(Kind::Leadsto, &expr.clone().then(within).rule())).map(|read| match read {
        (cause, Some((effect, within))) => Property::LeadsTo { response: Response { cause, effect }, within },
        (value, None) => Property::Value(value),
    });
    choice(vec![
        of_states,
        range.map(|((value, when), limit)| Property::Range { value, when, limit }).rule(),
        synthesis.map(|property| Property::Synthesize(Box::new(property))).rule(),
        value.rule(),
    ])
    .rule()
}

pub(super) fn response<'t>(expr: &Rule<'t, Expr<'t>>) -> Rule<'t, Response<'t>> {
    expr.clone().then(after(Kind::Leadsto, expr)).map(|(cause, effect)| Response { cause, effect }).rule()
}

fn expectation<'t>(rules: &Expressions<'t>) -> Rule<'t, Option<Expectation<'t>>> {
    use Kind::{CloseBracket, CloseParen, OpenBracket, OpenParen};
    let range =
        (any_of(&[OpenParen, OpenBracket]), ends(&rules.expr, Kind::Comma), any_of(&[CloseParen, CloseBracket]));
    let range = group(range).map(|(open, ends, close)| Expected::Range {
        ends,
        are_open: [open.kind() == OpenParen, close.kind() == CloseParen],
    });
    let answer = range.or(rules.expr.clone().map(Expected::Value));
    let tolerance = optional(Kind::Within, &rules.arithmetic().then(token(Kind::Percent).or_not()).rule());
    let clause = optional(Kind::Expect, &answer.then(tolerance).rule()).map_with(|clause, extra| {
        let (answer, tolerance) = clause?;
        let (tolerance, percent) = tolerance.unzip();
        Some(Expectation { answer, tolerance, is_in_percent: percent.flatten().is_some(), span: matched(extra) })
    });
    clause.rule()
}
