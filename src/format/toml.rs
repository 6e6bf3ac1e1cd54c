//! TOML, with a line for every value.

use std::io::Write;

use crate::model::SourcePath;
use ::toml::Spanned;
use ::toml::de::{DeTable, DeValue};
use ::toml::ser::{Buffer, Serializer};
use ::toml::value::{Datetime, Time};
use bstr::ByteSlice;
use serde::Serialize;

use super::{DataFile, LineIndex};
use crate::model::{Entries, Error, MAX_DEPTH, Node, Origin, Result, Text, Value};

pub fn parse(path: &SourcePath, bytes: Text) -> Result<DataFile> {
    // Or a multi-line string would depend on the editor that saved it.
    let text: Text = super::decode(bytes).text.replace("\r\n", "\n").into();
    let converter = Converter { path, text: &text, lines: LineIndex::new(&text) };
    let source =
        std::str::from_utf8(&text).map_err(|error| converter.error(error.valid_up_to(), "the text is not UTF-8"))?;
    let table = DeTable::parse(source).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = super::line_of(&text, converter.lines.line_at(offset));
        // Inside a string or a comment it is only text.
        let syntax = line.split(|byte| b"\"'#".contains(byte)).next().unwrap_or_default();
        let is_at_fault = syntax.contains_str("\u{a0}") || super::has_misplaced_no_break_space(line);
        converter.error(offset, if is_at_fault { super::NO_BREAK_SPACE } else { error.message() })
    })?;
    let root = Node::new(converter.table(table.get_ref(), 0)?, converter.origin(0));
    Ok(DataFile::new(root, Vec::new(), &text))
}

struct Converter<'a> {
    path: &'a SourcePath,
    text: &'a Text,
    lines: LineIndex,
}

impl Converter<'_> {
    fn origin(&self, offset: usize) -> Origin {
        Origin::new(self.path.clone(), self.lines.line_at(offset))
    }

    fn error(&self, offset: usize, cause: impl std::fmt::Display) -> Error {
        Error::invalid(&self.origin(offset), format!("invalid TOML: {cause}"))
    }

    fn table(&self, table: &DeTable, depth: usize) -> Result<Value> {
        let entries = table.iter().map(|(key, value)| {
            Ok((self.text.share(key.get_ref().as_bytes()).into(), self.node(value, key.span().start, depth + 1)?))
        });
        Ok(Value::Map(entries.collect::<Result<Entries>>()?.into()))
    }

    fn node(&self, value: &Spanned<DeValue>, offset: usize, depth: usize) -> Result<Node> {
        let value = match value.get_ref() {
            _ if depth > MAX_DEPTH => {
                return Err(self.error(offset, format!("nested more than {MAX_DEPTH} levels deep")));
            }
            DeValue::String(text) => Value::String(self.text.share(text.as_bytes())),
            DeValue::Integer(number) => Value::integer(
                i128::from_str_radix(number.as_str(), number.radix()).map_err(|error| self.error(offset, error))?,
            ),
            DeValue::Float(number) => Value::Float(number.as_str().parse().map_err(|error| self.error(offset, error))?),
            DeValue::Boolean(value) => Value::Bool(*value),
            DeValue::Datetime(moment) => {
                // TOML 1.0 and ISO 8601 readers need the seconds.
                let time = moment.time.map(|time| Time { second: time.second.or(Some(0)), ..time });
                Value::Timestamp(Datetime { time, ..*moment }.to_string().into())
            }
            DeValue::Array(items) => Value::list(
                items.iter().map(|item| self.node(item, item.span().start, depth + 1)).collect::<Result<_>>()?,
            ),
            DeValue::Table(table) => self.table(table, depth)?,
        };
        Ok(Node::new(value, self.origin(offset)))
    }
}

/// Fails, before it writes anything, on a value that TOML can't hold.
pub fn write(out: &mut impl Write, root: &Node) -> Result<()> {
    super::refuse_lossy(root, "TOML")?;
    // Not `to_string`, which takes quadratic time when values come after tables.
    let mut buffer = Buffer::new();
    convert(root)?.serialize(Serializer::new(&mut buffer)).map_err(|error| Error::invalid(&root.origin, error))?;
    Ok(write!(out, "{buffer}")?)
}

fn convert(node: &Node) -> Result<::toml::Value> {
    let refuse =
        |what: &str| Error::invalid(&node.origin, format!("TOML can't hold {what}; read the view as YAML or JSON"));
    Ok(match &node.value {
        Value::Null | Value::Vault(_) | Value::Error(_) => return Err(refuse(node.value.kind())),
        Value::Bool(value) => (*value).into(),
        Value::Integer(digits) => {
            digits.lossy().parse::<i64>().map_err(|_| refuse("an integer beyond 64 bits"))?.into()
        }
        Value::Float(number) => (*number).into(),
        Value::String(text) => text.to_string().into(),
        Value::Timestamp(text) => ::toml::Value::Datetime(text.lossy().parse().map_err(|_| refuse("this date"))?),
        Value::List(items) => ::toml::Value::Array(items.iter().map(convert).collect::<Result<_>>()?),
        Value::Map(map) => {
            let entries = map.iter().map(|(key, node)| Ok((key.name.to_string(), convert(node)?)));
            ::toml::Value::Table(entries.collect::<Result<_>>()?)
        }
    })
}
