//! Splunk reads `0` and `false` as one value, where it reads a boolean.

use super::super::confs::{is_boolean, is_true};
use crate::model::Node;
use crate::system::compare::Difference;

/// Keys whose value is text, in which `1` and `true` differ. Each may also end a longer name, after a dot.
const TEXT_KEYS: &[&str] = &[
    "DEFAULT_VALUE", "FORMAT", "INGEST_EVAL", "REGEX", "default_match", "definition", "description", "host", "index",
    "label", "search", "source", "sourcetype", "subject", "title", "value",
];
const TEXT_PREFIXES: &[&str] = &["EVAL-", "EXTRACT-"];

/// Whether a key's two values only spell one boolean in two ways.
pub fn is_respelling(Difference { path, old, new, beaten_by, .. }: &Difference) -> bool {
    let ([_, key], None) = (&path[..], beaten_by) else { return false };
    let [Some(old), Some(new)] = [old, new].map(|node| node.as_ref().and_then(Node::as_str)) else { return false };
    // Without one of these words, nothing shows that the key is a boolean.
    let has_word = [old, new].iter().any(|text| ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word)));
    if !has_word || !is_boolean(old) || !is_boolean(new) || is_true(old) != is_true(new) {
        return false;
    }
    let key = key.lossy();
    let last = key.rsplit('.').next().unwrap_or_default();
    !TEXT_KEYS.contains(&last)
        && !TEXT_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
        && !key.contains(".param.")
}
