use surely_model::{Check, Content, Diagnostic, Property, Query, SetFormat, SetId, SetKind, Span};

use super::{Call, Effect};
use crate::constraint::{Kind, Parsed};
use crate::phaver::Reader;
use crate::phaver::names::Object;
use crate::phaver::sets::States;
use crate::phaver::system::Role;
use crate::suggest::did_you_mean;

const COMMANDS: [&str; 14] = [
    "is_empty",
    "contains",
    "is_intersecting",
    "intersection_assign",
    "difference_assign",
    "project_to",
    "remove",
    "rename",
    "loc_union",
    "loc_intersection",
    "merge_splitted",
    "print",
    "save_con_fp",
    "save_gen_fp",
];

impl<'t> Reader<'t> {
    pub(super) fn on_set(&mut self, states: &States, call: &Call<'t>) -> Parsed<Effect> {
        let updated = match call.method {
            "is_empty" | "contains" | "is_intersecting" => return self.query(states, call).map(|()| Effect::Nothing),
            "intersection_assign" => {
                let other = self.arguments(Self::set)?;
                self.intersection(states, &other)?
            }
            "difference_assign" => {
                let other = self.arguments(Self::set)?;
                self.difference(states, &other)?
            }
            "project_to" | "remove" => {
                let set = self.place(states, None)?;
                let listed = self.arguments(|reader| reader.variables_of(set))?;
                self.projection(set, |name| listed.contains(&name) == (call.method == "project_to"))?
            }
            "rename" => {
                let set = self.place(states, None)?;
                self.arguments(|reader| reader.renaming(set))?
            }
            "loc_union" | "loc_intersection" => {
                let set = self.place(states, None)?;
                let merged = self.merge_locations(set, call.method == "loc_union")?;
                if !call.is_assigned {
                    self.output(Content::Set(merged, SetFormat::Formula), None, call.first);
                }
                return Ok(Effect::Value(States::Computed(merged)));
            }
            // No location is ever split.
            "merge_splitted" => return Ok(Effect::Value(states.clone())),
            "print" | "save_con_fp" | "save_gen_fp" => {
                let (file, format) = match call.method {
                    "print" => self.destination()?,
                    "save_con_fp" => (Some(self.arguments(Self::string)?), SetFormat::Constraints),
                    _ => (Some(self.arguments(Self::string)?), SetFormat::Vertices),
                };
                let set = self.place(states, None)?;
                self.output(Content::Set(set, format), file, call.first);
                return Ok(Effect::Nothing);
            }
            _ => return Err(self.unknown_command(call, "a set", &COMMANDS)),
        };
        Ok(Effect::Update(Object::Set(States::Computed(updated))))
    }

    fn query(&mut self, states: &States, call: &Call<'t>) -> Parsed<()> {
        let query = if call.method == "is_empty" {
            Query { set: self.place(states, None)?, answer_if_empty: true }
        } else {
            let other = self.arguments(Self::set)?;
            match call.method {
                "contains" => Query { set: self.difference(&other, states)?, answer_if_empty: true },
                _ => Query { set: self.intersection(states, &other)?, answer_if_empty: false },
            }
        };
        let end = if self.cursor.kind == Kind::Semicolon { self.cursor.span() } else { self.cursor.behind() };
        let check = Check::plain(self.excerpt(call.first), Property::Query(query), call.first.to(end));
        self.checks.push(Check { network: self.sets.get(query.set).network, ..check });
        Ok(())
    }

    /// `("file", format)`, `("file")` or nothing.
    pub(super) fn destination(&mut self) -> Parsed<(Option<&'t str>, SetFormat)> {
        if self.cursor.kind != Kind::OpenParen {
            return Ok((None, SetFormat::Formula));
        }
        self.arguments(|reader| {
            let file = Some(reader.string()?);
            if !reader.cursor.eat(Kind::Comma) {
                return Ok((file, SetFormat::Formula));
            }
            let format = match reader.cursor.word() {
                "0" => SetFormat::Formula,
                "1" => SetFormat::Constraints,
                "2" => SetFormat::Vertices,
                _ => return Err(reader.cursor.expected("the format 0 (a formula), 1 (constraints) or 2 (vertices)")),
            };
            reader.cursor.advance();
            Ok((file, format))
        })
    }

    fn variable_name(&mut self) -> Parsed<(&'t str, Span)> {
        let (name, span) = self.cursor.name("a variable")?;
        if let Some(id) = self.names.variable_ids.get(name) {
            self.names.refer(self.names.variables[id.index()], span, false);
        }
        Ok((name, span))
    }

    fn variable_of(&mut self, set: SetId) -> Parsed<&'t str> {
        let (name, span) = self.variable_name()?;
        let variables = &self.sets.get(set).variables;
        if !variables.iter().any(|variable| variable == name) {
            let unknown = Diagnostic::error("unknown-name", span, format!("this set has no variable `{name}`"));
            self.cursor.report(did_you_mean(unknown, name, variables.iter().map(String::as_str)));
        }
        Ok(name)
    }

    fn variables_of(&mut self, set: SetId) -> Parsed<Vec<&'t str>> {
        let mut names = vec![self.variable_of(set)?];
        while self.cursor.eat(Kind::Comma) {
            names.push(self.variable_of(set)?);
        }
        Ok(names)
    }

    fn projection(&mut self, id: SetId, keeps: impl Fn(&str) -> bool) -> Parsed<SetId> {
        let set = self.sets.get(id);
        let variables = set.variables.iter().filter(|name| keeps(name)).cloned().collect();
        self.add_set(SetKind::Projection(id), set.network, variables)
    }

    fn renaming(&mut self, id: SetId) -> Parsed<SetId> {
        let old = self.variable_of(id)?;
        self.cursor.expect(Kind::Comma)?;
        let (new, span) = self.variable_name()?;
        let set = self.sets.get(id);
        if new != old && set.variables.iter().any(|name| name == new) {
            self.cursor.report(Diagnostic::error(
                "duplicate-name",
                span,
                format!("this set already has a variable `{new}`"),
            ));
        }
        let variables = set.variables.iter().map(|name| if name == old { new } else { name }.to_owned()).collect();
        self.add_set(SetKind::Renaming(id), set.network, variables)
    }

    fn merge_locations(&mut self, set: SetId, in_some: bool) -> Parsed<SetId> {
        self.derive(if in_some { SetKind::LocationUnion(set) } else { SetKind::LocationIntersection(set) }, set)
    }

    pub(super) fn get_parameters(&mut self, first: Span) -> Parsed<()> {
        let (states, in_some) = self.arguments(|reader| {
            let states = reader.set()?;
            reader.cursor.expect(Kind::Comma)?;
            Ok((states, reader.truth()?))
        })?;
        let set = self.place(&states, None)?;
        let roles = self.networks.system(self.sets.get(set).network).roles.iter();
        let parameters: Vec<_> = roles
            .filter(|(_, role)| **role == Role::Parameter)
            .map(|(id, _)| self.names.variable(*id).name.clone())
            .collect();
        let projected = self.projection(set, |name| parameters.iter().any(|parameter| parameter == name))?;
        let merged = self.merge_locations(projected, in_some)?;
        self.output(Content::Set(merged, SetFormat::Formula), None, first);
        Ok(())
    }
}
