//! Ansible's precedence, as far as files decide it: choose the rungs, then merge them.

use arcstr::ArcStr;

use super::Ansible;
use super::inventory::{ALL, Inventory};
use super::vars_files::{self, Folder};
use crate::model::{Diagnostic, Document, Key, Layer, Node, Reason, Result, Syntax, Value};
use crate::source::{Reader, join, split};
use crate::system::merge::{Input, RuleTree, Rules, merge};

pub const EXTRA_VARS: &str = "level 22, extra vars";

const INVENTORY_HOST_VARS: &str = "level 9, inventory host_vars";
const PLAYBOOK_HOST_VARS: &str = "level 10, playbook host_vars";

/// Ansible sets these itself, and ansible-inventory leaves them out.
const RESERVED: &[&str] = &[
    "ansible_async_path",
    "ansible_collection_name",
    "ansible_config_file",
    "ansible_dependent_role_names",
    "ansible_diff_mode",
    "ansible_facts",
    "ansible_forks",
    "ansible_inventory_sources",
    "ansible_limit",
    "ansible_play_batch",
    "ansible_play_hosts",
    "ansible_play_hosts_all",
    "ansible_play_role_names",
    "ansible_playbook_python",
    "ansible_role_name",
    "ansible_role_names",
    "ansible_run_tags",
    "ansible_skip_tags",
    "ansible_verbosity",
    "ansible_version",
    "group_names",
    "groups",
    "hostvars",
    "inventory_dir",
    "inventory_file",
    "inventory_hostname",
    "inventory_hostname_short",
    "play_hosts",
    "playbook_dir",
    "role_name",
    "role_names",
    "role_path",
    "role_uuid",
];

#[derive(Clone, Copy)]
pub enum Subject {
    Host(usize),
    Group(usize),
}

struct Rung {
    file: ArcStr,
    vars: Option<Node>,
    /// With the number that Ansible's manual gives it.
    level: ArcStr,
    /// Whether it is a file of variables, and not a part of an inventory.
    is_file: bool,
    /// Ansible merges within each step, and within each source or group of a step, before it merges across them.
    nesting: [usize; 2],
    group: Option<usize>,
}

struct Ladder<'a> {
    ansible: &'a Ansible,
    reader: &'a Reader<'a>,
    /// Weakest first.
    rungs: Vec<Rung>,
    step: usize,
    warnings: Vec<Diagnostic>,
}

/// The folders that hold the inventories' group_vars, and the playbook's, weakest first. Each is named once.
pub fn vars_roots(ansible: &Ansible, reader: &Reader) -> Result<(Vec<String>, Vec<String>)> {
    let mut roots = Vec::new();
    for path in &ansible.inventories {
        let root = if reader.is_folder(path)? { path } else { split(path).0 };
        roots.retain(|earlier| earlier != root);
        roots.push(root.to_owned());
    }
    if roots == [&*ansible.playbook_dir] {
        return Ok((roots, Vec::new()));
    }
    roots.retain(|root| *root != ansible.playbook_dir);
    Ok((roots, vec![ansible.playbook_dir.clone()]))
}

/// Where a host's own variables go. Ansible reads only one file for a host, so a second would hide it or be hidden.
pub fn host_file(document: &Document, host: &str) -> String {
    let own =
        || document.layers.iter().filter(|layer| [INVENTORY_HOST_VARS, PLAYBOOK_HOST_VARS].contains(&&*layer.level));
    // A host that has no file is listed under its bare name.
    match own().find(|layer| layer.contributes || split(&layer.file).1 != host) {
        Some(existing) => existing.file.to_string(),
        None => own().next().map_or_else(|| format!("host_vars/{host}.yaml"), |absent| format!("{}.yaml", absent.file)),
    }
}

pub fn resolve(ansible: &Ansible, reader: &Reader, inventory: &Inventory, subject: Subject) -> Result<Document> {
    let groups = match subject {
        Subject::Host(host) => inventory.groups_of_host(host),
        Subject::Group(group) => inventory.with_ancestors([group].into()),
    };
    let named =
        |groups: &[usize]| groups.iter().map(|&group| (inventory.group_name(group), Some(group))).collect::<Vec<_>>();
    let (beside_inventory, beside_playbook) = vars_roots(ansible, reader)?;
    let mut ladder = Ladder { ansible, reader, rungs: Vec::new(), step: 0, warnings: inventory.warnings.clone() };
    for groups in [&[ALL][..], &groups] {
        ladder.inline(
            "level 3, group vars in the inventory file",
            groups.iter().map(|&group| (&inventory.groups[group].vars, Some(group))),
        );
    }
    ladder.files("level 4, inventory group_vars/all", &beside_inventory, "group_vars", &named(&[ALL]))?;
    ladder.files("level 5, playbook group_vars/all", &beside_playbook, "group_vars", &named(&[ALL]))?;
    ladder.files("level 6, inventory group_vars", &beside_inventory, "group_vars", &named(&groups))?;
    ladder.files("level 7, playbook group_vars", &beside_playbook, "group_vars", &named(&groups))?;
    if let Subject::Host(host) = subject {
        ladder.inline("level 8, host vars in the inventory file", [(&inventory.hosts[host].vars, None)]);
        ladder.files(INVENTORY_HOST_VARS, &beside_inventory, "host_vars", &[(inventory.host_name(host), None)])?;
        ladder.files(PLAYBOOK_HOST_VARS, &beside_playbook, "host_vars", &[(inventory.host_name(host), None)])?;
    }
    let read = |extra: &Result<Node, String>| {
        extra
            .clone()
            .map_or_else(|file| vars_files::read(ansible, reader, &file, &mut ladder.warnings), |vars| Ok(Some(vars)))
    };
    let extra_vars: Vec<Node> =
        ansible.extra_vars.iter().map(read).filter_map(Result::transpose).collect::<Result<_>>()?;
    ladder.inline(EXTRA_VARS, [(&extra_vars, None)]);
    let merges_hashes =
        ansible.merges_hashes.map_or_else(|| ansible.config(reader).map(|config| config.merges_hashes), Ok)?;
    Ok(ladder.merge(inventory, merges_hashes))
}

impl Ladder<'_> {
    fn inline<'v>(&mut self, level: &str, owners: impl IntoIterator<Item = (&'v Vec<Node>, Option<usize>)>) {
        let level = ArcStr::from(level);
        self.step += 1;
        for (index, (all_vars, group)) in owners.into_iter().enumerate() {
            let rung = |vars: &Node| Rung {
                file: vars.origin.file.clone(),
                vars: Some(vars.clone()),
                level: level.clone(),
                is_file: false,
                nesting: [self.step, index],
                group,
            };
            self.rungs.extend(all_vars.iter().map(rung));
        }
    }

    fn files(&mut self, level: &str, roots: &[String], folder: &str, owners: &[(&str, Option<usize>)]) -> Result<()> {
        let level = ArcStr::from(level);
        self.step += 1;
        for (index, root) in roots.iter().enumerate() {
            let folder = Folder::load(self.reader, &join(root, folder))?;
            for &(name, group) in owners.iter().filter(|_| !folder.entries.is_empty()) {
                let rung = |file: &str, vars| Rung {
                    file: file.into(),
                    vars,
                    level: level.clone(),
                    is_file: true,
                    nesting: [self.step, index],
                    group,
                };
                let files = folder.files_of(self.reader, name)?;
                self.rungs.extend(files.is_empty().then(|| rung(&join(&folder.path, name), None)));
                for file in files {
                    self.rungs
                        .push(rung(&file, vars_files::read(self.ansible, self.reader, &file, &mut self.warnings)?));
                }
            }
        }
        Ok(())
    }

    fn merge(mut self, inventory: &Inventory, merges_hashes: bool) -> Document {
        self.rungs.reverse();
        let present: Vec<(&Rung, &Node)> =
            self.rungs.iter().filter_map(|rung| Some((rung, rung.vars.as_ref()?))).collect();
        let inputs: Vec<Input> = present
            .iter()
            .map(|(rung, root)| Input { root, group: rung.nesting, rank: Some(rung.level.clone()), is_base: false })
            .collect();
        let rules =
            RuleTree { rules: Rules { replaces_maps: !merges_hashes, ..Rules::default() }, ..RuleTree::default() };
        let mut root = merge(&inputs, &rules, |winner, loser| outranks(inventory, present[winner].0, present[loser].0));
        if let Value::Map(map) = &mut root.value {
            map.own_mut().retain(|Key { name, .. }| {
                RESERVED.binary_search_by(|reserved| reserved.as_bytes().cmp(name)).is_err()
            });
            map.own_mut().sort();
        }
        let layers = self.rungs.iter().map(|rung| Layer {
            file: rung.file.clone(),
            level: rung.level.clone(),
            contributes: rung.vars.is_some(),
        });
        let mut document = Document::new(Syntax::Nested, root, layers.collect(), self.warnings);
        // Which groups a host is in shows through the variables that it gets.
        document.reveals.extend_from_slice(&inventory.files);
        document
    }
}

fn outranks(inventory: &Inventory, winner: &Rung, loser: &Rung) -> Reason {
    let level = &loser.level;
    if winner.level != loser.level {
        return format!("{level}, is below {}", winner.level.split(',').next().unwrap_or_default()).into();
    }
    let Some((own, other)) = winner.group.zip(loser.group).filter(|(own, other)| own != other) else {
        return format!("the later one wins within {level}").into();
    };
    let ((name, own), (other_name, other)) =
        ((inventory.group_name(own), &inventory.groups[own]), (inventory.group_name(other), &inventory.groups[other]));
    let words = match () {
        () if winner.nesting != loser.nesting && winner.is_file => {
            format!("a later inventory wins within {level}, whatever the groups' depth")
        }
        () if own.depth != other.depth => format!("the group {name} is deeper than {other_name}, within {level}"),
        () if own.priority != other.priority => format!(
            "the group {name} has priority {} and {other_name} has {}, within {level}",
            own.priority, other.priority
        ),
        () => {
            return Reason::by_name(format!(
                "the groups have equal depth and priority, and {name} sorts after {other_name}, within {level}"
            ));
        }
    };
    words.into()
}
