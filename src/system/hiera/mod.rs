//! Puppet Hiera 5: `nodes/CERTNAME.yaml`.

mod check;
mod combine;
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
mod options;
mod pattern;
mod ruby;
mod strategy;
mod views;

pub use invocation_options::HieraOptions;

use super::files::extension;
use super::{
    Alternatives, Cause, Contexts, CoveringView, Explainer, FileFormat, FileRole, FileRoles, System, View, entries,
};
use crate::format::yaml::Dialect;
use crate::model::{Diagnostic, Result, Text, Value, ViewPath};
use crate::source::{Entry, Kind, Reader, Source, join, split};
use facts::Nodes;
use invocation::Invocation;
use manifests::Merges;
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
            Some(name) if Nodes::load(reader, &self.invocation.facts)?.0.contains_key(name) => Ok(Some(Kind::File)),
            None if matches!(path.as_str(), "" | "nodes") => Ok(Some(Kind::Folder)),
            _ => Ok(None),
        }
    }

    fn list(&self, reader: &Reader, folder: &ViewPath) -> Result<Vec<Entry>> {
        if folder.is_empty() {
            return Ok(entries(Kind::Folder, ["nodes"]));
        }
        let nodes = Nodes::load(reader, &self.invocation.facts)?;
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

    fn check(&self, reader: &Reader, _: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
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
    fn family<'a>(&self, _: &'a ViewPath) -> &'a str {
        "nodes"
    }

    fn covering_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        super::views_under(self, reader, &"nodes".into())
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

    fn other_readers(&self, _: &Reader, _: &str) -> Option<String> {
        Some("other nodes may read it, and a manifest may merge it".into())
    }

    fn checks_left_out(&self, _: &Reader) -> Result<Vec<String>> {
        Ok(vec!["the nodes that have no facts here".into()])
    }
}

impl Explainer for Hiera {
    fn alternatives(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Alternatives> {
        let mut unknown = Vec::new();
        if self.invocation.asked.is_none() {
            for origin in Merges::find(&self.invocation, reader).of(&key[0].lossy()) {
                unknown.push(format!("{origin} asks for a merge of this key, which --merge shows"));
            }
        }
        let is_null = view.document.root.child(&*key[0]).is_some_and(|node| node.value == Value::Null);
        if is_null && ruby::module_of(&key[0]).is_some() {
            unknown.push("null does not clear a class parameter: its default in the manifest then applies".into());
        }
        Ok(Alternatives { unknown, ..Alternatives::default() })
    }

    fn why_missing(&self, reader: &Reader, path: &ViewPath, key: &[Text]) -> Result<Vec<Cause>> {
        missing::causes(&self.invocation, reader, path, key)
    }
}
