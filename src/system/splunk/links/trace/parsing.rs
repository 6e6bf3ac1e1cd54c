//! Parsing: line breaking and time, then `SEDCMD`, `TRANSFORMS` and `RULESET`.

use std::sync::Arc;

use super::super::facts::global;
use super::super::spl::Search;
use super::super::table::{self, class_of, names, value_in};
use super::super::{regex, sed};
use super::journal::{HOST, INDEX, QUEUE, Quote, RAW, ROUTING, SOURCE, SOURCETYPE, Stage, Tracer};
use super::routing;
use crate::model::{Document, Entries, Map, Result};
use crate::system::splunk::confs::{PROPS, TRANSFORMS, is_true};
use crate::system::splunk::host::Host;
use crate::system::splunk::props::{Applied, StanzaKind};

/// In the order that they act. They are shown, and an event that is given is taken to be broken already.
const BREAKING_AND_TIME: [&str; 13] = [
    "INDEXED_EXTRACTIONS",
    "LINE_BREAKER",
    "TRUNCATE",
    "SHOULD_LINEMERGE",
    "BREAK_ONLY_BEFORE",
    "MUST_BREAK_AFTER",
    "MAX_EVENTS",
    "DATETIME_CONFIG",
    "TIME_PREFIX",
    "TIME_FORMAT",
    "MAX_TIMESTAMP_LOOKAHEAD",
    "TZ",
    "TZ_ALIAS",
];
/// The keys that decide an event's fate, each with its name in `INGEST_EVAL`.
const DECIDING: [(&str, &str); 4] =
    [(QUEUE, "queue"), (INDEX, "index"), (SOURCETYPE, "sourcetype"), (ROUTING, ROUTING)];
const PREFIXES: [(&str, &str); 3] = [(HOST, "host::"), (SOURCE, "source::"), (SOURCETYPE, "sourcetype::")];
const MATCHES_ANY_EVENT: [&str; 8] = [".", ".*", ".+", "(.)", "(.*)", "(.+)", "^", "^.*$"];
const DEFAULT_LOOKAHEAD: usize = 4096;

pub fn parse(tracer: &mut Tracer) -> Result<()> {
    tracer.stage = Stage::Parsing;
    let Some(host) = parsing_host(tracer)? else { return Ok(()) };
    let (props, transforms) = (global(host, tracer.reader, PROPS)?, global(host, tracer.reader, TRANSFORMS)?);
    let applied = host.props_for(tracer.reader, &tracer.identity(), None)?;
    name_stanzas(tracer, &applied);
    if tracer.get(HOST).is_none() && props.top().iter().any(|(name, _)| name.name.starts_with(b"host::")) {
        tracer.doubt(None, "the event's host is unknown, so no host:: stanza is applied; give it with --host");
    }
    for key in BREAKING_AND_TIME {
        for quote in rules(host, &props, &applied.settings, key) {
            tracer.show(quote, "");
        }
    }
    for quote in rules(host, &props, &applied.settings, "SEDCMD") {
        run_sed(tracer, quote);
    }
    let routing_before = tracer.get(ROUTING).map(str::to_owned);
    for class in ["TRANSFORMS", "RULESET"] {
        for quote in rules(host, &props, &applied.settings, class) {
            let list = quote.value().to_owned();
            tracer.show(quote, "");
            for name in names(&list, &[',', ';']) {
                run_transform(tracer, &transforms, name);
            }
        }
    }
    // A transform on the peers routes what the peers send on.
    if tracer.get(ROUTING) != routing_before.as_deref() && std::ptr::eq(host, tracer.facts.host) {
        routing::choose_groups(tracer)?;
    }
    Ok(())
}

/// The first full Splunk on the event's way, if the source has it.
fn parsing_host<'a>(tracer: &mut Tracer<'a>) -> Result<Option<&'a Host>> {
    let facts = tracer.facts;
    let own = facts.host.props_for(tracer.reader, &tracer.identity(), None)?.settings;
    let value = |key: &str| own.named(key.as_bytes()).and_then(|node| node.as_str()).unwrap_or_default();
    let is_structured = !["", "none"].contains(&&*value("INDEXED_EXTRACTIONS").to_lowercase());
    let is_pushed = facts.host.layout.parts.is_elsewhere;
    if !facts.is_universal_forwarder && (!is_pushed || facts.peers.is_none()) {
        if is_pushed && facts.forwards {
            tracer.doubt(None, "if this host is a universal forwarder, the indexers parse the data, by rules that are not in this source");
        }
        tracer.say(None, "it is parsed on this host");
        return Ok(Some(facts.host));
    }
    if is_structured || is_true(value("force_local_processing")) {
        let key = if is_structured { "INDEXED_EXTRACTIONS" } else { "force_local_processing" };
        tracer.say(
            None,
            format!("it is parsed on this host, since {key} is set there, and the indexers do not parse it again"),
        );
        return Ok(Some(facts.host));
    }
    let Some(peers) = &facts.peers else {
        tracer.doubt(None, "a universal forwarder leaves parsing to the indexers, whose rules are not in this source");
        return Ok(None);
    };
    tracer.say(None, "it is parsed on the cluster peers");
    let props = global(facts.host, tracer.reader, PROPS)?;
    let mut own_rules = ["SEDCMD", "TRANSFORMS"].into_iter().flat_map(|class| rules(facts.host, &props, &own, class));
    if !facts.is_universal_forwarder
        && let Some(rule) = own_rules.next()
    {
        tracer.doubt(
            Some(&rule.node.origin),
            "if this host is a heavy forwarder, its own rules apply and not the peers'",
        );
    }
    Ok(Some(peers))
}

pub fn name_stanzas(tracer: &mut Tracer, applied: &Applied) {
    for matched in applied.matches.iter().filter(|matched| matched.kind != StanzaKind::Default) {
        tracer.say(Some(&matched.origin), format!("[{}] applies", matched.stanza));
    }
    for warning in &applied.warnings {
        tracer.doubt(Some(&warning.origin), &warning.message);
    }
}

/// The settings of one class in bytewise order, without those that Splunk's own `[default]` gives every event.
pub fn rules(host: &Host, props: &Arc<Document>, settings: &Entries, class: &str) -> Vec<Quote> {
    let mut quotes = Vec::new();
    for (key, node) in settings.iter().filter(|(key, _)| class_of(&key.name.lossy()) == class) {
        let default = props.root.child("default").and_then(|stanza| stanza.child(&*key.name));
        let is_stock = default.is_some_and(|default| default.origin == node.origin)
            && host.layout.role_of(&node.origin.file).is_some_and(|role| role.is_packaged())
            && *key.name == *class.as_bytes();
        if !is_stock && node.as_str().is_some_and(|value| !value.is_empty()) {
            let (document, key, node) = (props.clone(), key.name.clone(), node.clone());
            quotes.push(Quote { conf: PROPS, document, stanza: "".into(), key, node });
        }
    }
    quotes
}

fn run_sed(tracer: &mut Tracer, quote: Quote) {
    let Some(before) = tracer.get(RAW).map(str::to_owned) else { return tracer.show(quote, "") };
    let run = || sed::parse(quote.value())?.iter().try_fold(before.clone(), |text, command| command.apply(&text));
    match run() {
        Ok(after) if after == before => tracer.show(quote, "changes nothing"),
        Ok(after) => {
            tracer.set(RAW, &after);
            tracer.show(quote, "changes the event");
        }
        Err(cause) => {
            tracer.doubt(Some(&quote.node.origin), format!("{} could not be run: {cause}", quote.key));
            tracer.show(quote, "");
        }
    }
}

fn run_transform(tracer: &mut Tracer, transforms: &Arc<Document>, name: &str) {
    let Some((node, stanza)) = transforms.root.child(name).and_then(|node| Some((node, node.as_map()?))) else {
        if tracer.facts.is_partial {
            return tracer.doubt(None, format!("this source has no transform {name}; another app may have it"));
        }
        return tracer.say(None, format!("there is no transform {name}, so it is skipped"));
    };
    if is_true(value_in(stanza, "disabled")) {
        return tracer.say(Some(&node.origin), format!("{name} is disabled"));
    }
    tracer.trace.transforms.push(name.to_owned());
    let unevaluated =
        ["INGEST_EVAL", "STOP_PROCESSING_IF"].iter().find_map(|key| Quote::of(TRANSFORMS, transforms, name, key));
    if let Some(quote) = unevaluated {
        let search = Search::read(quote.value());
        for (field, _) in table::comparisons(&search.tokens) {
            if let Some((key, _)) = DECIDING.iter().find(|(_, known)| *known == field.trim_end_matches(':')) {
                tracer.unsettle(key);
            }
        }
        tracer.doubt(Some(&quote.node.origin), format!("{} in {name} is not evaluated", quote.key));
        return tracer.show(quote, format!("is {name}, which is not evaluated"));
    }
    let destination = value_in(stanza, "DEST_KEY");
    let effect = match value_in(stanza, "CLONE_SOURCETYPE") {
        "" if destination.is_empty() => "adds indexed fields".to_owned(),
        "" => format!("sets {destination}"),
        clone => format!("makes a copy with the sourcetype {clone}, which this trace does not follow"),
    };
    let is_clone = !value_in(stanza, "CLONE_SOURCETYPE").is_empty();
    let message = match evaluate(tracer, stanza) {
        Ok(None) => format!("{name} does not match"),
        Ok(Some(_)) if is_clone || destination.is_empty() => format!("{name} matches, and {effect}"),
        Ok(Some(value)) => {
            let prefix = prefix_of(destination);
            match value.strip_prefix(prefix) {
                Some(value) => tracer.set(destination, value),
                None => {
                    tracer.doubt(Some(&node.origin), format!("{name} writes no {prefix}, so its effect is unknown"))
                }
            }
            let is_text = [RAW, "_meta"].contains(&destination);
            format!("{name} matches, and {effect}{}", if is_text { String::new() } else { format!(" to {value}") })
        }
        Err(cause) => {
            tracer.unsettle(destination);
            if !is_clone && DECIDING.iter().any(|(key, _)| *key == destination) {
                tracer.doubt(Some(&node.origin), format!("{name} may set {destination}, but {cause}"));
            }
            let format = if destination == RAW { "" } else { value_in(stanza, "FORMAT") };
            let to = if format.is_empty() || destination.is_empty() || is_clone {
                String::new()
            } else {
                format!(" to {format}")
            };
            format!("if {name} matches, it {effect}{to}")
        }
    };
    tracer.say(Some(&node.origin), message);
}

fn prefix_of(key: &str) -> &'static str {
    PREFIXES.iter().find(|(name, _)| *name == key).map_or("", |(_, prefix)| prefix)
}

/// What a transform writes, `None` if it does not fire, or why that is unknown.
fn evaluate(tracer: &Tracer, stanza: &Map) -> Result<Option<String>, String> {
    let (pattern, format) = (value_in(stanza, "REGEX"), value_in(stanza, "FORMAT"));
    let with_prefix = |key: &str| tracer.get(key).map(|value| [prefix_of(key), value].concat());
    let source_key = match value_in(stanza, "SOURCE_KEY") {
        "" => RAW,
        key => key,
    };
    if MATCHES_ANY_EVENT.contains(&pattern) && !format.contains('$') && source_key == RAW {
        return Ok(Some(format.to_owned()));
    }
    let subject = match with_prefix(source_key) {
        _ if pattern.is_empty() => return Ok(None),
        _ if regex::without_modules(pattern) != pattern => return Err("its regex is built from others".to_owned()),
        None if source_key == RAW => return Err("that depends on the event; give one with --event".to_owned()),
        Some(subject) if !tracer.is_in_doubt(source_key) => subject,
        _ => return Err(format!("it reads {source_key}, which is not known")),
    };
    let lookahead = value_in(stanza, "LOOKAHEAD").parse().unwrap_or(DEFAULT_LOOKAHEAD);
    let subject = &subject[..subject.floor_char_boundary(lookahead)];
    let regex = regex::compile(pattern).map_err(|cause| format!("PCRE2 refuses its regex: {cause}"))?;
    let Some(captures) = regex.captures(subject.as_bytes()).map_err(|error| regex::cause(&error))? else {
        let default = value_in(stanza, "DEFAULT_VALUE");
        return Ok(if default.is_empty() { None } else { Some(default.to_owned()) });
    };
    let mut length = 0;
    let filled = regex::fill(format, '$', |number| {
        let text = match number {
            0 => with_prefix(value_in(stanza, "DEST_KEY")).unwrap_or_default(),
            _ => regex::group_text(&captures, number),
        };
        length += text.len();
        if length > sed::LONGEST_RESULT { String::new() } else { text }
    });
    if length > sed::LONGEST_RESULT { Err("the event grows past 1 MiB".to_owned()) } else { Ok(Some(filled)) }
}
