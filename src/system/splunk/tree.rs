//! What a host's tree holds: which paths exist, and what each folder lists.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::apps::{self, Apps};
use super::confs::{conf_name, is_global_only};
use super::context::{Context, Place, TOP_FOLDERS};
use super::host::Host;
use super::layers::Holders;
use super::metadata::Metadata;
use super::owner::Owner;
use crate::model::{Result, Weigh, nearest};
use crate::source::{Entry, Kind, Reader, join};
use crate::system::entries;

#[derive(Default)]
pub struct Confs(pub BTreeSet<String>);

impl Weigh for Confs {
    fn weight(&self) -> usize {
        64 * self.0.len()
    }
}

/// The confs in an owner's `local` and `default`.
pub fn confs_of(reader: &Reader, owner: &Owner) -> Result<Arc<Confs>> {
    reader.cached(&owner.cache_key(), |reader| {
        let mut confs = Confs::default();
        for side in owner.sides() {
            let files = reader.list(&join(&owner.path, side.name()))?;
            confs.0.extend(files.iter().filter_map(|entry| conf_name(&entry.name)).map(str::to_owned));
        }
        Ok(confs)
    })
}

impl Host {
    /// The confs of the system and of every enabled app.
    pub fn all_confs(&self, reader: &Reader) -> Result<Arc<Confs>> {
        reader.cached(&self.layout.cache_key("all"), |reader| {
            let mut confs = Confs::default();
            for owner in apps::shared_owners(reader, &self.layout)? {
                confs.0.extend(confs_of(reader, &owner)?.0.iter().cloned());
            }
            Ok(confs)
        })
    }

    /// The confs that an app may see without a file of its own.
    pub fn exported_confs(&self, reader: &Reader) -> Result<Arc<Confs>> {
        reader.cached(&self.layout.cache_key("exported"), |reader| {
            let mut confs = Confs::default();
            for owner in apps::shared_owners(reader, &self.layout)? {
                // Metadata that can't be read fails the views that need it, and not the listing.
                let metadata = if owner.is_system() { None } else { Metadata::load(reader, &owner).ok() };
                let is_shared = |conf: &&String| metadata.as_ref().is_none_or(|metadata| metadata.may_export(conf));
                confs.0.extend(confs_of(reader, &owner)?.0.iter().filter(is_shared).cloned());
            }
            Ok(confs)
        })
    }

    fn enabled_apps_named(&self, reader: &Reader, name: &str) -> Result<Vec<Arc<Owner>>> {
        Ok(apps::listed(reader, Apps::load(reader, &self.layout)?.named(name)))
    }

    pub fn is_app(&self, reader: &Reader, name: &str) -> Result<bool> {
        Ok(!self.enabled_apps_named(reader, name)?.is_empty())
    }

    pub fn find(&self, reader: &Reader, place: Place) -> Result<Option<Kind>> {
        let (exists, kind) = match place {
            Place::Root => (reader.is_folder("")?, Kind::Folder),
            Place::Apps | Place::Users => (true, Kind::Folder),
            Place::User(user) => (self.is_user(reader, user)?, Kind::Folder),
            Place::Folder(context) => (self.has_context(reader, context)?, Kind::Folder),
            Place::View(context, conf) => {
                (self.has_context(reader, context)? && self.has_conf(reader, context, conf), Kind::File)
            }
        };
        Ok(exists.then_some(kind))
    }

    pub fn has_context(&self, reader: &Reader, context: Context) -> Result<bool> {
        match context {
            Context::Global => Ok(true),
            Context::App(app) => self.is_app(reader, app),
            Context::User { user, app } => Ok(self.is_user(reader, user)? && self.is_app(reader, app)?),
        }
    }

    /// A conf opens in every context once any layer has it. One that can't be ruled out exists, and fails when it is read.
    pub fn has_conf(&self, reader: &Reader, context: Context, conf: &str) -> bool {
        let may_have = |system: &Arc<Owner>| {
            system.sides().rev().any(|side| reader.kind(&system.conf_file(side, conf)) != Ok(None))
        };
        self.is_made_up(reader, context, conf)
            || self.layout.parts.systems.iter().any(may_have)
            || Holders::load(reader, &self.layout, conf).map_or(true, |holders| !holders.0.is_empty())
            || self.has_user_file(reader, context, conf) != Ok(false)
    }

    pub fn list(&self, reader: &Reader, place: Place) -> Result<Vec<Entry>> {
        let names = |owners: Vec<Arc<Owner>>| entries(Kind::Folder, owners.iter().map(|owner| &owner.name));
        Ok(match place {
            Place::Root => entries(Kind::Folder, TOP_FOLDERS),
            Place::Folder(context) | Place::View(context, _) => {
                entries(Kind::File, self.confs_in(reader, context)?.into_iter().map(|conf| conf + ".conf"))
            }
            Place::Apps => names(apps::listed(reader, &Apps::load(reader, &self.layout)?.all)),
            Place::Users => entries(Kind::Folder, self.users(reader)?),
            Place::User(user) => names(self.enabled_owners_of_user(reader, user)?),
        })
    }

    fn confs_in(&self, reader: &Reader, context: Context) -> Result<BTreeSet<String>> {
        let Some(app) = context.app() else { return Ok(self.all_confs(reader)?.0.clone()) };
        let mut confs = self.exported_confs(reader)?.0.clone();
        for owner in self.enabled_apps_named(reader, app)?.into_iter().chain(self.layout.user_in(context)) {
            confs.extend(confs_of(reader, &owner)?.0.iter().cloned());
        }
        confs.retain(|conf| !is_global_only(conf));
        Ok(confs)
    }

    /// A user's folders for the apps that are enabled.
    pub fn enabled_owners_of_user(&self, reader: &Reader, user: &str) -> Result<Vec<Arc<Owner>>> {
        let mut enabled = Vec::new();
        for owner in self.owners_of_user(reader, user)? {
            if self.is_app(reader, &owner.name)? {
                enabled.push(owner);
            }
        }
        Ok(enabled)
    }

    /// Why a path in some app's context does not exist.
    pub fn explain_absence(&self, reader: &Reader, path: &str) -> Result<Option<String>> {
        let names: Vec<&str> = path.split('/').collect();
        let Some((context, rest)) = Context::parse(&names) else { return Ok(None) };
        let Some(app) = context.app() else { return Ok(None) };
        if let Some(user) = context.user()
            && !self.is_user(reader, user)?
        {
            return Ok(None);
        }
        if self.is_app(reader, app)? {
            let (confs, wanted) = (self.all_confs(reader)?, rest.first().copied().unwrap_or_default());
            let near = nearest(wanted.rsplit_once('.').map_or(wanted, |(stem, _)| stem), &confs.0);
            return Ok(near.map(|conf| format!("there is no {path}; did you mean {conf}.conf?")));
        }
        let apps = Apps::load(reader, &self.layout)?;
        if let Some(origin) = apps.named(app).first().and_then(|app| apps::disabled_by(reader, app).ok()?) {
            return Ok(Some(format!("the app {app} is disabled by {origin}, so it has no views")));
        }
        Ok(Some(match nearest(app, apps.all.iter().map(|app| &app.name)) {
            Some(near) => format!("there is no app {app}; did you mean {near}?"),
            None => format!("there is no app {app}; \"effectivefs ls apps\" lists them"),
        }))
    }
}
