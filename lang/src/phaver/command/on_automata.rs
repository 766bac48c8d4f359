use std::rc::Rc;

use surely_model::{Content, Diagnostic, SetFormat};

use super::{Call, Effect};
use crate::constraint::{Kind, Parsed};
use crate::phaver::Reader;
use crate::phaver::names::{Object, Scope};
use crate::phaver::sets::{Literal, States};
use crate::phaver::system::System;

const COMMANDS: [&str; 10] = [
    "reachable",
    "is_reachable",
    "initial_states",
    "get_invariants",
    "invariant_assign",
    "add_label",
    "reverse",
    "print",
    "print_graph",
    "save_fp_invars",
];

/// They choose the cells that approximate affine flows, which the checker chooses for itself.
const HINTS: [&str; 6] = [
    "set_refine_constraints",
    "set_partition_constraints",
    "refine_locs",
    "refine_loc_deriv",
    "unlock_locs",
    "unlock_surface_locs",
];

impl<'t> Reader<'t> {
    pub(super) fn on_automaton(&mut self, system: &Rc<System>, call: &Call<'t>) -> Parsed<Effect> {
        let has_arguments = self.cursor.kind == Kind::OpenParen;
        let set = match call.method {
            "{" => return self.literal(system).map(Effect::Value),
            "reachable" if has_arguments => {
                let start = self.arguments(Self::set)?;
                let initial = self.restriction(&start, system)?;
                self.reachable(&Rc::new(system.starting_in(initial)))?
            }
            "reachable" => self.reachable(system)?,
            "is_reachable" | "is_reachable_fb" => {
                let target = self.arguments(Self::set)?;
                let reachable = self.reachable(system)?;
                let met = self.intersection(&States::Computed(reachable), &target)?;
                self.output(Content::Reachability(met), None, call.first);
                reachable
            }
            "initial_states" if !has_arguments => {
                let mut clipped = system.invariants(call.method_span);
                clipped.add(&system.initial);
                self.restricted(&clipped, system)?
            }
            "get_invariants" => self.restricted(&system.invariants(call.method_span), system)?,
            "initial_states" | "invariant_assign" | "add_label" | "reverse" => return self.change(system, call),
            _ => return self.show_automaton(system, call).map(|()| Effect::Nothing),
        };
        Ok(Effect::Value(States::Computed(set)))
    }

    fn literal(&mut self, system: &Rc<System>) -> Parsed<States> {
        let opening = self.cursor.advance();
        self.scope = Scope { roles: system.roles.clone(), owner: Some(system.name.clone()), ..Scope::default() };
        let mut clauses = Vec::new();
        let outcome = if self.cursor.kind == Kind::CloseBrace { Ok(()) } else { self.clauses(&mut clauses) };
        self.index_patterns(&clauses, system);
        outcome?;
        self.cursor.close(Kind::CloseBrace, opening)?;
        self.cursor.node(opening);
        let formula = self.union(&clauses, system, Diagnostic::warning)?;
        Ok(States::Literal(Rc::new(Literal { system: system.clone(), clauses, formula })))
    }

    fn change(&mut self, system: &Rc<System>, call: &Call<'t>) -> Parsed<Effect> {
        let mut changed = System { name: call.receiver.to_owned(), ..System::clone(system) };
        match call.method {
            "reverse" => self.reverse(&mut changed, call.method_span)?,
            "add_label" => {
                let (name, span) = self.arguments(|reader| reader.cursor.name("a label"))?;
                if name != "TAU" {
                    let label = self.names.declare_label(name, span);
                    if !changed.parts.iter().any(|part| part.labels.contains_key(&label)) {
                        Rc::make_mut(&mut changed.parts[0]).labels.insert(label, span);
                    }
                }
            }
            method => {
                let set = self.arguments(Self::set)?;
                let restriction = self.restriction(&set, system)?;
                if method == "initial_states" {
                    changed = changed.starting_in(restriction);
                } else {
                    changed.invariant.add(&restriction);
                }
            }
        }
        Ok(Effect::Update(Object::System(Rc::new(changed))))
    }

    fn show_automaton(&mut self, system: &Rc<System>, call: &Call<'t>) -> Parsed<()> {
        let (content, file) = match call.method {
            "print" | "print_graph" => {
                let (file, format) = self.destination()?;
                let network = self.network(system)?;
                let content = match format {
                    _ if call.method == "print_graph" => Content::Graph(network),
                    SetFormat::Formula => Content::Automata(network),
                    _ => Content::Set(self.restricted(&system.invariants(call.method_span), system)?, format),
                };
                (content, file)
            }
            "save_fp_invars" => {
                let file = self.arguments(Self::string)?;
                let invariants = self.restricted(&system.invariants(call.method_span), system)?;
                (Content::Set(invariants, SetFormat::Vertices), Some(file))
            }
            "save_fp_surface_inv" | "reachable_forward_iter" => {
                let message = format!("`{}` is not supported: it depends on how PHAVer splits locations", call.method);
                return Err(self.cursor.fail(Diagnostic::error("unsupported", call.method_span, message)));
            }
            method if HINTS.contains(&method) => {
                self.skip_arguments();
                return Ok(());
            }
            _ => return Err(self.unknown_command(call, "an automaton", &[&COMMANDS[..], &HINTS].concat())),
        };
        self.output(content, file, call.first);
        Ok(())
    }

    fn skip_arguments(&mut self) {
        let mut depth = 0_usize;
        loop {
            match self.cursor.kind {
                Kind::OpenParen => depth += 1,
                Kind::Semicolon | Kind::End => return,
                _ if depth == 0 => return,
                Kind::CloseParen => depth -= 1,
                _ => {}
            }
            self.skip_token();
        }
    }
}
