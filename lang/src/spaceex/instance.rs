//! Flattens networks of components into instances, with each param bound to a variable, a label or a number.

use rustc_hash::FxHashMap;
use surely_model::{
    Action, ActionId, AutomatonId, Consent, DefaultRate, Diagnostic, Domain, ExprKind, Frame, Synchrony, Value, VarId,
    Variable,
};

use super::Text;
use super::component::{Bind, Component, Param};
use super::formula::{self, Place};
use crate::SymbolKind;
use crate::constraint::{Cursor, Parsed};
use crate::limits::{MAX_EXPANSION, MAX_NESTING};
use crate::suggest::did_you_mean;

#[derive(Clone)]
pub(super) enum Binding {
    Variable(VarId),
    Label(ActionId),
    Number(Value),
}

pub(super) type Bindings<'t> = FxHashMap<&'t str, Binding>;

/// One copy of a component that has locations.
pub(super) struct Instance<'t> {
    pub component: &'t Component,
    pub mode_variable: VarId,
    pub bindings: Bindings<'t>,
}

#[derive(Default)]
pub(super) struct Flat<'t> {
    /// A mode variable has the name and span of its instance.
    pub variables: Vec<Variable>,
    pub actions: Vec<Action>,
    pub instances: Vec<Instance<'t>>,
}

struct Flattener<'a, 't> {
    components: FxHashMap<&'t str, &'t Component>,
    cursor: &'a mut Cursor<'t>,
    flat: Flat<'t>,
    /// The components being expanded.
    open: Vec<&'t Component>,
    size: usize,
}

pub(super) fn flatten<'t>(
    components: &'t [Component],
    top: &'t Component,
    cursor: &mut Cursor<'t>,
) -> Parsed<Flat<'t>> {
    let components = components.iter().map(|component| (component.id.text.as_str(), component)).collect();
    let mut flattener = Flattener { components, cursor, flat: Flat::default(), open: Vec::new(), size: 0 };
    flattener.expand(top, "", &top.id, Bindings::default())?;
    Ok(flattener.flat)
}

/// Roughly the memory that one instance takes, in expression nodes.
fn weight(component: &Component, path: &str) -> usize {
    const BYTES_PER_NODE: usize = 16;
    let names = (component.params.len() + 1) * (path.len() + 16 * BYTES_PER_NODE);
    (component.extent.range().len() + names) / BYTES_PER_NODE
}

impl<'t> Flattener<'_, 't> {
    /// `prefix` is the instance's path and a dot, or nothing at the top.
    fn expand(
        &mut self,
        component: &'t Component,
        prefix: &str,
        name: &Text,
        mut bindings: Bindings<'t>,
    ) -> Parsed<()> {
        self.size += weight(component, prefix);
        if self.size > MAX_EXPANSION || self.open.len() == MAX_NESTING {
            let message =
                format!("these instances are past the limit of {MAX_EXPANSION} parts or {MAX_NESTING} levels");
            return Err(self.cursor.fail(Diagnostic::error("limit", name.span, message)));
        }
        for param in &component.params {
            bindings.entry(&param.name.text).or_insert_with(|| self.fresh(param, prefix));
        }
        if component.binds.is_empty() {
            return self.instantiate(component, prefix.strip_suffix('.').unwrap_or(&name.text), name, bindings);
        }
        self.open.push(component);
        for bind in &component.binds {
            let Some(child) = self.child(bind) else { continue };
            let mapped = self.map(bind, child, &bindings);
            self.expand(child, &format!("{prefix}{}.", bind.name.text), &bind.name, mapped)?;
        }
        self.open.pop();
        Ok(())
    }

    /// The outermost declaration decides the dynamics, whatever the params that are mapped to it say.
    fn fresh(&mut self, param: &Param, prefix: &str) -> Binding {
        let (name, span) = (format!("{prefix}{}", param.name.text), param.name.span);
        if param.kind == SymbolKind::Action {
            self.flat.actions.push(Action::new(name, Synchrony::Joint, span));
            return Binding::Label(ActionId(self.flat.actions.len() as u32 - 1));
        }
        let frame = Frame::Controlled { controllers: Vec::new(), consent: Consent::Moving };
        let domain = match param.kind {
            SymbolKind::Parameter => Domain::Parameter,
            _ => Domain::Real { default_rate: DefaultRate::Free, frame },
        };
        self.flat.variables.push(Variable { name, domain, initial: None, span });
        Binding::Variable(VarId(self.flat.variables.len() as u32 - 1))
    }

    fn instantiate(&mut self, component: &'t Component, path: &str, name: &Text, bindings: Bindings<'t>) -> Parsed<()> {
        if component.locations.is_empty() {
            let message = format!("`{}` has neither locations nor binds", component.id.text);
            return Err(self.cursor.fail(Diagnostic::error("no-model", component.id.span, message)));
        }
        let automaton = AutomatonId(self.flat.instances.len() as u32);
        for param in &component.params {
            let members = match bindings.get(param.name.text.as_str()) {
                Some(Binding::Label(id)) => &mut self.flat.actions[id.index()].participants,
                Some(Binding::Variable(id)) if param.is_controlled => match &mut self.flat.variables[id.index()].domain
                {
                    Domain::Real { frame: Frame::Controlled { controllers, .. }, .. } => controllers,
                    _ => continue,
                },
                _ => continue,
            };
            if members.last() != Some(&automaton) {
                members.push(automaton);
            }
        }
        let mode_variable = VarId(self.flat.variables.len() as u32);
        self.flat.variables.push(Variable {
            name: path.to_owned(),
            domain: Domain::Mode(automaton),
            initial: None,
            span: name.span,
        });
        self.flat.instances.push(Instance { component, mode_variable, bindings });
        Ok(())
    }

    fn child(&mut self, bind: &Bind) -> Option<&'t Component> {
        let Text { text: name, span, .. } = &bind.component;
        let refusal = match self.components.get(name.as_str()) {
            Some(child) if !self.open.iter().any(|open| std::ptr::eq(*open, *child)) => return Some(child),
            _ if self.cursor.is_exhausted() => return None,
            Some(_) => Diagnostic::error("cycle", *span, format!("`{name}` contains itself")),
            None => {
                let unknown = Diagnostic::error("unknown-name", *span, format!("no component is named `{name}`"));
                did_you_mean(unknown, name, self.components.keys().copied())
            }
        };
        self.cursor.report(refusal);
        None
    }

    fn map(&mut self, bind: &'t Bind, child: &'t Component, outer: &Bindings<'t>) -> Bindings<'t> {
        let mut unmapped: FxHashMap<_, _> =
            child.params.iter().map(|param| (param.name.text.as_str(), param)).collect();
        let mut inner = Bindings::default();
        for (key, value) in &bind.maps {
            if self.cursor.is_exhausted() {
                break;
            }
            let Some(param) = unmapped.remove(key.text.as_str()) else {
                let unknown = Diagnostic::error(
                    "unknown-name",
                    key.span,
                    format!("`{}` has no param `{}`", child.id.text, key.text),
                );
                self.cursor.report(did_you_mean(unknown, &key.text, unmapped.keys().copied()));
                return inner;
            };
            let Some(binding) = outer.get(value.text.trim()).cloned().or_else(|| self.number(value, outer)) else {
                continue;
            };
            let is_label = param.kind == SymbolKind::Action;
            if param.is_local || is_label != matches!(binding, Binding::Label(_)) {
                let problem = if param.is_local {
                    "is local"
                } else if is_label {
                    "is a label"
                } else {
                    "is not a label"
                };
                let message = format!("`{}` {problem}, so it cannot be mapped to `{}`", key.text, value.text.trim());
                self.cursor.report(
                    Diagnostic::error("type", value.span, message).with_label(param.name.span, "declared here"),
                );
                continue;
            }
            self.warn_if_not_constant(param, &binding, value);
            inner.insert(&param.name.text, binding);
        }
        for param in
            child.params.iter().filter(|param| !param.is_local && unmapped.contains_key(param.name.text.as_str()))
        {
            let message = format!("`{}` has no `<map>` for `{}`", bind.name.text, param.name.text);
            let missing = match param.kind {
                SymbolKind::Action => {
                    let message = format!("{message}, so that label is local and synchronises with no other instance");
                    Diagnostic::warning("unmapped-label", bind.name.span, message)
                }
                _ => Diagnostic::error("missing-map", bind.name.span, message),
            };
            self.cursor.report(
                missing
                    .with_label(param.name.span, "declared here")
                    .with_help("map it, or declare it `local=\"true\"`"),
            );
        }
        inner
    }

    fn warn_if_not_constant(&mut self, param: &Param, binding: &Binding, value: &Text) {
        if let (SymbolKind::Parameter, Binding::Variable(id)) = (param.kind, binding)
            && let Variable { domain: Domain::Real { .. }, span, .. } = self.flat.variables[id.index()]
        {
            let (inner, outer) = (&param.name.text, value.text.trim());
            let message =
                format!("`{inner}` is declared `const`, but takes the dynamics of `{outer}`, which may change");
            let warning = Diagnostic::warning("mapped-dynamics", value.span, message)
                .with_label(param.name.span, "declared `const` here")
                .with_label(span, "this declaration decides");
            self.cursor.report(warning.with_help("give both params the same `dynamics`"));
        }
    }

    fn number(&mut self, value: &'t Text, outer: &Bindings<'t>) -> Option<Binding> {
        let scope =
            formula::Scope { place: Place::Condition, bindings: outer, variables: &self.flat.variables, system: None };
        let term = scope.term(value, self.cursor).ok()?;
        match &term.summands[..] {
            [] => return Some(Binding::Number(term.constant)),
            [(Value::Int(1), leaf)] if !term.constant.is_true() => {
                if let ExprKind::Var(id) = *leaf.kind {
                    return Some(Binding::Variable(id));
                }
            }
            _ => {}
        }
        self.cursor.report(Diagnostic::error(
            "unsupported",
            value.span,
            "a map gives a param or a number, not a formula",
        ));
        None
    }
}
