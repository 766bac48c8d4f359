//! The shape of a flow: once the discrete variables are known, it is a conjunction of linear constraints.

use surely_model::{Comparison, Diagnostic, Domain, Expr, ExprKind, Function, Network, Type};

use super::admit::Use;
use super::{Lowered, Lowering, Reported};
use crate::sure::syntax::tree;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mentions {
    OnlyDiscrete,
    Reals,
    Derivatives,
}

type Shape = Result<Mentions, Box<Diagnostic>>;

impl<'a> Lowering<'a, '_> {
    pub(super) fn flow(&mut self, flow: &'a tree::Expr<'a>) -> Lowered<Expr> {
        if !self.network.kind.has_flows() {
            return Err(Reported);
        }
        let flow = self.condition(flow, Use::Flow)?;
        if let Err(error) = shape(&self.network, &flow) {
            let is_elsewhere = !flow.span.covers(error.span);
            self.report.add(if is_elsewhere { error.with_label(flow.span, "in this flow") } else { *error });
            return Err(Reported);
        }
        Ok(flow)
    }
}

fn shape(network: &Network, expr: &Expr) -> Shape {
    let refuse = |message: &str| Diagnostic::error("bad-flow", expr.span, message);
    let mut operands = Vec::new();
    expr.for_each_operand(|operand| operands.push(operand));
    let operands = operands.into_iter().map(|operand| shape(network, operand)).collect::<Result<Vec<_>, _>>()?;
    let most = operands.iter().copied().max().unwrap_or(Mentions::OnlyDiscrete);
    let error = match &*expr.kind {
        ExprKind::Derivative(_) => return Ok(Mentions::Derivatives),
        ExprKind::Var(variable) => match network.variable(*variable).domain {
            Domain::Real { .. } => return Ok(Mentions::Reals),
            Domain::Parameter => refuse("a flow cannot use a parameter")
                .with_label(network.variable(*variable).span, "declared here")
                .with_help("make it a constant, or fix its value in `surely.toml`"),
            _ => return Ok(most),
        },
        _ if most == Mentions::OnlyDiscrete => return Ok(most),
        ExprKind::Compare(_, left, _) if left.ty == Type::Bool => refuse("a flow cannot compare conditions on reals"),
        ExprKind::Compare(..) if most == Mentions::Reals => refuse("this part of the flow has no derivative")
            .with_help("write `x'` for the rate of `x`; a bound on a real is an `invariant`, and cases that depend on reals need a mode each"),
        ExprKind::Compare(Comparison::Ne, ..) | ExprKind::Not(_) => refuse("a flow cannot exclude rates with `!=` or `not`"),
        ExprKind::Or(_) if operands.iter().filter(|operand| **operand != Mentions::OnlyDiscrete).count() > 1 => {
            refuse("a flow cannot offer a choice of rates with `or`").with_help("give each choice a mode of its own")
        }
        ExprKind::If(..) if operands[0] != Mentions::OnlyDiscrete => refuse("a case in a flow cannot depend on a derivative"),
        ExprKind::Call(Function::Min | Function::Max | Function::Abs, _) => {
            refuse("in a flow, `min`, `max` and `abs` take neither reals nor derivatives").with_help("write `x' in [-1, 1]` for `abs(x') <= 1`")
        }
        _ => return Ok(most),
    };
    Err(error.into())
}
