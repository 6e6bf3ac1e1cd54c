//! Where a variable that a view lacks is set all the same.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::inventory::Inventory;
use super::invocation::Invocation;
use super::ladder::RESERVED;
use super::repository::{Repository, is_in_folder_named, is_named_as_inventory};
use super::setup::Setup;
use super::sources::{self, extension_of};
use super::unread::vars_entries;
use super::vars_files::read_data;
use crate::model::{Document, Node, Origin, Result, Text, digest};
use crate::source::Reader;
use crate::system::Cause;

/// Of each kind of place.
const MAX_PLACES: usize = 5;

fn set_at(origin: &Origin, but: &str) -> Cause {
    Cause { origin: Some(origin.clone()), message: format!("it is set here, but {but}") }
}

pub fn causes(invocation: &Invocation, reader: &Reader, document: &Document, key: &[Text]) -> Result<Vec<Cause>> {
    let (setup, inventory) = (Setup::load(invocation, reader)?, sources::load(invocation, reader)?);
    let name = key[0].lossy();
    if RESERVED.contains(&&*name) {
        return Ok(vec![Cause { origin: None, message: format!("Ansible sets {name} itself, during a run") }]);
    }
    let commented_out = inventory.commented_out.iter().filter(|(other, _)| *other == name);
    let why = "it stands after a #, which starts a comment on a host line, even inside a value";
    let mut unread: Vec<Cause> = commented_out.map(|(_, origin)| set_at(origin, why)).collect();
    let mut for_others = in_inventory(&inventory, document, key);
    let entries = vars_entries(&setup, reader, &inventory)?;
    for entry in &entries {
        for (file, why) in &entry.files {
            if document.layers.iter().any(|layer| layer.file == **file) {
                continue;
            }
            let Some(node) = content(reader, file, &key[0]).and_then(|root| root.descend(key).cloned()) else {
                continue;
            };
            match why {
                Some(why) => unread
                    .push(set_at(&node.origin, &format!("{}, so only a playbook can load this", entry.reason(why)))),
                None => for_others.push(set_at(&node.origin, "that file is for other hosts")),
            }
        }
    }
    // Seen from the project above, our own files have other names, so they are known by their bytes.
    let fingerprint = |file: &str| Some(digest(&reader.read(file).ok()??));
    let vars_files = entries.iter().flat_map(|entry| &entry.files).map(|(file, _)| file.as_str());
    let own: HashSet<u128> =
        vars_files.chain(inventory.files.iter().map(|file| file.as_str())).filter_map(fingerprint).collect();
    let mut in_plays = Vec::new();
    for file in Repository::list(&setup, reader, invocation.playbook.as_deref()).files {
        if let Some(cause) = in_repository(&setup, reader, &file, key)
            && fingerprint(&file).is_none_or(|fingerprint| !own.contains(&fingerprint))
        {
            in_plays.push(cause);
        }
    }
    Ok([unread, in_plays, for_others].into_iter().flat_map(|causes| causes.into_iter().take(MAX_PLACES)).collect())
}

/// Most files do not hold the name, and need no parsing.
fn content(reader: &Reader, path: &str, name: &[u8]) -> Option<Node> {
    if !reader.read(path).ok()??.contains_str(name) {
        return None;
    }
    Some(read_data(reader, path).ok()??.plain()?.root.clone())
}

fn all_vars(inventory: &Inventory) -> impl Iterator<Item = &Node> {
    let of_groups = inventory.groups.values().flat_map(|group| &group.vars);
    of_groups.chain(inventory.hosts.values().flat_map(|host| &host.vars))
}

fn in_inventory(inventory: &Inventory, document: &Document, key: &[Text]) -> Vec<Cause> {
    // What this view does get, but overrides, is told from its own history.
    let own = document.root.child(&*key[0]);
    let is_own = |node: &Node| own.is_some_and(|own| own.discarded().any(|loser| loser.origin == node.origin));
    let found = all_vars(inventory)
        .filter(|vars| !vars.child(&*key[0]).is_some_and(is_own))
        .filter_map(|vars| vars.descend(key));
    found.take(MAX_PLACES).map(|node| set_at(&node.origin, "that is for other hosts")).collect()
}

fn in_repository(setup: &Setup, reader: &Reader, path: &str, key: &[Text]) -> Option<Cause> {
    let has_data_extension = matches!(extension_of(path), None | Some("yml" | "yaml" | "json" | "ini" | "toml"));
    if !has_data_extension && !is_named_as_inventory(path) || !reader.read(path).ok()??.contains_str(&key[0]) {
        return None;
    }
    if let Some(root) = content(reader, path, &key[0]) {
        if root.as_list().is_some() {
            return Some(set_at(
                &in_tasks(&root, key)?,
                "it holds only during that play or task; --playbook shows where",
            ));
        }
        if let Some(node) = root.descend(key) {
            let why = if is_in_folder_named(path, &["defaults"]) {
                "a role's default holds only in plays that use the role; --playbook shows which"
            } else if is_in_folder_named(path, &["group_vars", "host_vars"]) {
                "this folder lies beside neither the inventory nor the playbook folder"
            } else {
                "this file counts only where a play or a role loads it; --playbook shows where"
            };
            return Some(set_at(&node.origin, why));
        }
    }
    let mut other = Inventory::new(setup.forces_valid_group_names);
    sources::read_file(setup, reader, path, &mut other).ok()?;
    let node = all_vars(&other).find_map(|vars| vars.descend(key))?;
    Some(set_at(&node.origin, "this inventory is not one of those that are read"))
}

/// The first place in plays or tasks that sets the key.
fn in_tasks(node: &Node, key: &[Text]) -> Option<Origin> {
    for (name, child) in node.children() {
        let assigns = |text: &Text| text.split_str(" ").any(|word| word.split_str("=").next() == Some(&key[0]));
        let own = match name.lossy().rsplit('.').next().unwrap_or_default() {
            "vars" | "set_fact" | "register" if child.as_text().is_some_and(assigns) => Some(child),
            "vars" | "set_fact" | "add_host" => child.descend(key),
            "roles" | "dependencies" => child.own_children().find_map(|role| role.descend(key)),
            "vars_prompt" => child
                .own_children()
                .filter_map(|prompt| prompt.child("name"))
                .find(|name| name.as_text() == Some(&key[0])),
            _ => None,
        };
        if let Some(origin) = own.map(|node| node.origin.clone()).or_else(|| in_tasks(child, key)) {
            return Some(origin);
        }
    }
    None
}
