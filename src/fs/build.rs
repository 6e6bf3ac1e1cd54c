//! Makes the inode for a path as the source stands now.

use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::access::{Access, Caller};
use super::inodes::{Content, Inode, ROOT};
use super::{Failure, Filesystem, Options, status};
use crate::engine::Target;
use crate::model::{Result, digest, printable};
use crate::report::render::Renderer;
use crate::source::{Audience, Reader};

/// A hash, so that a version which is evicted and built again has the number that `cp` or `git` saw before.
pub fn number_of(identity: &impl Hash) -> u64 {
    (digest(identity) as u64 >> 1).max(ROOT + 1)
}

/// A folder's mode never changes, so the kernel need not ask for it. Its listing is checked when it is opened.
pub fn folder(path: String, parent: u64, owner: &Caller, options: Options, mtime: SystemTime) -> Inode {
    let access = Access::new(if options.allow_other { Audience::Everyone } else { Audience::NOBODY }, owner, true);
    let number = if path.is_empty() { ROOT } else { number_of(&path) };
    Inode { number, parent, path, access, mtime, visible_to: Audience::Everyone, content: Content::Folder }
}

impl Filesystem {
    pub(super) fn build(&self, reader: &Reader, parent: u64, path: &str) -> Result<Inode, Failure> {
        let visible_to = self.audience(reader, &[] as &[&str]);
        let file = |content, audience, version: (u128, u128)| {
            let (access, mtime) = (Access::new(audience, &self.owner, false), self.mtime(path, version.0));
            Inode {
                number: number_of(&(path, version, access, mtime)),
                parent,
                path: path.to_owned(),
                access,
                mtime,
                visible_to,
                content,
            }
        };
        if path == status::FILE_NAME {
            let bytes = Arc::new(self.status_json());
            return Ok(file(
                Content::File { view: None, is_part: false, bytes: bytes.clone() },
                Audience::NOBODY,
                (digest(&bytes), 0),
            ));
        }
        let target = self
            .engine
            .locate(reader, path)
            .map_err(|error| Failure::logged(path, &error))?
            .ok_or(Failure::NoSuchPath)?;
        let plain_folder =
            || Inode { visible_to, ..folder(path.to_owned(), parent, &self.owner, self.options, self.started) };
        match target {
            Target::Folder => Ok(plain_folder()),
            Target::Parts { view } => {
                let audience = self
                    .engine
                    .system
                    .resolve(reader, &view)
                    .map_or(Audience::NOBODY, |view| self.audience(reader, &view.document.reveals));
                Ok(Inode {
                    access: Access::new(audience, &self.owner, true),
                    content: Content::Parts,
                    ..plain_folder()
                })
            }
            Target::File { .. } | Target::Part { .. } => match Renderer::at(&self.engine, reader, path, &target)
                .and_then(|renderer| Ok((renderer.bytes(reader)?, renderer.view)))
            {
                Ok((bytes, view)) => {
                    let version = (
                        xxhash_rust::xxh3::xxh3_128(&bytes),
                        digest(&(view.document.digest(), &view.context, &view.caveat)),
                    );
                    if self.is_news(path, version.0) {
                        view.document
                            .notable_warnings()
                            .for_each(|warning| tracing::warn!("{}", printable(&warning.to_string())));
                    }
                    let audience = self.audience(reader, &view.document.reveals);
                    Ok(file(
                        Content::File { bytes, view: Some(view), is_part: matches!(target, Target::Part { .. }) },
                        audience,
                        version,
                    ))
                }
                // Failing the lookup instead would make `[ -f view ]` call it absent.
                Err(error) => {
                    let version = (digest(&error), 0);
                    if self.is_news(path, version.0) {
                        Failure::logged(path, &error);
                    }
                    Ok(file(Content::Failed(error), Audience::NOBODY, version))
                }
            },
        }
    }

    fn is_news(&self, path: &str, content: u128) -> bool {
        self.mtimes.peek(&digest(&path)).is_none_or(|(known, _)| known != content)
    }

    /// When this content was first seen. The sources' own times would go backwards when a layer is deleted.
    fn mtime(&self, path: &str, content: u128) -> SystemTime {
        let mtime = match self.mtimes.get(&digest(&path)) {
            Some((known, mtime)) if known == content => return mtime,
            Some((_, earlier)) => SystemTime::now().max(earlier + Duration::from_micros(1)),
            None => SystemTime::now(),
        };
        self.mtimes.insert(digest(&path), (content, mtime));
        mtime
    }
}
