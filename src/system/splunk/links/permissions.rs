//! An app's metadata as a document, so that a change of owner, export or access shows like any other change.

use std::collections::BTreeMap;

use crate::model::{Document, Entries, Key, Layer, Node, Result, Syntax, Text, Value};
use crate::source::Reader;
use crate::system::splunk::apps::Apps;
use crate::system::splunk::layers::Tier;
use crate::system::splunk::layout::Layout;
use crate::system::splunk::metadata::{Metadata, object_of};

pub const PERMISSIONS: &str = "permissions";

/// The stanza for the app as a whole, which metadata calls `[]`.
const WHOLE_APP: &str = "app";

/// A stanza for each level of the app's metadata, with the rules in which it differs from the level above.
pub fn document(reader: &Reader, layout: &Layout, app: &str) -> Result<Document> {
    let (mut stanzas, mut layers) = (BTreeMap::new(), Vec::new());
    for owner in Apps::load(reader, layout)?.named(app) {
        let metadata = Metadata::load(reader, owner)?;
        for file in metadata.files.iter().rev() {
            layers.push(Layer { file: file.path.clone(), level: Tier::OwnApp.level(), contributes: true });
            for (name, stanza) in &file.stanzas {
                let object = object_of(name);
                let above = object.split_last().map(|(_, above)| metadata.permissions(above)).unwrap_or_default();
                let rules = without_repeats(&metadata.permissions(&object), &above);
                if !rules.is_empty() {
                    let parts: Vec<&[u8]> = object.iter().map(|part| &**part).collect();
                    let name = if parts.is_empty() { WHOLE_APP.into() } else { Text::from(parts.join(&b'/')) };
                    stanzas.entry(name).or_insert(Node::new(Value::Map(rules.into()), file.origin(stanza.line)));
                }
            }
        }
    }
    let stanzas = Entries::distinct(stanzas.into_iter().map(|(name, stanza)| (name.into(), stanza)).collect());
    Ok(Document::new(Syntax::Conf, Document::root_of(stanzas), layers, Vec::new()))
}

fn without_repeats(rules: &Entries, above: &Entries) -> Entries {
    let differs = |(key, rule): &&(Key, Node)| match above.get(key) {
        Some(inherited) => inherited.value != rule.value,
        None => key.name != *"export" || rule.as_str() != Some("none"),
    };
    rules.iter().filter(differs).cloned().collect()
}
