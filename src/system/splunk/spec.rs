//! .conf.spec files, which declare the valid keys of each stanza.

use std::sync::Arc;

use bstr::ByteSlice;

use super::owner::Owner;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Result, Text, Weigh};
use crate::source::Reader;

pub struct Spec {
    /// The first holds the keys above any header.
    sections: Vec<Section>,
    passwords: Vec<Text>,
    size: usize,
}

pub struct Section {
    name: Text,
    keys: Vec<Text>,
}

impl Weigh for Spec {
    fn weight(&self) -> usize {
        2 * self.size
    }
}

impl Spec {
    pub fn read(reader: &Reader, owner: &Owner, conf: &str) -> Result<Option<Arc<Spec>>> {
        reader.parsed(&owner.spec_file(conf), "spec", |_, bytes| {
            let text = crate::format::decode(bytes).text;
            let mut sections = vec![Section { name: DEFAULT_STANZA.into(), keys: Vec::new() }];
            let mut passwords = Vec::new();
            for line in text.lines() {
                if let Some(rest) = line.strip_prefix(b"[") {
                    let name = rest.rsplit_once_str("]").map_or(rest, |(name, _)| name);
                    sections.push(Section { name: text.share(name), keys: Vec::new() });
                } else if let Some((key, kind)) = line.split_once_str("=")
                    && !matches!(line.trim_ascii_start(), [b'*' | b'#', ..])
                    && let Some(section) = sections.last_mut()
                {
                    section.keys.push(text.share(key.trim_ascii()));
                    if kind.trim_ascii().eq_ignore_ascii_case(b"<password>") {
                        passwords.push(text.share(key.trim_ascii()));
                    }
                }
            }
            Ok(Spec { sections, passwords, size: text.len() })
        })
    }

    pub fn stanza_names(&self) -> impl Iterator<Item = &Text> {
        self.sections.iter().map(|section| &section.name)
    }

    pub fn password_keys(&self) -> impl Iterator<Item = &Text> {
        self.passwords.iter()
    }

    pub fn sections(&self) -> &[Section] {
        &self.sections
    }
}

/// The part of a declared name that must match, if the rest is a placeholder.
fn prefix<'a>(declared: &'a [u8], marks: &[u8]) -> Option<&'a [u8]> {
    declared.find_byteset(marks).map(|end| &declared[..end])
}

impl Section {
    /// `[default]` reaches every stanza, so it may hold any key that some stanza may. `[x]` also speaks for `[x:name]`.
    pub fn applies_to(&self, stanza: &[u8]) -> bool {
        [&*self.name, stanza].contains(&DEFAULT_STANZA)
            || stanza.strip_prefix(&*self.name).is_some_and(|rest| matches!(rest, [] | [b':', ..]))
            || prefix(&self.name, b"<:.").is_some_and(|prefix| stanza.starts_with(prefix))
    }

    pub fn is_global(&self) -> bool {
        *self.name == *DEFAULT_STANZA
    }

    pub fn keys(&self) -> impl Iterator<Item = &Text> {
        self.keys.iter().filter(|key| !key.is_empty())
    }
}

/// The text that a declared key needs a written one to start with, if it is a pattern.
pub fn key_prefix(declared: &[u8]) -> Option<&[u8]> {
    prefix(declared, b"<-.")
}
