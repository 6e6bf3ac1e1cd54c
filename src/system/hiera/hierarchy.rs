//! Which files one node reads, in which layer and level. Nothing here merges.

use std::collections::BTreeSet;
use std::sync::Arc;

use arcstr::ArcStr;

use super::conditions::{self, Condition};
use super::config::{Backend, Config, Level, Locations, fixed_part};
use super::facts::Scope;
use super::interpolate::Interpolator;
use super::invocation::Invocation;
use super::modules::Modules;
use super::options::LOOKUP_OPTIONS;
use super::ruby::module_of;
use crate::format::yaml::Dialect;
use crate::format::{DataFile, Expansion, json, yaml};
use crate::model::{Code, Diagnostic, Error, Key, Node, Origin, Result, Severity, SourcePath, Value};
use crate::source::{Kind, Reader, join};
use crate::system::{glob, left_out};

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
    pub path: SourcePath,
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
    /// Whether a file could sensibly be put there: its variables are defined, and its data folder exists.
    pub is_usable: bool,
    /// Whether every node reads it.
    pub is_for_all: bool,
    /// What facts that are not known must be for the node to read it.
    pub condition: Option<Condition>,
}

impl Location {
    /// A module is asked only for its own keys.
    pub fn is_asked_for(&self, key: &Key) -> bool {
        !key.typed
            && (self.module.is_none() || key.name == *LOOKUP_OPTIONS || module_of(&key.name) == self.module.as_deref())
    }

    pub fn value_of(&self, key: &[u8]) -> Option<&Node> {
        let key = Key::from(key);
        if self.is_asked_for(&key) { self.data.as_ref()?.root.as_map()?.get_exact(&key) } else { None }
    }
}

/// One file's value for a key.
pub type Found<'a> = (&'a Location, &'a Node);

#[derive(Default)]
pub struct Hierarchy {
    /// Highest first, within each module.
    pub locations: Vec<Location>,
    /// Puppet fails only the keys of a broken module.
    pub broken_modules: Vec<(String, Error)>,
    pub warnings: Vec<Diagnostic>,
    /// By level, the variables that its paths need and the node lacks.
    pub undefined: Vec<(Origin, BTreeSet<String>)>,
    /// The levels that can't be read, by their numbers.
    pub skipped: Vec<(usize, Diagnostic)>,
    levels: usize,
    expansion: Expansion,
}

/// A path of a level, filled in for one node.
struct Filled {
    path: String,
    undefined: Vec<String>,
    has_variables: bool,
    condition: Option<Condition>,
}

impl Hierarchy {
    pub fn load(invocation: &Invocation, reader: &Reader, scope: &Scope) -> Result<Hierarchy> {
        let mut builder = Builder { invocation, reader, scope, hierarchy: Hierarchy::default() };
        if let Some(path) = &invocation.global_config {
            let config = Config::load(reader, path)?.ok_or_else(|| Error::unreadable(path, "there is no such file"))?;
            builder.add_layer(&config, LayerKind::Global)?;
        }
        if let Some(config) = Config::load(reader, "hiera.yaml")? {
            builder.add_layer(&config, LayerKind::Environment)?;
        }
        for (name, folder) in &Modules::load(invocation, reader)?.0 {
            match builder.add_module(name, folder) {
                Err(error @ Error::Invalid { .. }) if !builder.hierarchy.expansion.is_too_large() => {
                    builder.hierarchy.broken_modules.push((name.clone(), error))
                }
                other => other?,
            }
        }
        if matches!(scope, Scope::Partial { .. })
            && builder.hierarchy.locations.iter().any(|location| location.condition.is_some())
            && let Some(needs) = conditions::needed_facts(invocation, reader)?
        {
            let note =
                Diagnostic::warning(Code::UndefinedVariable, Origin::new("hiera.yaml", 0), needs, "supply the facts");
            builder.hierarchy.warnings.push(note.rated(Severity::Note));
        }
        Ok(builder.hierarchy)
    }
}

struct Builder<'a> {
    invocation: &'a Invocation,
    reader: &'a Reader<'a>,
    scope: &'a Scope,
    hierarchy: Hierarchy,
}

impl Builder<'_> {
    fn add_layer(&mut self, config: &Config, kind: LayerKind) -> Result<()> {
        if let Some(level) = config.default_hierarchy.first() {
            return Err(Error::invalid(
                &level.origin,
                "only a module may have a default_hierarchy, so Puppet refuses the file",
            ));
        }
        self.add(&config.hierarchy, kind, None)
    }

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
                self.skip(
                    level,
                    &format!("uses {what}, which can't be evaluated from files"),
                    "ask Puppet for the keys that it holds",
                );
                continue;
            }
            if level.lacks_backend {
                let message = "this level names no backend, and neither do the defaults, so Puppet refuses the file";
                let refusal =
                    Diagnostic::warning(Code::FailedView, level.origin.clone(), message, "add data_hash: yaml_data");
                self.hierarchy.warnings.push(refusal.rated(Severity::Error));
            }
            let datadir = level.datadir(self.reader)?;
            let has_datadir = module.is_some() || self.reader.is_folder(fixed_part(datadir))?;
            if !has_datadir {
                self.note_missing_datadir(level, datadir);
                if matches!(self.scope, Scope::Partial { .. }) {
                    continue;
                }
            }
            let (paths, label) =
                (self.paths(level, datadir)?, ArcStr::from(format!("{layer} level \"{}\"", level.name)));
            if module.is_none() && has_datadir {
                self.note_undefined(level, paths.iter().flat_map(|path| path.undefined.clone()).collect());
            }
            let paths = self.expand_globs(level, paths)?;
            for Filled { path, undefined, has_variables, condition } in &paths {
                let data = read_data(self.reader, path, &level.backend)?;
                if let Some(data) = &data {
                    self.hierarchy.expansion.add(data)?;
                    if condition.is_none() {
                        self.note_warnings(data)?;
                    }
                }
                self.hierarchy.locations.push(Location {
                    path: path.as_str().into(),
                    data,
                    kind,
                    module: module.clone(),
                    label: label.clone(),
                    level: self.hierarchy.levels,
                    is_lone_path: paths.len() == 1
                        && (level.templates().len() == 1 || matches!(level.locations, Locations::Globs(_))),
                    condition: condition.clone(),
                    is_lone_level: levels.len() == 1,
                    is_usable: has_datadir && undefined.is_empty(),
                    is_for_all: !has_variables,
                });
            }
        }
        Ok(())
    }

    fn skip(&mut self, level: &Level, why: &str, fix: &str) {
        let warning = left_out(level.origin.clone(), &format!("the level \"{}\" {why}", level.name), fix);
        self.hierarchy.warnings.push(warning.clone());
        self.hierarchy.skipped.push((self.hierarchy.levels, warning));
    }

    /// A folder of the repository is missing for Puppet too. One outside it may well be on the server.
    fn note_missing_datadir(&mut self, level: &Level, datadir: &str) {
        if level.has_absolute_datadir && datadir.starts_with('/') {
            return self.skip(
                level,
                &format!("reads {datadir}, which is not on this machine"),
                "run this where that folder is",
            );
        }
        let message =
            format!("the level \"{}\" finds nothing, because its datadir {datadir} does not exist", level.name);
        self.hierarchy.warnings.push(Diagnostic::warning(
            Code::MissingDatadir,
            level.origin.clone(),
            message,
            "correct datadir, or add the folder",
        ));
    }

    fn note_undefined(&mut self, level: &Level, names: BTreeSet<String>) {
        if names.is_empty() {
            return;
        }
        // Many levels are meant only for the nodes that have their variable.
        self.hierarchy.warnings.push(undefined_in_path(&level.origin, "this node", &names).rated(Severity::Note));
        self.hierarchy.undefined.push((level.origin.clone(), names));
    }

    fn note_warnings(&mut self, data: &DataFile) -> Result<()> {
        self.hierarchy.warnings.extend_from_slice(&data.warnings);
        match &data.root.value {
            Value::Map(_) | Value::Null => {}
            other if self.invocation.is_strict => {
                return Err(Error::invalid(
                    &data.root.origin,
                    format!("the file holds {}, and not a map", other.kind()),
                ));
            }
            other => {
                let message =
                    format!("the file holds {} and not a map, so Puppet 7 skips it, and Puppet 8 fails", other.kind());
                self.hierarchy.warnings.push(Diagnostic::warning(
                    Code::NotAMap,
                    data.root.origin.clone(),
                    message,
                    "write it as key: value lines",
                ));
            }
        }
        Ok(())
    }

    fn fill(&self, level: &Level, datadir: &str, template: &str, local: Option<(&Key, &Node)>) -> Result<Filled> {
        let mut interpolator = Interpolator::for_paths(self.scope, local);
        let mut fill = |text| {
            interpolator.path(text, &level.origin).map_err(|failure| Error::invalid(&level.origin, failure.cause))
        };
        let path = join(&fill(datadir)?, &fill(template)?);
        Ok(Filled {
            path,
            undefined: interpolator.undefined,
            has_variables: datadir.contains("%{") || template.contains("%{") || local.is_some(),
            condition: None,
        })
    }

    /// For a node without facts, a path with an unknown variable stands for each file that it could name.
    fn possible_paths(&self, level: &Level, datadir: &str) -> Result<Vec<Filled>> {
        let mut paths = Vec::new();
        for (path, written) in conditions::templates(level, datadir, self.scope).into_iter().zip(level.templates()) {
            let has_variables = datadir.contains("%{") || written.contains("%{");
            let filled = |path, condition| Filled { path, undefined: Vec::new(), has_variables, condition };
            if !path.contains("%{") {
                paths.push(filled(path, None));
                continue;
            }
            if path.contains("('") || path.contains("(\"") {
                return Err(Error::invalid(&level.origin, "a path can't call a function"));
            }
            let candidates = conditions::candidates(self.invocation, self.reader, level, &path)?;
            paths.extend(candidates.0.iter().map(|(path, condition)| filled(path.clone(), Some(condition.clone()))));
        }
        Ok(paths)
    }

    fn paths(&self, level: &Level, datadir: &str) -> Result<Vec<Filled>> {
        if matches!(self.scope, Scope::Partial { .. }) {
            return self.possible_paths(level, datadir);
        }
        let Locations::Mapped { list, variable, template } = &level.locations else {
            return level.templates().iter().map(|template| self.fill(level, datadir, template, None)).collect();
        };
        let list = Interpolator::for_paths(self.scope, None)
            .variable(list, &level.origin)
            .map_err(|failure| Error::invalid(&level.origin, failure.cause))?;
        let list = list.filter(|list| list.value != Value::Null && list.value != Value::string(""));
        let items = list.iter().flat_map(|list| list.as_list().unwrap_or(std::slice::from_ref(list)));
        items.map(|item| self.fill(level, datadir, template, Some((&Key::from(&**variable), item)))).collect()
    }

    fn expand_globs(&self, level: &Level, patterns: Vec<Filled>) -> Result<Vec<Filled>> {
        if !matches!(level.locations, Locations::Globs(_)) {
            return Ok(patterns);
        }
        let mut paths = Vec::new();
        for pattern in patterns {
            if pattern.condition.is_some() {
                paths.push(pattern);
                continue;
            }
            let Filled { path, has_variables, .. } = pattern;
            for path in &glob::expand(self.reader, &path, Kind::File)?.0 {
                paths.push(Filled { path: path.clone(), undefined: Vec::new(), has_variables, condition: None });
            }
        }
        Ok(paths)
    }
}

/// `whom` is the node or nodes that lack the variables.
pub fn undefined_in_path(level: &Origin, whom: &str, names: &BTreeSet<String>) -> Diagnostic {
    let names = names.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    let message = format!("this level's paths need what is undefined for {whom}, and so is left empty: {names}");
    let fix = "for a legacy fact, export with \"puppet facts show --show-legacy\"; give what site.pp or the classifier sets with --set or in the facts";
    Diagnostic::warning(Code::UndefinedVariable, level.clone(), message, fix)
}

pub fn read_data(reader: &Reader, path: &str, backend: &Backend) -> Result<Option<Arc<DataFile>>> {
    match backend {
        Backend::Json => reader.parsed(path, "json", json::parse),
        _ => reader.parsed(path, "psych", |path, bytes| yaml::parse(path, bytes, Dialect::Psych)),
    }
}
