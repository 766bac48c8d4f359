//! A set of parameter values as a person would write it: solved, rounded inwards, and of a length to read.
//!
//! `bound` only suggests how to round. Each convex piece is then shown, in exact arithmetic, to keep a value and to lie
//! within the true piece. One that fails gets more digits, and in the end its exact numbers.

mod bound;

use std::fmt;

use surely_engine::{Inequality, ParameterSet};
use surely_linear::Simplex;

use self::bound::Bound;
use crate::decimal::USUAL_DIGITS;

/// The digits to try. With none, nothing is rounded.
const PRECISIONS: [Option<i32>; 4] = [Some(USUAL_DIGITS), Some(2 * USUAL_DIGITS), Some(4 * USUAL_DIGITS), None];
const AND: &str = " and ";
const GAP: &str = "…";
/// A piece has this many times the room, because the start of one is more than the whole, where that of a union is less.
const ROOM_OF_A_PIECE: usize = 4;

pub struct Readable {
    /// In the `.sure` language, but for a gap where it is cut short.
    pub predicate: String,
    /// Says that it is rounded, or cut short. With none, the predicate is exact.
    pub notice: Option<String>,
}

impl Readable {
    /// The characters that suit a line of a terminal or an editor.
    pub const LINE: usize = 160;

    /// It is cut short after about `room` characters.
    pub fn new(set: &ParameterSet, room: usize) -> Self {
        let all = || set.common.iter().chain(set.alternatives.iter().flatten());
        let mut names: Vec<&str> =
            all().flat_map(|it| it.left.iter().chain(&it.right)).map(|(_, name)| name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let writer = Writer { names: &names, room };
        let shown = match set.alternatives.as_slice() {
            [] => return Self { predicate: set.to_string(), notice: None },
            [only] => writer.shown(&[], &[[&set.common[..], only].concat()]),
            several => writer.shown(&set.common, several),
        };
        let (predicate, written, is_too_wide) = writer.text(&shown, shown.alternatives.len() < set.alternatives.len());
        let total = all().count();
        let rest = if is_too_wide { ", and a value must meet the others too" } else { "" };
        let cut = (written < total).then(|| format!("cut short after {written} of {total} comparisons{rest}"));
        let notices: Vec<_> = shown.is_rounded.then(|| "rounded inwards".to_owned()).into_iter().chain(cut).collect();
        Self { predicate, notice: (!notices.is_empty()).then(|| notices.join(", ")) }
    }
}

impl fmt::Display for Readable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.predicate)?;
        self.notice.iter().try_for_each(|notice| write!(out, " ({notice})"))
    }
}

/// The alternatives that there is room for. There is at least one.
struct Shown {
    common: Vec<String>,
    alternatives: Vec<Vec<String>>,
    is_rounded: bool,
}

struct Writer<'a> {
    names: &'a [&'a str],
    room: usize,
}

fn width(comparisons: &[String]) -> usize {
    comparisons.iter().map(|text| text.len() + AND.len()).sum()
}

impl<'a> Writer<'a> {
    fn shown(&self, common: &[Inequality], alternatives: &[Vec<Inequality>]) -> Shown {
        let solved = |parts: &[Inequality]| parts.iter().map(|it| Bound::solved(it, self.names)).collect::<Vec<_>>();
        let texts = |bounds: &[Bound]| bounds.iter().map(Bound::to_string).collect::<Vec<_>>();
        let common = solved(common);
        let attempt = |digits| {
            let shared = self.rounded(&common, &common, digits);
            let mut shown = Shown { common: texts(&shared), alternatives: Vec::new(), is_rounded: shared != common };
            let mut used = width(&shown.common);
            for own in alternatives.iter().map(|own| solved(own)) {
                let exact = [&common[..], &own].concat();
                let mut choices = PRECISIONS.into_iter().map(|digits| self.rounded(&own, &exact, digits));
                let rounded = choices.find(|rounded| self.is_part_of(&[&shared[..], rounded].concat(), &exact))?;
                let text = texts(&rounded);
                used += width(&text);
                if used > self.room && !shown.alternatives.is_empty() {
                    break;
                }
                shown.is_rounded |= rounded != own;
                shown.alternatives.push(text);
            }
            Some(shown)
        };
        PRECISIONS.into_iter().find_map(attempt).expect("an exact piece is a part of itself")
    }

    /// None if no value satisfies them all, or they are not convex.
    fn piece(&self, bounds: &[Bound]) -> Option<Simplex> {
        Simplex::feasible(self.names.len(), &bounds.iter().map(Bound::constraint).collect::<Option<Vec<_>>>()?)
    }

    fn rounded(&self, bounds: &[Bound<'a>], within: &[Bound], digits: Option<i32>) -> Vec<Bound<'a>> {
        match digits.and_then(|digits| Some((digits, self.piece(within)?))) {
            Some((digits, mut piece)) => bounds.iter().map(|bound| bound.rounded(&mut piece, digits)).collect(),
            None => bounds.to_vec(),
        }
    }

    /// An empty piece is no part.
    fn is_part_of(&self, rounded: &[Bound<'a>], exact: &[Bound<'a>]) -> bool {
        let entails_all = |mut piece: Simplex| {
            exact.iter().all(|bound| bound.constraint().is_some_and(|constraint| piece.entails(&constraint)))
        };
        rounded == exact || self.piece(rounded).is_some_and(entails_all)
    }

    /// With the number of comparisons in it, and whether a piece lacks some.
    fn text(&self, Shown { common, alternatives, .. }: &Shown, has_more: bool) -> (String, usize, bool) {
        let (mut written, mut is_too_wide, room) = (0, false, self.room.saturating_mul(ROOM_OF_A_PIECE));
        let mut all = |parts: &[String]| {
            let fitting = (1..=parts.len()).take_while(|count| width(&parts[..*count]) <= room).count();
            is_too_wide |= fitting < parts.len();
            written += fitting;
            let kept = parts[..fitting].iter().map(String::as_str).chain((fitting < parts.len()).then_some(GAP));
            if parts.is_empty() { "true".into() } else { kept.collect::<Vec<_>>().join(AND) }
        };
        let text = match alternatives.as_slice() {
            [only] if !has_more => all(only),
            several => {
                let grouped = |own: &Vec<String>| if own.len() > 1 { format!("({})", all(own)) } else { all(own) };
                let any: Vec<_> = several.iter().map(grouped).chain(has_more.then(|| GAP.into())).collect();
                let any = any.join(" or ");
                if common.is_empty() { any } else { format!("({any}){AND}{}", all(common)) }
            }
        };
        (text, written, is_too_wide)
    }
}
