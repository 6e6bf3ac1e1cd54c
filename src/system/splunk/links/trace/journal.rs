//! What a trace has found so far.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::super::facts::HostFacts;
use crate::model::{Document, Node, Origin, Text};
use crate::source::Reader;
use crate::system::splunk::props::Event;

/// The keys of an event, as transforms.conf names them.
pub const RAW: &str = "_raw";
pub const QUEUE: &str = "queue";
pub const INDEX: &str = "_MetaData:Index";
pub const ROUTING: &str = "_TCP_ROUTING";
pub const HOST: &str = "MetaData:Host";
pub const SOURCE: &str = "MetaData:Source";
pub const SOURCETYPE: &str = "MetaData:Sourcetype";

pub struct Request {
    /// A file's path, or another input's source.
    pub file: String,
    pub host: Option<String>,
    /// The event's host unless something else sets it.
    pub client: Option<String>,
    pub sourcetype: Option<String>,
    pub event: Option<String>,
    /// Whose search-time rules to show.
    pub app: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Input,
    Output,
    Parsing,
    Index,
    Search,
}

/// A setting that a step shows. The report masks its value.
pub struct Quote {
    pub conf: &'static str,
    pub document: Arc<Document>,
    pub stanza: Text,
    pub key: Text,
    pub node: Node,
}

impl Quote {
    /// `None` if the setting is unset or empty.
    pub fn of(conf: &'static str, document: &Arc<Document>, stanza: &str, key: &str) -> Option<Quote> {
        let node = document.root.child(stanza)?.child(key).filter(|node| node.as_str() != Some(""))?;
        Some(Quote { conf, document: document.clone(), stanza: stanza.into(), key: key.into(), node: node.clone() })
    }

    pub fn value(&self) -> &str {
        self.node.as_str().unwrap_or_default()
    }
}

pub struct Step {
    pub stage: Stage,
    pub origin: Option<Origin>,
    pub quote: Option<Quote>,
    pub message: String,
}

#[derive(Serialize)]
pub struct Doubt {
    pub origin: Option<Origin>,
    pub message: String,
}

#[derive(Default, Serialize)]
pub struct Fate {
    pub sourcetype: Option<String>,
    pub index: Option<String>,
    pub outputs: Vec<String>,
    pub dropped: bool,
}

#[derive(Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// In the order that they run, whether or not they fire.
    pub transforms: Vec<String>,
    pub fate: Fate,
    pub doubts: Vec<Doubt>,
    /// Why the data would not be indexed.
    pub failure: Option<String>,
    /// The event's text as it is indexed, if one was given.
    pub event: Option<String>,
}

pub struct Tracer<'a> {
    pub facts: &'a HostFacts<'a>,
    pub reader: &'a Reader<'a>,
    pub request: &'a Request,
    pub stage: Stage,
    pub trace: Trace,
    /// Without their prefixes. A key that is absent is unknown.
    keys: HashMap<String, String>,
    /// The keys that a rule which could not be evaluated may have changed.
    in_doubt: HashSet<String>,
}

impl<'a> Tracer<'a> {
    pub fn new(facts: &'a HostFacts<'a>, reader: &'a Reader<'a>, request: &'a Request) -> Tracer<'a> {
        let (trace, keys, in_doubt) = Default::default();
        Tracer { facts, reader, request, stage: Stage::Input, trace, keys, in_doubt }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.keys.get(key).map(String::as_str)
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.keys.insert(key.to_owned(), value.to_owned());
        self.in_doubt.remove(key);
    }

    pub fn unsettle(&mut self, key: &str) {
        self.in_doubt.insert(key.to_owned());
    }

    pub fn is_in_doubt(&self, key: &str) -> bool {
        self.in_doubt.contains(key)
    }

    /// What chooses the event's stanzas in props.conf.
    pub fn identity(&self) -> Event {
        let get = |key| self.get(key).map(str::to_owned);
        Event { source: get(SOURCE), host: get(HOST), sourcetype: get(SOURCETYPE) }
    }

    pub fn say(&mut self, origin: Option<&Origin>, message: impl Into<String>) {
        self.trace.steps.push(Step {
            stage: self.stage,
            origin: origin.cloned(),
            quote: None,
            message: message.into(),
        });
    }

    /// `message` may be empty.
    pub fn show(&mut self, quote: Quote, message: impl Into<String>) {
        let origin = Some(quote.node.origin.clone());
        self.trace.steps.push(Step { stage: self.stage, origin, quote: Some(quote), message: message.into() });
    }

    pub fn doubt(&mut self, origin: Option<&Origin>, message: impl Into<String>) {
        self.trace.doubts.push(Doubt { origin: origin.cloned(), message: message.into() });
    }

    pub fn finish(mut self) -> Trace {
        self.trace.fate.sourcetype = self.keys.remove(SOURCETYPE);
        self.trace.fate.index = self.keys.remove(INDEX);
        self.trace.event = self.keys.remove(RAW);
        self.trace
    }
}
