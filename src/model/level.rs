//! A rank in a system's order of precedence.

use std::fmt;

use arcstr::ArcStr;

#[derive(Clone, Debug, Hash)]
pub struct Level {
    /// The system's own number for it. Code goes by this, and people read the label.
    pub number: u32,
    label: ArcStr,
}

impl Level {
    pub fn new(number: u32, label: impl Into<ArcStr>) -> Level {
        Level { number, label: label.into() }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.label)
    }
}

impl serde::Serialize for Level {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.label)
    }
}
