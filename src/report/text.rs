//! Text for people. Every line goes through here, so nothing from a source can act on a terminal.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::outline::Outline;
use crate::model::printable;
pub use crate::model::some_of;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GONE: Style = AnsiColor::Red.on_default();
pub const NEW: Style = AnsiColor::Green.on_default();
pub const ALERT: Style = AnsiColor::Yellow.on_default();

pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();

pub struct Terminal<W> {
    out: W,
    has_colour: bool,
    buffer: String,
    /// With one, the lines are kept in it and not written.
    outline: Option<Outline>,
}

impl Outline {
    pub fn of(report: &impl super::Report) -> io::Result<Outline> {
        let mut recorder = Terminal { outline: Some(Outline::default()), ..Terminal::new(io::sink(), false) };
        report.write_text(&mut recorder)?;
        Ok(recorder.outline.unwrap_or_default())
    }
}

impl<W: Write> Terminal<W> {
    pub fn new(out: W, has_colour: bool) -> Terminal<W> {
        Terminal { out, has_colour, buffer: String::new(), outline: None }
    }

    pub fn line(&mut self, style: Style, text: fmt::Arguments) -> io::Result<()> {
        self.buffer.clear();
        self.buffer.write_fmt(text).map_err(io::Error::other)?;
        let line = printable(&self.buffer);
        if let Some(outline) = &mut self.outline {
            outline.add_line(style, line.into_owned());
            return Ok(());
        }
        if self.has_colour {
            return writeln!(self.out, "{style}{line}{style:#}");
        }
        self.out.write_all(line.as_bytes())?;
        self.out.write_all(b"\n")
    }

    pub fn plain(&mut self, text: fmt::Arguments) -> io::Result<()> {
        self.line(PLAIN, text)
    }

    pub fn blank(&mut self) -> io::Result<()> {
        self.out.write_all(b"\n")
    }

    /// The verdict. A page or a comment puts it first, wherever the text has it.
    pub fn summary(&mut self, text: fmt::Arguments) -> io::Result<()> {
        let Some(outline) = &mut self.outline else { return self.line(STRONG, text) };
        outline.summary.push(printable(&text.to_string()).into_owned());
        Ok(())
    }

    pub fn heading(&mut self, heading: &str) -> io::Result<()> {
        let Some(outline) = &mut self.outline else {
            self.blank()?;
            return self.line(ALERT, format_args!("== {heading} =="));
        };
        outline.start_section(Some(printable(heading).into_owned()));
        Ok(())
    }

    /// Starts a part that has no heading, so that a comment which is cut for length keeps some of it.
    pub fn new_part(&mut self) {
        if let Some(outline) = &mut self.outline {
            outline.start_section(None);
        }
    }

    /// A title for the indented entries that follow.
    pub fn group(&mut self, title: fmt::Arguments) -> io::Result<()> {
        let Some(outline) = &mut self.outline else { return self.line(STRONG, title) };
        outline.start_group(printable(&title.to_string()).into_owned());
        Ok(())
    }

    /// The next line starts an entry, though it is indented.
    pub fn new_entry(&mut self) {
        if let Some(outline) = &mut self.outline {
            outline.end_entry();
        }
    }

    /// Lets a page be narrowed to the entry that was just written, by `kind:name`.
    pub fn tag(&mut self, kind: &str, name: impl fmt::Display) {
        if let Some(outline) = &mut self.outline {
            outline.tag(printable(&format!("{kind}:{name}").replace(char::is_whitespace, "_")).into_owned());
        }
    }
}

/// `1 stanza`, `2 stanzas`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Names the files that a search could not look into.
pub fn left_unread(files: &std::collections::BTreeSet<crate::model::SourcePath>) -> Option<String> {
    let names = some_of(&Vec::from_iter(files));
    (!files.is_empty())
        .then(|| format!("Left out what can't be read in {}, which may override: {names}", count(files.len(), "file")))
}
