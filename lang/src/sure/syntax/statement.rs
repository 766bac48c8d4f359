//! The grammar of one statement, up to its `;` or to the `{` of its block.

use chumsky::prelude::*;
use surely_model::Optimum;

use super::expression::Expressions;
use super::terminals::*;
use super::token::Kind;
use super::tree::*;

/// A statement, and its tokens with the `;` or `{` unless the input ended there.
pub(super) type Statement<'t> = Rule<'t, (ItemKind<'t>, Tokens<'t>)>;

pub(super) struct Grammar<'t> {
    pub(super) item: Statement<'t>,
    /// In a `choose`.
    pub(super) branch: Statement<'t>,
    /// In a `reward`.
    pub(super) earning: Statement<'t>,
}

impl<'t> Grammar<'t> {
    pub(super) fn new() -> Self {
        let rules = Expressions::new();
        let (simple, block) = (|rule| ended(rule, Kind::Semicolon), |rule| ended(rule, Kind::OpenBrace));
        let repeat = block(token(Kind::For).ignore_then(rules.binders.clone()).map(ItemKind::For).boxed());
        let effect = effect(&rules);
        let item = [
            edge(&rules, &effect),
            simple(after(Kind::Invariant, &rules.expr).map(ItemKind::Invariant).boxed()),
            simple(after(Kind::Flow, &rules.expr).map(ItemKind::Flow).boxed()),
            block(mode()),
            simple(declarations(&rules).map(ItemKind::Declarations).boxed()),
            block(container(&rules)),
            repeat.clone(),
            simple(check(&rules)),
            simple(after(Kind::Assume, &rules.expr).map(ItemKind::Assume).boxed()),
            simple(token(Kind::Model).ignore_then(name()).map(ItemKind::Model).boxed()),
        ];
        let branch = rules.expr.clone().then_ignore(token(Kind::Colon)).then(effect);
        let branch = simple(branch.map(|(weight, effect)| ItemKind::Branch(weight, effect)).boxed());
        let earning = any_of(&[Kind::On, Kind::When]).rewind().ignore_then(group((
            after(Kind::On, &rules.segment).or_not(),
            after(Kind::When, &rules.expr).or_not(),
            after(Kind::Colon, &rules.expr),
        )));
        let earning = simple(earning.map(|(action, guard, value)| ItemKind::Earning { action, guard, value }).boxed());
        Self {
            item: statement(item.into()),
            branch: statement(vec![repeat.clone(), branch]),
            earning: statement(vec![repeat, earning]),
        }
    }
}

fn statement<'t>(forms: Vec<Rule<'t, ItemKind<'t>>>) -> Statement<'t> {
    choice(forms).map_with(|kind, extra| (kind, extra.slice())).boxed()
}

fn ended<'t>(rule: Rule<'t, ItemKind<'t>>, terminator: Kind) -> Rule<'t, ItemKind<'t>> {
    rule.then_ignore(token(terminator).ignored().or(end())).boxed()
}

fn after<'t, Output: 't>(keyword: Kind, rule: &Rule<'t, Output>) -> Rule<'t, Output> {
    token(keyword).ignore_then(rule.clone()).boxed()
}

fn indices<'t>(rules: &Expressions<'t>) -> Rule<'t, Vec<Binder<'t>>> {
    let binder = name().then_ignore(token(Kind::In)).or_not().then(rules.range.clone());
    subscripts(binder.map(|(name, range)| Binder { name, range }).boxed())
}

fn declaration<'t>(indices: Rule<'t, Vec<Binder<'t>>>, form: Rule<'t, Form<'t>>) -> Rule<'t, Declaration<'t>> {
    group((name(), indices, form))
        .map_with(|(name, indices, form), extra| Declaration { name, indices, form, span: matched(extra) })
        .boxed()
}

fn bare<'t, Output: 't>(make: fn() -> Output) -> Rule<'t, Output> {
    empty().map(move |()| make()).boxed()
}

fn declarations<'t>(rules: &Expressions<'t>) -> Rule<'t, Vec<Declaration<'t>>> {
    let indices = indices(rules);
    let list = |keyword, form| after(keyword, &commas(declaration(indices.clone(), form)));
    let value = after(Kind::Equals, &rules.expr);
    let interval = after(Kind::In, &rules.interval);
    let names = |open, least, close| enclosed(open, name().boxed(), least, close);

    let range = rules.arithmetic.clone().then(after(Kind::Dots, &rules.arithmetic));
    let domain = choice((
        range.map(|(low, high)| Domain::Range(Interval { low, high })),
        token(Kind::Bool).map(|_| Domain::Bool),
        names(Kind::OpenBrace, 1, Kind::CloseBrace).map(Domain::Enum),
    ));
    let var = after(Kind::Colon, &domain.boxed()).then(value.clone()).map(|(domain, start)| Form::Var(domain, start));
    let start = value.clone().map(Start::At).or(interval.clone().map(Start::Within)).boxed();
    let clock = start.clone().or_not().map(|start| Form::Real { clock: true, start: start.unwrap_or(Start::Zero) });
    let def = names(Kind::OpenParen, 0, Kind::CloseParen).or_not().then(value.clone());
    let def = def.map(|(parameters, body)| Form::Def(parameters.unwrap_or_default(), body));
    choice(vec![
        list(Kind::Const, value.map(Form::Const).boxed()),
        list(Kind::Var, var.boxed()),
        list(Kind::Real, start.map(|start| Form::Real { clock: false, start }).boxed()),
        list(Kind::Clock, clock.boxed()),
        list(Kind::Param, interval.or_not().map(Form::Param).boxed()),
        list(Kind::Action, bare(|| Form::Action { broadcast: false })),
        after(Kind::Broadcast, &list(Kind::Action, bare(|| Form::Action { broadcast: true }))),
        after(Kind::Def, &declaration(bare(Vec::new), def.boxed())).map(|def| vec![def]).boxed(),
    ])
    .boxed()
}

fn container<'t>(rules: &Expressions<'t>) -> Rule<'t, ItemKind<'t>> {
    let automaton = after(Kind::Automaton, &declaration(indices(rules), bare(|| Form::Automaton)));
    let reward = after(Kind::Reward, &declaration(bare(Vec::new), bare(|| Form::Reward)));
    automaton.or(reward).map(|declaration| ItemKind::Declarations(vec![declaration])).boxed()
}

fn mode<'t>() -> Rule<'t, ItemKind<'t>> {
    let mark = |kind| token(kind).map(|token| token.span).or_not();
    group((mark(Kind::Initial), mark(Kind::Urgent), token(Kind::Mode), name()))
        .map(|(initial, urgent, _, name)| ItemKind::Mode { name, initial, urgent })
        .boxed()
}

fn effect<'t>(rules: &Expressions<'t>) -> Rule<'t, Effect<'t>> {
    let drawn = |keyword, range| after(keyword, &after(Kind::In, range));
    let is_drawn = any_of(&[Kind::Any, Kind::Uniform]).then(token(Kind::In));
    let value = choice((
        is_drawn.not().ignore_then(rules.expr.clone()).map(NewValue::Exactly),
        drawn(Kind::Any, &rules.interval).map(NewValue::AnyPoint),
        drawn(Kind::Any, &rules.range).map(NewValue::AnyWhole),
        drawn(Kind::Uniform, &rules.range).map(NewValue::Uniform),
    ));
    let loops = after(Kind::For, &rules.binders).then_ignore(token(Kind::Colon)).repeated().collect();
    let assignment = group((loops, rules.place.clone(), after(Kind::Assign, &value.boxed())))
        .map_with(|(loops, place, value), extra| Assignment { loops, place, value, span: matched(extra) });
    let target = after(Kind::Goto, &name().boxed());
    choice((
        after(Kind::Do, &commas(assignment.boxed()))
            .then(target.clone().or_not())
            .map(|(assignments, target)| Effect { assignments, target }),
        target.map(|target| Effect { assignments: Vec::new(), target: Some(target) }),
        token(Kind::Skip).map(|_| Effect::default()),
    ))
    .boxed()
}

fn edge<'t>(rules: &Expressions<'t>, effect: &Rule<'t, Effect<'t>>) -> Rule<'t, ItemKind<'t>> {
    use Kind::{Choose, Do, Emit, Goto, On, OpenBrace, Rate, Semicolon, Skip, When};
    let action = name().then(subscripts(rules.expr.clone()));
    let action =
        action.map_with(|(name, indices), extra| Segment { name, indices, arguments: None, span: matched(extra) });
    let trigger = any_of(&[On, Emit]).then(action).boxed();
    let ends = |terminator| token(terminator).ignored().or(end());
    let outcome = choice((
        effect.clone().then_ignore(ends(Semicolon)).map(Some),
        token(Choose).then(ends(OpenBrace)).map(|_| None),
        token(Semicolon).map(|_| Some(Effect::default())),
    ));
    let parts =
        (trigger.or_not(), after(When, &rules.expr).or_not(), after(Rate, &rules.expr).or_not(), outcome.boxed());
    any_of(&[On, Emit, When, Rate, Do, Goto, Skip, Choose])
        .rewind()
        .ignore_then(group(parts))
        .map(|(trigger, guard, rate, effect)| {
            let emits = trigger.as_ref().is_some_and(|(keyword, _)| keyword.kind() == Emit);
            ItemKind::Edge(Box::new(Edge { action: trigger.map(|(_, action)| action), emits, guard, rate, effect }))
        })
        .boxed()
}

fn check<'t>(rules: &Expressions<'t>) -> Rule<'t, ItemKind<'t>> {
    let option = name().then(after(Kind::Colon, &rules.expr)).boxed();
    let options = after(Kind::With, &enclosed(Kind::OpenBrace, option, 0, Kind::CloseBrace));
    let property = property(rules).map_with(|property, extra| (property, matched(extra)));
    token(Kind::Check)
        .ignore_then(group((name().then_ignore(token(Kind::Colon)).or_not(), property, options.or_not())))
        .map(|(name, (property, property_span), options)| {
            ItemKind::Check(Box::new(Check { name, property, property_span, options: options.unwrap_or_default() }))
        })
        .boxed()
}

fn call<'t, Output: 't>(keyword: Kind, inside: Rule<'t, Output>) -> Rule<'t, Output> {
    after(keyword, &after(Kind::OpenParen, &inside)).then_ignore(token(Kind::CloseParen)).boxed()
}

fn property<'t>(rules: &Expressions<'t>) -> Rule<'t, Property<'t>> {
    let expr = &rules.expr;
    let expected = group((name(), any_of(&[Kind::Until, Kind::Within]), expr.clone())).map(|(reward, keyword, end)| {
        if keyword.kind() == Kind::Until {
            Measure::ExpectedUntil(reward, end)
        } else {
            Measure::ExpectedWithin(reward, end)
        }
    });
    let measure = choice([
        call(Kind::Probability, rules.path.clone().map(Measure::Probability).boxed()),
        call(Kind::Expected, expected.boxed()),
        call(Kind::Longrun, expr.clone().map(Measure::LongRun).boxed()),
    ]);
    let optimum = any_of(&[Kind::Min, Kind::Max])
        .map(|keyword| (if keyword.kind() == Kind::Min { Optimum::Min } else { Optimum::Max }, keyword.span));
    let measure = group((optimum.or_not(), measure, comparison().then(rules.arithmetic.clone()).or_not()))
        .map(|(optimum, measure, threshold)| Property::Measure { optimum, measure, threshold });
    let range = expr.clone().then(after(Kind::When, expr).or_not()).map(|(value, when)| Property::Range(value, when));
    let synthesize = any_of(&[Kind::Never, Kind::Always])
        .then(expr.clone())
        .map(|(keyword, predicate)| Property::Synthesize { never: keyword.kind() == Kind::Never, predicate });
    choice([
        after(Kind::Never, expr).map(Property::Never).boxed(),
        after(Kind::Always, expr).map(Property::Always).boxed(),
        after(Kind::Reachable, expr).map(Property::Reachable).boxed(),
        call(Kind::Range, range.boxed()),
        after(Kind::Synthesize, &synthesize.boxed()),
        measure.boxed(),
    ])
    .boxed()
}
