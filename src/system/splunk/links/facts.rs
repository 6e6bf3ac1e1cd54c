//! How much of a host's world the source shows. A reference that leads outside it is not known to be wrong.

use std::sync::Arc;

use super::table::{Kind, value_in};
use crate::model::{Document, Result};
use crate::source::Reader;
use crate::system::splunk::apps::Apps;
use crate::system::splunk::confs::is_true;
use crate::system::splunk::context::Context;
use crate::system::splunk::host::Host;
use crate::system::splunk::layers::{Holders, global_setting};
use crate::system::splunk::layout::SYSTEM;
use crate::system::splunk::resolve::Extent;

pub struct HostFacts<'a> {
    pub host: &'a Host,
    /// Whether the real host may have apps that the source does not.
    pub is_partial: bool,
    /// The cluster peers that index this host's data, if the source has them.
    pub peers: Option<Host>,
    /// Whether it passes its data on, and keeps none.
    pub forwards: bool,
    pub is_universal_forwarder: bool,
    knows_indexes: bool,
}

impl<'a> HostFacts<'a> {
    pub fn new(host: &'a Host, reader: &Reader) -> HostFacts<'a> {
        let parts = &host.layout.parts;
        // A base shows what Splunk ships, and not which other apps lie beside one app or a folder of them.
        let is_on_base = parts.systems.iter().any(|system| system.path != SYSTEM);
        let is_some_apps = !parts.app_folders.is_empty() || parts.apps.iter().any(|app| app.path.is_empty());
        let is_partial = host.is_partial || is_on_base && is_some_apps;

        let is_universal_forwarder = host.is_app(reader, "SplunkUniversalForwarder") == Ok(true);
        let forwards =
            is_universal_forwarder || global(host, reader, "outputs").map_or(true, |doc| keeps_no_data(&doc));
        let setting = |conf, stanza, key| global_setting(reader, &host.layout, conf, stanza, key).unwrap_or_default();
        let searches_others = setting("server", "clustering", "mode") == *"searchhead"
            || !setting("distsearch", "distributedSearch", "servers").is_empty();
        let is_peer = Apps::load(reader, &host.layout).is_ok_and(|apps| apps.is_cluster_peer());
        // What is pushed to a host says little about its role, but a source with peers is built around them.
        let uses_other_indexes = !is_peer && (forwards || searches_others || parts.is_elsewhere);

        let peers = if uses_other_indexes { host.indexers.as_ref().map(|peers| host.with_layout(peers)) } else { None };
        let knows_indexes = match &peers {
            Some(peers) => !peers.is_partial || bundle_has_indexes(peers, reader),
            None if is_peer => !is_partial || bundle_has_indexes(host, reader),
            None => !is_partial && !uses_other_indexes,
        };
        HostFacts { host, is_partial, peers, forwards, is_universal_forwarder, knows_indexes }
    }

    pub fn indexing_host(&self) -> &Host {
        self.peers.as_ref().unwrap_or(self.host)
    }

    /// Why something of this kind may exist though the source does not have it.
    pub fn blind_spot(&self, kind: Kind) -> Option<&'static str> {
        match kind {
            Kind::Index if self.knows_indexes => None,
            Kind::Index => Some("the indexers may have it"),
            Kind::OutputGroup | Kind::SyslogGroup if self.host.layout.parts.is_elsewhere => {
                Some("another app, or the host's own system/local, may have it")
            }
            _ if self.is_partial => Some("another app may have it"),
            _ => None,
        }
    }
}

pub fn global(host: &Host, reader: &Reader, conf: &str) -> Result<Arc<Document>> {
    host.document(reader, Context::Global, conf, None, Extent::Whole)
}

/// A cluster's indexes must all be in its bundle, so a bundle that has some of its own has them all.
fn bundle_has_indexes(peers: &Host, reader: &Reader) -> bool {
    let Ok(holders) = Holders::load(reader, &peers.layout, "indexes") else { return false };
    let defines_one = |file: &Arc<crate::format::conf::ConfFile>| {
        file.stanzas.keys().any(|name| !name.starts_with(b"_") && !name.contains(&b':') && !is_stock(name))
    };
    let mut bundle = holders.0.iter().filter(|holder| holder.owner.is_peer_app());
    bundle.any(|holder| holder.owner.read(reader, "indexes").unwrap_or_default().iter().any(defines_one))
}

fn is_stock(index: &[u8]) -> bool {
    index == b"default" || Kind::Index.stock_names().iter().any(|name| name.as_bytes() == index)
}

fn keeps_no_data(outputs: &Document) -> bool {
    let is_on =
        |stanza, key| outputs.root.child(stanza).and_then(|stanza| stanza.child(key)?.as_str()).is_some_and(is_true);
    let sends = outputs.top().iter().any(|(name, stanza)| {
        (name.name.starts_with(b"tcpout:") || name.name == *"httpout")
            && stanza.as_map().is_some_and(|stanza| !is_true(value_in(stanza, "disabled")))
    });
    sends && !is_on("tcpout", "indexAndForward") && !is_on("indexAndForward", "index")
}
