//! Open folders. A listing is fixed until its handle starts again, since offsets into a changing list lose or repeat names.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::containment::contain_panic;
use super::{Caller, Failure, Filesystem, build};
use crate::source::{Kind, Record};

pub struct FolderEntry {
    pub name: String,
    pub kind: Kind,
    pub number: u64,
}

#[derive(Clone)]
struct OpenFolder {
    number: u64,
    entries: Arc<Vec<FolderEntry>>,
    record: Arc<Record>,
}

#[derive(Default)]
pub(super) struct OpenFolders {
    by_handle: Mutex<HashMap<u64, OpenFolder>>,
    next_handle: AtomicU64,
}

impl Filesystem {
    pub fn open_folder(&self, caller: &Caller, number: u64) -> Result<u64, Failure> {
        let listed = self.list(caller, number)?;
        let handle = self.open_folders.next_handle.fetch_add(1, Ordering::Relaxed);
        self.open_folders.by_handle.lock().insert(handle, listed);
        Ok(handle)
    }

    /// The entries of a handle, unless it is read from the start and the source may have changed.
    pub fn folder_entries(&self, handle: u64, is_from_start: bool) -> Result<Option<Arc<Vec<FolderEntry>>>, Failure> {
        let open = self.open_folder_at(handle)?;
        if is_from_start && !self.engine.source.reader().surely_holds(&open.record) {
            return Ok(None);
        }
        Ok(Some(open.entries))
    }

    pub fn list_again(&self, caller: &Caller, handle: u64) -> Result<Arc<Vec<FolderEntry>>, Failure> {
        let listed = self.list(caller, self.open_folder_at(handle)?.number)?;
        if let Some(open) = self.open_folders.by_handle.lock().get_mut(&handle) {
            *open = listed.clone();
        }
        Ok(listed.entries)
    }

    pub fn close_folder(&self, handle: u64) {
        self.open_folders.by_handle.lock().remove(&handle);
    }

    fn open_folder_at(&self, handle: u64) -> Result<OpenFolder, Failure> {
        self.open_folders.by_handle.lock().get(&handle).cloned().ok_or(Failure::UnknownInode)
    }

    fn list(&self, caller: &Caller, number: u64) -> Result<OpenFolder, Failure> {
        let folder = self.inode(number)?;
        let _started = self.in_progress.start(&folder.path);
        let ((listing, audiences), record) = self.engine.source.reader().recorded(|reader| {
            let listing = contain_panic(reader, &folder.path, || self.engine.list(reader, &folder.path));
            (listing, self.audiences(reader))
        });
        // The names in `NAME.d/` are part of a view's content.
        let audience = if folder.is_parts() { audiences.of_content } else { audiences.of_names };
        if !self.admits(caller, audience, Some(&folder)) {
            return Err(Failure::Denied);
        }
        let mut entries = Vec::new();
        for (name, number) in [(".", number), ("..", folder.parent)] {
            entries.push(FolderEntry { name: name.to_owned(), kind: Kind::Folder, number });
        }
        for entry in listing.map_err(|error| Failure::logged(&folder.path, &error))? {
            let number = build::number_of(&folder.path.join(&entry.name));
            entries.push(FolderEntry { name: entry.name, kind: entry.kind, number });
        }
        Ok(OpenFolder { number, entries: Arc::new(entries), record })
    }
}
