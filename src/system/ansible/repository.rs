//! The files around an inventory: its playbooks, its roles, and other inventories.

use super::project::is_project;
use super::setup::Setup;
use super::sources::extension_of;
use crate::source::{Kind, Reader, join, split};

const MAX_ENTRIES: usize = 200_000;

/// Other people's code, and tools' own folders.
const SKIPPED_FOLDERS: &[&str] = &["node_modules", "site-packages", "__pycache__", "molecule"];

pub struct Repository {
    pub files: Vec<String>,
    /// Whether every folder could be listed.
    pub is_complete: bool,
}

impl Repository {
    /// The source, and the project that it is part of. A file in both may be listed under two names.
    pub fn list(setup: &Setup, reader: &Reader, playbook: Option<&str>) -> Repository {
        let is_one = |folder: &&str| is_project(reader, folder).unwrap_or(false);
        let mut tops = vec![""];
        if !is_one(&"") {
            tops.extend(["..", "../.."].into_iter().find(is_one));
        }
        if !tops.contains(&&*setup.playbook_dir) && (playbook.is_some() || is_one(&&*setup.playbook_dir)) {
            tops.push(&setup.playbook_dir);
        }
        let mut pending: Vec<String> = tops.into_iter().map(str::to_owned).chain(setup.roles_path.clone()).collect();
        let (mut repository, mut entries) = (Repository { files: Vec::new(), is_complete: true }, 0);
        let mut seen = foldhash::HashSet::default();
        while let Some(folder) = pending.pop() {
            if !seen.insert(folder.clone()) {
                continue;
            }
            let listing = reader.list(&folder);
            repository.is_complete &= listing.is_ok();
            for entry in listing.unwrap_or_default() {
                entries += 1;
                let is_hidden = entry.name.starts_with('.') && ![".github", ".gitlab-ci.yml"].contains(&&*entry.name);
                match entry.kind {
                    _ if is_hidden || SKIPPED_FOLDERS.contains(&&*entry.name) => {}
                    Kind::File => repository.files.push(join(&folder, &entry.name)),
                    // A link mostly leads to a folder that is listed under its own name, and may lead in a circle.
                    Kind::Folder if entry.is_link && !(folder.is_empty() && entry.name == "roles") => {}
                    Kind::Folder => pending.push(join(&folder, &entry.name)),
                }
            }
            if entries > MAX_ENTRIES {
                repository.is_complete = false;
                break;
            }
        }
        repository.files.sort_by_cached_key(|file| (file.starts_with("../"), file.clone()));
        repository
    }
}

pub fn is_in_folder_named(path: &str, names: &[&str]) -> bool {
    path.split('/').rev().skip(1).any(|folder| names.contains(&folder))
}

pub fn is_named_as_inventory(path: &str) -> bool {
    let is_prose = matches!(extension_of(path), Some("md" | "rst" | "txt"));
    let name = split(path).1;
    !is_prose
        && (name.starts_with("hosts")
            || name.starts_with("inventory")
            || is_in_folder_named(path, &["inventory", "inventories"]))
}
