//! Which inventory files there are, and what kind each one is. Nothing is ever run.

use super::inventory::Inventory;
use super::vars_files::{self, ENCRYPTED};
use super::{Ansible, ini, structured};
use crate::model::{Diagnostic, Error, MAX_DEPTH, Origin, Result};
use crate::source::{Reader, join, split};

const IGNORED_NAMES: &[&str] = &["host_vars", "group_vars", "vars_plugins"];
const IGNORED_ENDINGS: &[&str] =
    &[".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"];

pub fn read(ansible: &Ansible, reader: &Reader, path: &str, inventory: &mut Inventory, depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::unreadable(path, format!("folders nest more than {MAX_DEPTH} levels deep")));
    }
    if !reader.is_folder(path)? {
        return read_file(ansible, reader, path, inventory, depth > 0);
    }
    let config = ansible.config(reader)?;
    let endings = config
        .ignored_endings
        .as_ref()
        .map_or(IGNORED_ENDINGS.to_vec(), |endings| endings.iter().map(String::as_str).collect());
    let is_ignored = |name: &str| {
        name.starts_with('.') || IGNORED_NAMES.contains(&name) || endings.iter().any(|ending| name.ends_with(ending))
    };
    reader
        .list(path)?
        .iter()
        .filter(|entry| !is_ignored(&entry.name))
        .try_for_each(|entry| read(ansible, reader, &join(path, &entry.name), inventory, depth + 1))
}

fn read_file(
    ansible: &Ansible,
    reader: &Reader,
    path: &str,
    inventory: &mut Inventory,
    is_in_folder: bool,
) -> Result<()> {
    let bytes = reader.read(path)?.ok_or_else(|| Error::unreadable(path, "there is no such inventory"))?;
    let origin = Origin::new(path, 1);
    inventory.files.push(origin.file.clone());
    if ["#!/", "#! /", "\x7fELF"].iter().any(|start| bytes.starts_with(start.as_bytes())) {
        return ansible.unknown(origin, "this is an inventory script, which is never run", &mut inventory.warnings);
    }
    if vars_files::is_encrypted(&bytes) {
        return ansible.unknown(origin, ENCRYPTED, &mut inventory.warnings);
    }
    let data = match split(path).1.rsplit_once('.').map(|(_, extension)| extension) {
        Some("yml" | "yaml" | "json") => Some(vars_files::parse(&origin.file, bytes.clone())?),
        Some("toml") => Some(crate::format::toml::parse(&origin.file, bytes.clone())?),
        None => match vars_files::parse(&origin.file, bytes.clone()) {
            Err(error) if bytes.starts_with(b"---") => return Err(error),
            data => data.ok(),
        },
        Some(_) => None,
    };
    match data {
        Some(data) if data.root.as_map().is_some() => {
            if let Some(plugin) =
                data.root.child("plugin").and_then(|plugin| plugin.as_str().map(|name| (name, &plugin.origin)))
            {
                let what = format!("this configures the inventory plugin {}, which is never run", plugin.0);
                return ansible.unknown(plugin.1.clone(), &what, &mut inventory.warnings);
            }
            inventory.warnings.extend(data.warnings);
            structured::read(&data.root, path.ends_with(".toml"), inventory)
        }
        Some(data) if data.root.value == crate::model::Value::Null => Ok(()),
        _ => match ini::read(&origin.file, &bytes, inventory) {
            // A folder may hold anything, such as a README. Ansible keeps what it had read of it, and goes on.
            Err(Error::Invalid { origin, cause }) if is_in_folder && !looks_like_an_inventory(path, &bytes) => {
                let message = format!("{cause}, so the rest of this file is skipped");
                inventory.warnings.push(Diagnostic::warning(
                    "skipped-line",
                    origin,
                    message,
                    "correct the line, or end the file's name in .md or .txt",
                ));
                Ok(())
            }
            other => other,
        },
    }
}

fn looks_like_an_inventory(path: &str, bytes: &[u8]) -> bool {
    ["hosts", "inventory", ".ini"].iter().any(|word| split(path).1.contains(word))
        || bytes.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"["))
}
