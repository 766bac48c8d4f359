//! A family of checks as one result: a curve over its index, and a table of its members.

use maud::{Markup, html};
use surely_checker::{Verdict, summary_of_family};
use surely_model::Check;

use crate::chart::Room;
use crate::controls::{Form, notice, prose};
use crate::experiment::{Experiment, Row, Stage, plot};
use crate::places::Places;
use crate::results::{badge, detail};
use crate::subject::Checked;
use crate::words::{counted, shorten};

/// Those that fail are listed before any other is.
const MOST_ROWS: usize = 200;
const MOST_WARNINGS: usize = 5;

/// None for a check of no family.
pub fn index_names(check: &Check) -> impl Iterator<Item = String> {
    let indices = check.member.iter().flat_map(|member| &member.indices).zip(1..);
    indices.map(|((name, _), rank)| if name.is_empty() { format!("index {rank}") } else { name.clone() })
}

pub fn index_values(check: &Check) -> impl Iterator<Item = String> {
    check.member.iter().flat_map(|member| &member.indices).map(|(_, value)| value.to_string())
}

/// The checks of each statement: a family's members, or one check.
pub(crate) fn statements<'s, 'a>(checks: &'s [Checked<'a>]) -> impl Iterator<Item = &'s [Checked<'a>]> {
    checks.chunk_by(|one, next| one.check.is_beside(next.check) && family_id(one) == family_id(next))
}

/// It keeps what sets the member's id apart, as in `curve (N=3)` where a model is read with several settings.
fn family_id(member: &Checked) -> Option<String> {
    Some(member.id.replacen(&member.check.name, member.check.family()?, 1))
}

pub(crate) struct Family<'s, 'a> {
    pub(crate) name: String,
    members: &'s [Checked<'a>],
}

impl<'s, 'a> Family<'s, 'a> {
    pub(crate) fn of(statement: &'s [Checked<'a>]) -> Option<Self> {
        Some(Self { name: family_id(statement.first()?)?, members: statement })
    }

    /// The first member that fails and has a trace.
    pub(crate) fn example(&self) -> Option<&'s Checked<'a>> {
        self.members.iter().find(|member| fails(member) && member.trace().is_some())
    }

    /// With no form, the plot's switches need no server. `extra` fills the last cell of a member's row.
    pub(crate) fn card(
        &self,
        places: &Places,
        (room, form): (Room, Option<&Form>),
        extra: impl Fn(&Checked) -> Markup,
        more: Markup,
    ) -> Markup {
        let (first, total) = (self.members[0].check, self.members.len());
        let answered: Vec<_> =
            self.members.iter().filter_map(|it| Some((it.check.name.as_str(), it.outcome?))).collect();
        let any = |verdict: &Verdict| answered.iter().any(|(_, outcome)| outcome.standing() == *verdict);
        let worst = [Verdict::Error, Verdict::Violated, Verdict::Unknown].into_iter().find(any);
        let standing =
            worst.or([Verdict::Value, Verdict::Holds].into_iter().find(|it| answered.len() == total && any(it)));
        let mut warnings = Vec::new();
        for warning in answered.iter().flat_map(|(_, outcome)| &outcome.warnings).map(|it| &it.message) {
            warnings.extend((warnings.len() < MOST_WARNINGS && !warnings.contains(&warning)).then_some(warning));
        }
        html! {
            section class={ "result family stack " @if let Some(standing) = standing { (standing) } } {
                header .toolbar {
                    h2 { (shorten(&self.name, 120)) }
                    @if !answered.is_empty() { span .answer { (prose(&summary_of_family(&answered))) } }
                    @if self.members.iter().any(|member| member.running) {
                        progress max=(total) value=(answered.len()) {}
                        span .hint { (answered.len()) " of " (total) }
                    } @else if answered.len() < total {
                        span .hint { (total - answered.len()) " not checked" }
                    }
                }
                code .hint role="link" data-item data-at=(places.at([first.span])) { (places.excerpt(first.span, 400)) }
                @if !answered.is_empty() { (plot(&self.experiment(), room, form)) (self.table(extra)) }
                @for warning in warnings { (notice(warning)) }
                (more)
            }
        }
    }

    fn experiment(&self) -> Experiment {
        let row = |member: &Checked| Row {
            values: index_values(member.check).collect(),
            outcome: member.outcome.map(|outcome| Ok(outcome.clone().without_traces())),
        };
        let (constants, rows) = (index_names(self.members[0].check).collect(), self.members.iter().map(row).collect());
        Experiment { check: self.name.clone(), constants, rows, stage: Stage::Ended }
    }

    fn table(&self, extra: impl Fn(&Checked) -> Markup) -> Markup {
        let mut listed: Vec<_> = self.members.iter().filter_map(|it| Some((it, it.outcome?))).enumerate().collect();
        let answered = listed.len();
        listed.sort_by_key(|(_, (member, _))| !fails(member));
        listed.truncate(MOST_ROWS);
        listed.sort_by_key(|(position, _)| *position);
        html! {
            .sheet .scroll .members tabindex="0" {
                table {
                    thead { tr {
                        @for name in index_names(self.members[0].check) { th { (name) } }
                        th { "Verdict" } th { "Answer" } th {}
                    } }
                    tbody {
                        @for (_, (member, outcome)) in &listed {
                            tr {
                                @for value in index_values(member.check) { td { (value) } }
                                td { (badge(outcome)) } td .prose { (detail(outcome)) } td { (extra(member)) }
                            }
                        }
                    }
                }
            }
            @if answered > MOST_ROWS {
                (notice(&format!("Listing {MOST_ROWS} of {}, those that fail before the others. `--format csv` has them all.", counted(answered, "member"))))
            }
        }
    }
}

fn fails(member: &Checked) -> bool {
    member.outcome.is_some_and(|outcome| !matches!(outcome.standing(), Verdict::Holds | Verdict::Value))
}
