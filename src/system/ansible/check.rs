//! Ansible's own mistakes: files and values that nothing uses, ties between groups, and variables that a play shadows.

use foldhash::HashMap;

use super::inventory::Inventory;
use super::invocation::Invocation;
use super::ladder::is_extra_var;
use super::level::Level;

use super::setup::Setup;
use super::unread::{OwnerKind, Unread, VarsEntry, vars_entries};
use super::uses::Uses;
use super::vars_files::read_data;
use super::{playbook, sources, undefined, views};
use crate::model::{Code, Diagnostic, Document, KeyPath, Map, Node, Origin, Result, Severity, Syntax, nearest};
use crate::source::{Reader, split};
use crate::system::merge::losers::{Loser, Losers};

/// Each suggestion is a comparison with every host, and more unread files than this are no misspellings.
const MAX_SUGGESTIONS: usize = 100;

pub fn run(invocation: &Invocation, reader: &Reader) -> Result<Vec<Diagnostic>> {
    let (setup, inventory) = (Setup::load(invocation, reader)?, sources::load(invocation, reader)?);
    let mut findings = [&inventory.warnings[..], &inventory.findings].concat();
    findings.extend(undefined::findings(invocation, reader)?);
    let (mut losers, mut saw_every_host) = (Losers::default(), true);
    for (host, name) in inventory.hosts.keys().enumerate() {
        // A host that fails is reported with the other views.
        let Ok(document) = views::document(invocation, reader, &views::host_path(name)) else {
            saw_every_host = false;
            continue;
        };
        losers.add(&document);
        // In an inventory file, a group's priority never becomes a variable.
        if let Some(priority) = document.root.child("ansible_group_priority") {
            let message = "here ansible_group_priority is an ordinary variable, and orders no group";
            let fix = "move it to the group's vars in the inventory file";
            findings.push(Diagnostic::warning(Code::MisplacedPriority, priority.origin.clone(), message, fix));
        }
        find_ties(name, &mut KeyPath::new(), &document.root, &mut findings);
        for play in playbook::for_host(invocation, reader, host)?.plays.iter().filter(|play| play.is_sure) {
            find_shadows(play, &document, &mut findings);
        }
    }
    let uses = super::files::uses(invocation, reader)?;
    if uses.is_open {
        // A source that was left out has a finding of its own.
        if !inventory.is_incomplete {
            let origin = Origin::new(uses.opened_by.as_deref().unwrap_or("."), 0);
            let message = "what this loads can't be told from files, so no vars file or value is reported as unused";
            let fix =
                "write out the folder in each name under vars_files and include_vars, and make all files readable";
            findings.push(Diagnostic::warning(Code::UnfollowedUse, origin, message, fix).rated(Severity::Note));
        }
        return Ok(findings);
    }
    let entries = vars_entries(&setup, reader, &inventory)?;
    find_unread(reader, &inventory, &uses, &entries, &mut findings);
    if saw_every_host {
        let judge = Judge::new(&setup, &inventory, &uses, &entries);
        let dead = losers.everywhere(reader).into_iter().filter(|loser| judge.is_dead(loser));
        findings.extend(dead.map(|loser| loser.finding));
    }
    Ok(findings)
}

/// Whether a play or another inventory may give this entry to a host that we do not see.
fn may_reach_others(uses: &Uses, entry: &VarsEntry) -> bool {
    let is_made = match entry.kind {
        OwnerKind::Group => uses.makes_group(&entry.owner) || entry.owner == "all" && uses.has_extra_hosts,
        OwnerKind::Host => uses.makes_host(&entry.owner),
    };
    let mut sharing = uses.others.iter().filter(|other| entry.is_beside_playbook || !other.has_own_vars);
    is_made || sharing.any(|other| other.inventory.is_incomplete || entry.kind.is_in(&other.inventory, &entry.owner))
}

/// Decides whether a value that loses on every host is of no use to anything else either.
struct Judge<'a> {
    inventory: &'a Inventory,
    uses: &'a Uses,
    setup: &'a Setup,
    entry_of: HashMap<&'a str, &'a VarsEntry>,
    /// Whether a play may put a host into a group of the inventory, or below one.
    groups_may_grow: bool,
}

impl<'a> Judge<'a> {
    fn new(setup: &'a Setup, inventory: &'a Inventory, uses: &'a Uses, entries: &'a [VarsEntry]) -> Judge<'a> {
        let mut entry_of = HashMap::default();
        for entry in entries {
            entry_of.extend(entry.files.iter().map(|(file, _)| (file.as_str(), entry)));
        }
        let groups_may_grow = inventory.groups.keys().any(|name| uses.makes_group(name));
        Judge { inventory, uses, setup, entry_of, groups_may_grow }
    }

    fn is_dead(&self, loser: &Loser) -> bool {
        let file = &loser.finding.origin.file;
        let entry = self.entry_of.get(file.as_str());
        let is_used = match entry {
            Some(entry) => {
                self.uses.names(file)
                    || may_reach_others(self.uses, entry)
                    || entry.kind == OwnerKind::Group && self.groups_may_grow
            }
            // It is in an inventory file, where it may be a variable of `all`, or in a file given with -e.
            None => self.uses.has_extra_hosts || self.groups_may_grow || !self.inventory.files.contains(file),
        };
        let is_beside_playbook = entry.is_some_and(|entry| entry.is_beside_playbook);
        // What is given with -e, or lies beside one folder of playbooks, is not there on every run.
        let is_always_there = |winner: &str| match self.entry_of.get(winner) {
            Some(entry) => !entry.is_beside_playbook || is_beside_playbook || self.setup.beside_playbook.is_empty(),
            None => self.inventory.files.iter().any(|file| file == winner),
        };
        !is_used && loser.beaten_by.iter().all(|winner| is_always_there(winner))
    }
}

fn find_unread(
    reader: &Reader,
    inventory: &Inventory,
    uses: &Uses,
    entries: &[VarsEntry],
    findings: &mut Vec<Diagnostic>,
) {
    let mut suggestions = 0;
    for entry in entries {
        let finding = |code, path: &str, unread, fix: String| {
            Diagnostic::warning(
                code,
                Origin::new(path, 0),
                format!("{}, so this is never read", entry.reason(unread)),
                fix,
            )
        };
        let is_named = uses.names(&entry.path) || entry.files.iter().any(|(file, _)| uses.names(file));
        match &entry.unread {
            Some(Unread::NoSuchOwner) if is_named || may_reach_others(uses, entry) || is_prose(&entry.path) => {}
            Some(unread @ Unread::NoSuchOwner) => {
                suggestions += 1;
                let names = if suggestions <= MAX_SUGGESTIONS { entry.kind.names(inventory) } else { Vec::new() };
                let other = if entry.kind == OwnerKind::Host { OwnerKind::Group } else { OwnerKind::Host };
                let fix = match nearest(&entry.owner, names) {
                    _ if other.is_in(inventory, &entry.owner) => {
                        format!("that is a {other}, so move this to {other}_vars")
                    }
                    Some(near) if near.eq_ignore_ascii_case(&entry.owner) => {
                        format!("letter case counts, so name it {near}")
                    }
                    Some(near) => format!("did you mean {near}?"),
                    None => {
                        format!("add the {}, or delete this if no inventory outside the repository has it", entry.kind)
                    }
                };
                findings.push(finding(Code::UnreadFile, &entry.path, unread, fix));
            }
            Some(Unread::HiddenBy(_)) if is_named => {}
            Some(unread @ Unread::HiddenBy(_)) => {
                findings.push(finding(Code::HiddenFile, &entry.path, unread, "merge the two".into()));
            }
            Some(Unread::SkippedName) | None => {
                for (file, unread) in &entry.files {
                    if let Some(unread) = unread
                        && !uses.names(file)
                        && holds_variables(reader, file)
                    {
                        findings.push(finding(
                            Code::UnreadFile,
                            file,
                            unread,
                            "if it is meant to count, rename it".into(),
                        ));
                    }
                }
            }
        }
    }
}

fn is_prose(path: &str) -> bool {
    path.ends_with(".md") || split(path).1.starts_with("README")
}

fn holds_variables(reader: &Reader, path: &str) -> bool {
    let Ok(Some(data)) = read_data(reader, path) else { return false };
    !is_prose(path) && data.plain().is_none_or(|data| data.root.as_map().is_some())
}

fn find_shadows(play: &playbook::HostPlay, document: &Document, findings: &mut Vec<Diagnostic>) {
    for definition in &play.definitions {
        if !definition.holds_throughout() || definition.level == Level::RoleDefaults {
            continue;
        }
        for (key, shadow) in definition.vars.children() {
            let Some(own) = document.root.child(&*key) else { continue };
            if is_extra_var(own) || own.origin == shadow.origin {
                continue;
            }
            let (play, level) = (&play.name, definition.level);
            let message =
                format!("{play} never sees this {key}, because {} always shadows it ({level})", shadow.origin);
            let fix = "if this one is meant to win, move the play's value to a role's defaults";
            findings.push(Diagnostic::warning(Code::ShadowedInPlay, own.origin.clone(), message, fix));
        }
    }
}

fn find_ties(host: &str, path: &mut KeyPath, node: &Node, findings: &mut Vec<Diagnostic>) {
    if let Some((loser, reason)) = node.loser_by_name() {
        let key = Syntax::Nested.spell(path);
        let message = format!("on {host}, {key} beats a different value at {} only because {reason}", loser.origin);
        let fix = "set ansible_group_priority in the inventory, or make one group the other's child";
        findings.push(Diagnostic::warning(Code::NameOrder, node.origin.clone(), message, fix));
    }
    for (key, child) in node.as_map().into_iter().flat_map(Map::own) {
        path.push(key.name.clone());
        find_ties(host, path, child, findings);
        path.pop();
    }
}
