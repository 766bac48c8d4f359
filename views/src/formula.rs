//! Expressions as labels. They are written from the model, so each member of a family shows its own values.

use std::fmt::{self, Write};

use surely_checker::narrate::exactly;
use surely_model::{
    Assignment, Comparison, Domain, Expr, ExprKind, Network, NewValue, Operation, Place, Root, Statement, Target, Term,
    Type, Value, VarId,
};

use crate::words::shorten;

/// Writing stops here, which also bounds the work on a deep or widely shared expression.
const LONGEST: usize = 200;
/// PRISM's arithmetic on constants, such as `1 - 0.1`, is written as its result if both are short.
const MOST_FOLDED_PARTS: u32 = 16;
const LONGEST_FOLDED: usize = 12;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    If,
    Or,
    And,
    Not,
    Compare,
    Sum,
    Product,
    Atom,
}

/// Names variables as they are known inside one automaton.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) network: &'a Network,
    automaton: &'a str,
    /// Writes `≤` and `=` for `<=` and `==`.
    is_typeset: bool,
}

impl<'a> Scope<'a> {
    /// For the labels of an automaton.
    pub(crate) fn inside(network: &'a Network, automaton: &'a str) -> Self {
        Self { network, automaton, is_typeset: true }
    }

    /// As a check would be written.
    pub(crate) fn of_checks(network: &'a Network) -> Self {
        Self { network, automaton: "", is_typeset: false }
    }

    pub(crate) fn conjunction(self, operands: &[&Expr]) -> String {
        self.written(|writer| match operands {
            [only] => writer.expr(only, Level::If),
            _ => writer.conjunction(operands),
        })
    }

    pub(crate) fn expression(self, expr: &Expr) -> String {
        self.conjunction(&[expr])
    }

    pub(crate) fn assignment(self, assignment: &Assignment) -> String {
        self.written(|writer| writer.assignment(assignment))
    }

    pub(crate) fn name(self, variable: VarId) -> &'a str {
        let name = &self.network.variable(variable).name;
        name.strip_prefix(self.automaton).and_then(|member| member.strip_prefix('.')).unwrap_or(name)
    }

    fn sign(self, comparison: Comparison) -> &'static str {
        match comparison {
            Comparison::Le if self.is_typeset => "≤",
            Comparison::Ge if self.is_typeset => "≥",
            Comparison::Ne if self.is_typeset => "≠",
            Comparison::Eq if self.is_typeset => "=",
            _ => comparison.symbol(),
        }
    }

    fn written(self, write: impl FnOnce(&mut Writer<'a>) -> fmt::Result) -> String {
        let mut writer = Writer { scope: self, text: String::new() };
        if write(&mut writer).is_err() {
            writer.text.push('…');
        }
        shorten(&writer.text, LONGEST)
    }
}

struct Writer<'a> {
    scope: Scope<'a>,
    text: String,
}

impl Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(text);
        if self.text.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

impl Writer<'_> {
    fn assignment(&mut self, assignment: &Assignment) -> fmt::Result {
        self.target(&assignment.target)?;
        let (opening, low, high) = match (&assignment.value, &assignment.target) {
            (NewValue::Exactly(value), target) => {
                self.write_str(" := ")?;
                let level = if value.ty == Type::Bool { Level::Sum } else { Level::If };
                return match target {
                    Target::Var(variable) => self.value_of(*variable, value, level),
                    Target::Select { .. } => self.expr(value, level),
                };
            }
            (NewValue::Any(low, high), _) => (" := any in [", low, high),
            (NewValue::Uniform(low, high), _) => (" := uniform in [", low, high),
        };
        self.write_str(opening)?;
        self.list([low, high], ", ", Level::If)?;
        self.write_str("]")
    }

    fn target(&mut self, target: &Target) -> fmt::Result {
        match target {
            Target::Var(variable) => self.write_str(self.scope.name(*variable)),
            Target::Select { index, items, .. } => match items[..] {
                [Target::Var(first), Target::Var(second), ..] => self.element([first, second], index),
                _ => self.write_str("…"),
            },
        }
    }

    /// Writes `a[index]`, given two elements of `a`: the subscript in which their names differ is the one to replace.
    fn element(&mut self, elements: [VarId; 2], index: &Expr) -> fmt::Result {
        let [first, second] = elements.map(|element| &self.scope.network.variable(element).name);
        let differs = first.char_indices().zip(second.chars()).find(|((_, own), other)| own != other);
        let (before, after) = first.split_at(differs.map_or(first.len(), |((offset, _), _)| offset));
        let in_subscript = |letter: char| letter.is_ascii_digit() || letter == '-';
        self.write_str(before.trim_end_matches(in_subscript))?;
        self.expr(index, Level::If)?;
        self.write_str(after.trim_start_matches(in_subscript))
    }

    /// Writes a value for a variable, with a mode or a member of an enumeration by its name.
    fn value_of(&mut self, variable: VarId, expr: &Expr, level: Level) -> fmt::Result {
        match expr.as_const() {
            Some(value @ Value::Int(_)) => self.write_str(&self.scope.network.show(variable, value)),
            _ => self.expr(expr, level),
        }
    }

    fn list<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>, between: &str, level: Level) -> fmt::Result {
        operands.into_iter().enumerate().try_for_each(|(position, operand)| {
            self.write_str(if position > 0 { between } else { "" })?;
            self.expr(operand, level)
        })
    }

    fn conjunction(&mut self, mut operands: &[&Expr]) -> fmt::Result {
        while let [first, rest @ ..] = operands {
            operands = rest;
            match rest.first().and_then(|second| lower_end(first, second).map(|end| (end, second))) {
                Some(((low, comparison), second)) => {
                    self.expr(low, Level::Sum)?;
                    self.prefixed(&format!(" {} ", self.scope.sign(comparison)), second, Level::Compare)?;
                    operands = &rest[1..];
                }
                None => self.expr(first, Level::And)?,
            }
            self.write_str(if operands.is_empty() { "" } else { " and " })?;
        }
        Ok(())
    }

    fn expr(&mut self, expr: &Expr, least: Level) -> fmt::Result {
        let value = folded(expr, &mut { MOST_FOLDED_PARTS }).filter(|value| exactly(value).len() <= LONGEST_FOLDED);
        let constant = value.map(|value| Expr::constant(value, expr.span));
        let expr = constant.as_ref().unwrap_or(expr);
        if level(expr) >= least {
            return self.bare(expr);
        }
        self.write_str("(")?;
        self.bare(expr)?;
        self.write_str(")")
    }

    fn bare(&mut self, expr: &Expr) -> fmt::Result {
        match &*expr.kind {
            ExprKind::Const(value) => self.write_str(&exactly(value)),
            ExprKind::Var(variable) => self.write_str(self.scope.name(*variable)),
            ExprKind::Derivative(variable) | ExprKind::Next(variable) => {
                write!(self, "{}'", self.scope.name(*variable))
            }
            ExprKind::Deadlock => self.write_str("deadlock"),
            ExprKind::Timelock => self.write_str("timelock"),
            ExprKind::Computed(program) => match &program.routine.body[..] {
                [Statement::Return(term)] => self.term(term, false),
                _ => self.write_str("…"),
            },
            ExprKind::Initial => self.write_str("initial"),
            ExprKind::Operator(_) => self.write_str("…"),
            ExprKind::And(operands) if operands.is_empty() => self.write_str("true"),
            ExprKind::Or(operands) if operands.is_empty() => self.write_str("false"),
            ExprKind::And(operands) => self.conjunction(&operands.iter().take(LONGEST).collect::<Vec<_>>()),
            ExprKind::Or(_) if let Some((subject, members)) = as_set(expr) => self.membership(subject, &members),
            ExprKind::Or(operands) => self.list(operands, " or ", Level::Or),
            ExprKind::Product(operands) => self.list(operands, " * ", Level::Product),
            ExprKind::Not(operand) if let ExprKind::Compare(Comparison::Eq, left, right) = &*operand.kind => {
                self.comparison(Comparison::Ne, left, right)
            }
            ExprKind::Not(operand) => self.prefixed("not ", operand, Level::Atom),
            ExprKind::Neg(operand) => self.prefixed("-", operand, Level::Atom),
            ExprKind::If(condition, then, otherwise) => {
                self.prefixed("if ", condition, Level::Or)?;
                self.prefixed(" then ", then, Level::Or)?;
                self.prefixed(" else ", otherwise, Level::If)
            }
            ExprKind::Compare(comparison, left, right) => self.comparison(*comparison, left, right),
            ExprKind::Sum(terms) => terms.iter().enumerate().try_for_each(|(position, term)| match &*term.kind {
                _ if position == 0 => self.expr(term, Level::Sum),
                ExprKind::Neg(negated) => self.prefixed(" - ", negated, Level::Product),
                ExprKind::Const(value) if value.to_f64() < 0.0 => {
                    self.prefixed(" - ", &Expr::constant(value.negated(), term.span), Level::Product)
                }
                _ => self.prefixed(" + ", term, Level::Sum),
            }),
            ExprKind::Divide(dividend, divisor) => {
                self.expr(dividend, Level::Product)?;
                self.prefixed(" / ", divisor, Level::Atom)
            }
            ExprKind::Call(function, arguments) => {
                write!(self, "{}(", format!("{function:?}").to_lowercase())?;
                self.list(arguments, ", ", Level::If)?;
                self.write_str(")")
            }
            ExprKind::Select { index, first, items } => self.selection(index, *first, items),
        }
    }

    /// The plain parts of a program, in C's signs.
    fn term(&mut self, term: &Term, is_operand: bool) -> fmt::Result {
        match term {
            Term::Int(number) => write!(self, "{number}"),
            Term::Load(Place { root: Root::Variable(first), offset, subscripts, .. }) if subscripts.is_empty() => {
                self.write_str(self.scope.name(VarId(first.0 + offset)))
            }
            Term::Within { value, .. } => self.term(value, is_operand),
            Term::Binary(operation, operands, _) => {
                self.write_str(if is_operand { "(" } else { "" })?;
                self.term(&operands[0], true)?;
                write!(self, " {} ", sign_in_c(*operation))?;
                self.term(&operands[1], true)?;
                self.write_str(if is_operand { ")" } else { "" })
            }
            Term::Call(function, arguments) => {
                write!(self, "{}(", function.name)?;
                for (position, argument) in arguments.iter().enumerate() {
                    self.write_str(if position > 0 { ", " } else { "" })?;
                    self.term(argument, false)?;
                }
                self.write_str(")")
            }
            _ => self.write_str("…"),
        }
    }

    fn comparison(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> fmt::Result {
        let variable = if let ExprKind::Var(variable) = *left.kind { Some(variable) } else { None };
        let is_mode = variable.is_some_and(|it| matches!(self.scope.network.variable(it).domain, Domain::Mode(_)));
        self.write_str(if is_mode && comparison == Comparison::Ne { "not " } else { "" })?;
        self.expr(left, Level::Sum)?;
        let sign = if is_mode { "in" } else { self.scope.sign(comparison) };
        write!(self, " {sign} ")?;
        match variable {
            Some(variable) => self.value_of(variable, right, Level::Sum),
            None => self.expr(right, Level::Sum),
        }
    }

    fn membership(&mut self, subject: &Expr, members: &[&Expr]) -> fmt::Result {
        self.expr(subject, Level::Sum)?;
        for (position, member) in members.iter().enumerate() {
            self.write_str(if position == 0 { " in {" } else { ", " })?;
            match *subject.kind {
                ExprKind::Var(variable) => self.value_of(variable, member, Level::If)?,
                _ => self.expr(member, Level::If)?,
            }
        }
        self.write_str("}")
    }

    fn selection(&mut self, index: &Expr, first: i64, items: &[Expr]) -> fmt::Result {
        if let [one, two, ..] = items
            && let (ExprKind::Var(one), ExprKind::Var(two)) = (&*one.kind, &*two.kind)
        {
            return self.element([*one, *two], index);
        }
        self.write_str("[")?;
        self.list(items, ", ", Level::If)?;
        self.prefixed("][", index, Level::Sum)?;
        if first == 0 { self.write_str("]") } else { write!(self, " - {first}]") }
    }

    fn prefixed(&mut self, prefix: &str, operand: &Expr, level: Level) -> fmt::Result {
        self.write_str(prefix)?;
        self.expr(operand, level)
    }
}

/// The subject and the members of `e in {a, b}`, whose equations all have the place of the whole.
fn as_set(expr: &Expr) -> Option<(&Expr, Vec<&Expr>)> {
    let ExprKind::Or(tests) = &*expr.kind else { return None };
    let sides = tests.iter().map(|test| match &*test.kind {
        ExprKind::Compare(Comparison::Eq, subject, member) if test.span == expr.span => Some((subject, member)),
        _ => None,
    });
    let (subjects, members): (Vec<_>, _) = sides.collect::<Option<_>>()?;
    let is_same = |pair: &[&Expr]| match (&*pair[0].kind, &*pair[1].kind) {
        (ExprKind::Var(one), ExprKind::Var(other)) => one == other,
        _ => pair[0].key() == pair[1].key(),
    };
    subjects.windows(2).all(is_same).then_some((*subjects.first()?, members))
}

/// For `x >= a` and `x <= b`, which are written as `a ≤ x ≤ b`: the `a ≤`.
fn lower_end<'e>(first: &'e Expr, second: &Expr) -> Option<(&'e Expr, Comparison)> {
    let ExprKind::Compare(Comparison::Le | Comparison::Lt, bounded, _) = &*second.kind else { return None };
    let is_bounded = |expr: &Expr| match (&*expr.kind, &*bounded.kind) {
        (ExprKind::Var(one), ExprKind::Var(other)) | (ExprKind::Derivative(one), ExprKind::Derivative(other)) => {
            one == other
        }
        _ => false,
    };
    match &*first.kind {
        ExprKind::Compare(Comparison::Ge, middle, low) if is_bounded(middle) => Some((low, Comparison::Le)),
        ExprKind::Compare(Comparison::Gt, middle, low) if is_bounded(middle) => Some((low, Comparison::Lt)),
        ExprKind::Compare(below @ (Comparison::Le | Comparison::Lt), low, middle) if is_bounded(middle) => {
            Some((low, *below))
        }
        _ => None,
    }
}

/// The value of plain arithmetic on constants that has no more than `room` parts.
fn folded(expr: &Expr, room: &mut u32) -> Option<Value> {
    *room = room.checked_sub(1)?;
    match &*expr.kind {
        ExprKind::Const(value) => Some(value.clone()),
        ExprKind::Neg(operand) => Some(folded(operand, room)?.negated()),
        ExprKind::Sum(terms) => terms.iter().try_fold(Value::Int(0), |sum, it| Some(sum.plus(&folded(it, room)?))),
        ExprKind::Product(factors) => {
            factors.iter().try_fold(Value::Int(1), |product, it| Some(product.times(&folded(it, room)?)))
        }
        ExprKind::Divide(above, below) => folded(above, room)?.over(&folded(below, room)?).ok(),
        _ => None,
    }
}

fn sign_in_c(operation: Operation) -> &'static str {
    match operation {
        Operation::Add => "+",
        Operation::Subtract => "-",
        Operation::Multiply => "*",
        Operation::Quotient => "/",
        Operation::Remainder => "%",
        Operation::Min => "<?",
        Operation::Max => ">?",
        Operation::BitAnd => "&",
        Operation::BitOr => "|",
        Operation::BitXor => "^",
        Operation::ShiftLeft => "<<",
        Operation::ShiftRight => ">>",
        Operation::Compare(comparison) => comparison.symbol(),
    }
}

fn level(expr: &Expr) -> Level {
    match &*expr.kind {
        ExprKind::If(..) => Level::If,
        ExprKind::Computed(program) if !matches!(program.routine.body[..], [Statement::Return(Term::Call(..))]) => {
            Level::If
        }
        ExprKind::Or(_) if as_set(expr).is_some() => Level::Compare,
        ExprKind::Or(_) => Level::Or,
        ExprKind::And(_) => Level::And,
        ExprKind::Not(_) => Level::Not,
        ExprKind::Compare(..) => Level::Compare,
        ExprKind::Sum(_) => Level::Sum,
        ExprKind::Product(_) | ExprKind::Divide(..) => Level::Product,
        ExprKind::Const(value) if exactly(value).contains('/') => Level::Product,
        _ => Level::Atom,
    }
}
