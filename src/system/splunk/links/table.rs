//! What each setting refers to. Nothing here looks for the other end.

use super::objects::{LOOKUPS, Objects};
use super::spl::{Search, Token};
use crate::model::{Map, Node};
use crate::system::splunk::confs::{INPUTS, PROPS, TRANSFORMS, is_true};

/// Every Splunk has these, so a source that leaves out system/default has them too.
const STOCK_INDEXES: &[&str] = &[
    "main", "history", "summary", "_audit", "_configtracker", "_dsappevent", "_dsclient", "_dsphonehome", "_internal",
    "_introspection", "_metrics", "_metrics_rollup", "_telemetry", "_thefishbucket",
];
/// `sc_admin` is Splunk Cloud's, and apps name it in order to run there too. `nobody` is how they say "no role".
const STOCK_ROLES: &[&str] = &["admin", "can_delete", "nobody", "power", "sc_admin", "splunk-system-role", "user"];

const STOCK_LOOKUPS: &[&str] =
    &["dnslookup", "geo_attr_countries", "geo_attr_us_states", "geo_countries", "geo_us_states"];
const STOCK_ACTIONS: &[&str] = &[
    "email", "logevent", "lookup", "outputtelemetry", "populate_lookup", "rss", "script", "summary_index",
    "summary_metric_index", "webhook",
];
/// A macro may start with any command, and the fields in these are not terms of a search.
const NOT_FILTERS: &[&str] = &["eval", "fillnull", "foreach", "rename", "rex", "stats", "where"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Transform,
    Lookup,
    LookupFile,
    Collection,
    Index,
    Volume,
    OutputGroup,
    SyslogGroup,
    IndexerDiscovery,
    Macro,
    Eventtype,
    SavedSearch,
    Role,
    Capability,
    AlertAction,
}

impl Kind {
    /// What people call it, the conf that defines it, and what comes before the name in its stanza.
    fn row(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Kind::Transform => ("transform", TRANSFORMS, ""),
            Kind::Lookup => ("lookup", TRANSFORMS, ""),
            Kind::LookupFile => ("lookup file", LOOKUPS, ""),
            Kind::Collection => ("collection", "collections", ""),
            Kind::Index => ("index", "indexes", ""),
            Kind::Volume => ("volume", "indexes", "volume:"),
            Kind::OutputGroup => ("output group", "outputs", "tcpout:"),
            Kind::SyslogGroup => ("syslog group", "outputs", "syslog:"),
            Kind::IndexerDiscovery => ("indexer discovery", "outputs", "indexer_discovery:"),
            Kind::Macro => ("macro", "macros", ""),
            Kind::Eventtype => ("eventtype", "eventtypes", ""),
            Kind::SavedSearch => ("saved search", "savedsearches", ""),
            Kind::Role => ("role", "authorize", "role_"),
            Kind::Capability => ("capability", "authorize", "capability::"),
            Kind::AlertAction => ("alert action", "alert_actions", ""),
        }
    }

    pub fn noun(self) -> &'static str {
        self.row().0
    }

    pub fn conf(self) -> &'static str {
        self.row().1
    }

    pub fn prefix(self) -> &'static str {
        self.row().2
    }

    pub fn stock_names(self) -> &'static [&'static str] {
        match self {
            Kind::Index => STOCK_INDEXES,
            Kind::Role => STOCK_ROLES,
            Kind::Lookup => STOCK_LOOKUPS,
            Kind::AlertAction => STOCK_ACTIONS,
            _ => &[],
        }
    }

    pub fn is_file(self) -> bool {
        Objects::of(self.conf()).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    /// It fails without the other end.
    Needs,
    /// It works without the other end, so only a near spelling shows a mistake.
    Mentions,
    /// It creates the other end.
    Writes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub kind: Kind,
    pub name: String,
    pub usage: Use,
}

impl Reference {
    /// `None` for a name that is empty, has a wildcard, or is filled in later, as `$token$` and `$1` are.
    pub fn to(kind: Kind, name: &str) -> Option<Reference> {
        let name = name.trim();
        let is_special = match kind {
            Kind::Index => name == "default" || name.contains(':'),
            Kind::Eventtype => name.contains('%'),
            _ => false,
        };
        if name.is_empty() || name.contains(['$', '*', '`']) || is_special {
            return None;
        }
        Some(Reference { kind, name: name.to_owned(), usage: Use::Needs })
    }

    fn with(self, usage: Use) -> Reference {
        Reference { usage, ..self }
    }

    pub fn stanza(&self) -> String {
        [self.kind.prefix(), &self.name].concat()
    }
}

/// One key of a merged stanza.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub conf: &'a str,
    pub stanza_name: &'a str,
    pub stanza: &'a Map,
    pub key: &'a str,
    pub value: &'a str,
}

impl<'a> Setting<'a> {
    /// The value of another key in its stanza, which is empty if it is unset.
    pub fn beside(&self, key: &str) -> &'a str {
        value_in(self.stanza, key)
    }

    /// `EXTRACT` for `EXTRACT-user`. Other keys, and keys outside props.conf, are their own class.
    pub fn class(&self) -> &'a str {
        if self.conf == PROPS { class_of(self.key) } else { self.key }
    }

    /// Whether the value is in the search language.
    pub fn is_search(&self) -> bool {
        match (self.conf, self.key) {
            ("savedsearches", "search" | "alert_condition") | ("eventtypes", "search") => true,
            ("macros", "definition") => !is_true(self.beside("iseval")),
            _ => false,
        }
    }
}

pub fn value_in<'a>(stanza: &'a Map, key: &str) -> &'a str {
    stanza.get(key.as_bytes()).and_then(Node::as_str).unwrap_or_default()
}

pub fn class_of(key: &str) -> &str {
    const CLASSES: [&str; 8] = ["EVAL", "EXTRACT", "FIELDALIAS", "LOOKUP", "REPORT", "RULESET", "SEDCMD", "TRANSFORMS"];
    let head = key.split('-').next().unwrap_or(key);
    if CLASSES.contains(&head) { head } else { key }
}

/// The names in a list, as written.
pub fn names<'a>(list: &'a str, separators: &[char]) -> impl Iterator<Item = &'a str> {
    list.split(separators).map(|name| name.trim().trim_matches('"')).filter(|name| !name.is_empty())
}

pub fn in_setting(setting: &Setting) -> Vec<Reference> {
    if setting.is_search() {
        return in_search(setting.value);
    }
    let Setting { conf, stanza_name, value, .. } = *setting;
    let list = |kind, separators| names(value, separators).filter_map(|name| Reference::to(kind, name)).collect();
    let one = |kind, name| Vec::from_iter(Reference::to(kind, name));
    let used = |usage, found: Vec<Reference>| found.into_iter().map(|reference| reference.with(usage)).collect();
    match (conf, setting.class()) {
        (PROPS, "TRANSFORMS" | "RULESET" | "REPORT" | "METRIC-SCHEMA-TRANSFORMS") => list(Kind::Transform, &[',', ';']),
        (PROPS, "LOOKUP") => Vec::from_iter(lookup(value.split_whitespace().next().unwrap_or_default())),
        (TRANSFORMS, "filename") => one(Kind::LookupFile, value),
        (TRANSFORMS, "collection") => one(Kind::Collection, value),
        (TRANSFORMS, "FORMAT") => match setting.beside("DEST_KEY") {
            "_MetaData:Index" => one(Kind::Index, value),
            "_TCP_ROUTING" => list(Kind::OutputGroup, &[',']),
            "_SYSLOG_ROUTING" => list(Kind::SyslogGroup, &[',']),
            _ => Vec::new(),
        },
        (INPUTS, "index") | ("indexes", "defaultDatabase" | "lastChanceIndex") => one(Kind::Index, value),
        (INPUTS, "indexes") if stanza_name.starts_with("http://") => list(Kind::Index, &[',']),
        (INPUTS, "_TCP_ROUTING") => list(Kind::OutputGroup, &[',']),
        (INPUTS, "_SYSLOG_ROUTING") => list(Kind::SyslogGroup, &[',']),
        ("outputs", "defaultGroup") if stanza_name == "syslog" => list(Kind::SyslogGroup, &[',']),
        ("outputs", "defaultGroup") => list(Kind::OutputGroup, &[',']),
        ("outputs", "indexerDiscovery") => one(Kind::IndexerDiscovery, value),
        ("indexes", _) => match value.strip_prefix("volume:") {
            Some(path) => one(Kind::Volume, path.split(['/', '\\']).next().unwrap_or(path)),
            None => Vec::new(),
        },
        // A comma in these is a mistake of its own, and the names on either side of it are still meant.
        ("authorize", "importRoles" | "grantableRoles") => list(Kind::Role, &[';', ',']),
        ("authorize", "srchIndexesAllowed" | "srchIndexesDefault" | "srchIndexesDisallowed") => {
            // Splunk's own roles have `os`, for an index that only its Unix app brings.
            names(value, &[';', ','])
                .filter(|name| *name != "os")
                .filter_map(|name| Reference::to(Kind::Index, name))
                .collect()
        }
        // Some capabilities are built into splunkd, and have no stanza.
        ("authorize", key) if value == "enabled" => used(Use::Mentions, one(Kind::Capability, key)),
        ("savedsearches", "action.summary_index._name") if is_true(setting.beside("action.summary_index")) => {
            one(Kind::Index, value)
        }
        ("savedsearches", "action.lookup.filename" | "action.populate_lookup.dest") => {
            used(Use::Writes, one(Kind::LookupFile, value.rsplit('/').next().unwrap_or(value)))
        }
        ("savedsearches", key) => match key.strip_prefix("action.") {
            Some(action) if !action.contains('.') && is_true(value) => one(Kind::AlertAction, action),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// What a stanza's own name refers to.
pub fn in_stanza_name(conf: &str, name: &str) -> Option<Reference> {
    if conf != "tags" {
        return None;
    }
    let encoded = name.strip_prefix("eventtype=")?;
    Reference::to(Kind::Eventtype, &percent_encoding::percent_decode_str(encoded).decode_utf8_lossy())
}

/// A lookup is named by its stanza, or by its file.
fn lookup(name: &str) -> Option<Reference> {
    let is_file = [".csv", ".csv.gz", ".kmz"].iter().any(|ending| name.ends_with(ending));
    Reference::to(if is_file { Kind::LookupFile } else { Kind::Lookup }, name.trim_matches('"'))
}

pub fn in_search(text: &str) -> Vec<Reference> {
    let search = Search::read(text);
    let mut found: Vec<Reference> =
        search.calls().filter_map(|call| Reference::to(Kind::Macro, &call.stanza())).collect();
    for (mark, tokens) in search.commands() {
        let command = if let Some((_, Token::Word(word))) = tokens.first() { *word } else { "" };
        match command {
            "lookup" | "inputlookup" => found.extend(first_operand(&tokens[1..]).and_then(lookup)),
            "outputlookup" => {
                found.extend(first_operand(&tokens[1..]).and_then(lookup).map(|written| written.with(Use::Writes)));
            }
            "savedsearch" if mark.is_some() => {
                found.extend(first_operand(&tokens[1..]).and_then(|name| Reference::to(Kind::SavedSearch, name)));
            }
            _ if NOT_FILTERS.contains(&command) => {}
            // Further down a pipeline, a field of these names may hold anything.
            _ if mark.is_none() || mark == Some(b'[') && command == "search" => found.extend(in_filter(tokens)),
            _ => {}
        }
    }
    found
}

/// The first word that is not part of an `option=value`.
fn first_operand<'a>(mut tokens: &[(usize, Token<'a>)]) -> Option<&'a str> {
    while let [_, (_, Token::Mark(b'=')), _, rest @ ..] = tokens {
        tokens = rest;
    }
    match tokens {
        // A macro that touches the word is part of the name.
        [(start, Token::Word(word)), (next, Token::Call(_)), ..] if start + word.len() == *next => None,
        [(_, Token::Word(name) | Token::Quoted(name)), ..] => Some(name),
        _ => None,
    }
}

fn in_filter(tokens: &[(usize, Token)]) -> Vec<Reference> {
    let mut found = Vec::new();
    for (field, value) in comparisons(tokens) {
        match field {
            "eventtype" => found.extend(Reference::to(Kind::Eventtype, value)),
            // A search finds an index in any letter case.
            "index" => found.extend(Reference::to(Kind::Index, &value.to_lowercase()).map(|it| it.with(Use::Mentions))),
            _ => {}
        }
    }
    found
}

/// Each `field=value`.
pub fn comparisons<'a>(tokens: &[(usize, Token<'a>)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    tokens.windows(3).filter_map(|three| match three {
        [(_, Token::Word(field)), (_, Token::Mark(b'=')), (_, Token::Word(value) | Token::Quoted(value))] => {
            Some((*field, *value))
        }
        _ => None,
    })
}
