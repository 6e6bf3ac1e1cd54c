//! What `find` and `table` match keys and values with.

use crate::format::json;
use crate::model::Value;
use crate::system::Catalogue;

/// Text in which `*` stands for anything, and every other character for itself.
pub struct Wildcard(String);

impl Wildcard {
    pub fn new(pattern: &str) -> Wildcard {
        Wildcard(pattern.to_owned())
    }

    pub fn matches(&self, text: &str) -> bool {
        let Some((first, rest)) = self.0.split_once('*') else { return text == self.0 };
        let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
        let Some(mut text) = text.strip_prefix(first).and_then(|text| text.strip_suffix(last)) else { return false };
        for part in middle.split('*') {
            let Some((_, after)) = text.split_once(part) else { return false };
            text = after;
        }
        true
    }

    /// A list matches by any of its items. Where `true` has other spellings, it matches those too.
    pub fn matches_value(&self, value: &Value, catalogue: &dyn Catalogue) -> bool {
        match value {
            Value::String(text) => {
                // A digit that was typed may well be a number, and stands for itself.
                let wanted = catalogue.as_switch(&self.0).filter(|_| self.0.parse::<u8>().is_err() || text.len() > 1);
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
