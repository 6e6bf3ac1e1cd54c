//! Env files: `NAME=value` lines. Nothing is expanded.

use arcstr::ArcStr;

use super::{DataFile, yaml};
use crate::model::{Entries, Error, Node, Origin, Result, Text, Value};

/// A flat map. A quoted value is a string, and any other is typed as YAML 1.2 types it.
pub fn parse(path: &ArcStr, bytes: Text) -> Result<DataFile> {
    let text = super::decode(bytes).text;
    let source = std::str::from_utf8(&text).map_err(|error| {
        Error::invalid(
            &Origin::new(path.clone(), super::LineIndex::new(&text).line_at(error.valid_up_to())),
            "the text is not UTF-8",
        )
    })?;
    let (mut entries, mut warnings, mut lines) = (Entries::default(), Vec::new(), source.lines().zip(1..));
    while let Some((line, number)) = lines.next() {
        let (line, origin) = (line.trim_start(), Origin::new(path.clone(), number));
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let assignment =
            line.strip_prefix("export ").unwrap_or(line).split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, written) = assignment.ok_or_else(|| Error::invalid(&origin, "the line is not NAME=value"))?;
        let value = match written.trim_start().split_at_checked(1) {
            Some((quote @ ("\"" | "'"), rest)) => {
                let rest =
                    rest.chars().chain(lines.by_ref().flat_map(|(line, _)| std::iter::once('\n').chain(line.chars())));
                Value::string(
                    quoted(rest, quote == "\"").ok_or_else(|| Error::invalid(&origin, "the quote is never closed"))?,
                )
            }
            _ => yaml::unquoted(written.replace("\t#", " #").split(" #").next().unwrap_or_default().trim()),
        };
        let name = Text::from(name.trim());
        if let Some((earlier, later)) = entries.insert(name.clone().into(), Node::new(value, origin)) {
            warnings.push(super::duplicate_key(&name, &earlier, later));
        }
    }
    Ok(DataFile::new(Node::new(Value::Map(entries.into()), Origin::new(path.clone(), 1)), warnings, &text))
}

fn quoted(mut rest: impl Iterator<Item = char>, is_double: bool) -> Option<String> {
    let mut text = String::new();
    loop {
        match (rest.next()?, is_double) {
            ('"', true) | ('\'', false) => return Some(text),
            ('\\', true) => match rest.next()? {
                'n' => text.push('\n'),
                c @ ('"' | '\\' | '$') => text.push(c),
                c => text.extend(['\\', c]),
            },
            (c, _) => text.push(c),
        }
    }
}
