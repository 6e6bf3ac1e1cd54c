//! The merge of nested data that stacks and Ansible share. Hiera's is not associative, and is its own.

pub mod losers;

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::model::{Document, Entries, Key, Node, Reason, Removal, Step, Text, Value};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Lists {
    #[default]
    Replace,
    /// Lowest layer first.
    Concat,
    Unique,
}

/// The rules for a key and all below it. By default maps merge, lists are replaced and nothing is removed.
#[derive(Clone, Default)]
pub struct Rules {
    pub replaces_maps: bool,
    pub lists: Lists,
    pub null_removes: bool,
    pub remover: Option<Value>,
    /// YAML's `80` and another input's `"80"` are one key, as they must be where some formats can write only the second.
    pub joins_namesakes: bool,
}

#[derive(Clone, Default)]
pub struct RuleTree {
    pub rules: Rules,
    pub keys: HashMap<Text, RuleTree>,
}

impl RuleTree {
    pub fn removes_nulls_anywhere(&self) -> bool {
        self.rules.null_removes || self.keys.values().any(RuleTree::removes_nulls_anywhere)
    }
}

pub struct Input<'a> {
    /// A map.
    pub root: &'a Node,
    /// Inputs that share a prefix of this are merged with each other before they meet the rest.
    pub group: [usize; 2],
    /// Recorded on each top-level key.
    pub rank: Option<crate::model::Level>,
    /// The document that the others patch. As in RFC 7396, its nulls stay.
    pub is_base: bool,
}

/// `inputs` come highest first. `outranks` says why one beats another, by their indices.
pub fn merge(inputs: &[Input], rules: &RuleTree, outranks: impl Fn(usize, usize) -> Reason) -> Node {
    let roots: Vec<Candidate> = inputs.iter().map(|input| input.root).enumerate().collect();
    let (entries, removals) = Merger { inputs, outranks: &outranks, reasons: HashMap::default(), spare: Vec::new() }
        .maps(&roots, Position::top(rules), true);
    let mut root = Document::root_of(entries);
    root.record_removals(removals);
    root
}

/// An input's index, and its value for some key.
type Candidate<'a> = (usize, &'a Node);
type Candidates<'a> = smallvec::SmallVec<[Candidate<'a>; 4]>;
type ByKey<'a> = IndexMap<&'a Key, Candidates<'a>, foldhash::fast::RandomState>;

/// The rules at one key.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub rules: &'a Rules,
    tree: Option<&'a RuleTree>,
}

impl<'a> Position<'a> {
    pub fn top(tree: &'a RuleTree) -> Position<'a> {
        Position { rules: &tree.rules, tree: Some(tree) }
    }

    pub fn enter(self, name: &Text) -> Position<'a> {
        let tree = self.tree.and_then(|tree| tree.keys.get(name));
        Position { rules: tree.map_or(self.rules, |tree| &tree.rules), tree }
    }

    /// Whether a value that meets no other comes through untouched.
    pub fn is_inert(self) -> bool {
        let Rules { lists, null_removes, remover, .. } = self.rules;
        *lists != Lists::Unique
            && !null_removes
            && remover.is_none()
            && self.tree.is_none_or(|tree| tree.keys.is_empty())
    }
}

struct Merger<'a> {
    inputs: &'a [Input<'a>],
    outranks: &'a dyn Fn(usize, usize) -> Reason,
    reasons: HashMap<(usize, usize), Reason>,
    spare: Vec<ByKey<'a>>,
}

impl<'a> Merger<'a> {
    /// Keys keep the place that they have in the lowest layer.
    fn maps(&mut self, maps: &[Candidate<'a>], position: Position, is_top: bool) -> (Entries, Vec<Removal>) {
        let mut by_key = self.group(maps, position.rules);
        let (mut entries, mut removals) = (Vec::with_capacity(by_key.len()), Vec::new());
        for (key, mut candidates) in by_key.drain(..) {
            candidates.reverse();
            let (position, (input, first)) = (position.enter(&key.name), candidates[0]);
            let reason = match &first.value {
                Value::Null if position.rules.null_removes && !self.inputs[input].is_base => "null removes a key",
                value if position.rules.remover.as_ref() == Some(value) => "the removal marker",
                _ => {
                    entries.push((key.clone(), self.value(&candidates, position, is_top)));
                    continue;
                }
            };
            let loser = candidates.get(1).map(|(_, node)| (*node).clone());
            removals.push(Removal { key: Some(key.clone()), loser, by: first.origin.clone(), reason: reason.into() });
        }
        // Clearing a table takes as long as it is large, so only small ones are worth using again.
        if by_key.capacity() <= 64 {
            self.spare.push(by_key);
        }
        (Entries::distinct(entries), removals)
    }

    /// Each key's candidates, lowest first.
    fn group(&mut self, maps: &[Candidate<'a>], rules: &Rules) -> ByKey<'a> {
        let mut by_key = self.spare.pop().unwrap_or_default();
        let mut has_typed_keys = false;
        for (input, map) in maps.iter().rev().filter_map(|(input, node)| Some((*input, node.as_map()?.own()))) {
            for (key, child) in map {
                has_typed_keys |= key.typed;
                let may_join = has_typed_keys
                    && rules.joins_namesakes
                    && !by_key.contains_key(&key)
                    && !map.contains_key(&key.namesake());
                let namesake = if may_join { by_key.get_index_of(&key.namesake()) } else { None };
                match namesake {
                    Some(index) => by_key[index].push((input, child)),
                    None => by_key.entry(key).or_default().push((input, child)),
                }
            }
        }
        by_key
    }

    fn value(&mut self, candidates: &[Candidate<'a>], position: Position, is_top: bool) -> Node {
        let (winner, first) = candidates[0];
        let Partition { joined, losers, cut_off } = match candidates {
            [_] if position.is_inert() => Partition::default(),
            _ => self.partition(candidates, position.rules),
        };
        let (value, removals) = match &first.value {
            _ if joined.len() <= 1 && position.is_inert() => (first.value.clone(), Vec::new()),
            Value::Map(_) => {
                let (entries, removals) = self.maps(&joined, position, false);
                (Value::Map(entries.into()), removals)
            }
            Value::List(_) => concatenate(&joined, position.rules.lists),
            scalar => (scalar.clone(), Vec::new()),
        };
        let ranked = |mut node: Node, input: &Input| {
            if is_top && let Some(rank) = &input.rank {
                node.record(Step::Rank(rank.clone()));
            }
            node
        };
        let mut node = ranked(first.with_value(value), &self.inputs[winner]);
        for (_, other) in joined.iter().skip(1) {
            node.record(Step::MergedWith(other.origin.clone()));
        }
        node.record_removals(removals);
        node.record_removals(cut_off);
        for (input, loser) in losers {
            let reason = self.reasons.entry((winner, input)).or_insert_with(|| (self.outranks)(winner, input)).clone();
            node.record(Step::Overrode { loser: ranked(loser.clone(), &self.inputs[input]), reason });
        }
        node
    }

    /// A value of another shape cuts off what its group has below it.
    fn partition(&self, candidates: &[Candidate<'a>], rules: &Rules) -> Partition<'a> {
        let joins = |node: &Node| match (&candidates[0].1.value, &node.value) {
            (Value::Map(_), Value::Map(_)) => !rules.replaces_maps,
            (Value::List(_), Value::List(_)) => rules.lists != Lists::Replace,
            _ => false,
        };
        let is_marker = |node: &Node| rules.remover.as_ref() == Some(&node.value);
        let mut parts = Partition { joined: Candidates::from_slice(&candidates[..1]), ..Partition::default() };
        let mut cut: Option<(&[usize], &Node)> = None;
        for &(input, node) in &candidates[1..] {
            let group = &self.inputs[input].group;
            match (cut.filter(|(prefix, _)| group.starts_with(prefix)), joins(node)) {
                (None, true) => parts.joined.push((input, node)),
                (Some((_, cutter)), true) => {
                    let what = if is_marker(cutter) { "the removal marker" } else { cutter.value.kind() };
                    let reason = format!("{what} in a layer between them cuts it off").into();
                    parts.cut_off.push(Removal {
                        key: None,
                        loser: Some(node.clone()),
                        by: cutter.origin.clone(),
                        reason,
                    });
                }
                (earlier, false) => {
                    let above = &self.inputs[parts.joined[parts.joined.len() - 1].0].group;
                    let shared = group.iter().zip(above).take_while(|(a, b)| a == b).count();
                    cut = earlier.or(Some((&group[..shared], node)));
                    // A marker is no value, so it has no shape to clash with.
                    if !is_marker(node) || !candidates[0].1.value.is_container() {
                        parts.losers.push((input, node));
                    }
                }
            }
        }
        parts
    }
}

#[derive(Default)]
struct Partition<'a> {
    /// The first candidate, and those that merge with it.
    joined: Candidates<'a>,
    losers: Candidates<'a>,
    /// Those that would have joined.
    cut_off: Vec<Removal>,
}

fn concatenate(lists: &[Candidate], mode: Lists) -> (Value, Vec<Removal>) {
    let items = lists.iter().rev().filter_map(|(_, node)| node.as_list()).flatten();
    let (items, repeats) =
        if mode == Lists::Unique { without_repeats(items) } else { (items.cloned().collect(), Vec::new()) };
    (Value::list(items), repeats)
}

/// The first of each value, and a record of those that were dropped.
pub fn without_repeats<'a>(items: impl IntoIterator<Item = &'a Node>) -> (Vec<Node>, Vec<Removal>) {
    let (mut kept, mut repeats, mut firsts) = (Vec::new(), Vec::new(), HashMap::<&Value, usize>::default());
    let reason = Reason::from("it repeats an item");
    for item in items {
        match kept.get(*firsts.entry(&item.value).or_insert(kept.len())) {
            Some(Node { origin, .. }) => repeats.push(Removal {
                key: None,
                loser: Some(item.clone()),
                by: origin.clone(),
                reason: reason.clone(),
            }),
            None => kept.push(item.clone()),
        }
    }
    (kept, repeats)
}
