//! What the user is told of the values that were found. `ids` are the names of the checks.

use surely_checker::Readable;

use super::others::Effect;
use super::{Mend, Mending, Remedy};

/// More would not fit on a button.
const MAX_NAMES: usize = 4;

impl Mend {
    pub(crate) fn summary(&self, ids: &[String], mending: &Mending) -> String {
        let Mending { region, remedies, rejected, final_mode } = mending;
        let (name, check, searched) = (&self.name, &ids[self.check], self.searched_text());
        let mut sentences = vec![match (region, remedies.first()) {
            (Some(region), _) if region.is_empty() => format!("No value of `{name}` in {searched} mends `{check}`."),
            (Some(region), _) => {
                let Readable { predicate, notice } = Readable::new(region, Readable::LINE);
                let notice = notice.map(|notice| notice + "; ").unwrap_or_default();
                format!("`{check}` holds where `{predicate}` ({notice}searched: `{name} in {searched}`).")
            }
            (None, Some(Remedy { value, .. })) => {
                format!("`{check}` holds with `{name} = {value}`, which was found by trial.")
            }
            (None, None) => format!("Of the values of `{name}` that were tried in {searched}, none mends `{check}`."),
        }];
        if rejected.stop_time && (region.is_some() || remedies.is_empty()) {
            sentences.push("Values that stop time do not count.".into());
        }
        if let Some(value) = rejected.unsettled.filter(|_| remedies.is_empty()) {
            sentences
                .push(format!("It holds with `{name} = {value}`, but it is not settled whether time then goes on."));
        }
        if let Some(mode) = final_mode.as_ref().filter(|_| !remedies.is_empty()) {
            sentences.push(format!("Time ends in `{mode}`, so make sure that the value does not just end it sooner."));
        }
        for remedy @ Remedy { value, .. } in remedies {
            sentences.extend(remedy.named(Effect::Breaks, ids).map(|it| format!("`{name} = {value}` breaks {it}.")));
            sentences.extend(remedy.doubts(ids).map(|doubts| format!("With `{name} = {value}`, {doubts}.")));
        }
        sentences.join(" ")
    }

    pub(crate) fn title(&self, ids: &[String], check: &str, remedy: &Remedy) -> String {
        let broken = remedy.named(Effect::Breaks, ids).map(|it| format!(" but breaks {it}")).unwrap_or_default();
        let doubts = remedy.doubts(ids).map(|it| format!(" ({it})")).unwrap_or_default();
        format!("Set `{}` to {}, which mends `{check}`{broken}{doubts}", self.name, remedy.value)
    }
}

impl Remedy {
    /// As in "`a`, `b` and `c`".
    fn named(&self, effect: Effect, ids: &[String]) -> Option<String> {
        let checks = self.effects.iter().filter(|(_, own)| *own == effect);
        let mut names: Vec<_> = checks.map(|(check, _)| format!("`{}`", ids[*check])).collect();
        if names.len() > MAX_NAMES {
            let more = names.split_off(MAX_NAMES - 1).len();
            names.push(format!("{more} more"));
        }
        let last = names.pop()?;
        Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
    }

    fn doubts(&self, ids: &[String]) -> Option<String> {
        let doubt = |(effect, when)| Some(format!("{} could not be answered{when}", self.named(effect, ids)?));
        let kinds = [(Effect::OutOfTime, " in time"), (Effect::Unanswered, "")];
        kinds.into_iter().filter_map(doubt).reduce(|first, second| format!("{first}, and {second}"))
    }
}
