//! Finds the values of a constant that mend a violated check, by reading the constant as a parameter.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surely_checker::{Outcome, Session, Verdict};
use surely_engine::{Budget, Settings};
use surely_lang::{Language, Source, Symbol, SymbolKind, TokenClass};
use surely_model::{Model, ModelKind, Property, Span};

use super::Input;
use crate::settings::Preferences;
use crate::snapshot::Snapshot;

/// The search reaches this many times the constant's size.
const REACH: f64 = 10.0;
/// How many more decimals than the constant has an offered value may have.
const MORE_DECIMALS: usize = 6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mend {
    pub(crate) check: usize,
    pub(crate) name: String,
    declaration: Span,
    /// The text after the `=`.
    pub(crate) value: Span,
    present: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Mending {
    /// As in `[0, 60]`.
    pub(crate) searched: String,
    /// The safe values among those, as a predicate. None if there is none.
    pub(crate) region: Option<String>,
    /// The nearest round value on each side that a plain check has confirmed, the nearer one first.
    pub(crate) values: Vec<String>,
}

impl Mend {
    /// None unless this is a number constant and a safety check of a hybrid `.sure` model.
    pub(crate) fn new(snapshot: &Snapshot, check: usize, constant: &Symbol) -> Option<Self> {
        let model = snapshot.model().filter(|_| snapshot.language() == Language::Sure)?;
        let asked = model.checks.get(check)?;
        if constant.kind != SymbolKind::Constant
            || model.networks[asked.network.index()].kind != ModelKind::Hybrid
            || !matches!(asked.property, Property::Never(_) | Property::Always(_))
            || snapshot.constants.iter().any(|(name, _)| *name == constant.name)
        {
            return None;
        }
        let document = snapshot.file(constant.span.file);
        let after_name = document.tokens().partition_point(|token| token.range.start < constant.span.range().end);
        let tokens = document.tokens()[after_name..].iter().filter(|token| token.class != TokenClass::Comment);
        let mut spans = tokens.map(|token| Span::new(constant.span.file, token.range.clone())).skip(1);
        let first = spans.next()?;
        let value = spans.take_while(|span| snapshot.text(*span) != ";").fold(first, Span::to);
        let present = approximately(constant.value.as_ref()?)?;
        Some(Self { check, name: constant.name.clone(), declaration: constant.extent.to(value), value, present })
    }

    /// A constant that sets a size or a rate cannot be a parameter.
    pub(crate) fn is_possible(&self, snapshot: &Snapshot) -> bool {
        self.parametric(&snapshot.job(super::Task::Checks, Preferences::default()).input).is_ok()
    }

    fn range(&self) -> String {
        let reach = (self.present.abs() * REACH).ceil().max(REACH);
        format!("[{}, {reach}]", if self.present < 0.0 { -reach } else { 0.0 })
    }

    fn parametric(&self, input: &Input) -> Result<Model, String> {
        let declaration = Span { end: self.value.end, ..self.declaration };
        replaced(input, declaration, &format!("param {} in {}", self.name, self.range())).read()
    }

    pub(super) fn search(&self, input: &Input, budget: &Budget, emit: &dyn Fn(Value)) -> Result<(), String> {
        let mut model = self.parametric(input)?;
        let parameters = model.networks.iter().flat_map(|network| &network.variables);
        let alone = parameters.filter(|variable| variable.domain == surely_model::Domain::Parameter).count() == 1;
        let asked = &mut model.checks.get_mut(self.check).ok_or("the check is gone")?.property;
        *asked = match &*asked {
            Property::Never(bad) => Property::Synthesize { bad: bad.clone() },
            Property::Always(good) => Property::Synthesize { bad: good.negated() },
            _ => return Err("only a safety check can be mended".into()),
        };
        let outcome = answer(&model, self.check, &input.settings, budget);
        let region =
            outcome.exact.clone().filter(|_| outcome.verdict == Verdict::Value).ok_or_else(|| outcome.summary())?;
        let region = Some(region).filter(|region| region != "false");
        let sides = region.iter().filter(|_| alone).flat_map(|region| [(region, 1.0), (region, -1.0)]);
        let mut values: Vec<String> =
            sides.filter_map(|(region, side)| self.nearest(input, region, side, budget)).collect();
        let distance = |value: &String| value.parse().map_or(f64::MAX, |value: f64| (value - self.present).abs());
        values.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        emit(json!(Mending { searched: self.range(), region, values }));
        Ok(())
    }

    /// Floating point only suggests a value here: each is checked exactly before it is offered.
    fn nearest(&self, input: &Input, region: &str, side: f64, budget: &Budget) -> Option<String> {
        let (name, present, beyond) = (&self.name, self.present, if side > 0.0 { ">" } else { "<" });
        let text = format!(
            "model hybrid; param {name} in {}; check _side: range({name} when ({region}) and {name} {beyond} {present});",
            self.range()
        );
        let source = Source { name: String::new(), language: Language::Sure, text };
        let question = Input { sources: vec![source], constants: Vec::new(), settings: Settings::default() };
        let (low, high) = answer(&question.read().ok()?, 0, &question.settings, budget).bounds?;
        let border = if side > 0.0 { low } else { high };

        let written = present.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len()).min(MORE_DECIMALS);
        let candidates = (written..=written + MORE_DECIMALS).flat_map(|decimals| {
            let scale = 10f64.powi(decimals as i32);
            let on_grid = (border * scale).round();
            [on_grid, on_grid + side].map(|units| units / scale + 0.0)
        });
        candidates.filter(|value| (low..=high).contains(value)).map(|value| value.to_string()).find(|value| {
            let mended = replaced(input, self.value, value).read();
            mended.is_ok_and(|model| answer(&model, self.check, &input.settings, budget).verdict == Verdict::Holds)
        })
    }
}

fn answer(model: &Model, check: usize, settings: &Settings, budget: &Budget) -> Outcome {
    let options = model.checks[check].options.or(&settings.options);
    Session::for_checks(model, [check]).check(check, &Settings { options, ..settings.clone() }, budget)
}

fn replaced(input: &Input, span: Span, text: &str) -> Input {
    let mut input = input.clone();
    input.sources[span.file.0 as usize].text.replace_range(span.range(), text);
    input
}

/// A whole number, a decimal or a fraction.
fn approximately(number: &str) -> Option<f64> {
    let number = number.split(' ').next()?;
    let (above, below) = number.split_once('/').unwrap_or((number, "1"));
    Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?).filter(|value| value.is_finite())
}
