//! Predicates on clocks, with the negations pushed into the comparisons.

use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;
use surely_dbm::{Bound, Constraint, MAX_CONSTANT};
use surely_model::{Comparison, Expr, ExprKind, Function, Rational, Value};

use super::clocks::Clocks;
use super::term::{Fraction, Term, TermId, Terms, common_multiple, whole};
use crate::unfit::{Fit, TOO_LARGE, TOO_MANY_CASES, Unfit, require};

const MAX_CASES: usize = 4_096;
/// Of all conditions of a model.
const MAX_NODES: usize = 4_000_000;

const NOT_A_DIFFERENCE: Unfit = Unfit("it compares more than a clock, or the difference of two");

#[derive(Clone)]
pub(crate) enum Condition {
    Test(TermId),
    /// In the numbering of all clocks.
    Fixed(Constraint),
    /// The constraint of one of the `sites`, whose constant depends on the discrete state, or which is a diagonal.
    Site(u32),
    /// Evaluated from the left and only as far as needed.
    All(Vec<Condition>),
    Any(Vec<Condition>),
    /// Each is negated if its flag is false.
    Deadlock(bool),
    Timelock(bool),
}

/// Where a comparison may be evaluated.
#[derive(Clone, Copy)]
pub(crate) enum Home {
    /// While the variable, which is the mode of an automaton, has the value.
    Mode(u32, u32),
    Anywhere,
    /// At the start alone.
    Start,
}

/// `plus - minus` is below a constant, or at most that.
#[derive(Clone)]
pub(crate) struct Site {
    pub plus: u16,
    pub minus: u16,
    pub is_strict: bool,
    pub constant: TermId,
    pub home: Home,
    /// Its negation may be used too.
    pub is_two_sided: bool,
}

/// A sum of multiples of clocks and of discrete expressions.
#[derive(Clone, Default)]
pub(crate) struct Form {
    pub clocks: Vec<(u16, Rational)>,
    pub rest: Vec<(Expr, Rational)>,
}

impl Form {
    fn plus(mut self, other: &Self, factor: &Rational) -> Self {
        for (clock, coefficient) in &other.clocks {
            match self.clocks.iter_mut().find(|(own, _)| own == clock) {
                Some((_, own)) => *own += coefficient * factor,
                None => self.clocks.push((*clock, coefficient * factor)),
            }
        }
        self.clocks.retain(|(_, coefficient)| !coefficient.is_zero());
        self.rest.extend(other.rest.iter().map(|(expr, coefficient)| (expr.clone(), coefficient * factor)));
        self
    }

    fn times(&self, factor: &Rational) -> Self {
        Self::default().plus(self, factor)
    }
}

/// The forms of a number, each with the conditions under which it is the one.
type Cases = Vec<(Vec<Condition>, Form)>;

pub(crate) struct Compiler {
    pub clocks: Clocks,
    pub terms: Terms,
    /// Each comparison of clocks, also those that are `Condition::Fixed`.
    pub sites: Vec<Site>,
    /// The units of a zone in one unit of time. If it falls short of `scale_needed`, all must be compiled again.
    pub scale: i64,
    pub scale_needed: i64,
    pub home: Home,
    pub is_two_sided: bool,
    /// For each variable, whether it is the mode of an automaton.
    is_mode: Vec<bool>,
    is_timed: FxHashMap<usize, (bool, Expr)>,
    nodes: usize,
}

impl Compiler {
    pub(crate) fn new(clocks: Clocks, is_mode: Vec<bool>, scale: i64) -> Self {
        let (terms, sites, is_timed) = Default::default();
        let home = Home::Anywhere;
        Self {
            clocks,
            terms,
            sites,
            scale,
            scale_needed: scale,
            home,
            is_two_sided: false,
            is_mode,
            is_timed,
            nodes: 0,
        }
    }

    /// Whether it depends on the clocks.
    pub(crate) fn is_timed(&mut self, expr: &Expr) -> bool {
        match &*expr.kind {
            ExprKind::Const(_) | ExprKind::Computed(_) => return false,
            ExprKind::Var(variable) => return self.clocks.number(*variable) != 0,
            ExprKind::Deadlock | ExprKind::Timelock => return true,
            _ if let Some((known, _)) = self.is_timed.get(&expr.key()) => return *known,
            _ => {}
        }
        let mut found = false;
        expr.for_each_operand(|operand| found = found || self.is_timed(operand));
        self.is_timed.insert(expr.key(), (found, expr.clone()));
        found
    }

    /// Where `expr` has this truth.
    pub(crate) fn condition(&mut self, expr: &Expr, truth: bool) -> Fit<Condition> {
        self.count(1)?;
        if !self.is_timed(expr) {
            let term = self.terms.integer(expr)?;
            return Ok(Condition::Test(if truth { term } else { self.terms.negated(term)? }));
        }
        match &*expr.kind {
            ExprKind::Not(operand) => self.condition(operand, !truth),
            ExprKind::And(operands) if truth => self.conjunction(operands, truth),
            ExprKind::Or(operands) if !truth => self.conjunction(operands, truth),
            ExprKind::And(operands) | ExprKind::Or(operands) => {
                operands.iter().map(|operand| self.condition(operand, truth)).collect::<Fit<_>>().map(Condition::Any)
            }
            ExprKind::If(test, then, otherwise) => self.choice(test, [(then, truth), (otherwise, truth)]),
            ExprKind::Compare(comparison @ (Comparison::Eq | Comparison::Ne), left, right)
                if left.ty == surely_model::Type::Bool =>
            {
                let agree = truth == (*comparison == Comparison::Eq);
                self.choice(left, [(right, agree), (right, !agree)])
            }
            ExprKind::Compare(comparison, left, right) => {
                let comparison = if truth { *comparison } else { comparison.negated() };
                let (left, right) = (self.cases(left)?, self.cases(right)?);
                let differences = self.combine(&left, &right, -Rational::one())?.into_iter();
                let case = |(mut conditions, form): (Vec<Condition>, Form)| {
                    conditions.push(self.comparison(&form, comparison)?);
                    Ok(all(conditions))
                };
                let mut cases: Vec<Condition> = differences.map(case).collect::<Fit<_>>()?;
                Ok(if cases.len() == 1 { cases.swap_remove(0) } else { Condition::Any(cases) })
            }
            ExprKind::Select { index, first, items } => {
                let positions = self.positions(index, *first, items.len())?.into_iter().zip(items);
                let cases = positions.map(|(position, item)| Ok(all(vec![position, self.condition(item, truth)?])));
                cases.collect::<Fit<_>>().map(Condition::Any)
            }
            ExprKind::Deadlock => Ok(Condition::Deadlock(truth)),
            ExprKind::Timelock => Ok(Condition::Timelock(truth)),
            _ => Err(NOT_A_DIFFERENCE),
        }
    }

    pub(crate) fn count(&mut self, nodes: usize) -> Fit<()> {
        self.nodes += nodes;
        if self.nodes <= MAX_NODES { Ok(()) } else { Err(TOO_MANY_CASES) }
    }

    /// In a property, what follows `A in m` matters in that mode alone.
    fn conjunction(&mut self, operands: &[Expr], truth: bool) -> Fit<Condition> {
        let (outer, mut parts) = (self.home, Vec::new());
        for operand in operands {
            parts.push(self.condition(operand, truth)?);
            if let (Home::Anywhere, Some(Condition::Test(test))) = (self.home, parts.last()) {
                self.home = self.mode_tested(*test, true).unwrap_or(outer);
            }
        }
        self.home = outer;
        Ok(all(parts))
    }

    fn mode_tested(&self, test: TermId, truth: bool) -> Option<Home> {
        match self.terms[test] {
            Term::Is(variable, mode @ 0..) if truth && self.is_mode[variable as usize] => {
                Some(Home::Mode(variable, mode as u32))
            }
            Term::Not(inner) => self.mode_tested(inner, !truth),
            _ => None,
        }
    }

    fn choice(&mut self, test: &Expr, sides: [(&Expr, bool); 2]) -> Fit<Condition> {
        let side = |(passes, (side, truth))| Ok(all(vec![self.condition(test, passes)?, self.condition(side, truth)?]));
        [true, false].into_iter().zip(sides).map(side).collect::<Fit<_>>().map(Condition::Any)
    }

    /// For each item, that it is chosen. The first of them fails if none is.
    fn positions(&mut self, index: &Expr, first: i64, count: usize) -> Fit<Vec<Condition>> {
        require(!self.is_timed(index), "an index depends on a clock")?;
        let (index, mut positions) = (self.terms.integer(index)?, Vec::new());
        let items = (0..count).map(|at| self.terms.add(Term::Int((at == 0).into()))).collect::<Fit<_>>()?;
        positions.push(Condition::Test(self.terms.add(Term::Select { index, first, items })?));
        for at in 1..count as i64 {
            let value = self.terms.add(Term::Int(first + at))?;
            positions.push(Condition::Test(self.terms.add(Term::Compare(Comparison::Eq, index, value))?));
        }
        Ok(positions)
    }

    /// `left + factor * right`.
    fn combine(&mut self, left: &Cases, right: &Cases, factor: Rational) -> Fit<Cases> {
        if left.len() * right.len() > MAX_CASES {
            return Err(TOO_MANY_CASES);
        }
        let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
        let sums =
            pairs.map(|(left, right)| ([&left.0[..], &right.0].concat(), left.1.clone().plus(&right.1, &factor)));
        let sums: Cases = sums.collect();
        self.count(sums.iter().map(|(conditions, _)| conditions.len()).sum()).map(|()| sums)
    }

    pub(crate) fn cases(&mut self, expr: &Expr) -> Fit<Cases> {
        self.count(1)?;
        let only = |form| Ok(vec![(Vec::new(), form)]);
        if !self.is_timed(expr) {
            return only(Form { clocks: Vec::new(), rest: vec![(expr.clone(), Rational::one())] });
        }
        if let Some((operands, factor)) = expr.summands(&Value::Int(1)) {
            return operands.iter().try_fold(vec![(Vec::new(), Form::default())], |sum, operand| {
                let operand = self.cases(operand)?;
                self.combine(&sum, &operand, factor.to_rational())
            });
        }
        match &*expr.kind {
            ExprKind::Var(variable) => {
                only(Form { clocks: vec![(self.clocks.number(*variable), Rational::one())], rest: Vec::new() })
            }
            ExprKind::If(test, then, otherwise) => {
                let tests = [self.condition(test, true)?, self.condition(test, false)?];
                self.guarded(tests.into_iter().zip([then, otherwise]))
            }
            ExprKind::Select { index, first, items } => {
                let positions = self.positions(index, *first, items.len())?;
                self.guarded(positions.into_iter().zip(items))
            }
            ExprKind::Call(Function::Abs, operands) => {
                let cases = self.cases(&operands[0])?;
                let opposite =
                    cases.iter().map(|(conditions, form)| (conditions.clone(), form.times(&-Rational::one())));
                let both: Cases = cases.iter().cloned().chain(opposite).collect();
                let positive = |(mut conditions, form): (Vec<Condition>, Form)| {
                    conditions.push(self.comparison(&form, Comparison::Ge)?);
                    Ok((conditions, form))
                };
                both.into_iter().map(positive).collect()
            }
            ExprKind::Call(function @ (Function::Min | Function::Max), operands) => {
                let wins = if *function == Function::Min { Comparison::Le } else { Comparison::Ge };
                let beats = |own: &Expr, other: &Expr| Expr::compare(wins, own.clone(), other.clone(), expr.span);
                let mut tests = Vec::new();
                for own in operands {
                    let others = operands.iter().filter(|other| other.key() != own.key());
                    tests.push(self.condition(&Expr::and(others.map(|it| beats(own, it)).collect(), expr.span), true)?);
                }
                self.guarded(tests.into_iter().zip(operands))
            }
            _ => Err(NOT_A_DIFFERENCE),
        }
    }

    fn guarded<'e>(&mut self, sides: impl Iterator<Item = (Condition, &'e Expr)>) -> Fit<Cases> {
        let mut result = Cases::new();
        for (test, side) in sides {
            let side = self.cases(side)?;
            result.extend(self.combine(&vec![(vec![test], Form::default())], &side, Rational::one())?);
        }
        Ok(result)
    }

    /// `form comparison 0`.
    fn comparison(&mut self, form: &Form, comparison: Comparison) -> Fit<Condition> {
        let mut side = |sign: i32, is_strict| self.below(&form.times(&Rational::from_integer(sign.into())), is_strict);
        Ok(match comparison {
            Comparison::Lt => side(1, true)?,
            Comparison::Le => side(1, false)?,
            Comparison::Gt => side(-1, true)?,
            Comparison::Ge => side(-1, false)?,
            Comparison::Eq => all(vec![side(-1, false)?, side(1, false)?]),
            Comparison::Ne => Condition::Any(vec![side(1, true)?, side(-1, true)?]),
        })
    }

    /// `form <= 0`. Of a drifting clock, that some rate makes it so.
    fn below(&mut self, form: &Form, is_strict: bool) -> Fit<Condition> {
        let speed = |(clock, coefficient): &(u16, Rational)| {
            let (slowest, fastest) = self.clocks.rates(*clock);
            (*clock, coefficient * if coefficient.is_positive() { slowest } else { fastest })
        };
        let mut speeds: Vec<(u16, Rational)> = form.clocks.iter().map(speed).collect();
        speeds.sort_by(|left, right| right.1.cmp(&left.1));
        let (plus, minus, speed) = match speeds.as_slice() {
            [] => {
                let (Fraction { above, .. }, zero) = (self.sum(&form.rest)?, self.terms.add(Term::Int(0))?);
                let comparison = if is_strict { Comparison::Lt } else { Comparison::Le };
                return self.terms.add(Term::Compare(comparison, above, zero)).map(Condition::Test);
            }
            [(clock, speed)] if speed.is_positive() => (*clock, 0, speed.clone()),
            [(clock, speed)] => (0, *clock, -speed),
            [(plus, speed), (minus, other)] if *speed == -other => {
                let are_steady = self.clocks.is_steady(*plus) && self.clocks.is_steady(*minus);
                require(are_steady, "it compares two clocks of which one pauses or drifts")?;
                (*plus, *minus, speed.clone())
            }
            _ => return Err(NOT_A_DIFFERENCE),
        };
        let constant = self.time(&form.times(&-speed.recip()).rest)?;
        let site = Site { plus, minus, is_strict, constant, home: self.home, is_two_sided: self.is_two_sided };
        self.site(site)
    }

    pub(crate) fn site(&mut self, site: Site) -> Fit<Condition> {
        let Site { plus, minus, is_strict, constant, .. } = site;
        let fixed = match self.terms.constant(constant).filter(|_| plus == 0 || minus == 0) {
            Some(constant) => Some(Constraint { plus, minus, bound: Bound::new(moderate(constant)?, is_strict) }),
            None => None,
        };
        if let Some(truth) = fixed.and_then(Constraint::truth) {
            return self.terms.add(Term::Int(truth.into())).map(Condition::Test);
        }
        self.sites.push(site);
        Ok(fixed.map_or(Condition::Site(self.sites.len() as u32 - 1), Condition::Fixed))
    }

    pub(crate) fn sum(&mut self, parts: &[(Expr, Rational)]) -> Fit<Fraction> {
        let (mut constant, mut varying) = (Rational::zero(), Vec::new());
        for (expr, factor) in parts {
            let Fraction { above, below } = self.terms.fraction(expr)?;
            let factor = factor / Rational::from_integer(below.into());
            match self.terms.constant(above) {
                Some(number) => constant += factor * Rational::from_integer(number.into()),
                None => varying.push((above, factor)),
            }
        }
        if varying.is_empty() || !constant.is_zero() {
            varying.push((self.terms.add(Term::Int(1))?, constant));
        }
        let below = varying.iter().try_fold(1, |all, (_, factor)| common_multiple(all, whole(factor.denom())?))?;
        let scaled = |(term, factor): &(TermId, Rational)| {
            self.terms.scaled(*term, whole(&(factor * Rational::from_integer(below.into())).to_integer())?)
        };
        let terms: Box<[TermId]> = varying.iter().map(scaled).collect::<Fit<_>>()?;
        Ok(Fraction { above: if let [only] = *terms { only } else { self.terms.add(Term::Sum(terms))? }, below })
    }

    /// In the units of a zone.
    pub(crate) fn time(&mut self, parts: &[(Expr, Rational)]) -> Fit<TermId> {
        let Fraction { above, below } = self.sum(parts)?;
        self.scale_needed = common_multiple(self.scale_needed, below)?;
        self.terms.scaled(above, (self.scale / below).max(1))
    }
}

pub(crate) fn moderate(time: i64) -> Fit<i32> {
    i32::try_from(time).ok().filter(|time| (-MAX_CONSTANT..=MAX_CONSTANT).contains(time)).ok_or(TOO_LARGE)
}

pub(crate) fn all(parts: Vec<Condition>) -> Condition {
    let inner = |part| if let Condition::All(parts) = part { parts } else { vec![part] };
    Condition::All(parts.into_iter().flat_map(inner).collect())
}

impl Condition {
    pub(crate) fn any_part(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || matches!(self, Self::All(parts) | Self::Any(parts) if parts.iter().any(|it| it.any_part(test)))
    }

    /// Whether it speaks of what can happen next, and not of the state alone.
    pub(crate) fn looks_ahead(&self) -> bool {
        self.any_part(&|part| matches!(part, Self::Deadlock(_) | Self::Timelock(_)))
    }
}
