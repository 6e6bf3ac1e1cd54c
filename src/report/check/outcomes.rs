//! What won and what lost, over every view of a source.

use std::sync::{Arc, Weak};

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::model::{Diagnostic, Document, KeyPath, Node, Origin, Secrets, Severity, Step, Syntax};

#[derive(Default)]
pub struct Outcomes {
    /// By address, which a weak reference keeps any other document from taking.
    seen: HashMap<usize, Weak<Document>>,
    files: IndexMap<ArcStr, FileOutcome, foldhash::fast::RandomState>,
    /// The place in `files` that was asked for last. Most keys come from the same file as the key before.
    recent: usize,
    losers: HashMap<Origin, Diagnostic>,
    layers: HashSet<ArcStr>,

    findings: HashSet<Diagnostic>,
    /// The lines that hold a secret which their own text may not show to be one.
    pub secret_lines: HashSet<Origin>,
}

#[derive(Default)]
struct FileOutcome {
    /// By line, whether it wins somewhere.
    wins: Vec<bool>,
    has_effect: bool,
}

impl Outcomes {
    pub fn add(&mut self, document: &Arc<Document>) {
        if self.seen.insert(Arc::as_ptr(document).addr(), Arc::downgrade(document)).is_none() {
            self.findings.extend(document.warnings.iter().cloned());
            self.layers
                .extend(document.layers.iter().filter(|layer| layer.contributes).map(|layer| layer.file.clone()));
            self.visit(document.syntax, &mut KeyPath::new(), &document.root);
        }
    }

    fn visit(&mut self, syntax: Syntax, path: &mut KeyPath, node: &Node) {
        let removers =
            node.history().iter().filter_map(|step| if let Step::Removed { by, .. } = step { Some(by) } else { None });
        // A map that merges has no effect of its own: its keys do, or do not.
        let is_value = node.as_map().is_none_or(|map| map.is_empty());
        node.contributors().for_each(|origin| self.note_winner(origin, is_value));
        removers.for_each(|origin| self.note_winner(origin, true));
        if std::iter::once(node).chain(node.losers().map(|(loser, _)| loser)).any(Secrets::is_secret_node) {
            self.note_secret(node);
        }
        for (loser, reason) in
            node.losers().filter(|(loser, _)| loser.origin.file != node.origin.file || syntax == Syntax::Nested)
        {
            if node.value.clashes_with(&loser.value) {
                let message = format!(
                    "{} is {} here, and replaces {} at {}",
                    syntax.spell(path),
                    node.value.kind(),
                    loser.value.kind(),
                    loser.origin
                );
                self.findings.insert(Diagnostic::warning(
                    "type-clash",
                    node.origin.clone(),
                    message,
                    "give it the same shape in both",
                ));
            }
            self.losers.entry(loser.origin.clone()).or_insert_with(|| {
                let message =
                    format!("{} is never in effect from here: {} beats it ({reason})", syntax.spell(path), node.origin);
                let finding = Diagnostic::warning(
                    "never-wins",
                    loser.origin.clone(),
                    message,
                    "delete it, or change the setting that wins",
                );
                finding.rated(if loser.value == node.value { Severity::Note } else { Severity::Warning })
            });
        }
        let own = node.as_map().into_iter().flat_map(|map| map.own()).map(|(key, child)| (key.name.clone(), child));
        for (name, child) in own.chain(node.as_list().into_iter().flat_map(|_| node.children())) {
            let name = if node.has_secret_keys() { "*".into() } else { name };
            path.push(name);
            self.visit(syntax, path, child);
            path.pop();
        }
    }

    fn note_winner(&mut self, origin: &Origin, has_effect: bool) {
        if self.files.get_index(self.recent).is_none_or(|(file, _)| *file != origin.file) {
            let entry = self.files.entry(origin.file.clone());
            self.recent = entry.index();
            entry.or_default();
        }
        let (file, line) = (&mut self.files[self.recent], origin.line as usize);
        file.wins.resize(file.wins.len().max(line + 1), false);
        file.wins[line] = true;
        file.has_effect |= has_effect;
    }

    fn note_secret(&mut self, node: &Node) {
        self.secret_lines.insert(node.origin.clone());
        node.history().iter().filter_map(Step::other).for_each(|other| self.note_secret(other));
        node.own_children().for_each(|child| self.note_secret(child));
    }

    pub fn findings(self) -> Vec<Diagnostic> {
        let wins = |origin: &Origin| {
            self.files.get(&origin.file).and_then(|file| file.wins.get(origin.line as usize)) == Some(&true)
        };
        let never_win = self.losers.into_values().filter(|finding| !wins(&finding.origin));
        let idle =
            self.layers.into_iter().filter(|file| !self.files.get(file).is_some_and(|file| file.has_effect)).map(
                |file| {
                    Diagnostic::warning(
                        "idle-layer",
                        Origin::new(file, 0),
                        "nothing in this layer is in effect in any view",
                        "delete it, or move it higher",
                    )
                },
            );
        self.findings.into_iter().chain(never_win).chain(idle).collect()
    }
}
