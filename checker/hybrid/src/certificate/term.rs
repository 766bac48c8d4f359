//! Expressions as SMT-LIB terms. Every number has the sort `Real`.

use num_traits::Signed;
use rustc_hash::{FxHashMap, FxHashSet};
use surely_linear::Linear;
use surely_model::{Comparison, Domain, Expr, ExprKind, Function, Network, Rational, Type, Value, VarId};

pub(super) type Smt = String;

/// The largest exponent that is written out as a product.
const MAX_POWER: i64 = 64;
/// The length of a delay.
pub(super) const DURATION: &str = "duration";

/// Which copy of the variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    Now,
    Next,
    /// Halfway through a delay.
    Middle,
    /// After a jump that is only considered.
    Other,
}

pub(super) struct Symbols<'a> {
    pub network: &'a Network,
    stems: Vec<String>,
}

pub(super) fn apply(function: &str, operands: impl IntoIterator<Item = Smt>, neutral: &str) -> Smt {
    let mut operands: Vec<_> = operands.into_iter().filter(|operand| operand != neutral).collect();
    if operands.len() > 1 {
        format!("({function} {})", operands.join(" "))
    } else {
        operands.pop().unwrap_or_else(|| neutral.into())
    }
}

pub(super) fn all(operands: impl IntoIterator<Item = Smt>) -> Smt {
    apply("and", operands, "true")
}

pub(super) fn any(operands: impl IntoIterator<Item = Smt>) -> Smt {
    apply("or", operands, "false")
}

pub(super) fn not(operand: &str) -> Smt {
    match operand {
        "true" => "false".into(),
        "false" => "true".into(),
        _ => format!("(not {operand})"),
    }
}

pub(super) fn implies(premise: &str, conclusion: &str) -> Smt {
    match (premise, conclusion) {
        ("false", _) | (_, "true") => "true".into(),
        ("true", _) => conclusion.into(),
        _ => format!("(=> {premise} {conclusion})"),
    }
}

/// `quantifier` is `forall` or `exists`, and each name comes with its sort.
pub(super) fn quantified(quantifier: &str, names: impl Iterator<Item = (Smt, &'static str)>, body: &str) -> Smt {
    let binders: Vec<_> = names.map(|(name, sort)| format!("({name} {sort})")).collect();
    if binders.is_empty() { body.into() } else { format!("({quantifier} ({}) {body})", binders.join(" ")) }
}

pub(super) fn number(value: &Rational) -> Smt {
    let (numerator, denominator) = (value.numer().abs(), value.denom());
    let size = if value.is_integer() { format!("{numerator}.0") } else { format!("(/ {numerator}.0 {denominator}.0)") };
    if value.is_negative() { format!("(- {size})") } else { size }
}

pub(super) fn constant(value: &Value) -> Smt {
    if let Value::Bool(truth) = value { truth.to_string() } else { number(&value.to_rational()) }
}

pub(super) fn whole(value: i64) -> Smt {
    constant(&Value::Int(value))
}

pub(super) fn whole_between(value: &str, low: &str, high: &str) -> Smt {
    format!("(and (is_int {value}) (<= {low} {value} {high}))")
}

/// The last item also stands for every index outside the others, which no run meets.
pub(super) fn select(index: &str, first: i64, items: &[Smt]) -> Option<Smt> {
    let (last, others) = items.split_last()?;
    let tests: String =
        (first..).zip(others).map(|(position, item)| format!("(ite (= {index} {}) {item} ", whole(position))).collect();
    Some(format!("{tests}{last}{}", ")".repeat(others.len())))
}

pub(super) fn has_derivative(expr: &Expr) -> bool {
    !expr.derivatives().is_empty()
}

impl<'a> Symbols<'a> {
    pub(super) fn new(network: &'a Network) -> Self {
        let mut taken = FxHashSet::default();
        let stems = network.variables.iter().enumerate().map(|(position, variable)| {
            let name = variable.name.replace(|letter: char| letter.is_control() || "|\\@#".contains(letter), "_");
            let name = if matches!(variable.domain, Domain::Mode(_)) { format!("mode of {name}") } else { name };
            if taken.insert(name.clone()) { name } else { format!("{name}#{position}") }
        });
        Self { network, stems: stems.collect() }
    }

    pub(super) fn name(&self, variable: VarId, moment: Moment) -> Smt {
        let stem = &self.stems[variable.index()];
        match moment {
            Moment::Middle if self.network.variable(variable).domain.is_continuous() => {
                format!("(/ (+ |{stem}@0| |{stem}@1|) 2.0)")
            }
            Moment::Now | Moment::Middle => format!("|{stem}@0|"),
            Moment::Next => format!("|{stem}@1|"),
            Moment::Other => format!("|{stem}@2|"),
        }
    }

    pub(super) fn sort(&self, variable: VarId) -> &'static str {
        if self.network.variable(variable).domain == Domain::Bool { "Bool" } else { "Real" }
    }

    /// Each variable with its sort.
    pub(super) fn state(&self, moment: Moment) -> impl Iterator<Item = (Smt, &'static str)> {
        self.network.variable_ids().map(move |id| (self.name(id, moment), self.sort(id)))
    }

    pub(super) fn binders(&self, moment: Moment) -> Smt {
        self.state(moment).map(|(name, sort)| format!("({name} {sort})")).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn call(&self, function: &str, moment: Moment) -> Smt {
        let arguments: Vec<_> = self.state(moment).map(|(name, _)| name).collect();
        if arguments.is_empty() { function.into() } else { format!("({function} {})", arguments.join(" ")) }
    }

    /// A discrete variable has the value for which engines store `number`.
    pub(super) fn has(&self, variable: VarId, number: i64, moment: Moment) -> Smt {
        format!("(= {} {})", self.name(variable, moment), constant(&self.network.discrete_value(variable, number)))
    }

    /// `reals` are the variables of the form.
    pub(super) fn linear(&self, reals: &[VarId], form: &Linear, moment: Moment) -> Smt {
        let terms =
            form.terms().map(|(real, factor)| format!("(* {} {})", number(&factor), self.name(reals[real], moment)));
        apply("+", terms.chain([number(&form.offset())]), "0.0")
    }

    pub(super) fn render(&self, expr: &Expr, moment: Moment) -> Result<Smt, String> {
        self.render_step(expr, moment, Moment::Next)
    }

    /// A comparison of derivatives is multiplied through by the duration, which keeps it linear.
    pub(super) fn render_step(&self, expr: &Expr, before: Moment, after: Moment) -> Result<Smt, String> {
        self.render_with(expr, before, after, before)
    }

    /// At an end of a segment, as it is approached from inside: each `if` goes the way that it goes in the middle.
    pub(super) fn render_limit(&self, expr: &Expr, end: Moment) -> Result<Smt, String> {
        self.render_with(expr, end, Moment::Next, Moment::Middle)
    }

    fn render_with(&self, expr: &Expr, before: Moment, after: Moment, choosing: Moment) -> Result<Smt, String> {
        let (mut seen, mut shared) = (FxHashSet::default(), FxHashSet::default());
        expr.walk(|parent| {
            parent.for_each_operand(|operand| shared.extend((!seen.insert(operand.key())).then_some(operand.key())))
        });
        let mut renderer =
            Renderer { symbols: self, before, after, choosing, shared, bound: FxHashMap::default(), lets: Vec::new() };
        let body = renderer.term(expr)?;
        Ok(format!("{}{body}{}", renderer.lets.concat(), ")".repeat(renderer.lets.len())))
    }
}

struct Renderer<'a> {
    symbols: &'a Symbols<'a>,
    before: Moment,
    after: Moment,
    /// When the condition of an `if` is read.
    choosing: Moment,
    /// Nodes with several parents are written once, in a `let`.
    shared: FxHashSet<usize>,
    bound: FxHashMap<usize, Smt>,
    lets: Vec<Smt>,
}

impl Renderer<'_> {
    fn bind(&mut self, term: Smt) -> Smt {
        if !term.starts_with('(') {
            return term;
        }
        let name = format!("t{}", self.lets.len());
        self.lets.push(format!("(let (({name} {term})) "));
        name
    }

    fn bound_term(&mut self, expr: &Expr) -> Result<Smt, String> {
        self.term(expr).map(|term| self.bind(term))
    }

    fn terms(&mut self, operands: &[Expr]) -> Result<Vec<Smt>, String> {
        operands.iter().map(|operand| self.term(operand)).collect()
    }

    fn term(&mut self, expr: &Expr) -> Result<Smt, String> {
        if let Some(name) = self.bound.get(&expr.key()) {
            return Ok(name.clone());
        }
        let term = match &*expr.kind {
            ExprKind::Const(value) => return Ok(constant(value)),
            ExprKind::Var(id) => self.symbols.name(*id, self.before),
            ExprKind::Next(id) => self.symbols.name(*id, self.after),
            ExprKind::Initial => self.symbols.call("initial", self.before),
            ExprKind::Not(operand) => not(&self.term(operand)?),
            ExprKind::And(operands) => all(self.terms(operands)?),
            ExprKind::Or(operands) => any(self.terms(operands)?),
            ExprKind::Compare(sign, left, right) => {
                let side =
                    if left.ty != Type::Bool && has_derivative(expr) { Self::times_duration } else { Self::term };
                let sign = match sign {
                    Comparison::Eq => "=",
                    Comparison::Ne => "distinct",
                    _ => sign.symbol(),
                };
                format!("({sign} {} {})", side(self, left)?, side(self, right)?)
            }
            ExprKind::Product(operands) => apply("*", self.terms(operands)?, "1.0"),
            ExprKind::Call(function, arguments) => self.call(*function, arguments)?,
            _ => self.homogeneous(expr, Self::term)?,
        };
        if !self.shared.contains(&expr.key()) {
            return Ok(term);
        }
        let name = self.bind(term);
        Ok(self.bound.entry(expr.key()).or_insert(name).clone())
    }

    /// The operations through which a positive factor passes to the operands that `rule` writes.
    fn homogeneous(&mut self, expr: &Expr, rule: fn(&mut Self, &Expr) -> Result<Smt, String>) -> Result<Smt, String> {
        let mut each =
            |operands: &[Expr]| operands.iter().map(|operand| rule(self, operand)).collect::<Result<Vec<_>, _>>();
        Ok(match &*expr.kind {
            ExprKind::Sum(operands) => apply("+", each(operands)?, "0.0"),
            ExprKind::Select { index, first, items } => {
                let items = each(items)?;
                let neutral = if expr.ty == Type::Bool { "false" } else { "0.0" };
                select(&self.bound_term(index)?, *first, &items).unwrap_or_else(|| neutral.into())
            }
            ExprKind::Call(Function::Min | Function::Max | Function::Abs, arguments) => {
                let mut values = each(arguments)?;
                if matches!(*expr.kind, ExprKind::Call(Function::Abs, _)) {
                    values = values
                        .into_iter()
                        .map(|value| self.bind(value))
                        .flat_map(|value| [format!("(- {value})"), value])
                        .collect();
                }
                let sign = if matches!(*expr.kind, ExprKind::Call(Function::Min, _)) { "<=" } else { ">=" };
                let better = |best, next| {
                    let (best, next) = (self.bind(best), self.bind(next));
                    format!("(ite ({sign} {best} {next}) {best} {next})")
                };
                values.into_iter().reduce(better).unwrap_or_default()
            }
            ExprKind::Neg(operand) => format!("(- {})", rule(self, operand)?),
            ExprKind::Divide(left, right) => format!("(/ {} {})", rule(self, left)?, self.term(right)?),
            ExprKind::If(condition, then, otherwise) => {
                let condition = if self.choosing == self.before {
                    self.term(condition)?
                } else {
                    self.symbols.render(condition, self.choosing)?
                };
                format!("(ite {condition} {} {})", rule(self, then)?, rule(self, otherwise)?)
            }
            _ => return Err("the model has an expression that SMT-LIB cannot state".into()),
        })
    }

    fn times_duration(&mut self, expr: &Expr) -> Result<Smt, String> {
        match &*expr.kind {
            ExprKind::Derivative(id) => {
                Ok(format!("(- {} {})", self.symbols.name(*id, self.after), self.symbols.name(*id, self.before)))
            }
            ExprKind::Product(operands) => {
                let varying = operands
                    .iter()
                    .position(has_derivative)
                    .or(operands.iter().position(|operand| operand.as_const().is_none()));
                let factors = operands.iter().enumerate().map(|(position, operand)| {
                    if position == varying.unwrap_or(0) { self.times_duration(operand) } else { self.term(operand) }
                });
                Ok(apply("*", factors.collect::<Result<Vec<_>, _>>()?, "1.0"))
            }
            ExprKind::Sum(_)
            | ExprKind::Neg(_)
            | ExprKind::Divide(..)
            | ExprKind::If(..)
            | ExprKind::Select { .. }
            | ExprKind::Call(Function::Min | Function::Max | Function::Abs, _) => {
                self.homogeneous(expr, Self::times_duration)
            }
            _ => Ok(apply("*", [self.term(expr)?, DURATION.into()], "1.0")),
        }
    }

    fn call(&mut self, function: Function, arguments: &[Expr]) -> Result<Smt, String> {
        let floor = |value: &str| format!("(to_real (to_int {value}))");
        if matches!(function, Function::Min | Function::Max | Function::Abs) {
            let call = Expr::new(ExprKind::Call(function, arguments.to_vec()), Type::Real, arguments[0].span);
            return self.homogeneous(&call, Self::term);
        }
        let first = self.bound_term(&arguments[0])?;
        Ok(match (function, arguments.get(1)) {
            (Function::Floor, _) => floor(&first),
            (Function::Ceil, _) => format!("(- {})", floor(&format!("(- {first})"))),
            (Function::Round, _) => floor(&format!("(+ {first} 0.5)")),
            (Function::Mod, Some(modulus)) => {
                let size = match modulus.as_const() {
                    Some(value) => number(&value.to_rational().abs()),
                    None => self.call(Function::Abs, &arguments[1..]).map(|size| self.bind(size))?,
                };
                format!("(- {first} (* {size} {}))", floor(&format!("(/ {first} {size})")))
            }
            (Function::Pow, Some(exponent)) => {
                let power = |count: i64| {
                    let product = apply("*", vec![first.clone(); count.unsigned_abs() as usize], "1.0");
                    if count < 0 { format!("(/ 1.0 {product})") } else { product }
                };
                let range = match *exponent.kind {
                    ExprKind::Var(id) => self.symbols.network.discrete_range(id),
                    _ => exponent.as_const().and_then(Value::to_int).map(|count| (count, count)),
                };
                let (low, high) = range
                    .filter(|(low, high)| -MAX_POWER <= *low && *high <= MAX_POWER)
                    .ok_or("SMT-LIB cannot state this `pow`")?;
                select(&self.term(exponent)?, low, &(low..=high).map(power).collect::<Vec<_>>()).unwrap_or_default()
            }
            _ => return Err("SMT-LIB cannot state a logarithm".into()),
        })
    }
}
