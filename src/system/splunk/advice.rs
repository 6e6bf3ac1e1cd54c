//! What `explain` adds for a key that is in the view: where to edit it, and what splunkd does that btool hides.

use std::sync::Arc;

use super::confs::{INPUTS, is_index_time};
use super::context::Context;
use super::layout::{FileRole, Layout};
use super::owner::{Owner, Side};
use super::parents;
use crate::model::{Document, Node, Text};

/// Whether this context has a say over an index-time key in btool's eyes only.
pub fn is_decided_globally(context: Context, conf: &str, document: &Document, path: &[Text]) -> bool {
    let [stanza, key] = path else { return false };
    context != Context::Global && is_index_time(conf, document.root.child(&**stanza).and_then(Node::as_map), key)
}

pub fn for_key(layout: &Layout, context: Context, conf: &str, document: &Document, path: &[Text]) -> Vec<String> {
    let mut advice = parents::also_applied(conf, document, path);
    if is_decided_globally(context, conf, document, path) {
        let global = Context::Global.view_path(conf);
        advice.push(format!("{} is used at index time, so to change it, explain it in {global}", path[1]));
    } else {
        advice.extend(where_to_edit(layout, context.effective_for_key(conf, path), conf, document, path));
    }
    advice
}

fn where_to_edit(layout: &Layout, context: Context, conf: &str, document: &Document, path: &[Text]) -> Option<String> {
    let [name, key] = path else { return None };
    let stanza = document.root.child(&**name)?;
    let own = stanza.as_map()?.get_own(key);
    // A stanza's own key beats [default] from any layer, so an inherited key is best set where the stanza is.
    let origin = own.map_or(&stanza.origin, |node| &node.origin);
    let role = layout.role_of(&origin.file)?;
    if role.conf.is_none() {
        return Some(format!("to change it, set it in {}", role.owner.metadata_file(Side::Local)));
    }
    let target = winning_owner(layout, context, document, &role)?;
    let on_manager = if target.is_peer_app() { " on the cluster manager, then push the bundle" } else { "" };
    let is_in_place = target.path == role.owner.path;
    if is_in_place && role.side == Side::Local && own.is_some() {
        return Some(format!("to change it, edit {origin}{on_manager}"));
    }
    let reach = match context {
        Context::App(_) if !is_in_place => " for this app",
        Context::User { .. } if !is_in_place => " for this user",
        _ => "",
    };
    // A view shows an input's path expanded, and that spelling may be another input on the real host.
    let is_path = conf == INPUTS
        && ["script://", "monitor://", "batch://"].iter().any(|scheme| name.starts_with(scheme.as_bytes()));
    let spelling = if is_path { format!(", spelling the header as {} does", stanza.origin) } else { String::new() };
    let file = target.conf_file(Side::Local, conf);
    Some(format!("to change it{reach}, set it under [{name}] in {file}{on_manager}{spelling}"))
}

/// An owner whose `local` beats the file that wins now.
fn winning_owner(layout: &Layout, context: Context, document: &Document, winner: &FileRole) -> Option<Arc<Owner>> {
    let is_own = |owner: &Owner| !owner.is_system() && Some(&*owner.name) == context.app();
    match context {
        // The learned app's local loses to every other app's.
        Context::Global if winner.owner.is_learned() && winner.side == Side::Default => {
            layout.parts.systems.first().cloned()
        }
        Context::Global => Some(winner.owner.clone()),
        _ if is_own(&winner.owner) => Some(winner.owner.clone()),
        // An access rule may hide the app's own file from this user.
        Context::User { .. } => layout.user_in(context),
        Context::App(app) => {
            let mut owners = document.layers.iter().filter_map(|layer| Some(layout.role_of(&layer.file)?.owner));
            owners.find(|owner| is_own(owner)).or_else(|| layout.app_named(app))
        }
    }
}
