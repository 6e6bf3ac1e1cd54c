//! The paths of the views, and their documents.
//!
//! Without facts, reports also have views that are not in the tree. Each stands for the nodes that meet one file's
//! condition, and its path is that condition in words.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::conditions::{self, Condition};
use super::facts::Scope;
use super::hierarchy::Hierarchy;
use super::invocation::Invocation;
use super::lookup;
use super::manifests::Manifests;
use super::nodes::Nodes;
use crate::model::{Document, Error, Result};
use crate::source::Reader;
use crate::system::CoveringView;

/// A change under a condition is told even if some node has the same one, so the two kinds of view are kept apart.
pub fn family(path: &str) -> &'static str {
    if path.starts_with("nodes/") { "nodes" } else { "nodes by condition" }
}

pub fn node_name(path: &str) -> Option<&str> {
    path.strip_prefix("nodes/")?.strip_suffix(".yaml")
}

pub fn scope_and_hierarchy(invocation: &Invocation, reader: &Reader, path: &str) -> Result<(Scope, Hierarchy)> {
    let nodes = Nodes::load(invocation, reader)?;
    let scope = match (node_name(path).and_then(|name| nodes.0.get_key_value(name)), Condition::from_path(path)) {
        (Some((name, facts)), _) => Scope::load(invocation, reader, name, facts)?,
        (None, Some(condition)) => Scope::typical(invocation, &condition),
        (None, None) => return Err(Error::no_such_path(path)),
    };
    let hierarchy = Hierarchy::load(invocation, reader, &scope)?;
    Ok((scope, hierarchy))
}

/// What `puppet lookup` gives.
pub fn document(invocation: &Invocation, reader: &Reader, path: &str) -> Result<Arc<Document>> {
    reader.cached(path, |reader| {
        let (scope, hierarchy) = scope_and_hierarchy(invocation, reader, path)?;
        Ok(lookup::every_key(invocation, reader, &scope, &hierarchy, &Default::default()))
    })
}

/// The same, with the merges that the manifests ask for.
pub fn as_used(invocation: &Invocation, reader: &Reader, path: &str) -> Result<Arc<Document>> {
    reader.cached(&format!("used:{path}"), |reader| {
        let (scope, hierarchy) = scope_and_hierarchy(invocation, reader, path)?;
        Ok(lookup::every_key(invocation, reader, &scope, &hierarchy, &Manifests::load(invocation, reader)?.merges))
    })
}

pub fn covering(invocation: &Invocation, reader: &Reader) -> Result<Vec<CoveringView>> {
    let view =
        |path: String, narrowness| CoveringView { family: family(&path).to_owned(), narrowness, path: path.into() };
    let mut views: Vec<_> =
        Nodes::load(invocation, reader)?.0.keys().map(|name| view(format!("nodes/{name}.yaml"), 0)).collect();
    if invocation.facts.is_none() {
        let (files, none) = (conditions::of_environment(invocation, reader)?, Condition::default());
        let conditions: BTreeSet<&Condition> = files.0.iter().map(|(_, condition)| condition).chain([&none]).collect();
        for condition in conditions.into_iter().filter(|condition| !condition.names_a_node() || condition.0.len() > 1) {
            // A value with odd words in it would not read back. Its file is then compared as written.
            if Condition::from_path(&condition.to_string()).as_ref() == Some(condition) {
                views.push(view(condition.to_string(), u8::from(*condition != none)));
            }
        }
    }
    Ok(views)
}
