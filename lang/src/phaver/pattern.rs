//! Location patterns: globs on the names of a composition's locations, joined with `~`.
//!
//! The glob runs over one automaton after another, so its result is a decision diagram on the mode variables, with a
//! node for each automaton and each state of the glob there.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use surely_model::{Diagnostic, Expr, ExprKind, ModeId, Span, Type};

use super::Reader;
use super::sets::Clause;
use super::system::{Part, System};
use crate::constraint::Parsed;
use crate::limits::MAX_EXPANSION;
use crate::suggest::did_you_mean;

/// The positions in the pattern that the text so far can lead to, in order.
type Positions = Vec<usize>;

struct Compiler<'a> {
    pattern: Vec<char>,
    parts: &'a [Rc<Part>],
    span: Span,
    truths: [Expr; 2],
    by_state: FxHashMap<(usize, Positions), Expr>,
    by_children: FxHashMap<(usize, Vec<usize>), Expr>,
    work: usize,
}

impl Compiler<'_> {
    fn add(&mut self, positions: &mut Positions, position: usize) {
        self.work += 1;
        if positions.last() >= Some(&position) {
            return;
        }
        if self.pattern.get(position) == Some(&'$') {
            // Whatever an earlier position can still match, this `$` can too.
            *positions = vec![position, position + 1];
        } else {
            positions.push(position);
        }
    }

    fn step(&mut self, positions: &[usize], letter: char) -> Positions {
        let mut next = Positions::new();
        for &position in positions {
            match self.pattern.get(position) {
                Some('$') => self.add(&mut next, position),
                Some(&wanted) if wanted == '?' || wanted == letter => self.add(&mut next, position + 1),
                _ => {}
            }
        }
        next
    }

    /// The condition on the automata from `level` on. None when the work is past the limit.
    fn diagram(&mut self, level: usize, positions: Positions) -> Option<Expr> {
        let end = self.pattern.len();
        let takes_any_rest = self.pattern.last() == Some(&'$') && positions.contains(&(end - 1));
        let Some(part) = self.parts.get(level).filter(|_| !positions.is_empty() && !takes_any_rest) else {
            return Some(self.truths[usize::from(positions.contains(&end))].clone());
        };
        if let Some(known) = self.by_state.get(&(level, positions.clone())) {
            return Some(known.clone());
        }
        let mut items = Vec::with_capacity(part.modes.len());
        for mode in &part.modes {
            let mut after = positions.clone();
            for letter in mode.name.chars().chain((level + 1 < self.parts.len()).then_some('~')) {
                after = self.step(&after, letter);
                if after.is_empty() || self.work > MAX_EXPANSION {
                    break;
                }
            }
            self.work += 1;
            if self.work > MAX_EXPANSION {
                return None;
            }
            items.push(self.diagram(level + 1, after)?);
        }
        let children = (level, items.iter().map(Expr::key).collect());
        let node = self.by_children.get(&children).cloned().unwrap_or_else(|| self.node(part, items));
        self.by_children.insert(children, node.clone());
        self.by_state.insert((level, positions), node.clone());
        Some(node)
    }

    fn node(&self, part: &Part, items: Vec<Expr>) -> Expr {
        let [never, always] = &self.truths;
        let mut possible = items.iter().enumerate().filter(|(_, item)| item.key() != never.key());
        match (possible.next(), possible.next()) {
            (None, _) => never.clone(),
            (Some((_, first)), _) if items.iter().all(|item| item.key() == first.key()) => first.clone(),
            (Some((mode, rest)), None) => {
                let here = Expr::in_mode(part.mode_variable, ModeId(mode as u32), self.span);
                if rest.key() == always.key() { here } else { Expr::and(vec![here, rest.clone()], self.span) }
            }
            _ => {
                let index = Expr::new(ExprKind::Var(part.mode_variable), Type::Int, self.span);
                Expr::new(ExprKind::Select { index, first: 0, items }, Type::Bool, self.span)
            }
        }
    }
}

fn matching_locations(pattern: &str, span: Span, parts: &[Rc<Part>]) -> Option<Expr> {
    let mut pattern: Vec<char> = pattern.chars().collect();
    pattern.dedup_by(|next, previous| (*previous, *next) == ('$', '$'));
    let truths = [false, true].map(|truth| Expr::truth(truth, span));
    let mut compiler = Compiler {
        pattern,
        parts,
        span,
        truths,
        by_state: FxHashMap::default(),
        by_children: FxHashMap::default(),
        work: 0,
    };
    let mut start = Positions::new();
    compiler.add(&mut start, 0);
    compiler.diagram(0, start)
}

impl Reader<'_> {
    /// The states of `system` that the clauses describe. `unmatched` makes the report of a pattern that matches nothing.
    pub(super) fn union(
        &mut self,
        clauses: &[Clause],
        system: &System,
        unmatched: fn(&'static str, Span, String) -> Diagnostic,
    ) -> Parsed<Expr> {
        let mut diagrams: FxHashMap<&str, Expr> = FxHashMap::default();
        let mut alternatives = Vec::new();
        for Clause { pattern, span, formula } in clauses {
            let known = diagrams.get(pattern.as_str()).cloned();
            let Some(locations) = known.or_else(|| matching_locations(pattern, *span, &system.parts)) else {
                let message = format!("matching this pattern takes more than the limit of {MAX_EXPANSION} steps");
                return Err(self.cursor.fail(Diagnostic::error("limit", *span, message)));
            };
            diagrams.insert(pattern, locations.clone());
            match locations.as_const().map(|value| value.is_true()) {
                Some(true) => alternatives.push(formula.clone()),
                Some(false) => {
                    let report = unmatched(
                        "unknown-location",
                        *span,
                        format!("no location of `{}` matches `{pattern}`", system.name),
                    );
                    self.cursor.report(self.explain_mismatch(report, pattern, system));
                }
                None => alternatives.push(Expr::and(vec![locations, formula.clone()], span.to(formula.span))),
            }
        }
        let span = clauses.iter().map(|clause| clause.span.to(clause.formula.span)).reduce(Span::to);
        Ok(match <[Expr; 1]>::try_from(alternatives) {
            Ok([only]) => only,
            Err(several) => Expr::or(several, span.unwrap_or(system.span)),
        })
    }

    fn explain_mismatch(&self, mut report: Diagnostic, pattern: &str, system: &System) -> Diagnostic {
        if self.cursor.is_crowded() {
            return report;
        }
        if pattern.split('~').count() != system.parts.len() {
            let names: Vec<_> =
                system.parts.iter().map(|part| self.names.variable(part.mode_variable).name.as_str()).collect();
            return report.with_help(format!("a location is named `{}`, and `$` stands for any text", names.join("~")));
        }
        let pieces = pieces(pattern, report.span, &['~']).zip(&system.parts);
        let mut strangers =
            pieces.filter(|((name, _), part)| !name.contains(['$', '?']) && !part.mode_symbols.contains_key(*name));
        let Some(((name, span), part)) = strangers.next() else { return report };
        report.span = span;
        did_you_mean(report, name, part.modes.iter().map(|mode| mode.name.as_str()))
    }

    /// Records the locations that patterns spell out. Where a name may mean locations of several automata, each gets a
    /// reference to the whole pattern, which no rename can rewrite.
    pub(super) fn index_patterns(&mut self, clauses: &[Clause], system: &System) {
        let wanted = if self.names.full_index { clauses } else { &[] };
        for Clause { pattern, span: whole, .. } in wanted {
            let is_positional = pattern.split('~').count() == system.parts.len();
            for (position, (piece, span)) in pieces(pattern, *whole, &['~']).enumerate() {
                let parts = if is_positional { &system.parts[position..=position] } else { &system.parts[..] };
                for (name, span) in pieces(piece, span, &['$', '?']) {
                    let symbols: Vec<_> = parts.iter().filter_map(|part| part.mode_symbols.get(name)).collect();
                    for symbol in &symbols {
                        self.names.refer(**symbol, if symbols.len() == 1 { span } else { *whole }, false);
                    }
                }
            }
        }
    }
}

/// Splits at separators of one byte.
fn pieces<'a>(text: &'a str, span: Span, separators: &'a [char]) -> impl Iterator<Item = (&'a str, Span)> {
    text.split(separators).scan(span.start, move |next, piece| {
        let (start, end) = (*next, *next + piece.len() as u32);
        *next = end + 1;
        Some((piece, Span { start, end, ..span }))
    })
}
