//! A report as one self-contained page. All text is escaped, and the page's policy allows no request.

use std::fmt::Write as _;
use std::io::Write;

use anstyle::Style;

use super::Report;
use super::outline::{Entry, Outline, Section};
use super::text::{ALERT, ERROR, FAINT, GONE, NEW, STRONG, WARNING};
use crate::model::Result;

const PAGE: &str = include_str!("page.html");

/// The rest wait as text until they are asked for, since a browser takes seconds to lay out very many.
const ENTRIES_AT_FIRST: usize = 400;

pub fn write_html<R: Report>(out: &mut impl Write, report: &R) -> Result<()> {
    let outline = Outline::of(report)?;
    let summary: String = outline.summary.iter().map(|line| format!("<p>{}</p>", escaped(line))).collect();
    let (mut first, mut rest, mut total) = (String::new(), String::new(), 0);
    for section in &outline.sections {
        let mut group = None;
        if let Some(heading) = &section.heading {
            let rows = if total < ENTRIES_AT_FIRST { &mut first } else { &mut rest };
            let _ = writeln!(rows, "<h2>{} <small>{}</small></h2>", escaped(heading), section.entries.len());
        }
        for entry in &section.entries {
            write_entry(if total < ENTRIES_AT_FIRST { &mut first } else { &mut rest }, section, entry, &mut group);
            total += 1;
        }
    }
    let title = escaped(&crate::model::printable(&report.title())).into_owned();
    // Split and not replaced, so that a report's own text can't be taken for a placeholder.
    let fillings = [title.as_str(), &title, &summary, &first, &rest];
    for (index, part) in PAGE.split("@@").enumerate() {
        write!(out, "{part}{}", fillings.get(index).unwrap_or(&""))?;
    }
    Ok(())
}

/// Each heading and each entry is one row of the page's source, which is how its script finds them.
fn write_entry(rows: &mut String, section: &Section, entry: &Entry, group: &mut Option<usize>) {
    if std::mem::replace(group, entry.group) != entry.group {
        let _ = writeln!(rows, "<h3>{}</h3>", escaped(entry.group.map_or("", |group| &section.groups[group])));
    }
    let _ = write!(rows, "<article data-tags=\"{}\">", escaped(&entry.tags.join(" ")));
    let indent = entry.lines[0].1.len() - entry.lines[0].1.trim_start_matches(' ').len();
    for (style, line) in &entry.lines {
        let line = line.strip_prefix(&" ".repeat(indent)).unwrap_or(line);
        let _ = write!(rows, "<p{}>{}</p>", class(*style), escaped(line));
    }
    rows.push_str("</article>\n");
}

fn class(style: Style) -> &'static str {
    let classes = [
        (STRONG, " class=strong"),
        (FAINT, " class=faint"),
        (GONE, " class=gone"),
        (NEW, " class=new"),
        (ALERT, " class=odd"),
        (ERROR, " class=error"),
        (WARNING, " class=warning"),
    ];
    classes.iter().find(|(known, _)| *known == style).map_or("", |(_, class)| class)
}

fn escaped(text: &str) -> std::borrow::Cow<'_, str> {
    html_escape::encode_double_quoted_attribute(text)
}
