//! The settings of one conf that are in effect, each in the context where splunkd uses it.

use std::sync::Arc;

use super::super::confs::{PER_APP, is_global_only, is_index_time_prop, is_index_time_transform};
use super::super::confs::{PROPS, TRANSFORMS};
use super::super::context::{ANY_APP, Context};
use super::super::host::Host;
use super::super::links::table::Setting;
use super::super::owner::Owner;
use crate::model::{Map, Origin};
use crate::source::Reader;

/// Where a stanza or a setting is written, and where it is used.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub context: Context<'a>,
    /// `None` in the global context, where it makes no difference.
    pub owner: Option<&'a Owner>,
    pub origin: &'a Origin,
}

pub trait Visitor {
    fn stanza(&mut self, place: Place, conf: &str, name: &str, stanza: &Map);

    fn setting(&mut self, place: Place, setting: &Setting);
}

/// `owners` are those that have a file for the conf. A view that fails is passed over, and reported with the views.
pub fn walk(host: &Host, reader: &Reader, conf: &str, owners: &[Arc<Owner>], visitors: &mut [&mut dyn Visitor]) {
    if is_global_only(conf) || [PROPS, TRANSFORMS].contains(&conf) {
        walk_context(host, reader, conf, None, visitors);
    }
    if !is_global_only(conf) {
        for owner in owners.iter().filter(|owner| conf != PER_APP || !owner.is_system()) {
            walk_context(host, reader, conf, Some(owner), visitors);
        }
    }
}

fn walk_context(host: &Host, reader: &Reader, conf: &str, owner: Option<&Owner>, visitors: &mut [&mut dyn Visitor]) {
    let context = match owner {
        None => Context::Global,
        Some(owner) if owner.is_system() => Context::App(ANY_APP),
        Some(owner) => owner.context(),
    };
    let Ok(document) = host.own_share(reader, context, conf, None) else { return };
    let files: Vec<String> =
        owner.iter().flat_map(|owner| owner.sides().map(|side| owner.conf_file(side, conf))).collect();
    let is_own = |origin: &Origin| owner.is_none() || files.iter().any(|file| origin.file == **file);
    for (name, node) in document.top().own() {
        let (Some(stanza), stanza_name) = (node.as_map(), name.name.lossy()) else { continue };
        let is_global_stanza = is_global_only(conf) || conf == TRANSFORMS && is_index_time_transform(stanza);
        if is_own(&node.origin) && is_global_stanza == owner.is_none() {
            for visitor in visitors.iter_mut() {
                visitor.stanza(Place { context, owner, origin: &node.origin }, conf, &stanza_name, stanza);
            }
        }
        for (key, node) in stanza.own() {
            let is_global = is_global_stanza || conf == PROPS && is_index_time_prop(&key.name);
            if is_global == owner.is_none()
                && is_own(&node.origin)
                && let Some(value) = node.as_str()
                && !value.trim().is_empty()
            {
                let setting =
                    Setting { conf, stanza_name: &stanza_name, stanza, key: &key.name.lossy(), value: value.trim() };
                for visitor in visitors.iter_mut() {
                    visitor.setting(Place { context, owner, origin: &node.origin }, &setting);
                }
            }
        }
    }
}
