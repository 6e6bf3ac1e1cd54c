//! The way of an event, from the input that takes it to its index and its search-time rules.
//!
//! Each stage adds steps to a journal, and changes what is known of the event. What a stage can't evaluate becomes a
//! doubt, and the trace goes on as if that rule had changed nothing.

mod input;
mod journal;
mod parsing;
mod routing;
mod search;

use super::facts::HostFacts;
use crate::model::Result;
use crate::source::Reader;
use crate::system::splunk::host::Host;
use journal::Tracer;
pub use journal::{Doubt, Fate, Quote, Request, Stage, Step, Trace};

impl Host {
    pub fn trace(&self, reader: &Reader, request: &Request) -> Result<Trace> {
        let facts = HostFacts::new(self, reader);
        let mut tracer = Tracer::new(&facts, reader, request);
        if input::take(&mut tracer)? {
            routing::outputs(&mut tracer)?;
            parsing::parse(&mut tracer)?;
            if routing::index(&mut tracer)? {
                search::rules_in_app(&mut tracer)?;
            }
        }
        Ok(tracer.finish())
    }
}
