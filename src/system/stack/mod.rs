//! A hierarchy that the user declares in `effective.toml`.

mod check;
mod layers;
mod manifest;
mod missing;
mod startup;
mod tree;

use std::sync::Arc;

use super::{Cause, Listing, Settings, System, View};
use crate::model::{Diagnostic, Result, Text};
use crate::source::{Entry, Kind, Reader, join, split};
use layers::branch_of;
use manifest::MANIFEST;
use tree::Folder;

pub struct Stack {
    given: Vec<startup::Given>,
}

impl Stack {
    pub fn new(settings: &Settings) -> Result<Stack> {
        let given: Vec<_> =
            settings.set.iter().map(|(key, value)| startup::given(key, value)).collect::<Result<_>>()?;
        // Options that contradict each other are refused now, and not by every view of a mount.
        startup::from_options(&given, &[])?;
        Ok(Stack { given })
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
        let document: Arc<_> =
            reader.cached(path, |reader| layers::resolve(reader, &branch_of(reader, path)?, &self.given))?;
        let bindings: Vec<String> =
            branch_of(reader, path)?.bindings.iter().map(|(name, value)| format!("{name} {value}")).collect();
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
        let views = self.survey(reader)?;
        check::run(reader, views.iter().map(|view| Ok(self.resolve(reader, &view.path)?.document)))
    }

    fn why_missing(&self, reader: &Reader, path: &str, key: &[Text]) -> Result<Vec<Cause>> {
        missing::causes(reader, &branch_of(reader, path)?.view, &self.resolve(reader, path)?.document, key)
    }
}
