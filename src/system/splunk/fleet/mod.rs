//! The hosts that a source feeds: deployment clients, cluster peers and search head cluster members.
//!
//! `stanzas`, `lists` and `serverclass` read serverclass.conf into a `server`, and `clients` reads the list of clients.
//! `matching` says what each client gets, and `layouts` turns that into a layout, from which views are made as for any
//! host. Nothing is read until a view needs it. The rest report on the whole fleet, by way of a `census`.

mod census;
mod check;
mod client;
mod clients;
mod combinations;
mod deployment;
mod explain;
mod fates;
mod layouts;
mod lists;
mod matching;
mod pattern;
mod rollout;
mod sample;
mod seat;
mod server;
mod serverclass;
mod stanzas;
mod table;
mod views;

use std::sync::Arc;

pub use deployment::Deployment;
pub(super) use fates::Fate;
pub(super) use rollout::rollout;
pub(super) use seat::{Group, Seat};
pub(super) use views::{at_seat, seated};

use super::layout::{APPS, Layout, Parts, SHCLUSTER_USERS, SYSTEM, VERSION_FILE};
use super::options::SplunkOptions;
use super::site::Site;
use crate::model::{Error, Result, Weigh, nearest};
use crate::source::{Changes, Reader, Source, join};
use client::Client;
use clients::Clients;
use server::Server;

pub struct Fleet {
    pub site: Site,
    /// What lies under every host that is fed.
    base: Option<Layout>,
    clients_file: Option<String>,
    given_clients: Vec<Client>,
    version: Option<serverclass::Version>,
    manager_classes: Vec<String>,
    deployer_classes: Vec<String>,
}

struct MaybeLayout(Option<Arc<Layout>>);

impl Weigh for MaybeLayout {
    fn weight(&self) -> usize {
        self.0.as_ref().map_or(0, |layout| size_of::<Layout>() + 64 * layout.parts.apps.len())
    }
}

impl Fleet {
    pub fn new(source: &Source, site: Site, options: &SplunkOptions) -> Result<Fleet> {
        let client = |text: &String| {
            Client::from_option(text).map_err(|cause| Error::Usage(format!("--client {text}: {cause}")))
        };
        let version = |text: &String| {
            serverclass::parse_version(text)
                .ok_or_else(|| Error::Usage(format!("--splunk-version {text} is no version, such as 9.4.3")))
        };
        let clients_file = options.clients.as_deref().map(|path| source.path_to(path));
        if let Some(path) = &clients_file
            && source.reader().kind(path)?.is_none()
        {
            return Err(no_list(path));
        }
        let base = site.base.as_ref().map(|base| {
            Layout::new(Parts {
                systems: vec![Layout::system_at(&join(base, SYSTEM))],
                app_folders: vec![join(base, APPS)],
                version_file: Some(join(base, VERSION_FILE)),
                ..Parts::default()
            })
        });
        Ok(Fleet {
            site,
            base,
            clients_file,
            given_clients: options.client.iter().map(client).collect::<Result<_>>()?,
            version: options.splunk_version.as_ref().map(version).transpose()?,
            manager_classes: options.manager_class.clone(),
            deployer_classes: options.deployer_class.clone(),
        })
    }

    fn server(&self, reader: &Reader) -> Result<Arc<Server>> {
        reader.cached("", |reader| serverclass::load(reader, self))
    }

    fn clients(&self, reader: &Reader) -> Result<Arc<Clients>> {
        reader.cached("", |reader| {
            let Some(path) = &self.clients_file else { return Clients::new(None, &self.given_clients) };
            let text = reader.read_text(path)?.ok_or_else(|| no_list(path))?;
            Clients::new(Some((path, &text.lossy())), &self.given_clients)
        })
    }

    fn has_clients(&self) -> bool {
        self.clients_file.is_some() || !self.given_clients.is_empty()
    }

    /// Whether an option names this file, or the base that it lies in.
    pub fn is_given(&self, file: &str) -> bool {
        self.site.is_in_base(file) || self.clients_file.as_deref() == Some(file)
    }

    fn has_same_base(&self, other: &Fleet, changes: &Changes) -> bool {
        self.site.base == other.site.base && self.site.base.iter().all(|base| changes.within(base).is_empty())
    }

    /// Whether a file says which clients there are, or which of them are in a class.
    pub fn is_list(&self, reader: &Reader, file: &str) -> bool {
        let is_named = |server: Arc<Server>| server.lists.iter().any(|list| list.file.as_deref() == Some(file));
        self.clients_file.as_deref() == Some(file) || self.server(reader).is_ok_and(is_named)
    }

    /// `None` if there is no such host.
    pub fn layout(&self, reader: &Reader, seat: Seat) -> Result<Option<Arc<Layout>>> {
        if seat == Seat::Own {
            return Ok(self.site.has_own_host.then(|| self.site.own.clone()));
        }
        let made =
            reader.cached(&seat.folder(), |reader| Ok(MaybeLayout(self.make_layout(reader, seat)?.map(Arc::new))))?;
        Ok(made.0.clone())
    }

    fn make_layout(&self, reader: &Reader, seat: Seat) -> Result<Option<Layout>> {
        match seat {
            Seat::Own => Ok(None),
            Seat::Peers => self.peers_layout(reader),
            Seat::Members => self.members_layout(reader),
            Seat::In(Group::Hosts, name) => {
                let (clients, server) = (self.clients(reader)?, self.server(reader)?);
                let Some(client) = clients.named(name).filter(|_| !server.classes.is_empty()) else { return Ok(None) };
                self.client_layout(reader, &server.matches(&server.traits(client)).apps, client.is_windows()).map(Some)
            }
            Seat::In(Group::Classes, name) => {
                let server = self.server(reader)?;
                let (name, only_app) =
                    name.split_once(seat::WITH_ONLY).map_or((name, None), |(name, app)| (name, Some(app)));
                let class = server.class(name);
                if class.is_none() && (name != seat::ANY_CLASS || server.classes.is_empty()) {
                    return Ok(None);
                }
                let mut grants = server.matches_class(class).apps;
                if let Some(app) = only_app {
                    grants.retain(|grant| {
                        grant.deployment.filter.is_none()
                            || grant.class.name != name
                            || grant.deployment.app.name == app
                    });
                }
                self.client_layout(reader, &grants, false).map(Some)
            }
            Seat::In(Group::LoneApps, name) => {
                if !self.names_in(reader, Group::LoneApps)?.iter().any(|app| app == name) {
                    return Ok(None);
                }
                let apps = vec![Layout::app_in(&self.site.deployment_apps, name)];
                self.over_base(reader, Parts { apps, ..Parts::default() }).map(Some)
            }
        }
    }

    /// The hosts in one of the folders that hold many.
    pub fn names_in(&self, reader: &Reader, group: Group) -> Result<Vec<String>> {
        let server = self.server(reader)?;
        let is_folder_name = |name: &&String| !name.contains(['/', '\0']) && !["", ".", ".."].contains(&name.as_str());
        Ok(match group {
            Group::Hosts if !server.classes.is_empty() => {
                self.clients(reader)?.all.iter().map(|client| client.name.clone()).collect()
            }
            Group::Classes => server.classes.iter().map(|class| &class.name).filter(is_folder_name).cloned().collect(),
            Group::LoneApps if server.classes.is_empty() && !self.site.has_own_host => {
                self.site.deployable_apps(reader)?
            }
            Group::Hosts | Group::LoneApps => Vec::new(),
        })
    }

    /// What can't be ruled out is there, so that looking inside gives the error.
    pub fn has_group(&self, reader: &Reader, group: Group) -> bool {
        match group {
            Group::Hosts => self.has_clients() && self.has_group(reader, Group::Classes),
            Group::Classes => !self.server(reader).is_ok_and(|server| server.classes.is_empty()),
            Group::LoneApps => self.names_in(reader, group).is_ok_and(|names| !names.is_empty()),
        }
    }

    pub fn has_cluster(&self, reader: &Reader, seat: Seat) -> bool {
        let folders = if seat == Seat::Peers {
            &self.site.manager_apps[..]
        } else {
            std::slice::from_ref(&self.site.shcluster_apps)
        };
        match self.layout(reader, seat) {
            Ok(layout) => layout.is_some(),
            Err(_) => folders.iter().any(|folder| reader.is_folder(folder) == Ok(true)),
        }
    }

    /// The folders that the fleet adds to the top of the tree.
    pub fn top_folders(&self, reader: &Reader) -> Vec<String> {
        let clusters = [Seat::Peers, Seat::Members].into_iter().filter(|seat| self.has_cluster(reader, *seat));
        let groups = Group::ALL.into_iter().filter(|group| self.has_group(reader, *group));
        let mut folders: Vec<String> = clusters.map(Seat::folder).collect();
        // These stand for no real host, so they are listed only where nothing else is.
        let has_clusters = !folders.is_empty();
        folders.extend(
            groups.filter(|group| !has_clusters || *group != Group::LoneApps).map(|group| group.folder().to_owned()),
        );
        folders
    }

    /// The clients in a class, or `None` if there is no such class.
    pub fn clients_in(&self, reader: &Reader, class: &str) -> Result<Option<Vec<String>>> {
        let (server, clients) = (self.server(reader)?, self.clients(reader)?);
        if server.class(class).is_none() {
            return Ok(None);
        }
        let mut names = Vec::new();
        for cohort in census::cohorts(&server, &clients) {
            match cohort.found.classes.iter().find(|(own, _)| own.name == class) {
                Some((_, matching::Verdict::Unknown(doubt))) => return Err(Error::clone(doubt)),
                Some(_) => names.extend(cohort.clients.iter().map(|client| client.name.clone())),
                None => {}
            }
        }
        names.sort_unstable();
        Ok(Some(names))
    }

    /// Why a host is not there, if there is more to say than that.
    pub fn why_no_host(&self, reader: &Reader, seat: Seat) -> Option<String> {
        let has_classes = self.has_group(reader, Group::Classes);
        Some(match seat {
            Seat::Own => {
                format!("this source is no host of its own; the views of those that it feeds are in {}", self.top_folders(reader).join(", "))
            }
            Seat::Peers if has_classes => "no app goes to cluster peers here; if the manager takes a class's apps into manager-apps by its own choice, name it with --manager-class".to_owned(),
            Seat::Members if has_classes => "no app goes to search head cluster members here; if the deployer takes a class's apps into shcluster/apps by its own choice, name it with --deployer-class".to_owned(),
            Seat::Peers => format!("there are no peers, since {} holds no apps", self.site.manager_apps[0]),
            Seat::Members => format!("there are no members, since {} holds no apps", self.site.shcluster_apps),
            Seat::In(Group::LoneApps, _) => return None,
            Seat::In(..) if !has_classes => "this source has no server classes; name their file with --serverclass".to_owned(),
            Seat::In(Group::Classes, _) => return None,
            Seat::In(Group::Hosts, _) if !self.has_clients() => {
                "no file on a server lists its clients; give them with --clients FILE, or one with --client NAME".to_owned()
            }
            Seat::In(Group::Hosts, name) => {
                let names = self.names_in(reader, Group::Hosts).ok()?;
                let is_short_for = |long: &&String| long.split('.').next().is_some_and(|short| short.eq_ignore_ascii_case(name));
                match names.iter().find(is_short_for).or_else(|| nearest(name, &names)) {
                    Some(near) => format!("there is no client {name}; did you mean {near}?"),
                    None => format!("there is no client {name}; add it with --client {name}"),
                }
            }
        })
    }

    /// Every folder that the source pushes apps from, as if one host had them all. It says what a file is, and no more.
    pub fn catalogue(&self) -> Layout {
        let site = &self.site;
        let base = self.base.as_ref().map(|base| base.parts.clone()).unwrap_or_default();
        Layout::new(Parts {
            systems: base.systems,
            app_folders: [vec![site.deployment_apps.clone(), site.shcluster_apps.clone()], base.app_folders].concat(),
            peer_folders: site.manager_apps.clone(),
            users_folder: Some(SHCLUSTER_USERS.to_owned()),
            ..Parts::default()
        })
    }
}

fn no_list(path: &str) -> Error {
    Error::unreadable(path, "there is no such list of clients")
}
