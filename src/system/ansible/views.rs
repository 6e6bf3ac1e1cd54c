//! The paths of the views, and their documents.

use std::sync::Arc;

use super::inventory::Inventory;
use super::invocation::Invocation;
use super::ladder::{self, Subject};
use super::{playbook, sources};
use crate::model::{Document, Error, Result};
use crate::source::{Reader, split};

/// What the inventory gives, with the Jinja as it is written.
pub fn document(invocation: &Invocation, reader: &Reader, path: &str) -> Result<Arc<Document>> {
    reader.cached(path, |reader| {
        let inventory = sources::load(invocation, reader)?;
        ladder::resolve(invocation, reader, &inventory, require_subject(&inventory, path)?, &[])
    })
}

/// The same, with what the playbook adds if one was named. Plays target hosts, so a group's view gets nothing.
pub fn written(invocation: &Invocation, reader: &Reader, path: &str) -> Result<Arc<Document>> {
    if invocation.playbook.is_none() {
        return document(invocation, reader, path);
    }
    let inventory = sources::load(invocation, reader)?;
    let Subject::Host(host) = require_subject(&inventory, path)? else { return document(invocation, reader, path) };
    reader.cached(&format!("playbook:{path}"), |reader| {
        playbook::for_host(invocation, reader, host)?.document(
            invocation,
            reader,
            &*sources::load(invocation, reader)?,
            host,
        )
    })
}

pub fn require_subject(inventory: &Inventory, path: &str) -> Result<Subject> {
    subject(inventory, path).ok_or_else(|| Error::no_such_path(path))
}

pub fn host_path(name: &str) -> String {
    format!("hosts/{}", to_file_name(name))
}

pub fn subject(inventory: &Inventory, path: &str) -> Option<Subject> {
    match split(path.strip_suffix(".yaml")?) {
        ("hosts", name) => inventory.hosts.get_index_of(&from_file_name(name)).map(Subject::Host),
        ("groups", name) => inventory.groups.get_index_of(&from_file_name(name)).map(Subject::Group),
        _ => None,
    }
}

/// A host may be named by a path, as a chroot is.
pub fn to_stem(name: &str) -> String {
    name.replace('/', "%2F")
}

pub fn to_file_name(name: &str) -> String {
    to_stem(name) + ".yaml"
}

fn from_file_name(name: &str) -> String {
    name.replace("%2F", "/")
}
