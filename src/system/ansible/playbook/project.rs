//! All the playbooks of a project, and which of them may load a file.

use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use super::host::targets;
use super::play::{Play, Playbook};
use super::reader::load;
use super::task::items;
use crate::model::{Document, Node, Result, Weigh};
use crate::source::{Kind, Reader, inside, join};
use crate::system::ansible::invocation::Invocation;
use crate::system::ansible::jinja::as_written;
use crate::system::ansible::ladder::is_extra_var;
use crate::system::ansible::level::Level;
use crate::system::ansible::project::is_playbook;
use crate::system::ansible::repository::{Repository, is_in_folder_named};
use crate::system::ansible::setup::Setup;
use crate::system::ansible::sources::{self, extension_of};
use crate::system::ansible::vars_files::read_data;
use crate::system::glob::{self, tidy};
use crate::system::{Cause, Loader};

static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{.*?\}\}").expect("the pattern is valid"));

struct Paths(Vec<String>);

impl Weigh for Paths {
    fn weight(&self) -> usize {
        128 * self.0.len()
    }
}

fn paths(invocation: &Invocation, reader: &Reader) -> Result<Arc<Paths>> {
    reader.cached("", |reader| {
        let mut paths = Repository::list(&*Setup::load(invocation, reader)?, reader, None).files;
        paths.retain(|path| {
            matches!(extension_of(path), Some("yml" | "yaml"))
                && !is_in_folder_named(
                    path,
                    &["roles", "tasks", "handlers", "files", "templates", "tests", "group_vars", "host_vars"],
                )
                && is_playbook(reader, path)
        });
        Ok(Paths(paths))
    })
}

/// One that does not parse is left out, and `check` reports its syntax.
pub fn of_project(invocation: &Invocation, reader: &Reader) -> Result<Vec<Arc<Playbook>>> {
    Ok(paths(invocation, reader)?.0.iter().filter_map(|path| load(invocation, reader, path).ok()).collect())
}

/// The playbooks that may run on a host and give a variable another value than `document` has.
pub fn overriding(
    invocation: &Invocation,
    reader: &Reader,
    host: usize,
    document: &Document,
    name: &[u8],
) -> Result<Option<Cause>> {
    const MAX_NAMED: usize = 3;
    let Some(own) = document.root.child(name).filter(|own| !is_extra_var(own)).map(as_written) else { return Ok(None) };
    let differs = |vars: &Node| vars.child(name).is_some_and(|other| other.value != own.value);
    let (inventory, mut names) = (sources::load(invocation, reader)?, Vec::new());
    let may_target =
        |hosts: &str| targets(Some(&EXPRESSION.replace_all(hosts, "*")), &inventory, host, &[]) != Some(false);
    for path in &paths(invocation, reader)?.0 {
        // Following its roles takes far longer than this look at its own plays.
        let root = read_data(reader, path)?.and_then(|data| Some(data.plain()?.root.clone()));
        let mut patterns = root.iter().flat_map(Node::own_children).flat_map(|play| items(play.child("hosts")));
        if !patterns.any(|pattern| pattern.as_str().is_some_and(may_target)) {
            continue;
        }
        let Ok(playbook) = load(invocation, reader, path) else { continue };
        let sets_it = |play: &Play| {
            let mut stronger = play.definitions.iter().filter(|definition| definition.level != Level::RoleDefaults);
            may_target(&play.written_hosts)
                && (stronger.any(|definition| differs(&definition.vars))
                    || possible_vars_files(reader, play).iter().any(differs))
        };
        if playbook.plays.iter().any(sets_it) {
            names.push(playbook.path.clone());
        }
    }
    if names.len() > MAX_NAMED {
        let more = names.drain(MAX_NAMED..).count();
        names.push(format!("{more} more"));
    }
    let message = format!("{} may give it another value, which --playbook shows", names.join(" or "));
    Ok(if names.is_empty() { None } else { Some(Cause { origin: None, message }) })
}

/// The contents of every file that a play's `vars_files` could name.
fn possible_vars_files(reader: &Reader, play: &Play) -> Vec<Node> {
    let mut contents = Vec::new();
    for entry in &play.vars_files {
        for name in entry.choices.iter().filter_map(Node::as_str) {
            let pattern = EXPRESSION.split(name).map(glob::escape).collect::<Vec<_>>().join("*");
            for folder in &entry.folders {
                let Ok(found) = glob::expand(reader, &tidy(&join(&glob::escape(folder), &pattern)), Kind::File) else {
                    continue;
                };
                contents.extend(
                    found.0.iter().filter_map(|path| Some(read_data(reader, path).ok()??.plain()?.root.clone())),
                );
            }
        }
    }
    contents
}

/// `real_name` follows the links in a path.
pub fn loaders(
    invocation: &Invocation,
    reader: &Reader,
    path: &str,
    real_name: &dyn Fn(&str) -> String,
) -> Result<Vec<Loader>> {
    let inventory = sources::load(invocation, reader)?;
    let playbooks = match &invocation.playbook {
        Some(named) => vec![load(invocation, reader, named)?],
        None => of_project(invocation, reader)?,
    };
    let mut loaders = Vec::new();
    for playbook in playbooks {
        let mut loader = Loader { name: playbook.path.clone(), hosts: Vec::new(), other_hosts: Vec::new() };
        let uses: Vec<(usize, String)> =
            playbook.plays.iter().filter_map(|play| hosts_with(play, path, real_name)).collect();
        for (_, pattern) in &uses {
            // `web_{{ stage }}` is any of several groups, but `{{ target }}` says nothing.
            let widened = EXPRESSION.replace_all(pattern, "*");
            let says_nothing = widened == "*" && pattern != "*";
            let is_picked = |host: &usize| targets(Some(&widened), &inventory, *host, &[]) != Some(false);
            let picked = (0..inventory.hosts.len()).filter(|host| !says_nothing && is_picked(host));
            let names: Vec<String> = picked.map(|host| inventory.host_name(host).to_owned()).collect();
            if names.is_empty() && !loader.other_hosts.contains(pattern) {
                loader.other_hosts.push(pattern.clone());
            }
            loader.hosts.extend(names);
        }
        loader.hosts.sort_unstable();
        loader.hosts.dedup();
        if let Some(templates) = uses.iter().map(|(templates, _)| *templates).min() {
            loaders.push(((templates, playbook.plays.len()), loader));
        }
    }
    // The one that writes out most of the name, and does least else, is most likely the file's own.
    loaders.sort_by_key(|(rank, _)| *rank);
    Ok(loaders.into_iter().map(|(_, loader)| loader).collect())
}

/// If the play may load the file: how many templates its name for the file has, and the hosts that it then runs on.
fn hosts_with(play: &Play, path: &str, real_name: &dyn Fn(&str) -> String) -> Option<(usize, String)> {
    if play.paths.iter().any(|own| inside(path, &real_name(own)).is_some()) {
        return Some((0, play.written_hosts.clone()));
    }
    for entry in play.vars_files.iter().chain(&play.named_at_run) {
        for name in entry.choices.iter().filter_map(Node::as_str) {
            let expressions: Vec<&str> = EXPRESSION.find_iter(name).map(|found| found.as_str()).collect();
            let name = EXPRESSION.replace_all(name, "\0");
            // A name that is all template would match every file.
            if name == "\0" {
                continue;
            }
            for folder in &entry.folders {
                let Some(values) = wildcards(&tidy(&join(&real_name(folder), &name)), path) else { continue };
                // What the expression must be for this file, it also is in the pattern of hosts.
                let fill = |hosts: String, (expression, value): (&&str, &str)| hosts.replace(expression, value);
                return Some((
                    expressions.len(),
                    expressions.iter().zip(values).fold(play.written_hosts.clone(), fill),
                ));
            }
        }
    }
    None
}

/// What each NUL in `pattern` stands for in `path`, within one name.
fn wildcards<'a>(pattern: &str, path: &'a str) -> Option<Vec<&'a str>> {
    let (start, _) = pattern.split_once('\0').unwrap_or((pattern, ""));
    if !path.starts_with(start) {
        return None;
    }
    let parts: Vec<String> = pattern.split('\0').map(regex_lite::escape).collect();
    let found = Regex::new(&format!("^{}$", parts.join("([^/]+)"))).ok()?.captures(path)?;
    Some(found.iter().skip(1).flatten().map(|value| value.as_str()).collect())
}
