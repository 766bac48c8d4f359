//! A model as the XML states it, with its declarations and labels still as text.

use roxmltree::Node;
use rustc_hash::FxHashMap;
use surely_model::{Diagnostic, FileId, ModeId, Span};

use super::lexer::{Kind, lex};
use crate::xml::{self, Text, children};

pub(crate) struct Document {
    pub root: Span,
    pub declarations: Vec<Text>,
    pub templates: Vec<Template>,
    /// The names of live sequence charts, which only scenario queries use.
    pub charts: Vec<Text>,
    /// The declarations that follow the templates, with the system line.
    pub system: Vec<Text>,
    pub formulas: Vec<Text>,
}

pub(crate) struct Template {
    pub name: Text,
    pub extent: Span,
    pub parameters: Option<Text>,
    pub declarations: Vec<Text>,
    pub locations: Vec<Location>,
    pub initial: Option<ModeId>,
    pub transitions: Vec<Transition>,
}

pub(crate) struct Location {
    pub id: Text,
    pub name: Option<Text>,
    pub extent: Span,
    pub invariant: Option<Text>,
    pub urgent: bool,
    pub committed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum End {
    Location(ModeId),
    Branchpoint(usize),
}

pub(crate) struct Transition {
    pub source: End,
    pub target: End,
    pub select: Option<Text>,
    pub guard: Option<Text>,
    pub synchronisation: Option<Text>,
    pub update: Option<Text>,
    pub span: Span,
}

/// Labels that no symbolic query depends on.
const OTHER_LABELS: [&str; 6] =
    ["comments", "exponentialrate", "probability", "testcode", "testcodeEnter", "testcodeExit"];

struct Elements {
    file: FileId,
    mistakes: Vec<Diagnostic>,
}

pub(super) fn read(text: &str, file: FileId) -> Result<Document, Vec<Diagnostic>> {
    let tree = xml::parse(text, file).map_err(|refusal| vec![*refusal])?;
    let (root, mut elements) = (tree.root_element(), Elements { file, mistakes: Vec::new() });
    if !root.has_tag_name("nta") {
        return Err(vec![Diagnostic::error("no-model", xml::tag(root, file), "an UPPAAL model starts with `<nta>`")]);
    }
    elements.allow(root, &["imports", "declaration", "template", "lsc", "instantiation", "system", "queries"]);
    let queries = children(root, "queries").flat_map(|queries| children(queries, "query"));
    let document = Document {
        root: xml::tag(root, file),
        declarations: elements.texts(root, "declaration"),
        templates: children(root, "template").filter_map(|node| elements.template(node)).collect(),
        charts: children(root, "lsc").filter_map(|node| elements.name(node)).collect(),
        system: ["instantiation", "system"].into_iter().flat_map(|name| elements.texts(root, name)).collect(),
        formulas: queries.flat_map(|query| elements.texts(query, "formula")).collect(),
    };
    if elements.mistakes.is_empty() { Ok(document) } else { Err(elements.mistakes) }
}

pub(super) fn has_queries(text: &str) -> bool {
    let asks = |formula: &Text| lex(&formula.text).any(|(kind, _)| !matches!(kind, Kind::Comment | Kind::LineEnd));
    read(text, FileId::default()).is_ok_and(|document| document.formulas.iter().any(asks))
}

impl Elements {
    fn refuse(&mut self, code: &'static str, node: Node<'_, '_>, message: String) {
        self.mistakes.push(Diagnostic::error(code, xml::tag(node, self.file), message));
    }

    fn allow(&mut self, node: Node<'_, '_>, known: &[&str]) {
        for child in node.children().filter(|child| child.is_element() && !known.contains(&child.tag_name().name())) {
            let (inner, outer) = (child.tag_name().name(), node.tag_name().name());
            self.refuse("unsupported", child, format!("`<{inner}>` is not supported in `<{outer}>`"));
        }
    }

    fn texts(&self, node: Node<'_, '_>, name: &'static str) -> Vec<Text> {
        children(node, name).map(|child| xml::content(child, self.file)).filter(|text| !text.is_blank()).collect()
    }

    fn only<'a, 't>(&mut self, node: Node<'a, 't>, name: &'static str) -> Option<Node<'a, 't>> {
        if let Some(second) = children(node, name).nth(1) {
            self.refuse("syntax", second, format!("`<{}>` has one `<{name}>` at most", node.tag_name().name()));
        }
        children(node, name).next()
    }

    fn name(&mut self, node: Node<'_, '_>) -> Option<Text> {
        let name = xml::content(self.only(node, "name")?, self.file);
        (!name.is_blank()).then(|| Text::verbatim(name.text.trim(), name.span))
    }

    fn attribute(&mut self, node: Node<'_, '_>, name: &str) -> Option<Text> {
        let found = xml::attribute(node, name, self.file);
        if found.is_none() {
            self.refuse("syntax", node, format!("`<{}>` needs the attribute `{name}`", node.tag_name().name()));
        }
        found
    }

    fn labels<const KINDS: usize>(&mut self, node: Node<'_, '_>, kinds: [&str; KINDS]) -> [Option<Text>; KINDS] {
        let mut found = [const { None }; KINDS];
        for label in children(node, "label") {
            let Some(kind) = self.attribute(label, "kind").map(|kind| kind.text) else { continue };
            let text = xml::content(label, self.file);
            match kinds.iter().position(|known| *known == kind) {
                _ if text.is_blank() || OTHER_LABELS.contains(&kind.as_str()) => {}
                Some(position) if found[position].is_none() => found[position] = Some(text),
                Some(_) => self.refuse("syntax", label, format!("this is a second label of the kind `{kind}`")),
                None => {
                    let message = format!("`<{}>` has no label of the kind `{kind}`", node.tag_name().name());
                    self.refuse("unsupported", label, message);
                }
            }
        }
        found
    }

    fn template(&mut self, node: Node<'_, '_>) -> Option<Template> {
        self.allow(node, &["name", "parameter", "declaration", "location", "branchpoint", "init", "transition"]);
        let locations: Vec<_> = children(node, "location").filter_map(|node| self.location(node)).collect();
        let branchpoints: Vec<_> =
            children(node, "branchpoint").filter_map(|node| self.attribute(node, "id")).collect();
        let of_locations = locations.iter().map(|location| &location.id).zip((0..).map(ModeId).map(End::Location));
        let mut ends = FxHashMap::default();
        for (id, end) in of_locations.chain(branchpoints.iter().zip((0..).map(End::Branchpoint))) {
            if ends.insert(id.text.as_str(), end).is_some() {
                let message = format!("another location has the id `{}`", id.text);
                self.mistakes.push(Diagnostic::error("duplicate-name", id.span, message));
            }
        }
        let initial = match self.only(node, "init").and_then(|init| self.end(init, &ends)) {
            Some(End::Location(initial)) => Some(initial),
            _ => None,
        };
        let transitions = children(node, "transition").filter_map(|node| self.transition(node, &ends)).collect();
        let name = self.name(node);
        if name.is_none() {
            self.refuse("syntax", node, "this template has no `<name>`".into());
        }
        Some(Template {
            name: name?,
            extent: Span::new(self.file, node.range()),
            parameters: self.only(node, "parameter").map(|parameters| xml::content(parameters, self.file)),
            declarations: self.texts(node, "declaration"),
            locations,
            initial,
            transitions,
        })
    }

    fn location(&mut self, node: Node<'_, '_>) -> Option<Location> {
        self.allow(node, &["name", "label", "urgent", "committed"]);
        let [invariant] = self.labels(node, ["invariant"]);
        let [urgent, committed] = ["urgent", "committed"].map(|mark| children(node, mark).next().is_some());
        let extent = Span::new(self.file, node.range());
        Some(Location { id: self.attribute(node, "id")?, name: self.name(node), extent, invariant, urgent, committed })
    }

    fn end(&mut self, node: Node<'_, '_>, ends: &FxHashMap<&str, End>) -> Option<End> {
        let id = self.attribute(node, "ref")?;
        let found = ends.get(id.text.as_str()).copied();
        if found.is_none() {
            let message = format!("no location of this template has the id `{}`", id.text);
            self.mistakes.push(Diagnostic::error("unknown-name", id.span, message));
        }
        found
    }

    fn transition(&mut self, node: Node<'_, '_>, ends: &FxHashMap<&str, End>) -> Option<Transition> {
        self.allow(node, &["source", "target", "label", "nail"]);
        let [source, target] = ["source", "target"].map(|name| {
            let end = self.only(node, name);
            if end.is_none() {
                self.refuse("syntax", node, format!("this transition has no `<{name}>`"));
            }
            self.end(end?, ends)
        });
        let [select, guard, synchronisation, update] =
            self.labels(node, ["select", "guard", "synchronisation", "assignment"]);
        let span = Span::new(self.file, node.range());
        Some(Transition { source: source?, target: target?, select, guard, synchronisation, update, span })
    }
}
