//! Values against the types that the specs give them.
//!
//! The types are not quite true, so a value also passes if the key's paragraph mentions it, or if system/default uses
//! that form for the key.

use bstr::ByteSlice;

use super::super::keys::ValidKeys;
use super::{Flaw, grammars, is_template};
use crate::model::{Code, Severity, nearest};
use crate::system::splunk::confs::is_boolean;
use crate::system::splunk::links::table::Setting;
use crate::system::splunk::spec::Declaration;

/// For a source that has no specs: the conf, the key and its type. These are the keys that people mistype most.
const WITHOUT_SPEC: &[(&str, &str, &str)] = &[
    ("indexes", "frozenTimePeriodInSecs", "<integer>"),
    ("indexes", "maxTotalDataSizeMB", "<integer>"),
    ("props", "EVENT_BREAKER_ENABLE", "<boolean>"),
    ("props", "INDEXED_EXTRACTIONS", "csv|tsv|psv|w3c|json|hec|none"),
    ("props", "KV_MODE", "none|auto|auto_escaped|multi|multi:<stanza>|json|xml"),
    ("props", "MAX_EVENTS", "<integer>"),
    ("props", "MAX_TIMESTAMP_LOOKAHEAD", "<integer>"),
    ("props", "SHOULD_LINEMERGE", "<boolean>"),
    ("props", "TRUNCATE", "<integer>"),
    ("savedsearches", "enableSched", "<boolean>"),
    ("transforms", "WRITE_META", "<boolean>"),
];

/// Splunk writes these itself, with more values than their specs list.
const UNTYPED_CONFS: &[&str] = &["sourcetypes", "ui-prefs", "viewstates"];

/// Words that Splunk still takes, after its specs have dropped them.
const FORMER_WORDS: &[(&str, &str)] = &[("mode", "master"), ("mode", "slave"), ("INDEXED_EXTRACTIONS", "none")];

#[derive(PartialEq)]
enum Alternative<'a> {
    Boolean,
    Integer,
    /// Splunk often takes -1 for "no limit" even so.
    NotNegative,
    /// Such as `<integer>[KB|MB|GB]`, with the units.
    WithUnit(&'a str),
    Regex,
    Word(&'a str),
}

pub fn check(setting: &Setting, declarations: &[&Declaration], valid_keys: &ValidKeys) -> Option<Flaw> {
    let Setting { conf, key, value, .. } = *setting;
    if UNTYPED_CONFS.contains(&conf) || (conf, key) == ("app", "build") {
        return None;
    }
    let built_in = WITHOUT_SPEC.iter().find(|(of, name, _)| *of == conf && *name == key).map(|(.., kind)| *kind);
    let mut types: Vec<&str> = declarations.iter().map(|found| found.value_type.to_str().unwrap_or_default()).collect();
    match declarations {
        _ if key == "disabled" => types = vec!["<boolean>"],
        [] => types.extend(built_in),
        _ => {}
    }
    let mut expected = Vec::new();
    for value_type in types {
        expected.extend(alternatives(value_type)?);
    }
    if expected.contains(&Alternative::Regex) {
        return grammars::regex(key, value).err();
    }
    let is_accepted = |value: &str| expected.iter().any(|alternative| alternative.accepts(value));
    let is_list = || matches!(expected[0], Alternative::Word(_)) && value.split(',').all(|one| is_accepted(one.trim()));
    if expected.is_empty() || is_accepted(value) || is_template(value) || is_list() {
        return None;
    }
    let is_documented = declarations.iter().any(|declaration| mentions(&declaration.prose.lossy(), value));
    let is_shipped =
        valid_keys.shipped_values(key.as_bytes()).iter().any(|shipped| form(shipped) == form(value.as_bytes()));
    if is_documented || is_shipped || FORMER_WORDS.contains(&(key, value)) {
        return None;
    }
    let words = expected.iter().flat_map(|alternative| match alternative {
        Alternative::Word(word) => vec![*word],
        Alternative::Boolean => vec!["true", "false"],
        _ => Vec::new(),
    });
    let fix = match nearest(value, words) {
        Some(near) => format!("did you mean {near}?"),
        None if value.starts_with(['"', '\'']) => "take the quotes away, since they are part of the value".to_owned(),
        None => "correct the value".to_owned(),
    };
    let mut described: Vec<String> = expected.iter().map(Alternative::describe).collect();
    described.dedup();
    Some(Flaw::value(format!("{key} must be {}", described.join(" or ")), fix))
}

/// `None` for a type that says too little to check.
fn alternatives(value_type: &str) -> Option<Vec<Alternative<'_>>> {
    if let Some(only) = alternative(value_type).filter(|only| !matches!(only, Alternative::Word(_))) {
        return Some(vec![only]);
    }
    let unwrapped = |(open, close)| value_type.strip_prefix(open)?.strip_suffix(close);
    let inside = [('[', ']'), ('{', '}')].into_iter().find_map(unwrapped);
    // `<a|b>` is one group, and `<a>|<b>` is two.
    let inside = inside.or(unwrapped(('<', '>')).filter(|inside| !inside.contains(['<', '>'])));
    let parts: Vec<&str> = split_alternatives(inside.unwrap_or(value_type));
    if parts.len() < 2 {
        return None;
    }
    let mut found: Vec<Alternative> = parts.into_iter().map(alternative).collect::<Option<_>>()?;
    let is_word = |word| found.contains(&Alternative::Word(word));
    if [["0", "1"], ["true", "false"], ["yes", "no"], ["on", "off"]].iter().any(|pair| pair.iter().all(|w| is_word(w)))
    {
        found.retain(|alternative| !matches!(alternative, Alternative::Word(word) if is_boolean(word)));
        found.insert(0, Alternative::Boolean);
    }
    Some(found)
}

/// At each `|` that is not in a list of units.
fn split_alternatives(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = move |c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == '|' && depth == 0
    };
    text.split(is_separator).map(str::trim).collect()
}

fn alternative(text: &str) -> Option<Alternative<'_>> {
    let Some((name, rest)) = text.strip_prefix('<').and_then(|text| text.split_once('>')) else {
        let word = text.split(":<").next()?;
        let is_word = !word.is_empty()
            && text.matches('<').count() < 2
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-. ".contains(c));
        return if is_word { Some(Alternative::Word(text)) } else { None };
    };
    let is_integer = name.rsplit([' ', '_']).next().is_some_and(|noun| ["integer", "int"].contains(&noun));
    match (name, rest) {
        ("boolean" | "bool" | "Boolean", "") => Some(Alternative::Boolean),
        ("regular expression" | "regex", "") => Some(Alternative::Regex),
        (_, "") if is_integer && name.split(' ').count() > 1 && !name.contains(" or ") => {
            Some(Alternative::NotNegative)
        }
        (_, "") if is_integer => Some(Alternative::Integer),
        _ if is_integer => Some(Alternative::WithUnit(rest.strip_prefix('[')?.strip_suffix(']')?)),
        _ => None,
    }
}

impl Alternative<'_> {
    fn accepts(&self, value: &str) -> bool {
        let is_number = |text: &str| text.parse::<f64>().is_ok() && text.ends_with(|c: char| c.is_ascii_digit());
        match self {
            Alternative::Boolean => is_boolean(value),
            Alternative::Integer => is_number(value),
            Alternative::NotNegative => is_number(value) && (!value.starts_with('-') || value == "-1"),
            // Splunk takes longer names for a unit than the spec lists, as in `30sec`.
            Alternative::WithUnit(units) => {
                let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
                let written = value[number.len()..].to_lowercase();
                let fits =
                    |unit: &str| unit.eq_ignore_ascii_case(&written) || unit.len() == 1 && written.starts_with(unit);
                is_number(number.trim_end()) && (written.is_empty() || units.split('|').map(str::trim).any(fits))
            }
            Alternative::Regex => true,
            Alternative::Word(word) => match word.split_once(":<") {
                Some((prefix, _)) => value.starts_with(prefix),
                None => word.eq_ignore_ascii_case(value),
            },
        }
    }

    fn describe(&self) -> String {
        match self {
            Alternative::Boolean => "true or false".to_owned(),
            Alternative::Integer => "a whole number".to_owned(),
            Alternative::NotNegative => "a whole number that is not negative".to_owned(),
            Alternative::WithUnit(units) => format!("a number with a unit ({units})"),
            Alternative::Regex => "a regular expression".to_owned(),
            Alternative::Word(word) => (*word).to_owned(),
        }
    }
}

/// Whether the paragraph gives this value in quotes, or a value of its form as the default.
fn mentions(prose: &str, value: &str) -> bool {
    let mut defaults = prose.split("Default:").skip(1).filter_map(|rest| rest.split_whitespace().next());
    prose.contains(&format!("\"{value}\""))
        || prose.contains(&format!("'{value}'"))
        || defaults.any(|default| form(default.as_bytes()) == form(value.as_bytes()))
}

/// All numbers with a unit have one form, so that `7d` vouches for `12h`. A word is its own form.
fn form(value: &[u8]) -> Vec<u8> {
    let unit = value.trim_start_with(|c| c.is_ascii_digit());
    if unit.len() < value.len() && !unit.is_empty() && unit.iter().all(u8::is_ascii_alphabetic) {
        return b"1 unit".to_vec();
    }
    value.to_ascii_lowercase()
}

pub fn deprecation(setting: &Setting, declarations: &[&Declaration]) -> Option<Flaw> {
    let mut deprecations = declarations.iter().map(|found| if found.is_pattern() { None } else { found.deprecation() });
    let successor = deprecations.next()??.successor;
    if deprecations.any(|other| other.is_none()) {
        return None;
    }
    let message = format!("{} says that {} is deprecated", declarations[0].origin, setting.key);
    let file_of = |key: &str| Some(&setting.stanza.get(key.as_bytes())?.origin.file);
    Some(match successor {
        // Both are set where one file serves old and new versions of Splunk.
        Some(successor) if file_of(&successor) == file_of(setting.key) => {
            let fix = format!("{successor} is set too; keep one of them, unless older versions read this file");
            Flaw::new(Code::DeprecatedKey, message, fix).rated(Severity::Note)
        }
        Some(successor) => Flaw::new(Code::DeprecatedKey, message, format!("use {successor}")),
        None => {
            Flaw::new(Code::DeprecatedKey, message, "see there whether it still has an effect").rated(Severity::Note)
        }
    })
}
