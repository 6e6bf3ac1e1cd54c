//! Splunk: `global/`, `apps/APP/` and `users/USER/APP/`.
//!
//! `layout` says where a host's folders are, and `layers` ranks them for a context. `merge` and `inherit` make a
//! document of their files, and `resolve` and `view` tie those steps together. The rest report on documents.
//! This file alone knows the `System` trait and its companions, and no file here imports it.

mod advice;
mod apps;
pub mod btool;
mod check;
mod compare;
mod confs;
mod context;
mod covering;
mod files;
mod home;
mod host;
mod inherit;
mod layers;
mod layout;
pub mod links;
mod merge;
mod metadata;
mod missing;
mod options;
mod owner;
mod parents;
pub mod props;
mod resolve;
mod roles;
mod secrets;
mod spec;
mod strays;
#[cfg(test)]
mod tests;
mod tree;
mod users;
mod view;
mod what_if;

use std::sync::Arc;

pub use files::is_configuration;
pub use options::SplunkOptions;
pub use what_if::LOCAL_FILES;

use super::compare::Comparison;
use super::options::Surroundings;
use super::{Cause, Contexts, CoveringView, Explainer, FileRole, FileRoles, System, Vendor, View};
use crate::model::secrets::Declared;
use crate::model::{Diagnostic, Document, Error, KeyPath, Layer, Origin, Result, Text, ViewPath, digest};
use crate::source::{Entry, Kind, Reader, Source};
use context::{ANY_APP, Context, Place};
use home::Home;
use host::Host;
use layout::Layout;

pub struct Splunk {
    host: Host,
    /// A whole installation, whose bundled apps are Splunk's. In a repository, an app named `search` is the owner's.
    is_installed: bool,
}

impl Splunk {
    pub fn new(source: &Source, options: &SplunkOptions, surroundings: &Surroundings) -> Splunk {
        let layout = Arc::new(Layout::etc());
        let is_installed =
            layout.parts.version_file.iter().any(|file| matches!(source.reader().kind(file), Ok(Some(_))));
        let home = Home::new(source, options.splunk_home.as_deref(), surroundings.is_compared);
        Splunk { host: Host { layout, home, given_roles: options.given_roles() }, is_installed }
    }

    /// The Splunk tree that `folder` is, or holds as $SPLUNK_HOME does.
    pub fn root_at(reader: &Reader, folder: &str) -> Result<Option<String>> {
        for root in [crate::source::join(folder, "etc"), folder.to_owned()] {
            if Splunk::is_at(reader, &root)? {
                return Ok(Some(root));
            }
        }
        Ok(None)
    }

    fn is_at(reader: &Reader, folder: &str) -> Result<bool> {
        // An Ansible project may well have a folder named apps.
        if reader.is_folder(&crate::source::join(folder, "group_vars"))? {
            return Ok(false);
        }
        for name in layout::ETC_FOLDERS {
            if reader.is_folder(&crate::source::join(folder, name))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The host at the top of the tree, for `btool` and `props`.
    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn btool_style(&self, reader: &Reader, conf: &str, document: &Document, debug: bool) -> Result<btool::Style> {
        self.host.btool_style(reader, conf, document, debug)
    }

    /// The host that a path in the tree belongs to, and the place in that host's tree.
    fn place_at<'a>(&self, path: &'a str) -> Result<(&Host, Place<'a>)> {
        Ok((&self.host, Place::parse(path).ok_or_else(|| Error::no_such_path(path))?))
    }

    fn view_at<'a>(&self, path: &'a str) -> Result<(&Host, Context<'a>, &'a str)> {
        match self.place_at(path)? {
            (host, Place::View(context, conf)) => Ok((host, context, conf)),
            _ => Err(Error::no_such_path(path)),
        }
    }

    /// Runs `work` on the place at `path`, with its user's name spelt as their folder is.
    fn in_place<T>(&self, reader: &Reader, path: &str, work: impl FnOnce(&Host, Place) -> Result<T>) -> Result<T> {
        let (host, place) = self.place_at(path)?;
        let Some(user) = place.user() else { return work(host, place) };
        match host.folder_name_of(reader, user)? {
            Some(name) => work(host, place.with_user(&name)),
            None => work(host, place),
        }
    }

    fn in_view<T>(
        &self,
        reader: &Reader,
        path: &str,
        work: impl FnOnce(&Host, Context, &str) -> Result<T>,
    ) -> Result<T> {
        self.in_place(reader, path, |host, place| match place {
            Place::View(context, conf) => work(host, context, conf),
            _ => Err(Error::no_such_path(path)),
        })
    }
}

impl System for Splunk {
    fn name(&self) -> &'static str {
        "splunk"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["conf"]
    }

    fn find(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Kind>> {
        match self.in_place(reader, path, |host, place| host.find(reader, place)) {
            Err(Error::NoSuchPath(_)) => Ok(None),
            found => found,
        }
    }

    fn list(&self, reader: &Reader, folder: &ViewPath) -> Result<Vec<Entry>> {
        self.in_place(reader, folder, |host, place| host.list(reader, place))
    }

    fn resolve(&self, reader: &Reader, path: &ViewPath) -> Result<View> {
        self.in_view(reader, path, |host, context, conf| host.view(reader, context, conf))
    }

    fn check(&self, reader: &Reader, done_with: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
        check::run(&self.host, reader, done_with)
    }

    fn declared_secrets(&self, reader: &Reader, path: &str) -> Declared {
        let conf = crate::source::split(path).1.trim_end_matches(".conf");
        secrets::declared(reader, &self.host.layout, conf)
    }

    fn contexts(&self) -> &dyn Contexts {
        self
    }

    fn explainer(&self) -> &dyn Explainer {
        self
    }

    fn files(&self) -> &dyn FileRoles {
        self
    }

    fn vendor(&self) -> &dyn Vendor {
        self
    }
}

impl Contexts for Splunk {
    fn family<'a>(&self, path: &'a ViewPath) -> &'a str {
        path.name()
    }

    fn covering_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        self.host.covering_views(reader)
    }

    fn partial_document(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Arc<Document>>> {
        self.in_view(reader, path, |host, context, conf| {
            let roles = host.roles_in(reader, context)?;
            host.own_share(reader, context, conf, roles.as_deref()).map(Some)
        })
    }

    fn comparison(&self, family: &str) -> Box<dyn Comparison> {
        Box::new(compare::ConfComparison::new(family.trim_end_matches(".conf")))
    }

    fn wider_views(&self, path: &ViewPath) -> Vec<ViewPath> {
        let Ok((_, context, conf)) = self.view_at(path) else { return Vec::new() };
        let apps = context.app().into_iter().flat_map(|app| [app, ANY_APP]);
        apps.map(|app| Context::App(app).view_path(conf)).filter(|wider| wider != path).collect()
    }

    fn stood_for(&self, reader: &Reader, path: &ViewPath) -> Option<Vec<ViewPath>> {
        let (host, context, conf) = self.view_at(path).ok().filter(|(_, context, _)| context.app() == Some(ANY_APP))?;
        host.in_each_app(reader, context, conf).ok()
    }

    fn is_personal(&self, path: &ViewPath) -> bool {
        self.place_at(path).is_ok_and(|(_, place)| place.user().is_some())
    }

    fn rights(&self, reader: &Reader) -> Result<Vec<(ViewPath, u128)>> {
        let rights = |user: String| {
            Ok((context::user_folder(&user).into(), digest(&self.host.restricted_roles(reader, &user)?)))
        };
        self.host.users(reader)?.into_iter().map(rights).collect()
    }

    fn views_for_person(&self, reader: &Reader, folder: &ViewPath) -> Result<Vec<CoveringView>> {
        match self.place_at(folder)? {
            (host, Place::User(user)) => host.views_of_user(reader, user),
            _ => Err(Error::no_such_path(folder)),
        }
    }
}

impl FileRoles for Splunk {
    fn file_role(&self, reader: &Reader, path: &str) -> FileRole {
        self.host.file_role(reader, path)
    }

    fn check_file(&self, reader: &Reader, path: &str) -> Vec<Diagnostic> {
        self.host.check_file(reader, path)
    }

    fn checks_left_out(&self, reader: &Reader) -> Result<Vec<String>> {
        self.host.checks_left_out(reader)
    }
}

impl Explainer for Splunk {
    fn parse_key(&self, reader: &Reader, view: &View, spelt: &[u8]) -> Result<KeyPath> {
        let (host, _, conf) = self.view_at(&view.path)?;
        host.key_in(reader, conf, &view.document, spelt)
    }

    fn deciding_view(&self, view: &View, key: &[Text]) -> Option<ViewPath> {
        let (_, context, conf) = self.view_at(&view.path).ok()?;
        let is_elsewhere = advice::is_decided_globally(context, conf, &view.document, key);
        if is_elsewhere { Some(Context::Global.view_path(conf)) } else { None }
    }

    fn why_no_path(&self, reader: &Reader, path: &ViewPath) -> Option<String> {
        self.host.explain_absence(reader, path).ok()?
    }

    fn layers(&self, reader: &Reader, view: &View) -> Result<Vec<Layer>> {
        let (host, context, conf) = self.view_at(&view.path)?;
        let contributing: foldhash::HashSet<&str> =
            view.document.layers.iter().filter(|layer| layer.contributes).map(|layer| &*layer.file).collect();
        let ranked = layers::every_folder(reader, &host.layout, context.effective_for(conf))?;
        let describe = |folder: layers::Folder| {
            let file = folder.file(conf);
            Layer { contributes: contributing.contains(&*file), file: file.into(), level: folder.tier.level() }
        };
        Ok(ranked.into_iter().map(describe).collect())
    }

    fn remarks(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Vec<Cause>> {
        let (host, context, conf) = self.view_at(&view.path)?;
        links::remarks(host, reader, context, conf, &view.document, key)
    }

    fn advice(&self, view: &View, key: &[Text]) -> Vec<String> {
        let Ok((host, context, conf)) = self.view_at(&view.path) else { return Vec::new() };
        advice::for_key(&host.layout, context, conf, &view.document, key)
    }

    fn why_missing(&self, reader: &Reader, path: &ViewPath, key: &[Text]) -> Result<Vec<Cause>> {
        self.in_view(reader, path, |host, context, conf| {
            missing::causes(host, reader, context.effective_for_key(conf, key), conf, key)
        })
    }
}

impl Vendor for Splunk {
    fn ships_files(&self) -> bool {
        true
    }

    fn rate(&self, finding: Diagnostic) -> Option<Diagnostic> {
        let is_shipped = self.is_shipped(&finding.origin);
        check::rate(&self.host.layout, finding, is_shipped)
    }

    fn is_shipped(&self, origin: &Origin) -> bool {
        let role = self.host.layout.role_of(&origin.file);
        role.is_some_and(|role| role.is_packaged() && (self.is_installed || role.owner.is_system()))
    }

    fn is_host_identity(&self, family: &str, key: &[Text]) -> bool {
        let [stanza, key] = key else { return false };
        matches!(
            (family, &**stanza, &**key),
            ("server.conf", b"general", b"serverName" | b"guid")
                | (
                    "server.conf",
                    _,
                    b"register_replication_address"
                        | b"register_forwarder_address"
                        | b"register_search_address"
                        | b"mgmt_uri"
                )
                | ("inputs.conf", b"default", b"host")
                | ("deploymentclient.conf", _, b"clientName")
                | ("telemetry.conf", _, b"deploymentID" | b"telemetrySalt")
        )
    }
}
