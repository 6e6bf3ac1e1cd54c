//! Every file in group_vars and host_vars: whom it is for, and why Ansible does not read it.

use std::fmt;

use super::inventory::Inventory;
use super::setup::Setup;
use super::vars_files::{self, EXTENSIONS, Folder};
use crate::model::Result;
use crate::source::{Kind, Reader, join};

#[derive(Clone, Copy, PartialEq)]
pub enum OwnerKind {
    Group,
    Host,
}

impl OwnerKind {
    pub fn is_in(self, inventory: &Inventory, name: &str) -> bool {
        match self {
            OwnerKind::Group => inventory.groups.contains_key(name),
            OwnerKind::Host => inventory.hosts.contains_key(name) || ["localhost", "127.0.0.1"].contains(&name),
        }
    }

    pub fn names(self, inventory: &Inventory) -> Vec<&String> {
        match self {
            OwnerKind::Group => inventory.groups.keys().collect(),
            OwnerKind::Host => inventory.hosts.keys().collect(),
        }
    }
}

impl fmt::Display for OwnerKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if *self == OwnerKind::Group { "group" } else { "host" })
    }
}

#[derive(Clone, PartialEq)]
pub enum Unread {
    NoSuchOwner,
    /// The name of the entry that is read in its place.
    HiddenBy(String),
    SkippedName,
}

/// A file or folder directly in group_vars or host_vars.
pub struct VarsEntry {
    pub path: String,
    pub kind: OwnerKind,
    pub owner: String,
    /// Every inventory that is used with the playbooks gets it.
    pub is_beside_playbook: bool,
    pub unread: Option<Unread>,
    /// Itself, or all that is in it.
    pub files: Vec<(String, Option<Unread>)>,
}

impl VarsEntry {
    pub fn reason(&self, unread: &Unread) -> String {
        let VarsEntry { kind, owner, .. } = self;
        match unread {
            Unread::NoSuchOwner => format!("the inventory has no {kind} {owner}"),
            Unread::HiddenBy(first) => format!("Ansible reads only {first} for the {kind} {owner}"),
            Unread::SkippedName => {
                "Ansible reads only files that end in .yml, .yaml, .json or nothing, and no hidden file or inner folder with a dot".into()
            }
        }
    }
}

pub fn vars_entries(setup: &Setup, reader: &Reader, inventory: &Inventory) -> Result<Vec<VarsEntry>> {
    let mut entries = Vec::new();
    for root in setup.beside_inventory.iter().chain(&setup.beside_playbook) {
        for (name, kind) in [("group_vars", OwnerKind::Group), ("host_vars", OwnerKind::Host)] {
            let folder = Folder::load(reader, &join(root, name))?;
            for (name, entry_kind) in folder.entries.iter().filter(|(name, _)| !name.starts_with('.')) {
                let (path, (owner, unread)) = (join(&folder.path, name), owner_of(inventory, &folder, kind, name));
                let files = match entry_kind {
                    Kind::File => vec![(path.clone(), unread.clone())],
                    Kind::Folder => files_in(reader, &path, &unread),
                };
                let is_beside_playbook = *root == setup.playbook_dir;
                entries.push(VarsEntry { path, kind, owner: owner.to_owned(), is_beside_playbook, unread, files });
            }
        }
    }
    Ok(entries)
}

fn owner_of<'a>(inventory: &Inventory, folder: &Folder, kind: OwnerKind, entry: &'a str) -> (&'a str, Option<Unread>) {
    let mut stems = EXTENSIONS.into_iter().filter_map(|extension| entry.strip_suffix(extension));
    if let Some(owner) = stems.clone().find(|name| kind.is_in(inventory, name)) {
        let first = folder.candidates(owner).next().filter(|(first, _)| *first != entry);
        return (owner, first.map(|(first, _)| Unread::HiddenBy(first.clone())));
    }
    let stem = stems.next_back().unwrap_or(entry);
    // `web.yml.bak` and `web.txt`. A host's name has dots of its own, so there only a whole extension is taken off.
    let shorter = entry.rsplit_once('.').map(|(stem, _)| stem.trim_end_matches(".yml").trim_end_matches(".yaml"));
    match shorter {
        Some(owner) if stem == entry && kind.is_in(inventory, owner) => (owner, Some(Unread::SkippedName)),
        _ => (stem, Some(Unread::NoSuchOwner)),
    }
}

/// A folder that can't be walked fails the views that need it, and is reported with them.
fn files_in(reader: &Reader, folder: &str, unread: &Option<Unread>) -> Vec<(String, Option<Unread>)> {
    let read: foldhash::HashSet<String> = vars_files::files_under(reader, folder).into_iter().flatten().collect();
    let mut files = Vec::new();
    for file in vars_files::walk(reader, folder, &|_| true).unwrap_or_default() {
        let is_skipped = unread.is_none() && !read.contains(&file);
        files.push((file, if is_skipped { Some(Unread::SkippedName) } else { unread.clone() }));
    }
    files
}
