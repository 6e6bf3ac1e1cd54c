//! Which folders a context reads, in what order, and why one outranks another. Nothing here merges.

use std::cmp::Reverse;
use std::sync::Arc;

use arcstr::ArcStr;

use super::apps::{self, App, Apps};
use super::context::Context;
use super::read_conf;
use crate::model::{Reason, Result, Text, Weigh};
use crate::source::Reader;

/// Every rank of both orders, highest first. The global order and the app order share only the two system ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    User,
    OwnApp,
    OtherApp,
    ExportedLearned,
    PeerLocal,
    SystemLocal,
    AppLocal,
    LearnedLocal,
    PeerDefault,
    AppDefault,
    SystemDefault,
    LearnedDefault,
}

impl Tier {
    pub fn label(self) -> &'static str {
        match self {
            Tier::User => "the user's own file",
            Tier::OwnApp => "the current app",
            Tier::OtherApp => "another app's export",
            Tier::ExportedLearned => "the learned app's export",
            Tier::PeerLocal => "a peer app's local",
            Tier::SystemLocal => "system/local",
            Tier::AppLocal => "an app's local",
            Tier::LearnedLocal => "the learned app's local",
            Tier::PeerDefault => "a peer app's default",
            Tier::AppDefault => "an app's default",
            Tier::SystemDefault => "system/default",
            Tier::LearnedDefault => "the learned app's default",
        }
    }

    pub fn needs_export(self) -> bool {
        matches!(self, Tier::OtherApp | Tier::ExportedLearned)
    }
}

/// A `local` or `default` folder, at its rank in some context.
#[derive(Clone, Debug)]
pub struct Folder {
    /// `system`, `apps/NAME` or `users/USER/APP`.
    pub owner: ArcStr,
    pub is_local: bool,
    pub tier: Tier,
}

impl Folder {
    pub fn file(&self, conf: &str) -> String {
        [&*self.owner, if self.is_local { "/local/" } else { "/default/" }, conf, ".conf"].concat()
    }

    fn app_name(&self) -> &str {
        crate::source::split(&self.owner).1
    }

    /// The rule by which a setting here beats one in `loser`.
    pub fn outranks(&self, loser: &Folder) -> Reason {
        let (name, other) = (self.app_name(), loser.app_name());
        match (self.tier, loser.tier) {
            _ if self.owner == loser.owner && self.is_local == loser.is_local => {
                "repeated later in the same file".into()
            }
            (a, b) if a == b && self.owner == loser.owner => "local outranks default in the same app".into(),
            (a, b) if a == b && name == other => "a peer app outranks its namesake in apps/".into(),
            (Tier::OtherApp, Tier::OtherApp) => {
                Reason::by_name(format!("{name} sorts after {other}, and among other apps' exports the last name wins"))
            }
            (a, b) if a == b => Reason::by_name(format!("{name} sorts before {other}")),
            (winner, Tier::AppDefault) => format!("{} outranks any app's default", winner.label()).into(),
            (winner, Tier::AppLocal) => format!("{} outranks any app's local", winner.label()).into(),
            (winner, loser) => format!("{} outranks {}", winner.label(), loser.label()).into(),
        }
    }
}

/// An app, and which of its two folders to read.
#[derive(Clone)]
pub struct Holder {
    pub app: Arc<App>,
    pub has_local: bool,
    pub has_default: bool,
}

impl Holder {
    pub fn whole(app: &Arc<App>) -> Holder {
        Holder { app: app.clone(), has_local: true, has_default: true }
    }

    pub fn folders(&self, context: Context) -> impl Iterator<Item = Folder> + use<> {
        let owner: ArcStr = self.app.path.as_str().into();
        let is_learned = self.app.name == "learned" && !self.app.is_peer;
        let (local, default) = match context.app() {
            Some(app) if app == self.app.name => (Tier::OwnApp, Tier::OwnApp),
            Some(_) if is_learned => (Tier::ExportedLearned, Tier::ExportedLearned),
            Some(_) => (Tier::OtherApp, Tier::OtherApp),
            None if is_learned => (Tier::LearnedLocal, Tier::LearnedDefault),
            None if self.app.is_peer => (Tier::PeerLocal, Tier::PeerDefault),
            None => (Tier::AppLocal, Tier::AppDefault),
        };
        let folders = [(self.has_local, true, local), (self.has_default, false, default)];
        folders.into_iter().filter(|(exists, ..)| *exists).map(move |(_, is_local, tier)| Folder {
            owner: owner.clone(),
            is_local,
            tier,
        })
    }
}

/// The enabled apps that have a file for one conf, in the order of [`Apps`].
pub struct Holders(pub Vec<Holder>);

impl Weigh for Holders {
    fn weight(&self) -> usize {
        self.0.capacity() * size_of::<Holder>()
    }
}

impl Holders {
    pub fn load(reader: &Reader, conf: &str) -> Result<Arc<Holders>> {
        reader.cached(conf, |reader| {
            let mut holders = Vec::new();
            for app in &Apps::load(reader)?.all {
                // A file that can't even be looked at counts as there, so that reading it gives the error.
                let has = |folder| !matches!(reader.kind(&[&*app.path, folder, conf, ".conf"].concat()), Ok(None));
                let (has_local, has_default) = (has("/local/"), has("/default/"));
                if (has_local || has_default) && app.disabled_by(reader)?.is_none() {
                    holders.push(Holder { app: app.clone(), has_local, has_default });
                }
            }
            Ok(Holders(holders))
        })
    }

    pub fn named(&self, name: &str) -> &[Holder] {
        let start = self.0.partition_point(|holder| holder.app.name.as_str() < name);
        &self.0[start..self.0.partition_point(|holder| holder.app.name.as_str() <= name)]
    }
}

/// The folders of `holders`, of the system and of the user, highest first. `holders` come in the order of [`Apps`].
pub fn rank<'a>(context: Context, holders: impl IntoIterator<Item = &'a Holder>) -> Vec<Folder> {
    let pair = |owner: ArcStr, local, default| {
        [(true, local), (false, default)].map(|(is_local, tier)| Folder { owner: owner.clone(), is_local, tier })
    };
    let mut folders: Vec<Folder> = holders.into_iter().flat_map(|holder| holder.folders(context)).collect();
    if context != Context::Global {
        folders.sort_by(|a, b| Reverse(a.app_name()).cmp(&Reverse(b.app_name())));
    }
    folders.extend(pair("system".into(), Tier::SystemLocal, Tier::SystemDefault));
    if context.user().is_some() {
        folders.extend(pair(context.folder().into(), Tier::User, Tier::User));
    }
    folders.sort_by_key(|folder| folder.tier);
    folders
}

/// Every folder of a context, whether or not it exists.
pub fn every_folder(reader: &Reader, context: Context) -> Result<Vec<Folder>> {
    let holders: Vec<Holder> = apps::listed(reader, &Apps::load(reader)?.all).iter().map(Holder::whole).collect();
    Ok(rank(context, &holders))
}

/// One setting in the global context, from the files that can be read, without merging the rest.
pub fn global_setting(reader: &Reader, conf: &str, stanza: &str, key: &str) -> Option<Text> {
    let holders = Holders::load(reader, conf).ok();
    let folders = rank(Context::Global, holders.iter().flat_map(|holders| &holders.0));
    folders.iter().find_map(|folder| Some(read_conf(reader, &folder.file(conf)).ok()??.get(stanza, key)?.value.clone()))
}

/// Apps that come in Splunk's own packages.
const SHIPPED_APPS: &[&str] = &[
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

/// Whether a file comes in Splunk's own packages, so that an upgrade replaces it.
pub fn is_shipped(file: &str) -> bool {
    match file.split('/').collect::<Vec<_>>()[..] {
        ["system", "default", _] | ["system", "metadata", "default.meta"] => true,
        ["apps", app, "default", _] | ["apps", app, "metadata", "default.meta"] => {
            SHIPPED_APPS.contains(&app) || app.starts_with("splunk_essentials_")
        }
        _ => false,
    }
}
