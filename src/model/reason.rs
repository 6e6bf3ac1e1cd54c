//! Why one value beat another.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// The rule that decided something, in words. Shared, since one rule decides many keys.
#[derive(Clone, Debug, Hash)]
pub struct Reason(Arc<(Rule, String)>);

/// What kind of rule it is. Code goes by this, and never by the words.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Rule {
    /// The system's order of precedence, or its way of merging.
    Precedence,
    /// Two places have equal rank, and only the order of their names sets them apart.
    NameOrder,
    /// A marker that removes things found nothing to remove.
    UnusedMarker,
}

impl Reason {
    pub fn new(rule: Rule, words: impl Into<String>) -> Reason {
        Reason(Arc::new((rule, words.into())))
    }

    pub fn rule(&self) -> Rule {
        self.0.0
    }
}

impl<T: Into<String>> From<T> for Reason {
    fn from(words: T) -> Reason {
        Reason::new(Rule::Precedence, words)
    }
}

impl Deref for Reason {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.1
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self)
    }
}

impl serde::Serialize for Reason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
