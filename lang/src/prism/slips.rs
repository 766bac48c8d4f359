//! What people write in PRISM files out of habit from other languages. Each slip is one error with a fix.

use surely_model::{Comparison, Diagnostic, Fix, Span, Type};

use super::cursor::{Lexeme, Parser};
use super::lexer::Tok;
use super::lower::Lowering;
use super::syntax::{Kind, Name, Node, Op};

/// The most tokens that are looked at to tell what a statement was meant to be.
const MAX_LOOKAHEAD: usize = 200;

pub(super) fn foreign_operator(written: &str, span: Span, meant: &str) -> Diagnostic {
    Diagnostic::error("foreign-operator", span, format!("PRISM writes `{meant}` for `{written}`")).with_fix(
        format!("Change to `{meant}`"),
        span,
        meant,
    )
}

pub(super) fn remainder(dividend: Span, sign: Span, divisor: Span) -> Diagnostic {
    let gap = Span { start: dividend.end, end: divisor.start.max(sign.end), ..sign };
    let edits = [(start_of(dividend), "mod("), (gap, ", "), (end_of(gap.to(divisor)), ")")];
    with_edits(
        Diagnostic::error("foreign-operator", sign, "PRISM writes `mod(a, b)` for `a % b`"),
        "Change to `mod`",
        edits,
    )
}

fn start_of(span: Span) -> Span {
    Span { end: span.start, ..span }
}

fn end_of(span: Span) -> Span {
    Span { start: span.end, ..span }
}

fn with_edits<'e>(mut error: Diagnostic, title: &str, edits: impl IntoIterator<Item = (Span, &'e str)>) -> Diagnostic {
    let edits = edits.into_iter().filter(|(span, text)| span.start < span.end || !text.is_empty());
    error.fixes.push(Fix { title: title.into(), edits: edits.map(|(span, text)| (span, text.into())).collect() });
    error
}

impl<'a> Parser<'a, '_> {
    /// The tokens from here to the end of the statement.
    fn statement(&self) -> impl Iterator<Item = Lexeme<'a>> {
        let goes_on = |next: &Lexeme<'_>| !(matches!(next.text, ";" | "") || next.starts_line && next.text == "[");
        (0..MAX_LOOKAHEAD).map(|distance| self.ahead(distance)).take_while(goes_on)
    }

    /// `=<` and `=>` before a bound, where no implication can stand.
    pub(super) fn mend_reversed_order(&mut self) {
        match self.peek().text {
            "=<" => self.mend(0, "<="),
            "=>" if self.ahead(1).tok == Tok::Number => self.mend(0, ">="),
            _ => {}
        }
    }

    /// In a command with no `->`, the last `=>` before the updates stands for it.
    pub(super) fn mend_arrow(&mut self) {
        let mut implication = None;
        for (distance, next) in self.statement().enumerate() {
            match next.text {
                _ if distance + 1 == MAX_LOOKAHEAD => return,
                "->" => return,
                "=>" => implication = Some(distance),
                "'" => break,
                "true" if self.ahead(distance + 1).text == ";" => break,
                _ => {}
            }
        }
        if let Some(distance) = implication {
            self.mend(distance, "->");
        }
    }

    pub(super) fn eat_double_star(&mut self) -> bool {
        let is_power = self.at("*") && self.ahead(1).text == "*";
        if is_power {
            let span = self.bump().span.to(self.bump().span);
            self.note(foreign_operator("**", span, "^"));
        }
        is_power
    }

    pub(super) fn pass_model_keyword(&mut self) {
        let keyword = self.bump().span;
        let error = Diagnostic::error("syntax", keyword, "PRISM names the type of a model with no keyword before it");
        let (kind, after) = (self.peek().span, self.ahead(1));
        let semicolon = (after.text == ";").then_some((after.span, ""));
        let edits = [(Span { end: kind.start, ..keyword }, "")].into_iter().chain(semicolon);
        self.note(with_edits(error, "Remove `model`", edits));
    }

    /// `0..3` with no brackets.
    pub(super) fn bare_range(&mut self) -> Option<(Node<'a>, Node<'a>)> {
        self.statement().take_while(|next| next.text != "[").find(|next| next.text == "..")?;
        let low = self.expression();
        self.expect("..");
        // The `=` of an initial value is no comparison.
        let high = self.sum();
        let span = low.span.to(high.span);
        let error = Diagnostic::error("syntax", span, "a range stands in brackets, as in `[0..3]`");
        self.note(with_edits(error, "Add brackets", [(start_of(span), "["), (end_of(span), "]")]));
        Some((self.sealed(low), self.sealed(high)))
    }

    /// `x'` or `x :=`, perhaps after a `(`.
    pub(super) fn is_primed_at(&self, distance: usize) -> bool {
        let name = distance + usize::from(distance > 0 && self.ahead(distance).text == "(");
        self.ahead(name).tok == Tok::Name && matches!(self.ahead(name + 1).text, "'" | ":=")
    }

    /// `x++`, `x--`, `x += …` and its like.
    pub(super) fn is_compound_at(&self, name: usize) -> bool {
        self.ahead(name).tok == Tok::Name
            && match [1, 2, 3].map(|distance| self.ahead(name + distance).text) {
                ["+" | "-" | "*" | "/", "=", _] | ["+", "+", _] => true,
                ["-", "-", after] => matches!(after, ")" | ";" | "&"),
                _ => false,
            }
    }

    /// `x = 1` with no weight to be the start of.
    pub(super) fn at_plain_assignment(&self) -> bool {
        self.peek().tok == Tok::Name
            && self.ahead(1).text == "="
            && self.statement().all(|next| next.text != ":")
            && self.statement().count() < MAX_LOOKAHEAD
    }

    /// An assignment that lacks its parentheses, or has a compound sign.
    pub(super) fn foreign_assignment(&mut self) -> Option<(Name<'a>, Node<'a>)> {
        let (opener, has_parentheses) = (self.peek().span, self.at("("));
        let is_compound = self.is_compound_at(usize::from(has_parentheses));
        if !is_compound && (has_parentheses || !self.is_primed_at(0) && !self.at_plain_assignment()) {
            return None;
        }
        self.eat("(");
        let (target, first) = (self.name("a variable"), self.bump());
        let second = (is_compound || first.text == "'").then(|| self.bump());
        let is_step = is_compound && second.is_some_and(|second| second.text != "=");
        let signs = Span { start: target.span.end, end: self.here().end, ..opener };
        let value = (!is_step).then(|| self.expression());
        let is_bracketed = is_compound && value.as_ref().is_some_and(|value| matches!(value.kind, Kind::Apply(..)));

        let operation = if is_compound { format!("{}{}", target.text, first.text) } else { String::new() };
        let lead = format!(
            "'={operation}{}",
            if is_step {
                "1"
            } else if is_bracketed {
                "("
            } else {
                ""
            }
        );
        let closing = ")".repeat(usize::from(is_bracketed) + usize::from(!has_parentheses));
        let gap = Span { end: value.as_ref().map_or(signs.end, |value| value.span.start.max(signs.end)), ..signs };
        let edits = [(start_of(opener), if has_parentheses { "" } else { "(" }), (gap, &lead), (self.here(), &closing)];
        let error =
            Diagnostic::error("syntax", target.span, "an assignment is written in parentheses, as in `(x'=x+1)`");
        if has_parentheses {
            self.close(")", opener);
        }
        // Without parentheses, the value may have taken in the weight of the next update.
        if self.at(":") {
            self.fail(error)
        } else {
            self.note(with_edits(error, "Write it as `(x'=…)`", edits))
        }
        Some((target, Node { span: self.since(target.span), kind: Kind::Broken(value.into_iter().collect()) }))
    }

    /// The `&` or `,` in `(x'=1 & y'=2)`.
    pub(super) fn eat_shared_parentheses(&mut self) -> bool {
        let is_shared =
            matches!(self.peek().text, "&" | "&&" | ",") && self.ahead(1).tok == Tok::Name && self.is_primed_at(1);
        if is_shared {
            let (end, sign) = (self.here(), self.bump().span);
            let gap = Span { end: self.peek().span.start, ..end };
            let error =
                Diagnostic::error("syntax", sign, "each assignment has its own parentheses, as in `(x'=1) & (y'=2)`");
            self.note(error.with_fix("Change to `) & (`", gap, ") & ("));
        }
        is_shared
    }
}

impl<'a> Lowering<'a> {
    /// The slip that has caused a type error in an operation: `=>` between numbers, or a chain such as `0 <= x <= 5`.
    pub(super) fn slip_behind(&mut self, error: &Diagnostic, op: Op, operands: &'a [Node<'a>]) -> Option<Diagnostic> {
        let [left, right] = operands else { return None };
        match (op, &left.kind) {
            _ if error.code != "type-mismatch" || !error.fixes.is_empty() => None,
            (Op::Implies, _) => {
                self.reversed_order(error.span, nearest(left, <[_]>::last), nearest(right, <[_]>::first))
            }
            (Op::Compare(outer), Kind::Apply(Op::Compare(inner), sides)) if is_order(outer) && is_order(*inner) => {
                let middle =
                    sides.last().filter(|middle| error.span == left.span && middle.span.end == left.span.end)?;
                let repeated = format!(" & {}", self.names.text(middle.span));
                let error =
                    Diagnostic::error("type-mismatch", left.span.to(right.span), "comparisons do not chain in PRISM");
                Some(error.with_fix("Join two comparisons with `&`", end_of(middle.span), repeated))
            }
            _ => None,
        }
    }

    fn reversed_order(&mut self, blamed: Span, left: &'a Node<'a>, right: &'a Node<'a>) -> Option<Diagnostic> {
        let gap = Span { start: left.span.end, end: right.span.start, ..left.span };
        let written = Some(gap).filter(|gap| gap.start <= gap.end).map(|gap| self.names.text(gap))?;
        let start = gap.start + written.find("=>").filter(|_| written.trim() == "=>")? as u32;
        let mut is_number = |side| self.expression(side).is_ok_and(|term| term.expr.ty != Type::Bool);
        ([left.span, right.span].contains(&blamed) && is_number(left) && is_number(right)).then(|| {
            foreign_operator("=>", Span { start, end: start + 2, ..gap }, ">=").with_help("`=>` is an implication")
        })
    }
}

fn is_order(comparison: Comparison) -> bool {
    !matches!(comparison, Comparison::Eq | Comparison::Ne)
}

/// The operand that a comparison would take, at one end of a condition.
fn nearest<'a>(mut node: &'a Node<'a>, end: fn(&'a [Node<'a>]) -> Option<&'a Node<'a>>) -> &'a Node<'a> {
    while let Kind::Apply(Op::And | Op::Or | Op::Not | Op::Implies | Op::Iff, operands) = &node.kind
        && let Some(operand) = end(operands)
    {
        node = operand;
    }
    node
}
