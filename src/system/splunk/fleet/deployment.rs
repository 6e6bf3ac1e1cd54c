//! What a push installs, removes and updates, and on whom.

use crate::model::some_of;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use super::super::owner::Owner;
use super::matching::{Grant, Verdict};

/// One entry stands for all the hosts that fare alike.
#[derive(Default, Serialize)]
pub struct Deployment {
    /// Clients by name, or `peers` or `members`. Empty where no client is known to be in the classes.
    pub hosts: Vec<String>,
    /// The classes that these apps come or came with.
    pub classes: Vec<String>,
    #[serde(flatten)]
    pub push: Push,
    /// All of it, in words.
    pub sentence: String,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Push {
    pub installed: Vec<String>,
    pub removed: Vec<String>,
    pub updated: Vec<String>,
    /// `None` for a cluster, which decides that for itself.
    pub restarts: Option<bool>,
    /// Whether the hosts get some of these apps depends on what is not known about them.
    pub is_uncertain: bool,
}

impl Push {
    /// `differs` says whether any file in an app's folder does.
    pub fn of_apps(sides: [Vec<&Owner>; 2], differs: &dyn Fn(&str) -> bool) -> Push {
        // The first of a name is the one that counts.
        let [old, new] =
            sides.map(|apps| apps.into_iter().rev().map(|app| (&app.name, app)).collect::<BTreeMap<_, _>>());
        let mut push = Push::default();
        for (name, app) in &new {
            match old.get(name) {
                None => push.installed.push(name.to_string()),
                Some(was) if was.effect() != app.effect() || differs(&app.path) => push.updated.push(name.to_string()),
                Some(_) => {}
            }
        }
        push.removed.extend(old.keys().filter(|name| !new.contains_key(*name)).map(|name| name.to_string()));
        push
    }

    /// With the classes that it is due to.
    pub fn of_grants<'a>(sides: [&[Grant<'a>]; 2], differs: &dyn Fn(&str) -> bool) -> (Push, BTreeSet<&'a str>) {
        let mut push =
            Push::of_apps(sides.map(|grants| grants.iter().map(|grant| &*grant.deployment.app).collect()), differs);
        let is_among = |names: &[String], grant: &Grant| names.contains(&grant.deployment.app.name);
        let leaving = sides[0].iter().filter(|grant| is_among(&push.removed, grant));
        let arriving =
            sides[1].iter().filter(|grant| is_among(&push.installed, grant) || is_among(&push.updated, grant));
        let grants: Vec<&Grant> = leaving.chain(arriving).collect();
        let is_sure = |app: &String| {
            grants.iter().any(|grant| grant.deployment.app.name == *app && grant.verdict == Verdict::Yes)
        };
        push.is_uncertain = !grants.iter().all(|grant| is_sure(&grant.deployment.app.name));
        push.restarts = Some(grants.iter().any(|grant| grant.deployment.restarts));
        (push, grants.iter().map(|grant| &*grant.class.name).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.installed.is_empty() && self.removed.is_empty() && self.updated.is_empty()
    }

    fn words(&self) -> String {
        let lists = [("installs", &self.installed), ("removes", &self.removed), ("updates", &self.updated)];
        let lists = lists.iter().filter(|(_, apps)| !apps.is_empty());
        let mut parts: Vec<String> = lists.map(|(verb, apps)| format!("{verb} {}", some_of(apps))).collect();
        parts.extend(self.restarts.map(|restarts| if restarts { "splunkd restarts" } else { "no restart" }.to_owned()));
        if self.is_uncertain {
            parts.push("this depends on what is not known about them".to_owned());
        }
        format!("the push {}", parts.join("; "))
    }
}

/// Gathers the clients that fare alike.
#[derive(Default)]
pub struct Deployments(IndexMap<Push, (Vec<String>, BTreeSet<String>)>);

impl Deployments {
    pub fn add<'a>(
        &mut self,
        push: Push,
        hosts: impl IntoIterator<Item = &'a str>,
        classes: impl IntoIterator<Item = &'a str>,
    ) {
        if !push.is_empty() {
            let known = self.0.entry(push).or_default();
            known.0.extend(hosts.into_iter().map(str::to_owned));
            known.1.extend(classes.into_iter().map(str::to_owned));
        }
    }

    /// The largest first. `patterns` says whom a class takes.
    pub fn finish(self, patterns: impl Fn(&str) -> String) -> Vec<Deployment> {
        let describe = |(push, (mut hosts, classes)): (Push, (Vec<String>, BTreeSet<String>))| {
            hosts.sort_unstable();
            let classes = Vec::from_iter(classes);
            let noun = if classes.len() == 1 { "the class" } else { "the classes" };
            let whom = match hosts.len() {
                0 => {
                    let described: Vec<String> =
                        classes.iter().map(|class| format!("{class} ({})", patterns(class))).collect();
                    format!("Clients in {noun} {}", some_of(&described))
                }
                1 => format!("1 host in {noun} {} ({})", some_of(&classes), hosts[0]),
                count => format!("{count} hosts in {noun} {} ({})", some_of(&classes), some_of(&hosts)),
            };
            Deployment { sentence: format!("{whom}: {}.", push.words()), hosts, classes, push }
        };
        let mut all: Vec<Deployment> = self.0.into_iter().map(describe).collect();
        all.sort_by_key(|deployment| std::cmp::Reverse(deployment.hosts.len()));
        all
    }
}

impl Deployment {
    pub(super) fn to_cluster(folder: String, whom: &str, push: Push) -> Deployment {
        Deployment { sentence: format!("{whom}: {}.", push.words()), hosts: vec![folder], classes: Vec::new(), push }
    }
}
