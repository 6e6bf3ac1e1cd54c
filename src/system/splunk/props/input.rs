//! Which inputs take a source, since an input's sourcetype beats the one that props.conf would give.

use std::cmp::Reverse;
use std::time::Instant;

use super::super::confs::is_true;
use super::super::links::regex::search;
use super::pattern::{OUT_OF_TIME, Pattern, left_out};
use crate::model::{Diagnostic, Document, Node};

pub struct Input<'a> {
    pub name: String,
    pub sourcetype: Option<&'a Node>,
}

/// The enabled inputs that take `source`, with the most specific first.
pub fn taking<'a>(
    inputs: &'a Document,
    source: &str,
    is_windows: bool,
    deadline: Instant,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Input<'a>> {
    let mut found = Vec::new();
    for (name, stanza) in inputs.top().iter() {
        let name = name.name.lossy();
        if setting(stanza, "disabled").is_some_and(is_true) {
            continue;
        }
        match takes(&name, stanza, source, is_windows, deadline) {
            Ok(false) => {}
            Ok(true) => {
                let sourcetype = stanza.child("sourcetype").filter(|node| node.as_str() != Some(""));
                found.push(Input { name: name.into_owned(), sourcetype });
            }
            Err(cause) => warnings.push(left_out(&name, stanza, &cause)),
        }
    }
    found.sort_by_key(|input| Reverse(input.name.len()));
    found
}

fn setting<'a>(stanza: &'a Node, key: &str) -> Option<&'a str> {
    stanza.child(key)?.as_str().filter(|value| !value.is_empty())
}

fn takes(name: &str, stanza: &Node, source: &str, is_windows: bool, deadline: Instant) -> Result<bool, String> {
    let Some((scheme, target)) = name.split_once("://") else { return Ok(false) };
    if let Some(given) = setting(stanza, "source") {
        return Ok(given.strip_prefix("source::").unwrap_or(given) == source);
    }
    let port = target.rsplit(':').next().unwrap_or(target);
    match scheme {
        "monitor" | "batch" if Instant::now() > deadline => Err(OUT_OF_TIME.to_owned()),
        "monitor" | "batch" => takes_file(target, stanza, source, is_windows),
        "tcp" | "udp" => Ok(source == format!("{scheme}:{port}")),
        "script" => Ok(source == target),
        _ => Ok(source == name || source == format!("{scheme}:{target}")),
    }
}

/// A path takes the file that it names, and every file below the folder that it names.
fn takes_file(path: &str, stanza: &Node, source: &str, is_windows: bool) -> Result<bool, String> {
    let with_slashes = |path: &str| if is_windows { path.replace('\\', "/").to_lowercase() } else { path.to_owned() };
    let (path, file) = (with_slashes(path), with_slashes(source));
    let path = path.trim_end_matches('/');
    let is_recursive = setting(stanza, "recursive").is_none_or(is_true);
    let is_below = if path.contains('*') || path.contains("...") {
        // `/.../` also stands for no folder at all.
        let below = if is_recursive { "(/...)?" } else { "(/*)?" };
        let pattern = path.replace('$', r"\$").replace("/.../", "/(.../)?") + below;
        Pattern::source(&pattern, false).matches(&file)?
    } else {
        match file.strip_prefix(path) {
            Some("") => true,
            Some(rest) => rest.strip_prefix('/').is_some_and(|rest| is_recursive || !rest.contains('/')),
            None => false,
        }
    };
    let is_listed = |key| setting(stanza, key).map(|regex| search(regex, source)).transpose();
    Ok(is_below && is_listed("whitelist")? != Some(false) && is_listed("blacklist")? != Some(true))
}
