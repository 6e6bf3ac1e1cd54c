//! The inodes that the kernel knows, and how much memory they pin.

use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;

use super::access::Access;
use crate::model::{Error, ViewPath, Weigh};
use crate::source::{Audience, Record, split};
use crate::system::View;

pub const ROOT: u64 = 1;

pub struct Inode {
    pub number: u64,
    pub parent: u64,
    pub path: ViewPath,
    pub access: Access,
    pub mtime: SystemTime,
    /// Who could find out from the source that this path exists.
    pub(super) visible_to: Audience,
    pub(super) content: Content,
}

pub(super) enum Content {
    Folder,
    /// `NAME.d/`, whose permissions follow its view's.
    Parts,
    File {
        bytes: Arc<Vec<u8>>,
        view: Option<View>,
        is_part: bool,
    },
    Failed(Error),
}

impl Inode {
    pub fn is_folder(&self) -> bool {
        matches!(self.content, Content::Folder | Content::Parts)
    }

    pub fn is_parts(&self) -> bool {
        matches!(self.content, Content::Parts)
    }

    pub fn size(&self) -> u64 {
        match &self.content {
            Content::Folder | Content::Parts => 0,
            Content::File { bytes, .. } => bytes.len() as u64,
            // The kernel reads a file of size 0 as empty without asking, so a failed view needs some size.
            Content::Failed(_) => 1,
        }
    }

    pub(super) fn failure(&self) -> Option<&Error> {
        if let Content::Failed(error) = &self.content { Some(error) } else { None }
    }
}

/// A name that the kernel is to be told about.
pub struct Dentry {
    pub parent: u64,
    pub number: u64,
    pub name: String,
}

struct Slot {
    inode: Arc<Inode>,
    record: Arc<Record>,
    lookups: u64,
    last_used: u64,
    weight: usize,
    /// The kernel was told to let go, or has a newer version. It stays only while someone holds it open.
    is_released: bool,
}

impl Slot {
    fn dentry(&self) -> Dentry {
        Dentry { parent: self.inode.parent, number: self.inode.number, name: split(&self.inode.path).1.to_owned() }
    }
}

pub(super) struct Inodes {
    slots: HashMap<u64, Slot>,
    /// The newest version of each path.
    by_path: HashMap<ViewPath, u64>,
    /// When a name has a new version, the kernel forgets the answer that told it so, and at once asks again.
    just_forgotten: Option<(Arc<Inode>, Arc<Record>)>,
    clock: u64,
    /// Of the slots that are not released.
    weight: usize,
    budget: usize,
}

impl Inodes {
    pub fn new(root: Inode, budget: usize) -> Inodes {
        let slot = Slot {
            inode: Arc::new(root),
            record: Arc::default(),
            lookups: u64::MAX,
            last_used: u64::MAX,
            weight: 0,
            is_released: false,
        };
        Inodes {
            slots: [(ROOT, slot)].into_iter().collect(),
            by_path: HashMap::default(),
            just_forgotten: None,
            clock: 0,
            weight: 0,
            budget,
        }
    }

    pub fn get(&self, number: u64) -> Option<Arc<Inode>> {
        Some(self.slots.get(&number)?.inode.clone())
    }

    pub fn current(&self, path: &str) -> Option<(Arc<Inode>, Arc<Record>)> {
        match self.by_path.get(path).and_then(|number| self.slots.get(number)) {
            Some(slot) => Some((slot.inode.clone(), slot.record.clone())),
            None => self.just_forgotten.clone().filter(|(inode, _)| inode.path == path),
        }
    }

    pub fn current_files(&self) -> Vec<(Arc<Inode>, Arc<Record>)> {
        let files = self.slots.values().filter(|slot| !slot.is_released && !slot.inode.is_folder());
        files.map(|slot| (slot.inode.clone(), slot.record.clone())).collect()
    }

    /// Counts one lookup, and makes this the newest version of its path.
    pub fn remember(&mut self, inode: Arc<Inode>, record: Arc<Record>) -> Arc<Inode> {
        self.just_forgotten = None;
        let is_status = inode.path == super::status::FILE_NAME;
        if !is_status && self.by_path.get(&inode.path) != Some(&inode.number) {
            self.by_path.insert(inode.path.clone(), inode.number).map(|older| self.release(older));
        }
        self.release(inode.number);
        self.clock += 1;
        let known = self.slots.get(&inode.number);
        let weight = known
            .filter(|slot| Arc::ptr_eq(&slot.inode, &inode))
            .map_or_else(|| weigh(&inode, &record), |slot| slot.weight);
        let lookups = known.map_or(0, |slot| slot.lookups) + 1;
        self.weight += if is_status { 0 } else { weight };
        self.slots.insert(
            inode.number,
            Slot { inode: inode.clone(), record, lookups, last_used: self.clock, weight, is_released: is_status },
        );
        inode
    }

    fn release(&mut self, number: u64) -> Option<Dentry> {
        let slot = self.slots.get_mut(&number).filter(|slot| !slot.is_released)?;
        slot.is_released = true;
        self.weight -= slot.weight;
        Some(slot.dentry())
    }

    /// Releases an inode, unless it has been looked up with a newer record meanwhile.
    pub fn retire(&mut self, inode: &Inode, record: &Arc<Record>) -> Option<Dentry> {
        self.slots.get(&inode.number).filter(|slot| Arc::ptr_eq(&slot.record, record))?;
        self.release(inode.number)
    }

    pub fn forget(&mut self, number: u64, lookups: u64) -> Option<Arc<Inode>> {
        let slot = self.slots.get_mut(&number).filter(|_| number != ROOT)?;
        slot.lookups = slot.lookups.saturating_sub(lookups);
        if slot.lookups > 0 {
            return None;
        }
        let was_wanted = self.release(number).is_some();
        let Slot { inode, record, last_used, .. } = self.slots.remove(&number)?;
        if was_wanted && last_used == self.clock {
            self.just_forgotten = Some((inode.clone(), record));
        }
        if self.by_path.get(&inode.path) == Some(&number) {
            self.by_path.remove(&inode.path);
        }
        Some(inode)
    }

    pub fn is_over_budget(&self) -> bool {
        self.weight > self.budget
    }

    pub fn weight_held_open(&self) -> usize {
        self.slots.values().filter(|slot| slot.is_released).map(|slot| slot.weight).sum()
    }

    /// Releases the least recently used inodes, down to three quarters of the budget, or with `is_urgent` all of them.
    pub fn evict(&mut self, is_urgent: bool, is_busy: impl Fn(&str) -> bool) -> Vec<Dentry> {
        if !is_urgent && !self.is_over_budget() {
            return Vec::new();
        }
        // The newest may be between its lookup and its open, unless memory is short even after a rest.
        let held =
            || self.slots.values().filter(|slot| !slot.is_released && (is_urgent || slot.last_used < self.clock));
        // Invalidating a folder breaks getcwd in a shell that stands in it, so folders go only when they crowd out files.
        let of_folders: usize = held().filter(|slot| slot.inode.is_folder()).map(|slot| slot.weight).sum();
        let mut candidates = Vec::new();
        for Slot { inode, last_used, .. } in held() {
            let is_spared = inode.is_folder() && (of_folders < self.budget / 2 || inode.parent == ROOT);
            if !is_spared && !is_busy(split(&inode.path).0) {
                candidates.push((*last_used, inode.number));
            }
        }
        candidates.sort_unstable();
        let mut evicted = Vec::new();
        for (_, number) in candidates {
            if !is_urgent && self.weight <= self.budget / 4 * 3 {
                break;
            }
            evicted.extend(self.release(number));
        }
        self.just_forgotten = None;
        evicted
    }
}

/// What a view shares with others is counted for each of them, so the true total is never higher.
fn weigh(inode: &Inode, record: &Record) -> usize {
    let content = match &inode.content {
        Content::File { bytes, view, .. } => bytes.weight() + view.as_ref().map_or(0, |view| view.document.weight()),
        _ => 0,
    };
    512 + 2 * inode.path.len() + record.weight() + content
}
