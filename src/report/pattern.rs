//! What `find` and `table` match keys and values with.

use crate::format::json;
use crate::model::{Value, matches_wildcard};
use crate::system::Catalogue;

/// Text in which `*` stands for anything, and every other character for itself.
pub struct Wildcard {
    typed: String,
    parts: Vec<String>,
}

impl Wildcard {
    pub fn new(pattern: &str) -> Wildcard {
        Wildcard { typed: pattern.to_owned(), parts: pattern.split('*').map(str::to_owned).collect() }
    }

    pub fn matches(&self, text: &str) -> bool {
        matches_wildcard(&self.parts, text)
    }

    /// A list matches by any of its items. Where `true` has other spellings, it matches those too.
    pub fn matches_value(&self, value: &Value, catalogue: &dyn Catalogue) -> bool {
        match value {
            Value::String(text) => {
                // A digit that was typed may well be a number, and stands for itself.
                let wanted =
                    catalogue.as_switch(&self.typed).filter(|_| self.typed.parse::<u8>().is_err() || text.len() > 1);
                self.matches(&text.lossy()) || wanted.is_some() && wanted == catalogue.as_switch(&text.lossy())
            }
            Value::List(items) => items.iter().any(|item| self.matches_value(&item.value, catalogue)),
            Value::Error(_) => false,
            other => self.matches(json::compact(other).trim_matches('"')),
        }
    }
}

/// Splits `KEY=VALUE`. A stanza's name before the key may have an `=` of its own.
pub fn split_at_equals(pattern: &str) -> (&str, Option<&str>) {
    let stanza_end = if pattern.starts_with('[') { pattern.find(']').unwrap_or(0) } else { 0 };
    match pattern[stanza_end..].find('=').map(|sign| stanza_end + sign) {
        Some(sign) => (pattern[..sign].trim(), Some(pattern[sign + 1..].trim())),
        None => (pattern.trim(), None),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn a_wildcard_matches_what_its_regex_does(pattern in "[ab*]{0,6}", text in "[ab]{0,7}") {
            let regex = regex_lite::Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
            prop_assert_eq!(Wildcard::new(&pattern).matches(&text), regex.is_match(&text));
        }
    }
}
