//! How a system's views relate to one another, for the reports that walk a whole source.

use std::sync::Arc;

use super::compare::{Comparison, PlainComparison};
use crate::model::{Document, Key, Node, Result, ViewPath};
use crate::source::Reader;

/// One of the views that together show every value in a source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CoveringView {
    pub family: String,
    /// 0 for the widest contexts. What a wider view shows is not reported again for a narrower one.
    pub narrowness: u8,
    pub path: ViewPath,
}

/// The defaults suit a system in which each view stands alone.
pub trait Contexts {
    /// Views of one family hold the same keys in different contexts.
    fn family<'a>(&self, path: &'a ViewPath) -> &'a str;

    fn covering_views(&self, reader: &Reader) -> Result<Vec<CoveringView>>;

    /// The covering views, less those that only repeat another host's. It is for reports that do not say who has a value.
    fn distinct_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        self.covering_views(reader)
    }

    /// The names in `folder` that are in a group, such as a server class. `None` if there is no such group.
    fn members(&self, _: &Reader, _folder: &ViewPath, _group: &str) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// Whether a folder at the top of the tree is there in every source.
    fn is_always_there(&self, _top_folder: &ViewPath) -> bool {
        true
    }

    /// A cheaper document for a covering view, of this source or another, which only [`Contexts::comparison`] can read
    /// in full. With `None`, the view is resolved as any other is.
    fn partial_document(&self, _: &Reader, _path: &ViewPath) -> Result<Option<Arc<Document>>> {
        Ok(None)
    }

    fn comparison(&self, _family: &str) -> Box<dyn Comparison> {
        Box::new(PlainComparison)
    }

    /// What a view's context gives it beside its keys, such as a host's groups. It is compared like them.
    fn implied_keys(&self, _: &Reader, _path: &ViewPath) -> Result<Vec<(Key, Node)>> {
        Ok(Vec::new())
    }

    /// The covering views that stand for this one where it has nothing of its own, nearest first.
    fn wider_views(&self, _path: &ViewPath) -> Vec<ViewPath> {
        Vec::new()
    }

    /// For a covering view that is not in the tree: the real views that it stands for.
    fn stood_for(&self, _: &Reader, _path: &ViewPath) -> Option<Vec<ViewPath>> {
        None
    }

    /// Whether a view is one person's.
    fn is_personal(&self, _path: &ViewPath) -> bool {
        false
    }

    /// Each person's folder, with a digest of that person's rights.
    fn rights(&self, _: &Reader) -> Result<Vec<(ViewPath, u128)>> {
        Ok(Vec::new())
    }

    /// The views in a person's folder that the covering views leave to someone else with the same rights.
    fn views_for_person(&self, _: &Reader, _folder: &ViewPath) -> Result<Vec<CoveringView>> {
        Ok(Vec::new())
    }
}
