//! The grammar of expressions and path formulas.

use chumsky::pratt::{infix, left, postfix, prefix, right};
use chumsky::prelude::*;
use surely_model::Span;

use super::terminals::*;
use super::token::{Kind, Token};
use super::tree::*;

/// The rules that statements are made of.
pub(super) struct Expressions<'t> {
    pub(super) expr: Rule<'t, Expr<'t>>,
    /// An expression that stops before a comparison.
    pub(super) arithmetic: Rule<'t, Expr<'t>>,
    pub(super) path: Rule<'t, Expr<'t>>,
    pub(super) segment: Rule<'t, Segment<'t>>,
    pub(super) place: Rule<'t, Place<'t>>,
    /// `a..b`
    pub(super) range: Rule<'t, Interval<'t>>,
    /// `[a, b]`
    pub(super) interval: Rule<'t, Interval<'t>>,
    pub(super) binders: Rule<'t, Binders<'t>>,
}

impl<'t> Expressions<'t> {
    pub(super) fn new() -> Self {
        // `recursive` hands the rule a weak handle on itself, so the parsers are freed although they form cycles.
        let expr = recursive(|expr| {
            let expr = expr.boxed();
            Parts::new(&expr).operators(&expr)
        })
        .boxed();
        let parts = Parts::new(&expr);
        let path = recursive(|path| parts.temporal(parts.operators(&path.boxed()))).boxed();
        let Parts { expr, arithmetic, segment, place, range, interval, binders } = parts;
        Self { expr, arithmetic, path, segment, place, range, interval, binders }
    }
}

struct Parts<'t> {
    expr: Rule<'t, Expr<'t>>,
    arithmetic: Rule<'t, Expr<'t>>,
    segment: Rule<'t, Segment<'t>>,
    place: Rule<'t, Place<'t>>,
    range: Rule<'t, Interval<'t>>,
    interval: Rule<'t, Interval<'t>>,
    binders: Rule<'t, Binders<'t>>,
}

enum Membership<'t> {
    Interval(Interval<'t>),
    Mode(Name<'t>),
}

impl<'t> Parts<'t> {
    fn new(expr: &Rule<'t, Expr<'t>>) -> Self {
        let segment = name()
            .then(subscripts(expr.clone()))
            .then(enclosed(Kind::OpenParen, expr.clone(), 0, Kind::CloseParen).or_not())
            .map_with(|((name, indices), arguments), extra| Segment { name, indices, arguments, span: matched(extra) })
            .boxed();
        let place = segment
            .clone()
            .then(token(Kind::Dot).ignore_then(segment.clone()).or_not())
            .map(|(first, second)| match second {
                Some(item) => Place { owner: Some(first), item },
                None => Place { owner: None, item: first },
            })
            .boxed();
        let interval = between(expr, Kind::Comma).delimited_by(token(Kind::OpenBracket), token(Kind::CloseBracket));
        let range = between(expr, Kind::Dots);
        let binder = name().then_ignore(token(Kind::In)).then(range.clone());
        let binders = commas(binder.map(|(name, range)| Binder { name: Some(name), range }).boxed())
            .then(token(Kind::Where).ignore_then(expr.clone()).or_not())
            .map(|(list, filter)| Binders { list, filter })
            .boxed();
        let interval = interval.boxed();
        let mut parts = Self { expr: expr.clone(), arithmetic: expr.clone(), segment, place, range, interval, binders };
        parts.arithmetic = parts.arithmetic(expr);
        parts
    }

    /// `inner` is what parentheses and binders hold: an expression, or a path formula.
    fn atom(&self, inner: &Rule<'t, Expr<'t>>) -> Rule<'t, Expr<'t>> {
        let literal = terminal(KindSet::of(&[Kind::Number]), |token| match token.kind() {
            Kind::Number => Some(ExprKind::Number(token.text)),
            Kind::True => Some(ExprKind::Bool(true)),
            Kind::False => Some(ExprKind::Bool(false)),
            _ => None,
        });
        let quantifier = terminal(KindSet::default(), |token| match token.kind() {
            Kind::Forall => Some(Quantifier::Forall),
            Kind::Exists => Some(Quantifier::Exists),
            Kind::Count => Some(Quantifier::Count),
            Kind::Sum => Some(Quantifier::Sum),
            _ => None,
        });
        // Only `count(i in` starts a binder, so `count` can also name a variable or a definition.
        let binder_start = quantifier.then(token(Kind::OpenParen)).then(name()).then(token(Kind::In));
        let place =
            binder_start.not().ignore_then(self.place.clone()).then(token(Kind::Prime).or_not()).map(
                |(place, prime)| if prime.is_some() { ExprKind::Derivative(place) } else { ExprKind::Place(place) },
            );
        let binder = quantifier
            .then_ignore(token(Kind::OpenParen))
            .then(self.binders.clone())
            .then(inner.clone().delimited_by(token(Kind::Colon), token(Kind::CloseParen)))
            .map(|((quantifier, binders), body)| ExprKind::Bind(quantifier, binders, body));
        let paren = inner.clone().delimited_by(token(Kind::OpenParen), token(Kind::CloseParen)).map(ExprKind::Paren);
        let table = enclosed(Kind::OpenBracket, self.expr.clone(), 1, Kind::CloseBracket).map(ExprKind::Table);
        let after = |keyword| token(keyword).ignore_then(self.expr.clone());
        let conditional = group((after(Kind::If), after(Kind::Then), after(Kind::Else)))
            .map(|(condition, then, otherwise)| ExprKind::If(condition, then, otherwise));
        choice((literal, place.boxed(), paren.boxed(), binder.boxed(), table.boxed(), conditional.boxed()))
            .map_with(|kind, extra| Expr::new(kind, matched(extra)))
            .boxed()
    }

    fn arithmetic(&self, inner: &Rule<'t, Expr<'t>>) -> Rule<'t, Expr<'t>> {
        let sum = infix(left(1), any_of(&[Kind::Plus, Kind::Minus]), |left, sign: &Token<'_>, right, _| {
            add(left, sign.kind() == Kind::Minus, right)
        });
        let product = infix(left(2), any_of(&[Kind::Star, Kind::Slash]), |left, sign: &Token<'_>, right, _| {
            multiply(left, sign.kind() == Kind::Slash, right)
        });
        let minus = prefix(3, token(Kind::Minus), |sign: &Token<'_>, operand, _| unary(sign, ExprKind::Neg, operand));
        self.atom(inner).pratt((minus, sum, product)).boxed()
    }

    fn operators(&self, inner: &Rule<'t, Expr<'t>>) -> Rule<'t, Expr<'t>> {
        let membership = token(Kind::In)
            .ignore_then(self.interval.clone().map(Membership::Interval).or(name().map(Membership::Mode)))
            .map_with(|membership, extra| (membership, matched(extra)))
            .boxed();
        let operators = (
            prefix(4, token(Kind::Not), |not: &Token<'_>, operand, _| unary(not, ExprKind::Not, operand)),
            infix(left(5), comparison(), |left, comparison, right, _| compare(left, comparison, right)),
            infix(left(3), token(Kind::And), |left, _, right, _| conjoin(left, right)),
            infix(left(2), token(Kind::Or), |left, _, right, _| disjoin(left, right)),
            infix(right(1), token(Kind::Implies), |left: Expr<'t>, _, right: Expr<'t>, _| {
                let span = left.span.to(right.span);
                Expr::new(ExprKind::Implies(left, right), span)
            }),
            postfix(5, membership, |subject: Expr<'t>, (membership, span): (Membership<'t>, Span), _| {
                let span = subject.span.to(span);
                match membership {
                    Membership::Interval(interval) => Expr::new(ExprKind::InInterval(subject, interval), span),
                    Membership::Mode(mode) => Expr::new(ExprKind::InMode(subject, mode), span),
                }
            }),
        );
        self.arithmetic(inner).pratt(operators).boxed()
    }

    fn temporal(&self, operand: Rule<'t, Expr<'t>>) -> Rule<'t, Expr<'t>> {
        let within = token(Kind::Within).ignore_then(self.arithmetic.clone()).or_not().boxed();
        let next = token(Kind::Next).ignore_then(operand.clone());
        let next = next.map(|operand| ExprKind::Temporal { operator: Temporal::Next, operand, within: None });
        let bounded = group((any_of(&[Kind::Eventually, Kind::Always]), operand.clone(), within.clone())).map(
            |(keyword, operand, within)| {
                let operator = if keyword.kind() == Kind::Always { Temporal::Always } else { Temporal::Eventually };
                ExprKind::Temporal { operator, operand, within }
            },
        );
        let prefixed = next.or(bounded).map_with(|kind, extra| Expr::new(kind, matched(extra))).boxed();
        let goal = token(Kind::Until).ignore_then(operand.clone()).then(within);
        let until = operand.then(goal.or_not()).map_with(|(left, goal), extra| match goal {
            Some((operand, within)) => {
                Expr::new(ExprKind::Temporal { operator: Temporal::Until(left), operand, within }, matched(extra))
            }
            None => left,
        });
        prefixed.or(until.boxed()).boxed()
    }
}

fn between<'t>(end: &Rule<'t, Expr<'t>>, separator: Kind) -> Rule<'t, Interval<'t>> {
    end.clone().then_ignore(token(separator)).then(end.clone()).map(|(low, high)| Interval { low, high }).boxed()
}

fn unary<'t>(sign: &Token<'_>, make: fn(Expr<'t>) -> ExprKind<'t>, operand: Expr<'t>) -> Expr<'t> {
    let span = sign.span.to(operand.span);
    Expr::new(make(operand), span)
}

/// Defines a function that adds an operand to a run of one operator, so that a long run stays flat.
macro_rules! flat {
    ($function:ident, $variant:ident) => {
        fn $function<'t>(mut left: Expr<'t>, right: Expr<'t>) -> Expr<'t> {
            let span = left.span.to(right.span);
            let ExprKind::$variant(operands) = &mut *left.kind else {
                return Expr::new(ExprKind::$variant(vec![left, right]), span);
            };
            operands.push(right);
            Expr { span, ..left }
        }
    };
    ($function:ident, $variant:ident, $operator:ty) => {
        fn $function<'t>(mut left: Expr<'t>, operator: $operator, right: Expr<'t>) -> Expr<'t> {
            let span = left.span.to(right.span);
            let ExprKind::$variant(_, rest) = &mut *left.kind else {
                return Expr::new(ExprKind::$variant(left, vec![(operator, right)]), span);
            };
            rest.push((operator, right));
            Expr { span, ..left }
        }
    };
}

flat!(conjoin, And);
flat!(disjoin, Or);
flat!(add, Sum, bool);
flat!(multiply, Product, bool);
flat!(compare, Compare, surely_model::Comparison);
