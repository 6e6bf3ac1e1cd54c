//! Splunk: `global/`, `apps/APP/` and `users/USER/APP/`.
//!
//! `layout` says where a host's folders are, and `layers` ranks them for a context. `merge` and `inherit` make a
//! document of their files, and `resolve` and `view` tie those steps together. The rest report on documents.
//! This file alone knows the `System` trait and its companions, and no file here imports it.

mod advice;
mod apps;
pub mod btool;
mod catalogue;
mod check;
mod compare;
mod confs;
mod context;
mod covering;
mod files;
pub mod fleet;
mod home;
mod host;
mod hosts;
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
pub mod preview;
pub mod props;
mod resolve;
mod roles;
mod secrets;
mod site;
mod spec;
mod strays;
#[cfg(test)]
mod tests;
mod tree;
mod users;
mod view;
mod what_if;

use std::sync::Arc;

pub use files::is_likely_read;
pub use hosts::Splunk;
pub use options::SplunkOptions;
pub use site::Evidence;
pub use what_if::LOCAL_FILES;

use super::compare::Comparison;
use super::{Cause, Contexts, CoveringView, Explainer, FileRole, FileRoles, Scope, System, Vendor, View};
use crate::model::secrets::Declared;
use crate::model::{Diagnostic, Document, Error, KeyPath, Layer, Origin, Result, Text, ViewPath, digest};
use crate::source::{Entry, Kind, Reader};
use context::{ANY_APP, Context, Place, TOP_FOLDERS};
use fleet::{Group, Seat};
use hosts::parse_view;

impl Splunk {
    fn find_in_host(&self, reader: &Reader, path: &str) -> Result<Option<Kind>> {
        match self.in_place(reader, path, |host, place| host.find(reader, place)) {
            Err(Error::NoSuchPath(_)) => Ok(None),
            found => found,
        }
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
        let is_folder = match Seat::of(path) {
            (Seat::Own, "") => reader.is_folder("")?,
            (Seat::In(group, ""), "") => self.fleet.has_group(reader, group),
            (seat @ (Seat::Peers | Seat::Members), "") => self.fleet.has_cluster(reader, seat),
            _ => return self.find_in_host(reader, path),
        };
        Ok(is_folder.then_some(Kind::Folder))
    }

    fn list(&self, reader: &Reader, folder: &ViewPath) -> Result<Vec<Entry>> {
        if let Some(group) = Group::at(folder) {
            return Ok(super::entries(Kind::Folder, self.fleet.names_in(reader, group)?));
        }
        if !folder.is_empty() {
            return self.in_place(reader, folder, |host, place| host.list(reader, place));
        }
        // A private serverclass.conf must not close the top of the tree. It still guards what these folders hold.
        let mut names = reader.for_masking(|| self.fleet.top_folders(reader));
        if self.fleet.site.has_own_host {
            names.extend(TOP_FOLDERS.map(str::to_owned));
        }
        Ok(super::entries(Kind::Folder, names))
    }

    fn resolve(&self, reader: &Reader, path: &ViewPath) -> Result<View> {
        self.in_view(reader, path, |host, context, conf| {
            let view = host.view(reader, context, conf)?;
            fleet::seated(reader, Seat::of(path).0, host, context, conf, view)
        })
    }

    fn check(&self, reader: &Reader, scope: &Scope) -> Result<Vec<Diagnostic>> {
        self.check_hosts(reader, scope)
    }

    fn declared_secrets(&self, reader: &Reader, path: &str) -> Declared {
        let conf = crate::source::split(path).1.trim_end_matches(".conf");
        secrets::declared(reader, [&self.host.layout, &self.catalogue], conf)
    }

    fn catalogue(&self) -> &dyn super::Catalogue {
        self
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
        self.views_of_every_host(reader)
    }

    fn distinct_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        self.views_of_each_combination(reader)
    }

    fn is_always_there(&self, top_folder: &ViewPath) -> bool {
        Seat::of(top_folder).0 == Seat::Own
    }

    fn members(&self, reader: &Reader, folder: &ViewPath, group: &str) -> Result<Option<Vec<String>>> {
        if Group::at(folder) == Some(Group::Hosts) { self.fleet.clients_in(reader, group) } else { Ok(None) }
    }

    fn partial_document(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Arc<Document>>> {
        let document = self.in_view(reader, path, |host, context, conf| {
            let roles = host.roles_in(reader, context)?;
            host.own_share(reader, context, conf, roles.as_deref()).map(Some)
        });
        // The view may be another source's, which has a host that this one lacks.
        if let Err(Error::NoSuchPath(_)) = document { Ok(None) } else { document }
    }

    fn comparison(&self, family: &str) -> Box<dyn Comparison> {
        Box::new(compare::ConfComparison::new(family.trim_end_matches(".conf")))
    }

    fn wider_views(&self, path: &ViewPath) -> Vec<ViewPath> {
        let Some((seat, context, conf)) = parse_view(path) else { return Vec::new() };
        let apps = context.app().into_iter().flat_map(|app| [app, ANY_APP]);
        apps.map(|app| seat.path(&Context::App(app).view_path(conf))).filter(|wider| wider != path).collect()
    }

    fn stood_for(&self, reader: &Reader, path: &ViewPath) -> Option<Vec<ViewPath>> {
        let (seat, context, conf) = parse_view(path).filter(|(_, context, _)| context.app() == Some(ANY_APP))?;
        let views = self.host_in(reader, seat).ok()??.in_each_app(reader, context, conf).ok()?;
        Some(views.iter().map(|view| seat.path(view)).collect())
    }

    fn is_personal(&self, path: &ViewPath) -> bool {
        Place::parse(Seat::of(path).1).is_some_and(|place| place.user().is_some())
    }

    fn rights(&self, reader: &Reader) -> Result<Vec<(ViewPath, u128)>> {
        let mut rights = Vec::new();
        // No other host has users.
        for seat in [Seat::Own, Seat::Members] {
            let Some(host) = self.host_in(reader, seat)? else { continue };
            for user in host.users(reader)? {
                rights.push((seat.path(&context::user_folder(&user)), digest(&host.restricted_roles(reader, &user)?)));
            }
        }
        Ok(rights)
    }

    fn views_for_person(&self, reader: &Reader, folder: &ViewPath) -> Result<Vec<CoveringView>> {
        self.in_place(reader, folder, |host, place| match place {
            Place::User(user) => Ok(fleet::at_seat(Seat::of(folder).0, &host.views_of_user(reader, user)?).collect()),
            _ => Err(Error::no_such_path(folder)),
        })
    }
}

impl FileRoles for Splunk {
    fn file_role(&self, reader: &Reader, path: &str) -> FileRole {
        match self.host.file_role(reader, path) {
            _ if self.fleet.site.is_in_base(path) => FileRole::Unused("part of the base".to_owned()),
            FileRole::Opaque(_) | FileRole::Data(_) if self.fleet.is_list(reader, path) => {
                FileRole::Configuration(super::FileFormat::Lines)
            }
            role => role,
        }
    }

    fn only_family(&self, path: &str) -> Option<String> {
        // These say which apps and users there are, who sees what, what is secret, and what a host is.
        const FAR_REACHING: &[&str] =
            &["app", "authorize", "server", "serverclass", "deploymentclient", "indexes", "outputs"];
        let conf = self.layout_knowing(path).role_of(path)?.conf?;
        if FAR_REACHING.contains(&&*conf) { None } else { Some(format!("{conf}.conf")) }
    }

    fn check_file(&self, reader: &Reader, path: &str) -> Vec<Diagnostic> {
        self.host.check_file(reader, path)
    }

    fn checks_left_out(&self, reader: &Reader) -> Result<Vec<String>> {
        let mut confs = self.host.confs_without_spec(reader)?;
        if !self.fleet.top_folders(reader).is_empty() {
            confs.extend(self.host.with_layout(&self.catalogue).confs_without_spec(reader)?);
        }
        Ok(files::unchecked_keys(confs).into_iter().chain(self.fleet.gaps(reader)?).collect())
    }
}

impl Explainer for Splunk {
    fn parse_key(&self, reader: &Reader, view: &View, spelt: &[u8]) -> Result<KeyPath> {
        self.in_view(reader, &view.path, |host, _, conf| host.key_in(reader, conf, &view.document, spelt))
    }

    fn deciding_view(&self, view: &View, key: &[Text]) -> Option<ViewPath> {
        let (seat, context, conf) = parse_view(&view.path)?;
        let is_elsewhere = advice::is_decided_globally(context, conf, &view.document, key);
        if is_elsewhere { Some(seat.path(&Context::Global.view_path(conf))) } else { None }
    }

    fn why_no_path(&self, reader: &Reader, path: &ViewPath) -> Option<String> {
        let (seat, inner) = Seat::of(path);
        match self.host_in(reader, seat).ok()? {
            Some(host) if seat == Seat::Own => host.explain_absence(reader, inner).ok()?,
            Some(host) => self.why_not_pushed(reader, seat, &host, inner).ok()?,
            None if seat == Seat::Own && !TOP_FOLDERS.contains(&inner.split('/').next()?) => None,
            None => self.fleet.why_no_host(reader, seat),
        }
    }

    fn layers(&self, reader: &Reader, view: &View) -> Result<Vec<Layer>> {
        let contributing: foldhash::HashSet<&str> =
            view.document.layers.iter().filter(|layer| layer.contributes).map(|layer| &*layer.file).collect();
        self.in_view(reader, &view.path, |host, context, conf| {
            if host.is_made_up(reader, context, conf) {
                return Ok(view.document.layers.clone());
            }
            let ranked = layers::every_folder(reader, &host.layout, context.effective_for(conf))?;
            let describe = |folder: layers::Folder| {
                let file = folder.file(conf);
                Layer { contributes: contributing.contains(&*file), file: file.into(), level: folder.tier.level() }
            };
            Ok(ranked.into_iter().map(describe).collect())
        })
    }

    fn remarks(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Vec<Cause>> {
        self.in_view(reader, &view.path, |host, context, conf| {
            let host = &self.with_neighbours(reader, host.clone());
            let (seat, mut remarks) = (Seat::of(&view.path).0, Vec::new());
            if let Some(node) = view.document.root.descend(key).filter(|_| seat != Seat::Own && !key.is_empty()) {
                remarks.extend(self.fleet.how_it_came(reader, seat, host, &node.origin.file)?);
                remarks.extend(self.fleet.what_stays_away(reader, seat, host, conf, key)?);
            }
            remarks.extend(links::remarks(host, reader, context, conf, &view.document, key)?);
            Ok(remarks)
        })
    }

    fn advice(&self, view: &View, key: &[Text]) -> Vec<String> {
        let Some((seat, context, conf)) = parse_view(&view.path) else { return Vec::new() };
        if view.document.root.descend(key).is_some_and(|node| self.fleet.site.is_in_base(&node.origin.file)) {
            return vec![
                "it comes from the base, so to change it, set it in the local/ of one of your apps".to_owned(),
            ];
        }
        let layout = if seat == Seat::Own { &self.host.layout } else { &self.catalogue };
        advice::for_key(layout, context, conf, &view.document, key)
    }

    fn why_missing(&self, reader: &Reader, path: &ViewPath, key: &[Text]) -> Result<Vec<Cause>> {
        self.in_view(reader, path, |host, context, conf| {
            let (seat, mut causes) = (Seat::of(path).0, Vec::new());
            if seat != Seat::Own {
                causes = self.fleet.what_stays_away(reader, seat, host, conf, key)?;
            }
            causes.extend(missing::causes(host, reader, context.effective_for_key(conf, key), conf, key)?);
            Ok(causes)
        })
    }
}

impl Vendor for Splunk {
    fn ships_files(&self) -> bool {
        true
    }

    fn rate(&self, finding: Diagnostic) -> Option<Diagnostic> {
        let is_shipped = self.is_shipped(&finding.origin);
        check::rate(self.layout_knowing(&finding.origin.file.clone()), finding, is_shipped)
    }

    fn is_shipped(&self, origin: &Origin) -> bool {
        if self.fleet.site.is_in_base(&origin.file) {
            return true;
        }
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
