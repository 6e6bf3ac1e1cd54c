//! Every host that a source feeds, with those that fare alike taken together.

use std::sync::Arc;

use indexmap::IndexMap;

use super::super::layout::Layout;
use super::client::Client;
use super::clients::Clients;
use super::matching::{Match, Verdict};
use super::seat::WITH_ONLY;
use super::server::{Class, Server};
use super::{Fleet, Group, Seat};
use crate::model::Result;
use crate::source::Reader;

/// Clients that no class can tell apart.
pub struct Cohort<'a> {
    pub clients: Vec<&'a Client>,
    pub found: Match<'a>,
}

pub fn cohorts<'a>(server: &'a Server, clients: &'a Clients) -> Vec<Cohort<'a>> {
    let mut by_traits: IndexMap<_, Vec<&Client>, foldhash::fast::RandomState> = IndexMap::default();
    for client in &clients.all {
        by_traits.entry(server.traits(client)).or_default().push(client);
    }
    by_traits.into_iter().map(|(traits, clients)| Cohort { clients, found: server.matches(&traits) }).collect()
}

/// Hosts that have the same files.
pub struct Hosts {
    /// Their folders in the tree.
    pub folders: Vec<String>,
    pub layout: Arc<Layout>,
}

impl Fleet {
    /// The clients, the peers and the members. A class stands for its clients where none is known to be in it.
    pub fn census(&self, reader: &Reader) -> Result<Vec<Hosts>> {
        self.census_with(reader, |class| vec![class.name.clone()])
    }

    /// Likewise, but apps that have lists of their own are kept apart, since they may never meet.
    pub fn cautious_census(&self, reader: &Reader) -> Result<Vec<Hosts>> {
        self.census_with(reader, |class| {
            let narrowed = class.apps.iter().filter(|deployment| deployment.filter.is_some());
            let names: Vec<String> =
                narrowed.map(|deployment| [&class.name, WITH_ONLY, &deployment.app.name].concat()).collect();
            if names.len() > 1 { names } else { vec![class.name.clone()] }
        })
    }

    /// `stand_ins` gives the names under `classes/` that stand for a class.
    fn census_with(&self, reader: &Reader, stand_ins: fn(&Class) -> Vec<String>) -> Result<Vec<Hosts>> {
        let (server, clients) = (self.server(reader)?, self.clients(reader)?);
        let mut by_layout: IndexMap<String, Hosts> = IndexMap::new();
        let mut add = |layout: Arc<Layout>, folders: Vec<String>| {
            by_layout
                .entry(layout.cache_key(""))
                .or_insert(Hosts { folders: Vec::new(), layout })
                .folders
                .extend(folders);
        };
        let mut classes_with_clients = foldhash::HashSet::default();
        for Cohort { clients, found } in if server.classes.is_empty() { Vec::new() } else { cohorts(&server, &clients) }
        {
            let sure = found.classes.iter().filter(|(_, verdict)| *verdict == Verdict::Yes);
            classes_with_clients.extend(sure.map(|(class, _)| &class.name));
            let folders = clients.iter().map(|client| Seat::In(Group::Hosts, &client.name).folder());
            add(self.client_layout(reader, &found.apps, clients[0].is_windows())?.into(), folders.collect());
        }
        let listed: foldhash::HashSet<String> = self.names_in(reader, Group::Classes)?.into_iter().collect();
        let needs_stand_in =
            |class: &&Class| listed.contains(&class.name) && !classes_with_clients.contains(&class.name);
        let classes: Vec<String> = server.classes.iter().filter(needs_stand_in).flat_map(stand_ins).collect();
        let lone_apps = self.names_in(reader, Group::LoneApps)?;
        let seats = classes.iter().map(|name| Seat::In(Group::Classes, name));
        let seats = seats.chain(lone_apps.iter().map(|name| Seat::In(Group::LoneApps, name)));
        for seat in seats.chain([Seat::Peers, Seat::Members]) {
            if let Some(layout) = self.layout(reader, seat)? {
                add(layout, vec![seat.folder()]);
            }
        }
        Ok(by_layout.into_values().collect())
    }
}
