//! Ansible's precedence, as far as files decide it: choose the rungs, then merge them.

use crate::model::SourcePath;

use super::encrypted;
use super::inventory::{ALL, Inventory};
use super::invocation::{ExtraVars, Invocation};
use super::level::Level;
use super::playbook::Definition;
use super::setup::{GroupStep, Setup};
use super::vars_files::{self, Folder};
use crate::format::Expansion;
use crate::model::{Diagnostic, Document, Error, Key, Layer, Node, Reason, Result, Rule, Step, Syntax, Value};
use crate::source::{Reader, join, split};
use crate::system::merge::{Input, RuleTree, Rules, merge};

/// Ansible sets these itself, and ansible-inventory leaves them out.
pub const RESERVED: &[&str] = &[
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
    file: SourcePath,
    vars: Option<Node>,
    level: Level,
    label: crate::model::Level,
    /// Whether it is a file of variables, and not a part of an inventory.
    is_file: bool,
    /// Ansible merges within each step, and within each source or group of a step, before it merges across them.
    nesting: [usize; 2],
    group: Option<usize>,
}

struct Ladder<'a> {
    setup: &'a Setup,
    reader: &'a Reader<'a>,
    /// Weakest first.
    rungs: Vec<Rung>,
    step: usize,
    expansion: Expansion,
    warnings: Vec<Diagnostic>,
}

/// The number of the level that a variable comes from.
pub fn rank_of(node: &Node) -> Option<u32> {
    node.history().iter().find_map(|step| if let Step::Rank(rank) = step { Some(rank.number) } else { None })
}

pub fn is_extra_var(node: &Node) -> bool {
    rank_of(node) == Some(Level::ExtraVars as u32)
}

/// Weakest first, without those of an encrypted file.
pub fn extra_vars(invocation: &Invocation, reader: &Reader) -> Result<Vec<Node>> {
    let setup = &*Setup::load(invocation, reader)?;
    Ladder { setup, reader, rungs: Vec::new(), step: 0, expansion: Expansion::default(), warnings: Vec::new() }
        .read_extra_vars(invocation)
}

pub fn is_host_vars(layer: &Layer) -> bool {
    Level::InventoryHost.is(&layer.level) || Level::PlaybookHost.is(&layer.level)
}

/// Where a host's own variables go. Ansible reads only one file for a host, so a second would hide it or be hidden.
pub fn host_file(document: &Document, host: &str) -> String {
    let own = || document.layers.iter().filter(|layer| is_host_vars(layer));
    // A host that has no file is listed under its bare name.
    match own().find(|layer| layer.contributes || split(&layer.file).1 != host) {
        Some(existing) => existing.file.to_string(),
        None => own().next().map_or_else(|| format!("host_vars/{host}.yaml"), |absent| format!("{}.yaml", absent.file)),
    }
}

/// `from_plays` come in the order in which they are loaded.
pub fn resolve(
    invocation: &Invocation,
    reader: &Reader,
    inventory: &Inventory,
    subject: Subject,
    from_plays: &[&Definition],
) -> Result<Document> {
    let groups = match subject {
        Subject::Host(host) => inventory.groups_of_host(host),
        Subject::Group(group) => inventory.with_ancestors([group].into()),
    };
    let named =
        |groups: &[usize]| groups.iter().map(|&group| (inventory.group_name(group), Some(group))).collect::<Vec<_>>();
    let setup = &*Setup::load(invocation, reader)?;
    let (warnings, expansion) = (inventory.warnings.clone(), inventory.expansion);
    let mut ladder = Ladder { setup, reader, rungs: Vec::new(), step: 0, expansion, warnings };
    let inline = |group: &usize| (&inventory.groups[*group].vars, Some(*group));
    let (all, others) = (named(&[ALL]), named(&groups));
    ladder.definitions(Level::RoleDefaults, from_plays);
    for step in &setup.precedence {
        match step {
            GroupStep::AllInline => ladder.inline(Level::InlineGroupVars, [inline(&ALL)]),
            GroupStep::GroupsInline => ladder.inline(Level::InlineGroupVars, groups.iter().map(inline)),
            GroupStep::AllBesideInventory => ladder.files(Level::InventoryAll, "group_vars", &all)?,
            GroupStep::AllBesidePlaybook => ladder.files(Level::PlaybookAll, "group_vars", &all)?,
            GroupStep::GroupsBesideInventory => ladder.files(Level::InventoryGroups, "group_vars", &others)?,
            GroupStep::GroupsBesidePlaybook => ladder.files(Level::PlaybookGroups, "group_vars", &others)?,
        }
    }
    if let Subject::Host(host) = subject {
        ladder.inline(Level::InlineHostVars, [(&inventory.hosts[host].vars, None)]);
        for level in [Level::InventoryHost, Level::PlaybookHost] {
            ladder.files(level, "host_vars", &[(inventory.host_name(host), None)])?;
        }
    }
    for level in [Level::PlayVars, Level::VarsFiles, Level::RoleVars] {
        ladder.definitions(level, from_plays);
    }
    let extra_vars = ladder.read_extra_vars(invocation)?;
    ladder.inline(Level::ExtraVars, [(&extra_vars, None)]);
    Ok(ladder.merge(inventory))
}

impl Ladder<'_> {
    fn read_extra_vars(&mut self, invocation: &Invocation) -> Result<Vec<Node>> {
        let mut extra_vars = Vec::new();
        for extra in &invocation.extra_vars {
            match extra {
                ExtraVars::Values(vars) => extra_vars.push(vars.clone()),
                ExtraVars::File(file) => extra_vars.extend(self.read(file)?),
            }
        }
        Ok(extra_vars)
    }

    fn definitions(&mut self, level: Level, definitions: &[&Definition]) {
        self.step += 1;
        for Definition { vars, is_encrypted, .. } in definitions.iter().filter(|definition| definition.level == level) {
            let (file, nesting) = (vars.origin.file.clone(), [self.step, 0]);
            if *is_encrypted && !self.warnings.contains(&encrypted::warning(&file)) {
                self.warnings.push(encrypted::warning(&file));
            }
            let vars = if *is_encrypted { None } else { Some(vars.clone()) };
            self.rungs.push(Rung { file, vars, level, label: level.labelled(), is_file: true, nesting, group: None });
        }
    }
    fn inline<'v>(&mut self, level: Level, owners: impl IntoIterator<Item = (&'v Vec<Node>, Option<usize>)>) {
        let label = level.labelled();
        self.step += 1;
        for (index, (all_vars, group)) in owners.into_iter().enumerate() {
            for vars in all_vars {
                let (file, vars, nesting) = (vars.origin.file.clone(), Some(vars.clone()), [self.step, index]);
                self.rungs.push(Rung { file, vars, level, label: label.clone(), is_file: false, nesting, group });
            }
        }
    }

    fn files(&mut self, level: Level, folder: &str, owners: &[(&str, Option<usize>)]) -> Result<()> {
        let label = level.labelled();
        let roots = if level.is_beside_playbook() { &self.setup.beside_playbook } else { &self.setup.beside_inventory };
        self.step += 1;
        for (index, root) in roots.iter().enumerate() {
            let (folder, nesting) = (Folder::load(self.reader, &join(root, folder))?, [self.step, index]);
            // Advice falls back on the source's own host_vars, so where that is not read, one that is must be listed.
            let is_for_advice = level == Level::InventoryHost && !self.setup.reads_vars_at_root();
            if folder.entries.is_empty() && !is_for_advice {
                continue;
            }
            for &(name, group) in owners {
                let rung = |file: &str, vars| Rung {
                    file: file.into(),
                    vars,
                    level,
                    label: label.clone(),
                    is_file: true,
                    nesting,
                    group,
                };
                let files = folder.files_of(self.reader, name)?;
                if files.is_empty() {
                    self.rungs.push(rung(&join(&folder.path, name), None));
                }
                for file in files {
                    let vars = self.read(&file)?;
                    self.rungs.push(rung(&file, vars));
                }
            }
        }
        Ok(())
    }

    /// The variables of one file, if it has any.
    fn read(&mut self, path: &str) -> Result<Option<Node>> {
        let data = vars_files::read_data(self.reader, path)?;
        let data = data.ok_or_else(|| Error::unreadable(path, "there is no such file"))?;
        let Some(data) = data.plain() else {
            self.warnings.push(encrypted::warning(path));
            return Ok(None);
        };
        self.expansion.add(data)?;
        self.warnings.extend_from_slice(&data.warnings);
        Ok(vars_files::as_vars(&data.root)?.cloned())
    }

    fn merge(mut self, inventory: &Inventory) -> Document {
        self.rungs.reverse();
        let present: Vec<(&Rung, &Node)> =
            self.rungs.iter().filter_map(|rung| Some((rung, rung.vars.as_ref()?))).collect();
        let inputs: Vec<Input> = present
            .iter()
            .map(|(rung, root)| Input { root, group: rung.nesting, rank: Some(rung.label.clone()), is_base: false })
            .collect();
        let rules = RuleTree {
            rules: Rules { replaces_maps: !self.setup.merges_hashes, ..Rules::default() },
            ..RuleTree::default()
        };
        let mut root = merge(&inputs, &rules, |winner, loser| outranks(inventory, present[winner].0, present[loser].0));
        if let Value::Map(map) = &mut root.value {
            map.own_mut().retain(|Key { name, .. }| {
                RESERVED.binary_search_by(|reserved| reserved.as_bytes().cmp(name)).is_err()
            });
            map.own_mut().sort();
        }
        let layers = self.rungs.iter().map(|rung| Layer {
            file: rung.file.clone(),
            level: rung.label.clone(),
            contributes: rung.vars.is_some(),
        });
        Document::new(Syntax::Nested, root, layers.collect(), self.warnings)
    }
}

fn outranks(inventory: &Inventory, winner: &Rung, loser: &Rung) -> Reason {
    let level = loser.level;
    if winner.level > level {
        return format!("{level}, is below level {}", winner.level as u8).into();
    }
    if winner.level < level || winner.group == Some(ALL) && loser.group != Some(ALL) {
        return format!("the precedence setting puts it above {level}").into();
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
            return Reason::new(
                Rule::NameOrder,
                format!(
                    "the groups have equal depth and priority, and {name} sorts after {other_name}, within {level}"
                ),
            );
        }
    };
    words.into()
}
