//! Puppet Hiera 5: `nodes/CERTNAME.yaml`.

mod check;
mod config;
mod convert;
mod deep;
mod facts;
mod hierarchy;
mod interpolate;
mod lookup;
mod missing;
mod options;
mod ruby;
mod strategy;

use std::sync::Arc;

use super::{Cause, Listing, Settings, System, View};
use crate::model::{Diagnostic, Document, Error, Result, Severity, Text};
use crate::source::{Kind, Reader, Source, join, split};
use facts::{Nodes, Scope};
use hierarchy::Hierarchy;
use strategy::Strategy;

pub struct Hiera {
    facts: String,
    global_config: Option<String>,
    environment: String,
    /// Whether `$basemodulepath` is known: it is `modules` beside `environments`.
    is_in_code_folder: bool,
    /// Beside a git revision: the working copy, and what git ignores in it. r10k installs modules there.
    ignored: (String, Vec<String>),
    variables: Vec<(String, String)>,
    is_strict: bool,
    skips_unknown: bool,
    /// The key that the caller looks up, or `None` for all, and the strategy that it asks for.
    asked: Option<(Option<String>, Arc<Strategy>)>,
}

impl Hiera {
    pub fn new(source: &Source, settings: &Settings) -> Result<Hiera> {
        let how = "put one file for each node in a folder, as in \"puppet facts show > facts/$(puppet config print certname).json\", or use the server's yaml/facts cache";
        let facts = settings.facts.as_ref().ok_or_else(|| Error::Usage(format!("Hiera needs --facts DIR: {how}")))?;
        if !facts.is_dir() {
            return Err(Error::Usage(format!("{} is not a folder of facts: {how}", facts.display())));
        }
        // Facts and the global layer are no part of a revision, so they come from the disk.
        let on_disk = |path: &std::path::Path| {
            if source.is_on_disk() { source.path_to(path) } else { path.to_string_lossy().into_owned() }
        };
        let asked = settings.merge.as_ref().map(|(key, strategy)| {
            let root = key
                .as_deref()
                .map(|key| ruby::split_key(key).map(|mut segments| segments.swap_remove(0).name.to_string()))
                .transpose();
            Ok::<_, Error>((root.map_err(Error::Usage)?, Arc::new(Strategy::typed(&source.reader(), strategy)?)))
        });
        Ok(Hiera {
            facts: on_disk(facts),
            global_config: settings.hiera_config.as_deref().map(on_disk),
            environment: source
                .root
                .file_name()
                .filter(|_| !source.is_archive())
                .map_or("production".into(), |name| name.to_string_lossy().into_owned()),
            is_in_code_folder: source.root.parent().is_some_and(|parent| parent.ends_with("environments")),
            ignored: (source.root.to_string_lossy().into_owned(), source.ignored_by_git()),
            variables: settings.set.clone(),
            is_strict: settings.strict,
            skips_unknown: settings.skip_unknown,
            asked: asked.transpose()?,
        })
    }

    pub fn is_at(reader: &Reader, folder: &str) -> Result<bool> {
        Ok(reader.kind(&join(folder, "hiera.yaml"))?.is_some()
            || reader.kind(&join(folder, "environment.conf"))?.is_some())
    }

    fn scope_and_hierarchy(&self, reader: &Reader, path: &str) -> Result<(Scope, Hierarchy)> {
        let nodes = Nodes::load(reader, &self.facts)?;
        let (name, file) =
            node_name(path).and_then(|name| nodes.0.get_key_value(name)).ok_or_else(|| Error::no_such_path(path))?;
        let scope = Scope::load(self, reader, name, file)?;
        let hierarchy = Hierarchy::load(self, reader, &scope)?;
        Ok((scope, hierarchy))
    }

    fn document(&self, reader: &Reader, path: &str) -> Result<Arc<Document>> {
        reader.cached(path, |reader| {
            let (scope, hierarchy) = self.scope_and_hierarchy(reader, path)?;
            Ok(lookup::every_key(self, reader, &scope, &hierarchy))
        })
    }
}

fn node_name(path: &str) -> Option<&str> {
    path.strip_prefix("nodes/")?.strip_suffix(".yaml")
}

impl System for Hiera {
    fn name(&self) -> &'static str {
        "hiera"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["yaml"]
    }

    fn find(&self, reader: &Reader, path: &str) -> Result<Option<Kind>> {
        match node_name(path) {
            Some(name) => Ok(Nodes::load(reader, &self.facts)?.0.contains_key(name).then_some(Kind::File)),
            None => Ok(matches!(path, "" | "nodes").then_some(Kind::Folder)),
        }
    }

    fn list(&self, reader: &Reader, folder: &str) -> Result<Listing> {
        if folder.is_empty() {
            return Ok(Listing::of(Kind::Folder, ["nodes"]));
        }
        Ok(Listing::of(Kind::File, Nodes::load(reader, &self.facts)?.0.keys().map(|name| format!("{name}.yaml")))
            .revealing([&self.facts]))
    }

    fn resolve(&self, reader: &Reader, path: &str) -> Result<View> {
        let context = format!("node {}", node_name(path).unwrap_or(path));
        Ok(View { path: path.to_owned(), context, caveat: None, document: self.document(reader, path)? })
    }

    fn family<'a>(&self, path: &'a str) -> &'a str {
        split(path).0
    }

    fn check(&self, reader: &Reader, _: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
        check::run(self, reader)
    }

    fn rate(&self, finding: Diagnostic) -> Option<Diagnostic> {
        match finding.code {
            // Each of a file's values is reported by itself.
            "idle-layer" => None,
            // The nodes with facts at hand may not be all the nodes.
            "never-wins" => Some(finding.rated(Severity::Note)),
            _ => Some(finding),
        }
    }

    fn why_missing(&self, reader: &Reader, path: &str, key: &[Text]) -> Result<Vec<Cause>> {
        missing::causes(self, reader, path, key)
    }
}
