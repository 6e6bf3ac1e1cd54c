//! For a system whose product ships configuration of its own, among the owner's.

use crate::model::{Diagnostic, Origin, Text};

pub trait Vendor {
    /// Whether anything can be shipped at all.
    fn ships_files(&self) -> bool {
        false
    }

    /// Whether a value is one that the vendor ships, and not the owner's choice.
    fn is_shipped(&self, _: &Origin) -> bool {
        false
    }

    /// Whether a key differs from host to host by design.
    fn is_host_identity(&self, _family: &str, _key: &[Text]) -> bool {
        false
    }

    /// Gives a finding the severity that it has here, or drops it.
    fn rate(&self, finding: Diagnostic) -> Option<Diagnostic> {
        Some(finding)
    }
}
