//! The inputs of a view, and their values as the page sends them back.

use std::collections::BTreeMap;
use std::str::FromStr;

use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use crate::chart::Room;

/// The state of a view's page.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Form {
    /// The value of each input, by its name.
    #[serde(default)]
    pub fields: BTreeMap<String, String>,
    /// The button that was just pressed.
    pub press: Option<String>,
    /// The room for pictures, in pixels.
    pub width: u32,
}

impl Form {
    /// With none, the field is missing or blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, name: &str, value: String) {
        self.fields.insert(name.to_owned(), value);
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    pub(crate) fn room(&self) -> Room {
        Room::Exactly(self.picture_width())
    }

    pub(crate) fn picture_width(&self) -> u32 {
        self.width.clamp(280, 1100)
    }
}

/// Each option is a value and its label.
pub(crate) fn select<'a>(
    name: &str,
    label: &str,
    options: impl IntoIterator<Item = (impl AsRef<str>, &'a str)>,
    chosen: &str,
) -> Markup {
    html! { label { (label) " " select id=(name) name=(name) { (list(options, chosen)) } } }
}

/// In a report, it picks among the spare drawings of a `Room`.
pub(crate) fn redraw<'a>(label: &str, options: impl IntoIterator<Item = (&'a str, &'a str)>, chosen: &str) -> Markup {
    html! { label { (label) " " select data-redraw autocomplete="off" { (list(options, chosen)) } } }
}

fn list<'a>(options: impl IntoIterator<Item = (impl AsRef<str>, &'a str)>, chosen: &str) -> Markup {
    html! { @for (value, text) in options { option value=(value.as_ref()) selected[value.as_ref() == chosen] { (text) } } }
}

/// Enter in the field presses the button `press`.
pub(crate) fn text_field(name: &str, label: &str, value: &str, example: &str, press: &str) -> Markup {
    html! {
        label {
            (label) " "
            input id=(name) name=(name) type="text" value=(value) placeholder=(example) data-enter=(press)
                spellcheck="false";
        }
    }
}

pub(crate) fn button(press: &str, label: &str, enabled: bool) -> Markup {
    html! { button id={ "press-" (press) } data-press=(press) disabled[!enabled] { (label) } }
}

/// A switch that the stylesheet reads. If it `is_field`, it also goes to the server, as `on` or `off`.
pub(crate) fn toggle(name: &str, label: &str, on: bool, is_field: bool) -> Markup {
    let field = is_field.then_some(name);
    html! { label { input type="checkbox" data-toggle=(name) id=[field] name=[field] checked[on]; " " (label) } }
}

/// A message, in which backticks enclose code.
pub(crate) fn prose(text: &str) -> Markup {
    html! { @for (index, piece) in text.split('`').enumerate() { @if index % 2 == 1 { code { (piece) } } @else { (piece) } } }
}

pub(crate) fn notice(text: &str) -> Markup {
    html! { p .notice { (prose(text)) } }
}

/// Stands in for a picture that there is nothing to draw in.
pub(crate) fn placeholder(text: &str) -> Markup {
    html! { p .placeholder { (prose(text)) } }
}
