//! The one way that a value gets into a report.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::engine::Engine;
use crate::format::json;
use crate::model::{Entries, KeyPath, Node, Secrets, Syntax, Text, Value};
use crate::source::Reader;

pub const MASKED: &str = "<masked>";

/// `None` shows everything.
#[derive(Clone, Default)]
pub struct Mask(Option<Secrets>);

impl Mask {
    pub fn new(engine: &Engine, reader: &Reader, view: &str, show_secrets: bool) -> Mask {
        Mask((!show_secrets).then(|| reader.for_masking(|| engine.system.secrets(reader, view))))
    }

    /// Hides what either hides.
    pub fn and(mut self, other: Mask) -> Mask {
        if let (Some(own), Some(other)) = (&mut self.0, other.0) {
            own.fields.extend(other.fields);
            own.fields.sort();
            own.fields.dedup();
        }
        self
    }

    pub fn secrets(&self) -> Option<&Secrets> {
        self.0.as_ref()
    }

    /// Whether all the values of one key are secret. One encrypted value gives away what the clear ones are.
    pub fn hides<'a>(&self, path: &[Text], values: impl IntoIterator<Item = &'a Node>) -> bool {
        self.0.as_ref().is_some_and(|secrets| secrets.covers(path) || values.into_iter().any(Secrets::is_secret_node))
    }

    /// `is_hidden` comes from [`Mask::hides`]. Secrets further down in a list or map are masked either way.
    pub fn show(&self, syntax: Syntax, path: &[Text], node: &Node, is_hidden: bool) -> Shown {
        // Only a list or a map needs its path.
        let mut path = if node.value.is_container() { path.into() } else { KeyPath::new() };
        Shown { value: self.masked(&mut path, node, is_hidden), syntax }
    }

    fn masked(&self, path: &mut KeyPath, node: &Node, is_hidden: bool) -> Value {
        let mut below = |name: Text, child: &Node| {
            path.push(name);
            let value = self.masked(path, child, is_hidden || self.hides(path, [child]));
            path.pop();
            Node::new(value, child.origin.clone())
        };
        match &node.value {
            value if self.0.is_none() => value.clone(),
            _ if node.has_secret_keys() => Value::string(MASKED),
            Value::Map(map) => Value::Map(
                map.iter()
                    .map(|(key, child)| (key.clone(), below(key.name.clone(), child)))
                    .collect::<Entries>()
                    .into(),
            ),
            Value::List(_) => Value::list(node.children().map(|(name, child)| below(name, child)).collect()),
            value if is_hidden && !Secrets::is_harmless(value) => Value::string(MASKED),
            value => value.clone(),
        }
    }
}

/// A value that is fit to report.
#[derive(Clone)]
pub struct Shown {
    value: Value,
    syntax: Syntax,
}

impl Shown {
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
            Value::String(text) if *text == *MASKED => formatter.write_str(MASKED),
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
        if super::html::is_rendering() { serializer.collect_str(self) } else { Data(&self.value).serialize(serializer) }
    }
}

struct Data<'a>(&'a Value);

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) => serializer.serialize_str(&text.lossy()),
            other => serde_json::value::RawValue::from_string(json::compact(other))
                .map_err(serde::ser::Error::custom)?
                .serialize(serializer),
        }
    }
}
