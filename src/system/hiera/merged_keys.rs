//! The keys that `lookup_options` merges for any node at all, with facts or without.

use std::sync::Arc;

use foldhash::HashSet;

use super::data_files::{DataFile, Reach, data_files};
use super::hierarchy::read_data;
use super::invocation::Invocation;
use super::modules::Modules;
use super::options::LOOKUP_OPTIONS;
use super::pattern::Pattern;
use crate::model::{Node, Result};
use crate::source::{Kind, Reader, join};
use crate::system::glob;

#[derive(Default)]
pub struct MergedKeys {
    names: HashSet<String>,
    patterns: Vec<Arc<Pattern>>,
    is_incomplete: bool,
}

impl MergedKeys {
    pub fn find(invocation: &Invocation, reader: &Reader) -> MergedKeys {
        let mut keys = MergedKeys::default();
        keys.is_incomplete |= keys.search(invocation, reader).is_err();
        keys
    }

    fn search(&mut self, invocation: &Invocation, reader: &Reader) -> Result<()> {
        let mut files = data_files(invocation, reader)?.to_vec();
        for folder in Modules::load(invocation, reader)?.0.values() {
            let found = glob::expand(reader, &join(&glob::escape(folder), "**/*.{yaml,json}"), Kind::File)?;
            files.extend(found.0.iter().map(|path| DataFile {
                path: path.clone(),
                reach: Reach::ByPath,
                needs_slashes: false,
            }));
        }
        for file in files.iter().filter(|file| file.reach == Reach::ByPath) {
            // A file that can't be parsed fails its nodes, which then get no value to change.
            let Ok(Some(data)) = read_data(reader, &file.path, &file.backend()) else { continue };
            for (name, entry) in data.root.child(LOOKUP_OPTIONS).into_iter().flat_map(Node::children) {
                let name = name.to_string();
                if entry.as_map().is_some() && entry.child("merge").is_none_or(|merge| merge.as_str() == Some("first"))
                {
                    continue;
                }
                if name.starts_with('^') {
                    self.patterns.extend(Pattern::compile(reader, &name, &entry.origin));
                }
                self.is_incomplete |= name.contains("%{");
                self.names.insert(name);
            }
        }
        Ok(())
    }

    pub fn may_have(&self, key: &str) -> bool {
        self.is_incomplete
            || self.names.contains(key)
            || self.patterns.iter().any(|pattern| pattern.0.is_match(key).unwrap_or(true))
    }
}
