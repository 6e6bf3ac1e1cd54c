//! What a change to a source will do: which views it can reach, and whom it is pushed to.
//!
//! `edits` says which stanzas of which confs differ for one host. Only the apps that mention those can make two hosts
//! fare differently, so one host is compared for all that have the same such apps.

mod edits;
mod upgrade;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::context::ANY_APP;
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
    /// What an upgrade does to local settings, by a view that shows it.
    pub upgrade_notes: IndexMap<ViewPath, Vec<Notice>>,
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
        let covering = covering_views(versions, &fate.layouts, of_one_host)?;
        let [old_seat, new_seat] = [0, 1].map(|side| Seat::of(&fate.seats[side]).0);
        for Alike { scope, folders, .. } in of_one_host {
            let mut folders: Vec<String> = folders.iter().filter(|folder| !folder.is_empty()).cloned().collect();
            folders.sort_unstable();
            let (hosts, family): (Arc<[String]>, _) = (folders.into(), format!("{}.conf", scope.conf));
            let first = CoveringView { family: family.clone(), narrowness: 0, path: ViewPath::default() };
            let views: Vec<&CoveringView> = covering.range(first..).take_while(|view| view.family == family).collect();
            for view in those_that_may_differ(versions[1].reader, fate, &views, scope) {
                let (old, path) = (old_seat.path(&view.path), new_seat.path(&view.path));
                preview.views.push(Reached { view: CoveringView { path, ..view.clone() }, old, hosts: hosts.clone() });
            }
            if scope.is_upgrade {
                for (view, note) in upgrade::notes(versions, &fate.layouts, &scope.conf)? {
                    preview.upgrade_notes.entry(new_seat.path(&view)).or_default().push(note);
                }
            }
        }
    }
    Ok(preview)
}

fn covering_views(
    versions: [Version; 2],
    layouts: &[Option<Arc<Layout>>; 2],
    groups: &[Alike],
) -> Result<BTreeSet<CoveringView>> {
    let confs: BTreeSet<&str> = groups.iter().map(|group| &*group.scope.conf).collect();
    let side = |(version, layout): (&Version<'_>, &Option<Arc<Layout>>)| {
        Some(version.splunk.host.with_layout(layout.as_ref()?))
    };
    let hosts = [side((&versions[0], &layouts[0])), side((&versions[1], &layouts[1]))];
    let forks = versions.map(|version| version.reader.forks());
    let list = |side: &usize| match &hosts[*side] {
        Some(host) => host.covering_views_of(&forks[*side](), &|conf| confs.contains(conf)),
        None => Ok(Vec::new()),
    };
    // A host with users is one of a kind, and large. The others are many, and too small to be worth a thread.
    let has_users = layouts.iter().flatten().any(|layout| layout.parts.users_folder.is_some());
    let lists = if has_users { crate::cores::map(&[0, 1], list) } else { vec![list(&0), list(&1)] };
    Ok(lists.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// It reads each user's own file, so many users are shared among the cores.
fn those_that_may_differ<'v>(
    reader: &Reader,
    fate: &Fate,
    views: &[&'v CoveringView],
    scope: &Scope,
) -> Vec<&'v CoveringView> {
    const WORTH_A_THREAD: usize = 200;
    let (shares, fork) = (Vec::from_iter(views.chunks(WORTH_A_THREAD)), reader.forks());
    let sift = |share: &&[&'v CoveringView]| {
        let reader = fork();
        Vec::from_iter(share.iter().copied().filter(|view| may_differ(&reader, fate, &view.path, scope)))
    };
    crate::cores::map(&shares, sift).concat()
}

/// An app that mentions none of the stanzas sees in them what every such app sees, and so does a user in it.
fn may_differ(reader: &Reader, fate: &Fate, view: &str, scope: &Scope) -> bool {
    let (Some((_, context, _)), Some(apps)) = (parse_view(view), &scope.apps) else { return true };
    if context.app().is_none_or(|app| app == ANY_APP || apps.contains(app)) {
        return true;
    }
    let own_files = fate.layouts[1].as_ref().and_then(|layout| layout.user_in(context));
    own_files.is_some_and(|user| scope.may_differ_for(reader, &user))
}
