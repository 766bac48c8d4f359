//! Code as a term of a program.

use std::sync::Arc;

use surely_model::{Comparison, Operation, Place, Root, Subscript, Term, Update, VarId};

use super::{ANY, Access, Base, Code, Kind};
use crate::uppaal::syntax::Junction;

impl Code {
    /// It reads no clock.
    pub(crate) fn term(&self) -> Term {
        let binary = |operation, left, right| Term::Binary(operation, Box::new([left, right]), self.span);
        let terms = |operands: &[Self]| operands.iter().map(Self::term).collect();
        match &self.kind {
            Kind::Int(value) => Term::Int(*value),
            Kind::Load(place) => Term::Load(place.place()),
            Kind::Store(place, value) => Term::Store(place.place(), Box::new(value.term())),
            Kind::Update { place, operation, operand, gives_old_value } => Term::Update(Box::new(Update {
                place: place.place(),
                operation: *operation,
                operand: operand.term(),
                range: place.ty.range().unwrap_or(ANY),
                gives_old_value: *gives_old_value,
            })),
            Kind::Copy { to, from } => Term::Copy { to: to.place(), from: from.place(), cells: to.ty.cells() },
            Kind::Address(place) => Term::Address(place.place()),
            Kind::Within(value, (low, high)) => {
                Term::Within { value: Box::new(value.term()), low: *low, high: *high, span: self.span }
            }
            Kind::Binary(operation, left, right) => binary(*operation, left.term(), right.term()),
            Kind::Not(operand) => binary(Operation::Compare(Comparison::Eq), operand.term(), Term::Int(0)),
            Kind::Junction(junction, operands) => in_halves(*junction, operands),
            Kind::If(test, then, otherwise) => Term::If(Box::new([test.term(), then.term(), otherwise.term()])),
            Kind::Call(callee, arguments) => Term::Call(Arc::clone(&callee.routine), terms(arguments)),
            Kind::Sequence(steps) => Term::Sequence(terms(steps)),
            Kind::Rate(..) | Kind::Deadlock => unreachable!("a constraint is no operand of an integer"),
        }
    }
}

fn in_halves(junction: Junction, operands: &[Code]) -> Term {
    if let [only] = operands {
        return only.term();
    }
    let (left, right) = operands.split_at(operands.len() / 2);
    let (left, right) = (in_halves(junction, left), in_halves(junction, right));
    Term::If(Box::new(match junction {
        Junction::All => [left, right, Term::Int(0)],
        Junction::Any => [left, Term::Int(1), right],
    }))
}

impl Access {
    fn place(&self) -> Place {
        let (root, offset) = match &self.base {
            Base::Variables => (Root::Variable(VarId(self.offset)), 0),
            Base::Locals => (Root::Local(self.offset), 0),
            Base::Referred(local) => (Root::Referred(*local), self.offset),
            Base::Table(table) => (Root::Table(Arc::clone(&table.cells)), self.offset),
            Base::Channels => unreachable!("a channel has no value"),
        };
        let subscripts = self.subscripts.iter().map(|super::Subscript { index, first, count, stride }| Subscript {
            index: index.term(),
            first: *first,
            count: *count,
            stride: *stride,
            span: index.span,
        });
        Place { root, offset, subscripts: subscripts.collect(), span: self.span }
    }
}
