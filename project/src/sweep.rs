//! Values for constants, as in `N=3`, `N=2:10`, `P=0.1:0.1:0.9`, `R=1e-6:x10:1e-2` and `K=1,4,16`.

use std::fmt;
use surely_lang::parse_decimal;
use surely_model::Value;

use crate::table_name;

const MOST_SETTINGS: usize = 100_000;
/// Powers of a factor such as 1.1 would gain a digit with each step.
const DIGITS_OF_A_POWER: usize = 12;

/// Names of constants, each with the text of its value.
pub type Setting = Vec<(String, String)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sweep {
    constants: Vec<Constant>,
}

#[derive(Clone, Debug, PartialEq)]
struct Constant {
    name: String,
    values: Vec<String>,
    /// The values and ranges as they were written.
    items: Vec<String>,
}

/// `T[1, 2]` is also written `T[1][2]`.
fn is_same(left: &str, right: &str) -> bool {
    let plain = |name: &str| name.replace(' ', "").replace("][", ",");
    plain(left) == plain(right)
}

impl Sweep {
    /// Commas part the constants, and also the values of one.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut sweep = Self::default();
        let mut depth = 0i32;
        let parts_items = |character| {
            depth += i32::from(character == '[') - i32::from(character == ']');
            character == ',' && depth == 0
        };
        for item in text.split(parts_items).map(str::trim).filter(|item| !item.is_empty()) {
            let values = match item.split_once('=').map(|(name, values)| (name.trim(), values.trim())) {
                Some((name, _)) if sweep.names().any(|earlier| is_same(earlier, name)) => {
                    return Err(format!("`{name}` is given twice"));
                }
                Some(("", _) | (_, "")) => return Err(format!("`{item}` is not of the form NAME=VALUE")),
                Some((name, values)) => {
                    sweep.constants.push(Constant { name: name.to_owned(), values: Vec::new(), items: Vec::new() });
                    values
                }
                None => item,
            };
            let last = sweep.constants.last_mut().ok_or_else(|| format!("`{item}` is not of the form NAME=VALUE"))?;
            last.values.extend(if values.contains(':') { range(values)? } else { vec![values.to_owned()] });
            last.items.push(values.to_owned());
            if sweep.size() > MOST_SETTINGS {
                return Err(too_many());
            }
        }
        Ok(sweep)
    }

    /// This sweep, after those constants of `weaker` that it does not name.
    pub fn or(&self, weaker: &Self) -> Result<Self, String> {
        let others = weaker.constants.iter().filter(|constant| !self.sets(&constant.name));
        let both = Self { constants: others.chain(&self.constants).cloned().collect() };
        if both.size() > MOST_SETTINGS { Err(too_many()) } else { Ok(both) }
    }

    /// With only the constants that are wanted.
    pub fn restricted(&self, is_wanted: impl Fn(&str) -> bool) -> Self {
        Self { constants: self.constants.iter().filter(|constant| is_wanted(&constant.name)).cloned().collect() }
    }

    /// The number of its settings.
    pub fn size(&self) -> usize {
        self.constants.iter().fold(1, |count, constant| count.saturating_mul(constant.values.len()))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.constants.iter().map(|constant| constant.name.as_str())
    }

    /// Whether it gives the constant a value or, for an entry, its whole table.
    fn sets(&self, name: &str) -> bool {
        self.names().any(|own| is_same(own, name) || own == table_name(name))
    }

    /// The names of the constants that take more than one value.
    pub fn varied(&self) -> Vec<&str> {
        self.constants.iter().filter(|it| it.values.len() > 1).map(|constant| constant.name.as_str()).collect()
    }

    pub fn first(&self) -> Setting {
        self.constants.iter().map(|constant| (constant.name.clone(), constant.values[0].clone())).collect()
    }

    /// The values of one constant, as they were written.
    pub fn text_of(&self, name: &str) -> Option<String> {
        self.constants.iter().find(|constant| constant.name == name).map(|constant| constant.items.join(","))
    }

    /// At least one. The last constant changes fastest, and `weaker` fills in those that the sweep does not name.
    pub fn settings(&self, weaker: &[(String, String)]) -> Vec<Setting> {
        let start: Setting = weaker.iter().filter(|(name, _)| !self.sets(name)).cloned().collect();
        self.constants.iter().fold(vec![start], |settings, Constant { name, values, .. }| {
            let extended = |setting: Setting| {
                values.iter().map(move |value| [&setting[..], &[(name.clone(), value.clone())]].concat())
            };
            settings.into_iter().flat_map(extended).collect()
        })
    }
}

/// As `parse` reads it.
impl fmt::Display for Sweep {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.constants.iter().map(|constant| format!("{}={}", constant.name, constant.items.join(",")));
        out.write_str(&each.collect::<Vec<_>>().join(", "))
    }
}

fn too_many() -> String {
    format!("the values make more than the limit of {MOST_SETTINGS} settings")
}

fn range(text: &str) -> Result<Vec<String>, String> {
    match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        [first, step, last] if let Some(factor) = step.strip_prefix('x') => powers(text, [first, factor, last]),
        _ => sums(text),
    }
}

fn no_range(text: &str) -> String {
    format!("`{text}` is not a range such as 2:10, 0.1:0.1:0.9 or 1e-6:x10:1e-2")
}

/// `first:xfactor:last`, whose values lie evenly on a logarithmic axis.
fn powers(text: &str, parts: [&str; 3]) -> Result<Vec<String>, String> {
    let [Some(first), Some(factor), Some(last)] = parts.map(|part| Some(parse_decimal(part)?.to_f64())) else {
        return Err(no_range(text));
    };
    if factor == 1.0 || ![first, factor, last].iter().all(|number| number.is_normal() && *number > 0.0) {
        return Err(format!("the ends and the factor of `{text}` must be positive, and the factor must not be 1"));
    }
    // The last value must not be lost to the rounding of a logarithm.
    let steps = ((last.ln() - first.ln()) / factor.ln() + 1e-9).floor();
    if steps < 0.0 {
        return Err(format!("the range `{text}` is empty"));
    }
    if steps >= MOST_SETTINGS as f64 {
        return Err(too_many());
    }
    let value = |step: u32| {
        // In two halves, since the whole power may overflow where the value does not.
        let half = factor.powf(f64::from(step) / 2.0);
        let value: f64 = format!("{:.*e}", DIGITS_OF_A_POWER - 1, first * half * half).parse().unwrap_or(first);
        if (1e-4..1e15).contains(&value) { value.to_string() } else { format!("{value:e}") }
    };
    Ok((0..=steps as u32).map(value).collect())
}

/// `first:last` or `first:step:last`, in exact arithmetic.
fn sums(text: &str) -> Result<Vec<String>, String> {
    let numbers: Option<Vec<Value>> = text.split(':').map(|part| parse_decimal(part.trim())).collect();
    let (first, step, last) = match numbers.as_deref() {
        Some([first, last]) => (first, &Value::Int(1), last),
        Some([first, step, last]) => (first, step, last),
        _ => return Err(no_range(text)),
    };
    let steps = last.minus(first).over(step).map_err(|_| format!("the step of `{text}` is 0"))?;
    if steps.compare(&Value::Int(0)).is_lt() {
        return Err(format!("the range `{text}` is empty"));
    }
    let steps = Value::from(steps.to_rational().floor()).to_int().filter(|steps| *steps < MOST_SETTINGS as i64);
    Ok((0..=steps.ok_or_else(too_many)?)
        .map(|count| decimal_text(&first.plus(&step.times(&Value::Int(count)))))
        .collect())
}

/// Sums of decimals are decimals, so the loop ends.
fn decimal_text(value: &Value) -> String {
    let (mut scaled, mut places) = (value.clone(), 0);
    while !scaled.to_rational().is_integer() {
        (scaled, places) = (scaled.times(&Value::Int(10)), places + 1);
    }
    let digits = scaled.to_string();
    let (sign, digits) = digits.split_at(usize::from(digits.starts_with('-')));
    let digits = format!("{digits:0>width$}", width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    if places == 0 { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> Result<String, String> {
        let show = |setting: Setting| {
            setting.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
        };
        Ok(Sweep::parse(text)?.settings(&[]).into_iter().map(show).collect::<Vec<_>>().join("; "))
    }

    #[test]
    fn ranges_and_lists_multiply() {
        assert_eq!(shown("N=2:3, K=1,4").as_deref(), Ok("N=2 K=1; N=2 K=4; N=3 K=1; N=3 K=4"));
        assert_eq!(shown("T=[1, 2],[3],P=1/3").as_deref(), Ok("T=[1, 2] P=1/3; T=[3] P=1/3"));
        assert_eq!(shown("").as_deref(), Ok(""));
    }

    #[test]
    fn steps_are_exact() {
        assert_eq!(shown("P=0.1:0.1:0.3").as_deref(), Ok("P=0.1; P=0.2; P=0.3"));
        assert_eq!(shown("P=0.05:-0.05:-0.07").as_deref(), Ok("P=0.05; P=0; P=-0.05"));
    }

    #[test]
    fn a_factor_gives_round_powers_up_to_the_last() {
        assert_eq!(shown("R=1e-6:x10:1e-3").as_deref(), Ok("R=1e-6; R=1e-5; R=0.0001; R=0.001"));
        assert_eq!(shown("N=3:x2:23").as_deref(), Ok("N=3; N=6; N=12"));
        assert_eq!(shown("P=0.9:x0.1:0.009").as_deref(), Ok("P=0.9; P=0.09; P=0.009"));
        let decades = Sweep::parse("R=1e-300:x10:1e300").unwrap().settings(&[]);
        let expected = (-300..=300).map(|power| format!("1e{power}").parse::<f64>().unwrap());
        assert!(decades.iter().map(|setting| setting[0].1.parse::<f64>().unwrap()).eq(expected));
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("3", "NAME=VALUE"),
            ("N=", "NAME=VALUE"),
            ("N=1,N=2", "twice"),
            ("N=3:1", "empty"),
            ("N=1:0:2", "step"),
            ("N=0:x10:5", "positive"),
            ("N=1:x1:5", "not be 1"),
            ("N=5:x2:1", "empty"),
            ("N=1:x1.0000001:1e9", "limit"),
            ("N=a:b", "not a range"),
            ("N=1:1e30", "limit"),
            ("N=1:1000,K=1:1000", "limit"),
        ] {
            assert!(shown(text).is_err_and(|error| error.contains(cause)), "{text}");
        }
    }
}
