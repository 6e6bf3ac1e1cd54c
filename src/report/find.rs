//! Where a key or a value is in effect: each source line once, with the views that get it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::diff::{Failure, Pair, Side};
use super::pattern::{Wildcard, split_at_equals};
use super::text::{ALERT, FAINT, STRONG, count, some_of};
use super::{Mask, Progress, Report, Shown, Terminal};
use crate::model::{Document, KeyPath, Node, Origin, Result, SourcePath, Syntax, Text, Value, ViewPath, digest};
use crate::system::System;

#[derive(Clone, Copy)]
pub struct Options {
    pub show_secrets: bool,
    pub hide_shipped: bool,
}

#[derive(Serialize)]
pub struct Found {
    pub hits: Vec<Hit>,
    /// Hits in what the vendor ships, which were not asked for.
    hidden: usize,
    /// The keys that match, and whose values can't be known, each with the reason.
    unknown: BTreeMap<String, String>,
    /// Such as the encrypted ones.
    unread: BTreeSet<SourcePath>,
    pub failures: Vec<Failure>,
    #[serde(skip)]
    has_stand_ins: bool,
}

#[derive(Serialize)]
pub struct Hit {
    key: String,
    value: Shown,
    origin: Origin,
    /// Less those that a wider one stands for.
    views: IndexSet<ViewPath>,
    /// The other keys that match and take their value from this line.
    #[serde(skip_serializing_if = "IndexSet::is_empty")]
    other_keys: IndexSet<String>,
}

struct Pattern {
    stanza: Option<Wildcard>,
    key: Wildcard,
    value: Option<Wildcard>,
}

impl Pattern {
    fn new(typed: &str) -> Pattern {
        let (key, value) = split_at_equals(typed);
        let (stanza, key) = match key.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            Some((stanza, key)) => (Some(Wildcard::new(stanza)), key),
            None => (None, key),
        };
        Pattern { stanza, key: Wildcard::new(if key.is_empty() { "*" } else { key }), value: value.map(Wildcard::new) }
    }

    /// A dotted pattern matches the end of a path, so `host` finds `db.host`.
    fn matches_path(&self, path: &[Text]) -> bool {
        let dotted = path.iter().map(Text::lossy).collect::<Vec<_>>().join(".");
        let mut start = 0;
        path.iter().any(|name| {
            let rest = &dotted[start..];
            start += name.lossy().len() + 1;
            self.key.matches(rest)
        })
    }
}

impl Found {
    pub fn new(source: &Side, typed: &str, paths: &[ViewPath], options: Options, progress: Progress) -> Result<Found> {
        let (engine, reader) = (source.engine, &source.reader);
        let pattern = Pattern::new(typed);
        let mut search =
            Search { system: &*engine.system, pattern, options, hits: IndexMap::new(), unknown: BTreeMap::new() };
        let pairs = views_to_search(source, paths)?;
        let (mut failures, mut unread, mut has_stand_ins) = (Vec::new(), BTreeSet::new(), false);
        for family in pairs.chunk_by(|a, b| a.family == b.family) {
            // Many hosts share one document, which is searched once. It is kept so that no other takes its address.
            let mut searched: HashMap<usize, (Arc<Document>, Vec<usize>)> = HashMap::default();
            for pair in family {
                progress(pairs.element_offset(pair).unwrap_or(0), pairs.len());
                let resolved = if pair.is_covering {
                    engine.resolve_covering(reader, &pair.new)
                } else {
                    engine.view(reader, &pair.new).map(|view| Some(view.document))
                };
                let document = match resolved {
                    Ok(Some(document)) => document,
                    Ok(None) => continue,
                    Err(error) => {
                        failures.push(Failure { view: pair.new.clone(), error });
                        continue;
                    }
                };
                let mask =
                    std::cell::LazyCell::new(|| Mask::new(engine, reader, &pair.new, &document, options.show_secrets));
                unread.extend(document.skipped_files().cloned());
                let address = Arc::as_ptr(&document).addr();
                let places = match searched.get(&address) {
                    Some((_, places)) => places.clone(),
                    None => search.document(&document, &|| &*mask),
                };
                has_stand_ins = has_stand_ins
                    || !places.is_empty() && engine.system.contexts().stood_for(reader, &pair.new).is_some();
                let wider = if pair.is_covering && !places.is_empty() {
                    engine.system.contexts().wider_views(&pair.new)
                } else {
                    Vec::new()
                };
                for &place in &places {
                    let views = &mut search.hits[place].views;
                    if !wider.iter().any(|wider| views.contains(wider)) {
                        views.insert(pair.new.clone());
                    }
                }
                if document.syntax == Syntax::Conf {
                    searched.insert(address, (document.clone(), places));
                }
            }
            reader.move_on();
        }
        let mut hits: Vec<Hit> = search.hits.into_values().collect();
        let is_hidden = |hit: &mut Hit| options.hide_shipped && engine.system.vendor().is_shipped(&hit.origin);
        let hidden = hits.extract_if(.., is_hidden).count();
        hits.sort_by(|a, b| a.origin.cmp(&b.origin));
        Ok(Found { hits, hidden, unknown: search.unknown, unread, failures, has_stand_ins })
    }
}

/// A folder that holds whole hosts is searched by the few views that cover it. Any other has each of its views searched.
fn views_to_search(source: &Side, paths: &[ViewPath]) -> Result<Vec<Pair>> {
    let (engine, reader) = (source.engine, &source.reader);
    let mut pairs = Vec::new();
    let covering = std::cell::LazyCell::new(|| engine.covering_views(reader));
    let top = [ViewPath::default()];
    for path in if paths.is_empty() { &top } else { paths } {
        let mut inside = Vec::new();
        if matches!(engine.require(reader, path)?, crate::engine::Target::Folder) {
            inside
                .extend(covering.as_ref().map_err(Clone::clone)?.iter().filter(|view| view.path.below(path).is_some()));
        }
        if inside.iter().any(|view| view.narrowness == 0) {
            pairs.extend(inside.into_iter().cloned().map(Pair::from));
        } else {
            let files = engine.files_under(reader, path)?.into_iter();
            pairs.extend(files.map(|file| Pair::listed(engine, file.clone(), file)));
        }
    }
    pairs.sort();
    pairs.dedup();
    Ok(pairs)
}

struct Search<'a> {
    system: &'a dyn System,
    pattern: Pattern,
    options: Options,
    /// By line and value. One line can hold several values, or give another on each host.
    hits: IndexMap<(Origin, u128), Hit>,
    unknown: BTreeMap<String, String>,
}

impl Search<'_> {
    /// Returns the places of its hits.
    fn document<'m>(&mut self, document: &Document, mask: &dyn Fn() -> &'m Mask) -> Vec<usize> {
        let mut matching = Vec::new();
        match document.syntax {
            Syntax::Conf => self.settings(document, &mut matching),
            Syntax::Nested => self.nested(&document.root, &mut KeyPath::new(), false, &mut matching),
        }
        let mut places = Vec::new();
        for (path, node) in matching {
            let key = mask().key(document.syntax, &path);
            if let (Value::Error(cause), Some(_)) = (&node.value, &self.pattern.value) {
                self.unknown.entry(key).or_insert_with(|| mask().sentence(cause));
                continue;
            }
            let value = mask().show(document.syntax, &path, node);
            // Otherwise a guess at a secret would be confirmed.
            if !self.options.show_secrets && !self.has_wanted(value.value()) {
                continue;
            }
            let entry = self.hits.entry((node.origin.clone(), digest(&(path.last(), &node.value))));
            places.push(entry.index());
            let origin = node.origin.clone();
            let hit = entry.or_insert_with(|| Hit {
                key: key.clone(),
                value,
                origin,
                views: IndexSet::new(),
                other_keys: Default::default(),
            });
            if hit.key != key {
                hit.other_keys.insert(key);
            }
        }
        places.sort_unstable();
        places.dedup();
        places
    }

    fn has_wanted(&self, value: &Value) -> bool {
        self.pattern.value.as_ref().is_none_or(|wanted| wanted.matches_value(value, self.system.catalogue()))
    }

    fn settings<'d>(&self, document: &'d Document, matching: &mut Vec<(KeyPath, &'d Node)>) {
        for (name, stanza) in document.top().own() {
            let Some(stanza) = stanza.as_map() else { continue };
            let settings: Box<dyn Iterator<Item = _>> = match &self.pattern.stanza {
                Some(wanted) if !wanted.matches(&name.name.lossy()) => continue,
                Some(_) => Box::new(stanza.iter()),
                // What a stanza inherits is found where it is written.
                None => Box::new(stanza.own().iter().map(|(key, node)| (key, node))),
            };
            for (key, node) in settings {
                if self.pattern.key.matches(&key.name.lossy()) && self.has_wanted(&node.value) {
                    matching.push(([name.name.clone(), key.name.clone()].into(), node));
                }
            }
        }
    }

    /// A value is sought in every leaf below a key that matches, since each has a line of its own.
    fn nested<'d>(
        &self,
        node: &'d Node,
        path: &mut KeyPath,
        is_below_match: bool,
        matching: &mut Vec<(KeyPath, &'d Node)>,
    ) {
        let is_match = is_below_match || self.pattern.stanza.is_none() && self.pattern.matches_path(path);
        if is_match && node.own_children().next().is_none() {
            if matches!(node.value, Value::Error(_)) || self.has_wanted(&node.value) {
                matching.push((path.clone(), node));
            }
            return;
        }
        for (name, child) in node.children() {
            path.push(name);
            self.nested(child, path, is_match, matching);
            path.pop();
        }
    }
}

impl Report for Found {
    const NAME: &'static str = "find";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()> {
        for hit in &self.hits {
            out.line(STRONG, format_args!("{}: {} = {}", hit.origin, hit.key, hit.value.brief()))?;
            if !hit.other_keys.is_empty() {
                out.plain(format_args!("  also {}", some_of(&Vec::from_iter(&hit.other_keys))))?;
            }
            out.line(FAINT, format_args!("  in {}", some_of(&Vec::from_iter(&hit.views))))?;
        }
        out.new_part();
        let legend = if self.has_stand_ins { " A * stands for every app that has no value of its own." } else { "" };
        match self.hits.len() {
            0 => out.summary(format_args!("No value in effect matches.")),
            hits => out.summary(format_args!("{} in effect.{legend}", count(hits, "matching value"))),
        }?;
        if self.hidden > 0 {
            out.line(FAINT, format_args!("Left out {} that --hide-shipped hides.", self.hidden))?;
        }
        if let Some(sentence) = super::text::left_unread(&self.unread) {
            out.line(ALERT, format_args!("{sentence}"))?;
        }
        for (key, cause) in &self.unknown {
            out.line(ALERT, format_args!("Left out {key} where its value is not known: {cause}"))?;
        }
        self.failures.iter().try_for_each(|failure| out.line(ALERT, format_args!("Left out {failure}")))
    }
}
