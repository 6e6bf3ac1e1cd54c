//! Ansible's own mistakes: files that are not read, ties between groups, and variables that a play shadows.

use super::Ansible;
use super::inventory::Inventory;
use super::ladder::vars_roots;
use super::playbook::{self, Level};
use super::vars_files::{EXTENSIONS, Folder, files_under, read_data};
use crate::model::{Diagnostic, Document, KeyPath, Map, Node, Origin, Result, Syntax, Text, nearest};
use crate::source::{Kind, Reader, join};
use crate::system::Cause;

const MAX_OTHER_FILES: usize = 5;
/// Each suggestion is a comparison with every host, and more unread files than this are no misspellings.
const MAX_SUGGESTIONS: usize = 100;

fn folders(ansible: &Ansible, reader: &Reader) -> Result<Vec<std::sync::Arc<Folder>>> {
    let (beside_inventory, beside_playbook) = vars_roots(ansible, reader)?;
    beside_inventory
        .iter()
        .chain(&beside_playbook)
        .flat_map(|root| ["group_vars", "host_vars"].map(|name| Folder::load(reader, &join(root, name))))
        .collect()
}

pub fn run(ansible: &Ansible, reader: &Reader) -> Result<Vec<Diagnostic>> {
    let (inventory, mut findings) = (Inventory::load(ansible, reader)?, Vec::new());
    findings.extend_from_slice(&inventory.warnings);
    for folder in folders(ansible, reader)? {
        for entry in folder.entries.keys().filter(|entry| !entry.starts_with('.')) {
            findings.extend(unread(&inventory, &folder, entry, findings.len() < MAX_SUGGESTIONS));
        }
    }
    let plays =
        ansible.playbook.as_ref().map(|path| playbook::load(ansible, reader, path)).transpose()?.unwrap_or_default();
    for (host, name) in inventory.hosts.keys().enumerate() {
        // A host that fails is reported with the other views.
        let Ok(document) = ansible.document(reader, &join("hosts", &super::to_file_name(name))) else { continue };
        find_ties(name, &mut KeyPath::new(), &document.root, &mut findings);
        for (play, _) in playbook::targeting(&plays, &inventory, host).into_iter().filter(|(_, is_sure)| *is_sure) {
            for definition in play.definitions.iter().filter(|definition| {
                definition.scope.covers_play() && !definition.depends_on_run && definition.level > Level::RoleDefaults
            }) {
                for (key, shadow) in definition.vars.children() {
                    let Some(own) = document
                        .root
                        .child(&*key)
                        .filter(|own| !playbook::is_extra_var(own) && own.origin != shadow.origin)
                    else {
                        continue;
                    };
                    let message = format!(
                        "{} never sees this {key}, because {} always shadows it ({})",
                        play.name,
                        shadow.origin,
                        definition.level.label()
                    );
                    findings.push(Diagnostic::warning(
                        "shadowed-in-play",
                        own.origin.clone(),
                        message,
                        "if this one is meant to win, move the play's value to a role's defaults",
                    ));
                }
            }
        }
    }
    Ok(findings)
}

fn find_ties(host: &str, path: &mut KeyPath, node: &Node, findings: &mut Vec<Diagnostic>) {
    if let Some((loser, reason)) =
        node.losers().next().filter(|(loser, reason)| reason.is_by_name() && loser.value != node.value)
    {
        let key = Syntax::Nested.spell(path);
        let message = format!("on {host}, {key} beats a different value at {} only because {reason}", loser.origin);
        let fix = "set ansible_group_priority in the inventory, or make one group the other's child";
        findings.push(Diagnostic::warning("name-order", node.origin.clone(), message, fix));
    }
    for (key, child) in node.as_map().into_iter().flat_map(Map::own) {
        path.push(key.name.clone());
        find_ties(host, path, child, findings);
        path.pop();
    }
}

/// Why Ansible does not read an entry of group_vars or host_vars, if it does not.
fn unread(inventory: &Inventory, folder: &Folder, entry: &str, suggests: bool) -> Option<Diagnostic> {
    let (kind, is_groups) = if folder.path.ends_with("group_vars") { ("group", true) } else { ("host", false) };
    let exists = |name: &&str| {
        if is_groups {
            inventory.groups.contains_key(*name)
        } else {
            inventory.hosts.contains_key(*name) || *name == "localhost"
        }
    };
    let mut stems = EXTENSIONS.into_iter().filter_map(|extension| entry.strip_suffix(extension));
    let origin = Origin::new(join(&folder.path, entry), 0);
    let Some(name) = stems.clone().find(exists) else {
        let stem = stems.next_back()?;
        let near =
            || if is_groups { nearest(stem, inventory.groups.keys()) } else { nearest(stem, inventory.hosts.keys()) };
        let fix = suggests
            .then(near)
            .flatten()
            .map_or("delete it, unless another inventory uses it".into(), |near| format!("did you mean {near}?"));
        return Some(Diagnostic::warning(
            "unread-file",
            origin,
            format!("the inventory has no {kind} {stem}, so this is never read"),
            fix,
        ));
    };
    let (first, _) = folder.candidates(name).next().filter(|(first, _)| *first != entry)?;
    Some(Diagnostic::warning(
        "hidden-file",
        origin,
        format!("Ansible reads only {first} for the {kind} {name}, so this is never read"),
        "merge the two",
    ))
}

/// The vars files that set a key, but that this view does not read.
pub fn where_else(ansible: &Ansible, reader: &Reader, document: &Document, key: &[Text]) -> Result<Vec<Cause>> {
    let (inventory, mut causes) = (Inventory::load(ansible, reader)?, Vec::new());
    for folder in folders(ansible, reader)? {
        for (entry, kind) in &folder.entries {
            let path = join(&folder.path, entry);
            let files =
                if *kind == Kind::Folder { files_under(reader, &path, 0).unwrap_or_default() } else { vec![path] };
            for file in files.iter().filter(|file| !document.reveals.iter().any(|read| **read == ***file)) {
                let Some(origin) = read_data(reader, file)
                    .ok()
                    .flatten()
                    .and_then(|data| Some(data.0.as_ref()?.root.descend(key)?.origin.clone()))
                else {
                    continue;
                };
                let why = unread(&inventory, &folder, entry, false)
                    .map_or("that file is for other hosts".into(), |finding| finding.message);
                causes.push(Cause { origin: Some(origin), message: format!("it is set here, but {why}") });
            }
        }
    }
    causes.sort_by_key(|cause| cause.message.ends_with("other hosts"));
    causes.truncate(MAX_OTHER_FILES);
    Ok(causes)
}
