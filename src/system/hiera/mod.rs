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

use super::{Cause, Listing, Rivals, Settings, System, View};
use crate::model::{Diagnostic, Result, Text, Value};
use crate::source::{Kind, Reader, Source, join, split};
use facts::Nodes;
use invocation::Invocation;
use manifests::Merges;
use views::node_name;

pub struct Hiera {
    invocation: Invocation,
}

impl Hiera {
    pub fn new(source: &Source, settings: &Settings) -> Result<Hiera> {
        Ok(Hiera { invocation: Invocation::new(source, settings)? })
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

    fn find(&self, reader: &Reader, path: &str) -> Result<Option<Kind>> {
        match node_name(path) {
            Some(name) if Nodes::load(reader, &self.invocation.facts)?.0.contains_key(name) => Ok(Some(Kind::File)),
            None if matches!(path, "" | "nodes") => Ok(Some(Kind::Folder)),
            _ => Ok(None),
        }
    }

    fn list(&self, reader: &Reader, folder: &str) -> Result<Listing> {
        if folder.is_empty() {
            return Ok(Listing::of(Kind::Folder, ["nodes"]));
        }
        Ok(Listing::of(
            Kind::File,
            Nodes::load(reader, &self.invocation.facts)?.0.keys().map(|name| format!("{name}.yaml")),
        )
        .revealing([&self.invocation.facts]))
    }

    fn resolve(&self, reader: &Reader, path: &str) -> Result<View> {
        let context = format!("node {}", node_name(path).unwrap_or(path));
        Ok(View {
            path: path.to_owned(),
            context,
            caveat: None,
            document: views::document(&self.invocation, reader, path)?,
        })
    }

    fn family<'a>(&self, path: &'a str) -> &'a str {
        split(path).0
    }

    fn check(&self, reader: &Reader, _: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
        check::run(&self.invocation, reader)
    }

    fn rivals(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Rivals> {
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
        Ok(Rivals { found: Vec::new(), unknown })
    }

    fn why_missing(&self, reader: &Reader, path: &str, key: &[Text]) -> Result<Vec<Cause>> {
        missing::causes(&self.invocation, reader, path, key)
    }
}
