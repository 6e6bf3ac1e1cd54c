//! The few settings of ansible.cfg that bear on variables.

use std::sync::Arc;

use crate::model::{Result, Weigh};
use crate::source::{Reader, join, split};

pub const FILE_NAME: &str = "ansible.cfg";

#[derive(Default)]
pub struct Config {
    pub merges_hashes: bool,
    pub roles_path: Vec<String>,
    inventories: Vec<String>,
}

impl Weigh for Config {
    fn weight(&self) -> usize {
        512
    }
}

impl Config {
    pub fn load(reader: &Reader, path: &str) -> Result<Option<Arc<Config>>> {
        reader.parsed(path, FILE_NAME, |path, bytes| {
            let (text, mut config, mut section) =
                (crate::format::decode(bytes).text.to_string(), Config::default(), "");
            let paths = |list: &str, separator| {
                list.split(separator).map(|item| join(split(path).0, item.trim().trim_end_matches('/'))).collect()
            };
            for line in text.lines().map(|line| line.split(" ;").next().unwrap_or_default().trim()) {
                match line
                    .split_once(['=', ':'])
                    .map(|(name, value)| (section, name.trim(), value.trim().trim_matches(['"', '\''])))
                {
                    _ if line.starts_with('[') => section = line,
                    Some(("[defaults]", "hash_behaviour", value)) => config.merges_hashes = value == "merge",
                    Some(("[defaults]", "roles_path", value)) => config.roles_path = paths(value, ':'),
                    Some(("[defaults]", "inventory", value)) => config.inventories = paths(value, ','),
                    _ => {}
                }
            }
            Ok(config)
        })
    }
}

/// The inventories of a project, or `None` if the source's root is itself an inventory folder.
pub fn project_inventories(reader: &Reader) -> Result<Option<Vec<String>>> {
    let config = Config::load(reader, FILE_NAME)?;
    if let Some(config) = config.as_ref().filter(|config| !config.inventories.is_empty()) {
        return Ok(Some(config.inventories.clone()));
    }
    let is_project = config.is_some() || reader.is_folder("roles")? || reader.is_folder("inventory")?;
    let is_usual = |name: &String| ["inventory", "hosts"].contains(&name.split('.').next().unwrap_or_default());
    Ok(reader
        .list("")?
        .into_iter()
        .map(|entry| entry.name)
        .rfind(is_usual)
        .filter(|_| is_project)
        .map(|name| vec![name]))
}
