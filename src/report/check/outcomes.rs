//! What won and what lost, over every view of one family.

use std::fmt::Arguments;
use std::sync::{Arc, Weak};

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::model::{Diagnostic, Document, KeyPath, Node, Origin, Removal, Secrets, Severity, Step, Syntax, Text};

#[derive(Default)]
pub struct Outcomes {
    /// By address, which a weak reference keeps any other document from taking.
    seen: HashMap<usize, Weak<Document>>,
    files: IndexMap<ArcStr, FileOutcome, foldhash::fast::RandomState>,
    /// The place in `files` that was asked for last. Most keys come from the same file as the key before.
    recent: usize,
    /// By place and key.
    losers: HashMap<(Origin, Text), Diagnostic>,
    layers: HashSet<ArcStr>,
    findings: HashSet<Diagnostic>,
    /// The lines that hold a secret which their own text may not show to be one.
    pub secret_lines: HashSet<Origin>,
}

#[derive(Default)]
struct FileOutcome {
    /// By line, whether all of it is needed somewhere.
    lines: Vec<bool>,
    /// The keys that win somewhere, with their lines. In nested data, one line can hold many keys.
    keys: HashSet<(u32, Text)>,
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
        // A map that merges has no effect of its own: its keys do, or do not.
        let is_value = node.as_map().is_none_or(|map| map.is_empty());
        let key = path.last().filter(|_| syntax == Syntax::Nested);
        node.contributors().for_each(|origin| self.note_winner(origin, key, is_value));
        node.removals().for_each(|removal| self.note_winner(&removal.by, None, true));
        if std::iter::once(node).chain(node.losers().map(|(loser, _)| loser)).any(Secrets::is_secret_node) {
            self.note_secret(node);
        } else if syntax == Syntax::Nested && Secrets::ends_in_secret_name(path) {
            self.note_inside_secret(path, node);
        }
        for (loser, reason) in node.losers() {
            if loser.origin.file != node.origin.file || syntax == Syntax::Nested {
                self.note_clash(syntax, path, node, loser);
                // What loses to the command line is in effect on any other run.
                if node.origin.line == 0 {
                    self.note_winner(&loser.origin, key, true);
                }
                let severity = if loser.value == node.value { Severity::Note } else { Severity::Warning };
                self.note_loser(syntax, path, loser, severity, format_args!("{} beats it ({reason})", node.origin));
            }
        }
        for Removal { key, loser, by, reason } in node.removals().filter(|_| node.as_map().is_some()) {
            let Some(loser) = loser else { continue };
            let path = [&path[..], key.as_ref().map(|key| key.name.clone()).as_slice()].concat();
            self.note_loser(syntax, &path, loser, Severity::Warning, format_args!("{by} removes it ({reason})"));
        }
        let own = node.as_map().into_iter().flat_map(|map| map.own()).map(|(key, child)| (key.name.clone(), child));
        for (name, child) in own.chain(node.as_list().into_iter().flat_map(|_| node.children())) {
            let name = if node.has_secret_keys() { "*".into() } else { name };
            path.push(name);
            self.visit(syntax, path, child);
            path.pop();
        }
    }

    fn note_clash(&mut self, syntax: Syntax, path: &[Text], node: &Node, loser: &Node) {
        if node.value.clashes_with(&loser.value) {
            let (key, [kind, other]) = (syntax.spell(path), [node, loser].map(|node| node.value.kind()));
            let message = format!("{key} is {kind} here, and replaces {other} at {}", loser.origin);
            let fix = "give it the same shape in both";
            self.findings.insert(Diagnostic::warning("type-clash", node.origin.clone(), message, fix));
        }
    }

    fn note_loser(&mut self, syntax: Syntax, path: &[Text], loser: &Node, severity: Severity, why: Arguments) {
        if loser.holds_anchor() {
            self.note_winner(&loser.origin, path.last(), false);
        }
        self.losers.entry((loser.origin.clone(), path.last().cloned().unwrap_or_default())).or_insert_with(|| {
            let message = format!("{} is never in effect from here: {why}", syntax.spell(path));
            let fix = "delete it, or change the setting that wins";
            Diagnostic::warning("never-wins", loser.origin.clone(), message, fix).rated(severity)
        });
        if syntax == Syntax::Nested && Secrets::is_under_secret_name(path) {
            self.note_inside_secret(path, loser);
        }
    }

    /// With no key, the whole line is needed.
    fn note_winner(&mut self, origin: &Origin, key: Option<&Text>, has_effect: bool) {
        if self.files.get_index(self.recent).is_none_or(|(file, _)| *file != origin.file) {
            let entry = self.files.entry(origin.file.clone());
            self.recent = entry.index();
            entry.or_default();
        }
        let (file, line) = (&mut self.files[self.recent], origin.line as usize);
        file.has_effect |= has_effect;
        if let Some(key) = key {
            file.keys.insert((origin.line, key.clone()));
        } else {
            file.lines.resize(file.lines.len().max(line + 1), false);
            file.lines[line] = true;
        }
    }

    /// A line that names its own secret needs no mark, and its snippet can then show the name.
    fn note_inside_secret(&mut self, path: &[Text], node: &Node) {
        if path.last().is_some_and(|name| Secrets::is_secret_name(name)) {
            node.own_children().filter(|child| child.origin != node.origin).for_each(|child| self.note_secret(child));
        } else {
            self.note_secret(node);
        }
    }

    fn note_secret(&mut self, node: &Node) {
        self.secret_lines.insert(node.origin.clone());
        let inputs = node.history().iter().filter_map(|step| match step {
            Step::BuiltFrom { input, .. } => input.as_deref(),
            _ => None,
        });
        node.discarded().chain(inputs).chain(node.own_children()).for_each(|other| self.note_secret(other));
    }

    /// Where some view could not be resolved, nothing is known to lose everywhere.
    pub fn findings(self, saw_every_view: bool) -> Vec<Diagnostic> {
        let wins = |(origin, key): &(Origin, Text)| {
            self.files.get(&origin.file).is_some_and(|file| {
                file.lines.get(origin.line as usize) == Some(&true) || file.keys.contains(&(origin.line, key.clone()))
            })
        };
        let never_win = self.losers.into_iter().filter(|(loser, _)| !wins(loser)).map(|(_, finding)| finding);
        let has_effect = |file: &ArcStr| self.files.get(file).is_some_and(|file| file.has_effect);
        let idle = self.layers.into_iter().filter(|file| !has_effect(file)).map(|file| {
            let message = "nothing in this layer is in effect in any view";
            Diagnostic::warning("idle-layer", Origin::new(file, 0), message, "delete it, or move it higher")
        });
        self.findings.into_iter().chain(never_win.chain(idle).filter(|_| saw_every_view)).collect()
    }
}
