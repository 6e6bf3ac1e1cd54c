//! A value that has been through a mask, and so is fit to report.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::format::json;
use crate::model::secrets::MASKED;
use crate::model::{Syntax, Value};

#[derive(Clone, PartialEq)]
pub struct Shown {
    value: Value,
    syntax: Syntax,
    is_masked_whole: bool,
}

impl Shown {
    /// For `Mask` alone. With no value, all of it is masked.
    pub(super) fn new(value: Option<Value>, syntax: Syntax) -> Shown {
        Shown { is_masked_whole: value.is_none(), value: value.unwrap_or_else(|| Value::string(MASKED)), syntax }
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// For a report in which the value is not the point: a long one is cut, and says so.
    pub fn brief(&self) -> String {
        const LONGEST: usize = 240;
        let text = self.to_string();
        match text.split_at(text.floor_char_boundary(LONGEST)) {
            (start, rest) if rest.len() > 40 => format!("{start} ... ({} more characters)", rest.chars().count()),
            _ => text,
        }
    }

    /// The whole value on one line, with a string as it is.
    pub fn whole(&self) -> String {
        if self.value.is_container() { json::compact(&self.value) } else { self.bare() }
    }

    /// A string as it is, even when empty.
    pub fn bare(&self) -> String {
        if let Value::String(text) = &self.value { text.to_string() } else { self.to_string() }
    }
}

impl fmt::Display for Shown {
    /// Splunk's strings are bare. Nested data is JSON, so that `"1"`, `1`, `""` and `null` differ.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const LONGEST_CONTAINER: usize = 200;
        match &self.value {
            _ if self.is_masked_whole => formatter.write_str(MASKED),
            Value::String(text) if self.syntax == Syntax::Conf && text.is_empty() => formatter.write_str("(empty)"),
            Value::String(text) if self.syntax == Syntax::Conf => text.fmt(formatter),
            Value::Error(cause) => write!(formatter, "error: {cause}"),
            value => match json::compact(value) {
                long if value.is_container() && long.len() > LONGEST_CONTAINER => {
                    write!(formatter, "{} ...", &long[..long.floor_char_boundary(LONGEST_CONTAINER)])
                }
                text => formatter.write_str(&text),
            },
        }
    }
}

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::String(text) => serializer.serialize_str(&text.lossy()),
            other => serde_json::value::RawValue::from_string(json::compact(other))
                .map_err(serde::ser::Error::custom)?
                .serialize(serializer),
        }
    }
}
