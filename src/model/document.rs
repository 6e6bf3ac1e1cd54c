//! The result of a merge.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use super::{Diagnostic, Entries, KeyPath, Level, Map, Node, Origin, SourcePath, Text, Value, Weigh, digest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    /// Stanzas of string settings.
    Conf,
    /// Maps, lists and typed scalars.
    Nested,
}

/// One place in a view's precedence order.
#[derive(Clone, Debug, Hash, serde::Serialize)]
pub struct Layer {
    pub file: SourcePath,
    pub level: Level,
    /// Whether the view holds anything from it, winning or overridden.
    pub contributes: bool,
}

#[derive(Clone, Debug)]
pub struct Document {
    pub syntax: Syntax,
    /// Always a map.
    pub root: Node,
    /// Highest first.
    pub layers: Vec<Layer>,
    pub warnings: Vec<Diagnostic>,
    /// A wider context's document that this one lies over. Only its system's comparison knows how the two combine.
    pub base: Option<Arc<Document>>,
    digest: OnceLock<u128>,
    weight: OnceLock<usize>,
    secrets_in_names: OnceLock<Vec<Text>>,
}

impl Document {
    pub fn new(syntax: Syntax, root: Node, layers: Vec<Layer>, warnings: Vec<Diagnostic>) -> Document {
        Document {
            syntax,
            root,
            layers,
            warnings,
            base: None,
            digest: OnceLock::new(),
            weight: OnceLock::new(),
            secrets_in_names: OnceLock::new(),
        }
    }

    /// Sought once, since thousands of contexts may lie over one base.
    pub(super) fn secrets_in_names(&self) -> &[Text] {
        self.secrets_in_names.get_or_init(|| super::secrets::in_broken_settings(self))
    }

    pub fn root_of(entries: Entries) -> Node {
        Node::new(Value::Map(entries.into()), Origin::new("", 0))
    }

    pub fn empty(syntax: Syntax) -> Document {
        Document::new(syntax, Document::root_of(Entries::default()), Vec::new(), Vec::new())
    }

    /// The same view, cut down to `entries`.
    pub fn excerpt(&self, entries: Entries) -> Document {
        Document::new(self.syntax, Document::root_of(entries), self.layers.clone(), Vec::new())
    }

    pub fn top(&self) -> &Map {
        self.root.as_map().expect("a document's root is a map")
    }

    /// The files that may bear on this view and were left out, such as an encrypted one.
    pub fn skipped_files(&self) -> impl Iterator<Item = &SourcePath> {
        let skipped = self.warnings.iter().filter(|warning| warning.code == super::Code::SkippedSource);
        skipped.map(|warning| &warning.origin.file)
    }

    pub fn notable_warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.warnings.iter().filter(|warning| !warning.is_minor())
    }

    /// This document, then its base, and so on.
    pub fn with_bases(&self) -> impl Iterator<Item = &Document> {
        std::iter::successors(Some(self), |document| document.base.as_deref())
    }

    /// Covers values and provenance, so two documents with one digest answer every question alike.
    pub fn digest(&self) -> u128 {
        *self.digest.get_or_init(|| {
            // An excerpt may lack the map that others inherit from, so what they inherit is hashed here, once for all that share it.
            let mut known = foldhash::HashMap::default();
            let mut hash =
                |keys: &Arc<Entries>| *known.entry(Arc::as_ptr(keys)).or_insert_with(|| digest(&keys.pairs()));
            let inherited: Vec<_> =
                self.top().own().values().map(|stanza| stanza.as_map()?.inherited().map(&mut hash)).collect();
            digest(&(&self.root, inherited, &self.layers, &self.warnings))
        })
    }

    /// Visits every scalar and every empty list or map, in order.
    pub fn each_leaf<B>(&self, mut visit: impl FnMut(&[Text], &Node) -> ControlFlow<B>) -> ControlFlow<B> {
        fn walk<B>(
            node: &Node,
            path: &mut KeyPath,
            visit: &mut impl FnMut(&[Text], &Node) -> ControlFlow<B>,
        ) -> ControlFlow<B> {
            let mut is_leaf = !path.is_empty();
            for (name, child) in node.children() {
                is_leaf = false;
                path.push(name);
                walk(child, path, visit)?;
                path.pop();
            }
            if is_leaf { visit(path, node) } else { ControlFlow::Continue(()) }
        }
        walk(&self.root, &mut KeyPath::new(), &mut visit)
    }
}

impl Weigh for Document {
    fn weight(&self) -> usize {
        *self.weight.get_or_init(|| self.root.weight() + 128 * self.layers.len() + 256 * self.warnings.len())
    }
}
