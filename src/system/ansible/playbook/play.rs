//! What one play sets, and where each part holds.

use crate::model::Node;
use crate::system::ansible::level::Level;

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
    pub hosts: String,
    /// In written order.
    pub definitions: Vec<Definition>,
    /// What could not be followed.
    pub unknown: Vec<String>,
}
