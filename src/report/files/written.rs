//! The differences between two versions of one file, key by key and item by item.

use std::sync::Arc;

use bstr::ByteSlice;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use crate::engine::Engine;
use crate::format::{self, DataFile, json, toml, yaml};
use crate::model::{Document, KeyPath, Map, Node, Result, Syntax, Text, Value, digest};
use crate::source::Reader;
use crate::system::compare::Difference;
use crate::system::{FileFormat, FileRole};

/// A file that was read, but whose content can't be known.
pub fn is_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(b"$ANSIBLE_VAULT")
}

/// `None` for a format that has no keys.
pub fn parse(path: &str, bytes: Text, format: FileFormat) -> Result<Option<DataFile>> {
    let path = &path.into();
    match format {
        FileFormat::Conf => Ok(Some(format::written::conf(path, bytes))),
        FileFormat::Yaml(dialect) => yaml::parse(path, bytes, dialect).map(Some),
        FileFormat::Json => json::parse(path, bytes).map(Some),
        FileFormat::Toml => toml::parse(path, bytes).map(Some),
        FileFormat::Lines => Ok(None),
    }
}

pub fn syntax_of(format: FileFormat) -> Syntax {
    if format == FileFormat::Conf { Syntax::Conf } else { Syntax::Nested }
}

/// The lines that are neither blank nor comments.
pub fn meaningful_lines(reader: &Reader, path: &str) -> Result<Vec<Text>> {
    let text = reader.read_text(path)?.unwrap_or_default();
    let lines = text.lines().map(<[u8]>::trim_ascii).filter(|line| !matches!(line, [] | [b'#' | b';', ..]));
    Ok(lines.map(|line| text.share(line)).collect())
}

pub fn differences(old: Option<&Node>, new: Option<&Node>, syntax: Syntax) -> Vec<Difference> {
    let mut walk = Walk { syntax, path: KeyPath::new(), found: Vec::new() };
    let [old, new] = [old, new].map(|root| root.filter(|root| root.value != Value::Null));
    walk.nodes(old, new);
    walk.found
}

struct Walk {
    syntax: Syntax,
    path: KeyPath,
    found: Vec<Difference>,
}

impl Walk {
    fn nodes(&mut self, old: Option<&Node>, new: Option<&Node>) {
        // A file or a stanza that is on one side only is still shown key by key.
        let opens = |node: &Node| {
            self.path.is_empty() || self.syntax == Syntax::Conf && node.as_map().is_some_and(|map| !map.is_empty())
        };
        let is_open = old.zip(new).is_some() || old.or(new).is_some_and(opens);
        match [old, new].map(|node| node.map(|node| &node.value)) {
            [old, new] if old == new => {}
            [Some(Value::Map(_)) | None, Some(Value::Map(_)) | None] if is_open => {
                let empty = Map::default();
                self.maps(old.and_then(Node::as_map).unwrap_or(&empty), new.and_then(Node::as_map).unwrap_or(&empty));
            }
            [Some(Value::List(_)) | None, Some(Value::List(_)) | None] if is_open => {
                self.lists(
                    old.and_then(Node::as_list).unwrap_or_default(),
                    new.and_then(Node::as_list).unwrap_or_default(),
                );
            }
            _ => self.found.push(Difference::new(self.path.clone(), old.cloned(), new.cloned())),
        }
    }

    fn below(&mut self, name: Text, old: Option<&Node>, new: Option<&Node>) {
        self.path.push(name);
        self.nodes(old, new);
        self.path.pop();
    }

    fn maps(&mut self, old: &Map, new: &Map) {
        for (key, node) in new.own() {
            self.below(key.name.clone(), old.get_exact(key), Some(node));
        }
        for (key, node) in old.own().iter().filter(|(key, _)| new.get_exact(key).is_none()) {
            self.below(key.name.clone(), Some(node), None);
        }
    }

    fn lists(&mut self, old: &[Node], new: &[Node]) {
        let [old_digests, new_digests] =
            [old, new].map(|items| items.iter().map(|item| digest(&item.value)).collect::<Vec<_>>());
        // Past this, the lists are still compared, only with coarser runs.
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(1);
        for run in capture_diff_slices_deadline(Algorithm::Myers, &old_digests, &new_digests, Some(deadline)) {
            let (was, now) = (run.old_range(), run.new_range());
            if matches!(run, DiffOp::Equal { .. }) {
                continue;
            }
            if was.len() == now.len() {
                for (was, now) in was.zip(now) {
                    self.below(now.to_string().into(), Some(&old[was]), Some(&new[now]));
                }
                continue;
            }
            for index in was {
                self.below(index.to_string().into(), Some(&old[index]), None);
            }
            for index in now {
                self.below(index.to_string().into(), None, Some(&new[index]));
            }
        }
    }
}

/// The keys of one file. It has none if it can't be read.
pub fn document(engine: &Engine, reader: &Reader, path: &str) -> Arc<Document> {
    let (FileRole::Configuration(format) | FileRole::Data(format)) = engine.system.files().file_role(reader, path)
    else {
        return Arc::new(Document::empty(Syntax::Nested));
    };
    let syntax = syntax_of(format);
    Arc::new(match reader.read(path).and_then(|bytes| parse(path, bytes.unwrap_or_default(), format)) {
        Ok(Some(file)) => Document::new(syntax, file.root, Vec::new(), file.warnings),
        _ => Document::empty(syntax),
    })
}
