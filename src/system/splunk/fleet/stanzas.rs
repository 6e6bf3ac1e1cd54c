//! serverclass.conf, merged from its files with the stanzas in the order written. A view would sort them.

use indexmap::IndexMap;

use super::super::confs::is_true;
use super::super::owner::read_conf;
use crate::model::{Origin, Result};
use crate::source::Reader;

/// What Splunk ships there is not the owner's choice, which matters for `filterType`.
const SHIPPED: &str = "system/default/serverclass.conf";

pub struct Setting {
    pub value: String,
    pub origin: Origin,
}

impl Setting {
    pub fn is_true(&self) -> bool {
        is_true(&self.value)
    }

    pub fn is_shipped(&self) -> bool {
        self.origin.file == SHIPPED
    }
}

pub struct Stanza {
    pub origin: Origin,
    pub settings: IndexMap<String, Setting>,
}

impl Stanza {
    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.settings.get(key)
    }
}

/// A stanza and those that it inherits from, nearest first.
#[derive(Clone, Copy)]
pub struct Levels<'a>(pub &'a [&'a Stanza]);

impl<'a> Levels<'a> {
    pub fn get(self, key: &str) -> Option<&'a Setting> {
        self.0.iter().find_map(|stanza| stanza.get(key))
    }
}

/// `files` come highest first.
pub fn merge(reader: &Reader, files: &[String]) -> Result<IndexMap<String, Stanza>> {
    let mut stanzas: IndexMap<String, Stanza> = IndexMap::new();
    for path in files {
        let Some(file) = read_conf(reader, path)? else { continue };
        for (name, written) in &file.stanzas {
            let empty = || Stanza { origin: file.origin(written.line), settings: IndexMap::new() };
            let stanza = stanzas.entry(name.lossy().into_owned()).or_insert_with(empty);
            for setting in &written.settings {
                let key = setting.key.lossy().into_owned();
                if stanza.get(&key).is_none_or(|earlier| earlier.origin.file == file.path) {
                    let value = setting.value.lossy().trim().to_owned();
                    stanza.settings.insert(key, Setting { value, origin: file.origin(setting.line) });
                }
            }
        }
    }
    Ok(stanzas)
}
