//! The input that takes a file, and what it says of the file's events.

use super::super::facts::global;
use super::super::regex;
use super::journal::{HOST, INDEX, Quote, RAW, ROUTING, SOURCE, SOURCETYPE, Tracer};
use crate::model::{Node, Result};
use crate::system::splunk::confs::{INPUTS, PROPS};
use crate::system::splunk::host::Host;
use crate::system::splunk::props::{Event, inputs_for_file};

/// Returns whether an input takes the file.
pub fn take(tracer: &mut Tracer) -> Result<bool> {
    let (host, request) = (tracer.facts.host, tracer.request);
    let inputs = global(host, tracer.reader, INPUTS)?;
    let is_windows = host.paths(tracer.reader)?.is_windows || matches!(request.file.as_bytes(), [_, b':', b'\\', ..]);
    let (covering, warnings) = inputs_for_file(&inputs, &request.file, is_windows);
    for warning in warnings {
        tracer.doubt(Some(&warning.origin), warning.message);
    }
    let mut taker = None;
    for input in &covering {
        let name = &input.name;
        match (input.refused_by, taker) {
            (Some(key), _) => match Quote::of(INPUTS, &inputs, name, key) {
                Some(quote) => tracer.show(quote, format!("keeps [{name}] from taking it")),
                None => tracer.say(Some(&input.stanza.origin), format!("[{name}] does not take it")),
            },
            (None, None) => {
                tracer.say(Some(&input.stanza.origin), format!("[{name}] takes it"));
                taker = Some(name);
            }
            (None, Some(first)) => {
                let message = format!("[{name}] also takes it; the trace follows [{first}], whose path is longer");
                tracer.doubt(Some(&input.stanza.origin), message);
            }
        }
    }
    let Some(name) = taker else {
        tracer.trace.failure = Some(format!("no input takes {}", request.file));
        return Ok(false);
    };
    let setting = |key| Quote::of(INPUTS, &inputs, name, key);
    tracer.set(SOURCE, &request.file);
    tracer.set(INDEX, "default");
    if let Some(client) = &request.client {
        tracer.set(HOST, client);
    }
    let keys = [("index", INDEX), ("sourcetype", SOURCETYPE), ("source", SOURCE), ("host", HOST), (ROUTING, ROUTING)];
    for (key, of_event) in keys {
        // `$decideOnStartup` is the machine's own name.
        if let Some(quote) = setting(key).filter(|quote| !quote.value().starts_with('$')) {
            tracer.set(of_event, quote.value().trim_start_matches(&format!("{key}::")));
            tracer.show(quote, "");
        }
    }
    for quote in [setting("host_segment"), setting("host_regex")].into_iter().flatten() {
        if let Some(host) = host_in_path(&quote, &request.file) {
            tracer.set(HOST, &host);
            tracer.show(quote, format!("gives the host {host}"));
        }
    }
    for (key, given) in [(HOST, &request.host), (SOURCETYPE, &request.sourcetype), (RAW, &request.event)] {
        if let Some(given) = given {
            tracer.set(key, given);
        }
    }
    match &request.sourcetype {
        Some(given) => tracer.say(None, format!("the sourcetype is {given}, as --sourcetype says")),
        None if tracer.get(SOURCETYPE).is_none() => sourcetype_from_props(tracer)?,
        None => {}
    }
    Ok(true)
}

fn host_in_path(quote: &Quote, file: &str) -> Option<String> {
    if quote.key == *"host_segment" {
        let mut segments = file.split(['/', '\\']).filter(|segment| !segment.is_empty() && !segment.ends_with(':'));
        return segments.nth(quote.value().parse::<usize>().ok()?.checked_sub(1)?).map(str::to_owned);
    }
    let regex = regex::compile(quote.value()).ok()?;
    let host = regex::group_text(&regex.captures(file.as_bytes()).ok()??, 1);
    if host.is_empty() { None } else { Some(host) }
}

/// Only the host that reads the file applies this setting.
fn sourcetype_from_props(tracer: &mut Tracer) -> Result<()> {
    let (facts, reader) = (tracer.facts, tracer.reader);
    let event = Event { source: tracer.get(SOURCE).map(str::to_owned), ..Event::default() };
    let given_on = |host: &Host| -> Result<Option<Node>> {
        let applied = host.props_for(reader, &event, None)?;
        Ok(applied.settings.named(b"sourcetype").filter(|node| node.as_str() != Some("")).cloned())
    };
    if let Some(node) = given_on(facts.host)? {
        let sourcetype = node.as_str().unwrap_or_default();
        tracer.set(SOURCETYPE, sourcetype);
        tracer.say(Some(&node.origin), format!("{PROPS}.conf gives this source the sourcetype {sourcetype}"));
        return Ok(());
    }
    if let Some(peers) = &facts.peers
        && let Some(node) = given_on(peers)?
    {
        tracer.say(Some(&node.origin), "this sourcetype is set on the peers, but counts only where the file is read");
    }
    tracer
        .doubt(None, "nothing sets a sourcetype, so Splunk picks one by the file's content; give it with --sourcetype");
    Ok(())
}
