//! group_vars and host_vars: which files a name has, and what they hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use arcstr::ArcStr;

use super::Ansible;
use crate::format::yaml::Dialect;
use crate::format::{DataFile, json, yaml};
use crate::model::{Diagnostic, Error, MAX_DEPTH, Node, Origin, Result, Text, Value, Weigh};
use crate::source::{Kind, Reader, join};

pub const ENCRYPTED: &str = "the whole file is encrypted with Ansible Vault, and nothing is ever decrypted";
pub const EXTENSIONS: [&str; 4] = ["", ".yml", ".yaml", ".json"];

pub fn is_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(b"$ANSIBLE_VAULT")
}

/// Ansible tries JSON first, whatever the file is named, and the two type `1e3` differently.
pub fn parse(path: &ArcStr, bytes: Text) -> Result<DataFile> {
    let as_json = bytes.trim_ascii_start().starts_with(b"{").then(|| json::parse(path, bytes.clone()).ok()).flatten();
    as_json.map_or_else(|| yaml::parse(path, bytes, Dialect::PyYaml), Ok)
}

/// The map that `node` is, or `None` if Python would call it false.
pub fn as_vars(node: &Node) -> Result<Option<&Node>> {
    match &node.value {
        Value::Map(_) => Ok(Some(node)),
        Value::Null | Value::Bool(false) => Ok(None),
        Value::List(items) if items.is_empty() => Ok(None),
        Value::String(text) if text.is_empty() => Ok(None),
        other => Err(Error::invalid(&node.origin, format!("variables must be a map, and this is {}", other.kind()))),
    }
}

/// A YAML or JSON file. `None` inside means that it is encrypted.
pub struct Data(pub Option<DataFile>);

impl Weigh for Data {
    fn weight(&self) -> usize {
        self.0.as_ref().map_or(0, DataFile::weight)
    }
}

pub fn read_data(reader: &Reader, path: &str) -> Result<Option<Arc<Data>>> {
    reader.parsed(path, "ansible", |path, bytes| {
        Ok(Data((!is_encrypted(&bytes)).then(|| parse(path, bytes)).transpose()?))
    })
}

/// The variables of one file, if it has any.
pub fn read(ansible: &Ansible, reader: &Reader, path: &str, warnings: &mut Vec<Diagnostic>) -> Result<Option<Node>> {
    match &read_data(reader, path)?.ok_or_else(|| Error::unreadable(path, "there is no such file"))?.0 {
        Some(data) => {
            warnings.extend_from_slice(&data.warnings);
            Ok(as_vars(&data.root)?.cloned())
        }
        None => ansible.unknown(Origin::new(path, 1), ENCRYPTED, warnings).map(|()| None),
    }
}

/// The entries of a group_vars or host_vars, or of a role's vars or defaults.
pub struct Folder {
    pub path: String,
    pub entries: BTreeMap<String, Kind>,
}

impl Weigh for Folder {
    fn weight(&self) -> usize {
        96 * self.entries.len()
    }
}

impl Folder {
    pub fn load(reader: &Reader, path: &str) -> Result<Arc<Folder>> {
        reader.cached(path, |reader| {
            Ok(Folder {
                path: path.to_owned(),
                entries: reader.list(path)?.into_iter().map(|entry| (entry.name, entry.kind)).collect(),
            })
        })
    }

    /// The entries that a name could have. Only the first is read.
    pub fn candidates(&self, name: &str) -> impl Iterator<Item = (&String, &Kind)> {
        EXTENSIONS.into_iter().filter_map(move |extension| self.entries.get_key_value(&[name, extension].concat()))
    }

    /// Weakest first.
    pub fn files_of(&self, reader: &Reader, name: &str) -> Result<Vec<String>> {
        match self.candidates(name).next() {
            Some((entry, Kind::Folder)) => files_under(reader, &join(&self.path, entry), 0),
            found => Ok(found.map(|(entry, _)| join(&self.path, entry)).into_iter().collect()),
        }
    }
}

pub fn files_under(reader: &Reader, folder: &str, depth: usize) -> Result<Vec<String>> {
    if depth > MAX_DEPTH {
        return Err(Error::unreadable(folder, format!("folders nest more than {MAX_DEPTH} levels deep")));
    }
    let mut files = Vec::new();
    for entry in
        reader.list(folder)?.into_iter().filter(|entry| !entry.name.starts_with('.') && !entry.name.ends_with('~'))
    {
        match (entry.kind, entry.name.rfind('.').map_or("", |dot| &entry.name[dot..])) {
            (Kind::Folder, "") => files.extend(files_under(reader, &join(folder, &entry.name), depth + 1)?),
            (Kind::File, extension) if EXTENSIONS.contains(&extension) => files.push(join(folder, &entry.name)),
            _ => {}
        }
    }
    Ok(files)
}
