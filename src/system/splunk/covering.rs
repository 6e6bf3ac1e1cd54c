//! The fewest views that together show every value that a host has, for reports on the whole of it.

use std::sync::Arc;

use super::apps::{self, Apps};
use super::confs::{PER_APP, varies_by_context};
use super::context::{ANY_APP, Context};
use super::host::Host;
use super::links::permissions::PERMISSIONS;
use super::owner::Owner;
use super::tree::confs_of;
use crate::model::{Result, ViewPath};
use crate::source::Reader;
use crate::system::CoveringView;

impl Host {
    /// The global views, one for every app at once, and one for each app or user that has something of its own.
    pub fn covering_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        self.covering_views_of(reader, &|_| true)
    }

    /// Likewise, for some confs only.
    pub fn covering_views_of(&self, reader: &Reader, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<CoveringView>> {
        let mut views = Vec::new();
        let mut add = |context: Context, conf: &str| {
            if is_wanted(conf) {
                views.extend(covering_view(context, conf));
            }
        };
        let (exported, mut app_confs) = (self.exported_confs(reader)?, self.app_confs(reader)?);
        app_confs.retain(|(_, conf)| is_wanted(conf));
        for conf in &self.all_confs(reader)?.0 {
            add(Context::Global, conf);
        }
        for conf in &exported.0 {
            add(Context::App(ANY_APP), conf);
        }
        for (app, conf) in &app_confs {
            add(app.context(), conf);
        }
        for app in apps::listed(reader, &Apps::load(reader, &self.layout)?.all) {
            if app.sides().any(|side| reader.kind(&app.metadata_file(side)) != Ok(None)) {
                add(app.context(), PERMISSIONS);
            }
        }
        // For each set of roles, the apps' own views that no user with those roles has stood for yet.
        let mut uncovered = foldhash::HashMap::default();
        for user in &self.users(reader)? {
            for owner in self.enabled_owners_of_user(reader, user)? {
                for conf in &confs_of(reader, &owner)?.0 {
                    add(owner.context(), conf);
                }
            }
            let Some(roles) = self.restricted_roles(reader, user)? else { continue };
            for conf in &exported.0 {
                add(Context::User { user, app: ANY_APP }, conf);
            }
            uncovered.entry(roles).or_insert_with(|| app_confs.clone()).retain(|(app, conf)| {
                let context = Context::User { user, app: &app.name };
                add(context, conf);
                self.has_user_file(reader, context, conf) == Ok(true)
            });
        }
        Ok(views)
    }

    /// One user's view of each app's own confs.
    pub fn views_of_user(&self, reader: &Reader, user: &str) -> Result<Vec<CoveringView>> {
        let view = |(app, conf): &(Arc<Owner>, String)| covering_view(Context::User { user, app: &app.name }, conf);
        Ok(self.app_confs(reader)?.iter().filter_map(view).collect())
    }

    fn app_confs(&self, reader: &Reader) -> Result<Vec<(Arc<Owner>, String)>> {
        let mut pairs = Vec::new();
        for app in apps::listed(reader, &Apps::load(reader, &self.layout)?.all) {
            pairs.extend(confs_of(reader, &app)?.0.iter().map(|conf| (app.clone(), conf.clone())));
        }
        Ok(pairs)
    }

    /// The same view in each enabled app, for a context that stands for every app.
    pub fn in_each_app(&self, reader: &Reader, context: Context, conf: &str) -> Result<Vec<ViewPath>> {
        let in_app = |app: &Arc<Owner>| match context.user() {
            Some(user) => Context::User { user, app: &app.name }.view_path(conf),
            None => Context::App(&app.name).view_path(conf),
        };
        Ok(apps::listed(reader, &Apps::load(reader, &self.layout)?.all).iter().map(in_app).collect())
    }
}

fn covering_view(context: Context, conf: &str) -> Option<CoveringView> {
    let (narrowness, is_one_app) = match context {
        Context::Global => (0, false),
        Context::App(ANY_APP) => (1, false),
        Context::App(_) => (2, true),
        Context::User { app: ANY_APP, .. } => (3, false),
        Context::User { .. } => (4, false),
    };
    let is_reported = if conf == PER_APP { is_one_app } else { context == Context::Global || varies_by_context(conf) };
    if !is_reported {
        return None;
    }
    Some(CoveringView { family: format!("{conf}.conf"), narrowness, path: context.view_path(conf) })
}
