//! Groups that `group_by` or `add_host` may put a host in. Their variables are in no view.

use super::inventory::Inventory;
use super::invocation::Invocation;
use super::setup::Setup;
use super::unread::{OwnerKind, Unread, vars_entries};
use super::uses::Uses;
use super::vars_files::read_data;
use super::{files, sources};
use crate::model::{Result, Text};
use crate::source::Reader;
use crate::system::Cause;

pub struct PossibleGroup {
    pub name: String,
    files: Vec<String>,
}

/// A name that is all template could be any group's, and is taken to be one that the inventory lacks.
pub fn is_made(uses: &Uses, inventory: &Inventory, name: &str) -> bool {
    uses.makes_group(name) && !(uses.makes_any_group() && inventory.groups.contains_key(name))
}

/// Those that have group_vars.
pub fn of_host(invocation: &Invocation, reader: &Reader, host: usize) -> Result<Vec<PossibleGroup>> {
    let (inventory, uses) = (sources::load(invocation, reader)?, files::uses(invocation, reader)?);
    let own: Vec<&str> = inventory.groups_of_host(host).into_iter().map(|group| inventory.group_name(group)).collect();
    let mut groups = Vec::new();
    for entry in vars_entries(&*Setup::load(invocation, reader)?, reader, &inventory)? {
        if entry.kind == OwnerKind::Group
            && matches!(entry.unread, None | Some(Unread::NoSuchOwner))
            && !own.contains(&&*entry.owner)
            && is_made(&uses, &inventory, &entry.owner)
        {
            groups.push(PossibleGroup {
                name: entry.owner,
                files: entry.files.into_iter().map(|(file, _)| file).collect(),
            });
        }
    }
    Ok(groups)
}

pub fn remarks(invocation: &Invocation, reader: &Reader, host: usize, key: &[Text]) -> Result<Vec<Cause>> {
    let mut remarks = Vec::new();
    for PossibleGroup { name, files } in of_host(invocation, reader, host)? {
        for data in files.iter().filter_map(|file| read_data(reader, file).ok()?) {
            if let Some(node) = data.plain().and_then(|data| data.root.child(&*key[0])) {
                let message = format!("this sets it too, once a task such as group_by puts the host in {name}");
                remarks.push(Cause { origin: Some(node.origin.clone()), message });
            }
        }
    }
    Ok(remarks)
}
