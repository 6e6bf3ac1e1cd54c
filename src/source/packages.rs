//! Archives that lie in a source or beside it. `app.tgz!/app/default/app.conf` names a file inside one.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::memory::MemoryTree;
use super::{Reader, Source, archive, unreadable};
use crate::model::{Error, Result, Weigh};

const MARK: char = '!';
const EXTENSIONS: [&str; 4] = [".tar", ".tgz", ".tar.gz", ".spl"];

pub(super) struct Package(pub MemoryTree);

impl Weigh for Package {
    fn weight(&self) -> usize {
        self.0.weight()
    }
}

/// The top folder of an archive in the source, or `None` if the file is not named as an archive is.
pub fn inside_package(path: &str) -> Option<String> {
    if is_named_as_archive(path) { Some(format!("{path}{MARK}")) } else { None }
}

fn is_named_as_archive(path: &str) -> bool {
    EXTENSIONS.iter().any(|extension| path.ends_with(extension))
}

impl Source {
    /// Reads an archive on disk once, however large it is, and returns the path of its top folder.
    pub fn attach(&mut self, path: &Path, is_likely_read: fn(&str) -> bool, progress: &dyn Fn(u64)) -> Result<String> {
        let package = Package(archive::open(path, is_likely_read, progress)?);
        let name = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into_owned();
        let top = format!("{name}{MARK}");
        self.attached.push((name, path.to_owned(), Arc::new(package)));
        Ok(top)
    }
}

impl Reader<'_> {
    /// The archive that `path` leads into, and the rest of the path.
    pub(super) fn package_at<'p>(&self, path: &'p str) -> Result<Option<(Arc<Package>, &'p str)>> {
        for (end, _) in path.match_indices(MARK) {
            let (name, rest) = (&path[..end], &path[end + 1..]);
            if !rest.is_empty() && !rest.starts_with('/') {
                continue;
            }
            if let Some((_, on_disk, package)) = self.source.attached.iter().find(|(known, ..)| known == name) {
                self.restrict_to_readers_of(on_disk, package.0.audience);
                return Ok(Some((package.clone(), rest)));
            }
            if is_named_as_archive(name) {
                let package = self.parsed(name, "package", |name, bytes| unpack(name, &bytes))?;
                return Ok(package.map(|package| (package, rest)));
            }
        }
        Ok(None)
    }
}

fn unpack(name: &str, bytes: &[u8]) -> Result<Package, Error> {
    let in_memory = || -> io::Result<MemoryTree> {
        let mut file = File::from(rustix::fs::memfd_create("package", rustix::fs::MemfdFlags::CLOEXEC)?);
        file.write_all(bytes)?;
        archive::open_package(file)
    };
    in_memory().map(Package).map_err(|error| unreadable(name, &error))
}
