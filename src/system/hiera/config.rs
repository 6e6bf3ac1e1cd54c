//! hiera.yaml, version 5.

use std::sync::Arc;

use crate::format::yaml::{self, Dialect};
use crate::model::{Error, Node, Origin, Result, Value, Weigh, nearest};
use crate::source::{Reader, join, split};

const BACKEND_KEYS: [&str; 5] = ["data_hash", "lookup_key", "data_dig", "hiera3_backend", "v4_data_hash"];
const LOCATION_KEYS: [&str; 7] = ["path", "paths", "glob", "globs", "mapped_paths", "uri", "uris"];

pub struct Config {
    pub hierarchy: Vec<Level>,
    pub default_hierarchy: Vec<Level>,
    /// Only Bolt's plans read these.
    pub plan_hierarchy: Vec<Level>,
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
    datadir: String,
    /// As written, wherever hiera.yaml itself is.
    pub has_absolute_datadir: bool,
    pub backend: Backend,
    /// Neither it nor the defaults name one. It is read as YAML, though Puppet refuses it.
    pub lacks_backend: bool,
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

impl Level {
    /// The data folder. The server's path to an environment, as most repositories write it, means the source itself.
    pub fn datadir(&self, reader: &Reader) -> Result<&str> {
        let Some((_, rest)) = self.datadir.rsplit_once("/environments/") else { return Ok(&self.datadir) };
        let (environment, inside) = rest.split_once('/').unwrap_or((rest, ""));
        let is_own = self.has_absolute_datadir
            && (environment.starts_with("%{")
                || !reader.is_folder(fixed_part(&self.datadir))? && reader.is_folder(fixed_part(inside))?);
        Ok(if is_own { inside } else { &self.datadir })
    }

    pub fn templates(&self) -> &[String] {
        match &self.locations {
            Locations::Paths(templates) | Locations::Globs(templates) => templates,
            Locations::Mapped { template, .. } => std::slice::from_ref(template),
        }
    }
}

/// The folder above the first variable of a path.
pub fn fixed_part(path: &str) -> &str {
    path.split_once("%{").map_or(path, |(fixed, _)| split(fixed).0)
}

impl Config {
    pub fn load(reader: &Reader, path: &str) -> Result<Option<Arc<Config>>> {
        reader.parsed(path, "hiera.yaml", |path, bytes| {
            let (root, folder) = (yaml::parse(path, bytes, Dialect::Psych)?.root, split(path).0);
            let datadir =
                root.child("defaults").and_then(|defaults| defaults.child("datadir")?.as_str()).unwrap_or("data");
            let usual = |backend| Level {
                name: "Common".into(),
                origin: root.origin.clone(),
                datadir: join(folder, datadir),
                has_absolute_datadir: datadir.starts_with('/'),
                backend,
                lacks_backend: false,
                locations: Locations::Paths(vec!["common.yaml".into()]),
            };
            if root.child("version").is_none_or(|version| version.value != Value::integer(5)) {
                return Ok(Config {
                    hierarchy: vec![usual(Backend::Unknown("a hiera.yaml that is not version 5".into()))],
                    default_hierarchy: Vec::new(),
                    plan_hierarchy: Vec::new(),
                });
            }
            allow_only(&root, &["version", "defaults", "hierarchy", "default_hierarchy", "plan_hierarchy"])?;
            let defaults = root.child("defaults").filter(|defaults| defaults.value != Value::Null);
            if let Some(defaults) = defaults {
                allow_only(defaults, &[&["options", "datadir"][..], &BACKEND_KEYS].concat())?;
            }
            let hierarchy = levels(&root, "hierarchy", defaults, folder)?;
            Ok(Config {
                hierarchy: hierarchy.unwrap_or_else(|| vec![usual(Backend::Yaml)]),
                default_hierarchy: levels(&root, "default_hierarchy", defaults, folder)?.unwrap_or_default(),
                plan_hierarchy: levels(&root, "plan_hierarchy", defaults, folder).ok().flatten().unwrap_or_default(),
            })
        })
    }
}

fn levels(root: &Node, name: &str, defaults: Option<&Node>, folder: &str) -> Result<Option<Vec<Level>>> {
    let Some(list) = root.child(name).filter(|list| list.value != Value::Null) else { return Ok(None) };
    let (mut levels, mut names) = (Vec::new(), foldhash::HashSet::default());
    for node in list.as_list().ok_or_else(|| Error::invalid(&list.origin, format!("{name} must be a list")))? {
        let level = level(node, defaults, folder)?;
        if !names.insert(level.name.clone()) {
            let cause = format!("an earlier level is named \"{}\" too, so Puppet refuses the file", level.name);
            return Err(Error::invalid(&node.origin, cause));
        }
        levels.push(level);
    }
    Ok(Some(levels))
}

fn allow_only(node: &Node, names: &[&str]) -> Result<()> {
    if node.as_map().is_none() {
        return Err(Error::invalid(&node.origin, format!("this must be a map, and is {}", node.value.kind())));
    }
    if let Some((name, unknown)) = node.children().find(|(name, _)| !names.contains(&&*name.lossy())) {
        let hint = nearest(&name.lossy(), names).map(|near| format!("; did you mean {near}?")).unwrap_or_default();
        return Err(Error::invalid(&unknown.origin, format!("Hiera has no setting {name} here{hint}")));
    }
    if let Some(second) = BACKEND_KEYS.iter().filter_map(|key| node.child(key)).nth(1) {
        return Err(Error::invalid(&second.origin, "two backends are named here, so Puppet refuses the file"));
    }
    match node.child("options") {
        Some(options) if options.as_map().is_none() => Err(Error::invalid(&options.origin, "options must be a map")),
        Some(options) if options.child("path").or(options.child("uri")).is_some() => {
            Err(Error::invalid(&options.origin, "Puppet keeps the options path and uri for itself"))
        }
        _ => Ok(()),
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
        None => Backend::Yaml,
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
        has_absolute_datadir: datadir.is_some_and(|datadir| datadir.starts_with('/')),
        backend,
        lacks_backend: function.is_none() && defaults.is_some(),
        locations,
    })
}
