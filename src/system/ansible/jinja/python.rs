//! Between our values, MiniJinja's, and the text that Python makes of them.

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Value as Jinja};

use sha2::Digest;

use crate::format::{float_text, json};
use crate::model::{Entries, Key, Node, Origin, Value};

/// Of one result, in bytes.
pub const MAX_SIZE: usize = 8 << 20;
const MAX_NESTING: usize = 64;
const NODE_SIZE: usize = 48;

/// Ansible fails here, or its result can't be reproduced for certain.
pub fn refusal() -> Error {
    ErrorKind::InvalidOperation.into()
}

pub fn refuse_if_large(size: usize) -> Result<(), Error> {
    if size > MAX_SIZE { Err(ErrorKind::OutOfFuel.into()) } else { Ok(()) }
}

pub fn scalar(value: &Value) -> Option<Jinja> {
    match value {
        Value::Null => Some(Jinja::from(())),
        Value::Bool(value) => Some(Jinja::from(*value)),
        Value::Integer(digits) => digits.lossy().parse::<i64>().ok().map(Jinja::from),
        Value::Float(number) => Some(Jinja::from(*number)),
        Value::String(text) => std::str::from_utf8(text).ok().map(Jinja::from),
        _ => None,
    }
}

pub fn key(key: &Jinja) -> Option<Key> {
    Some(json::key_of(&plain_value(key).ok()?))
}

pub fn key_value(key: &Key) -> Jinja {
    let name = key.name.lossy();
    let typed = if key.typed { scalar(&crate::format::yaml::unquoted(&name)) } else { None };
    typed.unwrap_or_else(|| Jinja::from(&*name))
}

fn plain_value(value: &Jinja) -> Result<Value, Error> {
    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::None => Ok(Value::Null),
        ValueKind::Bool => Ok(Value::Bool(value.is_true())),
        ValueKind::Number if value.is_integer() => Ok(Value::integer(value)),
        ValueKind::Number => Ok(Value::Float(f64::try_from(value.clone())?)),
        ValueKind::String => Ok(Value::string(value.as_str().unwrap_or_default())),
        _ => Err(refusal()),
    }
}

pub fn is_list(value: &Jinja) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

pub fn items(list: &Jinja) -> Result<Vec<Jinja>, Error> {
    if list.is_none() {
        return Err(refusal());
    }
    let mut items = Vec::new();
    for item in list.try_iter()?.checked() {
        items.push(item?);
        refuse_if_large(NODE_SIZE * items.len())?;
    }
    Ok(items)
}

pub fn pairs(map: &Jinja) -> Result<Vec<(Jinja, Jinja)>, Error> {
    if map.kind() != ValueKind::Map {
        return Err(refusal());
    }
    map.try_iter()?.map(|key| Ok((key.clone(), map.get_item(&key)?))).collect()
}

/// Every part of the result gets the template's origin.
pub fn node(value: &Jinja, origin: &Origin) -> Result<Node, Error> {
    fn convert(value: &Jinja, origin: &Origin, depth: usize, size: &mut usize) -> Result<Node, Error> {
        *size += NODE_SIZE + value.as_str().map_or(0, str::len);
        refuse_if_large(if depth > MAX_NESTING { usize::MAX } else { *size })?;
        let mut below = |child: &Jinja| convert(child, origin, depth + 1, size);
        let value = if is_list(value) {
            Value::list(items(value)?.iter().map(below).collect::<Result<_, _>>()?)
        } else if value.kind() == ValueKind::Map {
            let mut entries = Entries::default();
            for (name, child) in pairs(value)? {
                entries.insert(key(&name).ok_or_else(refusal)?, below(&child)?);
            }
            Value::Map(entries.into())
        } else {
            plain_value(value)?
        };
        Ok(Node::new(value, origin.clone()))
    }
    convert(value, origin, 0, &mut 0)
}

pub fn data(value: &Jinja) -> Result<Node, Error> {
    node(value, &Origin::new("", 0))
}

/// A value that holds no template.
pub fn from_data(node: &Node) -> Result<Jinja, Error> {
    match &node.value {
        Value::List(items) => items.iter().map(from_data).collect::<Result<Vec<_>, _>>().map(Jinja::from),
        Value::Map(map) => {
            let pairs = map.iter().map(|(key, node)| Ok((key_value(key), from_data(node)?)));
            Ok(Jinja::from_pairs(pairs.collect::<Result<Vec<_>, Error>>()?))
        }
        other => scalar(other).ok_or_else(refusal),
    }
}

/// Python's `str`.
pub fn text(value: &Jinja) -> Result<String, Error> {
    // Whether a tuple prints with round brackets depends on the way that it came.
    let has_tuple =
        || value.is_tuple() || is_list(value) && items(value).is_ok_and(|items| items.iter().any(Jinja::is_tuple));
    match value.as_str() {
        Some(text) => Ok(text.to_owned()),
        None if has_tuple() => Err(refusal()),
        None => text_of(&data(value)?.value).ok_or_else(refusal),
    }
}

/// Python's `str`, or `None` for a value that Python can't be given.
pub fn text_of(value: &Value) -> Option<String> {
    let repr = |value: &Value| match value {
        Value::String(text) => quoted(&text.lossy()),
        other => text_of(other),
    };
    Some(match value {
        Value::Null => "None".to_owned(),
        Value::Bool(value) => if *value { "True" } else { "False" }.to_owned(),
        Value::Integer(text) | Value::String(text) => text.to_string(),
        Value::Float(number) => float_text(*number, false).to_lowercase(),
        Value::List(items) => {
            format!("[{}]", items.iter().map(|item| repr(&item.value)).collect::<Option<Vec<_>>>()?.join(", "))
        }
        Value::Map(map) => {
            let mut pairs = Vec::new();
            for (key, node) in map.iter() {
                pairs.push(format!("{}: {}", repr(&plain_value(&key_value(key)).ok()?)?, repr(&node.value)?));
            }
            format!("{{{}}}", pairs.join(", "))
        }
        _ => return None,
    })
}

fn quoted(text: &str) -> Option<String> {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut quoted = String::from(quote);
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' | '\\' => quoted.extend(c.escape_default()),
            _ if c == quote => quoted.extend(['\\', c]),
            _ if c.is_alphanumeric() || (' '..='~').contains(&c) => quoted.push(c),
            // Which others Python escapes depends on its tables of Unicode.
            _ => return None,
        }
    }
    quoted.push(quote);
    Some(quoted)
}

/// Python's `Random(seed).randrange(end)`.
pub fn random_below(end: u64, seed: &str) -> Result<u64, Error> {
    let end = u32::try_from(end).ok().filter(|end| *end > 0).ok_or_else(refusal)?;
    let bytes = [seed.as_bytes(), &sha2::Sha512::digest(seed)].concat();
    let mut generator = rand_mt::Mt::new_with_key(num_bigint::BigUint::from_bytes_be(&bytes).to_u32_digits());
    loop {
        let candidate = generator.next_u32() >> end.leading_zeros();
        if candidate < end {
            return Ok(candidate.into());
        }
    }
}

/// Python's `json.dumps`.
pub fn dumps(node: &Node, indent: Option<usize>, sorts_keys: bool, depth: usize) -> Result<String, Error> {
    let ascii = |json: String| -> String {
        let unit = |unit: u16| if unit < 0x7f { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
        json.encode_utf16().map(unit).collect()
    };
    let below = |child| dumps(child, indent, sorts_keys, depth + 1);
    let (open, close, parts) = match &node.value {
        Value::List(items) => ('[', ']', items.iter().map(below).collect::<Result<Vec<_>, _>>()?),
        Value::Map(map) => {
            let (mut pairs, mut parts): (Vec<_>, _) = (map.iter().collect(), Vec::new());
            if sorts_keys && pairs.iter().any(|(key, _)| key.typed) {
                return Err(refusal());
            }
            if sorts_keys {
                pairs.sort_by_key(|(key, _)| *key);
            }
            for (key, child) in pairs {
                parts.push(format!(
                    "{}: {}",
                    ascii(serde_json::Value::from(key.name.lossy()).to_string()),
                    below(child)?
                ));
            }
            ('{', '}', parts)
        }
        Value::String(text) => return Ok(ascii(serde_json::Value::from(text.lossy()).to_string())),
        Value::Float(number) if number.is_finite() => return Ok(float_text(*number, false)),
        Value::Float(_) => return Err(refusal()),
        other => return Ok(json::compact(other)),
    };
    let Some(indent) = indent.filter(|_| !parts.is_empty()) else {
        return Ok(format!("{open}{}{close}", parts.join(", ")));
    };
    refuse_if_large(indent.saturating_mul((depth + 1) * parts.len()))?;
    let [outer, inner] = [depth, depth + 1].map(|depth| format!("\n{}", " ".repeat(indent * depth)));
    Ok(format!("{open}{inner}{}{outer}{close}", parts.join(&format!(",{inner}"))))
}
