//! first, unique, hash and deep.

use super::combine::{absorb, deduplicated, higher_wins};
use super::deep::Deep;
use super::failure::Failure;
use super::pattern::Pattern;
use crate::format::yaml::{self, Dialect};
use crate::model::{Diagnostic, Node, Value};
use crate::source::Reader;

pub enum Strategy {
    First,
    Unique,
    Hash,
    Deep(Deep),
}

impl Strategy {
    /// A name, or a hash of options.
    pub fn parse(reader: &Reader, text: &str) -> Result<Strategy, String> {
        let data = yaml::parse(&"".into(), text.into(), Dialect::Core).map_err(|error| error.located("").1)?;
        Strategy::of(reader, &data.root).map_err(|failure| failure.cause)
    }

    pub fn of(reader: &Reader, merge: &Node) -> Result<Strategy, Failure> {
        let fail = |cause: String| Failure::at(&merge.origin, cause);
        let name =
            if merge.as_map().is_some() { merge.child("strategy").and_then(Node::as_str) } else { merge.as_str() };
        let mut strategy = match name {
            Some("first" | "default") => Strategy::First,
            None if matches!(merge.value, Value::Null | Value::Bool(false)) => Strategy::First,
            Some("unique") => Strategy::Unique,
            Some("hash") => Strategy::Hash,
            Some("deep" | "unconstrained_deep") => Strategy::Deep(Deep::default()),
            _ => return Err(fail("the merge strategy must be first, unique, hash or deep".into())),
        };
        for (option, node) in merge.children().filter(|(option, _)| *option != *"strategy") {
            match (&mut strategy, &*option, &node.value) {
                (Strategy::Deep(_), b"knockout_prefix" | b"sort_merged_arrays" | b"merge_hash_arrays", Value::Null)
                | (Strategy::Deep(_), b"merge_debug", _) => {}
                (Strategy::Deep(deep), b"sort_merged_arrays", Value::Bool(on)) => deep.sorts = *on,
                (Strategy::Deep(deep), b"merge_hash_arrays", Value::Bool(on)) => deep.merges_hash_arrays = *on,
                // Puppet puts the prefix into a regex as it is.
                (Strategy::Deep(deep), b"knockout_prefix", Value::String(prefix)) if !prefix.is_empty() => {
                    deep.knockout =
                        Some((prefix.clone(), Pattern::compile(reader, &format!("(?m)^{prefix}"), &node.origin)?));
                }
                (strategy, ..) => {
                    return Err(fail(format!(
                        "{option} is not an option of a {} merge, or has the wrong type",
                        strategy.name()
                    )));
                }
            }
        }
        Ok(strategy)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Strategy::First => "first",
            Strategy::Unique => "unique",
            Strategy::Hash => "hash",
            Strategy::Deep(_) => "deep",
        }
    }

    /// Folds the values that were found, highest first. `is_lone` says that there was only one place to look.
    pub fn fold(&self, values: Vec<Node>, is_lone: bool, warnings: &mut Vec<Diagnostic>) -> Result<Node, Failure> {
        let mut values = values.into_iter();
        let first = values.next().expect("a fold starts from a value that was found");
        let first = match (self, first.as_list()) {
            (Strategy::Unique, Some(items)) if is_lone => deduplicated(&first, items),
            (Strategy::Unique, _) if !is_lone => first.with_value(Value::list(flattened(&first).cloned().collect())),
            _ => first,
        };
        values.try_fold(first, |higher, lower| match self {
            Strategy::First => Ok(higher),
            Strategy::Unique => unique(&higher, lower),
            Strategy::Hash => hash(higher, lower),
            Strategy::Deep(deep) => deep.merge(higher, lower, warnings),
        })
    }

    pub fn note_surprises(&self, result: &mut Node, warnings: &mut Vec<Diagnostic>) {
        if let Strategy::Deep(deep) = self {
            deep.note_surprises(result, warnings);
        }
    }
}

fn flattened(node: &Node) -> Box<dyn Iterator<Item = &Node> + '_> {
    match node.as_list() {
        Some(items) => Box::new(items.iter().flat_map(flattened)),
        None => Box::new(std::iter::once(node)),
    }
}

/// Puppet's `Data`: every hash key is a string.
fn is_data(node: &Node) -> bool {
    node.as_map().is_none_or(|map| map.own().keys().all(|key| !key.typed)) && node.own_children().all(is_data)
}

fn require(strategy: &str, node: &Node, has_shape: bool) -> Result<(), Failure> {
    match (has_shape, is_data(node)) {
        (true, true) => Ok(()),
        (true, false) => {
            Err(Failure::at(&node.origin, format!("a {strategy} merge can't take a hash key that is not a string")))
        }
        (false, _) => Err(Failure::at(&node.origin, format!("a {strategy} merge can't take {}", node.value.kind()))),
    }
}

fn unique(higher: &Node, lower: Node) -> Result<Node, Failure> {
    for node in [higher, &lower] {
        require("unique", node, !matches!(node.value, Value::Null | Value::Map(_)))?;
    }
    let mut result = deduplicated(higher, flattened(higher).chain(flattened(&lower)));
    absorb(&mut result, lower);
    Ok(result)
}

/// Top-level keys only. The lower hash's keys come first, and one that is overridden keeps its place.
fn hash(higher: Node, lower: Node) -> Result<Node, Failure> {
    for node in [&higher, &lower] {
        require("hash", node, node.as_map().is_some())?;
    }
    let mut entries = lower.as_map().map(|map| map.own().clone()).unwrap_or_default();
    for (key, node) in higher.as_map().into_iter().flat_map(|map| map.own()) {
        if let Some((loser, winner)) = entries.insert(key.clone(), node.clone()) {
            winner.overrides(loser, higher_wins("hash"));
        }
    }
    let mut result = higher.with_value(Value::Map(entries.into()));
    absorb(&mut result, lower);
    Ok(result)
}
