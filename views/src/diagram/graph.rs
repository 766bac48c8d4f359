//! What the diagram of one automaton holds, before it is laid out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use surely_engine::Survey;
use surely_model::{Automaton, AutomatonId, EdgeId, Mode, ModeId, Network, Span};

use super::indexed::written_action;
use super::label::{self, Effect, Line};
use super::machine::{Machine, Move, Values, asked_in};
use super::written::Written;
use crate::formula::Scope;
use crate::parts;

/// With more, a diagram can no longer be read, nor laid out between two keystrokes.
const MOST_BOXES: usize = 40;
const MOST_ARROWS: usize = 100;
const MOST_LOOSE_EDGES: usize = 200;
const MOST_LOOPS_IN_A_BOX: usize = 12;
/// More edges from one box to another share an arrow, and are listed.
const MOST_ABREAST: usize = 4;
const MOST_BRANCHES_DRAWN: usize = 4;
const MOST_BRANCHES_LISTED: usize = 8;

/// Something that can be clicked, lit and dimmed.
#[derive(Clone, Default)]
pub(super) struct Item {
    pub(super) lines: Vec<Line>,
    pub(super) parts: Vec<String>,
    pub(super) spans: Vec<Span>,
    pub(super) unreached: bool,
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
    /// Edges that have nothing to do with the boxes, or that the picture has no room for.
    pub(super) loose: Vec<Item>,
    /// The keys and names of all boxes, drawn or not.
    pub(super) all_boxes: Vec<(String, String)>,
    pub(super) boxes_drawn: usize,
    pub(super) edges_left_out: usize,
}

/// Moves that differ only in their action, and are drawn as one.
struct Bundle<'m> {
    moves: Vec<&'m Move<'m>>,
    wording: Wording,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Wording {
    source: Option<Values>,
    /// An action whose index depends on the state.
    indexed: Option<String>,
    condition: Vec<Line>,
    effects: Vec<Effect>,
}

struct Builder<'m> {
    id: AutomatonId,
    automaton: &'m Automaton,
    machine: &'m Machine<'m>,
    scope: Scope<'m>,
    written: Option<Written<'m>>,
    survey: Option<&'m Survey>,
    fired: Option<BTreeSet<EdgeId>>,
    /// The node of each box that is drawn. The key `None` stands for every box.
    boxes: BTreeMap<Option<Values>, usize>,
    graph: Graph,
}

/// Takes the boxes that are nearest to the one with the key `centre`, or to the initial one.
pub(super) fn build(
    network: &Network,
    id: AutomatonId,
    machine: &Machine,
    written: Option<Written>,
    survey: Option<&Survey>,
    centre: Option<&str>,
) -> Graph {
    let automaton = network.automaton(id);
    let fired =
        survey.map(|survey| survey.edges.iter().filter(|(owner, _)| *owner == id).map(|(_, edge)| *edge).collect());
    let (scope, boxes, graph) = (Scope::inside(network, &automaton.name), BTreeMap::new(), Graph::default());
    let mut builder = Builder { id, automaton, machine, scope, written, survey, fired, boxes, graph };
    builder.add_boxes(centre);
    let bundles = builder.bundles();
    let mut abreast = BTreeMap::<_, Vec<&Bundle>>::new();
    for bundle in &bundles {
        builder.only_arrow(bundle).into_iter().for_each(|ends| abreast.entry(ends).or_default().push(bundle));
    }
    abreast.retain(|_, crowd| crowd.len() > MOST_ABREAST);
    abreast.iter().for_each(|(ends, crowd)| builder.add_crowd(*ends, crowd));
    for bundle in &bundles {
        if builder.only_arrow(bundle).is_some_and(|ends| abreast.contains_key(&ends)) || !builder.draw(bundle) {
            builder.list(bundle);
        }
    }
    builder.graph
}

impl<'m> Builder<'m> {
    fn has_modes(&self) -> bool {
        self.machine.variables == [self.automaton.mode_variable]
    }

    fn name(&self, values: &[i64]) -> String {
        label::box_name(self.scope, &self.machine.variables, values)
    }

    fn add_boxes(&mut self, centre: Option<&str>) {
        let Machine { boxes, initial, moves, .. } = self.machine;
        self.graph.all_boxes = boxes.iter().map(|values| (parts::key(values), self.name(values))).collect();
        let centre = boxes.iter().find(|values| Some(parts::key(values).as_str()) == centre);
        for values in nearest(centre.or(initial.as_ref()).into_iter().chain(boxes), moves) {
            let item = if self.has_modes() { self.mode_item(values) } else { self.value_item(values) };
            let node = self.add_node(Node::Box { item, inner: Vec::new() });
            self.boxes.insert(Some(values.clone()), node);
        }
        self.graph.boxes_drawn = self.boxes.len();
        if let Some(&to) = self.boxes.get(initial) {
            let from = self.add_node(Node::Start);
            self.graph.arrows.push(Arrow { from, to, item: Item::default() });
        }
        if moves.iter().any(|next| next.source.is_none() && next.leaves_its_box()) {
            let lines = vec![Line::new("flow", "from anywhere")];
            let item = Item { lines, spans: vec![self.automaton.span], ..Item::default() };
            let node = self.add_node(Node::Box { item, inner: Vec::new() });
            self.boxes.insert(None, node);
        }
    }

    fn box_item(&self, values: &[i64], mode: &Mode, span: Span, unreached: bool) -> Item {
        let laws = match &self.written {
            Some(written) => label::mark(mode).into_iter().chain(written.of_mode(ModeId(values[0] as u32))).collect(),
            None => label::laws(self.scope, mode),
        };
        let lines = [vec![Line::new("name", self.name(values))], laws].concat();
        Item { lines, parts: vec![parts::mode(self.id, values)], spans: vec![span], unreached }
    }

    fn mode_item(&self, values: &Values) -> Item {
        let own = (self.id, ModeId(values[0] as u32));
        let mode = &self.automaton.modes[own.1.index()];
        let is_missed = |survey: &Survey| survey.modes.iter().all(|seen| (seen.automaton, seen.mode) != own);
        let span = if mode.name.is_empty() { self.automaton.span } else { mode.span };
        self.box_item(values, mode, span, self.survey.is_some_and(is_missed))
    }

    fn value_item(&self, values: &Values) -> Item {
        let Machine { variables, initial, moves, is_open, .. } = self.machine;
        let first_move = moves.iter().find(|next| next.source.as_ref() == Some(values));
        let span = first_move.map_or(self.scope.network.variable(variables[0]).span, |next| next.edge.span);
        let may_enter = |next: &Move| {
            let enters = next.legs.iter().any(|leg| leg.target.as_ref() == Some(values));
            enters && next.source.as_ref() != Some(values) && !self.never_fires(next.id)
        };
        let unreached =
            self.fired.is_some() && !is_open && initial.as_ref() != Some(values) && !moves.iter().any(may_enter);
        let mode = &self.automaton.modes[0];
        let invariants =
            mode.invariants.iter().filter_map(|invariant| asked_in(invariant, variables, values)).collect();
        self.box_item(values, &Mode { invariants, ..mode.clone() }, span, unreached)
    }

    fn never_fires(&self, edge: EdgeId) -> bool {
        self.fired.as_ref().is_some_and(|fired| !fired.contains(&edge))
    }

    fn add_node(&mut self, node: Node) -> usize {
        self.graph.nodes.push(node);
        self.graph.nodes.len() - 1
    }

    fn wording(&self, next: &Move) -> Wording {
        let source = next.source.clone();
        if let Some(written) = &self.written {
            let effects = next.legs.iter().map(Effect::unsaid).collect();
            return Wording { source, indexed: None, condition: written.of_edge(next.edge), effects };
        }
        let effects = next.legs.iter().map(|leg| Effect::of(self.scope, next, leg)).collect();
        let indexed = written_action(self.scope, self.automaton, next);
        let guard = &next.guard[..next.guard.len() - usize::from(indexed.is_some())];
        Wording { source, indexed, condition: label::condition(self.scope, next, guard), effects }
    }

    /// Of the moves that leave the boxes in the picture, or no box.
    fn bundles(&self) -> Vec<Bundle<'m>> {
        let (mut bundles, mut positions) = (Vec::<Bundle>::new(), BTreeMap::new());
        for next in self.machine.moves.iter().filter(|it| it.source.is_none() || self.boxes.contains_key(&it.source)) {
            let wording = self.wording(next);
            let is_alone = self.has_modes() || next.edge.trigger.action().is_none();
            let is_expanded = wording.indexed.is_some() || self.written.is_some();
            let own = (!is_expanded).then(|| (is_alone.then_some(next.id), self.never_fires(next.id)));
            let key = (own, wording.clone());
            let position = *positions.entry(key).or_insert_with(|| {
                bundles.push(Bundle { moves: Vec::new(), wording });
                bundles.len() - 1
            });
            bundles[position].moves.push(next);
        }
        bundles
    }

    /// The node that a bundle leaves, and its effects by the node that they enter. None unless all those are drawn.
    fn routes(&self, bundle: &Bundle) -> Option<(usize, BTreeMap<usize, Vec<Effect>>)> {
        let from = *self.boxes.get(&bundle.wording.source)?;
        let mut routes = BTreeMap::<usize, Vec<Effect>>::new();
        for effect in &bundle.wording.effects {
            let to = if effect.target.is_some() { *self.boxes.get(&effect.target)? } else { from };
            routes.entry(to).or_default().push(effect.clone());
        }
        Some((from, routes))
    }

    /// The two nodes, if all branches lead from the one to the other.
    fn only_arrow(&self, bundle: &Bundle) -> Option<(usize, usize)> {
        let (from, routes) = self.routes(bundle)?;
        routes.keys().next().filter(|to| routes.len() == 1 && **to != from).map(|to| (from, *to))
    }

    fn add_crowd(&mut self, (from, to): (usize, usize), crowd: &[&Bundle]) {
        let moves: Vec<_> = crowd.iter().flat_map(|bundle| &bundle.moves).copied().collect();
        let item = self.item(&moves, vec![Line::new("flow", format!("{} edges, listed below", moves.len()))]);
        self.graph.arrows.push(Arrow { from, to, item });
    }

    /// False if it has no place in the picture.
    fn draw(&mut self, bundle: &Bundle) -> bool {
        if bundle.moves[0].ends().next().is_none() {
            return false;
        }
        let has_room = |routes: &BTreeMap<_, _>| self.graph.arrows.len() + routes.len() <= MOST_ARROWS;
        let found = self.routes(bundle).filter(|(from, routes)| routes.keys().any(|to| to != from) && has_room(routes));
        let Some((from, routes)) = found else {
            let (node, item) = (self.boxes.get(&bundle.wording.source), self.whole(bundle, MOST_BRANCHES_DRAWN));
            return node.copied().is_some_and(|node| self.add_inner(node, item));
        };
        let head = self.head(bundle);
        // Rates race, so each is a transition of its own.
        let forks = routes.len() > 1 && !bundle.moves[0].edge.weights_are_rates;
        let tail = if forks { self.add_node(Node::Fork(self.item(&bundle.moves, Vec::new()))) } else { from };
        if forks {
            self.graph.arrows.push(Arrow { from, to: tail, item: self.item(&bundle.moves, head.clone()) });
        }
        for (&to, effects) in &routes {
            let lines =
                [if forks { &[][..] } else { &head[..] }, &label::effects(effects, MOST_BRANCHES_DRAWN)].concat();
            let item = match routes.len() {
                1 => self.item(&bundle.moves, lines),
                _ => self.branch_item(bundle, effects, lines),
            };
            if to != tail {
                self.graph.arrows.push(Arrow { from: tail, to, item });
            } else if !self.add_inner(from, item) {
                self.list(bundle);
            }
        }
        true
    }

    fn add_inner(&mut self, node: usize, item: Item) -> bool {
        let Node::Box { inner, .. } = &mut self.graph.nodes[node] else { return false };
        (inner.len() < MOST_LOOPS_IN_A_BOX).then(|| inner.push(item)).is_some()
    }

    fn list(&mut self, bundle: &Bundle) {
        if self.graph.loose.len() == MOST_LOOSE_EDGES {
            self.graph.edges_left_out += bundle.moves.len();
            return;
        }
        let mut item = self.whole(bundle, MOST_BRANCHES_LISTED);
        let source = bundle.wording.source.as_ref().map(|source| Line::new("name", format!("{}:", self.name(source))));
        item.lines.splice(..0, source);
        self.graph.loose.push(item);
    }

    fn head(&self, bundle: &Bundle) -> Vec<Line> {
        let indexed = bundle.wording.indexed.as_deref();
        let unsaid = bundle.moves.iter().filter(|_| self.written.is_none());
        let mut actions: Vec<_> = unsaid.filter_map(|it| label::action(self.scope, it, indexed)).collect();
        actions.dedup();
        let actions = (!actions.is_empty()).then(|| Line::new("action", actions.join(", ")));
        actions.into_iter().chain(bundle.wording.condition.iter().cloned()).collect()
    }

    /// The edge with its branches and where they lead.
    fn whole(&self, bundle: &Bundle, most_branches: usize) -> Item {
        let effects = bundle.wording.effects.iter().map(|effect| {
            let elsewhere = effect.target.as_ref().filter(|_| effect.target != bundle.wording.source);
            effect.clone().towards(elsewhere.map(|values| self.name(values)))
        });
        let mut lines = [self.head(bundle), label::effects(&effects.collect::<Vec<_>>(), most_branches)].concat();
        if lines.iter().all(|line| line.role == "guard") {
            lines.push(Line::new("effect", "skip"));
        }
        self.item(&bundle.moves, lines)
    }

    fn item(&self, moves: &[&Move], lines: Vec<Line>) -> Item {
        let part = |next: &&Move| parts::edge(self.id, next.id, next.source.as_deref().unwrap_or_default());
        let (parts, spans) = moves.iter().map(|next| (part(next), next.edge.span)).unzip();
        Item { lines, parts, spans, unreached: moves.iter().all(|next| self.never_fires(next.id)) }
    }

    fn branch_item(&self, bundle: &Bundle, effects: &[Effect], lines: Vec<Line>) -> Item {
        let source = bundle.wording.source.as_deref().unwrap_or_default();
        let branches = bundle.moves.iter().flat_map(|next| effects.iter().map(move |effect| (next, effect.branch)));
        let (parts, spans) = branches
            .map(|(next, branch)| (parts::branch(self.id, next.id, branch, source), next.edge.branches[branch].span))
            .unzip();
        Item { parts, spans, ..self.item(&bundle.moves, lines) }
    }
}

/// The boxes that fit, breadth first from each root in turn.
fn nearest<'m>(roots: impl Iterator<Item = &'m Values>, moves: &'m [Move]) -> Vec<&'m Values> {
    let mut successors = BTreeMap::<Option<&Values>, Vec<&Values>>::new();
    for next in moves {
        successors.entry(next.source.as_ref()).or_default().extend(next.ends());
    }
    let mut chosen = Vec::new();
    for root in roots {
        let mut pending = VecDeque::from([root]);
        while let Some(values) = pending.pop_front() {
            if chosen.len() < MOST_BOXES && !chosen.contains(&values) {
                chosen.push(values);
                pending.extend(successors.get(&Some(values)).into_iter().flatten());
            }
        }
    }
    chosen
}
