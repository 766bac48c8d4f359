//! The grammar of an edge, of its branches, and of what a reward pays for one.

use chumsky::prelude::*;

use super::combinators::*;
use super::expression::Expressions;
use super::grammar::{Statement, ending};
use super::rule::{BlockId, IntoRule, Rule};
use super::token::{Kind, KindSet};
use super::tree::*;

pub(super) fn edge<'t>(rules: &Expressions<'t>, branches: BlockId) -> Statement<'t> {
    use Kind::{Choose, Do, Emit, Goto, On, Priority, Rate, Semicolon, Skip, Urgent, When};
    let action = name().then(subscripts(rules.expr.clone()));
    let action =
        action.map_with(|(name, indices), extra| Segment { name, indices, arguments: None, span: matched(extra) });
    let trigger = any_of(&[On, Emit]).then(action).or_not().rule();
    let outcome = choice((
        effect(rules).map(Some).then(ending(None)),
        token(Choose).map(|_| None).then(ending(Some(branches))),
        token(Semicolon).rewind().map(|_| Some(Effect::default())).then(ending(None)),
    ));
    let marks = token(Urgent).or_not().then(optional(Priority, &rules.arithmetic()));
    let edge = marks
        .then_ignore(any_of(&[On, Emit, When, Rate, Do, Goto, Skip, Choose]).rewind())
        .then(group((trigger, optional(When, &rules.expr), optional(Rate, &rules.expr), outcome.rule())))
        .map(|((urgent, priority), (trigger, guard, rate, (effect, ending)))| {
            let (keyword, action) = trigger.unzip();
            let emits = keyword.filter(|keyword| keyword.kind() == Emit).map(|keyword| keyword.span);
            let urgent = urgent.map(|word| word.span);
            (ItemKind::Edge(Box::new(Edge { urgent, priority, action, emits, guard, rate, effect })), ending)
        });
    Statement::new(edge.rule()).continued_by(KindSet::of(&[Rate, Do, Goto, Skip, Choose]))
}

pub(super) fn branch<'t>(rules: &Expressions<'t>) -> Statement<'t> {
    let branch = rules.expr.clone().then_ignore(token(Kind::Colon)).then(effect(rules));
    Statement::simple(branch.map(|(weight, effect)| ItemKind::Branch(weight, effect)).rule()).continued_by(KindSet::ALL)
}

pub(super) fn earning<'t>(rules: &Expressions<'t>) -> Statement<'t> {
    let parts =
        (optional(Kind::On, &rules.segment), optional(Kind::When, &rules.expr), after(Kind::Colon, &rules.expr));
    let earning = any_of(&[Kind::On, Kind::When]).rewind().ignore_then(group(parts));
    Statement::simple(earning.map(|(action, guard, value)| ItemKind::Earning { action, guard, value }).rule())
}

fn effect<'t>(rules: &Expressions<'t>) -> Rule<'t, Effect<'t>> {
    let drawn = |keyword, range, make: fn(_) -> _| after(keyword, &after(Kind::In, range)).map(make).rule();
    let is_drawn = any_of(&[Kind::Any, Kind::Uniform]).then(token(Kind::In));
    let value = choice(vec![
        is_drawn.not().ignore_then(rules.expr.clone()).map(NewValue::Exactly).rule(),
        drawn(Kind::Any, &rules.interval, NewValue::AnyPoint),
        drawn(Kind::Any, &rules.range, NewValue::AnyWhole),
        drawn(Kind::Uniform, &rules.range, NewValue::Uniform),
    ]);
    let loops = between(Kind::For, &rules.binders, Kind::Colon).repeated().collect();
    let assignment = group((loops, rules.place.clone(), token(Kind::Assign), value))
        .map_with(|(loops, place, _, value), extra| Assignment { loops, place, value, span: matched(extra) });
    let target = token(Kind::Goto).ignore_then(name());
    choice((
        group((token(Kind::Do), commas(assignment.rule()), target.or_not()))
            .map(|(_, assignments, target)| Effect { assignments, target }),
        target.map(|target| Effect { assignments: Vec::new(), target: Some(target) }),
        token(Kind::Skip).map(|_| Effect::default()),
    ))
    .rule()
}
