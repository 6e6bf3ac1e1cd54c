//! `NAME.d/`: one file for each stanza or top-level key.

use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use crate::model::{Document, Key, sha256_hex};
use crate::source::{Entry, Kind};
use crate::system::View;

const MAX_NAME: usize = 255;
const HASH_MARK: &str = "%~";
const ESCAPED: &AsciiSet = &CONTROLS.add(b'/').add(b'%');

/// The name of a stanza's file. Other languages' letters stay as they are.
pub fn part_name(name: &[u8]) -> String {
    let mut encoded = String::new();
    for chunk in name.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_ascii() { encoded.extend(percent_encode(&[c as u8], ESCAPED)) } else { encoded.push(c) }
        }
        encoded.extend(percent_encode(chunk.invalid(), ESCAPED));
    }
    match &*encoded {
        "" => "%".to_owned(),
        "." | ".." => encoded.replace('.', "%2E"),
        _ if encoded.len() > MAX_NAME => {
            let hash = &sha256_hex(name)[..32];
            [&encoded[..encoded.floor_char_boundary(MAX_NAME - HASH_MARK.len() - hash.len())], HASH_MARK, hash].concat()
        }
        _ => encoded,
    }
}

pub fn find(document: &Document, file_name: &str) -> Option<Key> {
    if file_name.contains(HASH_MARK) {
        return document
            .top()
            .own()
            .keys()
            .find(|key| 3 * key.name.len() > MAX_NAME && part_name(&key.name) == file_name)
            .cloned();
    }
    let name: Vec<u8> = if file_name == "%" { Vec::new() } else { percent_decode_str(file_name).collect() };
    let is_canonical = part_name(&name) == file_name;
    [false, true]
        .map(|typed| Key { name: name.clone().into(), typed })
        .into_iter()
        .find(|key| is_canonical && document.top().own().contains_key(key))
}

pub fn list(document: &Document) -> Vec<Entry> {
    let mut entries: Vec<Entry> =
        document.top().own().keys().map(|key| Entry::new(part_name(&key.name), Kind::File)).collect();
    entries.sort_unstable();
    entries.dedup();
    entries
}

pub fn excerpt(view: View, key: &Key) -> View {
    let entry = view.document.top().get_exact(key).map(|node| (key.clone(), node.clone()));
    View { document: Arc::new(view.document.excerpt(entry.into_iter().collect())), ..view }
}
