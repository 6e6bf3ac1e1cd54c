//! A value, where it was written, and how it came to be in effect.

use std::hash::{Hash, Hasher};
use std::mem::size_of;
use std::sync::Arc;

use arcstr::ArcStr;
use smallvec::SmallVec;

use super::{Key, Level, Map, Origin, Reason, Rule, Text, Value, Weigh};

/// One fact about how a node came to be.
#[derive(Clone, Debug, Hash)]
pub enum Step {
    /// A value that lost to this one.
    Overrode {
        loser: Node,
        reason: Reason,
    },
    /// Another place that contributed to this list or map.
    MergedWith(Origin),
    /// Together in one step, since a list can lose very many items and each of the rest looks through its history.
    Removed(Vec<Removal>),
    /// It has a YAML anchor, so other lines need it wherever it loses.
    Anchor,
    /// The YAML anchor whose value this is.
    AliasOf(Origin),
    /// Another key or a variable that was interpolated here. `input` is `None` if it was undefined.
    BuiltFrom {
        name: ArcStr,
        is_key: bool,
        input: Option<Box<Node>>,
    },
    Note(ArcStr),
    /// The precedence level of this node and all below it, where its file alone does not say.
    Rank(Level),
    /// The template that this value was evaluated from.
    Template(Text),
    /// YAML's `!unsafe`: neither this nor anything inside it is a template.
    Verbatim,
    /// Its inputs stand in its text as they are, with no filter or calculation.
    Spliced,
    /// Its value is an error because something that decides it is not known, and not because anything is wrong.
    Unknown,
    /// The source declares it secret, whatever its name is.
    Sensitive,
}

/// What `by` took out of a list or a map: an item, a key, or with no key, all that a lower layer had there.
#[derive(Clone, Debug, Hash)]
pub struct Removal {
    pub key: Option<Key>,
    pub loser: Option<Node>,
    pub by: Origin,
    pub reason: Reason,
}

/// Most have one step, which then needs no allocation of its own.
type History = SmallVec<[Step; 1]>;

/// Unlike a [`Value`], a node hashes with its provenance and its order.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
    history: Option<Arc<History>>,
}

#[cfg(target_pointer_width = "64")]
const _: () = assert!(size_of::<Node>() == 48);

impl Node {
    pub fn new(value: Value, origin: Origin) -> Node {
        Node { value, origin, history: None }
    }

    /// Another value with this node's origin and history.
    pub fn with_value(&self, value: Value) -> Node {
        Node { value, origin: self.origin.clone(), history: self.history.clone() }
    }

    pub fn history(&self) -> &[Step] {
        self.history.as_deref().map_or(&[], History::as_slice)
    }

    pub fn record(&mut self, step: Step) {
        match &mut self.history {
            Some(history) => Arc::make_mut(history).push(step),
            None => self.history = Some(Arc::new(History::from_buf([step]))),
        }
    }

    pub fn record_removals(&mut self, removals: Vec<Removal>) {
        if removals.is_empty() {
            return;
        }
        match self.history.as_mut().and_then(|history| Arc::make_mut(history).last_mut()) {
            Some(Step::Removed(earlier)) => earlier.extend(removals),
            _ => self.record(Step::Removed(removals)),
        }
    }

    pub fn removals(&self) -> impl Iterator<Item = &Removal> {
        self.history().iter().flat_map(|step| if let Step::Removed(removals) = step { &removals[..] } else { &[] })
    }

    /// Every value that lost to this one or was taken out of it.
    pub fn discarded(&self) -> impl Iterator<Item = &Node> {
        self.losers().map(|(loser, _)| loser).chain(self.removals().filter_map(|removal| removal.loser.as_ref()))
    }

    /// Nodes that have no history yet come to share one.
    pub fn record_on_all<'a>(nodes: impl Iterator<Item = &'a mut Node>, step: &Step) {
        let shared = Arc::new(History::from_buf([step.clone()]));
        for node in nodes {
            match node.history {
                Some(_) => node.record(step.clone()),
                None => node.history = Some(shared.clone()),
            }
        }
    }

    pub fn take_history(&mut self) -> History {
        self.history.take().map(Arc::unwrap_or_clone).unwrap_or_default()
    }

    /// Records `loser`, then everything that it had overridden, so that the chain stays flat and in rank order.
    pub fn overrides(&mut self, mut loser: Node, reason: Reason) {
        let (earlier, own): (Vec<_>, _) =
            loser.take_history().into_iter().partition(|step| matches!(step, Step::Overrode { .. }));
        own.into_iter().for_each(|step| loser.record(step));
        self.record(Step::Overrode { loser, reason });
        earlier.into_iter().for_each(|step| self.record(step));
    }

    pub fn template(&self) -> Option<&Text> {
        self.history().iter().find_map(|step| if let Step::Template(text) = step { Some(text) } else { None })
    }

    pub fn is_unknown(&self) -> bool {
        self.history().iter().any(|step| matches!(step, Step::Unknown))
    }

    pub fn is_verbatim(&self) -> bool {
        self.history().iter().any(|step| matches!(step, Step::Verbatim))
    }

    pub fn holds_anchor(&self) -> bool {
        self.history().iter().any(|step| matches!(step, Step::Anchor)) || self.own_children().any(Node::holds_anchor)
    }

    pub fn aliased(&self) -> impl Iterator<Item = &Origin> {
        self.history().iter().filter_map(|step| if let Step::AliasOf(anchor) = step { Some(anchor) } else { None })
    }

    pub fn losers(&self) -> impl Iterator<Item = (&Node, &Reason)> {
        self.history().iter().filter_map(|step| match step {
            Step::Overrode { loser, reason } => Some((loser, reason)),
            _ => None,
        })
    }

    /// The runner-up, if it has another value and lost only by the order of two names.
    pub fn loser_by_name(&self) -> Option<(&Node, &Reason)> {
        self.losers().next().filter(|(loser, reason)| reason.rule() == Rule::NameOrder && loser.value != self.value)
    }

    /// Every place that contributed to this node, its own origin first.
    pub fn contributors(&self) -> impl Iterator<Item = &Origin> {
        std::iter::once(&self.origin).chain(self.history().iter().filter_map(|step| match step {
            Step::MergedWith(origin) => Some(origin),
            _ => None,
        }))
    }

    pub fn as_map(&self) -> Option<&Map> {
        match &self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&Text> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        std::str::from_utf8(self.as_text()?).ok()
    }

    /// The value of a map's key, or a list's item by its decimal index.
    pub fn child(&self, name: impl AsRef<[u8]>) -> Option<&Node> {
        let name = name.as_ref();
        match &self.value {
            Value::Map(map) => map.get(name),
            Value::List(items) if name.first()?.is_ascii_digit() => {
                items.get(std::str::from_utf8(name).ok()?.parse::<usize>().ok()?)
            }
            _ => None,
        }
    }

    pub fn descend(&self, path: &[Text]) -> Option<&Node> {
        path.iter().try_fold(self, |node, name| node.child(&**name))
    }

    /// A map's values by key, inherited ones too, or a list's items by index.
    pub fn children(&self) -> impl Iterator<Item = (Text, &Node)> {
        let entries = self.as_map().into_iter().flat_map(Map::iter).map(|(key, node)| (key.name.clone(), node));
        let items = self.as_list().into_iter().flatten().enumerate();
        entries.chain(items.map(|(index, item)| (index.to_string().into(), item)))
    }

    /// What is stored in this list or map itself, without inherited keys.
    pub fn own_children(&self) -> impl Iterator<Item = &Node> {
        self.as_map().into_iter().flat_map(|map| map.own().values()).chain(self.as_list().into_iter().flatten())
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.origin, self.history()).hash(state);
        match &self.value {
            Value::List(items) => items.hash(state),
            // Inherited keys are left to `Document::digest`.
            Value::Map(map) => map.own().pairs().hash(state),
            scalar => scalar.hash(state),
        }
    }
}

impl Weigh for Node {
    fn weight(&self) -> usize {
        const CONTAINER_OVERHEAD: usize = 96;
        const ENTRY_OVERHEAD: usize = size_of::<Key>() + 8;
        let steps = (self.history().len() + self.removals().count()) * size_of::<Step>();
        let history = steps + self.discarded().map(Node::weight).sum::<usize>();
        let content = match &self.value {
            Value::String(text) | Value::Vault(text) => text.len(),
            Value::List(_) | Value::Map(_) => {
                CONTAINER_OVERHEAD + self.own_children().map(|child| ENTRY_OVERHEAD + child.weight()).sum::<usize>()
            }
            _ => 0,
        };
        size_of::<Node>() + content + history
    }
}
