//! Where a view has the missing setting under another stanza's name.

use bstr::ByteSlice;

use super::super::confs::PROPS;
use super::super::{parents, props};
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Document, Node, Text};
use crate::system::Cause;

pub fn causes(conf: &str, document: &Document, path: &[Text], is_windows: bool) -> Vec<Cause> {
    let from_parents = parents::also_applied(conf, document, path).into_iter();
    let mut causes: Vec<Cause> = from_parents.map(|message| Cause { origin: None, message }).collect();
    let mut add = |node: &Node, message| causes.push(Cause { origin: Some(node.origin.clone()), message });
    let (wanted, key) = (&path[0], path.get(1));
    let has_stanza = document.root.child(&**wanted).is_some();
    if conf == PROPS {
        for (stanza, how) in props::stanzas_that_reach(document, &wanted.lossy(), is_windows) {
            if let Some(node) = asked_for(stanza, key) {
                add(node, format!("it is set here, and applies because {how}"));
            }
        }
    }
    for (name, stanza) in document.top().iter().filter(|(name, _)| name.name != *wanted) {
        let name = &name.name;
        if let Some(key) = key
            && let Some(node) = asked_for(stanza, Some(key))
        {
            if is_same_but_for_case_or_blanks(name, wanted) {
                add(node, format!("{key} is set under [{name}], which is another stanza: case and blanks count"));
            } else if **name != *DEFAULT_STANZA && is_same_but_for_case_or_blanks(name, DEFAULT_STANZA) {
                add(node, format!("{key} is set under [{name}], which is not [default], so nothing inherits it"));
            }
        }
        if conf == "macros" && !has_stanza && macro_name(name) == macro_name(wanted) {
            add(stanza, format!("there is [{name}], with another number of arguments"));
        }
    }
    if let Some(key) = key
        && let Some(default) = document.root.child(DEFAULT_STANZA).and_then(|stanza| stanza.child(&**key))
    {
        let why = match conf {
            _ if has_stanza => "but a stanza of this kind does not inherit it".to_owned(),
            PROPS => "which applies to an event unless a stanza that matches it sets another value".to_owned(),
            _ => format!("but there is no [{wanted}] to inherit it"),
        };
        add(default, format!("[default] sets {key}, {why}"));
    }
    causes
}

/// The stanza's own setting of `key`, or with no key the stanza itself.
fn asked_for<'a>(stanza: &'a Node, key: Option<&Text>) -> Option<&'a Node> {
    match key {
        Some(key) => stanza.as_map()?.get_own(key),
        None => Some(stanza),
    }
}

fn is_same_but_for_case_or_blanks(name: &[u8], other: &[u8]) -> bool {
    name.trim_ascii().eq_ignore_ascii_case(other.trim_ascii())
}

fn macro_name(stanza: &[u8]) -> &[u8] {
    stanza.split_once_str("(").map_or(stanza, |(name, _)| name)
}
