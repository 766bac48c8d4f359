//! PRISM's arithmetic operators and built-in functions, and the operands that they take.

use surely_model::{Diagnostic, Function, Span, Type};

use super::syntax::{Name, Op};
use super::typed::{Lowered, build};
use crate::fold::{Operation, Term};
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
    function_named(name).is_some()
}

pub(super) fn function_named(name: &str) -> Option<Function> {
    FUNCTIONS.iter().find(|(known, _)| *known == name).map(|(_, function)| *function)
}

pub(super) fn arithmetic(op: Op, operands: impl IntoIterator<Item = Term>, span: Span) -> Lowered<Term> {
    apply(operation(op), operands, span)
}

/// Of an arithmetic operator.
pub(super) fn operation(op: Op) -> Operation {
    match op {
        Op::Neg => Operation::Neg,
        Op::Sum => Operation::Sum,
        Op::Product => Operation::Product,
        Op::Divide => Operation::Divide,
        _ => Operation::Call(Function::Pow),
    }
}

pub(super) fn call(name: Name<'_>, arguments: Vec<Term>, span: Span) -> Lowered<Term> {
    let Some(function) = function_named(name.text) else {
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
    apply(Operation::Call(function), arguments, span)
}

fn apply(operation: Operation, operands: impl IntoIterator<Item = Term>, span: Span) -> Lowered<Term> {
    let wanted = if operation == Operation::Call(Function::Mod) { Type::Int } else { Type::Real };
    let operands = operands.into_iter().map(|operand| operand.expect(wanted));
    build(operation, operands.collect::<Lowered<Vec<_>>>()?, span)
}
