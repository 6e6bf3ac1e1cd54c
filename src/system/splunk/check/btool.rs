//! What `btool check` reports, and which confs no spec vouches for.

use std::collections::BTreeSet;

use super::super::host::Host;
use super::super::layout::Purpose;
use super::keys::ValidKeys;
use super::owners::Owners;
use crate::model::{Node, Result, Text, Value};
use crate::source::Reader;

/// The file's path on its own host, the stanza and key, and the setting.
pub type InvalidKey = (String, [Text; 2], Node);

impl Host {
    /// In this host's files, and in the bundle that it pushes to cluster peers.
    pub fn invalid_keys(
        &self,
        reader: &Reader,
        only_conf: Option<&str>,
        only_app: Option<&str>,
    ) -> Result<Vec<InvalidKey>> {
        let (paths, mut invalid) = (self.paths(reader)?, Vec::new());
        for owners in self.checked_owners(reader)? {
            for (conf, holders) in &owners.by_conf {
                if only_conf.is_some_and(|only| only != conf) {
                    continue;
                }
                let mut valid_keys = ValidKeys::load(reader, &owners.shared, conf)?;
                for owner in holders.iter().filter(|owner| only_app.is_none_or(|app| owner.name == app)) {
                    for file in owner.read(reader, conf)? {
                        let path = paths.absolute(&self.layout.installed_path(&file.path));
                        valid_keys.each_invalid(&file, |stanza, setting| {
                            let node = Node::new(Value::String(setting.value.clone()), file.origin(setting.line));
                            invalid.push((path.clone(), [stanza.clone(), setting.key.clone()], node));
                        });
                    }
                }
            }
        }
        Ok(invalid)
    }

    /// The confs whose keys are not checked, since no spec lists them. Sorted, and without `.conf`.
    pub fn confs_without_spec(&self, reader: &Reader) -> Result<Vec<String>> {
        let mut confs = BTreeSet::new();
        for owners in self.checked_owners(reader)? {
            for conf in owners.by_conf.keys() {
                if ValidKeys::load(reader, &owners.shared, conf)?.accepts_anything() {
                    confs.insert(conf.clone());
                }
            }
        }
        Ok(confs.into_iter().collect())
    }

    fn checked_owners(&self, reader: &Reader) -> Result<Vec<Owners>> {
        let mut groups = vec![Owners::load(self, reader)?];
        for store in &self.layout.parts.stores {
            if store.purpose == Purpose::ClusterPeers && reader.is_folder(&store.path)? {
                groups.push(Owners::of_bundle(reader, &self.layout.with_bundle(&store.path))?);
            }
        }
        Ok(groups)
    }
}
