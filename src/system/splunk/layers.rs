//! Which folders a context reads, in what order, and why one outranks another. Nothing here merges.

use std::cmp::Reverse;
use std::sync::Arc;

use super::apps::{self, Apps};
use super::context::Context;
use super::layout::Layout;
use super::owner::{Owner, Placement, Side, read_conf};
use crate::model::{Level, Reason, Result, Rule, Text, Weigh};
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
    pub fn level(self) -> Level {
        Level::new(self as u32, self.label())
    }

    fn label(self) -> &'static str {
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
    pub owner: Arc<Owner>,
    pub side: Side,
    pub tier: Tier,
}

impl Folder {
    fn new(owner: &Arc<Owner>, placement: Placement, context: Context) -> Folder {
        let (local, default) = match context.app() {
            _ if owner.is_system() => (Tier::SystemLocal, Tier::SystemDefault),
            _ if owner.is_users() => (Tier::User, Tier::User),
            Some(app) if app == owner.name => (Tier::OwnApp, Tier::OwnApp),
            Some(_) if owner.is_learned() => (Tier::ExportedLearned, Tier::ExportedLearned),
            Some(_) => (Tier::OtherApp, Tier::OtherApp),
            None if owner.is_learned() => (Tier::LearnedLocal, Tier::LearnedDefault),
            None if owner.is_peer_app() => (Tier::PeerLocal, Tier::PeerDefault),
            None => (Tier::AppLocal, Tier::AppDefault),
        };
        let tier = if placement.installed == Side::Local { local } else { default };
        Folder { owner: owner.clone(), side: placement.written, tier }
    }

    pub fn file(&self, conf: &str) -> String {
        self.owner.conf_file(self.side, conf)
    }

    /// The rule by which a setting here beats one in `loser`.
    pub fn outranks(&self, loser: &Folder) -> Reason {
        let (name, other) = (&self.owner.name, &loser.owner.name);
        let is_one_owner = self.owner.path == loser.owner.path;
        match (self.tier, loser.tier) {
            _ if is_one_owner && self.side == loser.side => "repeated later in the same file".into(),
            (a, b) if a == b && is_one_owner => "local outranks default in the same app".into(),
            (a, b) if a == b && name == other && self.owner.kind != loser.owner.kind => {
                "a peer app outranks its namesake in apps/".into()
            }
            (a, b) if a == b && name == other => format!("{} lies over {}", self.owner.path, loser.owner.path).into(),
            (Tier::OtherApp, Tier::OtherApp) => Reason::new(
                Rule::NameOrder,
                format!("{name} sorts after {other}, and among other apps' exports the last name wins"),
            ),
            (a, b) if a == b => Reason::new(Rule::NameOrder, format!("{name} sorts before {other}")),
            (winner, Tier::AppDefault) => format!("{} outranks any app's default", winner.label()).into(),
            (winner, Tier::AppLocal) => format!("{} outranks any app's local", winner.label()).into(),
            (winner, loser) => format!("{} outranks {}", winner.label(), loser.label()).into(),
        }
    }
}

/// An owner, and which of its two folders to read.
#[derive(Clone)]
pub struct Holder {
    pub owner: Arc<Owner>,
    has_local: bool,
    has_default: bool,
}

impl Holder {
    pub fn whole(owner: &Arc<Owner>) -> Holder {
        Holder { owner: owner.clone(), has_local: true, has_default: true }
    }

    pub fn folders(&self, context: Context) -> impl Iterator<Item = Folder> {
        let exists = |placement: &&Placement| match placement.written {
            Side::Local => self.has_local,
            Side::Default => self.has_default,
        };
        self.owner.placements.iter().filter(exists).map(move |placement| Folder::new(&self.owner, *placement, context))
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
    pub fn load(reader: &Reader, layout: &Layout, conf: &str) -> Result<Arc<Holders>> {
        reader.cached(&layout.cache_key(conf), |reader| {
            let mut holders = Vec::new();
            for app in &Apps::load(reader, layout)?.all {
                // A file that can't even be looked at counts as there, so that reading it gives the error.
                let has = |side| {
                    app.sides().any(|own| own == side) && !matches!(reader.kind(&app.conf_file(side, conf)), Ok(None))
                };
                let (has_local, has_default) = (has(Side::Local), has(Side::Default));
                if (has_local || has_default) && apps::disabled_by(reader, app)?.is_none() {
                    holders.push(Holder { owner: app.clone(), has_local, has_default });
                }
            }
            Ok(Holders(holders))
        })
    }

    pub fn named(&self, name: &str) -> &[Holder] {
        let start = self.0.partition_point(|holder| holder.owner.name.as_str() < name);
        &self.0[start..self.0.partition_point(|holder| holder.owner.name.as_str() <= name)]
    }
}

/// The folders of `holders`, of the system and of the user, highest first. `holders` come in the order of [`Apps`].
pub fn rank<'a>(layout: &Layout, context: Context, holders: impl IntoIterator<Item = &'a Holder>) -> Vec<Folder> {
    let mut folders: Vec<Folder> = holders.into_iter().flat_map(|holder| holder.folders(context)).collect();
    if context != Context::Global {
        folders.sort_by(|a, b| Reverse(&a.owner.name).cmp(&Reverse(&b.owner.name)));
    }
    for owner in layout.parts.systems.iter().chain(&layout.user_in(context)) {
        folders.extend(Holder::whole(owner).folders(context));
    }
    folders.sort_by_key(|folder| folder.tier);
    folders
}

/// Every folder of a context, whether or not it exists.
pub fn every_folder(reader: &Reader, layout: &Layout, context: Context) -> Result<Vec<Folder>> {
    let holders: Vec<Holder> =
        apps::listed(reader, &Apps::load(reader, layout)?.all).iter().map(Holder::whole).collect();
    Ok(rank(layout, context, &holders))
}

/// One setting in the global context, from the files that can be read, without merging the rest.
pub fn global_setting(reader: &Reader, layout: &Layout, conf: &str, stanza: &str, key: &str) -> Option<Text> {
    let holders = Holders::load(reader, layout, conf).ok();
    let folders = rank(layout, Context::Global, holders.iter().flat_map(|holders| &holders.0));
    folders.iter().find_map(|folder| Some(read_conf(reader, &folder.file(conf)).ok()??.get(stanza, key)?.value.clone()))
}
