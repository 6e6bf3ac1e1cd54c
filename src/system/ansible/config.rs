//! The few settings of ansible.cfg that bear on variables.

use std::sync::Arc;

use crate::model::{Error, Result, Weigh};
use crate::source::{Reader, join, split};

pub const FILE_NAME: &str = "ansible.cfg";

#[derive(Default)]
pub struct Config {
    pub merges_hashes: bool,
    pub roles_path: Vec<String>,
    /// Replaces the usual endings of the files that an inventory folder skips.
    pub ignored_endings: Option<Vec<String>>,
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
                    _ if line.starts_with('[') => section = line.split_inclusive(']').next().unwrap_or(line),
                    Some(("[defaults]", "hash_behaviour", value)) => config.merges_hashes = value == "merge",
                    Some(("[defaults]", "roles_path", value)) => config.roles_path = paths(value, ':'),
                    Some(("[defaults]", "inventory", value)) => config.inventories = paths(value, ','),
                    Some(
                        ("[defaults]", "inventory_ignore_extensions", value)
                        | ("[inventory]", "ignore_extensions", value),
                    ) => {
                        config.ignored_endings = Some(
                            value
                                .split(',')
                                .map(|ending| ending.trim().to_owned())
                                .filter(|ending| !ending.is_empty())
                                .collect(),
                        );
                    }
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
    if config.is_none()
        && !reader.is_folder("roles")?
        && (!reader.is_folder("inventory")? || reader.kind("hosts")?.is_some())
    {
        return Ok(None);
    }
    let is_usual = |name: &String| {
        let (stem, extension) = name.split_once('.').unwrap_or((name, "ini"));
        ["inventory", "hosts"].contains(&stem) && ["ini", "yml", "yaml", "json", "toml"].contains(&extension)
    };
    match &reader.list("")?.into_iter().map(|entry| entry.name).filter(is_usual).collect::<Vec<_>>()[..] {
        [only] => Ok(Some(vec![only.clone()])),
        [] if !reader.is_folder("roles")? => Ok(None),
        _ => {
            Err(Error::Usage("this is an Ansible project with no one inventory; name the inventory with --from".into()))
        }
    }
}
