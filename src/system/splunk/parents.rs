//! Stanzas that splunkd also applies to another, such as `[tcpout]` to `[tcpout:group]`. btool shows none of this.

use bstr::ByteSlice;

use super::inherit::WINDOWS_SCHEMES;
use super::roles::role_list;
use crate::model::{Document, Node, Text};

/// A sentence for each stanza that gives the stanza at `path` something more, or its key a value.
pub fn also_applied(conf: &str, document: &Document, path: &[Text]) -> Vec<String> {
    let Some(stanza) = path.first() else { return Vec::new() };
    if conf == "authorize" {
        return from_imported_roles(document, stanza, path.get(1));
    }
    let mut sentences = Vec::new();
    for name in parents_of(conf, document, stanza) {
        let Some(parent) = document.root.child(&*name) else { continue };
        let Some(key) = path.get(1) else {
            sentences.push(format!(
                "splunkd also applies [{name}] ({}) to this stanza; btool and this view do not show that",
                parent.origin
            ));
            continue;
        };
        let Some(setting) = own_setting(document, &name, key) else { continue };
        let in_view = document.root.descend(path).map(|node| &node.origin);
        if own_setting(document, stanza, key).is_none() && in_view != Some(&setting.origin) {
            sentences.push(format!(
                "splunkd takes {key} from [{name}] at {}, which it also applies to [{stanza}]; btool and this view do not show that",
                setting.origin
            ));
        }
        break;
    }
    sentences
}

fn own_setting<'a>(document: &'a Document, stanza: &[u8], key: &[u8]) -> Option<&'a Node> {
    document.root.child(stanza)?.as_map()?.get_own(key)
}

/// Nearest first.
fn parents_of(conf: &str, document: &Document, stanza: &[u8]) -> Vec<Text> {
    let Some((scheme, rest)) = stanza.split_once_str(":") else { return Vec::new() };
    match (conf, scheme) {
        ("outputs", b"tcpout" | b"syslog" | b"rfs" | b"remote_queue") => vec![scheme.into()],
        ("outputs", b"tcpout-server") => {
            let mut parents = groups_with_server(document, rest.trim_start_with(|c| c == '/'));
            parents.push("tcpout".into());
            parents
        }
        ("inputs", b"http" | b"splunktcp" | b"tcp" | b"udp" | b"script") => vec![scheme.into()],
        ("inputs", b"splunktcp-ssl" | b"tcp-ssl") => vec!["SSL".into()],
        // A tree that is not known to be for Windows does not fold these in.
        ("inputs", _) if WINDOWS_SCHEMES.iter().any(|name| name.as_bytes() == scheme) => vec![scheme.into()],
        ("serverclass", b"serverClass") => match stanza.split_once_str(":app:") {
            Some((class, _)) => vec![class.into(), "global".into()],
            None => vec!["global".into()],
        },
        _ => Vec::new(),
    }
}

fn groups_with_server(outputs: &Document, server: &[u8]) -> Vec<Text> {
    let mut groups = Vec::new();
    for (name, stanza) in outputs.top().iter().filter(|(name, _)| name.name.starts_with(b"tcpout:")) {
        let servers = stanza.child("server").and_then(Node::as_text);
        if servers.is_some_and(|servers| servers.split_str(",").any(|listed| listed.trim_ascii() == server)) {
            groups.push(name.name.clone());
        }
    }
    groups
}

/// A role has the capabilities and indexes of every role that it imports, directly or not.
fn from_imported_roles(authorize: &Document, role: &Text, key: Option<&Text>) -> Vec<String> {
    let Some(key) = key.filter(|key| **key != *"importRoles") else { return Vec::new() };
    let (mut sentences, mut pending) = (Vec::new(), vec![role.clone()]);
    let mut seen: foldhash::HashSet<Text> = pending.iter().cloned().collect();
    while let Some(importer) = pending.pop() {
        let imports = authorize.root.child(&*importer).and_then(|stanza| stanza.child("importRoles")?.as_text());
        for name in imports.map(|list| role_list(list)).unwrap_or_default() {
            let imported = Text::from(format!("role_{name}"));
            if !seen.insert(imported.clone()) {
                continue;
            }
            if let Some(setting) = own_setting(authorize, &imported, key) {
                sentences.push(format!(
                    "[{role}] imports [{imported}], which sets {key} at {}; btool and this view do not show that",
                    setting.origin
                ));
            }
            pending.push(imported);
        }
    }
    sentences
}
