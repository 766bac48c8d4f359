//! One straight segment of time.
//!
//! Any delay can be cut into finitely many segments along which no comparison of the model changes sides, and on such
//! a segment the middle speaks for all inner points. So a statement about three points covers every instant.
//!
//! Where an urgent edge is enabled also depends on its effects, so the search names the borders of those states. A cut at
//! any plane leaves out no delay, so they need no trust.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use surely_linear::Linear;
use surely_model::{Comparison, DefaultRate, Domain, Expr, ExprKind, Function, Network, Type, VarId};
use surely_polyhedra::Polyhedron;

use super::jump;
use super::obligation::Obligation;
use super::term::{DURATION, Moment, Smt, Symbols, all, any, has_derivative, implies, not, select};
use crate::polyhedral::{StateSet, System};

/// One for each mode of the automaton that has the most.
pub(super) fn obligations(symbols: &Symbols<'_>) -> Result<Vec<Obligation>, String> {
    let network = symbols.network;
    if !network.time_passes {
        return Ok(Vec::new());
    }
    let mut segment = vec![format!("(> {DURATION} 0.0)"), not(&jump::is_urgent_action_ready(symbols)?)];
    segment.extend(inner_points(symbols)?);
    let mut mentions = vec![Vec::new(); network.variables.len()];
    let mut flows = Vec::new();
    for automaton in &network.automata {
        let mut cases = Vec::new();
        for (position, mode) in automaton.modes.iter().enumerate() {
            let here = symbols.has(automaton.mode_variable, position as i64, Moment::Now);
            let flow = Expr::and(mode.flows.clone(), mode.span);
            for variable in BTreeSet::from_iter(flow.derivatives())
                .into_iter()
                .filter(|variable| default_rate(network, *variable).is_some())
            {
                mentions[variable.index()].push(all([here.clone(), mention(symbols, &flow, variable)?]));
            }
            cases.push((here, if mode.urgent { "false".into() } else { symbols.render(&flow, Moment::Now)? }));
        }
        flows.push((automaton, cases));
    }
    for (id, mentions) in network.variable_ids().zip(mentions) {
        let (now, next) = (symbols.name(id, Moment::Now), symbols.name(id, Moment::Next));
        let mentions = if matches!(network.variable(id).domain, Domain::Real { .. }) { mentions } else { Vec::new() };
        segment.extend(default_rate(network, id).map(|is_clock| {
            let later = if is_clock { format!("(+ {now} {DURATION})") } else { now };
            implies(&not(&any(mentions)), &format!("(= {next} {later})"))
        }));
    }
    let obligation = |title, own: Vec<Smt>, common: &[Smt]| Obligation {
        title,
        reals: vec![DURATION.into()],
        assertions: [&own, common].concat(),
    };
    flows.sort_by_key(|(automaton, _)| automaton.modes.len());
    let Some((automaton, cases)) = flows.pop() else {
        return Ok(vec![obligation("A delay stays in the invariant.".into(), Vec::new(), &segment)]);
    };
    segment.extend(flows.iter().flat_map(|(_, cases)| cases).map(|(here, flow)| implies(here, flow)));
    let each = automaton.modes.iter().zip(cases).map(|(mode, (here, flow))| {
        obligation(
            format!("A delay of {} in {} stays in the invariant.", automaton.name, mode.name),
            vec![here, flow],
            &segment,
        )
    });
    Ok(each.collect())
}

/// Whether a variable that no flow mentions counts time. None if it is free.
fn default_rate(network: &Network, variable: VarId) -> Option<bool> {
    match network.variable(variable).domain {
        Domain::Real { default_rate: DefaultRate::Free, .. } => None,
        Domain::Real { default_rate: DefaultRate::One, .. } => Some(true),
        _ => Some(false),
    }
}

/// When the derivative is left in the flow once the discrete variables are known.
fn mention(symbols: &Symbols<'_>, expr: &Expr, variable: VarId) -> Result<Smt, String> {
    if !expr.derivatives().contains(&variable) {
        return Ok("false".into());
    }
    let within = |expr| mention(symbols, expr, variable);
    let value = |expr| symbols.render(expr, Moment::Now);
    let mut operands = Vec::new();
    expr.for_each_operand(|operand| operands.push(operand));
    Ok(match &*expr.kind {
        ExprKind::Derivative(_) => "true".into(),
        ExprKind::If(condition, then, otherwise) if !has_derivative(condition) => {
            format!("(ite {} {} {})", value(condition)?, within(then)?, within(otherwise)?)
        }
        ExprKind::Select { index, first, items } => {
            select(&value(index)?, *first, &items.iter().map(within).collect::<Result<Vec<_>, _>>()?)
                .unwrap_or_default()
        }
        kind => {
            let mut conditions = vec![any(operands.iter().copied().map(within).collect::<Result<Vec<_>, _>>()?)];
            for discrete in operands.into_iter().filter(|operand| !has_derivative(operand)) {
                match kind {
                    ExprKind::And(_) => conditions.push(value(discrete)?),
                    ExprKind::Or(_) => conditions.push(not(&value(discrete)?)),
                    _ => {}
                }
            }
            all(conditions)
        }
    })
}

/// What holds between the ends. With convex invariants and no urgent edge, the ends say it all.
fn inner_points(symbols: &Symbols<'_>) -> Result<Vec<Smt>, String> {
    let network = symbols.network;
    let modes = network.automata.iter().flat_map(|automaton| &automaton.modes);
    let invariants: Vec<&Expr> = modes.flat_map(|mode| &mode.invariants).collect();
    let has_urgent_edges = network.automata.iter().flat_map(|automaton| &automaton.edges).any(|edge| edge.urgent);
    if !has_urgent_edges && invariants.iter().all(|invariant| is_convex(invariant, network)) {
        return Ok(Vec::new());
    }
    let mut conditions = vec![symbols.call("allowed", Moment::Middle)];
    for moment in [Moment::Now, Moment::Middle].into_iter().filter(|_| has_urgent_edges) {
        conditions.push(not(&jump::some_step(symbols, moment, |edge| edge.urgent)?));
    }
    let crossed = crossings(symbols, &invariants)?;
    let mut seen = FxHashSet::default();
    conditions.extend(crossed.into_iter().filter(|crossing| seen.insert(crossing.clone())).map(|it| not(&it)));
    Ok(conditions)
}

/// That a segment crosses no border of the states in which an urgent edge is enabled, in the locations of `sets`.
pub(super) fn cuts(symbols: &Symbols<'_>, system: &System, sets: &StateSet) -> Vec<Smt> {
    let borders = sets.keys().flat_map(|id| system.urgent_states(*id)).flat_map(Polyhedron::constraints);
    let cut = |form: &Linear| {
        let [now, next] = [Moment::Now, Moment::Next].map(|end| symbols.linear(&system.space.reals, form, end));
        format!("(not (< {now} 0.0 {next}))")
    };
    let cuts: BTreeSet<Smt> = borders.flat_map(|border| [cut(border.form()), cut(&border.form().negated())]).collect();
    cuts.into_iter().collect()
}

/// The ways in which a segment can change sides of a comparison of reals.
fn crossings(symbols: &Symbols<'_>, formulas: &[&Expr]) -> Result<Vec<Smt>, String> {
    let matter = |expr: &Expr| symbols.network.reads_reals(expr);
    let mut borders = Vec::new();
    for formula in formulas {
        formula.walk(|expr| match &*expr.kind {
            ExprKind::Compare(_, left, right) if left.ty != Type::Bool => borders.push((left.clone(), right.clone())),
            ExprKind::Call(Function::Abs, arguments) => borders.push((arguments[0].clone(), Expr::int(0, expr.span))),
            ExprKind::Call(Function::Min | Function::Max, arguments) => {
                for (position, left) in arguments.iter().enumerate() {
                    borders.extend(arguments[..position].iter().map(|right| (left.clone(), right.clone())));
                }
            }
            _ => {}
        });
    }
    let mut found = Vec::new();
    for (left, right) in borders.into_iter().filter(|(left, right)| matter(left) || matter(right)) {
        let side = |sign, end| symbols.render_limit(&Expr::compare(sign, left.clone(), right.clone(), left.span), end);
        for (from, to) in [(Comparison::Lt, Comparison::Gt), (Comparison::Gt, Comparison::Lt)] {
            found.push(all([side(from, Moment::Now)?, side(to, Moment::Next)?]));
        }
    }
    Ok(found)
}

fn is_convex(formula: &Expr, network: &Network) -> bool {
    let mut convex = true;
    formula.walk(|expr| {
        let may_split = matches!(
            *expr.kind,
            ExprKind::Or(_)
                | ExprKind::Not(_)
                | ExprKind::If(..)
                | ExprKind::Call(..)
                | ExprKind::Compare(Comparison::Ne, ..)
        ) || matches!(&*expr.kind, ExprKind::Compare(_, left, _) if left.ty == Type::Bool);
        convex = convex && !(may_split && network.reads_reals(expr));
    });
    convex
}
