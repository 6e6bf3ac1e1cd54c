//! The shapes that plays and tasks are written in.

use crate::model::{Entries, Node, Origin, Value};
use crate::system::ansible::words;

/// Any other key beside a role's name is a parameter.
pub const ROLE_KEYWORDS: &[&str] = &[
    "any_errors_fatal", "become", "become_exe", "become_flags", "become_method", "become_user", "check_mode",
    "collections", "connection", "debugger", "delegate_facts", "delegate_to", "diff", "environment", "ignore_errors",
    "ignore_unreachable", "module_defaults", "name", "no_log", "port", "remote_user", "role", "run_once", "tags",
    "throttle", "timeout", "vars", "when",
];

/// A task's action, under its short name or its full one.
pub fn action<'a>(task: &'a Node, name: &str) -> Option<&'a Node> {
    ["", "ansible.builtin.", "ansible.legacy."].iter().find_map(|prefix| task.child([prefix, name].concat()))
}

pub fn items(node: Option<&Node>) -> &[Node] {
    node.filter(|node| node.value != Value::Null)
        .map_or(&[], |node| node.as_list().unwrap_or(std::slice::from_ref(node)))
}

/// An action's arguments as a map. Free text is `name=value` words, or else the one argument `file`.
pub fn arguments(node: &Node) -> Node {
    let as_file = || [("file".into(), node.clone())].into_iter().collect::<Entries>();
    node.as_str().map_or_else(
        || node.clone(),
        |text| node.with_value(Value::Map(words::assignments(text, &node.origin).unwrap_or_else(as_file).into())),
    )
}

pub fn map_of(entries: impl IntoIterator<Item = (crate::model::Text, Node)>, origin: &Origin) -> Node {
    Node::new(
        Value::Map(entries.into_iter().map(|(name, node)| (name.into(), node)).collect::<Entries>().into()),
        origin.clone(),
    )
}

pub fn title(node: &Node, kind: &str) -> String {
    node.child("name")
        .and_then(Node::as_str)
        .map_or_else(|| format!("the {kind} at {}", node.origin), |name| format!("the {kind} \"{name}\""))
}
