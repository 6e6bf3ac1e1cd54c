//! Hosts and groups, and the variables that inventory files give them.

use std::sync::OnceLock;

use super::jinja::{Gaps, Scope};
use crate::model::SourcePath;
use indexmap::{IndexMap, IndexSet};

use super::host_patterns::{self, Budget, Hosts};
use crate::format::Expansion;
use crate::model::{Diagnostic, Entries, Error, Key, Node, Origin, Result, Value, Weigh};

pub const ALL: usize = 0;
const UNGROUPED: usize = 1;
const MAX_HOSTS: usize = 1_000_000;

pub struct Group {
    /// One map for each place that sets some, weakest first.
    pub vars: Vec<Node>,
    pub priority: i64,
    /// The longest way from `all`.
    pub depth: usize,
    parents: IndexMap<usize, Origin>,
    /// Both in the order in which they were added.
    children: Vec<usize>,
    hosts: Vec<usize>,
}

pub struct Host {
    pub vars: Vec<Node>,
    pub last_named_at: Origin,
    groups: IndexSet<usize>,
}

#[derive(Default)]
pub struct Inventory {
    pub hosts: IndexMap<String, Host>,
    pub groups: IndexMap<String, Group>,
    pub files: Vec<SourcePath>,
    pub warnings: Vec<Diagnostic>,
    /// Mistakes that change no answer, so only `check` tells of them.
    pub findings: Vec<Diagnostic>,
    /// The variables that stand after a `#` on a host line.
    pub commented_out: Vec<(String, Origin)>,
    /// A source was left out, so there may be more hosts and groups, and more hosts in each group.
    pub is_incomplete: bool,
    pub expansion: Expansion,
    forces_valid_names: bool,
    ranges: Budget,
    groups_variable: OnceLock<Node>,
}

pub fn made_valid(name: &str) -> String {
    let is_valid = |index, c: char| c.is_alphabetic() || index > 0 && c.is_numeric();
    name.char_indices().map(|(index, c)| if is_valid(index, c) { c } else { '_' }).collect()
}

impl Weigh for Inventory {
    fn weight(&self) -> usize {
        let vars = self.hosts.values().map(|host| &host.vars).chain(self.groups.values().map(|group| &group.vars));
        vars.map(|vars| 256 + vars.iter().map(Node::weight).sum::<usize>()).sum()
    }
}

impl Inventory {
    pub fn new(forces_valid_names: bool) -> Inventory {
        let mut inventory = Inventory { forces_valid_names, ..Inventory::default() };
        inventory.add_group("all");
        inventory.add_group("ungrouped");
        inventory
    }

    /// Once every source is read.
    pub fn finish(&mut self) -> Result<()> {
        self.groups[UNGROUPED].hosts.clear();
        for index in 0..self.hosts.len() {
            self.hosts[index].groups.retain(|group| ![ALL, UNGROUPED].contains(group));
            if self.hosts[index].groups.is_empty() {
                self.join(index, UNGROUPED);
            }
        }
        self.measure_depths()
    }

    pub fn is_past_a_limit(&self) -> bool {
        self.hosts.len() > MAX_HOSTS || self.ranges.is_spent() || self.expansion.is_too_large()
    }

    /// What a group is called under `force_valid_group_names`.
    pub fn valid_name(&self, written: &str) -> String {
        if !self.forces_valid_names {
            return written.to_owned();
        }
        made_valid(written)
    }

    pub fn add_group(&mut self, name: &str) -> usize {
        let new = || Group {
            vars: Vec::new(),
            priority: 1,
            depth: 0,
            parents: IndexMap::new(),
            children: Vec::new(),
            hosts: Vec::new(),
        };
        self.groups.get_index_of(name).unwrap_or_else(|| self.groups.insert_full(name.to_owned(), new()).0)
    }

    pub fn add_child(&mut self, parent: usize, child: usize, origin: &Origin) {
        if !self.groups[child].parents.contains_key(&parent) {
            self.groups[child].parents.insert(parent, origin.clone());
            self.groups[parent].children.push(child);
        }
    }

    /// `name` is taken as it stands, with no range or port.
    pub fn add_host(&mut self, name: impl Into<String>, group: usize, origin: &Origin) -> usize {
        let entry = self.hosts.entry(name.into());
        let host = entry.index();
        let new = || Host { vars: Vec::new(), last_named_at: origin.clone(), groups: IndexSet::default() };
        entry.or_insert_with(new).last_named_at = origin.clone();
        self.join(host, group);
        host
    }

    pub fn join(&mut self, host: usize, group: usize) {
        if self.hosts[host].groups.insert(group) {
            self.groups[group].hosts.push(host);
        }
    }

    pub fn add_hosts(&mut self, pattern: &str, group: usize, vars: Entries, origin: &Origin) -> Result<()> {
        let vars_size = vars.iter().map(|(key, node)| key.name.len() + node.weight()).sum();
        let Hosts { names, port } = host_patterns::expand(pattern, vars_size, origin, &mut self.ranges)?;
        let map = |entries: Entries| Node::new(Value::Map(entries.into()), origin.clone());
        let port = port.map(|port| {
            map([("ansible_port".into(), Node::new(Value::integer(port), origin.clone()))].into_iter().collect())
        });
        let vars = if vars.is_empty() { None } else { Some(map(vars)) };
        for name in names {
            // Ansible gives a host's variables to a group of the same name.
            let namesake = self.groups.get_index_of(&name);
            let known = self.hosts.len();
            let host = self.add_host(name, group, origin);
            // A port counts only where the host is first named.
            if host == known {
                self.hosts[host].vars.extend(port.clone());
            }
            match (vars.clone(), namesake) {
                (Some(vars), Some(namesake)) => self.set_vars(namesake, vars)?,
                (Some(vars), None) => self.hosts[host].vars.push(vars),
                (None, _) => {}
            }
        }
        if self.hosts.len() > MAX_HOSTS {
            Err(Error::invalid(origin, format!("the inventory has more than {MAX_HOSTS} hosts")))
        } else {
            Ok(())
        }
    }

    /// `ansible_group_priority` orders groups here, and is no variable.
    pub fn set_vars(&mut self, group: usize, mut vars: Node) -> Result<()> {
        if let Value::Map(map) = &mut vars.value
            && let Some(priority) = map.own_mut().remove(&Key::from("ansible_group_priority"))
        {
            let number = crate::format::json::compact(&priority.value).trim_matches('"').parse::<f64>();
            self.groups[group].priority =
                number.map_err(|_| Error::invalid(&priority.origin, "ansible_group_priority must be a number"))? as i64;
        }
        self.groups[group].vars.push(vars);
        Ok(())
    }

    /// Parents before children. What is left over is on a cycle, or below one.
    pub fn measure_depths(&mut self) -> Result<()> {
        let mut waiting: Vec<usize> = self.groups.values().map(|group| group.parents.len()).collect();
        let mut ready: Vec<usize> = (0..waiting.len()).filter(|&group| waiting[group] == 0).collect();
        for &group in &ready {
            self.groups[group].depth = usize::from(group != ALL);
        }
        while let Some(parent) = ready.pop() {
            for child in self.groups[parent].children.clone() {
                self.groups[child].depth = self.groups[child].depth.max(self.groups[parent].depth + 1);
                waiting[child] -= 1;
                if waiting[child] == 0 {
                    ready.push(child);
                }
            }
        }
        let unsettled_parent =
            |group: usize| self.groups[group].parents.iter().find(|(parent, _)| waiting[**parent] > 0);
        let start = (0..waiting.len()).find(|&group| waiting[group] > 0);
        let on_cycle = std::iter::successors(start, |&group| unsettled_parent(group).map(|(parent, _)| *parent))
            .nth(waiting.len());
        let loops = on_cycle.and_then(|group| Some((group, unsettled_parent(group)?.1))).or(self.groups[ALL]
            .parents
            .values()
            .next()
            .map(|origin| (ALL, origin)));
        loops.map_or(Ok(()), |(group, origin)| {
            Err(Error::invalid(origin, format!("the group {} is its own ancestor", self.group_name(group))))
        })
    }

    pub fn group_name(&self, group: usize) -> &str {
        self.groups.get_index(group).map_or("", |(name, _)| name)
    }

    pub fn host_name(&self, host: usize) -> &str {
        self.hosts.get_index(host).map_or("", |(name, _)| name)
    }

    pub fn groups_of_host(&self, host: usize) -> Vec<usize> {
        self.with_ancestors(self.hosts[host].groups.clone())
    }

    /// A group's own hosts and then its descendants', in Ansible's order.
    pub fn hosts_of(&self, group: usize) -> IndexSet<usize> {
        let mut groups = IndexSet::from([group]);
        if group == ALL {
            groups.insert(UNGROUPED);
            groups.extend(&self.groups[ALL].children);
            groups.extend((0..self.groups.len()).filter(|&group| self.groups[group].parents.is_empty()));
        }
        let (mut hosts, mut next) = (IndexSet::new(), 0);
        while let Some(&group) = groups.get_index(next) {
            hosts.extend(&self.groups[group].hosts);
            groups.extend(&self.groups[group].children);
            next += 1;
        }
        hosts
    }

    /// Jinja's `groups`, once every source is read.
    pub fn groups_variable(&self) -> &Node {
        self.groups_variable.get_or_init(|| {
            let named = |(name, host): (&String, &Host)| Node::new(Value::string(&**name), host.last_named_at.clone());
            let names: Vec<Node> = self.hosts.iter().map(named).collect();
            let whole = Origin::new(self.files.first().cloned().unwrap_or_default(), 0);
            let members = |(group, name): (usize, &String)| {
                let hosts: Vec<Node> = self.hosts_of(group).into_iter().map(|host| names[host].clone()).collect();
                let origin = hosts.first().map_or(&whole, |first| &first.origin).clone();
                (Key::from(&**name), Node::new(Value::list(hosts), origin))
            };
            Node::new(
                Value::Map(self.groups.keys().enumerate().map(members).collect::<Entries>().into()),
                whole.clone(),
            )
        })
    }

    pub fn scope_of(&self, host: usize, vars: Node, gaps: Gaps) -> Scope {
        let groups = self.groups_of_host(host).into_iter().map(|group| self.group_name(group)).collect();
        Scope::new(vars, gaps).of_host(self.host_name(host), groups, &self.hosts[host].last_named_at)
    }

    /// Weakest first, and without `all`.
    pub fn with_ancestors(&self, mut groups: IndexSet<usize>) -> Vec<usize> {
        let mut next = 0;
        while let Some(&group) = groups.get_index(next) {
            groups.extend(self.groups[group].parents.keys());
            next += 1;
        }
        let mut groups: Vec<usize> = groups.into_iter().filter(|&group| group != ALL).collect();
        groups.sort_by_key(|&group| (self.groups[group].depth, self.groups[group].priority, self.group_name(group)));
        groups
    }
}
