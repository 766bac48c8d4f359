//! The proof of a safety check as SMT-LIB, for a solver to confirm.
//!
//! Only the invariant, and some planes at which delays are cut, come from the search. The initial states, delays, jumps and the property are written straight
//! from the model's expressions, so a solver that answers `unsat` to each obligation needs no trust in the polyhedra.

mod delay;
mod draw;
mod jump;
mod mover;
mod obligation;
mod priority;
mod term;

use surely_budget::meter;
use surely_engine::mentions_stops;
use surely_linear::{Constraint, Relation};
use surely_model::{Check, Edge, Expr, ExprKind, Model, Network, Property, VarId};
use surely_polyhedra::Polyhedron;

use self::obligation::Obligation;
use self::term::{Moment, Smt, Symbols, all, any, not};
use crate::job::Job;
use crate::polyhedral::{States, System};
use crate::safety::Question;
use crate::script::query_target;
use crate::verdict::{Invariant, Verdict};

/// Whether the check asks if some states of a hybrid model are out of reach, so that a proof can have a certificate.
pub fn is_safety_check(model: &Model, check: &Check) -> bool {
    bad_states(model, check).is_some()
}

fn bad_states(model: &Model, check: &Check) -> Option<Expr> {
    match &check.property {
        _ if !model.networks[check.network.index()].kind.has_flows() => None,
        Property::Query(query) => query_target(&model.script, *query),
        // The search states these by its own sets, which a certificate does not trust.
        property => property.bad_states().filter(|_| !mentions_stops(property)),
    }
}

/// An SMT-LIB script whose every `check-sat` is `unsat` if the check's bad states are unreachable, or why there is none.
pub(crate) fn certificate(model: &Model, job: Job) -> Result<String, String> {
    let Job { system, check, budget, .. } = job;
    let bad = bad_states(model, check).ok_or("only a safety check of a hybrid model has a certificate")?;
    if system.is_affine {
        return Err("a certificate needs piecewise-constant flows, and this model has an affine one".into());
    }
    if let Some(what) = beyond_certificates(system.network(), &bad) {
        return Err(format!("a certificate cannot state {what}"));
    }
    let symbols = Symbols::new(system.network());
    let mut delays = delay::obligations(&symbols)?;
    let question = Question { needs_invariant: true, ..Question::new(States::Initial, States::Where(&bad)) };
    let prove = || match job.decide(question).verdict {
        Verdict::Unreachable(invariant) => {
            let invariant = invariant.ok_or("the proof kept no invariant")?;
            priority::refuse_outranked_errors(system, &invariant)?;
            let (Invariant::Inside(sets) | Invariant::Outside(sets)) = &invariant;
            Ok((claim(&symbols, system, &invariant), delay::cuts(&symbols, system, sets)))
        }
        Verdict::Reached(_) => Err("the bad states are reachable, so there is nothing to certify".to_owned()),
        Verdict::Fault(_, fault) => Err(format!("a run meets an error: {}", fault.message)),
        Verdict::Unknown(refusal) => Err(refusal.text),
    };
    let (claim, cuts) = budget.run(prove).map_err(|stop| stop.to_string())??;
    delays.iter_mut().for_each(|delay| delay.assertions.extend_from_slice(&cuts));
    script(&symbols, check, &bad, &claim, delays)
}

fn beyond_certificates(network: &Network, bad: &Expr) -> Option<&'static str> {
    let edges = || network.automata.iter().flat_map(|automaton| &automaton.edges);
    let modes = network.automata.iter().flat_map(|automaton| &automaton.modes);
    let mut has_programs = edges().flat_map(|edge| &edge.branches).any(|branch| branch.program.is_some());
    let of_modes = modes.flat_map(|mode| mode.invariants.iter().chain(&mode.flows));
    for expr in edges().flat_map(Edge::expressions).chain(of_modes).chain([bad]) {
        expr.walk(|part| has_programs |= matches!(*part.kind, ExprKind::Computed(_)));
    }
    let programs = has_programs.then_some("functions, or updates that depend on their order");
    programs.or(network.levels.as_ref().map(|_| "priorities of channels or processes"))
}

fn script(
    symbols: &Symbols<'_>,
    check: &Check,
    bad: &Expr,
    claim: &str,
    delays: Vec<Obligation>,
) -> Result<String, String> {
    let at = |function, moment| symbols.call(function, moment);
    let plain = |title: &str, assertions| Obligation { title: title.into(), reals: Vec::new(), assertions };
    let mut obligations = vec![plain(
        "The initial states are in the invariant.",
        vec![at("initial", Moment::Now), not(&at("invariant", Moment::Now))],
    )];
    for mut step in delays.into_iter().chain(jump::obligations(symbols)?) {
        step.assertions.extend([
            at("invariant", Moment::Now),
            at("allowed", Moment::Next),
            not(&at("invariant", Moment::Next)),
        ]);
        obligations.push(step);
    }
    obligations.push(plain(
        "No state of the invariant is bad.",
        vec![at("invariant", Moment::Now), symbols.render(bad, Moment::Now)?],
    ));

    let mut text = comment(&format!("A certificate for: {}", check.name));
    text += &comment(&format!(
        "It has {} obligations, and is a proof if a solver answers `unsat` to each.",
        obligations.len()
    ));
    text += &comment("x@0 is a value before a step and x@1 after it. Modes and members count from 0, as listed here.");
    for automaton in &symbols.network.automata {
        let modes: Vec<_> =
            automaton.modes.iter().enumerate().map(|(position, mode)| format!("{position} {}", mode.name)).collect();
        text += &comment(&format!("  {}: {}", automaton.name, modes.join(", ")));
    }
    text += "(set-logic ALL)\n";
    for (name, sort) in [Moment::Now, Moment::Next].into_iter().flat_map(|moment| symbols.state(moment)) {
        text += &format!("(declare-const {name} {sort})\n");
    }
    let definitions = [
        ("From the model: the invariants of the modes.", "allowed", allowed(symbols)?),
        ("From the model: the initial states.", "initial", initial(symbols)?),
        ("From the search: a set that holds every reachable state.", "claim", claim.to_owned()),
        (
            "What the obligations prove inductive.",
            "invariant",
            all([at("allowed", Moment::Now), at("claim", Moment::Now)]),
        ),
    ];
    let definitions = definitions.map(|(title, name, body)| (title.to_owned(), name.to_owned(), body));
    for (title, name, body) in definitions.into_iter().chain(priority::definitions(symbols)?) {
        text +=
            &format!("\n{}(define-fun {name} ({}) Bool\n  {body})\n", comment(&title), symbols.binders(Moment::Now));
    }
    for Obligation { title, reals, assertions } in obligations {
        text += &format!("\n{}(push 1)\n", comment(&title));
        text.extend(reals.iter().map(|name| format!("(declare-const {name} Real)\n")));
        text.extend(
            assertions
                .iter()
                .filter(|assertion| *assertion != "true")
                .map(|assertion| format!("(assert {assertion})\n")),
        );
        text += "(check-sat)\n(pop 1)\n";
    }
    Ok(text)
}

/// A name from the model cannot end the comment.
fn comment(text: &str) -> String {
    format!("; {}\n", text.replace(char::is_control, " "))
}

fn allowed(symbols: &Symbols<'_>) -> Result<Smt, String> {
    let mut conditions = Vec::new();
    for automaton in &symbols.network.automata {
        for (position, mode) in automaton.modes.iter().enumerate() {
            let invariant = symbols.render(&Expr::and(mode.invariants.clone(), mode.span), Moment::Now)?;
            conditions
                .push(term::implies(&symbols.has(automaton.mode_variable, position as i64, Moment::Now), &invariant));
        }
    }
    Ok(all(conditions))
}

fn initial(symbols: &Symbols<'_>) -> Result<Smt, String> {
    let network: &Network = symbols.network;
    let mut conditions = vec![symbols.call("allowed", Moment::Now), symbols.render(&network.initial, Moment::Now)?];
    for id in network.variable_ids() {
        let name = symbols.name(id, Moment::Now);
        conditions.extend(match (&network.variable(id).initial, network.discrete_range(id)) {
            (Some(value), _) => Some(format!("(= {name} {})", term::constant(value))),
            (None, Some((low, high))) if symbols.sort(id) == "Real" => {
                Some(term::whole_between(&name, &term::whole(low), &term::whole(high)))
            }
            _ => None,
        });
    }
    Ok(all(conditions))
}

fn claim(symbols: &Symbols<'_>, system: &System, invariant: &Invariant) -> Smt {
    let (Invariant::Inside(sets) | Invariant::Outside(sets)) = invariant;
    let piece = |piece: &Polyhedron| {
        all(piece.constraints().iter().map(|constraint| comparison(symbols, &system.space.reals, constraint)))
    };
    let locations = sets.iter().map(|(id, pieces)| {
        meter::spend(pieces.len() as u64);
        let values = system
            .space
            .discretes
            .iter()
            .zip(system.values(*id))
            .map(|(variable, value)| symbols.has(*variable, *value, Moment::Now));
        let points = any(pieces.iter().map(piece));
        let points = if matches!(invariant, Invariant::Outside(_)) { not(&points) } else { points };
        format!("\n    {}", all(values.chain([points])))
    });
    any(locations)
}

fn comparison(symbols: &Symbols<'_>, reals: &[VarId], constraint: &Constraint) -> Smt {
    let sign = match constraint.relation() {
        Relation::Equal => "=",
        Relation::AtLeast => ">=",
        Relation::Above => ">",
    };
    format!("({sign} {} 0.0)", symbols.linear(reals, constraint.form(), Moment::Now))
}
