//! Events to nodes: anchors, merge keys, tags and the limits on all three.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::Dialect;
use super::events::{Event, Events, Located};
use super::scalar::{self, Typed};
use crate::format::{DataFile, Decoded, decode, duplicate_key, json};
use crate::model::{Diagnostic, Entries, Error, Key, MAX_DEPTH, Node, Origin, Result, Text, Value};

/// How much the aliases of one file may expand to, counting each value as its text plus `NODE_COST`.
const MAX_ALIAS_EXPANSION: usize = 64 << 20;
const NODE_COST: usize = 32;

pub fn parse(path: &Arc<str>, bytes: Text, dialect: Dialect) -> Result<DataFile> {
    let Decoded { text, was_utf16 } = decode(bytes);
    if was_utf16 && dialect != Dialect::Core {
        let tool = if dialect.is_psych() { "Puppet" } else { "Ansible" };
        return Err(Error::invalid(
            &Origin::new(path.clone(), 1),
            format!("the file is UTF-16, which {tool} can't read; save it as UTF-8"),
        ));
    }
    let mut composer = Composer {
        path,
        dialect,
        events: Events::new(text.clone()),
        anchors: HashMap::default(),
        pending: Vec::new(),
        size: 0,
        expansion: 0,
        deepest: 0,
        warnings: Vec::new(),
    };
    Ok(DataFile::new(composer.stream()?, composer.warnings, &text))
}

struct Anchored {
    node: Node,
    size: usize,
    height: usize,
}

struct Composer<'a> {
    path: &'a Arc<str>,
    dialect: Dialect,
    events: Events,
    anchors: HashMap<Text, Anchored>,
    /// The entries of the maps that are open, and whether each is a `<<`.
    pending: Vec<(Key, Node, bool)>,
    /// Of everything composed so far, with aliases expanded.
    size: usize,
    expansion: usize,
    deepest: usize,
    warnings: Vec<Diagnostic>,
}

impl Composer<'_> {
    fn origin(&self, line: u32) -> Origin {
        Origin { file: self.path.clone(), line }
    }

    fn fail<T>(&self, line: u32, cause: impl ToString) -> Result<T> {
        Err(Error::invalid(&self.origin(line), cause))
    }

    fn next(&mut self) -> Result<Located> {
        self.events.next().or_else(|error| self.fail(error.line, error.cause))
    }

    fn stream(&mut self) -> Result<Node> {
        if !matches!(self.next()?.event, Event::DocumentStart) {
            return Ok(Node::new(Value::Null, self.origin(1)));
        }
        let first = self.next()?;
        let root = self.node(first, 0)?;
        self.next()?;
        match self.next() {
            Ok(Located { event: Event::StreamEnd, .. }) => {}
            Ok(Located { line, .. }) if self.dialect.is_psych() => {
                let message = "Hiera reads only the first YAML document, so everything from here on is ignored";
                self.warnings.push(Diagnostic::warning(
                    "second-document",
                    self.origin(line),
                    message,
                    "delete the ---",
                ));
            }
            Ok(Located { line, .. }) => {
                return self.fail(line, "a second YAML document starts here, but the file may hold only one");
            }
            Err(_) if self.dialect.is_psych() => {}
            Err(error) => return Err(error),
        }
        Ok(root)
    }

    fn node(&mut self, Located { event, line, anchor, tag }: Located, depth: usize) -> Result<Node> {
        let (size_before, deepest_before) = (self.size, std::mem::replace(&mut self.deepest, depth));
        self.size += NODE_COST;
        let mut node = match event {
            _ if depth > MAX_DEPTH => return self.fail(line, format!("nested more than {MAX_DEPTH} levels deep")),
            Event::Alias(name) => self.alias(&name, line, depth)?,
            Event::Scalar { text, is_plain } => {
                self.size += text.len();
                Node::new(self.scalar(text, is_plain, tag.as_ref(), line)?, self.origin(line))
            }
            Event::ListStart => Node::new(self.list(depth)?, self.origin(line)),
            Event::MapStart => Node::new(self.map(depth)?, self.origin(line)),
            _ => return self.fail(line, "invalid YAML: a value is missing"),
        };
        if let Some(tag) = tag.filter(|_| node.value.is_container()) {
            node.value = scalar::tag_container(self.dialect, node.value, &tag.lossy())
                .or_else(|cause| self.fail(line, cause))?;
        }
        if let Some(name) = anchor {
            let anchored = Anchored { node: node.clone(), size: self.size - size_before, height: self.deepest - depth };
            if self.anchors.insert(name, anchored).is_some() && self.dialect == Dialect::PyYaml {
                return self.fail(line, "this anchor is defined twice");
            }
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn alias(&mut self, name: &Text, line: u32, depth: usize) -> Result<Node> {
        let Some(anchored) = self.anchors.get(name) else {
            return self
                .fail(line, "this alias has no complete anchor above it; a value that starts with * needs quotes");
        };
        self.size += anchored.size;
        self.expansion += anchored.size;
        self.deepest = depth + anchored.height;
        if self.expansion > MAX_ALIAS_EXPANSION {
            return self.fail(line, format!("aliases expand to more than {} MiB", MAX_ALIAS_EXPANSION >> 20));
        }
        if self.deepest > MAX_DEPTH {
            return self.fail(line, format!("nested more than {MAX_DEPTH} levels deep"));
        }
        Ok(anchored.node.clone())
    }

    fn scalar(&mut self, text: Text, is_plain: bool, tag: Option<&Text>, line: u32) -> Result<Value> {
        let typed = match tag {
            None if !is_plain => return Ok(Value::String(text)),
            None => {
                if !text.is_ascii()
                    && (text.contains_str(":\u{a0}")
                        || text.starts_with_str("\u{a0}")
                        || text.starts_with_str("-\u{a0}")
                        || text.ends_with_str("\u{a0}"))
                {
                    let message = "a no-break space is not white space to YAML, so it is part of this text";
                    self.warnings.push(Diagnostic::warning(
                        "invisible-character",
                        self.origin(line),
                        message,
                        "retype the line with ordinary spaces",
                    ));
                }
                scalar::plain(self.dialect, &text)
            }
            Some(tag) => scalar::tagged(self.dialect, &text, &tag.lossy()),
        };
        match typed.or_else(|cause| self.fail(line, cause))? {
            Typed::String => Ok(Value::String(text)),
            Typed::Value(value) => Ok(value),
            Typed::Trap(value, how, severity) => {
                let message = format!("this unquoted value is read as {how}");
                let trap = Diagnostic::warning(
                    "yaml-trap",
                    self.origin(line),
                    message,
                    "put it in quotes if it is meant as text",
                );
                self.warnings.push(trap.rated(severity));
                Ok(value)
            }
            Typed::Symbol(_) => {
                let cause = "an unquoted value that starts with a colon is a Ruby symbol, which Hiera refuses; put it in quotes";
                Ok(Value::Error(cause.into()))
            }
        }
    }

    fn list(&mut self, depth: usize) -> Result<Value> {
        let mut items = smallvec::SmallVec::<[Node; 4]>::new();
        loop {
            match self.next()? {
                Located { event: Event::End, .. } => return Ok(Value::list(items.into_vec())),
                item => items.push(self.node(item, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value> {
        let start = self.pending.len();
        loop {
            let written = self.next()?;
            let line = written.line;
            if matches!(written.event, Event::End) {
                return self.finish_map(start);
            }
            let is_merge = matches!(&written.event, Event::Scalar { text, is_plain }
                if *text == *"<<" && written.tag.is_none() && (*is_plain || self.dialect.is_psych()));
            let key = if is_merge { Key::from("<<") } else { self.key(written, depth)? };
            let value = self.next()?;
            let mut node = self.node(value, depth + 1)?;
            node.origin.line = line;
            self.pending.push((key, node, is_merge));
        }
    }

    /// Makes a map of the entries pending from `start` on, with one allocation of the right size.
    fn finish_map(&mut self, start: usize) -> Result<Value> {
        let mut entries = Entries::with_capacity_and_hasher(self.pending.len() - start, Default::default());
        let (mut merged, first_line) = (Vec::new(), self.pending.get(start).map_or(0, |(_, node, _)| node.origin.line));
        for (key, node, is_merge) in self.pending.drain(start..) {
            match is_merge.then(|| merge_sources(&node)).flatten() {
                // Psych merges where it stands, so a merged key beats an own key above it.
                Some(sources) if self.dialect.is_psych() => entries.extend(sources),
                Some(sources) => merged.extend(sources),
                None if is_merge && !self.dialect.is_psych() => {
                    return Err(Error::invalid(&node.origin, "<< needs a map, or a list of maps"));
                }
                None => {
                    // A key that came through << was written above this map, and overriding it is the point.
                    let (index, earlier) = entries.insert_full(key, node);
                    if let Some((earlier, (key, later))) =
                        earlier.filter(|earlier| earlier.origin.line >= first_line).zip(entries.get_index(index))
                    {
                        self.warnings.push(duplicate_key(&key.name, &earlier, later));
                    }
                }
            }
        }
        if !merged.is_empty() {
            entries = merged.into_iter().chain(entries).collect();
        }
        Ok(Value::Map(entries.into()))
    }

    fn key(&mut self, written: Located, depth: usize) -> Result<Key> {
        if let Event::Scalar { text, is_plain: true } = &written.event
            && text.starts_with(b":")
            && let Ok(Typed::Symbol(name)) = scalar::plain(self.dialect, text)
        {
            return Ok(name.into());
        }
        let line = written.line;
        let value = match written {
            Located { event: Event::Scalar { text, is_plain }, anchor: None, tag, .. } => {
                self.size += text.len();
                self.scalar(text, is_plain, tag.as_ref(), line)?
            }
            other => self.node(other, depth + 1)?.value,
        };
        match value {
            Value::String(name) => Ok(name.into()),
            Value::List(_) | Value::Map(_) | Value::Vault(_) | Value::Error(_) => {
                self.fail(line, "a list or a map can't be a key; a value that starts with {{ needs quotes")
            }
            scalar => Ok(json::key_of(&scalar)),
        }
    }
}

/// The entries that `<<: node` brings in, weakest first.
fn merge_sources(node: &Node) -> Option<Vec<(Key, Node)>> {
    let maps: Vec<_> =
        node.as_list().unwrap_or(std::slice::from_ref(node)).iter().map(Node::as_map).collect::<Option<_>>()?;
    Some(maps.iter().rev().flat_map(|map| map.iter()).map(|(key, node)| (key.clone(), node.clone())).collect())
}
