//! The one way that a value or a source line gets into a report.

use std::fmt;

use bstr::ByteSlice;
use serde::{Serialize, Serializer};

use crate::engine::Engine;
use crate::format::json;
use crate::model::{Entries, KeyPath, Node, Secrets, Syntax, Text, Value};
use crate::source::Reader;

const MASKED: &str = "<masked>";

/// `None` shows everything.
#[derive(Clone, Default)]
pub struct Mask(Option<Secrets>);

impl Mask {
    pub fn new(engine: &Engine, reader: &Reader, view: &str, show_secrets: bool) -> Mask {
        Mask((!show_secrets).then(|| engine.system.secrets(reader, view)))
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

    /// One line of a file, with any secret on it cut off. `above` holds the lines before it, nearest first.
    /// `holds_secret` says that a merge found a secret on it, whatever the text looks like.
    pub fn source_line<'a>(&self, line: &'a [u8], above: impl Iterator<Item = &'a [u8]>, holds_secret: bool) -> String {
        let Some(secrets) = &self.0 else { return line.to_str_lossy().into_owned() };
        let indent = |line: &[u8]| line.len() - line.trim_start_with(|c| c == ' ' || c == '\t' || c == '-').len();
        // The line may continue a secret: after a backslash, as a stray word, or nested under a secret's name.
        let (mut depth, mut may_continue) = (indent(line), true);
        let mut is_stray = line.find_byteset(b"=:").is_none() || line.trim_ascii_end().ends_with(b"=");
        let mut continues_a_secret = false;
        for earlier in above.filter(|line| !line.trim_ascii().is_empty()) {
            may_continue &= earlier.trim_ascii_end().ends_with(b"\\") || is_stray;
            is_stray = is_stray && earlier.find_byteset(b"=:[").is_none();
            continues_a_secret =
                (may_continue || indent(earlier) < depth) && secret_starts_at(secrets, earlier).is_some();
            depth = depth.min(indent(earlier));
            if continues_a_secret || !may_continue && depth == 0 {
                break;
            }
        }
        match if continues_a_secret || holds_secret { Some(indent(line)) } else { secret_starts_at(secrets, line) } {
            Some(start) => format!("{}{MASKED}", line[..start].to_str_lossy()),
            None => line.to_str_lossy().into_owned(),
        }
    }
}

/// Just after the first word that names a secret, or at the first word that is one.
fn secret_starts_at(secrets: &Secrets, line: &[u8]) -> Option<usize> {
    let is_separator = |c: char| c.is_whitespace() || "=\"',{".contains(c);
    let offset = |part: &[u8]| part.as_ptr().addr() - line.as_ptr().addr();
    line.fields_with(is_separator).find_map(|word| {
        let name = word.trim_end_with(|c| c == ':');
        let is_nested_secret = || !secrets.has_stanzas && Secrets::is_under_secret_name(&parts_of(name));
        if Secrets::is_secret_name(name) || is_nested_secret() || secrets.fields.iter().any(|field| *field.key == *name)
        {
            return Some(
                line.len() - line[offset(word) + name.len()..].trim_start_with(|c| is_separator(c) || c == ':').len(),
            );
        }
        Secrets::is_secret_text(word).then(|| offset(word))
    })
}

/// The names in a TOML key or header, or in an env file's `A__B`.
fn parts_of(name: &[u8]) -> Vec<&[u8]> {
    name.split_str("__")
        .flat_map(|part| part.split(|byte| b".[]\"' ".contains(byte)))
        .filter(|part| !part.is_empty())
        .collect()
}

/// TOML nests without indenting: under a header, and inside a string or a list of many lines.
pub fn is_in_toml_secret<'a>(above: impl Iterator<Item = &'a [u8]>) -> bool {
    let is_header = |line: &[u8]| {
        line.starts_with(b"[")
            && line
                .split_str("#")
                .next()
                .is_some_and(|line| line.trim_ascii_end().ends_with(b"]") && !line.contains(&b','))
    };
    let mut may_be_open = true;
    for line in above.map(<[u8]>::trim_ascii) {
        let (name, value) = line.split_once_str("=").unwrap_or((line, b""));
        let quotes = line.find_iter("\"\"\"").chain(line.find_iter("'''")).count();
        let opens = quotes % 2 == 1
            || value.iter().filter(|byte| b"[{".contains(byte)).count()
                > value.iter().filter(|byte| b"]}".contains(byte)).count();
        if is_header(line) {
            return Secrets::is_under_secret_name(&parts_of(line.split_str("]").next().unwrap_or(line)));
        }
        if may_be_open && opens && Secrets::is_under_secret_name(&parts_of(name)) {
            return true;
        }
        may_be_open &= quotes % 2 == 0 && !matches!(line, b"]" | b"}");
    }
    false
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

#[cfg(test)]
mod tests {
    use super::*;

    fn last_line(text: &str) -> String {
        let mut lines = text.as_bytes().lines().rev();
        Mask(Some(Secrets::default())).source_line(lines.next().unwrap(), lines, false)
    }

    #[test]
    fn a_quoted_line_keeps_no_secret() {
        assert_eq!(last_line("sslPassword = hunter2 # old"), "sslPassword = <masked>");
        assert_eq!(last_line("password hunter2"), "password <masked>");
        assert_eq!(last_line("x = $7$abc"), "x = <masked>");
        assert_eq!(last_line("token = abc\\ \ndef=1"), "<masked>");
        assert_eq!(last_line("token = abc\ndef"), "<masked>");
        assert_eq!(last_line("secrets:\n  a:\n    b: 010"), "    <masked>");
        assert_eq!(last_line("{\"api_key\": \"abc\"}"), "{\"api_key\": \"<masked>");
        assert_eq!(last_line("password = a\nindex = main"), "index = main");
        assert_eq!(last_line("APP_SECRETS__STRIPE=abc"), "APP_SECRETS__STRIPE=<masked>");
        assert_eq!(last_line("api.key = abc"), "api.key = <masked>");
    }
}
