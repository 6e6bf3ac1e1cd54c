//! A folder that holds `local/` and `default/`: the system, an app, or a user's files for one app.

use std::sync::Arc;

use super::confs::conf_name;
use super::context::Context;
use crate::format::conf::{self, ConfFile};
use crate::model::{Error, Origin, Result};
use crate::source::Reader;

const METADATA: &str = "metadata";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Local,
    Default,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Local, Side::Default];

    pub fn name(self) -> &'static str {
        match self {
            Side::Local => "local",
            Side::Default => "default",
        }
    }

    pub fn named(name: &str) -> Option<Side> {
        Side::BOTH.into_iter().find(|side| side.name() == name)
    }

    /// The side of the file `folder/name` in an owner, and its conf unless it is metadata.
    pub fn of_file<'a>(folder: &str, name: &'a str) -> Option<(Side, Option<&'a str>)> {
        if folder == METADATA {
            return Some((Side::named(name.strip_suffix(".meta")?)?, None));
        }
        Some((Side::named(folder)?, Some(conf_name(name)?)))
    }
}

/// One of an owner's two folders, and the side that it counts as on the host. A push may move it.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct Placement {
    pub written: Side,
    pub installed: Side,
}

const AS_WRITTEN: &[Placement] = &[
    Placement { written: Side::Local, installed: Side::Local },
    Placement { written: Side::Default, installed: Side::Default },
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OwnerKind {
    System,
    App,
    PeerApp,
    /// With the user's name.
    User(String),
}

#[derive(Clone, Debug, Hash)]
pub struct Owner {
    pub kind: OwnerKind,
    /// For a user's files, the app that they are for.
    pub name: String,
    /// In the source.
    pub path: String,
    /// Below the `etc` of the host that runs it.
    pub installed_at: String,
    /// The folders that reach the host, highest first.
    pub placements: &'static [Placement],
    /// Whether a line outside the app enables it, whatever its app.conf says.
    pub imposed_state: Option<(bool, Origin)>,
    /// Why it is not known whether the host runs it. The views that it would affect fail with this.
    pub doubt: Option<Error>,
}

impl Owner {
    pub fn new(kind: OwnerKind, name: &str, path: String, installed_at: String) -> Owner {
        Owner {
            kind,
            name: name.to_owned(),
            path,
            installed_at,
            placements: AS_WRITTEN,
            imposed_state: None,
            doubt: None,
        }
    }

    /// The folders to read, highest first.
    pub fn sides(&self) -> impl DoubleEndedIterator<Item = Side> + use<> {
        self.placements.iter().map(|placement| placement.written)
    }

    /// For what depends on this folder alone, and so is the same for every host that has it.
    pub fn cache_key(&self) -> String {
        self.sides().fold(self.path.clone(), |key, side| key + "\0" + side.name())
    }

    /// All that decides what it adds to a host's views. Which line gave it its state does not.
    pub fn effect(&self) -> impl std::hash::Hash + PartialEq {
        let state = self.imposed_state.as_ref().map(|(is_enabled, _)| *is_enabled);
        (&self.path, &self.installed_at, self.placements, state, self.doubt.is_some())
    }

    fn inside(&self, folder: &str, stem: &str, extension: &str) -> String {
        let slash = if self.path.is_empty() { "" } else { "/" };
        [&self.path, slash, folder, "/", stem, extension].concat()
    }

    pub fn conf_file(&self, side: Side, conf: &str) -> String {
        self.inside(side.name(), conf, ".conf")
    }

    pub fn metadata_file(&self, side: Side) -> String {
        self.inside(METADATA, side.name(), ".meta")
    }

    pub fn spec_file(&self, conf: &str) -> String {
        self.inside("README", conf, ".conf.spec")
    }

    /// Its files for one conf, highest first.
    pub fn read(&self, reader: &Reader, conf: &str) -> Result<Vec<Arc<ConfFile>>> {
        self.sides().filter_map(|side| read_conf(reader, &self.conf_file(side, conf)).transpose()).collect()
    }

    /// The context in which its files come first.
    pub fn context(&self) -> Context<'_> {
        match &self.kind {
            OwnerKind::System => Context::Global,
            OwnerKind::App | OwnerKind::PeerApp => Context::App(&self.name),
            OwnerKind::User(user) => Context::User { user, app: &self.name },
        }
    }

    pub fn is_system(&self) -> bool {
        self.kind == OwnerKind::System
    }

    pub fn is_peer_app(&self) -> bool {
        self.kind == OwnerKind::PeerApp
    }

    pub fn is_users(&self) -> bool {
        matches!(self.kind, OwnerKind::User(_))
    }

    pub fn is_learned(&self) -> bool {
        self.kind == OwnerKind::App && self.name == "learned"
    }

    /// Whether it comes in Splunk's own packages.
    pub fn is_packaged(&self) -> bool {
        match self.kind {
            OwnerKind::System => true,
            OwnerKind::App => PACKAGED_APPS.contains(&&*self.name) || self.name.starts_with("splunk_essentials_"),
            OwnerKind::PeerApp | OwnerKind::User(_) => false,
        }
    }
}

pub fn read_conf(reader: &Reader, path: &str) -> Result<Option<Arc<ConfFile>>> {
    reader.parsed(path, "conf", |path, bytes| Ok(conf::parse(path, bytes)))
}

const PACKAGED_APPS: &[&str] = &[
    "SplunkDeploymentServerConfig",
    "SplunkForwarder",
    "SplunkLightForwarder",
    "SplunkUniversalForwarder",
    "alert_logevent",
    "alert_webhook",
    "appsbrowser",
    "audit_trail",
    "gettingstarted",
    "introspection_generator_addon",
    "journald_input",
    "launcher",
    "learned",
    "legacy",
    "python_upgrade_readiness_app",
    "sample_app",
    "search",
    "splunk-dashboard-studio",
    "splunk-data-management",
    "splunk-rolling-upgrade",
    "splunk-visual-exporter",
    "splunk_app_for_splunk_o11y_cloud",
    "splunk_archiver",
    "splunk_assist",
    "splunk_gdi",
    "splunk_httpinput",
    "splunk_ingest_actions",
    "splunk_instrumentation",
    "splunk_internal_metrics",
    "splunk_metrics_workspace",
    "splunk_monitoring_console",
    "splunk_pipeline_builders",
    "splunk_rapid_diag",
    "splunk_secure_gateway",
    "user-prefs",
];
