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
    /// It has no system/default, of its own or from a base, so it lacks all that Splunk ships.
    pub is_partial: bool,
    /// The cluster peers that index its data, where the source has them and this is not one of them.
    pub indexers: Option<Arc<Layout>>,
    /// The members of the search head cluster, where the source has them and this is not one of them.
    pub search_head: Option<Arc<Layout>>,
}

impl Host {
    pub fn new(layout: Arc<Layout>, home: Home) -> Host {
        Host { layout, home, given_roles: Vec::new(), is_partial: false, indexers: None, search_head: None }
    }

    /// Another host of the same source, such as its `indexers`.
    pub fn with_layout(&self, layout: &Arc<Layout>) -> Host {
        let is_partial = layout.parts.systems.is_empty();
        Host { layout: layout.clone(), is_partial, indexers: None, search_head: None, ..self.clone() }
    }
    pub fn paths(&self, reader: &Reader) -> Result<Paths> {
        self.home.paths(reader, &self.layout)
    }
}
