//! The deep merge, with the oddities that it has in Puppet. The comments name each one.

use std::cmp::Ordering;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;

use super::combine::{absorb, deduplicated, higher_wins};
use super::failure::Failure;
use super::pattern::Pattern;
use crate::model::{Code, Diagnostic, Node, Reason, Removal, Rule, Step, Text, Value};

static SPENT_KNOCKOUT: LazyLock<Reason> =
    LazyLock::new(|| Reason::new(Rule::UnusedMarker, "a knockout that matched nothing in the next value found"));

pub fn is_spent_knockout(removal: &Removal) -> bool {
    removal.reason.rule() == Rule::UnusedMarker
}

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
                    if let Some(below) = below {
                        merged.overrides(below, higher_wins("deep"));
                    }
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
    fn target_of(&self, node: &Node) -> Option<Text> {
        let (text, (prefix, pattern)) = node.as_str().zip(self.knockout.as_ref())?;
        // The usual prefix means itself as a regex, and every item of every list comes through here.
        if prefix.iter().all(|byte| *byte == b'-') && !text.contains('\n') {
            return text.as_bytes().strip_prefix(&**prefix).map(Text::from);
        }
        let target = pattern.0.try_replacen(text, 0, "").ok().filter(|target| target != text)?;
        Some(Text::from(&*target))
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
                    Code::DestructiveKnockout,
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
        let lower = lower.as_list().unwrap_or_default();
        let mut places = if self.knockout.is_some() { places_of(lower) } else { HashMap::default() };
        let (mut is_gone, mut cleared, knocked_out) = (vec![false; lower.len()], 0, Reason::from("knocked out"));
        for item in higher.as_list().unwrap_or_default() {
            let is_bare = self.is_bare_prefix(item);
            let mut hit: Vec<usize> = if is_bare {
                places = HashMap::default();
                (std::mem::replace(&mut cleared, lower.len())..lower.len()).filter(|place| !is_gone[*place]).collect()
            } else if let Some(target) = self.target_of(item) {
                [&target].into_iter().chain(item.as_text()).filter_map(|text| places.remove(text)).flatten().collect()
            } else {
                kept.push(item.clone());
                continue;
            };
            hit.sort_unstable();
            let removal = |loser: &Node, reason: &Reason| Removal {
                key: None,
                loser: Some(loser.clone()),
                by: item.origin.clone(),
                reason: reason.clone(),
            };
            let mut removals = Vec::new();
            for place in hit {
                is_gone[place] = true;
                if lower[place].value != item.value && !(is_itself && is_bare) {
                    removals.push(removal(&lower[place], &knocked_out));
                }
            }
            if removals.is_empty() {
                removals.push(removal(item, &SPENT_KNOCKOUT));
            }
            result.record_removals(removals);
        }
        let below: Vec<Node> =
            lower.iter().zip(is_gone).filter(|(_, is_gone)| !is_gone).map(|(item, _)| item.clone()).collect();
        self.join(&result, &kept, &below, is_itself, warnings)
    }

    /// Ruby deletes from the array that it is walking, so each knockout makes it skip, and lose, what follows.
    ///
    /// Ruby reads at one index and writes what it keeps at another. Here a deleted slot is only emptied, and a cursor at or
    /// after it moves on by one, which is where its index would then point.
    fn swept_in_place(&self, items: &[Node]) -> Vec<Node> {
        if self.knockout.is_none() {
            return items.to_vec();
        }
        if items.iter().any(|item| self.is_bare_prefix(item)) {
            return Vec::new();
        }
        let (mut slots, mut places): (Vec<Option<&Node>>, _) = (items.iter().map(Some).collect(), places_of(items));
        let after = |slots: &[Option<&Node>], cursor: usize| {
            (cursor + 1..slots.len()).find(|slot| slots[*slot].is_some()).unwrap_or(slots.len())
        };
        let (mut read, mut written) = (0, 0);
        while let Some(&Some(item)) = slots.get(read) {
            if let Some(target) = self.target_of(item) {
                for text in [&target].into_iter().chain(item.as_text()) {
                    for slot in places.remove(text).unwrap_or_default() {
                        // It may have been written over since.
                        if slots[slot].take_if(|other| other.as_text() == Some(text)).is_none() {
                            continue;
                        }
                        for cursor in [&mut read, &mut written].into_iter().filter(|cursor| slot <= **cursor) {
                            *cursor = after(&slots, *cursor);
                        }
                    }
                }
            } else {
                slots[written] = Some(item);
                if let Some(text) = item.as_text() {
                    places.entry(text.clone()).or_default().push(written);
                }
                written = after(&slots, written);
            }
            read = after(&slots, read);
        }
        slots[..written].iter().flatten().map(|item| (*item).clone()).collect()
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
                Code::LeakedKnockout,
                leak.origin.clone(),
                message,
                "keep it to the nodes that have a lower list for it to act on; it can't remove a hash key",
            ));
        }
        let (items, mut places) = (node.as_list().unwrap_or_default(), None);
        for knockout in node.removals().filter(|removal| is_spent_knockout(removal)).flat_map(|removal| &removal.loser)
        {
            let places = places.get_or_insert_with(|| places_of(items));
            if let Some(survivor) = self.target_of(knockout).and_then(|target| Some(&items[places.get(&target)?[0]])) {
                let message = format!(
                    "this knockout is used up by the next value found, so the item at {} survives",
                    survivor.origin
                );
                surprises.push(Diagnostic::warning(
                    Code::IdleKnockout,
                    knockout.origin.clone(),
                    message,
                    "move it to the level just above the item",
                ));
            }
        }
        for surprise in &surprises {
            node.record(Step::Note(surprise.to_string().into()));
        }
        warnings.extend(surprises);
        let children: Vec<&mut Node> = match &mut node.value {
            Value::Map(map) => map.own_mut().values_mut().collect(),
            Value::List(items) => Arc::make_mut(items).iter_mut().collect(),
            _ => return,
        };
        for child in children {
            self.note_surprises(child, warnings);
        }
    }
}

/// Where each string stands in a list. Only strings can be knocked out by name.
fn places_of(items: &[Node]) -> HashMap<Text, Vec<usize>> {
    let mut places: HashMap<Text, Vec<usize>> = HashMap::default();
    for (place, item) in items.iter().enumerate() {
        if let Some(text) = item.as_text() {
            places.entry(text.clone()).or_default().push(place);
        }
    }
    places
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Origin;

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn a_sweep_leaves_what_deleting_from_the_array_leaves(words in prop::collection::vec("(--){0,2}[abc]", 0..14)) {
            let (mut expected, mut read, mut written) = (words.clone(), 0, 0);
            while let Some(word) = expected.get(read).cloned() {
                if let Some(target) = word.strip_prefix("--") {
                    expected.retain(|other| other != target && *other != word);
                } else {
                    expected[written] = word;
                    written += 1;
                }
                read += 1;
            }
            expected.truncate(written);
            let pattern = Arc::new(Pattern(fancy_regex::Regex::new("^--").unwrap()));
            let deep = Deep { knockout: Some(("--".into(), pattern)), ..Deep::default() };
            let items: Vec<Node> = words.into_iter().map(|word| Node::new(Value::string(word), Origin::new("", 0))).collect();
            let swept = deep.swept_in_place(&items);
            prop_assert_eq!(swept.iter().filter_map(Node::as_str).collect::<Vec<_>>(), expected);
        }
    }
}
