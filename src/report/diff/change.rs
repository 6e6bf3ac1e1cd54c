//! One key that differs. A diff can hold millions, so whatever follows from the rest is worked out when it is printed.

use arcstr::ArcStr;
use serde::ser::{Serialize, SerializeStruct, Serializer};
use smallvec::SmallVec;

use crate::model::{KeyPath, Node, Origin, Reason, Syntax, Text, secrets};
use crate::report::{Mask, Shown};
use crate::system::compare::{Difference, Standing};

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

/// In the order of reporting. A value that replaces another, or that others inherit, matters more than one that stands alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Changed,
    Stops,
    Starts,
    KeysRemoved,
    KeysAdded,
    Incomparable,
    Hidden,
    RemovedWhole,
    AddedWhole,
}

impl Section {
    pub fn heading(self) -> &'static str {
        match self {
            Section::Changed => "Values that change",
            Section::Stops => "Stops running or closes",
            Section::Starts => "Starts to run or opens up",
            Section::KeysRemoved => "Keys removed",
            Section::KeysAdded => "Keys added",
            Section::Incomparable => "Secrets that can't be compared",
            Section::Hidden => "Edits that a higher layer hides",
            Section::RemovedWhole => "Removed whole",
            Section::AddedWhole => "Added whole",
        }
    }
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
    pub(super) standing: Standing,
    pub(super) narrowness: u8,
    /// Masked.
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
    pub(super) fn new(
        Difference { path, old, new, standing, beaten_by }: Difference,
        syntax: Syntax,
        mask: &Mask,
    ) -> Change {
        let both = || old.iter().chain(&new);
        let is_incomparable = secrets::are_incomparable(both().map(|node| &node.value));
        let kind = match (&old, &new) {
            _ if beaten_by.is_some() => ChangeKind::Ignored,
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ if is_incomparable => ChangeKind::Incomparable,
            _ => ChangeKind::Changed,
        };
        let was_uncovered = old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| {
            old.losers().any(|(loser, _)| loser.origin.file == new.origin.file && loser.value == new.value)
        });
        let key = mask.at(syntax, &path, both().chain(beaten_by.as_deref().map(|(winner, _)| winner)));
        let setting = |node: Node| Setting { value: key.show(&node), origin: node.origin };
        Change {
            kind,
            views: Default::default(),
            old: old.map(setting),
            new: new.map(setting),
            reaches: 0,
            beaten_by: beaten_by.map(|winner| Box::new(Winner { setting: setting(winner.0), reason: winner.1 })),
            was_uncovered,
            standing,
            narrowness: 0,
            path: mask.path(&path),
            syntax,
        }
    }
    pub fn key(&self) -> Text {
        self.syntax.spell_exactly(&self.path)
    }

    /// The line whose coming, going or edit made the difference.
    pub fn cause(&self) -> Option<&Origin> {
        let setting = if self.was_uncovered { &self.old } else { &self.new };
        setting.as_ref().or(self.old.as_ref()).map(|setting| &setting.origin)
    }

    pub(super) fn section(&self) -> Section {
        match (self.kind, self.standing) {
            (ChangeKind::Ignored, _) => Section::Hidden,
            (ChangeKind::Incomparable, _) => Section::Incomparable,
            (ChangeKind::Changed, _) => Section::Changed,
            _ if self.reaches > 0 => Section::Changed,
            (ChangeKind::Removed, Standing::Active) => Section::Stops,
            (ChangeKind::Added, Standing::Active) => Section::Starts,
            (ChangeKind::Removed, Standing::Connected) => Section::KeysRemoved,
            (ChangeKind::Added, Standing::Connected) => Section::KeysAdded,
            (ChangeKind::Removed, Standing::Standalone) => Section::RemovedWhole,
            (ChangeKind::Added, Standing::Standalone) => Section::AddedWhole,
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
