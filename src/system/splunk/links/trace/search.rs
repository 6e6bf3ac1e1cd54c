//! The search-time rules for an event, in one app's context.

use std::sync::Arc;

use super::super::regex;
use super::super::spl::Search;
use super::super::table::{self, Kind, names, value_in};
use super::journal::{Quote, RAW, SOURCETYPE, Stage, Tracer};
use super::parsing::{name_stanzas, rules};
use crate::model::{Document, Result};
use crate::system::splunk::confs::{PROPS, TRANSFORMS, is_true};
use crate::system::splunk::context::Context;
use crate::system::splunk::resolve::Extent;

/// In the order that they run.
const CLASSES: [&str; 6] = ["EXTRACT", "REPORT", "KV_MODE", "FIELDALIAS", "EVAL", "LOOKUP"];

pub fn rules_in_app(tracer: &mut Tracer) -> Result<()> {
    tracer.stage = Stage::Search;
    let (facts, reader) = (tracer.facts, tracer.reader);
    let members = facts.host.search_head.as_ref().map(|layout| facts.host.with_layout(layout));
    let (host, place) = match &members {
        Some(members) => (members, "on the search head cluster"),
        None if facts.peers.is_some() => (facts.indexing_host(), "on the peers, since this source has no search head"),
        None => (facts.host, "on this host"),
    };
    let app = tracer.request.app.as_deref().unwrap_or("search");
    let document = |conf| host.document(reader, Context::App(app), conf, None, Extent::Whole);
    let (props, transforms) = (document(PROPS)?, document(TRANSFORMS)?);
    tracer.say(None, format!("these are the rules of the app {app} {place}"));
    let applied = host.props_for(reader, &tracer.identity(), Some(&props))?;
    let mut sourcetype = tracer.get(SOURCETYPE).unwrap_or_default().to_owned();
    if let Some(quote) = Quote::of(PROPS, &props, &sourcetype, "rename") {
        sourcetype = quote.value().to_owned();
        tracer.show(quote, "takes the place of the sourcetype's own rules");
    }
    name_stanzas(tracer, &applied);
    for quote in CLASSES.into_iter().flat_map(|class| rules(host, &props, &applied.settings, class)) {
        let (value, key) = (quote.value().to_owned(), quote.key.to_string());
        let (class, (pattern, field)) = (table::class_of(&key), regex::split_extraction(&value));
        let outcome = if class == "EXTRACT" && field.is_none() { try_regex(tracer, pattern) } else { None };
        tracer.show(quote, outcome.unwrap_or_default());
        match class {
            "REPORT" => names(&value, &[',']).for_each(|name| follow(tracer, &transforms, name)),
            "LOOKUP" => names(&value, &[' ', '\t', '\n']).take(1).for_each(|name| follow(tracer, &transforms, name)),
            _ => {}
        }
    }
    name_eventtypes(tracer, &sourcetype, &*document(Kind::Eventtype.conf())?, &*document("tags")?);
    Ok(())
}

fn follow(tracer: &mut Tracer, transforms: &Arc<Document>, name: &str) {
    let Some(node) = transforms.root.child(name) else {
        return tracer.say(None, format!("this app sees no transform {name}"));
    };
    let setting = |key| node.as_map().map_or("", |stanza| value_in(stanza, key));
    let reads_event = ["", RAW].contains(&setting("SOURCE_KEY")) && !setting("REGEX").is_empty();
    let outcome = if reads_event { try_regex(tracer, setting("REGEX")) } else { None };
    tracer.say(Some(&node.origin), format!("{name} {}", outcome.as_deref().unwrap_or("is defined here")));
}

/// How a regex fares on the event, if one was given and the regex can be run.
fn try_regex(tracer: &Tracer, pattern: &str) -> Option<String> {
    if regex::without_modules(pattern) != pattern {
        return None;
    }
    let (event, regex) = (tracer.get(RAW)?, regex::compile(pattern).ok()?);
    let Some(captures) = regex.captures(event.as_bytes()).ok()? else { return Some("does not match".to_owned()) };
    let named = regex.capture_names().iter().enumerate().filter(|(number, _)| captures.get(*number).is_some());
    let fields: Vec<&str> = named.filter_map(|(_, name)| name.as_deref()).collect();
    Some(if fields.is_empty() { "matches".to_owned() } else { format!("matches, and extracts {}", fields.join(", ")) })
}

/// Searches are not run, so these are the eventtypes that name the sourcetype.
fn name_eventtypes(tracer: &mut Tracer, sourcetype: &str, eventtypes: &Document, tags: &Document) {
    let mut tags_by_eventtype = foldhash::HashMap::default();
    for (name, node) in tags.top().iter() {
        let enabled =
            node.as_map().into_iter().flat_map(|tags| tags.own()).filter(|(_, tag)| tag.as_str() == Some("enabled"));
        if let Some(eventtype) = table::in_stanza_name("tags", &name.name.lossy()) {
            tags_by_eventtype.insert(eventtype.name, enabled.map(|(tag, _)| tag.name.to_string()).collect::<Vec<_>>());
        }
    }
    for (name, node) in eventtypes.top().iter() {
        let Some(stanza) = node.as_map().filter(|stanza| !is_true(value_in(stanza, "disabled"))) else { continue };
        let covers = |pattern: &str| {
            pattern.strip_suffix('*').map_or(pattern == sourcetype, |start| sourcetype.starts_with(start))
        };
        let search = Search::read(value_in(stanza, "search"));
        if table::comparisons(&search.tokens).any(|(field, pattern)| field == "sourcetype" && covers(pattern)) {
            let tags = tags_by_eventtype.get(&*name.name.lossy()).filter(|tags| !tags.is_empty());
            let tagged = tags.map(|tags| format!(", and is tagged {}", tags.join(", "))).unwrap_or_default();
            tracer.say(Some(&node.origin), format!("the eventtype {} names this sourcetype{tagged}", name.name));
        }
    }
}
