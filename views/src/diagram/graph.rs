//! What the diagram of one automaton holds, before it is laid out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use surely_engine::Survey;
use surely_model::{
    Assignment, Automaton, AutomatonId, Branch, Edge, EdgeId, Expr, ExprKind, ModeId, Network, Span, Trigger, Value,
};

use super::control::{Control, conjuncts};
use super::formula::Scope;
use crate::parts;

/// With more, a diagram can no longer be read, nor laid out between two keystrokes.
const MOST_BOXES: usize = 40;
const MOST_ARROWS: usize = 100;
const MOST_LOOSE_EDGES: usize = 200;
const MOST_LOOPS_IN_A_BOX: usize = 12;

/// Something that can be clicked, lit and dimmed.
#[derive(Clone, Default)]
pub(super) struct Item {
    pub(super) lines: Vec<Line>,
    pub(super) part: String,
    pub(super) span: Span,
    pub(super) unreached: bool,
}

#[derive(Clone)]
pub(super) struct Line {
    /// Its class in the stylesheet.
    pub(super) role: &'static str,
    pub(super) text: String,
}

pub(super) enum Node {
    /// The first line of `item` is its name. `inner` are the edges that stay in it or lead out of the picture.
    Box {
        item: Item,
        inner: Vec<Item>,
    },
    /// Where an edge forks into its branches.
    Fork(Item),
    Start,
}

pub(super) struct Arrow {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) item: Item,
}

#[derive(Default)]
pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    pub(super) arrows: Vec<Arrow>,
    /// Edges that neither test nor change the mode.
    pub(super) loose: Vec<Item>,
    /// The names of all boxes, drawn or not, with their values.
    pub(super) all_boxes: Vec<(i64, String)>,
    pub(super) boxes_drawn: usize,
    pub(super) edges_left_out: usize,
}

/// An edge, seen as a move between values of the control variable.
struct Move<'a> {
    id: EdgeId,
    edge: &'a Edge,
    source: Option<i64>,
    guard: Vec<&'a Expr>,
    targets: Vec<(Option<i64>, Vec<&'a Assignment>)>,
}

struct Builder<'a> {
    id: AutomatonId,
    automaton: &'a Automaton,
    scope: Scope<'a>,
    control: Control,
    fired: Option<BTreeSet<EdgeId>>,
    /// The node of each value that is drawn. The key `None` stands for every value.
    boxes: BTreeMap<Option<i64>, usize>,
    graph: Graph,
}

/// Takes the boxes that are nearest to `centre`, or to the initial one.
pub(super) fn build(network: &Network, id: AutomatonId, survey: Option<&Survey>, centre: Option<i64>) -> Graph {
    let automaton = network.automaton(id);
    let found = Control::of(automaton);
    let control = found.unwrap_or(Control::Modes(automaton.mode_variable));
    let fired =
        survey.map(|survey| survey.edges.iter().filter(|(owner, _)| *owner == id).map(|(_, edge)| *edge).collect());
    let scope = Scope { network, automaton: &automaton.name };
    let mut builder = Builder { id, automaton, scope, control, fired, boxes: BTreeMap::new(), graph: Graph::default() };
    let moves: Vec<_> =
        (0..).map(EdgeId).zip(&automaton.edges).map(|(id, edge)| Move::new(id, edge, control)).collect();
    if found.is_some() || automaton.modes.iter().any(|mode| !(mode.invariants.is_empty() && mode.flows.is_empty())) {
        builder.add_boxes(&moves, survey, centre);
    }
    for next in &moves {
        builder.graph.edges_left_out += usize::from(builder.add_move(next).is_none());
    }
    builder.graph
}

impl<'a> Move<'a> {
    fn new(id: EdgeId, edge: &'a Edge, control: Control) -> Self {
        let (source, guard) = control.source(edge);
        Self { id, edge, source, guard, targets: edge.branches.iter().map(|branch| control.target(branch)).collect() }
    }

    fn values(&self) -> impl Iterator<Item = i64> {
        self.source.into_iter().chain(self.targets.iter().filter_map(|(target, _)| *target))
    }
}

impl Builder<'_> {
    fn add_boxes(&mut self, moves: &[Move], survey: Option<&Survey>, centre: Option<i64>) {
        let variable = self.scope.network.variable(self.control.variable());
        let initial = variable.initial.as_ref().and_then(Value::to_int);
        let values: BTreeSet<i64> = match self.control {
            Control::Modes(_) => (0..self.automaton.modes.len() as i64).collect(),
            Control::Counter(_) => moves.iter().flat_map(Move::values).chain(initial).collect(),
        };
        self.graph.all_boxes = values.iter().map(|&value| (value, self.name(value))).collect();
        let centre = centre.filter(|centre| values.contains(centre));
        for value in nearest(centre.or(initial).into_iter().chain(values), moves) {
            let item = self.box_item(value, moves, survey);
            let node = self.add_node(Node::Box { item, inner: Vec::new() });
            self.boxes.insert(Some(value), node);
        }
        self.graph.boxes_drawn = self.boxes.len();
        if let Some(&to) = self.boxes.get(&initial) {
            let from = self.add_node(Node::Start);
            self.graph.arrows.push(Arrow { from, to, item: Item::default() });
        }
    }

    fn name(&self, value: i64) -> String {
        let shown = self.scope.network.show(self.control.variable(), &Value::Int(value));
        match self.control {
            Control::Modes(_) if shown.is_empty() => "always".to_owned(),
            Control::Modes(_) => shown,
            Control::Counter(variable) => format!("{} = {shown}", self.scope.name(variable)),
        }
    }

    fn box_item(&self, value: i64, moves: &[Move], survey: Option<&Survey>) -> Item {
        let mut lines = vec![Line { role: "name", text: self.name(value) }];
        let part = parts::value(self.control.variable(), value);
        if let Control::Counter(variable) = self.control {
            let declared = self.scope.network.variable(variable);
            let first_edge = moves.iter().find(|next| next.source == Some(value));
            let unreached = declared.initial.as_ref().is_some_and(|initial| *initial != Value::Int(value))
                && !self.is_written_elsewhere()
                && moves.iter().all(|next| self.never_fires(next.id) || next.values().all(|other| other != value));
            return Item { lines, part, span: first_edge.map_or(declared.span, |next| next.edge.span), unreached };
        }
        let mode = &self.automaton.modes[value as usize];
        lines.extend(mode.urgent.then(|| Line { role: "action", text: "urgent".to_owned() }));
        for (role, exprs) in [("guard", &mode.invariants), ("flow", &mode.flows)] {
            let shown = exprs.iter().filter(|expr| !conjuncts(expr).is_empty());
            lines.extend(shown.map(|expr| Line { role, text: self.scope.expression(expr) }));
        }
        let own = (self.id, ModeId(value as u32));
        let unreached = survey.is_some_and(|survey| survey.modes.iter().all(|seen| (seen.automaton, seen.mode) != own));
        Item { lines, part, span: if mode.name.is_empty() { self.automaton.span } else { mode.span }, unreached }
    }

    fn is_written_elsewhere(&self) -> bool {
        let others = self.scope.network.automaton_ids().filter(|other| *other != self.id);
        let mut branches =
            others.flat_map(|other| &self.scope.network.automaton(other).edges).flat_map(|edge| &edge.branches);
        branches.any(|branch| self.control.target(branch).1.len() < branch.assignments.len())
    }

    fn never_fires(&self, edge: EdgeId) -> bool {
        self.fired.as_ref().is_some_and(|fired| !fired.contains(&edge))
    }

    fn add_node(&mut self, node: Node) -> usize {
        self.graph.nodes.push(node);
        self.graph.nodes.len() - 1
    }

    /// With none, there is no room for it.
    fn add_move(&mut self, next: &Move) -> Option<()> {
        if next.values().next().is_none() {
            return (self.graph.loose.len() < MOST_LOOSE_EDGES).then(|| self.graph.loose.push(self.whole(next)));
        }
        let from = match next.source {
            Some(_) => *self.boxes.get(&next.source)?,
            None => self.any_box(),
        };
        let targets: Option<Vec<usize>> = (next.targets.iter())
            .map(|(target, _)| if target.is_some() { self.boxes.get(target).copied() } else { Some(from) })
            .collect();
        match targets.filter(|targets| targets.iter().any(|to| *to != from)).as_deref() {
            None => return self.add_inner(from, next),
            Some(targets) if self.graph.arrows.len() + targets.len() > MOST_ARROWS => {
                return self.add_inner(from, next);
            }
            Some(&[to]) => {
                let item = self.item(next, [self.condition(next), self.effect(next, 0)].concat());
                self.graph.arrows.push(Arrow { from, to, item });
            }
            Some(targets) => self.add_fork(from, next, targets),
        }
        Some(())
    }

    fn any_box(&mut self) -> usize {
        if let Some(&node) = self.boxes.get(&None) {
            return node;
        }
        let lines = vec![Line { role: "flow", text: "from anywhere".to_owned() }];
        let item = Item { lines, span: self.automaton.span, ..Item::default() };
        let node = self.add_node(Node::Box { item, inner: Vec::new() });
        self.boxes.insert(None, node);
        node
    }

    fn add_fork(&mut self, from: usize, next: &Move, targets: &[usize]) {
        let fork = self.add_node(Node::Fork(self.item(next, Vec::new())));
        self.graph.arrows.push(Arrow { from, to: fork, item: self.item(next, self.condition(next)) });
        for (branch, &to) in targets.iter().enumerate() {
            let item = Item {
                part: parts::branch(self.id, next.id, branch as u32),
                span: next.edge.branches[branch].span,
                ..self.item(next, self.effect(next, branch))
            };
            self.graph.arrows.push(Arrow { from: fork, to, item });
        }
    }

    fn add_inner(&mut self, node: usize, next: &Move) -> Option<()> {
        let item = self.whole(next);
        let Node::Box { inner, .. } = &mut self.graph.nodes[node] else { return None };
        (inner.len() < MOST_LOOPS_IN_A_BOX).then(|| inner.push(item))
    }

    /// The edge with all its branches and where they lead.
    fn whole(&self, next: &Move) -> Item {
        let mut lines = self.condition(next);
        for (branch, (target, _)) in next.targets.iter().enumerate() {
            lines.extend(self.effect(next, branch));
            let elsewhere = target.filter(|_| *target != next.source);
            lines.extend(elsewhere.map(|value| Line { role: "effect", text: format!("→ {}", self.name(value)) }));
        }
        if lines.is_empty() {
            lines.push(Line { role: "flow", text: "skip".to_owned() });
        }
        self.item(next, lines)
    }

    fn item(&self, next: &Move, lines: Vec<Line>) -> Item {
        Item { lines, part: parts::edge(self.id, next.id), span: next.edge.span, unreached: self.never_fires(next.id) }
    }

    fn condition(&self, next: &Move) -> Vec<Line> {
        let action = next.edge.trigger.action().map(|action| {
            let emit = if matches!(next.edge.trigger, Trigger::Emit(_)) { "emit " } else { "" };
            format!("{emit}{}", self.scope.network.actions[action.index()].name)
        });
        lines([
            ("action", next.edge.urgent.then(|| "urgent".to_owned())),
            ("action", action),
            ("guard", Some(self.scope.conjunction(&next.guard))),
            ("weight", next.edge.rate.as_ref().map(|rate| format!("rate {}", self.scope.expression(rate)))),
        ])
    }

    fn effect(&self, next: &Move, branch: usize) -> Vec<Line> {
        let Branch { weight, relation, .. } = &next.edge.branches[branch];
        let rate = if next.edge.weights_are_rates { "rate " } else { "" };
        let assignments: Vec<_> =
            next.targets[branch].1.iter().take(32).map(|each| self.scope.assignment(each)).collect();
        let changes = relation.as_ref().map(|relation| conjuncts(&relation.formula)).unwrap_or_default();
        let changes: Vec<_> = changes.into_iter().filter(|change| !keeps_a_value(change)).collect();
        lines([
            ("weight", weight.as_ref().map(|weight| format!("{rate}{}", self.scope.expression(weight)))),
            ("effect", Some(assignments.join(", "))),
            ("effect", Some(self.scope.conjunction(&changes))),
        ])
    }
}

fn lines<const N: usize>(texts: [(&'static str, Option<String>); N]) -> Vec<Line> {
    texts
        .into_iter()
        .filter_map(|(role, text)| Some(Line { role, text: text.filter(|text| !text.is_empty())? }))
        .collect()
}

/// Whether it is an `x' == x`, which PHAVer makes its users spell out.
fn keeps_a_value(conjunct: &Expr) -> bool {
    let ExprKind::Compare(surely_model::Comparison::Eq, left, right) = &*conjunct.kind else { return false };
    matches!((&*left.kind, &*right.kind), (ExprKind::Next(new), ExprKind::Var(old)) if new == old)
}

/// The values that fit, breadth first from each root in turn.
fn nearest(roots: impl Iterator<Item = i64>, moves: &[Move]) -> Vec<i64> {
    let mut successors = BTreeMap::<Option<i64>, Vec<i64>>::new();
    for next in moves {
        successors.entry(next.source).or_default().extend(next.values());
    }
    let mut chosen = Vec::new();
    for root in roots {
        let mut pending = VecDeque::from([root]);
        while let Some(value) = pending.pop_front() {
            if chosen.len() < MOST_BOXES && !chosen.contains(&value) {
                chosen.push(value);
                pending.extend(successors.get(&Some(value)).into_iter().flatten());
            }
        }
    }
    chosen
}
