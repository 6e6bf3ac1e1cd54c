//! Which views to compare.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Diff, Resolved};
use crate::engine::Engine;
use crate::model::{Result, ViewPath};
use crate::source::{Kind, Reader, split};
use crate::system::CoveringView;
use crate::system::splunk::Splunk;

pub struct Side<'a> {
    pub label: String,
    pub engine: &'a Engine,
    pub reader: Reader<'a>,
}

impl<'a> Side<'a> {
    pub fn new(label: impl ToString, engine: &'a Engine) -> Side<'a> {
        Side { label: label.to_string(), engine, reader: engine.source.reader() }
    }

    /// The folders inside the top folders: for Splunk, the apps, the users, and the hosts that it feeds.
    fn contexts(&self) -> Result<BTreeSet<ViewPath>> {
        let folders = |path: &ViewPath| -> Result<Vec<ViewPath>> {
            let entries = self.engine.list(&self.reader, path)?.into_iter();
            Ok(entries.filter(|entry| entry.kind == Kind::Folder).map(|entry| path.join(&entry.name)).collect())
        };
        let mut contexts = BTreeSet::new();
        for top in folders(&ViewPath::default())? {
            // Every host has the same few folders.
            let is_one_host = self.engine.splunk().is_ok() && Splunk::split_at_host(&top).0 == *top;
            contexts.extend(if is_one_host { vec![top] } else { folders(&top)? });
        }
        Ok(contexts)
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair {
    pub family: String,
    pub narrowness: u8,
    pub old: ViewPath,
    pub new: ViewPath,
    pub is_covering: bool,
}

impl From<CoveringView> for Pair {
    fn from(CoveringView { family, narrowness, path }: CoveringView) -> Pair {
        Pair { family, narrowness, old: path.clone(), new: path, is_covering: true }
    }
}

impl Pair {
    pub fn listed(engine: &Engine, old: ViewPath, new: ViewPath) -> Pair {
        Pair { family: engine.system.contexts().family(&new).to_owned(), narrowness: 0, old, new, is_covering: false }
    }

    /// `path` is one of this pair's two.
    pub fn resolve(&self, engine: &Engine, reader: &Reader, path: &ViewPath) -> Resolved {
        let document = if self.is_covering {
            engine.resolve_covering(reader, path)?
        } else {
            engine
                .locate(reader, path)?
                .map(|target| engine.view_at(reader, path, &target))
                .transpose()?
                .map(|view| view.document)
        };
        let Some(document) = document else { return Ok(None) };
        // Two different views are in different contexts by definition.
        let implied =
            if self.old == self.new { engine.system.contexts().implied_keys(reader, path)? } else { Vec::new() };
        if implied.is_empty() {
            return Ok(Some(document));
        }
        Ok(Some(Arc::new(document.excerpt(document.top().own().iter().cloned().chain(implied).collect()))))
    }
}

/// The views under `paths` on any side. With no paths, the views that cover each side.
pub fn pairs_of_sources(sides: &[&Side], paths: &[ViewPath]) -> Result<Vec<Pair>> {
    let mut pairs = BTreeSet::new();
    for side in sides.iter().filter(|_| paths.is_empty()) {
        pairs.extend(side.engine.covering_views(&side.reader)?.into_iter().map(Pair::from));
    }
    if let ([old, new], []) = (sides, paths) {
        pairs.extend(pairs_for_other_rights(old, new)?);
    }
    for path in paths {
        if sides.iter().all(|side| matches!(side.engine.locate(&side.reader, path), Ok(None))) {
            return Err(sides[0].engine.absence(&sides[0].reader, path));
        }
        for side in sides {
            pairs.extend(
                side.engine
                    .files_under(&side.reader, path)?
                    .into_iter()
                    .map(|file| Pair::listed(side.engine, file.clone(), file)),
            );
        }
    }
    Ok(pairs.into_iter().collect())
}

/// The views of the people whose rights differ, which the covering views leave to others.
pub(super) fn pairs_for_other_rights(old: &Side, new: &Side) -> Result<Vec<Pair>> {
    let mut pairs = Vec::new();
    for folder in with_other_rights(old, new)? {
        for side in [old, new] {
            pairs.extend(
                side.engine.system.contexts().views_for_person(&side.reader, &folder)?.into_iter().map(Pair::from),
            );
        }
    }
    Ok(pairs)
}

/// A role that is redefined changes every one of its users alike, so a few stand for each change of rights.
fn with_other_rights(old: &Side, new: &Side) -> Result<Vec<ViewPath>> {
    const NAMED: usize = 10;
    let before: HashMap<_, _> = old.engine.system.contexts().rights(&old.reader)?.into_iter().collect();
    let (mut folders, mut counts) = (Vec::new(), HashMap::default());
    for (folder, now) in new.engine.system.contexts().rights(&new.reader)? {
        let Some(was) = before.get(&folder).filter(|was| **was != now) else { continue };
        let count = counts.entry((was, now)).and_modify(|count| *count += 1).or_insert(1);
        folders.extend((*count <= NAMED).then_some(folder));
    }
    Ok(folders)
}

/// Two views, or the views of two folders that have the same name inside them.
pub fn pairs_of_views(old: (&Side, &ViewPath), new: (&Side, &ViewPath)) -> Result<Vec<Pair>> {
    let mut tails = BTreeSet::new();
    for (side, path) in [old, new] {
        side.engine.require(&side.reader, path)?;
        tails.extend(
            side.engine
                .files_under(&side.reader, path)?
                .iter()
                .map(|file| file[path.len()..].trim_start_matches('/').to_owned()),
        );
    }
    let mut pairs: Vec<Pair> =
        tails.iter().map(|tail| Pair::listed(new.0.engine, old.1.join(tail), new.1.join(tail))).collect();
    pairs.sort();
    Ok(pairs)
}

impl Diff {
    /// Notes the contexts that one side lacks, in place of the views inside them.
    pub(super) fn note_contexts(&mut self, old: &Side, new: &Side) -> Result<()> {
        let (in_old, in_new) = (old.contexts()?, new.contexts()?);
        for (only, own, other) in [(&mut self.only_in_old, &in_old, &in_new), (&mut self.only_in_new, &in_new, &in_old)]
        {
            only.retain(|view| !own.contains(split(view).0) || other.contains(split(view).0));
            only.extend(own.difference(other).cloned());
        }
        Ok(())
    }
}
