//! What won and what lost, over every view of one family.
//!
//! Only a .conf setting is called dead here. Nested data has users that no view shows, so its systems judge that.

use std::sync::{Arc, Weak};

use crate::model::SourcePath;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::model::{Code, Diagnostic, Document, KeyPath, Node, Origin, Reason, Severity, Step, Syntax, Text};

#[derive(Default)]
pub struct Outcomes {
    /// By address, which a weak reference keeps any other document from taking.
    seen: HashMap<usize, Weak<Document>>,
    /// By line, whether it wins somewhere.
    files: IndexMap<SourcePath, Vec<bool>, foldhash::fast::RandomState>,
    /// The place in `files` that was asked for last. Most keys come from the same file as the key before.
    recent: usize,
    losers: HashMap<Origin, Diagnostic>,

    findings: HashSet<Diagnostic>,
}

impl Outcomes {
    /// Returns whether the document is new.
    pub fn add(&mut self, document: &Arc<Document>) -> bool {
        let is_new = self.seen.insert(Arc::as_ptr(document).addr(), Arc::downgrade(document)).is_none();
        if is_new {
            self.findings.extend(document.warnings.iter().cloned());

            self.visit(document.syntax, &mut KeyPath::new(), &document.root);
        }
        is_new
    }

    fn visit(&mut self, syntax: Syntax, path: &mut KeyPath, node: &Node) {
        match syntax {
            Syntax::Conf => self.note_contest(path, node),
            Syntax::Nested => self.note_shapes(path, node),
        }

        let own = node.as_map().into_iter().flat_map(|map| map.own()).map(|(key, child)| (key.name.clone(), child));
        for (name, child) in own.chain(node.as_list().into_iter().flat_map(|_| node.children())) {
            path.push(name);
            self.visit(syntax, path, child);
            path.pop();
        }
    }

    fn note_contest(&mut self, path: &[Text], node: &Node) {
        for origin in node.contributors() {
            self.note_winner(origin);
        }
        for (loser, reason) in node.losers() {
            if loser.origin.file != node.origin.file {
                self.note_loser(path, node, loser, reason);
            }
        }
    }

    fn note_shapes(&mut self, path: &[Text], node: &Node) {
        let key = || Syntax::Nested.spell(path);
        for (loser, _) in node.losers() {
            if node.value.clashes_with(&loser.value) {
                let (kind, other) = (node.value.kind(), loser.value.kind());
                let message = format!("{} is {kind} here, and replaces {other} at {}", key(), loser.origin);
                let fix = "give it the same shape in both";
                self.findings.insert(Diagnostic::warning(Code::TypeClash, node.origin.clone(), message, fix));
            }
        }
        if let Some(lower) = node.contributors().nth(1)
            && is_written_empty(node)
        {
            let message = format!("this {{}} clears nothing: maps are merged, so {} keeps what {lower} sets", key());
            let fix = "to clear it, have this key replaced and not merged";
            self.findings.insert(Diagnostic::warning(Code::IdleOverride, node.origin.clone(), message, fix));
        }
    }

    fn note_loser(&mut self, path: &[Text], winner: &Node, loser: &Node, reason: &Reason) {
        self.losers.entry(loser.origin.clone()).or_insert_with(|| {
            let key = Syntax::Conf.spell(path);
            let message = format!("{key} is never in effect from here: {} beats it ({reason})", winner.origin);
            let fix = "delete it, or change the setting that wins";
            let severity = if loser.value == winner.value { Severity::Note } else { Severity::Warning };
            Diagnostic::warning(Code::NeverWins, loser.origin.clone(), message, fix).rated(severity)
        });
    }

    fn note_winner(&mut self, origin: &Origin) {
        if self.files.get_index(self.recent).is_none_or(|(file, _)| *file != origin.file) {
            let entry = self.files.entry(origin.file.clone());
            self.recent = entry.index();
            entry.or_default();
        }
        let (lines, line) = (&mut self.files[self.recent], origin.line as usize);
        lines.resize(lines.len().max(line + 1), false);
        lines[line] = true;
    }

    /// Where some view could not be resolved, nothing is known to lose everywhere.
    pub fn findings(self, saw_every_view: bool) -> Vec<Diagnostic> {
        if !saw_every_view {
            return self.findings.into_iter().collect();
        }
        let wins = |origin: &Origin| {
            self.files.get(&origin.file).is_some_and(|lines| lines.get(origin.line as usize) == Some(&true))
        };
        let never_win = self.losers.into_iter().filter(|(loser, _)| !wins(loser)).map(|(_, finding)| finding);
        self.findings.into_iter().chain(never_win).collect()
    }
}

/// Whether a merged map has keys, but none from the file that is highest in it.
fn is_written_empty(node: &Node) -> bool {
    let is_own = |origin: &Origin| origin.file == node.origin.file;
    let has_own_part = |child: &Node| is_own(&child.origin) || child.losers().any(|(loser, _)| is_own(&loser.origin));
    node.as_map().is_some_and(|map| !map.is_empty())
        && !node.own_children().any(has_own_part)
        && !node.removals().any(|removal| is_own(&removal.by))
        && !node.history().iter().any(|step| matches!(step, Step::BuiltFrom { .. }))
}
