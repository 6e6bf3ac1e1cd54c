//! Host names with ranges and ports, and the patterns that pick a play's hosts.

use crate::model::{Error, Origin, Result};

const MAX_RANGE: usize = 1_000_000;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub struct Hosts {
    pub names: Vec<String>,
    pub port: Option<u64>,
}

/// `web[01:03]:2222`, `[::1]:22`.
pub fn expand(pattern: &str, origin: &Origin) -> Result<Hosts> {
    let (pattern, port) = split_port(pattern).map_or((pattern, None), |(pattern, port)| (pattern, Some(port)));
    let (mut names, mut rest) = (vec![String::new()], pattern);
    while let Some((head, tail)) = rest.split_once('[') {
        let (range, tail) = tail.split_once(']').ok_or_else(|| Error::invalid(origin, "a range has no ]"))?;
        let values = values(range).ok_or_else(|| {
            Error::invalid(origin, format!("[{range}] is not a range such as [01:20], [a:f] or [1:9:2]"))
        })?;
        if names.len().saturating_mul(values.len()) > MAX_RANGE {
            return Err(Error::invalid(origin, format!("the ranges give more than {MAX_RANGE} hosts")));
        }
        names = names.iter().flat_map(|name| values.iter().map(move |value| [name, head, value].concat())).collect();
        rest = tail;
    }
    names.iter_mut().for_each(|name| *name += rest);
    Ok(Hosts { names, port })
}

/// A port counts only after a valid name or address. Anything else is a name as it stands.
fn split_port(pattern: &str) -> Option<(&str, u64)> {
    let (host, port) = pattern.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()))?;
    let host =
        host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).map_or((host, false), |inner| (inner, true));
    let without_ranges: String = host.0.split(['[', ']']).step_by(2).collect::<Vec<_>>().join("0");
    let is_label = |label: &str| {
        !label.is_empty()
            && !label.starts_with('-')
            && !label.ends_with(['-', '_'])
            && label.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
    };
    let is_valid =
        without_ranges.split('.').all(is_label) || host.1 && without_ranges.parse::<std::net::Ipv6Addr>().is_ok();
    Some((host.0, port.parse().ok().filter(|_| is_valid)?))
}

/// Inclusive. One more than the limit is enough to refuse a range.
fn values(range: &str) -> Option<Vec<String>> {
    let (start, end, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [start, end] => (start, end, 1),
        [start, end, step] => (start, end, step.parse().ok().filter(|step| *step > 0)?),
        _ => return None,
    };
    let start = if start.is_empty() { "0" } else { start };
    if let Some((start, end)) = LETTERS.find(start).zip(LETTERS.find(end).filter(|_| !end.is_empty())) {
        return Some(
            LETTERS.get(start..=end).filter(|_| start <= end)?.chars().step_by(step).map(String::from).collect(),
        );
    }
    let width = if start.starts_with('0') && start.len() > 1 {
        Some(start.len()).filter(|width| *width == end.len())?
    } else {
        0
    };
    Some(
        (start.parse::<u64>().ok()?..=end.parse().ok()?)
            .step_by(step)
            .take(MAX_RANGE + 1)
            .map(|number| format!("{number:0width$}"))
            .collect(),
    )
}

/// Whether a play's `hosts` picks the host with these names: its own, and its groups'. `None` if only the run can tell.
pub fn picks(pattern: &str, names: &[&str]) -> Option<bool> {
    if pattern.contains("{{") {
        return None;
    }
    let (has_commas, mut is_in_brackets) = (pattern.contains(','), false);
    let is_separator = |c: char| {
        is_in_brackets = c == '[' || is_in_brackets && c != ']';
        if has_commas { c == ',' } else { !is_in_brackets && (c == ':' || c.is_whitespace()) }
    };
    let terms: Vec<&str> = pattern.split(is_separator).map(str::trim).filter(|term| !term.is_empty()).collect();
    let (mut is_in, mut is_kept, mut is_certain) = (terms.iter().all(|term| term.starts_with(['&', '!'])), true, true);
    for term in terms {
        let name = term.trim_start_matches(['&', '!']);
        // `group[0]` depends on the order of hosts, which other inventories can change.
        let subscripted = name.strip_suffix(']').and_then(|name| name.rsplit_once('[')).filter(|(_, index)| {
            !name.starts_with('~') && index.chars().all(|c| c.is_ascii_digit() || ":-".contains(c))
        });
        let matches = matches(subscripted.map_or(name, |(name, _)| name), names)?;
        is_certain &= !matches || subscripted.is_none();
        match term.chars().next() {
            Some('&') => is_kept &= matches,
            Some('!') => is_kept &= !matches || subscripted.is_some(),
            _ => is_in |= matches,
        }
    }
    if is_in && is_kept { is_certain.then_some(true) } else { Some(false) }
}

fn matches(term: &str, names: &[&str]) -> Option<bool> {
    if let Some(regex) = term.strip_prefix('~') {
        let regex = fancy_regex::Regex::new(&format!("^(?:{regex})")).ok()?;
        return Some(names.iter().any(|name| regex.is_match(*name).unwrap_or(false)));
    }
    if !term.contains(['*', '?', '[']) {
        return Some(names.contains(&term));
    }
    let glob = globset::Glob::new(term).ok()?.compile_matcher();
    Some(names.iter().any(|name| glob.is_match(name)))
}
