//! One Splunk host. The files that resolve, list and check its views each add their own methods.

use std::sync::Arc;

use super::home::{Home, Paths};
use super::layout::Layout;
use crate::model::Result;
use crate::source::Reader;

#[derive(Clone)]
pub struct Host {
    pub layout: Arc<Layout>,
    /// This and the roles are the same for every host of a source, so cache keys leave them out.
    pub home: Home,
    pub given_roles: Vec<(String, Vec<String>)>,
}

impl Host {
    pub fn paths(&self, reader: &Reader) -> Result<Paths> {
        self.home.paths(reader, &self.layout)
    }
}
