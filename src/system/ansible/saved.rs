//! What `ansible-inventory --list` or an inventory script printed, saved in a file.

use std::sync::Arc;

use super::inventory::{ALL, Inventory};
use crate::model::{Error, Node, Result, Step, Value};

/// In a YAML inventory, `hosts` and `children` are maps.
pub fn is_listing(root: &Node) -> bool {
    let has_list =
        |group: &Node| ["hosts", "children"].iter().any(|part| group.child(part).and_then(Node::as_list).is_some());
    root.child("_meta").is_some_and(|meta| meta.child("hostvars").is_some())
        || root.origin.file.ends_with(".json") && root.own_children().any(has_list)
}

pub fn read(root: &Node, inventory: &mut Inventory) -> Result<()> {
    for (name, content) in root.children().filter(|(name, _)| *name != *"_meta") {
        let group = inventory.add_group(&inventory.valid_name(&name.lossy()));
        // A bare list is the group's hosts.
        let hosts = if content.as_list().is_some() { Some(content) } else { content.child("hosts") };
        for (name, node) in names(hosts)? {
            inventory.add_host(name, group, &node.origin);
        }
        for (name, node) in names(content.child("children"))? {
            let child = inventory.add_group(&inventory.valid_name(name));
            inventory.add_child(group, child, &node.origin);
        }
        if let Some(vars) = content.child("vars") {
            inventory.set_vars(group, variables(vars)?)?;
        }
    }
    for (name, vars) in root.child("_meta").and_then(|meta| meta.child("hostvars")).into_iter().flat_map(Node::children)
    {
        let name = name.lossy();
        let host =
            inventory.hosts.get_index_of(&*name).unwrap_or_else(|| inventory.add_host(&*name, ALL, &vars.origin));
        inventory.hosts[host].vars.push(variables(vars)?);
    }
    Ok(())
}

fn names(list: Option<&Node>) -> Result<Vec<(&str, &Node)>> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let names = list.as_list().and_then(|items| items.iter().map(|item| Some((item.as_str()?, item))).collect());
    names.ok_or_else(|| Error::invalid(&list.origin, "this must be a list of names"))
}

fn variables(vars: &Node) -> Result<Node> {
    if vars.as_map().is_none() {
        return Err(Error::invalid(
            &vars.origin,
            format!("variables must be a map, and this is {}", vars.value.kind()),
        ));
    }
    let mut vars = vars.clone();
    restore_tags(&mut vars);
    Ok(vars)
}

/// JSON has no tags, so Ansible writes `!vault` and `!unsafe` as maps.
fn restore_tags(node: &mut Node) {
    let tagged = |tag: &str| node.as_map()?.get(tag.as_bytes())?.as_text().cloned();
    if let Some(text) = tagged("__ansible_vault") {
        node.value = Value::Vault(text);
    } else if let Some(text) = tagged("__ansible_unsafe") {
        node.value = Value::String(text);
        node.record(Step::Verbatim);
    }
    match &mut node.value {
        Value::Map(map) => map.own_mut().values_mut().for_each(restore_tags),
        Value::List(items) => Arc::make_mut(items).iter_mut().for_each(restore_tags),
        _ => {}
    }
}
