//! Walks the contexts of one conf, for settings that change nothing or win only by the name of their app.

use std::sync::Arc;

use super::super::confs::{PER_APP, PROPS, is_global_only, varies_by_context};
use super::super::context::{ANY_APP, Context};
use super::super::host::Host;
use super::super::layout::{FileRole, Layout};
use super::super::owner::{Owner, Side};
use super::redundant::Redundancy;
use crate::model::{Code, Diagnostic, Document, Node, Severity};
use crate::source::Reader;

/// `owners` are those that have a file for the conf.
pub fn check(host: &Host, reader: &Reader, conf: &str, owners: &[Arc<Owner>], findings: &mut Vec<Diagnostic>) {
    if conf == PER_APP {
        return;
    }
    let mut contexts = vec![Context::Global];
    if varies_by_context(conf) {
        contexts.push(Context::App(ANY_APP));
        contexts.extend(owners.iter().filter(|owner| !owner.is_system()).map(|owner| owner.context()));
    }
    let is_shared = owners.iter().any(|owner| owner.is_system())
        || ["eventtypes", "macros", "tags", "savedsearches"].contains(&conf);
    let (mut redundancy, mut saw_every_context) = (Redundancy::new(reader, &host.layout, conf), true);
    for context in contexts {
        let Ok(document) = host.own_share(reader, context, conf, None) else {
            saw_every_context = false;
            continue;
        };
        let ties_matter = match context {
            // Knowledge objects are used in app contexts, so a tie in their global merge decides nothing.
            Context::Global => is_global_only(conf) || [PROPS, "transforms"].contains(&conf),
            // An app's private conf is read by that app, where its own file wins.
            _ => is_shared,
        };
        redundancy.add(context, &document);
        find_ties(&host.layout, context, &document, ties_matter, findings);
    }
    if saw_every_context {
        findings.extend(redundancy.findings());
    }
}

fn find_ties(
    layout: &Layout,
    context: Context,
    document: &Document,
    ties_matter: bool,
    findings: &mut Vec<Diagnostic>,
) {
    for (key, node) in document.top().own().values().filter_map(Node::as_map).flat_map(|stanza| stanza.own()) {
        let Some((loser, reason)) = node.loser_by_name() else { continue };
        let Some(winner) = layout.role_of(&node.origin.file) else { continue };
        // Digits or a run of one letter before an app's name are how administrators choose an order on purpose.
        let is_deliberate =
            matches!(winner.owner.name.as_bytes(), [b'0'..=b'9', ..] | [b'A', b'A', ..] | [b'z', b'z', ..]);
        let beats_packaged = layout.role_of(&loser.origin.file).is_some_and(|role| role.is_packaged());
        let severity = if !ties_matter || is_deliberate || beats_packaged { Severity::Note } else { Severity::Warning };
        let message = format!("{} beats a different value at {} only because {reason}", key.name, loser.origin);
        let fix = match file_above_tie(layout, context, &winner) {
            Some(file) => {
                format!("give both the same value, or set the one you mean in {file}, which outranks both globally")
            }
            None => "give both the same value".to_owned(),
        };
        findings.push(Diagnostic::warning(Code::NameOrder, node.origin.clone(), message, fix).rated(severity));
    }
}

/// No one file outranks two peer apps' locals, or two exports in every app.
fn file_above_tie(layout: &Layout, context: Context, winner: &FileRole) -> Option<String> {
    let owner = match winner.side {
        _ if context != Context::Global => return None,
        Side::Default => &winner.owner,
        Side::Local if winner.owner.is_peer_app() => return None,
        Side::Local => layout.parts.systems.first()?,
    };
    Some(owner.conf_file(Side::Local, winner.conf.as_ref()?))
}
