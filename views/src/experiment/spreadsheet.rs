//! Answers as CSV.

use std::io;

use surely_checker::Outcome;

use super::Experiment;

/// Each line has the cells that tell its setting, and then a check with its answer.
pub struct Spreadsheet(csv::Writer<Vec<u8>>);

impl Spreadsheet {
    pub fn new<'a>(headings: impl Iterator<Item = &'a str>) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let columns = ["check", "verdict", "value", "low", "high", "confidence", "summary"];
        writer.write_record(headings.chain(columns).map(inert))?;
        Ok(Self(writer))
    }

    /// An error says why the check could not run.
    pub fn add<'a>(
        &mut self,
        setting: impl Iterator<Item = &'a str>,
        check: &'a str,
        outcome: &Result<Outcome, String>,
    ) -> io::Result<()> {
        let answer = match outcome {
            Err(reason) => ["error", "", "", "", "", reason].map(str::to_owned),
            Ok(outcome) => {
                let (low, high) = outcome.bounds().unzip();
                let [value, low, high, confidence] = [outcome.value(), low, high, outcome.confidence()]
                    .map(|number| number.map(|number| format!("{number:?}")).unwrap_or_default());
                [outcome.verdict().to_string(), value, low, high, confidence, outcome.summary()]
            }
        };
        Ok(self.0.write_record(setting.chain([check]).map(inert).chain(answer.iter().map(|cell| inert(cell))))?)
    }

    pub fn text(mut self) -> io::Result<String> {
        self.0.flush()?;
        Ok(String::from_utf8_lossy(self.0.get_ref()).into_owned())
    }
}

impl Experiment {
    /// One line for each setting that has been checked.
    pub fn csv(&self) -> io::Result<String> {
        let mut sheet = Spreadsheet::new(self.constants.iter().map(String::as_str))?;
        for (values, outcome) in self.rows.iter().filter_map(|row| Some((&row.values, row.outcome.as_ref()?))) {
            sheet.add(values.iter().map(String::as_str), &self.check, outcome)?;
        }
        sheet.text()
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn inert(cell: &str) -> String {
    let formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && !cell.parse().is_ok_and(f64::is_finite);
    if formula { format!("'{cell}") } else { cell.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Row, Stage};

    #[test]
    fn formulas_stay_text_and_negative_numbers_stay_numbers() {
        let row = |value: &str| Row { values: vec![value.into()], outcome: Some(Err("@SUM(1,\"2\")".into())) };
        let rows = ["-0.5", "-1/3", " +A1"].map(row).into();
        let experiment = Experiment { check: "=1+1".into(), constants: vec!["N".into()], rows, stage: Stage::Ended };
        let text = experiment.csv().unwrap();
        let expected = ["-0.5", "'-1/3", "' +A1"].map(|first| format!(r#"{first},'=1+1,error,,,,,"'@SUM(1,""2"")""#));
        assert_eq!(text.lines().skip(1).collect::<Vec<_>>(), expected);
    }
}
