//! The values of nested data that lose in every view. Each system then drops those that something else may use.
//!
//! All of them must be safe to delete at once, so a value that steers the merge counts as used though it is not in the result.

use std::collections::BTreeMap;

use crate::model::SourcePath;
use foldhash::{HashMap, HashSet};

use crate::model::{Code, Diagnostic, Document, KeyPath, Node, Origin, Removal, Severity, Syntax, Text, digest};
use crate::source::{Reader, split};

pub struct Loser {
    pub path: KeyPath,
    /// The files whose values beat it, in one view or another.
    pub beaten_by: HashSet<SourcePath>,
    pub finding: Diagnostic,
}

#[derive(Default)]
struct Used {
    lines: HashSet<u32>,
    /// One line can hold many keys.
    keys: HashSet<(u32, Text)>,
    has_effect: bool,
}

#[derive(Default)]
pub struct Losers {
    used: HashMap<SourcePath, Used>,
    /// By place and key.
    losers: BTreeMap<(Origin, Text), Loser>,
}

impl Losers {
    pub fn add(&mut self, document: &Document) {
        self.visit(&mut KeyPath::new(), &document.root);
    }

    /// Whether anything in the file is in effect, or needed by something that is.
    pub fn has_effect(&self, file: &str) -> bool {
        self.used.get(file).is_some_and(|used| used.has_effect)
    }

    fn visit(&mut self, path: &mut KeyPath, node: &Node) {
        // A map that merges has no effect of its own: its keys do, or do not.
        let is_value = node.as_map().is_none_or(|map| map.is_empty());
        for origin in node.contributors() {
            self.note_use(origin, path.last(), is_value);
        }
        for removal in node.removals() {
            self.note_use(&removal.by, None, true);
        }
        // Where a merge meets another shape, each side decides how far the other reaches.
        if node.contributors().nth(1).is_some() && node.losers().next().is_some() {
            return self.keep(path.last(), node);
        }
        for (loser, reason) in node.losers() {
            // What loses to the command line is in effect on any other run.
            if node.origin.line == 0 {
                self.keep(path.last(), loser);
            }
            let severity = if loser.value == node.value { Severity::Note } else { Severity::Warning };
            self.note_loser(path, loser, &node.origin, severity, || format!("{} beats it ({reason})", node.origin));
        }
        let Some(map) = node.as_map() else {
            for item in node.own_children() {
                self.keep(None, item);
            }
            return;
        };
        for Removal { key, loser, by, reason } in node.removals() {
            let Some(loser) = loser else { continue };
            let path: KeyPath = path.iter().chain(key.as_ref().map(|key| &key.name)).cloned().collect();
            self.note_loser(&path, loser, by, Severity::Warning, || format!("{by} removes it ({reason})"));
        }
        for (key, child) in map.own() {
            path.push(key.name.clone());
            self.visit(path, child);
            path.pop();
        }
    }

    /// Counts a value as used, with all that is in it or lost to it.
    pub fn keep(&mut self, key: Option<&Text>, node: &Node) {
        for origin in node.contributors() {
            self.note_use(origin, key, true);
        }
        for (loser, _) in node.losers() {
            self.keep(key, loser);
        }
        for removal in node.removals() {
            self.note_use(&removal.by, None, true);
            if let Some(loser) = &removal.loser {
                self.keep(None, loser);
            }
        }
        for child in node.own_children() {
            self.keep(None, child);
        }
    }

    /// With no key, the whole line is needed.
    fn note_use(&mut self, origin: &Origin, key: Option<&Text>, has_effect: bool) {
        let used = self.used.entry(origin.file.clone()).or_default();
        used.has_effect |= has_effect;
        match key {
            Some(key) => used.keys.insert((origin.line, key.clone())),
            None => used.lines.insert(origin.line),
        };
    }

    fn note_loser(&mut self, path: &[Text], loser: &Node, by: &Origin, severity: Severity, why: impl Fn() -> String) {
        if loser.holds_anchor() {
            self.note_use(&loser.origin, path.last(), false);
        }
        let place = (loser.origin.clone(), path.last().cloned().unwrap_or_default());
        let known = self.losers.entry(place).or_insert_with(|| {
            let message = format!("{} is never in effect from here: {}", Syntax::Nested.spell(path), why());
            let is_nested = path.len() > 1;
            let what = if is_nested { "it, and any map that this leaves empty" } else { "it" };
            let fix = format!("delete {what}, or change the setting that wins");
            let finding = Diagnostic::warning(Code::NeverWins, loser.origin.clone(), message, fix).rated(severity);
            Loser { path: path.into(), beaten_by: HashSet::default(), finding }
        });
        known.beaten_by.insert(by.file.clone());
    }

    /// Only true once every view has been added.
    pub fn everywhere(self, reader: &Reader) -> Vec<Loser> {
        if self.losers.is_empty() {
            return Vec::new();
        }
        let shared =
            shared_by_links(reader, self.used.keys().chain(self.losers.keys().map(|(origin, _)| &origin.file)));
        let mut found = Vec::new();
        for ((origin, key), loser) in self.losers {
            let is_used = |used: &Used| used.lines.contains(&origin.line) || used.keys.contains(&(origin.line, key));
            if !self.used.get(&origin.file).is_some_and(is_used) && !shared.contains(&origin.file) {
                found.push(loser);
            }
        }
        found
    }
}

/// The files that may be one file under two names, so that a line which loses under one may win under the other.
pub fn shared_by_links<'a>(reader: &Reader, files: impl Iterator<Item = &'a SourcePath>) -> HashSet<SourcePath> {
    let mut by_content: HashMap<u128, Vec<&SourcePath>> = HashMap::default();
    for file in files.collect::<HashSet<_>>() {
        if let Ok(Some(bytes)) = reader.read(file) {
            by_content.entry(digest(&bytes)).or_default().push(file);
        }
    }
    let mut links: HashMap<&str, HashSet<String>> = HashMap::default();
    let mut is_behind_link = |file: &'a SourcePath| {
        let mut rest = file.as_str();
        while !rest.is_empty() {
            let (folder, name) = split(rest);
            let entries = || reader.list(folder).unwrap_or_default().into_iter();
            let list = || entries().filter(|entry| entry.is_link).map(|entry| entry.name).collect();
            if links.entry(folder).or_insert_with(list).contains(name) {
                return true;
            }
            rest = folder;
        }
        false
    };
    let mut shared = HashSet::default();
    for twins in by_content.into_values() {
        if twins.len() > 1 && twins.iter().any(|file| is_behind_link(file)) {
            shared.extend(twins.into_iter().cloned());
        }
    }
    shared
}
