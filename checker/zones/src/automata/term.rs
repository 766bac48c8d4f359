//! Expressions over the discrete variables, on machine integers.

use std::sync::Arc;

use num_integer::Integer;
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;
use surely_model::{Comparison, Expr, ExprKind, Function, Program, Type, Value, VarId};

use crate::unfit::{Fit, TOO_LARGE, Unfit, require};

/// The most nodes that one evaluation may visit. Definitions that use each other twice soon have more.
const MAX_COST: u32 = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TermId(u32);

pub(crate) enum Term {
    Int(i64),
    Var(u32),
    /// The variable has the value.
    Is(u32, i32),
    Not(TermId),
    And(Box<[TermId]>),
    Or(Box<[TermId]>),
    If([TermId; 3]),
    Compare(Comparison, TermId, TermId),
    Sum(Box<[TermId]>),
    Product(Box<[TermId]>),
    Scaled(TermId, i64),
    /// Rounded down.
    Quotient(TermId, TermId),
    /// It fails if there is a rest.
    Divided(TermId, i64),
    Call(Function, Box<[TermId]>),
    Select {
        index: TermId,
        first: i64,
        items: Box<[TermId]>,
    },
    /// With its place among the results that are kept while the state stays.
    Computed(Arc<Program>, usize),
}

/// A number that need not be whole.
#[derive(Clone, Copy)]
pub(crate) struct Fraction {
    pub above: TermId,
    /// Positive.
    pub below: i64,
}

/// The evaluation is an error of the model, or has left the machine's integers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failed;

#[derive(Default)]
pub(crate) struct Terms {
    nodes: Vec<Term>,
    costs: Vec<u32>,
    /// For each node, whether its evaluation can be an error of the model.
    risks: Vec<bool>,
    /// Holding the expression keeps its key from being used again.
    known: FxHashMap<usize, (Fraction, Expr)>,
    programs: FxHashMap<usize, usize>,
}

/// A discrete state, with room for what is computed from it.
#[derive(Default)]
pub(crate) struct Valuation {
    values: Vec<i32>,
    /// The results of programs, each with the version of the values that it is for.
    results: Vec<(u64, i32)>,
    version: u64,
    pub locals: Vec<i32>,
}

impl Valuation {
    #[inline]
    pub(crate) fn values(&self) -> &[i32] {
        &self.values
    }

    #[inline]
    pub(crate) fn values_mut(&mut self) -> &mut Vec<i32> {
        self.version += 1;
        &mut self.values
    }

    #[inline]
    pub(crate) fn set(&mut self, values: &[i32]) {
        values.clone_into(self.values_mut());
    }
}

pub(crate) fn whole(number: &impl ToPrimitive) -> Fit<i64> {
    number.to_i64().ok_or(TOO_LARGE)
}

pub(crate) fn common_multiple(left: i64, right: i64) -> Fit<i64> {
    (left / left.gcd(&right)).checked_mul(right).ok_or(TOO_LARGE)
}

impl std::ops::Index<TermId> for Terms {
    type Output = Term;

    #[inline]
    fn index(&self, id: TermId) -> &Term {
        &self.nodes[id.0 as usize]
    }
}

impl Terms {
    pub(crate) fn constant(&self, id: TermId) -> Option<i64> {
        if let Term::Int(number) = self[id] { Some(number) } else { None }
    }

    /// About the nodes that an evaluation visits.
    pub(crate) fn cost(&self, id: TermId) -> u32 {
        self.costs[id.0 as usize]
    }

    pub(crate) fn may_fail(&self, id: TermId) -> bool {
        self.risks[id.0 as usize]
    }

    pub(crate) fn add(&mut self, term: Term) -> Fit<TermId> {
        let sum = |ids: &[TermId]| ids.iter().fold(1_u32, |sum, id| sum.saturating_add(self.cost(*id)));
        let most = |ids: &[TermId]| ids.iter().map(|id| self.cost(*id)).max().unwrap_or_default();
        let cost = match &term {
            Term::Int(_) | Term::Var(_) | Term::Is(..) => 1,
            Term::Computed(..) => 20,
            Term::Not(inner) | Term::Scaled(inner, _) | Term::Divided(inner, _) => sum(&[*inner]),
            Term::And(ids) | Term::Or(ids) | Term::Sum(ids) | Term::Product(ids) | Term::Call(_, ids) => sum(ids),
            Term::Compare(_, left, right) | Term::Quotient(left, right) => sum(&[*left, *right]),
            Term::If([test, sides @ ..]) => sum(&[*test]) + most(sides),
            Term::Select { index, items, .. } => sum(&[*index]) + most(items),
        };
        require(cost <= MAX_COST, "an expression is too large")?;
        let any = |ids: &[TermId]| ids.iter().any(|id| self.may_fail(*id));
        self.risks.push(match &term {
            Term::Int(_) | Term::Var(_) | Term::Is(..) => false,
            Term::Not(inner) | Term::Scaled(inner, _) => any(&[*inner]),
            Term::And(ids) | Term::Or(ids) | Term::Sum(ids) | Term::Product(ids) => any(ids),
            Term::Compare(_, left, right) => any(&[*left, *right]),
            Term::If(parts) => any(parts),
            Term::Quotient(..) | Term::Divided(..) | Term::Call(..) | Term::Select { .. } | Term::Computed(..) => true,
        });
        self.nodes.push(term);
        self.costs.push(cost);
        Ok(TermId(self.nodes.len() as u32 - 1))
    }

    pub(crate) fn scaled(&mut self, id: TermId, factor: i64) -> Fit<TermId> {
        match self.constant(id) {
            _ if factor == 1 => Ok(id),
            Some(number) => self.add(Term::Int(number.checked_mul(factor).ok_or(TOO_LARGE)?)),
            None => self.add(Term::Scaled(id, factor)),
        }
    }

    pub(crate) fn negated(&mut self, id: TermId) -> Fit<TermId> {
        self.add(self.constant(id).map_or(Term::Not(id), |truth| Term::Int((truth == 0).into())))
    }

    /// A truth, or a number that must come out whole.
    pub(crate) fn integer(&mut self, expr: &Expr) -> Fit<TermId> {
        match self.fraction(expr)? {
            Fraction { above, below: 1 } => Ok(above),
            Fraction { above, below } => self.add(Term::Divided(above, below)),
        }
    }

    /// The expression reads no real.
    pub(crate) fn fraction(&mut self, expr: &Expr) -> Fit<Fraction> {
        if let Some((known, _)) = self.known.get(&expr.key()) {
            return Ok(*known);
        }
        let (term, below) = self.translate(expr)?;
        let fraction = Fraction { above: self.add(term)?, below };
        self.known.insert(expr.key(), (fraction, expr.clone()));
        Ok(fraction)
    }

    fn integers(&mut self, exprs: &[Expr]) -> Fit<Box<[TermId]>> {
        exprs.iter().map(|expr| self.integer(expr)).collect()
    }

    /// Over one denominator.
    fn alike<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Fit<(Box<[TermId]>, i64)> {
        let fractions: Vec<Fraction> = exprs.into_iter().map(|expr| self.fraction(expr)).collect::<Fit<_>>()?;
        let below = fractions.iter().try_fold(1, |all, next| common_multiple(all, next.below))?;
        Ok((fractions.iter().map(|it| self.scaled(it.above, below / it.below)).collect::<Fit<_>>()?, below))
    }

    fn translate(&mut self, expr: &Expr) -> Fit<(Term, i64)> {
        let term = match &*expr.kind {
            ExprKind::Const(value) => {
                let number = value.to_rational();
                return Ok((Term::Int(whole(number.numer())?), whole(number.denom())?));
            }
            ExprKind::Var(variable) => Term::Var(variable.0),
            ExprKind::Not(operand) => Term::Not(self.integer(operand)?),
            ExprKind::And(operands) if operands.is_empty() => Term::Int(1),
            ExprKind::And(operands) => Term::And(self.integers(operands)?),
            ExprKind::Or(operands) => Term::Or(self.integers(operands)?),
            ExprKind::If(test, then, otherwise) => {
                let (sides, below) = self.alike([then, otherwise])?;
                return Ok((Term::If([self.integer(test)?, sides[0], sides[1]]), below));
            }
            ExprKind::Compare(comparison, left, right) => {
                let (sides, _) = self.alike([left, right])?;
                match (comparison, &self[sides[0]], &self[sides[1]]) {
                    (Comparison::Eq, Term::Var(variable), Term::Int(value))
                    | (Comparison::Eq, Term::Int(value), Term::Var(variable))
                        if let Ok(value) = i32::try_from(*value) =>
                    {
                        Term::Is(*variable, value)
                    }
                    _ => Term::Compare(*comparison, sides[0], sides[1]),
                }
            }
            ExprKind::Neg(operand) => return self.fraction(operand).map(|it| (Term::Scaled(it.above, -1), it.below)),
            ExprKind::Sum(terms) => return self.alike(terms).map(|(terms, below)| (Term::Sum(terms), below)),
            ExprKind::Product(factors) => {
                let factors: Vec<Fraction> = factors.iter().map(|factor| self.fraction(factor)).collect::<Fit<_>>()?;
                let below = factors.iter().try_fold(1_i64, |all, it| all.checked_mul(it.below)).ok_or(TOO_LARGE)?;
                return Ok((Term::Product(factors.iter().map(|factor| factor.above).collect()), below));
            }
            ExprKind::Divide(above, below) => {
                let inverse = below.as_const().and_then(|below| Value::Int(1).over(below).ok());
                let inverse = inverse.ok_or(Unfit("it divides by a variable"))?.to_rational();
                let above = self.fraction(above)?;
                let below = above.below.checked_mul(whole(inverse.denom())?).ok_or(TOO_LARGE)?;
                return Ok((Term::Scaled(above.above, whole(inverse.numer())?), below));
            }
            ExprKind::Call(function, arguments) => return self.call(*function, arguments),
            ExprKind::Select { index, first, items } => {
                let (items, below) = self.alike(items)?;
                return Ok((Term::Select { index: self.integer(index)?, first: *first, items }, below));
            }
            ExprKind::Computed(program) => {
                let count = self.programs.len();
                let slot = *self.programs.entry(Arc::as_ptr(program).addr()).or_insert(count);
                let result = Term::Computed(program.clone(), slot);
                match expr.ty {
                    Type::Bool => Term::And([self.add(result)?].into()),
                    Type::Int | Type::Real => result,
                }
            }
            _ => return Err(Unfit("a condition has a form that they do not know")),
        };
        Ok((term, 1))
    }

    fn call(&mut self, function: Function, arguments: &[Expr]) -> Fit<(Term, i64)> {
        let term = match function {
            Function::Min | Function::Max | Function::Abs | Function::Mod => {
                return self.alike(arguments).map(|(arguments, below)| (Term::Call(function, arguments), below));
            }
            Function::Pow => Term::Call(function, self.integers(arguments)?),
            Function::Floor | Function::Ceil | Function::Round => {
                let one = Expr::int(1, arguments[0].span);
                let (sides, _) = match &*arguments[0].kind {
                    ExprKind::Divide(above, below) => self.alike([above, below])?,
                    _ => self.alike([&arguments[0], &one])?,
                };
                let (above, below) = (sides[0], sides[1]);
                match function {
                    Function::Floor => Term::Quotient(above, below),
                    Function::Ceil => {
                        let opposite = self.scaled(above, -1)?;
                        Term::Scaled(self.add(Term::Quotient(opposite, below))?, -1)
                    }
                    _ => {
                        let (twice_above, twice_below) = (self.scaled(above, 2)?, self.scaled(below, 2)?);
                        Term::Quotient(self.add(Term::Sum([twice_above, below].into()))?, twice_below)
                    }
                }
            }
            Function::Log | Function::Exp | Function::Ln | Function::Sqrt => {
                return Err(Unfit("a number may be irrational"));
            }
        };
        Ok((term, 1))
    }

    #[inline(always)]
    pub(crate) fn value(&self, id: TermId, state: &mut Valuation) -> Result<i64, Failed> {
        match self[id] {
            Term::Int(number) => Ok(number),
            Term::Var(variable) => Ok(state.values[variable as usize].into()),
            Term::Is(variable, value) => Ok((state.values[variable as usize] == value).into()),
            ref compound => self.compute(compound, state),
        }
    }

    #[inline(always)]
    pub(crate) fn holds(&self, id: TermId, state: &mut Valuation) -> Result<bool, Failed> {
        Ok(self.value(id, state)? != 0)
    }

    fn compute(&self, term: &Term, state: &mut Valuation) -> Result<i64, Failed> {
        let mut fold = |ids: &[TermId], start: i64, combine: fn(i64, i64) -> Option<i64>| {
            ids.iter().try_fold(start, |all, id| combine(all, self.value(*id, state)?).ok_or(Failed))
        };
        match term {
            Term::Sum(terms) => fold(terms, 0, i64::checked_add),
            Term::Product(factors) => fold(factors, 1, i64::checked_mul),
            Term::Call(Function::Min, operands) => fold(operands, i64::MAX, |all, next| Some(all.min(next))),
            Term::Call(Function::Max, operands) => fold(operands, i64::MIN, |all, next| Some(all.max(next))),
            Term::Not(operand) => Ok((!self.holds(*operand, state)?).into()),
            Term::And(operands) => self.any_is(false, operands, state).map(|found| (!found).into()),
            Term::Or(operands) => self.any_is(true, operands, state).map(i64::from),
            Term::If([test, then, otherwise]) => {
                let side = if self.holds(*test, state)? { then } else { otherwise };
                self.value(*side, state)
            }
            Term::Compare(comparison, left, right) => {
                Ok(comparison.accepts(self.value(*left, state)?.cmp(&self.value(*right, state)?)).into())
            }
            Term::Scaled(operand, factor) => self.value(*operand, state)?.checked_mul(*factor).ok_or(Failed),
            Term::Quotient(above, below) => {
                let (above, below) = (self.value(*above, state)?, self.value(*below, state)?);
                above.checked_div(below).map(|_| Integer::div_floor(&above, &below)).ok_or(Failed)
            }
            Term::Divided(above, below) => {
                let (quotient, rest) = self.value(*above, state)?.div_rem(below);
                if rest == 0 { Ok(quotient) } else { Err(Failed) }
            }
            Term::Call(function, operands) => {
                let mut values = [Value::Int(0), Value::Int(0)];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = Value::Int(self.value(*operand, state)?);
                }
                Value::call(*function, &values[..operands.len()]).ok().and_then(|it| it.to_int()).ok_or(Failed)
            }
            Term::Select { index, first, items } => {
                let position = self.value(*index, state)?.checked_sub(*first).and_then(|at| usize::try_from(at).ok());
                self.value(*position.and_then(|at| items.get(at)).ok_or(Failed)?, state)
            }
            Term::Computed(program, slot) => self.run(program, *slot, state),
            Term::Int(_) | Term::Var(_) | Term::Is(..) => unreachable!("`value` reads the leaves"),
        }
    }

    fn any_is(&self, truth: bool, operands: &[TermId], state: &mut Valuation) -> Result<bool, Failed> {
        for operand in operands {
            if self.holds(*operand, state)? == truth {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn run(&self, program: &Program, slot: usize, state: &mut Valuation) -> Result<i64, Failed> {
        let Valuation { values, results, version, locals } = state;
        results.resize(self.programs.len(), (0, 0));
        if results[slot].0 != *version {
            surely_engine::meter::spend_words(40 + program.reads.len(), 0);
            let result = program.run(&mut |variable: VarId| values[variable.index()], locals).map_err(|_| Failed)?;
            results[slot] = (*version, result);
        }
        Ok(results[slot].1.into())
    }
}
