//! Writes the code for a number with `exp`, `log` or `sqrt` in it, which bails out where doubles will not do.

use surely_jit::{Binary, Reg, Unary};
use surely_model::{Comparison, Expr, ExprKind};

use super::builder::TRUE;
use super::lower::Lowering;
use crate::interpret::Interpreter;
use crate::running_error::{Approximation, Doubles};

impl Lowering<'_> {
    /// That of an operand which is read only where it is `needed`. If it has none, the code bails out there.
    fn approximate_if(&mut self, needed: Reg, operand: &Expr) -> Approximation<Reg> {
        self.only_if(needed, |this| this.approximate(operand)).unwrap_or_else(|| {
            self.code.bail_if(needed);
            let zero = self.code.double(0.0);
            Approximation { value: zero, roundings: zero }
        })
    }

    fn either(
        &mut self,
        condition: Reg,
        then: Approximation<Reg>,
        otherwise: Approximation<Reg>,
    ) -> Approximation<Reg> {
        Approximation {
            value: self.code.select(condition, then.value, otherwise.value),
            roundings: self.code.select(condition, then.roundings, otherwise.roundings),
        }
    }
}

impl Doubles for Lowering<'_> {
    type Double = Reg;

    fn interpreter(&self) -> &Interpreter<'_> {
        self.interpreter
    }

    fn constant(&mut self, number: f64) -> Reg {
        self.code.double(number)
    }

    fn binary(&mut self, binary: Binary, left: Reg, right: Reg) -> Reg {
        self.code.binary(binary, left, right)
    }

    fn abs(&mut self, number: Reg) -> Reg {
        self.code.unary(Unary::Abs, number)
    }

    fn require_at_most(&mut self, lesser: Reg, greater: Reg) -> Option<()> {
        let is_met = self.code.binary(Binary::LessOrEqual, lesser, greater);
        let is_missed = self.code.not(is_met);
        self.code.bail_if(is_missed);
        (is_missed != TRUE && !self.is_too_long()).then_some(())
    }

    fn rational(&mut self, expr: &Expr) -> Option<Reg> {
        let number = self.rounded(expr)?;
        Some(self.code.as_double(number))
    }

    fn picked(&mut self, choice: &Expr) -> Option<Approximation<Reg>> {
        match &*choice.kind {
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.truth(condition)?;
                let opposite = self.code.not(condition);
                let (then, otherwise) =
                    (self.approximate_if(condition, then), self.approximate_if(opposite, otherwise));
                Some(self.either(condition, then, otherwise))
            }
            ExprKind::Select { index, first, items } => {
                let (position, mut chosen) = (self.position(index, *first, items.len())?, None);
                for at in position.low..=position.high {
                    let here = self.code.constant(at);
                    let is_here = self.code.compare_ints(Comparison::Eq, position, here);
                    let item = self.approximate_if(is_here, &items[at as usize]);
                    chosen = Some(chosen.map_or(item, |earlier| self.either(is_here, item, earlier)));
                }
                chosen.filter(|_| !self.is_too_long())
            }
            _ => None,
        }
    }
}
