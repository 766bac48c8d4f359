//! PRISM's arithmetic operators and built-in functions: their types, and their values on constants.

use surely_model::{Diagnostic, Expr, ExprKind, Function, Span, Type};

use super::syntax::{Name, Op};
use super::typed::{Lowered, Typed, numbers};
use crate::suggest::did_you_mean;

const FUNCTIONS: [(&str, Function); 8] = [
    ("min", Function::Min),
    ("max", Function::Max),
    ("floor", Function::Floor),
    ("ceil", Function::Ceil),
    ("round", Function::Round),
    ("pow", Function::Pow),
    ("mod", Function::Mod),
    ("log", Function::Log),
];

pub(super) fn is_function(name: &str) -> bool {
    FUNCTIONS.iter().any(|(known, _)| *known == name)
}

pub(super) fn arithmetic(op: Op, operands: Vec<Typed>, span: Span) -> Lowered<Typed> {
    let (operands, ty) = numbers(operands)?;
    match op {
        Op::Neg => Typed::strict(operands, ty, span, |of| Ok(-of[0]), |of| ExprKind::Neg(of[0].clone())),
        Op::Sum => Typed::strict(operands, ty, span, |of| Ok(of.iter().sum()), ExprKind::Sum),
        Op::Product => Typed::strict(operands, ty, span, |of| Ok(of.iter().product()), ExprKind::Product),
        Op::Divide => {
            let build = |of: Vec<Expr>| ExprKind::Divide(of[0].clone(), of[1].clone());
            Typed::strict(operands, Type::Real, span, |of| Ok(of[0] / of[1]), build)
        }
        _ => apply(Function::Pow, operands, span),
    }
}

pub(super) fn call(name: Name<'_>, arguments: Vec<Typed>, span: Span) -> Lowered<Typed> {
    let Some(&(_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == name.text) else {
        let error =
            Diagnostic::error("unknown-name", name.span, format!("there is no function called `{}`", name.text));
        return Err(did_you_mean(error, name.text, FUNCTIONS.map(|(known, _)| known)).into());
    };
    let (wanted, words) = match function {
        Function::Min | Function::Max => (arguments.len(), ""),
        Function::Pow | Function::Mod | Function::Log => (2, "two arguments"),
        _ => (1, "one argument"),
    };
    if arguments.len() != wanted {
        return Err(Diagnostic::error("argument-count", span, format!("`{}` takes {words}", name.text)).into());
    }
    apply(function, arguments, span)
}

fn apply(function: Function, arguments: Vec<Typed>, span: Span) -> Lowered<Typed> {
    let wanted = if function == Function::Mod { Type::Int } else { Type::Real };
    let arguments = arguments.into_iter().map(|argument| argument.expect(wanted)).collect::<Lowered<_>>()?;
    let (arguments, common) = numbers(arguments)?;
    let ty = match function {
        Function::Floor | Function::Ceil | Function::Round => Type::Int,
        Function::Log => Type::Real,
        _ => common,
    };
    let evaluate = |of: &[f64]| match function {
        Function::Pow if ty == Type::Int && of[1] < 0.0 => Err("the power of an int has a negative exponent"),
        Function::Pow if ty == Type::Int => Ok(function.on_doubles(of).round()),
        Function::Mod if of[1] <= 0.0 => Err("`mod` needs a positive divisor"),
        _ => Ok(function.on_doubles(of)),
    };
    Typed::strict(arguments, ty, span, evaluate, |of| ExprKind::Call(function, of))
}
