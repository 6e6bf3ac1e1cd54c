//! What each file in an Ansible project is for.

use std::sync::Arc;

use super::invocation::Invocation;
use super::repository::{Repository, is_in_folder_named, is_named_as_inventory};
use super::setup::Setup;
use super::sources;
use super::uses::Uses;
use crate::format::yaml::Dialect;
use crate::model::{Result, Weigh};
use crate::source::{Reader, split};
use crate::system::files::extension;
use crate::system::{FileFormat, FileRole};

const OWN_FOLDERS: &[&str] =
    &["defaults", "vars", "tasks", "handlers", "meta", "playbooks", "inventory", "inventories"];

pub fn role(path: &str) -> FileRole {
    let (by_name, (folder, name)) = (FileRole::by_name(path, Dialect::PyYaml), split(path));
    if matches!(by_name, FileRole::Housekeeping | FileRole::Documentation) {
        return by_name;
    }
    if is_in_folder_named(path, &["files", "templates", "molecule"]) || name.starts_with('.') {
        return FileRole::by_name(path, Dialect::Core);
    }
    let is_vars = is_in_folder_named(path, &["group_vars", "host_vars"]);
    match extension(path) {
        "" if is_vars => FileRole::Configuration(FileFormat::Yaml(Dialect::PyYaml)),
        "" | "ini" if is_named_as_inventory(path) => FileRole::Configuration(FileFormat::Lines),
        _ if name == super::config::FILE_NAME => FileRole::Configuration(FileFormat::Lines),
        "yml" | "yaml" if folder.is_empty() => by_name.as_configuration(),
        _ if is_vars || is_in_folder_named(path, OWN_FOLDERS) => by_name.as_configuration(),
        _ => by_name,
    }
}

impl Weigh for Uses {
    fn weight(&self) -> usize {
        self.others.iter().map(|other| other.inventory.weight()).sum::<usize>() + (64 << 10)
    }
}

pub fn uses(invocation: &Invocation, reader: &Reader) -> Result<Arc<Uses>> {
    reader.cached("", |reader| {
        let setup = Setup::load(invocation, reader)?;
        let repository = Repository::list(&setup, reader, invocation.playbook.as_deref());
        Ok(Uses::find(&setup, reader, &repository, &*sources::load(invocation, reader)?))
    })
}

/// Who may use a vars file in other ways than the hosts' views show.
pub fn other_readers(invocation: &Invocation, reader: &Reader, path: &str) -> Option<&'static str> {
    match uses(invocation, reader) {
        Ok(uses) if uses.is_open || uses.names(path) => Some("a playbook may load it by name"),
        Ok(uses) if uses.has_extra_hosts || uses.makes_groups() => Some("a play may give it to other hosts"),
        Ok(uses) if !uses.others.is_empty() => Some("another inventory may use it"),
        Ok(_) if !is_in_folder_named(path, &["group_vars", "host_vars"]) => Some("an inventory holds more than values"),
        Ok(_) => None,
        Err(_) => Some("not all that may use it can be read"),
    }
}
