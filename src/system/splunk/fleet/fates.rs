//! What becomes of each client between two versions of a source. There may be tens of thousands.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::super::layout::Layout;
use super::super::preview::Version;
use super::client::Client;
use super::clients::Clients;
use super::deployment::Push;
use super::matching::{Grant, Traits, Verdict};
use super::server::Server;
use super::{Group, Seat};
use crate::model::Result;
use crate::source::Changes;

/// Enough work to be worth handing to another core.
const COHORTS_AT_ONCE: usize = 256;

/// Hosts that have the same files before, and the same files after.
pub struct Fate {
    pub folders: Vec<String>,
    /// The folder of one of them, in each version.
    pub seats: [String; 2],
    /// `None` in a version that does not feed them.
    pub layouts: [Option<Arc<Layout>>; 2],
}

/// Clients that the change reaches, and that no class can tell apart.
pub struct Reached<'a> {
    pub names: Vec<&'a str>,
    pub push: Push,
    /// The classes that the push is due to.
    pub classes: BTreeSet<&'a str>,
    pub fate: Fate,
}

#[derive(Default)]
pub struct Outcome<'a> {
    pub reached: Vec<Reached<'a>>,
    /// In either version.
    pub classes_with_clients: HashSet<&'a str>,
}

type Cohort<'a> = ([Traits<'a>; 2], Vec<[&'a Client; 2]>);

/// A client that only one list has is no host that the push changes.
pub fn of_clients<'a>(
    versions: [Version; 2],
    servers: [&'a Server; 2],
    [old, new]: [&'a Clients; 2],
    changes: &Changes,
) -> Result<Outcome<'a>> {
    let mut cohorts: IndexMap<_, Vec<_>, foldhash::fast::RandomState> = IndexMap::default();
    for client in &new.all {
        if let Some(was) = old.named(&client.name) {
            cohorts.entry([servers[0].traits(was), servers[1].traits(client)]).or_default().push([was, client]);
        }
    }
    let cohorts: Vec<Cohort> = cohorts.into_iter().collect();
    let paths = || servers[1].deployments().map(|(_, deployment)| &*deployment.app.path);
    let updated: HashSet<&str> = paths().filter(|path| changes.differs(path)).collect();
    let touched: HashSet<&str> = paths().filter(|path| !changes.within(path).is_empty()).collect();
    let (splunks, forks) = (versions.map(|version| version.splunk), versions.map(|version| version.reader.forks()));
    let has_same_base =
        splunks[0].fleet.has_same_base(&splunks[1].fleet, changes) && splunks[0].host.home == splunks[1].host.home;

    let follow = |cohorts: &&[Cohort<'a>]| -> Result<Outcome<'a>> {
        let (readers, mut outcome) = (forks.each_ref().map(|fork| fork()), Outcome::default());
        for (traits, clients) in *cohorts {
            let found = [0, 1].map(|side| servers[side].matches(&traits[side]));
            let sure = found.iter().flat_map(|found| &found.classes).filter(|(_, verdict)| *verdict == Verdict::Yes);
            outcome.classes_with_clients.extend(sure.map(|(class, _)| &*class.name));
            let (grants, is_windows) = ([&*found[0].apps, &*found[1].apps], clients[0].map(Client::is_windows));
            let is_same = is_windows[0] == is_windows[1] && are_same(grants);
            if is_same && has_same_base && !grants[1].iter().any(|grant| touched.contains(&*grant.deployment.app.path))
            {
                continue;
            }
            let layout = |side: usize| {
                splunks[side].fleet.client_layout(&readers[side], grants[side], is_windows[side]).map(Arc::new)
            };
            let after = layout(1)?;
            let before = if is_same && has_same_base { after.clone() } else { layout(0)? };
            let names: Vec<&str> = clients.iter().map(|[_, client]| &*client.name).collect();
            let folders: Vec<String> = names.iter().map(|name| Seat::In(Group::Hosts, name).folder()).collect();
            let fate =
                Fate { seats: [folders[0].clone(), folders[0].clone()], layouts: [Some(before), Some(after)], folders };
            let (push, classes) = Push::of_grants(grants, &|path| updated.contains(path));
            outcome.reached.push(Reached { names, push, classes, fate });
        }
        Ok(outcome)
    };
    let mut whole = Outcome::default();
    for part in crate::cores::map(&Vec::from_iter(cohorts.chunks(COHORTS_AT_ONCE)), follow) {
        let part = part?;
        whole.reached.extend(part.reached);
        whole.classes_with_clients.extend(part.classes_with_clients);
    }
    Ok(whole)
}

fn are_same([old, new]: [&[Grant]; 2]) -> bool {
    let is_same = |(old, new): (&Grant, &Grant)| {
        let [was, now] = [old.deployment, new.deployment];
        old.verdict == new.verdict && was.target == now.target && was.app.effect() == now.app.effect()
    };
    old.len() == new.len() && old.iter().zip(new).all(is_same)
}
