//! The views of the hosts that a source feeds: each alone, and all of them for reports.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::super::apps::Apps;
use super::super::confs::PER_APP;
use super::super::context::Context;
use super::super::host::Host;
use super::super::hosts::Splunk;
use super::super::layout::{Layout, Parts};
use super::super::owner::Owner;
use super::super::tree::confs_of;
use super::Seat;
use crate::model::{Document, Entries, Key, Node, Origin, Result, Syntax, Value, digest};
use crate::source::Reader;
use crate::system::{CoveringView, View};

/// A host's view, as it shows at that host's place in the tree.
pub fn seated(reader: &Reader, seat: Seat, host: &Host, context: Context, conf: &str, mut view: View) -> Result<View> {
    let Some(words) = seat.words() else { return Ok(view) };
    view.path = seat.path(&view.path);
    if !view.context.ends_with(&words) {
        view.context = format!("{}, {words}", view.context);
    }
    let mut caveats = Vec::from_iter(view.caveat.take());
    if host.is_partial {
        caveats.push("it holds only what is pushed; --base ETC adds Splunk's defaults".to_owned());
    }
    if seat == Seat::Members {
        caveats.push("a member's own local/ wins over this, and the deployer can't see it".to_owned());
    }
    view.caveat = if caveats.is_empty() { None } else { Some(caveats.join("; ")) };
    if let (PER_APP, Some(app)) = (conf, context.app())
        && let Some((true, origin)) =
            Apps::load(reader, &host.layout)?.named(app).first().and_then(|app| app.imposed_state.as_ref())
    {
        view.document = Arc::new(enabled_by(&view.document, origin));
    }
    Ok(view)
}

/// A client writes the state that its class imposes into the app's local/app.conf.
fn enabled_by(document: &Document, origin: &Origin) -> Document {
    let (mut stanzas, mut state) = (document.top().own().clone(), Node::new(Value::string("enabled"), origin.clone()));
    let empty = || Node::new(Value::Map(Entries::default().into()), origin.clone());
    if let Value::Map(install) = &mut stanzas.get_or_insert_with(Key::from("install"), empty).value {
        if let Some(written) = install.get_own(b"state") {
            state.overrides(written.clone(), "the client writes its class's stateOnClient over it".into());
        }
        install.own_mut().insert(Key::from("state"), state);
        install.own_mut().sort();
    }
    stanzas.sort();
    Document::new(Syntax::Conf, Document::root_of(stanzas), document.layers.clone(), document.warnings.clone())
}

pub fn at_seat<'a>(seat: Seat<'a>, views: &'a [CoveringView]) -> impl Iterator<Item = CoveringView> {
    views.iter().map(move |view| CoveringView { path: seat.path(&view.path), ..view.clone() })
}

/// Each conf that some pushed app has, with a digest of those apps. Hosts with the same digest have the same views of it.
fn holders_by_conf(reader: &Reader, layout: &Layout) -> Result<HashMap<String, u128>> {
    let mut holders: HashMap<String, Vec<&Arc<Owner>>> = HashMap::default();
    let Parts { apps, is_windows, users_folder, .. } = &layout.parts;
    for app in apps {
        for conf in &confs_of(reader, app)?.0 {
            holders.entry(conf.clone()).or_default().push(app);
        }
    }
    let identity = |apps: Vec<&Arc<Owner>>| {
        let apps: Vec<_> = apps.into_iter().map(|app| app.effect()).collect();
        digest(&(apps, is_windows, users_folder))
    };
    Ok(holders.into_iter().map(|(conf, apps)| (conf, identity(apps))).collect())
}

impl Splunk {
    fn own_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        if self.fleet.site.has_own_host { self.host.covering_views(reader) } else { Ok(Vec::new()) }
    }

    pub fn views_of_every_host(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        let mut views = self.own_views(reader)?;
        for hosts in self.fleet.census(reader)? {
            let shared = self.host.with_layout(&hosts.layout).covering_views(reader)?;
            for folder in &hosts.folders {
                views.extend(at_seat(Seat::of(folder).0, &shared));
            }
        }
        Ok(views)
    }

    /// Those of the hosts in the sample. A conf that only the base has is the same on all of them.
    pub fn views_of_each_combination(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        let (mut views, mut seen) = (self.own_views(reader)?, HashSet::default());
        for hosts in &self.fleet.sample(reader)?.0 {
            let holders = holders_by_conf(reader, &hosts.layout)?;
            let mut own = self.host.with_layout(&hosts.layout).covering_views(reader)?;
            own.retain(|view| {
                seen.insert((view.path.clone(), holders.get(view.family.trim_end_matches(".conf")).copied()))
            });
            views.extend(at_seat(Seat::of(&hosts.folders[0]).0, &own));
        }
        Ok(views)
    }
}
