//! group_vars and host_vars: which files a name has, and what they hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::SourcePath;

use crate::format::yaml::Dialect;
use crate::format::{DataFile, json, yaml};
use crate::model::{Diagnostic, Error, MAX_DEPTH, Node, Origin, Result, Text, Value, Weigh};
use crate::source::{Entry, Kind, Reader, join};
use crate::system::skip_unknown;

pub const ENCRYPTED: &str = "the whole file is encrypted with Ansible Vault, and nothing is ever decrypted";
pub const EXTENSIONS: [&str; 4] = ["", ".yml", ".yaml", ".json"];

/// Links that lead to each other can turn a few folders into millions of paths.
const MAX_FOLDER_LINKS: usize = 1000;

pub fn skip(is_allowed: bool, origin: Origin, what: &str) -> Result<Diagnostic> {
    skip_unknown(is_allowed, origin, what, "ask Ansible for what it holds")
}

pub fn is_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(b"$ANSIBLE_VAULT")
}

/// Ansible tries JSON first, whatever the file is named, and the two type `1e3` differently.
pub fn parse(path: &SourcePath, bytes: Text) -> Result<DataFile> {
    if bytes.trim_ascii_start().starts_with(b"{")
        && let Ok(data) = json::parse(path, bytes.clone())
    {
        return Ok(data);
    }
    yaml::parse(path, bytes, Dialect::PyYaml)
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

/// A YAML or JSON file.
pub enum Data {
    Plain(DataFile),
    Encrypted,
}

impl Data {
    pub fn plain(&self) -> Option<&DataFile> {
        match self {
            Data::Plain(data) => Some(data),
            Data::Encrypted => None,
        }
    }
}

impl Weigh for Data {
    fn weight(&self) -> usize {
        self.plain().map_or(0, DataFile::weight)
    }
}

pub fn read_data(reader: &Reader, path: &str) -> Result<Option<Arc<Data>>> {
    reader.parsed(path, "ansible", |path, bytes| {
        if is_encrypted(&bytes) { Ok(Data::Encrypted) } else { parse(path, bytes).map(Data::Plain) }
    })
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
            Some((entry, Kind::Folder)) => files_under(reader, &join(&self.path, entry)),
            found => Ok(found.map(|(entry, _)| join(&self.path, entry)).into_iter().collect()),
        }
    }
}

/// The files that Ansible reads in a folder of variables, weakest first.
pub fn files_under(reader: &Reader, folder: &str) -> Result<Vec<String>> {
    walk(reader, folder, &is_read_in_folder)
}

fn is_read_in_folder(entry: &Entry) -> bool {
    let extension = entry.name.rfind('.').map_or("", |dot| &entry.name[dot..]);
    let has_known_extension = extension.is_empty() || entry.kind == Kind::File && EXTENSIONS.contains(&extension);
    has_known_extension && !entry.name.starts_with('.') && !entry.name.ends_with('~')
}

/// The wanted files in a folder and in its wanted folders, depth first in sorted order.
pub fn walk(reader: &Reader, top: &str, is_wanted: &dyn Fn(&Entry) -> bool) -> Result<Vec<String>> {
    let (mut files, mut links) = (Vec::new(), 0);
    let mut pending = vec![(top.to_owned(), Kind::Folder, 0)];
    while let Some((path, kind, depth)) = pending.pop() {
        if kind == Kind::File {
            files.push(path);
            continue;
        }
        if depth > MAX_DEPTH {
            return Err(Error::unreadable(path, format!("folders nest more than {MAX_DEPTH} levels deep")));
        }
        for entry in reader.list(&path)?.into_iter().rev().filter(is_wanted) {
            links += usize::from(entry.is_link && entry.kind == Kind::Folder);
            pending.push((join(&path, &entry.name), entry.kind, depth + 1));
        }
        if links > MAX_FOLDER_LINKS {
            let cause = format!("more than {MAX_FOLDER_LINKS} links to folders are on the way; is there a loop?");
            return Err(Error::unreadable(if top.is_empty() { "." } else { top }, cause));
        }
    }
    Ok(files)
}
