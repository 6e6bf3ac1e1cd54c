//! Which files one node reads, in which layer and level. Nothing here merges.

use std::sync::Arc;

use arcstr::ArcStr;

use super::Hiera;
use super::config::{Backend, Config, Level, Locations, Modules};
use super::facts::Scope;
use super::interpolate::Interpolator;
use crate::format::yaml::Dialect;
use crate::format::{DataFile, json, yaml};
use crate::model::{Diagnostic, Error, Key, Node, Result, Value};
use crate::source::{Kind, Reader, join};
use crate::system::{glob, skip_unknown};

#[derive(Clone, Copy, PartialEq)]
pub enum LayerKind {
    Global,
    Environment,
    Module,
    /// A module's `default_hierarchy`, which is used only when nothing else has the key.
    ModuleDefault,
}

/// One path that a level names, whether or not a file is there.
pub struct Location {
    pub path: ArcStr,
    pub data: Option<Arc<DataFile>>,
    pub kind: LayerKind,
    pub module: Option<ArcStr>,
    /// Such as `environment level "Per node"`.
    pub label: ArcStr,
    /// Which level this is, counted over the whole hierarchy.
    pub level: usize,
    /// `unique` treats a lone path, and a lone level, differently from one among several.
    pub is_lone_path: bool,
    pub is_lone_level: bool,
}

#[derive(Default)]
pub struct Hierarchy {
    /// Highest first, within each module.
    pub locations: Vec<Location>,
    /// Puppet fails only the keys of a broken module.
    pub broken_modules: Vec<(String, Error)>,
    pub warnings: Vec<Diagnostic>,
    levels: usize,
}

impl Hierarchy {
    pub fn load(hiera: &Hiera, reader: &Reader, scope: &Scope) -> Result<Hierarchy> {
        let mut builder = Builder { hiera, reader, scope, hierarchy: Hierarchy::default() };
        if let Some(path) = &hiera.global_config {
            let config = Config::load(reader, path)?.ok_or_else(|| Error::unreadable(path, "there is no such file"))?;
            builder.add(&config.hierarchy, LayerKind::Global, None)?;
        }
        if let Some(config) = Config::load(reader, "hiera.yaml")? {
            builder.add(&config.hierarchy, LayerKind::Environment, None)?;
        }
        for (name, folder) in &Modules::load(hiera, reader)?.0 {
            match builder.add_module(name, folder) {
                Err(error @ Error::Invalid { .. }) => builder.hierarchy.broken_modules.push((name.clone(), error)),
                other => other?,
            }
        }
        Ok(builder.hierarchy)
    }
}

struct Builder<'a> {
    hiera: &'a Hiera,
    reader: &'a Reader<'a>,
    scope: &'a Scope,
    hierarchy: Hierarchy,
}

impl Builder<'_> {
    fn add_module(&mut self, name: &str, folder: &str) -> Result<()> {
        let Some(config) = Config::load(self.reader, &join(folder, "hiera.yaml"))? else { return Ok(()) };
        self.add(&config.hierarchy, LayerKind::Module, Some(name.into()))?;
        self.add(&config.default_hierarchy, LayerKind::ModuleDefault, Some(name.into()))
    }

    fn add(&mut self, levels: &[Level], kind: LayerKind, module: Option<ArcStr>) -> Result<()> {
        let layer = match (kind, &module) {
            (LayerKind::Global, _) => "global".to_owned(),
            (LayerKind::Module, Some(module)) => format!("module {module}'s"),
            (LayerKind::ModuleDefault, Some(module)) => format!("module {module}'s default"),
            _ => "environment".to_owned(),
        };
        for level in levels {
            self.hierarchy.levels += 1;
            if let Backend::Unknown(what) = &level.backend {
                let cause = format!("the level \"{}\" uses {what}, which can't be evaluated from files", level.name);
                let fix = "ask Puppet for the keys that it holds";
                self.hierarchy.warnings.push(skip_unknown(
                    self.hiera.skips_unknown,
                    level.origin.clone(),
                    &cause,
                    fix,
                )?);
                continue;
            }
            let (paths, label) = (self.paths(level)?, ArcStr::from(format!("{layer} level \"{}\"", level.name)));
            for path in &paths {
                let data = read_data(self.reader, path, &level.backend)?;
                if let Some(data) = &data {
                    self.note_warnings(data)?;
                }
                self.hierarchy.locations.push(Location {
                    path: path.as_str().into(),
                    data,
                    kind,
                    module: module.clone(),
                    label: label.clone(),
                    level: self.hierarchy.levels,
                    is_lone_path: paths.len() == 1,
                    is_lone_level: levels.len() == 1,
                });
            }
        }
        Ok(())
    }

    fn note_warnings(&mut self, data: &DataFile) -> Result<()> {
        self.hierarchy.warnings.extend_from_slice(&data.warnings);
        match &data.root.value {
            Value::Map(_) | Value::Null => {}
            other if self.hiera.is_strict => {
                return Err(Error::invalid(
                    &data.root.origin,
                    format!("the file holds {}, and not a map", other.kind()),
                ));
            }
            other => {
                let message =
                    format!("the file holds {} and not a map, so Puppet 7 skips it, and Puppet 8 fails", other.kind());
                self.hierarchy.warnings.push(Diagnostic::warning(
                    "not-a-map",
                    data.root.origin.clone(),
                    message,
                    "write it as key: value lines",
                ));
            }
        }
        Ok(())
    }

    fn paths(&self, level: &Level) -> Result<Vec<String>> {
        let fill = |template: &str, local: Option<(&Key, &Node)>| {
            Interpolator::for_paths(self.scope, local)
                .path(template, &level.origin)
                .map_err(|cause| Error::invalid(&level.origin, cause.cause))
        };
        let datadir = fill(&level.datadir, None)?;
        match &level.locations {
            Locations::Paths(paths) => paths.iter().map(|path| Ok(join(&datadir, &fill(path, None)?))).collect(),
            Locations::Globs(globs) => {
                let expand = |glob: &String| {
                    Ok(glob::expand(self.reader, &join(&datadir, &fill(glob, None)?), Kind::File)?.0.clone())
                };
                Ok(globs.iter().map(expand).collect::<Result<Vec<_>>>()?.concat())
            }
            Locations::Mapped { list, variable, template } => {
                let list = Interpolator::for_paths(self.scope, None)
                    .variable(list, &level.origin)
                    .map_err(|cause| Error::invalid(&level.origin, cause.cause))?;
                let list = list.filter(|list| list.value != Value::Null && list.value != Value::string(""));
                let items = list.iter().flat_map(|list| list.as_list().unwrap_or(std::slice::from_ref(list)));
                items.map(|item| Ok(join(&datadir, &fill(template, Some((&Key::from(&**variable), item)))?))).collect()
            }
        }
    }
}

pub fn read_data(reader: &Reader, path: &str, backend: &Backend) -> Result<Option<Arc<DataFile>>> {
    match backend {
        Backend::Json => reader.parsed(path, "json", json::parse),
        _ => reader.parsed(path, "psych", |path, bytes| yaml::parse(path, bytes, Dialect::Psych)),
    }
}
