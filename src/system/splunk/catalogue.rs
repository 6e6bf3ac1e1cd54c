//! A host's apps with their versions, and the owner of each object.

use std::sync::Arc;

use foldhash::HashMap;

use super::Splunk;
use super::apps::{Apps, listed};
use super::confs::{PER_APP, is_boolean, is_true};
use super::metadata::{Metadata, object_of};
use super::owner::{Owner, OwnerKind, read_conf};
use crate::model::{KeyPath, Origin, Result, Text, ViewPath, Weigh};
use crate::source::Reader;
use crate::system::{Catalogue, Package};

/// What Splunk calls the owner of an object that has none.
const NOBODY: &str = "nobody";

const PRODUCT: &str = "Splunk itself";

impl Catalogue for Splunk {
    fn product(&self) -> Option<&'static str> {
        Some(PRODUCT)
    }

    fn packages(&self, reader: &Reader, host: &ViewPath) -> Result<Vec<Package>> {
        let Ok(host) = self.host_at(reader, host) else { return Ok(Vec::new()) };
        let stamp = host.layout.parts.version_file.as_ref().and_then(|file| read_conf(reader, file).ok()?);
        let version = stamp.and_then(|file| Some(file.get("default", "VERSION")?.value.to_string()));
        let mut packages = vec![Package { name: PRODUCT.into(), version }];
        for app in listed(reader, &Apps::load(reader, &host.layout)?.all) {
            let files = app.read(reader, PER_APP).unwrap_or_default();
            let version =
                ["launcher", "id"].iter().find_map(|stanza| files.iter().find_map(|file| file.get(stanza, "version")));
            packages
                .push(Package { name: app.name.clone(), version: version.map(|version| version.value.to_string()) });
        }
        Ok(packages)
    }

    fn package_of(&self, origin: &Origin) -> Option<String> {
        let owner = self.layout_knowing(&origin.file).role_of(&origin.file)?.owner;
        if owner.is_system() { None } else { Some(owner.name.clone()) }
    }

    fn is_packaged(&self, origin: &Origin) -> bool {
        let role = self.layout_knowing(&origin.file).role_of(&origin.file);
        role.is_some_and(|role| !role.is_administrators())
    }

    fn owner_of(&self, reader: &Reader, view: &ViewPath, name: &Text, origin: &Origin) -> Result<Option<String>> {
        let Some(role) = self.layout_knowing(&origin.file).role_of(&origin.file) else { return Ok(None) };
        if let OwnerKind::User(user) = &role.owner.kind {
            return Ok(Some(user.clone()));
        }
        let (owners, conf) = (Ownership::load(reader, &role.owner)?, view.name().trim_end_matches(".conf"));
        let object = [Text::from(conf), name.clone()];
        let owner = (0..=object.len()).rev().find_map(|depth| owners.0.get(&object[..depth]));
        Ok(Some(owner.map_or(NOBODY.to_owned(), Text::to_string)))
    }

    fn as_switch(&self, text: &str) -> Option<bool> {
        is_boolean(text).then(|| is_true(text))
    }
}

/// The `owner` lines of one app's metadata, by what they are about.
struct Ownership(HashMap<KeyPath, Text>);

impl Weigh for Ownership {
    fn weight(&self) -> usize {
        self.0.len() * size_of::<(KeyPath, Text)>()
    }
}

impl Ownership {
    fn load(reader: &Reader, app: &Owner) -> Result<Arc<Ownership>> {
        reader.cached(&app.cache_key(), |reader| {
            let mut owners = HashMap::default();
            for (name, stanza) in Metadata::load(reader, app)?.files.iter().flat_map(|file| &file.stanzas) {
                let lines = stanza.settings.iter().filter(|setting| setting.key == *"owner");
                owners.extend(lines.map(|setting| (object_of(name), setting.value.clone())));
            }
            Ok(Ownership(owners))
        })
    }
}
