//! Where two documents differ in effect. `diff`, `drift` and `watch` all start here.

use std::sync::{Arc, Weak};

use crate::model::{Document, KeyPath, Map, Node, Reason, Syntax, Text, Value};

/// The old and the new.
pub type Both<'a> = [&'a Arc<Document>; 2];

/// How a key that is on one side only stands to the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// It is part of something that both sides have, or it bears on such a thing.
    Connected,
    /// Its stanza or top-level key comes or goes whole, and touches nothing else.
    Standalone,
    /// Its stanza comes or goes whole, and makes something run or opens something up.
    Active,
}

pub struct Difference {
    pub path: KeyPath,
    pub old: Option<Node>,
    pub new: Option<Node>,
    pub standing: Standing,
    /// For an edit that changed nothing: the value that beats it, and the rule.
    pub beaten_by: Option<Box<(Node, Reason)>>,
}

impl Difference {
    pub fn new(path: KeyPath, old: Option<Node>, new: Option<Node>) -> Difference {
        Difference { path, old, new, standing: Standing::Connected, beaten_by: None }
    }
}

/// What a comparison is asked beside its two documents.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// Views are compared from the widest, which is 0, to the narrowest.
    pub narrowness: u8,
    /// A new or changed value that loses to an unchanged one is a difference too.
    pub with_hidden_edits: bool,
    /// Whether a wider view has this difference already.
    pub is_reported: &'a dyn Fn(&Difference) -> bool,
}

/// Compares the views of one family. The defaults suit a system whose documents are whole and inherit nothing.
pub trait Comparison {
    fn differences(&mut self, [old, new]: Both, question: Question) -> Vec<Difference> {
        compare_maps(new.syntax, old.top(), new.top(), question.with_hidden_edits)
    }

    /// How many other keys take their value from this one, over all the documents that `change` has been seen in.
    fn reach(&mut self, _change: u32, _: &Difference, _: Both) -> usize {
        0
    }

    fn lookup(&self, document: &Document, path: &[Text]) -> Option<Node> {
        document.root.descend(path).cloned()
    }
}

pub struct PlainComparison;

impl Comparison for PlainComparison {}

/// Two documents by their addresses, which the weak references keep any others from taking.
#[derive(Clone)]
pub struct Addresses([Weak<Document>; 2]);

impl Addresses {
    pub fn of(documents: Both) -> Addresses {
        Addresses(documents.map(Arc::downgrade))
    }

    fn numbers(&self) -> [usize; 2] {
        self.0.each_ref().map(|document| document.as_ptr().addr())
    }
}

impl PartialEq for Addresses {
    fn eq(&self, other: &Addresses) -> bool {
        self.numbers() == other.numbers()
    }
}

impl Eq for Addresses {}

impl std::hash::Hash for Addresses {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.numbers().hash(state);
    }
}

/// Visits only the keys that one side sets itself, so a change to an inherited key is found once, where it is set.
pub fn compare_maps(syntax: Syntax, old: &Map, new: &Map, with_hidden_edits: bool) -> Vec<Difference> {
    let mut walk = Walk { syntax, with_hidden_edits, path: KeyPath::new(), found: Vec::new() };
    walk.maps(old, new, Standing::Connected);
    walk.found
}

struct Walk {
    syntax: Syntax,
    with_hidden_edits: bool,
    path: KeyPath,
    found: Vec<Difference>,
}

impl Walk {
    fn maps(&mut self, old: &Map, new: &Map, standing: Standing) {
        for (key, node) in new.own() {
            self.below(&key.name, old.get_exact(key), Some(node), standing);
        }
        for (key, node) in old.own() {
            if !new.own().contains_key(key) {
                self.below(&key.name, Some(node), new.get_inherited(&key.name), standing);
            }
        }
    }

    fn below(&mut self, name: &Text, old: Option<&Node>, new: Option<&Node>, standing: Standing) {
        let is_same_text = old.and_then(Node::as_text).is_some_and(|text| new.and_then(Node::as_text) == Some(text));
        if self.with_hidden_edits || !is_same_text {
            self.path.push(name.clone());
            self.nodes(old, new, standing);
            self.path.pop();
        }
    }

    fn nodes(&mut self, old: Option<&Node>, new: Option<&Node>, standing: Standing) {
        let maps = (old.and_then(Node::as_map), new.and_then(Node::as_map));
        if let (true, Some(old), Some(new)) = (self.with_hidden_edits, old, new)
            && (matches!(maps, (Some(_), Some(_))) || old.value == new.value)
        {
            self.hidden_edits(old, new);
        }
        let is_top = self.path.len() == 1;
        let is_stanza = is_top && self.syntax == Syntax::Conf;
        match maps {
            (Some(old_map), Some(new_map)) => self.maps(old_map, new_map, Standing::Connected),
            (Some(old), None) if is_stanza && !old.own().is_empty() => {
                self.maps(old, &Map::default(), Standing::Standalone)
            }
            (None, Some(new)) if is_stanza && !new.own().is_empty() => {
                self.maps(&Map::default(), new, Standing::Standalone)
            }
            _ if old.map(|node| &node.value) == new.map(|node| &node.value) => {}
            _ => {
                let standing = if is_top && old.zip(new).is_none() { Standing::Standalone } else { standing };
                self.found.push(Difference { standing, ..self.difference(old, new) });
            }
        }
    }

    fn difference(&self, old: Option<&Node>, new: Option<&Node>) -> Difference {
        // A stanza that has no key of its own would otherwise show all that it inherits.
        let bare = |node: &Node| match node.value {
            Value::Map(_) if self.syntax == Syntax::Conf => node.with_value(Value::Map(Map::default())),
            _ => node.clone(),
        };
        Difference::new(self.path.clone(), old.map(bare), new.map(bare))
    }

    fn hidden_edits(&mut self, old: &Node, new: &Node) {
        for (loser, reason) in new.losers() {
            let earlier = old.losers().map(|(loser, _)| loser).chain([old]);
            let mut in_its_file = earlier.filter(|was| was.origin.file == loser.origin.file).peekable();
            let was = in_its_file.peek().copied();
            if !in_its_file.any(|was| was.value == loser.value) {
                let beaten_by = Some(Box::new((new.clone(), reason.clone())));
                self.found.push(Difference { beaten_by, ..self.difference(was, Some(loser)) });
            }
        }
    }
}
