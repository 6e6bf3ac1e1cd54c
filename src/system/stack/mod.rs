//! A hierarchy that the user declares in `effective.toml`.

mod layers;
mod manifest;
mod startup;
mod tree;

use std::sync::Arc;

use super::{Listing, Settings, System, View};
use crate::model::{Diagnostic, Entries, Error, Node, Origin, Result, Syntax, Value};
use crate::source::{Entry, Kind, Reader, join, split};
use manifest::{MANIFEST, Manifest};
use tree::Folder;

pub struct Stack {
    /// The layer that `--set` gives.
    given: Node,
}

impl Stack {
    pub fn new(settings: &Settings) -> Result<Stack> {
        let (origin, mut given) = (Origin::new(manifest::SET_LAYER, 0), Entries::default());
        for (key, value) in &settings.set {
            let path = Syntax::Nested.parse_key(key.as_bytes(), &Node::new(Value::Null, origin.clone()))?;
            startup::assign(&mut given, &path, Node::new(crate::format::yaml::unquoted(value), origin.clone()))?;
        }
        Ok(Stack { given: Node::new(Value::Map(given.into()), origin) })
    }

    pub fn is_at(reader: &Reader, folder: &str) -> Result<bool> {
        Ok(reader.kind(&join(folder, MANIFEST))?.is_some())
    }
}

impl System for Stack {
    fn name(&self) -> &'static str {
        "stack"
    }

    fn extensions(&self) -> &'static [&'static str] {
        manifest::EXTENSIONS
    }

    fn has_fixed_top(&self) -> bool {
        false
    }

    fn find(&self, reader: &Reader, path: &str) -> Result<Option<Kind>> {
        if path.is_empty() {
            return Ok(Some(Kind::Folder));
        }
        let (folder, name) = split(path);
        Ok(Folder::load(reader, folder)?.children.get(name).map(|branches| branches[0].kind()))
    }

    fn list(&self, reader: &Reader, folder: &str) -> Result<Listing> {
        let folder = Folder::load(reader, folder)?;
        let entries = folder.children.iter().map(|(name, branches)| Entry::new(name, branches[0].kind())).collect();
        Ok(Listing { entries, reveals: folder.reveals.iter().cloned().collect() })
    }

    fn resolve(&self, reader: &Reader, path: &str) -> Result<View> {
        let branch = |reader: &Reader| {
            let folder = Folder::load(reader, split(path).0)?;
            folder
                .children
                .get(split(path).1)
                .map(|branches| branches[0].clone())
                .ok_or_else(|| Error::no_such_path(path))
        };
        let document: Arc<_> = reader.cached(path, |reader| layers::resolve(reader, &branch(reader)?, &self.given))?;
        let bindings: Vec<String> =
            branch(reader)?.bindings.iter().map(|(name, value)| format!("{name} {value}")).collect();
        Ok(View {
            path: path.to_owned(),
            context: if bindings.is_empty() { "everywhere".into() } else { bindings.join(", ") },
            caveat: None,
            document,
        })
    }

    /// `{host}.yaml` has a name for each host, but is one family.
    fn family<'a>(&self, _: &'a str) -> &'a str {
        "views"
    }

    fn check(&self, reader: &Reader, _: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
        let mut findings = Vec::new();
        for layer in Manifest::load(reader)?
            .views
            .iter()
            .flat_map(|view| &view.layers)
            .filter(|layer| layer.text != manifest::SET_LAYER)
        {
            if tree::files_matching(reader, layer, &Default::default())?.0.is_empty() {
                let message = format!("no file matches the layer {}, so it never contributes", layer.text);
                findings.push(Diagnostic::warning(
                    "idle-layer",
                    layer.origin.clone(),
                    message,
                    "correct the name, or delete it from the layers",
                ));
            }
        }
        Ok(findings)
    }
}
