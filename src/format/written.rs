//! One file's keys as they are written, with no other file merged in.

use crate::model::SourcePath;

use super::DataFile;
use super::conf::{self, ConfFile};
use crate::model::{Document, Entries, Node, Text, Value};

pub fn conf(path: &SourcePath, bytes: Text) -> DataFile {
    let ConfFile { path, text, stanzas, warnings } = conf::parse(path, bytes);
    let origin = |line| crate::model::Origin::new(path.clone(), line);
    let mut entries = Entries::with_capacity(stanzas.len());
    for (name, stanza) in stanzas {
        let settings = stanza.settings.into_iter();
        let settings: Entries = settings
            .map(|setting| (setting.key.into(), Node::new(Value::String(setting.value), origin(setting.line))))
            .collect();
        entries.insert(name.into(), Node::new(Value::Map(settings.into()), origin(stanza.line)));
    }
    DataFile::new(Document::root_of(entries), warnings, &text)
}
