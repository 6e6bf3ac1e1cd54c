//! What may use a vars file apart from the inventory at hand. No playbook is evaluated, so every doubt counts as a use.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use bstr::ByteSlice;
use foldhash::HashSet;
use globset::{Glob, GlobSet};
use regex_lite::Regex;

use super::inventory::Inventory;
use super::repository::{Repository, is_in_folder_named, is_named_as_inventory};
use super::setup::Setup;
use super::sources::{self, extension_of};
use super::vars_files::{Data, read_data};
use super::words;
use crate::model::{Node, digest};
use crate::source::{Entry, Reader, join, split};

static TEMPLATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{.*?\}\}|\$\{\w+\}|\$\(\w+\)|\$\w+").expect("the pattern is valid"));
static VARS_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:group|host)_vars\b[\w./*@:+-]*").expect("the pattern is valid"));

/// Another inventory in the repository.
pub struct OtherInventory {
    pub inventory: Inventory,
    /// Whether it has group_vars or host_vars of its own, in another folder than ours.
    pub has_own_vars: bool,
}

pub struct Uses {
    /// Something that we can't follow may use any file, host or group.
    pub is_open: bool,
    /// The first file of the repository that does.
    pub opened_by: Option<String>,
    /// A play runs on a host that is in no inventory, and so gets the variables of `all` as they stand.
    pub has_extra_hosts: bool,
    pub others: Vec<OtherInventory>,
    /// Matched against a path from its group_vars or host_vars on.
    named_files: GlobSet,
    /// Those that `group_by` and `add_host` make.
    made_groups: GlobSet,
    made_hosts: GlobSet,
}

/// As patterns, in which `*` stands for a template.
#[derive(Default)]
struct Mentions {
    is_open: bool,
    has_extra_hosts: bool,
    files: BTreeSet<String>,
    groups: BTreeSet<String>,
    hosts: BTreeSet<String>,
}

impl Uses {
    pub fn find(setup: &Setup, reader: &Reader, repository: &Repository, inventory: &Inventory) -> Uses {
        let mut mentions =
            Mentions { is_open: inventory.is_incomplete || !repository.is_complete, ..Mentions::default() };
        let own: HashSet<u128> =
            inventory.files.iter().filter_map(|file| reader.read(file).ok()?).map(|bytes| digest(&bytes)).collect();
        let (mut others, mut opened_by) = (Vec::new(), None);
        for path in &repository.files {
            let is_code = matches!(extension_of(path), None | Some("yml" | "yaml" | "sh" | "mk"));
            let may_be_inventory = may_be_inventory(path);
            if !is_code && !may_be_inventory {
                continue;
            }
            let Ok(Some(bytes)) = reader.read(path) else {
                (mentions.is_open, opened_by) = (true, Some(path.clone()));
                break;
            };
            if is_code {
                let was_open = mentions.is_open;
                mentions.read(reader, path, &bytes);
                if mentions.is_open && !was_open {
                    opened_by = Some(path.clone());
                }
            }
            if may_be_inventory && !own.contains(&digest(&bytes)) {
                others.extend(other_inventory(setup, reader, path, &bytes, &own));
            }
        }
        let mut is_open = mentions.is_open;
        let mut compile = |patterns: &BTreeSet<String>| {
            let globs: Result<Vec<Glob>, _> = patterns.iter().map(|pattern| Glob::new(pattern)).collect();
            let set = globs.and_then(GlobSet::new);
            is_open |= set.is_err();
            set.unwrap_or_default()
        };
        let [named_files, made_groups, made_hosts] =
            [&mentions.files, &mentions.groups, &mentions.hosts].map(&mut compile);
        Uses {
            is_open,
            opened_by,
            has_extra_hosts: mentions.has_extra_hosts,
            others,
            named_files,
            made_groups,
            made_hosts,
        }
    }

    /// Whether a playbook or a script names the file, or a folder above it.
    pub fn names(&self, path: &str) -> bool {
        VARS_PATH.find(path).is_some_and(|found| self.named_files.is_match(&path[found.start()..]))
    }

    pub fn makes_group(&self, name: &str) -> bool {
        // Ansible turns what a name can't hold into underscores.
        self.made_groups.is_match(name) || self.made_groups.is_match(name.replace('_', "-"))
    }

    /// Whether some group's name is all template.
    pub fn makes_any_group(&self) -> bool {
        self.made_groups.is_match("")
    }

    pub fn makes_groups(&self) -> bool {
        !self.made_groups.is_empty()
    }

    pub fn makes_host(&self, name: &str) -> bool {
        self.made_hosts.is_match(name)
    }
}

fn pattern_of(text: &str) -> String {
    let mut pattern = String::new();
    for c in TEMPLATE.replace_all(text, "*").chars() {
        let c = if "[]{}\\ ".contains(c) { '?' } else { c };
        if c != '*' || !pattern.ends_with('*') {
            pattern.push(c);
        }
    }
    pattern
}

impl Mentions {
    fn read(&mut self, reader: &Reader, path: &str, bytes: &[u8]) {
        for line in bytes.lines().filter(|line| line.contains_str("_vars") && !line.trim_ascii().starts_with(b"#")) {
            let line = line.split_str(" #").next().unwrap_or_default().to_str_lossy();
            // Inside a template, the name is put together in ways that we do not follow.
            self.is_open |= TEMPLATE
                .find_iter(&line)
                .any(|template| template.as_str().contains("group_vars/") || template.as_str().contains("host_vars/"));
            for found in VARS_PATH.find_iter(&TEMPLATE.replace_all(&line, "*")) {
                let pattern = pattern_of(found.as_str().trim_end_matches(['/', ':']));
                self.files.extend([format!("{pattern}/*"), pattern]);
            }
        }
        let words = ["group_by", "add_host", "vars_files", "include_vars", "localhost", "127.0.0.1"];
        if !words.iter().any(|word| bytes.contains_str(word)) {
            return;
        }
        if let Ok(Some(data)) = read_data(reader, path)
            && let Data::Plain(data) = &*data
            && data.root.as_list().is_some()
        {
            self.visit(&data.root);
        }
    }

    fn visit(&mut self, node: &Node) {
        for (key, child) in node.children() {
            let key = key.lossy();
            match key.rsplit('.').next().unwrap_or_default() {
                "group_by" => self.groups.extend(arguments(node, child, &["key", "parents"])),
                "add_host" => {
                    self.has_extra_hosts = true;
                    self.groups.extend(arguments(node, child, &["groups", "group", "groupname"]));
                    self.hosts.extend(arguments(node, child, &["name", "host", "hostname"]));
                }
                "hosts" => {
                    self.has_extra_hosts |=
                        texts(child).iter().any(|text| text.contains("localhost") || text.contains("127.0.0.1"));
                }
                "vars_files" => self.is_open |= texts(child).iter().any(|name| pattern_of(name) == "*"),
                "include_vars" => {
                    let name = child.child("file").or(child.child("dir")).unwrap_or(child).as_str().unwrap_or_default();
                    // A loop or a lookup has its candidates written out, and those are read as any other line is.
                    self.is_open |= pattern_of(name) == "*" && !name.contains("item") && !name.contains("lookup");
                }
                _ => self.visit(child),
            }
        }
    }
}

fn texts(node: &Node) -> Vec<&str> {
    match node.as_str() {
        Some(text) => vec![text],
        None => node.own_children().flat_map(texts).collect(),
    }
}

/// The names that some arguments of a task's action hold, as patterns.
fn arguments(task: &Node, action: &Node, names: &[&str]) -> Vec<String> {
    let free_form = action.as_str().map(|text| words::assignments(text, &action.origin));
    if matches!(free_form, Some(None)) {
        return vec!["*".into()];
    }
    let free_form = free_form.flatten().unwrap_or_default();
    let mut patterns = Vec::new();
    for name in names {
        let value = action.child(name).or(free_form.named(name.as_bytes())).or_else(|| task.child("args")?.child(name));
        for text in value.into_iter().flat_map(texts) {
            patterns.extend(TEMPLATE.replace_all(text, "*").split(',').map(|name| pattern_of(name.trim())));
        }
    }
    patterns
}

fn may_be_inventory(path: &str) -> bool {
    let not_inventories = ["group_vars", "host_vars", "roles", "files", "templates", "tasks", "vars"];
    let has_its_extension = matches!(extension_of(path), None | Some("ini" | "yml" | "yaml" | "json" | "toml"));
    (has_its_extension || is_named_as_inventory(path)) && !is_in_folder_named(path, &not_inventories)
}

/// Whether a file with any name is an inventory with hosts in groups.
pub fn holds_inventory(setup: &Setup, reader: &Reader, path: &str) -> bool {
    let Ok(Some(bytes)) = reader.read(path) else { return false };
    let is_named = is_named_as_inventory(path);
    other_inventory(setup, reader, path, &bytes, &HashSet::default()).is_some_and(
        |OtherInventory { inventory, .. }| {
            // Any line is a host's name to the INI reader, so `key=value` in a tool's own settings would be one.
            let is_a_host = |name: &String| name.chars().all(|c| c.is_alphanumeric() || ".-_:".contains(c));
            is_named
                || !inventory.hosts.is_empty() && inventory.groups.len() > 2 && inventory.hosts.keys().all(is_a_host)
        },
    )
}

/// `own` has the digests of the inventory files at hand.
fn other_inventory(
    setup: &Setup,
    reader: &Reader,
    path: &str,
    bytes: &[u8],
    own: &HashSet<u128>,
) -> Option<OtherInventory> {
    let is_a_sign = |line: &[u8]| line.starts_with(b"[") || line.starts_with(b"plugin:") || line.contains_str("hosts");
    let is_named = is_named_as_inventory(path);
    let is_playbook = bytes.lines().any(|line| line.starts_with(b"- "));
    if is_playbook || !is_named && (bytes.starts_with(b"#!") || !bytes.lines().any(is_a_sign)) {
        return None;
    }
    let mut inventory = Inventory::new(setup.forces_valid_group_names);
    let is_read = sources::read_file(setup, reader, path, &mut inventory).is_ok();
    // The rest of a broken inventory is unknown, but most files that fail here are no inventories at all.
    inventory.is_incomplete |= is_named && !is_read;
    // What a constructed source makes depends on the sources that it is used with.
    inventory.is_incomplete |= is_read && bytes.lines().any(|line| line.starts_with(b"plugin:"));
    if !inventory.is_incomplete && (!is_read || inventory.hosts.is_empty()) {
        return None;
    }
    let folder = split(path).0;
    let beside = reader.list(folder).unwrap_or_default();
    let has_vars = beside.iter().any(|entry| ["group_vars", "host_vars"].contains(&&*entry.name) && !entry.is_link);
    // Seen from the project above, our own folder has another name, but still holds our inventory.
    let holds_ours = |entry: &Entry| matches!(reader.read(&join(folder, &entry.name)), Ok(Some(bytes)) if own.contains(&digest(&bytes)));
    let is_ours = has_vars && beside.iter().any(holds_ours);
    Some(OtherInventory { inventory, has_own_vars: has_vars && !is_ours })
}
