//! Templates in the names of hosts, files and roles.

use std::sync::Arc;

use crate::model::{Document, Entries, Node};
use crate::system::ansible::jinja::{Evaluation, Gaps, Scope, text_of};

/// `maps` come weakest first.
pub fn variables<'a>(maps: impl IntoIterator<Item = &'a Node>) -> Node {
    let entries = maps.into_iter().filter_map(Node::as_map).flat_map(|map| map.own().iter().cloned());
    Document::root_of(entries.collect::<Entries>())
}

/// With `is_open`, a name that `vars` lacks may still have a value when the play runs.
pub fn scope(vars: Node, is_open: bool) -> Arc<Scope> {
    Scope::new(vars, Gaps { is_open, ..Gaps::default() }).into()
}

/// A list gives its items with commas between them, as in a pattern of hosts.
pub fn evaluate(scope: &Arc<Scope>, name: &Node) -> Option<String> {
    let evaluation = Evaluation::new();
    let name = evaluation.all(scope, name).unwrap_or_else(|| name.clone());
    if !evaluation.doubts().is_empty() {
        return None;
    }
    let parts = name.as_list().unwrap_or(std::slice::from_ref(&name)).iter().map(|part| text_of(&part.value));
    Some(parts.collect::<Option<Vec<_>>>()?.join(","))
}

/// A file's name without a start that stands for a folder which is searched anyway.
pub fn relative(name: &Node) -> Node {
    let Some(text) = name.as_str() else { return name.clone() };
    let rest = text.strip_prefix("{{").and_then(|rest| rest.split_once("}}/"));
    match rest {
        Some((variable, rest)) if ["playbook_dir", "role_path"].contains(&variable.trim()) => {
            name.with_value(crate::model::Value::string(rest))
        }
        _ => name.clone(),
    }
}
