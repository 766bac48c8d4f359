use crate::{Reading, Request, Token};

pub(crate) fn read(_request: Request<'_>) -> Reading {
    Reading::default()
}

pub(crate) fn tokens(_text: &str) -> Vec<Token> {
    Vec::new()
}

/// The text of a `.sure` file laid out in the standard way, or its syntax errors.
pub fn format(text: &str) -> Result<String, Vec<surely_model::Diagnostic>> {
    Ok(text.to_owned())
}
