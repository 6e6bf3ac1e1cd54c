//! What lies on a client, a peer or a member after a push.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::super::apps::{Apps, apps_in, disabled_by, folders_in};
use super::super::confs::PER_APP;
use super::super::layout::{Layout, Parts, SHCLUSTER_USERS, SYSTEM};
use super::super::owner::{Owner, OwnerKind, Placement, Side};
use super::super::tree::confs_of;
use super::Fleet;
use super::matching::{Grant, Verdict};
use super::server::{Server, Target};
use crate::model::{Error, Origin, Result};
use crate::source::{Reader, join};

/// A stock cluster manager has only this app, with only a default indexes.conf.
pub const STOCK_BUNDLE_APP: &str = "_cluster";

const fn placed(written: Side, installed: Side) -> Placement {
    Placement { written, installed }
}

#[derive(Clone, Copy, PartialEq)]
pub enum PushMode {
    MergeToDefault,
    Full,
    LocalOnly,
    DefaultOnly,
}

impl PushMode {
    const ALL: [PushMode; 4] = [PushMode::MergeToDefault, PushMode::Full, PushMode::LocalOnly, PushMode::DefaultOnly];

    pub fn name(self) -> &'static str {
        match self {
            PushMode::MergeToDefault => "merge_to_default",
            PushMode::Full => "full",
            PushMode::LocalOnly => "local_only",
            PushMode::DefaultOnly => "default_only",
        }
    }

    pub fn placements(self) -> &'static [Placement] {
        const LOCAL: Placement = placed(Side::Local, Side::Local);
        const DEFAULT: Placement = placed(Side::Default, Side::Default);
        const LOCAL_AS_DEFAULT: Placement = placed(Side::Local, Side::Default);
        match self {
            PushMode::MergeToDefault => &[LOCAL_AS_DEFAULT, DEFAULT],
            PushMode::Full => &[LOCAL, DEFAULT],
            PushMode::LocalOnly => &[LOCAL],
            PushMode::DefaultOnly => &[DEFAULT],
        }
    }

    /// With the line that chooses it, if one does.
    pub fn of(reader: &Reader, app: &Owner) -> Result<(PushMode, Option<Origin>)> {
        let whole = Owner { placements: PushMode::Full.placements(), ..app.clone() };
        let deployer =
            Owner { placements: PushMode::LocalOnly.placements(), ..Owner::clone(&Layout::system_at(SYSTEM)) };
        for owner in [whole, deployer] {
            for file in owner.read(reader, PER_APP)? {
                let Some(setting) = file.get("shclustering", "deployer_push_mode") else { continue };
                let origin = file.origin(setting.line);
                return match PushMode::ALL.into_iter().find(|mode| setting.value == *mode.name()) {
                    Some(mode) => Ok((mode, Some(origin))),
                    None => Err(Error::invalid(
                        &origin,
                        "deployer_push_mode must be merge_to_default, full, local_only or default_only",
                    )),
                };
            }
        }
        Ok((if app.is_packaged() { PushMode::LocalOnly } else { PushMode::MergeToDefault }, None))
    }
}

/// One of each app, by name, from the classes that deploy it.
pub fn settle<'a>(reader: &Reader, grants: impl Iterator<Item = &'a Grant<'a>>) -> Vec<Arc<Owner>> {
    let mut grants: Vec<&Grant> = grants.collect();
    grants.sort_by_key(|grant| (&grant.deployment.app.name, grant.verdict != Verdict::Yes));
    let settle_one = |grants: &[&Grant]| {
        let (first, app) = (grants[0], &grants[0].deployment.app);
        let doubt =
            match (grants[1..].iter().find_map(|other| Some((other, clash(reader, first, other)?))), &first.verdict) {
                (Some((Grant { verdict: Verdict::Unknown(doubt), .. }, _)), _) => Error::clone(doubt),
                (Some((_, clash)), _) => clash,
                // It takes no part, whether or not it is there.
                (None, _) if matches!(app.imposed_state, Some((false, _))) => return app.clone(),
                (None, Verdict::Unknown(doubt)) => Error::clone(doubt),
                (None, _) => return app.clone(),
            };
        Arc::new(Owner { doubt: Some(doubt), ..Owner::clone(app) })
    };
    grants.chunk_by(|a, b| a.deployment.app.name == b.deployment.app.name).map(settle_one).collect()
}

/// Two classes that give one client the same app may disagree about it.
pub fn clash(reader: &Reader, first: &Grant, other: &Grant) -> Option<Error> {
    let [one, two] = [first, other].map(|grant| &grant.deployment.app);
    let what = if one.path != two.path {
        "from different folders"
    } else if disabled_by(reader, one).map(|line| line.is_some()) != disabled_by(reader, two).map(|line| line.is_some())
    {
        "in different states"
    } else {
        return None;
    };
    let line = |grant: &Grant| {
        grant.deployment.app.imposed_state.as_ref().map_or(&grant.deployment.origin, |(_, line)| line).clone()
    };
    let cause = format!(
        "the class {} here and the class {} at {} give one client the app {} {what}, and which of them wins is unknown",
        other.class.name,
        first.class.name,
        line(first),
        one.name
    );
    Some(Error::invalid(&line(other), cause))
}

impl Fleet {
    /// A pushed app takes the place of the base's namesake, unless it is a peer app or brings no default/.
    pub fn over_base(&self, reader: &Reader, mut parts: Parts) -> Result<Layout> {
        parts.is_elsewhere = true;
        let Some(base) = &self.base else { return Ok(Layout::new(parts)) };
        let pushed = parts.apps.len();
        for stock in &Apps::load(reader, base)?.all {
            let replaces = |app: &Arc<Owner>| {
                app.name == stock.name && !app.is_peer_app() && app.sides().any(|side| side == Side::Default)
            };
            if !parts.apps[..pushed].iter().any(replaces) {
                parts.apps.push(stock.clone());
            }
        }
        Ok(Layout::new(Parts {
            base: self.site.base.clone(),
            systems: base.parts.systems.clone(),
            version_file: base.parts.version_file.clone(),
            ..parts
        }))
    }

    pub fn client_layout(&self, reader: &Reader, grants: &[Grant], is_windows: bool) -> Result<Layout> {
        let apps = settle(reader, grants.iter().filter(|grant| grant.deployment.target == Target::Live));
        self.over_base(reader, Parts { apps, is_windows, ..Parts::default() })
    }

    /// The apps in `folders`, with those that the server sends to that place in place of their namesakes.
    fn staged(&self, reader: &Reader, folders: &[&String], target: Target) -> Result<Vec<Owner>> {
        let mut apps = BTreeMap::new();
        for folder in folders.iter().rev() {
            for name in apps_in(reader, folder)? {
                apps.insert((name.clone(), Some(folder)), Layout::app_at(join(folder, &name), &name));
            }
        }
        let server = self.server(reader)?;
        for app in settle(reader, server.relayed_to(target).iter()) {
            apps.retain(|(name, _), _| *name != app.name);
            apps.insert((app.name.clone(), None), Owner::clone(&app));
        }
        Ok(apps.into_values().collect())
    }

    /// `None` where the source feeds no peers.
    pub fn peers_layout(&self, reader: &Reader) -> Result<Option<Layout>> {
        let mut used = Vec::new();
        for folder in &self.site.manager_apps {
            if holds_more_than_stock(reader, folder)? {
                used.push(folder);
            }
        }
        if used.is_empty() && self.server(reader)?.relayed_to(Target::Peers).is_empty() {
            return Ok(None);
        }
        let refusal = match used[..] {
            [new, old] => {
                let cause = format!("{new} holds apps too, and Splunk refuses to push while both do; keep them in one");
                Some(Error::invalid(&Origin::new(old, 0), cause))
            }
            _ => None,
        };
        if used.is_empty() {
            used.extend(self.site.manager_apps.iter().find(|folder| reader.is_folder(folder) == Ok(true)));
        }
        let as_peer_app = |app: Owner| {
            let installed_at = Layout::peer_app_in("", &app.name).installed_at.clone();
            Arc::new(Owner { kind: OwnerKind::PeerApp, installed_at, doubt: refusal.clone().or(app.doubt), ..app })
        };
        let apps = self.staged(reader, &used, Target::Peers)?.into_iter().map(as_peer_app).collect();
        self.over_base(reader, Parts { apps, ..Parts::default() }).map(Some)
    }

    /// `None` where the source feeds no members.
    pub fn members_layout(&self, reader: &Reader) -> Result<Option<Layout>> {
        let staged = self.staged(reader, &[&self.site.shcluster_apps], Target::Members)?;
        if staged.is_empty() && folders_in(reader, SHCLUSTER_USERS)?.is_empty() {
            return Ok(None);
        }
        let pushed = |app: Owner| match PushMode::of(reader, &app) {
            Ok((mode, _)) => Arc::new(Owner { placements: mode.placements(), ..app }),
            Err(error) => Arc::new(Owner { doubt: Some(error), ..app }),
        };
        let apps = staged.into_iter().map(pushed).collect();
        self.over_base(reader, Parts { apps, users_folder: Some(SHCLUSTER_USERS.to_owned()), ..Parts::default() })
            .map(Some)
    }
}

impl Server {
    /// The apps that reach a cluster in two hops.
    pub fn relayed_to(&self, target: Target) -> Vec<Grant<'_>> {
        let mut grants = Vec::new();
        for class in &self.classes {
            if self.disabled_by.is_some() || self.takes_nobody(&class.filter) {
                continue;
            }
            for deployment in class.apps.iter().filter(|deployment| deployment.target == target) {
                if !deployment.filter.as_ref().is_some_and(|filter| self.takes_nobody(filter)) {
                    grants.push(Grant { class, deployment, verdict: Verdict::Yes });
                }
            }
        }
        grants
    }
}

fn holds_more_than_stock(reader: &Reader, folder: &str) -> Result<bool> {
    match &apps_in(reader, folder)?[..] {
        [] => Ok(false),
        [only] if only == STOCK_BUNDLE_APP => {
            let app = Layout::app_in(folder, only);
            let has_others = confs_of(reader, &app)?.0.iter().any(|conf| conf != "indexes");
            Ok(has_others || reader.kind(&app.conf_file(Side::Local, "indexes"))?.is_some())
        }
        _ => Ok(true),
    }
}
