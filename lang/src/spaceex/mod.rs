use crate::{Reading, Request, Token};

pub(crate) fn read(_request: Request<'_>) -> Reading {
    Reading::default()
}

pub(crate) fn tokens(_text: &str) -> Vec<Token> {
    Vec::new()
}
