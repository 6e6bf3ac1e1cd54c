//! What kind of Splunk source this is, and where its parts lie. It is settled when the source is opened.

use std::path::Path;
use std::sync::Arc;

use super::apps::{apps_in, folders_in};
use super::confs::{conf_name, well_known};
use super::context::Context;
use super::layers::{self, Holders};
use super::layout::{
    APPS, DEPLOYMENT_APPS, ETC_FOLDERS, Layout, MANAGER_APPS, Parts, SHCLUSTER_APPS, SHCLUSTER_USERS, SYSTEM,
    VERSION_FILE,
};
use super::options::SplunkOptions;
use super::owner::{Side, read_conf};
use crate::model::{Error, Result};
use crate::source::{Kind, Reader, Source, inside, join};

pub const SERVERCLASS: &str = "serverclass";
const SERVERCLASS_FILE: &str = "serverclass.conf";

/// How sure the signs of a Splunk source must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// Folders or confs that have Splunk's own names.
    Strong,
    /// Any conf in a `default/` or `local/`.
    Weak,
}

/// Whether `folder` is an `etc`, an app, a folder of apps, or holds what is pushed to other hosts.
pub fn is_at(reader: &Reader, folder: &str, evidence: Evidence) -> Result<bool> {
    // An Ansible project may well have a folder named apps.
    if reader.is_folder(&join(folder, "group_vars"))? {
        return Ok(false);
    }
    let pushed = [DEPLOYMENT_APPS, MANAGER_APPS[0], MANAGER_APPS[1], SHCLUSTER_APPS, SHCLUSTER_USERS];
    for name in ETC_FOLDERS.into_iter().chain(pushed) {
        if reader.is_folder(&join(folder, name))? {
            return Ok(true);
        }
    }
    let holds_an_app = || {
        let names = folders_in(reader, folder).unwrap_or_default();
        names.iter().any(|name| is_app(reader, &join(folder, name), evidence))
    };
    Ok(reader.kind(&join(folder, SERVERCLASS_FILE))?.is_some() || is_app(reader, folder, evidence) || holds_an_app())
}

fn is_app(reader: &Reader, folder: &str, evidence: Evidence) -> bool {
    let files = Side::BOTH.into_iter().flat_map(|side| reader.list(&join(folder, side.name())).unwrap_or_default());
    let is_sign = |conf: &str| evidence == Evidence::Weak || well_known().any(|known| known == conf);
    files.into_iter().any(|file| conf_name(&file.name).is_some_and(is_sign))
}

pub struct Site {
    /// The host at the top of the tree. It has no files in a repository that only feeds other hosts.
    pub own: Arc<Layout>,
    pub has_own_host: bool,
    /// It has a system/default.
    pub is_installed: bool,
    /// The name of the app, in a source that is one app.
    pub only_app: Option<String>,
    /// A stock `etc`.
    pub base: Option<String>,
    /// Files that stand for serverclass.conf outside any layer, highest first. They need not exist.
    loose_serverclass: Vec<String>,
    /// The places whose layers may hold more of serverclass.conf. The first that has a class counts.
    servers: Vec<Arc<Layout>>,
    pub deployment_apps: String,
    pub manager_apps: Vec<String>,
    pub shcluster_apps: String,
}

impl Site {
    pub fn survey(source: &Source, options: &SplunkOptions, base: Option<String>) -> Result<Site> {
        let reader = &source.reader();
        let given = |path: &Option<std::path::PathBuf>, option| {
            path.as_deref().map(|path| given_path(source, path, option)).transpose()
        };
        let is_there = |path: &str| reader.is_folder(path) != Ok(false);
        let etc = Arc::new(Layout::etc());
        let is_installed = is_there(&join(SYSTEM, Side::Default.name()));
        let mut site = Site {
            own: etc.clone(),
            has_own_host: true,
            is_installed,
            only_app: None,
            base,
            loose_serverclass: Vec::new(),
            servers: vec![etc],
            deployment_apps: given(&options.deployment_apps, "deployment-apps")?.unwrap_or(DEPLOYMENT_APPS.into()),
            manager_apps: given(&options.manager_apps, "manager-apps")?
                .map_or(MANAGER_APPS.map(String::from).into(), |folder| vec![folder]),
            shcluster_apps: given(&options.shcluster_apps, "shcluster-apps")?.unwrap_or(SHCLUSTER_APPS.into()),
        };
        let serverclass = given(&options.serverclass, SERVERCLASS)?;
        if let Some(file) = &serverclass {
            (site.loose_serverclass, site.servers) = (vec![file.clone()], Vec::new());
        }
        if !is_installed {
            site.survey_repository(source, options, serverclass.is_some())?;
        }
        Ok(site)
    }

    fn survey_repository(
        &mut self,
        source: &Source,
        options: &SplunkOptions,
        is_serverclass_given: bool,
    ) -> Result<()> {
        let reader = &source.reader();
        let is_there = |path: &str| reader.is_folder(path) != Ok(false);
        let is_etc = ETC_FOLDERS.into_iter().any(is_there);
        let stores = self.manager_apps.iter().chain([&self.deployment_apps, &self.shcluster_apps]);
        let feeds_others = stores.map(String::as_str).chain([SHCLUSTER_USERS]).any(is_there);
        let mut own = Parts { is_elsewhere: !is_etc, ..self.own.parts.clone() };
        if !is_etc && !feeds_others && is_app(reader, "", Evidence::Weak) {
            let name = options.app_name.clone().or_else(|| source.folder_name()).unwrap_or("app".to_owned());
            own = Parts {
                apps: vec![Layout::app_at(String::new(), &name).into()],
                is_elsewhere: true,
                ..Parts::default()
            };
            (self.only_app, self.servers) = (Some(name), Vec::new());
        } else {
            let beside = if is_there(APPS) { APPS } else { "" };
            let has_store = options.deployment_apps.is_some() || is_there(&self.deployment_apps);
            if !is_serverclass_given {
                self.seek_serverclass(beside, has_store);
            }
            if !has_store && self.serverclass_files(reader).is_ok_and(|files| self.has_classes(reader, &files)) {
                beside.clone_into(&mut self.deployment_apps);
            } else if !is_etc && !feeds_others {
                own.app_folders = vec![String::new()];
            }
            let stores: Vec<&String> =
                self.manager_apps.iter().chain([&self.deployment_apps, &self.shcluster_apps]).collect();
            own.app_folders.retain(|folder| !stores.contains(&folder));
            let has_apps = own.app_folders.iter().chain(&own.peer_folders).any(|folder| is_there(folder));
            self.has_own_host = has_apps || is_there(SYSTEM);
        }
        if let Some(base) = &self.base
            && self.has_own_host
        {
            own.systems.push(Layout::system_at(&join(base, SYSTEM)));
            own.app_folders.push(join(base, APPS));
            own.version_file = Some(join(base, VERSION_FILE));
        }
        self.own = Arc::new(Layout::new(own));
        Ok(())
    }

    /// A repository keeps serverclass.conf beside its apps, among them, or inside one of them. One inside an app that
    /// is deployed may be meant for a second server, so it counts only where there is no other.
    fn seek_serverclass(&mut self, beside: &str, has_store: bool) {
        let (own, deployed) = if has_store { (Some(beside), &*self.deployment_apps) } else { (None, beside) };
        let mut folders = vec!["", Side::Local.name(), beside, deployed];
        folders.sort_unstable();
        folders.dedup();
        self.loose_serverclass = folders.iter().map(|folder| join(folder, SERVERCLASS_FILE)).collect();
        let with_apps_in = |folder: Option<&str>| {
            Arc::new(Layout::new(Parts {
                app_folders: folder.map(str::to_owned).into_iter().collect(),
                ..self.own.parts.clone()
            }))
        };
        self.servers = vec![with_apps_in(own), with_apps_in(Some(deployed))];
    }

    /// Splunk leaves an empty serverclass.conf in system/local, which makes no server of a host.
    fn has_classes(&self, reader: &Reader, files: &[String]) -> bool {
        let is_class = |name: &crate::model::Text| name.starts_with(b"serverClass:");
        files.iter().any(|path| match read_conf(reader, path) {
            Ok(Some(file)) => self.loose_serverclass.contains(path) || file.stanzas.keys().any(is_class),
            Ok(None) => false,
            Err(_) => self.loose_serverclass.contains(path),
        })
    }

    /// Highest first. They need not exist.
    pub fn serverclass_files(&self, reader: &Reader) -> Result<Vec<String>> {
        let mut files = self.loose_serverclass.clone();
        for layout in &self.servers {
            let ranked = layers::rank(layout, Context::Global, &Holders::load(reader, layout, SERVERCLASS)?.0);
            files.truncate(self.loose_serverclass.len());
            files.extend(ranked.iter().map(|folder| folder.file(SERVERCLASS)));
            if self.has_classes(reader, &files) {
                break;
            }
        }
        Ok(files)
    }

    /// Most hosts have nothing to deploy, and are spared a search of every app for server classes.
    pub fn may_be_a_server(&self, reader: &Reader) -> bool {
        let usual_file = Layout::system_at(SYSTEM).conf_file(Side::Local, SERVERCLASS);
        !self.has_own_host
            || !self.deployable_apps(reader).is_ok_and(|apps| apps.is_empty())
            || self.has_classes(reader, &[&self.loose_serverclass[..], &[usual_file]].concat())
    }

    /// Where a path that serverclass.conf gives lies in the source. `None` if that can't be told.
    pub fn locate(&self, reader: &Reader, written: &str) -> Option<String> {
        let written = written.trim().replace('\\', "/");
        let path = written.strip_prefix("$SPLUNK_HOME/").unwrap_or(&written).trim_end_matches('/');
        let is_absolute = path.starts_with(['/', '$']) || path.contains(":/");
        let in_etc = if is_absolute {
            path.strip_prefix("$SPLUNK_ETC/").or(path.rsplit_once("/etc/").map(|(_, rest)| rest))
        } else {
            path.trim_start_matches("./").strip_prefix("etc/")
        };
        if path.split('/').any(|name| name == "..") {
            return None;
        }
        let expected = match in_etc {
            Some(rest) => {
                Some(inside(rest, DEPLOYMENT_APPS).map_or(rest.to_owned(), |rest| join(&self.deployment_apps, rest)))
            }
            None if is_absolute => None,
            None if self.is_installed => Some(join("..", path)),
            None => None,
        };
        let exists = |path: &String| reader.kind(path) != Ok(None);
        if self.is_installed || expected.as_ref().is_some_and(exists) {
            return expected;
        }
        // A repository holds only the end of such a path.
        let ends = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        let whole = if is_absolute { None } else { Some(path) };
        whole.into_iter().chain(ends).filter(|end| !end.starts_with('/')).map(str::to_owned).find(exists).or(expected)
    }

    /// The apps that are there to be deployed.
    pub fn deployable_apps(&self, reader: &Reader) -> Result<Vec<String>> {
        apps_in(reader, &self.deployment_apps)
    }

    pub fn is_in_base(&self, file: &str) -> bool {
        self.base.as_ref().is_some_and(|base| inside(file, base).is_some())
    }
}

/// A revision may be older than the folder, and then has none.
fn given_path(source: &Source, path: &Path, option: &str) -> Result<String> {
    let inner = path
        .strip_prefix(&source.root)
        .map_or_else(|_| source.path_to(path), |inner| inner.to_string_lossy().into_owned());
    let wanted = if option == SERVERCLASS { Kind::File } else { Kind::Folder };
    if source.is_revision() || source.reader().kind(&inner)? == Some(wanted) {
        return Ok(inner);
    }
    let kind = if wanted == Kind::File { "file" } else { "folder" };
    Err(Error::Usage(format!("the option {option} names {}, and there is no such {kind}", path.display())))
}
