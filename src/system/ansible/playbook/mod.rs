//! What a playbook sets, at the ranks that the inventory can't see. It is read, and never run.

mod play;
mod reader;

pub use play::Play;
pub use reader::load;

use super::host_patterns::picks;
use super::inventory::Inventory;
use super::ladder::is_extra_var;
use super::level::Level;
use crate::model::{Document, Text};
use crate::system::{Alternative, Alternatives};
use play::Definition;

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

pub fn alternatives(
    plays: &[Play],
    inventory: &Inventory,
    host: usize,
    document: &Document,
    key: &[Text],
) -> Alternatives {
    let (own, plays) = (document.root.child(&*key[0]), targeting(plays, inventory, host));
    let mut found = Vec::new();
    for (play, is_sure) in &plays {
        for Definition { vars, level, scope, depends_on_run, .. } in &play.definitions {
            // A alternative replaces the whole variable, so it counts even where it lacks the inner key.
            let Some(node) = vars.descend(key).or(vars.child(&*key[0])).cloned() else { continue };
            let wins = own.is_none_or(|own| *level > Level::RoleDefaults && !is_extra_var(own));
            found.push((
                *level,
                Alternative {
                    node,
                    level: level.labelled(),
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
    if plays.is_empty() {
        unknown.push("no play in the playbook targets this host".to_owned());
    }
    Alternatives {
        place: "in the playbook",
        found: found.into_iter().rev().map(|(_, alternative)| alternative).collect(),
        unknown,
    }
}
