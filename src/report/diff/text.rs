//! A diff as text.

use std::io::{Result, Write};

use arcstr::ArcStr;

use super::Diff;
use super::change::{Change, ChangeKind, Section};
use super::files::{ChangedFile, Outcome};
use super::notices::Notice;
use crate::model::Syntax;
use crate::report::text::{ALERT, FAINT, GONE, NEW, count, some_of};
use crate::report::{Report, Terminal};
use crate::system::compare::Standing;
use crate::system::splunk::Splunk;

/// A new playbook has hundreds of keys, and the JSON report has them all.
const EDITS_PER_FILE: usize = 25;
/// Likewise for a new list of clients.
const NAMED_CONTEXTS: usize = 100;

impl Report for Diff {
    const NAME: &'static str = "diff";

    fn title(&self) -> String {
        format!("From {} to {}", self.old, self.new)
    }

    fn write_text(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        out.summary(format_args!("{}", self.summary()))?;
        let (owners, shipped) = self.changes.split_at(self.changes.len() - self.shipped_changes);
        if self.changes.len() > MANY_CHANGES {
            write_overview(out, "your files", owners)?;
            write_overview(out, "what Splunk ships", shipped)?;
        }
        for failure in &self.failures {
            out.line(ALERT, format_args!("Can't compare {failure}"))?;
        }
        for (label, only) in [(&self.old, &self.only_in_old), (&self.new, &self.only_in_new)] {
            if !only.is_empty() {
                let more = if only.len() > NAMED_CONTEXTS {
                    format!(" and {} more", only.len() - NAMED_CONTEXTS)
                } else {
                    String::new()
                };
                out.plain(format_args!(
                    "Only in {label}: {}{more}",
                    only[..only.len().min(NAMED_CONTEXTS)].join(", ")
                ))?;
            }
        }
        if !self.deployments.is_empty() {
            out.heading("Who is affected")?;
            self.deployments.iter().try_for_each(|deployment| out.plain(format_args!("{}", deployment.sentence)))?;
        }
        write_notices(out, "Changes that destroy or stop data", &self.dangers)?;
        write_notices(out, "Local settings to review", &self.upgrade_notes)?;
        write_sections(out, owners, "")?;
        write_sections(out, shipped, ", in what Splunk ships")?;
        // The deployments have said whom an edit of serverclass.conf reaches.
        let is_explained = |file: &ChangedFile| file.outcome == Outcome::Effective && !self.deployments.is_empty();
        self.write_edits(out, Section::Hidden.heading(), |_, change| change.kind == ChangeKind::Ignored)?;
        self.write_edits(out, "Edits that bear on which settings apply", |file, change| {
            change.kind != ChangeKind::Ignored && is_explained(file)
        })?;
        self.write_edits(out, "Compared as written: whom these reach is unknown", |file, change| {
            change.kind != ChangeKind::Ignored && !is_explained(file)
        })?;
        self.write_files(out)
    }
}

/// One view on many hosts is named once.
fn name_views(views: &[ArcStr]) -> String {
    let (hosts, inner): (Vec<String>, Vec<&str>) = views.iter().map(|view| Splunk::split_at_host(view)).unzip();
    let is_one_view = views.len() > 2 && inner.iter().all(|view| *view == inner[0] && !view.is_empty());
    if is_one_view && hosts.iter().all(|host| !host.is_empty()) {
        return format!("{} on {}", inner[0], some_of(&hosts));
    }
    some_of(views)
}

fn write_notices(out: &mut Terminal<impl Write>, heading: &str, notices: &[Notice]) -> Result<()> {
    if !notices.is_empty() {
        out.heading(heading)?;
    }
    for notices in notices.chunk_by(|a, b| a.views == b.views) {
        out.group(format_args!("{}", name_views(&notices[0].views)))?;
        notices.iter().try_for_each(|notice| out.plain(format_args!("  {}: {}", notice.origin, notice.message)))?;
    }
    Ok(())
}

fn write_sections(out: &mut Terminal<impl Write>, changes: &[Change], whose: &str) -> Result<()> {
    for section in changes.chunk_by(|a, b| a.section() == b.section()) {
        out.heading(&format!("{}{whose}", section[0].section().heading()))?;
        for changes in section.chunk_by(|a, b| a.views == b.views) {
            out.group(format_args!("{}", name_views(&changes[0].views)))?;
            for changes in changes.chunk_by(|a, b| a.path[0] == b.path[0]) {
                write_together(out, changes)?;
            }
        }
    }
    Ok(())
}

/// A report with more changes than this opens with where they are.
const MANY_CHANGES: usize = 40;

fn write_overview(out: &mut Terminal<impl Write>, whose: &str, changes: &[Change]) -> Result<()> {
    const PLACES: usize = 12;
    let mut counts: indexmap::IndexMap<&str, usize> = indexmap::IndexMap::new();
    for change in changes {
        let place = match (change.syntax, change.cause()) {
            (Syntax::Nested, Some(cause)) => &cause.file,
            _ => change.views.first().map_or("", |view| crate::source::split(view).1),
        };
        *counts.entry(place).or_default() += 1;
    }
    counts.sort_by(|_, a, _, b| b.cmp(a));
    let places: Vec<String> = counts.iter().take(PLACES).map(|(place, keys)| format!("{place} {keys}")).collect();
    let more = if counts.len() > PLACES { format!(", and {} more", counts.len() - PLACES) } else { String::new() };
    if !changes.is_empty() {
        out.plain(format_args!("{} in {whose}: {}{more}", count(changes.len(), "key"), places.join(", ")))?;
    }
    Ok(())
}

impl Diff {
    pub(super) fn summary(&self) -> String {
        let list = |counts: &[(usize, &str)]| {
            let parts = counts.iter().filter(|(number, _)| *number > 0);
            parts.map(|(number, what)| format!("{number} {what}")).collect::<Vec<_>>().join(", ")
        };
        let of_kind = |kind| self.changes.iter().filter(|change| change.kind == kind).count();
        let keys = list(&[
            (of_kind(ChangeKind::Changed), "changed"),
            (of_kind(ChangeKind::Removed), "removed"),
            (of_kind(ChangeKind::Added), "added"),
            (of_kind(ChangeKind::Incomparable), "can't be compared"),
            (self.plain_additions, "added in new stanzas that touch nothing else"),
            (self.plain_removals, "removed with their stanzas"),
            (self.hidden, "hidden by your options"),
        ]);
        let with_outcome = |outcome| self.files.iter().filter(|file| file.outcome == outcome).count();
        let files = list(&[
            (with_outcome(Outcome::AsWritten), "compared as written"),
            (with_outcome(Outcome::NotCompared), "not compared"),
        ]);
        let views = list(&[
            (self.only_in_old.len(), "removed"),
            (self.only_in_new.len(), "added"),
            (self.failures.len(), "can't be read"),
        ]);
        let parts = [("Keys", keys), ("Views and contexts", views), ("Files", files)];
        let parts = parts.iter().filter(|(_, list)| !list.is_empty()).map(|(what, list)| format!("{what}: {list}."));
        match parts.collect::<Vec<_>>().join(" ") {
            summary if !summary.is_empty() => summary,
            _ if !self.upgrade_notes.is_empty() => {
                "No effective value differs, but some local settings need a look.".to_owned()
            }
            _ if self.is_same() => "No effective value differs.".to_owned(),
            _ => "Files differ that bear on which settings apply.".to_owned(),
        }
    }

    fn write_edits(
        &self,
        out: &mut Terminal<impl Write>,
        heading: &str,
        belongs: impl Fn(&ChangedFile, &Change) -> bool,
    ) -> Result<()> {
        let files: Vec<&ChangedFile> =
            self.files.iter().filter(|file| file.edits.iter().any(|edit| belongs(file, edit))).collect();
        if !files.is_empty() {
            out.heading(heading)?;
        }
        for file in files {
            out.group(format_args!("{}", file.path))?;
            let mut edits = file.edits.iter().filter(|edit| belongs(file, edit));
            for edit in edits.by_ref().take(EDITS_PER_FILE) {
                edit.write(out, "  ")?;
            }
            match edits.count() {
                0 => {}
                more => {
                    out.line(FAINT, format_args!("  and {}, which --format json lists", count(more, "more key")))?
                }
            }
        }
        Ok(())
    }

    fn write_files(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        if !self.files.is_empty() {
            out.heading(&format!("Files that differ: {}", self.files.len()))?;
        }
        // What hides an edit is told above, and would make a group of each file.
        let reason = |file: &'_ ChangedFile| match file.outcome {
            Outcome::NoEffect if !file.edits.is_empty() => "hidden by a higher layer".to_owned(),
            _ => file.reason.clone(),
        };
        for files in self.files.chunk_by(|a, b| a.outcome == b.outcome && reason(a) == reason(b)) {
            let (style, outcome) = match files[0].outcome {
                Outcome::AsWritten => (ALERT, "as written"),
                Outcome::NotCompared => (ALERT, "not compared"),
                Outcome::Effective => (FAINT, "effective"),
                Outcome::NoEffect => (FAINT, "no effect"),
                Outcome::Unrelated => (FAINT, "unrelated"),
            };
            let paths: Vec<&str> = files.iter().map(|file| &*file.path).collect();
            out.line(style, format_args!("{outcome} ({}): {}", reason(&files[0]), some_of(&paths)))?;
        }
        match &self.only_within {
            Some(folder) => out.line(FAINT, format_args!("Files outside {folder} were not compared.")),
            None => Ok(()),
        }
    }
}

/// The keys of a stanza that comes or goes whole stand under one header.
fn write_together(out: &mut Terminal<impl Write>, changes: &[Change]) -> Result<()> {
    let first = &changes[0];
    if first.standing == Standing::Connected || first.syntax != Syntax::Conf {
        return changes.iter().try_for_each(|change| change.write(out, "  "));
    }
    let (style, sign) = if first.kind == ChangeKind::Added { (NEW, '+') } else { (GONE, '-') };
    out.new_entry();
    out.line(style, format_args!("  {sign} [{}]", first.path[0]))?;
    for change in changes {
        if let (Some(key), Some(setting)) = (change.path.get(1), change.new.as_ref().or(change.old.as_ref())) {
            out.line(style, format_args!("  {sign}   {key} = {}  ({})", setting.value.brief(), setting.origin))?;
        }
    }
    Ok(())
}

impl Change {
    pub fn write(&self, out: &mut Terminal<impl Write>, prefix: &str) -> Result<()> {
        let remark = match self.kind {
            ChangeKind::Incomparable => "  (encrypted, so the two can't be compared)".to_owned(),
            ChangeKind::Ignored => "  (no effect)".to_owned(),
            _ if self.reaches > 0 => format!("  (reaches {})", count(self.reaches, "stanza")),
            _ => String::new(),
        };
        out.new_entry();
        out.plain(format_args!("{prefix}{}{remark}", self.key()))?;
        self.write_values(out)?;
        if let Some(winner) = &self.beaten_by {
            let (value, origin) = (winner.setting.value.brief(), &winner.setting.origin);
            out.line(FAINT, format_args!("    still {value} from {origin} ({})", winner.reason))?;
        }
        Ok(())
    }
}
