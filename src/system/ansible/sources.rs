//! Which inventory files there are, and what kind each one is. Nothing is ever run.

use std::sync::Arc;

use crate::model::SourcePath;

use super::inventory::Inventory;
use super::invocation::Invocation;
use super::setup::{Plugin, Setup};
use super::vars_files::{self, ENCRYPTED};
use super::{constructed, ini, saved, structured};
use crate::format::{DataFile, toml};
use crate::model::{Code, Diagnostic, Error, Origin, Result, Text, Value};
use crate::source::{Reader, split};

pub fn load(invocation: &Invocation, reader: &Reader) -> Result<Arc<Inventory>> {
    reader.cached("", |reader| {
        let setup = Setup::load(invocation, reader)?;
        let mut inventory = Inventory::new(setup.forces_valid_group_names);
        inventory.warnings.extend_from_slice(&setup.warnings);
        inventory.is_incomplete = setup.lacks_an_inventory;
        for path in &setup.inventories {
            if reader.is_folder(path)? {
                read_folder(&setup, reader, path, &mut inventory)?;
            } else {
                read_file(&setup, reader, path, &mut inventory)?;
            }
        }
        inventory.finish()?;
        Ok(inventory)
    })
}

fn read_folder(setup: &Setup, reader: &Reader, folder: &str, inventory: &mut Inventory) -> Result<()> {
    for path in vars_files::walk(reader, folder, &|entry| !setup.ignores(&entry.name))? {
        match read_file(setup, reader, &path, inventory) {
            // A folder may hold anything, such as a README. Ansible keeps what it had read of it, and goes on.
            Err(Error::Invalid { origin, cause })
                if !inventory.is_past_a_limit() && !looks_like_an_inventory(&path, &read(reader, &path)?) =>
            {
                let message = format!("{cause}, so the rest of this file is skipped");
                let fix = "correct the line, or end the file's name in .md or .txt";
                inventory.warnings.push(Diagnostic::warning(Code::SkippedLine, origin, message, fix));
            }
            other => other?,
        }
    }
    Ok(())
}

fn read(reader: &Reader, path: &str) -> Result<Text> {
    reader.read(path)?.ok_or_else(|| Error::unreadable(path, "there is no such inventory"))
}

/// Gives the file to each enabled plugin in turn, until one can read it.
pub fn read_file(setup: &Setup, reader: &Reader, path: &str, inventory: &mut Inventory) -> Result<()> {
    let (bytes, file) = (read(reader, path)?, SourcePath::from(path));
    let origin = Origin::new(file.clone(), 1);
    inventory.files.push(file.clone());
    if is_script(&bytes) && setup.plugins.contains(&Plugin::Script) {
        return skip(setup, origin, "this is an inventory script, which is never run", inventory);
    }
    if vars_files::is_encrypted(&bytes) {
        return skip(setup, origin, ENCRYPTED, inventory);
    }
    let extension = extension_of(path);
    let yaml = match extension {
        None | Some("yml" | "yaml" | "json" | "config") => Some(vars_files::parse(&file, bytes.clone())),
        Some(_) => None,
    };
    if let Some(Ok(data)) = &yaml
        && let Some(plugin) = data.root.child("plugin")
        && let Some(name) = plugin.as_str()
    {
        if !constructed::is_plugin(name) {
            let what = format!("this configures the inventory plugin {name}, which is never run");
            return skip(setup, plugin.origin.clone(), &what, inventory);
        }
        let Err((origin, why)) = constructed::apply(&data.root, inventory) else { return Ok(()) };
        return skip(setup, origin, &format!("this constructed inventory can't be evaluated: {why}"), inventory);
    }
    if let Some(Ok(data)) = &yaml
        && saved::is_listing(&data.root)
    {
        inventory.expansion.add(data)?;
        return saved::read(&data.root, inventory);
    }
    let mut ini_error = None;
    for plugin in &setup.plugins {
        match (plugin, &yaml) {
            (Plugin::Yaml, Some(Ok(data)))
                if extension != Some("config") && matches!(data.root.value, Value::Map(_) | Value::Null) =>
            {
                return read_structured(data, false, inventory);
            }
            (Plugin::Toml, _) if extension == Some("toml") => {
                return read_structured(&toml::parse(&file, bytes)?, true, inventory);
            }
            (Plugin::Ini, _) if extension != Some("toml") => match ini::read(&file, &bytes, inventory) {
                Ok(()) => return Ok(()),
                Err(error) => ini_error = Some(error),
            },
            _ => {}
        }
    }
    match (yaml, ini_error) {
        (Some(Err(error)), _) if extension.is_some() || bytes.starts_with(b"---") => Err(error),
        (_, Some(error)) => Err(error),
        (_, None) => Err(Error::invalid(&origin, "none of the plugins in enable_plugins can read this inventory")),
    }
}

fn read_structured(data: &DataFile, is_toml: bool, inventory: &mut Inventory) -> Result<()> {
    inventory.expansion.add(data)?;
    inventory.warnings.extend_from_slice(&data.warnings);
    structured::read(&data.root, is_toml, inventory)
}

fn skip(setup: &Setup, origin: Origin, what: &str, inventory: &mut Inventory) -> Result<()> {
    inventory.is_incomplete = true;
    inventory.warnings.push(vars_files::skip(setup.skips_unknown, origin, what)?);
    Ok(())
}

pub fn extension_of(path: &str) -> Option<&str> {
    split(path).1.rsplit_once('.').map(|(_, extension)| extension)
}

fn is_script(bytes: &[u8]) -> bool {
    ["#!/", "#! /", "\x7fELF"].iter().any(|start| bytes.starts_with(start.as_bytes()))
}

fn looks_like_an_inventory(path: &str, bytes: &[u8]) -> bool {
    let is_a_sign =
        |line: &[u8]| line.starts_with(b"[") || line.starts_with(b"plugin:") || line.trim_ascii() == b"hosts:";
    ["hosts", "inventory", ".ini"].iter().any(|word| split(path).1.contains(word))
        || matches!(extension_of(path), Some("yml" | "yaml" | "json" | "toml"))
        || is_script(bytes)
        || vars_files::is_encrypted(bytes)
        || bytes.starts_with(b"---")
        || bytes.starts_with(b"{")
        || bytes.split(|byte| *byte == b'\n').any(is_a_sign)
}
