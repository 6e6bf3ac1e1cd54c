//! The error of one key, which leaves the others standing.

use crate::model::Origin;

/// Why one key has no value.
#[derive(Clone)]
pub struct Failure {
    pub cause: String,
    pub origin: Origin,
}

impl Failure {
    pub fn at(origin: &Origin, cause: impl Into<String>) -> Failure {
        Failure { cause: cause.into(), origin: origin.clone() }
    }
}
