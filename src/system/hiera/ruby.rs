//! How Puppet splits a dotted key, and how Ruby turns a value into text.

use crate::format::{float_text, json};
use crate::model::{Key, Node, Value};

pub fn module_of(key: &[u8]) -> Option<&str> {
    std::str::from_utf8(key).ok()?.split_once("::").map(|(module, _)| module)
}

/// The root key and each segment after it. Unquoted digits are an integer.
pub fn split_key(key: &str) -> Result<Vec<Key>, String> {
    if !key.contains(['.', '"', '\'']) {
        return Ok(vec![key.into()]);
    }
    let (mut segments, mut rest) = (Vec::new(), Some(key));
    while let Some(text) = rest {
        let (segment, after) = segment(text)
            .filter(|(_, after)| after.is_empty() || after.starts_with('.'))
            .ok_or("a dotted key has a syntax error")?;
        segments.push(segment);
        rest = after.strip_prefix('.');
    }
    Ok(segments)
}

fn segment(text: &str) -> Option<(Key, &str)> {
    if let Some(quote) = text.trim_start().chars().next().filter(|c| "'\"".contains(*c)) {
        let (name, after) = text.trim_start()[1..].split_once(quote).filter(|(name, _)| !name.is_empty())?;
        return Some((name.into(), after.trim_start()));
    }
    let (name, after) = text.split_at(text.find(['.', '"', '\'']).unwrap_or(text.len()));
    let key = name
        .trim()
        .parse::<i64>()
        .map_or_else(|_| name.trim().into(), |number| Key { name: number.to_string().into(), typed: true });
    if name.is_empty() { None } else { Some((key, after)) }
}

/// Follows segments into a value. Going into a scalar is an error, but a missing segment is not.
pub fn dig<'a>(mut node: &'a Node, segments: &[Key]) -> Result<Option<&'a Node>, String> {
    for segment in segments {
        let next = match &node.value {
            Value::Null => None,
            Value::List(_) if segment.typed => node.child(&*segment.name),
            Value::Map(map) => map.get_exact(segment),
            other => return Err(format!("{} can't be looked up in {}", segment.name, other.kind())),
        };
        let Some(next) = next else { return Ok(None) };
        node = next;
    }
    Ok(Some(node))
}

/// Ruby's `to_s`.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.to_string(),
        other => inspect(other),
    }
}

/// Ruby's `inspect`, up to Ruby 3.3.
fn inspect(value: &Value) -> String {
    match value {
        Value::Null => "nil".into(),
        Value::Float(number) if number.is_infinite() => if *number < 0.0 { "-Infinity" } else { "Infinity" }.into(),
        Value::Float(number) => float_text(*number, true),
        Value::String(text) => quote(&text.lossy()),
        Value::List(items) => {
            format!("[{}]", items.iter().map(|item| inspect(&item.value)).collect::<Vec<_>>().join(", "))
        }
        Value::Map(map) => {
            let entry = |(key, node): (&Key, &Node)| {
                format!(
                    "{}=>{}",
                    if key.typed { key.name.to_string() } else { quote(&key.name.lossy()) },
                    inspect(&node.value)
                )
            };
            format!("{{{}}}", map.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        other => json::compact(other),
    }
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for (index, c) in text.char_indices() {
        match "\"\\\n\r\t\x0c\x0b\x08\x07\x1b".find(c).and_then(|known| "\"\\nrtfvbae".chars().nth(known)) {
            Some(letter) => quoted.extend(['\\', letter]),
            None if c == '#' && text[index + 1..].starts_with(['{', '$', '@']) => quoted += "\\#",
            None if c == '\x7f' => quoted += "\\x7F",
            None if c.is_control() => quoted += &format!("\\u{:04X}", u32::from(c)),
            None => quoted.push(c),
        }
    }
    quoted + "\""
}
