//! One file's keys as they are written, with no other file merged in.

use crate::model::SourcePath;

use super::DataFile;
use super::conf::{self, ConfFile};
use crate::model::{Document, Entries, Key, Node, Text, Value};

pub fn conf(path: &SourcePath, bytes: Text) -> DataFile {
    let ConfFile { path, text, stanzas, warnings } = conf::parse(path, bytes);
    let origin = |line| crate::model::Origin::new(path.clone(), line);
    let mut entries = Entries::with_capacity(stanzas.len());
    for (name, stanza) in stanzas {
        let mut settings = Entries::with_capacity(stanza.settings.len());
        for setting in stanza.settings {
            let (key, mut node) =
                (Key::from(setting.key), Node::new(Value::String(setting.value), origin(setting.line)));
            if let Some(earlier) = settings.get(&key) {
                node.overrides(earlier.clone(), "a later line in the same file wins".to_owned().into());
            }
            settings.insert(key, node);
        }
        entries.insert(name.into(), Node::new(Value::Map(settings.into()), origin(stanza.line)));
    }
    DataFile::new(Document::root_of(entries), warnings, &text)
}
