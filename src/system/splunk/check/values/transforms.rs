//! The keys of a transform, which depend on one another.

use super::{Flaw, grammars};
use crate::model::{Code, Severity, nearest};
use crate::system::splunk::links::regex::fill;
use crate::system::splunk::links::table::Setting;

/// Each key that a transform can read or write, with the prefix that its value needs.
const KEYS: [(&str, &str); 11] = [
    ("queue", ""),
    ("_raw", ""),
    ("_meta", ""),
    ("_time", ""),
    ("_MetaData:Index", ""),
    ("_TCP_ROUTING", ""),
    ("_SYSLOG_ROUTING", ""),
    ("_INDEX_AND_FORWARD_ROUTING", ""),
    ("MetaData:Host", "host::"),
    ("MetaData:Source", "source::"),
    ("MetaData:Sourcetype", "sourcetype::"),
];
const QUEUES: [&str; 7] =
    ["nullQueue", "tcpOutQueue", "indexQueue", "parsingQueue", "aggQueue", "typingQueue", "rulesetQueue"];

pub fn check(setting: &Setting) -> Option<Flaw> {
    match setting.key {
        "REGEX" => grammars::regex(setting.key, setting.value).err(),
        "INGEST_EVAL" | "STOP_PROCESSING_IF" => grammars::expression(setting.key, setting.value),
        "DEST_KEY" => misspelt_key(setting).or_else(|| lacks_regex(setting)),
        // At search time it names any field.
        "SOURCE_KEY" if !setting.beside("DEST_KEY").is_empty() => misspelt_key(setting),
        "FORMAT" => wrong_form(setting).or_else(|| missing_group(setting)),
        _ => None,
    }
}

/// `[accepted_keys]` may add keys, so only the likeness of a standard one is a mistake.
fn misspelt_key(&Setting { key, value, .. }: &Setting) -> Option<Flaw> {
    let mut names = KEYS.iter().map(|(name, _)| *name);
    if names.clone().any(|name| name == value) {
        return None;
    }
    let ends_alike = |name: &&str| name.rsplit([':', '_']).next().is_some_and(|last| last.eq_ignore_ascii_case(value));
    let meant = nearest(value, names.clone()).or(names.find(ends_alike))?;
    let message = format!("{key} names no key of an event, so the transform does nothing");
    Some(Flaw::value(message, format!("write {meant}, in exactly these letters")).rated(Severity::Error))
}

fn lacks_regex(setting: &Setting) -> Option<Flaw> {
    let is_unset = |key: &&str| setting.beside(key).is_empty();
    if !["INGEST_EVAL", "DEFAULT_VALUE", "CLONE_SOURCETYPE"].iter().all(is_unset) {
        return None;
    }
    let needed: &[&str] = if setting.value == "_meta" { &["REGEX"] } else { &["REGEX", "FORMAT"] };
    let absent = needed.iter().copied().find(is_unset)?;
    let message = format!("[{}] has a DEST_KEY and no {absent}", setting.stanza_name);
    let fix =
        if absent == "REGEX" { "add one; REGEX = . takes every event" } else { "add the value to write as FORMAT" };
    Some(Flaw::new(Code::IncompleteStanza, message, fix))
}

fn wrong_form(setting: &Setting) -> Option<Flaw> {
    let (value, destination) = (setting.value, setting.beside("DEST_KEY"));
    let (_, prefix) = KEYS.iter().find(|(name, _)| *name == destination)?;
    let (message, fix) = match destination {
        // A group may bring the prefix, or the whole value, with it.
        _ if value.starts_with('$') && (prefix.is_empty() || setting.beside("SOURCE_KEY").contains("MetaData:")) => {
            return None;
        }
        "queue" if !QUEUES.contains(&value) => (
            "FORMAT names no queue, and the names are case-sensitive".to_owned(),
            format!("write {}", nearest(value, QUEUES).unwrap_or("nullQueue or indexQueue")),
        ),
        "_MetaData:Index" if value.contains("::") => {
            ("an index's name takes no prefix".to_owned(), "write the name alone".to_owned())
        }
        _ if !value.starts_with(prefix) => {
            (format!("a value for {destination} must start with {prefix}"), format!("put {prefix} before the value"))
        }
        _ => return None,
    };
    Some(Flaw::value(message, fix).rated(Severity::Error))
}

fn missing_group(setting: &Setting) -> Option<Flaw> {
    let (pattern, mut highest) = (setting.beside("REGEX"), 0);
    fill(setting.value, '$', |number| {
        highest = highest.max(number);
        String::new()
    });
    if highest == 0 || pattern.is_empty() || grammars::has_modules(pattern) {
        return None;
    }
    let groups = grammars::regex("REGEX", pattern).ok()?.captures_len() - 1;
    if highest <= groups {
        return None;
    }
    let message = format!("FORMAT uses ${highest}, but REGEX has no group {highest}");
    Some(Flaw::value(message, "put that part of the regex in parentheses, or correct the number"))
}
