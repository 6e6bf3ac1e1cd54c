//! Which hosts have which version of each app, and the keys that differ for that reason alone.

use std::collections::BTreeMap;

use arcstr::ArcStr;
use foldhash::HashMap;
use serde::Serialize;

use crate::model::Node;
use crate::system::{Package, System};

/// An app that is not the same on every host.
#[derive(Serialize)]
pub struct App {
    pub name: String,
    /// The rarest first.
    pub versions: Vec<Version>,
    pub lacking: Vec<ArcStr>,
    /// How many keys differ only because of this.
    pub keys: usize,
}

#[derive(Serialize)]
pub struct Version {
    pub version: Option<String>,
    pub hosts: Vec<ArcStr>,
}

#[derive(Default)]
struct Installs {
    versions: indexmap::IndexSet<Option<String>>,
    /// Each host's place in `versions`.
    by_host: HashMap<usize, usize>,
    keys: usize,
}

#[derive(Default)]
pub struct Apps(BTreeMap<String, Installs>);

impl Apps {
    pub fn add(&mut self, host: usize, packages: Vec<Package>) {
        for Package { name, version } in packages {
            let installs = self.0.entry(name).or_default();
            installs.by_host.insert(host, installs.versions.insert_full(version).0);
        }
    }

    /// The app whose absence or version is all that makes these hosts' values differ. It is counted for that app.
    pub fn explain<'a>(
        &mut self,
        system: &dyn System,
        values: impl Iterator<Item = (Option<&'a Node>, &'a [usize])> + Clone,
    ) -> Option<String> {
        let nodes = || values.clone().filter_map(|(node, _)| node);
        let app = nodes().find_map(|node| system.catalogue().package_of(&node.origin));
        let product =
            system.catalogue().product().filter(|_| nodes().all(|node| system.vendor().is_shipped(&node.origin)));
        app.into_iter().chain(product.map(String::from)).find_map(|name| self.explain_by(name, system, values.clone()))
    }

    fn explain_by<'a>(
        &mut self,
        name: String,
        system: &dyn System,
        values: impl Iterator<Item = (Option<&'a Node>, &'a [usize])>,
    ) -> Option<String> {
        let (catalogue, installs) = (system.catalogue(), self.0.get_mut(&name)?);
        let mut by_version = HashMap::default();
        let (mut has_local_value, mut installed_values) = (false, foldhash::HashSet::default());
        for (node, hosts) in values {
            let is_from_app = node.is_some_and(|node| catalogue.package_of(&node.origin).as_ref() == Some(&name));
            if node.is_some_and(|node| !is_from_app && !system.vendor().is_shipped(&node.origin)) {
                return None;
            }
            has_local_value |= is_from_app && node.is_some_and(|node| !catalogue.is_packaged(&node.origin));
            let mut versions: Vec<Option<usize>> =
                hosts.iter().map(|host| installs.by_host.get(host).copied()).collect();
            versions.dedup();
            for version in versions {
                let value = node.map(|node| &node.value);
                if *by_version.entry(version).or_insert(value) != value {
                    return None;
                }
                installed_values.extend(version.map(|_| value));
            }
        }
        // An upgrade brings no local value.
        if has_local_value && installed_values.len() > 1 {
            return None;
        }
        installs.keys += 1;
        Some(name)
    }

    /// The apps that differ, and how many do not.
    pub fn differing(self, hosts: &[ArcStr], product: Option<&str>) -> (Vec<App>, usize) {
        let (mut same, mut apps) = (0, Vec::new());
        for (name, Installs { versions, by_host, keys }) in self.0 {
            let mut versions: Vec<_> =
                versions.into_iter().map(|version| Version { version, hosts: Vec::new() }).collect();
            let mut lacking = Vec::new();
            for (index, host) in hosts.iter().enumerate() {
                by_host.get(&index).map_or(&mut lacking, |&place| &mut versions[place].hosts).push(host.clone());
            }
            versions.sort_by_key(|version| version.hosts.len());
            if versions.len() > 1 || !lacking.is_empty() {
                apps.push(App { name, versions, lacking, keys });
            } else if Some(&*name) != product {
                same += 1;
            }
        }
        apps.sort_by_key(|app| Some(&*app.name) != product);
        (apps, same)
    }
}
