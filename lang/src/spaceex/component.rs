//! Components as the XML states them, with their formulas still as text.

use roxmltree::Node;
use rustc_hash::FxHashMap;
use surely_model::{Diagnostic, FileId, ModeId, Span};

use crate::SymbolKind;
use crate::suggest::did_you_mean;
use crate::xml::{self, Text, children};

/// What only the editor's drawing uses.
const DRAWING: [&str; 5] = ["note", "labelposition", "middlepoint", "waypoints", "link"];
/// Advice is searched for only among the first diagnostics.
const MAX_ADVICE: usize = 200;

pub(super) struct Component {
    pub id: Text,
    pub extent: Span,
    pub params: Vec<Param>,
    pub locations: Vec<Location>,
    pub transitions: Vec<Transition>,
    pub binds: Vec<Bind>,
}

pub(super) struct Param {
    pub name: Text,
    /// `Real`, `Parameter` or `Action`.
    pub kind: SymbolKind,
    pub is_local: bool,
    pub is_controlled: bool,
}

pub(super) struct Location {
    pub name: Text,
    pub invariant: Option<Text>,
    pub flow: Option<Text>,
}

pub(super) struct Transition {
    pub source: ModeId,
    pub target: ModeId,
    pub label: Option<Text>,
    pub guard: Option<Text>,
    pub assignment: Option<Text>,
    pub urgent: bool,
    pub span: Span,
}

pub(super) struct Bind {
    pub component: Text,
    pub name: Text,
    /// Each key with its value.
    pub maps: Vec<(Text, Text)>,
}

struct Elements<'a> {
    file: FileId,
    diagnostics: &'a mut Vec<Diagnostic>,
}

pub(super) fn read(text: &str, file: FileId, diagnostics: &mut Vec<Diagnostic>) -> Vec<Component> {
    let document = match xml::parse(text, file) {
        Ok(document) => document,
        Err(refusal) => {
            diagnostics.push(*refusal);
            return Vec::new();
        }
    };
    let (root, mut elements) = (document.root_element(), Elements { file, diagnostics });
    if !root.has_tag_name("sspaceex") {
        elements.refuse("no-model", xml::tag(root, file), "a SpaceEx model starts with `<sspaceex>`".into());
        return Vec::new();
    }
    elements.allow(root, &["component"]);
    let components: Vec<_> = children(root, "component").filter_map(|node| elements.component(node)).collect();
    elements.distinct(components.iter().map(|component| &component.id), "component");
    components
}

impl Elements<'_> {
    fn refuse(&mut self, code: &'static str, span: Span, message: String) {
        self.diagnostics.push(Diagnostic::error(code, span, message));
    }

    fn allow(&mut self, node: Node<'_, '_>, known: &[&str]) {
        for child in node.children().filter(Node::is_element) {
            let name = child.tag_name().name();
            if !known.contains(&name) && !DRAWING.contains(&name) {
                let message = format!("`<{name}>` is not supported in `<{}>`", node.tag_name().name());
                let mut refusal = Diagnostic::error("unsupported", xml::tag(child, self.file), message);
                // A fix would have to change the closing tag too.
                refusal.help = did_you_mean(refusal.clone(), name, known.iter().copied()).help;
                self.diagnostics.push(refusal);
            }
        }
    }

    fn required(&mut self, node: Node<'_, '_>, name: &str) -> Option<Text> {
        let found = xml::attribute(node, name, self.file);
        if found.is_none() {
            self.refuse(
                "syntax",
                xml::tag(node, self.file),
                format!("`<{}>` needs the attribute `{name}`", node.tag_name().name()),
            );
        }
        found
    }

    /// An attribute that has one of a few values. The first is the default.
    fn choice(&mut self, node: Node<'_, '_>, name: &str, values: &[&'static str]) -> &'static str {
        let Some(given) = xml::attribute(node, name, self.file) else { return values[0] };
        values.iter().copied().find(|value| *value == given.text.trim()).unwrap_or_else(|| {
            let message =
                format!("`{name}=\"{}\"` is not supported: it must be `{}`", given.text, values.join("` or `"));
            self.refuse("unsupported", given.span, message);
            values[0]
        })
    }

    fn distinct<'n>(&mut self, names: impl Iterator<Item = &'n Text>, what: &str) {
        let mut seen = FxHashMap::default();
        for name in names {
            if let Some(earlier) = seen.insert(name.text.as_str(), name.span) {
                let clash = Diagnostic::error(
                    "duplicate-name",
                    name.span,
                    format!("there is already a {what} `{}`", name.text),
                );
                self.diagnostics.push(clash.with_label(earlier, "the earlier one"));
            }
        }
    }

    fn texts(&mut self, node: Node<'_, '_>, name: &'static str) -> Vec<Text> {
        let texts = children(node, name).map(|child| {
            self.allow(child, &[]);
            xml::content(child, self.file)
        });
        texts.filter(|text| !text.is_blank()).collect()
    }

    /// Of several, SpaceEx keeps the last.
    fn formula(&mut self, node: Node<'_, '_>, name: &'static str) -> Option<Text> {
        let mut texts = self.texts(node, name);
        let last = texts.pop()?;
        self.diagnostics.extend(texts.iter().map(|earlier| {
            let message = format!("this has no effect: as in SpaceEx, only the last `<{name}>` counts");
            Diagnostic::warning("replaced-formula", earlier.span, message)
                .with_label(last.span, "the last one")
                .with_help("join them with `&amp;` in one element")
        }));
        Some(last)
    }

    fn component(&mut self, node: Node<'_, '_>) -> Option<Component> {
        self.allow(node, &["param", "location", "transition", "bind"]);
        let params: Vec<_> = children(node, "param").filter_map(|child| self.param(child)).collect();
        let (ids, locations): (Vec<_>, Vec<_>) =
            children(node, "location").filter_map(|child| self.location(child)).unzip();
        let modes: FxHashMap<_, _> = ids.iter().map(|id| id.text.as_str()).zip((0..).map(ModeId)).collect();
        let transitions = children(node, "transition").filter_map(|child| self.transition(child, &modes)).collect();
        let binds: Vec<_> = children(node, "bind").filter_map(|child| self.bind(child)).collect();
        self.distinct(params.iter().map(|param| &param.name), "param");
        self.distinct(ids.iter(), "location with the id");
        self.distinct(locations.iter().map(|location| &location.name), "location");
        self.distinct(binds.iter().map(|bind| &bind.name), "instance");
        let id = self.required(node, "id")?;
        if !binds.is_empty() && !locations.is_empty() {
            self.refuse("syntax", id.span, format!("`{}` has both binds and locations", id.text));
        }
        Some(Component { id, extent: Span::new(self.file, node.range()), params, locations, transitions, binds })
    }

    fn param(&mut self, node: Node<'_, '_>) -> Option<Param> {
        let name = self.required(node, "name")?;
        let ty = self.choice(node, "type", &["real", "label", "int"]);
        if ty == "int" {
            let message = format!("`{}` is read as a real: nothing keeps an `int` whole", name.text);
            self.diagnostics.push(Diagnostic::warning("int-as-real", name.span, message));
        }
        self.choice(node, "d1", &["1"]);
        self.choice(node, "d2", &["1"]);
        let kind = match (ty, self.choice(node, "dynamics", &["any", "const"])) {
            ("label", _) => SymbolKind::Action,
            (_, "const") => SymbolKind::Parameter,
            _ => SymbolKind::Real,
        };
        let is_local = self.choice(node, "local", &["false", "true"]) == "true";
        Some(Param {
            name,
            kind,
            is_local,
            is_controlled: self.choice(node, "controlled", &["true", "false"]) == "true",
        })
    }

    fn location(&mut self, node: Node<'_, '_>) -> Option<(Text, Location)> {
        self.allow(node, &["invariant", "flow"]);
        let id = self.required(node, "id")?;
        let name = self.required(node, "name").unwrap_or_else(|| id.clone());
        Some((id, Location { name, invariant: self.formula(node, "invariant"), flow: self.formula(node, "flow") }))
    }

    fn transition(&mut self, node: Node<'_, '_>, modes: &FxHashMap<&str, ModeId>) -> Option<Transition> {
        self.allow(node, &["label", "guard", "assignment"]);
        self.choice(node, "timedriven", &["false"]);
        if let Some(priority) = xml::attribute(node, "priority", self.file) {
            self.refuse("unsupported", priority.span, "a transition's `priority` is not supported".into());
        }
        let [source, target] = ["source", "target"].map(|end| {
            let id = self.required(node, end)?;
            let mode = modes.get(id.text.as_str()).copied();
            if mode.is_none() {
                let unknown =
                    Diagnostic::error("unknown-name", id.span, format!("no location has the id `{}`", id.text));
                let candidates = modes.keys().copied().take_while(|_| self.diagnostics.len() < MAX_ADVICE);
                self.diagnostics.push(did_you_mean(unknown, &id.text, candidates));
            }
            mode
        });
        let mut labels = self.texts(node, "label").into_iter();
        let label = labels.next();
        if let Some(second) = labels.next() {
            self.refuse("syntax", second.span, "a transition has one label".into());
        }
        Some(Transition {
            source: source?,
            target: target?,
            label,
            guard: self.formula(node, "guard"),
            assignment: self.formula(node, "assignment"),
            urgent: self.choice(node, "asap", &["false", "true"]) == "true",
            span: Span::new(self.file, node.range()),
        })
    }

    fn bind(&mut self, node: Node<'_, '_>) -> Option<Bind> {
        self.allow(node, &["map"]);
        let maps =
            children(node, "map").filter_map(|map| Some((self.required(map, "key")?, xml::content(map, self.file))));
        let maps: Vec<_> = maps.collect();
        self.distinct(maps.iter().map(|map| &map.0), "map of");
        Some(Bind { component: self.required(node, "component")?, name: self.required(node, "as")?, maps })
    }
}
