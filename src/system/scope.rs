//! How much of a source `check` looks at.

use std::collections::BTreeSet;

pub enum Scope {
    Everything,
    /// Only these families were edited. In the others, a new mistake can only be a reference that leads into these.
    Edited(BTreeSet<String>),
}

impl Scope {
    pub fn has(&self, family: &str) -> bool {
        match self {
            Scope::Everything => true,
            Scope::Edited(families) => families.contains(family),
        }
    }
}
