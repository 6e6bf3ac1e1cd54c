//! A source with one folder replaced or taken out, to see what that would change.

use std::io;

use super::{Kind, RawEntry, Store, inside, split};
use crate::model::Text;

pub struct Overlay {
    pub(super) base: Store,
    pub(super) at: String,
    pub(super) replacement: Option<Store>,
    /// Paths inside the folder where the base's files survive the replacement.
    pub(super) kept: &'static [&'static str],
}

impl Overlay {
    /// Whether a file inside the replaced folder is one of those that survive.
    pub(super) fn takes_from_base(&self, path: &str) -> bool {
        inside(path, &self.at).is_some_and(|inner| self.keeps(inner)) && !matches!(self.base.kind(path), Ok(None))
    }
    fn keeps(&self, inner: &str) -> bool {
        self.replacement.is_some() && self.kept.iter().any(|kept| inside(inner, kept).is_some())
    }

    /// A part of an installation may have local files of that host's, which are not to come with it.
    fn is_left_behind(&self, inner: &str) -> bool {
        matches!(self.replacement, Some(Store::Part(..))) && self.keeps(inner)
    }

    fn find<T>(&self, path: &str, look: impl Fn(&Store, &str) -> io::Result<Option<T>>) -> io::Result<Option<T>> {
        let Some(inner) = inside(path, &self.at) else { return look(&self.base, path) };
        let kept = if self.keeps(inner) { look(&self.base, path)? } else { None };
        match (kept, &self.replacement) {
            (None, Some(replacement)) if !self.is_left_behind(inner) => look(replacement, inner),
            (kept, _) => Ok(kept),
        }
    }

    pub(super) fn read(&self, path: &str) -> io::Result<Option<Text>> {
        self.find(path, Store::read)
    }

    pub(super) fn kind(&self, path: &str) -> io::Result<Option<Kind>> {
        self.find(path, Store::kind)
    }

    pub(super) fn list(&self, path: &str) -> io::Result<Option<Vec<RawEntry>>> {
        let mut entries = self.base.list(path)?.unwrap_or_default();
        let (parent, folder_name) = split(&self.at);
        if let Some(inner) = inside(path, &self.at) {
            entries.retain(|(name, _)| self.keeps(&super::join(inner, name)));
            let brought = self.replacement.as_ref().map(|store| store.list(inner)).transpose()?.flatten();
            entries.extend(
                brought.into_iter().flatten().filter(|(name, _)| !self.is_left_behind(&super::join(inner, name))),
            );
        } else if path == parent {
            entries.retain(|(name, _)| name != folder_name);
            entries.extend(self.replacement.as_ref().map(|_| (folder_name.to_owned(), Some(Kind::Folder))));
        }
        entries.sort();
        entries.dedup_by(|a, b| a.0 == b.0);
        Ok(Some(entries))
    }
}
