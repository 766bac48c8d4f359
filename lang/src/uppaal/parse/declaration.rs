//! Types, variables, functions and the priorities of channels.

use surely_model::Diagnostic;

use super::{Parsed, Parser, Token, unsupported};
use crate::uppaal::lexer::Kind;
use crate::uppaal::syntax::{Declaration, Declarator, Function, Initialiser, Size, Type, TypeKind, Variable};
use crate::{SymbolId, SymbolKind};

/// A longer declaration is shown without its initialiser, and a longer type is cut.
const MAX_DETAIL_TOKENS: usize = 40;

fn sized_int(name: &str) -> Option<TypeKind> {
    Some(match name {
        "int8_t" => TypeKind::Sized(i8::MIN.into(), i8::MAX.into()),
        "uint8_t" => TypeKind::Sized(0, u8::MAX.into()),
        "int16_t" => TypeKind::Sized(i16::MIN.into(), i16::MAX.into()),
        "uint16_t" => TypeKind::Sized(0, u16::MAX.into()),
        "int32_t" => TypeKind::Sized(i32::MIN, i32::MAX),
        _ => return None,
    })
}

/// What the names of one declaration have in common.
struct Head {
    start: usize,
    written: String,
    kind: SymbolKind,
}

impl<'t> Parser<'t, '_> {
    /// Its extent is from the token at `start` to the last that was read.
    pub(super) fn declare(&mut self, name: Token<'t>, kind: SymbolKind, start: usize, detail: String) -> SymbolId {
        let symbol = self.names.declare(name.text, kind, name.span, detail);
        self.names.symbol_mut(symbol).extent = self.since(start);
        symbol
    }

    pub(super) fn is_at_type(&self) -> bool {
        let word = self.peek().text;
        match self.names.find(word) {
            Some(symbol) => self.names.symbol(symbol).kind == SymbolKind::Type,
            None => {
                let is_keyword = matches!(
                    word,
                    "const" | "meta" | "urgent" | "broadcast" | "hybrid" | "int" | "bool" | "clock" | "chan"
                ) || matches!(word, "double" | "string" | "void" | "scalar" | "struct");
                is_keyword || sized_int(word).is_some()
            }
        }
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let (start, mut prefixes) = (self.at, Vec::new());
        while matches!(self.peek().text, "const" | "meta" | "urgent" | "broadcast") || self.is_at_free("hybrid") {
            prefixes.push(self.bump().text);
        }
        let has = |prefix| prefixes.contains(&prefix);
        let kind = match self.nested(Self::bare_type)? {
            TypeKind::Channel { .. } => TypeKind::Channel { urgent: has("urgent"), broadcast: has("broadcast") },
            TypeKind::Clock if has("hybrid") => TypeKind::Ignored,
            _ if has("urgent") || has("broadcast") || has("hybrid") => {
                let message = "`urgent` and `broadcast` go only before `chan`, and `hybrid` only before `clock`";
                return Err(Diagnostic::error("syntax", self.since(start), message).into());
            }
            kind => kind,
        };
        Ok(Type { kind, is_const: has("const"), span: self.since(start) })
    }

    fn bare_type(&mut self) -> Parsed<TypeKind> {
        let token = self.peek();
        if !self.is_at_type() {
            let is_unknown = token.kind == Kind::Word && self.names.find(token.text).is_none();
            return Err(match self.name() {
                Ok(_) if is_unknown => self.names.unknown(token.text, token.span).into(),
                Ok(_) => Diagnostic::error("type", token.span, format!("`{}` is not a type", token.text)).into(),
                Err(_) => self.expected("a type"),
            });
        }
        self.bump();
        if let Some(symbol) = self.names.find(token.text) {
            self.names.refer(symbol, token.span);
            return Ok(TypeKind::Named(symbol));
        }
        Ok(match token.text {
            "int" if self.eat("[") => {
                let low = self.expression()?;
                self.expect(",")?;
                let high = self.expression()?;
                self.expect("]").map(|()| TypeKind::Range(low, high))?
            }
            "scalar" => {
                self.expect("[")?;
                let size = self.expression()?;
                self.expect("]").map(|()| TypeKind::Scalar(size))?
            }
            "struct" => self.scoped(Self::record)?,
            "bool" => TypeKind::Bool,
            "clock" => TypeKind::Clock,
            "chan" => TypeKind::Channel { urgent: false, broadcast: false },
            "double" | "string" => TypeKind::Ignored,
            "void" => TypeKind::Void,
            other => sized_int(other).unwrap_or(TypeKind::Int),
        })
    }

    fn record(&mut self) -> Parsed<TypeKind> {
        self.expect("{")?;
        let mut fields = Vec::new();
        while fields.is_empty() || !self.eat("}") {
            let (ty, head) = self.head(self.at)?;
            let declarators = self.list(|parser| {
                let (start, name, sizes) = (parser.at, parser.name()?, parser.sizes()?);
                let detail = format!("{} {}", head.written, parser.brief(start));
                // A field hides nothing from the types of later fields.
                let symbol = parser.names.add(name.text, SymbolKind::Bound, name.span, detail);
                Ok(Declarator { symbol, sizes, initial: None })
            })?;
            self.expect(";")?;
            fields.push((ty, declarators));
        }
        Ok(TypeKind::Record(fields))
    }

    /// The text since the token at `start`, if it is short, and otherwise its beginning.
    pub(super) fn brief(&self, start: usize) -> String {
        let end = self.at.min(start + MAX_DETAIL_TOKENS);
        self.written(start..end) + if end < self.at { " ..." } else { "" }
    }

    fn head(&mut self, start: usize) -> Parsed<(Type, Head)> {
        let ty = self.ty()?;
        let kind = match ty.kind {
            _ if ty.is_const => SymbolKind::Constant,
            TypeKind::Clock => SymbolKind::Real,
            TypeKind::Channel { .. } => SymbolKind::Action,
            _ => SymbolKind::Variable,
        };
        Ok((ty, Head { start, written: self.brief(start), kind }))
    }

    fn sizes(&mut self) -> Parsed<Vec<Size>> {
        let mut sizes = Vec::new();
        while self.eat("[") {
            sizes.push(if self.is_at_type() { Size::Of(self.ty()?) } else { Size::Count(self.expression()?) });
            self.expect("]")?;
        }
        Ok(sizes)
    }

    fn declarator(&mut self, head: &Head, takes_value: bool) -> Parsed<Declarator> {
        let (start, name) = (self.at, self.name()?);
        let rest = self.sizes().and_then(|sizes| {
            let has_value = takes_value && (self.eat("=") || self.eat(":="));
            Ok((sizes, has_value.then(|| self.initialiser()).transpose()?))
        });
        // It is declared even after a mistake, so that its uses are no further ones.
        let symbol = self.declare(name, head.kind, head.start, format!("{} {}", head.written, self.brief(start)));
        rest.map(|(sizes, initial)| Declarator { symbol, sizes, initial })
    }

    fn initialiser(&mut self) -> Parsed<Initialiser> {
        let start = self.at;
        if !self.eat("{") {
            return self.expression().map(Initialiser::Value);
        }
        let items = self.nested(|parser| parser.list(Self::initialiser))?;
        self.expect("}").map(|()| Initialiser::List(items, self.since(start)))
    }

    pub(super) fn parameter(&mut self) -> Parsed<Variable> {
        let (ty, mut head) = self.head(self.at)?;
        let is_reference = self.eat("&");
        head.written.push_str(if is_reference { "&" } else { "" });
        head.kind = SymbolKind::Bound;
        Ok(Variable { ty, is_reference, declarator: self.declarator(&head, false)? })
    }

    pub(super) fn describe_parameters(&mut self, symbol: SymbolId, parameters: &[Variable]) {
        let details = parameters.iter().map(|parameter| self.names.symbol(parameter.declarator.symbol).detail.clone());
        self.names.symbol_mut(symbol).parameters = details.collect();
    }

    /// One that may stand in a function too.
    pub(super) fn local_declaration(&mut self) -> Parsed<Declaration> {
        let start = self.at;
        let is_typedef = self.eat("typedef");
        let (ty, head) = self.head(start)?;
        self.declarators(ty, head, is_typedef)
    }

    fn declarators(&mut self, ty: Type, head: Head, is_typedef: bool) -> Parsed<Declaration> {
        let head = if is_typedef { Head { kind: SymbolKind::Type, ..head } } else { head };
        let declarators = self.list(|parser| parser.declarator(&head, !is_typedef))?;
        self.expect(";")?;
        Ok(if is_typedef { Declaration::Types(ty, declarators) } else { Declaration::Variables(ty, declarators) })
    }

    pub(super) fn declaration(&mut self, found: &mut Vec<Declaration>) -> Parsed<()> {
        let (start, first) = (self.at, self.peek());
        let refusal = match first.text {
            _ if self.names.find(first.text).is_some() => None,
            "dynamic" => Some("dynamic templates are not supported"),
            "process" => Some("a template in the textual XTA format is not supported"),
            "before_update" | "after_update" => Some("`before_update` and `after_update` are not supported"),
            _ => None,
        };
        if let Some(refusal) = refusal {
            return Err(unsupported(first.span, refusal));
        }
        if self.is_at_free("import") {
            return self.imports(found);
        } else if self.is_at("typedef") {
            found.push(self.local_declaration()?);
        } else if self.eat_run(&["chan", "priority"]) {
            found.push(self.priorities(start)?);
        } else if !self.eat(";") {
            let (ty, head) = self.head(start)?;
            let is_function = self.ahead(1).text == "(";
            found.push(if is_function { self.function(ty, start)? } else { self.declarators(ty, head, false)? });
        }
        self.names.note_node(self.since(start));
        Ok(())
    }

    fn priorities(&mut self, start: usize) -> Parsed<Declaration> {
        let (mut channels, mut level) = (Vec::new(), 0);
        loop {
            channels.push((if self.eat("default") { None } else { Some(self.postfix()?) }, level));
            if self.eat("<") {
                level += 1;
            } else if !self.eat(",") {
                return self.expect(";").map(|()| Declaration::Priorities(channels, self.since(start)));
            }
        }
    }

    /// `import "library" { int f(int a); name = int g(); };`
    fn imports(&mut self, found: &mut Vec<Declaration>) -> Parsed<()> {
        self.bump();
        self.bump();
        self.expect("{")?;
        while !self.eat("}") {
            let start = self.at;
            let alias = if self.ahead(1).text == "=" { Some((self.name()?, self.bump()).0) } else { None };
            let name = self.ty().and_then(|_| self.name())?;
            self.scoped(|parser| parser.bracketed(Self::parameter))?;
            let symbol = self.declare(alias.unwrap_or(name), SymbolKind::Definition, start, self.brief(start));
            found.push(Declaration::External(symbol));
            self.expect(";")?;
        }
        Ok(())
    }

    fn function(&mut self, result: Type, start: usize) -> Parsed<Declaration> {
        let name = self.name()?;
        if matches!(name.text, "__ON_CONSTRUCT__" | "__ON_BEGIN__") {
            return Err(unsupported(
                name.span,
                format!("`{}` is not supported: give initial values instead", name.text),
            ));
        }
        let symbol = self.declare(name, SymbolKind::Definition, start, String::new());
        let outer = self.names.parent.replace(symbol);
        let parts = self.scoped(|parser| {
            let parameters = parser.bracketed(Self::parameter)?;
            parser.names.symbol_mut(symbol).detail = parser.brief(start);
            parser.describe_parameters(symbol, &parameters);
            let outputs = parameters.iter().map(|parameter| parameter.is_reference && !parameter.ty.is_const);
            parser.names.outputs.insert(symbol, outputs.collect());
            Ok((parameters, parser.block()?))
        });
        self.names.parent = outer;
        self.names.symbol_mut(symbol).extent = self.since(start);
        parts.map(|(parameters, body)| Declaration::Function(Function { symbol, result, parameters, body }))
    }
}
