//! The paths of the views, and their documents.

use std::sync::Arc;

use super::facts::{Nodes, Scope};
use super::hierarchy::Hierarchy;
use super::invocation::Invocation;
use super::lookup;
use crate::model::{Document, Error, Result};
use crate::source::Reader;

pub fn node_name(path: &str) -> Option<&str> {
    path.strip_prefix("nodes/")?.strip_suffix(".yaml")
}

pub fn scope_and_hierarchy(invocation: &Invocation, reader: &Reader, path: &str) -> Result<(Scope, Hierarchy)> {
    let nodes = Nodes::load(reader, &invocation.facts)?;
    let (name, file) =
        node_name(path).and_then(|name| nodes.0.get_key_value(name)).ok_or_else(|| Error::no_such_path(path))?;
    let scope = Scope::load(invocation, reader, name, file)?;
    let hierarchy = Hierarchy::load(invocation, reader, &scope)?;
    Ok((scope, hierarchy))
}

pub fn document(invocation: &Invocation, reader: &Reader, path: &str) -> Result<Arc<Document>> {
    reader.cached(path, |reader| {
        let (scope, hierarchy) = scope_and_hierarchy(invocation, reader, path)?;
        Ok(lookup::every_key(invocation, reader, &scope, &hierarchy))
    })
}
