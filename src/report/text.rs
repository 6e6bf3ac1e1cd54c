//! Text for people. Every line goes through here, so nothing from a source can act on a terminal.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::model::printable;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GONE: Style = AnsiColor::Red.on_default();
pub const NEW: Style = AnsiColor::Green.on_default();
pub const ALERT: Style = AnsiColor::Yellow.on_default();

pub struct Terminal<W> {
    out: W,
    pub has_colour: bool,
    buffer: String,
}

impl<W: Write> Terminal<W> {
    pub fn new(out: W, has_colour: bool) -> Terminal<W> {
        Terminal { out, has_colour, buffer: String::new() }
    }

    pub fn line(&mut self, style: Style, text: fmt::Arguments) -> io::Result<()> {
        self.buffer.clear();
        self.buffer.write_fmt(text).map_err(io::Error::other)?;
        if self.has_colour {
            return writeln!(self.out, "{style}{}{style:#}", printable(&self.buffer));
        }
        self.out.write_all(printable(&self.buffer).as_bytes())?;
        self.out.write_all(b"\n")
    }

    pub fn plain(&mut self, text: fmt::Arguments) -> io::Result<()> {
        self.line(PLAIN, text)
    }

    pub fn blank(&mut self) -> io::Result<()> {
        self.out.write_all(b"\n")
    }

    /// For text that a renderer has styled, from parts that were made printable first.
    pub(super) fn styled(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{text}")
    }
}

/// `1 stanza`, `2 stanzas`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
