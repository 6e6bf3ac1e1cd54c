//! What a diff reports where facts are missing.

use foldhash::HashSet;

use crate::model::{KeyPath, Node, Syntax, digest};
use crate::system::compare::{Both, Comparison, Difference, Question, compare_maps};

/// A key that is unknown for a node is left to the views that stand for conditions, or else to its file as written.
#[derive(Default)]
pub struct KnownKeys {
    /// How each list changes in the views that have no condition.
    for_all: foldhash::HashMap<KeyPath, HashSet<Item>>,
}

/// Whether a value comes or goes, and its digest.
type Item = (bool, u128);

impl Comparison for KnownKeys {
    fn differences(&mut self, [old, new]: Both, question: Question) -> Vec<Difference> {
        let mut differences = compare_maps(Syntax::Nested, old.top(), new.top(), question.with_hidden_edits);
        differences.retain(|difference| !difference.old.iter().chain(&difference.new).any(Node::is_unknown));
        // An item that every node gains makes a different list under each condition, but is one change.
        differences.retain(|difference| {
            let Some(items) = changed_items(difference) else { return true };
            let known = self.for_all.entry(difference.path.clone()).or_default();
            if question.narrowness > 0 {
                return items.is_empty() || !items.is_subset(known);
            }
            known.extend(items);
            true
        });
        differences
    }
}

fn changed_items(difference: &Difference) -> Option<HashSet<Item>> {
    let values = |node: &Option<Node>| {
        Some(node.as_ref()?.as_list()?.iter().map(|item| digest(&item.value)).collect::<HashSet<_>>())
    };
    let (old, new) = (values(&difference.old)?, values(&difference.new)?);
    Some(old.symmetric_difference(&new).map(|value| (new.contains(value), *value)).collect())
}
