//! What a change to a source will do: which views it can reach, and whom it is pushed to.
//!
//! `edits` says which stanzas of which confs differ for one host. Only the apps that mention those can make two hosts
//! fare differently, so one host is compared for all that have the same such apps.

mod edits;
mod upgrade;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::context::{ANY_APP, Context};
use super::fleet::{Deployment, Fate, Seat, rollout};
use super::hosts::{Splunk, parse_view};
use super::layout::Layout;
use crate::model::{Result, ViewPath};
use crate::source::{Changes, Reader};
use crate::system::CoveringView;
use crate::system::compare::Notice;
use edits::{Edits, Scope};

/// One of the two sources.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub splunk: &'a Splunk,
    pub reader: &'a Reader<'a>,
}

/// A view to compare.
pub struct Reached {
    /// In the new source.
    pub view: CoveringView,
    /// The same, but for a class that only one source has. It is compared with a client that is not in it.
    pub old: ViewPath,
    /// The folders of the hosts that it stands for. Empty for the source's own host.
    pub hosts: Arc<[String]>,
}

#[derive(Default)]
pub struct Preview {
    pub views: Vec<Reached>,
    pub deployments: Vec<Deployment>,
    /// What an upgrade does to local settings, each with a view that shows it.
    pub upgrade_notes: Vec<(ViewPath, Notice)>,
}

/// Hosts on which one conf changes alike.
struct Alike<'a> {
    first: &'a Fate,
    scope: Scope,
    folders: Vec<String>,
}

/// With `is_upgrade`, every default that differs is the vendor's doing.
pub fn preview(versions: [Version; 2], changes: &Changes, is_upgrade: bool) -> Result<Preview> {
    let (mut fates, deployments) = rollout(versions, changes)?;
    let own =
        versions.map(|version| version.splunk.fleet.site.has_own_host.then(|| version.splunk.host.layout.clone()));
    fates.push(Fate { seats: Default::default(), folders: vec![String::new()], layouts: own });

    let mut edits = Edits::new(versions, changes, is_upgrade);
    let mut groups: IndexMap<u128, Alike> = IndexMap::new();
    for fate in &fates {
        for scope in edits.scopes(&fate.layouts)? {
            let group = groups.entry(scope.identity).or_insert(Alike { first: fate, scope, folders: Vec::new() });
            group.folders.extend_from_slice(&fate.folders);
        }
    }
    let mut preview = Preview { deployments, ..Preview::default() };
    let groups: Vec<Alike> = groups.into_values().collect();
    for of_one_host in groups.chunk_by(|a, b| std::ptr::eq(a.first, b.first)) {
        let fate = of_one_host[0].first;
        let covering = covering_views(versions, &fate.layouts)?;
        let [old_seat, new_seat] = [0, 1].map(|side| Seat::of(&fate.seats[side]).0);
        for Alike { scope, folders, .. } in of_one_host {
            let mut folders: Vec<String> = folders.iter().filter(|folder| !folder.is_empty()).cloned().collect();
            folders.sort_unstable();
            let (hosts, family): (Arc<[String]>, _) = (folders.into(), format!("{}.conf", scope.conf));
            let first = CoveringView { family: family.clone(), narrowness: 0, path: ViewPath::default() };
            for view in covering.range(first..).take_while(|view| view.family == family) {
                if may_differ(&view.path, scope) {
                    let (old, path) = (old_seat.path(&view.path), new_seat.path(&view.path));
                    preview.views.push(Reached {
                        view: CoveringView { path, ..view.clone() },
                        old,
                        hosts: hosts.clone(),
                    });
                }
            }
            if scope.is_upgrade {
                let notes = upgrade::notes(versions, &fate.layouts, &scope.conf)?;
                preview.upgrade_notes.extend(notes.into_iter().map(|(view, note)| (new_seat.path(&view), note)));
            }
        }
    }
    Ok(preview)
}

fn covering_views(versions: [Version; 2], layouts: &[Option<Arc<Layout>>; 2]) -> Result<BTreeSet<CoveringView>> {
    let mut views = BTreeSet::new();
    for (version, layout) in versions.iter().zip(layouts) {
        if let Some(layout) = layout {
            views.extend(version.splunk.host.with_layout(layout).covering_views(version.reader)?);
        }
    }
    Ok(views)
}

/// An app that mentions none of the stanzas sees in them what every such app sees.
fn may_differ(view: &str, scope: &Scope) -> bool {
    match (parse_view(view), &scope.apps) {
        (Some((_, Context::App(app), _)), Some(apps)) => app == ANY_APP || apps.contains(app),
        _ => true,
    }
}
