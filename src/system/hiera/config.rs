//! hiera.yaml, version 5, and the module path.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Hiera;
use crate::format::yaml::{self, Dialect};
use crate::model::{Error, Node, Origin, Result, Value, Weigh};
use crate::source::{Kind, Reader, join, split};
use crate::system::glob;

const BACKEND_KEYS: [&str; 5] = ["data_hash", "lookup_key", "data_dig", "hiera3_backend", "v4_data_hash"];
const LOCATION_KEYS: [&str; 7] = ["path", "paths", "glob", "globs", "mapped_paths", "uri", "uris"];

pub struct Config {
    pub hierarchy: Vec<Level>,
    pub default_hierarchy: Vec<Level>,
}

impl Weigh for Config {
    fn weight(&self) -> usize {
        4096 * (self.hierarchy.len() + self.default_hierarchy.len())
    }
}

pub struct Level {
    pub name: String,
    pub origin: Origin,
    /// From the source's root. It may hold variables.
    pub datadir: String,
    pub backend: Backend,
    pub locations: Locations,
}

#[derive(Clone, PartialEq)]
pub enum Backend {
    Yaml,
    Json,
    /// What can't be evaluated from files, in words.
    Unknown(String),
}

pub enum Locations {
    Paths(Vec<String>),
    Globs(Vec<String>),
    Mapped { list: String, variable: String, template: String },
}

impl Config {
    pub fn load(reader: &Reader, path: &str) -> Result<Option<Arc<Config>>> {
        reader.parsed(path, "hiera.yaml", |path, bytes| {
            let (root, folder) = (yaml::parse(path, bytes, Dialect::Psych)?.root, split(path).0);
            let usual = |backend| Level {
                name: "Common".into(),
                origin: root.origin.clone(),
                datadir: join(
                    folder,
                    root.child("defaults").and_then(|defaults| defaults.child("datadir")?.as_str()).unwrap_or("data"),
                ),
                backend,
                locations: Locations::Paths(vec!["common.yaml".into()]),
            };
            if root.child("version").is_none_or(|version| version.value != Value::integer(5)) {
                return Ok(Config {
                    hierarchy: vec![usual(Backend::Unknown("a hiera.yaml that is not version 5".into()))],
                    default_hierarchy: Vec::new(),
                });
            }
            allow_only(&root, &["version", "defaults", "hierarchy", "default_hierarchy", "plan_hierarchy"])?;
            let levels = |name| {
                let levels = root.child(name).filter(|levels| levels.value != Value::Null)?;
                let levels =
                    levels.as_list().ok_or_else(|| Error::invalid(&levels.origin, format!("{name} must be a list")));
                Some(levels.and_then(|levels| {
                    levels
                        .iter()
                        .map(|node| {
                            level(node, root.child("defaults").filter(|defaults| defaults.value != Value::Null), folder)
                        })
                        .collect()
                }))
            };
            Ok(Config {
                hierarchy: levels("hierarchy").transpose()?.unwrap_or_else(|| vec![usual(Backend::Yaml)]),
                default_hierarchy: levels("default_hierarchy").transpose()?.unwrap_or_default(),
            })
        })
    }
}

fn allow_only(node: &Node, names: &[&str]) -> Result<()> {
    match node.children().find(|(name, _)| !names.contains(&&*name.lossy())) {
        Some((name, unknown)) => Err(Error::invalid(&unknown.origin, format!("Hiera has no setting {name} here"))),
        None => Ok(()),
    }
}

fn string(node: &Node) -> Result<String> {
    node.as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
        .ok_or_else(|| Error::invalid(&node.origin, "this must be a string that is not empty"))
}

fn strings(node: &Node) -> Result<Vec<String>> {
    node.as_list().ok_or_else(|| Error::invalid(&node.origin, "this must be a list"))?.iter().map(string).collect()
}

fn level(node: &Node, defaults: Option<&Node>, folder: &str) -> Result<Level> {
    allow_only(node, &[&["name", "options", "datadir"][..], &BACKEND_KEYS, &LOCATION_KEYS].concat())?;
    let invalid = |cause: &str| Error::invalid(&node.origin, cause);
    let function = [Some(node), defaults]
        .into_iter()
        .flatten()
        .find_map(|node| BACKEND_KEYS.iter().find_map(|key| Some((*key, node.child(key)?))));
    let backend = match function.map(|(key, name)| string(name).map(|name| (key, name))).transpose()? {
        None if defaults.is_none() => Backend::Yaml,
        None => return Err(invalid("this level names no backend, and neither do the defaults")),
        Some((key, name)) => match (key, &*name) {
            ("data_hash", "yaml_data") | ("lookup_key", "eyaml_lookup_key") => Backend::Yaml,
            ("data_hash", "json_data") => Backend::Json,
            _ => Backend::Unknown(format!("the backend {name}")),
        },
    };
    let locations = match LOCATION_KEYS.iter().filter_map(|key| Some((*key, node.child(key)?))).collect::<Vec<_>>()[..]
    {
        [("path", path)] => Locations::Paths(vec![string(path)?]),
        [("paths", paths)] => Locations::Paths(strings(paths)?),
        [("glob", glob)] => Locations::Globs(vec![string(glob)?]),
        [("globs", globs)] => Locations::Globs(strings(globs)?),
        [("mapped_paths", parts)] => {
            let [list, variable, template] = strings(parts)?
                .try_into()
                .map_err(|_| invalid("mapped_paths takes a fact, a variable and a template"))?;
            Locations::Mapped { list, variable, template }
        }
        [] | [_] if matches!(backend, Backend::Unknown(_)) => Locations::Paths(Vec::new()),
        _ => return Err(invalid("a level needs exactly one of path, paths, glob, globs and mapped_paths")),
    };
    let datadir =
        node.child("datadir").or(defaults.and_then(|defaults| defaults.child("datadir"))).map(string).transpose()?;
    Ok(Level {
        name: string(node.child("name").ok_or_else(|| invalid("this level has no name"))?)?,
        origin: node.origin.clone(),
        datadir: join(folder, datadir.as_deref().unwrap_or("data")),
        backend,
        locations,
    })
}

/// Each module's folder, by name. The first on the module path wins.
pub struct Modules(pub BTreeMap<String, String>);

impl Weigh for Modules {
    fn weight(&self) -> usize {
        128 * self.0.len()
    }
}

impl Modules {
    pub fn load(hiera: &Hiera, reader: &Reader) -> Result<Arc<Modules>> {
        reader.cached("", |reader| {
            let text = reader.read_text("environment.conf")?.unwrap_or_default().to_string();
            let setting =
                text.lines().filter_map(|line| line.split_once('=')).rfind(|(name, _)| name.trim() == "modulepath");
            let module_path =
                setting.map_or("modules:$basemodulepath", |(_, value)| value.trim().trim_matches(['"', '\'']));
            let mut modules = BTreeMap::new();
            for entry in module_path.split(':') {
                let entry = match entry.strip_prefix("$codedir") {
                    Some(rest) if hiera.is_in_code_folder => format!("../..{rest}"),
                    None if hiera.is_in_code_folder && entry == "$basemodulepath" => "../../modules".to_owned(),
                    _ => entry.replace("$environment", &hiera.environment),
                };
                for folder in &folders_in(hiera, reader, &entry)? {
                    let name = split(folder).1;
                    if !entry.is_empty()
                        && name.starts_with(|c: char| c.is_ascii_lowercase())
                        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
                    {
                        modules.entry(name.to_owned()).or_insert_with(|| folder.clone());
                    }
                }
            }
            Ok(Modules(modules))
        })
    }
}

/// The folders in one entry of the module path, with those that git ignores taken from the disk.
fn folders_in(hiera: &Hiera, reader: &Reader, entry: &str) -> Result<Vec<String>> {
    let (pattern, (root, ignored)) = (join(entry, "*"), &hiera.ignored);
    let mut folders = glob::expand(reader, &pattern, Kind::Folder)?.0.clone();
    if !ignored.is_empty() {
        let is_ignored =
            |folder: &&String| ignored.iter().any(|ignored| format!("{folder}/").starts_with(&join(root, ignored)));
        folders.extend(
            glob::expand(reader, &join(&glob::escape(root), &pattern), Kind::Folder)?
                .0
                .iter()
                .filter(is_ignored)
                .cloned(),
        );
    }
    Ok(folders)
}
