//! .conf.spec files, which declare the valid keys of each stanza, with their types and defaults.

use std::sync::Arc;

use bstr::ByteSlice;

use super::owner::Owner;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Origin, Result, Text, Weigh};
use crate::source::Reader;

pub struct Spec {
    /// The first holds the keys above any header.
    sections: Vec<Section>,
    size: usize,
}

pub struct Section {
    pub name: Text,
    pub declarations: Vec<Declaration>,
}

/// A line such as `TRUNCATE = <integer>`, and the paragraph below it.
#[derive(Clone)]
pub struct Declaration {
    /// In it, `<name>` and `*` stand for any text.
    pub key: Text,
    pub value_type: Text,
    pub origin: Origin,
    pub prose: Text,
}

impl Weigh for Spec {
    fn weight(&self) -> usize {
        2 * self.size
    }
}

impl Spec {
    pub fn read(reader: &Reader, owner: &Owner, conf: &str) -> Result<Option<Arc<Spec>>> {
        reader.parsed(&owner.spec_file(conf), "spec", |path, bytes| {
            let text = crate::format::decode(bytes).text;
            let mut sections = Vec::new();
            let mut section = Section { name: DEFAULT_STANZA.into(), declarations: Vec::new() };
            let mut end = 0;
            for (number, line) in (1..).zip(text.lines_with_terminator()) {
                end += line.len();
                if let Some(rest) = line.strip_prefix(b"[") {
                    let name = rest.rsplit_once_str("]").map_or(rest.trim_ascii_end(), |(name, _)| name);
                    let next = Section { name: text.share(name), declarations: Vec::new() };
                    sections.push(std::mem::replace(&mut section, next));
                } else if let Some((key, value_type)) = split_declaration(line) {
                    section.declarations.push(Declaration {
                        key: text.share(key),
                        value_type: text.share(value_type),
                        origin: Origin::new(path.clone(), number),
                        prose: text.share(prose_at(&text[end..])),
                    });
                }
            }
            sections.push(section);
            Ok(Spec { sections, size: text.len() })
        })
    }

    pub fn stanza_names(&self) -> impl Iterator<Item = &Text> {
        self.sections.iter().map(|section| &section.name)
    }

    pub fn password_keys(&self) -> impl Iterator<Item = &Text> {
        let declarations = self.sections.iter().flat_map(|section| &section.declarations);
        declarations.filter(|found| found.value_type.eq_ignore_ascii_case(b"<password>")).map(|found| &found.key)
    }

    pub fn sections(&self) -> &[Section] {
        &self.sections
    }
}

fn split_declaration(line: &[u8]) -> Option<(&[u8], &[u8])> {
    if matches!(line.trim_ascii_start(), [b'*' | b'#', ..]) {
        return None;
    }
    let (key, value_type) = line.split_once_str("=")?;
    // An indented line is often the rest of a sentence, and one that opened with a wildcard would declare every key.
    let is_prose = key.first()?.is_ascii_whitespace() && key.trim_ascii().find_byteset(b" '\"").is_some()
        || key[0].is_ascii_whitespace() && key.trim_ascii().starts_with(b"<");
    if is_prose || key.trim_ascii().is_empty() { None } else { Some((key.trim_ascii(), value_type.trim_ascii())) }
}

/// The bullets that `text` starts with.
fn prose_at(text: &[u8]) -> &[u8] {
    let is_prose = |line: &&[u8]| line[0] == b'*' || line[0].is_ascii_whitespace() && split_declaration(line).is_none();
    &text[..text.lines_with_terminator().take_while(is_prose).map(<[u8]>::len).sum()]
}

impl Section {
    /// `[default]` reaches every stanza, so it may hold any key that some stanza may. `[x]` also speaks for `[x:name]`.
    pub fn applies_to(&self, stanza: &[u8]) -> bool {
        [&*self.name, stanza].contains(&DEFAULT_STANZA)
            || stanza.strip_prefix(&*self.name).is_some_and(|rest| matches!(rest, [] | [b':', ..]))
            || self.name.find_byteset(b"<:.").is_some_and(|end| stanza.starts_with(&self.name[..end]))
            || self.name.contains(&b'|') && self.name.split_str("|").any(|name| name == stanza)
    }

    /// What the name of every stanza that it applies to starts with, but for `[default]`.
    pub fn head(&self) -> &[u8] {
        if self.is_global() || self.name.contains(&b'|') {
            return b"";
        }
        &self.name[..self.name.find_byteset(b"<:.").unwrap_or(self.name.len())]
    }

    pub fn is_global(&self) -> bool {
        *self.name == *DEFAULT_STANZA
    }
}

impl Declaration {
    pub fn is_pattern(&self) -> bool {
        self.key.find_byteset(b"<*").is_some()
    }

    /// The key up to its first wildcard.
    pub fn prefix(&self) -> &[u8] {
        &self.key[..self.key.find_byteset(b"<*").unwrap_or(self.key.len())]
    }

    pub fn declares(&self, key: &[u8]) -> bool {
        let Some(mut rest) = key.strip_prefix(self.prefix()) else { return false };
        let mut pattern = &self.key[self.prefix().len()..];
        while let Some(&mark) = pattern.first() {
            let wildcard = if mark == b'<' { pattern.find_byte(b'>').map_or(pattern.len(), |end| end + 1) } else { 1 };
            let literal;
            pattern = &pattern[wildcard..];
            (literal, pattern) = pattern.split_at(pattern.find_byteset(b"<*").unwrap_or(pattern.len()));
            if pattern.is_empty() {
                return rest.ends_with(literal);
            }
            let Some(start) = rest.find(literal) else { return false };
            rest = &rest[start + literal.len()..];
        }
        rest.is_empty()
    }

    /// Each bullet on one line, without its star.
    fn bullets(&self) -> Vec<String> {
        let mut bullets: Vec<String> = Vec::new();
        for line in self.prose.lossy().lines() {
            match (line.strip_prefix('*'), bullets.last_mut()) {
                (Some(first), _) => bullets.push(first.trim().to_owned()),
                (None, Some(bullet)) if !line.trim().is_empty() => *bullet = format!("{bullet} {}", line.trim()),
                (None, _) => {}
            }
        }
        bullets
    }

    /// The spec's own words, such as `Default: 10000`.
    pub fn default(&self) -> Option<String> {
        let is_about_default = |bullet: &String| {
            let bullet = bullet.to_lowercase();
            ["default:", "default (", "default is", "defaults to", "no default"].iter().any(|s| bullet.starts_with(s))
        };
        self.bullets().into_iter().rfind(is_about_default)
    }

    pub fn deprecation(&self) -> Option<Deprecation> {
        if !self.prose.contains_str("DEPRECATED") && !self.prose.contains_str("eprecated") {
            return None;
        }
        // A paragraph may also mention another key that is deprecated, or one of its own values.
        const OPENINGS: [&str; 4] =
            ["deprecated", "this setting is deprecated", "this setting has been deprecated", "currently deprecated"];
        let bullets = self.bullets();
        let start = bullets.iter().position(|bullet| {
            let bullet = bullet.to_lowercase();
            OPENINGS.iter().any(|opening| bullet.trim_start_matches("note: ").starts_with(opening))
        })?;
        Some(Deprecation { successor: bullets[start..].iter().take(2).find_map(|bullet| successor_in(bullet)) })
    }
}

pub struct Deprecation {
    pub successor: Option<String>,
}

/// The key in `Use the 'manager_uri' setting instead`.
fn successor_in(sentence: &str) -> Option<String> {
    let (_, rest) = sentence.split_once("Use ").or(sentence.split_once("use "))?;
    let quoted = rest.trim_start_matches("the ").strip_prefix(['\'', '"'])?;
    Some(quoted.split(['\'', '"']).next()?.to_owned())
}
