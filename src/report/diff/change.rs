//! One key that differs. A diff can hold millions, so whatever follows from the rest is worked out when it is printed.

use arcstr::ArcStr;
use serde::ser::{Serialize, SerializeStruct, Serializer};
use smallvec::SmallVec;

use crate::model::{KeyPath, Origin, Reason, Syntax, Text};
use crate::report::mask::Shown;

/// In the order of reporting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Changed,
    Removed,
    Added,
    /// A secret that is encrypted on at least one side.
    Incomparable,
    /// An edit that a higher layer hides.
    Ignored,
}

pub struct Change {
    pub kind: ChangeKind,
    pub views: SmallVec<[ArcStr; 2]>,
    pub old: Option<Setting>,
    pub new: Option<Setting>,
    /// How many other stanzas inherit the value.
    pub reaches: usize,
    pub beaten_by: Option<Box<Winner>>,
    /// The new value was there all along, under the old one.
    pub(super) was_uncovered: bool,
    /// Part of a stanza or top-level key that is on one side only, and that nothing inherits from.
    pub(super) is_standalone: bool,
    pub(super) narrowness: u8,
    pub(super) path: KeyPath,
    pub(super) syntax: Syntax,
}

#[derive(serde::Serialize)]
pub struct Setting {
    pub value: Shown,
    pub origin: Origin,
}

#[derive(serde::Serialize)]
pub struct Winner {
    #[serde(flatten)]
    pub setting: Setting,
    pub reason: Reason,
}

impl Change {
    pub fn key(&self) -> Text {
        self.syntax.spell(&self.path)
    }

    /// The line whose coming, going or edit made the difference.
    pub fn cause(&self) -> Option<&Origin> {
        self.new.as_ref().filter(|_| !self.was_uncovered).or(self.old.as_ref()).map(|setting| &setting.origin)
    }

    /// A value that replaces another, or that other stanzas inherit, matters more than one that stands alone.
    pub(super) fn section(&self) -> (u8, ChangeKind) {
        match self.kind {
            ChangeKind::Ignored | ChangeKind::Incomparable => (1, self.kind),
            _ if self.kind == ChangeKind::Changed || self.reaches > 0 => (0, ChangeKind::Changed),
            _ => (if self.is_standalone { 2 } else { 1 }, self.kind),
        }
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Change", 7 + usize::from(self.beaten_by.is_some()))?;
        fields.serialize_field("kind", &self.kind)?;
        fields.serialize_field("views", &self.views[..])?;
        fields.serialize_field("key", &self.key().lossy())?;
        fields.serialize_field("old", &self.old)?;
        fields.serialize_field("new", &self.new)?;
        fields.serialize_field("cause", &self.cause())?;
        fields.serialize_field("reaches", &self.reaches)?;
        self.beaten_by.iter().try_for_each(|winner| fields.serialize_field("beaten_by", winner))?;
        fields.end()
    }
}
