//! Which inputs take a source, since an input's sourcetype beats the one that props.conf would give.

use std::cmp::Reverse;
use std::time::Instant;

use super::super::confs::is_true;
use super::super::links::regex::search;
use super::pattern::{OUT_OF_TIME, Pattern, left_out};
use crate::model::{Diagnostic, Document, Node};

/// An input's `source` setting changes the first of these, and not the second.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Source(&'a str),
    File(&'a str),
}

pub struct Input<'a> {
    pub name: String,
    pub stanza: &'a Node,
    /// The key that keeps it from taking the source.
    pub refused_by: Option<&'static str>,
}

impl<'a> Input<'a> {
    pub fn sourcetype(&self) -> Option<&'a Node> {
        self.stanza.child("sourcetype").filter(|node| node.as_str() != Some(""))
    }
}

enum Verdict {
    Elsewhere,
    Takes,
    RefusedBy(&'static str),
}

/// The inputs whose path or name covers the subject, with the most specific first.
pub fn covering<'a>(
    inputs: &'a Document,
    subject: Subject,
    is_windows: bool,
    deadline: Instant,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Input<'a>> {
    let mut found = Vec::new();
    for (name, stanza) in inputs.top().iter() {
        let (name, is_disabled) = (name.name.lossy(), setting(stanza, "disabled").is_some_and(is_true));
        let refused_by = match judge(&name, stanza, subject, is_windows, deadline) {
            Ok(Verdict::Elsewhere) => continue,
            Ok(_) if is_disabled => Some("disabled"),
            Ok(Verdict::RefusedBy(key)) => Some(key),
            Ok(Verdict::Takes) => None,
            Err(_) if is_disabled => continue,
            Err(cause) => {
                warnings.push(left_out(&name, stanza, &cause));
                continue;
            }
        };
        found.push(Input { name: name.into_owned(), stanza, refused_by });
    }
    found.sort_by_key(|input| Reverse(input.name.len()));
    found
}

fn setting<'a>(stanza: &'a Node, key: &str) -> Option<&'a str> {
    stanza.child(key)?.as_str().filter(|value| !value.is_empty())
}

fn judge(name: &str, stanza: &Node, subject: Subject, is_windows: bool, deadline: Instant) -> Result<Verdict, String> {
    let Some((scheme, target)) = name.split_once("://") else { return Ok(Verdict::Elsewhere) };
    let (Subject::Source(source) | Subject::File(source)) = subject;
    let port = target.rsplit(':').next().unwrap_or(target);
    let takes = match (scheme, subject, setting(stanza, "source")) {
        (_, Subject::Source(_), Some(given)) => given.strip_prefix("source::").unwrap_or(given) == source,
        ("monitor" | "batch", ..) if Instant::now() > deadline => return Err(OUT_OF_TIME.to_owned()),
        ("monitor" | "batch", ..) => return judge_file(target, stanza, source, is_windows),
        ("tcp" | "udp", ..) => source == name || source == format!("{scheme}:{port}"),
        ("script", ..) => source == name || source == target,
        _ => source == name || source == format!("{scheme}:{target}"),
    };
    Ok(if takes { Verdict::Takes } else { Verdict::Elsewhere })
}

/// A path takes the file that it names, and every file below the folder that it names.
fn judge_file(path: &str, stanza: &Node, source: &str, is_windows: bool) -> Result<Verdict, String> {
    let with_slashes = |path: &str| if is_windows { path.replace('\\', "/").to_lowercase() } else { path.to_owned() };
    let (path, file) = (with_slashes(path), with_slashes(source));
    let is_listed = |key| setting(stanza, key).map(|regex| search(regex, source)).transpose();
    Ok(if !is_below(&path, &file, true)? {
        Verdict::Elsewhere
    } else if !setting(stanza, "recursive").is_none_or(is_true) && !is_below(&path, &file, false)? {
        Verdict::RefusedBy("recursive")
    } else if is_listed("blacklist")? == Some(true) {
        Verdict::RefusedBy("blacklist")
    } else if is_listed("whitelist")? == Some(false) {
        Verdict::RefusedBy("whitelist")
    } else {
        Verdict::Takes
    })
}

fn is_below(path: &str, file: &str, is_recursive: bool) -> Result<bool, String> {
    let path = path.trim_end_matches('/');
    if path.contains('*') || path.contains("...") {
        // `/.../` also stands for no folder at all.
        let below = if is_recursive { "(/...)?" } else { "(/*)?" };
        let pattern = path.replace('$', r"\$").replace("/.../", "/(.../)?") + below;
        return Pattern::source(&pattern, false).matches(file);
    }
    Ok(match file.strip_prefix(path) {
        Some("") => true,
        Some(rest) => rest.strip_prefix('/').is_some_and(|rest| is_recursive || !rest.contains('/')),
        None => false,
    })
}
