//! The error of one key, which leaves the others standing.

use crate::model::{Node, Origin, Step, Value};

/// Why one key has no value.
#[derive(Clone)]
pub struct Failure {
    pub cause: String,
    pub origin: Origin,
    /// Nothing is wrong, but a fact that decides the value is not known.
    pub is_unknown: bool,
}

impl Failure {
    pub fn at(origin: &Origin, cause: impl Into<String>) -> Failure {
        Failure { cause: cause.into(), origin: origin.clone(), is_unknown: false }
    }

    pub fn unknown(origin: &Origin, facts: &[&str]) -> Failure {
        let which = if facts.len() == 1 { "which is" } else { "which are" };
        Failure {
            is_unknown: true,
            ..Failure::at(origin, format!("it depends on {}, {which} not known", facts.join(", ")))
        }
    }

    /// What stands in the view for a key that is set at `origin`.
    pub fn into_node(self, origin: &Origin) -> Node {
        if !self.is_unknown {
            return Node::new(Value::Error(format!("{}, {}", self.cause, self.origin).into()), origin.clone());
        }
        let mut node = Node::new(Value::Error(self.cause.into()), origin.clone());
        node.record(Step::Unknown);
        node
    }
}
