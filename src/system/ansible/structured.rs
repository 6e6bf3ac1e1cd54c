//! YAML, JSON and TOML inventories.

use super::inventory::Inventory;
use crate::model::{Code, Diagnostic, Entries, Error, Key, Node, Result, Value};

/// TOML lists a group's children by name, where YAML nests them.
pub fn read(root: &Node, is_toml: bool, inventory: &mut Inventory) -> Result<()> {
    for (name, node) in &members(root, false)? {
        group(name, node, is_toml, inventory)?;
    }
    Ok(())
}

/// A section's entries. One bare name stands for a map that holds only it.
fn members(section: &Node, may_be_list: bool) -> Result<Entries> {
    let bare = |node: &Node| Some((node.as_text()?.clone().into(), Node::new(Value::Null, node.origin.clone())));
    let entries = match &section.value {
        Value::Map(map) => Some(map.own().clone()),
        Value::Null => Some(Entries::default()),
        Value::List(items) if may_be_list => items.iter().map(bare).collect(),
        _ => bare(section).map(|entry| [entry].into_iter().collect()),
    };
    entries
        .ok_or_else(|| Error::invalid(&section.origin, format!("this must be a map, and not {}", section.value.kind())))
}

fn name_of<'a>(key: &'a Key, node: &Node) -> Result<std::borrow::Cow<'a, str>> {
    if key.typed || key.name.is_empty() {
        Err(Error::invalid(&node.origin, "a name must be a string; put it in quotes"))
    } else {
        Ok(key.name.lossy())
    }
}

fn group(name: &Key, node: &Node, is_toml: bool, inventory: &mut Inventory) -> Result<Option<usize>> {
    let skip = |inventory: &mut Inventory, node: &Node, message: String| {
        inventory.warnings.push(Diagnostic::warning(
            Code::SkippedLine,
            node.origin.clone(),
            message,
            "a group holds only hosts, vars and children",
        ));
    };
    if !matches!(node.value, Value::Map(_) | Value::Null) {
        skip(inventory, node, format!("{} is {} and not a group, so it is skipped", name.name, node.value.kind()));
        return Ok(inventory.groups.get_index_of(&*name.name.lossy()));
    }
    let index = inventory.add_group(&inventory.valid_name(&name_of(name, node)?));
    for (section, content) in node.children() {
        match &*section {
            b"vars" => inventory.set_vars(index, content.with_value(Value::Map(members(content, false)?.into())))?,
            b"children" => {
                for (name, node) in &members(content, is_toml)? {
                    let child = group(name, node, is_toml, inventory)?
                        .ok_or_else(|| Error::invalid(&node.origin, "a child must be a group"))?;
                    inventory.add_child(index, child, &node.origin);
                }
            }
            b"hosts" => {
                for (pattern, node) in &members(content, false)? {
                    let vars = super::vars_files::as_vars(node)?
                        .and_then(Node::as_map)
                        .map(|map| map.own().clone())
                        .unwrap_or_default();
                    inventory.add_hosts(&name_of(pattern, node)?, index, vars, &node.origin)?;
                }
            }
            _ => skip(inventory, content, format!("{section} is no part of a group, so it is skipped")),
        }
    }
    Ok(Some(index))
}
