//! Each host that two versions of a source feed, before and after.

use super::super::preview::Version;
use super::deployment::{Deployment, Deployments, Push};
use super::fates::{self, Fate, Reached};
use super::seat::ANY_CLASS;
use super::server::{Class, Server};
use super::{Group, Seat};
use crate::model::Result;
use crate::model::some_of;
use crate::source::Changes;
use std::collections::BTreeSet;

struct Rollout<'a> {
    versions: [Version<'a>; 2],
    servers: [&'a Server; 2],
    changes: &'a Changes,
    fates: Vec<Fate>,
    deployments: Deployments,
    /// Entries that stand alone: those for a cluster, and for a class that takes other clients now.
    others: Vec<Deployment>,
}

pub fn rollout(versions: [Version; 2], changes: &Changes) -> Result<(Vec<Fate>, Vec<Deployment>)> {
    let sides = versions.map(|version| (&version.splunk.fleet, version.reader.forks()));
    // Only to have both read at once. A source that feeds no clients has too little to read.
    if sides.iter().any(|(fleet, _)| fleet.has_clients()) {
        crate::cores::map(&sides, |(fleet, fork)| fleet.server(&fork()).and(fleet.clients(&fork())).is_ok());
    }
    let [old, new] =
        versions.map(|Version { splunk, reader }| (splunk.fleet.server(reader), splunk.fleet.clients(reader)));
    let (old_server, old_clients, new_server, new_clients) = (old.0?, old.1?, new.0?, new.1?);
    let (servers, fates, others) = ([&*old_server, &*new_server], Vec::new(), Vec::new());
    let mut rollout = Rollout { versions, servers, changes, fates, deployments: Deployments::default(), others };
    let outcome = fates::of_clients(versions, servers, [&old_clients, &new_clients], changes)?;
    for Reached { names, push, classes, fate } in outcome.reached {
        rollout.deployments.add(push, names, classes);
        rollout.fates.push(fate);
    }
    for name in rollout.names_in(Group::Classes)? {
        if !outcome.classes_with_clients.contains(&*name) {
            rollout.add_class(&name)?;
        }
    }
    for name in rollout.names_in(Group::LoneApps)? {
        rollout.add_seats([Seat::In(Group::LoneApps, &name); 2], Seat::In(Group::LoneApps, &name))?;
    }
    rollout.add_cluster(Seat::Peers, "Every cluster peer")?;
    rollout.add_cluster(Seat::Members, "Every search head cluster member")?;
    let patterns =
        |name: &str| servers.iter().rev().find_map(|server| Some(server.describe(&server.class(name)?.filter)));
    let mut deployments = rollout.deployments.finish(|name| patterns(name).unwrap_or_default());
    deployments.extend(rollout.others);
    Ok((rollout.fates, deployments))
}

impl Rollout<'_> {
    fn names_in(&self, group: Group) -> Result<BTreeSet<String>> {
        let [old, new] = self.versions.map(|version| version.splunk.fleet.names_in(version.reader, group));
        Ok(old?.into_iter().chain(new?).collect())
    }

    fn add_class(&mut self, name: &str) -> Result<()> {
        let classes = self.servers.map(|server| server.class(name));
        let own_grants = |side: usize| {
            let mut grants = self.servers[side].matches_class(classes[side]).apps;
            grants.retain(|grant| grant.class.name == name);
            grants
        };
        let (push, due_to) = Push::of_grants([&own_grants(0), &own_grants(1)], &|path| self.changes.differs(path));
        self.deployments.add(push, [], due_to);
        if let [Some(old), Some(new)] = classes {
            self.note_new_patterns(old, new);
        }
        let seats = classes.map(|class| Seat::In(Group::Classes, if class.is_some() { name } else { ANY_CLASS }));
        self.add_seats(seats, Seat::In(Group::Classes, name))
    }

    /// With no client to try them on, the patterns are all that can be said.
    fn note_new_patterns(&mut self, old: &Class, new: &Class) {
        let (servers, name) = (self.servers, &new.name);
        let mut note = |what: String, was: String, now: String, apps: &[String], restarts: bool| {
            let now = if now == was { "the same, but its list has other entries".to_owned() } else { now };
            let mut sentence = format!("{what} was for {was}, and is now for {now}.");
            if !apps.is_empty() {
                sentence += &format!(" A client that joins gets {}, and one that leaves loses that.", some_of(apps));
            }
            let push = Push { restarts: Some(restarts), is_uncertain: true, ..Push::default() };
            self.others.push(Deployment { classes: vec![name.clone()], sentence, push, hosts: Vec::new() });
        };
        if servers[0].fingerprint(&old.filter) != servers[1].fingerprint(&new.filter) {
            let apps: Vec<String> = new.apps.iter().map(|deployment| deployment.app.name.clone()).collect();
            let restarts = new.apps.iter().any(|deployment| deployment.restarts);
            note(
                format!("The class {name}"),
                servers[0].describe(&old.filter),
                servers[1].describe(&new.filter),
                &apps,
                restarts,
            );
        }
        for now in &new.apps {
            let Some(was) = old.apps.iter().find(|was| was.app.name == now.app.name) else { continue };
            let filters = [(servers[0], &was.filter), (servers[1], &now.filter)];
            let [before, after] =
                filters.map(|(server, filter)| filter.as_ref().map(|filter| server.fingerprint(filter)));
            if before != after {
                let [was_for, is_for] = filters.map(|(server, filter)| {
                    filter.as_ref().map_or("the whole class".to_owned(), |filter| server.describe(filter))
                });
                note(format!("In the class {name}, the app {}", now.app.name), was_for, is_for, &[], now.restarts);
            }
        }
    }

    fn add_seats(&mut self, seats: [Seat; 2], shown_as: Seat) -> Result<()> {
        let [old, new] =
            [0, 1].map(|side| self.versions[side].splunk.fleet.layout(self.versions[side].reader, seats[side]));
        self.fates.push(Fate {
            folders: vec![shown_as.folder()],
            seats: seats.map(Seat::folder),
            layouts: [old?, new?],
        });
        Ok(())
    }

    fn add_cluster(&mut self, seat: Seat, whom: &str) -> Result<()> {
        self.add_seats([seat; 2], seat)?;
        let layouts = &self.fates[self.fates.len() - 1].layouts;
        let pushed = |side: usize| {
            let apps = layouts[side].iter().flat_map(|layout| &layout.parts.apps).map(|app| &**app);
            apps.filter(|app| !self.versions[side].splunk.fleet.site.is_in_base(&app.path)).collect()
        };
        let push = Push::of_apps([pushed(0), pushed(1)], &|path| self.changes.differs(path));
        if !push.is_empty() {
            self.others.push(Deployment::to_cluster(seat.folder(), whom, push));
        }
        Ok(())
    }
}
