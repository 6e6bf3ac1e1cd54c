//! What counts as a secret. Nothing outside this folder has a rule about it.
//!
//! Four things can give a secret away. `names` judges a key by its name and by what the source declares. `text` finds
//! credentials inside any text, by their shape or their surroundings. `references` knows what only points to a secret.
//! `marks` is the pass over a document that follows a secret into other keys. [`secret_parts`] puts them together
//! for one value, and `report::Mask` is the one place that shows the result.

mod marks;
mod names;
mod references;
mod shapes;
#[cfg(test)]
mod tests;
mod text;
mod words;

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

pub use marks::Marks;
pub(super) use marks::in_broken_settings;
pub use names::{Declared, DeclaredField, Secrecy};

use super::{Node, Step, Value};
use text::Scan;

pub const MASKED: &str = "<masked>";

/// The stretch of a text that is secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub range: Range<usize>,
    /// It is surely a credential in clear text, and is not masked out of doubt.
    pub is_exposed: bool,
}

/// The secret parts of a text under a name of this secrecy.
pub fn secret_parts(text: &[u8], secrecy: Secrecy) -> Vec<Part> {
    if shapes::is_switch(text) {
        return Vec::new();
    }
    let is_whole_secret = match secrecy {
        Secrecy::Secret => !shapes::hides_nothing(text),
        Secrecy::Likely => !shapes::hides_nothing(text) && !shapes::is_ordinary(text),
        Secrecy::Possible => shapes::is_like_a_password(text),
        _ => false,
    };
    if is_whole_secret {
        let is_exposed = secrecy == Secrecy::Secret && shapes::is_clear_credential(text);
        let literals = references::literal_parts(text).into_iter();
        return literals.map(|range| Part { is_exposed: is_exposed && range.len() == text.len(), range }).collect();
    }
    let scan = match secrecy {
        Secrecy::Rule => Scan::Rule,
        Secrecy::Public => Scan::Public,
        Secrecy::Webhook => Scan::Webhook,
        _ => Scan::Value,
    };
    text::credentials_in(text, scan)
}

/// Whether a value that is not text, such as a number, is secret under a name of this secrecy.
pub fn hides_other(value: &Value, secrecy: Secrecy) -> bool {
    match value {
        Value::Vault(_) => true,
        Value::Integer(digits) if secrecy == Secrecy::Likely => digits.len() > 5,
        Value::Integer(digits) => secrecy == Secrecy::Secret && !shapes::is_switch(digits),
        Value::Float(_) | Value::Timestamp(_) => secrecy == Secrecy::Secret,
        _ => false,
    }
}

/// `text` with each of these ranges replaced. They may overlap, and be in any order.
pub fn masked(text: &[u8], mut ranges: Vec<Range<usize>>) -> Vec<u8> {
    ranges.sort_by_key(|range| range.start);
    let (mut shown, mut done) = (Vec::new(), 0);
    for range in ranges {
        if range.start > done || shown.is_empty() {
            shown.extend_from_slice(&text[done..range.start]);
            shown.extend_from_slice(MASKED.as_bytes());
        }
        done = done.max(range.end);
    }
    shown.extend_from_slice(&text[done..]);
    shown
}

/// A message, a heading or a key's name, without the credentials that stand in it.
pub fn without_credentials(message: &str) -> Cow<'_, str> {
    let ranges = credentials_in_message(message.as_bytes());
    if ranges.is_empty() {
        return message.into();
    }
    masked(message.as_bytes(), ranges).to_str_lossy().into_owned().into()
}

pub fn credentials_in_message(message: &[u8]) -> Vec<Range<usize>> {
    text::credentials_in(message, Scan::Message).into_iter().map(|part| part.range).collect()
}

/// Whether a value is a secret from end to end under any name, which shows that its key holds secrets.
pub fn is_secret_by_nature(node: &Node, secrecy: Secrecy) -> bool {
    let is_whole = |text: &[u8]| secret_parts(text, secrecy).iter().any(|part| part.range.len() == text.len());
    is_encrypted(&node.value)
        || node.history().iter().any(|step| matches!(step, Step::Sensitive))
        || secrecy < Secrecy::Possible && node.as_text().is_some_and(|text| is_whole(text))
}

pub fn is_encrypted(value: &Value) -> bool {
    match value {
        Value::String(text) => shapes::is_encrypted(text),
        other => matches!(other, Value::Vault(_)),
    }
}

/// Whether these different values may stand for the same secret, since one of them is encrypted.
pub fn are_incomparable<'a>(values: impl Iterator<Item = &'a Value> + Clone) -> bool {
    let may_be_secret = |value: &&Value| match value {
        Value::String(text) => !shapes::is_switch(text),
        other => !matches!(other, Value::Null | Value::Bool(_) | Value::Error(_)),
    };
    values.clone().filter(may_be_secret).count() > 1 && values.into_iter().any(is_encrypted)
}
