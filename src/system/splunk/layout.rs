//! Where one host's configuration lies in a source. Only this file knows the names of an `etc`'s folders.
//!
//! A layout is a description, and making one reads nothing. Whatever is merged for a host is cached under
//! [`Layout::cache_key`], so hosts with equal layouts share their documents.

use std::sync::Arc;

use super::context::Context;
use super::owner::{Owner, OwnerKind, Side};
use crate::model::digest;
use crate::source::{join, split};

pub const SYSTEM: &str = "system";
pub const APPS: &str = "apps";
pub const VERSION_FILE: &str = "splunk.version";
pub const DEPLOYMENT_APPS: &str = "deployment-apps";
/// Today's name, then the one before Splunk 9.0.
pub const MANAGER_APPS: [&str; 2] = ["manager-apps", "master-apps"];
pub const SHCLUSTER_APPS: &str = "shcluster/apps";
pub const SHCLUSTER_USERS: &str = "shcluster/users";
/// Today's name, then the one before Splunk 9.0.
const PEER_APPS: [&str; 2] = ["peer-apps", "slave-apps"];
const USERS: &str = "users";

/// Any one of these makes a folder an `etc`.
pub const ETC_FOLDERS: [&str; 4] = [SYSTEM, APPS, PEER_APPS[0], PEER_APPS[1]];

/// Paths start at the top of the source. Among equals, the first outranks the rest.
#[derive(Clone, Debug, Default, Hash)]
pub struct Parts {
    pub systems: Vec<Arc<Owner>>,
    /// Apps that are named one by one, wherever they lie.
    pub apps: Vec<Arc<Owner>>,
    /// Each folder in these is an app.
    pub app_folders: Vec<String>,
    /// Each folder in the first of these that exists is a peer app.
    pub peer_folders: Vec<String>,
    pub users_folder: Option<String>,
    pub passwd: Option<String>,
    pub version_file: Option<String>,
    /// Folders of apps that this host keeps, and does not load.
    pub stores: Vec<Store>,
    /// The source is not this host's `etc`, so its place says nothing about `$SPLUNK_HOME`.
    pub is_elsewhere: bool,
    /// The stock `etc` that lies under what is pushed to this host.
    pub base: Option<String>,
    /// Known to be so, whatever the version file says.
    pub is_windows: bool,
}

#[derive(Clone, Debug, Hash)]
pub struct Store {
    pub path: String,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Purpose {
    DeploymentClients,
    ClusterPeers,
    SearchHeadMembers,
    Disabled,
}

pub struct Layout {
    pub parts: Parts,
    identity: String,
}

/// What a .conf or .meta file is to a host.
pub struct FileRole {
    pub owner: Arc<Owner>,
    pub side: Side,
    /// `None` for metadata.
    pub conf: Option<String>,
}

impl FileRole {
    /// A conf that an administrator edits. Splunk writes the learned app's.
    pub fn is_administrators(&self) -> bool {
        self.conf.is_some() && self.side == Side::Local && !self.owner.is_learned()
    }

    /// Whether Splunk's own packages have this file, so that an upgrade replaces it.
    pub fn is_packaged(&self) -> bool {
        self.side == Side::Default && self.owner.is_packaged()
    }
}

impl Layout {
    pub fn new(parts: Parts) -> Layout {
        Layout { identity: format!("{:032x} ", digest(&parts)), parts }
    }

    /// An `etc` at the top of the source.
    pub fn etc() -> Layout {
        let store = |path: &str, purpose| Store { path: path.to_owned(), purpose };
        Layout::new(Parts {
            systems: vec![Layout::system_at(SYSTEM)],
            apps: Vec::new(),
            app_folders: vec![APPS.to_owned()],
            peer_folders: PEER_APPS.map(str::to_owned).into(),
            users_folder: Some(USERS.to_owned()),
            passwd: Some("passwd".to_owned()),
            version_file: Some(VERSION_FILE.to_owned()),
            stores: vec![
                store(DEPLOYMENT_APPS, Purpose::DeploymentClients),
                store(MANAGER_APPS[0], Purpose::ClusterPeers),
                store(MANAGER_APPS[1], Purpose::ClusterPeers),
                store(SHCLUSTER_APPS, Purpose::SearchHeadMembers),
                store("disabled-apps", Purpose::Disabled),
            ],
            ..Parts::default()
        })
    }

    /// This host's system, with the apps in `folder` for its peer apps.
    pub fn with_bundle(&self, folder: &str) -> Layout {
        Layout::new(Parts { peer_folders: vec![folder.to_owned()], users_folder: None, ..self.parts.clone() })
    }

    pub fn system_at(path: &str) -> Arc<Owner> {
        Owner::new(OwnerKind::System, SYSTEM, path.to_owned(), SYSTEM.to_owned()).into()
    }

    pub fn app_in(folder: &str, name: &str) -> Arc<Owner> {
        Layout::app_at(join(folder, name), name).into()
    }

    pub fn app_at(path: String, name: &str) -> Owner {
        Owner::new(OwnerKind::App, name, path, join(APPS, name))
    }

    pub fn peer_app_in(folder: &str, name: &str) -> Arc<Owner> {
        let installed_in = if split(folder).1 == PEER_APPS[1] { PEER_APPS[1] } else { PEER_APPS[0] };
        Owner::new(OwnerKind::PeerApp, name, join(folder, name), join(installed_in, name)).into()
    }

    /// Then many hosts have it, and none of it is the owner's to correct.
    pub fn is_from_base(&self, owner: &Owner) -> bool {
        self.parts.base.as_ref().is_some_and(|base| crate::source::inside(&owner.path, base).is_some())
    }

    pub fn is_same(&self, other: &Layout) -> bool {
        self.identity == other.identity
    }

    pub fn cache_key(&self, key: &str) -> String {
        [&self.identity, key].concat()
    }

    pub fn user_folder(&self, user: &str) -> Option<String> {
        Some(join(self.parts.users_folder.as_ref()?, user))
    }

    /// A user's own files for one app, whether or not there are any.
    pub fn user_in_app(&self, user: &str, app: &str) -> Option<Arc<Owner>> {
        let path = join(&self.user_folder(user)?, app);
        Some(Owner::new(OwnerKind::User(user.to_owned()), app, path, format!("{USERS}/{user}/{app}")).into())
    }

    /// The user's own files in a context that has a user.
    pub fn user_in(&self, context: Context) -> Option<Arc<Owner>> {
        self.user_in_app(context.user()?, context.app()?)
    }

    /// Where an app of this name lies, or would if it were installed.
    pub fn app_named(&self, name: &str) -> Option<Arc<Owner>> {
        match self.parts.apps.iter().find(|app| app.name == name) {
            Some(app) => Some(app.clone()),
            None => Some(Layout::app_in(self.parts.app_folders.first()?, name)),
        }
    }

    /// `None` for a file that no context of this host reads.
    pub fn role_of(&self, file: &str) -> Option<FileRole> {
        let (folder, name) = split(file);
        let (owner_path, folder_name) = split(folder);
        let (side, conf) = Side::of_file(folder_name, name)?;
        Some(FileRole { owner: self.owner_at(owner_path)?, side, conf: conf.map(str::to_owned) })
    }

    /// A file's path below the `etc` of the host that runs it.
    pub fn installed_path(&self, file: &str) -> String {
        let (folder, name) = split(file);
        let (owner_path, folder_name) = split(folder);
        match self.owner_at(owner_path) {
            Some(owner) => format!("{}/{folder_name}/{name}", owner.installed_at),
            None => file.to_owned(),
        }
    }

    /// Whether a file lies among the apps that were moved away to disable them.
    pub fn is_set_aside(&self, file: &str) -> bool {
        let mut stores = self.parts.stores.iter();
        stores.any(|store| store.purpose == Purpose::Disabled && crate::source::inside(file, &store.path).is_some())
    }

    pub fn owner_at(&self, path: &str) -> Option<Arc<Owner>> {
        let Parts { systems, apps, app_folders, peer_folders, users_folder, .. } = &self.parts;
        if let Some(owner) = systems.iter().chain(apps).find(|owner| owner.path == path) {
            return Some(owner.clone());
        }
        let (parent, name) = split(path);
        if name.is_empty() {
            return None;
        }
        if app_folders.iter().any(|folder| folder == parent) {
            return Some(Layout::app_in(parent, name));
        }
        if peer_folders.iter().any(|folder| folder == parent) {
            return Some(Layout::peer_app_in(parent, name));
        }
        let (grandparent, user) = split(parent);
        if users_folder.as_deref() == Some(grandparent) { self.user_in_app(user, name) } else { None }
    }
}
