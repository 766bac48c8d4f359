//! One jump: an edge, and the edges of other automata that fire with it.

use surely_model::{AutomatonId, Branch, Domain, Edge, Expr, Frame, NewValue, Target, Trigger, VarId};

use super::Obligation;
use super::term::{Moment, Smt, Symbols, all, any, implies, not, whole, whole_between};

/// The edges among which one automaton picks.
struct Mover<'a> {
    id: AutomatonId,
    edges: Vec<&'a Edge>,
    /// It hears a broadcast, and stays if it has no edge for it.
    is_optional: bool,
}

/// A step between two moments. Each mover's pick is a number, which the caller declares or binds.
struct Step<'a> {
    symbols: &'a Symbols<'a>,
    before: Moment,
    after: Moment,
    picks: Vec<Smt>,
    conditions: Vec<Smt>,
    /// For each variable, the cases in which an automaton writes or releases it.
    changes: Vec<Vec<(AutomatonId, Smt)>>,
}

/// Every jump includes exactly one of these edges: each with its title, and its partners after it.
fn leading_edges<'a>(symbols: &Symbols<'a>) -> Vec<(String, Vec<Mover<'a>>)> {
    let network = symbols.network;
    let mut found = Vec::new();
    for (id, automaton) in network.automaton_ids().zip(&network.automata) {
        for (position, edge) in automaton.edges.iter().enumerate() {
            let mut movers = vec![Mover { id, edges: vec![edge], is_optional: false }];
            let mut title = format!("Edge {} of {}", position + 1, automaton.name);
            if let Some(label) = edge.trigger.action() {
                let action = &network.actions[label.index()];
                let leads = if action.broadcast {
                    edge.trigger == Trigger::Emit(label)
                } else {
                    action.participants.first() == Some(&id)
                };
                if !leads {
                    continue;
                }
                title += &format!(", with any partners on {},", action.name);
                movers.extend(action.participants.iter().filter(|partner| **partner != id).map(|partner| {
                    let edges =
                        network.automaton(*partner).edges.iter().filter(|edge| edge.trigger == Trigger::On(label));
                    Mover { id: *partner, edges: edges.collect(), is_optional: action.broadcast }
                }));
            }
            found.push((title, movers));
        }
    }
    found
}

pub(super) fn obligations(symbols: &Symbols<'_>) -> Result<Vec<Obligation>, String> {
    let each = leading_edges(symbols).into_iter().map(|(title, movers)| {
        let mut step = Step::new(symbols, &movers, Moment::Now, Moment::Next)?;
        // An edge with several branches fires only if each of them could.
        if let [Mover { edges, .. }] = &movers[..]
            && let [edge] = edges[..]
            && edge.branches.len() > 1
        {
            for (position, branch) in edge.branches.iter().enumerate() {
                let other = Step::new(symbols, &movers, Moment::Now, Moment::Other)?;
                let is_taken = format!("(= {} {})", other.picks[0], whole(position as i64));
                step.conditions.push(implies(&step.exists(branch)?, &other.is_possible(is_taken)));
            }
        }
        Ok(Obligation {
            title: format!("{title} stays in the invariant."),
            reals: step.picks,
            assertions: step.conditions,
        })
    });
    each.collect()
}

/// That some jump with an urgent edge can be taken at `moment`.
pub(super) fn urgent_step(symbols: &Symbols<'_>, moment: Moment) -> Result<Smt, String> {
    let mut steps = Vec::new();
    for (_, movers) in leading_edges(symbols)
        .iter()
        .filter(|(_, movers)| movers.iter().any(|mover| mover.edges.iter().any(|edge| edge.urgent)))
    {
        let step = Step::new(symbols, movers, moment, Moment::Other)?;
        let urgent = movers.iter().zip(&step.picks).flat_map(|(mover, pick)| {
            mover
                .options()
                .filter(|(_, edge, _)| edge.urgent)
                .map(move |(position, ..)| format!("(= {pick} {})", whole(position)))
        });
        steps.push(step.is_possible(any(urgent)));
    }
    Ok(any(steps))
}

impl<'a> Mover<'a> {
    fn options(&self) -> impl Iterator<Item = (i64, &'a Edge, &'a Branch)> {
        let branches = self.edges.iter().flat_map(|edge| edge.branches.iter().map(move |branch| (*edge, branch)));
        (0..).zip(branches).map(|(position, (edge, branch))| (position, edge, branch))
    }
}

impl<'a> Step<'a> {
    fn new(symbols: &'a Symbols<'a>, movers: &[Mover<'_>], before: Moment, after: Moment) -> Result<Self, String> {
        let changes = vec![Vec::new(); symbols.network.variables.len()];
        let mut step = Self { symbols, before, after, picks: Vec::new(), conditions: Vec::new(), changes };
        for mover in movers {
            step.add(mover)?;
        }
        let frames: Vec<_> = symbols.network.variable_ids().map(|variable| step.frame(variable)).collect();
        step.conditions.extend(frames);
        Ok(step)
    }

    fn value(&self, expr: &Expr) -> Result<Smt, String> {
        self.symbols.render_step(expr, self.before, self.after)
    }

    fn is_possible(&self, condition: Smt) -> Smt {
        let picks: String = self.picks.iter().map(|pick| format!(" ({pick} Real)")).collect();
        let body = self.conditions.iter().cloned().chain([condition, self.symbols.call("allowed", self.after)]);
        format!("(exists ({}{picks}) {})", self.symbols.binders(self.after), all(body))
    }

    /// A branch of probability 0 does not.
    fn exists(&self, branch: &Branch) -> Result<Smt, String> {
        branch.weight.as_ref().map_or(Ok("true".into()), |weight| Ok(format!("(distinct {} 0.0)", self.value(weight)?)))
    }

    fn add(&mut self, mover: &Mover<'_>) -> Result<(), String> {
        let (symbols, pick) = (self.symbols, format!("pick{}", mover.id.0));
        let mode = symbols.network.automaton(mover.id).mode_variable;
        let (mut options, mut enabled) = (Vec::new(), Vec::new());
        for (position, edge, branch) in mover.options() {
            let is_picked = format!("(= {pick} {})", whole(position));
            let source = edge.source.map(|source| symbols.has(mode, source.0.into(), self.before));
            let guard = all(source.into_iter().chain([self.value(&edge.guard)?]));
            let mut effects = vec![is_picked.clone(), guard.clone(), self.exists(branch)?];
            enabled.push(guard);
            effects.extend(branch.target.map(|target| symbols.has(mode, target.0.into(), self.after)));
            effects.extend(branch.relation.as_ref().map(|relation| self.value(&relation.formula)).transpose()?);
            let released = branch.relation.iter().flat_map(|relation| &relation.releases).copied();
            for variable in released.chain(branch.target.map(|_| mode)) {
                self.changes[variable.index()].push((mover.id, is_picked.clone()));
            }
            for assignment in &branch.assignments {
                for (variable, is_meant) in self.targets(&assignment.target)? {
                    effects.push(implies(&is_meant, &self.assigned(variable, &assignment.value)?));
                    self.changes[variable.index()].push((mover.id, all([is_picked.clone(), is_meant])));
                }
            }
            options.push(all(effects));
        }
        options.extend(mover.is_optional.then(|| all([format!("(< {pick} 0.0)"), not(&any(enabled))])));
        self.conditions.push(any(options));
        self.picks.push(pick);
        Ok(())
    }

    /// The variables that a target may stand for, each with its condition.
    fn targets(&self, target: &Target) -> Result<Vec<(VarId, Smt)>, String> {
        let (index, first, items) = match target {
            Target::Var(variable) => return Ok(vec![(*variable, "true".into())]),
            Target::Select { index, first, items } => (self.value(index)?, *first, items),
        };
        let mut found = Vec::new();
        for (position, item) in (first..).zip(items) {
            let is_selected = format!("(= {index} {})", whole(position));
            found.extend(
                self.targets(item)?.into_iter().map(|(variable, inner)| (variable, all([is_selected.clone(), inner]))),
            );
        }
        Ok(found)
    }

    fn assigned(&self, variable: VarId, value: &NewValue) -> Result<Smt, String> {
        let name = self.symbols.name(variable, self.after);
        Ok(match value {
            NewValue::Exactly(value) => format!("(= {name} {})", self.value(value)?),
            NewValue::Any(low, high) if self.symbols.network.variable(variable).domain.is_continuous() => {
                format!("(<= {} {name} {})", self.value(low)?, self.value(high)?)
            }
            NewValue::Any(low, high) | NewValue::Uniform(low, high) => {
                whole_between(&name, &self.value(low)?, &self.value(high)?)
            }
        })
    }

    fn frame(&self, variable: VarId) -> Smt {
        let changes = &self.changes[variable.index()];
        let by = |owner: Option<AutomatonId>| {
            any(changes
                .iter()
                .filter(|change| owner.is_none_or(|owner| change.0 == owner))
                .map(|change| change.1.clone()))
        };
        let may_change = match &self.symbols.network.variable(variable).domain {
            Domain::Real { frame: Frame::Controlled(owners), .. } => all(owners.iter().map(|owner| by(Some(*owner)))),
            _ => by(None),
        };
        implies(
            &not(&may_change),
            &format!("(= {} {})", self.symbols.name(variable, self.after), self.symbols.name(variable, self.before)),
        )
    }
}
