//! Keeps what a broken statement declares and mentions, so that its mistake causes no others and an editor can
//! still follow its names.

use rustc_hash::FxHashSet;
use surely_model::Span;

use super::blocks::Context;
use super::terminals::{name_of, span_of};
use super::token::{Kind, Token};
use super::tree::*;
use crate::SymbolKind;

pub(super) fn statement<'t>(tokens: &[Token<'t>], context: Context) -> ItemKind<'t> {
    let skipped =
        tokens.iter().take_while(|token| matches!(token.kind(), Kind::Initial | Kind::Urgent | Kind::Broadcast));
    let (marks, rest) = tokens.split_at(skipped.count());
    let mark = |kind| marks.iter().find(|token| token.kind() == kind).map(|token| token.span);
    let whole = || ItemKind::Broken(loose(tokens));
    let [keyword, name, ..] = rest else { return whole() };
    if keyword.kind() == Kind::For {
        let filter = Some(loose(&rest[1..]));
        return ItemKind::For(Binders { list: binders(rest), filter });
    }
    if !(name.kind().is_name() || name.kind().is_reserved()) || matches!(context, Context::Choose | Context::Reward) {
        return whole();
    }
    let opens_block = rest.last().is_some_and(|last| last.kind() == Kind::OpenBrace);
    let kind = match keyword.kind() {
        Kind::Const => SymbolKind::Constant,
        Kind::Param => SymbolKind::Parameter,
        Kind::Var => SymbolKind::Variable,
        Kind::Real | Kind::Clock => SymbolKind::Real,
        Kind::Action => SymbolKind::Action,
        Kind::Def => SymbolKind::Definition,
        Kind::Automaton => SymbolKind::Automaton,
        Kind::Reward => SymbolKind::Reward,
        Kind::Check => return check(rest),
        // A block with a misspelt keyword is most likely what such a block usually is.
        Kind::Name if opens_block && context == Context::File => SymbolKind::Automaton,
        Kind::Mode | Kind::Name if keyword.kind() == Kind::Mode || opens_block => {
            let name = rest[1..].iter().find(|token| token.kind() != Kind::Mode).unwrap_or(name);
            let initial = mark(Kind::Initial).or((rest[1].kind() == Kind::Mode).then_some(keyword.span));
            return ItemKind::Mode { name: name_of(name), initial, urgent: mark(Kind::Urgent) };
        }
        Kind::Name | Kind::Bool if matches!(context, Context::File | Context::Automaton) => {
            let declares = rest.get(2).is_some_and(|next| matches!(next.kind(), Kind::Equals | Kind::Colon));
            if !declares {
                return whole();
            }
            SymbolKind::Variable
        }
        _ => return whole(),
    };
    ItemKind::Declarations(declarations(kind, &rest[1..]))
}

fn declarations<'t>(kind: SymbolKind, tokens: &[Token<'t>]) -> Vec<Declaration<'t>> {
    // `const int N = 3` declares `N`.
    let has_type =
        matches!(tokens, [ty, name, ..] if matches!(ty.text, "int" | "double" | "bool") && name.kind().is_name());
    let mut depth = 0;
    let parts = tokens[usize::from(has_type)..].split(|token| {
        match token.kind() {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => depth += 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => depth -= 1,
            _ => {}
        }
        depth == 0 && token.kind() == Kind::Comma && !matches!(kind, SymbolKind::Automaton | SymbolKind::Reward)
    });
    parts.filter_map(|part| declaration(kind, part)).collect()
}

fn declaration<'t>(kind: SymbolKind, tokens: &[Token<'t>]) -> Option<Declaration<'t>> {
    let (name, rest) = tokens.split_first().filter(|(name, _)| name.kind().is_name() || name.kind().is_reserved())?;
    let has_parameters = rest.first().is_some_and(|token| token.kind() == Kind::OpenParen);
    let (indices, form) = match kind {
        SymbolKind::Automaton => {
            let mut indices = binders(tokens);
            let range = Interval { low: loose(tokens.get(1..)?), high: nothing(name.span) };
            indices.push(Binder { name: None, range });
            (indices, Form::Automaton)
        }
        SymbolKind::Reward => (Vec::new(), Form::Reward),
        SymbolKind::Definition if has_parameters && rest.iter().any(|token| token.kind() == Kind::Equals) => {
            let body = rest.iter().position(|token| token.kind() == Kind::Equals)?;
            let parameters = distinct_names(&rest[..body]);
            (Vec::new(), Form::Def(parameters, loose(&rest[body..])))
        }
        _ => {
            let list = rest.iter().skip_while(|token| token.kind() != Kind::OpenBrace);
            let members =
                distinct_names(list.take_while(|token| !matches!(token.kind(), Kind::CloseBrace | Kind::Equals)));
            (Vec::new(), Form::Broken { kind, members, rest: loose(rest) })
        }
    };
    Some(Declaration { name: name_of(name), indices, form, span: span_of(tokens) })
}

fn check<'t>(tokens: &[Token<'t>]) -> ItemKind<'t> {
    let is_named = tokens.get(2).is_some_and(|token| token.kind() == Kind::Colon);
    let rest = &tokens[1 + usize::from(is_named)..];
    ItemKind::Check(Box::new(Check {
        name: is_named.then(|| name_of(&tokens[1])),
        property: Property::Broken(loose(rest)),
        property_span: span_of(rest),
        options: Vec::new(),
    }))
}

/// The names that seem to be indices, with unknown ranges.
fn binders<'t>(tokens: &[Token<'t>]) -> Vec<Binder<'t>> {
    let indices = tokens.windows(3).filter(|around| {
        matches!(around[0].kind(), Kind::For | Kind::OpenBracket | Kind::OpenParen | Kind::Comma)
            || around[2].kind() == Kind::In
    });
    let binder = |name: Name<'t>| Binder {
        range: Interval { low: nothing(name.span), high: nothing(name.span) },
        name: Some(name),
    };
    distinct_names(indices.map(|around| &around[1])).into_iter().map(binder).collect()
}

/// A guess must not cause an error of its own, such as a name that is declared twice.
fn distinct_names<'l, 't: 'l>(tokens: impl IntoIterator<Item = &'l Token<'t>>) -> Vec<Name<'t>> {
    let mut seen = FxHashSet::default();
    tokens.into_iter().filter(|token| token.kind().is_name() && seen.insert(token.text)).map(name_of).collect()
}

fn nothing<'t>(at: Span) -> Expr<'t> {
    Expr::new(ExprKind::Broken(Vec::new()), at)
}

fn loose<'t>(tokens: &[Token<'t>]) -> Expr<'t> {
    let kind_at = |position: usize| tokens.get(position).map_or(Kind::Semicolon, Token::kind);
    let names = tokens.iter().enumerate().filter(|(_, token)| token.kind().is_name()).map(|(position, token)| Loose {
        name: name_of(token),
        before: kind_at(position.wrapping_sub(1)),
        after: kind_at(position + 1),
    });
    Expr::new(ExprKind::Broken(names.collect()), span_of(tokens))
}
