//! Accounts for every file, so that no verdict covers more than was read.
//!
//! The list of files comes from the source, and what was read comes from the source's log. A system only says what kind
//! a file is. One that it says nothing about is therefore reported as not understood, and can't be forgotten.

pub mod coverage;
pub mod written;
