//! What a report's text says, in a shape that a page or a Markdown comment can be made from.
//!
//! A report writes its lines once, to a `Terminal`. One that records them gives this, so no format can leave out or
//! reword what another says.

use anstyle::Style;

#[derive(Default)]
pub struct Outline {
    /// The verdict, which leads every format.
    pub summary: Vec<String>,
    pub sections: Vec<Section>,
    group: Option<usize>,
    is_entry_open: bool,
}

#[derive(Default)]
pub struct Section {
    pub heading: Option<String>,
    /// The titles that runs of entries share, such as their views.
    pub groups: Vec<String>,
    pub entries: Vec<Entry>,
}

/// Lines that are shown, filtered and cut together: one finding, one key or one change.
pub struct Entry {
    pub group: Option<usize>,
    pub lines: Vec<(Style, String)>,
    /// What a page can be narrowed by, such as `is:error` and `host:web1`.
    pub tags: Vec<String>,
}

impl Outline {
    fn section(&mut self) -> &mut Section {
        if self.sections.is_empty() {
            self.sections.push(Section::default());
        }
        let last = self.sections.len() - 1;
        &mut self.sections[last]
    }

    pub fn start_section(&mut self, heading: Option<String>) {
        self.sections.push(Section { heading, ..Section::default() });
        (self.group, self.is_entry_open) = (None, false);
    }

    pub fn start_group(&mut self, title: String) {
        let groups = &mut self.section().groups;
        groups.push(title);
        (self.group, self.is_entry_open) = (Some(groups.len() - 1), false);
    }

    pub fn end_entry(&mut self) {
        self.is_entry_open = false;
    }

    /// A line with no indent starts an entry of its own, outside any group.
    pub fn add_line(&mut self, style: Style, line: String) {
        if !line.starts_with(' ') {
            (self.group, self.is_entry_open) = (None, false);
        }
        let (group, is_open) = (self.group, std::mem::replace(&mut self.is_entry_open, true));
        let entries = &mut self.section().entries;
        match entries.last_mut() {
            Some(entry) if is_open => entry.lines.push((style, line)),
            _ => entries.push(Entry { group, lines: vec![(style, line)], tags: Vec::new() }),
        }
    }

    pub fn tag(&mut self, tag: String) {
        if let Some(entry) = self.section().entries.last_mut() {
            entry.tags.push(tag);
        }
    }
}
