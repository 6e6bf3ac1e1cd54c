//! The props.conf settings that apply to one event.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Diagnostic, Document, Entries, Node, Origin, Text};

/// Bounds one pattern, and then all of them together.
const MAX_BACKTRACKS: usize = 200_000;
const MAX_MATCHING_TIME: Duration = Duration::from_secs(5);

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

pub struct Applied {
    /// Strongest first.
    pub matches: Vec<Match>,
    pub settings: Entries,
    pub notes: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

pub fn apply(props: &Document, event: &Event) -> Applied {
    let mut applied =
        Applied { matches: Vec::new(), settings: Entries::default(), notes: Vec::new(), warnings: Vec::new() };
    let deadline = Instant::now() + MAX_MATCHING_TIME;
    applied.find(props, StanzaKind::Source, event.source.as_deref(), deadline);
    let assigned = applied.matches.iter().find_map(|matched| matched.node.as_map()?.get_own(b"sourcetype")).cloned();
    let assigned_name = assigned.as_ref().and_then(Node::as_str);
    match (assigned_name.zip(assigned.as_ref()), event.sourcetype.as_deref()) {
        (Some((name, node)), None) => applied.notes.push(format!("the sourcetype is {name}, set by {}", node.origin)),
        (Some((name, node)), Some(given)) if name != given => applied.notes.push(format!(
            "{} sets the sourcetype {name} for this source unless its input sets one; leave out --sourcetype to see that case",
            node.origin
        )),
        _ => {}
    }
    applied.find(props, StanzaKind::Host, event.host.as_deref(), deadline);
    applied.find(props, StanzaKind::Sourcetype, event.sourcetype.as_deref().or(assigned_name), deadline);
    applied
        .matches
        .extend(props.root.child(DEFAULT_STANZA).map(|node| Match::new("default", StanzaKind::Default, 0, node)));
    applied.merge();
    applied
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

impl Applied {
    fn find(&mut self, props: &Document, kind: StanzaKind, subject: Option<&str>, deadline: Instant) {
        let Some(subject) = subject else { return };
        let mut found = Vec::new();
        for (name, node) in props.top().iter() {
            let name = name.name.lossy();
            let pattern = match kind {
                StanzaKind::Source => name.strip_prefix("source::"),
                StanzaKind::Host => name.strip_prefix("host::"),
                _ => Some(&*name)
                    .filter(|name| *name == subject && *name != "default" || name.starts_with(SOURCETYPE_PATTERN)),
            };
            let Some(pattern) = pattern else { continue };
            let is_literal = kind == StanzaKind::Sourcetype && pattern == subject || !has_wildcard(pattern);
            let outcome = match kind {
                StanzaKind::Host if pattern.eq_ignore_ascii_case(subject) && is_literal => Ok(true),
                _ if pattern == subject => Ok(true),
                _ if is_literal && !pattern.contains('\\') => Ok(false),
                _ if Instant::now() > deadline => Err("the patterns before it took too long".to_owned()),
                _ => matches(pattern, subject, kind == StanzaKind::Host).map_err(|error| error.to_string()),
            };
            match outcome {
                Ok(matches) => {
                    found.extend(matches.then(|| Match::new(&name, kind, if is_literal { 100 } else { 0 }, node)))
                }
                Err(cause) => {
                    let message =
                        format!("[{name}] is left out, because its pattern is invalid or too costly: {cause}");
                    self.warnings.push(Diagnostic::warning(
                        "bad-pattern",
                        node.origin.clone(),
                        message,
                        "simplify the pattern",
                    ));
                }
            }
        }
        found.sort_by_key(|matched| Reverse(matched.priority));
        self.matches.extend(found);
    }

    fn merge(&mut self) {
        let mut winners: foldhash::HashMap<Text, &Match> = Default::default();
        for matched in &self.matches {
            for (key, node) in matched.node.as_map().into_iter().flat_map(|map| map.own()) {
                let winner = *winners.entry(key.name.clone()).or_insert(matched);
                self.settings.insert_below(key, node, || winner.outranks(matched).into());
            }
        }
        self.settings.sort();
    }
}

fn has_wildcard(pattern: &str) -> bool {
    pattern.contains("...")
        || pattern.contains(['*', '|', '(', '[', '?', '+', '{', '^', '$'])
        || pattern.replace(r"\\", "").contains('\\')
}

/// `...` is anything, `*` anything but a path separator, `.` a dot, and the rest is PCRE.
fn matches(pattern: &str, subject: &str, ignore_case: bool) -> fancy_regex::Result<bool> {
    let (mut regex, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(first) = rest.chars().next() {
        let (taken, translated) = match first {
            '\\' => (1 + rest[1..].chars().next().map_or(0, char::len_utf8), None),
            _ if in_class => (first.len_utf8(), None),
            '.' if rest.starts_with("...") => (3, Some(".*")),
            '.' => (1, Some(r"\.")),
            '*' => (1, Some(r"[^/\\]*")),
            _ => (first.len_utf8(), None),
        };
        in_class = first == '[' || in_class && first != ']';
        regex += translated.unwrap_or(&rest[..taken]);
        rest = &rest[taken..];
    }
    let regex = format!("{}^(?:{regex})$", if ignore_case { "(?si)" } else { "(?s)" });
    fancy_regex::RegexBuilder::new(&regex).backtrack_limit(MAX_BACKTRACKS).build()?.is_match(subject)
}
