//! Data, apart from where it came from.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Map, Node, Text};

/// Equality and hashing look at data only: not at origins, and not at the order of a map's keys.
#[derive(Clone, Debug)]
// With a one-byte tag, every move of a value is an unaligned copy, which stalls the processor.
#[repr(u64)]
pub enum Value {
    Null,
    Bool(bool),
    /// Canonical decimal digits, so that an integer of any size stays exact.
    Integer(Text),
    Float(f64),
    String(Text),
    /// A date or time, in ISO 8601.
    Timestamp(Text),
    /// An inline Ansible Vault value, still encrypted.
    Vault(Text),
    List(Arc<Vec<Node>>),
    Map(Map),
    /// Stands in for one key that could not be resolved.
    Error(ArcStr),
}

impl Value {
    pub fn string(text: impl Into<Text>) -> Value {
        Value::String(text.into())
    }

    pub fn integer(number: impl fmt::Display) -> Value {
        Value::Integer(number.to_string().into())
    }

    pub fn list(items: Vec<Node>) -> Value {
        Value::List(Arc::new(items))
    }

    pub fn is_container(&self) -> bool {
        matches!(self, Value::List(_) | Value::Map(_))
    }

    /// The type, as a message names it.
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Integer(_) => "an integer",
            Value::Float(_) => "a float",
            Value::String(_) | Value::Vault(_) => "a string",
            Value::Timestamp(_) => "a date",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
            Value::Error(_) => "an error",
        }
    }

    /// Whether the two have shapes that no merge can combine. A template has no shape until it is rendered.
    pub fn clashes_with(&self, other: &Value) -> bool {
        let shapeless = |value: &Value| match value {
            Value::String(text) => text.starts_with(b"{{"),
            _ => matches!(value, Value::Null | Value::Error(_)),
        };
        (self.is_container() || other.is_container())
            && discriminant(self) != discriminant(other)
            && !shapeless(self)
            && !shapeless(other)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        use Value::*;
        match (self, other) {
            (Null, Null) => true,
            (Bool(a), Bool(b)) => a == b,
            (Float(a), Float(b)) => a.to_bits() == b.to_bits(),
            (Integer(a), Integer(b)) | (String(a), String(b)) => a == b,
            (Timestamp(a), Timestamp(b)) | (Vault(a), Vault(b)) => a == b,
            (List(a), List(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.value == b.value),
            (Map(a), Map(b)) => a == b,
            (Error(a), Error(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        discriminant(self).hash(state);
        match self {
            Value::Null => {}
            Value::Bool(value) => value.hash(state),
            Value::Float(value) => value.to_bits().hash(state),
            Value::Integer(text) | Value::String(text) | Value::Timestamp(text) | Value::Vault(text) => {
                text.hash(state)
            }
            Value::List(items) => items.iter().for_each(|item| item.value.hash(state)),
            Value::Map(map) => map.hash(state),
            Value::Error(cause) => cause.hash(state),
        }
    }
}
