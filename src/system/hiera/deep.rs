//! The deep merge, with the oddities that it has in Puppet. The comments name each one.

use std::cmp::Ordering;
use std::sync::Arc;

use super::lookup::Failure;
use super::options::Pattern;
use super::strategy::{absorb, deduplicated, higher_wins};
use crate::model::{Diagnostic, Node, Removal, Step, Text, Value};

/// How a knockout that met no such item is recorded.
pub const SPENT_KNOCKOUT: &str = "a knockout that matched nothing in the next value found";

#[derive(Default)]
pub struct Deep {
    /// As written, and as the regex that Puppet makes of it.
    pub knockout: Option<(Text, Arc<Pattern>)>,
    pub sorts: bool,
    pub merges_hash_arrays: bool,
}

type Outcome = Result<Node, Failure>;

impl Deep {
    pub fn merge(&self, higher: Node, lower: Node, warnings: &mut Vec<Diagnostic>) -> Outcome {
        let beats = |mut winner: Node, loser, reason| {
            winner.overrides(loser, reason);
            Ok(winner)
        };
        match (&higher.value, &lower.value) {
            (Value::Null, _) => beats(lower, higher, "in a deep merge, null does not override".into()),
            (_, Value::Null | Value::Bool(false)) => beats(higher, lower, higher_wins("deep")),
            (Value::Map(_), Value::Map(_)) => self.maps(&higher, lower, warnings),
            (Value::Map(map), _) if map.is_empty() => {
                beats(lower, higher, "in a deep merge, an empty hash does not override".into())
            }
            // The first key makes the higher hash the result, and the rest are then merged into themselves.
            (Value::Map(_), _) => {
                beats(self.children_with_themselves(higher, 1, warnings)?, lower, higher_wins("deep"))
            }
            (Value::List(_), Value::List(_)) => {
                let mut result = self.lists(&higher, &lower, false, warnings)?;
                absorb(&mut result, lower);
                Ok(result)
            }
            (Value::List(items), _) => {
                let kept = items.iter().filter(|item| self.target_of(item).is_none()).cloned().collect();
                beats(higher.with_value(Value::list(kept)), lower, higher_wins("deep"))
            }
            _ => beats(self.scalar(higher, warnings), lower, higher_wins("deep")),
        }
    }

    fn maps(&self, higher: &Node, lower: Node, warnings: &mut Vec<Diagnostic>) -> Outcome {
        let mut entries = lower.as_map().map(|map| map.own().clone()).unwrap_or_default();
        for (key, node) in higher.as_map().into_iter().flat_map(|map| map.own()) {
            let merged = match entries.get(key).cloned() {
                Some(below) if !matches!(below.value, Value::Null | Value::Bool(false)) => {
                    self.merge(node.clone(), below, warnings)?
                }
                below => {
                    let mut merged = self.with_itself(node.clone(), false, warnings)?;
                    below.into_iter().for_each(|below| merged.overrides(below, higher_wins("deep")));
                    merged
                }
            };
            entries.insert(key.clone(), merged);
        }
        let mut result = higher.with_value(Value::Map(entries.into()));
        absorb(&mut result, lower);
        Ok(result)
    }

    /// What only the higher side has is merged with a shallow copy of itself. Below that copy, both sides are one object.
    fn with_itself(&self, node: Node, is_one_object: bool, warnings: &mut Vec<Diagnostic>) -> Outcome {
        match &node.value {
            Value::Map(_) => self.children_with_themselves(node, 0, warnings),
            Value::List(items) if is_one_object => {
                let swept = node.with_value(Value::list(self.swept_in_place(items)));
                self.join(
                    &swept,
                    swept.as_list().unwrap_or_default(),
                    swept.as_list().unwrap_or_default(),
                    true,
                    warnings,
                )
            }
            Value::List(_) => self.lists(&node, &node, true, warnings),
            _ => Ok(self.scalar(node, warnings)),
        }
    }

    fn children_with_themselves(&self, mut node: Node, skipped: usize, warnings: &mut Vec<Diagnostic>) -> Outcome {
        if let Value::Map(map) = &mut node.value {
            for child in map.own_mut().values_mut().skip(skipped) {
                *child = self.with_itself(child.clone(), true, warnings)?;
            }
        }
        Ok(node)
    }

    /// The string that a knockout takes out, or `None` if `node` is no knockout.
    fn target_of(&self, node: &Node) -> Option<Value> {
        let (text, (_, pattern)) = node.as_str().zip(self.knockout.as_ref())?;
        let target = pattern.0.try_replacen(text, 0, "").ok().filter(|target| target != text)?;
        Some(Value::string(&*target))
    }

    fn is_bare_prefix(&self, node: &Node) -> bool {
        self.knockout.as_ref().is_some_and(|(prefix, _)| node.as_text() == Some(prefix))
    }

    /// Any string that starts with the prefix becomes empty, and its key stays.
    fn scalar(&self, mut node: Node, warnings: &mut Vec<Diagnostic>) -> Node {
        if self.target_of(&node).is_some() {
            if !self.is_bare_prefix(&node) {
                let message =
                    "this value starts with the knockout prefix, so the deep merge turns it into an empty string";
                warnings.push(Diagnostic::warning(
                    "destructive-knockout",
                    node.origin.clone(),
                    message,
                    "choose a knockout prefix that no value starts with",
                ));
            }
            node.record(Step::Note("the knockout prefix empties a string, and Hiera can't remove its key".into()));
            node.value = Value::string("");
        }
        node
    }

    /// A knockout acts only on the next value found, and is then used up.
    fn lists(&self, higher: &Node, lower: &Node, is_itself: bool, warnings: &mut Vec<Diagnostic>) -> Outcome {
        let (mut result, mut kept) = (higher.clone(), Vec::new());
        let mut below: Vec<Node> = lower.as_list().unwrap_or_default().to_vec();
        for item in higher.as_list().unwrap_or_default() {
            let is_bare = self.is_bare_prefix(item);
            let Some(target) = self.target_of(item).or(is_bare.then_some(Value::Null)) else {
                kept.push(item.clone());
                continue;
            };
            let hit: Vec<Node> =
                below.extract_if(.., |other| is_bare || other.value == target || other.value == item.value).collect();
            let removal = |loser, reason: &str| Removal {
                key: None,
                loser: Some(loser),
                by: item.origin.clone(),
                reason: reason.into(),
            };
            let mut hit =
                hit.into_iter().filter(|other| other.value != item.value && !(is_itself && is_bare)).peekable();
            if hit.peek().is_none() {
                result.record_removals(vec![removal(item.clone(), SPENT_KNOCKOUT)]);
            }
            result.record_removals(hit.map(|loser| removal(loser, "knocked out")).collect());
        }
        self.join(&result, &kept, &below, is_itself, warnings)
    }

    /// Ruby deletes from the array that it is walking, so each knockout makes it skip, and lose, what follows.
    fn swept_in_place(&self, items: &[Node]) -> Vec<Node> {
        let mut items = if items.iter().any(|item| self.is_bare_prefix(item)) { Vec::new() } else { items.to_vec() };
        let (mut read, mut written) = (0, 0);
        while let Some(item) = items.get(read).cloned() {
            match self.target_of(&item) {
                Some(target) => items.retain(|other| other.value != target && other.value != item.value),
                None => {
                    items[written] = item;
                    written += 1;
                }
            }
            read += 1;
        }
        items.truncate(written);
        items
    }

    /// A union with the lower items first, or by index where both lists hold only hashes.
    fn join(
        &self,
        list: &Node,
        higher: &[Node],
        lower: &[Node],
        is_itself: bool,
        warnings: &mut Vec<Diagnostic>,
    ) -> Outcome {
        let mut result = if self.merges_hash_arrays && higher.iter().chain(lower).all(|item| item.as_map().is_some()) {
            let pair = |index| match (higher.get(index).cloned(), lower.get(index).cloned()) {
                (Some(higher), Some(_)) if is_itself => self.with_itself(higher, true, warnings).map(Some),
                (Some(higher), Some(lower)) => self.merge(higher, lower, warnings).map(Some),
                (higher, lower) => Ok(higher.or(lower)),
            };
            list.with_value(Value::list(
                (0..higher.len().max(lower.len())).map(pair).filter_map(Result::transpose).collect::<Result<_, _>>()?,
            ))
        } else if is_itself {
            list.with_value(deduplicated(list, lower.iter().chain(higher)).value)
        } else {
            deduplicated(list, lower.iter().chain(higher))
        };
        if let (true, Value::List(items)) = (self.sorts, &mut result.value) {
            let items = Arc::make_mut(items);
            items.sort_by(|a, b| compare(a, b).0);
            if let Some(pair) = items.windows(2).find(|pair| !compare(&pair[0], &pair[1]).1) {
                return Err(Failure::at(
                    &pair[1].origin,
                    format!("sort_merged_arrays can't order {} and {}", pair[0].value.kind(), pair[1].value.kind()),
                ));
            }
        }
        Ok(result)
    }

    /// Points out knockouts that are still in the result, and items that outlived theirs.
    pub fn note_surprises(&self, node: &mut Node, warnings: &mut Vec<Diagnostic>) {
        let Some((prefix, _)) = &self.knockout else { return };
        let mut surprises = Vec::new();
        let marked_keys = node
            .as_map()
            .into_iter()
            .flat_map(|map| map.own())
            .filter(|(key, _)| key.name.starts_with(prefix))
            .map(|(_, child)| child);
        for leak in
            node.as_list().into_iter().flatten().filter(|item| self.target_of(item).is_some()).chain(marked_keys)
        {
            let message = "this knockout is not applied, and is in the result as it stands";
            surprises.push(Diagnostic::warning(
                "leaked-knockout",
                leak.origin.clone(),
                message,
                "keep it to the nodes that have a lower list for it to act on; it can't remove a hash key",
            ));
        }
        for removal in node.removals() {
            let Removal { loser: Some(knockout), reason, .. } = removal else { continue };
            let target = self.target_of(knockout).filter(|_| **reason == *SPENT_KNOCKOUT);
            if let Some(survivor) = target.and_then(|target| node.as_list()?.iter().find(|item| item.value == target)) {
                let message = format!(
                    "this knockout is used up by the next value found, so the item at {} survives",
                    survivor.origin
                );
                surprises.push(Diagnostic::warning(
                    "idle-knockout",
                    knockout.origin.clone(),
                    message,
                    "move it to the level just above the item",
                ));
            }
        }
        surprises.iter().for_each(|surprise| node.record(Step::Note(surprise.to_string().into())));
        warnings.extend(surprises);
        match &mut node.value {
            Value::Map(map) => map.own_mut().values_mut().for_each(|child| self.note_surprises(child, warnings)),
            Value::List(items) => {
                Arc::make_mut(items).iter_mut().for_each(|child| self.note_surprises(child, warnings))
            }
            _ => {}
        }
    }
}

/// A total order that agrees with Ruby's `<=>`, and whether Ruby can compare the two at all.
fn compare(a: &Node, b: &Node) -> (Ordering, bool) {
    let number = |node: &Node| match &node.value {
        Value::Float(number) => Some(*number),
        Value::Integer(digits) => digits.lossy().parse().ok(),
        _ => None,
    };
    let class = |node: &Node| if number(node).is_some() { "a number" } else { node.value.kind() };
    match (&a.value, &b.value, number(a).zip(number(b))) {
        (.., Some((a, b))) => (a.total_cmp(&b), true),
        (Value::String(a), Value::String(b), _) => (a.cmp(b), true),
        (Value::List(a), Value::List(b), _) => a
            .iter()
            .zip(b.iter())
            .map(|(a, b)| compare(a, b))
            .find(|(order, _)| order.is_ne())
            .unwrap_or((a.len().cmp(&b.len()), true)),
        _ if a.value == b.value => (Ordering::Equal, true),
        _ => (
            class(a).cmp(class(b)).then_with(|| crate::model::digest(&a.value).cmp(&crate::model::digest(&b.value))),
            false,
        ),
    }
}
