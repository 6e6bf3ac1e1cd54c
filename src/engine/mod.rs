//! From a path in the tree to a view, for any system.

mod open;
mod parts;
mod project_file;
mod recognise;
mod request;
mod target;

use std::sync::Arc;

pub use open::{AnySystem, AppChange};
pub use recognise::SystemName;
pub use request::{Options, Request};
pub use target::{Rendering, Target};

use crate::model::{Code, Document, Error, MAX_DEPTH, Result, ViewPath, nearest};
use crate::source::{Entry, Files, Kind, Reader, Source};
use crate::system::splunk::Splunk;
use crate::system::{CoveringView, View};

pub struct Engine {
    pub source: Source,
    pub system: AnySystem,
    /// How this engine was opened, so that another process can open the same.
    pub request: Request,
    /// The findings that the project's file silences.
    pub allowed: Vec<Code>,
    /// The source was named as one file, so the rest of its folder is no part of it.
    pub is_one_file: bool,
    /// The folder that was taken for the source, where the one that was named holds more than that.
    pub found_in: Option<String>,
}

impl Engine {
    /// For the commands that only Splunk has.
    pub fn splunk(&self) -> Result<&Splunk> {
        match &self.system {
            AnySystem::Splunk(splunk) => Ok(splunk),
            AnySystem::Other(other) => Err(Error::Usage(format!(
                "this works on Splunk trees only, and {} is a {} source",
                self.request.source,
                other.name()
            ))),
        }
    }

    /// Every file of the source. Call it after the views are resolved, since they may read files outside its folder.
    pub fn files(&self, as_git_sees_it: bool) -> Files {
        let mut read = self.source.log.files();
        if let AnySystem::Splunk(splunk) = &self.system {
            read.retain(|file| !splunk.is_given(file));
        }
        if self.is_one_file {
            return Files::named(&self.source, read);
        }
        let mut files = self.source.files("", as_git_sees_it);
        files.add_outside(&self.source, &read);
        files
    }

    /// Whether a real path lies in the folder that was named as the source.
    pub fn contains(&self, path: &std::path::Path) -> bool {
        let named = self.request.absolute(self.request.source.as_ref());
        named.is_dir() && self.source.root.canonicalize().is_ok_and(|root| path.starts_with(root))
    }

    /// Like [`Engine::locate`], with an error that says what to try instead.
    pub fn require(&self, reader: &Reader, path: &ViewPath) -> Result<Target> {
        self.locate(reader, path)?.ok_or_else(|| self.absence(reader, path))
    }

    pub fn absence(&self, reader: &Reader, path: &ViewPath) -> Error {
        let known_cause = self.system.explainer().why_no_path(reader, path);
        Error::NoSuchPath(known_cause.unwrap_or_else(|| self.suggest(reader, path.clone())))
    }

    fn suggest(&self, reader: &Reader, mut path: ViewPath) -> String {
        if path.split('/').count() > MAX_DEPTH {
            return format!("a path can't have more than {MAX_DEPTH} parts");
        }
        // The first name that is missing is the one to talk about.
        while path.contains('/') && matches!(self.locate(reader, &path.parent()), Ok(None)) {
            path = path.parent();
        }
        let (folder, name) = (path.parent(), path.name());
        let entries = match self.locate(reader, &folder) {
            Ok(None) => return format!("the source {} is gone", self.request.source),
            Ok(Some(Target::File { .. } | Target::Part { .. })) => return format!("{folder} is a file, not a folder"),
            Ok(Some(target)) => self.list_at(reader, &folder, &target).unwrap_or_default(),
            Err(_) => Vec::new(),
        };
        let names = || entries.iter().map(|entry| entry.name.as_str());
        let stem = |name: &'_ str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
        let by_stem = |wanted: String| {
            nearest(&wanted, names().map(stem)).and_then(|near| names().find(|name| stem(name) == near))
        };
        match by_stem(stem(name)).or_else(|| by_stem(name.to_owned())) {
            Some(near) => format!("there is no {path}; did you mean {}?", folder.join(near)),
            None => {
                format!("there is no {path}; \"{}\" lists what there is", format!("effectivefs ls {folder}").trim_end())
            }
        }
    }

    /// The view behind a path, whichever rendering the path names.
    pub fn view(&self, reader: &Reader, path: &ViewPath) -> Result<View> {
        self.view_at(reader, path, &self.require(reader, path)?)
    }

    /// Like [`Engine::view`], for a path that has been located.
    pub fn view_at(&self, reader: &Reader, path: &ViewPath, target: &Target) -> Result<View> {
        match target {
            Target::File { view, .. } | Target::Parts { view } => self.system.resolve(reader, view),
            Target::Part { view, key } => Ok(parts::excerpt(self.system.resolve(reader, view)?, key)),
            Target::Folder => {
                Err(Error::Usage(format!("{path} is a folder; \"effectivefs ls {path}\" lists its views")))
            }
        }
    }

    pub fn list(&self, reader: &Reader, path: &ViewPath) -> Result<Vec<Entry>> {
        self.list_at(reader, path, &self.require(reader, path)?)
    }

    fn list_at(&self, reader: &Reader, path: &ViewPath, target: &Target) -> Result<Vec<Entry>> {
        match target {
            Target::Folder => self.system.list(reader, path),
            Target::Parts { view } => Ok(parts::list(&self.system.resolve(reader, view)?.document)),
            Target::File { .. } | Target::Part { .. } => Ok(vec![Entry::new(path.name(), Kind::File)]),
        }
    }

    /// Every listed file at or below `path`. Empty if there is no such path.
    pub fn files_under(&self, reader: &Reader, path: &ViewPath) -> Result<Vec<ViewPath>> {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        match self.locate(reader, path)? {
            Some(Target::Folder | Target::Parts { .. }) => folders.push(path.clone()),
            Some(Target::File { .. } | Target::Part { .. }) => files.push(path.clone()),
            None => {}
        }
        while let Some(folder) = folders.pop() {
            for Entry { name, kind, .. } in self.list(reader, &folder)? {
                match kind {
                    Kind::Folder => folders.push(folder.join(&name)),
                    Kind::File => files.push(folder.join(&name)),
                }
            }
        }
        files.sort_unstable();
        Ok(files)
    }

    /// The views that together show every value, by family and with the widest first.
    pub fn covering_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        self.system.contexts().covering_views(reader).map(in_order)
    }

    /// Like [`Engine::covering_views`], less those that only repeat another host's.
    pub fn distinct_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        self.system.contexts().distinct_views(reader).map(in_order)
    }

    /// For a covering view of this source or another. The document may be partial, or `None` if there is no such view.
    pub fn resolve_covering(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Arc<Document>>> {
        if let Some(partial) = self.system.contexts().partial_document(reader, path)? {
            return Ok(Some(partial));
        }
        if self.system.find(reader, path)?.is_none() {
            return Ok(None);
        }
        Ok(Some(self.system.resolve(reader, path)?.document))
    }
}

fn in_order(mut views: Vec<CoveringView>) -> Vec<CoveringView> {
    views.sort_unstable();
    views.dedup();
    views
}
