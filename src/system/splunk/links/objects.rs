//! Dashboards and lookup files. Splunk shares them by the same rules as stanzas, so views show them as stanzas.

use std::sync::Arc;

use crate::model::{Document, Entries, Key, Layer, Node, Origin, Result, Syntax, Text, Value};
use crate::source::{Kind, Reader, join};
use crate::system::splunk::context::Context;
use crate::system::splunk::layers::{self, Folder, Tier};
use crate::system::splunk::layout::Layout;
use crate::system::splunk::metadata::Metadata;
use crate::system::splunk::owner::{Owner, Side};
use crate::system::splunk::roles::Roles;

pub const VIEWS: &str = "views";
pub const LOOKUPS: &str = "lookups";

#[derive(Clone, Copy, PartialEq)]
pub enum Objects {
    Dashboards,
    LookupFiles,
}

pub struct Object {
    pub name: Text,
    pub file: Origin,
}

impl Objects {
    pub fn of(conf: &str) -> Option<Objects> {
        match conf {
            VIEWS => Some(Objects::Dashboards),
            LOOKUPS => Some(Objects::LookupFiles),
            _ => None,
        }
    }

    /// Also their category in metadata.
    pub fn conf(self) -> &'static str {
        if self == Objects::Dashboards { VIEWS } else { LOOKUPS }
    }

    /// An app has one folder of lookups, which stands on its first side.
    pub fn folder(self, owner: &Owner, side: Side) -> Option<String> {
        match self {
            Objects::Dashboards => Some(join(&owner.path, &format!("{}/data/ui/views", side.name()))),
            Objects::LookupFiles if owner.sides().next() == Some(side) => Some(join(&owner.path, LOOKUPS)),
            Objects::LookupFiles => None,
        }
    }

    pub fn on_side(self, reader: &Reader, owner: &Owner, side: Side) -> Result<Vec<Object>> {
        let Some(folder) = self.folder(owner, side) else { return Ok(Vec::new()) };
        let mut objects = Vec::new();
        for entry in reader.list(&folder)? {
            let name = if self == Objects::Dashboards { entry.name.strip_suffix(".xml") } else { Some(&*entry.name) };
            if let Some(name) = name
                && entry.kind == Kind::File
                && !name.starts_with('.')
            {
                objects.push(Object { name: name.into(), file: Origin::new(join(&folder, &entry.name), 0) });
            }
        }
        Ok(objects)
    }

    /// Local ones first.
    pub fn owned_by(self, reader: &Reader, owner: &Owner) -> Result<Vec<Object>> {
        let mut objects = Vec::new();
        for side in owner.sides() {
            objects.extend(self.on_side(reader, owner, side)?);
        }
        Ok(objects)
    }

    /// A stanza for each object that is visible. A file hides its namesakes whole.
    pub fn document(
        self,
        reader: &Reader,
        layout: &Layout,
        context: Context,
        roles: Option<&Roles>,
    ) -> Result<Document> {
        let (mut visible, mut layers) = (Vec::new(), Vec::new());
        let folders = layers::every_folder(reader, layout, context)?;
        for folder in &folders {
            let objects = self.on_side(reader, &folder.owner, folder.side)?;
            if objects.is_empty() {
                continue;
            }
            let metadata = Metadata::load(reader, &folder.owner)?;
            let gate = metadata.gate(self.conf(), folder.tier.needs_export(), roles_at(folder, roles));
            for object in objects.into_iter().filter(|object| gate.enter(&object.name).is_open()) {
                layers.push(Layer { file: object.file.file.clone(), level: folder.tier.level(), contributes: true });
                visible.push((object, folder, metadata.clone()));
            }
        }
        visible.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        let stanzas = visible.chunk_by(|a, b| a.0.name == b.0.name).map(|namesakes| self.stanza(namesakes));
        Ok(Document::new(Syntax::Conf, Document::root_of(Entries::distinct(stanzas.collect())), layers, Vec::new()))
    }

    fn stanza(self, namesakes: &[(Object, &Folder, Arc<Metadata>)]) -> (Key, Node) {
        let (object, folder, metadata) = &namesakes[0];
        let path = |object: &Object| Node::new(Value::string(&*object.file.file), object.file.clone());
        let mut file = path(object);
        for (hidden, lower, _) in &namesakes[1..] {
            file.overrides(path(hidden), folder.outranks(lower));
        }
        let mut settings = metadata.permissions(&[self.conf().into(), object.name.clone()]);
        settings.insert("file".into(), file);
        settings.sort();
        (object.name.clone().into(), Node::new(Value::Map(settings.into()), object.file.clone()))
    }
}

/// No access rule keeps users from their own files.
pub fn roles_at<'a>(folder: &Folder, roles: Option<&'a Roles>) -> Option<&'a Roles> {
    if folder.tier == Tier::User { None } else { roles }
}
