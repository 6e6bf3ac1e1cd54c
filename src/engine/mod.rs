//! From a path in the tree to a view, for any system.

mod open;
mod parts;
mod recognise;
mod target;

use std::any::Any;

pub use open::{AppChange, Request};
pub use recognise::SystemName;
pub use target::{Rendering, Target};

use crate::model::{Error, MAX_DEPTH, Result, nearest};
use crate::source::{Entry, Files, Kind, Reader, Source, join, split};
use crate::system::splunk::Splunk;
use crate::system::{Listing, Surveyed, System, View};

pub struct Engine {
    pub source: Source,
    pub system: Box<dyn System>,
    /// How this engine was opened, so that another process can open the same.
    pub request: Request,
    /// The source was named as one file, so the rest of its folder is no part of it.
    pub is_one_file: bool,
    /// The folder that was taken for the source, where the one that was named holds more than that.
    pub found_in: Option<String>,
}

impl Engine {
    pub fn splunk(&self) -> Result<&Splunk> {
        let refusal = || {
            Error::Usage(format!(
                "this works on Splunk trees only, and {} is a {} source",
                self.request.source,
                self.system.name()
            ))
        };
        (&*self.system as &dyn Any).downcast_ref().ok_or_else(refusal)
    }

    /// Every file of the source. Call it after the views are resolved, since they may read files outside its folder.
    pub fn files(&self, as_git_sees_it: bool) -> Files {
        let read = self.source.log.files();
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
    pub fn require(&self, reader: &Reader, path: &str) -> Result<Target> {
        self.locate(reader, path)?.ok_or_else(|| self.absence(reader, path))
    }

    pub fn absence(&self, reader: &Reader, path: &str) -> Error {
        Error::NoSuchPath(self.system.why_no_path(reader, path).unwrap_or_else(|| self.suggest(reader, path)))
    }

    fn suggest(&self, reader: &Reader, mut path: &str) -> String {
        if path.split('/').count() > MAX_DEPTH {
            return format!("a path can't have more than {MAX_DEPTH} parts");
        }
        // The first name that is missing is the one to talk about.
        while path.contains('/') && matches!(self.locate(reader, split(path).0), Ok(None)) {
            path = split(path).0;
        }
        let (folder, name) = split(path);
        let listing = match self.locate(reader, folder) {
            Ok(None) => return format!("the source {} is gone", self.request.source),
            Ok(Some(Target::File { .. } | Target::Part { .. })) => return format!("{folder} is a file, not a folder"),
            Ok(Some(target)) => self.list_at(reader, folder, &target).unwrap_or_default(),
            Err(_) => Listing::default(),
        };
        let names = || listing.entries.iter().map(|entry| entry.name.as_str());
        let stem = |name: &'_ str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
        let by_stem = |wanted: String| {
            nearest(&wanted, names().map(stem)).and_then(|near| names().find(|name| stem(name) == near))
        };
        match by_stem(stem(name)).or_else(|| by_stem(name.to_owned())) {
            Some(near) => format!("there is no {path}; did you mean {}?", join(folder, near)),
            None => {
                format!("there is no {path}; \"{}\" lists what there is", format!("effectivefs ls {folder}").trim_end())
            }
        }
    }

    /// The view behind a path, whichever rendering the path names.
    pub fn view(&self, reader: &Reader, path: &str) -> Result<View> {
        self.view_at(reader, path, &self.require(reader, path)?)
    }

    /// Like [`Engine::view`], for a path that has been located.
    pub fn view_at(&self, reader: &Reader, path: &str, target: &Target) -> Result<View> {
        match target {
            Target::File { view, .. } | Target::Parts { view } => self.system.resolve(reader, view),
            Target::Part { view, key } => Ok(parts::excerpt(self.system.resolve(reader, view)?, key)),
            Target::Folder => {
                Err(Error::Usage(format!("{path} is a folder; \"effectivefs ls {path}\" lists its views")))
            }
        }
    }

    pub fn list(&self, reader: &Reader, path: &str) -> Result<Listing> {
        self.list_at(reader, path, &self.require(reader, path)?)
    }

    fn list_at(&self, reader: &Reader, path: &str, target: &Target) -> Result<Listing> {
        match target {
            Target::Folder => self.system.list(reader, path),
            Target::Parts { view } => Ok(parts::list(&self.system.resolve(reader, view)?.document)),
            Target::File { .. } | Target::Part { .. } => {
                Ok(Listing { entries: vec![Entry::new(split(path).1, Kind::File)], reveals: Vec::new() })
            }
        }
    }

    /// Every listed file at or below `path`. Empty if there is no such path.
    pub fn files_under(&self, reader: &Reader, path: &str) -> Result<Vec<String>> {
        let (mut files, mut pending) = (Vec::new(), Vec::new());
        match self.locate(reader, path)? {
            Some(Target::Folder | Target::Parts { .. }) => pending.push(path.to_owned()),
            found => files.extend(found.map(|_| path.to_owned())),
        }
        while let Some(folder) = pending.pop() {
            for Entry { name, kind, .. } in self.list(reader, &folder)?.entries {
                if kind == Kind::Folder { &mut pending } else { &mut files }.push(join(&folder, &name));
            }
        }
        files.sort_unstable();
        Ok(files)
    }

    pub fn survey(&self, reader: &Reader) -> Result<Vec<Surveyed>> {
        let mut views = self.system.survey(reader)?;
        views.sort_unstable();
        views.dedup();
        Ok(views)
    }
}
