//! A tree that is not on disk: the files of an archive, or of a git revision.

use std::collections::BTreeMap;
use std::io;

use super::archive::{Archive, Member};
use super::git::{Blob, Blobs};
use super::{Audience, Kind, RawEntry, join, split};
use crate::model::Text;

const MAX_LINKS: usize = 40;

pub(super) enum Item {
    Member(Member),
    Blob(Blob),
    /// A git submodule, with the id of its commit.
    Submodule(String),
    Link(String),
    /// Known to exist, but not at hand, for this reason.
    Unavailable(String),
    Folder(BTreeMap<String, Item>),
}

impl Default for Item {
    fn default() -> Item {
        Item::Folder(BTreeMap::new())
    }
}

/// Where the files' bytes are fetched from when they are read.
#[derive(Default)]
pub(super) enum Backing {
    #[default]
    None,
    Archive(Archive),
    Git(Blobs),
}

#[derive(Default)]
pub struct MemoryTree {
    top: Item,
    /// The folder that paths start from.
    pub(super) root: String,
    links: Vec<String>,
    pub(super) backing: Backing,
    /// Who could read the file that all of this came from.
    pub(super) audience: Audience,
}

impl MemoryTree {
    /// Makes the folders above `path` as well. A later file replaces an earlier one, as it does when tar unpacks.
    pub(super) fn insert(&mut self, path: &str, item: Item) {
        if matches!(item, Item::Link(_)) {
            self.links.push(path.to_owned());
        }
        let mut current = &mut self.top;
        for name in path.split('/') {
            if !matches!(current, Item::Folder(_)) {
                *current = Item::Folder(BTreeMap::new());
            }
            let Item::Folder(entries) = current else { return };
            current = entries.entry(name.to_owned()).or_insert(Item::Folder(BTreeMap::new()));
        }
        if !matches!((&current, &item), (Item::Folder(_), Item::Folder(_))) {
            *current = item;
        }
    }

    pub(super) fn enter(self, folder: &str) -> MemoryTree {
        MemoryTree { root: join(&self.root, folder), ..self }
    }

    pub(super) fn step_out(self) -> MemoryTree {
        MemoryTree { root: split(&self.root).0.to_owned(), ..self }
    }

    pub(super) fn weight(&self) -> usize {
        if let Backing::Archive(archive) = &self.backing { archive.weight() } else { 0 }
    }

    pub(super) fn is_archive(&self) -> bool {
        matches!(self.backing, Backing::Archive(_))
    }

    pub(super) fn contains(&self, path: &str) -> bool {
        self.find(path).is_ok_and(|item| item.is_some())
    }

    /// A warning for each link under the root that can't be followed inside the tree.
    pub(super) fn broken_links(&self) -> Vec<String> {
        let inside = self.links.iter().filter_map(|link| super::inside(link, &self.root));
        // Programs and libraries often link to the system's own, and are no configuration.
        let broken = inside.filter(|link| !self.contains(link) && !["bin", "lib"].contains(&split(split(link).0).1));
        broken
            .map(|link| format!("{link}: the link leads out of the source or to nothing, so it is not followed"))
            .collect()
    }

    pub(super) fn member(&self, path: &str) -> Option<Member> {
        if let Ok(Some(Item::Member(member))) = self.find(path) { Some(member.clone()) } else { None }
    }

    pub(super) fn find(&self, path: &str) -> io::Result<Option<&Item>> {
        let mut pending: Vec<&str> = path.rsplit('/').chain(self.root.rsplit('/')).collect();
        let (mut above, mut current, mut links) = (Vec::new(), &self.top, 0);
        while let Some(name) = pending.pop() {
            let next = match (name, current) {
                ("" | ".", _) => continue,
                (_, Item::Unavailable(reason)) => return Err(io::Error::other(reason.clone())),
                (_, Item::Submodule(_)) => return Err(in_submodule()),
                ("..", _) => above.pop(),
                (_, Item::Folder(entries)) => match entries.get(name) {
                    Some(Item::Link(target)) if links < MAX_LINKS && !target.starts_with('/') => {
                        links += 1;
                        pending.extend(target.rsplit('/'));
                        continue;
                    }
                    Some(Item::Link(_)) => None,
                    entry => entry.inspect(|_| above.push(current)),
                },
                _ => None,
            };
            let Some(next) = next else { return Ok(None) };
            current = next;
        }
        Ok(Some(current))
    }

    pub(super) fn read(&self, path: &str) -> io::Result<Option<Text>> {
        match (self.find(path)?, &self.backing) {
            (None, _) => Ok(None),
            (Some(Item::Member(member)), Backing::Archive(archive)) => archive.read(path, member).map(Some),
            (Some(Item::Blob(blob)), Backing::Git(blobs)) => blobs.fetch(&blob.id).map(Some),
            (Some(Item::Unavailable(reason)), _) => Err(io::Error::other(reason.clone())),
            (Some(_), _) => Err(io::Error::other("it is not a regular file")),
        }
    }

    pub(super) fn kind(&self, path: &str) -> io::Result<Option<Kind>> {
        Ok(self.find(path)?.map(|item| item.kind().unwrap_or(Kind::Folder)))
    }

    pub(super) fn list(&self, path: &str) -> io::Result<Option<Vec<RawEntry>>> {
        match self.find(&join(path, "."))? {
            Some(Item::Folder(entries)) => {
                Ok(Some(entries.iter().map(|(name, item)| (name.clone(), item.kind())).collect()))
            }
            Some(Item::Unavailable(reason)) => Err(io::Error::other(reason.clone())),
            Some(Item::Submodule(_)) => Err(in_submodule()),
            _ => Ok(None),
        }
    }
}

fn in_submodule() -> io::Error {
    io::Error::other("it is in a git submodule, whose files this revision does not hold")
}

impl Item {
    fn kind(&self) -> Option<Kind> {
        match self {
            Item::Folder(_) => Some(Kind::Folder),
            Item::Member(_) | Item::Blob(_) => Some(Kind::File),
            Item::Link(_) | Item::Submodule(_) | Item::Unavailable(_) => None,
        }
    }
}
