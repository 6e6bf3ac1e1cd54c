//! `convert_to`.

use super::failure::Failure;
use super::ruby;
use crate::format::{json, yaml};
use crate::model::{Entries, Node, Step, Value};

/// An integer becomes the list of those below it.
const MAX_RANGE: i128 = 10_000;

/// `conversion` is a type's name, or a list of that and arguments.
pub fn apply(mut node: Node, conversion: &Node) -> Result<Node, Failure> {
    let parts = conversion.as_list().unwrap_or(std::slice::from_ref(conversion));
    let name = parts.first().and_then(Node::as_str).unwrap_or_default();
    let plain = |value| Node::new(value, node.origin.clone());
    let arguments: Vec<&Value> = parts.iter().skip(1).map(|argument| &argument.value).collect();
    let value = match (name.split('[').next().unwrap_or(name), &node.value, &arguments[..]) {
        ("Sensitive", _, []) => Some(Value::string("Sensitive [value redacted]")),
        ("Array" | "Tuple", list @ Value::List(_), _) | ("Hash", list @ Value::Map(_), []) => Some(list.clone()),
        ("Array" | "Tuple", other, [Value::Bool(true)]) => Some(Value::list(vec![plain(other.clone())])),
        ("Array" | "Tuple", Value::String(text), _) => {
            Some(Value::list(text.lossy().chars().map(|c| plain(Value::string(c.to_string()))).collect()))
        }
        ("Array" | "Tuple", Value::Map(map), _) => {
            let key = |key: &crate::model::Key| {
                if key.typed { yaml::unquoted(&key.name.lossy()) } else { Value::String(key.name.clone()) }
            };
            Some(Value::list(
                map.iter().map(|(name, value)| plain(Value::list(vec![plain(key(name)), value.clone()]))).collect(),
            ))
        }
        ("Array" | "Tuple", Value::Integer(_), _) => integer(&node.value)
            .filter(|length| (0..=MAX_RANGE).contains(length))
            .map(|length| Value::list((0..length).map(|index| plain(Value::integer(index))).collect())),
        ("Hash", Value::List(items), []) => pairs(items).map(|entries| Value::Map(entries.into())),
        ("Numeric", Value::Float(number), []) => Some(Value::Float(*number)),
        ("Numeric", value, []) => {
            integer(value).map(Value::integer).or_else(|| ruby::text_of(value).parse().ok().map(Value::Float))
        }
        ("String", Value::Float(number), []) => Some(Value::string(format!("{number:.6}"))),
        ("Integer", value, []) => integer(value).map(Value::integer),
        ("Float", Value::Float(number), []) => Some(Value::Float(*number)),
        ("Float", value, []) => {
            ruby::text_of(value).parse().ok().or(integer(value).map(|number| number as f64)).map(Value::Float)
        }
        ("String", value, []) if !value.is_container() => Some(Value::string(ruby::text_of(value))),
        ("Boolean", value, []) => boolean(value).map(Value::Bool),
        _ => {
            return Err(Failure::at(
                &conversion.origin,
                format!("convert_to {name} of {} is not supported", node.value.kind()),
            ));
        }
    };
    let written = plain(node.value.clone());
    node.value = value.ok_or_else(|| {
        Failure::at(
            &conversion.origin,
            format!("{} at {} can't be converted to {name}", node.value.kind(), node.origin),
        )
    })?;
    node.record(Step::Note(format!("converted to {name} by {}", conversion.origin).into()));
    if is_sensitive(conversion) {
        node.record(Step::Sensitive);
        node.record(Step::BuiltFrom {
            name: "the value as written".into(),
            is_key: false,
            input: Some(Box::new(written)),
        });
    }
    Ok(node)
}

pub fn is_sensitive(conversion: &Node) -> bool {
    conversion.child("0").unwrap_or(conversion).as_text().is_some_and(|name| name.starts_with(b"Sensitive"))
}

/// From `[[key, value], ...]`, or from `[key, value, ...]`.
fn pairs(items: &[Node]) -> Option<Entries> {
    let nested: Option<Vec<&[Node]>> = items.iter().map(|item| item.as_list().filter(|pair| pair.len() == 2)).collect();
    nested
        .unwrap_or_else(|| items.chunks(2).collect())
        .into_iter()
        .map(|pair| Some((json::key_of(&pair[0].value), pair.get(1)?.clone())))
        .collect()
}

fn integer(value: &Value) -> Option<i128> {
    match value {
        Value::Bool(value) => Some((*value).into()),
        Value::Float(number) if number.is_finite() => Some(*number as i128),
        Value::Integer(text) | Value::String(text) => {
            let text = text.lossy().to_ascii_lowercase();
            let (sign, digits) =
                text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |digits| (-1, digits));
            let prefixed = [("0x", 16), ("0b", 2), ("0", 8)].into_iter().find_map(|(prefix, radix)| {
                Some((digits.strip_prefix(prefix).filter(|rest| !rest.is_empty())?, radix))
            });
            let (digits, radix) = prefixed.unwrap_or((digits, 10));
            u64::from_str_radix(digits, radix).ok().map(|number| sign * i128::from(number))
        }
        _ => None,
    }
}

fn boolean(value: &Value) -> Option<bool> {
    match (value, &*ruby::text_of(value).to_ascii_lowercase()) {
        (Value::Integer(_) | Value::Float(_), number) => Some(number.parse::<f64>() != Ok(0.0)),
        (_, "true" | "yes" | "y") => Some(true),
        (_, "false" | "no" | "n") => Some(false),
        _ => None,
    }
}
