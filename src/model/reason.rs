//! Why one value beat another.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// The rule that decided something, in words. Shared, since one rule decides many keys.
#[derive(Clone, Debug, Hash)]
pub struct Reason(Arc<Rule>);

#[derive(Debug, Hash)]
struct Rule {
    words: String,
    is_by_name: bool,
}

impl Reason {
    /// For two places of equal rank, which only the order of their names sets apart.
    pub fn by_name(words: String) -> Reason {
        Reason(Arc::new(Rule { words, is_by_name: true }))
    }

    pub fn is_by_name(&self) -> bool {
        self.0.is_by_name
    }
}

impl<T: Into<String>> From<T> for Reason {
    fn from(words: T) -> Reason {
        Reason(Arc::new(Rule { words: words.into(), is_by_name: false }))
    }
}

impl Deref for Reason {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.words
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
