//! From an expression to registers, with no jumps.
//!
//! Both sides of each `if`, `and` and `or` are computed, and a select keeps one: this is if-conversion (Allen, Kennedy,
//! Porterfield and Warren, "Conversion of Control Dependence to Data Dependence"). An operation that may overflow, fail
//! or round otherwise than the interpreter raises the bail flag, and `only_if` masks the flag of a side that the
//! interpreter would have skipped. The invariant is that, where the flag is false, the interpreter meets no fault and
//! has the same value, and each integer lies within its known bounds. Where it is true, the registers mean nothing.

use rustc_hash::FxHashMap;
use surely_jit::{Binary, Callee, Op, Program, Reg, Unary};
use surely_model::{Arithmetic, Comparison, Expr, ExprKind, Function, Type, VarId};

use super::builder::{Builder, FALSE, TRUE};
use super::numbers::{Fraction, Int, Number};
use crate::analysis::{Narrowing, narrowed, simple_test, variables_read};
use crate::interpret::Interpreter;
use crate::scalar::{Scalar, logarithm, nearest_double, power, small_fraction};

/// A larger program is left to the interpreter, which skips what it does not need.
const MAX_OPS: usize = 20_000;
/// The most values of a variable for which an expression is worked out beforehand.
pub(super) const MAX_TABLE: u64 = 1 << 10;

static POWER: Callee = Callee { name: "pow", function: power };
static LOGARITHM: Callee = Callee { name: "log", function: logarithm };

/// Gives the value of an operand.
type Operands<'f, 'a> = &'f mut dyn FnMut(&mut Lowering<'a>, &Expr) -> Option<Number>;

/// Its methods give none for what cannot be compiled.
pub(super) struct Lowering<'a> {
    pub(super) interpreter: &'a Interpreter<'a>,
    pub(super) code: Builder,
    /// What is known of the states in which the code runs.
    narrowings: &'a [Narrowing],
    /// Whether the caller only trusts the code in states that are not deadlocked.
    pub(super) assumes_live: bool,
    known: FxHashMap<usize, (Number, Reg)>,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(interpreter: &'a Interpreter<'a>, narrowings: &'a [Narrowing]) -> Self {
        Self { interpreter, code: Builder::new(), narrowings, assumes_live: false, known: FxHashMap::default() }
    }

    /// The program reads a state, and returns `result` unless it bails out.
    pub(super) fn finish(self, result: Reg, output_words: usize) -> Program {
        self.code.finish(result, self.interpreter.layout.words(), output_words)
    }

    /// What `lower` gives, and where it bails out, without yet bailing out there.
    pub(super) fn apart<T>(&mut self, lower: impl FnOnce(&mut Self) -> Option<T>) -> Option<(T, Reg)> {
        let outer = std::mem::replace(&mut self.code.bail, FALSE);
        let result = lower(self);
        let inner = std::mem::replace(&mut self.code.bail, outer);
        Some((result?, inner))
    }

    /// For what the interpreter evaluates only where `needed` is true.
    pub(super) fn only_if<T>(&mut self, needed: Reg, lower: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (result, bail) = self.apart(lower)?;
        let bail = self.code.and(needed, bail);
        self.code.bail_if(bail);
        Some(result)
    }

    pub(super) fn is_too_long(&self) -> bool {
        self.code.len() > MAX_OPS
    }

    pub(super) fn is_exact(&self) -> bool {
        self.interpreter.network.arithmetic == Arithmetic::Exact
    }

    pub(super) fn truth(&mut self, expr: &Expr) -> Option<Reg> {
        Some(match self.rounded(expr)? {
            Number::Bool(reg) => reg,
            number => self.code.compare_with(Comparison::Ne, number, 0),
        })
    }

    pub(super) fn integer(&mut self, expr: &Expr) -> Option<Int> {
        let number = self.rounded(expr)?;
        Some(self.code.whole(number))
    }

    /// As `Evaluator::rounded`.
    pub(super) fn rounded(&mut self, expr: &Expr) -> Option<Number> {
        let (number, bail) = match self.known.get(&expr.key()) {
            Some(&known) => known,
            None => {
                let lowered = self.apart(|this| this.apply(expr, &mut Self::rounded))?;
                self.known.insert(expr.key(), lowered);
                lowered
            }
        };
        self.code.bail_if(bail);
        Some(if self.is_double(expr) { Number::Double(self.code.as_double(number)) } else { number })
    }

    pub(super) fn is_double(&self, expr: &Expr) -> bool {
        expr.ty == Type::Real && !self.is_exact()
    }

    /// The outermost operation, on the values that `value_of` gives.
    pub(super) fn apply(&mut self, expr: &Expr, value_of: Operands<'_, 'a>) -> Option<Number> {
        if self.is_too_long() {
            return None;
        }
        Some(match &*expr.kind {
            ExprKind::Const(value) if expr.ty == Type::Bool => Number::Bool(self.code.push(Op::Bool(value.is_true()))),
            ExprKind::Const(value) if self.is_double(expr) => Number::Double(self.code.double(nearest_double(value))),
            ExprKind::Const(value) => {
                let (numer, denom) = small_fraction(value)?;
                Number::Exact(Fraction { numer: self.code.constant(numer), denom: self.code.constant(denom) })
            }
            ExprKind::Var(id) => {
                let int = self.variable(*id);
                let number = self.code.whole_number(int);
                if expr.ty == Type::Bool {
                    Number::Bool(self.code.compare_with(Comparison::Ne, number, 0))
                } else {
                    number
                }
            }
            ExprKind::Deadlock if self.assumes_live => Number::Bool(FALSE),
            ExprKind::Initial => value_of(self, self.interpreter.initial_condition())?,
            ExprKind::Not(operand) => {
                let operand = self.truth(operand)?;
                Number::Bool(self.code.not(operand))
            }
            ExprKind::And(operands) => Number::Bool(self.conjunction(operands)?),
            ExprKind::Or(operands) => Number::Bool(operands.iter().try_fold(FALSE, |so_far, operand| {
                let needed = self.code.not(so_far);
                let next = self.only_if(needed, |this| this.truth(operand))?;
                Some(self.code.or(so_far, next))
            })?),
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.truth(condition)?;
                let then = self.only_if(condition, |this| value_of(this, then))?;
                let opposite = self.code.not(condition);
                let otherwise = self.only_if(opposite, |this| value_of(this, otherwise))?;
                self.code.select_number(condition, then, otherwise)
            }
            ExprKind::Compare(comparison, left, right) => {
                let (left, right) = (value_of(self, left)?, value_of(self, right)?);
                Number::Bool(self.code.compare(*comparison, left, right))
            }
            ExprKind::Neg(operand) => {
                let operand = value_of(self, operand)?;
                let negated = self.code.negated(operand);
                self.within_32_bits(negated)
            }
            ExprKind::Sum(operands) => self.fold(Binary::Add, operands, value_of)?,
            ExprKind::Product(operands) => self.fold(Binary::Multiply, operands, value_of)?,
            ExprKind::Divide(left, right) => match (value_of(self, left)?, value_of(self, right)?) {
                (left, Number::Exact(right)) if self.is_exact() => {
                    let inverse = self.code.inverse(right);
                    self.code.combine(Binary::Multiply, left, inverse)
                }
                (left, right) => self.on_doubles(Binary::Divide, left, right),
            },
            ExprKind::Call(function, arguments) => {
                let result = self.call(*function, arguments, expr, value_of)?;
                self.within_32_bits(result)
            }
            ExprKind::Select { index, first, items } => {
                let position = self.position(index, *first, items.len())?;
                let constants =
                    items.iter().map(|item| item.as_const().map(|value| Some(Scalar::Exact(value.clone()))));
                match constants.collect::<Option<Vec<_>>>() {
                    Some(constants) => self.table(position, &constants, expr)?,
                    None => self.choose(position, items, Self::rounded)?,
                }
            }
            ExprKind::Deadlock
            | ExprKind::Operator(_)
            | ExprKind::Timelock
            | ExprKind::Computed(_)
            | ExprKind::Derivative(_)
            | ExprKind::Next(_) => return None,
        })
    }

    pub(super) fn variable(&mut self, id: VarId) -> Int {
        let field = self.interpreter.layout.field(id);
        let (low, high) = narrowed(&self.interpreter.layout, id, self.narrowings);
        let stored = self.code.input_bits(field.word, field.shift, field.bits);
        let reg = self.code.with_int(Binary::Add, stored, field.low);
        self.code.bounded(reg, low, high)
    }

    pub(super) fn conjunction<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>) -> Option<Reg> {
        let mut operands = operands.into_iter().peekable();
        // Leading tests for equality become one test of each word. They cannot fail, so their order is free.
        let mut words = std::collections::BTreeMap::<usize, (u64, u64)>::new();
        while let Some((id, Comparison::Eq, value)) = operands.peek().and_then(|operand| simple_test(operand)) {
            let field = self.interpreter.layout.field(id);
            let (mask, bits) = words.entry(field.word).or_default();
            if !field.admits(value) || *mask & field.mask() != 0 {
                break;
            }
            (*mask, *bits) = (*mask | field.mask(), *bits | field.encode(value));
            operands.next();
        }
        let leading = words.into_iter().fold(TRUE, |so_far, (word, (mask, bits))| {
            let word = self.code.push(Op::Input(word as u32));
            let masked = self.code.with_int(Binary::And, word, mask as i64);
            let equal = self.code.with_int(Binary::Equal, masked, bits as i64);
            self.code.and(so_far, equal)
        });
        operands.try_fold(leading, |so_far, operand| {
            let next = self.only_if(so_far, |this| this.truth(operand))?;
            Some(self.code.and(so_far, next))
        })
    }

    fn fold(&mut self, binary: Binary, operands: &[Expr], value_of: Operands<'_, 'a>) -> Option<Number> {
        let (first, rest) = operands.split_first()?;
        let first = value_of(self, first)?;
        self.fold_onto(first, binary, rest, value_of)
    }

    fn fold_onto(
        &mut self,
        first: Number,
        binary: Binary,
        rest: &[Expr],
        value_of: Operands<'_, 'a>,
    ) -> Option<Number> {
        rest.iter().try_fold(first, |so_far, next| {
            let next = value_of(self, next)?;
            let result = self.code.combine(binary, so_far, next);
            Some(self.within_32_bits(result))
        })
    }

    fn within_32_bits(&mut self, number: Number) -> Number {
        match number {
            Number::Exact(Fraction { numer, denom }) if !self.is_exact() => {
                Number::Exact(Fraction { numer: self.code.require(numer, i32::MIN.into(), i32::MAX.into()), denom })
            }
            _ => number,
        }
    }

    fn on_doubles(&mut self, binary: Binary, left: Number, right: Number) -> Number {
        let (left, right) = (self.code.as_double(left), self.code.as_double(right));
        Number::Double(self.code.binary(binary, left, right))
    }

    fn call(
        &mut self,
        function: Function,
        arguments: &[Expr],
        call: &Expr,
        value_of: Operands<'_, 'a>,
    ) -> Option<Number> {
        let mut first = value_of(self, arguments.first()?)?;
        if self.is_double(call) {
            first = Number::Double(self.code.as_double(first));
        }
        Some(match function {
            Function::Min | Function::Max => {
                let binary = if function == Function::Min { Binary::Min } else { Binary::Max };
                self.fold_onto(first, binary, &arguments[1..], value_of)?
            }
            Function::Abs => self.code.abs(first),
            Function::Floor => self.rounded_down(first),
            Function::Ceil => {
                let negated = self.code.negated(first);
                let floor = self.rounded_down(negated);
                self.code.negated(floor)
            }
            Function::Round => {
                let half = Number::Exact(Fraction { numer: self.code.constant(1), denom: self.code.constant(2) });
                let floor = self.rounded_down(first);
                let rest = self.code.combine(Binary::Subtract, first, floor);
                let goes_up = self.code.compare(Comparison::Ge, rest, half);
                self.code.combine(Binary::Add, floor, Number::Bool(goes_up))
            }
            Function::Mod => {
                let modulus = value_of(self, &arguments[1])?;
                let modulus = if self.is_exact() { self.code.abs(modulus) } else { modulus };
                let (first, modulus) = (self.code.exact(first)?, self.code.exact(modulus)?);
                self.code.remainder(first, modulus)
            }
            Function::Pow => {
                let exponent = value_of(self, &arguments[1])?;
                self.power(first, exponent).or_else(|| self.tabulated(call))?
            }
            // These have no exact value. `value` approximates a number that has them in it.
            Function::Exp | Function::Ln | Function::Sqrt => return None,
            Function::Log if self.is_exact() => return None,
            Function::Log => {
                let base = value_of(self, &arguments[1])?;
                self.on_doubles(Binary::Call(&LOGARITHM), first, base)
            }
        })
    }

    fn rounded_down(&mut self, number: Number) -> Number {
        let int = match self.code.exact(number) {
            Some(fraction) => self.code.floor(fraction),
            None => {
                let double = self.code.as_double(number);
                let floor = self.code.unary(Unary::Floor, double);
                self.code.whole(Number::Double(floor))
            }
        };
        self.code.whole_number(int)
    }

    fn power(&mut self, base: Number, exponent: Number) -> Option<Number> {
        if let Number::Double(base) = base {
            let exponent = self.code.as_double(exponent);
            let is_square = self.code.op(exponent) == Op::Double(2f64.to_bits());
            let (binary, right) = if is_square { (Binary::Multiply, base) } else { (Binary::Call(&POWER), exponent) };
            return Some(Number::Double(self.code.binary(binary, base, right)));
        }
        let Fraction { numer, denom } = self.code.exact(exponent)?;
        let times = numer.as_const().filter(|times| (0..64).contains(times) && denom.as_const() == Some(1))?;
        let one = self.code.constant(1);
        Some(
            (0..times).fold(self.code.whole_number(one), |so_far, _| self.code.combine(Binary::Multiply, so_far, base)),
        )
    }

    /// An expression of one small variable, as a table of the interpreter's results.
    fn tabulated(&mut self, expr: &Expr) -> Option<Number> {
        let [id] = variables_read(self.interpreter.network, expr)[..] else { return None };
        let field = self.interpreter.layout.field(id);
        let values = self.for_each_value(id, expr)?;
        let position = self.code.input_bits(field.word, field.shift, field.bits);
        self.table(Int { reg: position, low: 0, high: values.len() as i64 - 1 }, &values, expr)
    }

    /// The value, where there is one, for each value of the only variable that `expr` reads.
    pub(super) fn for_each_value(&self, id: VarId, expr: &Expr) -> Option<Vec<Option<Scalar>>> {
        let (layout, field) = (&self.interpreter.layout, self.interpreter.layout.field(id));
        let mut state = vec![0; layout.words()];
        let value_at = |value| {
            layout.set(&mut state, id, value);
            self.interpreter.in_edge(&state).value(expr).ok()
        };
        (field.high.abs_diff(field.low) < MAX_TABLE).then(|| (field.low..=field.high).map(value_at).collect())
    }

    /// One of `values`, typed like `expr`. Bails out where there is none, or it is too large.
    fn table(&mut self, position: Int, values: &[Option<Scalar>], expr: &Expr) -> Option<Number> {
        let is_double = self.is_double(expr);
        let words = |value: &Option<Scalar>| match value.as_ref()? {
            value if is_double => Some((value.to_f64().to_bits() as i64, 1)),
            Scalar::Exact(value) => small_fraction(value),
            Scalar::Double(_) => None,
        };
        let entries: Vec<_> = values.iter().map(words).collect();
        let mut column =
            |part: fn(Option<(i64, i64)>) -> i64| self.lookup(position, entries.iter().map(|&it| part(it)));
        let missing = column(|entry| entry.is_none().into())?;
        let numer = column(|entry| entry.map_or(0, |entry| entry.0))?;
        let denom = column(|entry| entry.map_or(1, |entry| entry.1))?;
        self.code.require(missing, 0, 0);
        let number = Number::Exact(Fraction { numer, denom });
        Some(match expr.ty {
            _ if is_double => Number::Double(self.code.unary(Unary::BitsToDouble, numer.reg)),
            Type::Bool => Number::Bool(self.code.compare_with(Comparison::Ne, number, 0)),
            _ => number,
        })
    }

    pub(super) fn lookup(&mut self, position: Int, entries: impl Iterator<Item = i64> + Clone) -> Option<Int> {
        let (low, high) = (entries.clone().min()?, entries.clone().max()?);
        let reg = self.code.lookup(entries.map(|entry| entry as u64).collect(), position.reg);
        Some(self.code.bounded(reg, low, high))
    }

    /// `index - first`. Bails out unless that is one of `count` positions.
    pub(super) fn position(&mut self, index: &Expr, first: i64, count: usize) -> Option<Int> {
        let (index, first) = (self.integer(index)?, self.code.constant(first));
        let position = self.code.arithmetic(Binary::Subtract, index, first);
        Some(self.code.require(position, 0, count.checked_sub(1)? as i64))
    }

    pub(super) fn choose<T>(
        &mut self,
        position: Int,
        items: &[T],
        lower: fn(&mut Self, &T) -> Option<Number>,
    ) -> Option<Number> {
        let mut chosen = None;
        for at in position.low..=position.high {
            let here = self.code.constant(at);
            let is_here = self.code.compare_ints(Comparison::Eq, position, here);
            let item = self.only_if(is_here, |this| lower(this, &items[at as usize]))?;
            chosen = Some(chosen.map_or(item, |earlier| self.code.select_number(is_here, item, earlier)));
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_that_cannot_be_compiled_leaves_the_bail_flag_as_it_was() {
        let model = crate::tests::read("dtmc module M x : [0..3]; endmodule");
        let interpreter = Interpreter::new(&model.networks[0], 0);
        let mut lowering = Lowering::new(&interpreter, &[]);
        lowering.code.bail_if(TRUE);
        assert_eq!(lowering.apart(|_| None::<()>), None);
        assert_eq!(lowering.code.bail, TRUE);
    }
}
