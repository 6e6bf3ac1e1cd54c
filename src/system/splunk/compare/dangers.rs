//! Changes that destroy data, or stop it from arriving.

use bstr::ByteSlice;
use indexmap::IndexMap;

use super::super::confs::{INPUTS, is_true};
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Document, Node, Origin, Text};
use crate::system::compare::{Notice, NoticeKind};

const RETENTION: &str = "frozenTimePeriodInSecs";
/// Each limit of an index or a volume, with Splunk's default for a source that lacks system/default.
const LIMITS: [(&str, u64); 7] = [
    (RETENTION, 188_697_600),
    ("maxTotalDataSizeMB", 500_000),
    ("maxGlobalDataSizeMB", 0),
    ("maxGlobalRawDataSizeMB", 0),
    ("homePath.maxDataSizeMB", 0),
    ("coldPath.maxDataSizeMB", 0),
    ("maxVolumeDataSizeMB", 0),
];
const ARCHIVING: [&str; 2] = ["coldToFrozenDir", "coldToFrozenScript"];

/// The documents are global views.
pub fn find(conf: &str, old: &Document, new: &Document) -> Vec<Notice> {
    match conf {
        "indexes" => of_indexes(old, new),
        INPUTS => of_inputs(old, new),
        "outputs" => of_outputs(old, new).into_iter().collect(),
        _ => Vec::new(),
    }
}

fn value<'a>(stanza: &'a Node, key: &str) -> Option<&'a str> {
    stanza.child(key)?.as_str().map(str::trim).filter(|value| !value.is_empty())
}

/// The line that switches a stanza off.
fn switched_off(stanza: &Node) -> Option<&Origin> {
    let key = ["disabled", "deleted"].into_iter().find(|key| value(stanza, key).is_some_and(is_true))?;
    Some(&stanza.child(key)?.origin)
}

fn running(document: &Document) -> impl Iterator<Item = (&Text, &Node)> {
    let stanzas = document.top().own().iter().map(|(name, stanza)| (&name.name, stanza));
    stanzas.filter(|(name, stanza)| ***name != *DEFAULT_STANZA && switched_off(stanza).is_none())
}

/// How a stanza that was running ends, and the line to look at.
fn ending<'a>(name: &Text, was: &'a Node, new: &'a Document) -> Option<(&'static str, &'a Origin)> {
    match new.top().get(name) {
        Some(stanza) => switched_off(stanza).map(|line| ("switched off", line)),
        None => Some(("removed", &was.origin)),
    }
}

fn of_inputs(old: &Document, new: &Document) -> Vec<Notice> {
    let mut notices = Vec::new();
    for (name, was) in running(old) {
        let is_input = name.contains(&b':')
            && !["blacklist:", "filter:", "splunktcptoken:"].iter().any(|start| name.starts_with_str(start));
        if let Some((how, line)) = ending(name, was, new).filter(|_| is_input) {
            notices.push(Notice::new(
                NoticeKind::InputGoes,
                format!("the input [{name}] is {how}, so its data stops"),
                line.clone(),
            ));
        }
    }
    notices
}

fn of_indexes(old: &Document, new: &Document) -> Vec<Notice> {
    let mut notices = Vec::new();
    // One line in [default] can shorten every index, and is told once.
    let mut lowered: IndexMap<_, Vec<String>> = IndexMap::new();
    for (name, was) in running(old) {
        let is_index = !name.contains(&b':');
        if let Some((how, line)) = ending(name, was, new).filter(|_| is_index) {
            let message =
                format!("the index {name} is {how}, so its data can't be searched and new events for it have no place");
            notices.push(Notice::new(NoticeKind::IndexGoes, message, line.clone()));
            continue;
        }
        let Some(now) = new.top().get(name) else { continue };
        let line = |key: &str| now.child(key).or(was.child(key)).map_or(&now.origin, |node| &node.origin).clone();
        for (key, default) in LIMITS {
            let applies = if key == "maxVolumeDataSizeMB" { name.starts_with(b"volume:") } else { is_index };
            if let (Some(before), Some(after)) = (limit(was, key, default), limit(now, key, default))
                && applies
                && after < before
            {
                lowered.entry((key, before, after, line(key))).or_default().push(name.to_string());
            }
        }
        if !is_index {
            continue;
        }
        let archiving = |stanza| ARCHIVING.into_iter().find(|key| value(stanza, key).is_some());
        if let (Some(key), None) = (archiving(was), archiving(now)) {
            let message = format!("the index {name} loses its {key}, so frozen data is deleted and no longer archived");
            notices.push(Notice::new(NoticeKind::ArchivingStops, message, line(key)));
        }
        let path =
            |stanza: &Node, key: &str| value(stanza, key).map(|path| path.replace("$_index_name", &name.lossy()));
        let has_moved = |key: &&str| path(was, key).zip(path(now, key)).is_some_and(|(was, now)| was != now);
        if let Some(key) = ["homePath", "coldPath"].into_iter().find(has_moved) {
            let message = format!(
                "the index {name} gets another {key}; if that is another folder, its data stays behind in the old one"
            );
            notices.push(Notice::new(NoticeKind::IndexMoves, message, line(key)));
        }
    }
    notices.extend(
        lowered.into_iter().map(|((key, before, after, line), names)| lower_limit(key, [before, after], &names, line)),
    );
    notices
}

/// A size of 0 is no limit. `None` for a value that is no number.
fn limit(stanza: &Node, key: &str, default: u64) -> Option<u64> {
    let number = value(stanza, key).map_or(Some(default), |text| text.parse().ok())?;
    Some(if number == 0 && key != RETENTION { u64::MAX } else { number })
}

fn lower_limit(key: &str, limits: [u64; 2], names: &[String], line: Origin) -> Notice {
    const NAMED: usize = 8;
    let more = if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
    let names = names[..names.len().min(NAMED)].join(", ") + &more;
    if key == RETENTION {
        let [before, after] = limits.map(period);
        let message = format!(
            "the retention of {names} falls from {before} to {after}; older data is frozen, which deletes it unless it is archived"
        );
        return Notice::new(NoticeKind::ShorterRetention, message, line);
    }
    let [before, after] =
        limits.map(|size| if size == u64::MAX { "no limit".to_owned() } else { format!("{size} MB") });
    let message =
        format!("{key} of {names} falls from {before} to {after}; the oldest data is rolled or frozen to fit");
    Notice::new(NoticeKind::SmallerIndex, message, line)
}

fn period(seconds: u64) -> String {
    let units = [(86_400, "day"), (3600, "hour")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds >= *size && seconds.is_multiple_of(*size)).unwrap_or((1, "second"));
    format!("{} {unit}{}", seconds / size, if seconds == size { "" } else { "s" })
}

fn of_outputs(old: &Document, new: &Document) -> Option<Notice> {
    let was = first_output(old)?;
    if first_output(new).is_some() {
        return None;
    }
    let default_group = new.top().get(b"tcpout").and_then(|tcpout| tcpout.child("defaultGroup"));
    let message = "no output is left, so no data is forwarded, unless the host gets one in another way";
    Some(Notice::new(NoticeKind::NoOutputs, message.to_owned(), default_group.unwrap_or(was).origin.clone()))
}

/// A stanza that names somewhere to send data, and that `defaultGroup` does not pass over.
fn first_output(document: &Document) -> Option<&Node> {
    let tcpout = document.top().get(b"tcpout");
    let groups: Option<Vec<&str>> =
        tcpout.and_then(|tcpout| value(tcpout, "defaultGroup")).map(|list| list.split(',').map(str::trim).collect());
    let is_tcp_on = tcpout.is_none_or(|tcpout| switched_off(tcpout).is_none());
    let is_output = |(name, stanza): &(&Text, &Node)| {
        let has_place = ["server", "indexerDiscovery", "uri"].iter().any(|key| value(stanza, key).is_some());
        let is_used =
            |group: &str| groups.as_ref().is_none_or(|groups| groups.contains(&group) || groups.contains(&"*"));
        has_place && name.lossy().strip_prefix("tcpout:").is_none_or(|group| is_tcp_on && is_used(group))
    };
    running(document).find(is_output).map(|(_, stanza)| stanza)
}
