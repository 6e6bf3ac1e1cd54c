//! JSON, with a line for every value.

use std::io::Write;

use crate::model::SourcePath;
use bstr::ByteSlice;
use jiter::{Jiter, JiterError, NumberAny, NumberInt, Peek};

use super::{DataFile, LineIndex, Reprinter};
use crate::model::{Diagnostic, Entries, Error, Key, MAX_DEPTH, Node, Origin, Result, Text, Value};

pub fn parse(path: &SourcePath, bytes: Text) -> Result<DataFile> {
    let text = super::decode(bytes).text;
    let mut parser =
        Parser { path, text: &text, lines: LineIndex::new(&text), tokens: Jiter::new(&text), warnings: Vec::new() };
    match parser.document() {
        Ok(root) => Ok(DataFile::new(root, parser.warnings, &text)),
        Err(Failure::TooDeep) => {
            Err(Error::invalid(&parser.here(), format!("nested more than {MAX_DEPTH} levels deep")))
        }
        Err(Failure::Syntax(error)) => {
            let origin = Origin::new(path.clone(), parser.lines.line_at(error.index));
            let cause = match text.get(error.index..).unwrap_or_default() {
                [b'/', b'/' | b'*', ..] | [b'#', ..] => "a comment starts here, and JSON has none".to_owned(),
                rest if rest.starts_with_str("\u{a0}") => super::NO_BREAK_SPACE.to_owned(),
                _ => error.error_type.to_string(),
            };
            Err(Error::invalid(&origin, format!("invalid JSON: {cause}")))
        }
    }
}

enum Failure {
    Syntax(JiterError),
    TooDeep,
}

impl From<JiterError> for Failure {
    fn from(error: JiterError) -> Failure {
        Failure::Syntax(error)
    }
}

struct Parser<'a> {
    path: &'a SourcePath,
    text: &'a Text,
    lines: LineIndex,
    tokens: Jiter<'a>,
    warnings: Vec<Diagnostic>,
}

impl Parser<'_> {
    fn here(&self) -> Origin {
        Origin::new(self.path.clone(), self.lines.line_at(self.tokens.current_index()))
    }

    fn document(&mut self) -> Result<Node, Failure> {
        let first = self.tokens.peek()?;
        let root = self.node(first, self.here(), 0)?;
        self.tokens.finish()?;
        Ok(root)
    }

    fn node(&mut self, first: Peek, origin: Origin, depth: usize) -> Result<Node, Failure> {
        let value = match first {
            Peek::Array | Peek::Object if depth >= MAX_DEPTH => return Err(Failure::TooDeep),
            Peek::Array => self.list(depth + 1)?,
            Peek::Object => self.map(depth + 1)?,
            Peek::Null => self.tokens.known_null().map(|()| Value::Null)?,
            Peek::True | Peek::False => Value::Bool(self.tokens.known_bool(first)?),
            Peek::String => Value::String(self.text.share(self.tokens.known_str()?.as_bytes())),
            _ => match self.tokens.known_number(first)? {
                NumberAny::Float(number) => Value::Float(number),
                NumberAny::Int(NumberInt::Int(number)) => Value::integer(number),
                NumberAny::Int(NumberInt::BigInt(number)) => Value::integer(number),
            },
        };
        Ok(Node::new(value, origin))
    }

    fn list(&mut self, depth: usize) -> Result<Value, Failure> {
        let (mut items, mut next) = (Vec::new(), self.tokens.known_array()?);
        while let Some(first) = next {
            items.push(self.node(first, self.here(), depth)?);
            next = self.tokens.array_step()?;
        }
        Ok(Value::list(items))
    }

    fn map(&mut self, depth: usize) -> Result<Value, Failure> {
        let mut entries = Entries::default();
        let mut next = self.tokens.known_object()?.map(|name| self.text.share(name.as_bytes()));
        while let Some(name) = next {
            let origin = self.here();
            let first = self.tokens.peek()?;
            let node = self.node(first, origin, depth)?;
            if let Some((earlier, later)) = entries.insert(Key::from(name.clone()), node) {
                self.warnings.push(super::duplicate_key(&name, &earlier.origin, &later.origin));
            }
            next = self.tokens.next_key()?.map(|name| self.text.share(name.as_bytes()));
        }
        Ok(Value::Map(entries.into()))
    }
}

/// Indented JSON and a newline. Fails, before it writes anything, on a value that JSON can't hold.
pub fn write(out: &mut impl Write, node: &Node) -> Result<()> {
    if let Some(number) = first_non_finite(node) {
        return Err(Error::invalid(&number.origin, "JSON can't hold infinity or NaN; read the view as YAML"));
    }
    write_value(out, &node.value, Some(0), &mut Reprinter::default())?;
    Ok(out.write_all(b"\n")?)
}

/// JSON on one line. Infinity and NaN become strings.
pub fn compact(value: &Value) -> String {
    let mut out = Vec::new();
    write_value(&mut out, value, None, &mut Reprinter::default()).expect("writing to memory does not fail");
    out.to_str_lossy().into_owned()
}

/// The key that a scalar is, when it stands as one.
pub fn key_of(value: &Value) -> Key {
    match value {
        Value::String(name) | Value::Timestamp(name) => name.clone().into(),
        Value::Float(number) => Key { name: super::yaml::float_word(*number).into(), typed: true },
        other => Key { name: compact(other).into(), typed: true },
    }
}

fn first_non_finite(node: &Node) -> Option<&Node> {
    match node.value {
        Value::Float(number) if !number.is_finite() => Some(node),
        _ => node.own_children().find_map(first_non_finite),
    }
}

/// The one-key map that stands for an encrypted or failed value, in every output format.
pub(super) fn stand_in(value: &Value) -> Option<(&'static str, &[u8])> {
    match value {
        Value::Vault(text) => Some(("__ansible_vault", text)),
        Value::Error(cause) => Some(("__error", cause.as_bytes())),
        _ => None,
    }
}

fn write_value<W: Write>(
    out: &mut W,
    value: &Value,
    depth: Option<usize>,
    reprinter: &mut Reprinter,
) -> std::io::Result<()> {
    let inner = depth.map(|depth| depth + 1);
    match value {
        Value::Null => out.write_all(b"null"),
        Value::Bool(value) => write!(out, "{value}"),
        Value::Integer(digits) => out.write_all(digits),
        Value::Float(number) if number.is_finite() => out.write_all(super::float_text(*number, false).as_bytes()),
        Value::Float(number) => write!(out, "\"{number}\""),
        Value::String(text) | Value::Timestamp(text) => write_string(out, text),
        Value::List(items) => {
            write_all(out, b"[]", items.iter(), depth, |out, item| write_value(out, &item.value, inner, reprinter))
        }
        // A stanza that inherits goes in as one item, with the separators inside it.
        Value::Map(map) if map.inherited().is_some() => {
            write_all(out, b"{}", std::iter::once(map), depth, |out, map| {
                let mut separator = Vec::new();
                begin_item(&mut separator, false, depth)?;
                reprinter.write(out, map, separator.len(), |out, key, node| {
                    out.write_all(&separator)?;
                    write_entry(out, key, node, inner, &mut Reprinter::default())
                })
            })
        }
        Value::Map(map) => write_all(out, b"{}", map.own().iter(), depth, |out, (key, node)| {
            write_entry(out, key, node, inner, reprinter)
        }),
        Value::Vault(_) | Value::Error(_) => {
            write_all(out, b"{}", stand_in(value).into_iter(), depth, |out, (key, text)| {
                write!(out, "\"{key}\": ")?;
                write_string(out, text)
            })
        }
    }
}

fn write_entry<W: Write>(
    out: &mut W,
    key: &Key,
    node: &Node,
    depth: Option<usize>,
    reprinter: &mut Reprinter,
) -> std::io::Result<()> {
    write_string(out, &key.name)?;
    out.write_all(b": ")?;
    write_value(out, &node.value, depth, reprinter)
}

fn write_all<W: Write, T>(
    out: &mut W,
    brackets: &[u8; 2],
    items: impl Iterator<Item = T>,
    depth: Option<usize>,
    mut write_item: impl FnMut(&mut W, T) -> std::io::Result<()>,
) -> std::io::Result<()> {
    out.write_all(&brackets[..1])?;
    let mut is_empty = true;
    for item in items {
        begin_item(out, std::mem::take(&mut is_empty), depth)?;
        write_item(out, item)?;
    }
    if !is_empty && let Some(depth) = depth {
        new_line(out, depth)?;
    }
    out.write_all(&brackets[1..])
}

fn begin_item(out: &mut impl Write, is_first: bool, depth: Option<usize>) -> std::io::Result<()> {
    if !is_first {
        out.write_all(if depth.is_some() { b"," } else { b", " })?;
    }
    depth.map_or(Ok(()), |depth| new_line(out, depth + 1))
}

fn new_line(out: &mut impl Write, depth: usize) -> std::io::Result<()> {
    out.write_all(b"\n").and_then(|()| (0..depth).try_for_each(|_| out.write_all(b"  ")))
}

fn write_string(out: &mut impl Write, text: &[u8]) -> std::io::Result<()> {
    Ok(serde_json::to_writer(out, &text.to_str_lossy())?)
}
