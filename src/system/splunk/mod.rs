//! Splunk: `global/`, `apps/APP/` and `users/USER/APP/`.

mod advice;
mod apps;
pub mod btool;
mod check;
mod compare;
mod context;
mod files;
mod host;
mod inherit;
mod layers;
mod merge;
mod metadata;
mod missing;
pub mod props;
mod resolve;
mod spec;
mod tree;
mod users;

use std::sync::Arc;

use super::{Cause, Listing, Settings, Surveyed, System, View};
use crate::format::conf::{self, ConfFile};
use crate::model::{Diagnostic, Document, Error, Layer, Origin, Result, SecretField, Secrets, Text, digest};
use crate::source::{Kind, Reader, Source};
use context::Place;
pub use files::is_configuration;
use host::Host;
use resolve::Extent;

/// What an upgrade keeps of an installed app.
pub const LOCAL_FILES: &[&str] = &["local", "metadata/local.meta"];

pub struct Splunk {
    host: Host,
    /// A whole installation, whose bundled apps are Splunk's. In a repository, an app named `search` is the owner's.
    is_installed: bool,
    given_roles: Vec<(String, Vec<String>)>,
}

impl Splunk {
    pub fn new(source: &Source, settings: &Settings) -> Splunk {
        let is_installed = matches!(source.reader().kind("splunk.version"), Ok(Some(_)));
        Splunk { host: Host::new(source, settings), is_installed, given_roles: settings.roles.clone() }
    }

    pub fn is_at(reader: &Reader, folder: &str) -> Result<bool> {
        // An Ansible project may well have a folder named apps.
        if reader.is_folder(&crate::source::join(folder, "group_vars"))? {
            return Ok(false);
        }
        for name in ["system", "apps", "peer-apps", "slave-apps"] {
            if reader.is_folder(&crate::source::join(folder, name))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn read_conf(reader: &Reader, path: &str) -> Result<Option<Arc<ConfFile>>> {
    reader.parsed(path, "conf", |path, bytes| Ok(conf::parse(path, bytes)))
}

fn view_at(path: &str) -> Result<(context::Context<'_>, &str)> {
    match Place::parse(path) {
        Some(Place::View(context, conf)) => Ok((context, conf)),
        _ => Err(Error::no_such_path(path)),
    }
}

impl System for Splunk {
    fn name(&self) -> &'static str {
        "splunk"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["conf"]
    }

    fn find(&self, reader: &Reader, path: &str) -> Result<Option<Kind>> {
        Place::parse(path).map_or(Ok(None), |place| self.find_place(reader, place))
    }

    fn list(&self, reader: &Reader, folder: &str) -> Result<Listing> {
        self.list_place(reader, Place::parse(folder).ok_or_else(|| Error::no_such_path(folder))?)
    }

    fn resolve(&self, reader: &Reader, path: &str) -> Result<View> {
        let (context, conf) = view_at(path)?;
        self.view(reader, context, conf)
    }

    fn check(&self, reader: &Reader, done_with: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
        check::run(self, reader, done_with)
    }

    fn rate(&self, finding: Diagnostic) -> Option<Diagnostic> {
        check::rate(self, finding)
    }

    fn survey(&self, reader: &Reader) -> Result<Vec<Surveyed>> {
        self.survey_contexts(reader)
    }

    fn rights(&self, reader: &Reader) -> Result<Vec<(String, u128)>> {
        let rights = |user: String| {
            let roles = self.roles_in(reader, context::Context::User { user: &user, app: context::ANY_APP })?;
            Ok((format!("users/{user}"), digest(&roles.filter(|roles| !roles.sees_everything))))
        };
        self.users(reader)?.into_iter().map(rights).collect()
    }

    fn survey_for(&self, reader: &Reader, folder: &str) -> Result<Vec<Surveyed>> {
        tree::survey_user(reader, crate::source::split(folder).1)
    }

    fn resolve_surveyed(&self, reader: &Reader, path: &str) -> Result<Option<Arc<Document>>> {
        let (context, conf) = view_at(path)?;
        if conf == context::PER_APP {
            return self.own_files_only(reader, context, conf).map(Some);
        }
        let roles = self.roles_in(reader, context)?;
        self.document(reader, context, conf, roles.as_deref(), Extent::OwnStanzas).map(Some)
    }

    fn wider_views(&self, path: &str) -> Vec<String> {
        let Ok((context, conf)) = view_at(path) else { return Vec::new() };
        let apps = context.app().into_iter().flat_map(|app| [app, context::ANY_APP]);
        apps.map(|app| context::Context::App(app).view_path(conf)).filter(|wider| wider != path).collect()
    }

    fn why_no_path(&self, reader: &Reader, path: &str) -> Option<String> {
        self.explain_absence(reader, path).ok()?
    }

    fn layers(&self, reader: &Reader, view: &View) -> Result<Vec<Layer>> {
        let (context, conf) = view_at(&view.path)?;
        let contributing: foldhash::HashSet<&str> =
            view.document.layers.iter().filter(|layer| layer.contributes).map(|layer| &*layer.file).collect();
        let ranked = layers::every_folder(reader, context.effective_for(conf))?;
        let describe = |folder: layers::Folder| {
            let file = folder.file(conf);
            Layer { contributes: contributing.contains(&*file), file: file.into(), level: folder.tier.label().into() }
        };
        Ok(ranked.into_iter().map(describe).collect())
    }

    /// A server.conf that can't be read leaves the built-in names, so that `explain` still works for other views.
    fn secrets(&self, reader: &Reader, path: &str) -> Secrets {
        let conf = crate::source::split(path).1.trim_end_matches(".conf");
        let declared = layers::global_setting(reader, "server", "general", "encrypt_fields").unwrap_or_default();
        let field = |field: &[u8]| {
            let mut parts =
                field.trim_ascii().strip_prefix(b"\"")?.strip_suffix(b"\"")?.splitn(3, |byte| *byte == b':');
            let (for_conf, stanza, key) = (parts.next()?, parts.next()?, parts.next()?);
            (for_conf == conf.as_bytes())
                .then(|| SecretField { stanza_prefix: stanza.trim_ascii().into(), key: key.into() })
        };
        Secrets { fields: declared.split(|byte| *byte == b',').filter_map(field).collect(), has_stanzas: true }
    }

    fn advice(&self, view: &View, key: &[Text]) -> Vec<String> {
        view_at(&view.path)
            .map(|(context, conf)| advice::for_key(context, conf, &view.document, key))
            .unwrap_or_default()
    }

    fn why_missing(&self, reader: &Reader, path: &str, key: &[Text]) -> Result<Vec<Cause>> {
        let (context, conf) = view_at(path)?;
        missing::causes(self, reader, context.effective_for(conf), conf, key)
    }

    fn is_shipped(&self, origin: &Origin) -> bool {
        layers::is_shipped(&origin.file) && (self.is_installed || origin.file.starts_with("system/"))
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
