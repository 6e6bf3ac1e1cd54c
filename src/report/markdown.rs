//! A report as a comment on a pull request. What comes from a source stands in code blocks, so it stays text.

use std::fmt::Write as _;
use std::io::Write;

use super::Report;
use super::outline::{Entry, Outline, Section};
use super::text::{GONE, NEW, count};
use crate::model::Result;

/// GitHub takes 65,536 characters, and a job may add some of its own.
const LONGEST_COMMENT: usize = 59_000;
const LONGEST_LINE: usize = 1000;
const LINES_PER_ENTRY: usize = 60;
/// For a section's heading, its fences and the note on what was cut.
const SECTION_OVERHEAD: usize = 400;

pub fn write_markdown(out: &mut impl Write, report: &impl Report) -> Result<()> {
    let outline = Outline::of(report)?;
    let mut text = format!("## {}\n\n", escaped(&crate::model::printable(&report.title())));
    for line in &outline.summary {
        let _ = writeln!(text, "**{}**\n", escaped(line));
    }
    let sections: Vec<&Section> = outline.sections.iter().filter(|section| !section.entries.is_empty()).collect();
    let blocks: Vec<Vec<String>> = sections.iter().map(|section| blocks(section)).collect();
    let sizes: Vec<usize> = blocks.iter().map(|blocks| blocks.iter().map(String::len).sum()).collect();
    let room = LONGEST_COMMENT.saturating_sub(text.len() + SECTION_OVERHEAD * sections.len());
    for ((section, blocks), share) in sections.iter().zip(&blocks).zip(shares(&sizes, room)) {
        write_section(&mut text, section, blocks, share);
    }
    Ok(out.write_all(text.trim_end().as_bytes()).and_then(|()| out.write_all(b"\n"))?)
}

/// How much each section may take. Each gets a little, and the rest goes to the first ones, which matter most.
fn shares(sizes: &[usize], room: usize) -> Vec<usize> {
    let little = (room / 2).checked_div(sizes.len()).unwrap_or(0).min(3000);
    let mut shares: Vec<usize> = sizes.iter().map(|size| little.min(*size)).collect();
    let mut spare = room - shares.iter().sum::<usize>();
    for (share, size) in shares.iter_mut().zip(sizes) {
        let more = spare.min(size - *share);
        *share += more;
        spare -= more;
    }
    shares
}

fn write_section(text: &mut String, section: &Section, blocks: &[String], mut room: usize) {
    if let Some(heading) = &section.heading {
        let _ = writeln!(text, "### {}\n", escaped(heading));
    }
    let fits = |block: &&String| room.checked_sub(block.len()).map(|left| room = left).is_some();
    let kept: Vec<&str> = blocks.iter().take_while(fits).map(String::as_str).collect();
    // Every line in a block starts with a sign or an indent of its own, so none can close the fence.
    let _ = writeln!(text, "```diff\n{}```\n", kept.concat());
    if kept.len() < section.entries.len() {
        let (cut, all) = (section.entries.len() - kept.len(), section.entries.len());
        let _ = writeln!(text, "*{cut} of these {all} were cut to fit a comment. `--format text` has them all.*\n");
    }
}

/// The text of each entry, for as many as could ever fit.
fn blocks(section: &Section) -> Vec<String> {
    let (mut blocks, mut size, mut group) = (Vec::new(), 0, None);
    for entry in &section.entries {
        let mut block = String::new();
        if let Some(title) = entry.group.filter(|_| entry.group != group) {
            let _ = writeln!(block, "@@ {} @@", shortened(&section.groups[title]));
        }
        group = entry.group;
        write_lines(&mut block, entry);
        size += block.len();
        blocks.push(block);
        if size > LONGEST_COMMENT {
            break;
        }
    }
    blocks
}

fn write_lines(block: &mut String, entry: &Entry) {
    for (style, line) in entry.lines.iter().take(LINES_PER_ENTRY) {
        let (line, text) = (shortened(line), line.trim_start_matches(' '));
        // A sign in the first column is what colours a line.
        let _ = match text.split_at_checked(1) {
            Some((sign @ ("+" | "-"), _)) if [GONE, NEW].contains(style) => {
                writeln!(block, "{sign} {}", line.replacen(sign, " ", 1))
            }
            _ if text.starts_with(['`', '~']) => writeln!(block, "    {line}"),
            _ => writeln!(block, "  {line}"),
        };
    }
    if entry.lines.len() > LINES_PER_ENTRY {
        let _ = writeln!(block, "  ({} cut)", count(entry.lines.len() - LINES_PER_ENTRY, "more line"));
    }
}

fn shortened(line: &str) -> String {
    match line.split_at(line.floor_char_boundary(LONGEST_LINE)) {
        (whole, "") => whole.to_owned(),
        (start, rest) => format!("{start} ({} cut)", count(rest.chars().count(), "character")),
    }
}

/// For a heading or a summary, which may hold the name of a source.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in shortened(text).chars() {
        if "\\`*_[]<>&#|~@$!".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
