//! File patterns, in the order that Ruby gives: bytewise within each folder, depth first. Dotfiles do not match `*`.

use std::sync::Arc;

use globset::GlobBuilder;

use crate::model::{Error, MAX_DEPTH, Result, Weigh};
use crate::source::{Entry, Kind, Reader, join};

/// Bounds the alternatives of one pattern, and the folders that one `**` enters. Links can make both endless.
const MAX_STEPS: usize = 1_000_000;

/// Links behind links are what multiplies a few folders into millions of paths.
const MAX_NESTED_LINKS: usize = 10_000;

const PATTERN_MARKS: [char; 5] = ['*', '?', '[', '{', '\\'];

pub struct Matches(pub Vec<String>);

impl Weigh for Matches {
    fn weight(&self) -> usize {
        self.0.iter().map(|path| 32 + path.len()).sum()
    }
}

pub fn is_pattern(text: &str) -> bool {
    text.contains(PATTERN_MARKS)
}

pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "*?[]{}\\".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Without `.` and `a/..`, so that one file has one name.
pub fn tidy(path: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." && names.last().is_some_and(|last| *last != "..") {
            names.pop();
        } else {
            names.push(name);
        }
    }
    let root = if path.starts_with('/') { "/" } else { "" };
    [root, &names.join("/")].concat()
}

/// The paths of one kind that match. `{a,b}` gives all of `a`'s before `b`'s.
pub fn expand(reader: &Reader, pattern: &str, kind: Kind) -> Result<Arc<Matches>> {
    reader.cached(&format!("{kind:?} {pattern}"), |reader| {
        let mut walk = Walk { reader, pattern, kind, steps: 0, links_above: 0, nested_links: 0, found: Vec::new() };
        let mut pending = vec![pattern.to_owned()];
        while let Some(pattern) = pending.pop() {
            walk.step(0)?;
            match alternatives(&pattern) {
                Some(alternatives) => pending.extend(alternatives.into_iter().rev()),
                None => {
                    let names: Vec<&str> = pattern.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
                    walk.visit(if pattern.starts_with('/') { "/" } else { "" }, &names, 0)?;
                }
            }
        }
        Ok(Matches(walk.found))
    })
}

/// The patterns that the first pair of braces stands for.
fn alternatives(pattern: &str) -> Option<Vec<String>> {
    let (mut marks, mut depth, mut characters) = (Vec::new(), 0, pattern.char_indices());
    while let Some((index, c)) = characters.next() {
        match (c, depth) {
            ('\\', _) => drop(characters.next()),
            ('{', 0) | (',' | '}', 1) => marks.push(index),
            _ => {}
        }
        depth += i32::from(c == '{') - i32::from(c == '}' && depth > 0);
        if depth == 0 && !marks.is_empty() {
            return Some(
                marks
                    .windows(2)
                    .map(|pair| [&pattern[..marks[0]], &pattern[pair[0] + 1..pair[1]], &pattern[index + 1..]].concat())
                    .collect(),
            );
        }
    }
    None
}

struct Walk<'a> {
    reader: &'a Reader<'a>,
    pattern: &'a str,
    kind: Kind,
    steps: usize,
    links_above: usize,
    nested_links: usize,
    found: Vec<String>,
}

struct Listed(Vec<Entry>);

impl Weigh for Listed {
    fn weight(&self) -> usize {
        self.0.iter().map(|entry| size_of::<Entry>() + entry.name.len()).sum()
    }
}

struct Matcher(globset::GlobMatcher);

impl Weigh for Matcher {
    fn weight(&self) -> usize {
        16 << 10
    }
}

impl Walk<'_> {
    fn step(&mut self, depth: usize) -> Result<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.nested_links > MAX_NESTED_LINKS || depth > MAX_DEPTH {
            return Err(Error::unreadable(
                self.pattern,
                "the pattern reaches too many folders; is there a loop of links?",
            ));
        }
        Ok(())
    }

    fn enter(&mut self, folder: &str, is_link: bool, names: &[&str], depth: usize) -> Result<()> {
        if is_link && self.links_above > 0 {
            self.nested_links += 1;
        }
        self.links_above += usize::from(is_link);
        self.visit(folder, names, depth)?;
        self.links_above -= usize::from(is_link);
        Ok(())
    }

    fn visit(&mut self, path: &str, names: &[&str], depth: usize) -> Result<()> {
        self.step(depth)?;
        let is_recursive = names.len() > 1 && names[0] == "**";
        let Some((name, rest)) = names[usize::from(is_recursive)..].split_first() else {
            if self.reader.kind(path)? == Some(self.kind) {
                self.found.push(path.to_owned());
            }
            return Ok(());
        };
        if !is_recursive && !is_pattern(name) {
            return self.visit(&join(path, name), rest, depth + 1);
        }
        if is_recursive && *name == "**" && !rest.is_empty() {
            return self.visit(path, &names[1..], depth + 1);
        }
        let matcher = self.reader.cached(name, |_| {
            let glob = GlobBuilder::new(&name.replace("**", "*")).backslash_escape(true).build();
            Ok(Matcher(glob.map_err(|error| Error::unreadable(self.pattern, error.kind()))?.compile_matcher()))
        })?;
        let listing = self.reader.cached(path, |reader| reader.list(path).map(Listed))?;
        // A pattern for each of many hosts would otherwise try every host's file.
        let start = if is_recursive { "" } else { name.split(PATTERN_MARKS).next().unwrap_or_default() };
        let from_start = &listing.0[listing.0.partition_point(|entry| *entry.name < *start)..];
        for entry in from_start.iter().take_while(|entry| entry.name.starts_with(start)) {
            let (child, is_hidden) = (join(path, &entry.name), entry.name.starts_with('.'));
            if (!is_hidden || name.starts_with('.')) && matcher.0.is_match(&entry.name) {
                if !rest.is_empty() && entry.kind == Kind::Folder {
                    self.enter(&child, entry.is_link, rest, depth + 1)?;
                } else if rest.is_empty() && entry.kind == self.kind {
                    self.found.push(child.clone());
                }
            }
            if is_recursive && entry.kind == Kind::Folder && !is_hidden && !entry.is_link {
                self.visit(&child, names, depth + 1)?;
            }
        }
        Ok(())
    }
}
