//! `NAME = value;`. Two options change what a program means; the others steer another tool's search.

use surely_model::{Diagnostic, Value};

use super::Reader;
use crate::constraint::{Grammar, Kind, Parsed};

pub(super) struct Options {
    /// A controlled variable that a `do` leaves out keeps its value.
    pub fill_jumps: bool,
    pub time_passes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { fill_jumps: false, time_passes: true }
    }
}

pub(super) const OPTIONS: [&str; 30] = [
    "PARSER_FIX_DPOST",
    "REACH_USE_TIME_ELAPSE",
    "ELAPSE_TIME",
    "REACH_MAX_ITER",
    "REACH_USE_CONVEX_HULL",
    "USE_CONVEX_HULL",
    "REACH_USE_CONSTRAINT_HULL",
    "REACH_USE_BBOX",
    "REACH_USE_BBOX_ITER",
    "REACH_STOP_USE_CONVEX_HULL_ITER",
    "REACH_STOP_USE_CONVEX_HULL_SETTLE",
    "CONSTRAINT_BITSIZE",
    "REACH_CONSTRAINT_LIMIT",
    "TP_CONSTRAINT_LIMIT",
    "REACH_CONSTRAINT_TRIGGER",
    "REACH_BITSIZE_TRIGGER",
    "POLY_KIND",
    "SEARCH_METHOD",
    "SEARCH_METHOD_TOPSORT_TOKENS",
    "REACH_CHEAP_CONTAINS",
    "CHEAP_CONTAIN_RETURN_OTHERS",
    "REACH_CHEAP_CONTAINS_USE_BBOX",
    "MAINTAIN_BOXED_CCVS",
    "MEMORY_MODE",
    "MINIMIZE_FILTER_THRESHOLD",
    "REACH_REPORT_INTERVAL",
    "SNAPSHOT_INTERVAL",
    "REACH_STOP_AT_FORB",
    "LIMIT_CONSTRAINTS_METHOD",
    "REACH_FB_REFINE_METHOD",
];

pub(super) fn is_option(name: &str) -> bool {
    OPTIONS.contains(&name) || ["TIME_POST_", "REFINE_", "PARTITION_"].iter().any(|family| name.starts_with(family))
}

impl Reader<'_> {
    pub(super) fn option(&mut self) -> Parsed<()> {
        let (name, span) = (self.cursor.word(), self.cursor.advance());
        self.cursor.expect(Kind::Equal)?;
        match name {
            "PARSER_FIX_DPOST" => self.options.fill_jumps = self.truth()?,
            "REACH_USE_TIME_ELAPSE" | "ELAPSE_TIME" => self.options.time_passes = self.truth()?,
            "REACH_MAX_ITER" => {
                if self.term()?.constant.compare(&Value::Int(0)).is_gt() {
                    let message = "`REACH_MAX_ITER` does not cut the search: queries are about all reachable states";
                    let warning = Diagnostic::warning("ignored-option", span, message);
                    self.cursor.report(warning.with_help("a time limit bounds a search, and then a query is unknown"));
                }
            }
            "POLY_KIND" if matches!(self.cursor.kind, Kind::Name | Kind::String) => _ = self.cursor.advance(),
            _ if matches!(self.cursor.word(), "true" | "false") => _ = self.cursor.advance(),
            _ => _ = self.term()?,
        }
        Ok(())
    }

    pub(super) fn truth(&mut self) -> Parsed<bool> {
        let word @ ("true" | "false") = self.cursor.word() else {
            return Err(self.cursor.expected("`true` or `false`"));
        };
        self.cursor.advance();
        Ok(word == "true")
    }
}
