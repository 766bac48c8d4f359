//! The grammar of what a check measures: probabilities, means, delays, filters, and searches over a constant.

use chumsky::prelude::*;
use surely_model::{Optimum, Reduction};

use super::check::{property, response};
use super::combinators::*;
use super::expression::Expressions;
use super::rule::{IntoRule, Rule};
use super::token::{Kind, Token};
use super::tree::*;
use crate::limits::MAX_NESTING;

const REDUCTIONS: [(Kind, Reduction); 7] = [
    (Kind::Min, Reduction::Min),
    (Kind::Max, Reduction::Max),
    (Kind::Sum, Reduction::Sum),
    (Kind::Mean, Reduction::Avg),
    (Kind::Count, Reduction::Count),
    (Kind::Forall, Reduction::ForAll),
    (Kind::Exists, Reduction::Exists),
];

/// Whether the tokens start a quantity. Anywhere else its words are names.
pub(super) fn starts(tokens: &[Token<'_>]) -> bool {
    use Kind::*;
    let kind = |position: usize| tokens.get(position).map_or(Invalid, Token::kind);
    match (kind(0), kind(1)) {
        (Min | Max, Probability | Expected | Longrun) => true,
        (Least | Greatest, OpenParen) => kind(3) == In,
        (Delay, OpenParen) => holds_response(&tokens[2..]),
        (Min | Max | Sum | Mean | Count | Forall | Exists, OpenParen) => {
            kind(2) == States && matches!(kind(3), Where | Colon)
        }
        (word, OpenParen) => Kind::QUANTITIES.contains(&word),
        _ => false,
    }
}

/// Whether `leadsto` follows an operand before the bracket closes. Otherwise `delay(…)` calls a definition.
fn holds_response(inside: &[Token<'_>]) -> bool {
    let mut depth = 0;
    for pair in inside.windows(2) {
        match (pair[0].kind(), pair[1].kind()) {
            (Kind::OpenParen, _) if depth < MAX_NESTING => depth += 1,
            (Kind::CloseParen, _) if depth > 0 => depth -= 1,
            (Kind::OpenParen | Kind::CloseParen | Kind::Semicolon, _) => return false,
            _ => {}
        }
        if depth == 0 && pair[1].kind() == Kind::Leadsto && pair[0].kind().ends_operand() {
            return true;
        }
    }
    false
}

pub(super) fn quantity<'t>(rules: &Expressions<'t>) -> Rule<'t, Quantity<'t>> {
    let path = rules.path();
    let optimum = any_of(&[Kind::Min, Kind::Max]).map(|keyword| (optimum_of(keyword), keyword.span));
    let measure = optimum.or_not().then(measure(rules, &path));
    let runs = |keyword, all| call(keyword, path.clone()).map(move |path| Quantity::Runs { all, path }).rule();

    let states = after(Kind::States, &optional(Kind::Where, &rules.expr)).then(after(Kind::Colon, &rules.expr)).rule();
    let filters = REDUCTIONS.map(|(keyword, reduction)| {
        call(keyword, states.clone()).map(move |(states, value)| Quantity::Filter { reduction, states, value }).rule()
    });

    let property = property(rules, rules.expr.clone()).map_with(|property, extra| (property, matched(extra))).rule();
    let search = group((name(), after(Kind::In, &rules.range), after(Kind::Colon, &property))).rule();
    let extreme = any_of(&[Kind::Least, Kind::Greatest]).then(between(Kind::OpenParen, &search, Kind::CloseParen));
    let extreme = extreme.map(|(keyword, (constant, range, (property, property_span)))| Quantity::Extreme {
        optimum: optimum_of(keyword),
        constant,
        range,
        property,
        property_span,
    });
    let mut forms = vec![
        measure.map(|(optimum, measure)| Quantity::Measure { optimum, measure }).rule(),
        runs(Kind::Possibly, false),
        runs(Kind::Necessarily, true),
        call(Kind::Delay, response(&rules.expr)).map(Quantity::Delay).rule(),
        extreme.rule(),
    ];
    forms.extend(filters);
    choice(forms).rule()
}

fn optimum_of(keyword: &Token<'_>) -> Optimum {
    if matches!(keyword.kind(), Kind::Min | Kind::Least) { Optimum::Min } else { Optimum::Max }
}

fn measure<'t>(rules: &Expressions<'t>, path: &Rule<'t, Expr<'t>>) -> Rule<'t, Measure<'t>> {
    let expr = &rules.expr;
    let horizon = choice(vec![
        after(Kind::Until, expr).map(Horizon::Until).rule(),
        after(Kind::Within, expr).map(Horizon::Within).rule(),
        after(Kind::At, expr).map(Horizon::At).rule(),
        after(Kind::Along, path).map(Horizon::Along).rule(),
        token(Kind::CloseParen).rewind().map(|_| Horizon::Total).rule(),
    ]);
    choice(vec![
        call(Kind::Probability, path.clone()).map(Measure::Probability).rule(),
        call(Kind::Expected, expr.clone().then(horizon).rule()).map(|(of, horizon)| Measure::Mean(of, horizon)).rule(),
        call(Kind::Longrun, expr.clone()).map(|of| Measure::Mean(of, Horizon::LongRun)).rule(),
    ])
    .rule()
}
