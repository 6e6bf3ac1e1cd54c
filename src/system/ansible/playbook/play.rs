//! What one play sets, and where each part holds.

use crate::model::{Map, Node, Origin, Value, Weigh};
use crate::system::ansible::level::Level;

/// Some variables, and where they hold.
#[derive(Clone)]
pub struct Definition {
    /// A map.
    pub vars: Node,
    pub level: Level,
    pub scope: Scope,
    pub depends_on_run: bool,
    /// It stands for a file that can't be read, and `vars` is empty.
    pub is_encrypted: bool,
}

impl Definition {
    pub fn new(vars: Node, level: Level, scope: Scope) -> Definition {
        Definition { vars, level, scope, depends_on_run: false, is_encrypted: false }
    }

    pub fn encrypted(path: &str, level: Level, scope: Scope) -> Definition {
        let vars = Node::new(Value::Map(Map::default()), Origin::new(path, 1));
        Definition { is_encrypted: true, ..Definition::new(vars, level, scope) }
    }

    pub fn holds_throughout(&self) -> bool {
        !matches!(self.scope, Scope::Part(_)) && !self.depends_on_run
    }

    /// Whether the two are one piece of a file, which several plays load.
    pub fn is_same(&self, other: &Definition) -> bool {
        self.level == other.level && self.vars.origin == other.vars.origin && self.vars.value == other.vars.value
    }
}

/// A file that a play names. The first choice that exists in one of the folders is read.
pub struct VarsFile {
    pub choices: Vec<Node>,
    pub folders: Vec<String>,
}

/// Where in its play a definition holds.
#[derive(Clone)]
pub enum Scope {
    Play,
    /// A public role's, which reach the whole play.
    FromRole(String),
    /// A role, block or task, or what follows a task, in words.
    Part(String),
}

impl Scope {
    pub fn within(&self, play: &str) -> String {
        match self {
            Scope::Play => format!("all of {play}"),
            Scope::FromRole(role) => format!("first choice in the role {role}, and seen by all of {play}"),
            Scope::Part(part) => format!("{part} in {play}"),
        }
    }
}

#[derive(Default)]
pub struct Play {
    pub name: String,
    /// The pattern of its hosts, unless only a run can tell it.
    pub hosts: Option<String>,
    pub written_hosts: String,
    /// In written order, without those of `vars_files`.
    pub definitions: Vec<Definition>,
    pub vars_files: Vec<VarsFile>,
    /// The other files that it reads, and the folders of its roles.
    pub paths: Vec<String>,
    /// The includes whose names only a run can tell.
    pub named_at_run: Vec<VarsFile>,
    pub missing_roles: Vec<String>,
    /// What could not be followed.
    pub unknown: Vec<Origin>,
}

pub struct Playbook {
    pub path: String,
    pub plays: Vec<Play>,
    /// All in one map.
    pub extra_vars: Node,
    /// Its first such task.
    pub group_by: Option<Origin>,
}

impl Weigh for Playbook {
    fn weight(&self) -> usize {
        self.plays.iter().map(|play| 256 * (play.definitions.len() + play.paths.len())).sum()
    }
}
