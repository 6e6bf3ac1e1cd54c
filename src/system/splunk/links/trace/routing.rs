//! Where an event is sent, and the index where it ends.

use super::super::facts::global;
use super::super::resolver::{Outcome, Resolver};
use super::super::table::{Kind, Reference, Use, names};
use super::journal::{INDEX, QUEUE, Quote, ROUTING, Stage, Tracer};
use crate::model::Result;
use crate::system::splunk::confs::is_true;
use crate::system::splunk::context::Context;

const OUTPUTS: &str = "outputs";
const INDEXES: &str = "indexes";

pub fn outputs(tracer: &mut Tracer) -> Result<()> {
    tracer.stage = Stage::Output;
    let outputs = global(tracer.facts.host, tracer.reader, OUTPUTS)?;
    if tracer.get(ROUTING).is_none()
        && let Some(quote) = Quote::of(OUTPUTS, &outputs, "tcpout", "defaultGroup")
    {
        tracer.set(ROUTING, quote.value());
        tracer.show(quote, "");
    }
    choose_groups(tracer)
}

/// From the event's routing key, which a transform may set again.
pub fn choose_groups(tracer: &mut Tracer) -> Result<()> {
    let (facts, mut groups) = (tracer.facts, Vec::new());
    let outputs = global(facts.host, tracer.reader, OUTPUTS)?;
    let defined =
        outputs.top().iter().filter_map(|(name, _)| Some(name.name.lossy().strip_prefix("tcpout:")?.to_owned()));
    let named: Vec<String> = match tracer.get(ROUTING) {
        None | Some("*") => defined.collect(),
        Some(list) => names(list, &[',']).map(str::to_owned).collect(),
    };
    for group in &named {
        let stanza = format!("tcpout:{group}");
        let setting = |key| Quote::of(OUTPUTS, &outputs, &stanza, key);
        if let Some(quote) = setting("disabled").filter(|quote| is_true(quote.value())) {
            tracer.show(quote, format!("switches the group {group} off"));
        } else if let Some(node) = outputs.root.child(&stanza) {
            match setting("server").or(setting("indexerDiscovery")) {
                Some(quote) => tracer.show(quote, format!("the group {group}")),
                None => tracer.say(Some(&node.origin), format!("it goes to the group {group}")),
            }
            groups.push(group.clone());
        } else if let Some(why) = facts.blind_spot(Kind::OutputGroup) {
            tracer.doubt(None, format!("this source has no output group {group}; {why}"));
            groups.push(group.clone());
        } else {
            tracer.say(None, format!("there is no output group {group}"));
        }
    }
    tracer.trace.failure = None;
    if named.is_empty() && (facts.is_partial || facts.peers.is_some()) {
        tracer.say(None, "this source gives the host no output; one may be set on the host itself");
    } else if groups.is_empty() && facts.forwards && outputs.root.child("httpout").is_none() {
        tracer.trace.failure = Some("the host keeps no data, and has no output group to send it to".to_owned());
    } else if groups.is_empty() {
        tracer.say(None, "it is not forwarded");
    }
    tracer.trace.fate.outputs = groups;
    Ok(())
}

/// Returns whether the event may be indexed.
pub fn index(tracer: &mut Tracer) -> Result<bool> {
    let facts = tracer.facts;
    let indexes = global(facts.indexing_host(), tracer.reader, INDEXES)?;
    let mut name = tracer.get(INDEX).unwrap_or_default().to_owned();
    if name == "default" {
        let default = Quote::of(INDEXES, &indexes, "default", "defaultDatabase");
        name = default.as_ref().map_or("main", Quote::value).to_owned();
        tracer.set(INDEX, &name);
    }
    if tracer.get(QUEUE) == Some("nullQueue") && !tracer.is_in_doubt(QUEUE) {
        tracer.trace.fate.dropped = true;
        tracer.trace.failure = Some("it is dropped".to_owned());
    }
    if tracer.trace.failure.is_some() {
        return Ok(false);
    }
    tracer.stage = Stage::Index;
    let place = if facts.peers.is_some() { " on the cluster peers" } else { "" };
    let reference = Reference { kind: Kind::Index, name: name.clone(), usage: Use::Needs };
    let problem = match Resolver::new(facts, tracer.reader).resolve(Context::Global, &reference)? {
        Outcome::Found(definition) => match Quote::of(INDEXES, &indexes, &name, "disabled") {
            Some(quote) if is_true(quote.value()) => {
                tracer.show(quote, "");
                format!("the index {name} is disabled{place}")
            }
            _ => {
                let origin = indexes.root.child(&name).map_or(&definition.origin, |stanza| &stanza.origin);
                tracer.say(Some(origin), format!("the index {name} is defined{place}"));
                if facts.forwards && facts.peers.is_none() && !Kind::Index.stock_names().contains(&&*name) {
                    tracer.doubt(
                        None,
                        format!("this host has the index {name}, but its indexers are not in this source"),
                    );
                }
                return Ok(true);
            }
        },
        Outcome::Stock => {
            tracer.say(None, format!("the index {name} comes with Splunk"));
            return Ok(true);
        }
        Outcome::Missing { near: Some(near) } => format!("there is no index {name}{place}; did you mean {near}?"),
        _ => format!("there is no index {name}{place}"),
    };
    if facts.blind_spot(Kind::Index).is_some() {
        tracer.doubt(None, format!("the indexers are not in this source, so it is not known whether they have {name}"));
        return Ok(true);
    }
    tracer.say(None, &problem);
    if let Some(quote) = Quote::of(INDEXES, &indexes, "default", "lastChanceIndex") {
        tracer.set(INDEX, quote.value());
        tracer.show(quote, "takes it instead");
        return Ok(true);
    }
    if !tracer.is_in_doubt(INDEX) {
        tracer.trace.failure = Some(problem);
    }
    Ok(tracer.trace.failure.is_none())
}
