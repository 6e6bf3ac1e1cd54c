//! Regular expressions, by PCRE2 as in Splunk.

use std::borrow::Cow;

use pcre2::bytes::{Regex, RegexBuilder};

/// Splunk's own default for `MATCH_LIMIT` is half of this.
const MATCH_LIMIT: &str = "(*LIMIT_MATCH=200000)";

/// PCRE2's code for `[\w-.]`. The PCRE of older Splunk versions took that hyphen as itself, and add-ons are full of it.
const INVALID_RANGE: i32 = 150;

/// Ready to match. A match that needs too many steps fails with an error.
pub fn compile(pattern: &str) -> Result<Regex, String> {
    let build = |pattern: &str| RegexBuilder::new().utf(true).build(&[MATCH_LIMIT, pattern].concat());
    let built = match build(pattern) {
        Err(error) if error.code() == INVALID_RANGE => build(&escape_hyphens_beside_classes(pattern)),
        built => built,
    };
    built.map_err(|error| {
        let offset = error.offset().unwrap_or_default().saturating_sub(MATCH_LIMIT.len());
        format!("{}, at offset {offset}", cause(&error))
    })
}

/// PCRE2's own words, which quote nothing of the pattern.
pub fn cause(error: &pcre2::Error) -> String {
    error.to_string().splitn(3, ": ").last().unwrap_or_default().to_owned()
}

/// Fails on a regex that is invalid, or too costly for this subject.
pub fn search(pattern: &str, subject: &str) -> Result<bool, String> {
    compile(pattern)?.is_match(subject.as_bytes()).map_err(|error| cause(&error))
}

fn escape_hyphens_beside_classes(pattern: &str) -> String {
    let mut escaped = pattern.to_owned();
    for class in [r"\w", r"\d", r"\s", r"\W", r"\D", r"\S"] {
        escaped = escaped.replace(&format!("{class}-"), &format!(r"{class}\-"));
        escaped = escaped.replace(&format!("-{class}"), &format!(r"\-{class}")).replace(r"\\-", r"\-");
    }
    escaped
}

/// Splunk puts another transform's regex in place of `[[name]]` or `[[name:field]]`. This puts in a stand-in, and
/// borrows the pattern only if it has none.
pub fn without_modules(pattern: &str) -> Cow<'_, str> {
    let (mut plain, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once("[[") {
        let end = after.find(|c: char| !c.is_ascii_alphanumeric() && !"_-:".contains(c)).unwrap_or(after.len());
        let is_module = after.starts_with(|c: char| c.is_ascii_alphabetic()) && after[end..].starts_with("]]");
        plain += before;
        plain += if is_module { "(?:x)" } else { "[[" };
        rest = if is_module { &after[end + 2..] } else { after };
    }
    plain += rest;
    if plain == pattern { pattern.into() } else { plain.into() }
}

/// The regex of an `EXTRACT-*`, and the field after `in` if it has one.
pub fn split_extraction(value: &str) -> (&str, Option<&str>) {
    match value.rsplit_once(" in ") {
        Some((regex, field)) if field.trim().chars().all(|c| c.is_alphanumeric() || "_.:{}-".contains(c)) => {
            (regex.trim_end(), Some(field.trim()))
        }
        _ => (value, None),
    }
}

/// `template`, with each `mark` and number replaced by that group.
pub fn fill(template: &str, mark: char, mut group: impl FnMut(usize) -> String) -> String {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once(mark) {
        let digits = after.len() - after.trim_start_matches(|c: char| c.is_ascii_digit()).len();
        filled += before;
        match after[..digits].parse() {
            Ok(number) => filled += &group(number),
            Err(_) => filled.push(mark),
        }
        rest = &after[digits..];
    }
    filled + rest
}

/// Empty if the group took no part in the match.
pub fn group_text(captures: &pcre2::bytes::Captures, number: usize) -> String {
    if number >= captures.len() {
        return String::new();
    }
    captures.get(number).map(|found| String::from_utf8_lossy(found.as_bytes()).into_owned()).unwrap_or_default()
}
