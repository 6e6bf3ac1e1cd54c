//! Every file in a source, whether or not anything reads it, and which of them differ from another source's.

mod changes;
mod survey;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use sha2::Digest;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

pub use changes::Changes;
pub use survey::Survey;

use super::memory::Item;
use super::{Kind, Source, Store, disk, git, inside, join, split};
use crate::model::{MAX_DEPTH, sha256_hex};

#[derive(Clone, PartialEq)]
enum Found {
    File,
    /// To another place in the source, or to nothing.
    Link(String),
    Submodule(String),
    /// A folder that can't be listed.
    Unreadable,
}

#[derive(Clone, Default)]
pub struct Files(BTreeMap<String, Found>);

impl Files {
    /// For a source that is only these files, and not a folder.
    pub fn named(source: &Source, paths: impl IntoIterator<Item = String>) -> Files {
        let existing = paths.into_iter().filter(|path| !matches!(source.store.kind(path), Ok(None)));
        Files(existing.map(|path| (path, Found::File)).collect())
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|(_, found)| !matches!(found, Found::Link(_))).map(|(path, _)| path)
    }

    /// The name under which a file is listed here, which is the one with no link in it.
    pub fn real_name(&self, path: &str) -> String {
        const MAX_LINKS: usize = 40;
        let (mut pending, mut real, mut links): (Vec<&str>, _, _) = (path.rsplit('/').collect(), String::new(), 0);
        if path.starts_with('/') {
            return path.to_owned();
        }
        while let Some(name) = pending.pop() {
            if name == ".." && !real.is_empty() && split(&real).1 != ".." {
                real.truncate(split(&real).0.len());
                continue;
            }
            let next = join(&real, name);
            match self.0.get(&next) {
                Some(Found::Link(target)) if links < MAX_LINKS && !target.starts_with('/') => {
                    links += 1;
                    pending.extend(target.rsplit('/'));
                }
                _ => real = next,
            }
        }
        real
    }

    /// Adds files that were read from outside the source's folder.
    pub fn add_outside(&mut self, source: &Source, read: &BTreeSet<String>) {
        let outside = read.iter().filter(|path| is_outside(path)).cloned();
        self.0.extend(Files::named(source, outside).0);
    }

    /// The paths that one side lacks, or that the two have with other content. What can't be read counts as different.
    pub fn differing(sides: [(&Source, &Files); 2]) -> Vec<String> {
        let [(old_source, old), (new_source, new)] = sides;
        let all: BTreeSet<&String> = old.0.keys().chain(new.0.keys()).collect();
        let is_file = |path: &&String| [old, new].iter().all(|files| files.0.get(*path) == Some(&Found::File));
        let unequal =
            BTreeSet::from_iter(new_source.unequal_files(old_source, all.iter().copied().filter(is_file).collect()));
        let differs = |path: &&String| match (old.0.get(*path), new.0.get(*path)) {
            (Some(Found::File), Some(Found::File)) => unequal.contains(path),
            (old, new) => old != new || old == Some(&Found::Unreadable),
        };
        // A file outside both, such as a node's facts, is one file on disk under two names.
        let on_disk = |source: &Source, path: &str| source.disk_path(path)?.canonicalize().ok();
        let [in_old, in_new] = sides.map(|(source, _)| {
            let outside = source.log.files().into_iter().filter(|path| is_outside(path));
            outside.filter_map(|path| on_disk(source, &path)).collect::<BTreeSet<PathBuf>>()
        });
        let is_shared = |path: &&String| {
            let is_read_by_both =
                |source| on_disk(source, path).is_some_and(|real| in_old.contains(&real) && in_new.contains(&real));
            is_outside(path)
                && (old.0.contains_key(*path) != new.0.contains_key(*path))
                && (is_read_by_both(old_source) || is_read_by_both(new_source))
        };
        all.into_iter().filter(differs).filter(|path| !is_shared(path)).cloned().collect()
    }
}

fn is_outside(path: &str) -> bool {
    path.starts_with("../") || path.starts_with('/')
}

impl Source {
    /// All below `folder`. `as_git_sees_it` leaves out what a working copy has and no revision does.
    pub fn files(&self, folder: &str, as_git_sees_it: bool) -> Files {
        let key = (folder.to_owned(), as_git_sees_it);
        let known = self.survey.walks.lock().get(&key).cloned();
        let files = known.unwrap_or_else(|| self.walk(folder, as_git_sees_it));
        if self.monitor.is_none() {
            self.survey.walks.lock().entry(key).or_insert_with(|| files.clone());
        }
        files
    }

    fn walk(&self, folder: &str, as_git_sees_it: bool) -> Files {
        let mut walk =
            Walk { store: &self.store, files: Files::default(), skipped: BTreeSet::new(), followed: Vec::new() };
        if let Store::Disk(root) = &self.store
            && as_git_sees_it
        {
            walk.skipped.extend(self.ignored_paths());
            for (path, commit) in git::submodules(root) {
                walk.files.0.insert(path.clone(), Found::Submodule(commit));
                walk.skipped.insert(path);
            }
        }
        walk.visit(folder, 0);
        walk.files
    }

    /// Whether the two sides differ in whether the file may be run.
    pub fn differs_in_mode(&self, other: &Source, path: &str) -> bool {
        let modes =
            [self, other].map(|source| source.store.content(path).ok().and_then(|content| content.is_executable()));
        matches!(modes, [Some(own), Some(other)] if own != other)
    }
}

struct Walk<'a> {
    store: &'a Store,
    files: Files,
    skipped: BTreeSet<String>,
    /// The folders outside the source that links have led to. Each is entered once.
    followed: Vec<PathBuf>,
}

impl Walk<'_> {
    fn visit(&mut self, folder: &str, depth: usize) {
        let listing = if depth < MAX_DEPTH { self.store.list(folder).ok() } else { None };
        let Some(listing) = listing else { return drop(self.files.0.insert(folder.to_owned(), Found::Unreadable)) };
        for (name, kind) in listing.into_iter().flatten() {
            let path = join(folder, &name);
            if [".git", ".hg", ".svn"].contains(&&*name) || self.skipped.contains(&path) {
                continue;
            }
            let found = match kind {
                Some(Kind::File) => Some(Found::File),
                Some(Kind::Folder) => None,
                None => self.special(&path),
            };
            match found {
                Some(found) => drop(self.files.0.insert(path, found)),
                None => self.visit(&path, depth + 1),
            }
        }
    }

    /// `None` for a link to a folder outside the source, whose files have no other name in it.
    fn special(&mut self, path: &str) -> Option<Found> {
        match self.store.behind(path) {
            Some((Store::Memory(tree), path)) => {
                let Ok(Some(Item::Folder(entries))) = tree.find(split(&path).0) else { return Some(Found::File) };
                match entries.get(split(&path).1) {
                    Some(Item::Link(target)) => Some(Found::Link(target.clone())),
                    Some(Item::Submodule(commit)) => Some(Found::Submodule(commit.clone())),
                    _ => Some(Found::File),
                }
            }
            Some((Store::Disk(root), path)) => {
                let link = root.join(&*path);
                let target = link.read_link().unwrap_or_default();
                let as_link = Some(Found::Link(target.to_string_lossy().into_owned()));
                let Ok(real) = link.canonicalize() else { return as_link };
                let root = super::real_path(root);
                let stays_inside = real.starts_with(&root) && target.is_relative();
                if stays_inside || root.starts_with(&real) || self.followed.contains(&real) {
                    return as_link;
                }
                if !real.is_dir() {
                    return Some(Found::File);
                }
                self.followed.push(real);
                None
            }
            _ => Some(Found::File),
        }
    }
}

/// Enough of a file to compare it without reading it, where its store knows that much.
enum Content<'a> {
    Disk(PathBuf, std::fs::Metadata),
    Member(&'a super::archive::Member),
    Blob(&'a git::Blob, &'a Store, Cow<'a, str>),
}

impl Store {
    /// The plain store that `path` is read from, and the path in it.
    fn behind<'a, 'p>(&'a self, path: &'p str) -> Option<(&'a Store, Cow<'p, str>)> {
        match self {
            Store::Overlay(overlay) => match (inside(path, &overlay.at), &overlay.replacement) {
                (Some(inner), Some(replacement)) if !overlay.takes_from_base(path) => replacement.behind(inner),
                (Some(_), None) => None,
                _ => overlay.base.behind(path),
            },
            Store::Part(whole, folder) => {
                let (store, path) =
                    whole.behind(&join(folder, path)).map(|(store, path)| (store, path.into_owned()))?;
                Some((store, path.into()))
            }
            plain => Some((plain, path.into())),
        }
    }

    fn content<'a>(&'a self, path: &'a str) -> io::Result<Content<'a>> {
        let (store, path) = self.behind(path).ok_or(io::ErrorKind::NotFound)?;
        if let Some(on_disk) = store.disk_path(&path) {
            let metadata = on_disk.metadata()?;
            return if metadata.is_file() { Ok(Content::Disk(on_disk, metadata)) } else { Err(disk::not_regular()) };
        }
        let Store::Memory(tree) = store else { return Err(io::ErrorKind::NotFound.into()) };
        match tree.find(&path)? {
            Some(Item::Member(member)) => Ok(Content::Member(member)),
            Some(Item::Blob(blob)) => Ok(Content::Blob(blob, store, path)),
            _ => Err(disk::not_regular()),
        }
    }
}

impl Content<'_> {
    fn is_executable(&self) -> Option<bool> {
        Some(match self {
            Content::Disk(_, metadata) => metadata.permissions().mode() & 0o100 != 0,
            Content::Member(member) => member.is_executable,
            Content::Blob(blob, ..) => blob.is_executable,
        })
    }

    fn size(&self) -> Option<u64> {
        match self {
            Content::Disk(_, metadata) => Some(metadata.len()),
            Content::Member(member) => Some(member.size),
            Content::Blob(..) => None,
        }
    }

    fn digest(&self) -> io::Result<u128> {
        match self {
            Content::Disk(path, _) => digest_of(File::open(path)?),
            Content::Member(member) => Ok(member.digest),
            Content::Blob(_, store, path) => Ok(xxh3_128(&store.read(path)?.unwrap_or_default())),
        }
    }
}

fn is_same(old: io::Result<Content>, new: io::Result<Content>) -> io::Result<bool> {
    let (old, new) = (old?, new?);
    if old.is_executable() != new.is_executable() || old.size().zip(new.size()).is_some_and(|(old, new)| old != new) {
        return Ok(false);
    }
    match (&old, &new) {
        (Content::Blob(old, ..), Content::Blob(new, ..)) => Ok(old.id == new.id),
        (Content::Disk(old, _), Content::Disk(new, _)) if old == new => Ok(true),
        (Content::Blob(blob, store, path), Content::Disk(on_disk, _))
        | (Content::Disk(on_disk, _), Content::Blob(blob, store, path)) => Ok(blob_id(on_disk, blob.id.len())?
            == blob.id
            || is_lfs_pointer_to(&store.read(path)?.unwrap_or_default(), on_disk)?),
        _ => Ok(old.digest()? == new.digest()?),
    }
}

/// The id that git would give a file, which is much cheaper to work out than to fetch git's copy.
fn blob_id(path: &Path, length: usize) -> io::Result<String> {
    fn hash<H: Digest>(file: &File) -> io::Result<String> {
        let mut hasher = H::new_with_prefix(format!("blob {}\0", file.metadata()?.len()));
        each_chunk(file, |chunk| hasher.update(chunk))?;
        Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }
    let file = File::open(path)?;
    if length == 40 { hash::<sha1::Sha1>(&file) } else { hash::<sha2::Sha256>(&file) }
}

fn is_lfs_pointer_to(blob: &[u8], path: &Path) -> io::Result<bool> {
    if git::refuse_stand_in(blob).is_ok() {
        return Ok(false);
    }
    let bytes = disk::read(path, false)?.map(|file| file.bytes).unwrap_or_default();
    Ok(blob.contains_str(format!("\noid sha256:{}\n", sha256_hex(&bytes))))
}

pub(super) fn digest_of(stream: impl Read) -> io::Result<u128> {
    let mut hasher = Xxh3Default::new();
    each_chunk(stream, |chunk| hasher.update(chunk))?;
    Ok(hasher.digest128())
}

fn each_chunk(mut stream: impl Read, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let mut buffer = [0; 32 << 10];
    loop {
        match stream.read(&mut buffer)? {
            0 => return Ok(()),
            length => visit(&buffer[..length]),
        }
    }
}
