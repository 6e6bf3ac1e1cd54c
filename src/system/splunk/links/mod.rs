//! The references between Splunk's settings.
//!
//! `table` says what each setting refers to, with the help of `spl` and `dashboard` for searches. `resolver` finds
//! the other end in a `catalog` of what the host defines. `check`, `remarks` and `trace` all go through those two.

mod catalog;
pub(super) mod dashboard;
mod expand;
pub(super) mod objects;
pub(super) mod permissions;
pub(super) mod regex;
mod remarks;
pub(super) mod resolver;
pub(super) mod sed;
pub(super) mod site;
pub(super) mod spelling;
pub(super) mod spl;
pub(super) mod table;

pub(super) use remarks::remarks;
