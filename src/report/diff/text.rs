//! A diff as text.

use std::io::{Result, Write};

use super::Diff;
use super::change::{Change, ChangeKind};
use crate::model::Syntax;
use crate::report::text::{ALERT, FAINT, GONE, NEW, STRONG, count, some_of};
use crate::report::{Report, Terminal};

impl Report for Diff {
    const NAME: &'static str = "diff";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        out.line(STRONG, format_args!("{}", self.summary()))?;
        for (label, only) in [(&self.old, &self.only_in_old), (&self.new, &self.only_in_new)]
            .into_iter()
            .filter(|(_, only)| !only.is_empty())
        {
            out.plain(format_args!("Only in {label}: {}", only.join(", ")))?;
        }
        for section in self.changes.chunk_by(|a, b| a.section() == b.section()) {
            out.blank()?;
            out.line(ALERT, format_args!("== {} ==", section[0].heading()))?;
            for changes in section.chunk_by(|a, b| a.views == b.views) {
                out.line(STRONG, format_args!("{}", some_of(&changes[0].views)))?;
                changes.chunk_by(|a, b| a.path[0] == b.path[0]).try_for_each(|changes| write_together(out, changes))?;
            }
        }
        Ok(())
    }
}

impl Diff {
    fn summary(&self) -> String {
        let of_kind = |kind| self.changes.iter().filter(|change| change.kind == kind).count();
        let counts = [
            (of_kind(ChangeKind::Changed), "changed"),
            (of_kind(ChangeKind::Removed), "removed"),
            (of_kind(ChangeKind::Added), "added"),
            (of_kind(ChangeKind::Incomparable), "can't be compared"),
            (self.plain_additions, "added in new stanzas that touch nothing else"),
            (self.plain_removals, "removed with their stanzas"),
            (self.hidden, "hidden by your options"),
        ];
        let parts: Vec<String> =
            counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")).collect();
        match parts[..] {
            [] if self.is_same() => "No effective value differs.".to_owned(),
            [] => "No value differs in the views that both sides have.".to_owned(),
            _ => format!("Keys: {}.", parts.join(", ")),
        }
    }
}

/// The keys of a stanza that comes or goes whole stand under one header.
fn write_together(out: &mut Terminal<impl Write>, changes: &[Change]) -> Result<()> {
    let first = &changes[0];
    if !first.is_standalone || first.syntax != Syntax::Conf {
        return changes.iter().try_for_each(|change| change.write(out, "  "));
    }
    let (style, sign) = if first.kind == ChangeKind::Added { (NEW, '+') } else { (GONE, '-') };
    out.line(style, format_args!("  {sign} [{}]", first.path[0]))?;
    let mut settings =
        changes.iter().filter_map(|change| change.path.get(1).zip(change.new.as_ref().or(change.old.as_ref())));
    settings.try_for_each(|(key, setting)| {
        out.line(style, format_args!("  {sign}   {key} = {}  ({})", setting.value, setting.origin))
    })
}

impl Change {
    fn heading(&self) -> &'static str {
        match self.section() {
            (0, _) => "Values that change",
            (1, ChangeKind::Removed) => "Keys removed",
            (1, ChangeKind::Added) => "Keys added",
            (_, ChangeKind::Removed) => "Removed whole",
            (_, ChangeKind::Added) => "Added whole",
            (_, ChangeKind::Ignored) => "Edits with no effect",
            _ => "Secrets that can't be compared",
        }
    }

    pub fn write(&self, out: &mut Terminal<impl Write>, prefix: &str) -> Result<()> {
        let remark = match self.kind {
            ChangeKind::Incomparable => "  (encrypted, so the two can't be compared)".to_owned(),
            ChangeKind::Ignored => "  (no effect)".to_owned(),
            _ if self.reaches > 0 => format!("  (reaches {})", count(self.reaches, "stanza")),
            _ => String::new(),
        };
        out.plain(format_args!("{prefix}{}{remark}", self.key()))?;
        self.old.iter().try_for_each(|old| out.line(GONE, format_args!("    - {}  ({})", old.value, old.origin)))?;
        self.new.iter().try_for_each(|new| out.line(NEW, format_args!("    + {}  ({})", new.value, new.origin)))?;
        self.beaten_by.iter().try_for_each(|winner| {
            out.line(
                FAINT,
                format_args!("    still {} from {} ({})", winner.setting.value, winner.setting.origin, winner.reason),
            )
        })
    }
}
