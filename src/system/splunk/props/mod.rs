//! The props.conf settings that apply to one event.

mod input;
mod pattern;

use std::cmp::Reverse;
use std::time::{Duration, Instant};

pub use super::confs::is_index_time_prop;
use super::confs::{INPUTS, PROPS};
use super::context::Context;
use super::host::Host;
use super::resolve::Extent;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Diagnostic, Document, Entries, Node, Origin, Result, Text};
use crate::source::Reader;
pub(super) use pattern::pattern_flaw;
use pattern::{OUT_OF_TIME, Pattern, left_out};

/// For all the patterns of one event together.
const MAX_MATCHING_TIME: Duration = Duration::from_secs(5);

const LITERAL_PRIORITY: i64 = 100;

/// The well-known way to give a sourcetype stanza a pattern.
const SOURCETYPE_PATTERN: &str = "(?::){0}";

#[derive(Default)]
pub struct Event {
    pub source: Option<String>,
    pub host: Option<String>,
    pub sourcetype: Option<String>,
}

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StanzaKind {
    Source,
    Host,
    Sourcetype,
    Default,
}

#[derive(serde::Serialize)]
pub struct Match {
    pub stanza: String,
    pub kind: StanzaKind,
    pub priority: i64,
    pub origin: Origin,
    #[serde(skip)]
    node: Node,
}

#[derive(Default)]
pub struct Applied {
    /// Strongest first.
    pub matches: Vec<Match>,
    pub settings: Entries,
    /// In an app's context: the settings in the global one, which is where index-time keys count.
    pub at_index_time: Option<Entries>,
    pub notes: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

impl Host {
    /// `search_time` is the props.conf of an app or a user. Without one, the settings are those of index time.
    pub fn props_for(&self, reader: &Reader, event: &Event, search_time: Option<&Document>) -> Result<Applied> {
        let global = self.document(reader, Context::Global, PROPS, None, Extent::Whole)?;
        let mut matcher = Matcher::new(self.paths(reader)?.is_windows);
        let mut notes = Vec::new();
        let mut from_input = None;
        if let (Some(source), None) = (&event.source, &event.sourcetype) {
            let inputs = self.document(reader, Context::Global, INPUTS, None, Extent::Whole)?;
            from_input = matcher.sourcetype_of_input(&inputs, source, &mut notes);
        }
        let by_source = matcher.find(&global, StanzaKind::Source, event.source.as_deref());
        let from_props = by_source.iter().find_map(|matched| own_text(&matched.node, "sourcetype"));
        let sourcetype = match (event.sourcetype.clone(), from_input, from_props) {
            (Some(given), _, Some((name, origin))) if given != name => {
                notes.push(format!(
                    "{origin} sets the sourcetype {name} for this source unless its input sets one; leave out --sourcetype to see that case"
                ));
                Some(given)
            }
            (Some(name), ..) | (None, Some(name), _) => Some(name),
            (None, None, Some((name, origin))) => {
                notes.push(format!("the sourcetype is {name}, set by {origin}"));
                Some(name.to_owned())
            }
            (None, None, None) => None,
        };
        let mut applied = matcher.apply(&global, by_source, event, sourcetype.as_deref());
        let renamed =
            sourcetype.as_ref().and_then(|name| own_text(search_time.unwrap_or(&global).root.child(name)?, "rename"));
        if let Some((target, origin)) = renamed {
            notes.push(format!(
                "{origin} renames the sourcetype to {target} at search time, where only the settings of [{target}] count"
            ));
        }
        if let Some(props) = search_time {
            let by_source = matcher.find(props, StanzaKind::Source, event.source.as_deref());
            let sourcetype = renamed.map(|(target, _)| target).or(sourcetype.as_deref());
            applied =
                Applied { at_index_time: Some(applied.settings), ..matcher.apply(props, by_source, event, sourcetype) };
        }
        matcher.warnings.sort();
        matcher.warnings.dedup();
        Ok(Applied { notes, warnings: matcher.warnings, ..applied })
    }
}

/// A stanza's own value for a key, unless it is empty.
fn own_text<'a>(stanza: &'a Node, key: &str) -> Option<(&'a str, &'a Origin)> {
    let node = stanza.as_map()?.get_own(key.as_bytes())?;
    Some((node.as_str().filter(|value| !value.is_empty())?, &node.origin))
}

/// The other stanzas that apply to events of the source, host or sourcetype that `name` stands for, and why each does.
pub fn stanzas_that_reach<'a>(props: &'a Document, name: &str, is_windows: bool) -> Vec<(&'a Node, String)> {
    let mut matcher = Matcher::new(is_windows);
    let (kind, subject) = match name.split_once("::") {
        Some(("source", source)) => (StanzaKind::Source, source),
        Some(("host", host)) => (StanzaKind::Host, host),
        _ => (StanzaKind::Sourcetype, name),
    };
    let mut reaching = Vec::new();
    for matched in matcher.find(props, kind, Some(subject)) {
        let Some(stanza) = props.root.child(&matched.stanza) else { continue };
        if matched.stanza != name {
            reaching.push((stanza, format!("[{}] matches {subject}", matched.stanza)));
        }
        for (key, verb) in [("sourcetype", "gives the sourcetype"), ("rename", "renames it, at search time, to")] {
            if let Some((target, origin)) = own_text(stanza, key)
                && let Some(stanza) = props.root.child(target)
            {
                reaching.push((stanza, format!("{origin} {verb} {target}")));
            }
        }
    }
    for (other, stanza) in props.top().iter() {
        if other.name.starts_with(b"source::") && own_text(stanza, "sourcetype").is_some_and(|(given, _)| given == name)
        {
            reaching.push((stanza, format!("[{}] gives its events this sourcetype", other.name)));
        }
    }
    reaching
}

impl Match {
    fn new(stanza: &str, kind: StanzaKind, usual_priority: i64, node: &Node) -> Match {
        let priority =
            node.as_map().and_then(|map| map.get_own(b"priority")?.as_str()?.parse().ok()).unwrap_or(usual_priority);
        Match { stanza: stanza.to_owned(), kind, priority, origin: node.origin.clone(), node: node.clone() }
    }

    fn outranks(&self, loser: &Match) -> String {
        let kind = |matched: &Match| ["source::", "host::", "a sourcetype", "[default]"][matched.kind as usize];
        match self {
            _ if self.kind != loser.kind => format!("{} outranks {}", kind(self), kind(loser)),
            _ if self.priority != loser.priority => format!("priority {} outranks {}", self.priority, loser.priority),
            _ => format!("[{}] sorts before [{}]", self.stanza, loser.stanza),
        }
    }
}

struct Matcher {
    is_windows: bool,
    deadline: Instant,
    warnings: Vec<Diagnostic>,
}

impl Matcher {
    fn new(is_windows: bool) -> Matcher {
        Matcher { is_windows, deadline: Instant::now() + MAX_MATCHING_TIME, warnings: Vec::new() }
    }

    fn sourcetype_of_input(&mut self, inputs: &Document, source: &str, notes: &mut Vec<String>) -> Option<String> {
        let found = input::taking(inputs, source, self.is_windows, self.deadline, &mut self.warnings);
        let (first, others) = found.split_first()?;
        let name = first.sourcetype.and_then(Node::as_str);
        if let Some((name, node)) = name.zip(first.sourcetype) {
            notes.push(format!("the sourcetype is {name}, set for the input [{}] by {}", first.name, node.origin));
        }
        for other in others {
            if let Some(node) = other.sourcetype
                && node.as_str() != name
            {
                notes.push(format!(
                    "[{}] also takes this source, with another sourcetype at {}; give --sourcetype to see that case",
                    other.name, node.origin
                ));
            }
        }
        name.map(str::to_owned)
    }

    /// `matches` are the stanzas that match the event's source.
    fn apply(&mut self, props: &Document, mut matches: Vec<Match>, event: &Event, sourcetype: Option<&str>) -> Applied {
        matches.extend(self.find(props, StanzaKind::Host, event.host.as_deref()));
        matches.extend(self.find(props, StanzaKind::Sourcetype, sourcetype));
        matches
            .extend(props.root.child(DEFAULT_STANZA).map(|node| Match::new("default", StanzaKind::Default, 0, node)));
        Applied { settings: merge(&matches), matches, ..Applied::default() }
    }

    /// Strongest first.
    fn find(&mut self, props: &Document, kind: StanzaKind, subject: Option<&str>) -> Vec<Match> {
        let mut found = Vec::new();
        let Some(subject) = subject else { return found };
        for (name, node) in props.top().iter() {
            let name = name.name.lossy();
            let (text, pattern) = match (kind, name.split_once("::")) {
                (StanzaKind::Source, Some(("source", text))) => (text, Pattern::source(text, self.is_windows)),
                (StanzaKind::Host, Some(("host", text))) => (text, Pattern::host(text, self.is_windows)),
                (StanzaKind::Sourcetype, _) if name == subject && name != "default" => {
                    found.push(Match::new(&name, kind, LITERAL_PRIORITY, node));
                    continue;
                }
                (StanzaKind::Sourcetype, _) if name.starts_with(SOURCETYPE_PATTERN) => {
                    (&*name, Pattern::sourcetype(&name, self.is_windows))
                }
                _ => continue,
            };
            let outcome = if text == subject {
                Ok(true)
            } else if !pattern.is_literal() && Instant::now() > self.deadline {
                Err(OUT_OF_TIME.to_owned())
            } else {
                pattern.matches(subject)
            };
            match outcome {
                Ok(true) => {
                    found.push(Match::new(&name, kind, if pattern.is_literal() { LITERAL_PRIORITY } else { 0 }, node))
                }
                Ok(false) => {}
                Err(cause) => self.warnings.push(left_out(&name, node, &cause)),
            }
        }
        found.sort_by_key(|matched| Reverse(matched.priority));
        found
    }
}

fn merge(matches: &[Match]) -> Entries {
    let mut settings = Entries::default();
    let mut winners: foldhash::HashMap<Text, &Match> = Default::default();
    for matched in matches {
        for (key, node) in matched.node.as_map().into_iter().flat_map(|map| map.own()) {
            let winner = *winners.entry(key.name.clone()).or_insert(matched);
            settings.insert_below(key, node, || winner.outranks(matched).into());
        }
    }
    settings.sort();
    settings
}
