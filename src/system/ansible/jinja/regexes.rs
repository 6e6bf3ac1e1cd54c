//! Ansible's filters for regular expressions. PCRE2 reads Python's patterns, and can also retry an empty match as
//! Python does.

use std::sync::{Arc, LazyLock};

use minijinja::{Error, Value};
use pcre2::bytes::{CaptureLocations, Regex, RegexBuilder};
use quick_cache::sync::Cache;

use super::environment::{Arguments, Table};
use super::python::{self, refusal};

const CACHED_PATTERNS: usize = 256;
/// Keeps a pattern that backtracks without end from taking seconds for each host.
const LIMITS: &str = "(*LIMIT_MATCH=100000)";

pub const FILTERS: Table = &[
    ("regex_escape", 1, escape),
    ("regex_findall", 4, find_all),
    ("regex_replace", 6, replace),
    ("regex_search", usize::MAX, search),
];

struct Pattern {
    regex: Regex,
    /// The same, for the place where an empty match has just been found.
    not_empty: Regex,
}

struct Match<'a> {
    text: &'a str,
    groups: CaptureLocations,
}

impl<'a> Match<'a> {
    fn span(&self) -> (usize, usize) {
        self.groups.get(0).unwrap_or_default()
    }

    fn group(&self, index: usize) -> Option<&'a str> {
        self.groups.get(index).and_then(|(start, end)| self.text.get(start..end))
    }
}

impl Pattern {
    fn new(written: &Value, ignores_case: bool, is_multiline: bool) -> Result<Arc<Pattern>, Error> {
        static CACHE: LazyLock<Cache<(String, bool, bool), Arc<Pattern>>> =
            LazyLock::new(|| Cache::new(CACHED_PATTERNS));
        let written = written.as_str().ok_or_else(refusal)?;
        // These mean something else to Python.
        if [r"\Z", r"\v", "{,", "[:", "(*"].iter().any(|part| written.contains(part)) {
            return Err(refusal());
        }
        CACHE.get_or_insert_with(&(written.to_owned(), ignores_case, is_multiline), || {
            let build = |start: &str| {
                let mut builder = RegexBuilder::new();
                builder.utf(true).ucp(true).caseless(ignores_case).multi_line(is_multiline);
                builder.build(&[LIMITS, start, written].concat()).map_err(|_| refusal())
            };
            Ok(Arc::new(Pattern { regex: build("")?, not_empty: build("(*NOTEMPTY_ATSTART)")? }))
        })
    }

    fn matches<'a>(&self, text: &'a str, most: usize) -> Result<Vec<Match<'a>>, Error> {
        const MAX_MATCHES: usize = 10_000;
        let mut matches: Vec<Match> = Vec::new();
        while matches.len() < most {
            let last = matches.last().map(Match::span);
            let regex = if last.is_some_and(|(start, end)| start == end) { &self.not_empty } else { &self.regex };
            let (mut groups, from) = (regex.capture_locations(), last.map_or(0, |(_, end)| end));
            if regex.captures_read_at(&mut groups, text.as_bytes(), from).map_err(|_| refusal())?.is_none() {
                break;
            }
            if matches.len() == MAX_MATCHES {
                return Err(refusal());
            }
            matches.push(Match { text, groups });
        }
        Ok(matches)
    }

    /// The group that `\1` or `\g<name>` at the start of `text` names, and what follows it.
    fn reference<'a>(&self, text: &'a str) -> Option<(usize, &'a str)> {
        let text = text.strip_prefix('\\')?;
        let (name, rest) = match text.strip_prefix("g<") {
            Some(named) => named.split_once('>')?,
            None => {
                let digits = text.bytes().take_while(u8::is_ascii_digit).count();
                // With a leading 0 or a third digit, Python reads an octal number.
                if digits > 2 || text.starts_with('0') {
                    return None;
                }
                text.split_at(digits)
            }
        };
        let by_name = || self.regex.capture_names().iter().position(|known| known.as_deref() == Some(name));
        let index = name.parse().ok().or_else(by_name)?;
        if index < self.regex.captures_len() { Some((index, rest)) } else { None }
    }

    fn expand(&self, found: &Match, mut replacement: &str, out: &mut String) -> Result<(), Error> {
        while let Some(backslash) = replacement.find('\\') {
            *out += &replacement[..backslash];
            let escape = &replacement[backslash..];
            let (text, rest) = match (self.reference(escape), escape.as_bytes().get(1)) {
                (Some((group, rest)), _) => (found.group(group).unwrap_or_default(), rest),
                (None, Some(b'n')) => ("\n", &escape[2..]),
                (None, Some(b't')) => ("\t", &escape[2..]),
                (None, Some(b'\\')) => ("\\", &escape[2..]),
                (None, Some(other)) if !other.is_ascii_alphanumeric() => escape.split_at(1),
                (None, _) => return Err(refusal()),
            };
            *out += text;
            python::refuse_if_large(out.len())?;
            replacement = rest;
        }
        *out += replacement;
        python::refuse_if_large(out.len())
    }
}

fn escape(arguments: &Arguments) -> Result<Value, Error> {
    let mut escaped = String::new();
    for c in python::text(arguments.value())?.chars() {
        if "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    Ok(escaped.into())
}

fn find_all(arguments: &Arguments) -> Result<Value, Error> {
    let (is_multiline, ignores_case) = (arguments.is_on(2, "multiline"), arguments.is_on(3, "ignorecase"));
    let pattern = Pattern::new(&arguments.required(1, "regex")?, ignores_case, is_multiline)?;
    let item = |found: &Match| {
        let group = |index| Value::from(found.group(index).unwrap_or_default());
        match pattern.regex.captures_len() {
            count @ (1 | 2) => group(count - 1),
            count => minijinja::value::Tuple::from((1..count).map(group).collect::<Vec<_>>()).into(),
        }
    };
    Ok(pattern.matches(&python::text(arguments.value())?, usize::MAX)?.iter().map(item).collect::<Vec<_>>().into())
}

fn replace(arguments: &Arguments) -> Result<Value, Error> {
    let (ignores_case, is_multiline) = (arguments.is_on(3, "ignorecase"), arguments.is_on(4, "multiline"));
    let pattern = Pattern::new(&arguments.required(1, "pattern")?, ignores_case, is_multiline)?;
    let (text, replacement) = (python::text(arguments.value())?, arguments.text(2, "replacement", "")?);
    let most = arguments.get(5, "count").and_then(|count| count.as_usize()).filter(|count| *count > 0);
    let (mut out, mut done) = (String::new(), 0);
    for found in pattern.matches(&text, most.unwrap_or(usize::MAX))? {
        let (start, end) = found.span();
        out += text.get(done..start).ok_or_else(refusal)?;
        pattern.expand(&found, &replacement, &mut out)?;
        done = end;
    }
    Ok((out + text.get(done..).ok_or_else(refusal)?).into())
}

fn search(arguments: &Arguments) -> Result<Value, Error> {
    let [ignores_case, is_multiline] = ["ignorecase", "multiline"].map(|name| arguments.is_on(usize::MAX, name));
    let pattern = Pattern::new(&arguments.required(1, "regex")?, ignores_case, is_multiline)?;
    let text = python::text(arguments.value())?;
    let Some(found) = pattern.matches(&text, 1)?.pop() else { return Ok(().into()) };
    let mut groups = Vec::new();
    for wanted in arguments.positional.iter().skip(2) {
        let (index, _) = wanted.as_str().and_then(|wanted| pattern.reference(wanted)).ok_or_else(refusal)?;
        groups.push(Value::from(found.group(index)));
    }
    Ok(if groups.is_empty() { found.group(0).into() } else { groups.into() })
}

pub fn test(arguments: &Arguments, is_at_start: bool) -> Result<Value, Error> {
    let (ignores_case, is_multiline) = (arguments.is_on(2, "ignorecase"), arguments.is_on(3, "multiline"));
    let pattern = Pattern::new(&arguments.required(1, "pattern")?, ignores_case, is_multiline)?;
    let text = python::text(arguments.value())?;
    Ok(pattern.matches(&text, 1)?.first().is_some_and(|found| !is_at_start || found.span().0 == 0).into())
}
