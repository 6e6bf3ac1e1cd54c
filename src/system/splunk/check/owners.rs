//! The folders whose files are checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::super::apps::shared_owners;
use super::super::host::Host;
use super::super::layout::Layout;
use super::super::owner::Owner;
use super::super::tree::confs_of;
use crate::model::Result;
use crate::source::Reader;

pub struct Owners {
    /// The system and the enabled apps, which have the specs and the metadata.
    pub shared: Vec<Arc<Owner>>,
    /// Each user's folder for each app.
    pub of_users: Vec<Arc<Owner>>,
    /// For each conf, those that have a file for it.
    pub by_conf: BTreeMap<String, Vec<Arc<Owner>>>,
}

impl Owners {
    pub fn load(host: &Host, reader: &Reader) -> Result<Owners> {
        let shared = shared_owners(reader, &host.layout)?;
        let mut of_users = Vec::new();
        for of_user in host.owners_of_users(reader)? {
            of_users.extend(of_user?);
        }
        Ok(Owners { by_conf: by_conf(reader, shared.iter().chain(&of_users))?, shared, of_users })
    }

    /// The peer apps alone, with every spec that `layout` has.
    pub fn of_bundle(reader: &Reader, layout: &Layout) -> Result<Owners> {
        let shared = shared_owners(reader, layout)?;
        let by_conf = by_conf(reader, shared.iter().filter(|owner| owner.is_peer_app()))?;
        Ok(Owners { by_conf, shared, of_users: Vec::new() })
    }
}

fn by_conf<'a>(
    reader: &Reader,
    owners: impl IntoIterator<Item = &'a Arc<Owner>>,
) -> Result<BTreeMap<String, Vec<Arc<Owner>>>> {
    let mut by_conf: BTreeMap<String, Vec<Arc<Owner>>> = BTreeMap::new();
    for owner in owners {
        for conf in &confs_of(reader, owner)?.0 {
            by_conf.entry(conf.clone()).or_default().push(owner.clone());
        }
    }
    Ok(by_conf)
}
