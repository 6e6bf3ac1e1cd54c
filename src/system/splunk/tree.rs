//! What the tree holds: which paths exist, what each folder lists, and which views cover it all.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::apps::{self, App, Apps};
use super::context::{ANY_APP, Context, PER_APP, Place, conf_name, is_global_only};
use super::layers::Holders;
use super::metadata::Metadata;
use super::resolve::has_user_file;
use super::users::folders_in;
use super::{Splunk, read_conf};
use crate::model::{Result, Text, Weigh, nearest};
use crate::source::{Kind, Reader};
use crate::system::{Listing, Surveyed};

#[derive(Default)]
pub struct Confs(pub BTreeSet<String>);

impl Weigh for Confs {
    fn weight(&self) -> usize {
        64 * self.0.len()
    }
}

/// The confs in the `local` and `default` of `system`, an app, or a user's folder for an app.
pub fn confs_of(reader: &Reader, owner: &str) -> Result<Arc<Confs>> {
    reader.cached(owner, |reader| {
        let files = [reader.list(&format!("{owner}/local"))?, reader.list(&format!("{owner}/default"))?];
        Ok(Confs(files.iter().flatten().filter_map(|entry| conf_name(&entry.name)).map(str::to_owned).collect()))
    })
}

/// The confs of the system and of every enabled app, or only those that an app may see without a file of its own.
fn shared_confs(reader: &Reader, exported_only: bool) -> Result<Arc<Confs>> {
    reader.cached(if exported_only { "/exported" } else { "/all" }, |reader| {
        let mut confs = confs_of(reader, "system")?.0.clone();
        for app in apps::listed(reader, &Apps::load(reader)?.all) {
            // Metadata that can't be read fails the views that need it, and not the listing.
            let metadata = exported_only.then(|| Metadata::load(reader, &app.path).ok()).flatten();
            let is_shared = |conf: &&String| metadata.as_ref().is_none_or(|metadata| metadata.may_export(conf));
            confs.extend(confs_of(reader, &app.path)?.0.iter().filter(is_shared).cloned());
        }
        Ok(Confs(confs))
    })
}

fn is_app(reader: &Reader, name: &str) -> Result<bool> {
    Ok(!apps::listed(reader, Apps::load(reader)?.named(name)).is_empty())
}

impl Splunk {
    pub(super) fn find_place(&self, reader: &Reader, place: Place) -> Result<Option<Kind>> {
        let exists = match place {
            Place::Root => reader.is_folder("")?,
            Place::Apps | Place::Users => true,
            Place::User(user) => self.is_user(reader, user)?,
            Place::Folder(context) => self.has_context(reader, context)?,
            Place::View(context, conf) => {
                return Ok(
                    (self.has_context(reader, context)? && has_conf(reader, context, conf)).then_some(Kind::File)
                );
            }
        };
        Ok(exists.then_some(Kind::Folder))
    }

    fn has_context(&self, reader: &Reader, context: Context) -> Result<bool> {
        Ok(context.user().map_or(Ok(true), |user| self.is_user(reader, user))?
            && context.app().map_or(Ok(true), |app| is_app(reader, app))?)
    }

    pub(super) fn list_place(&self, reader: &Reader, place: Place) -> Result<Listing> {
        let existing = |paths: &[&str]| -> Vec<String> {
            paths.iter().filter(|path| reader.kind(path) != Ok(None)).map(|path| path.to_string()).collect()
        };
        Ok(match place {
            Place::Root => Listing::of(Kind::Folder, ["apps", "global", "users"]),
            Place::Apps => {
                let names = apps::listed(reader, &Apps::load(reader)?.all).into_iter().map(|app| app.name.clone());
                Listing::of(Kind::Folder, names).revealing(existing(&["apps", "peer-apps", "slave-apps"]))
            }
            Place::Users => Listing::of(Kind::Folder, self.users(reader)?).revealing(existing(&["users", "passwd"])),
            Place::User(user) => {
                Listing::of(Kind::Folder, apps_of(reader, user)?).revealing(existing(&[&format!("users/{user}")]))
            }
            Place::Folder(context) | Place::View(context, _) => {
                let mut confs = shared_confs(reader, context != Context::Global)?.0.clone();
                if let Some(app) = context.app() {
                    let apps = apps::listed(reader, Apps::load(reader)?.named(app));
                    for owner in apps.iter().map(|app| app.path.clone()).chain(context.user().map(|_| context.folder()))
                    {
                        confs.extend(confs_of(reader, &owner)?.0.iter().cloned());
                    }
                    confs.retain(|conf| !is_global_only(conf));
                }
                Listing::of(Kind::File, confs.into_iter().map(|conf| conf + ".conf"))
            }
        })
    }

    pub(super) fn explain_absence(&self, reader: &Reader, path: &str) -> Result<Option<String>> {
        let (app, file) = match path.split('/').collect::<Vec<_>>()[..] {
            ["apps", app, ref rest @ ..] => (app, rest.first().copied()),
            ["users", user, app, ref rest @ ..] if self.is_user(reader, user)? => (app, rest.first().copied()),
            _ => return Ok(None),
        };
        let apps = Apps::load(reader)?;
        let hint = |name: Option<String>| name.map(|name| format!("; did you mean {name}?"));
        if is_app(reader, app)? {
            let (confs, wanted) = (shared_confs(reader, false)?, file.unwrap_or_default());
            let near = nearest(wanted.rsplit_once('.').map_or(wanted, |(stem, _)| stem), &confs.0)
                .map(|conf| format!("{conf}.conf"));
            return Ok(hint(near).map(|hint| format!("there is no {path}{hint}")));
        }
        if let Some(origin) = apps.named(app).first().and_then(|app| app.disabled_by(reader).ok()?) {
            return Ok(Some(format!("the app {app} is disabled by {origin}, so it has no views")));
        }
        let near = nearest(app, apps.all.iter().map(|app| app.name.clone()));
        Ok(Some(format!(
            "there is no app {app}{}",
            hint(near).unwrap_or("; \"effectivefs ls apps\" lists them".into())
        )))
    }

    /// The global views, one for every app at once, and one for each app or user that has something of its own.
    pub(super) fn survey_contexts(&self, reader: &Reader) -> Result<Vec<Surveyed>> {
        let mut views = Vec::new();
        let mut add = |context: Context, conf: &str, narrowness| views.extend(surveyed(context, conf, narrowness));
        let (all, exported) = (shared_confs(reader, false)?, shared_confs(reader, true)?);
        all.0.iter().for_each(|conf| add(Context::Global, conf, 0));
        exported.0.iter().for_each(|conf| add(Context::App(ANY_APP), conf, 1));
        let owned = confs_by_app(reader)?;
        owned.iter().for_each(|(app, conf)| add(Context::App(&app.name), conf, 2));
        // For each set of roles, the apps' own views that no user with those roles has stood for yet.
        let mut uncovered = foldhash::HashMap::default();
        for user in &self.users(reader)? {
            for app in apps_of(reader, user)? {
                let context = Context::User { user, app: &app };
                confs_of(reader, &context.folder())?.0.iter().for_each(|conf| add(context, conf, 4));
            }
            let anywhere = Context::User { user, app: ANY_APP };
            let Some(roles) = self.roles_in(reader, anywhere)?.filter(|roles| !roles.sees_everything) else { continue };
            exported.0.iter().for_each(|conf| add(anywhere, conf, 3));
            uncovered.entry(roles).or_insert_with(|| owned.clone()).retain(|(app, conf)| {
                let context = Context::User { user, app: &app.name };
                add(context, conf, 4);
                has_user_file(reader, context, conf) == Ok(true)
            });
        }
        Ok(views)
    }
}

pub fn survey_user(reader: &Reader, user: &str) -> Result<Vec<Surveyed>> {
    let view = |(app, conf): &(Arc<App>, String)| surveyed(Context::User { user, app: &app.name }, conf, 4);
    Ok(confs_by_app(reader)?.iter().filter_map(view).collect())
}

fn surveyed(context: Context, conf: &str, narrowness: u8) -> Option<Surveyed> {
    let is_reported =
        if conf == PER_APP { narrowness == 2 } else { context == Context::Global || !is_global_only(conf) };
    is_reported.then(|| Surveyed { family: format!("{conf}.conf"), narrowness, path: context.view_path(conf) })
}

fn confs_by_app(reader: &Reader) -> Result<Vec<(Arc<App>, String)>> {
    let mut owned = Vec::new();
    for app in apps::listed(reader, &Apps::load(reader)?.all) {
        owned.extend(confs_of(reader, &app.path)?.0.iter().map(|conf| (app.clone(), conf.clone())));
    }
    Ok(owned)
}

/// Whether every enabled app has this stanza in a file of its own, so that none sees it as "any other app" would.
pub fn every_app_has(reader: &Reader, conf: &str, stanza: &Text) -> Result<bool> {
    let has = |app: &App, folder| {
        read_conf(reader, &format!("{}/{folder}/{conf}.conf", app.path))
            .is_ok_and(|file| file.is_some_and(|file| file.stanzas.contains_key(stanza)))
    };
    Ok(Apps::load(reader)?
        .all
        .iter()
        .all(|app| has(app, "default") || has(app, "local") || matches!(app.disabled_by(reader), Ok(Some(_)))))
}

/// The enabled apps in which a user has a folder.
fn apps_of(reader: &Reader, user: &str) -> Result<Vec<String>> {
    let enabled = |app: String| is_app(reader, &app).map(|is_app| is_app.then_some(app)).transpose();
    folders_in(reader, &format!("users/{user}"))?.into_iter().filter_map(enabled).collect()
}

/// A conf opens in every context once any layer has it. One that can't be ruled out exists, and fails when it is read.
pub fn has_conf(reader: &Reader, context: Context, conf: &str) -> bool {
    ["default", "local"].iter().any(|folder| reader.kind(&format!("system/{folder}/{conf}.conf")) != Ok(None))
        || Holders::load(reader, conf).map_or(true, |holders| !holders.0.is_empty())
        || has_user_file(reader, context, conf) != Ok(false)
}
