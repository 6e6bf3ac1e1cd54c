//! Makes the inode for a path as the source stands now.

use std::hash::Hash;

use std::time::{Duration, SystemTime};

use super::access::{Access, Caller};
use super::containment::contain_panic;
use super::inodes::{Content, Inode, ROOT};
use super::{Failure, Filesystem, Options};
use crate::engine::Target;
use crate::model::{Result, ViewPath, digest, printable};
use crate::report::render::Renderer;
use crate::source::{Audience, Reader};

/// A hash, so that a version which is evicted and built again has the number that `cp` or `git` saw before.
pub fn number_of(identity: &impl Hash) -> u64 {
    (digest(identity) as u64 >> 1).max(ROOT + 1)
}

/// A folder's mode lets everyone in, so the kernel need not ask for it again. Each lookup and listing in it is checked.
pub fn folder(path: ViewPath, parent: u64, owner: &Caller, options: Options, mtime: SystemTime) -> Inode {
    let access = Access::new(if options.allow_other { Audience::Everyone } else { Audience::NOBODY }, owner, true);
    let number = if path.is_empty() { ROOT } else { number_of(&path) };
    Inode { number, parent, path, access, mtime, visible_to: Audience::Everyone, content: Content::Folder }
}

/// What tells one version of a file from another: its bytes, and all that its attributes can say.
#[derive(Clone, Copy, Hash)]
pub struct Version {
    pub bytes: u128,
    pub provenance: u128,
}

impl Filesystem {
    /// A failure comes with those who may hear of it.
    pub(super) fn build(&self, reader: &Reader, parent: u64, path: &ViewPath) -> Result<Inode, (Failure, Audience)> {
        let target = contain_panic(reader, path, || self.engine.locate(reader, path));
        let visible_to = self.audiences(reader).of_names;
        let target = match target {
            Ok(Some(target)) => target,
            Ok(None) => return Err((Failure::NoSuchPath, visible_to)),
            Err(error) => return Err((Failure::logged(path, &error), visible_to)),
        };
        let plain_folder = || folder(path.clone(), parent, &self.owner, self.options, self.started);
        let inode = match &target {
            Target::Folder => plain_folder(),
            Target::Parts { view } => {
                let audience = match contain_panic(reader, path, || self.engine.system.resolve(reader, view)) {
                    Ok(_) => self.audiences(reader).of_content,
                    Err(_) => Audience::NOBODY,
                };
                Inode { access: Access::new(audience, &self.owner, true), content: Content::Parts, ..plain_folder() }
            }
            Target::File { .. } | Target::Part { .. } => {
                let (content, audience, version) = self.render(reader, path, &target);
                self.file(path, parent, content, audience, version)
            }
        };
        Ok(Inode { visible_to, ..inode })
    }

    fn render(&self, reader: &Reader, path: &ViewPath, target: &Target) -> (Content, Audience, Version) {
        let rendered = contain_panic(reader, path, || {
            let renderer = Renderer::at(&self.engine, reader, path, target)?;
            Ok((renderer.bytes(reader)?, renderer.view))
        });
        match rendered {
            Ok((bytes, view)) => {
                let version = Version {
                    bytes: xxhash_rust::xxh3::xxh3_128(&bytes),
                    provenance: digest(&(view.document.digest(), &view.context, &view.caveat)),
                };
                if self.is_news(path, version.bytes) {
                    for warning in view.document.notable_warnings() {
                        tracing::warn!("{}", printable(&warning.to_string()));
                    }
                }
                let is_part = matches!(target, Target::Part { .. });
                (Content::File { bytes, view: Some(view), is_part }, self.audiences(reader).of_content, version)
            }
            // Failing the lookup instead would make `[ -f view ]` call it absent.
            Err(error) => {
                let version = Version { bytes: digest(&error), provenance: 0 };
                if self.is_news(path, version.bytes) {
                    Failure::logged(path, &error);
                }
                (Content::Failed(error), Audience::NOBODY, version)
            }
        }
    }

    pub(super) fn file(
        &self,
        path: &ViewPath,
        parent: u64,
        content: Content,
        audience: Audience,
        version: Version,
    ) -> Inode {
        let (access, mtime) = (Access::new(audience, &self.owner, false), self.mtime(path, version.bytes));
        let number = number_of(&(path, version, access, mtime));
        Inode { number, parent, path: path.clone(), access, mtime, visible_to: audience, content }
    }

    fn is_news(&self, path: &ViewPath, content: u128) -> bool {
        self.mtimes.peek(&digest(&path)).is_none_or(|(known, _)| known != content)
    }

    /// When this content was first seen. The sources' own times would go backwards when a layer is deleted.
    fn mtime(&self, path: &ViewPath, content: u128) -> SystemTime {
        let mtime = match self.mtimes.get(&digest(&path)) {
            Some((known, mtime)) if known == content => return mtime,
            Some((_, earlier)) => SystemTime::now().max(earlier + Duration::from_micros(1)),
            None => SystemTime::now(),
        };
        self.mtimes.insert(digest(&path), (content, mtime));
        mtime
    }
}
