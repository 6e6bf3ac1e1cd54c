//! The paths of the views, and their documents.

use std::sync::Arc;

use super::inventory::Inventory;
use super::invocation::Invocation;
use super::ladder::{self, Subject};
use super::sources;
use crate::model::{Document, Error, Result};
use crate::source::{Reader, split};

pub fn document(invocation: &Invocation, reader: &Reader, path: &str) -> Result<Arc<Document>> {
    reader.cached(path, |reader| {
        let inventory = sources::load(invocation, reader)?;
        let subject = subject(&inventory, path).ok_or_else(|| Error::no_such_path(path))?;
        ladder::resolve(invocation, reader, &inventory, subject)
    })
}

pub fn subject(inventory: &Inventory, path: &str) -> Option<Subject> {
    match split(path.strip_suffix(".yaml")?) {
        ("hosts", name) => inventory.hosts.get_index_of(&from_file_name(name)).map(Subject::Host),
        ("groups", name) => inventory.groups.get_index_of(&from_file_name(name)).map(Subject::Group),
        _ => None,
    }
}

/// A host may be named by a path, as a chroot is.
pub fn to_file_name(name: &str) -> String {
    name.replace('/', "%2F") + ".yaml"
}

fn from_file_name(name: &str) -> String {
    name.replace("%2F", "/")
}
