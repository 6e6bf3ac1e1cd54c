//! Adds to a changed file who loads it, and what may override it.

use std::collections::BTreeSet;

use super::{ChangedFile, Outcome};
use crate::report::diff::change::ChangeKind;
use crate::system::Reach;

impl ChangedFile {
    pub(super) fn set_reach(&mut self, reach: Reach) {
        if !reach.loaded_by.is_empty() {
            let mut hosts: BTreeSet<&String> = reach.loaded_by.iter().flat_map(|loader| &loader.hosts).collect();
            if hosts.is_empty() {
                hosts.extend(reach.loaded_by.iter().flat_map(|loader| &loader.other_hosts));
            }
            let names = first_two(reach.loaded_by.iter().map(|loader| &loader.name));
            let loaded = format!("{names} may load it for {}", first_two(hosts.into_iter()));
            self.reason =
                if self.outcome == Outcome::AsWritten { loaded } else { format!("{}; {loaded}", self.reason) };
            // What loses in the views can still win where the file is loaded by name.
            for edit in self.edits.iter_mut().filter(|edit| edit.beaten_by.is_some()) {
                edit.beaten_by = None;
                edit.kind = match (&edit.old, &edit.new) {
                    (None, _) => ChangeKind::Added,
                    (_, None) => ChangeKind::Removed,
                    _ => ChangeKind::Changed,
                };
            }
        }
        if !reach.outranked_by.is_empty() {
            self.reason += &format!("; {} can't be read, and may override it", first_two(reach.outranked_by.iter()));
        }
        self.reach = reach;
    }
}

/// Several such lists share one line, and the JSON report has them whole.
fn first_two<'a>(mut names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let shown = names.by_ref().take(2).map(String::as_str).collect::<Vec<_>>().join(", ");
    if names.len() == 0 { shown } else { format!("{shown} and {} more", names.len()) }
}
