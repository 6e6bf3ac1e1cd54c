//! An app's or a user's document can be partial: only the stanzas that its own files mention, over a base that many
//! contexts share. That keeps a walk of every context from growing with users times apps.

use std::sync::Arc;

use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Document, Entries, Key, Map, Node, Text, Value};
use crate::system::compare::Both;

/// A whole document stands for its own base. `None` if both are whole.
pub fn bases_of(documents: Both) -> Option<Both> {
    if documents.iter().all(|document| document.base.is_none()) {
        return None;
    }
    Some(documents.map(|document| document.base.as_ref().unwrap_or(document)))
}

/// The stanzas that either partial document has itself.
pub fn own_names(documents: Both<'_>) -> impl Iterator<Item = &Key> {
    documents.into_iter().filter(|document| document.base.is_some()).flat_map(|document| document.top().own().keys())
}

/// Of every stanza in a document and its bases, once each.
pub fn all_names(document: &Document) -> impl Iterator<Item = &Key> {
    let mut seen = foldhash::HashSet::default();
    document.with_bases().flat_map(|document| document.top().own().keys()).filter(move |name| seen.insert(*name))
}

/// Only its own keys are right for this context. It may inherit from a base's `[default]`.
pub fn stanza<'a>(document: &'a Document, name: &[u8]) -> Option<&'a Node> {
    document.with_bases().find_map(|document| document.top().get(name))
}

/// The stanzas with these names, each inheriting from this context's `[default]` and not from a base's.
pub fn with_stanzas<'a>(document: &Document, names: impl Iterator<Item = &'a Key>) -> Map {
    let top = document.top();
    let inherited = top.own().values().find_map(|stanza| stanza.as_map()?.inherited().cloned());
    let defaults = inherited.or_else(|| Some(Arc::new(top.get(DEFAULT_STANZA)?.as_map()?.own().clone())));
    let mut stanzas = Entries::default();
    for name in names {
        let Some(mut node) = stanza(document, &name.name).cloned() else { continue };
        if let Value::Map(stanza) = &mut node.value
            && !top.own().contains_key(name)
            && *name.name != *DEFAULT_STANZA
        {
            stanza.inherit(defaults.clone());
        }
        stanzas.insert(name.clone(), node);
    }
    stanzas.into()
}

pub fn lookup(document: &Document, path: &[Text]) -> Option<Node> {
    match path {
        [name, ..] if document.base.is_none() || document.top().get(name).is_some() => {
            document.root.descend(path).cloned()
        }
        [name, key] => {
            let own = stanza(document, name)?.as_map()?.get_own(key);
            own.or_else(|| document.top().get(DEFAULT_STANZA)?.child(&**key)).cloned()
        }
        [name] => with_stanzas(document, [&Key::from(name.clone())].into_iter()).get(name).cloned(),
        _ => None,
    }
}
