//! Ways to keep what a broken statement declares and mentions, so that its mistake causes no others and an editor can
//! still follow its names. Each statement of the grammar picks one.

use rustc_hash::FxHashSet;
use surely_model::Span;

use super::rule::Tokens;
use super::slips::Meant;
use super::token::{Kind, Token, span_of};
use super::tree::*;
use crate::SymbolKind;

/// A broken statement that has a keyword, and at least one token after it.
#[derive(Clone, Copy)]
pub(super) struct Remains<'t> {
    marks: Tokens<'t>,
    /// From the keyword on.
    tokens: Tokens<'t>,
}

impl<'t> Remains<'t> {
    pub(super) fn new(statement: Tokens<'t>, marks: usize) -> Option<Self> {
        let (marks, tokens) = statement.split_at(marks);
        (tokens.len() >= 2).then_some(Self { marks, tokens })
    }

    pub(super) fn keyword(self) -> Kind {
        self.tokens[0].kind()
    }

    pub(super) fn opens_block(self) -> bool {
        self.tokens.last().is_some_and(|last| last.kind() == Kind::OpenBrace)
    }

    pub(super) fn gives_value_or_type(self) -> bool {
        self.tokens.get(2).is_some_and(|token| matches!(token.kind(), Kind::Equals | Kind::Colon))
    }

    /// What follows the keyword, if it starts with a word.
    fn named(self) -> Option<Tokens<'t>> {
        is_word(&self.tokens[1]).then(|| &self.tokens[1..])
    }

    /// The same, less a type before the name: `const int N = 3` declares `N`.
    fn declared(self) -> Option<Tokens<'t>> {
        let tokens = self.named()?;
        let has_type =
            matches!(tokens, [ty, name, ..] if matches!(ty.text, "int" | "double" | "bool") && name.kind().is_name());
        Some(&tokens[usize::from(has_type)..])
    }
}

/// The names, with no role.
pub(super) fn mentions<'t>(statement: Tokens<'t>) -> ItemKind<'t> {
    ItemKind::Broken(loose(statement))
}

/// What a slip declares once it is mended. Without its body, a block has nothing to keep but its names.
pub(super) fn as_meant<'t>(tokens: Tokens<'t>, meant: &Meant, has_body: bool) -> Option<ItemKind<'t>> {
    let position = |name: &str| tokens.iter().position(|token| token.text == name);
    match meant {
        Meant::Header(kind) => Some(ItemKind::Model(Name::of(&tokens[position(kind)?]))),
        Meant::Mode { name, is_initial } if has_body => Some(ItemKind::Mode {
            name: Name::of(tokens.iter().rfind(|token| token.text == name)?),
            initial: is_initial.then_some(tokens[0].span),
            urgent: None,
        }),
        Meant::Declarations(names) => match names.first()? {
            (name, SymbolKind::Automaton) if tokens[0].text == name && !has_body => {
                let template = Name::of(tokens.get(2)?);
                Some(ItemKind::Declarations(vec![declaration(tokens, Vec::new(), Form::Instance(template, None))]))
            }
            (_, SymbolKind::Automaton) => automaton(Remains::new(tokens, 0).filter(|_| has_body)?),
            (_, SymbolKind::Template) => template(Remains::new(tokens, 0).filter(|_| has_body)?),
            (_, SymbolKind::Reward) => reward(Remains::new(tokens, 0).filter(|_| has_body)?),
            _ => {
                let mut starts =
                    names.iter().map(|(name, kind)| Some((position(name)?, *kind))).collect::<Option<Vec<_>>>()?;
                starts.sort_by_key(|(start, _)| *start);
                starts.dedup_by_key(|(start, _)| *start);
                let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([tokens.len()]);
                let declared = |((start, kind), end): (&(usize, SymbolKind), usize)| {
                    let form = Form::Broken { kind: *kind, members: Vec::new(), rest: loose(&tokens[start + 1..end]) };
                    declaration(&tokens[*start..end], Vec::new(), form)
                };
                Some(ItemKind::Declarations(starts.iter().zip(ends).map(declared).collect()))
            }
        },
        Meant::Check => check(Remains::new(tokens, 0).filter(|remains| remains.keyword() == Kind::Check)?),
        Meant::Mode { .. } | Meant::Nothing => None,
    }
}

/// Declarations of one kind with commas between them.
pub(super) fn list(remains: Remains<'_>, kind: SymbolKind) -> Option<ItemKind<'_>> {
    each_declared(remains, &|rest| unknown_form(kind, rest))
}

pub(super) fn definitions(remains: Remains<'_>) -> Option<ItemKind<'_>> {
    each_declared(remains, &|rest| {
        let has_parameters = rest.first().is_some_and(|token| token.kind() == Kind::OpenParen);
        match rest.iter().position(|token| token.kind() == Kind::Equals).filter(|_| has_parameters) {
            Some(body) => Form::Def(distinct_names(&rest[..body]), loose(&rest[body..])),
            None => unknown_form(SymbolKind::Definition, rest),
        }
    })
}

pub(super) fn automaton(remains: Remains<'_>) -> Option<ItemKind<'_>> {
    let tokens = remains.declared()?;
    let mut indices = likely_binders(tokens);
    indices.push(Binder { name: None, range: Interval { low: loose(&tokens[1..]), high: nothing(tokens[0].span) } });
    let is_template = |three: &&[Token<'_>]| {
        three[1].kind().is_name() && (three[0].kind() == Kind::Equals || three[2].kind() == Kind::OpenParen)
    };
    let form = match tokens.windows(3).find(is_template).filter(|_| !remains.opens_block()) {
        Some(three) => Form::Instance(Name::of(&three[1]), None),
        None => Form::Automaton,
    };
    Some(ItemKind::Declarations(vec![declaration(tokens, indices, form)]))
}

/// Its one index, with no name, marks it as broken.
pub(super) fn template(remains: Remains<'_>) -> Option<ItemKind<'_>> {
    let tokens = remains.declared()?;
    let (mut parameters, mut seen, mut taken) = (Vec::new(), FxHashSet::default(), Taken::Value);
    for around in tokens.windows(3) {
        let is_last = matches!(around[2].kind(), Kind::Comma | Kind::CloseParen);
        match around[1].text {
            _ if around[0].kind() == Kind::Colon => {}
            "action" | "chan" if !is_last => taken = Taken::Action,
            "var" | "real" | "clock" | "&" if !is_last && taken == Taken::Value => taken = Taken::Variable,
            "const" | "int" | "bool" | "double" if !is_last => {}
            name if around[1].kind().is_name() && seen.insert(name) => {
                let form = Form::Takes(std::mem::replace(&mut taken, Taken::Value), parameters.len());
                parameters.push(declaration(&around[1..2], Vec::new(), form));
            }
            _ => {}
        }
    }
    let range = Interval { low: nothing(tokens[0].span), high: nothing(tokens[0].span) };
    let indices = vec![Binder { name: None, range }];
    Some(ItemKind::Declarations(vec![declaration(tokens, indices, Form::Template(parameters))]))
}

pub(super) fn reward(remains: Remains<'_>) -> Option<ItemKind<'_>> {
    Some(ItemKind::Declarations(vec![declaration(remains.declared()?, Vec::new(), Form::Reward)]))
}

pub(super) fn mode(remains: Remains<'_>) -> Option<ItemKind<'_>> {
    let tokens = remains.named()?;
    let mark = |kind| remains.marks.iter().find(|token| token.kind() == kind).map(|token| token.span);
    let name = tokens.iter().find(|token| token.kind() != Kind::Mode).unwrap_or(&tokens[0]);
    // A word before `mode` is most likely a misspelt `initial`.
    let initial = mark(Kind::Initial).or((tokens[0].kind() == Kind::Mode).then_some(remains.tokens[0].span));
    Some(ItemKind::Mode { name: Name::of(name), initial, urgent: mark(Kind::Urgent) })
}

pub(super) fn repetition(remains: Remains<'_>) -> Option<ItemKind<'_>> {
    Some(ItemKind::For(Binders { list: likely_binders(remains.tokens), filter: Some(loose(&remains.tokens[1..])) }))
}

pub(super) fn check(remains: Remains<'_>) -> Option<ItemKind<'_>> {
    let tokens = remains.named()?;
    let is_named = tokens.get(1).is_some_and(|token| token.kind() == Kind::Colon);
    let rest = &tokens[usize::from(is_named)..];
    Some(ItemKind::Check(Box::new(Check {
        name: is_named.then(|| Name::of(&tokens[0])),
        indices: Vec::new(),
        expectation: None,
        property: Property::Broken(loose(rest)),
        property_span: span_of(rest),
        options: Vec::new(),
    })))
}

/// `form` is given what follows each name.
fn each_declared<'t>(remains: Remains<'t>, form: &dyn Fn(Tokens<'t>) -> Form<'t>) -> Option<ItemKind<'t>> {
    let mut depth = 0;
    let parts = remains.declared()?.split(|token| {
        match token.kind() {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => depth += 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => depth -= 1,
            _ => {}
        }
        depth == 0 && token.kind() == Kind::Comma
    });
    let is_member = |part: Tokens<'_>| part.get(1).is_some_and(|token| token.kind() == Kind::Dot);
    let named = parts.filter(|part| part.first().is_some_and(is_word) && !is_member(part));
    Some(ItemKind::Declarations(named.map(|part| declaration(part, Vec::new(), form(&part[1..]))).collect()))
}

fn declaration<'t>(tokens: Tokens<'t>, indices: Vec<Binder<'t>>, form: Form<'t>) -> Declaration<'t> {
    Declaration { name: Name::of(&tokens[0]), indices, form, span: span_of(tokens) }
}

fn unknown_form<'t>(kind: SymbolKind, rest: Tokens<'t>) -> Form<'t> {
    let list = rest.iter().skip_while(|token| token.kind() != Kind::OpenBrace);
    let members = distinct_names(list.take_while(|token| !matches!(token.kind(), Kind::CloseBrace | Kind::Equals)));
    Form::Broken { kind, members, rest: loose(rest) }
}

/// Even a reserved word, where a name should stand, was meant as one.
fn is_word(token: &Token<'_>) -> bool {
    token.kind().is_name() || token.kind().is_reserved()
}

/// The names that seem to be indices, with unknown ranges.
fn likely_binders<'t>(tokens: &[Token<'t>]) -> Vec<Binder<'t>> {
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
    tokens.into_iter().filter(|token| token.kind().is_name() && seen.insert(token.text)).map(Name::of).collect()
}

fn nothing<'t>(at: Span) -> Expr<'t> {
    Expr::new(ExprKind::Broken(Vec::new()), at)
}

fn loose<'t>(tokens: &[Token<'t>]) -> Expr<'t> {
    let kind_at = |position: usize| tokens.get(position).map_or(Kind::Semicolon, Token::kind);
    let names = tokens.iter().enumerate().filter(|(_, token)| token.kind().is_name()).map(|(position, token)| Loose {
        name: Name::of(token),
        before: kind_at(position.wrapping_sub(1)),
        after: kind_at(position + 1),
    });
    Expr::new(ExprKind::Broken(names.collect()), span_of(tokens))
}
