//! Stanzas whose name is malformed, or that lack a key which they can't do without.

use foldhash::HashMap;

use super::{Flaw, is_template};
use crate::model::{Code, Diagnostic, Map, Origin, Severity};
use crate::system::splunk::confs::{INPUTS, PROPS, TRANSFORMS, is_true};
use crate::system::splunk::links::spl::split_arity;
use crate::system::splunk::links::table::value_in;
use crate::system::splunk::metadata::encode;
use crate::system::splunk::props::pattern_flaw;

const INDEX_PATHS: [&str; 3] = ["homePath", "coldPath", "thawedPath"];

pub fn check(conf: &str, name: &str, stanza: &Map) -> Option<Flaw> {
    let is_unset = |key: &str| value_in(stanza, key).is_empty();
    let lacks =
        |key: &str| Some(Flaw::new(Code::IncompleteStanza, format!("[{name}] has no {key}"), format!("add {key}")));
    if name == "default" || conf != PROPS && is_template(name) || is_true(value_in(stanza, "disabled")) {
        return None;
    }
    match conf {
        PROPS => {
            let message =
                format!("[{name}] matches nothing, because PCRE2 refuses its pattern: {}", pattern_flaw(name)?);
            Some(Flaw::new(Code::BadPattern, message, "correct the pattern; a backslash is written \\\\"))
        }
        "tags" => tagged_field(name),
        INPUTS => port(name),
        "outputs" if name.starts_with("tcpout:") && is_unset("server") && is_unset("indexerDiscovery") => {
            lacks("server")
        }
        "authorize" if name.starts_with("role_") && name.contains(|c: char| c.is_uppercase() || " :;/".contains(c)) => {
            let message = format!("[{name}] is no name for a role, which has no capitals, spaces, colons or slashes");
            Some(Flaw::new(Code::BadStanza, message, "rename it, here and wherever it is used"))
        }
        "indexes" if is_index(name, stanza) => index_name(name).or_else(|| {
            // One with none of them only adjusts an index that is defined elsewhere.
            let has_one = INDEX_PATHS.iter().any(|key| stanza.get_own(key.as_bytes()).is_some());
            if has_one { lacks(INDEX_PATHS.into_iter().find(|key| is_unset(key))?) } else { None }
        }),
        "macros" if split_arity(name).1 > 0 && is_unset("args") && value_in(stanza, "definition").contains('$') => {
            lacks("args")
        }
        TRANSFORMS if value_in(stanza, "external_type") == "kvstore" && is_unset("fields_list") => lacks("fields_list"),
        _ => None,
    }
}

fn port(input: &str) -> Option<Flaw> {
    let (scheme, address) = input.split_once(':')?;
    let port = address.rsplit([':', '/']).next()?;
    if !["tcp", "udp", "splunktcp", "tcp-ssl", "splunktcp-ssl"].contains(&scheme) || port.parse::<u16>().is_ok() {
        return None;
    }
    Some(Flaw::new(Code::BadStanza, format!("[{input}] does not end in a port"), "end it with a number up to 65535"))
}

fn is_index(name: &str, stanza: &Map) -> bool {
    name != "default" && !name.contains(':') && stanza.get_own(b"vix.provider").is_none()
}

fn index_name(name: &str) -> Option<Flaw> {
    if name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "_-".contains(c)) {
        return None;
    }
    let message = format!("[{name}] is no name for an index, which has only lower-case letters, digits, _ and -");
    Some(Flaw::new(Code::BadStanza, message, "rename it, here and wherever it is used"))
}

fn tagged_field(name: &str) -> Option<Flaw> {
    let Some((field, value)) = name.split_once('=') else {
        let message = format!("[{name}] tags nothing, because it is not field=value");
        return Some(Flaw::new(Code::BadStanza, message, "name the field too, as in [eventtype=login] or [host=web1]"));
    };
    if !name.contains([' ', '"']) && !value.contains('=') {
        return None;
    }
    let fix = format!("write [{}={}]", field.trim(), encode(value.trim().trim_matches('"').as_bytes()));
    Some(Flaw::new(Code::BadStanza, format!("[{name}] must have its value percent-encoded, with no spaces"), fix))
}

/// The folders that the indexes seen so far use, each with its index, key and line.
#[derive(Default)]
pub struct IndexPaths(HashMap<String, (String, Origin)>);

impl IndexPaths {
    /// An index that was copied from another shares all its paths, and gets one finding.
    pub fn add(&mut self, name: &str, stanza: &Map) -> Option<Diagnostic> {
        let mut finding = None;
        if !is_index(name, stanza) || is_true(value_in(stanza, "disabled")) {
            return None;
        }
        for key in INDEX_PATHS {
            let Some(node) = stanza.get(key.as_bytes()) else { continue };
            let path = value_in(stanza, key).replace("$_index_name", name).replace('\\', "/");
            let user = (format!("{key} of [{name}]"), node.origin.clone());
            if !path.is_empty()
                && let Some(other) = self.0.insert(path.trim_end_matches('/').to_owned(), user.clone())
            {
                let [(first, defined), (second, copied)] = in_written_order(other, user);
                let message = format!("{second} is the same folder as {first} at {defined}, so splunkd will not start");
                let fix = "give each index folders of its own; $_index_name stands for its name";
                finding
                    .get_or_insert(Diagnostic::warning(Code::SharedPath, copied, message, fix).rated(Severity::Error));
            }
        }
        finding
    }
}

/// The later line is taken for the copy, and Splunk's own defaults never are.
fn in_written_order(one: (String, Origin), other: (String, Origin)) -> [(String, Origin); 2] {
    let mut both = [one, other];
    both.sort_by_key(|(_, origin)| (!origin.file.ends_with("system/default/indexes.conf"), origin.clone()));
    both
}
