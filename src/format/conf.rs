//! Splunk's .conf and .meta syntax. Parsing never fails: what Splunk skips is skipped, with a warning.

use std::io::{self, Write};
use std::mem::size_of;

use crate::model::SourcePath;
use bstr::ByteSlice;
use indexmap::IndexMap;

use super::{Decoded, Reprinter};
use crate::model::{Code, Diagnostic, Key, Map, Node, Origin, Severity, Text, Weigh};

pub const DEFAULT_STANZA: &[u8] = b"default";

#[derive(Debug)]
pub struct Setting {
    pub key: Text,
    pub value: Text,
    pub line: u32,
}

/// Everything that one file says about one stanza, repeats included, in written order.
#[derive(Debug, Default)]
pub struct Stanza {
    pub line: u32,
    pub repeated_at: Vec<u32>,
    pub settings: Vec<Setting>,
}

impl Stanza {
    pub fn get(&self, key: &[u8]) -> Option<&Setting> {
        self.settings.iter().rfind(|setting| *setting.key == *key)
    }
}

#[derive(Debug)]
pub struct ConfFile {
    pub path: SourcePath,
    pub text: Text,
    pub stanzas: IndexMap<Text, Stanza, foldhash::fast::RandomState>,
    pub warnings: Vec<Diagnostic>,
}

impl ConfFile {
    pub fn origin(&self, line: u32) -> Origin {
        Origin { file: self.path.clone(), line }
    }

    pub fn get(&self, stanza: &str, key: &str) -> Option<&Setting> {
        self.stanzas.get(stanza.as_bytes())?.get(key.as_bytes())
    }
}

impl Weigh for ConfFile {
    fn weight(&self) -> usize {
        let settings = self.stanzas.values().map(|stanza| 128 + stanza.settings.capacity() * size_of::<Setting>());
        self.text.len() + settings.sum::<usize>() + 256 * self.warnings.len()
    }
}

pub fn parse(path: &SourcePath, bytes: Text) -> ConfFile {
    let Decoded { text, was_utf16 } = super::decode(bytes);
    let file = ConfFile { path: path.clone(), text: text.clone(), stanzas: IndexMap::default(), warnings: Vec::new() };
    let mut parser = Parser { text: &text, lines: text.lines(), line: 0, current: None, file };
    if was_utf16 {
        parser.warn_at(1, Code::Utf16, "the file is UTF-16, which splunkd may not read", "save it as UTF-8");
    }
    parser.run();
    parser.file
}

/// Enough to show what is wrong with a file, however much of it is not configuration.
const MAX_WARNINGS: usize = 100;

struct Parser<'a> {
    text: &'a Text,
    lines: bstr::Lines<'a>,
    line: u32,
    current: Option<usize>,
    file: ConfFile,
}

impl<'a> Parser<'a> {
    fn run(&mut self) {
        let mut follows_setting = false;
        while let Some(line) = self.next_line() {
            let line = line.trim_ascii_start();
            if line.trim_ascii_end().contains(&b'\r') {
                let cause =
                    "a carriage return with no line feed is not a line end, so what follows it stays on this line";
                self.warn(Code::CrLineEnds, cause, "save the file with LF or CRLF line ends");
            }
            follows_setting = match line.first() {
                None | Some(b'#' | b';') => false,
                Some(b'[') => {
                    self.header(&line[1..]);
                    false
                }
                Some(_) => self.setting(line, follows_setting),
            };
        }
    }

    fn next_line(&mut self) -> Option<&'a [u8]> {
        let line = self.lines.next()?;
        self.line += 1;
        Some(line)
    }

    fn header(&mut self, rest: &[u8]) {
        let name = rest.rfind_byte(b']').map(|end| &rest[..end]).unwrap_or_else(|| {
            self.warn(
                Code::UnclosedHeader,
                "the header has no ], so the rest of the line is the stanza's name",
                "add the ]",
            );
            rest.trim_ascii_end()
        });
        self.enter(name);
    }

    fn enter(&mut self, name: &[u8]) -> usize {
        let entry = self.file.stanzas.entry(self.text.share(name));
        let index = entry.index();
        entry
            .and_modify(|stanza| stanza.repeated_at.push(self.line))
            .or_insert(Stanza { line: self.line, ..Stanza::default() });
        *self.current.insert(index)
    }

    /// Returns whether the line was a setting.
    fn setting(&mut self, line: &'a [u8], follows_setting: bool) -> bool {
        let Some((key, rest)) = self.split_key(line) else {
            self.skip(line, follows_setting);
            return false;
        };
        if key.is_empty() {
            self.warn(
                Code::NoKey,
                "the line has nothing before its =, so it is skipped",
                "add the key, or delete the line",
            );
            return false;
        }
        if !key.is_ascii() && has_invisible_edge(&key) {
            let cause = "a no-break space or another invisible character is part of this key, so it is a different key";
            self.warn(Code::InvisibleCharacter, cause, "retype the line with ordinary spaces");
        }
        let (line, stanza) = (self.line, self.current.unwrap_or_else(|| self.enter(DEFAULT_STANZA)));
        let value = self.value(rest.trim_ascii_start());
        if has_invisible_edge(&value) {
            let cause = "a no-break space or another invisible character starts or ends this value, and is not trimmed";
            self.warn_at(line, Code::InvisibleCharacter, cause, "retype the line with ordinary spaces");
        }
        self.file.stanzas[stanza].settings.push(Setting { key, value, line });
        true
    }

    fn split_key(&self, line: &'a [u8]) -> Option<(Text, &'a [u8])> {
        let first = line.find_byteset(b"=\\")?;
        if line[first] == b'=' {
            return Some((self.text.share(line[..first].trim_ascii_end()), &line[first + 1..]));
        }
        let (mut key, mut rest) = (Vec::new(), line);
        loop {
            rest = match rest {
                [] => return None,
                [b'=', value @ ..] => return Some((key.trim_ascii_end().into(), value)),
                [b'\\', byte @ (b'=' | b'\\'), rest @ ..] | [byte, rest @ ..] => {
                    key.push(*byte);
                    rest
                }
            };
        }
    }

    fn value(&mut self, first: &'a [u8]) -> Text {
        let (mut joined, mut last) = (Vec::new(), first);
        while let Some(continued) = last.strip_suffix(b"\\") {
            joined.extend_from_slice(continued);
            let Some(next) = self.next_line() else {
                last = b"";
                break;
            };
            joined.push(b'\n');
            last = next;
        }
        if last.trim_ascii_end().ends_with(b"\\") {
            let cause = "white space follows the backslash, so the value ends here and keeps the backslash";
            self.warn(Code::BackslashSpace, cause, "to continue the value, delete the white space after the backslash");
            // This is also how Splunk itself writes a Windows path that ends in a backslash.
            let is_path = joined.is_empty()
                && last
                    .strip_suffix(b"\\ ")
                    .is_some_and(|path| path.find_byteset(b"|(,=\"").is_none() && !path.ends_with(b" "));
            let is_complete = self.lines.clone().next().is_none_or(|next| {
                !matches!(next, [b' ' | b'\t' | b'|', ..]) && (next.is_empty() || next.find_byteset(b"=[#").is_some())
            });
            if let Some(warning) = self
                .file
                .warnings
                .last_mut()
                .filter(|warning| is_path && is_complete && warning.origin.line == self.line)
            {
                warning.severity = Severity::Note;
            }
        }
        if joined.is_empty() {
            return self.text.share(last.trim_ascii_end());
        }
        joined.extend_from_slice(last);
        // Blanks are trimmed, but a newline that a continuation made is part of the value.
        joined.truncate(joined.trim_end_with(|c| c.is_ascii_whitespace() && c != '\n').len());
        joined.into()
    }

    fn skip(&mut self, line: &[u8], follows_setting: bool) {
        let line = line.trim_ascii_end();
        if !line.is_ascii() && has_invisible_edge(line) {
            let cause = "the line has a no-break space or another invisible character, and no =, so it is skipped";
            self.warn(Code::InvisibleCharacter, cause, "retype the line with ordinary spaces");
        } else if line.ends_with(b"]")
            && line.split_once_str("[").is_some_and(|(before, _)| before.len() <= 8 && !before.contains(&b'|'))
        {
            let cause = "text before the [ makes this no header, so the settings below join the previous stanza";
            self.warn(Code::TextBeforeHeader, cause, "delete the text before the [");
        } else if follows_setting {
            let fix =
                "if it continues the value above, end that line with a backslash; otherwise start this one with #";
            self.warn(
                Code::ForgottenBackslash,
                "the line has no =, so it is skipped and is not part of the value above",
                fix,
            );
        } else {
            self.warn(
                Code::SkippedLine,
                "the line has no =, so it is skipped",
                "write it as key = value, or start it with #",
            );
        }
    }

    fn warn(&mut self, code: Code, cause: &str, fix: &str) {
        self.warn_at(self.line, code, cause, fix);
    }

    fn warn_at(&mut self, line: u32, code: Code, cause: &str, fix: &str) {
        if self.file.warnings.len() < MAX_WARNINGS {
            self.file.warnings.push(Diagnostic::warning(code, self.file.origin(line), cause, fix));
        }
    }
}

fn has_invisible_edge(text: &[u8]) -> bool {
    let invisible = |c: char| !c.is_ascii() && c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
    // A lone 0xA0 is the no-break space of Windows-1252.
    let edge =
        |(c, length): (Option<char>, usize), byte: Option<&u8>| c.map_or(length == 1 && byte == Some(&0xa0), invisible);
    edge(bstr::decode_utf8(text), text.first()) || edge(bstr::decode_last_utf8(text), text.last())
}

/// Prints stanzas so that [`parse`] gives the same values back.
pub fn write(out: &mut impl Write, stanzas: &Map) -> io::Result<()> {
    let mut reprinter = Reprinter::default();
    for (index, (name, stanza)) in stanzas.iter().enumerate() {
        out.write_all(if index == 0 { b"[" } else { b"\n[" })?;
        out.write_all(&name.name)?;
        out.write_all(b"]\n")?;
        if let Some(stanza) = stanza.as_map() {
            reprinter.write(out, stanza, 0, write_setting)?;
        }
    }
    Ok(())
}

fn write_setting(out: &mut Vec<u8>, key: &Key, node: &Node) -> io::Result<()> {
    let (key, value) = (&*key.name, node.as_text().map_or(&[][..], |value| value));
    if key.find_byteset(b"=\\").is_some() {
        out.write_all(&key.replace("\\", "\\\\").replace("=", "\\="))?;
    } else {
        out.write_all(key)?;
    }
    out.write_all(b" = ")?;
    let mut rest = value;
    while let Some(end) = rest.find_byte(b'\n') {
        out.write_all(&rest[..end])?;
        out.write_all(b"\\\n")?;
        rest = &rest[end + 1..];
    }
    out.write_all(rest)?;
    // Without the space, a last backslash would swallow the next line.
    out.write_all(if value.ends_with(b"\\") { b" \n" } else { b"\n" })
}

#[cfg(test)]
mod tests;
