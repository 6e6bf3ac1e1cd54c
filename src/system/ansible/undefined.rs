//! Jinja names that nothing in the project defines.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::invocation::Invocation;
use super::jinja::Doubt;
use super::repository::{Repository, is_in_folder_named};
use super::setup::Setup;
use super::{evaluated, files, playbook, sources, vars_files, views};
use crate::model::{Code, Diagnostic, Node, Origin, Result, nearest};
use crate::source::Reader;

/// Why no name can be called undefined in this project, in words that follow "since".
pub fn obstacle(invocation: &Invocation, reader: &Reader) -> Result<Option<String>> {
    let uses = files::uses(invocation, reader)?;
    let repository = Repository::list(&*Setup::load(invocation, reader)?, reader, invocation.playbook.as_deref());
    for path in repository.files.iter().filter(|path| !is_in_folder_named(path, &["files", "templates"])) {
        // One that only some hosts' views read is known to the evaluation of those views.
        let is_for_views = is_in_folder_named(path, &["group_vars", "host_vars"]) && !uses.names(path);
        let may_hold_vars = matches!(sources::extension_of(path), None | Some("yml" | "yaml" | "json" | "vault"));
        if may_hold_vars
            && !is_for_views
            && matches!(reader.read(path), Ok(Some(bytes)) if vars_files::is_encrypted(&bytes))
        {
            return Ok(Some(format!("{path} is encrypted")));
        }
    }
    let playbooks = playbook::of_project(invocation, reader)?;
    let missing = playbooks.iter().flat_map(|playbook| &playbook.plays).find_map(|play| play.missing_roles.first());
    Ok(missing.map(|role| format!("the role {role} is not here")))
}

pub fn findings(invocation: &Invocation, reader: &Reader) -> Result<Vec<Diagnostic>> {
    let mut needed: BTreeMap<String, BTreeSet<Origin>> = BTreeMap::new();
    let mut known = BTreeSet::new();
    for name in sources::load(invocation, reader)?.hosts.keys() {
        let Ok(evaluated) = evaluated::load(invocation, reader, &views::host_path(name)) else { continue };
        for (origin, doubt) in &evaluated.doubts {
            if let Doubt::Undefined(name) = doubt
                && !name.contains('.')
                && mentions(&evaluated.document.root, origin, name)
                && needed.entry(name.to_string()).or_default().insert(origin.clone())
            {
                known.extend(evaluated.document.root.children().map(|(name, _)| name.to_string()));
            }
        }
    }
    if needed.is_empty() || obstacle(invocation, reader)?.is_some() {
        return Ok(Vec::new());
    }
    for path in Repository::list(&*Setup::load(invocation, reader)?, reader, invocation.playbook.as_deref()).files {
        if let Ok(Some(text)) = reader.read_text(&path) {
            needed.retain(|name, _| !may_define(&text, name));
        }
    }
    let mut findings = Vec::new();
    for (name, origins) in needed {
        let message = format!("nothing in this project defines {name}, so a task that uses this value fails");
        let fix = match nearest(&name, &known) {
            Some(near) => format!("did you mean {near}?"),
            None => "define it, or give it a default, unless every run passes it with -e".to_owned(),
        };
        findings.extend(
            origins.into_iter().map(|origin| Diagnostic::warning(Code::UndefinedVariable, origin, &message, &fix)),
        );
    }
    Ok(findings)
}

/// A value that fails only through another value is not the one to mend.
fn mentions(node: &Node, origin: &Origin, name: &str) -> bool {
    node.origin == *origin && node.as_text().is_some_and(|text| occurrences(text, name).next().is_some())
        || node.own_children().any(|child| mentions(child, origin, name))
}

/// What stands before and after each use of the whole word.
fn occurrences<'a>(text: &'a [u8], name: &'a str) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
    let is_in_a_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let sides = text.find_iter(name).map(|at| (&text[..at], &text[at + name.len()..]));
    sides.filter(move |(before, after)| !is_in_a_word(before.last()) && !is_in_a_word(after.first()))
}

/// Every doubt counts: `name:`, `name=`, `register: name`, and a test that shows the name to be expected from outside.
fn may_define(text: &[u8], name: &str) -> bool {
    let is_filler = |c: char| " \t'\"".contains(c);
    occurrences(text, name).any(|(before, after)| {
        let (before, after) = (before.trim_end_with(is_filler), after.trim_start_with(is_filler));
        let follows = [":", "=", "is defined", "is not defined", "is undefined"];
        follows.iter().any(|word| after.starts_with_str(word)) || before.ends_with(b":") || before.ends_with(b"for")
    })
}
