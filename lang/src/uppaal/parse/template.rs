//! Templates, with the labels of their locations and transitions.

use rustc_hash::FxHashMap;
use surely_model::{Diagnostic, ModeId};

use super::{Names, Parsed, Parser, unsupported};
use crate::uppaal::document::{self, End, Transition};
use crate::uppaal::syntax::{Blueprint, Body, Edge, Location, Synchronisation, Template};
use crate::{SymbolId, SymbolKind};

pub(super) fn template(template: &document::Template, names: &mut Names) -> (SymbolId, Blueprint) {
    let name = &template.name;
    let symbol = names.declare(&name.text, SymbolKind::Automaton, name.span, String::new());
    let depth = names.depth();
    names.parent = Some(symbol);
    names.open();
    let parameters = Parser::whole(template.parameters.as_ref(), names, |parser| {
        parser.list(Parser::parameter).inspect(|parameters| parser.describe_parameters(symbol, parameters))
    });
    let described = names.symbol_mut(symbol);
    described.extent = template.extent;
    described.detail = format!("process {}({})", name.text, described.parameters.join(", "));

    let mut declarations = Vec::new();
    for text in &template.declarations {
        Parser::new(text, names).each(|parser| parser.declaration(&mut declarations));
    }
    let (locations, edges) = (locations(template, names), edges(&template.transitions, names));
    names.close(depth, template.extent);
    names.note_node(template.extent);
    names.parent = None;
    let body = Body::Template(Template { declarations, locations, initial: template.initial, edges });
    (symbol, Blueprint { parameters: parameters.unwrap_or_default(), body })
}

fn locations(template: &document::Template, names: &mut Names) -> Vec<Location> {
    let mut taken = FxHashMap::default();
    let location = |location: &document::Location| {
        let (name, span) = match &location.name {
            Some(name) => (name.text.clone(), name.span),
            None => (format!("_{}", location.id.text), location.id.span),
        };
        let own = names.find(&name).map(|symbol| names.symbol(symbol)).filter(|other| other.parent == names.parent);
        if let Some(earlier) = taken.insert(name.clone(), span).or(own.map(|other| other.span)) {
            let clash = Diagnostic::error("duplicate-name", span, format!("`{name}` is declared twice"));
            names.report(clash.with_label(earlier, "first declared here"));
        }
        let mark = [(location.committed, "committed "), (location.urgent, "urgent ")].into_iter().find(|mark| mark.0);
        let detail = format!("{}location {name}", mark.unwrap_or_default().1);
        let symbol = names.add(&name, SymbolKind::Mode, span, detail);
        names.symbol_mut(symbol).extent = location.extent;
        names.note_node(location.extent);
        let invariant = Parser::whole(location.invariant.as_ref(), names, Parser::expression);
        Location { symbol, invariant, urgent: location.urgent, committed: location.committed }
    };
    template.locations.iter().map(location).collect()
}

/// A symbolic query sees a branchpoint as a free choice, whatever the weights.
fn edges(transitions: &[Transition], names: &mut Names) -> Vec<Edge> {
    let mut branches: FxHashMap<End, Vec<(&Transition, ModeId)>> = FxHashMap::default();
    for branch in transitions.iter().filter(|transition| matches!(transition.source, End::Branchpoint(_))) {
        match (branch.target, branch.guard.as_ref().or(branch.synchronisation.as_ref())) {
            (End::Location(target), None) => branches.entry(branch.source).or_default().push((branch, target)),
            (_, Some(label)) => names.report(*unsupported(label.span, "a branch has no guard and no synchronisation")),
            _ => names.report(*unsupported(branch.span, "a branch that leads to a branchpoint is not supported")),
        }
    }
    let mut edges = Vec::new();
    for transition in transitions {
        names.note_node(transition.span);
        let End::Location(source) = transition.source else { continue };
        match (transition.target, branches.get(&transition.target)) {
            (End::Location(target), _) => edges.push(edge(&[transition], source, target, names)),
            (_, Some(branches)) if edges.len() + branches.len() <= transitions.len() * MAX_SHARING => {
                edges.extend(
                    branches.iter().map(|(branch, target)| edge(&[transition, branch], source, *target, names)),
                );
            }
            (_, Some(_)) => {
                let message = format!("branchpoints give more than the limit of {MAX_SHARING} edges per transition");
                names.report(Diagnostic::error("limit", transition.span, message));
                break;
            }
            (_, None) => names.report(Diagnostic::error("syntax", transition.span, "nothing leaves this branchpoint")),
        }
    }
    edges
}

const MAX_SHARING: usize = 100;

/// The legs are taken one after the other.
fn edge(legs: &[&Transition], source: ModeId, target: ModeId, names: &mut Names) -> Edge {
    let (span, arrival) = (legs[0].span, legs[legs.len() - 1].span);
    let (select, updates, updates_read_select) = Default::default();
    let mut edge = Edge {
        source,
        target,
        select,
        guard: None,
        synchronisation: None,
        updates,
        updates_read_select,
        span,
        arrival,
    };
    let depth = names.depth();
    for leg in legs {
        names.open();
        let binders = Parser::whole(leg.select.as_ref(), names, |parser| parser.list(Parser::binder));
        edge.select.extend(binders.into_iter().flatten());
        edge.guard = edge.guard.or(Parser::whole(leg.guard.as_ref(), names, Parser::expression));
        let synchronisation = Parser::whole(leg.synchronisation.as_ref(), names, Parser::synchronisation);
        edge.synchronisation = edge.synchronisation.or(synchronisation);
        let update = Parser::whole(leg.update.as_ref(), names, |parser| {
            let is_bound = |symbol| edge.select.binary_search_by_key(&symbol, |binder| binder.symbol).is_ok();
            edge.updates_read_select |=
                parser.tokens.iter().any(|token| parser.names.find(token.text).is_some_and(is_bound));
            parser.sequence()
        });
        edge.updates.extend(update);
    }
    names.close(depth, span);
    edge
}

impl Parser<'_, '_> {
    fn synchronisation(&mut self) -> Parsed<Synchronisation> {
        let channel = self.postfix()?;
        let sends = self.eat("!");
        if sends || self.eat("?") { Ok(Synchronisation { channel, sends }) } else { Err(self.expected("`!` or `?`")) }
    }
}
