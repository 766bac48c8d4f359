//! The two sides of a `leadsto`, and its time limit.

use surely_model::{Diagnostic, Domain, Expr, Occurrence, Response, Runs};

use super::admit::{Reach, Use};
use super::{Lowered, Lowering, Reported};
use crate::SymbolKind;
use crate::sure::syntax::tree::{self, Segment};

impl<'a> Lowering<'a, '_> {
    pub(super) fn response(&mut self, response: &'a tree::Response<'a>) -> Lowered<Response> {
        let (cause, effect) = (self.occurrence(&response.cause), self.occurrence(&response.effect));
        Ok(Response { cause: cause?, effect: effect?, runs: Runs::Divergent })
    }

    /// An array of actions with some indices left out stands for all its members.
    fn occurrence(&mut self, written: &'a tree::Expr<'a>) -> Lowered<Occurrence> {
        let is_action = |segment: &&Segment<'_>| {
            segment.name.symbol.get().is_some_and(|symbol| self.names.symbol(symbol).kind == SymbolKind::Action)
        };
        let segments = written.alternatives().into_iter().filter_map(tree::Expr::as_segment);
        let segments: Vec<_> = segments.filter(is_action).collect();
        if written.faulty.get() {
            return Err(Reported);
        }
        if segments.is_empty() {
            return self.predicate(written).map(Occurrence::State);
        }
        let mut actions = Vec::new();
        for segment in segments {
            let members = self.part(segment, None)?.or_else(|error| self.reject(error))?.actions();
            self.grow(members.len(), segment.span)?;
            actions.extend(members);
        }
        actions.sort();
        actions.dedup();
        Ok(Occurrence::Firing(actions, written.span))
    }

    pub(super) fn deadline(&mut self, written: &'a tree::Expr<'a>) -> Lowered<Expr> {
        let time = self.expr(written, Use::Model, Reach::Certain)?;
        if time.as_const().is_some() {
            return self.time_bound(written);
        }
        let mut variables = time.variables().into_iter().map(|id| self.network.variable(id));
        let Some(changing) = variables.find(|variable| variable.domain != Domain::Parameter) else {
            return Ok(time);
        };
        let message = format!("a time limit may depend on parameters, but not on `{}`", changing.name);
        self.fail(Diagnostic::error("not-constant", written.span, message).with_label(changing.span, "declared here"))
    }
}
