//! Host names with ranges and ports, and the patterns that pick a play's hosts.

use crate::model::{Error, Origin, Result};

/// Over a whole inventory: how many times ranges may name a host, and the bytes of those names and their variables.
const MAX_MENTIONS: usize = 1_000_000;
const MAX_BYTES: usize = 256 << 20;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub struct Hosts {
    pub names: Vec<String>,
    pub port: Option<u64>,
}

/// What the ranges of one inventory have expanded to so far.
#[derive(Default)]
pub struct Budget {
    mentions: usize,
    bytes: usize,
}

impl Budget {
    pub fn is_spent(&self) -> bool {
        self.mentions > MAX_MENTIONS || self.bytes > MAX_BYTES
    }
}

/// `web[01:03]:2222`, `[::1]:22`. Each host also gets variables that take `vars_size` bytes.
pub fn expand(pattern: &str, vars_size: usize, origin: &Origin, budget: &mut Budget) -> Result<Hosts> {
    let (pattern, port) = split_port(pattern).map_or((pattern, None), |(pattern, port)| (pattern, Some(port)));
    let (mut parts, mut rest) = (Vec::new(), pattern);
    while let Some((head, tail)) = rest.split_once('[') {
        let (written, tail) = tail.split_once(']').ok_or_else(|| Error::invalid(origin, "a range has no ]"))?;
        let range = Range::parse(written).ok_or_else(|| {
            Error::invalid(origin, format!("[{written:.40}] is not a range such as [01:20], [a:f] or [1:9:2]"))
        })?;
        parts.push((head, range));
        rest = tail;
    }
    let count = parts.iter().fold(1, |count: usize, (_, range)| count.saturating_mul(range.len()));
    if !parts.is_empty() {
        budget.mentions = budget.mentions.saturating_add(count);
        budget.bytes = budget.bytes.saturating_add(count.saturating_mul(pattern.len() + vars_size));
    }
    if budget.mentions > MAX_MENTIONS {
        return Err(Error::invalid(origin, format!("the ranges up to here name more than {MAX_MENTIONS} hosts")));
    }
    if budget.bytes > MAX_BYTES {
        return Err(Error::invalid(
            origin,
            format!("the ranges up to here expand to more than {} MiB", MAX_BYTES >> 20),
        ));
    }
    let name = |index: usize| {
        // The last range varies fastest.
        let (mut name, mut period) = (String::with_capacity(pattern.len()), count);
        for (head, range) in &parts {
            period /= range.len();
            name += head;
            range.write(index / period % range.len(), &mut name);
        }
        name + rest
    };
    Ok(Hosts { names: (0..count).map(name).collect(), port })
}

/// A port counts only after a valid name or address. Anything else is a name as it stands.
fn split_port(pattern: &str) -> Option<(&str, u64)> {
    let (host, port) = pattern.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()))?;
    let (host, is_bracketed) =
        host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).map_or((host, false), |inner| (inner, true));
    let without_ranges: String = host.split(['[', ']']).step_by(2).collect::<Vec<_>>().join("0");
    let is_label = |label: &str| {
        !label.is_empty()
            && !label.starts_with('-')
            && !label.ends_with(['-', '_'])
            && label.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
    };
    let is_valid =
        without_ranges.split('.').all(is_label) || is_bracketed && without_ranges.parse::<std::net::Ipv6Addr>().is_ok();
    if is_valid { Some((host, port.parse().ok()?)) } else { None }
}

/// Inclusive.
struct Range {
    start: u64,
    end: u64,
    step: u64,
    /// What numbers are padded to, or `None` for places in `LETTERS`.
    width: Option<usize>,
}

impl Range {
    fn parse(written: &str) -> Option<Range> {
        let (start, end, step) = match written.split(':').collect::<Vec<_>>()[..] {
            [start, end] => (start, end, 1),
            [start, end, step] => (start, end, step.parse().ok().filter(|step| *step > 0)?),
            _ => return None,
        };
        let start = if start.is_empty() { "0" } else { start };
        if let Some((first, last)) = LETTERS.find(start).zip(LETTERS.find(end)) {
            let is_valid = first <= last && !end.is_empty();
            return if is_valid {
                Some(Range { start: first as u64, end: last as u64, step, width: None })
            } else {
                None
            };
        }
        let is_padded = start.starts_with('0') && start.len() > 1;
        if is_padded && start.len() != end.len() {
            return None;
        }
        let width = Some(if is_padded { start.len() } else { 0 });
        Some(Range { start: start.parse().ok()?, end: end.parse().ok()?, step, width })
    }

    fn len(&self) -> usize {
        let Some(span) = self.end.checked_sub(self.start) else { return 0 };
        usize::try_from(span / self.step).unwrap_or(usize::MAX).saturating_add(1)
    }

    fn write(&self, index: usize, name: &mut String) {
        let value = self.start + index as u64 * self.step;
        let Some(width) = self.width else { return name.push(LETTERS.as_bytes()[value as usize].into()) };
        // Not `format!`, which panics on a width past 65,535.
        let digits = value.to_string();
        name.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
        *name += &digits;
    }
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
    let is_picked = is_in && is_kept;
    if is_picked && !is_certain { None } else { Some(is_picked) }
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
