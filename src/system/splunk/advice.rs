//! What `explain` adds for Splunk: where to edit, and what splunkd does that btool hides.

use bstr::ByteSlice;

use super::context::Context;
use crate::model::{Document, Node, Text};

pub fn for_key(context: Context, conf: &str, document: &Document, path: &[Text]) -> Vec<String> {
    let Some(stanza) = path.first().and_then(|name| document.root.child(&**name)) else { return Vec::new() };
    let edit = path.get(1).and_then(|key| where_to_edit(context.effective_for(conf), conf, &path[0], stanza, key));
    hidden_parent(conf, document, path).into_iter().chain(edit).collect()
}

fn where_to_edit(context: Context, conf: &str, name: &Text, stanza: &Node, key: &[u8]) -> Option<String> {
    let own = stanza.as_map()?.get_own(key);
    // A stanza's own key beats [default] from any layer, so an inherited key is best set where the stanza is.
    let origin = own.map_or(&stanza.origin, |node| &node.origin);
    let (owner, folder) = crate::source::split(crate::source::split(&origin.file).0);
    let on_manager = if owner.starts_with("peer-apps/") || owner.starts_with("slave-apps/") {
        " on the cluster manager, then push the bundle"
    } else {
        ""
    };
    let target = match context.app() {
        Some(app) if crate::source::split(owner).1 != app => format!("apps/{app}"),
        _ if folder == "local" && own.is_some() => return Some(format!("to change it, edit {origin}{on_manager}")),
        // The learned app's local loses to every other app's.
        _ if owner == "apps/learned" && folder == "default" => "system".to_owned(),
        _ => owner.to_owned(),
    };
    let reach = if context.app().is_some() && target != owner { " for this app" } else { "" };
    // A view shows an input's path expanded, and that spelling may be another input on the real host.
    let is_path = conf == "inputs"
        && ["script://", "monitor://", "batch://"].iter().any(|scheme| name.starts_with(scheme.as_bytes()));
    let spelling = if is_path { format!(", spelling the header as {} does", stanza.origin) } else { String::new() };
    Some(format!("to change it{reach}, set it under [{name}] in {target}/local/{conf}.conf{on_manager}{spelling}"))
}

/// The stanza that splunkd also applies to this one, such as `[tcpout]` to `[tcpout:group]`.
pub fn parent_of<'a>(conf: &str, stanza: &'a [u8]) -> Option<&'a [u8]> {
    let (scheme, _) = stanza.split_once_str(":")?;
    match (conf, scheme) {
        ("outputs", b"tcpout" | b"syslog" | b"rfs" | b"remote_queue") => Some(scheme),
        ("outputs", b"tcpout-server") => Some(b"tcpout"),
        ("inputs", b"http" | b"splunktcp" | b"tcp" | b"udp" | b"script") => Some(scheme),
        ("inputs", b"splunktcp-ssl" | b"tcp-ssl") => Some(b"SSL"),
        _ => None,
    }
}

pub fn hidden_parent(conf: &str, document: &Document, path: &[Text]) -> Option<String> {
    let name = parent_of(conf, &path[0])?;
    let parent = document.root.child(name)?;
    let (name, stanza) = (name.as_bstr(), &path[0]);
    let Some(key) = path.get(1) else {
        return Some(format!(
            "splunkd also applies [{name}] ({}) to this stanza; btool and this view do not show that",
            parent.origin
        ));
    };
    let setting = parent.as_map()?.get_own(key)?;
    let is_own = document.root.child(&**stanza)?.as_map()?.get_own(key).is_some();
    (!is_own).then(|| format!("splunkd takes {key} from [{name}] at {}, which it also applies to [{stanza}]; btool and this view do not show that", setting.origin))
}
