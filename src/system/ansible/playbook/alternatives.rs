//! What only some tasks of a playbook see, in place of the view's value.

use super::host::HostPlays;
use super::play::{Definition, Scope};
use crate::model::{Document, Node, Text};
use crate::system::ansible::jinja::as_written;
use crate::system::ansible::ladder::rank_of;
use crate::system::ansible::level::Level;
use crate::system::{Alternative, Alternatives};

const MAX_NAMED: usize = 3;

/// `document` is the host's view in this playbook. Each line of the playbook is given once.
pub fn alternatives(plays: &HostPlays, document: &Document, key: &[Text]) -> Alternatives {
    let own = document.root.child(&*key[0]);
    let is_disputed = own.is_some_and(Node::is_unknown);
    let (own_level, own_value) = (own.and_then(rank_of).unwrap_or(0), own.map(|own| as_written(own).value));
    let mut found: Vec<Alternative> = Vec::new();
    for play in &plays.plays {
        let is_counted = plays.counted().any(|counted| std::ptr::eq(counted, play));
        for definition @ Definition { vars, level, scope, depends_on_run, .. } in &play.definitions {
            let Some(whole) = vars.child(&*key[0]) else { continue };
            // Inside a role, its own defaults and vars beat those of other roles.
            let is_roles_own = matches!(scope, Scope::FromRole(_)) && *level as u32 == own_level;
            let is_in_view = is_counted && definition.holds_throughout() && !is_disputed && !is_roles_own;
            // It replaces the whole variable, so it counts even where it lacks the inner key.
            let node: &Node = vars.descend(key).unwrap_or(whole);
            if is_in_view
                || Some(&whole.value) == own_value.as_ref()
                || found.iter().any(|told| told.node.origin == node.origin && told.node.value == node.value)
            {
                continue;
            }
            found.push(Alternative {
                node: node.clone(),
                level: level.labelled(),
                scope: scope.within(&play.name),
                wins: is_disputed || *level as u32 >= own_level && own_level != Level::ExtraVars as u32,
                depends_on_run: *depends_on_run || !play.is_sure,
            });
        }
    }
    // Within a level, the later one wins.
    found.sort_by_key(|alternative| alternative.level.number);
    found.reverse();
    Alternatives { place: "in parts of the playbook", found, unknown: unknown(plays).into_iter().collect() }
}

fn unknown(plays: &HostPlays) -> Option<String> {
    let named: Vec<String> = plays.unknown.iter().take(MAX_NAMED).map(ToString::to_string).collect();
    let more = match plays.unknown.len() - named.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    let what = "a role or file that is missing, or whose name is known only at run time, may also set it";
    if named.is_empty() { None } else { Some(format!("{what}: {}{more}", named.join(", "))) }
}
