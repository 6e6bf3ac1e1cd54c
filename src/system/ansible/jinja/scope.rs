//! The variables that one host's templates see.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};

use super::Doubt;

use crate::model::{Entries, Node, Origin, SourcePath, Text, Value, Weigh};
use crate::system::ansible::ladder::RESERVED;

/// Functions that ask the world outside the files, or keep state. With `namespace`, a value can nest without end.
const CALLS: &[&str] = &["lookup", "query", "q", "now", "lipsum", "undef", "cycler", "namespace", "joiner"];
/// Ansible gives these to a task, besides those that it reserves.
const TASK_VARIABLES: &[&str] = &["environment", "item", "omit", "vars"];
const FACT_PREFIXES: &[&str] = &["ansible_", "discovered_interpreter_", "facter_", "getent_", "ohai_"];

/// Where a name may get a value that the variables do not show.
#[derive(Clone, Default)]
pub struct Gaps {
    /// A file that could not be read.
    pub unread: Option<SourcePath>,
    /// The names that tasks set as they run.
    pub set_by_run: HashSet<Text>,
    /// Any name may come from a host or a task.
    pub is_open: bool,
}

pub struct Scope {
    /// A map, as it is written.
    pub vars: Node,
    /// What Ansible takes from the inventory, such as `group_names`.
    pub magic: Entries,
    pub gaps: Gaps,
    /// For a scope that is reached through `hostvars`: what stands before its names.
    pub prefix: Option<String>,
}

/// `hostvars`. A host whose files fail is left out.
pub struct Hosts(pub HashMap<String, Arc<Scope>>);

impl Weigh for Hosts {
    fn weight(&self) -> usize {
        self.0.values().map(|scope| scope.vars.weight()).sum()
    }
}

impl Scope {
    pub fn new(vars: Node, gaps: Gaps) -> Scope {
        Scope { vars, magic: Entries::default(), gaps, prefix: None }
    }

    pub fn of_host(mut self, name: &str, mut group_names: Vec<&str>, origin: &Origin) -> Scope {
        let text = |text: &str| Node::new(Value::string(text), origin.clone());
        let is_address = name.parse::<std::net::IpAddr>().is_ok();
        let short = if is_address { name } else { name.split('.').next().unwrap_or(name) };
        group_names.sort_unstable();
        let group_names = Node::new(Value::list(group_names.into_iter().map(text).collect()), origin.clone());
        self.magic.extend([
            ("inventory_hostname".into(), text(name)),
            ("inventory_hostname_short".into(), text(short)),
            ("group_names".into(), group_names),
        ]);
        self
    }

    /// `None` if the name is surely undefined.
    pub(super) fn get(&self, name: &str) -> Result<Option<&Node>, Doubt> {
        let named = || ArcStr::from(name);
        if self.gaps.set_by_run.contains(name.as_bytes()) {
            return Err(Doubt::SetByRun(named()));
        }
        if let Some(node) = self.magic.named(name.as_bytes()).or_else(|| self.vars.child(name)) {
            return Ok(Some(node));
        }

        if CALLS.contains(&name) {
            return Err(Doubt::Call(named()));
        }
        if RESERVED.contains(&name) && name != "ansible_facts" || TASK_VARIABLES.contains(&name) {
            return Err(Doubt::SetByRun(named()));
        }
        if FACT_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            return Err(Doubt::Fact(named()));
        }
        match &self.gaps.unread {
            Some(file) => Err(Doubt::MayBeIn(named(), file.clone())),
            None if self.gaps.is_open => Err(Doubt::SetByRun(named())),
            None => Ok(None),
        }
    }
}
