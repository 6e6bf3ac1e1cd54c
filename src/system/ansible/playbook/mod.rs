//! What a playbook sets, at the ranks that the inventory can't see. It is read, and never run.

mod reader;

pub use reader::load;

use super::host_patterns::picks;
use super::inventory::Inventory;
use super::ladder::EXTRA_VARS;
use crate::model::{Document, Node, Step, Text};
use crate::system::{Rival, Rivals};

/// The numbers are those of Ansible's manual.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    RoleDefaults = 2,
    PlayVars = 12,
    Prompt = 13,
    VarsFiles = 14,
    RoleVars = 15,
    BlockVars = 16,
    TaskVars = 17,
    IncludeVars = 18,
    SetFact = 19,
    RoleParameters = 20,
    IncludeParameters = 21,
}

impl Level {
    pub fn label(self) -> String {
        let name = match self {
            Level::RoleDefaults => "role defaults",
            Level::PlayVars => "play vars",
            Level::Prompt => "vars_prompt",
            Level::VarsFiles => "vars_files",
            Level::RoleVars => "role vars",
            Level::BlockVars => "block vars",
            Level::TaskVars => "task vars",
            Level::IncludeVars => "include_vars",
            Level::SetFact => "set_fact or register",
            Level::RoleParameters => "role parameters",
            Level::IncludeParameters => "include parameters",
        };
        format!("level {}, {name}", self as u8)
    }
}

/// Some variables, and where they hold.
pub struct Definition {
    /// A map.
    pub vars: Node,
    pub level: Level,
    pub scope: Scope,
    pub depends_on_run: bool,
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
    pub fn covers_play(&self) -> bool {
        !matches!(self, Scope::Part(_))
    }

    fn within(&self, play: &str) -> String {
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
    pub hosts: String,
    /// In written order.
    pub definitions: Vec<Definition>,
    /// What could not be followed.
    pub unknown: Vec<String>,
}

/// The plays that may target a host, and whether each surely does.
pub fn targeting<'a>(plays: &'a [Play], inventory: &Inventory, host: usize) -> Vec<(&'a Play, bool)> {
    let groups = inventory.groups_of_host(host).into_iter().map(|group| inventory.group_name(group));
    let names: Vec<&str> = groups.chain(["all", inventory.host_name(host)]).collect();
    plays
        .iter()
        .map(|play| (play, picks(&play.hosts, &names)))
        .filter(|(_, picked)| *picked != Some(false))
        .map(|(play, picked)| (play, picked.is_some()))
        .collect()
}

pub fn is_extra_var(node: &Node) -> bool {
    node.history().iter().any(|step| matches!(step, Step::Rank(rank) if **rank == *EXTRA_VARS))
}

pub fn rivals(plays: &[Play], inventory: &Inventory, host: usize, document: &Document, key: &[Text]) -> Rivals {
    let (own, plays) = (document.root.child(&*key[0]), targeting(plays, inventory, host));
    let mut found = Vec::new();
    for (play, is_sure) in &plays {
        for Definition { vars, level, scope, depends_on_run, .. } in &play.definitions {
            // A rival replaces the whole variable, so it counts even where it lacks the inner key.
            let Some(node) = vars.descend(key).or(vars.child(&*key[0])).cloned() else { continue };
            let wins = own.is_none_or(|own| *level > Level::RoleDefaults && !is_extra_var(own));
            found.push((
                *level,
                Rival {
                    node,
                    level: level.label(),
                    scope: scope.within(&play.name),
                    wins,
                    depends_on_run: *depends_on_run || !is_sure,
                },
            ));
        }
    }
    // Within a level, the later one wins.
    found.sort_by_key(|(level, _)| *level);
    let mut unknown: Vec<String> = plays.iter().flat_map(|(play, _)| play.unknown.clone()).collect();
    unknown.sort();
    unknown.dedup();
    unknown.extend(plays.is_empty().then(|| "no play in the playbook targets this host".to_owned()));
    Rivals { found: found.into_iter().rev().map(|(_, rival)| rival).collect(), unknown }
}
