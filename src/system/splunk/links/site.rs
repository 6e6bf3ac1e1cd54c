//! How much of a host's world the source shows. A reference that leads outside it is not known to be wrong.

use super::table::{Kind, value_in};
use crate::model::{Document, Result};
use crate::source::Reader;
use crate::system::splunk::confs::is_true;
use crate::system::splunk::context::Context;
use crate::system::splunk::host::Host;
use crate::system::splunk::layers::global_setting;
use crate::system::splunk::owner::Side;
use crate::system::splunk::resolve::Extent;

pub struct Site<'a> {
    pub host: &'a Host,
    /// Whether the real host has apps that the source does not.
    pub is_partial: bool,
    /// The cluster peers that index this host's data, if the source has them.
    pub peers: Option<Host>,
    /// Whether it passes its data on, and keeps none.
    pub forwards: bool,
    pub is_universal_forwarder: bool,
    knows_indexes: bool,
}

impl<'a> Site<'a> {
    pub fn new(host: &'a Host, reader: &Reader) -> Result<Site<'a>> {
        let mut is_partial = true;
        for system in &host.layout.parts.systems {
            is_partial &= reader.kind(&system.conf_file(Side::Default, "server"))?.is_none();
        }
        let peers = None;
        let global = |conf| host.document(reader, Context::Global, conf, None, Extent::Whole);
        let is_universal_forwarder = host.is_app(reader, "SplunkUniversalForwarder")?;
        let forwards = is_universal_forwarder || global("outputs").map_or(true, |outputs| keeps_no_data(&outputs));
        let setting = |conf, stanza, key| global_setting(reader, &host.layout, conf, stanza, key).unwrap_or_default();
        let searches_others = setting("server", "clustering", "mode") == *"searchhead"
            || !setting("distsearch", "distributedSearch", "servers").is_empty();
        let knows_indexes = !is_partial && !forwards && !searches_others;
        Ok(Site { host, is_partial, peers, forwards, is_universal_forwarder, knows_indexes })
    }

    pub fn indexing_host(&self) -> &Host {
        self.peers.as_ref().unwrap_or(self.host)
    }

    /// Why something of this kind may exist though the source does not have it.
    pub fn blind_spot(&self, kind: Kind) -> Option<&'static str> {
        match kind {
            Kind::Index if self.knows_indexes => None,
            Kind::Index => Some("the indexers, which this source does not show, may have it"),
            _ if self.is_partial => Some("an app outside this source may have it"),
            _ => None,
        }
    }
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
