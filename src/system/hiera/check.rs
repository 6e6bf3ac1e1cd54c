//! Hiera's own mistakes: files and values that no node uses, variables that no node has, and knockouts that never act.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::SourcePath;
use foldhash::{HashMap, HashSet};

use super::data_files::{Reach, data_files};
use super::deep::is_spent_knockout;

use super::hierarchy::{Hierarchy, LayerKind, read_data, undefined_in_path};
use super::invocation::Invocation;
use super::manifests::Manifests;
use super::merged_keys::MergedKeys;
use super::{classes, views};
use crate::model::{Code, Diagnostic, Document, Node, Origin, Result, Severity};
use crate::source::Reader;
use crate::system::glob::tidy;
use crate::system::merge::losers::Losers;

/// What all the nodes with facts show together.
#[derive(Default)]
struct Fleet {
    nodes: usize,
    has_failed_node: bool,
    has_skipped_level: bool,
    /// Some node may read more files than it is known to.
    lacks_facts: bool,
    /// For each file that some node reads, its layer and whether every node reads it.
    files: HashMap<SourcePath, (LayerKind, bool)>,
    /// By level and variable, how many nodes lack it.
    undefined: BTreeMap<Origin, BTreeMap<String, usize>>,
    /// For each line that takes an item out, whether it ever does.
    knockouts: BTreeMap<Origin, bool>,
    losers: Losers,
}

pub fn run(invocation: &Invocation, reader: &Reader) -> Result<Vec<Diagnostic>> {
    let mut fleet = Fleet::default();
    for crate::system::CoveringView { path, .. } in views::covering(invocation, reader)? {
        match (views::as_used(invocation, reader, &path), views::scope_and_hierarchy(invocation, reader, &path)) {
            (Ok(document), Ok((_, hierarchy))) => fleet.add(&document, hierarchy),
            // A node that fails is reported with the other views.
            _ => fleet.has_failed_node = true,
        }
    }
    let mut findings = classes::findings(invocation, reader)?;
    fleet.find_unread(invocation, reader, &mut findings)?;
    fleet.find_undefined(&mut findings);
    for (origin, _) in fleet.knockouts.iter().filter(|(_, acts)| !**acts && !fleet.lacks_facts) {
        let message = "this knockout removes nothing on any node with facts";
        let fix = "move it to the level just above the item, unless other nodes need it here";
        findings.push(Diagnostic::warning(Code::IdleKnockout, origin.clone(), message, fix));
    }
    // A level that was left out may hold lookup_options, which can make any lower value count.
    if !fleet.has_failed_node && !fleet.has_skipped_level {
        fleet.find_losers(invocation, reader, &mut findings)?;
    }
    Ok(findings)
}

impl Fleet {
    fn add(&mut self, document: &Document, hierarchy: Hierarchy) {
        self.nodes += 1;
        self.has_skipped_level |= !hierarchy.skipped.is_empty();
        self.lacks_facts |= hierarchy.locations.iter().any(|location| location.condition.is_some());
        for location in
            hierarchy.locations.iter().filter(|location| location.data.is_some() && location.condition.is_none())
        {
            self.files.entry(location.path.clone()).or_insert((location.kind, false)).1 |= location.is_for_all;
        }
        for (level, names) in hierarchy.undefined {
            for name in names {
                *self.undefined.entry(level.clone()).or_default().entry(name).or_default() += 1;
            }
        }
        self.note_knockouts(&document.root);
        self.losers.add(document);
    }

    fn note_knockouts(&mut self, node: &Node) {
        for removal in node.removals() {
            *self.knockouts.entry(removal.by.clone()).or_default() |= !is_spent_knockout(removal);
        }
        for child in node.own_children() {
            self.note_knockouts(child);
        }
    }

    fn find_undefined(&self, findings: &mut Vec<Diagnostic>) {
        for (level, counts) in &self.undefined {
            let names: BTreeSet<String> =
                counts.iter().filter(|(_, count)| **count >= self.nodes).map(|(name, _)| name.clone()).collect();
            if !names.is_empty() {
                findings.push(undefined_in_path(level, "every node with facts", &names));
            }
        }
    }

    fn find_unread(&self, invocation: &Invocation, reader: &Reader, findings: &mut Vec<Diagnostic>) -> Result<()> {
        let read: HashSet<String> = self.files.keys().map(|path| tidy(path)).collect();
        for file in data_files(invocation, reader)?.iter() {
            if read.contains(&tidy(&file.path)) || file.reach == Reach::Unknown || !file.has_data_extension() {
                continue;
            }
            let unread =
                |message, fix| Diagnostic::warning(Code::UnreadFile, Origin::new(&*file.path, 0), message, fix);
            if file.reach == Reach::Never {
                let message = "no path in the hierarchy can name this file, so no node reads it";
                findings.push(unread(message, "if it is meant to count, correct its name or hiera.yaml"));
            } else if !self.has_failed_node && invocation.facts.is_some() {
                let fix = "to have its values checked, add the facts of a node that reads it";
                findings.push(unread("none of the nodes with facts reads this file", fix).rated(Severity::Note));
            }
            match read_data(reader, &file.path, &file.backend()) {
                Ok(data) => findings.extend(data.iter().flat_map(|data| data.warnings.clone())),
                Err(error) => findings.push(Diagnostic::failure(&file.path, error)),
            }
        }
        Ok(())
    }

    /// The nodes with facts at hand may not be all the nodes, so these are notes.
    fn find_losers(self, invocation: &Invocation, reader: &Reader, findings: &mut Vec<Diagnostic>) -> Result<()> {
        let losers = self.losers.everywhere(reader);
        if losers.is_empty() {
            return Ok(());
        }
        let (merges, options) = (Manifests::load(invocation, reader)?, MergedKeys::find(invocation, reader));
        for mut loser in losers {
            let key = loser.path[0].lossy();
            // Other environments use a module's values and the global layer's.
            let is_own = matches!(self.files.get(&loser.finding.origin.file), Some((LayerKind::Environment, _)));
            // In a merge, a value that loses still decides how the others are folded.
            if !is_own || loser.path.len() > 1 || merges.may_merge(&key) || options.may_have(&key) {
                continue;
            }
            if !loser.beaten_by.iter().any(|file| self.files.get(file).is_some_and(|(_, is_for_all)| *is_for_all)) {
                if invocation.facts.is_none() {
                    continue;
                }
                loser.finding.message.insert_str(0, "on the nodes with facts, ");
                loser.finding.fix = "keep it if there are other nodes, since they may get it".into();
            }
            findings.push(loser.finding.rated(Severity::Note));
        }
        Ok(())
    }
}
