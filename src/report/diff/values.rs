//! The two values of one change, as text. Of a long value, only what differs is shown.

use std::io::{Result, Write};

use super::change::{Change, Setting};
use crate::model::{Origin, Syntax, Value};
use crate::report::Terminal;
use crate::report::excerpt::{LONG, excerpts};
use crate::report::text::{FAINT, GONE, NEW, count};

/// The JSON report has them all.
const PARTS_PER_CHANGE: usize = 25;

impl Change {
    pub(super) fn write_values(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        if self.items.is_empty() {
            return write_pair(out, "", [self.old.as_ref(), self.new.as_ref()], self.syntax);
        }
        for item in self.items.iter().take(PARTS_PER_CHANGE) {
            write_pair(out, &format!("{}: ", item.key), [item.old.as_ref(), item.new.as_ref()], self.syntax)?;
        }
        write_rest(out, self.items.len(), "more item")
    }
}

fn write_rest(out: &mut Terminal<impl Write>, all: usize, noun: &str) -> Result<()> {
    if all <= PARTS_PER_CHANGE {
        return Ok(());
    }
    out.line(FAINT, format_args!("    and {}, which --format json has", count(all - PARTS_PER_CHANGE, noun)))
}

fn write_pair(
    out: &mut Terminal<impl Write>,
    label: &str,
    settings: [Option<&Setting>; 2],
    syntax: Syntax,
) -> Result<()> {
    const SIGNS: [(anstyle::Style, char); 2] = [(GONE, '-'), (NEW, '+')];
    let stretches = match settings.map(|setting| setting.map(|setting| setting.value.value())) {
        [Some(Value::String(old)), Some(Value::String(new))] if old.len().max(new.len()) > LONG => {
            excerpts(&old.lossy(), &new.lossy())
        }
        _ => Vec::new(),
    };
    for pair in stretches.iter().take(PARTS_PER_CHANGE) {
        for ((excerpt, setting), (style, sign)) in pair.iter().zip(settings.iter().flatten()).zip(SIGNS) {
            // Only in a .conf is each line of a value one line of its file.
            let lines_above = if syntax == Syntax::Conf { excerpt.lines_above } else { 0 };
            let origin = Origin::new(setting.origin.file.clone(), setting.origin.line + lines_above);
            out.line(style, format_args!("    {sign} {label}{}  ({origin})", excerpt.text))?;
        }
    }
    if !stretches.is_empty() {
        return write_rest(out, stretches.len(), "more place");
    }
    for (setting, (style, sign)) in settings.iter().zip(SIGNS) {
        if let Some(Setting { value, origin }) = setting {
            out.line(style, format_args!("    {sign} {label}{}  ({origin})", value.brief()))?;
        }
    }
    Ok(())
}
