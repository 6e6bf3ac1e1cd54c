//! What access rules are checked against.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::model::{Text, Weigh};

/// A user's roles, with all that they import. The default has none.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Roles {
    pub names: BTreeSet<Text>,
    /// Through `admin_all_objects`.
    pub sees_everything: bool,
}

impl Roles {
    pub fn has(&self, role: &[u8]) -> bool {
        self.names.contains(role)
    }
}

impl Weigh for Roles {
    fn weight(&self) -> usize {
        64 * self.names.len()
    }
}

/// The names in `a;b`.
pub fn role_list(list: &[u8]) -> Vec<String> {
    list.split_str(";")
        .map(|role| role.trim_ascii().to_str_lossy().into_owned())
        .filter(|role| !role.is_empty())
        .collect()
}
