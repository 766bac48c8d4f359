//! Expressions, by precedence climbing.

use surely_model::{Comparison, Diagnostic, Operation, Span};

use super::{Parsed, Parser, too_deep, unsupported};
use crate::SymbolKind;
use crate::limits::MAX_NESTING;
use crate::uppaal::lexer::Kind;
use crate::uppaal::syntax::{Binder, Expr, ExprKind, Junction};

/// Those that take or give a double.
const DOUBLE_FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 \
    expm1 fabs fdim fint floor fma fmax fmin fmod fpclassify hypot ilogb isfinite isinf isnan isnormal isunordered \
    ldexp lgamma ln log log10 log1p log2 logb nextafter pow random random_arcsine random_beta random_gamma \
    random_normal random_poisson random_tri random_weibull round signbit sin sinh sqrt tan tanh tgamma trunc";
const DOUBLE_CONSTANTS: &str = "DBL_MAX DBL_MIN FLT_MAX FLT_MIN M_1_PI M_2_PI M_2_SQRTPI M_E M_LN10 M_LN2 M_LOG10E \
    M_LOG2E M_PI M_PI_2 M_PI_4 M_SQRT1_2 M_SQRT2";

#[derive(Clone, Copy)]
enum Infix {
    Junction(Junction),
    Imply,
    Xor,
    Power,
    Strict(Operation),
}

/// An operator, and how tightly it binds. All of them group to the left.
fn infix(sign: &str) -> Option<(Infix, u8)> {
    let compare = |comparison| Infix::Strict(Operation::Compare(comparison));
    Some(match sign {
        "||" | "or" => (Infix::Junction(Junction::Any), 1),
        "imply" => (Infix::Imply, 1),
        "xor" => (Infix::Xor, 1),
        "&&" | "and" => (Infix::Junction(Junction::All), 2),
        "|" => (Infix::Strict(Operation::BitOr), 3),
        "^" => (Infix::Strict(Operation::BitXor), 4),
        "&" => (Infix::Strict(Operation::BitAnd), 5),
        "==" => (compare(Comparison::Eq), 6),
        "!=" => (compare(Comparison::Ne), 6),
        "<" => (compare(Comparison::Lt), 7),
        "<=" => (compare(Comparison::Le), 7),
        ">=" => (compare(Comparison::Ge), 7),
        ">" => (compare(Comparison::Gt), 7),
        "<?" => (Infix::Strict(Operation::Min), 8),
        ">?" => (Infix::Strict(Operation::Max), 8),
        "<<" => (Infix::Strict(Operation::ShiftLeft), 9),
        ">>" => (Infix::Strict(Operation::ShiftRight), 9),
        "+" => (Infix::Strict(Operation::Add), 10),
        "-" => (Infix::Strict(Operation::Subtract), 10),
        "*" => (Infix::Strict(Operation::Multiply), 11),
        "/" => (Infix::Strict(Operation::Quotient), 11),
        "%" => (Infix::Strict(Operation::Remainder), 11),
        "**" => (Infix::Power, 12),
        _ => return None,
    })
}

/// What an assignment's sign does to the old value, if anything.
fn assignment(sign: &str) -> Option<Option<Operation>> {
    match (sign, sign.strip_suffix('=').and_then(infix)) {
        ("=" | ":=", _) => Some(None),
        (_, Some((Infix::Strict(operation), _))) if !matches!(operation, Operation::Compare(_)) => {
            Some(Some(operation))
        }
        _ => None,
    }
}

fn built_in_constant(name: &str) -> Option<ExprKind> {
    Some(ExprKind::Int(match name {
        "INT8_MIN" => i8::MIN.into(),
        "INT8_MAX" => i8::MAX.into(),
        "UINT8_MAX" => u8::MAX.into(),
        "INT16_MIN" => i16::MIN.into(),
        "INT16_MAX" => i16::MAX.into(),
        "UINT16_MAX" => u16::MAX.into(),
        "INT32_MIN" => i32::MIN,
        "INT32_MAX" => i32::MAX,
        _ => return DOUBLE_CONSTANTS.split(' ').any(|known| known == name).then(|| ExprKind::Ignored(Vec::new())),
    }))
}

fn node(kind: ExprKind, span: Span) -> Parsed<Expr> {
    let deepest = |operands: &[Expr]| operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
    let below = match &kind {
        ExprKind::Int(_) | ExprKind::Bool(_) | ExprKind::Name(_) | ExprKind::Deadlock => 0,
        ExprKind::Member(operand, ..)
        | ExprKind::Abs(operand)
        | ExprKind::Rate(operand)
        | ExprKind::Not(operand)
        | ExprKind::Quantified(_, _, operand) => operand.depth,
        ExprKind::Index(left, right)
        | ExprKind::Binary(_, left, right)
        | ExprKind::Power(left, right)
        | ExprKind::Assign { target: left, value: right, .. } => left.depth.max(right.depth),
        ExprKind::If(test, then, otherwise) => test.depth.max(then.depth).max(otherwise.depth),
        ExprKind::Call(callee, arguments) => callee.depth.max(deepest(arguments)),
        ExprKind::Ignored(operands) | ExprKind::Junction(_, operands) | ExprKind::Sequence(operands) => {
            deepest(operands)
        }
    };
    if below == MAX_NESTING { Err(too_deep(span)) } else { Ok(Expr { kind: Box::new(kind), span, depth: below + 1 }) }
}

fn not(operand: Expr) -> Parsed<Expr> {
    let span = operand.span;
    node(ExprKind::Not(operand), span)
}

impl Parser<'_, '_> {
    fn node(&mut self, kind: ExprKind, start: usize) -> Parsed<Expr> {
        let span = self.since(start);
        self.names.note_node(span);
        node(kind, span)
    }

    /// Expressions with commas between them.
    pub(super) fn sequence(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let mut items = self.list(Self::expression)?;
        if items.len() == 1 { Ok(items.remove(0)) } else { self.node(ExprKind::Sequence(items), start) }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let start = parser.at;
            let left = parser.binary(0)?;
            if parser.eat("?") {
                let then = parser.expression()?;
                parser.expect(":")?;
                let otherwise = parser.expression()?;
                return parser.node(ExprKind::If(left, then, otherwise), start);
            }
            let Some(operation) = assignment(parser.peek().text) else { return Ok(left) };
            parser.bump();
            let value = parser.expression()?;
            parser.note_write(&left);
            parser.node(ExprKind::Assign { target: left, operation, value, gives_old_value: false }, start)
        })
    }

    fn note_write(&mut self, target: &Expr) {
        match &*target.kind {
            ExprKind::Name(symbol) => self.names.note_write(*symbol, target.span),
            ExprKind::Index(whole, _) | ExprKind::Member(whole, ..) => self.note_write(whole),
            ExprKind::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|side| self.note_write(side)),
            _ => {}
        }
    }

    /// With the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Parsed<Expr> {
        let start = self.at;
        let mut left = self.unary()?;
        while let Some((operator, power)) = infix(self.peek().text).filter(|(_, power)| *power > floor) {
            self.bump();
            let right = self.binary(power)?;
            let kind = match operator {
                Infix::Junction(junction) => {
                    let mut operands = vec![left, right];
                    while matches!(infix(self.peek().text), Some((Infix::Junction(next), _)) if next == junction) {
                        self.bump();
                        operands.push(self.binary(power)?);
                    }
                    ExprKind::Junction(junction, operands)
                }
                Infix::Imply => ExprKind::Junction(Junction::Any, vec![not(left)?, right]),
                Infix::Xor => ExprKind::Binary(Operation::Compare(Comparison::Ne), not(left)?, not(right)?),
                Infix::Power => ExprKind::Power(left, right),
                Infix::Strict(operation) => ExprKind::Binary(operation, left, right),
            };
            left = self.node(kind, start)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let (start, sign) = (self.at, self.peek());
        if self.eat_run(&["-", "2147483648"]) {
            return self.node(ExprKind::Int(i32::MIN), start);
        }
        if !matches!(sign.text, "!" | "not" | "-" | "+" | "++" | "--") {
            return self.postfix();
        }
        self.bump();
        let operand = self.nested(Self::unary)?;
        if sign.text == "not" && matches!(infix(self.peek().text), Some((Infix::Strict(Operation::Compare(_)), _))) {
            let message = format!("this `not` negates only the left side of `{}`, as `!` would", self.peek().text);
            let warning = Diagnostic::warning("precedence", sign.span, message);
            self.names.report(warning.with_help("put brackets around the comparison to negate all of it"));
        }
        match sign.text {
            "+" => Ok(operand),
            "-" => self.node(ExprKind::Binary(Operation::Subtract, node(ExprKind::Int(0), sign.span)?, operand), start),
            "++" | "--" => self.step(operand, sign.text, false, start),
            _ => self.node(ExprKind::Not(operand), start),
        }
    }

    fn step(&mut self, target: Expr, sign: &str, gives_old_value: bool, start: usize) -> Parsed<Expr> {
        self.note_write(&target);
        let operation = Some(if sign == "++" { Operation::Add } else { Operation::Subtract });
        let value = node(ExprKind::Int(1), self.since(start))?;
        self.node(ExprKind::Assign { target, operation, value, gives_old_value }, start)
    }

    pub(super) fn postfix(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let mut operand = self.primary()?;
        loop {
            let kind = if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                ExprKind::Index(operand, index)
            } else if self.eat(".") {
                let member = self.name()?;
                ExprKind::Member(operand, member.text.to_owned(), member.span)
            } else if self.eat("'") {
                ExprKind::Rate(operand)
            } else if self.is_at("(") {
                self.call(operand)?
            } else if self.is_at("++") || self.is_at("--") {
                let sign = self.bump().text;
                operand = self.step(operand, sign, true, start)?;
                continue;
            } else {
                return Ok(operand);
            };
            operand = self.node(kind, start)?;
        }
    }

    fn call(&mut self, callee: Expr) -> Parsed<ExprKind> {
        let arguments = self.bracketed(Self::expression)?;
        if let ExprKind::Name(symbol) = *callee.kind {
            if self.names.parent == Some(symbol) && self.names.symbol(symbol).kind == SymbolKind::Definition {
                return Err(unsupported(callee.span, "a function cannot call itself"));
            }
            for (position, argument) in arguments.iter().enumerate() {
                if self.names.outputs.get(&symbol).is_some_and(|outputs| outputs.get(position) == Some(&true)) {
                    self.note_write(argument);
                }
            }
        }
        Ok(ExprKind::Call(callee, arguments))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let (start, token) = (self.at, self.peek());
        if self.eat("(") {
            let inner = self.sequence()?;
            return self.expect(")").map(|()| inner);
        }
        let binds = self.ahead(1).text == "(" && self.ahead(3).text == ":";
        let literal = match (token.kind, token.text) {
            (_, "forall") => return self.quantified(Some(Junction::All)),
            (_, "exists") => return self.quantified(Some(Junction::Any)),
            (_, "sum") if binds => return self.quantified(None),
            (_, "true" | "false") => ExprKind::Bool(token.text == "true"),
            (_, "deadlock") => ExprKind::Deadlock,
            (Kind::Whole, digits) => ExprKind::Int(
                digits
                    .parse()
                    .map_err(|_| Diagnostic::error("overflow", token.span, "this does not fit in 32 bits"))?,
            ),
            (Kind::Fraction | Kind::Quoted, _) => ExprKind::Ignored(Vec::new()),
            _ => return self.named(),
        };
        self.bump();
        self.node(literal, start)
    }

    fn named(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let name = self.name().map_err(|_| self.expected("an expression"))?;
        if let Some(symbol) = self.names.find(name.text) {
            self.names.refer(symbol, name.span);
            return self.node(ExprKind::Name(symbol), start);
        }
        let kind = match name.text {
            "spawn" | "exit" | "numOf" | "foreach" => {
                return Err(unsupported(
                    name.span,
                    format!("`{}` is for dynamic templates, which are not supported", name.text),
                ));
            }
            "A" | "E" if self.is_at_run(&["[", "]"]) || self.is_at_run(&["<", ">"]) => {
                let nested = unsupported(name.span, "a path quantifier can stand only at the start of a query");
                return Err(nested.with_help("write `A[] (p imply A<> q)` as `p --> q`").into());
            }
            "abs" if self.eat("(") => {
                let operand = self.expression()?;
                self.expect(")").map(|()| ExprKind::Abs(operand))?
            }
            function if self.is_at("(") && DOUBLE_FUNCTIONS.split(' ').any(|known| known == function) => {
                ExprKind::Ignored(self.bracketed(Self::expression)?)
            }
            other => built_in_constant(other).unwrap_or_else(|| {
                // The rest of the text is still read for its own mistakes.
                self.names.diagnostics.push(self.names.unknown(other, name.span));
                ExprKind::Int(0)
            }),
        };
        self.node(kind, start)
    }

    fn quantified(&mut self, junction: Option<Junction>) -> Parsed<Expr> {
        let start = self.at;
        self.bump();
        self.scoped(|parser| {
            parser.expect("(")?;
            let binder = parser.binder()?;
            parser.expect(")")?;
            let body = parser.expression()?;
            parser.node(ExprKind::Quantified(junction, Box::new(binder), body), start)
        })
    }

    /// `i : int[0, 3]`, declared in the scope at hand.
    pub(super) fn binder(&mut self) -> Parsed<Binder> {
        let (start, name) = (self.at, self.name()?);
        self.expect(":")?;
        let ty = self.ty()?;
        Ok(Binder { symbol: self.declare(name, SymbolKind::Bound, start, self.written(start..self.at)), ty })
    }
}
