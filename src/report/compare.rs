//! Where two documents differ in effect. `diff`, `drift` and `watch` all start here.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use crate::model::{Document, Entries, Key, KeyPath, Map, Node, Reason, Syntax, Text};

pub struct Difference {
    pub path: KeyPath,
    pub old: Option<Node>,
    pub new: Option<Node>,
    /// The stanza or top-level key that holds it is on one side only, and bears on no other.
    pub is_standalone: bool,
    /// For an edit that changed nothing: the value that beats `new`, and the rule.
    pub beaten_by: Option<Box<(Node, Reason)>>,
}

/// Of partial documents, only the stanzas that either has itself are compared, and those in `also`.
/// With `ignored_edits`, a new or changed value that loses to an unchanged one is a difference too.
pub fn compare(old: &Document, new: &Document, also: &[Key], ignored_edits: bool) -> Vec<Difference> {
    let partial = [old, new].into_iter().filter(|document| document.base.is_some());
    let names: Vec<&Key> = partial.flat_map(|document| document.top().own().keys()).chain(also).collect();
    let pick = |top: &Map| -> Vec<_> {
        names.iter().filter_map(|&key| Some((key.clone(), top.get_exact(key)?.clone()))).collect()
    };
    let [old_top, new_top] = [old, new].map(|document| match document.base {
        Some(_) => document.completed(pick),
        None if old.base.is_some() || new.base.is_some() => Entries::from_iter(pick(document.top())).into(),
        None => document.top().clone(),
    });
    let mut comparison = Comparison { syntax: new.syntax, ignored_edits, path: KeyPath::new(), found: Vec::new() };
    comparison.maps(&old_top, &new_top, false);
    if new.syntax == Syntax::Conf {
        comparison.changed_inheritance(&old_top, &new_top);
        comparison.find_far_reaching([old, new]);
    }
    comparison.found
}

struct Comparison {
    syntax: Syntax,
    ignored_edits: bool,
    path: KeyPath,
    found: Vec<Difference>,
}

impl Comparison {
    /// Visits only keys that one side sets itself, so a change to `[default]` is found once.
    fn maps(&mut self, old: &Map, new: &Map, is_standalone: bool) {
        let in_new = new.own().iter().map(|(key, node)| (key, old.get_exact(key), Some(node)));
        let only_in_old = old.own().iter().filter(|(key, _)| !new.own().contains_key(key));
        for (key, old, new) in
            in_new.chain(only_in_old.map(|(key, node)| (key, Some(node), new.get_inherited(&key.name))))
        {
            if self.ignored_edits
                || old.and_then(Node::as_text).is_none_or(|text| new.and_then(Node::as_text) != Some(text))
            {
                self.path.push(key.name.clone());
                self.nodes(old, new, is_standalone);
                self.path.pop();
            }
        }
    }

    fn nodes(&mut self, old: Option<&Node>, new: Option<&Node>, is_standalone: bool) {
        let is_stanza = self.syntax == Syntax::Conf && self.path.len() == 1;
        if let Some((old, new)) = old.zip(new).filter(|(old, new)| {
            self.ignored_edits && (old.as_map().zip(new.as_map()).is_some() || old.value == new.value)
        }) {
            self.ignored(old, new);
        }
        match (old.and_then(Node::as_map), new.and_then(Node::as_map)) {
            (Some(old_map), Some(new_map)) if !old.into_iter().chain(new).any(Node::has_secret_keys) => {
                self.maps(old_map, new_map, false)
            }
            (Some(old), None) if is_stanza && !old.own().is_empty() => self.maps(old, &Map::default(), true),
            (None, Some(new)) if is_stanza && !new.own().is_empty() => self.maps(&Map::default(), new, true),
            _ if old.map(|node| &node.value) == new.map(|node| &node.value) => {}
            _ => self.push(old, new, is_standalone || self.path.len() == 1 && old.zip(new).is_none()),
        }
    }

    fn push(&mut self, old: Option<&Node>, new: Option<&Node>, is_standalone: bool) {
        let bare = |node: &Node| match node.as_map().filter(|_| self.syntax == Syntax::Conf) {
            Some(_) => node.with_value(crate::model::Value::Map(Map::default())),
            None => node.clone(),
        };
        self.found.push(Difference {
            path: self.path.clone(),
            old: old.map(bare),
            new: new.map(bare),
            is_standalone,
            beaten_by: None,
        });
    }

    fn ignored(&mut self, old: &Node, new: &Node) {
        let earlier = || old.losers().map(|(loser, _)| loser).chain([old]);
        for (loser, reason) in new
            .losers()
            .filter(|(loser, _)| !earlier().any(|was| was.origin.file == loser.origin.file && was.value == loser.value))
        {
            self.push(earlier().find(|was| was.origin.file == loser.origin.file), Some(loser), false);
            self.found
                .last_mut()
                .into_iter()
                .for_each(|difference| difference.beaten_by = Some(Box::new((new.clone(), reason.clone()))));
        }
    }

    /// A pattern such as `[source::...]` matches other stanzas' events, and `[tcpout]` is the parent of `[tcpout:a]`.
    fn find_far_reaching(&mut self, documents: [&Document; 2]) {
        let names = documents.into_iter().flat_map(|document| document.top().own().keys());
        let parents: HashSet<&[u8]> = names.filter_map(|key| Some(&key.name[..key.name.find_byte(b':')?])).collect();
        for found in self.found.iter_mut().filter(|found| found.is_standalone) {
            let is_pattern = ["source::", "host::", "rule::", "delayedrule::", "(?"]
                .iter()
                .any(|start| found.path[0].starts_with(start.as_bytes()));
            found.is_standalone = !is_pattern && !parents.contains(&*found.path[0]);
        }
    }

    /// A stanza can inherit something else though no parent changed, as when its scheme becomes a modular one.
    fn changed_inheritance(&mut self, old: &Map, new: &Map) {
        let places =
            |name: &Text, sides: [Option<&Node>; 2]| (name.clone(), sides.map(|node| Some(node?.origin.clone())));
        // Only [default] and a bare [scheme] are inherited from.
        let parents = self.found.iter().filter(|found| !found.path[0].contains(&b':'));
        let reported: HashSet<_> = parents
            .filter_map(|found| Some(places(found.path.get(1)?, [found.old.as_ref(), found.new.as_ref()])))
            .collect();
        let mut unexplained: HashMap<[Option<usize>; 2], Vec<Key>> = HashMap::default();
        for (name, new) in new.own() {
            let Some((old, new)) = old.get_exact(name).and_then(Node::as_map).zip(new.as_map()) else { continue };
            let parents = [old, new].map(|stanza| stanza.inherited().map(|entries| Arc::as_ptr(entries).addr()));
            let keys = unexplained.entry(parents).or_insert_with(|| {
                let all: std::collections::BTreeSet<&Key> =
                    [old, new].into_iter().filter_map(Map::inherited).flat_map(|entries| entries.keys()).collect();
                let differs = |key: &&Key| {
                    let sides = [old, new].map(|stanza| stanza.get_inherited(&key.name));
                    sides[0].map(|node| &node.value) != sides[1].map(|node| &node.value)
                        && !reported.contains(&places(&key.name, sides))
                };
                all.into_iter().filter(differs).cloned().collect()
            });
            for key in keys.iter().filter(|key| !old.own().contains_key(key) && !new.own().contains_key(key)) {
                self.path = [name.name.clone(), key.name.clone()].into();
                self.push(old.get_exact(key), new.get_exact(key), false);
            }
        }
    }
}
