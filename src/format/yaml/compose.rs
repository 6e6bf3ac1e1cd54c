//! Events to nodes: anchors, merge keys, tags and the limits on all three.

use crate::model::SourcePath;
use bstr::ByteSlice;
use foldhash::HashMap;

use super::Dialect;
use super::events::{Event, Events};
use super::scalar::{self, Typed};
use crate::format::{
    DataFile, Decoded, LineIndex, MAX_ALIAS_EXPANSION, decode, duplicate_key, has_misplaced_no_break_space, json,
};
use crate::model::{
    Code, Diagnostic, Entries, Error, Key, MAX_DEPTH, Node, Origin, Result, Severity, Step, Text, Value,
};

/// Toward the limit on aliases, each value counts as its text plus this.
const NODE_COST: usize = 32;

pub fn parse(path: &SourcePath, bytes: Text, dialect: Dialect) -> Result<DataFile> {
    let Decoded { text, was_utf16 } = decode(bytes);
    if was_utf16 && dialect != Dialect::Core {
        let tool = if dialect.is_psych() { "Puppet" } else { "Ansible" };
        return Err(Error::invalid(
            &Origin::new(path.clone(), 1),
            format!("the file is UTF-16, which {tool} can't read; save it as UTF-8"),
        ));
    }
    if dialect == Dialect::Core {
        refuse_old_line_breaks(path, &text)?;
    }
    let mut composer = Composer {
        path,
        dialect,
        events: Events::new(text.clone()),
        anchors: HashMap::default(),
        pairs: Vec::new(),
        items: Vec::new(),
        size: 0,
        expansion: 0,
        deepest: 0,
        warnings: Vec::new(),
    };
    let root = composer.stream()?;
    Ok(DataFile { expansion: composer.expansion, ..DataFile::new(root, composer.warnings, &text) })
}

/// libyaml ends a line at these, as YAML 1.1 does, so the rest of a comment would become a setting.
fn refuse_old_line_breaks(path: &SourcePath, text: &[u8]) -> Result<()> {
    let found =
        ['\u{85}', '\u{2028}', '\u{2029}'].into_iter().filter_map(|c| Some((text.find_char(c)?, u32::from(c)))).min();
    let Some((offset, code)) = found else { return Ok(()) };
    let advice = format!("delete it, or write \\u{code:04X} inside double quotes");
    let cause = format!("U+{code:04X} ends a line in YAML 1.1 but not in 1.2; {advice}");
    Err(Error::invalid(&Origin::new(path.clone(), LineIndex::new(text).line_at(offset)), cause))
}

struct Anchored {
    value: Value,
    line: u32,
    size: usize,
    height: usize,
    is_unsafe: bool,
}

struct Composer<'a> {
    path: &'a SourcePath,
    dialect: Dialect,
    events: Events,
    anchors: HashMap<Vec<u8>, Anchored>,
    /// Of the maps and lists that are open, so that each is allocated once, at its final size.
    pairs: Vec<(Key, Node)>,
    items: Vec<Node>,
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

    fn warn(&mut self, code: Code, message: impl Into<String>, fix: &str, severity: Severity) {
        self.warnings.push(Diagnostic::warning(code, self.origin(self.events.line()), message, fix).rated(severity));
    }

    #[inline]
    fn next(&mut self) -> Result<Event> {
        self.events.advance().ok_or_else(|| {
            let (line, cause) = self.events.error();
            Error::invalid(&self.origin(line), cause)
        })
    }

    fn stream(&mut self) -> Result<Node> {
        if self.next()? != Event::DocumentStart {
            return Ok(Node::new(Value::Null, self.origin(1)));
        }
        let (first, line) = (self.next()?, self.events.line());
        let root = self.node(first, line, 0)?;
        self.next()?;
        match self.next() {
            Ok(Event::StreamEnd) => {}
            Ok(_) if self.dialect.is_psych() => {
                let message = "Hiera reads only the first YAML document, so everything from here on is ignored";
                self.warn(Code::SecondDocument, message, "join the documents into one", Severity::Warning);
            }
            Ok(_) => {
                let cause = "a second YAML document starts here, but the file may hold only one";
                return self.fail(self.events.line(), cause);
            }
            Err(_) if self.dialect.is_psych() => {}
            Err(error) => return Err(error),
        }
        Ok(root)
    }

    /// The value that begins with `event`, which is the current one.
    #[inline(always)]
    fn node(&mut self, event: Event, line: u32, depth: usize) -> Result<Node> {
        let (is_unsafe, has_anchor) = (self.is_unsafe(event), self.events.anchor().is_some());
        if !is_unsafe && !has_anchor {
            return Ok(Node::new(self.bare_value(event, depth)?, self.origin(line)));
        }
        let value = if has_anchor { self.anchored(event, depth) } else { self.bare_value(event, depth) };
        let mut node = Node::new(value?, self.origin(line));
        if has_anchor {
            node.record(Step::Anchor);
        }
        if is_unsafe {
            node.record(Step::Verbatim);
        }
        Ok(node)
    }

    #[inline(always)]
    fn is_unsafe(&self, event: Event) -> bool {
        match event {
            _ if self.dialect != Dialect::PyYaml => false,
            Event::Alias => self.anchors.get(self.events.bytes()).is_some_and(|anchored| anchored.is_unsafe),
            _ => self.events.tag() == Some(b"!unsafe"),
        }
    }

    #[inline(always)]
    fn bare_value(&mut self, event: Event, depth: usize) -> Result<Value> {
        self.size += NODE_COST;
        self.deepest = self.deepest.max(depth);
        match event {
            _ if depth > MAX_DEPTH => self.too_deep(),
            Event::Scalar => self.scalar(),
            Event::Alias => self.alias(depth),
            Event::ListStart | Event::MapStart => self.container(event, depth),
            _ => self.fail(self.events.line(), "invalid YAML: a value is missing"),
        }
    }

    fn too_deep(&self) -> Result<Value> {
        self.fail(self.events.line(), format!("nested more than {MAX_DEPTH} levels deep"))
    }

    fn anchored(&mut self, event: Event, depth: usize) -> Result<Value> {
        let (name, line) = (self.events.anchor().unwrap_or_default().to_vec(), self.events.line());
        let (size_before, deepest_before) = (self.size, std::mem::replace(&mut self.deepest, depth));
        let is_unsafe = self.is_unsafe(event);
        let value = self.bare_value(event, depth)?;
        let anchored = Anchored {
            value: value.clone(),
            line,
            size: self.size - size_before,
            height: self.deepest - depth,
            is_unsafe,
        };
        if self.anchors.insert(name, anchored).is_some() && self.dialect == Dialect::PyYaml {
            return self.fail(line, "this anchor is defined twice");
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(value)
    }

    fn alias(&mut self, depth: usize) -> Result<Value> {
        let line = self.events.line();
        let Some(anchored) = self.anchors.get(self.events.bytes()) else {
            return self
                .fail(line, "this alias has no complete anchor above it; a value that starts with * needs quotes");
        };
        self.size += anchored.size;
        self.expansion += anchored.size;
        self.deepest = self.deepest.max(depth + anchored.height);
        if self.expansion > MAX_ALIAS_EXPANSION {
            return self.fail(line, format!("aliases expand to more than {} MiB", MAX_ALIAS_EXPANSION >> 20));
        }
        if self.deepest > MAX_DEPTH { self.too_deep() } else { Ok(anchored.value.clone()) }
    }

    #[inline(always)]
    fn scalar(&mut self) -> Result<Value> {
        if self.is_surely_text() { Ok(Value::String(self.text())) } else { self.typed_scalar() }
    }

    #[inline(always)]
    fn is_surely_text(&self) -> bool {
        let bytes = self.events.bytes();
        self.events.tag().is_none() && (!self.events.is_plain() || !scalar::may_be_typed(bytes) && bytes.is_ascii())
    }

    #[inline(always)]
    fn text(&mut self) -> Text {
        self.size += self.events.bytes().len();
        self.events.text()
    }

    fn typed_scalar(&mut self) -> Result<Value> {
        let text = self.text();
        let typed = match self.events.tag() {
            Some(tag) => scalar::tagged(self.dialect, &text, &tag.to_str_lossy()),
            None => {
                if !text.is_ascii() && has_misplaced_no_break_space(&text) {
                    let message = "a no-break space is not white space to YAML, so it is part of this text";
                    self.warn(
                        Code::InvisibleCharacter,
                        message,
                        "retype the line with ordinary spaces",
                        Severity::Warning,
                    );
                }
                scalar::plain(self.dialect, &text)
            }
        };
        match typed {
            Err(cause) => self.fail(self.events.line(), cause),
            Ok(Typed::String) => Ok(Value::String(text)),
            Ok(Typed::Value(value)) => Ok(value),
            Ok(Typed::Trap(value, how, severity)) => {
                let message = format!("this unquoted value is read as {how}");
                self.warn(Code::YamlTrap, message, "put it in quotes if it is meant as text", severity);
                Ok(value)
            }
            Ok(Typed::Symbol(_)) => {
                let cause = "an unquoted value that starts with a colon is a Ruby symbol, which Hiera refuses; put it in quotes";
                Ok(Value::Error(cause.into()))
            }
        }
    }

    fn container(&mut self, start: Event, depth: usize) -> Result<Value> {
        let (line, tag) = (self.events.line(), self.events.tag().map(|tag| tag.to_str_lossy().into_owned()));
        let value = if start == Event::ListStart { self.list(depth) } else { self.map(depth) };
        let Some(tag) = tag else { return value };
        scalar::tag_container(self.dialect, value?, &tag).or_else(|cause| self.fail(line, cause))
    }

    fn list(&mut self, depth: usize) -> Result<Value> {
        let start = self.items.len();
        loop {
            let event = self.next()?;
            if event == Event::End {
                return Ok(Value::list(self.items.split_off(start)));
            }
            // An item has no key to give it a line, so it keeps the one where its value is written.
            let line = self.line_of_anchor(event).unwrap_or(self.events.line());
            let item = self.node(event, line, depth + 1)?;
            self.items.push(item);
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value> {
        let (start, mut merge_keys) = (self.pairs.len(), Vec::new());
        loop {
            let (event, line) = (self.next()?, self.events.line());
            let key = match event {
                Event::End => break,
                Event::Scalar if self.is_merge_key() => {
                    if self.dialect == Dialect::PyYaml && !merge_keys.is_empty() {
                        self.warn(
                            Code::DuplicateKey,
                            "<< is repeated, so only the last one is merged, though older versions of PyYAML merge them all",
                            "write one <<: [*a, *b]",
                            Severity::Warning,
                        );
                    }
                    merge_keys.push(self.pairs.len() - start);
                    Key::from("<<")
                }
                Event::Scalar if self.is_surely_text() && self.events.anchor().is_none() => self.text().into(),
                _ => self.unusual_key(event, depth)?,
            };
            let event = self.next()?;
            let anchor = self.line_of_anchor(event);
            let mut node = self.node(event, line, depth + 1)?;
            if let Some(anchor) = anchor {
                node.record(Step::AliasOf(self.origin(anchor)));
            }
            self.pairs.push((key, node));
        }
        let pairs = self.pairs.split_off(start);
        let plain = if merge_keys.is_empty() { Entries::if_distinct(pairs) } else { Err(pairs) };
        Ok(Value::Map(plain.or_else(|pairs| self.combine(pairs, &merge_keys))?.into()))
    }

    fn line_of_anchor(&self, event: Event) -> Option<u32> {
        if event == Event::Alias { Some(self.anchors.get(self.events.bytes())?.line) } else { None }
    }

    fn is_merge_key(&self) -> bool {
        let is_untagged_merge = || self.events.is_plain() || self.dialect.is_psych();
        self.events.bytes() == b"<<"
            && self.events.tag().map_or_else(is_untagged_merge, |tag| tag == b"tag:yaml.org,2002:merge")
    }

    /// Settles repeated keys, and the `<<` keys at the positions `merge_keys`.
    fn combine(&mut self, pairs: Vec<(Key, Node)>, merge_keys: &[usize]) -> Result<Entries> {
        let (mut entries, mut merged) = (Entries::with_capacity(pairs.len()), Vec::new());
        let first_line = pairs.first().map_or(0, |(_, node)| node.origin.line);
        for (position, (key, node)) in pairs.into_iter().enumerate() {
            let is_merge = merge_keys.binary_search(&position).is_ok();
            // To Psych, an alias of a list is an ordinary value even here.
            let is_refused = self.dialect.is_psych() && node.as_list().is_some() && node.aliased().next().is_some();
            let sources = if is_merge && !is_refused { merge_sources(&node) } else { None };
            match sources {
                // Psych merges where it stands, so a merged key beats an own key above it.
                Some(sources) if self.dialect.is_psych() => entries.extend(sources),
                Some(sources) if self.dialect == Dialect::PyYaml => merged = sources,
                Some(sources) => merged.extend(sources),
                None if is_merge && !self.dialect.is_psych() => {
                    return Err(Error::invalid(&node.origin, "<< needs a map, or a list of maps"));
                }
                None => {
                    let (name, mut node) = (key.name.clone(), node);
                    // Its aliases still have this value, so what its key said of it must not be lost.
                    if let Some(earlier) =
                        entries.get(&key).filter(|earlier| earlier.origin.line >= first_line && earlier.holds_anchor())
                    {
                        node.overrides(earlier.clone(), "a later line in the same map wins".to_owned().into());
                    }
                    // A key that came through << was written above this map, and overriding it is the point.
                    if let Some((earlier, later)) = entries.insert(key, node)
                        && earlier.origin.line >= first_line
                    {
                        self.warnings.push(duplicate_key(&name, &earlier.origin, &later.origin));
                    }
                }
            }
        }
        Ok(if merged.is_empty() { entries } else { merged.into_iter().chain(entries).collect() })
    }

    fn unusual_key(&mut self, event: Event, depth: usize) -> Result<Key> {
        if self.events.is_plain()
            && self.events.bytes().starts_with(b":")
            && let Ok(Typed::Symbol(name)) = scalar::plain(self.dialect, &self.events.text())
        {
            return Ok(name.into());
        }
        let line = self.events.line();
        match self.node(event, line, depth + 1)?.value {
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
