//! Which views two sources are compared in. For Splunk, only those that a file which differs can reach.

use std::collections::BTreeSet;
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashMap;

use super::notices::{Notice, Notices};
use super::pairs::{pairs_for_other_rights, pairs_of_sources};
use super::{Options, Pair, Side};
use crate::model::{Result, ViewPath};
use crate::report::Mask;
use crate::source::Changes;
use crate::system::splunk::Splunk;
use crate::system::splunk::fleet::Deployment;
use crate::system::splunk::preview::{Reached, Version, preview};

#[derive(Default)]
pub struct Plan {
    pub pairs: Vec<Pair>,
    /// By the paths of a pair that is compared for many hosts, their folders.
    hosts: HashMap<[ViewPath; 2], Arc<[String]>>,
    pub deployments: Vec<Deployment>,
    pub upgrade_notes: Vec<Notice>,
}

impl Plan {
    pub fn of_pairs(pairs: Vec<Pair>) -> Plan {
        Plan { pairs, ..Plan::default() }
    }

    pub fn of_sources(old: &Side, new: &Side, paths: &[ViewPath], options: Options) -> Result<Plan> {
        let (Ok(was), Ok(now), []) = (old.engine.splunk(), new.engine.splunk(), paths) else {
            return pairs_of_sources(&[old, new], paths).map(Plan::of_pairs);
        };
        let versions = [Version { splunk: was, reader: &old.reader }, Version { splunk: now, reader: &new.reader }];
        let preview = preview(versions, &Changes::between(&old.engine.source, &new.engine.source), options.is_upgrade)?;
        let mut plan = Plan { deployments: preview.deployments, ..Plan::default() };
        let mut pairs = BTreeSet::from_iter(pairs_for_other_rights(old, new)?);
        for Reached { view, old, hosts } in preview.views {
            if !hosts.is_empty() {
                plan.hosts.insert([old.clone(), view.path.clone()], hosts);
            }
            pairs.insert(Pair { old, ..Pair::from(view) });
        }
        plan.pairs = pairs.into_iter().collect();
        let mut notes = Notices::default();
        for (view, of_view) in preview.upgrade_notes {
            let view = &view;
            let masks = [old, new].map(|side| {
                let document = side.engine.resolve_covering(&side.reader, view).ok()??;
                Some(Mask::new(side.engine, &side.reader, view, &document, options.show_secrets))
            });
            let Some(mask) = masks.into_iter().flatten().reduce(Mask::and) else { continue };
            let views = plan.labels([view, view]).unwrap_or_else(|| [view.as_str().into()].into());
            of_view.into_iter().for_each(|note| notes.add(note, &mask, &views));
        }
        Ok(Plan { upgrade_notes: notes.finish(), ..plan })
    }

    pub fn is_for_hosts(&self, pair: &Pair) -> bool {
        !self.hosts.is_empty() && self.hosts.contains_key(&[pair.old.clone(), pair.new.clone()])
    }

    /// The views that a pair stands for, if it is compared for hosts that a source feeds.
    pub fn labels(&self, paths: [&ViewPath; 2]) -> Option<Arc<[ArcStr]>> {
        if self.hosts.is_empty() {
            return None;
        }
        let (hosts, inner) = (self.hosts.get(&paths.map(ViewPath::clone))?, Splunk::split_at_host(paths[1]).1);
        Some(hosts.iter().map(|folder| [folder, "/", inner].concat().into()).collect())
    }
}
