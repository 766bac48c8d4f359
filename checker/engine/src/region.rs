//! Sets of parameter values. They print as `.sure` predicates.

use std::fmt;

use num_traits::{Signed, Zero};
use serde::{Deserialize, Serialize};
use surely_model::{Comparison, Rational, Value};

use crate::survey::Projection;

/// A number with more decimals is written as a fraction.
const MAX_DECIMALS: usize = 9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub aim: Aim,
    /// The values with which the check is proved to hold.
    pub safe: ParameterSet,
    /// Those with which it is proved to be violated.
    pub violating: ParameterSet,
    /// What a search that was stopped early left open.
    pub undecided: Option<ParameterSet>,
    /// The three parts on the plane of the parameters, when there are two.
    pub plot: Option<Projection>,
    /// With the set that the check expects. None if it expects none, or the two cannot be compared.
    pub agreement: Option<Agreement>,
}

/// What the values of a region achieve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aim {
    Safety,
    Reachability,
}

/// Each text gives the parameters one value, as in "low = 1, high = 5/2".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Agreement {
    Same,
    /// It is expected, and not in the region.
    Lacks(String),
    /// It is in the region, and not expected.
    Exceeds(String),
}

impl Aim {
    /// The words for the values in the region, and for the others.
    pub fn words(self) -> [&'static str; 2] {
        match self {
            Self::Safety => ["safe", "unsafe"],
            Self::Reachability => ["reachable", "unreachable"],
        }
    }
}

/// The values that satisfy all of `common`, and all of one of the `alternatives`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParameterSet {
    pub common: Vec<Inequality>,
    /// None is empty, so a set with any has a value.
    pub alternatives: Vec<Vec<Inequality>>,
}

/// `left` compared with `right + constant`. Each side is a sum of parameters, by name, with positive factors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inequality {
    pub left: Vec<(Value, String)>,
    pub comparison: Comparison,
    pub right: Vec<(Value, String)>,
    pub constant: Value,
}

impl ParameterSet {
    pub fn is_empty(&self) -> bool {
        self.alternatives.is_empty()
    }

    /// The ends of each alternative, rounded to the nearest double. None if the set speaks of another parameter.
    pub fn spans(&self, name: &str) -> Option<Vec<(f64, f64)>> {
        let narrow = |(low, high): (f64, f64), bound: &Inequality| {
            let ([(factor, own)], []) = (&bound.left[..], &bound.right[..]) else { return None };
            let at = bound.constant.over(factor).ok().filter(|_| own == name)?.to_f64();
            Some(match bound.comparison {
                Comparison::Lt | Comparison::Le => (low, high.min(at)),
                Comparison::Gt | Comparison::Ge => (low.max(at), high),
                Comparison::Eq => (at, at),
                Comparison::Ne => (low, high),
            })
        };
        let everything = (f64::NEG_INFINITY, f64::INFINITY);
        self.alternatives.iter().map(|own| self.common.iter().chain(own).try_fold(everything, narrow)).collect()
    }
}

impl fmt::Display for ParameterSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = |parts: &[Inequality]| match parts {
            [] => "true".into(),
            _ => parts.iter().map(Inequality::to_string).collect::<Vec<_>>().join(" and "),
        };
        let grouped = |own: &Vec<Inequality>| if own.len() > 1 { format!("({})", all(own)) } else { all(own) };
        match self.alternatives.as_slice() {
            [] => out.write_str("false"),
            [only] => out.write_str(&all(&[&self.common[..], only].concat())),
            several => {
                let any = several.iter().map(grouped).collect::<Vec<_>>().join(" or ");
                if self.common.is_empty() {
                    out.write_str(&any)
                } else {
                    write!(out, "({any}) and {}", all(&self.common))
                }
            }
        }
    }
}

impl fmt::Display for Inequality {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sum = |side: &[(Value, String)]| {
            let term = |(factor, name): &(Value, String)| match factor {
                Value::Int(1) => name.clone(),
                _ => format!("{factor} * {name}"),
            };
            side.iter().map(term).collect::<Vec<_>>().join(" + ")
        };
        let constant = self.constant.to_rational();
        let (sign, size) = (if constant.is_negative() { "-" } else { "" }, number(&constant.abs()));
        write!(out, "{} {} ", sum(&self.left), self.comparison.symbol())?;
        match sum(&self.right) {
            terms if terms.is_empty() => write!(out, "{sign}{size}"),
            terms if constant.is_zero() => out.write_str(&terms),
            terms => write!(out, "{terms} {} {size}", if sign.is_empty() { "+" } else { sign }),
        }
    }
}

/// `size` is not negative.
fn number(size: &Rational) -> String {
    let shifted = |decimals: usize| (decimals, size * Value::Int(10).to_rational().pow(decimals as i32));
    match (0..=MAX_DECIMALS).map(shifted).find(|(_, digits)| digits.is_integer()) {
        Some((decimals @ 1.., digits)) => {
            let digits = format!("{:0>1$}", digits.to_integer().to_string(), decimals + 1);
            let (whole, fraction) = digits.split_at(digits.len() - decimals);
            format!("{whole}.{fraction}")
        }
        _ => size.to_string(),
    }
}
