//! A Splunk source, and which of its hosts a path belongs to.

use std::sync::Arc;

use super::context::{Context, Place};
use super::fleet::{Fleet, Seat};
use super::home::Home;
use super::host::Host;
use super::layout::{Layout, SYSTEM};
use super::options::SplunkOptions;
use super::site::{self, Evidence, Site};
use crate::model::{Error, Result};
use crate::source::{Reader, Source, join};
use crate::system::options::Surroundings;

pub struct Splunk {
    pub(super) host: Host,
    pub(super) fleet: Fleet,
    /// It knows what each pushed file is, without reading which host gets it.
    pub(super) catalogue: Arc<Layout>,
    /// A whole installation, whose bundled apps are Splunk's. In a repository, an app named `search` is the owner's.
    pub(super) is_installed: bool,
}

impl Splunk {
    /// `base` is the path of a stock `etc`, as the source's reader takes it.
    pub fn new(
        source: &Source,
        options: &SplunkOptions,
        base: Option<String>,
        surroundings: &Surroundings,
    ) -> Result<Splunk> {
        let site = Site::survey(source, options, base)?;
        let has_version = |file: &String| matches!(source.reader().kind(file), Ok(Some(_)));
        let is_installed = Layout::etc().parts.version_file.iter().any(has_version);
        let home = Home::new(source, options.splunk_home.as_deref(), surroundings.is_compared);
        let is_partial = !site.is_installed && site.base.is_none();
        let host = Host { given_roles: options.given_roles(), is_partial, ..Host::new(site.own.clone(), home) };
        let fleet = Fleet::new(source, site, options)?;
        Ok(Splunk { host, catalogue: Arc::new(fleet.catalogue()), fleet, is_installed })
    }

    /// The Splunk tree that `folder` is, or holds as $SPLUNK_HOME does.
    pub fn root_at(reader: &Reader, folder: &str, evidence: Evidence) -> Result<Option<String>> {
        let etc = join(folder, "etc");

        if reader.is_folder(&etc)? && site::is_at(reader, &etc, evidence)? {
            return Ok(Some(etc));
        }
        Ok(site::is_at(reader, folder, evidence)?.then(|| folder.to_owned()))
    }

    /// The stock `etc` that `folder` is or holds.
    pub fn base_at(reader: &Reader, folder: &str) -> Result<Option<String>> {
        let mut homes = vec![folder.to_owned()];
        homes.extend(super::apps::folders_in(reader, folder)?.iter().map(|name| join(folder, name)));
        let mut candidates = homes.into_iter().flat_map(|home| [join(&home, "etc"), home]);
        Ok(candidates.find(|etc| reader.is_folder(&join(etc, &join(SYSTEM, "default"))) == Ok(true)))
    }

    /// The name of the app, in a source that is one app.
    pub fn only_app(&self) -> Option<&str> {
        self.fleet.site.only_app.as_deref()
    }

    /// Whether an option names this file, or the base that it lies in.
    pub fn is_given(&self, file: &str) -> bool {
        self.fleet.is_given(file)
    }

    /// Splits a path into its host's folder, such as `hosts/web1`, and the path in that host's tree.
    pub fn split_at_host(path: &str) -> (String, &str) {
        let (seat, inner) = Seat::of(path);
        (seat.folder(), inner)
    }

    /// The host that a path lies in, with its indexers and its search head. The source's own is at `""`.
    pub fn host_at(&self, reader: &Reader, path: &str) -> Result<Host> {
        let seat = Seat::of(path).0;
        let why = || {
            self.fleet.why_no_host(reader, seat).map_or_else(|| Error::no_such_path(&seat.folder()), Error::NoSuchPath)
        };
        Ok(self.with_neighbours(reader, self.host_in(reader, seat)?.ok_or_else(why)?))
    }

    /// A cluster whose files can't be read is left out here, and fails its own views.
    pub(super) fn with_neighbours(&self, reader: &Reader, host: Host) -> Host {
        let other =
            |seat| self.fleet.layout(reader, seat).ok().flatten().filter(|layout| !layout.is_same(&host.layout));
        Host { indexers: other(Seat::Peers), search_head: other(Seat::Members), ..host }
    }

    pub(super) fn host_in(&self, reader: &Reader, seat: Seat) -> Result<Option<Host>> {
        let layout = self.fleet.layout(reader, seat)?;
        Ok(layout.map(|layout| if seat == Seat::Own { self.host.clone() } else { self.host.with_layout(&layout) }))
    }

    /// Runs `work` on the place at `path`, with its user's name spelt as their folder is.
    pub(super) fn in_place<T>(
        &self,
        reader: &Reader,
        path: &str,
        work: impl FnOnce(&Host, Place) -> Result<T>,
    ) -> Result<T> {
        let (seat, inner) = Seat::of(path);
        let place = Place::parse(inner).ok_or_else(|| Error::no_such_path(path))?;
        let host = self.host_in(reader, seat)?.ok_or_else(|| Error::no_such_path(path))?;
        let Some(user) = place.user() else { return work(&host, place) };
        match host.folder_name_of(reader, user)? {
            Some(name) => work(&host, place.with_user(&name)),
            None => work(&host, place),
        }
    }

    pub(super) fn in_view<T>(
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

    /// Why a host that is fed has nothing at `inner`, which is a path in its own tree.
    pub(super) fn why_not_pushed(
        &self,
        reader: &Reader,
        seat: Seat,
        host: &Host,
        inner: &str,
    ) -> Result<Option<String>> {
        let names: Vec<&str> = inner.split('/').collect();
        let Some((context, rest)) = Context::parse(&names) else { return Ok(None) };
        let (what, causes) = match (context.app(), rest.first()) {
            (Some(app), _) if !host.is_app(reader, app)? && matches!(seat, Seat::In(..)) => {
                (format!("the app {app}"), self.fleet.why_no_app(reader, seat, app)?)
            }
            (_, Some(file)) if host.has_context(reader, context)? => {
                let conf = file.rsplit_once('.').map_or(*file, |(stem, _)| stem);
                (format!("{conf}.conf"), self.fleet.what_stays_away(reader, seat, host, conf, &[])?)
            }
            _ => (String::new(), Vec::new()),
        };
        if causes.is_empty() {
            return Ok(host.explain_absence(reader, inner)?.map(|why| format!("in {}, {why}", seat.folder())));
        }
        let words = |cause: &crate::system::Cause| match &cause.origin {
            Some(line) => format!("{} ({line})", cause.message),
            None => cause.message.clone(),
        };
        let reasons: Vec<String> = causes.iter().take(3).map(words).collect();
        Ok(Some(format!("{} does not get {what}: {}", seat.folder(), reasons.join("; "))))
    }

    /// A layout that can say what a file is.
    pub(super) fn layout_knowing(&self, file: &str) -> &Arc<Layout> {
        if self.host.layout.role_of(file).is_some() || self.catalogue.role_of(file).is_none() {
            &self.host.layout
        } else {
            &self.catalogue
        }
    }
}

/// What a view's path says, whether or not there is such a view.
pub(super) fn parse_view(path: &str) -> Option<(Seat<'_>, Context<'_>, &str)> {
    let (seat, inner) = Seat::of(path);
    match Place::parse(inner)? {
        Place::View(context, conf) => Some((seat, context, conf)),
        _ => None,
    }
}
