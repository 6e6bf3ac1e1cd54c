//! serverclass.conf's patterns: PCRE, after `.` becomes `\.` and `*` becomes `.*`. They match whole names, in any case.

use foldhash::HashMap;
use pcre2::bytes::{Regex, RegexBuilder};

use crate::model::matches_wildcard;

/// PCRE's own limit is ten million steps, which a list of clients would multiply.
const MAX_STEPS: u32 = 100_000;
const REGEX_SIGNS: [char; 12] = ['\\', '(', ')', '[', ']', '{', '}', '|', '?', '+', '^', '$'];

pub enum Pattern {
    /// The text between the stars, in lower case. Most patterns are no more than this, and need no regex.
    Glob(Vec<String>),
    /// With the plain text that every match starts with.
    Regex(Regex, String),
}

/// A regex gave up on a name.
pub struct TooCostly;

impl Pattern {
    /// The error says what is wrong, and does not quote the pattern.
    pub fn new(text: &str) -> Result<Pattern, String> {
        if !text.contains(REGEX_SIGNS) {
            return Ok(Pattern::Glob(text.to_lowercase().split('*').map(str::to_owned).collect()));
        }
        let (mut regex, mut characters) = (String::new(), text.chars());
        while let Some(character) = characters.next() {
            match character {
                '\\' => regex.extend(['\\'].into_iter().chain(characters.next())),
                '.' => regex += r"\.",
                '*' => regex += ".*",
                _ => regex.push(character),
            }
        }
        let compile = |regex: &str, is_used: bool| {
            let built = RegexBuilder::new().caseless(true).utf(true).jit_if_available(is_used).build(regex);
            built.map_err(|error| error.to_string().rsplit(": ").next().unwrap_or_default().to_owned())
        };
        // Alone first, since a stray bracket could pair with one of those around it.
        compile(&regex, false)?;
        Ok(Pattern::Regex(compile(&format!("(*LIMIT_MATCH={MAX_STEPS})^(?:{regex})$"), true)?, plain_start(text)))
    }

    /// `name` is in lower case.
    pub fn matches(&self, name: &str) -> Result<bool, TooCostly> {
        match self {
            Pattern::Glob(parts) => Ok(matches_wildcard(parts, name)),
            Pattern::Regex(regex, _) => regex.is_match(name.as_bytes()).map_err(|_| TooCostly),
        }
    }

    pub fn matches_everything(&self) -> bool {
        matches!(self, Pattern::Glob(parts) if parts.len() > 1 && parts.iter().all(String::is_empty))
    }
}

/// Empty where an alternative could start otherwise.
fn plain_start(regex: &str) -> String {
    let regex = regex.strip_prefix('^').unwrap_or(regex);
    let end = regex.find(|sign| sign == '*' || REGEX_SIGNS.contains(&sign)).unwrap_or(regex.len());
    let (mut start, rest) = (regex[..end].to_owned(), &regex[end..]);
    // A quantifier may drop the character before it, even from behind a comment or an empty quotation.
    if !rest.starts_with(['*', '[']) {
        start.pop();
    }
    if !start.is_ascii() || has_outer_alternative(rest) { String::new() } else { start.to_lowercase() }
}

fn has_outer_alternative(regex: &str) -> bool {
    // These can hide a bracket, and then any bar may be an outer one.
    if regex.contains(['\\', '[', '#']) {
        return regex.contains('|');
    }
    let mut depth = 0;
    for sign in regex.chars() {
        match sign {
            '(' => depth += 1,
            ')' => depth -= 1,
            '|' if depth == 0 => return true,
            _ => {}
        }
    }
    false
}

/// Whether a pattern is written for IP addresses, such as `10.1.*` or `10.1.[12].\d+`.
pub fn is_for_addresses(text: &str) -> bool {
    let text = text.replace(r"\d", "0");
    let has_only = |is_part: fn(char) -> bool| {
        text.chars().all(|sign| is_part(sign) || "*.,-:".contains(sign) || REGEX_SIGNS.contains(&sign))
    };
    let is_version_4 = text.contains('.')
        && text.contains(|sign: char| sign.is_ascii_digit())
        && has_only(|sign| sign.is_ascii_digit());
    is_version_4 || text.replace("(?:", "").contains(':') && has_only(|sign| sign.is_ascii_hexdigit())
}

pub fn is_guid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|sign| sign == '-' || sign.is_ascii_hexdigit())
}

/// Finds the few patterns that may match a name, so that a client costs about the same however many classes there are.
pub struct Index<T> {
    whole: HashMap<String, Vec<T>>,
    starts: Affixes<T>,
    ends: Affixes<T>,
    rest: Vec<T>,
}

struct Affixes<T> {
    by_text: HashMap<Vec<u8>, Vec<T>>,
    lengths: std::collections::BTreeSet<usize>,
}

impl<T> Affixes<T> {
    fn new() -> Affixes<T> {
        Affixes { by_text: HashMap::default(), lengths: Default::default() }
    }

    fn add(&mut self, text: &str, item: T) {
        self.lengths.insert(text.len());
        self.by_text.entry(text.into()).or_default().push(item);
    }
}

impl<T> Index<T> {
    pub fn new() -> Index<T> {
        Index { whole: HashMap::default(), starts: Affixes::new(), ends: Affixes::new(), rest: Vec::new() }
    }

    pub fn add(&mut self, pattern: &Pattern, item: T) {
        match pattern {
            Pattern::Glob(parts) => match &parts[..] {
                [whole] => self.whole.entry(whole.clone()).or_default().push(item),
                [first, .., last] if first.is_empty() && !last.is_empty() => self.ends.add(last, item),
                [first, ..] if !first.is_empty() => self.starts.add(first, item),
                _ => self.rest.push(item),
            },
            Pattern::Regex(_, start) if start.is_empty() => self.rest.push(item),
            Pattern::Regex(_, start) => self.starts.add(start, item),
        }
    }

    /// `name` is in lower case.
    pub fn candidates<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a T> {
        let (bytes, size) = (name.as_bytes(), name.len());
        let starts = self.starts.lengths.range(..=size).filter_map(|&length| self.starts.by_text.get(&bytes[..length]));
        let ends =
            self.ends.lengths.range(..=size).filter_map(move |length| self.ends.by_text.get(&bytes[size - length..]));
        self.whole.get(name).into_iter().chain(starts).chain(ends).flatten().chain(&self.rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(random: &mut fastrand::Rng, parts: &[&str]) -> String {
        (0..random.usize(..6)).map(|_| parts[random.usize(..parts.len())]).collect()
    }

    #[test]
    fn the_shortcuts_and_the_index_agree_with_a_plain_regex() {
        let (mut random, mut matched) = (fastrand::Rng::with_seed(17), 0);
        for _ in 0..1500 {
            let written =
                text(&mut random, &["a", "a", "B", "b", ".", "*", "*", "?", "|", "(a|b)", "[ab]", "{0}", "+"]);
            let Ok(pattern) = Pattern::new(&written) else { continue };
            let plain = format!("(?i)^(?:{})$", written.replace('.', r"\.").replace('*', ".*"));
            let (plain, mut index) = (Regex::new(&plain).unwrap(), Index::new());
            index.add(&pattern, ());
            for _ in 0..30 {
                let name = text(&mut random, &["a", "b", "."]);
                let found = index.candidates(&name).next().is_some() && matches!(pattern.matches(&name), Ok(true));
                assert_eq!(found, plain.is_match(name.as_bytes()).unwrap(), "{written} on {name}");
                matched += usize::from(found);
            }
        }
        assert!(matched > 1000, "{matched}");
    }

    #[test]
    fn addresses_are_told_from_names() {
        for address in ["10.1.*", r"10\.1\.\d{1,3}.[1-5]", "fe80::*", "*.1"] {
            assert!(is_for_addresses(address), "{address}");
        }
        for name in ["*", "*.*", "web1.*", "*01", "(?:abc|def)"] {
            assert!(!is_for_addresses(name), "{name}");
        }
    }
}
