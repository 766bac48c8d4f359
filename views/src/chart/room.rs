//! Pictures are drawn at their real size, so that their text has the size of the page's. An editor asks again when its
//! width changes. A report cannot, so it carries spare drawings, and its script shows the one that suits.

use maud::{Markup, html};

/// What a telephone leaves for a picture in a card.
const NARROW: u32 = 340;

#[derive(Clone, Copy)]
pub(crate) enum Room {
    Exactly(u32),
    UpTo(u32),
}

impl Room {
    pub(crate) fn fill(self, draw: impl Fn(u32) -> Markup) -> Markup {
        self.fill_for_each(&[""], |width, _| draw(width))
    }

    /// Shows the first setting. A report has the others too, for the `data-redraw` inputs beside it to choose from: a
    /// setting is their values, with spaces between.
    pub(crate) fn fill_for_each(self, settings: &[&str], draw: impl Fn(u32, usize) -> Markup) -> Markup {
        let widths = match self {
            Self::Exactly(width) => return draw(width, 0),
            Self::UpTo(width) => [width].into_iter().chain((width > NARROW).then_some(NARROW)),
        };
        let all = widths.flat_map(|width| settings.iter().enumerate().map(move |setting| (width, setting)));
        let mut variants = all.map(|(width, (position, setting))| {
            html! { .stack data-width=(width) data-setting=(setting) { (draw(width, position)) } }
        });
        html! { .variants { (variants.next().unwrap_or_default()) template { @for spare in variants { (spare) } } } }
    }
}
