//! Values for constants, as in `N=3`, `N=2:10`, `P=0.1:0.1:0.9` and `K=1,4,16`.

use surely_lang::parse_decimal;
use surely_model::Value;

const MOST_SETTINGS: usize = 100_000;

/// Names of constants, each with the text of its value.
pub type Setting = Vec<(String, String)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sweep {
    constants: Vec<(String, Vec<String>)>,
}

impl Sweep {
    /// Commas part the constants, and also the values of one.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut constants: Vec<(String, Vec<String>)> = Vec::new();
        let mut depth = 0i32;
        let parts_items = |character| {
            depth += i32::from(character == '[') - i32::from(character == ']');
            character == ',' && depth == 0
        };
        for item in text.split(parts_items).map(str::trim).filter(|item| !item.is_empty()) {
            let values = match item.split_once('=').map(|(name, values)| (name.trim(), values.trim())) {
                Some((name, _)) if constants.iter().any(|(earlier, _)| earlier == name) => {
                    return Err(format!("`{name}` is given twice"));
                }
                Some(("", _) | (_, "")) => return Err(format!("`{item}` is not of the form NAME=VALUE")),
                Some((name, values)) => {
                    constants.push((name.to_owned(), Vec::new()));
                    values
                }
                None => item,
            };
            let (_, list) = constants.last_mut().ok_or_else(|| format!("`{item}` is not of the form NAME=VALUE"))?;
            list.extend(if values.contains(':') { range(values)? } else { vec![values.to_owned()] });
            if constants.iter().fold(1usize, |count, (_, list)| count.saturating_mul(list.len())) > MOST_SETTINGS {
                return Err(too_many());
            }
        }
        Ok(Self { constants })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.constants.iter().map(|(name, _)| name.as_str())
    }

    /// The names of the constants that take more than one value.
    pub fn varied(&self) -> Vec<&str> {
        self.constants.iter().filter(|(_, values)| values.len() > 1).map(|(name, _)| name.as_str()).collect()
    }

    /// At least one. The last constant changes fastest, and `weaker` fills in those that the sweep does not name.
    pub fn settings(&self, weaker: &[(String, String)]) -> Vec<Setting> {
        let is_unnamed = |(name, _): &&(String, String)| self.constants.iter().all(|(own, _)| own != name);
        let start: Setting = weaker.iter().filter(is_unnamed).cloned().collect();
        self.constants.iter().fold(vec![start], |settings, (name, values)| {
            let extended = |setting: Setting| {
                values.iter().map(move |value| [&setting[..], &[(name.clone(), value.clone())]].concat())
            };
            settings.into_iter().flat_map(extended).collect()
        })
    }
}

fn too_many() -> String {
    format!("the values make more than the limit of {MOST_SETTINGS} settings")
}

/// `first:last` or `first:step:last`, in exact arithmetic.
fn range(text: &str) -> Result<Vec<String>, String> {
    let numbers: Option<Vec<Value>> = text.split(':').map(|part| parse_decimal(part.trim())).collect();
    let (first, step, last) = match numbers.as_deref() {
        Some([first, last]) => (first, &Value::Int(1), last),
        Some([first, step, last]) => (first, step, last),
        _ => return Err(format!("`{text}` is not a range such as 2:10 or 0.1:0.1:0.9")),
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
    fn mistakes_are_named() {
        for (text, cause) in [
            ("3", "NAME=VALUE"),
            ("N=", "NAME=VALUE"),
            ("N=1,N=2", "twice"),
            ("N=3:1", "empty"),
            ("N=1:0:2", "step"),
            ("N=a:b", "not a range"),
            ("N=1:1e30", "limit"),
            ("N=1:1000,K=1:1000", "limit"),
        ] {
            assert!(shown(text).is_err_and(|error| error.contains(cause)), "{text}");
        }
    }
}
