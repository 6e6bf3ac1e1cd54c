//! What every merge strategy records as it combines two values.

use crate::model::{Node, Reason, Step, Value};
use crate::system::merge::without_repeats;

/// Makes `result` show that `lower` is part of it, with all that `lower` had dropped or overridden.
pub fn absorb(result: &mut Node, mut lower: Node) {
    result.record(Step::MergedWith(lower.origin.clone()));
    for step in lower.take_history() {
        result.record(step);
    }
}

pub fn higher_wins(name: &str) -> Reason {
    format!("in a {name} merge, the higher value wins").into()
}

pub fn deduplicated<'a>(list: &Node, items: impl IntoIterator<Item = &'a Node>) -> Node {
    let (items, repeats) = without_repeats(items);
    let mut result = list.with_value(Value::list(items));
    result.record_removals(repeats);
    result
}
