//! Block YAML that reads back as the same values in YAML 1.1 and 1.2.

use std::io::{Result, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;

use crate::format::{float_text, json};
use crate::model::{Key, Node, Value};

/// YAML refuses a plain `key:` past 1,024 characters, and one byte may print as six.
const LONGEST_SIMPLE_KEY: usize = 160;

pub fn write(out: &mut impl Write, root: &Node) -> Result<()> {
    write_value(out, &root.value, 0, Position::LineStart)
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// Where a nested list or map may begin: at the top, or after `- `.
    LineStart,
    AfterKey,
}

fn write_value<W: Write>(out: &mut W, value: &Value, depth: usize, position: Position) -> Result<()> {
    let begin_item = |out: &mut W, index: usize| match (index, position) {
        (0, Position::LineStart) => Ok(()),
        (0, Position::AfterKey) => out.write_all(b"\n").and_then(|()| indent(out, depth)),
        _ => indent(out, depth),
    };
    match value {
        Value::List(items) if !items.is_empty() => items.iter().enumerate().try_for_each(|(index, item)| {
            begin_item(out, index)?;
            out.write_all(b"- ")?;
            write_value(out, &item.value, depth + 1, Position::LineStart)
        }),
        Value::Map(map) if !map.is_empty() => map.iter().enumerate().try_for_each(|(index, (key, node))| {
            begin_item(out, index)?;
            write_key(out, key, depth)?;
            write_value(out, &node.value, depth + 1, Position::AfterKey)
        }),
        scalar => {
            if position == Position::AfterKey {
                out.write_all(b" ")?;
            }
            write_scalar(out, scalar, depth)?;
            out.write_all(b"\n")
        }
    }
}

fn indent(out: &mut impl Write, depth: usize) -> Result<()> {
    (0..depth).try_for_each(|_| out.write_all(b"  "))
}

fn write_key<W: Write>(out: &mut W, key: &Key, depth: usize) -> Result<()> {
    let write_name = |out: &mut W| if key.typed { out.write_all(&key.name) } else { write_line(out, &key.name) };
    if key.name.len() > LONGEST_SIMPLE_KEY {
        out.write_all(b"? ")?;
        write_name(out)?;
        out.write_all(b"\n")?;
        indent(out, depth)?;
    } else {
        write_name(out)?;
    }
    out.write_all(b":")
}

fn write_scalar(out: &mut impl Write, value: &Value, depth: usize) -> Result<()> {
    if let Some((key, text)) = json::stand_in(value) {
        write!(out, "{{\"{key}\": ")?;
        return write_quoted(out, text).and_then(|()| out.write_all(b"}"));
    }
    match value {
        Value::String(text) | Value::Timestamp(text) if is_always_a_string(text) => out.write_all(text),
        Value::String(text) if depth > 0 && suits_a_block(text) => write_block(out, text, depth),
        Value::String(text) | Value::Timestamp(text) => write_quoted(out, text),
        Value::Integer(digits) => out.write_all(digits),
        Value::Float(number) => out.write_all(float_word(*number).as_bytes()),
        Value::Bool(flag) => out.write_all(if *flag { b"true" } else { b"false" }),
        other => out.write_all(json::compact(other).as_bytes()),
    }
}

pub fn float_word(number: f64) -> String {
    match number {
        _ if number.is_nan() => ".nan".into(),
        f64::INFINITY => ".inf".into(),
        f64::NEG_INFINITY => "-.inf".into(),
        _ => float_text(number, true),
    }
}

fn write_line(out: &mut impl Write, text: &[u8]) -> Result<()> {
    if is_always_a_string(text) { out.write_all(text) } else { write_quoted(out, text) }
}

/// Deliberately narrow: anything that some parser might type is quoted.
fn is_always_a_string(text: &[u8]) -> bool {
    const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let classes = text.iter().fold(0, |classes, &byte| classes | CLASSES[usize::from(byte)]);
    text.first().is_some_and(|byte| byte.is_ascii_alphabetic() || b"/_".contains(byte))
        && classes & OTHER == 0
        && !matches!(text.last(), Some(b' ' | b':'))
        && (classes & COLON == 0 || !text.contains_str(": "))
        && !(text.len() <= 5 && WORDS.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes())))
}

const COLON: u8 = 1;
const OTHER: u8 = 2;
/// Zero for a byte that is safe anywhere inside a plain scalar. A table, since every byte of a view is looked up.
const CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([OTHER; 256], 0u8);
    while byte.is_ascii() {
        if byte.is_ascii_alphanumeric() || matches!(byte, b' ' | b'_' | b'-' | b'.' | b'/' | b'@' | b'+' | b'=') {
            classes[byte as usize] = 0;
        }
        byte += 1;
    }
    classes[b':' as usize] = COLON;
    classes
};

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn write_quoted(out: &mut impl Write, text: &[u8]) -> Result<()> {
    let clean = text.iter().take_while(|byte| matches!(byte, b' '..=b'~') && !b"\"\\".contains(byte)).count();
    if !text[clean..].is_utf8() {
        return write!(out, "!!binary \"{}\"", BASE64_STANDARD.encode(text));
    }
    out.write_all(b"\"")?;
    out.write_all(&text[..clean])?;
    for c in text[clean..].chars() {
        match c {
            '"' | '\\' => write!(out, "\\{c}"),
            '\n' => out.write_all(b"\\n"),
            '\t' => out.write_all(b"\\t"),
            _ if needs_escape(c) => write!(out, "\\u{:04x}", u32::from(c)),
            _ => out.write_all(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }?;
    }
    out.write_all(b"\"")
}

fn suits_a_block(text: &[u8]) -> bool {
    let body = text.strip_suffix(b"\n").unwrap_or(text);
    body.contains(&b'\n')
        && body.trim_ascii() == body
        && body.is_utf8()
        && !body.chars().any(|c| c != '\n' && needs_escape(c))
}

fn write_block(out: &mut impl Write, text: &[u8], depth: usize) -> Result<()> {
    out.write_all(if text.ends_with(b"\n") { b"|" } else { b"|-" })?;
    text.lines().try_for_each(|line| {
        out.write_all(b"\n")?;
        indent(out, if line.is_empty() { 0 } else { depth })?;
        out.write_all(line)
    })
}
