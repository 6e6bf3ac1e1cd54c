//! What became of each file that differs between two sources.

mod reach;

use std::collections::BTreeSet;

use crate::model::SourcePath;
use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::change::Change;
use super::{Options, Pair, Side};
use crate::model::{Document, Node, Origin, Reason, Result, Step};
use crate::report::Mask;
use crate::report::files::written;

use crate::source::Files;
use crate::system::compare::Difference;
use crate::system::{FileFormat, FileRole, Reach};

/// In the order of reporting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    AsWritten,
    NotCompared,
    Effective,
    NoEffect,
    Unrelated,
}

impl Outcome {
    pub fn is_difference(self) -> bool {
        self <= Outcome::Effective
    }
}

#[derive(Serialize)]
pub struct ChangedFile {
    pub path: String,
    pub outcome: Outcome,
    pub reason: String,
    /// Its edits that no view shows: those that a higher layer hides, and those that are compared as written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Change>,
    #[serde(flatten)]
    pub reach: Reach,
}

impl ChangedFile {
    fn new(path: &str, outcome: Outcome, reason: &str, edits: Vec<Change>) -> ChangedFile {
        ChangedFile { path: path.to_owned(), outcome, reason: reason.to_owned(), edits, reach: Reach::default() }
    }
}

/// What the comparison of the views learned about one side's files.
#[derive(Default)]
pub struct Traces {
    /// For each layer, the widest view that has it.
    pub layers: HashMap<SourcePath, Pair>,
    /// The lines behind the reported changes, and behind those that options hide.
    pub reported: Lines,
    pub hidden: Lines,
}

impl Traces {
    pub fn note_layers(&mut self, pair: &Pair, document: Option<&Document>) {
        for layer in document.iter().flat_map(|document| &document.layers).filter(|layer| layer.contributes) {
            if !self.layers.contains_key(&layer.file) {
                self.layers.insert(layer.file.clone(), pair.clone());
            }
        }
    }

    pub fn note_value(&mut self, node: Option<&Node>, is_hidden: bool) {
        let lines = if is_hidden { &mut self.hidden } else { &mut self.reported };
        node.inspect(|node| lines.add(node));
    }

    /// All of a view that the other side lacks is a difference.
    pub fn note_lone_view(&mut self, document: &Document) {
        self.reported.add(&document.root);
    }
}

#[derive(Default)]
pub struct Lines(HashMap<SourcePath, HashSet<u32>>);

impl Lines {
    /// Every line that a value comes from.
    pub fn add(&mut self, node: &Node) {
        for origin in node.contributors().chain(node.removals().map(|removal| &removal.by)) {
            match self.0.get_mut(&origin.file) {
                Some(lines) => drop(lines.insert(origin.line)),
                None => drop(self.0.insert(origin.file.clone(), [origin.line].into_iter().collect())),
            }
        }
        for step in node.history() {
            if let Step::BuiltFrom { input: Some(input), .. } = step {
                self.add(input);
            }
        }
        node.own_children().for_each(|child| self.add(child));
    }

    fn has_any_of(&self, file: &str, node: &Node) -> bool {
        self.0.get(file).is_some_and(|lines| lines.contains(&node.origin.line))
            || node.own_children().any(|child| self.has_any_of(file, child))
    }
}

pub struct Account<'a> {
    pub sides: [&'a Side<'a>; 2],
    pub traces: &'a [Traces; 2],
    pub options: Options,
    /// Only some views were compared, so only the files that were read for them count.
    pub is_limited: bool,
    /// The files that each reported change comes from. A view on one side only has none.
    pub causes: HashSet<[Option<SourcePath>; 2]>,
}

/// A file that differs, before it is known whether it explains a change that no edited value does.
struct Judged {
    file: ChangedFile,
    /// Views read it to choose their layers, so it can change values that it does not hold.
    may_steer: bool,
}

impl Account<'_> {
    /// With `has_failures`, some views are unknown, so no edit can be said to change nothing.
    pub fn changed_files(&self, has_failures: bool) -> Vec<ChangedFile> {
        let read: BTreeSet<String> = self.sides.iter().flat_map(|side| side.engine.source.log.files()).collect();
        let files = self.sides.map(|side| self.files_of(side, &read));
        // A view knows a file by the name that it read it under, which may lead through a link.
        let mut read_as: HashMap<String, Vec<&str>> = HashMap::default();
        for name in &read {
            for real in BTreeSet::from_iter(files.iter().map(|files| files.real_name(name))) {
                read_as.entry(real).or_default().push(name);
            }
        }
        let [old, new] = self.sides.map(|side| &side.engine.source);
        let differing = Files::differing([(old, &files[0]), (new, &files[1])]);
        let mut judged: Vec<Judged> =
            differing.iter().map(|path| self.judge(path, read_as.get(path).map_or(&[], Vec::as_slice))).collect();

        let effective = judged.iter().filter(|judged| judged.file.outcome == Outcome::Effective);
        let effective: HashSet<&str> =
            effective.filter_map(|judged| read_as.get(&judged.file.path)).flatten().copied().collect();
        let is_explained =
            |cause: &[Option<SourcePath>; 2]| cause.iter().flatten().any(|file| effective.contains(&**file));
        if !self.causes.iter().all(is_explained) {
            for Judged { file, .. } in judged.iter_mut().filter(|judged| judged.may_steer) {
                file.outcome = Outcome::Effective;
                file.reason = "it bears on which settings apply".into();
            }
        }
        let (side, real_names) = (self.sides[1], &files[1]);
        let mut files: Vec<ChangedFile> = judged.into_iter().map(|judged| judged.file).collect();
        for file in files.iter_mut().filter(|file| file.outcome.is_difference()) {
            file.set_reach(
                side.engine.system.files().reach(&side.reader, &file.path, &|path| real_names.real_name(path)),
            );
        }
        for file in files.iter_mut().filter(|file| has_failures && file.outcome == Outcome::NoEffect) {
            file.outcome = Outcome::NotCompared;
            file.reason = "a view that may need it fails".into();
        }
        files.sort_by(|a, b| (a.outcome, &a.reason).cmp(&(b.outcome, &b.reason)));
        files
    }

    fn files_of(&self, side: &Side, read: &BTreeSet<String>) -> Files {
        let (source, replaced) = (&side.engine.source, self.sides[1].engine.source.replaced_folders());
        if self.is_limited || self.sides.iter().any(|side| side.engine.is_one_file) {
            return Files::named(source, read.iter().cloned());
        }
        if !replaced.is_empty() {
            let inside = replaced.iter().map(|folder| source.files(folder, false));
            return Files::named(source, inside.flat_map(|files| files.paths().cloned().collect::<Vec<_>>()));
        }
        side.engine.files(self.sides.iter().any(|side| side.engine.source.is_revision()))
    }

    /// `names` are those that views read the file under.
    fn judge(&self, path: &str, names: &[&str]) -> Judged {
        let system = &self.sides[1].engine.system;
        let is_layer = names.iter().any(|name| self.traces.iter().any(|traces| traces.layers.contains_key(*name)));
        let is_read = !names.is_empty();
        let plain = |outcome, reason: &str| Judged {
            file: ChangedFile::new(path, outcome, reason, Vec::new()),
            may_steer: is_read && outcome.is_difference(),
        };
        if self.options.hide_shipped && system.vendor().is_shipped(&Origin::new(path, 0)) && !is_layer {
            return plain(Outcome::NoEffect, HIDDEN_BY_OPTIONS);
        }
        let name = names.first().unwrap_or(&path);
        let format = match self.role(name) {
            FileRole::Configuration(format) | FileRole::Data(format) => format,
            _ if is_layer => FileFormat::Lines,
            FileRole::Unused(reason) => return plain(Outcome::NoEffect, &reason),
            FileRole::Documentation if !is_read => return plain(Outcome::Unrelated, "documentation"),
            FileRole::Housekeeping if !is_read => return plain(Outcome::Unrelated, "housekeeping"),
            FileRole::Opaque(_) if self.is_limited => FileFormat::Lines,
            FileRole::Opaque(kind) => return plain(Outcome::NotCompared, kind),
            FileRole::Documentation | FileRole::Housekeeping => FileFormat::Lines,
        };
        let file = File { account: self, path, names, format, is_layer, is_read };
        file.judge().unwrap_or_else(|error| {
            let (origin, cause) = error.located(path);
            let place = if origin.line > 0 { format!("line {}: ", origin.line) } else { String::new() };
            plain(Outcome::NotCompared, &format!("{place}{cause}"))
        })
    }

    /// A file is unused only if it is so on each side that has it.
    fn role(&self, path: &str) -> FileRole {
        let having = self.sides.iter().rev().filter(|side| side.reader.kind(path) != Ok(None));
        let roles = having.map(|side| side.engine.system.files().file_role(&side.reader, path));
        roles.min_by_key(|role| matches!(role, FileRole::Unused(_))).unwrap_or(FileRole::Opaque("a link to nothing"))
    }
}

const HIDDEN_BY_OPTIONS: &str = "hidden by your options";

/// One file that differs, in a format that we read.
struct File<'a> {
    account: &'a Account<'a>,
    path: &'a str,
    names: &'a [&'a str],
    format: FileFormat,
    is_layer: bool,
    is_read: bool,
}

impl File<'_> {
    fn judge(&self) -> Result<Judged> {
        let [old, new] = self.account.sides.map(|side| side.reader.read(self.path));
        let versions = [old?, new?];
        let is_on_both_sides = versions.iter().all(Option::is_some);
        let judged = |outcome, reason: &str, edits, may_steer: bool| {
            let file = ChangedFile::new(self.path, outcome, reason, edits);
            Ok(Judged { file, may_steer: may_steer && self.is_read })
        };
        if versions.iter().flatten().any(|bytes| written::is_encrypted(bytes)) {
            return judged(Outcome::NotCompared, "encrypted", Vec::new(), false);
        }
        if self.format == FileFormat::Lines {
            let (outcome, reason) = self.judge_lines()?;
            return judged(outcome, reason, Vec::new(), reason != COMMENTS_ONLY || !is_on_both_sides);
        }
        let [old, new] =
            versions.map(|bytes| bytes.map_or(Ok(None), |bytes| written::parse(self.path, bytes, self.format)));
        let parsed = [old?, new?];
        let [old, new] = parsed.each_ref().map(|data| data.as_ref().map(|data| &data.root));
        let edits = written::differences(old, new, written::syntax_of(self.format));
        if edits.is_empty() {
            // What the parser passed over is no proof of sameness, unless it is the real tool's parser for this file.
            if !self.is_read
                && parsed.iter().flatten().any(|data| data.warnings.iter().any(|warning| !warning.is_minor()))
            {
                return judged(Outcome::NotCompared, "it has lines that do not parse", Vec::new(), false);
            }
            let reason = if is_on_both_sides { COMMENTS_ONLY } else { "it has no settings" };
            return judged(Outcome::NoEffect, reason, Vec::new(), !is_on_both_sides);
        }
        let (outcome, reason, edits) = self.judge_edits(edits);
        judged(outcome, &reason, edits, !self.is_layer)
    }

    fn judge_lines(&self) -> Result<(Outcome, &'static str)> {
        let [old, new] = self.account.sides.map(|side| written::meaningful_lines(&side.reader, self.path));
        let is_cause = self.account.causes.iter().flatten().flatten().any(|file| self.names.contains(&&**file));
        let [old_source, new_source] = self.account.sides.map(|side| &side.engine.source);
        Ok(match () {
            () if old? == new? && !old_source.differs_in_mode(new_source, self.path) => {
                (Outcome::NoEffect, COMMENTS_ONLY)
            }
            () if is_cause => (Outcome::Effective, CHANGES_VALUES),
            () if self.account.is_limited => (Outcome::NoEffect, NOT_IN_THESE_VIEWS),
            () if self.is_read => {
                (Outcome::NotCompared, "it changes no value in a view, but has more in it than values")
            }
            () => (Outcome::NotCompared, "no view reads it"),
        })
    }

    fn judge_edits(&self, mut edits: Vec<Difference>) -> (Outcome, String, Vec<Change>) {
        let (account, side) = (self.account, self.account.sides[1]);
        let is_among = |edit: &Difference, lines: fn(&Traces) -> &Lines| {
            let nodes = account.traces.iter().zip([&edit.old, &edit.new]);
            let mut nodes = nodes.filter_map(|(traces, node)| Some((lines(traces), node.as_ref()?)));
            nodes.any(|(lines, node)| self.names.iter().any(|name| lines.has_any_of(name, node)))
        };
        let is_effective = edits.extract_if(.., |edit| is_among(edit, |traces| &traces.reported)).count() > 0;
        let is_shipped =
            account.options.hide_shipped && side.engine.system.vendor().is_shipped(&Origin::new(self.path, 0));
        edits.retain(|edit| !is_shipped && !is_among(edit, |traces| &traces.hidden));
        let is_all_hidden_by_options = edits.is_empty();

        let other_readers = match () {
            () if self.is_layer => side.engine.system.files().other_readers(&side.reader, self.names[0]),
            () if account.is_limited => None,
            () if self.is_read => Some("it has more in it than the views show".to_owned()),
            () => Some("no view reads it".to_owned()),
        };
        self.find_winners(&mut edits);
        if other_readers.is_none() {
            edits.retain(|edit| edit.beaten_by.is_some());
        }
        let winner = edits.iter().find_map(|edit| Some(edit.beaten_by.as_ref()?.0.origin.clone()));
        let (outcome, reason) = match (other_readers, winner) {
            _ if is_effective => (Outcome::Effective, CHANGES_VALUES.to_owned()),
            _ if is_all_hidden_by_options => (Outcome::NoEffect, HIDDEN_BY_OPTIONS.to_owned()),
            (Some(reason), _) => (Outcome::AsWritten, reason),
            (None, Some(winner)) => (Outcome::NoEffect, format!("hidden by {winner}")),
            (None, None) if account.is_limited => (Outcome::NoEffect, NOT_IN_THESE_VIEWS.to_owned()),
            (None, None) => (Outcome::NoEffect, "the values in effect stay the same".to_owned()),
        };
        let [old, new] = [0, 1].map(|index| {
            let (side, file) = (account.sides[index], self.path);
            let written = written::document(side.engine, &side.reader, file);
            let mask = Mask::new(side.engine, &side.reader, file, &written, account.options.show_secrets);
            // The view knows of secrets that the file alone does not show.
            match self.widest_view(index) {
                Some((_, view)) => mask.over(&view).and(mask),
                None => mask,
            }
        });
        let (mask, syntax) = (old.and(new), written::syntax_of(self.format));
        (outcome, reason, edits.into_iter().map(|edit| Change::new(edit, syntax, &mask)).collect())
    }

    /// The widest view that has this file on one side, with the file's name there.
    fn widest_view(&self, index: usize) -> Option<(&SourcePath, std::sync::Arc<crate::model::Document>)> {
        let side = self.account.sides[index];
        let (file, pair) = self.names.iter().find_map(|name| self.account.traces[index].layers.get_key_value(*name))?;
        Some((file, pair.resolve(side.engine, &side.reader, &pair.new).ok()??))
    }

    /// Notes on each edit what beats it, in the widest view that has this file.
    fn find_winners(&self, edits: &mut [Difference]) {
        for index in 0..2 {
            let is_on_this_side = |edit: &&mut Difference| edit.new.is_some() == (index == 1);
            let mut edits = edits.iter_mut().filter(is_on_this_side).peekable();
            let Some((file, document)) = edits.peek().and_then(|_| self.widest_view(index)) else { continue };
            let mut winners = HashMap::default();
            winners_over(file, &document.root, &mut winners);
            for edit in edits {
                let line = edit.new.as_ref().or(edit.old.as_ref()).map_or(0, |node| node.origin.line);
                edit.beaten_by = winners.get(&line).map(|&(winner, reason)| Box::new((winner.clone(), reason.clone())));
            }
        }
    }
}

const COMMENTS_ONLY: &str = "only comments, order or layout differ";
const CHANGES_VALUES: &str = "it changes values";
const NOT_IN_THESE_VIEWS: &str = "it changes nothing in these views";

/// For each line of `file` that loses somewhere under `node`: what it loses to, and why.
fn winners_over<'a>(file: &str, node: &'a Node, winners: &mut HashMap<u32, (&'a Node, &'a Reason)>) {
    fn note<'a>(loser: &Node, winner: (&'a Node, &'a Reason), winners: &mut HashMap<u32, (&'a Node, &'a Reason)>) {
        winners.entry(loser.origin.line).or_insert(winner);
        loser.own_children().for_each(|child| note(child, winner, winners));
    }
    for (loser, reason) in node.losers().filter(|(loser, _)| *loser.origin.file == *file) {
        note(loser, (node, reason), winners);
    }
    node.own_children().for_each(|child| winners_over(file, child, winners));
}
