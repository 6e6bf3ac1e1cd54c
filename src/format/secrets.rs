//! Marks the secrets that only a file's structure gives away.

use std::sync::Arc;

use foldhash::HashSet;

use crate::model::{Key, KeyPath, Node, Secrets, Value};

/// A list, where an item such as `{name: DB_PASSWORD, value: x}` names its own secret.
pub(super) fn list(mut items: Vec<Node>) -> Value {
    for item in &mut items {
        let name = item.as_map().and_then(|map| map.get(b"name").or_else(|| map.get(b"key"))).and_then(Node::as_text);
        if name.is_some_and(|name| Secrets::is_secret_name(name))
            && let Value::Map(map) = &mut item.value
        {
            map.own_mut().get_mut(&Key::from("value")).into_iter().for_each(Node::mark_secret);
        }
    }
    Value::list(items)
}

/// An alias shares its anchor's very bytes, so a secret in one place is known by its address in all the others.
pub(super) fn mark_aliases(root: &mut Node) {
    let mut addresses = HashSet::default();
    gather(root, &mut KeyPath::new(), false, &mut addresses);
    if !addresses.is_empty() {
        mark(root, &mut KeyPath::new(), &addresses);
    }
}

fn address(node: &Node) -> Option<usize> {
    match &node.value {
        Value::String(text) | Value::Integer(text) if !text.is_empty() => Some(text.as_ptr().addr()),
        _ => None,
    }
}

fn gather(node: &Node, path: &mut KeyPath, is_hidden: bool, addresses: &mut HashSet<usize>) {
    let is_hidden = is_hidden || Secrets::ends_in_secret_name(path) || Secrets::is_secret_node(node);
    addresses.extend(address(node).filter(|_| is_hidden));
    for (name, child) in node.children() {
        path.push(name);
        gather(child, path, is_hidden, addresses);
        path.pop();
    }
}

fn mark(node: &mut Node, path: &mut KeyPath, addresses: &HashSet<usize>) {
    if Secrets::ends_in_secret_name(path) {
        return;
    }
    if address(node).is_some_and(|address| addresses.contains(&address)) {
        node.mark_secret();
    }
    match &mut node.value {
        Value::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| mark(item, path, addresses)),
        Value::Map(map) => {
            for (key, child) in map.own_mut().iter_mut() {
                path.push(key.name.clone());
                mark(child, path, addresses);
                path.pop();
            }
        }
        _ => {}
    }
}
