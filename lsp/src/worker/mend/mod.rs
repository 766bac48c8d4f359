//! Finds the values of a constant that mend a violated check: all of them where the constant can be read as a
//! parameter, and otherwise one, by trial. It prefers a value that breaks no other check.

mod judge;
mod others;
mod region;
mod trial;
mod words;

use std::cell::RefCell;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use surely_checker::MARGIN;
use surely_engine::{Budget, EndTraces, ParameterSet, Settings};
use surely_lang::{Symbol, SymbolKind, Token, TokenClass};
use surely_model::{Check, Model, Span};

use self::judge::{Judge, Rejected};
use self::others::{Effect, Effects, Others};
use self::trial::Judgement;
use super::{Input, Limits};
use crate::snapshot::Snapshot;

/// The search reaches this many times the constant's size.
const REACH: f64 = 10.0;
/// How many more decimals than the constant has an offered value may have.
const MORE_DECIMALS: usize = 6;
/// The search for all values need not end, so it leaves the rest of the time for trials.
const REGION_SHARE: f64 = 0.25;
/// The share of the time for the other checks with one value, and that for finding a value that breaks none of them.
const OTHERS_SHARE: f64 = 0.15;
const HARMLESS_SHARE: f64 = 0.25;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mend {
    pub(crate) check: usize,
    /// A value may change the size of a family, and so the position of the check.
    check_name: String,
    pub(crate) name: String,
    /// With the `const` or the comma before it, and the comma or the semicolon after it.
    declaration: Span,
    /// Among the constants of its statement.
    is_first: bool,
    is_last: bool,
    /// The text after the `=`.
    pub(crate) value: Span,
    present: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Mending {
    /// The safe values among those searched. None if values were only tried one by one.
    region: Option<ParameterSet>,
    /// The one that breaks least comes first, and of equals the nearest.
    pub(crate) remedies: Vec<Remedy>,
    rejected: Rejected,
    /// A mode in which time ends on purpose.
    final_mode: Option<String>,
}

/// A round value near the present one, confirmed by a plain check.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Remedy {
    pub(crate) value: f64,
    effects: Effects,
}

impl Mend {
    /// None unless this is a number constant that gets its value from its declaration.
    pub(crate) fn new(snapshot: &Snapshot, check: usize, constant: &Symbol) -> Option<Self> {
        if constant.kind != SymbolKind::Constant
            || !snapshot.editing().constants_can_be_mended
            || snapshot.constants.iter().any(|(name, _)| *name == constant.name)
        {
            return None;
        }
        let (file, tokens) = (constant.span.file, snapshot.file(constant.span.file).tokens());
        let (before, after) =
            tokens.split_at(tokens.partition_point(|it| it.range.start < constant.span.range().start));
        let span = |token: &Token| (token.class != TokenClass::Comment).then(|| Span::new(file, token.range.clone()));
        let opening = before.iter().rev().find_map(span)?;
        let mut rest = after.iter().filter_map(span).skip(1);
        rest.next().filter(|sign| snapshot.text(*sign) == "=")?;
        let mut depth = 0;
        let closing = rest.clone().find(|span| {
            let word = snapshot.text(*span);
            depth += i32::from(matches!(word, "(" | "[" | "{")) - i32::from(matches!(word, ")" | "]" | "}"));
            depth == 0 && matches!(word, "," | ";")
        })?;
        Some(Self {
            check,
            check_name: snapshot.listed_checks.get(check)?.name.clone(),
            name: constant.name.clone(),
            declaration: opening.to(closing),
            is_first: snapshot.text(opening) != ",",
            is_last: snapshot.text(closing) == ";",
            value: rest.take_while(|span| *span != closing).reduce(Span::to)?,
            present: approximately(constant.value.as_ref()?)?,
        })
    }

    pub(super) fn search(&self, input: &Input, limits: Limits, budget: &Budget) -> Result<Mending, String> {
        let present = input.read()?;
        let judge = Judge::new(self, input, &present, budget);
        let region = within(limits.seconds * REGION_SHARE, budget, |share| judge.region(&[], share));
        let values = self.nearest(region.as_ref(), |value| judge.judge(value, budget));
        if let Some(cause) = budget.stopped().filter(|_| values.is_empty() && region.is_none()) {
            return Err(cause.to_string());
        }
        let (rejected, network) = (judge.rejected.get(), &present.networks[present.checks[self.check].network.index()]);
        let final_mode = network.final_modes().first().map(|(automaton, mode)| {
            let automaton = network.automaton(*automaton);
            format!("{}.{}", automaton.name, automaton.modes[mode.index()].name)
        });
        if values.is_empty() {
            return Ok(Mending { region, remedies: Vec::new(), rejected, final_mode });
        }
        let others = Others::new(input, &present, self.check, limits.seconds * OTHERS_SHARE, budget);
        let remedy = |value| Some(Remedy { value, effects: others.effects(&judge.model_with(value)?, budget) });
        let mut remedies: Vec<Remedy> = values.into_iter().filter_map(remedy).collect();
        if remedies.iter().all(|remedy| remedy.broken() > 0) {
            let seek = |share: &Budget| self.harmless(&judge, &others, region.is_some(), share);
            remedies.extend(within(limits.seconds * HARMLESS_SHARE, budget, seek));
        }
        remedies.sort_by_key(|remedy| (remedy.broken(), remedy.effects.len()));
        Ok(Mending { region, remedies, rejected, final_mode })
    }

    fn check_in(&self, model: &Model) -> Option<usize> {
        Check::find(&model.checks, &self.check_name, self.check)
    }

    /// The nearest comes first.
    fn nearest(&self, region: Option<&ParameterSet>, judge: impl Fn(f64) -> Judgement) -> Vec<f64> {
        let mends = |value| judge(value) == Judgement::Mends;
        let mut values = region.map(|region| self.nearest_in(region, mends)).unwrap_or_default();
        if values.is_empty() && !region.is_some_and(ParameterSet::is_empty) {
            values.extend(trial::nearest(self.present, &self.searched(), judge));
        }
        values
    }

    /// A value that mends the check, and with which the others still hold.
    fn harmless(&self, judge: &Judge, others: &Others, is_parameter: bool, budget: &Budget) -> Option<Remedy> {
        let known = RefCell::new(FxHashMap::<u64, Effects>::default());
        let spares_others = |value: f64| {
            let Some(model) = judge.model_with(value) else { return false };
            let mut known = known.borrow_mut();
            others.are_spared(known.entry(value.to_bits()).or_insert_with(|| others.effects(&model, budget)))
        };
        let region = is_parameter.then(|| judge.region(&others.holding, budget)).flatten();
        let values = self.nearest(region.as_ref(), |value| match judge.judge(value, budget) {
            Judgement::Mends if !spares_others(value) => Judgement::Spoils,
            // A good value may lie between those that break a check and those that stop time.
            Judgement::Spoils => Judgement::Invalid,
            judgement => judgement,
        });
        let value = *values.first()?;
        Some(Remedy { value, effects: known.take().remove(&value.to_bits())? })
    }

    fn searched(&self) -> RangeInclusive<f64> {
        let reach = (self.present.abs() * REACH).ceil().max(REACH);
        (if self.present < 0.0 { -reach } else { 0.0 })..=reach
    }

    fn searched_text(&self) -> String {
        format!("[{}, {}]", self.searched().start(), self.searched().end())
    }
}

impl Remedy {
    fn broken(&self) -> usize {
        self.effects.iter().filter(|(_, effect)| *effect == Effect::Breaks).count()
    }
}

fn within<T>(seconds: f64, budget: &Budget, work: impl FnOnce(&Budget) -> T) -> T {
    let share = budget.child();
    share.stopping_after(Some(seconds), || work(&share))
}

/// Only the verdict is wanted.
fn settings_for(check: &Check, input: &Input) -> Settings {
    let mut settings = Settings { options: check.options.or(&input.settings.options), ..input.settings.clone() };
    settings.end_traces = EndTraces::Omitted;
    settings.techniques.insert(MARGIN.into(), false);
    settings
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
    Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?).filter(|value| (value * REACH).is_finite())
}

/// The numbers of decimals to try, starting with as many as `present` needs for at most three significant digits.
fn precisions(present: f64) -> RangeInclusive<usize> {
    let written = present.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let coarsest = written.min((2.0 - present.abs().log10().floor()) as usize);
    coarsest..=coarsest + MORE_DECIMALS
}

/// Never -0.
fn rounded(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0
}

/// The distance between neighbours with this many decimals.
fn unit(decimals: usize) -> f64 {
    0.1f64.powf(decimals as f64).max(f64::MIN_POSITIVE)
}
