//! Puppet Hiera 5: `nodes/CERTNAME.yaml`.

mod changes;
mod check;
mod classes;
mod code;
mod combine;
mod conditions;
mod config;
mod convert;
mod data_files;
mod deep;
mod facts;
mod failure;
mod hierarchy;
mod interpolate;
mod invocation;
mod invocation_options;
mod lookup;
mod manifests;
mod merged_keys;
mod missing;
mod modules;
mod nodes;
mod options;
mod pattern;
mod ruby;
mod strategy;
mod unknown;
mod views;

pub use invocation_options::HieraOptions;

use std::sync::Arc;

use super::compare::Comparison;
use super::files::extension;
use super::{
    Alternatives, Cause, Contexts, CoveringView, Explainer, FileFormat, FileRole, FileRoles, System, View, entries,
};
use crate::format::yaml::Dialect;
use crate::model::{Diagnostic, Document, Node, Result, Text, Value, ViewPath};
use crate::source::{Entry, Kind, Reader, Source, join, split};
use invocation::Invocation;
use manifests::Manifests;
use merged_keys::MergedKeys;
use nodes::Nodes;
use views::node_name;

pub struct Hiera {
    invocation: Invocation,
}

impl Hiera {
    pub fn new(source: &Source, options: &HieraOptions) -> Result<Hiera> {
        Ok(Hiera { invocation: Invocation::new(source, options)? })
    }

    pub fn is_at(reader: &Reader, folder: &str) -> Result<bool> {
        Ok(reader.kind(&join(folder, "hiera.yaml"))?.is_some()
            || reader.kind(&join(folder, "environment.conf"))?.is_some())
    }
}

impl System for Hiera {
    fn name(&self) -> &'static str {
        "hiera"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["yaml"]
    }

    fn find(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Kind>> {
        match node_name(path) {
            Some(name) if Nodes::load(&self.invocation, reader)?.0.contains_key(name) => Ok(Some(Kind::File)),
            None if matches!(path.as_str(), "" | "nodes") => Ok(Some(Kind::Folder)),
            _ => Ok(None),
        }
    }

    fn list(&self, reader: &Reader, folder: &ViewPath) -> Result<Vec<Entry>> {
        if folder.is_empty() {
            return Ok(entries(Kind::Folder, ["nodes"]));
        }
        let nodes = Nodes::load(&self.invocation, reader)?;
        Ok(entries(Kind::File, nodes.0.keys().map(|name| format!("{name}.yaml"))))
    }

    fn resolve(&self, reader: &Reader, path: &ViewPath) -> Result<View> {
        let context = format!("node {}", node_name(path).unwrap_or(path));
        Ok(View {
            path: path.to_owned(),
            context,
            caveat: None,
            document: views::document(&self.invocation, reader, path)?,
        })
    }

    fn require_whole(&self, view: &View) -> Result<()> {
        super::refuse_left_out(self.invocation.skips_unknown, view)
    }

    fn check(&self, reader: &Reader, _: &super::Scope) -> Result<Vec<Diagnostic>> {
        check::run(&self.invocation, reader)
    }

    fn contexts(&self) -> &dyn Contexts {
        self
    }

    fn explainer(&self) -> &dyn Explainer {
        self
    }

    fn files(&self) -> &dyn FileRoles {
        self
    }
}

impl Contexts for Hiera {
    fn family<'a>(&self, path: &'a ViewPath) -> &'a str {
        views::family(path)
    }

    fn covering_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        views::covering(&self.invocation, reader)
    }

    fn partial_document(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Arc<Document>>> {
        if self.find(reader, path)?.is_none() && conditions::Condition::from_path(path).is_none() {
            return Ok(None);
        }
        views::as_used(&self.invocation, reader, path).map(Some)
    }

    /// A comparison of chosen views takes the manifests' merges too.
    fn implied_keys(&self, reader: &Reader, path: &ViewPath) -> Result<Vec<(crate::model::Key, Node)>> {
        let (manifests, used) = (Manifests::load(&self.invocation, reader)?, self.partial_document(reader, path)?);
        let merged = used
            .iter()
            .flat_map(|used| used.top().own())
            .filter(|(key, _)| manifests.merges.contains_key(&*key.name.lossy()));
        Ok(merged.cloned().collect())
    }

    fn comparison(&self, _family: &str) -> Box<dyn Comparison> {
        Box::new(changes::KnownKeys::default())
    }
}

impl FileRoles for Hiera {
    fn file_role(&self, _: &Reader, path: &str) -> FileRole {
        let (folder, name) = split(path);
        let is_in = |names: &[&str]| folder.split('/').any(|name| names.contains(&name));
        match (name, extension(path)) {
            ("Puppetfile", _) => FileRole::Opaque("the list of modules"),
            ("environment.conf", _) => FileRole::Configuration(FileFormat::Lines),
            (_, "pp") => FileRole::Opaque("a manifest"),
            _ if is_in(&["spec"]) => FileRole::Unused("a test, which no Puppet run reads".into()),
            (_, "eyaml") => FileRole::Configuration(FileFormat::Yaml(Dialect::Psych)),
            _ if name == "hiera.yaml" || is_in(&["data", "hieradata"]) && !is_in(&["files"]) => {
                FileRole::by_name(path, Dialect::Psych).as_configuration()
            }
            _ => FileRole::by_name(path, Dialect::Core),
        }
    }

    fn other_readers(&self, reader: &Reader, path: &str) -> Option<String> {
        let files = conditions::of_environment(&self.invocation, reader).ok();
        Some(match files.iter().flat_map(|files| &files.0).find(|(file, _)| file == path) {
            Some((_, condition)) => format!("{condition} read it"),
            None => "other nodes may read it, and a manifest may merge it".into(),
        })
    }

    fn checks_left_out(&self, _: &Reader) -> Result<Vec<String>> {
        Ok(vec![match self.invocation.facts {
            Some(_) => "the nodes that have no facts here".into(),
            None => "the values that depend on facts, and how the files for different facts combine".into(),
        }])
    }
}

impl Explainer for Hiera {
    fn explained(&self, reader: &Reader, view: View) -> Result<View> {
        Ok(View { document: views::as_used(&self.invocation, reader, &view.path)?, ..view })
    }

    fn hint(&self, reader: &Reader) -> Option<String> {
        if self.invocation.facts.is_some() {
            return None;
        }
        match conditions::needed_facts(&self.invocation, reader).ok()? {
            None if Nodes::load(&self.invocation, reader).ok()?.0.is_empty() => {
                Some("no data file is named after a node; name one with --node NAME".into())
            }
            needs => needs,
        }
    }

    fn why_no_path(&self, reader: &Reader, path: &ViewPath) -> Option<String> {
        let name = path.strip_prefix("nodes/")?.rsplit_once('.')?.0;
        let nodes = Nodes::load(&self.invocation, reader).ok()?;
        if self.invocation.facts.is_some() || nodes.0.contains_key(name) || name.contains('/') {
            return None;
        }
        let near = crate::model::nearest(name, nodes.0.keys()).map(|near| format!(", or did you mean {near}?"));
        Some(format!("no data file is named after {name}; add the node with --node {name}{}", near.unwrap_or_default()))
    }

    fn remarks(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Vec<Cause>> {
        let Some(node) = view.document.root.child(&*key[0]) else { return Ok(Vec::new()) };
        let own = view.document.layers.iter().find(|layer| layer.file == node.origin.file);
        let remark = |(level, skipped): (usize, Diagnostic)| {
            let is_higher = own.is_none_or(|own| level < own.level.number as usize);
            let effect = if is_higher { "it may override this" } else { "it may add to a merge" };
            Cause { origin: Some(skipped.origin), message: format!("{}; {effect}", skipped.message) }
        };
        Ok(views::scope_and_hierarchy(&self.invocation, reader, &view.path)?
            .1
            .skipped
            .into_iter()
            .map(remark)
            .collect())
    }

    fn alternatives(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Alternatives> {
        let (manifests, name) = (Manifests::load(&self.invocation, reader)?, key[0].lossy());
        let (mut found, mut unknown) = (Vec::new(), Vec::new());
        let by_code =
            manifests.merges.get(&*name).filter(|(strategy, _)| !matches!(**strategy, strategy::Strategy::First));
        if self.invocation.asked.is_none() && !manifests.merges.contains_key(&*name) {
            for origin in manifests.merging(&name) {
                unknown.push(format!("{origin} asks for a merge of this key, which --merge shows"));
            }
        }
        if view.document.root.child(&*key[0]).is_some_and(Node::is_unknown) {
            let is_merged = by_code.is_some()
                || self.invocation.asked.is_some()
                || MergedKeys::find(&self.invocation, reader).may_have(&name);
            found = unknown::candidates(
                &views::scope_and_hierarchy(&self.invocation, reader, &view.path)?.1,
                &key[0],
                is_merged,
            );
            unknown.extend(by_code.map(|(strategy, origin)| {
                format!("{origin} asks for a {} merge of those that apply", strategy.name())
            }));
        }
        let is_null = view.document.root.child(&*key[0]).is_some_and(|node| node.value == Value::Null);
        if is_null && ruby::module_of(&key[0]).is_some() {
            unknown.push("null does not clear a class parameter: its default in the manifest then applies".into());
        }
        Ok(Alternatives { place: "by the node's facts", found, unknown })
    }

    fn why_missing(&self, reader: &Reader, path: &ViewPath, key: &[Text]) -> Result<Vec<Cause>> {
        missing::causes(&self.invocation, reader, path, key)
    }
}
